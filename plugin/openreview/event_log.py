"""Stores a venue's notes and edits as events, and rebuilds its forums and records from them."""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection, delete, func, select

from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.db.database import Store, batches, reusable_upsert
from ...core.db.jobs import JobKind, mark
from ...core.db.schema import note_events
from ...core.db.venues import is_stored, save_venue, stored_config, venue_names
from ...core.identifiers import Pseudonyms, masked
from ...core.records import UNDATED, Deadlines, Export, Review
from ..importers.forms.form import Form
from . import event_log
from .deadlines import DATES, Calendar
from .names import CONNECTED, ROLES_KEY, VenueNames, own_name
from .notes.events import Delivery, Event, Scrubber, to_event
from .notes.fields import (
    DECISIONS_KEY,
    RECOMMENDATION_KEY,
    STAFFING_KEYS,
    TICKED_KINDS,
    NotePeople,
    ticks_of,
)
from .notes.history import LoggedEvent, NoteState, states_of
from .notes.kinds import NoteKind
from .notes.note import Json, MalformedNoteError, Note, dig, infer_role_names
from .notes.readers import read_notes
from .people import CONFLICTS, PANELS, Conflicts, Panel

_SAVE = reusable_upsert(
    note_events,
    lambda insert: insert.on_conflict_do_nothing().returning(
        note_events.c.forum, note_events.c.note_id
    ),
)


@dataclass(frozen=True, kw_only=True)
class Forum:
    """One submission's notes, each with all its states, and what polling has found out about it."""

    id: str
    histories: list[list[NoteState]]
    times: set[datetime]
    """Every time that a record of these events can bear, or could before more of them arrived."""
    unwanted: tuple[str, ...]
    """Notes that turned out to be of no use, or for chairs alone. They have no history here."""
    names: VenueNames | None
    conflicts: Conflicts | None
    panel: Panel | None = None
    deadlines: Deadlines | None = None
    """These four come from polling, and are None for a venue that only sends webhooks."""

    @cached_property
    def submission(self) -> dict[str, Any]:
        """The submission's own note as it stands. Empty if only replies have arrived."""
        latest = (states[-1].note for states in self.histories)
        return next((note for note in latest if note["id"] == self.id), {})

    def notes(self, states: list[NoteState]) -> list[NoteState]:
        """Return a note's states, with what the submission and its groups tell of its people."""
        if states[-1].note["id"] == self.id:
            return self._submission_states(states)
        signature = next(iter(states[-1].note.get("signatures", [])), "")
        known: dict[str, object] = {}
        if signature in _author_ids(self.submission):
            known["signatures"] = [f"{self.id}/Authors"]
        elif self.panel and (reviewer := self.panel.reviewers.get(own_name(signature))):
            known["reviewer_id"] = reviewer
        if self.names and states[-1].kind in (NoteKind.META_REVIEW, NoteKind.DECISION):
            if self.names.recommendation_field and states[-1].kind is NoteKind.META_REVIEW:
                known[RECOMMENDATION_KEY] = self.names.recommendation_field
            if self.names.decisions:
                known[DECISIONS_KEY] = self.names.decisions
        return [NoteState(state.note | known, state.seen) for state in states]

    def _submission_states(self, states: list[NoteState]) -> list[NoteState]:
        """Add the people. Only the last state lists the reviewers, so a removed one is gone."""
        notes = [self._with_people(state.note) for state in states]
        staffing = {key: note.pop(key) for note in notes for key in STAFFING_KEYS if key in note}
        chairs, seats = (self.panel.chairs, self.panel.seats) if self.panel else (None, None)
        polled = NotePeople(chairs=chairs, seats=seats, deadlines=self.deadlines)
        notes[-1] |= staffing | polled.as_keys()
        return [NoteState(note, state.seen) for note, state in zip(notes, states, strict=True)]

    def _with_people(self, submission: dict[str, Any]) -> dict[str, Any]:
        """Add the authors, chairs and conflicts from polling to one state of the submission."""
        authors, known = _author_ids(submission), {}
        if panel := self.panel:
            authors += map(masked, panel.authors)
            known["area_chairs"] = list(map(masked, panel.area_chairs))
            known["senior_area_chairs"] = list(map(masked, panel.senior_area_chairs))
            if panel.in_both_roles:
                known["in_both_roles"] = list(map(masked, panel.in_both_roles))
        # Once a paper's groups have been read, so have its conflicts, and it may have none.
        if (polled := self.conflicts.people if self.conflicts else ()) or panel:
            known["conflicts"] = [*submission.get("conflicts", ()), *map(masked, polled)]
        content = submission["content"] | {"authorids": {"value": authors}}
        return submission | {"content": content, **known}


def _author_ids(submission: Json) -> list[str]:
    return list(dig(submission, "content", "authorids", "value") or ())


