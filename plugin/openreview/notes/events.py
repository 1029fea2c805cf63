"""Checks arriving notes and edits, and removes names and confidential answers from them."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....core.config import FormConfig, VenueConfig
from ....core.identifiers import Pseudonyms, masked
from ....core.records import Role
from ...importers.files import sources
from ...importers.files.cells import column_key, plain_words
from ...importers.forms import wording
from ...importers.forms.form import WITHHELD
from ...importers.forms.questions import is_ethics_question
from ...importers.forms.wording import is_last_word
from ..names import ROLES_KEY, UNKNOWN_ROLES, RoleNames, VenueNames, is_person, pseudonym_of
from .conversion import is_open_ethics_explanation
from .fields import (
    PAPER_FLAG,
    RECOMMENDATION_KEY,
    TICKED_KINDS,
    NotePeople,
    is_for_chairs,
    is_ticks,
    recommendation_fields,
    ticks_of,
)
from .kinds import REVISING, SIDE_STAGE, NoteKind, kind_by_name
from .note import Json, MalformedNoteError, Note, as_text, milliseconds, replies_of, strings
from .readers import LINK_FIELD, is_confidential

_PLAIN_KEYS = (
    *("id", "forum", "replyto", "number", "original"),
    *("invitation", "parentInvitations", RECOMMENDATION_KEY),
)
_TIME_KEYS = ("tcdate", "cdate", "tmdate", "mdate", "ddate")
_GROUP_KEYS = ("invitations", "signatures", "readers", "nonreaders")
PEOPLE_KEYS = ("area_chairs", "senior_area_chairs", "in_both_roles", "conflicts")
_SUBMISSION_FIELD = re.compile(
    rf"^(?:title|abstract|venueid|{PAPER_FLAG}|{LINK_FIELD})$|track$|areas?$", re.IGNORECASE
)
_NAMING_FIELD = re.compile(r"^(?:authors|paperhash|_.*)$")
_IDENTITY = re.compile(r"~\S+\d|[^\s@]+@[^\s@]+\.[a-zA-Z]+")
_LONGEST_RECOMMENDATION = 300

DELETE = {"delete": True}
"""How an edit removes a field, or a part of one."""
LIST_CHANGES = ("add", "append", "remove")
"""An edit may give these in place of a whole list of readers. "append" is the older "add"."""


def form_for_any_track(config: VenueConfig) -> FormConfig:
    """Return the form's settings, with what is confidential in one track confidential in all.

    A note doesn't tell to which track it belongs.
    """
    forms = (config.form, *config.tracks.values())
    banned = tuple(name for form in forms for name in form.confidential)
    return config.form.model_copy(update={"confidential": banned})


@dataclass(frozen=True, slots=True)
class Scrubber:
    """Removes names and confidential answers from notes, and gives them API v2's shape."""

    pseudonyms: Pseudonyms
    form: FormConfig
    show_names: bool = False
    recommendation_field: str | None = None
    roles: RoleNames = UNKNOWN_ROLES

    @classmethod
    def of(
        cls, pseudonyms: Pseudonyms, config: VenueConfig, names: VenueNames | None = None
    ) -> "Scrubber":
        form = form_for_any_track(config)
        if names is None:
            return cls(pseudonyms, form, config.show_names)
        return cls(pseudonyms, form, config.show_names, names.recommendation_field, names.roles)

    def parse(self, note: Json) -> Note:
        """Parse a note with its venue's role names, which tell what is meant for chairs alone."""
        return Note.parse({**note, ROLES_KEY: self.roles.to_json()})

    def envelope(self, note: Json) -> dict[str, Any]:
        """Return what is kept of a note besides its content."""
        kept = {key: note[key] for key in _PLAIN_KEYS if isinstance(note.get(key), str | int)}
        kept |= {key: note[key] for key in _TIME_KEYS if isinstance(note.get(key), int | float)}
        kept |= {key: self._readers(note[key]) for key in _GROUP_KEYS if key in note}
        for key in filter(note.__contains__, PEOPLE_KEYS):
            kept[key] = [masked(self.pseudonyms(person)) for person in strings(note[key])]
        if isinstance(reviewer := note.get("reviewer_id"), str):
            kept["reviewer_id"] = pseudonym_of(reviewer, self.pseudonyms)
        return kept | NotePeople.read(note, self.pseudonyms, self.show_names).as_keys()

    def content(self, raw: Json, note: Note) -> dict[str, Json]:
        """Return what is kept of a note's content, which depends on the kind of note."""
        kind = note.kind
        if kind in TICKED_KINDS:
            return _ticked_boxes(note)
        if kind is NoteKind.ABSENCE or (kind is NoteKind.COMMENT and note.is_for_chairs_alone):
            return {}
        given = (raw.get("content") or {}).items()
        fields = {key: one if isinstance(one, dict) else {"value": one} for key, one in given}
        # An edit of unknown kind that revises no reply may still change a submission.
        if kind is NoteKind.SUBMISSION or (kind is NoteKind.OTHER and not _revises_a_reply(note)):
            kept = {k: self._field(one) for k, one in fields.items() if _SUBMISSION_FIELD.search(k)}
        else:
            kept = self._reply(fields, note)
        if note.authors:
            kept["authorids"] = {"value": self._groups(list(note.authors))}
        return kept

    def _reply(self, fields: Mapping[str, Json], note: Note) -> dict[str, Json]:
        """Scrub a reply's fields. Two kinds of answer stay although they look confidential.

        These are a meta-review's recommendation, and the explanation of a review's ethics flag if
        the authors may read it.
        """
        kept = {k: self._answer(k, one) for k, one in fields.items() if not _NAMING_FIELD.match(k)}
        exempt: list[str] = []
        is_revised = note.kind is NoteKind.OTHER and "meta review" in plain_words(note.invitation)
        if note.kind is NoteKind.META_REVIEW or is_revised:
            kept |= dict.fromkeys(filter(is_for_chairs, kept), DELETE)
            exempt = [
                key
                for key in (self.recommendation_field, *recommendation_fields(note))
                if key and 0 < len(note.text(key)) <= _LONGEST_RECOMMENDATION
                if not self._is_banned(key)
            ]
        elif note.kind is NoteKind.REVIEW:
            exempt = [k for k in note.values if is_open_ethics_explanation(note, k, self.form)]
        return kept | {key: self._field(fields[key]) for key in exempt if key in kept}

    def _is_banned(self, key: str) -> bool:
        return column_key(key) in map(column_key, self.form.confidential)

    def _answer(self, key: str, field: Json) -> Json:
        """Scrub one answer of a reply. A confidential one becomes a deletion."""
        if self.form.ethics is not None:
            is_kept = column_key(key) in map(column_key, self.form.ethics)
        else:
            is_kept = is_ethics_question(key) and is_ticks(field.get("value"))
        if is_kept or not is_confidential(key, field, self.form):
            return self._field(field)
        if is_last_word(key) and not self._is_banned(key) and strings(field.get("value")):
            return self._field({**field, "value": WITHHELD})
        # A deletion, since an edit may make confidential what an earlier one left open.
        return DELETE

    def _field(self, field: Json) -> Json:
        """Keep a field's value if it is a plain answer, and its readers as pseudonyms."""
        if field == DELETE:
            return DELETE
        kept: dict[str, Any] = {}
        if (readers := field.get("readers")) is not None:
            kept["readers"] = DELETE if readers == DELETE else self._readers(readers)
        if "value" in field:
            kept["value"] = field["value"] if _is_answer(field["value"]) else DELETE
        return kept

    def _readers(self, value: object) -> list[str] | dict[str, list[str]]:
        """Mask the people in a list of groups, or in an edit's change to such a list."""
        if isinstance(value, dict) and (changes := [key for key in LIST_CHANGES if key in value]):
            return {key: self._groups(value[key]) for key in changes}
        return self._groups(value)

    def _groups(self, groups: object) -> list[str]:
        return [masked(self.pseudonyms(id)) if is_person(id) else id for id in strings(groups)]


