"""Fetches a venue once into a file: all of it for a program chair, or an area chair's own part."""

import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.config import VenueConfig
from ...core.db.database import Store, batches
from ...core.db.venues import save_venue
from ...core.errors import ChairsideError
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, ChairRole
from ...core.progress_callback import Progress, silent
from ...core.settings import Settings
from . import event_log
from .client import Client, Login
from .deadlines import DATES, read_visible_dates
from .names import CONNECTED, VenueNames
from .notes.events import Scrubber, with_replies
from .notes.note import Json, dig, strings
from .notes.readers import INSTALLATION_KEY, PARTIAL_KEY
from .people import PANELS, read_panels, readable_names
from .poller import Poller, linked_notes, usable_events

# A double-blind venue's forums hang from the blind copies. Withdrawing moves a note elsewhere.
_V1_SUBMISSIONS = ("Blind_Submission", "Submission", "submission")
_V1_REMOVED = ("Withdrawn_Submission", "Desk_Rejected_Submission")
_THREADS_A_PAGE = 250
# The numbers go into the request's address, which must stay short.
_NUMBERS_A_REQUEST = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class PullResult:
    """Who has pulled a venue, and how many submissions they got."""

    chair: Chair
    """The account as a line of the roster, with its role in this venue."""
    submissions: int

    @property
    def is_partial(self) -> bool:
        """Whether the file holds only the chair's own submissions."""
        return self.chair.role is not ChairRole.PROGRAM_CHAIR


def pull_venue(
    settings: Settings,
    store: Store,
    venue: str,
    path: Path,
    *,
    login: Login | None = None,
    config: VenueConfig | None = None,
    progress: Progress = silent,
) -> PullResult:
    """Write all that an account chairs in a venue to `path`, as JSON Lines of notes.

    Without `login`, the account is the one in the settings. Nothing is written to OpenReview, and
    rate limits are waited out. `store` gets no notes, and nothing of a `login`.
    """
    with Client(settings, store, login) as client:
        client.wait_out_limits(lambda limit: progress(f"{limit} Waiting", None))
        pull = _Pull(client, Pseudonyms(settings.key()), config or VenueConfig(), progress)
        return pull.write(venue, path)


