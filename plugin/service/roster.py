"""Reads a roster file: a table of a venue's chairs, their submissions and their conflicts."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import email_validator

from ...core.errors import InputError
from ...core.identifiers import meanings_of, numbers_in
from ...core.permissions import Chair, ChairRole
from ..importers.files.cells import column_key, is_blank
from ..importers.files.spreadsheets import SheetRow
from ..importers.files.tables import Table, tables_at

_LEAD_IN = re.compile(r"\b(?:submissions?|papers?|no\.)\s+(?=#?\d)|#\s*(?=\d)", re.IGNORECASE)
_THROUGH = re.compile(r"(?<=\d)\s*(?:[-–—]|\sto\s)\s*(?=\d+\b)")
_BETWEEN_ENTRIES = re.compile(r"\s(?:and|&)\s|,?[\s;|]+")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
_OPENREVIEW_ID = re.compile(r"(?=.+[A-Z\d])(?=.*[A-Za-z])[\w-]{9,12}")
_WORD_AND_NUMBER = re.compile(r"([A-Z]?[a-z]*|[A-Z]+)[-_]?\d+")
_MONTH = re.compile(r"\d+-[A-Za-z]{3}-\d+")
# An export lacks the papers that are hidden from whoever made it, and they may be the last ones.
_NUMBERS_BEYOND_THE_LAST = 5


class UnclearEntryError(ValueError):
    """An entry in a list of submissions is unclear. As a conflict, it would hide nothing."""


class SubmissionListReader:
    """Reads a cell that lists submissions, and refuses an entry that can name none.

    `known` holds the ids and numbers of the venue's submissions. With None, any word may be an
    id. In an empty venue an entry must be a number, a link or an id such as OpenReview's.
    """

    def __init__(self, known: Collection[str] | None) -> None:
        self._known = known
        names = known or ()
        self._last_number = max((int(name) for name in names if name.isdecimal()), default=0)
        ids = [name for name in names if not name.isdecimal()]
        self._has_only_numbers = bool(names) and not ids
        self._prefixes = {found[1] for id in ids if (found := _WORD_AND_NUMBER.fullmatch(id))}

    def read(self, cell: str, *, is_conflicts: bool) -> tuple[str, ...]:
        if is_blank(cell) and not (is_conflicts and "?" in cell):
            return ()
        if self._known and cell.casefold() in self._known:
            return (cell,)
        parts = _BETWEEN_ENTRIES.split(_THROUGH.sub("-", _LEAD_IN.sub("", cell)))
        entries = [entry for part in parts for entry in self._split_at_commas(part, is_conflicts)]
        for entry in entries:
            self._check(entry, is_conflicts)
        # A spreadsheet saves 12 as 12.0.
        return tuple(re.sub(r"^(\d+)\.0+$", r"\1", entry) for entry in entries)

    def _split_at_commas(self, part: str, is_conflicts: bool) -> Iterator[str]:
        """Split at commas. Only the venue's numbers tell whether "1,407" is one entry or two."""
        if _THOUSANDS.fullmatch(part):
            known, whole = self._known, part.replace(",", "")
            if (known and whole in known) or not (known or is_conflicts):
                raise UnclearEntryError(f"{part!r} could be {whole} or two submissions")
            if is_conflicts and self._is_within_reach(int(whole)):
                yield whole  # It may be still to come, and hiding too much does the lesser harm.
        yield from filter(None, part.split(","))

    def _check(self, entry: str, is_conflicts: bool) -> None:
        if self._known is None or any(name in self._known for name in meanings_of(entry)):
            return
        if numbers := numbers_in(entry):
            # "12 28" may have lost its space.
            if is_conflicts and not self._is_within_reach(numbers[0]):
                last = f"the highest number is {self._last_number}"
                raise UnclearEntryError(f"{entry!r} names no submission: {last}")
            if is_conflicts and self._known and not self._last_number:
                raise UnclearEntryError(f"{entry!r} names no submission: they have no numbers")
        elif not self._could_be_an_id(entry):
            raise UnclearEntryError(f"{entry[:40]!r} names no submission")

    def _is_within_reach(self, number: int) -> bool:
        return not self._last_number or number <= self._last_number + _NUMBERS_BEYOND_THE_LAST

    def _could_be_an_id(self, entry: str) -> bool:
        """Tell whether a submission that is still to come could be called so."""
        # A spreadsheet turns the range 8-9 into a date.
        if self._has_only_numbers or _MONTH.fullmatch(entry):
            return False
        if numbered := _WORD_AND_NUMBER.fullmatch(entry):
            return numbered[1].casefold() in self._prefixes
        is_link = entry.casefold() not in meanings_of(entry)
        return is_link or _OPENREVIEW_ID.fullmatch(entry) is not None


