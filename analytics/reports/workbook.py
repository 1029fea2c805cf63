"""Tables as one Excel workbook, in which accents survive and users' text stays text."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ...core.reports import QueueEntry
from .spreadsheets import Table, as_text

WORKBOOK = "tables.xlsx"

# Excel's own limits. It calls a file that passes one of them damaged.
_LONGEST_CELL = 32_767
_MOST_LINKS_ON_A_SHEET = 65_530
_LONGEST_LINK = 2_079

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ADDRESS = re.compile(rf"https://[!-~]{{1,{_LONGEST_LINK - 8}}}")
_WIDTHS = {"title": 60, "reasons": 36, "checks": 24, "person": 24, "area_chair": 24}
_HEADING, _LINK = Font(bold=True), Font(color="1F5A99", underline="single")


def write_workbook(
    file: Path | IO[bytes], tables: Iterable[Table], entries: Iterable[QueueEntry]
) -> None:
    """A sheet for each table. A `submission_id` among `entries` links to its forum."""
    forums = {e.submission_id: e.url for e in entries if _ADDRESS.fullmatch(e.url)}
    book = Workbook(write_only=True)
    for table in tables:
        _fill(book.create_sheet(table.name), table, forums)
    book.save(file)


def text_cell(sheet: Any, text: str) -> Cell:
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("", text)[:_LONGEST_CELL])
    cell.data_type = "s"
    if as_text(text) != text or text.startswith("-"):
        # It then stays text even after the cell has been edited.
        cell.quotePrefix = True
    return cell


def _fill(sheet: Any, table: Table, forums: Mapping[str, str]) -> None:
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{len(table.rows) + 1}"
    for index, column in enumerate(table.columns, start=1):
        width = _WIDTHS.get(column, max(len(column) + 4, 14))
        sheet.column_dimensions[get_column_letter(index)].width = width
    headings = [text_cell(sheet, column) for column in table.columns]
    for heading in headings:
        heading.font = _HEADING
    sheet.append(headings)
    for number, row in enumerate(table.rows, start=1):
        cells = {column: _cell(sheet, row.get(column)) for column in table.columns}
        id, forum = cells.get("submission_id"), forums.get(str(row.get("submission_id")))
        if forum and isinstance(id, Cell) and number <= _MOST_LINKS_ON_A_SHEET:
            id.hyperlink, id.font = forum, _LINK
        sheet.append(list(cells.values()))


def _cell(sheet: Any, value: object) -> Cell | float | None:
    if isinstance(value, int | float):
        return value if math.isfinite(value) else None
    return None if value is None or value == "" else text_cell(sheet, str(value))
