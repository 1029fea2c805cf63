"""Follows a venue on OpenReview, and stores its notes, people and deadlines as they change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog
from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.db.database import Store, batches
from ...core.db.jobs import JobKind, mark
from ...core.db.key_value import KeyValueTable
from ...core.db.venues import stored_config
from ...core.errors import ChairsideError, TryLaterError
from ...core.identifiers import Pseudonyms
from ..importers.forms.form import Form
from . import event_log
from .client import PAGE_SIZE, Client, OpenReviewError
from .deadlines import DATES, StageDates, moved_papers, read_stage
from .names import CONNECTED, VenueNames
from .notes.events import Event, Scrubber, to_event, with_replies
from .notes.note import Json, MalformedNoteError, Note
from .notes.readers import (
    form_fields,
    is_handed_over,
    is_shared,
    linked_forum,
    moved_to,
    read_form,
)
from .people import (
    CONFLICTS,
    PANELS,
    ConflictPollState,
    Panel,
    read_panels,
    renew_conflicts,
    renew_panels,
    walk_conflicts,
)
from .posting import forget_posted, load_posted

log = structlog.get_logger(__name__)

_RESYNC_EVERY = timedelta(hours=12)
_PEOPLE_EVERY = timedelta(minutes=15)
_DATES_EVERY = timedelta(minutes=15)
# Long enough to outlast a few lockouts. What was read before that is too old to build on.
_RESUME_PEOPLE_WITHIN = timedelta(hours=6)
# Answers may come from a cache, so an edit can show up after later ones have.
_OVERLAP_MILLISECONDS = 10 * 60 * 1000
_THREADS_A_PAGE = 250
# Each costs a request for its forum at ARR, and a rate limit starts the page again.
_COMMITMENTS_A_PAGE = 10
_FIRST_FEED_PAGE = 100
# SQLite has one writer, and the receiver must not wait long for its turn.
_EVENTS_A_TRANSACTION = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class PollPosition:
    """How far the polling of a venue has come. The defaults mean that it was never read."""

    people_at: datetime | None = None
    synced_at: datetime | None = None
    polled_at: datetime | None = None
    watermark: int = 0
    """Every edit up to this time is stored."""
    note_cursor: str | None = None
    edit_cursor: str | None = None
    """The last id that was read, while the notes or the edits are read page by page."""
    newest_edit: int = 0
    """Becomes the watermark once all new edits have been read."""
    conflict_walk: ConflictPollState | None = None
    """Where an interrupted reading of the people goes on."""
    unconfirmed: tuple[str, ...] = ()
    """The forums with authors or conflicts that are kept, but that OpenReview no longer shows."""
    dates_at: dict[str, datetime] = field(default_factory=dict)
    date_walks: dict[str, StageDates] = field(default_factory=dict)
    """By the stage's name: when its dates were read, and how far an unfinished reading has come."""


@dataclass(frozen=True, slots=True)
class ReviewFields:
    """The content of the venue's review invitation."""

    fields: Json


POSITION = KeyValueTable("openreview_position", PollPosition)
_REVIEW_FIELDS = KeyValueTable("openreview_fields", ReviewFields)


def venue_form(connection: Connection, venue: str, config: VenueConfig) -> Form | None:
    """Return the form in the venue's review invitation, or None until a poll has found it.

    Raises InputError if the chair has to say which question is the rating.
    """
    if (stored := _REVIEW_FIELDS.get(connection, venue)) is None:
        return None
    form, names = config.form, CONNECTED.get(connection, venue)
    if names and form.rating is None and names.rating_field in stored.fields:
        form = form.model_copy(update={"rating": names.rating_field})
    return read_form(stored.fields, form, venue)


