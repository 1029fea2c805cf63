"""How often each check of the audit found something. The reports say where."""

from ..triage.audit_flags import AUDIT_REASONS
from .estimation import count, count_submissions, sample, share
from .frames import NO_TEXTS, CycleFrames
from .frames_text_findings import check_column
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell


def study_audit(cycle: CycleFrames) -> StudyResult:
    columns = {reason: check_column(reason) for reason in AUDIT_REASONS}
    reviews = cycle.reviews.dropna(subset=list(columns.values()))
    if reviews.empty:
        raise MissingDataError(NO_TEXTS)
    reviews = reviews.assign(found=reviews[list(columns.values())].any(axis="columns"))
    counts = {reason: count(reviews, reviews[column] == 1) for reason, column in columns.items()}
    # In the checks' own order, since a ranking would tell something of the withheld counts.
    rows: list[list[Cell]] = [
        [reason.label, counts[reason], share(reviews, column)] for reason, column in columns.items()
    ]
    return StudyResult(
        sample=sample(reviews),
        figures={
            "found": count(reviews, reviews["found"]),
            "found_share": share(reviews, "found"),
            "submissions": count_submissions(reviews[reviews["found"]]),
            **{str(reason): number for reason, number in counts.items()},
        },
        findings=[
            StudyFinding(
                "how much the audit found",
                "The audit found something worth a look in {found} of the reviews, on "
                "{submissions} of the submissions.",
                headline=True,
            ),
            StudyFinding("what share the audit marked", "That is {found_share} of all reviews."),
        ],
        tables=[
            StudyTable(
                "audit",
                "Reviews by what the audit found in them",
                ["Finding", "Reviews", "Share"],
                rows,
                Chart("rows", "Reviews", ("Reviews",)),
                note="A review can be in several rows.",
            )
        ],
        limits="That anyone did wrong, or how much went unnoticed. The checks are automatic and "
        "count here whether or not a chair agreed. Ethics flags and reports show only if the input "
        "has them.",
    )