def _is_answer(value: object) -> bool:
    """Tell whether a value may be stored. Nested data, profile ids and addresses may not."""
    items = value if isinstance(value, list) else [value]
    is_plain = all(isinstance(item, str | int | float) for item in items)
    return is_plain and not any(_IDENTITY.fullmatch(str(item).strip()) for item in items)


def _ticked_boxes(note: Note) -> dict[str, Json]:
    """Reduce a note to its ticked boxes. The rest are deletions, as an edit may untick one."""
    ticks = {key: tick for key, tick in ticks_of(note).items() if _is_answer(tick)}
    return {key: {"value": ticks[key]} if key in ticks else DELETE for key in note.values}


_CONTAINERS = ("notes", "edits", "edit", "data")
_ID_KEYS = ("id", "ids", "note_id", "note_ids", "forum", "forums", "edit_id")
_DEEPEST = 10
_UNKNOWN_FORUM = "unknown"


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
    altered_at: int | None = None
    """When the edit itself was last changed, if ever. Its latest form is the one that counts."""
    is_undone: bool = False
    """The edit has been deleted."""

    def encode(self) -> bytes:
        """Encode it as JSON. Empty rare fields are left out, so that old digests still match."""
        rare = ("altered_at", "is_undone")
        fields = {name: value for name, value in vars(self).items() if value or name not in rare}
        return json.dumps(fields, separators=(",", ":")).encode()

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
    """Sort a request's body by venue. Raises MalformedNoteError for anything unknown in it."""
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
    """Yield a note, and then all the replies that are nested in it."""
    pending = [note]
    while pending:
        yield (note := pending.pop())
        pending += (reply for reply in reversed(replies_of(note)) if isinstance(reply, dict))


