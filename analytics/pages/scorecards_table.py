"""The scorecards as `reviewers.csv`, from which a chair can write the letters of thanks."""

from ..progress.scorecards import REVIEWS_TO_TELL, Scorecard, Timing
from .exports import ExportTable, Row
from .scorecards import Scorecards

COLUMNS = (
    *("reviewer", "email", "list", "submissions", "reviews"),
    *("on_time", "late", "overdue", "excused", "full_reviews", "responses", "replies"),
    *("graded_above", "graded_as_expected", "graded_below", "findings"),
    *("leniency", "leniency_low", "leniency_high"),
)


def scorecards_table(scorecards: Scorecards, *, show_names: bool) -> ExportTable:
    rows = [_row(card, scorecards, show_names) for card in scorecards.cards]
    return ExportTable("reviewers", COLUMNS, rows)


def _row(card: Scorecard, scorecards: Scorecards, show_names: bool) -> Row:
    first, grades = card.assignments[0], card.grades
    label = f"{first.task.person.signature or 'A reviewer'} on {first.entry.submission_id}"
    row: Row = dict.fromkeys(COLUMNS) | {
        "reviewer": (show_names and card.name) or label,
        "email": max(assignment.task.person.email for assignment in card.assignments)
        if show_names
        else None,
        "list": scorecards.standings[card.id],
        "submissions": ";".join(assignment.entry.submission_id for assignment in card.assignments),
        "reviews": len(card.reviews),
        "full_reviews": card.full_reviews if scorecards.usual.words else None,
        "responses": len(card.replies),
        "replies": sum(card.replies),
        "graded_above": grades.count(1),
        "graded_as_expected": grades.count(0),
        "graded_below": grades.count(-1),
        "findings": ";".join(finding for facts in card.reviews for finding in facts.findings),
    }
    if card.timed(Timing.UNTIMED) < len(card.assignments):
        row["on_time"], row["late"] = card.timed(Timing.ON_TIME), card.timed(Timing.LATE)
        row["overdue"], row["excused"] = card.timed(Timing.MISSING), card.timed(Timing.EXCUSED)
    leniency = scorecards.leniencies.get(card.id)
    if leniency and leniency.reviews >= REVIEWS_TO_TELL:
        for column, errors in (("leniency", 0), ("leniency_low", -1.96), ("leniency_high", 1.96)):
            row[column] = round(leniency.offset + errors * leniency.error, 2)
    return row
