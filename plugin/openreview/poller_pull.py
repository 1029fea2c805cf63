"""Writes a venue to a file that `report` and `analyze` read: one note on each line."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ...core.config import VenueConfig
from ...core.db.database import Store, batches
from ...core.db.venues_venues import save_venue
from ...core.errors import ChairsideError
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.progress_callback import Progress
from . import event_log
from .client import Client
from .names import CONNECTED, VenueNames
from .notes.events import with_replies
from .notes.events_scrubbing import Scrubber
from .notes.note import Json
from .notes.readers import INSTALLATION_KEY
from .poller import Poller, usable_events

# A double-blind venue's forums hang from the blind copies. Withdrawing moves a note elsewhere.
_V1_SUBMISSIONS = ("Blind_Submission", "Submission", "submission")
_V1_REMOVED = ("Withdrawn_Submission", "Desk_Rejected_Submission")
_V1_THREADS_A_PAGE = 250


class Pull:
    """Unlike a worker it has nothing else to do, so it waits out rate limits."""

    def __init__(
        self, client: Client, pseudonyms: Pseudonyms, config: VenueConfig, progress: Progress
    ) -> None:
        self._client, self._pseudonyms, self._config = client, pseudonyms, config
        self._progress = progress
        client.wait_out_limits(lambda limit: progress(f"{limit} Waiting", None))

    def write(self, venue: str, path: Path) -> int:
        """Returns the number of lines."""
        names = self._client.read_names(venue)
        notes = self._read_v2(names, path.parent) if names else self._read_v1(venue)
        count, mark = 0, {INSTALLATION_KEY: self._pseudonyms(INSTALLATION_KEY)}
        with path.open("w", encoding="utf-8") as file:
            for note in notes:
                own = mark if note["id"] == note["forum"] else {}
                file.write(json.dumps({**note, **own}) + "\n")
                count += 1
        if not count:
            cure = "Check that the account is one of its program chairs."
            raise ChairsideError(f"OpenReview shows no submissions in {venue}. {cure}")
        return count

    def _read_v2(self, names: VenueNames, scratch: Path) -> Iterator[Json]:
        """Every state of every note, by way of the service's own poller and a passing store."""
        with (
            tempfile.TemporaryDirectory(dir=scratch) as folder,
            Store(f"sqlite:///{folder}/pull.db") as store,
        ):
            with store.writing() as connection:
                save_venue(connection, names.id, config=self._config)
                CONNECTED.put(connection, names.id, names)
            advance = self._progress("Fetching notes and edits", None)
            for count in Poller(self._client, store, names, self._pseudonyms).poll():
                advance(count)
            with store.reading() as connection:
                for ids in batches(sorted(event_log.all_forums(connection, names.id)), 100):
                    for forum in event_log.load_forums(connection, names.id, ids):
                        yield from _states(forum)

    def _read_v1(self, venue: str) -> Iterator[Json]:
        """Current states only: API v1 has no feed of edits."""
        advance = self._progress("Fetching notes from API v1", None)
        scrubber = Scrubber.of(self._pseudonyms, self._config)
        is_found = False
        for name in (*_V1_SUBMISSIONS, *_V1_REMOVED):
            if is_found and name in _V1_SUBMISSIONS:
                continue
            for note in self._v1_notes(f"{venue}/-/{name}"):
                is_found = True
                advance(1)
                yield from (event.note for event in usable_events([note], scrubber))

    def _v1_notes(self, invitation: str) -> Iterator[Json]:
        query = {"invitation": invitation, "details": "replies,original"}
        for page in self._client.pages(query, None, _V1_THREADS_A_PAGE, v1=True):
            yield from (note for thread in page for note in with_replies(thread))


def _states(forum: event_log.Forum) -> Iterator[Json]:
    for history in forum.histories:
        for state in (states := forum.notes(history)):
            note = state.note | {"seen": round(state.seen.timestamp() * 1000)}
            if state is states[-1] and note["id"] == forum.id:
                # Its people are as of now, and so must outrank those in an earlier pull.
                note["tmdate"] = max(note["tmdate"], round(time.time() * 1000))
            yield note
