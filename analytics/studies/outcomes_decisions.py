"""Decisions by mean score (Gao et al., Fig. 1), and those that depart from the scores."""

import numpy as np
import pandas as pd

from ...core.scales import Scale
from .estimation import count, share
from .frames import CycleFrames, label
from .frames_acceptance_lines import lines_table, reaches_line, with_lines
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, SubmissionList
from .results_values import Cell

_MOST_BARS = 18


def study_decisions(cycle: CycleFrames) -> StudyResult:
    frame, scale = with_lines(cycle, cycle.decided()), cycle.venue.scale
    if frame.empty:
        raise MissingDataError("It needs decisions on submissions that weren't withdrawn.")
    follows = reaches_line(frame, frame["score"]) == (frame["accepted"] == 1)
    frame = frame.assign(rating=scale.direction * frame["score"], follows=follows)
    papers = (cycle.venue.papers[paper] for paper in frame["paper"])
    departures = frame[
        [d.is_active and cycle.track_thresholds[d.submission.track].is_at_odds(d) for d in papers]
    ]
    rows: list[list[Cell]] = [
        [
            name,
            count(group, group["accepted"] == 1),
            count(group, group["accepted"] == 0),
            share(group, "accepted"),
        ]
        for name, group in _by_mean(frame, scale).items()
    ]
    return StudyResult(
        sample={"submissions": count(frame)},
        figures={
            "accepted": share(frame, "accepted"),
            "follow_scores": share(frame, "follows"),
            "accepted_despite_scores": count(departures, departures["accepted"] == 1),
            "rejected_despite_scores": count(departures, departures["accepted"] == 0),
        },
        findings=_FINDINGS,
        tables=[
            StudyTable(
                "decisions_by_score",
                "Decisions by mean score",
                ["Mean score", "Accepted", "Not accepted", "Share accepted"],
                rows,
                Chart("bars", "Submissions", ("Accepted", "Not accepted")),
                note="Means are rounded.",
                labels="steps",
            ),
            lines_table(cycle, "acceptance_lines"),
        ],
        listings=[_list_departures(cycle, departures)],
        limits="That a departure was a mistake. Chairs read the reviews, and scores are noisy.",
        at_acl="24.6% were accepted, a few of them with low scores, while some with high scores "
        "were rejected.",
    )


_FINDINGS = [
    StudyFinding(
        "how closely decisions followed the scores",
        "A line through the mean scores reproduces {follow_scores} of the decisions.",
        headline=True,
    ),
    StudyFinding(
        "what share was accepted",
        "Of the submissions with reviews and a decision, {accepted} were accepted.",
    ),
    StudyFinding(
        "how many decisions departed from the scores",
        "The chairs accepted {accepted_despite_scores} from well below the line and turned down "
        "{rejected_despite_scores} from well above it.",
    ),
]


def _by_mean(papers: pd.DataFrame, scale: Scale) -> dict[str, pd.DataFrame]:
    """Group the papers by steps that their means can take. Thirds in bins of a half would zigzag.

    The most extreme hundredth on each side joins the outer step, whose label then says so.
    """
    inner = papers["rating"].quantile([0.01, 0.99], "nearest")
    finest = float(np.diff(scale.values).min() / papers["reviews"].mode().iloc[0])
    width = finest * max(np.ceil((inner.max() - inner.min()) / finest / _MOST_BARS), 1)
    steps = ((papers["rating"] / width + 0.5).round(9) // 1).astype(int)
    first, last = map(int, steps.quantile([0.01, 0.99], "nearest"))
    groups = {}
    for step in range(first, last + 1):
        members = steps.clip(first, last) == step
        bound = "At most " if (steps[members] < step).any() else ""
        bound = "At least " if (steps[members] > step).any() else bound
        groups[f"{bound}{label(step * width)}"] = papers[members]
    return groups if len(groups) > 1 or first == steps.min() == steps.max() else {"All": papers}


def _list_departures(cycle: CycleFrames, departures: pd.DataFrame) -> SubmissionList:
    distance = (departures["score"] - departures["line"]).abs()
    furthest = departures.loc[distance.sort_values(ascending=False, kind="stable").index]
    papers = [cycle.venue.papers[paper] for paper in furthest["paper"]]
    rows: list[list[str | float | None]] = [
        [d.id, d.submission.title, d.decision.label if d.decision else None, d.mean_rating]
        for d in papers
    ]
    columns = ["submission_id", "title", "decision", "mean_rating"]
    return SubmissionList("departures", "Decisions furthest from the scores", columns, rows)
