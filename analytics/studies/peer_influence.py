"""Whether scores move towards the other reviewers' more than chance would have them."""

import numpy as np
import pandas as pd

from .estimation import count, jackknife, mean, resting_on, revealing, sample, share, slope
from .frames import CycleFrames
from .results import Chart, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import MIN_SUPPORT, Cell, Count, Estimate

# Shares of the scale's span.
_SLIGHTLY, _CLEARLY = 0.05, 0.2
_BY_CHANCE = "Raised, with co-reviewers shuffled"
_GAPS = ("Far lower", "Lower", "About level", "Higher", "Far higher")


def peer_effect(reviews: pd.DataFrame) -> Estimate | None:
    """The change for each point of the peers' earlier mean, among equal own earlier scores."""
    return slope(reviews, "change", "peers", within=["level"])


def study_conformity(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.with_peers()
    movers = _with_chances(reviews)[reviews["change"] != 0]
    sided = movers[movers["gap"] != 0]
    chances = movers[["by_chance_toward", "by_chance_away"]].sum()
    shuffled = chances.iloc[0] / chances.sum() if len(sided) else None
    spreads = _spreads(reviews)
    terms = spreads[["paper", "before", "score"]]
    drop = jackknife(terms, lambda sums: 1 - sums["score"] / sums["before"], percent=True)
    return StudyResult(
        sample=sample(reviews),
        figures={
            "toward": count(movers, movers["toward"]),
            "away": count(movers, movers["away"]),
            "toward_share": share(sided, "toward"),
            "toward_share_shuffled": None
            if shuffled is None
            else Estimate(float(shuffled), len(sided), percent=True),
            "beyond_chance": _beyond_chance(movers),
            "peer_effect": peer_effect(reviews),
            "disagreement_drop": resting_on(drop, len(movers)),
        },
        findings=_FINDINGS,
        tables=[
            _by_gap(reviews, cycle.venue.scale.span),
            StudyTable(
                "disagreement",
                "Disagreement within a submission",
                ["When", "Standard deviation of its scores"],
                [
                    ["Before the rebuttal", mean(spreads, "before")],
                    ["After it", mean(spreads, "score")],
                ],
            ),
        ],
        limits="Why scores converge, or that anyone was wrong to move. Reviewers who each learn "
        "the paper's true worth from the rebuttal would converge too, without reading each other.",
        at_acl="The gap to the other reviewers' mean was by far the best predictor of a change.",
    )


_FINDINGS = [
    StudyFinding(
        "whether reviewers' scores converged",
        "among reviewers who began with the same score, those whose co-reviewers averaged a "
        "point more ended {peer_effect} points higher.",
        TestWording(
            "peer_effect",
            above="Scores show convergence",
            below="Scores moved apart",
            unclear="There is no clear sign of convergence",
        ),
        headline=True,
    ),
    StudyFinding(
        "which way the changes went",
        "Of the changes by reviewers who differed from their co-reviewers' mean, {toward_share} "
        "went towards it, where chance alone would give {toward_share_shuffled}.",
        headline=True,
    ),
    StudyFinding(
        "how far that exceeds chance",
        "Chance here means co-reviewers shuffled among equal own scores, and the excess over it is "
        "{beyond_chance} of those changes.",
    ),
    StudyFinding(
        "whether disagreement fell",
        "The spread of scores within a submission shrank by {disagreement_drop}.",
    ),
]


def _with_chances(reviews: pd.DataFrame) -> pd.DataFrame:
    """Adds each change's direction, and its chances of each direction with shuffled peers.

    Low scores can mostly only rise, and mostly have higher peers, so chance gives well over a half.
    The chances are the exact average over all shuffles, so none needs to be drawn.
    """
    above = (reviews["gap"] > 0).groupby(reviews["level"]).transform("mean")
    below = (reviews["gap"] < 0).groupby(reviews["level"]).transform("mean")
    is_rise = reviews["change"] > 0
    return reviews.assign(
        toward=reviews["change"] * reviews["gap"] > 0,
        away=reviews["change"] * reviews["gap"] < 0,
        by_chance_toward=above.where(is_rise, below),
        by_chance_away=below.where(is_rise, above),
    )


def _beyond_chance(movers: pd.DataFrame) -> Estimate | None:
    def excess(sums: pd.DataFrame) -> "pd.Series[float]":
        by_chance = sums["by_chance_toward"] / (sums["by_chance_toward"] + sums["by_chance_away"])
        return sums["toward"] / (sums["toward"] + sums["away"]) - by_chance

    terms = movers[["paper", "toward", "away", "by_chance_toward", "by_chance_away"]]
    found = jackknife(terms, excess, bounds=(-1, 1), percent=True)
    return revealing(found, count(movers, movers["toward"]), count(movers, movers["away"]))


def _spreads(reviews: pd.DataFrame) -> pd.DataFrame:
    by_paper = reviews.groupby(["paper", "submission_id"])
    spreads = by_paper[["before", "score"]].std().dropna().reset_index()
    return spreads.assign(case=Count.of(spreads["submission_id"]).cases)


def _by_gap(reviews: pd.DataFrame, span: float) -> StudyTable:
    near, far = round(_SLIGHTLY * span, 9), round(_CLEARLY * span, 9)
    distance = (reviews["gap"].abs() > near).astype(int) + (reviews["gap"].abs() > far)
    reviews = reviews.assign(by_chance=reviews.groupby("level")["rose"].transform("mean"))
    side = np.sign(reviews["gap"]) * distance
    groups = {label: reviews[side == place] for place, label in enumerate(_GAPS, start=-2)}
    rows: list[list[Cell]] = [
        [label, count(group), share(group, "rose"), share(group, "fell"), _rises_by_chance(group)]
        for label, group in groups.items()
    ]
    return StudyTable(
        "changes_by_gap",
        "Who moved, by where their co-reviewers stood",
        ["Co-reviewers' mean, beside one's own score", "Reviews", "Raised", "Lowered", _BY_CHANCE],
        rows,
        Chart("curves", "Share of reviews", ("Raised", "Lowered", _BY_CHANCE)),
        note="“About level” is within a twentieth of the scale, and “far” is beyond a fifth. The "
        "shuffled figures are what the reviewers' own scores alone would give.",
    )


def _rises_by_chance(group: pd.DataFrame) -> Estimate | None:
    if group["paper"].nunique() < MIN_SUPPORT:
        return None
    return Estimate(float(group["by_chance"].mean()), int(group["rose"].sum()), percent=True)
