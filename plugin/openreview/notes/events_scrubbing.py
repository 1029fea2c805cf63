"""Takes names, addresses and confidential answers out of a note, before any of it is stored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....core.config import FormConfig, VenueConfig
from ....core.permissions_pseudonyms import Pseudonyms, masked
from ...importers.files.cells import column_key
from ...importers.forms.form import WITHHELD
from ...importers.forms.questions_ethics import is_ethics_question
from ...importers.forms.wording import is_last_word
from ..names import VenueNames
from ..names_roles import ROLES_KEY, UNKNOWN_ROLES, RoleNames, is_person, pseudonym_of
from .fields import PAPER_FLAG, is_ticks, ticks_of
from .fields_staffing import NotePeople
from .fields_verdicts import RECOMMENDATION_KEY, is_for_chairs, recommendation_fields
from .note import Json, Note, strings
from .readers_commitments import LINK_FIELD
from .readers_live import is_confidential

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


@dataclass(frozen=True, slots=True)
class Scrubber:
    """Leaves a note in the shape of API v2's content, whichever API it came from."""

    pseudonyms: Pseudonyms
    form: FormConfig
    show_names: bool = False
    recommendation_field: str | None = None
    roles: RoleNames = UNKNOWN_ROLES

    @classmethod
    def of(
        cls, pseudonyms: Pseudonyms, config: VenueConfig, names: VenueNames | None = None
    ) -> "Scrubber":
        # A note doesn't tell its track, so what is confidential in one is dropped from all.
        forms = (config.form, *config.tracks.values())
        banned = tuple(name for form in forms for name in form.confidential)
        form = config.form.model_copy(update={"confidential": banned})
        if names is None:
            return cls(pseudonyms, form, config.show_names)
        return cls(pseudonyms, form, config.show_names, names.recommendation_field, names.roles)

    def parse(self, note: Json) -> Note:
        """Parse a note with its venue's role names, which tell what is meant for chairs alone."""
        return Note.parse({**note, ROLES_KEY: self.roles.to_json()})

    def envelope(self, note: Json) -> dict[str, Any]:
        """Everything that is kept of a note, except for its content."""
        kept = {key: note[key] for key in _PLAIN_KEYS if isinstance(note.get(key), str | int)}
        kept |= {key: note[key] for key in _TIME_KEYS if isinstance(note.get(key), int | float)}
        kept |= {key: self._readers(note[key]) for key in _GROUP_KEYS if key in note}
        for key in filter(note.__contains__, PEOPLE_KEYS):
            kept[key] = [masked(self.pseudonyms(person)) for person in strings(note[key])]
        if isinstance(reviewer := note.get("reviewer_id"), str):
            kept["reviewer_id"] = pseudonym_of(reviewer, self.pseudonyms)
        return kept | NotePeople.read(note, self.pseudonyms, self.show_names).as_keys()

    def content(self, note: Json, is_submission: bool) -> dict[str, Json]:
        fields = {
            key: field if isinstance(field, dict) else {"value": field}
            for key, field in (note.get("content") or {}).items()
        }
        if is_submission:
            kept = {
                key: self._field(f) for key, f in fields.items() if _SUBMISSION_FIELD.search(key)
            }
        else:
            kept = {
                key: self._answer(key, field)
                for key, field in fields.items()
                if not _NAMING_FIELD.match(key)
            }
        if authors := _authors(note, fields):
            kept["authorids"] = {"value": self._groups(authors)}
        return kept

    def meta_review(self, raw: Json, note: Note) -> dict[str, Json]:
        """The recommendation stays, though most venues keep it from the authors."""
        kept = self.content(raw, is_submission=False)
        kept |= dict.fromkeys(filter(is_for_chairs, kept), DELETE)
        banned = set(map(column_key, self.form.confidential))
        for key in (self.recommendation_field, *recommendation_fields(note)):
            is_option = key and 0 < len(note.text(key)) <= _LONGEST_RECOMMENDATION
            if key in kept and is_option and column_key(key) not in banned:
                field = raw["content"][key]
                kept[key] = self._field(field if isinstance(field, dict) else {"value": field})
        return kept

    def ticks(self, note: Note) -> dict[str, Json]:
        """The content of a note of which no prose is kept. An edit may also untick a box."""
        ticks = {key: tick for key, tick in ticks_of(note).items() if _is_answer(tick)}
        return {key: {"value": ticks[key]} if key in ticks else DELETE for key in note.values}

    def _answer(self, key: str, field: Json) -> Json:
        if self.form.ethics is not None:
            is_kept = column_key(key) in map(column_key, self.form.ethics)
        else:
            is_kept = is_ethics_question(key) and is_ticks(field.get("value"))
        if is_kept or not is_confidential(key, field, self.form):
            return self._field(field)
        is_banned = column_key(key) in map(column_key, self.form.confidential)
        if is_last_word(key) and not is_banned and strings(field.get("value")):
            return self._field({**field, "value": WITHHELD})
        # A deletion, since an edit may make confidential what an earlier one left open.
        return DELETE

    def _field(self, field: Json) -> Json:
        if field == DELETE:
            return DELETE
        kept: dict[str, Any] = {}
        if (readers := field.get("readers")) is not None:
            kept["readers"] = DELETE if readers == DELETE else self._readers(readers)
        if "value" in field:
            kept["value"] = field["value"] if _is_answer(field["value"]) else DELETE
        return kept

    def _readers(self, value: object) -> list[str] | dict[str, list[str]]:
        """A list of groups, or an edit's change to such a list."""
        if isinstance(value, dict) and (changes := [key for key in LIST_CHANGES if key in value]):
            return {key: self._groups(value[key]) for key in changes}
        return self._groups(value)

    def _groups(self, groups: object) -> list[str]:
        return [masked(self.pseudonyms(id)) if is_person(id) else id for id in strings(groups)]


def _is_answer(value: object) -> bool:
    """False for nested data, and for a field that holds just profile ids or addresses."""
    items = value if isinstance(value, list) else [value]
    is_plain = all(isinstance(item, str | int | float) for item in items)
    return is_plain and not any(_IDENTITY.fullmatch(str(item).strip()) for item in items)


def _authors(note: Json, fields: Mapping[str, Json]) -> list[str]:
    original: Any = note
    for key in ("details", "original", "content", "authorids"):
        original = original.get(key) if isinstance(original, dict) else None
    listed = fields.get("authors", {}).get("value")
    profiles = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    found = strings(fields.get("authorids", {}).get("value")) + strings(original)
    return [id for id in (*found, *strings([p.get("username") for p in profiles])) if is_person(id)]
