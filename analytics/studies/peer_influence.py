"""Studies of how far reviewers follow each other, and of the other biases in Gao et al."""

from functools import partial

import numpy as np
import pandas as pd

from .estimation import (
    Coefficient,
    count,
    jackknife,
    mean,
    regress,
    resting_on,
    revealing,
    sample,
    share,
    slope,
)
from .frames import CycleFrames
from .results import MIN_SUPPORT, CaseCount, Cell, Chart, Estimate, MissingDataError, StudyResult

# Shares of the scale's span.
_SLIGHTLY, _CLEARLY = 0.05, 0.2
_GAPS = ("Far lower", "Lower", "About level", "Higher", "Far higher")


def peer_effect(reviews: pd.DataFrame) -> Estimate | None:
    """Estimate the change for each point of the peers' earlier mean, at equal own scores."""
    return slope(reviews, "change", "peers", within=["level"])


def study_conformity(cycle: CycleFrames) -> StudyResult:
    """Test whether scores moved towards the co-reviewers' more often than chance would have it."""
    reviews = cycle.with_peers()
    movers = _with_chances(reviews)[reviews["change"] != 0]
    sided = movers[movers["gap"] != 0]
    chances = movers[["by_chance_toward", "by_chance_away"]].sum()
    shuffled = chances.iloc[0] / chances.sum() if len(sided) else None
    spreads = _spreads(reviews)
    terms = spreads[["paper", "before", "score"]]
    drop = jackknife(terms, lambda sums: 1 - sums["score"] / sums["before"], percent=True)
    result = StudyResult(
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
        limits="This does not show why ratings converge, or that anyone was wrong to move. "
        "Reviewers who each learn the paper's true worth from the rebuttal would converge too, "
        "without reading each other.",
        at_acl="The gap to the other reviewers' mean was by far the best predictor of a change.",
    )
    result.add_test(
        "whether reviewers' ratings converged",
        "among reviewers who began with the same rating, those whose co-reviewers averaged a point "
        "more ended {peer_effect} points higher.",
        test="peer_effect",
        above="Ratings show convergence",
        below="Ratings moved apart",
        unclear="There is no clear sign of convergence",
    )
    result.add_test(
        "which way the changes went",
        "when a reviewer who differed from their co-reviewers changed their rating, {toward_share} "
        "of those changes went towards the co-reviewers' mean. Chance alone would give "
        "{toward_share_shuffled}.",
        test="peer_effect",
        above="Reviewers moved towards each other",
        below="Reviewers moved apart",
        unclear="Reviewers did not clearly move towards each other",
        headline=True,
    )
    result.add_finding(
        "how far that exceeds chance",
        "The real share is {beyond_chance:points} above chance, which here means swapping "
        "co-reviewers at random between reviewers who gave the same rating.",
    )
    text = "The spread of ratings within a submission shrank by {disagreement_drop}."
    result.add_finding("whether disagreement fell", text)
    _add_changes_by_gap(result, reviews, cycle.venue.scale.span)
    result.add_table(
        "disagreement",
        "Disagreement within a submission",
        ["When", "Standard deviation of its scores"],
        [("Before the rebuttal", mean(spreads, "before")), ("After it", mean(spreads, "score"))],
    )
    return result


