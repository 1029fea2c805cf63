"""Reads a roster file: a CSV table of a venue's chairs."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ...core.access import Chair, ChairRole
from ...core.errors import InputError
from .roster_lists import UnclearEntryError, read_submission_list

_REQUIRED = ("email", "role")
_COLUMNS = (*_REQUIRED, "name", "aliases", "submissions", "conflicts")
_ROLES = {
    "program_chair": ChairRole.PROGRAM_CHAIR,
    "pc": ChairRole.PROGRAM_CHAIR,
    "area_chair": ChairRole.AREA_CHAIR,
    "ac": ChairRole.AREA_CHAIR,
    "senior_area_chair": ChairRole.AREA_CHAIR,
    "meta_reviewer": ChairRole.AREA_CHAIR,
}
_ADDRESS = re.compile(r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")


def read_roster(
    path: Path, known: Collection[str] | None = None, earlier: Mapping[str, Chair] | None = None
) -> list[Chair]:
    """All of it or nothing: a line that was skipped could be a conflict that is ignored.

    `known` are the names of the venue's submissions, against which the lists are checked. `earlier`
    is the roster that this one replaces. Its conflicts and aliases stay unless the file has a
    column for them.
    """
    text = _read_text(path)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    chairs: dict[str, Chair] = {}
    try:
        header = _header(path, next(rows, []))
        for cells in rows:
            if any(cell.strip() for cell in cells):
                place = f"line {rows.line_num}"
                chair = _chair(path, place, header, cells, known)
                if before := (earlier or {}).get(chair.id):
                    silent = {"aliases", "conflicts"}.difference(header)
                    chair = replace(chair, **{name: getattr(before, name) for name in silent})
                if chairs.setdefault(chair.id, chair) is not chair:
                    cause = f"{chair.email} is listed twice"
                    raise InputError(path, cause, "Keep one line for each chair.", place)
    except csv.Error as error:
        place = f"line {rows.line_num}"
        raise InputError(path, f"not valid CSV: {error}", "Check the quotes.", place) from error
    if not chairs:
        cure = "Give a line for each chair under the header. The stored roster is unchanged."
        raise InputError(path, "it lists no chair", cure)
    return list(chairs.values())


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(path, error.strerror or "can't be read", "Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text", "Save it as CSV in UTF-8.") from error


def _header(path: Path, cells: list[str]) -> list[str]:
    header = [_plain(cell) for cell in cells]
    cure = f"The first line names the columns, once each, out of: {', '.join(_COLUMNS)}."
    for name in header:
        if name not in _COLUMNS or header.count(name) > 1:
            raise InputError(path, f"unknown or repeated column {name!r}", cure, "line 1")
    for name in _REQUIRED:
        if name not in header:
            raise InputError(path, f"no column {name!r}", cure, "line 1")
    return header


def _chair(
    path: Path, place: str, header: list[str], cells: list[str], known: Collection[str] | None
) -> Chair:
    if any(cell.strip() for cell in cells[len(header) :]):
        cure = "Separate the items of a list with spaces."
        raise InputError(path, "more cells than columns", cure, place)
    row = dict.fromkeys(_COLUMNS, "") | dict(zip(header, map(str.strip, cells), strict=False))
    if not _ADDRESS.fullmatch(row["email"]):
        cure = "Give one plain address, such as ada@example.org."
        raise InputError(path, f"{row['email']!r} is not an address", cure, place)
    if (role := _ROLES.get(_plain(row["role"]))) is None:
        cure = "Use program_chair or area_chair."
        raise InputError(path, f"unknown role {row['role']!r}", cure, place)
    aliases = _items(row["aliases"])
    for alias in aliases:
        if not alias.startswith("~") and not _ADDRESS.fullmatch(alias):
            cure = "An alias is an address, or a profile id such as ~Ada_Example1."
            raise InputError(path, f"unknown kind of alias {alias!r}", cure, place)
    try:
        submissions = read_submission_list(row["submissions"], known, is_conflicts=False)
        conflicts = read_submission_list(row["conflicts"], known, is_conflicts=True)
    except UnclearEntryError as error:
        cure = "Write numbers, ranges or ids with spaces between them, as in: 5 8-9 1407."
        raise InputError(path, str(error), cure, place) from error
    return Chair(
        email=row["email"],
        role=role,
        name=" ".join(row["name"].split()),
        aliases=aliases,
        submissions=submissions,
        conflicts=conflicts,
    )


def _items(cell: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;]+", cell))


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())