@dataclass(frozen=True, slots=True)
class _Pull:
    """Fetches one venue with one account."""

    client: Client
    pseudonyms: Pseudonyms
    config: VenueConfig
    progress: Progress

    def write(self, venue: str, path: Path) -> PullResult:
        names = self.client.read_names(venue)
        profile = self.client.get("/profiles", {})["profiles"][0]
        role, numbers = ChairRole.PROGRAM_CHAIR, None
        if names and not self.client.has_chair_rights(names):
            role, numbers = self._find_own_papers(names, profile["id"])
        notes = self._read_v2(names, numbers, path.parent) if names else self._read_v1(venue)
        marks = {
            INSTALLATION_KEY: self.pseudonyms(INSTALLATION_KEY),
            PARTIAL_KEY: numbers is not None,
        }
        forums = set()
        with path.open("w", encoding="utf-8") as file:
            for note in notes:
                forums.add(note["forum"])
                file.write(json.dumps({**note, **marks} if note["id"] == note["forum"] else note))
                file.write("\n")
        if not forums:
            raise ChairsideError(f"OpenReview shows this account no submissions in {venue}.")
        return PullResult(chair=_as_chair(profile, role), submissions=len(forums))

    def _find_own_papers(self, names: VenueNames, profile_id: str) -> tuple[ChairRole, list[str]]:
        """Return the account's role and its papers' numbers, as the area chair console finds them.

        Being able to read a paper is not enough: the account may be its author or its reviewer.
        """
        query = {"member": profile_id, "prefix": names.paper(".*"), "domain": names.id}
        groups = self.client.get("/groups", query | {"select": "id", "stream": True})["groups"]
        roles = (*names.chair_roles, names.secondary_area_chairs)
        found = filter(None, (names.split_group(group["id"]) for group in groups))
        own = [(number, name) for number, name in found if name in roles]
        if not own:
            raise ChairsideError(
                f"{profile_id} is not a program chair of {names.id}, and is the area chair of none "
                "of its submissions. Check the account, and that the assignments are released."
            )
        is_senior = all(name == names.senior_area_chairs for _, name in own)
        role = ChairRole.SENIOR_AREA_CHAIR if is_senior else ChairRole.AREA_CHAIR
        return role, sorted({number for number, _ in own}, key=int)

    def _read_v2(
        self, names: VenueNames, numbers: list[str] | None, scratch: Path
    ) -> Iterator[Json]:
        """Yield every state of every note of these papers, or of all.

        The notes pass through a temporary store, which rebuilds their states as the service does.
        """
        with (
            tempfile.TemporaryDirectory(dir=scratch) as folder,
            Store(f"sqlite:///{folder}/pull.db") as store,
        ):
            with store.writing() as connection:
                save_venue(connection, names.id, config=self.config)
                CONNECTED.put(connection, names.id, names)
            if numbers is None:
                advance = self.progress("Fetching notes and edits", None)
                for count in Poller(self.client, store, names, self.pseudonyms).poll():
                    advance(count)
            else:
                self._store_own_papers(store, names, numbers)
            with store.reading() as connection:
                for ids in batches(sorted(event_log.all_forums(connection, names.id)), 100):
                    for forum in event_log.load_forums(connection, names.id, ids):
                        yield from _states(forum)

    def _store_own_papers(self, store: Store, names: VenueNames, numbers: list[str]) -> None:
        """Fetch these papers with their people and deadlines, asking only what an area chair may.

        That leaves out the conflicts, the stages' own invitations and the venue's feed of edits.
        """
        advance = self.progress("Fetching your submissions", len(numbers))
        scrubber = Scrubber.of(self.pseudonyms, self.config, names)
        panels = read_panels(self.client, names, self.pseudonyms, self.config.show_names)
        dates = read_visible_dates(self.client, names)
        with store.writing() as connection:
            PANELS.put_many(connection, names.id, panels)
            DATES.put_many(connection, names.id, dates)
        query = {"invitation": names.submission_invitation, "domain": names.id, "trash": True}
        for some in batches(numbers, _NUMBERS_A_REQUEST):
            chosen = query | {"number": ",".join(some), "details": "replies"}
            for thread in self.client.get("/notes", chosen)["notes"]:
                notes = list(with_replies(thread))
                notes += list(self._edits_of(notes[1:]))
                if names.takes_commitments:
                    notes += linked_notes(self.client, names.id, thread)
                with store.writing() as connection:
                    event_log.save_events(connection, names.id, usable_events(notes, scrubber))
                advance(1)

    def _edits_of(self, replies: Iterable[Json]) -> Iterator[Json]:
        """Yield each reply's history, which tells what a rating was before the rebuttal."""
        for reply in (reply for reply in replies if not reply.get("ddate")):
            if reply["tmdate"] == reply["tcdate"]:
                # It was never changed, so it is its own only edit and needs no request.
                created = {"invitation": reply["invitations"][0], "tcdate": reply["tcdate"]}
                yield created | {"note": reply}
            else:
                query = {"note.id": reply["id"], "sort": "tcdate:asc", "trash": True}
                yield from self.client.get("/notes/edits", query)["edits"]

    def _read_v1(self, venue: str) -> Iterator[Json]:
        """Yield the notes as they stand. API v1 has no feed of edits."""
        advance = self.progress("Fetching notes from API v1", None)
        scrubber = Scrubber.of(self.pseudonyms, self.config)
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
        for page in self.client.pages(query, None, _THREADS_A_PAGE, v1=True):
            yield from (note for thread in page for note in with_replies(thread))


def _as_chair(profile: Json, role: ChairRole) -> Chair:
    """Make a line of the roster from the account's profile. A group may list any of its names."""
    id, content = profile["id"], profile.get("content") or {}
    usernames = strings([dig(name, "username") for name in content.get("names") or ()])
    addresses = strings(content.get("preferredEmail")) + strings(content.get("emailsConfirmed"))
    return Chair(
        email=next(iter(addresses), id),
        role=role,
        name=readable_names([id]).get(id, ""),
        aliases=tuple(dict.fromkeys((id, *usernames, *addresses))),
    )


def _states(forum: event_log.Forum) -> Iterator[Json]:
    """Yield each state of each note in the forum, with the time at which it was seen."""
    for history in forum.histories:
        for state in (states := forum.notes(history)):
            note = state.note | {"seen": round(state.seen.timestamp() * 1000)}
            if state is states[-1] and note["id"] == forum.id:
                # Its people are as of now, and so must outrank those in an earlier pull.
                note["tmdate"] = max(note["tmdate"], round(time.time() * 1000))
            yield note