_REQUIRED = ("email", "role")
_COLUMNS = (*_REQUIRED, "name", "aliases", "submissions", "conflicts", "areachairs")
# Any other column is refused, since it could hold conflicts under a name that we don't know.
_IGNORED = (
    *("affiliation", "institution", "organisation", "organization", "country"),
    *("comment", "comments", "note", "notes", "remark", "remarks"),
)
_COLUMN_NAMES = "email, role, name, aliases, submissions, conflicts, area_chairs"
_HEADER_CURE = f"The header names the columns, once each, out of: {_COLUMN_NAMES}."
# These say who someone is, or what is hidden from them, so every letter in them must be right.
_EXACT_COLUMNS = ("email", "aliases", "conflicts", "areachairs")
_KEPT_UNLESS_GIVEN = frozenset({"aliases", "conflicts"})
_KEPT_IN_AN_UPDATE = _KEPT_UNLESS_GIVEN | {"name", "submissions", "area_chairs"}
_PROFILE_ID = re.compile(r"~[^?%\ufffd]+\d")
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
    path: Path,
    known: Collection[str] | None = None,
    earlier: Mapping[str, Chair] | None = None,
    *,
    is_update: bool = False,
) -> list[Chair]:
    """Read a roster file. One bad line refuses it all, since that line could hold a conflict.

    `known` are the names of the venue's submissions, against which the lists are checked. `earlier`
    is the roster that this one replaces. Its conflicts and aliases stay unless the file has a
    column for them. In an update, so does whatever else it has no column for.
    """
    chairs: dict[str, Chair] = {}
    missing_columns: dict[str, frozenset[str]] = {}
    lists = SubmissionListReader(known)
    kept = _KEPT_IN_AN_UPDATE if is_update else _KEPT_UNLESS_GIVEN
    for table in tables_at(path, _REQUIRED, _HEADER_CURE):
        _check_header(path, table)
        for place, row in _rows(path, table):
            if table.source.has_uncertain_encoding:
                _require_ascii(path, place, row)
            chair = _chair(path, place, row, lists)
            missing_columns[chair.id] = frozenset(n for n in kept if not table.has(column_key(n)))
            if chairs.setdefault(chair.id, chair) is not chair:
                cause = f"{chair.email} is listed twice"
                raise InputError(path, cause, "Keep one line for each chair.", place)
    if not chairs:
        cure = "Give a line for each chair under the header. The stored roster is unchanged."
        raise InputError(path, "it lists no chair", cure)
    completed = _with_stored_details(path, chairs, missing_columns, earlier or {})
    return with_overseen(completed)


def read_chair(source: str, fields: Mapping[str, str], known: Collection[str] | None) -> Chair:
    """Read one chair from a form whose fields are named like the roster's columns."""
    row = {column_key(name): text.strip() for name, text in fields.items()}
    return _chair(source, "", dict.fromkeys(_COLUMNS, "") | row, SubmissionListReader(known))


def with_overseen(chairs: Sequence[Chair]) -> list[Chair]:
    """Give each senior the aliases and submissions of their area chairs who are on the roster."""
    by_identity = {name.casefold(): one for one in chairs for name in one.identities}
    return [_with_overseen(chair, by_identity) for chair in chairs]


def without_overseen(chairs: Sequence[Chair]) -> list[Chair]:
    """Undo `with_overseen`, so that a change to an area chair can reach their senior."""
    by_email = {one.email: one for one in chairs if one.role is ChairRole.AREA_CHAIR}

    def own_part(senior: Chair) -> Chair:
        overseen = [by_email[name] for name in senior.area_chairs if name in by_email]
        aliases = {alias for one in overseen for alias in one.aliases if alias != one.email}
        submissions = {entry for one in overseen for entry in one.submissions}
        return replace(
            senior,
            area_chairs=tuple(name for name in senior.area_chairs if name not in aliases),
            submissions=tuple(entry for entry in senior.submissions if entry not in submissions),
        )

    return list(map(own_part, chairs))


def _require_ascii(path: Path, place: str, row: Mapping[str, str]) -> None:
    if column := next((key for key in _EXACT_COLUMNS if not row[key].isascii()), None):
        cause = f"the file is not in UTF-8, so the letters of {row[column][:40]!r} may be misread"
        raise InputError(path, cause, 'Save it as "CSV UTF-8" or as a workbook.', place)


