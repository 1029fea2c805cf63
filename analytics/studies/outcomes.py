"""Studies of outcomes: decisions and tiers by mean score, and crossings of the acceptance line."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from ...core.acceptance import Tier, tier_of
from ...core.predictions import Floats
from ...core.scales import Scale
from ..phrasing import listed
from .estimation import count, count_uncommon, mean, require, share
from .frames import CycleFrames, add_lines_table, label, reaches_line, with_lines
from .peer_influence import causal_effect, peer_effect
from .results import LEVEL, MIN_SUPPORT, Chart, Estimate, StudyResult, Z

_MOST_BARS = 18
_MEAN = "Mean rating (rounded)"


def study_decisions(cycle: CycleFrames) -> StudyResult:
    """Tell how closely the decisions followed the mean scores, and list those that didn't."""
    frame, venue = with_lines(cycle, cycle.decided()), cycle.venue
    require(frame, "It needs decisions on submissions that weren't withdrawn.")
    is_accepted = frame["accepted"] == 1
    papers = (venue.papers[paper] for paper in frame["paper"])
    departures = frame[
        [p.is_active and cycle.track_thresholds[p.submission.track].is_at_odds(p) for p in papers]
    ]
    result = StudyResult(
        sample={"submissions": count(frame)},
        figures={
            "accepted": share(frame, is_accepted),
            "follow_scores": share(frame, reaches_line(frame, frame["score"]) == is_accepted),
            "accepted_despite_scores": count(departures, is_accepted),
            "rejected_despite_scores": count(departures, ~is_accepted),
        },
        limits="A decision that departs from the ratings need not be a mistake. Chairs read the "
        "reviews, and ratings are noisy.",
        at_acl="There, 24.6% were accepted, a few of them with low ratings, while some with high "
        "ratings were rejected.",
    )
    result.add_finding(
        "how closely decisions followed the ratings",
        "Going by the mean rating alone would give the same decision for {follow_scores} of the "
        "submissions.",
        headline=True,
    )
    text = "Counting only submissions that have reviews and a decision, {accepted} were accepted."
    result.add_finding("what share was accepted", text)
    result.add_finding(
        "how many decisions departed from the ratings",
        "The chairs accepted {accepted_despite_scores} from well below the line and turned down "
        "{rejected_despite_scores} from well above it.",
        headline=True,
    )
    result.add_table(
        "decisions_by_score",
        "Decisions by mean rating",
        [_MEAN, "Accepted", "Not accepted", "Share accepted"],
        [
            (step, count(group, is_accepted), count(group, ~is_accepted), share(group, is_accepted))
            for step, group in _by_mean(frame, venue.scale).items()
        ],
        Chart("bars", "Submissions", ("Accepted", "Not accepted")),
        labels="steps",
    )
    add_lines_table(result, cycle, "acceptance_lines")
    distance = (departures["score"] - departures["line"]).abs()
    furthest = departures["paper"][distance.sort_values(ascending=False, kind="stable").index]
    result.add_listing(
        "departures",
        "Decisions furthest from the ratings",
        ["submission_id", "title", "decision", "mean_rating"],
        [
            (p.id, p.submission.title, p.decision.label if p.decision else None, p.mean_rating)
            for p in (venue.papers[paper] for paper in furthest)
        ],
    )
    return result


