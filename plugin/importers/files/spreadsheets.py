"""Reads rows of text from any spreadsheet: CSV and its relatives, SpreadsheetML, xls and xlsx."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple
from xml.parsers import expat

from ....core.errors import InputError
from . import sources
from .cells import ID_COLUMNS, is_header
from .sources import EXPORT_AGAIN, Format, Source, clean

_DELIMITERS = ",;\t|"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
# A column's name may be a question, with brackets, commas and apostrophes of its own.
_WORDING = re.compile(r"\([^()]*\)|, |['\\]")
_OPENING_CHARACTERS = 200_000
_SAMPLE_CHARACTERS = 80
_SAMPLE_ROWS = 100


def delimited_rows(
    source: Source, marks: Collection[str] = ID_COLUMNS
) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each row of a text file as its sheet (always ""), its line number and its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), sources.TEXT_CHARACTERS + 1))
    with source.open_text() as stream:
        delimiter = _delimiter(_sample(stream.read(_OPENING_CHARACTERS), marks))
    number, taken = 1, list[str]()
    widths: deque[int] = deque(maxlen=_SAMPLE_ROWS)
    try:
        for cells in csv.reader(_lines(source, taken), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1 and not _is_well_quoted(taken, delimiter):
                cause = "a quotation mark is never closed, or the file is cut short"
                cure = "Write a quotation mark inside a cell twice, or export the file again."
                raise InputError(source.name, cause, cure, f"line {number}")
            if not taken[-1].endswith("\n") and len(cells) < min(widths, default=0):
                cause = "the file is cut short"
                raise InputError(source.name, cause, EXPORT_AGAIN, f"line {number}")
            if len(cells) > 1:
                widths.append(len(cells))
            yield "", number, cells
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise sources.too_long(source.name, f"line {number}") from error


def _lines(source: Source, taken: list[str]) -> Iterator[str]:
    """Yield the lines, and append each to `taken`. A final "" there reveals an unclosed quote."""
    with source.open_text() as stream:
        while line := stream.readline(sources.LINE_CHARACTERS + 1):
            if len(line) > sources.LINE_CHARACTERS:
                raise csv.Error("the line is too long")
            taken.append(line)
            yield line
    taken.append("")


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Tell whether a row of several lines is quoted properly. A stray quote swallows other rows."""
    unpadded = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _sample(opening: str, marks: Collection[str]) -> str:
    """Return the start of the header, or else of the file, since commas in prose would mislead."""
    lines = opening.strip().split("\n")[:_SAMPLE_ROWS]
    header = next(
        (line for line in lines if is_header(_ANY_DELIMITER.split(line), marks)), lines[0]
    )
    return _WORDING.sub("", header)[:_SAMPLE_CHARACTERS]


def _delimiter(sample: str) -> str:
    """Detect the delimiter. It is a comma where the sample shows none."""
    if set(_ANY_DELIMITER.findall(sample)) <= {","}:
        return ","
    import clevercsv  # It is slow to load.

    dialect = clevercsv.Detector().detect(sample, delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","


_CHUNK = 1 << 18
# Reviewers paste these in from PDFs, and XML forbids them even inside CDATA.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*[bcBC]|0*1[12]);")
_UNFINISHED = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def spreadsheetml_rows(source: Source) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each row's sheet, number and cells. XML that is no workbook yields nothing."""
    workbook = _Workbook(source.name)
    # The text is decoded already, so a declaration that a re-save made untrue is overruled.
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = workbook.refuse_doctype
    parser.StartElementHandler = workbook.start
    parser.EndElementHandler = workbook.end
    parser.CharacterDataHandler = workbook.text
    with source.open_text() as stream:
        chunk = stream.read(_CHUNK).lstrip()
        if not re.search(r"<(?:\w+:)?Workbook\b", chunk):
            return
        try:
            while chunk:
                parser.Parse(_FORBIDDEN.sub(" ", chunk), False)
                yield from workbook.rows
                workbook.rows.clear()
                chunk = stream.read(_CHUNK)
            parser.Parse("", True)
        except expat.ExpatError as error:
            cause = f"not valid XML: {expat.ErrorString(error.code)}"
            cause = "the file is cut short" if error.code in _UNFINISHED else cause
            raise InputError(source.name, cause, EXPORT_AGAIN, f"line {error.lineno}") from error
    yield from workbook.rows


class _Workbook:
    """Collects rows from the parser's events. Empty rows and cells are absent, hence `Index`."""

    def __init__(self, source: str) -> None:
        self.rows: list[tuple[str, int, list[str]]] = []
        self._source = source
        self._sheet = ""
        self._number = self._length = self._merged = 0
        self._open: list[str] = []
        self._cells: list[str] = []
        self._parts: list[str] | None = None

    def refuse_doctype(self, *declaration: object) -> None:
        """Raise InputError. Only a DOCTYPE can declare entities, so this rules them all out."""
        cause = "it has a DOCTYPE, which no spreadsheet has and which could define entities"
        raise InputError(self._source, cause, "Export it from CMT again.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "Data" and self._open[-1:] == ["Cell"]:
            self._parts, self._length = [], 0
        elif name == "Cell":
            column = self._integer(attributes, "Index", len(self._cells) + 1)
            self._merged = self._integer(attributes, "MergeAcross", 0)
            if max(column, len(self._cells)) + self._merged > sources.COLUMNS:
                raise sources.too_large(
                    self._source, "the number of columns", f"{sources.COLUMNS:,}"
                )
            self._cells += [""] * max(column - len(self._cells), 1)
        elif name == "Row":
            self._number = self._integer(attributes, "Index", self._number + 1)
            self._cells = []
        elif name == "Worksheet":
            self._sheet, self._number = _attribute(attributes, "Name"), 0
        self._open.append(name)
        if len(self._open) > sources.MARKUP_DEPTH:
            raise sources.too_large(self._source, "the nesting", f"{sources.MARKUP_DEPTH} levels")

    def end(self, tag: str) -> None:
        name = self._open.pop()
        if name == "Data" and self._parts is not None and self._cells:
            self._cells[-1], self._parts = "".join(self._parts), None
        elif name == "Cell":
            self._cells += [""] * self._merged
        elif name == "Row":
            self.rows.append((self._sheet, self._number, self._cells))

    def text(self, text: str) -> None:
        if self._parts is not None:
            self._parts.append(text)
            self._length += len(text)
            if self._length > sources.TEXT_CHARACTERS:
                raise sources.too_long(self._source, f"row {self._number}")

    @staticmethod
    def _integer(attributes: dict[str, str], name: str, default: int) -> int:
        text = _attribute(attributes, name) if attributes else ""
        return int(text[:12]) if text.isdecimal() else default


def _attribute(attributes: dict[str, str], name: str) -> str:
    return next((value for key, value in attributes.items() if key.rpartition(":")[2] == name), "")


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
    """Yield the rows that hold anything, sheet after sheet, whether or not there is a header.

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
        if max(map(len, raw), default=0) > sources.TEXT_CHARACTERS:
            raise sources.too_long(source.name, f"row {number}")
        if len(raw) > sources.COLUMNS:
            limit = f"{sources.COLUMNS:,}"
            raise sources.too_large(source.name, "the number of columns", limit, f"row {number}")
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