class Poller:
    """Follows a venue: a full sync at first and now and then, and its feed of edits in between.

    Each page is stored together with the place reached, so a rate limit or a crash costs one
    request.
    """

    def __init__(self, client: Client, store: Store, names: VenueNames, pseudonyms: Pseudonyms):
        self._client, self._store, self._pseudonyms = client, store, pseudonyms
        self._names, self._venue = names, names.id
        with store.reading() as connection:
            self._position = POSITION.get(connection, self._venue) or PollPosition()

    def poll(self) -> Iterator[int]:
        """Fetch and store what is due, yielding each page's size. The caller may stop at any."""
        # People come first, so that no submission is ever shown before its conflicts are known.
        if _is_older(self._position.people_at, _PEOPLE_EVERY):
            self._read_people()
        yield from self._read_dates()
        if _is_older(self._position.synced_at, _RESYNC_EVERY):
            yield from self._read_notes()
        yield from self._read_feed()

    def _read_form(self) -> None:
        """Fetch the venue's names and review form, which change as its stages are set up."""
        self._names = self._client.read_names(self._venue) or self._names
        review_stage = self._names.invitation(self._names.reviews[0])
        fields = form_fields(self._client.find("invitations", review_stage) or {})
        with self._store.writing() as connection:
            earlier = self._check_connected(connection)
            CONNECTED.put(connection, self._venue, self._names)
            stored = {"": ReviewFields(fields)} if fields else {}
            is_new = stored and _REVIEW_FIELDS.replace_all(connection, self._venue, stored)
            # Connecting stores the names too, so the first poll can't tell whether they changed.
            if is_new or earlier != self._names or self._position.people_at is None:
                forums = event_log.all_forums(connection, self._venue)
                mark(connection, self._venue, JobKind.READ, forums, in_background=True)

    def _read_people(self) -> None:
        """Fetch and store each paper's groups and conflicts, going on after any interruption."""
        walk = self._position.conflict_walk
        if walk is None or _is_older(walk.started, _RESUME_PEOPLE_WITHIN):
            self._read_form()
            walk = ConflictPollState(started=datetime.now(UTC))
        try:
            for reached in walk_conflicts(self._client, self._names, self._pseudonyms, walk):
                walk = reached
            # The groups are one request. They come last, so that no pause makes them stale.
            show_names = self._config().show_names
            panels = read_panels(self._client, self._names, self._pseudonyms, show_names)
        except ChairsideError as error:
            # An account without the rights may have been shown too little before it was refused.
            is_refused = isinstance(error, OpenReviewError) and error.status == 403
            self._save([], conflict_walk=None if is_refused else walk.interrupted())
            raise
        with self._store.writing() as connection:
            self._check_connected(connection)
            kept = self._store_people(connection, panels, walk)
        if kept:
            log.warning("authors or conflicts no longer shown, and kept", submissions=len(kept))
        self._save([], people_at=datetime.now(UTC), conflict_walk=None, unconfirmed=kept)

    def _store_people(
        self, connection: Connection, shown: dict[str, Panel], walk: ConflictPollState
    ) -> tuple[str, ...]:
        """Store the panels and conflicts. Return the forums whose people it couldn't confirm."""
        venue = self._venue
        panels, without_authors = renew_panels(PANELS.all(connection, venue), shown)
        in_view = [number for number, panel in shown.items() if panel.shows_chairs]
        conflicts, unconfirmed = renew_conflicts(
            CONFLICTS.all(connection, venue),
            walk,
            event_log.forums_numbered(connection, venue, in_view),
        )
        numbers = PANELS.replace_all(connection, venue, panels)
        forums = CONFLICTS.replace_all(connection, venue, conflicts)
        forums |= event_log.forums_numbered(connection, venue, numbers)
        mark(connection, venue, JobKind.READ, forums)
        return tuple(
            sorted(unconfirmed | event_log.forums_numbered(connection, venue, without_authors))
        )

    def _read_dates(self) -> Iterator[int]:
        """Fetch the deadlines. Errors are only logged, so that they don't hold up the notes."""
        stages = {name: stage for stage, names in self._names.stages.items() for name in names}
        for name, stage in stages.items():
            if _is_older(self._position.dates_at.get(name), _DATES_EVERY):
                try:
                    yield from self._read_stage(name, stage)
                except TryLaterError:
                    return
                except OpenReviewError as error:
                    log.warning("deadlines not read", stage=name, reason=str(error))
                walks = {k: walk for k, walk in self._position.date_walks.items() if k != name}
                dates_at = self._position.dates_at | {name: datetime.now(UTC)}
                self._save([], date_walks=walks, dates_at=dates_at)

    def _read_stage(self, name: str, stage: str) -> Iterator[int]:
        """Fetch one stage's deadlines, and mark the forums whose deadline has moved."""
        with self._store.reading() as connection:
            old = DATES.get(connection, self._venue, name) or StageDates(stage=stage)
        start = old if name in self._position.dates_at else StageDates(stage=stage)
        start = self._position.date_walks.get(name, start)
        for new in read_stage(self._client, self._names, name, start):
            if new.cursor is not None:
                self._save([], date_walks=self._position.date_walks | {name: new})
                yield 0
        with self._store.writing() as connection:
            self._check_connected(connection)
            DATES.put(connection, self._venue, new, name)
            if (new.usual, new.is_for_all) == (old.usual, old.is_for_all):
                forums = event_log.forums_numbered(connection, self._venue, moved_papers(old, new))
            else:
                forums = event_log.all_forums(connection, self._venue)
            mark(connection, self._venue, JobKind.READ, forums)

    def _read_notes(self) -> Iterator[int]:
        """Fetch every submission with its replies, as they stand now."""
        query = {"invitation": self._names.submission_invitation, "domain": self._venue}
        query |= {"details": "replies", "trash": "true"}
        size = _COMMITMENTS_A_PAGE if self._names.takes_commitments else _THREADS_A_PAGE
        for page in self._client.pages(query, self._position.note_cursor, size):
            notes = [note for thread in page for note in with_replies(thread)]
            if self._names.takes_commitments:
                for thread in page:
                    notes += linked_notes(self._client, self._venue, thread)
            self._save(notes, note_cursor=page[-1]["id"])
            yield len(notes)
        self._save([], note_cursor=None, synced_at=datetime.now(UTC))

    def _read_feed(self) -> Iterator[int]:
        """Fetch the edits, newest first, back to the watermark. They hold the earlier scores."""
        query = {"domain": self._venue, "trash": True, "sort": "tmdate:desc"}
        while True:
            position = self._position
            size = PAGE_SIZE if position.edit_cursor else _FIRST_FEED_PAGE
            paging = {"limit": size, "after": position.edit_cursor}
            page = self._client.get("/notes/edits", query | paging)["edits"]
            edits = [e for e in page if e["tmdate"] > position.watermark - _OVERLAP_MILLISECONDS]
            newest = max(position.newest_edit, 0, *(edit["tmdate"] for edit in edits))
            self._find_doubled_reports(e for e in edits if e["tmdate"] > position.watermark)
            if len(edits) < size:
                done = {"watermark": newest, "polled_at": datetime.now(UTC)}
                self._save(edits, edit_cursor=None, newest_edit=newest, **done)
                yield len(edits)
                return
            self._save(edits, edit_cursor=edits[-1]["id"], newest_edit=newest)
            yield len(edits)

    def _find_doubled_reports(self, edits: Iterable[Json]) -> None:
        """Queue a repost where our report appears twice in a forum, which removes the extra.

        That happens when a post that timed out lands after its successor.
        """
        notes = [e["note"] for e in edits if e.get("invitation") == self._names.report_invitation]
        if standing := [note for note in notes if "forum" in note and not note.get("ddate")]:
            with self._store.writing() as connection:
                posted = load_posted(connection, self._venue, {note["forum"] for note in standing})
                doubled = {
                    note["forum"]
                    for note in standing
                    if note["forum"] in posted and posted[note["forum"]].note_id != note["id"]
                }
                forget_posted(connection, self._venue, doubled)
                mark(connection, self._venue, JobKind.POST, doubled)

    def _save(self, items: list[Json], **progress: Any) -> None:
        """Store these notes or edits, and then the position, updated with `progress`."""
        scrubber = Scrubber.of(self._pseudonyms, self._config(), self._names)
        for batch in batches(list(usable_events(items, scrubber)), _EVENTS_A_TRANSACTION):
            with self._store.writing() as connection:
                self._check_connected(connection)
                event_log.save_events(connection, self._venue, batch)
        self._position = replace(self._position, **progress)
        with self._store.writing() as connection:
            self._check_connected(connection)
            POSITION.put(connection, self._venue, self._position)

    def _config(self) -> VenueConfig:
        with self._store.reading() as connection:
            return stored_config(connection, self._venue)

    def _check_connected(self, connection: Connection) -> VenueNames:
        if (names := CONNECTED.get(connection, self._venue)) is None:
            raise ChairsideError(f"{self._venue} was disconnected while it was being read.")
        return names


