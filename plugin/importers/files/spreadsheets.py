"""Reads rows of text from any spreadsheet: CSV and its relatives, SpreadsheetML, xls and xlsx."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import islice, tee
from typing import Any, NamedTuple

from ....core.errors import InputError
from . import sources
from .cells import ID_COLUMNS, is_header
from .sources import EXPORT_AGAIN, Format, Source, clean

# openpyxl warns of styles and extensions that it drops, and only the cells matter here. The filter
# is set once, since changing it around each call is not safe while other threads run.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")

_DELIMITERS = ",;\t|"
# A column's name may be a question, with brackets, commas and apostrophes of its own.
_WORDING = re.compile(r"\([^()]*\)|, |['\\]")
_SAMPLE_CHARACTERS = 80
_SAMPLE_ROWS = 100
_XML_CHUNK = 1 << 18
# Reviewers paste these in from PDFs, and XML forbids them even inside CDATA.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*[bcBC]|0*1[12]);")
_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")


class SheetRow(NamedTuple):
    sheet: str
    """Empty in a text file."""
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
    match source.format:
        case Format.TEXT:
            rows = _csv_rows(source, _delimiter(source, marks))
        case Format.XML:
            rows = _spreadsheetml_rows(source)
        case Format.XLS | Format.XLSX:
            rows = _excel_rows(source)
        case _:
            return
    for row in rows:
        if max(map(len, row.cells), default=0) > sources.TEXT_CHARACTERS:
            raise _too_long(source, row.place)
        _check_width(source, len(row.cells), row.place)
        if any(cells := [clean(cell) for cell in row.cells]):
            yield row._replace(cells=cells)


def _too_long(source: Source, place: str) -> InputError:
    cause = f"a text is past the limit of {sources.TEXT_CHARACTERS:,} characters"
    cure = "Shorten it, or look for a quotation mark that is never closed."
    return InputError(source.name, cause, cure, place)


def _check_width(source: Source, width: int, place: str = "") -> None:
    if width > sources.COLUMNS:
        raise sources.too_large(source.name, "the number of columns", f"{sources.COLUMNS:,}", place)


def _delimiter(source: Source, marks: Collection[str]) -> str:
    """Detect the delimiter from the header, or else the first line. Prose would mislead."""
    import clevercsv  # It is slow to load.

    lines, again = tee(islice(filter(str.strip, source.lines()), _SAMPLE_ROWS))
    headers = (line for line in lines if is_header(re.split(f"[{_DELIMITERS}]", line), marks))
    sample = _WORDING.sub("", next(headers, next(again, "")))[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample.strip("\n"), delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _csv_rows(source: Source, delimiter: str) -> Iterator[SheetRow]:
    """Yield a text file's rows. Raises InputError where `csv` alone would silently lose some."""
    row_lines: list[str] = []

    def lines() -> Iterator[str]:
        for line in source.lines():
            row_lines.append(line)
            yield line
        row_lines.append("")  # Only a row with an unclosed quotation mark reads this far.

    csv.field_size_limit(max(csv.field_size_limit(), sources.TEXT_CHARACTERS + 1))
    number, widths = 1, deque[int](maxlen=_SAMPLE_ROWS)
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            row = SheetRow("", number, cells)
            if len(row_lines) > 1 and not _is_well_quoted(row_lines, delimiter):
                cause = "a quotation mark is never closed, or the file is cut short"
                cure = "Write a quotation mark inside a cell twice, or export the file again."
                raise InputError(source.name, cause, cure, row.place)
            if not row_lines[-1].endswith("\n") and len(cells) < min(widths, default=0):
                raise InputError(source.name, "the file is cut short", EXPORT_AGAIN, row.place)
            if len(cells) > 1:
                widths.append(len(cells))
            yield row
            number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise _too_long(source, f"line {number}") from error


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Tell whether a row of several lines is quoted properly. A stray quote swallows other rows."""
    unpadded = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _spreadsheetml_rows(source: Source) -> Iterator[SheetRow]:
    """Yield the rows of Excel 2003's XML, which CMT saves as `.xls`.

    Empty rows and cells are left out of it, and the next one has an `Index`.
    """
    sheet, number = "", 0
    for event, element in _xml_events(source):
        if event == "start" and element.tag.endswith("Worksheet"):
            sheet, number = _attribute(element, "Name"), 0
        elif event == "end" and element.tag.endswith("Row"):
            number = _integer(element, "Index") or number + 1
            yield SheetRow(sheet, number, _xml_cells(source, element))
            element.clear()


def _xml_cells(source: Source, row: Any) -> list[str]:
    cells: list[str] = []
    for cell in row:
        if str(cell.tag).endswith("Cell"):
            column = max(_integer(cell, "Index"), len(cells) + 1)
            merged = _integer(cell, "MergeAcross")
            _check_width(source, column + merged)
            cells += [""] * (column + merged - len(cells))
            for data in cell:
                # Only formatted text has elements within it, and walking them is slow.
                if str(data.tag).endswith("Data"):
                    cells[column - 1] = "".join(data.itertext()) if len(data) else data.text or ""
    return cells


def _xml_events(source: Source) -> Iterator[tuple[str, Any]]:
    """Yield the start and the end of each sheet and row. XML that is no workbook has none."""
    from lxml import etree  # It is slow to load.

    tags = ("{*}Worksheet", "{*}Row")
    parser = etree.XMLPullParser(("start", "end"), tag=tags, resolve_entities=False)
    with source.open_text() as stream:
        chunk = stream.read(_XML_CHUNK).lstrip()
        if not re.search(r"<(?:\w+:)?Workbook\b", chunk):
            return
        try:
            in_this_row = 0
            while chunk:
                # The parser holds a whole row in memory before its cells can be counted.
                if (in_this_row := in_this_row + len(chunk)) > sources.LINE_CHARACTERS + _XML_CHUNK:
                    limit = f"{sources.LINE_CHARACTERS:,} characters"
                    raise sources.too_large(source.name, "one row", limit)
                parser.feed(_NOT_XML.sub(" ", chunk))
                for event, element in parser.read_events():
                    in_this_row = 0
                    if element.getroottree().docinfo.doctype:
                        cause = "it has a DOCTYPE, which no spreadsheet has"
                        raise InputError(source.name, cause, "Export it from CMT again.")
                    yield event, element
                chunk = stream.read(_XML_CHUNK)
            parser.close()
        except etree.XMLSyntaxError as error:
            # The parser's own message may quote the file, which is confidential.
            cause = (
                "it is not valid XML, or is nested too deeply" if chunk else "the file is cut short"
            )
            raise InputError(source.name, cause, EXPORT_AGAIN, f"line {error.lineno}") from error


def _attribute(element: Any, name: str) -> str:
    """Return an attribute in any namespace, or "" if there is none."""
    for key, value in element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return ""


def _integer(element: Any, name: str) -> int:
    text = _attribute(element, name)
    return int(text[:12]) if text.isdecimal() else 0


def _excel_rows(source: Source) -> Iterator[SheetRow]:
    # An xlsx is a zip, whose reader seeks. That would be slow inside another archive.
    content = source.read()
    try:
        yield from _xls_rows(content) if source.format is Format.XLS else _xlsx_rows(content)
    except Exception as error:  # A damaged file raises whatever the parser happens to trip on.
        cause = "the workbook is damaged, cut short or has a password"
        cure = "Export it again, or save it without a password."
        raise InputError(source.name, cause, cure) from error


def _xls_rows(content: bytes) -> Iterator[SheetRow]:
    import xlrd

    for sheet in xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True):
        for number, cells in enumerate(sheet.get_rows(), start=1):
            texts = ["#N/A" if c.ctype == xlrd.XL_CELL_ERROR else _as_text(c.value) for c in cells]
            yield SheetRow(sheet.name, number, texts)


def _xlsx_rows(content: bytes) -> Iterator[SheetRow]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs declare a wrong size.
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            yield SheetRow(sheet.title, number, [_as_text(value) for value in values])


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):
        return _EXCEL_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return "" if value is None else str(value)
