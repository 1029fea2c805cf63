"""What the studies need of the text models' findings: a few numbers for each review."""

from collections.abc import Iterable

import pandas as pd

from ...core.predictions import Critique, PointKind, Weakness
from ...core.report import Reason, Report, ReviewFindings
from ...core.venue import Thread
from ..triage.audit_flags import AUDIT_REASONS, checks_of
from ..triage.thresholds import word_count

QUALITIES = ("similarity", "specificity", "politeness", "convincingness")
_MEASURES = (
    "text_rating",
    "flagged",
    "written_for",
    *QUALITIES,
    *PointKind,
    *(f"{kind}_words" for kind in PointKind),
    *(f"weak_{weakness}" for weakness in Weakness),
)


def measure_texts(reports: Iterable[Report]) -> pd.DataFrame:
    """One row for each review. The reports are read once, and none is kept."""
    rows = [
        {"submission_id": report.paper.id, "review_id": thread.id}
        | _measures(report.findings[thread.id], thread.review.text)
        | _checks(report, thread)
        for report in reports
        for thread in report.paper.threads
    ]
    numbers = [*map(str, _MEASURES), *map(check_column, AUDIT_REASONS)]
    types = {"submission_id": str, "review_id": str} | dict.fromkeys(numbers, float)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def check_column(reason: Reason) -> str:
    return f"check_{reason}"


def _checks(report: Report, thread: Thread) -> dict[str, bool]:
    """A review without text can't pass a check of its wording, so it isn't counted."""
    found = checks_of(report, thread)
    if not found and not thread.review.sections:
        return {}
    return {check_column(reason): reason in found for reason in AUDIT_REASONS}


def _measures(found: ReviewFindings, text: str) -> dict[str, object]:
    row: dict[str, object] = {}
    is_readable = found.prediction is not None and found.prediction.unreadable is None
    if found.text_rating and is_readable:
        row |= {"text_rating": found.text_rating.expected, "flagged": found.text_rating.flagged}
        row["written_for"] = found.text_rating.written_for
    if found.critique and is_readable:
        row |= _points(found.critique, text)
    if found.coverage:
        row |= {quality: getattr(found.coverage, quality) for quality in QUALITIES}
    return row


def _points(critique: Critique, text: str) -> dict[str, int]:
    counts = {}
    for kind in PointKind:
        points = [point for point in critique.points if point.kind is kind]
        counts[str(kind)] = len(points)
        counts[f"{kind}_words"] = sum(word_count(text[p.start : p.end]) for p in points)
    types = [point.weakness for point in critique.points]
    return counts | {f"weak_{weakness}": types.count(weakness) for weakness in Weakness}
