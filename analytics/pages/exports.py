"""Writes reports and progress as CSV files and Excel workbooks, in which users' text stays text."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import xlsxwriter

from ...core.report import QueueEntry, Report
from ...core.workflow import Owed
from ..phrasing import reviewer_name
from ..progress.overview import Overview
from ..progress.tasks import most_pressing_first
from ..triage.audit_flags import checks_of

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d\d)?")


@dataclass(frozen=True, slots=True)
class SignalColumn:
    name: str
    labels: tuple[str, ...]
    """Its values, to choose among. Empty if they are all numbers, which get a lower limit."""


def is_number(value: str) -> bool:
    return _NUMBER.fullmatch(value) is not None


def signal_columns(entries: Iterable[QueueEntry]) -> list[SignalColumn]:
    """Describe a column of the queue for each signal that an outside tool has sent."""
    values: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for name, own in entry.signals.items():
            values[name].update(own)
    return [
        SignalColumn(name, () if all(map(is_number, found)) else tuple(sorted(found)))
        for name, found in sorted(values.items())
    ]


Row = dict[str, object]

REVIEW_COLUMNS = (
    "submission_id",
    "review_id",
    "rating",
    "rating_before",
    "has_response",
    "text_rating",
    "text_rating_low",
    "text_rating_high",
    "mismatch",
    "flagged",
    "p_increase",
    "p_keep",
    "p_decrease",
    "forecast",
    "confidence",
    "confidence_words",
    "unreadable",
    "weaknesses",
    "answered_share",
    "form_rating",
    "checks",
    "reviewer",
)
SUBMISSION_COLUMNS = (
    "submission_id",
    "title",
    "reviews",
    "mean_rating",
    "p_accept_text",
    "p_accept",
    "accepted",
    "priority",
    "reasons",
    "number",
    "track",
    "status",
    "p_cross",
    "area_chair",
    "recommendation",
    "side",
    "subject_areas",
)

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
# Some OpenReview ids start with a hyphen. They can't call anything, and scripts join on them.
_HYPHENATED_ID = re.compile(r"-[A-Za-z0-9_-]{8,11}")
_DIGITS = 8
_ROWS_A_CHUNK = 500
_SIGNAL = "signal_"


@dataclass(frozen=True, slots=True)
class ExportTable:
    """A CSV file, and a sheet of the workbook."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Mapping[str, object]]
    """A large table makes its rows as they are read, and only once."""


def submissions_table(ranked: Sequence[QueueEntry]) -> ExportTable:
    return ExportTable("submissions", SUBMISSION_COLUMNS, submission_rows(ranked))


def reviews_table(rows: Iterable[Row], entries: Iterable[QueueEntry]) -> ExportTable:
    """Make the table of reviews. The entries tell its columns, so that no row is needed yet."""
    signals = {_SIGNAL + name for entry in entries for name in entry.signals}
    return ExportTable("reviews", [*REVIEW_COLUMNS, *sorted(signals)], rows)


def review_rows(report: Report) -> list[Row]:
    """Return a submission's rows of `reviews.csv`."""
    rows = []
    for thread in report.paper.threads:
        found = report.findings[thread.id]
        row: Row = dict.fromkeys(REVIEW_COLUMNS) | {
            "submission_id": report.paper.id,
            "review_id": thread.id,
            "rating": thread.review.rating,
            "rating_before": thread.rating_before,
            "has_response": int(bool(thread.responses)),
            "flagged": 0,
            "confidence": thread.review.confidence,
            "confidence_words": thread.review.confidence_words or None,
            "checks": ";".join(checks_of(report, thread)),
            "reviewer": reviewer_name(thread, report.paper),
        }
        for name, value in report.paper.signals_of(thread).items():
            row[_SIGNAL + name] = float(value) if is_number(value) else value
        if implied := found.text_rating:
            row["text_rating"] = implied.expected
            row["text_rating_low"], row["text_rating_high"] = implied.low, implied.high
            row["mismatch"], row["flagged"] = implied.mismatch, int(implied.flagged)
            row["form_rating"] = implied.form_rating
        if forecast := found.forecast:
            row["p_increase"], row["p_keep"] = forecast.p_increase, forecast.p_keep
            row["p_decrease"], row["forecast"] = forecast.p_decrease, forecast.label.value
        if found.prediction and found.prediction.unreadable:
            row["unreadable"] = found.prediction.unreadable.value
        if found.critique:
            row["weaknesses"] = ";".join(sorted(found.critique.weaknesses))
        if thread.responses and (points := report.concerns.points_of(thread.id)):
            row["answered_share"] = sum(bool(point.answer) for point in points) / len(points)
        rows.append(row)
    return rows