def linked_notes(client: Client, venue: str, commitment: Json) -> Iterator[Json]:
    """Fetch what ARR shares of the forum that a commitment links to, as replies to it."""
    if commitment.get("ddate") or not (forum := linked_forum(Note.parse(commitment))):
        return
    try:
        notes = client.get("/notes", {"forum": forum, "trash": True})["notes"]
    except OpenReviewError as error:
        # Authors type the link, so it may lead nowhere.
        if error.status not in (400, 403, 404):
            raise
        log.warning("linked forum not read", id=commitment["id"], reason=str(error))
        return
    for raw in notes:
        note = Note.parse(raw)
        if note.venue != venue and is_shared(note) and is_handed_over(note):
            moved = moved_to(commitment["id"], note)
            yield {**raw, "forum": moved.forum, "replyto": moved.replyto}


def usable_events(items: Iterable[Json], scrubber: Scrubber) -> Iterator[Event]:
    """Convert notes and edits to events. A malformed one is logged and skipped."""
    for item in items:
        try:
            if event := to_event(item, scrubber):
                yield event
        except MalformedNoteError as error:
            log.warning("note skipped", id=item.get("id"), reason=str(error))


def _is_older(moment: datetime | None, age: timedelta) -> bool:
    return moment is None or datetime.now(UTC) - moment > age
