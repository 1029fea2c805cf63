"""Notes and edits as they arrive, pushed or polled: checked, scrubbed and ready to store."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..files.cells import plain_words
from ..forms import wording
from .notes_shape import Json, Kind, MalformedNoteError, Note
from .scrubbing import DELETE, Scrubber

_CONTAINERS = ("notes", "edits", "edit", "data")
_ID_KEYS = ("id", "ids", "note_id", "note_ids", "forum", "forums", "edit_id")
_LONGEST_ID = 200
_DEEPEST = 10
_REVISING = re.compile(r"revision|edit|release|update|final")


@dataclass(frozen=True, kw_only=True)
class Event:
    """A whole note, or an edit, which holds only what it changes. It is stored as it is here."""

    note: dict[str, Any]
    at: int | None
    """In epoch milliseconds. None if the sender gave no time."""
    is_edit: bool = False
    may_create: bool = False
    """An edit that would make a whole note if nothing came before it."""
    replaces: bool = False

    @property
    def note_id(self) -> str:
        return str(self.note["id"])

    @property
    def forum(self) -> str | None:
        return self.note.get("forum")


@dataclass(slots=True)
class Delivery:
    """A request's body, sorted by venue. None stands for a venue that is not named."""

    items: dict[str | None, list[Json]] = field(default_factory=dict)
    hinted: set[str | None] = field(default_factory=set)


def sort_delivery(body: object) -> Delivery:
    """Raises MalformedNoteError unless all of it is notes, edits or ids."""
    delivery = Delivery()
    for item, outer_venue in _unpacked(body, None):
        venue = _venue_of(item) or outer_venue
        if venue is not None:
            _identifier(venue, "venue")
        if _is_edit(item) or "content" in item or item.get("ddate"):
            delivery.items.setdefault(venue, []).append(item)
        elif any(item.get(key) for key in _ID_KEYS):
            delivery.hinted.add(venue)
        else:
            raise MalformedNoteError("it is neither a note, an edit nor an id")
    return delivery


def with_replies(note: Json) -> Iterator[Json]:
    yield note
    details = note.get("details")
    replies = isinstance(details, dict) and (details.get("replies") or details.get("directReplies"))
    if isinstance(replies, list):
        yield from (reply for reply in replies if isinstance(reply, dict))


def to_event(item: Json, scrubber: Scrubber) -> Event | None:
    """None for what no report needs, such as Chairside's own notes or an ethics review."""
    if item.get("ddate") and item.keys().isdisjoint(("content", "note")):
        # A bare deletion doesn't tell what kind of note it is, so it is laid over that note.
        deletion = {key: item.get(key) for key in ("id", "ddate")}
        item = {"note": deletion, "tmdate": item.get("tmdate") or item["ddate"]}
    return _from_edit(item, scrubber) if _is_edit(item) else _from_note(item, scrubber)


def _unpacked(body: object, venue: str | None, depth: int = 0) -> Iterator[tuple[Json, str | None]]:
    if depth > _DEEPEST:
        raise MalformedNoteError("it is nested too deeply")
    if isinstance(body, list):
        for item in body:
            yield from _unpacked({"id": item} if isinstance(item, str) else item, venue, depth + 1)
        return
    if not isinstance(body, dict):
        raise MalformedNoteError("it is not a JSON object")
    venue = _venue_of(body) or venue
    inner = [body[key] for key in (*_CONTAINERS, "note") if key in body]
    if inner and not _is_edit(body) and "content" not in body:
        yield from _unpacked(inner, venue, depth + 1)
    else:
        yield from ((note, venue) for note in with_replies(body))


def _is_edit(item: Json) -> bool:
    """An edit wraps a note, but so may an envelope. Only a whole note lists its invitations."""
    if not isinstance(note := item.get("note"), dict):
        return False
    is_whole = "invitations" in note or "invitation" in note
    return "invitation" in item or (not is_whole and ("content" in note or "ddate" in note))


def _venue_of(item: Json) -> str | None:
    for key in ("domain", "venue", "venue_id"):
        if isinstance(name := item.get(key), str) and name:
            return name
    invitations = {key: item.get(key) for key in ("invitations", "invitation")}
    return Note.parse({"id": "any", "content": {}} | invitations).venue or None


def _identifier(value: object, role: str) -> str:
    text = str(value) if isinstance(value, str | int) else ""
    if not 0 < len(text) <= _LONGEST_ID or not text.isprintable() or text != text.strip():
        raise MalformedNoteError(f"its {role} is missing, or is not a short line of text")
    return text


def _from_note(raw: Json, scrubber: Scrubber) -> Event | None:
    note = Note.parse(raw)
    if note.kind in (Kind.OWN_REPORT, Kind.OTHER):
        return None
    kept = scrubber.envelope(raw) | {
        "id": _identifier(raw["id"], "id"),
        "forum": _identifier(note.forum, "forum"),
        "number": note.number,
        "content": _content(raw, note, scrubber),
    }
    return Event(note=kept, at=_milliseconds(note))


def _from_edit(edit: Json, scrubber: Scrubber) -> Event | None:
    raw = edit["note"]
    note_id = _identifier(raw.get("id"), "note's id")
    # An edit names only the invitation that it was made with. This is the note as if it were new.
    as_new: dict[str, Any] = {
        key: edit[key] for key in ("invitation", "signatures", "readers") if key in edit
    } | {
        **raw,
        "forum": raw.get("forum") or raw.get("replyto") or "unknown",
        "tmdate": next(
            filter(None, map(edit.get, ("tcdate", "tmdate", "cdate"))), raw.get("tmdate")
        ),
        "content": {} if raw.get("content") is None else raw["content"],
        "ddate": None,
    }
    note = Note.parse(as_new)
    forum = raw.get("forum") or raw.get("replyto")
    if not forum and note.kind is Kind.OTHER and note.name.endswith("submission"):
        forum = note_id
        note = Note.parse(as_new | {"forum": forum})
    # A deleted edit no longer counts towards its note; the next snapshot shows the result.
    if edit.get("ddate") or not _is_wanted(note):
        return None
    kept = scrubber.envelope(raw) | {
        "id": note_id,
        "forum": _identifier(forum, "forum") if forum else None,
        "number": note.number,
        "content": _content(raw, note, scrubber),
    }
    if "ddate" in raw and "ddate" not in kept:
        kept["ddate"] = DELETE
    may_create = bool(forum and note.values) and note.kind is not Kind.OTHER
    if may_create:
        origin = {"invitations": [note.invitation], "signatures": [note.signature]}
        kept = scrubber.envelope(origin) | kept
    replaces = edit.get("replacement") is True
    return Event(
        note=kept, at=_milliseconds(note), is_edit=True, may_create=may_create, replaces=replaces
    )


def _is_wanted(edited: Note) -> bool:
    """An edit under an unknown invitation either revises a known note, or makes an unknown one."""
    if edited.kind is not Kind.OTHER:
        return edited.kind is not Kind.OWN_REPORT
    has_rating = any(wording.OVERALL.search(plain_words(key)) for key in edited.values)
    is_revision = edited.replyto is None or has_rating or _REVISING.search(edited.name) is not None
    return is_revision and not wording.is_confidential(edited.name)


def _content(raw: Json, note: Note, scrubber: Scrubber) -> dict[str, Json]:
    if note.kind is Kind.COMMENT and note.is_for_chairs_alone:
        return {}
    return scrubber.content(raw, is_submission=note.kind is Kind.SUBMISSION)


def _milliseconds(note: Note) -> int | None:
    return round(note.modified.timestamp() * 1000) if note.modified else None
