"""How many scores moved during the rebuttal, and where to (Gao et al., Table 3 and Fig. 3)."""

import numpy as np
import pandas as pd

from ...core.predictions import Move
from ...core.predictions_arrays import Integers
from .estimation import count, mean, revealing, sample, share
from .frames import MOVES, CycleFrames, other_answers
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell

_CHANGES_AT_ACL = {
    Move.INCREASE: ("6.3%", "49.8%"),
    Move.KEEP: ("87.3%", "22.8%"),
    Move.DECREASE: ("6.4%", "7.2%"),
}
# Where a public version must withhold one of these counts, it keeps the earlier ones.
_BY_INTEREST = (Move.INCREASE, Move.DECREASE, Move.KEEP)


def study_moves(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.compared()
    papers = {move: _papers_with(cycle, move) for move in MOVES}
    accepted = {move: share(papers[move], "accepted") for move in MOVES}
    shares = {move: share(reviews.assign(hit=reviews["move"] == move), "hit") for move in MOVES}
    counts = {move: count(reviews, reviews["move"] == move) for move in _BY_INTEREST}
    outcomes = StudyTable(
        "score_changes",
        "What became of the scores",
        ["Score", "Reviews", "Share", "Mean change", "Share at ACL 2018"],
        [
            [
                label,
                counts[move],
                shares[move],
                "" if move is Move.KEEP else mean(reviews[reviews["move"] == move], "change"),
                _CHANGES_AT_ACL[move][0],
            ]
            for move, label in MOVES.items()
        ],
        Chart("dots", "Share of reviews", ("Share",)),
    )
    acceptance = StudyTable(
        "acceptance_by_change",
        "What became of the submissions",
        ["Scores", "Submissions", "Accepted", "Accepted at ACL 2018"],
        [
            [label, count(papers[move]), accepted[move], _CHANGES_AT_ACL[move][1]]
            for move, label in zip(MOVES, ("Any raised", "All kept", "Any lowered"), strict=True)
        ],
        Chart("dots", "Share accepted", ("Accepted",)),
        note="A submission with both a rise and a fall is in both rows. “All kept” needs "
        "all its earlier scores to be known.",
    )
    findings = [
        StudyFinding(
            "how many scores changed",
            "Of the scores, {increase} rose in the rebuttal, {decrease} fell and {keep} stayed.",
            headline=True,
        ),
        StudyFinding(
            "how far scores moved", "On balance the mean score changed by {mean_change} points."
        ),
    ]
    if unknown := count(cycle.reviews, cycle.reviews["change"].isna()):
        text = "For {unknown} more the change is unknown."
        findings.insert(1, StudyFinding("how many changes are unknown", text, headline=True))
        if counts[Move.KEEP] == len(reviews):
            # Often only the reviews that nobody edited are known, and those can't have moved.
            text = "Whether any score moved is unknown. All {keep} with an earlier score stayed."
            findings[0] = StudyFinding("how many scores changed", text, headline=True)
            del findings[-1]
    is_decided = reviews["accepted"].notna().any()
    if is_decided:
        text = (
            "Of submissions with a raised score {accepted_after_rise} were accepted, "
            "against {accepted_after_none} of those whose scores all stayed."
        )
        findings.append(StudyFinding("whether a raised score went with acceptance", text))
    return StudyResult(
        sample=sample(reviews),
        figures={
            **{str(move): number for move, number in counts.items()},
            "unknown": unknown,
            "increase_share": shares[Move.INCREASE],
            "decrease_share": shares[Move.DECREASE],
            "mean_change": revealing(mean(reviews, "change"), *counts.values()),
            "accepted_after_rise": accepted[Move.INCREASE],
            "accepted_after_none": accepted[Move.KEEP],
        },
        findings=findings,
        tables=[outcomes, acceptance] if is_decided else [outcomes],
        limits="That a rise caused an acceptance: promising submissions are likelier to get both. "
        "A review without an earlier score counts as unknown, not as kept.",
    )


def _papers_with(cycle: CycleFrames, move: Move) -> pd.DataFrame:
    """A score whose change is unknown keeps its submission out of "all kept"."""
    reviews = cycle.reviews.dropna(subset="score")
    hits = (reviews["move"] == move).groupby(reviews["paper"])
    chosen = hits.all() if move is Move.KEEP else hits.any()
    return cycle.papers[cycle.papers["paper"].isin(chosen.index[chosen])]


def study_change_matrix(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.compared()
    # Banded together, so that rows and columns are the same.
    bands = cycle.bands(pd.concat([reviews["before"], reviews["score"]]))
    old, new = bands.iloc[: len(reviews)], bands.iloc[len(reviews) :]
    labels = [str(label) for label in bands.cat.categories]
    # Steps of the scale itself, since one band of a fine scale spans many.
    steps = abs(_places(cycle, reviews["score"]) - _places(cycle, reviews["before"]))
    movers = reviews.assign(one_step=steps <= 1)[reviews["change"] != 0]
    rows: list[list[Cell]] = [
        [was, *(count(reviews, (old == was) & (new == now)) for now in labels)] for was in labels
    ]
    return StudyResult(
        sample=sample(reviews),
        figures={"one_step": share(movers, "one_step")},
        findings=[
            StudyFinding(
                "how large the changes were",
                "Of the scores that changed, {one_step} went no further than the next step.",
            )
        ],
        tables=[
            StudyTable(
                "before_after",
                "Reviews by their score before (rows) and after (columns)",
                ["Before", *labels],
                rows,
                Chart("grid", "Score after the rebuttal", tuple(labels)),
                chart_only=True,
            )
        ],
        limits="A score that moved and came back.",
        at_acl="Changes were mostly of one point, and mostly between the borderline scores.",
    )


def _places(cycle: CycleFrames, scores: "pd.Series[float]") -> Integers:
    scale = cycle.venue.scale
    return np.searchsorted(scale.values, scale.direction * scores - 1e-9)


def study_other_scores(cycle: CycleFrames) -> StudyResult:
    changes = _other_changes(cycle)
    if changes.empty:
        raise MissingDataError("It needs aspect or confidence scores from before the rebuttal.")
    changes = changes.assign(changed=changes["shift"] != 0)
    rows: list[list[Cell]] = [
        [
            str(name),
            count(group),
            count(group, group["shift"] > 0),
            count(group, group["shift"] < 0),
            share(group, "changed"),
        ]
        for name, group in changes.groupby("name", sort=False)
    ]
    reviews = changes.groupby(["paper", "submission_id", "case"])["changed"].any().reset_index()
    return StudyResult(
        sample=sample(reviews),
        figures={"changed": share(reviews, "changed")},
        findings=[
            StudyFinding(
                "how often other scores changed",
                "Of the reviews, {changed} changed a score other than the overall one.",
            )
        ],
        tables=[
            StudyTable(
                "other_changes",
                "Changes by question",
                ["Question", "Reviews", "Up", "Down", "Changed"],
                rows,
                Chart("dots", "Share of reviews that changed it", ("Changed",)),
            )
        ],
        limits="Whether reviewers changed their minds and didn't trouble to update these scores.",
        at_acl="5% of reviews changed an aspect score, and 1% their confidence.",
    )


def _other_changes(cycle: CycleFrames) -> pd.DataFrame:
    rows = []
    keys = cycle.reviews[["paper", "submission_id", "case"]]
    for key, thread in zip(keys.itertuples(index=False), cycle.venue.threads(), strict=True):
        if thread.earlier is None:
            continue
        old, new = other_answers(thread.earlier), other_answers(thread.review)
        rows += [(*key, name, new[name] - old[name]) for name in new if name in old]
    return pd.DataFrame(rows, columns=[*keys.columns, "name", "shift"])
