"""How many reviews came by their due time, and how late the others were."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ...cycle.paperwork import review_duties
from ..common.estimation import count, sample, share
from ..common.frames import Cycle
from ..common.results import Chart, Finding, Lacking, Result, Table
from ..common.values import Cell, Count

_DAYS_LATE = {
    "On time": 0,
    "Up to a day late": 1,
    "1 to 3 days late": 3,
    "3 to 7 days late": 7,
    "Over a week late": np.inf,
}


def study(cycle: Cycle) -> Result:
    venue = cycle.venue
    duties = [
        (paper, dossier, duty, duty.due)
        for paper, dossier in enumerate(venue.dossiers)
        for duty in review_duties(dossier, venue.config)
        if duty.due
    ]
    if not duties:
        raise Lacking(
            "It needs the time by which reviews were due: give it under [deadlines] in the "
            "venue's TOML file, or as due times with --assignments."
        )
    late = [
        (paper, d.id, hash((d.id, duty.review_id)), (duty.done_at - due) / timedelta(days=1))
        for paper, d, duty, due in duties
        if duty.done_at
    ]
    if not late:
        raise Lacking("It needs the times at which the reviews were first posted.")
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
    if any(dossier.assignments for dossier in venue.dossiers):
        figures["missing"] = Count.of(
            ("missing review", place)
            for place, (_, dossier, duty, due) in enumerate(duties)
            if dossier.is_active and not duty.is_done and due < venue.now
        )
        findings.append(_MISSING)
    return Result(
        sample=sample(reviews),
        figures=figures,
        findings=findings,
        tables=[
            Table(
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


_ON_TIME = Finding(
    "how many reviews came on time",
    "Of the reviews that came in, {on_time} were on time.",
    headline=True,
)
_WITHIN_A_WEEK = Finding(
    "how many came within a week", "A week after their due time, {within_week} were in."
)
_MISSING = Finding(
    "how many reviews are missing",
    "Of those assigned and due, {missing} never came.",
    headline=True,
)
