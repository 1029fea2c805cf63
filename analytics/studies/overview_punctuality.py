"""How many reviews came by their due time, and how late the others were."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ..progress.tasks import review_tasks
from .estimation import count, sample, share
from .frames import CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell, Count

_DAYS_LATE = {
    "On time": 0,
    "Up to a day late": 1,
    "1 to 3 days late": 3,
    "3 to 7 days late": 7,
    "Over a week late": np.inf,
}


def study_punctuality(cycle: CycleFrames) -> StudyResult:
    venue = cycle.venue
    tasks = [
        (position, paper, task, task.due)
        for position, paper in enumerate(venue.papers)
        for task in review_tasks(paper, venue.config)
        if task.due
    ]
    if not tasks:
        raise MissingDataError(
            "It needs the time by which reviews were due: give it under [deadlines] in the "
            "venue's TOML file, or as due times with --assignments."
        )
    late = [
        (position, d.id, hash((d.id, task.review_id)), (task.done_at - due) / timedelta(days=1))
        for position, d, task, due in tasks
        if task.done_at
    ]
    if not late:
        raise MissingDataError("It needs the times at which the reviews were first posted.")
    reviews = pd.DataFrame(late, columns=["paper", "submission_id", "case", "days"])
    bands = pd.cut(reviews["days"], [-np.inf, *_DAYS_LATE.values()], labels=list(_DAYS_LATE))
    reviews = reviews.assign(on_time=reviews["days"] <= 0, within_week=reviews["days"] <= 7)
    rows: list[list[Cell]] = [
        [label, count(reviews, bands == label), share(reviews.assign(hit=bands == label), "hit")]
        for label in _DAYS_LATE
    ]
    figures: dict[str, Cell] = {name: share(reviews, name) for name in ("on_time", "within_week")}
    findings = [_ON_TIME, _WITHIN_A_WEEK]
    # Without assignments, a review that never came leaves no trace.
    if any(paper.assignments for paper in venue.papers):
        figures["missing"] = Count.of(
            ("missing review", place)
            for place, (_, paper, task, due) in enumerate(tasks)
            if paper.is_active and not task.is_done and due < venue.now
        )
        findings.append(_MISSING)
    return StudyResult(
        sample=sample(reviews),
        figures=figures,
        findings=findings,
        tables=[
            StudyTable(
                "punctuality",
                "Reviews by how late they came",
                ["Posted", "Reviews", "Share"],
                rows,
                Chart("rows", "Share of the reviews that came in", ("Share",)),
                note="A review counts from its first posting. Extensions and announced delays are "
                "allowed for.",
            )
        ],
        limits="Who was asked at the last minute: an emergency review counts as late unless it "
        "had a due time of its own. A reviewer who was replaced is no longer missing.",
    )


_ON_TIME = StudyFinding(
    "how many reviews came on time",
    "Of the reviews that came in, {on_time} were on time.",
    headline=True,
)
_WITHIN_A_WEEK = StudyFinding(
    "how many came within a week", "A week after their due time, {within_week} were in."
)
_MISSING = StudyFinding(
    "how many reviews are missing",
    "Of those assigned and due, {missing} never came.",
    headline=True,
)