def to_event(item: Json, scrubber: Scrubber) -> Event | None:
    """Scrub a note or an edit. Return None if no report needs it, as for an ethics review."""
    if item.get("ddate") and item.keys().isdisjoint(("content", "note")):
        # A bare deletion doesn't tell what kind of note it is, so it is laid over that note.
        deletion = {key: item.get(key) for key in ("id", "ddate")}
        item = {"note": deletion, "tmdate": item.get("tmdate") or item["ddate"]}
    return _from_edit(item, scrubber) if _is_edit(item) else _from_note(item, scrubber)


def _unpacked(body: object, venue: str | None, depth: int = 0) -> Iterator[tuple[Json, str | None]]:
    """Yield each note, edit or id in a request's body, with the venue named around it."""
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
    """Tell an edit from an envelope around a whole note, which lists its own invitations."""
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
    if not 0 < len(text) <= sources.ID_CHARACTERS or not text.isprintable() or text != text.strip():
        raise MalformedNoteError(f"its {role} is missing, or is not a short line of text")
    return text


def _check_limits(note: Json) -> None:
    """Refuse a note whose ids or texts exceed the limits that files are held to."""
    for key in ("replyto", "reviewer_id"):
        if note.get(key):
            _identifier(note[key], key)
    content = note.get("content")
    for answer in content.values() if isinstance(content, dict) else ():
        value = answer.get("value") if isinstance(answer, dict) else answer
        if len(as_text(value)) > sources.TEXT_CHARACTERS:
            limit = f"{sources.TEXT_CHARACTERS:,} characters"
            raise MalformedNoteError(f"a text in it is past the limit of {limit}")


def _from_note(raw: Json, scrubber: Scrubber) -> Event | None:
    note = scrubber.parse(raw)
    if note.kind in (NoteKind.OWN_REPORT, NoteKind.OTHER):
        return None
    _check_limits(raw)
    kept = scrubber.envelope(raw) | {
        "id": _identifier(raw["id"], "id"),
        "forum": _identifier(note.forum, "forum"),
        "number": note.number,
        "content": scrubber.content(raw, note),
    }
    return Event(note=kept, at=_milliseconds(note))