def _with_chances(reviews: pd.DataFrame) -> pd.DataFrame:
    """Add each change's direction, and its chances of each direction with shuffled peers.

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
    """Estimate the share of changes towards the peers, less the share with shuffled peers."""

    def excess(sums: pd.DataFrame) -> "pd.Series[float]":
        by_chance = sums["by_chance_toward"] / (sums["by_chance_toward"] + sums["by_chance_away"])
        return sums["toward"] / (sums["toward"] + sums["away"]) - by_chance

    terms = movers[["paper", "toward", "away", "by_chance_toward", "by_chance_away"]]
    found = jackknife(terms, excess, bounds=(-1, 1), percent=True)
    return revealing(found, count(movers, movers["toward"]), count(movers, movers["away"]))


def _spreads(reviews: pd.DataFrame) -> pd.DataFrame:
    by_paper = reviews.groupby(["paper", "submission_id"])
    spreads = by_paper[["before", "score"]].std().dropna().reset_index()
    return spreads.assign(case=CaseCount.of(spreads["submission_id"]).cases)


def _add_changes_by_gap(result: StudyResult, reviews: pd.DataFrame, span: float) -> None:
    near, far = round(_SLIGHTLY * span, 9), round(_CLEARLY * span, 9)
    distance = (reviews["gap"].abs() > near).astype(int) + (reviews["gap"].abs() > far)
    reviews = reviews.assign(by_chance=reviews.groupby("level")["rose"].transform("mean"))
    side = np.sign(reviews["gap"]) * distance
    groups = {label: reviews[side == place] for place, label in enumerate(_GAPS, start=-2)}
    shares = "Raised", "Lowered", "Raised, with co-reviewers shuffled"
    result.add_table(
        "changes_by_gap",
        "Who moved, by where their co-reviewers stood",
        ["Co-reviewers' mean, beside one's own score", "Reviews", *shares],
        [
            (label, count(group), share(group, "rose"), share(group, "fell"), _by_chance(group))
            for label, group in groups.items()
        ],
        Chart("curves", "Share of reviews", shares),
        note="“About level” is within a twentieth of the scale, and “far” is beyond a fifth. The "
        "shuffled figures are what the reviewers' own ratings alone would give.",
    )


def _by_chance(group: pd.DataFrame) -> Estimate | None:
    if group["paper"].nunique() < MIN_SUPPORT:
        return None
    return Estimate(float(group["by_chance"].mean()), int(group["rose"].sum()), percent=True)


# Stock and Yogo's bound for one instrument. The customary 10 is too lax here, because each score
# also enters the instrument of its reviewer's other papers, which inflates F.
STRONG_F = 16.4


def causal_effect(cycle: CycleFrames) -> tuple[Estimate | None, Coefficient | None]:
    """Estimate peer influence, which is None if the instrument is weak, and the first stage.

    The instrument is the co-reviewers' leniency on other papers. It raises their scores on this
    paper, but says nothing about it. So a reviewer who moves with it is following their scores.
    """
    reviews = cycle.with_peers().assign(instrument=_peers_leniency(cycle))
    stage = partial(regress, reviews, within=["level", "track"], second_cluster="person")
    first = stage("peers", "instrument")
    if first is None or not _is_strong(first):
        return None, first
    second = stage("change", "peers", instrument="instrument")
    return second.estimate(tested=True) if second else None, first


def study_influence(cycle: CycleFrames) -> StudyResult:
    """Test whether the co-reviewers' scores caused the changes, or only went with them."""
    reviews = cycle.with_peers()
    effect, first = causal_effect(cycle)
    if first is None:
        raise MissingDataError(
            "It needs reviewer identities, and reviewers who each rated several submissions with "
            "different colleagues. Without them this report speaks of convergence only."
        )
    result = StudyResult(
        sample=sample(reviews),
        figures={
            "causal_effect": effect,
            "first_stage": first.estimate(tested=False),
            "first_stage_f": Estimate(_strength(first), first.support),
        },
        limits="This does not show that a reviewer was wrong to move: one who sensibly takes "
        "colleagues' ratings as evidence gives the same estimate. It assumes that, within a track, "
        "lenient reviewers weren't assigned the better papers.",
    )
    result.add_test(
        "whether the co-reviewers caused the changes",
        "where co-reviewers rated a point higher merely because they are lenient, a reviewer moved "
        "by {causal_effect} points. This doesn't show that anyone was wrong to move.",
        test="causal_effect",
        above="There is peer influence",
        below="Peer influence ran in reverse",
        unclear="There is no clear sign of peer influence",
        headline=True,
    )
    ending = "." if _is_strong(first) else ", so no estimate is given."
    result.add_finding(
        "whether leniency can separate the co-reviewers' influence from the rebuttal's",
        "To separate their influence from the rebuttal's, the study uses how lenient they are on "
        "other submissions. A point of that leniency raised their mean here by {first_stage} "
        "points. The strength of this link is F = {first_stage_f}, and a rise with F of "
        f"{STRONG_F} or more is needed{ending}",
    )
    result.add_table(
        "influence",
        "Change for each point of the co-reviewers' mean",
        ["Estimate", "Points"],
        [
            ("All convergence, whatever its cause", peer_effect(reviews)),
            ("Caused by the co-reviewers' ratings", effect),
        ],
        Chart("dots", "Points of change", reference=0),
    )
    return result


def _strength(first: Coefficient) -> float:
    return (first.value / first.error) ** 2


def _is_strong(first: Coefficient) -> bool:
    return first.value > 0 and _strength(first) >= STRONG_F


