"""Finds the header of each sheet, and gives its rows by column name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from ....core.errors import InputError, Problem
from ....core.progress import Advance
from . import limits
from .cells import column_key, is_blank, is_header, read_id
from .grids import Row, read_rows
from .sources import Source, counted

_MOST_TITLE_ROWS = 30
# These become part of a record's id, beside the row's own id.
_OTHER_IDS = ("reviewid", "reviewernumber")
_ID = re.compile(r"[\w.-]+")
# Rules and fences, or nothing at all where a row has cells only beside the table.
_MARKUP = re.compile(r"[-=`_ ]*")
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean|median|count):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Line:
    """One row under a header."""

    cells: list[str]
    columns: dict[str, int]
    place: str

    def get(self, *keys: str) -> str:
        """The first of these columns that has an answer. Keys are as `column_key` gives them."""
        cells = (self.cells[self.columns[key]] for key in keys if key in self.columns)
        return next((cell for cell in cells if not is_blank(cell)), "")


@dataclass
class Table:
    source: Source
    sheet: str
    title: str
    """A lone cell above the header, where CMT writes the track's full name."""
    header: list[str]
    rows: Iterator[Row]
    columns: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        # Of two columns with one name, the first counts here; `refuse_doubles` is for vital ones.
        self.columns = {column_key(name): i for i, name in reversed(list(enumerate(self.header)))}

    def has(self, *keys: str) -> bool:
        return any(key in self.columns for key in keys)

    def refuse_doubles(self, *keys: str) -> None:
        names = [column_key(name) for name in self.header]
        for key in keys:
            if names.count(key) > 1:
                cause = f'two columns are called "{self.header[self.columns[key]]}"'
                raise InputError(self.source.name, cause, "Rename or remove one.", "the header")

    def lines(self, keys: Sequence[str], problems: list[Problem]) -> Iterator[tuple[str, Line]]:
        """Each row with its id, from the first of `keys`. Other rows go to `problems`."""
        for line in map(self._line, self.rows):
            filled = [cell for cell in line.cells if cell]
            identifier = read_id(line.get(*keys))
            # Files that were pasted together repeat their header.
            if line.cells == self.header or _MARKUP.fullmatch("".join(filled)[:20]):
                continue
            if _TOTAL.fullmatch(identifier or filled[0]):
                cause = "it holds totals"
            elif len(filled) == 1 and not _ID.fullmatch(identifier or filled[0]):
                cause = "it is a remark"
            elif not identifier:
                name = next(self.header[self.columns[key]] for key in keys if key in self.columns)
                cause = f"it has no {name}"
            elif max(map(len, (identifier, *map(line.get, _OTHER_IDS)))) > limits.ID_CHARACTERS:
                cause = f"an id is past the limit of {limits.ID_CHARACTERS} characters"
            else:
                yield identifier, line
                continue
            problems.append(Problem(self.source.name, line.place, f"skipped because {cause}"))

    def _line(self, row: Row) -> Line:
        width = len(self.header)
        place = f'sheet "{row.sheet}", row {row.number}' if row.sheet else f"line {row.number}"
        if not row.sheet and any(row.cells[width:]):
            cause = f"it has {len(row.cells)} cells, but the header has {width}"
            cure = "Put quotation marks around any cell that holds the separator."
            raise InputError(self.source.name, cause, cure, place)
        return Line(row.cells[:width] + [""] * (width - len(row.cells)), self.columns, place)


def read_tables(source: Source, advance: Advance) -> Iterator[Table]:
    """Each sheet, whose header is empty if none is found. Read one before taking the next."""
    for sheet, rows in groupby(counted(read_rows(source), advance), key=lambda row: row.sheet):
        yield _table(source, sheet, rows)


def _table(source: Source, sheet: str, rows: Iterator[Row]) -> Table:
    title = ""
    for row in islice(rows, _MOST_TITLE_ROWS):
        if is_header(row.cells):
            return Table(source, sheet, title, row.cells, rows)
        first, *others = filter(None, row.cells)
        if not title and not others and first[0].isalnum() and not first.startswith("sep="):
            title = first
    return Table(source, sheet, title, [], rows)
