"""How many submissions crossed the acceptance line, and how many would have without their peers.

Subtracting the peer effect from each score would answer nothing, as the gaps within a paper sum to
zero. What shifts a mean is that reviewers rise and fall unequally readily. So the chances of a rise
and of a fall are fitted apart, and the rebuttal is replayed with each reviewer's peers level with
them. A replay keeps each reviewer's own readiness to move, and undoes only what the gap explains.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from ...core.predictions_arrays import Floats
from .estimation import count, share, unusual
from .frames import CycleFrames
from .frames_acceptance_lines import lines_table, reaches_line, with_lines
from .peer_influence import peer_effect
from .peer_influence_influence import causal_effect
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, SubmissionList
from .results_values import LEVEL, MIN_SUPPORT, Cell, Estimate, Z

# The chances are fitted again and again to reweighted papers, so that the interval has their error.
_FITS, _REPLAYS_OF_A_FIT = 20, 10
# Where few reviewers were exactly level with their peers, this many of the nearest count as level.
_FEWEST_LEVEL = 20


def study_crossings(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.compared()
    papers = with_lines(cycle, cycle.papers.dropna(subset="before"))
    if papers.empty:
        raise MissingDataError(
            "It needs submissions whose scores from before the rebuttal are all known."
        )
    was, now = (reaches_line(papers, papers[when]) for when in ("before", "score"))
    papers = papers.assign(up=now & ~was, down=was & ~now, crossed=was != now)
    plain = peer_effect(reviews)
    caused = causal_effect(cycle)[0] if plain else None
    without = _without_peers(cycle, papers, plain, caused)
    cause = "peer influence" if caused else "convergence"
    rows: list[list[Cell]] = [
        [label, count(papers, papers[way]), without.get(way)]
        for way, label in (("up", "Upwards"), ("down", "Downwards"))
    ]
    return StudyResult(
        sample={"submissions": count(papers)},
        figures={
            "submissions": count(papers),
            "up": count(papers, papers["up"]),
            "down": count(papers, papers["down"]),
            "crossed": share(papers, "crossed"),
            "up_without_peers": without.get("up"),
            "down_without_peers": without.get("down"),
        },
        findings=[
            StudyFinding(
                "how many submissions crossed the acceptance line",
                "Of the submissions, {up} crossed the acceptance line upwards during the "
                "rebuttal and {down} downwards.",
                headline=True,
            ),
            StudyFinding(
                f"how many would have crossed without {cause}",
                f"Without {cause}, an estimated {{up_without_peers}} would have gone up.",
                headline=True,
            ),
            StudyFinding(
                f"how many would have gone down without {cause}",
                f"Without {cause}, {{down_without_peers}} would have gone down.",
            ),
            StudyFinding("what share crossed", "The share that really crossed is {crossed}."),
        ],
        tables=[
            StudyTable(
                "crossings",
                "Submissions that crossed the line",
                ["Direction", "Observed", f"Without {cause}"],
                rows,
                Chart("dots", "Submissions", ("Observed", f"Without {cause}")),
                note="The acceptance line is that of the final scores, and is held fixed.",
            ),
            lines_table(cycle, "crossings_lines"),
        ],
        listings=[_list_crossings(cycle, papers[papers["crossed"]])],
        limits="Changed decisions: had scores not moved, the line would lie elsewhere. The replay "
        "is a model, in which each reviewer's co-reviewers had begun level with them."
        + ("" if caused else " It removes all convergence, even what the rebuttal itself caused."),
    )


def _list_crossings(cycle: CycleFrames, crossed: pd.DataFrame) -> SubmissionList:
    direction, papers = cycle.venue.scale.direction, cycle.venue.papers
    rows: list[list[str | float | None]] = [
        [papers[paper].id, papers[paper].submission.title, direction * old, direction * new]
        for paper, old, new in crossed[["paper", "before", "score"]].itertuples(index=False)
    ]
    columns = ["submission_id", "title", "mean_before", "mean_rating"]
    return SubmissionList("crossed", "Submissions that crossed", columns, rows, on_page=False)


@dataclass(frozen=True, slots=True, eq=False)
class _Chances:
    """Each review's chance of one kind of move: as its peers stood, and had they been level."""

    real: Floats
    if_level: Floats

    @classmethod
    def fit(cls, reviews: pd.DataFrame, outcome: str, weights: Floats) -> "_Chances":
        if unusual(reviews[outcome]) < MIN_SUPPORT:
            return cls(np.full(len(reviews), 0.5), np.full(len(reviews), 0.5))
        distance = reviews["gap"].abs()
        is_apart = distance > distance.nsmallest(_FEWEST_LEVEL).max()
        gap = (reviews["gap"] / reviews["gap"].std()).where(is_apart, 0).to_numpy()
        # Each side has a step as well as a slope, since any gap at all may be what moves people.
        # A slope alone would then credit level reviewers with moves that none of them made.
        gaps = np.column_stack([gap > 0, gap < 0, np.maximum(gap, 0), np.minimum(gap, 0)])
        own = pd.get_dummies(reviews["level"])
        real, if_level = np.column_stack([gaps, own]), np.column_stack([0 * gaps, own])
        # The light penalty copes with scores from which nobody rose.
        model = LogisticRegression(C=100, solver="newton-cholesky")
        model.fit(real, reviews[outcome], sample_weight=weights)
        return cls(model.predict_proba(real)[:, 1], model.predict_proba(if_level)[:, 1])

    def replay(self, happened: np.ndarray, pull_kept: float, luck: Floats) -> np.ndarray:
        """Whether the move happens under the weaker pull, given whether it did under the real."""
        readiness = np.where(happened, luck * self.real, self.real + luck * (1 - self.real))
        return readiness < self.if_level + pull_kept * (self.real - self.if_level)


