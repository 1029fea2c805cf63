"""Rebuilds the states of a note from its events. The order of their arrival makes no difference."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from ....core.records import UNDATED
from .events import DELETE, LIST_CHANGES, PEOPLE_KEYS, Event
from .fields import STAFFING_KEYS
from .kinds import NoteKind
from .note import MalformedNoteError, Note

# These never change, so whichever event knows one of them speaks for all states.
_IDENTITY = (
    "id",
    "forum",
    "replyto",
    "number",
    "invitations",
    "invitation",
    "parentInvitations",
    "signatures",
    "tcdate",
)
# Who may read a note now holds for its past too.
_READERS = ("readers", "nonreaders")
_NOBODY = "(nobody)"
# A note and the edit that made it are stamped one after the other.
_CREATION_MILLISECONDS = 10_000


@dataclass(frozen=True, slots=True)
class LoggedEvent:
    """An event, with the time at which it was stored."""

    event: Event
    received: datetime

    @property
    def at(self) -> int:
        return self.event.at or round(self.received.timestamp() * 1000)

    @property
    def time(self) -> datetime:
        return UNDATED + timedelta(milliseconds=self.at)

    @property
    def seen(self) -> datetime:
        """When we knew of this state. For an edit that is its own time, as edits are dated."""
        return self.time if self.event.is_edit else self.received


@dataclass
class NoteState:
    """A note as it stood at one time, and when we first knew of that."""

    note: dict[str, Any]
    seen: datetime

    @cached_property
    def kind(self) -> NoteKind | None:
        """What kind of note it is, or None if it is malformed."""
        try:
            return Note.parse(self.note).kind
        except MalformedNoteError:
            return None


def states_of(logged_events: Iterable[LoggedEvent]) -> list[NoteState]:
    """Rebuild a note's states, oldest first. Edits whose note has not arrived yet give none."""
    ordered = _standing(sorted(logged_events, key=_order))
    if (identity := _identity(ordered)) is None:
        return []
    states: list[NoteState] = []
    note: dict[str, Any] | None = None
    readers: dict[str, Any] = {}
    authors: dict[str, Any] = {}
    for logged in ordered:
        event = logged.event
        if not event.is_edit or event.replaces or (note is None and _creates(logged, identity)):
            note = _merged({}, event.note)
        elif note is not None:
            note = _merged(readers | note, event.note)
        else:
            continue
        if event.is_edit and "readers" in event.note and not note["readers"]:
            # An empty list would hide nothing. The last release stored {"add": [...]} as one.
            note["readers"] = identity.get("signatures") or [_NOBODY]
        # A note that is sent again without its readers or its authors still has them.
        if "readers" in note:
            readers = {key: note.get(key, []) for key in _READERS}
        if "value" in note["content"].get("authorids", {}):
            authors = {"authorids": note["content"]["authorids"]}
        note["content"] = note["content"] | authors
        if states and _substance(states[-1].note) == _substance(note):
            # Releasing reviews edits only their readers, which must not pass for a second thought.
            states[-1].seen = min(states[-1].seen, logged.seen)
            if states[-1].seen <= logged.time:
                continue
        if states and states[-1].note["tmdate"] == logged.at and _adds_to(states[-1].note, note):
            states.pop()  # An earlier release stored this same state, but kept less of it.
        states.append(NoteState(note | identity | {"tmdate": logged.at}, logged.seen))
    fields = note["content"] if note else {}
    return [NoteState(_with_field_readers(s.note, fields) | readers, s.seen) for s in states]


def _adds_to(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    """Tell whether the later note has all the earlier one's answers, and more."""
    ours, theirs = _values(earlier), _values(later)
    return len(ours) < len(theirs) and ours.items() <= theirs.items()


def _with_field_readers(note: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    """Give an earlier state's fields the readers that those fields have now."""
    content = {
        key: field | {"readers": current[key].get("readers", [])}
        if key in current and field.get("readers") != current[key].get("readers")
        else field
        for key, field in note["content"].items()
    }
    return note | {"content": content}


def _standing(ordered: list[LoggedEvent]) -> list[LoggedEvent]:
    """Drop the edits that were altered or deleted later, and the whole notes that held them."""
    edits = [logged for logged in ordered if logged.event.is_edit]
    last_forms = {
        s.at: s for s in sorted(edits, key=_alteration) if s.event.is_undone or s.event.altered_at
    }
    if not last_forms:
        return ordered

    def stands(logged: LoggedEvent) -> bool:
        event = logged.event
        if event.is_edit:
            last = last_forms.get(logged.at, logged)
            return _alteration(logged) == _alteration(last) and not event.is_undone
        undone = (s for s in last_forms.values() if s.event.is_undone)
        is_outdated = any(s.at <= logged.at < (s.event.altered_at or 0) for s in undone)
        # The first whole note is kept all the same, since nothing else may tell what the note is.
        return not is_outdated or logged is first

    first = next((s for s in ordered if s.event.may_create or not s.event.is_edit), None)
    return list(filter(stands, ordered))


def _alteration(logged: LoggedEvent) -> tuple[int, bool]:
    return logged.event.altered_at or 0, logged.event.is_undone


def _order(logged: LoggedEvent) -> tuple[int, bool, str]:
    # A whole note sums up the edit of the same moment. Further ties fall back on content.
    return logged.at, not logged.event.is_edit, json.dumps(logged.event.note)


def _identity(ordered: list[LoggedEvent]) -> dict[str, Any] | None:
    """Return the keys that all states of a note share, or None if no event tells them."""
    sources = [s for s in reversed(ordered) if not s.event.is_edit]
    sources += [s for s in ordered if s.event.may_create]
    if not sources:
        return None
    first = sources[0]
    created = {"tcdate": first.at} if first.event.is_edit else {}
    # A note that is sent again may leave out its number, by which rosters name their conflicts.
    number = next(filter(None, (source.event.note.get("number") for source in sources)), None)
    known = {key: first.event.note[key] for key in _IDENTITY if key in first.event.note}
    return created | known | {"number": known.get("number") or number}


def _creates(logged: LoggedEvent, identity: dict[str, Any]) -> bool:
    """Tell whether this edit created the note. A later one may hold only a part of it."""
    created = identity.get("tcdate", logged.at)
    return logged.event.may_create and logged.at - created <= _CREATION_MILLISECONDS


def _merged(base: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """Apply an edit's change to a note, as OpenReview does."""
    merged = dict(base)
    for key, value in change.items():
        if value == DELETE:
            merged.pop(key, None)
        elif key in _READERS and isinstance(value, dict):
            added, appended, removed = (value.get(change, ()) for change in LIST_CHANGES)
            groups = dict.fromkeys([*merged.get(key, ()), *added, *appended])
            merged[key] = [group for group in groups if group not in removed]
        elif isinstance(value, dict):
            merged[key] = _merged(merged.get(key) or {}, value)
        else:
            merged[key] = value
    return merged


def _substance(note: dict[str, Any]) -> tuple[object, ...]:
    """Return what makes one state of a note differ from another. Its readers don't."""
    people = [note.get(key) for key in (*PEOPLE_KEYS, *STAFFING_KEYS)]
    return bool(note.get("ddate")), _values(note), people


def _values(note: dict[str, Any]) -> dict[str, Any]:
    return {key: field["value"] for key, field in note["content"].items() if "value" in field}
