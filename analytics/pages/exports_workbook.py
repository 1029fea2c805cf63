"""Tables as one Excel workbook, in which accents survive and users' text stays text."""

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import xlsxwriter

from ...core.report import QueueEntry
from .exports import ExportTable, as_text

WORKBOOK = "tables.xlsx"

# Excel's own limits. It calls a file that passes one of them damaged.
_LONGEST_CELL = 32_767
_MOST_LINKS_ON_A_SHEET = 65_530
_LONGEST_LINK = 2_079

# The clock would make the same tables differ from run to run.
_CREATED = datetime(2000, 1, 1, tzinfo=UTC)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ADDRESS = re.compile(rf"https://[!-~]{{1,{_LONGEST_LINK - 8}}}")
_WIDTHS = {"title": 60, "reasons": 36, "checks": 24, "person": 24, "area_chair": 24}


class SheetColumn(NamedTuple):
    heading: str
    width: int
    number_format: str = "General"


class Hyperlink(NamedTuple):
    text: str
    address: str


class Sheet(NamedTuple):
    name: str
    columns: Sequence[SheetColumn]
    rows: Iterable[Iterable[object]]
    frozen_columns: int = 1
    wraps: bool = False


def forums_of(entries: Iterable[QueueEntry]) -> dict[str, Hyperlink]:
    linked = (entry for entry in entries if _ADDRESS.fullmatch(entry.url))
    return {entry.submission_id: Hyperlink(entry.submission_id, entry.url) for entry in linked}


def tables_as_workbook(tables: Iterable[ExportTable], forums: Mapping[str, Hyperlink]) -> bytes:
    """A sheet for each table, in which a `submission_id` links to its forum."""
    return as_workbook(_sheet_of(table, forums) for table in tables)


def as_workbook(sheets: Iterable[Sheet]) -> bytes:
    file = io.BytesIO()
    # In memory, it leaves no confidential file in the system's temporary folder.
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        for sheet in sheets:
            _fill(book, sheet)
    return file.getvalue()


def _sheet_of(table: ExportTable, forums: Mapping[Any, Hyperlink]) -> Sheet:
    def cells(row: Mapping[str, object]) -> Iterable[object]:
        if link := forums.get(row.get("submission_id")):
            row = {**row, "submission_id": link}
        return map(row.get, table.columns)

    columns = [
        SheetColumn(name, _WIDTHS.get(name, max(len(name) + 4, 14))) for name in table.columns
    ]
    return Sheet(table.name, columns, map(cells, table.rows))


def _fill(book: Any, sheet: Sheet) -> None:
    page = book.add_worksheet(sheet.name)
    layout = {"text_wrap": True, "valign": "top"} if sheet.wraps else {}

    @cache
    def style(**properties: object) -> Any:
        return book.add_format(layout | properties) if layout or properties else None

    @cache
    def text_cell(text: str) -> tuple[str, Any]:
        # With the prefix it stays text even after the cell has been edited.
        is_risky = as_text(text) != text or text.startswith("-")
        return _fit(text), style(quote_prefix=True) if is_risky else style()

    number_styles = [
        style() if column.number_format == "General" else style(num_format=column.number_format)
        for column in sheet.columns
    ]
    for x, column in enumerate(sheet.columns):
        page.set_column(x, x, column.width)
        page.write_string(0, x, _fit(column.heading), style(bold=True))
    y = 0
    for y, row in enumerate(sheet.rows, start=1):
        for x, value in enumerate(row):
            if value is None or value == "":
                continue
            if isinstance(value, int | float):
                if math.isfinite(value):
                    page.write_number(y, x, value, number_styles[x])
            elif not isinstance(value, Hyperlink):
                page.write_string(y, x, *text_cell(str(value)))
            elif y > _MOST_LINKS_ON_A_SHEET:
                page.write_string(y, x, *text_cell(value.text))
            else:
                link_style = style(font_color="#1F5A99", underline=1, quote_prefix=True)
                page.write_url(y, x, value.address, link_style, _fit(value.text))
    page.freeze_panes(1, sheet.frozen_columns)
    page.autofilter(0, 0, y, len(sheet.columns) - 1)


def _fit(text: str) -> str:
    return _NOT_IN_XML.sub("", text)[:_LONGEST_CELL]
