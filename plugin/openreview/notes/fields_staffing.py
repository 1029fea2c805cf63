"""Who works on a submission, and until when, as keys that Chairside adds to its note.

OpenReview keeps all this in groups and invitations. docs/openreview.md shows the keys.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any

from ....core.permissions_pseudonyms import Pseudonyms, masked
from ....core.records import Audience, Deadlines, Person
from ..names_roles import label_of, pseudonym_of
from .note import Json, as_text, milliseconds, time_of

STAFFING_KEYS = ("chairs", "assignments", "deadlines")
_LONGEST_NAME = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class AssignedReviewer:
    """A reviewer's place on a submission. The fields are as on `Assignment`."""

    reviewer_id: str
    signature: str
    name: str = ""
    email: str = ""
    known_to: Audience = Audience.PROGRAM_CHAIRS

    def unnamed(self) -> "AssignedReviewer":
        return replace(self, name="", email="")


@dataclass(frozen=True, slots=True, kw_only=True)
class NotePeople:
    """None is what the note is silent about."""

    chairs: tuple[Person, ...] | None = None
    seats: tuple[AssignedReviewer, ...] | None = None
    deadlines: Deadlines | None = None

    @classmethod
    def read(cls, note: Json, pseudonyms: Pseudonyms, show_names: bool) -> "NotePeople":
        """Other scripts may use these keys for something else, so any other shape is ignored."""
        chairs, seats, dates = map(note.get, STAFFING_KEYS)
        return cls(
            chairs=tuple(_chairs(chairs, pseudonyms)) if _is_table(chairs) else None,
            seats=tuple(_seats(seats, pseudonyms, show_names)) if _is_table(seats) else None,
            deadlines=_deadlines(dates) if isinstance(dates, dict) else None,
        )

    def as_keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self.chairs is not None:
            keys["chairs"] = [_filled(replace(one, id=masked(one.id))) for one in self.chairs]
        if self.seats is not None:
            keys["assignments"] = list(map(_filled, self.seats))
        if self.deadlines is not None:
            dates: dict[str, datetime] = _filled(self.deadlines)
            keys["deadlines"] = {stage: milliseconds(date) for stage, date in dates.items()}
        return keys


def _is_table(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _filled(item: Person | AssignedReviewer | Deadlines) -> dict[str, Any]:
    return {key: value for key, value in asdict(item).items() if value}


def _line(row: Json, key: str) -> str:
    return " ".join(as_text(row.get(key))[:_LONGEST_NAME].split())


def _chairs(rows: Any, pseudonyms: Pseudonyms) -> Iterator[Person]:
    for row in rows:
        if identity := _line(row, "id"):
            yield Person(
                id=pseudonym_of(identity, pseudonyms),
                signature=label_of(_line(row, "signature")),
                name=_line(row, "name"),
                email=_line(row, "email"),
                is_secondary=row.get("is_secondary") is True,
            )


def _seats(rows: Any, pseudonyms: Pseudonyms, show_names: bool) -> Iterator[AssignedReviewer]:
    for row in rows:
        identity, known_to = _line(row, "reviewer_id"), _line(row, "known_to")
        seat = AssignedReviewer(
            reviewer_id=identity and pseudonym_of(identity, pseudonyms),
            signature=label_of(_line(row, "signature")),
            name=_line(row, "name"),
            email=_line(row, "email"),
            known_to=Audience(known_to) if known_to in list(Audience) else Audience.PROGRAM_CHAIRS,
        )
        if seat.reviewer_id or seat.signature:
            yield seat if show_names else seat.unnamed()


def _deadlines(dates: Json) -> Deadlines:
    return Deadlines(**{stage.name: time_of(dates.get(stage.name)) for stage in fields(Deadlines)})