def save_events(connection: Connection, venue: str, events: Iterable[Event]) -> None:
    """Store the events that are new, and mark their forums to be read again."""
    now = datetime.now(UTC)
    rows = {}
    for event in events:
        payload = event.encode()
        rows[event.note_id, digest(payload)] = {
            "venue": venue,
            "note_id": event.note_id,
            "digest": digest(payload),
            "forum": event.forum,
            "number": event.note["number"] if event.forum == event.note_id else None,
            "seen": now,
            "payload": payload,
        }
    if rows:
        new = connection.execute(_SAVE(connection), [rows[key] for key in sorted(rows)])
        # A partial edit doesn't name its forum. The worker looks it up with `forums_of`.
        mark(connection, venue, JobKind.READ, [forum or note_id for forum, note_id in new])


def forums_of(connection: Connection, venue: str, note_ids: Collection[str]) -> set[str]:
    """Return the ids of the forums to which these notes belong."""
    return _forums(connection, venue, note_events.c.note_id.in_(note_ids))


def forums_numbered(connection: Connection, venue: str, numbers: Iterable[str]) -> set[str]:
    """Return the ids of the submissions that have these numbers."""
    chosen = (note_events.c.number.in_(batch) for batch in batches(list(map(int, numbers))))
    return {forum for condition in chosen for forum in _forums(connection, venue, condition)}


def all_forums(connection: Connection, venue: str) -> set[str]:
    """Return the ids of all forums that have events. Imported submissions have none."""
    return _forums(connection, venue)


def read_all_again(connection: Connection, venue: str, *, in_background: bool = False) -> None:
    """Queue the jobs that detect the venue's forms and turn all its events into records again."""
    if forums := all_forums(connection, venue):
        mark(connection, venue, JobKind.DETECTED_FORMS)
        mark(connection, venue, JobKind.READ, forums, in_background=in_background)


def load_forums(connection: Connection, venue: str, ids: Sequence[str]) -> list[Forum]:
    """Rebuild these forums from their events. One without events is left out."""
    members = select(note_events.c.note_id).filter_by(venue=venue)
    members = members.where(note_events.c.forum.in_(ids)).correlate(None)
    query = select(note_events).filter_by(venue=venue).where(note_events.c.note_id.in_(members))
    by_note: dict[str, list[LoggedEvent]] = defaultdict(list)
    homes: dict[str, set[str]] = defaultdict(set)
    for row in connection.execute(query):
        by_note[row.note_id].append(LoggedEvent(Event(**json.loads(row.payload)), row.seen))
        homes[row.forum].add(row.note_id)
    conflicts, names = CONFLICTS.some(connection, venue, ids), CONNECTED.get(connection, venue)
    forums = []
    for forum in filter(homes.__contains__, ids):
        notes = [by_note[note_id] for note_id in sorted(homes[forum])]
        histories = [s for s in map(states_of, notes) if s and s[-1].note["forum"] == forum]
        histories = _with_role_names(histories, names)
        unwanted = {s[-1].note["id"] for s in histories if _is_unwanted(s[-1], by_note)}
        forums.append(
            Forum(
                id=forum,
                histories=[states for states in histories if states[-1].note["id"] not in unwanted],
                unwanted=tuple(sorted(unwanted)),
                times={UNDATED, *(logged.time for events in notes for logged in events)},
                conflicts=conflicts.get(forum),
                names=names,
            )
        )
    return _with_polled(connection, venue, forums)


def _with_role_names(
    histories: list[list[NoteState]], names: VenueNames | None
) -> list[list[NoteState]]:
    """Add the venue's role names to every state. Unless it is connected, its notes must tell."""
    if names:
        roles = names.roles
    else:
        roles = infer_role_names([Note.parse(s[-1].note) for s in histories if s[-1].kind])
    known = {ROLES_KEY: roles.to_json()}
    return [[NoteState(state.note | known, state.seen) for state in states] for states in histories]


def _with_polled(connection: Connection, venue: str, forums: list[Forum]) -> list[Forum]:
    """Add each forum's panel and deadlines, which are stored by submission number."""
    numbers = [str(forum.submission.get("number")) for forum in forums]
    panels = PANELS.some(connection, venue, numbers)
    stages = DATES.all(connection, venue).values()
    calendar = Calendar(stages)
    return [
        replace(
            forum,
            panel=panels.get(number),
            deadlines=calendar.deadlines_of(number) if stages else None,
        )
        for forum, number in zip(forums, numbers, strict=True)
    ]


def forget_notes(connection: Connection, venue: str, note_ids: Sequence[str]) -> None:
    """Delete all events of these notes."""
    for batch in batches(note_ids):
        events = delete(note_events).filter_by(venue=venue)
        connection.execute(events.where(note_events.c.note_id.in_(batch)))


def count_events(connection: Connection, venue: str) -> int:
    return connection.execute(select(func.count()).where(note_events.c.venue == venue)).scalar_one()


