"""Decisions by mean score (Gao et al., Fig. 1), and those that depart from the scores."""

import numpy as np
import pandas as pd

from ...core.line import AcceptanceLine
from ...core.scales import Scale
from ..phrasing import line_origin, number
from .common.estimation import count, share
from .common.frames import Cycle, label
from .common.results import Chart, Finding, Lacking, Listing, Result, Table
from .common.values import Cell

_MOST_BARS = 18


def study(cycle: Cycle) -> Result:
    papers, scale = cycle.decided(), cycle.venue.scale
    papers = papers.assign(rating=scale.direction * papers["score"])
    line = cycle.standards.decided_line
    if line is None:
        raise Lacking("It needs decisions on submissions that weren't withdrawn.")
    is_above = papers["rating"].map(line.is_reached_by)
    papers = papers.assign(follows=is_above == (papers["accepted"] == 1))
    dossiers = cycle.venue.dossiers
    departures = papers[[cycle.standards.is_at_odds(dossiers[paper]) for paper in papers["paper"]]]
    steps, width = _steps(papers, scale)
    groups = {step * width: papers[steps == step] for step in range(steps.min(), steps.max() + 1)}
    rows: list[list[Cell]] = [
        [
            label(mean),
            count(group["accepted"] == 1),
            count(group["accepted"] == 0),
            share(group, "accepted"),
        ]
        for mean, group in groups.items()
    ]
    return Result(
        sample={"submissions": len(papers)},
        figures={
            "accepted": share(papers, "accepted"),
            "follow_scores": share(papers, "follows"),
            "accepted_despite_scores": count(departures["accepted"] == 1),
            "rejected_despite_scores": count(departures["accepted"] == 0),
        },
        findings=_FINDINGS,
        tables=[
            Table(
                "decisions_by_score",
                "Decisions by mean score",
                ["Mean score", "Accepted", "Not accepted", "Share accepted"],
                rows,
                Chart("bars", "Submissions", ("Accepted", "Not accepted")),
                note="Means are rounded, and the outer ones include everything beyond them. The "
                f"acceptance line is {number(line.mean)}. "
                + line_origin(line, cycle.venue.accept_rate),
                labels="steps",
            )
        ],
        listings=[_listing(cycle, departures, line)],
        limits="That a departure was a mistake. Chairs read the reviews, and scores are noisy.",
        at_acl="24.6% were accepted, a few of them with low scores, while some with high scores "
        "were rejected.",
    )


_FINDINGS = [
    Finding(
        "how closely decisions followed the scores",
        "A line through the mean scores reproduces {follow_scores} of the decisions.",
        headline=True,
    ),
    Finding("what share was accepted", "Of the reviewed submissions, {accepted} were accepted."),
    Finding(
        "how many decisions departed from the scores",
        "The chairs accepted {accepted_despite_scores} from well below the line and turned down "
        "{rejected_despite_scores} from well above it.",
    ),
]


def _steps(papers: pd.DataFrame, scale: Scale) -> tuple["pd.Series[int]", float]:
    """Means as multiples of a step that they can take. Thirds in bins of a half would zigzag."""
    ratings = papers["rating"].clip(*papers["rating"].quantile([0.01, 0.99], "nearest"))
    finest = float(np.diff(scale.values).min() / papers["reviews"].mode().iloc[0])
    width = finest * max(np.ceil((ratings.max() - ratings.min()) / finest / _MOST_BARS), 1)
    return ((ratings / width + 0.5).round(9) // 1).astype(int), float(width)


def _listing(cycle: Cycle, departures: pd.DataFrame, line: AcceptanceLine) -> Listing:
    furthest = departures.sort_values("rating", key=lambda r: -(r - line.mean).abs(), kind="stable")
    dossiers = [cycle.venue.dossiers[paper] for paper in furthest["paper"]]
    rows: list[list[str | float | None]] = [
        [d.id, d.submission.title, d.decision.label if d.decision else None, d.mean_rating]
        for d in dossiers
    ]
    columns = ["submission_id", "title", "decision", "mean_rating"]
    return Listing("departures", "Decisions furthest from the scores", columns, rows)
