"""Reads any table that a user brings, and gives its rows by column name.

`tables_at` takes a path, and `read_tables` a file that is found already. Both know the header by
its `marks`: the keys of some columns, as `column_key` gives them, of which it has at least one.
For a file without a header, `spreadsheets.read_rows` gives the bare rows.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path

from ....core.errors import InputError, Problem
from ....core.progress_callback import Advance
from . import sources
from .cells import ID_COLUMNS, column_key, is_blank, is_header, read_id
from .sources import Format, Source, counted, find_sources
from .spreadsheets import SheetRow, read_rows

_MOST_TITLE_ROWS = 30
# These become part of a record's id, beside the row's own id.
_OTHER_IDS = ("reviewid", "reviewernumber")
_ID = re.compile(r"[\w.-]+")
_FAILED_FORMULA = re.compile(r"#(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!|#NAME\?")
# Horizontal rules and code fences, in a table that was pasted from Markdown.
_MARKUP = re.compile(r"[-=`_ ]*")
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean|median|count):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class TableRow:
    """One row under a header."""

    cells: list[str]
    columns: dict[str, int]
    source: str
    place: str

    def get(self, *keys: str) -> str:
        """Return the first answer in these columns, or "". Keys are as `column_key` gives them."""
        cells = (self.cells[self.columns[key]] for key in keys if key in self.columns)
        return next((cell for cell in cells if not is_blank(cell)), "")

    def answers(self, columns: Mapping[str, int]) -> dict[str, str]:
        """Return the cells at these places by name, without the blank ones."""
        return {name: self.cells[i] for name, i in columns.items() if not is_blank(self.cells[i])}

    def problem(self, cause: str) -> Problem:
        return Problem(self.source, self.place, cause)

    def error(self, cause: str, cure: str) -> InputError:
        return InputError(self.source, cause, cure, self.place)


Row = tuple[str, TableRow]
"""A row with its id, which in most tables is the submission's."""


@dataclass
class Table:
    """One sheet or text file. Its rows are read from the file on demand, and so only once."""

    source: Source
    sheet: str
    title: str
    """A lone cell above the header, where CMT writes the track's full name."""
    header: list[str]
    rows: Iterable[SheetRow]
    header_place: str = ""
    above: Sequence[SheetRow] = ()
    """The rows that were passed over in search of the header."""
    columns: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        # Of two columns with one name, the first counts here; `refuse_doubles` is for vital ones.
        self.columns = {column_key(name): i for i, name in reversed(list(enumerate(self.header)))}

    def has(self, *keys: str) -> bool:
        """Tell whether the table has any of these columns."""
        return any(key in self.columns for key in keys)

    def preview(self, key: str) -> list[str]:
        """Return a column's filled cells, and leave the rows to be read again."""
        self.rows, place = list(self.rows), self.columns[key]
        return [cell for row in self.rows for cell in row.cells[place : place + 1] if cell]

    def error(self, cause: str, cure: str) -> InputError:
        """Return the error for a fault in the header."""
        return InputError(self.source.name, cause, cure, self.header_place)

    def refuse_doubles(self, *keys: str) -> None:
        """Raise InputError if two columns share one of these names."""
        names = [column_key(name) for name in self.header]
        for key in keys:
            if names.count(key) > 1:
                cause = f'two columns are called "{self.header[self.columns[key]]}"'
                raise self.error(cause, "Rename or remove one.")

    def body(self) -> Iterator[SheetRow]:
        """Yield the rows under the header, without horizontal rules and repeats of the header."""
        for row in self.rows:
            if row.cells != self.header and not _MARKUP.fullmatch("".join(row.cells)[:20]):
                yield row

    def all_lines(self) -> Iterator[TableRow]:
        """Return each row by column name, for a table whose rows need no id."""
        return (line for line in map(self._line, self.body()) if any(line.cells))

    def lines(self, keys: Sequence[str], problems: list[Problem]) -> Iterator[Row]:
        """Yield each row with its id, from the first of `keys`. Others go to `problems`."""
        for line in self.all_lines():
            filled = [cell for cell in line.cells if cell]
            identifier = read_id(line.get(*keys))
            if _TOTAL.fullmatch(identifier or filled[0]):
                cause = "it holds totals"
            elif len(filled) == 1 and not _ID.fullmatch(identifier or filled[0]):
                cause = "it is a remark"
            elif _FAILED_FORMULA.fullmatch(identifier):
                cause = f"its id is a spreadsheet's error, {identifier}"
            elif not identifier:
                name = next(self.header[self.columns[key]] for key in keys if key in self.columns)
                cause = f"it has no {name}"
            elif max(map(len, (identifier, *map(line.get, _OTHER_IDS)))) > sources.ID_CHARACTERS:
                cause = f"an id is past the limit of {sources.ID_CHARACTERS} characters"
            else:
                yield identifier, line
                continue
            problems.append(line.problem(f"skipped because {cause}"))

    def _line(self, row: SheetRow) -> TableRow:
        width = len(self.header)
        if not row.sheet and any(row.cells[width:]):
            cause = f"it has {len(row.cells)} cells, but the header has {width}"
            cure = "Put quotation marks around any cell that holds the separator."
            raise InputError(self.source.name, cause, cure, row.place)
        cells = row.cells[:width] + [""] * (width - len(row.cells))
        return TableRow(cells, self.columns, self.source.name, row.place)


def tables_at(path: Path, marks: Collection[str], cure: str) -> Iterator[Table]:
    """Yield each sheet of one file that has a header. Read one before taking the next.

    Raises InputError, with `cure`, where there is none.
    """
    is_found = False
    with ExitStack() as stack:
        sources = find_sources(path, stack)
        if len(sources) != 1:
            raise InputError(path, f"it holds {len(sources):,} files, not one table", cure)
        for table in _sheets(sources[0], read_rows(sources[0], marks), marks, narrowest=1):
            if table.header:
                is_found = True
                yield table
    if not is_found:
        raise InputError(path, "it has no header with a known column", cure)


def read_tables(
    source: Source, advance: Advance, marks: Collection[str] = ID_COLUMNS
) -> Iterator[Table]:
    """Yield each sheet, whose header is empty if none is found. Read one before taking the next."""
    tables = _sheets(source, counted(read_rows(source, marks), advance), marks, narrowest=2)
    if source.format is not Format.TEXT:
        yield from tables
        return
    try:
        yield from islice(tables, 1)
    except InputError as error:
        # A bad line before any header means that the text is no table, but a README or the like.
        if not error.place:
            raise


def _sheets(
    source: Source, rows: Iterator[SheetRow], marks: Collection[str], narrowest: int
) -> Iterator[Table]:
    for sheet, own_rows in groupby(rows, key=lambda row: row.sheet):
        above: list[SheetRow] = []
        header, place = [], ""
        for row in islice(own_rows, _MOST_TITLE_ROWS):
            if is_header(row.cells, marks, narrowest):
                header, place = row.cells, row.place
                break
            above.append(row)
        yield Table(source, sheet, _title(above), header, own_rows, place, above)


def _title(rows: Sequence[SheetRow]) -> str:
    """Return the first cell that stands alone in its row, unless it is markup or Excel's "sep="."""
    for row in rows:
        first, *others = filter(None, row.cells)
        if not others and first[0].isalnum() and not first.startswith("sep="):
            return first
    return ""
