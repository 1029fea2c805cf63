"""Reads the rows of a table of assignments, which know nothing of the venue yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from ...core.errors import InputError, Problem
from . import confidential
from .files.cells import column_key, read_id
from .files.cells_deadlines import day_order, read_deadline
from .files.tables import Table, TableRow, tables_at


class AssignedRole(StrEnum):
    REVIEWER = "reviewer"
    AREA_CHAIR = "area_chair"
    SECONDARY_AREA_CHAIR = "secondary_area_chair"
    SENIOR_AREA_CHAIR = "senior_area_chair"


_SPELLINGS = {
    AssignedRole.REVIEWER: r"(?:emergency|external|sub)?(?:reviewer|referee)|review|pcmember",
    AssignedRole.AREA_CHAIR: r"(?:primary)?(?:areachair|ac|metareviewer)|spc|seniorpc(?:member)?",
    AssignedRole.SECONDARY_AREA_CHAIR: r"second(?:ary)?(?:areachair|ac|metareviewer)",
    AssignedRole.SENIOR_AREA_CHAIR: r"sac|(?:senior|sr)(?:areachair|ac|metareviewer)",
}
_SUBMISSION = ("submissionid", "paperid", "submission", "paper", "submissionnumber", "papernumber")
_EMAIL = ("email", "emailaddress")
_PERSON = ("person", "personid", "reviewerid", *_EMAIL, "name")
_DUE = ("due", "duedate", "deadline", "dueby", "dueon", "dueat")
_CONFLICT = re.compile(r"conflict|\bcoi\b", re.IGNORECASE)
_CURE = "Give a table with the columns submission_id, role, person and, if you like, due."
_DATE_CURE = "Write it as 2030-03-25, or with a time as 2030-03-25T18:00+01:00."
_LONGEST_PERSON = 200
_SHOWN = 40


@dataclass(frozen=True, slots=True, kw_only=True)
class AssignmentRow:
    place: str
    submission: str
    title: str
    role: AssignedRole
    person: str = field(repr=False)
    """An id, an address or a name. Empty in a row that leaves a chair's role vacant."""
    name: str = field(repr=False)
    email: str = field(repr=False)
    due: datetime | None


def is_assignments(table: Table) -> bool:
    return table.has(*_SUBMISSION) and table.has("role") and table.has("person")


def read_rows(path: Path, problems: list[Problem]) -> list[AssignmentRow]:
    """A row that could be misread is an error, since it would have the wrong person chased."""
    lines: list[tuple[str, TableRow]] = []
    for table in tables_at(path, {*_SUBMISSION[:2], "role"}, _CURE):
        needed = {"submission_id": _SUBMISSION, "role": ("role",), "person": _PERSON}
        for name, keys in needed.items():
            if not table.has(*keys):
                raise InputError(path, f"it has no column {name}", _CURE, table.header_place)
        if column := next((name for name in table.header if _CONFLICT.search(name)), None):
            cause = f"its column {column!r} would hide no submission from anyone"
            cure = "List conflicts in the roster, and remove the column."
            raise InputError(path, cause, cure, table.header_place)
        table.refuse_doubles(*_SUBMISSION, "role", *_PERSON, *_DUE)
        lines += table.lines(_SUBMISSION, problems)
    day_first = day_order(line.get(*_DUE) for _, line in lines)
    dues: dict[str, datetime] = {}
    rows: list[AssignmentRow] = []
    for submission, line in lines:
        if (cell := line.get(*_DUE)) and cell not in dues:
            dues[cell] = _due(path, line, day_first)
        if line.get(*_PERSON) or (
            line.get("role") and _task(path, line) is not AssignedRole.REVIEWER
        ):
            rows += _rows(path, submission, line, dues.get(cell))
        else:
            problems.append(Problem(str(path), line.place, "skipped because it names no person"))
    if not rows:
        raise InputError(path, "it has no assignments under its header", _CURE)
    return rows


def _rows(
    path: Path, submission: str, line: TableRow, due: datetime | None
) -> Iterator[AssignmentRow]:
    """One cell may list several people, with semicolons between them."""
    cell = line.get(*_PERSON)
    people = confidential.addresses(cell)
    if len(people) < 2:
        people = confidential.entries(cell) if ";" in cell else [cell]
    for person in (" ".join(read_id(one).split()) for one in people):
        name, email = (line.get("name"), line.get(*_EMAIL)) if len(people) == 1 else ("", "")
        if max(map(len, (person, name, email))) > _LONGEST_PERSON:
            cause = f"a person is past the limit of {_LONGEST_PERSON} characters"
            raise InputError(path, cause, "Give an id, a name or an address.", line.place)
        own_address = next(iter(confidential.addresses(person)), "")
        own_name = person.replace(own_address, "").removeprefix("mailto:").strip(' <>()",')
        yield AssignmentRow(
            place=line.place,
            submission=submission,
            title=" ".join(line.get("title", "papertitle").split()),
            role=_task(path, line),
            person=own_address or person,
            name=" ".join(name.split()) or (own_name if own_address else person),
            email=own_address or next(iter(confidential.addresses(email)), ""),
            due=due,
        )


def _task(path: Path, line: TableRow) -> AssignedRole:
    role = line.get("role")[:_SHOWN]
    for assigned_role, spellings in _SPELLINGS.items():
        if re.fullmatch(rf"(?:{spellings})s?\d*", column_key(role)):
            return assigned_role
    cause = f"unknown role {role!r}" if role else "it has no role"
    raise InputError(path, cause, "Use reviewer, area_chair or senior_area_chair.", line.place)


def _due(path: Path, line: TableRow, day_first: bool | None) -> datetime:
    cell = line.get(*_DUE)
    try:
        return read_deadline(cell, day_first)
    except ValueError as error:
        cause = f"the due date {cell[:_SHOWN]!r} can't be used because {error}"
        raise InputError(path, cause, _DATE_CURE, line.place) from error