def read_forum(
    forum: Forum,
    config: VenueConfig,
    form: Form | None,
    pseudonyms: Pseudonyms,
    forms: Mapping[str, Form],
) -> Export:
    """Convert every state of the forum's notes to records. Only current states add problems.

    `forms` has a form for some reviews, by their ids. The others are read with `form`.
    """
    export = Export()
    recommendations = [h[-1].note for h in forum.histories if h[-1].kind is NoteKind.RECOMMENDATION]
    for history in forum.histories:
        own_form = forms.get(history[-1].note["id"], form)
        for state in (states := forum.notes(history)):
            later = recommendations if state is states[-1] else []
            read = read_notes(
                [state.note, *later],
                config=config,
                pseudonyms=pseudonyms,
                form=own_form,
                seen=state.seen,
            )
            for record in read.records:
                is_snapshot = isinstance(record, Review) and record.before_rebuttal
                if record.at != UNDATED and not is_snapshot:
                    export.records.append(record)
                elif state is states[-1]:
                    # What a note merely implies has no time by which later states could outrank it.
                    export.records.append(replace(record, at=UNDATED, seen=None))
        export.problems += (replace(p, place=f"note {state.note['id']}") for p in read.problems)
    return export


def _is_unwanted(state: NoteState, by_note: Mapping[str, Sequence[LoggedEvent]]) -> bool:
    """Tell whether a stored note should be deleted: it is of no use, or holds private prose.

    An earlier release may have stored it, or an edit may not have shown what it is. The next sync
    brings back the part that may be kept.
    """
    if state.kind not in TICKED_KINDS:
        return state.kind is NoteKind.OTHER
    stored = (logged.event.note["content"] for logged in by_note[state.note["id"]])
    notes = (Note.parse(state.note | {"content": content}) for content in stored)
    return any(
        isinstance(value, str) and value != ticks_of(note).get(key)
        for note in notes
        for key, value in note.values.items()
    )


def _forums(connection: Connection, venue: str, *conditions: Any) -> set[str]:
    query = select(note_events.c.forum).filter_by(venue=venue).distinct()
    return set(connection.scalars(query.where(note_events.c.forum.is_not(None), *conditions)))


@dataclass(slots=True)
class ScrubbedDelivery:
    """A delivery that has been checked and scrubbed."""

    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    to_poll: set[str] = field(default_factory=set)

    def add(self, other: "ScrubbedDelivery") -> None:
        for venue, events in other.events.items():
            self.events[venue] += events
        self.to_poll |= other.to_poll


class Inbox:
    """Stores the webhook's deliveries. Those that arrive together share one commit."""

    def __init__(self, store: Store, pseudonyms: Pseudonyms) -> None:
        self._store, self._pseudonyms = store, pseudonyms
        self._joining, self._writing = threading.Lock(), threading.Lock()
        self._next: tuple[ScrubbedDelivery, Future[None]] | None = None
        self._scrubber = lru_cache(maxsize=64)(self._load_scrubber)

    def prepare(self, delivery: Delivery, senders_venue: str | None) -> ScrubbedDelivery:
        """Check and scrub a delivery. Raises MalformedNoteError if any part of it is bad."""
        checked = ScrubbedDelivery()
        for named, items in delivery.items.items():
            if (venue := named or senders_venue) is None:
                raise MalformedNoteError("no domain or invitation tells its venue")
            scrubber = self._scrubber(venue, int(time.monotonic()))
            checked.events[venue] += filter(None, (to_event(item, scrubber) for item in items))
        # One poll answers any number of hints. Without a connection there is nothing to ask.
        for named in delivery.hinted:
            with self._store.reading() as connection:
                venues = [one] if (one := named or senders_venue) else venue_names(connection)
                checked.to_poll |= CONNECTED.by_venue(connection, venues).keys()
        return checked

    def save(self, checked: ScrubbedDelivery) -> None:
        """Store a delivery, and return once it is committed."""
        with self._joining:
            is_first = self._next is None
            shared, committed = self._next = self._next or (ScrubbedDelivery(), Future())
            shared.add(checked)
        if is_first:
            with self._writing:
                with self._joining:
                    self._next = None
                try:
                    self._write(shared)
                    committed.set_result(None)
                except Exception as error:
                    committed.set_exception(error)
        committed.result()

    def _load_scrubber(self, venue: str, _second: int) -> Scrubber:
        """Load the venue's scrubber. `_second` makes the cached one expire after a second."""
        with self._store.reading() as connection:
            config, names = stored_config(connection, venue), CONNECTED.get(connection, venue)
        return Scrubber.of(self._pseudonyms, config, names)

    def _write(self, checked: ScrubbedDelivery) -> None:
        with self._store.writing() as connection:
            for venue in sorted(checked.events):
                if not is_stored(connection, venue):
                    save_venue(connection, venue)
                event_log.save_events(connection, venue, checked.events[venue])
            for venue in sorted(checked.to_poll):
                mark(connection, venue, JobKind.POLL)
