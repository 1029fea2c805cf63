"""Rows of text from any spreadsheet: SpreadsheetML, binary xls, xlsx, CSV and its relatives."""

import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from ....core.errors import InputError
from . import sources_limits
from .cells import ID_COLUMNS
from .sources import Format, Source
from .sources_text import clean
from .spreadsheets import spreadsheetml_rows
from .spreadsheets_delimited import delimited_rows

# openpyxl warns of styles and extensions that it drops, and only the cells matter here. The filter
# is set once, since changing it around each call is not safe while other threads run.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")

_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")


class SheetRow(NamedTuple):
    sheet: str
    number: int
    """As the chair's program shows it: a spreadsheet's row, or a text file's line."""
    cells: list[str]

    @property
    def place(self) -> str:
        return f'sheet "{self.sheet}", row {self.number}' if self.sheet else f"line {self.number}"


def read_rows(source: Source, marks: Collection[str] = ID_COLUMNS) -> Iterator[SheetRow]:
    """The rows that hold anything, sheet after sheet, whether or not there is a header.

    Where a text file has one with any of `marks`, its delimiter is taken from there.
    """
    readers: dict[Format, Callable[[Source], Iterator[tuple[str, int, list[str]]]]] = {
        Format.XML: spreadsheetml_rows,
        Format.XLS: _xls_rows,
        Format.XLSX: _xlsx_rows,
        Format.TEXT: partial(delimited_rows, marks=marks),
    }
    if source.format not in readers:
        return
    for sheet, number, raw in readers[source.format](source):
        if max(map(len, raw), default=0) > sources_limits.TEXT_CHARACTERS:
            raise sources_limits.too_long(source.name, f"row {number}")
        if len(raw) > sources_limits.COLUMNS:
            limit = f"{sources_limits.COLUMNS:,}"
            raise sources_limits.too_large(
                source.name, "the number of columns", limit, f"row {number}"
            )
        cells = [clean(cell) for cell in raw]
        if any(cells):
            yield SheetRow(sheet, number, cells)


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):
        return _EXCEL_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return "" if value is None else str(value)


def _unreadable_workbook(source: Source) -> InputError:
    cause = "the workbook is damaged, cut short or has a password"
    return InputError(source.name, cause, "Export it again, or save it without a password.")


def _xls_rows(source: Source) -> Iterator[tuple[str, int, list[str]]]:
    import xlrd

    content = source.read()
    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)
    except Exception as error:  # A damaged file raises whatever the parser happens to trip on.
        raise _unreadable_workbook(source) from error
    for sheet in book.sheets():
        for number, cells in enumerate(sheet.get_rows(), start=1):
            texts = ["#N/A" if c.ctype == xlrd.XL_CELL_ERROR else _as_text(c.value) for c in cells]
            yield sheet.name, number, texts


def _xlsx_rows(source: Source) -> Iterator[tuple[str, int, list[str]]]:
    import openpyxl

    # A workbook is a zip, whose reader seeks; that is slow inside another archive.
    content = io.BytesIO(source.read())
    try:
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs declare a wrong size.
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield sheet.title, number, [_as_text(value) for value in values]
    except Exception as error:  # As above.
        raise _unreadable_workbook(source) from error