def _from_edit(edit: Json, scrubber: Scrubber) -> Event | None:
    """Scrub an edit. Return None if it changes no note that a report needs."""
    raw = edit["note"]
    note_id = _identifier(raw.get("id"), "note's id")
    note = _as_if_new(edit, note_id, scrubber)
    at = _milliseconds(note)
    altered_at = edit.get("tmdate") or edit.get("ddate")
    if not isinstance(altered_at, int) or at is None or altered_at <= at:
        altered_at = None
    if not _is_wanted(note):
        return None
    if edit.get("ddate"):
        undone: dict[str, Any] = {"id": note_id, "forum": None, "number": None, "content": {}}
        return Event(note=undone, at=at, is_edit=True, altered_at=altered_at, is_undone=True)
    _check_limits(raw)
    forum = note.forum if note.forum != _UNKNOWN_FORUM else None
    kept = scrubber.envelope(raw) | {
        "id": note_id,
        "forum": _identifier(forum, "forum") if forum else None,
        "number": note.number,
        "content": scrubber.content(raw, note),
    }
    if "ddate" in raw and "ddate" not in kept:
        kept["ddate"] = DELETE
    is_new_kind = note.kind is not NoteKind.OTHER and not REVISING.search(note.name)
    if may_create := bool(forum and note.values and is_new_kind):
        origin = {"invitations": [note.invitation], "signatures": [note.signature]}
        origin |= {"readers": list(note.readers)} if note.readers else {}
        kept = scrubber.envelope(origin) | kept
    return Event(
        note=kept,
        at=at,
        is_edit=True,
        may_create=may_create,
        replaces=edit.get("replacement") is True,
        altered_at=altered_at,
    )


def _as_if_new(edit: Json, note_id: str, scrubber: Scrubber) -> Note:
    """Parse an edit as if it created its note, in order to tell what kind of note that is."""
    # A change such as {"add": [...]} does not tell who reads the note.
    raw = {k: v for k, v in edit["note"].items() if k != "readers" or not isinstance(v, dict)}
    times = map(edit.get, ("tcdate", "tmdate", "cdate"))
    whole: dict[str, Any] = {
        key: edit[key] for key in ("invitation", "signatures", "readers") if key in edit
    } | {
        **raw,
        "forum": raw.get("forum") or raw.get("replyto") or _UNKNOWN_FORUM,
        "tmdate": next(filter(None, times), raw.get("tmdate")),
        "content": {} if raw.get("content") is None else raw["content"],
        "ddate": None,
    }
    note = scrubber.parse(whole)
    is_submission = note.name.endswith("submission") and kind_by_name(note.name) is NoteKind.OTHER
    if note.forum == _UNKNOWN_FORUM and is_submission:
        return scrubber.parse(whole | {"forum": note_id})
    return note


def _is_wanted(edited: Note) -> bool:
    """Tell whether to keep an edit. One of unknown kind is kept if it may change a known note."""
    if edited.kind is not NoteKind.OTHER:
        return edited.kind is not NoteKind.OWN_REPORT
    if _revises_a_reply(edited):
        return True
    is_answer = edited.replyto is not None or edited.forum == edited.id
    return not is_answer and "recruitment" not in edited.name


def _revises_a_reply(edited: Note) -> bool:
    """Tell whether an edit of unknown kind revises a review or another reply.

    Its invitation decides where it can, because a report on a review has a `rating` field too.
    """
    if edited.id == edited.forum or SIDE_STAGE.search(edited.name):
        return False
    if wording.is_confidential(edited.name):
        return False
    has_rating = any(wording.OVERALL.search(plain_words(key)) for key in edited.values)
    is_own_rating = has_rating and edited.role is Role.REVIEWER
    is_under_a_note = edited.replyto not in (None, edited.forum)
    if is_under_a_note and edited.role is Role.CHAIR and has_rating:
        return False
    return bool(REVISING.search(edited.name)) or (is_own_rating and not is_under_a_note)


def _milliseconds(note: Note) -> int | None:
    return milliseconds(note.modified) if note.modified else None