def submission_rows(ranked: Sequence[QueueEntry]) -> Iterator[Row]:
    for priority, entry in enumerate(ranked, start=1):
        yield {
            "submission_id": entry.submission_id,
            "title": entry.title,
            "reviews": entry.reviews,
            "mean_rating": entry.mean_rating,
            "p_accept_text": entry.p_accept_text,
            "p_accept": entry.p_accept,
            "accepted": None if entry.accepted is None else int(entry.accepted),
            "priority": priority,
            "reasons": ";".join(reason for flag in entry.flags for reason in flag.reasons),
            "number": entry.number,
            "track": entry.track,
            "status": entry.status.value,
            "p_cross": entry.p_cross,
            "area_chair": entry.area_chair,
            "recommendation": entry.recommendation,
            "side": entry.side,
            "subject_areas": ";".join(entry.subject_areas),
        }


def as_text(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _HYPHENATED_ID.fullmatch(text) else text


def as_csv(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], headings: Sequence[object] = ()
) -> str:
    """Write rows as CSV, with None and NaN left empty. `headings` replace the columns' names."""
    return "".join(csv_chunks(columns, rows, headings))


def csv_chunks(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], headings: Sequence[object] = ()
) -> Iterator[str]:
    """Yield the text of `as_csv` in pieces, for a file that is too large to hold in memory."""
    cells = ([_cell(row.get(column)) for column in columns] for row in rows)
    chunk = [list(map(_cell, headings or columns))]
    while chunk:
        csv.writer(text := io.StringIO(newline="")).writerows(chunk)
        yield text.getvalue()
        chunk = list(islice(cells, _ROWS_A_CHUNK))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return int(value) if value.is_integer() else round(value, _DIGITS)
    return value


CHASE_COLUMNS = (
    *("submission_id", "role", "person", "owes", "due", "days_late"),
    *("email", "announced", "number", "title", "area_chair"),
)
AREA_CHAIR_COLUMNS = (
    *("area_chair", "submissions", "reviews_missing", "meta_reviews_missing", "look_first"),
    *("open_flags", "last_activity", "senior_area_chair", "email"),
)


def chase_table(overview: Overview) -> ExportTable:
    return ExportTable("chase", CHASE_COLUMNS, _chase_rows(overview))


def area_chairs_table(overview: Overview) -> ExportTable:
    return ExportTable("area_chairs", AREA_CHAIR_COLUMNS, _area_chair_rows(overview))


def _chase_rows(overview: Overview) -> Iterator[Row]:
    for pending in most_pressing_first(overview.pending_tasks):
        entry, task = pending.entry, pending.task
        yield {
            "submission_id": entry.submission_id,
            "role": "area_chair" if task.owes is Owed.META_REVIEW else "reviewer",
            "person": pending.who,
            "owes": task.owes.value,
            "due": _as_time(task.due),
            "days_late": pending.days_late,
            "email": task.person.email,
            "announced": task.excuse and task.excuse.value,
            "number": entry.number,
            "title": entry.title,
            "area_chair": entry.area_chair,
        }


def _area_chair_rows(overview: Overview) -> Iterator[Row]:
    for workload in overview.workloads:
        yield {
            "area_chair": workload.chair.name,
            "submissions": len(workload.entries),
            "reviews_missing": workload.reviews_missing,
            "meta_reviews_missing": workload.meta_reviews_missing,
            "look_first": workload.look_first,
            "open_flags": workload.open_flags,
            "last_activity": _as_time(workload.last_active),
            "senior_area_chair": "; ".join(workload.senior_area_chairs),
            "email": workload.chair.email,
        }


def _as_time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else None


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
    """Return a link to each submission's forum, by its id, where Excel can hold the URL."""
    linked = (entry for entry in entries if _ADDRESS.fullmatch(entry.url))
    return {entry.submission_id: Hyperlink(entry.submission_id, entry.url) for entry in linked}


def tables_as_workbook(tables: Iterable[ExportTable], forums: Mapping[str, Hyperlink]) -> bytes:
    """Make a workbook with a sheet for each table. A `submission_id` links to its forum."""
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
    """Drop the characters that XML forbids, and cut the text to Excel's limit."""
    return _NOT_IN_XML.sub("", text)[:_LONGEST_CELL]
