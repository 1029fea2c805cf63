"""How many submissions crossed the acceptance line, and how many would have without their peers.

Subtracting the peer effect from each score would answer nothing, as the gaps within a paper sum to
zero. What shifts a mean is that reviewers rise and fall unequally readily. So the chances of a rise
and of a fall are fitted apart, and the rebuttal is replayed with each reviewer's peers level with
them. A replay keeps each reviewer's own readiness to move, and undoes only what the gap explains.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ...core.arrays import Floats
from ...core.line import AcceptanceLine
from ..phrasing import line_origin, number
from .common.estimation import count, share, unusual
from .common.frames import Cycle
from .common.results import Chart, Finding, Lacking, Listing, Result, Table
from .common.values import LEVEL, MIN_SUPPORT, Cell, Estimate, Z
from .conformity import peer_effect
from .influence import causal_effect

_REPLAYS = 200


def study(cycle: Cycle) -> Result:
    reviews = cycle.compared()
    line = cycle.standards.decided_line
    papers = cycle.papers.dropna(subset="before")
    if line is None or papers.empty:
        raise Lacking("It needs submissions whose scores from before the rebuttal are all known.")
    was, now = (_reaches(line, papers[when].to_numpy()) for when in ("before", "score"))
    papers = papers.assign(up=now & ~was, down=was & ~now, crossed=was != now)
    plain = peer_effect(reviews)
    caused = causal_effect(cycle)[0] if plain else None
    without = _without_peers(cycle, papers, line, plain, caused)
    cause = "peer influence" if caused else "convergence"
    rows: list[list[Cell]] = [
        [label, count(papers[way]), without.get(way)]
        for way, label in (("up", "Upwards"), ("down", "Downwards"))
    ]
    return Result(
        sample={"submissions": len(papers)},
        figures={
            "submissions": len(papers),
            "up": count(papers["up"]),
            "down": count(papers["down"]),
            "crossed": share(papers, "crossed"),
            "up_without_peers": without.get("up"),
            "down_without_peers": without.get("down"),
        },
        findings=[
            Finding(
                "how many submissions crossed the acceptance line",
                "Of the submissions, {up} crossed the acceptance line upwards during the "
                "rebuttal and {down} downwards.",
                headline=True,
            ),
            Finding(
                f"how many would have crossed without {cause}",
                f"Without {cause}, an estimated {{up_without_peers}} would have gone up.",
                headline=True,
            ),
            Finding(
                f"how many would have gone down without {cause}",
                f"Without {cause}, {{down_without_peers}} would have gone down.",
            ),
            Finding("what share crossed", "The share that really crossed is {crossed}."),
        ],
        tables=[
            Table(
                "crossings",
                "Submissions that crossed the line",
                ["Direction", "Observed", f"Without {cause}"],
                rows,
                Chart("dots", "Submissions", ("Observed", f"Without {cause}")),
                note=f"The acceptance line of {number(line.mean)} is held fixed. "
                + line_origin(line, cycle.venue.accept_rate),
            )
        ],
        listings=[_listing(cycle, papers[papers["crossed"]])],
        limits="Changed decisions: had scores not moved, the line would lie elsewhere. The replay "
        "is a model, in which each reviewer's co-reviewers had begun level with them."
        + ("" if caused else " It removes all convergence, even what the rebuttal itself caused."),
    )


def _reaches(line: AcceptanceLine, scores: Floats) -> np.ndarray:
    return np.round(scores, 9) >= line.direction * line.mean


def _listing(cycle: Cycle, crossed: pd.DataFrame) -> Listing:
    direction, dossiers = cycle.venue.scale.direction, cycle.venue.dossiers
    rows: list[list[str | float | None]] = [
        [dossiers[paper].id, dossiers[paper].submission.title, direction * old, direction * new]
        for paper, old, new in crossed[["paper", "before", "score"]].itertuples(index=False)
    ]
    columns = ["submission_id", "title", "mean_before", "mean_rating"]
    return Listing("crossed", "Submissions that crossed", columns, rows, on_page=False)


@dataclass(frozen=True, slots=True, eq=False)
class _Odds:
    """Each review's log-odds of one kind of move, as its own score and its gap contribute."""

    own: Floats
    pull: Floats

    @classmethod
    def fit(cls, reviews: pd.DataFrame, outcome: str) -> "_Odds":
        if unusual(reviews[outcome]) < MIN_SUPPORT:
            return cls(np.zeros(len(reviews)), np.zeros(len(reviews)))
        gap = (reviews["gap"] / reviews["gap"].std()).fillna(0).to_numpy()
        # Peers above and peers below need not pull alike.
        gaps = np.column_stack([np.maximum(gap, 0), np.minimum(gap, 0)])
        design = np.column_stack([gaps, pd.get_dummies(reviews["level"])])
        # The light penalty copes with scores from which nobody rose.
        model = LogisticRegression(C=100, solver="newton-cholesky").fit(design, reviews[outcome])
        pull = gaps @ model.coef_[0, :2]
        return cls(model.decision_function(design) - pull, pull)

    def chance(self, pull_kept: float) -> Floats:
        chances: Floats = expit(self.own + pull_kept * self.pull)
        return chances

    def replay(self, happened: np.ndarray, pull_kept: float, luck: Floats) -> np.ndarray:
        """Whether the move happens under the weaker pull, given whether it did under the real."""
        real = self.chance(1)
        readiness = np.where(happened, luck * real, real + luck * (1 - real))
        return readiness < self.chance(pull_kept)


def _without_peers(
    cycle: Cycle,
    papers: pd.DataFrame,
    line: AcceptanceLine,
    plain: Estimate | None,
    caused: Estimate | None,
) -> dict[str, Estimate]:
    """The crossings each way. With `caused`, only that part of the pull is removed."""
    if plain is None or plain.value <= 0 or len(papers) < MIN_SUPPORT:
        return {}
    reviews, rng = cycle.compared(), np.random.default_rng(0)
    removed = caused or plain
    assert removed.low is not None and removed.high is not None
    effects = rng.normal(removed.value, (removed.high - removed.low) / (2 * Z), _REPLAYS)
    rises, falls = _Odds.fit(reviews, "rose"), _Odds.fit(reviews, "fell")
    change = reviews["change"].to_numpy()
    up, down = _usual_move(reviews, "rose"), _usual_move(reviews, "fell")
    was = _reaches(line, papers["before"].to_numpy())
    crossings = []
    for kept in 1 - effects / plain.value:
        luck = rng.random((2, len(reviews)))
        replayed = up * rises.replay(change > 0, kept, luck[0])
        replayed += down * falls.replay(change < 0, kept, luck[1])
        shift = np.bincount(reviews["paper"], replayed)[papers["paper"]] / papers["reviews"]
        now = _reaches(line, (papers["before"] + shift).to_numpy())
        crossings.append([np.sum(now & ~was), np.sum(was & ~now)])
    quantiles = np.quantile(crossings, [0.5, LEVEL / 2, 1 - LEVEL / 2], axis=0).T.round().tolist()
    return {
        way: Estimate(middle, min(int(middle), count(papers[way])), low, high)
        for way, (middle, low, high) in zip(("up", "down"), quantiles, strict=True)
    }


def _usual_move(reviews: pd.DataFrame, outcome: str) -> Floats:
    """A review's own move of that kind, or else the usual one from its score (0 if none)."""
    moves = reviews["change"].where(reviews[outcome] == 1)
    usual = moves.groupby(reviews["level"]).transform("median")
    return moves.fillna(usual).fillna(0).to_numpy()