def _peers_leniency(cycle: CycleFrames) -> "pd.Series[float]":
    """Return, for each review, how far its peers rate above their own peers on other papers.

    Every paper that the two reviewers share is left out, not just this one. Otherwise a harsh
    reviewer would make their regular colleagues look lenient.
    """
    lead = -cycle.reviews["gap"]
    overall = lead.groupby(cycle.reviews["person"]).agg(["sum", "count"])
    pairs = cycle.pairs.assign(
        peer=cycle.pairs["person_peer"], lead=cycle.pairs["row_peer"].map(lead)
    )
    # Someone with two reviews of one paper must not count its peers twice.
    shared = pairs.drop_duplicates(["person", "row_peer"]).groupby(["person", "peer"])["lead"]
    pairs = pairs.join(shared.agg(["sum", "count"]), on=["person", "peer"])
    elsewhere = pairs["peer"].map(overall["count"]) - pairs["count"]
    total = pairs["peer"].map(overall["sum"]) - pairs["sum"]
    is_known = (elsewhere > 0) & (pairs["person"] != pairs["peer"])
    return (total / elsewhere).where(is_known, 0.0).groupby(pairs["row"]).mean()


def study_biases(cycle: CycleFrames) -> StudyResult:
    """Test whether reviewers follow the confident, ignore distant peers, or move away from them."""
    reviews = cycle.with_peers()
    distances = cycle.pairs["gap"].abs()
    usual = distances[distances > 0].quantile(0.5, interpolation="lower")
    pairs = cycle.pairs.assign(far=cycle.pairs["gap"].where(distances > usual, 0.0))
    far = pairs.groupby("row")["far"].mean()
    reviews = reviews.assign(far=far, near=reviews["gap"] - far, tilt=_tilt(pairs))
    figures: dict[str, Cell] = {
        "conformity": peer_effect(reviews),
        "confident": slope(reviews, "change", "tilt", adjust=["gap"], within=["level"]),
        "distant_less_near": slope(reviews, "change", "far", adjust=["gap"], within=["level"]),
        "distant": slope(reviews, "change", "far", adjust=["near"], within=["level"]),
    }
    result = StudyResult(
        sample=sample(reviews),
        figures=figures,
        limits="This does not show causes. A pull may be what all reviewers learnt from the "
        "rebuttal, and confident reviewers may simply be right more often. Where only the final "
        "confidence is known, it stands in for the earlier one.",
    )
    topic = "whether reviewers follow the confident"
    if reviews["tilt"].isna().all():
        result.add_finding(topic, "Testing who is followed most needs confidence scores.")
    else:
        result.add_test(
            topic,
            "their extra pull is {confident}.",
            test="confident",
            above="Reviewers follow their most confident colleagues more than the others",
            below="Reviewers follow their most confident colleagues less than the others",
            unclear="There is no clear sign that the most confident reviewers are followed more",
        )
    result.add_test(
        "whether distant co-reviewers are ignored",
        "the difference in pull for each point is {distant_less_near}.",
        test="distant_less_near",
        above="Distant co-reviewers are not ignored, but count for more than near ones",
        below="Distant co-reviewers count for less than near ones",
        unclear="There is no clear sign that distant co-reviewers are ignored",
    )
    result.add_test(
        "whether reviewers move away from distant co-reviewers",
        "their pull is {distant}.",
        test="distant",
        above="Reviewers move towards distant co-reviewers, not away",
        below="Reviewers move away from distant co-reviewers",
        unclear="There is no clear sign that reviewers move away from distant co-reviewers",
    )
    result.add_table(
        "biases",
        "The pull of co-reviewers' ratings",
        ["Pull of", "Points for each point", "The bias would make it", "At ACL 2018"],
        [
            ["All co-reviewers", figures["conformity"], "positive", "found"],
            [
                "The most confident, beyond the others",
                figures["confident"],
                "positive",
                "not found",
            ],
            [
                "Distant minus near co-reviewers",
                figures["distant_less_near"],
                "negative",
                "not found",
            ],
            ["Distant co-reviewers", figures["distant"], "negative", "not found"],
        ],
        Chart("dots", "Points of change", ("Points for each point",), reference=0),
        note="A pull is the change of a rating for each point by which the co-reviewers differed "
        "from it. The rows test four biases: conforming, following the confident, ignoring distant "
        "co-reviewers and moving away from them. A co-reviewer is distant when further off than "
        "the median disagreement.",
    )
    return result


def _tilt(pairs: pd.DataFrame) -> "pd.Series[float]":
    """Return how far the most confident peers' mean lies above that of all peers."""
    confidence = pairs["confidence_before_peer"].fillna(pairs["confidence_peer"])
    is_surest = confidence == confidence.groupby(pairs["row"]).transform("max")
    surest = pairs["gap"].where(is_surest).groupby(pairs["row"]).mean()
    return surest - pairs.groupby("row")["gap"].mean()
