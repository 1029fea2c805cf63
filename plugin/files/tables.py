"""Finds the header of each sheet, and gives its rows by column name."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice

from ...core.errors import InputError
from ...core.progress import Advance
from .cells import column_key, is_blank
from .grids import Row, read_rows
from .sources import Source, counted

_ID_COLUMNS = frozenset({"paperid", "submissionid", "reviewid"})
_MOST_TITLE_ROWS = 30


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
    """The first cell above the header, where CMT writes the track's full name."""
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

    def lines(self) -> Iterator[Line]:
        width = len(self.header)
        for row in self.rows:
            place = f'sheet "{row.sheet}", row {row.number}' if row.sheet else f"line {row.number}"
            if not row.sheet and any(row.cells[width:]):
                cause = f"it has {len(row.cells)} cells, but the header has {width}"
                cure = "Put quotation marks around any cell that holds the separator."
                raise InputError(self.source.name, cause, cure, place)
            cells = row.cells[:width] + [""] * (width - len(row.cells))
            # Files that were pasted together repeat their header.
            if cells != self.header:
                yield Line(cells, self.columns, place)


def read_tables(source: Source, advance: Advance) -> Iterator[Table]:
    """The sheets that have a header with an id. Each must be read before the next is taken."""
    for sheet, rows in groupby(counted(read_rows(source), advance), key=lambda row: row.sheet):
        title = ""
        for row in islice(rows, _MOST_TITLE_ROWS):
            keys = [column_key(cell) for cell in row.cells if cell and len(cell) < 40]
            if _ID_COLUMNS.intersection(keys) and sum(map(bool, row.cells)) > 1:
                yield Table(source, sheet, title, row.cells, rows)
                break
            title = title or next(filter(None, row.cells))
