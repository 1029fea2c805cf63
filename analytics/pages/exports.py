"""Reports as rows, and rows as CSV that a spreadsheet won't run."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.report import QueueEntry, Report
from ..phrasing import reviewer_name
from ..triage.audit_flags import checks_of
from .exports_signal_columns import is_number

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
)

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
# Some OpenReview ids start with a hyphen. They can't call anything, and scripts join on them.
_HYPHENATED_ID = re.compile(r"-[A-Za-z0-9_-]{8,11}")
_DIGITS = 8
_SIGNAL = "signal_"


@dataclass(frozen=True, slots=True)
class ExportTable:
    """A CSV file, and a sheet of the workbook."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Mapping[str, object]]

    @property
    def file_name(self) -> str:
        return f"{self.name}.csv"


def submissions_table(ranked: Sequence[QueueEntry]) -> ExportTable:
    return ExportTable("submissions", SUBMISSION_COLUMNS, list(submission_rows(ranked)))


def reviews_table(rows: Sequence[Row]) -> ExportTable:
    return ExportTable("reviews", review_columns(rows), rows)


def review_columns(rows: Iterable[Row]) -> list[str]:
    """The usual ones, and one for each outside signal in `rows`."""
    signals = {column for row in rows for column in row if column.startswith(_SIGNAL)}
    return [*REVIEW_COLUMNS, *sorted(signals)]


def review_rows(report: Report) -> Iterator[Row]:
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
        if found.coverage:
            row["answered_share"] = found.coverage.answered_share
        yield row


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
            "reasons": ";".join(flag.reason for flag in entry.flags),
            "number": entry.number,
            "track": entry.track,
            "status": entry.status.value,
            "p_cross": entry.p_cross,
            "area_chair": entry.area_chair,
            "recommendation": entry.recommendation,
            "side": entry.side,
        }


def as_text(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _HYPHENATED_ID.fullmatch(text) else text


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    path.write_text(as_csv(columns, rows), encoding="utf-8", newline="")


def as_csv(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], headings: Sequence[object] = ()
) -> str:
    """None and NaN become empty cells. `headings` stand in the first row for the columns' names."""
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(map(_cell, headings or columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return int(value) if value.is_integer() else round(value, _DIGITS)
    return value
