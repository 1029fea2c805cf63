"""Rows of text from any spreadsheet: SpreadsheetML, binary xls, xlsx, CSV and its relatives."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from ...core.errors import InputError
from . import limits
from .sources import EXPORT_AGAIN, Format, Source
from .spreadsheetml import spreadsheetml_rows
from .text import clean

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 30
_ID_HEADER = re.compile(r"\W*(?:paper|submission|review)[\W_]*id\W?\s*", re.IGNORECASE)
_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")


class Row(NamedTuple):
    sheet: str
    number: int
    """As the chair's program shows it: a spreadsheet's row, or a text file's line."""
    cells: list[str]


def read_rows(source: Source) -> Iterator[Row]:
    """The rows that hold anything, sheet after sheet."""
    readers = {
        Format.XML: spreadsheetml_rows,
        Format.XLS: _xls_rows,
        Format.XLSX: _xlsx_rows,
        Format.TEXT: _delimited_rows,
    }
    for sheet, number, raw in readers[source.format](source):
        if max(map(len, raw), default=0) > limits.TEXT_CHARACTERS:
            raise limits.too_long(source.name, f"row {number}")
        if len(raw) > limits.COLUMNS:
            raise limits.too_large(source.name, "the number of columns", f"{limits.COLUMNS:,}")
        cells = [clean(cell) for cell in raw]
        if any(cells):
            yield Row(sheet, number, cells)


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
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs declare a wrong size.
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield sheet.title, number, [_as_text(value) for value in values]
    except Exception as error:  # As above.
        raise _unreadable_workbook(source) from error


def _delimited_rows(source: Source) -> Iterator[tuple[str, int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_CHARACTERS + 1))
    with source.open_text() as stream:
        sample = stream.read(_SAMPLE_CHARACTERS)
    declared = re.match(r'"?sep=(.)"?\n', sample)
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda d: _fit(sample, d))
    with source.open_text() as stream:
        lines = _Lines(source, stream)
        start = 1
        widths: deque[int] = deque(maxlen=_SAMPLE_ROWS)
        try:
            for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
                # The reader only asks for a line past the last when a quotation is still open.
                if lines.is_exhausted:
                    cause = "a quotation mark is never closed, or the file is cut short"
                    raise InputError(source.name, cause, EXPORT_AGAIN, f"line {start}")
                if not lines.last.endswith("\n") and len(cells) < min(widths, default=0):
                    raise InputError(
                        source.name, "the file is cut short", EXPORT_AGAIN, f"line {start}"
                    )
                if len(cells) > 1:
                    widths.append(len(cells))
                if not (declared and start == 1):
                    yield "", start, cells
                start = lines.count + 1
        except csv.Error as error:
            raise limits.too_long(source.name, f"line {start}") from error


class _Lines(Iterator[str]):
    """Counts the lines that the CSV reader takes, and refuses endless ones."""

    def __init__(self, source: Source, stream: io.TextIOWrapper) -> None:
        self._source, self._stream = source, stream
        self.count, self.last, self.is_exhausted = 0, "", False

    def __next__(self) -> str:
        line = self._stream.readline(limits.LINE_CHARACTERS + 1)
        if len(line) > limits.LINE_CHARACTERS:
            raise limits.too_long(self._source.name, f"line {self.count + 1}")
        if not line:
            self.is_exhausted = True
            raise StopIteration
        self.count, self.last = self.count + 1, line
        return line


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How well a delimiter fits: it must reveal a known header, or else give rows of one width."""
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    rows = list(islice(reader, _SAMPLE_ROWS))
    widths = [len(row) for row in rows if len(row) > 1]
    names = max((sum(bool(_ID_HEADER.fullmatch(c)) for c in row) for row in rows), default=0)
    return min(names, 1), max(map(widths.count, widths), default=0)