def _without_peers(
    cycle: CycleFrames, papers: pd.DataFrame, plain: Estimate | None, caused: Estimate | None
) -> dict[str, Estimate]:
    """The crossings each way. With `caused`, only that part of the pull is removed."""
    if plain is None or plain.value <= 0 or len(papers) < MIN_SUPPORT:
        return {}
    reviews, rng = cycle.compared(), np.random.default_rng(0)
    removed = caused or plain
    assert removed.low is not None and removed.high is not None
    error = (removed.high - removed.low) / (2 * Z)
    change, paper = reviews["change"].to_numpy(), reviews["paper"].to_numpy()
    up, down = _usual_move(reviews, "rose"), _usual_move(reviews, "fell")
    was = reaches_line(papers, papers["before"])
    crossings = []
    for _ in range(_FITS):
        weights = rng.exponential(size=len(cycle.venue.papers))[paper]
        rises, falls = (_Chances.fit(reviews, move, weights) for move in ("rose", "fell"))
        for kept in 1 - rng.normal(removed.value, error, _REPLAYS_OF_A_FIT) / plain.value:
            luck = rng.random((2, len(reviews)))
            replayed = up * rises.replay(change > 0, kept, luck[0])
            replayed += down * falls.replay(change < 0, kept, luck[1])
            shift = np.bincount(paper, replayed)[papers["paper"]] / papers["reviews"]
            now = reaches_line(papers, papers["before"] + shift)
            crossings.append([np.sum(now & ~was), np.sum(was & ~now)])
    quantiles = np.quantile(crossings, [0.5, LEVEL / 2, 1 - LEVEL / 2], axis=0).T.round().tolist()
    return {
        way: Estimate(middle, int(middle), low, high, reveals=(count(papers, papers[way]),))
        for way, (middle, low, high) in zip(("up", "down"), quantiles, strict=True)
    }


def _usual_move(reviews: pd.DataFrame, outcome: str) -> Floats:
    """A review's own move of that kind, or else the usual one from its score (0 if none)."""
    moves = reviews["change"].where(reviews[outcome] == 1)
    usual = moves.groupby(reviews["level"]).transform("median")
    return moves.fillna(usual).fillna(0).to_numpy()