def _with_stored_details(
    path: Path,
    chairs: Mapping[str, Chair],
    missing_columns: Mapping[str, frozenset[str]],
    earlier: Mapping[str, Chair],
) -> list[Chair]:
    """Fill the columns that the file lacks from the earlier roster, even if an address changed."""
    gone = [chair for id, chair in earlier.items() if id not in chairs]
    before = {id: earlier.get(id) or _same_person(chair, gone) for id, chair in chairs.items()}
    unmatched = [chair for chair in gone if chair not in before.values()]
    completed = []
    for id, chair in chairs.items():
        missing = missing_columns[id]
        if stored := before[id]:
            # The platform may still know them by the address that they had.
            aliases = stored.aliases if stored.id == id else stored.identities
            overseen = stored.area_chairs if chair.role is ChairRole.SENIOR_AREA_CHAIR else ()
            kept: dict[str, Any] = asdict(stored) | {"aliases": aliases, "area_chairs": overseen}
            completed.append(replace(chair, **{name: kept[name] for name in missing}))
        else:
            _refuse_possible_change_of_address(path, chair, missing, unmatched)
            completed.append(chair)
    return completed


def _same_person(chair: Chair, gone: Sequence[Chair]) -> Chair | None:
    """Find the one chair among `gone` with the same address or profile id, or else name."""
    identities = set(map(str.casefold, chair.identities))
    found = [one for one in gone if not identities.isdisjoint(map(str.casefold, one.identities))]
    found = found or [one for one in gone if one.name.casefold() == chair.name.casefold() != ""]
    return found[0] if len(found) == 1 else None


def _refuse_possible_change_of_address(
    path: Path, newcomer: Chair, missing: frozenset[str], gone: Sequence[Chair]
) -> None:
    for chair in gone:
        if lost := " and ".join(name for name in sorted(missing) if getattr(chair, name)):
            raise InputError(
                path,
                f"{newcomer.email} is new and {chair.email} is gone. If they are one person, "
                f"their {lost} would be lost, since the file has no such column",
                f"Add the {lost} of all chairs. If they are two people, you may instead remove "
                "the one now, and add the other in a second run.",
            )


def _with_overseen(senior: Chair, by_identity: Mapping[str, Chair]) -> Chair:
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


def _lists_a_chair(row: SheetRow) -> bool:
    has_role = any(column_key(cell) in _ROLES for cell in row.cells)
    return has_role and any("@" in cell for cell in row.cells)


def _rows(path: Path, table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place in the file, and its cells by column."""
    keys = {index: column_key(name) for index, name in enumerate(table.header) if name}
    for row in table.body():
        filled = {index: cell for index, cell in enumerate(row.cells) if cell}
        if filled.keys() - keys.keys():
            cure = "Name every column in the header, and separate the items of a list with spaces."
            raise InputError(path, "more cells than columns", cure, row.place)
        yield row.place, dict.fromkeys(_COLUMNS, "") | {keys[i]: filled[i] for i in filled}


def _chair(path: Path | str, place: str, row: dict[str, str], lists: SubmissionListReader) -> Chair:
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
        if not _is_profile_id(name) and not _address(name):
            cure = "Give each area chair's address or profile id, with spaces between them."
            raise InputError(path, f"{name!r} names no area chair", cure, place)
    for alias in aliases:
        if not _is_profile_id(alias) and not _address(alias):
            cure = "An alias is an address, or a profile id such as ~Ada_Example1."
            raise InputError(path, f"unknown kind of alias {alias!r}", cure, place)
    try:
        submissions = lists.read(row["submissions"], is_conflicts=False)
        conflicts = lists.read(row["conflicts"], is_conflicts=True)
    except UnclearEntryError as error:
        cure = (
            "Write numbers, ranges or ids with spaces between them, as in: 5 8-9 1407. "
            "If the submission is still to come, import it first."
        )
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


def _is_profile_id(text: str) -> bool:
    """Tell whether this is a profile id. A question mark or symbol shows a wrong encoding."""
    is_garbled = any(unicodedata.category(char) in ("So", "Sc", "Cc", "No") for char in text)
    return _PROFILE_ID.fullmatch(text) is not None and not is_garbled


def _address(text: str) -> str | None:
    try:
        return email_validator.validate_email(
            text, allow_smtputf8=False, check_deliverability=False, globally_deliverable=False
        ).ascii_email
    except email_validator.EmailNotValidError:
        return None


def _items(cell: str) -> tuple[str, ...]:
    return () if is_blank(cell) else tuple(re.findall(r"[^\s,;]+", cell))
