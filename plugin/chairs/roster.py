"""Reads a roster file: a table of a venue's chairs."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import email_validator

from ...core.errors import InputError
from ...core.permissions import Chair, ChairRole
from ..inputs.files.cells import column_key, is_blank
from ..inputs.files.grids import Row
from ..inputs.files.tables import Table, tables_at
from .roster_lists import UnclearEntryError, read_submission_list

_REQUIRED = ("email", "role")
_COLUMNS = (*_REQUIRED, "name", "aliases", "submissions", "conflicts", "areachairs")
# Any other column is refused, since it could hold conflicts under a name that we don't know.
_IGNORED = (
    *("affiliation", "institution", "organisation", "organization", "country"),
    *("comment", "comments", "note", "notes", "remark", "remarks"),
)
_COLUMN_NAMES = "email, role, name, aliases, submissions, conflicts, area_chairs"
_HEADER_CURE = f"The header names the columns, once each, out of: {_COLUMN_NAMES}."
_ROLES = {
    "programchair": ChairRole.PROGRAM_CHAIR,
    "programmechair": ChairRole.PROGRAM_CHAIR,
    "pc": ChairRole.PROGRAM_CHAIR,
    "areachair": ChairRole.AREA_CHAIR,
    "ac": ChairRole.AREA_CHAIR,
    "seniorareachair": ChairRole.SENIOR_AREA_CHAIR,
    "sac": ChairRole.SENIOR_AREA_CHAIR,
    "seniormetareviewer": ChairRole.SENIOR_AREA_CHAIR,
    "metareviewer": ChairRole.AREA_CHAIR,
}

# A trial run or an institute's own mail server may well use a domain such as localhost or .local.
email_validator.SPECIAL_USE_DOMAIN_NAMES.clear()


def read_roster(
    path: Path, known: Collection[str] | None = None, earlier: Mapping[str, Chair] | None = None
) -> list[Chair]:
    """All of it or nothing: a line that was skipped could be a conflict that is ignored.

    `known` are the names of the venue's submissions, against which the lists are checked. `earlier`
    is the roster that this one replaces. Its conflicts and aliases stay unless the file has a
    column for them.
    """
    chairs: dict[str, Chair] = {}
    for table in tables_at(path, _REQUIRED, _HEADER_CURE):
        _check_header(path, table)
        for place, row in _rows(path, table):
            chair = _chair(path, place, row, known)
            if before := (earlier or {}).get(chair.id):
                silent = {"aliases", "conflicts"}.difference(table.columns)
                chair = replace(chair, **{name: getattr(before, name) for name in silent})
            if chairs.setdefault(chair.id, chair) is not chair:
                cause = f"{chair.email} is listed twice"
                raise InputError(path, cause, "Keep one line for each chair.", place)
    if not chairs:
        cure = "Give a line for each chair under the header. The stored roster is unchanged."
        raise InputError(path, "it lists no chair", cure)
    by_identity = {name.casefold(): one for one in chairs.values() for name in one.identities}
    return [_with_overseen(chair, by_identity) for chair in chairs.values()]


def _with_overseen(senior: Chair, by_identity: Mapping[str, Chair]) -> Chair:
    """An area chair who is on the roster too brings their aliases and their submissions."""
    listed = filter(None, (by_identity.get(name.casefold()) for name in senior.area_chairs))
    identities, submissions = list(senior.area_chairs), list(senior.submissions)
    for chair in listed:
        if chair.role is ChairRole.AREA_CHAIR:
            identities += chair.identities
            submissions += chair.submissions
    return replace(
        senior,
        area_chairs=tuple(dict.fromkeys(identities)),
        submissions=tuple(dict.fromkeys(submissions)),
    )


def _check_header(path: Path, table: Table) -> None:
    keys = [column_key(name) for name in table.header]
    for name, key in zip(table.header, keys, strict=True):
        if name and key not in _IGNORED and (key not in _COLUMNS or keys.count(key) > 1):
            cause = f"unknown or repeated column {name!r}"
            raise InputError(path, cause, _HEADER_CURE, table.header_place)
    for key in _REQUIRED:
        if not table.has(key):
            raise InputError(path, f"no column {key!r}", _HEADER_CURE, table.header_place)
    # Sorting a sheet can carry its header down among the chairs.
    if stray := next(filter(_lists_a_chair, table.above), None):
        cure = "Move the header above all chairs."
        raise InputError(path, "a chair is listed above the header", cure, stray.place)


def _lists_a_chair(row: Row) -> bool:
    has_role = any(column_key(cell) in _ROLES for cell in row.cells)
    return has_role and any("@" in cell for cell in row.cells)


def _rows(path: Path, table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by column."""
    keys = {index: column_key(name) for index, name in enumerate(table.header) if name}
    for row in table.body():
        filled = {index: cell for index, cell in enumerate(row.cells) if cell}
        if filled.keys() - keys.keys():
            cure = "Name every column in the header, and separate the items of a list with spaces."
            raise InputError(path, "more cells than columns", cure, row.place)
        yield row.place, dict.fromkeys(_COLUMNS, "") | {keys[i]: filled[i] for i in filled}


def _chair(path: Path, place: str, row: dict[str, str], known: Collection[str] | None) -> Chair:
    if not (email := _address(row["email"])):
        cure = "Give one plain address, such as ada@example.org."
        raise InputError(path, f"{row['email']!r} is not an address", cure, place)
    if (role := _ROLES.get(column_key(row["role"]))) is None:
        cure = "Use program_chair, senior_area_chair or area_chair."
        raise InputError(path, f"unknown role {row['role']!r}", cure, place)
    aliases, area_chairs = _items(row["aliases"]), _items(row["areachairs"])
    if area_chairs and role is not ChairRole.SENIOR_AREA_CHAIR:
        cause = "only a senior area chair has area chairs"
        raise InputError(path, cause, "Empty the cell, or make the role senior_area_chair.", place)
    for name in area_chairs:
        if not name.startswith("~") and not _address(name):
            cure = "Give each area chair's address or profile id, with spaces between them."
            raise InputError(path, f"{name!r} names no area chair", cure, place)
    for alias in aliases:
        if not alias.startswith("~") and not _address(alias):
            cure = "An alias is an address, or a profile id such as ~Ada_Example1."
            raise InputError(path, f"unknown kind of alias {alias!r}", cure, place)
    try:
        submissions = read_submission_list(row["submissions"], known, is_conflicts=False)
        conflicts = read_submission_list(row["conflicts"], known, is_conflicts=True)
    except UnclearEntryError as error:
        cure = "Write numbers, ranges or ids with spaces between them, as in: 5 8-9 1407."
        raise InputError(path, str(error), cure, place) from error
    return Chair(
        email=email,
        role=role,
        name=" ".join(row["name"].split()),
        aliases=aliases,
        submissions=submissions,
        conflicts=conflicts,
        area_chairs=area_chairs,
    )


def _address(text: str) -> str | None:
    try:
        return email_validator.validate_email(
            text, allow_smtputf8=False, check_deliverability=False, globally_deliverable=False
        ).ascii_email
    except email_validator.EmailNotValidError:
        return None


def _items(cell: str) -> tuple[str, ...]:
    return () if is_blank(cell) else tuple(re.findall(r"[^\s,;]+", cell))