def _by_mean(papers: pd.DataFrame, scale: Scale) -> dict[str, pd.DataFrame]:
    """Group the papers by steps that their means can take. Thirds in bins of a half would zigzag.

    The most extreme hundredth on each side joins the outer step, whose label then says so.
    """
    ratings = scale.direction * papers["score"]
    inner = ratings.quantile([0.01, 0.99], "nearest")
    finest = float(np.diff(scale.values).min() / papers["reviews"].mode().iloc[0])
    width = finest * max(np.ceil((inner.max() - inner.min()) / finest / _MOST_BARS), 1)
    steps = ((ratings / width + 0.5).round(9) // 1).astype(int)
    first, last = map(int, steps.quantile([0.01, 0.99], "nearest"))
    groups = {}
    for step in range(first, last + 1):
        members = steps.clip(first, last) == step
        bound = "At most " if (steps[members] < step).any() else ""
        bound = "At least " if (steps[members] > step).any() else bound
        groups[f"{bound}{label(step * width)}"] = papers[members]
    return groups if len(groups) > 1 or first == steps.min() == steps.max() else {"All": papers}


def study_tiers(cycle: CycleFrames) -> StudyResult:
    """Count the orals, spotlights and posters, and tell whether they followed the scores."""
    accepted, scale = cycle.decided().query("accepted == 1"), cycle.venue.scale
    decisions = (cycle.venue.papers[paper].decision for paper in accepted["paper"])
    # Beside orals or spotlights, a plain "Accept" is a poster.
    tiers = [(decision and tier_of(decision.label)) or Tier.POSTER for decision in decisions]
    accepted = accepted.assign(tier=tiers, rating=scale.direction * accepted["score"])
    chosen = accepted[accepted["tier"] != Tier.POSTER]
    require(chosen, "It needs decisions that name orals or spotlights.")
    scores = accepted["score"].round(9)
    is_best = scores >= scores.nlargest(len(chosen)).min()
    names = {tier: f"{tier.label}s" for tier in Tier if tier in tiers}
    by_tier = {tier: accepted[accepted["tier"] == tier] for tier in names}
    counts = {str(tier): count(own) for tier, own in by_tier.items()}
    result = StudyResult(
        sample={"submissions": count(accepted)},
        figures={**counts, "follow_scores": share(chosen, is_best)},
        limits="The best ratings need not make the best talks, and chairs also balance the topics. "
        "A tie for the last place counts as picked, and submissions without a rating aren't "
        "counted.",
    )
    counted = listed(f"{{{tier}}} as {name.lower()}" for tier, name in names.items())
    result.add_finding("how many each tier has", f"The chairs accepted {counted}.", headline=True)
    higher = listed(name.lower() for tier, name in names.items() if tier is not Tier.POSTER)
    text = f"Of the {higher}, {{follow_scores}} would also have been picked by mean rating alone."
    result.add_finding("how closely the tiers followed the ratings", text, headline=True)
    result.add_table(
        "tiers_by_score",
        "Accepted submissions by mean rating",
        [_MEAN, *names.values()],
        [
            [step, *(count(group, group["tier"] == tier) for tier in names)]
            for step, group in _by_mean(accepted, scale).items()
        ],
        Chart("bars", "Submissions"),
        chart_only=True,
        labels="steps",
    )
    rows = [(names[tier], counts[tier], mean(own, "rating")) for tier, own in by_tier.items()]
    result.add_table("tiers", "The tiers", ["Tier", "Submissions", "Mean rating"], rows)
    return result


# The chances are fitted again and again to reweighted papers, so that the interval has their error.
_FITS, _REPLAYS_OF_A_FIT = 20, 10
# Where few reviewers were exactly level with their peers, this many of the nearest count as level.
_FEWEST_LEVEL = 20


def study_crossings(cycle: CycleFrames) -> StudyResult:
    """Count the submissions that crossed the line, and how many would have without peers' pull."""
    reviews = cycle.compared()
    papers = with_lines(cycle, cycle.papers.dropna(subset="before"))
    require(papers, "It needs submissions whose ratings from before the rebuttal are all known.")
    was, now = (reaches_line(papers, papers[when]) for when in ("before", "score"))
    papers = papers.assign(up=now & ~was, down=was & ~now)
    plain = peer_effect(reviews)
    caused = causal_effect(cycle)[0] if plain else None
    without = _without_peers(cycle, papers, plain, caused)
    cause = "peer influence" if caused else "convergence"
    pull = "influenced each other" if caused else "moved towards each other"
    up, down = count(papers, papers["up"]), count(papers, papers["down"])
    result = StudyResult(
        sample={"submissions": count(papers)},
        figures={
            "submissions": count(papers),
            "up": up,
            "down": down,
            "crossed": share(papers, was != now),
            "up_without_peers": without.get("up"),
            "down_without_peers": without.get("down"),
        },
        limits="A crossing need not have changed a decision: had no rating moved, the line would "
        "lie elsewhere. The estimates come from a simulation of the rebuttal, in which nobody is "
        "pulled towards their co-reviewers' ratings."
        + ("" if caused else " That also removes any convergence that the rebuttal itself caused."),
    )
    result.add_finding(
        "how many submissions crossed the acceptance line",
        "During the rebuttal, {up} of the submissions crossed the acceptance line upwards and "
        "{down} downwards.",
        headline=True,
    )
    text = (
        f"Had reviewers not {pull}, an estimated {{up_without_peers}} would have crossed upwards."
    )
    result.add_finding(f"how many would have crossed without {cause}", text, headline=True)
    text = "Likewise, an estimated {down_without_peers} would have crossed downwards."
    result.add_finding(f"how many would have gone down without {cause}", text)
    result.add_finding("what share crossed", "In all, {crossed} of the submissions really crossed.")
    result.add_table(
        "crossings",
        "Submissions that crossed the line",
        ["Direction", "Observed", f"Without {cause}"],
        [("Upwards", up, without.get("up")), ("Downwards", down, without.get("down"))],
        Chart("dots", "Submissions"),
        note="The acceptance line is that of the final ratings, and is held fixed.",
    )
    add_lines_table(result, cycle, "crossings_lines")
    crossed, direction = papers[was != now], cycle.venue.scale.direction
    rows = [
        (id, cycle.venue.papers[paper].submission.title, direction * old, direction * new)
        for id, paper, old, new in crossed[["submission_id", "paper", "before", "score"]].to_numpy()
    ]
    columns = ["submission_id", "title", "mean_before", "mean_rating"]
    result.add_listing("crossed", "Submissions that crossed", columns, rows, on_page=False)
    return result


@dataclass(frozen=True, slots=True, eq=False)
class _Chances:
    """Each review's chance of one kind of move: as its peers stood, and had they been level."""

    real: Floats
    if_level: Floats

    @classmethod
    def fit(cls, reviews: pd.DataFrame, outcome: str, weights: Floats) -> "_Chances":
        if count_uncommon(reviews[outcome]) < MIN_SUPPORT:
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
        """Draw whether each move happens under a weaker pull, given whether it really did."""
        readiness = np.where(happened, luck * self.real, self.real + luck * (1 - self.real))
        return readiness < self.if_level + pull_kept * (self.real - self.if_level)


def _without_peers(
    cycle: CycleFrames, papers: pd.DataFrame, plain: Estimate | None, caused: Estimate | None
) -> dict[str, Estimate]:
    """Estimate the crossings each way without the peers' pull, or without its `caused` part.

    Subtracting the peer effect from each score would answer nothing, as the gaps within a paper sum
    to zero. What shifts a mean is that reviewers rise more readily than they fall, or the reverse.
    So the two chances are fitted apart, and the rebuttal is replayed with each reviewer's peers
    level with them. A replay keeps each reviewer's own readiness to move.
    """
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
    """Return each review's own rise or fall, or else the median one from its earlier score."""
    moves = reviews["change"].where(reviews[outcome] == 1)
    usual = moves.groupby(reviews["level"]).transform("median")
    return moves.fillna(usual).fillna(0).to_numpy()
