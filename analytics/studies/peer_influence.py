"""Studies of how far reviewers follow each other, and of the other biases in Gao et al."""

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
from .results import (
    MIN_SUPPORT,
    Cell,
    Chart,
    Count,
    Estimate,
    MissingDataError,
    StudyFinding,
    StudyResult,
    StudyTable,
    TestWording,
)

# Shares of the scale's span.
_SLIGHTLY, _CLEARLY = 0.05, 0.2
_BY_CHANCE = "Raised, with co-reviewers shuffled"
_GAPS = ("Far lower", "Lower", "About level", "Higher", "Far higher")


def peer_effect(reviews: pd.DataFrame) -> Estimate | None:
    """Estimate the change for each point of the peers' earlier mean, at equal own scores."""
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
    ),
    StudyFinding(
        "which way the changes went",
        "of the changes by those who differed from their co-reviewers' mean, {toward_share} went "
        "towards it, where chance alone would give {toward_share_shuffled}.",
        TestWording(
            "peer_effect",
            above="Reviewers moved towards each other",
            below="Reviewers moved apart",
            unclear="Reviewers did not clearly move towards each other",
        ),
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


# Whether co-reviewers' scores cause a change, with their leniency elsewhere as the instrument.
#
# That your co-reviewers are lenient on other papers raises their scores on this one, but says
# nothing about this paper. So if you move with it, it is their scores that you follow.

# Stock and Yogo's bound for one instrument. The customary 10 is too lax here, because each score
# also enters the instrument of its reviewer's other papers, which inflates F.
STRONG_F = 16.4


def causal_effect(cycle: CycleFrames) -> tuple[Estimate | None, Coefficient | None]:
    """Estimate peer influence, which is None if the instrument is weak, and the first stage."""
    reviews = cycle.with_peers()
    reviews = reviews.assign(instrument=_peers_leniency(cycle))

    def stage(outcome: str, predictor: str, instrument: str | None = None) -> Coefficient | None:
        return regress(
            reviews,
            outcome,
            predictor,
            within=["level", "track"],
            instrument=instrument,
            second_cluster="person",
        )

    first = stage("peers", "instrument")
    if first is None or not _is_strong(first):
        return None, first
    second = stage("change", "peers", "instrument")
    return second.estimate(tested=True) if second else None, first


def study_influence(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.with_peers()
    effect, first = causal_effect(cycle)
    if first is None:
        raise MissingDataError(
            "It needs reviewer identities, and reviewers who each scored several submissions with "
            "different colleagues. Without them this report speaks of convergence only."
        )
    plain, first_stage = peer_effect(reviews), first.estimate(tested=False)
    table = StudyTable(
        "influence",
        "Change for each point of the co-reviewers' mean",
        ["Estimate", "Points"],
        [
            ["All convergence, whatever its cause", plain],
            ["Caused by the co-reviewers' scores", effect],
        ],
        Chart("dots", "Points of change", ("Points",), reference=0),
    )
    return StudyResult(
        sample=sample(reviews),
        figures={
            "causal_effect": effect,
            "first_stage": first_stage,
            "first_stage_f": Estimate(_strength(first), first.support),
        },
        findings=[_ANSWER if effect else _NO_ANSWER, _STRONG if _is_strong(first) else _WEAK],
        tables=[table],
        limits="That a reviewer was wrong to move: one who sensibly takes colleagues' scores as "
        "evidence gives the same estimate. It also assumes that, within a track, lenient "
        "reviewers weren't assigned the better papers.",
    )


_TOPIC = "whether it was the co-reviewers who moved them"
_ANSWER = StudyFinding(
    _TOPIC,
    "where co-reviewers scored a point higher merely because they are lenient, a "
    "reviewer moved by {causal_effect} points. This doesn't show that anyone was wrong to move.",
    TestWording(
        "causal_effect",
        above="There is peer influence",
        below="Peer influence ran in reverse",
        unclear="There is no clear sign of peer influence",
    ),
    headline=True,
)
_NO_ANSWER = StudyFinding(_TOPIC, "{causal_effect}")
_FIRST_STAGE = (
    "A point of the co-reviewers' leniency on other submissions went with {first_stage} points in "
    f"their mean here. The strength of this first stage is F = {{first_stage_f}}, and {STRONG_F} "
    "with a positive sign is needed"
)
_STRONG = StudyFinding("how strong the instrument is", f"{_FIRST_STAGE}.")
_WEAK = StudyFinding("how strong the instrument is", f"{_FIRST_STAGE}, so no estimate is given.")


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
    reviews = cycle.with_peers()
    reach = _usual_distance(cycle.pairs)
    pairs = cycle.pairs.assign(far=lambda p: p["gap"].where(p["gap"].abs() > reach, 0.0))
    far = pairs.groupby("row")["far"].mean()
    reviews = reviews.assign(far=far, near=reviews["gap"] - far, tilt=_tilt(pairs))
    figures = {
        "conformity": peer_effect(reviews),
        "confident": slope(reviews, "change", "tilt", adjust=["gap"], within=["level"]),
        "distant_less_near": slope(reviews, "change", "far", adjust=["gap"], within=["level"]),
        "distant": slope(reviews, "change", "far", adjust=["near"], within=["level"]),
    }
    table = StudyTable(
        "biases",
        "The pull of co-reviewers' scores",
        ["Pull of", "Points for each point", "The bias would make it", "At ACL 2018"],
        [
            ["All co-reviewers", figures["conformity"], "positive", "found"],
            ["The most confident, in addition", figures["confident"], "positive", "not found"],
            ["The distant, less the near", figures["distant_less_near"], "negative", "not found"],
            ["The distant", figures["distant"], "negative", "not found"],
        ],
        Chart("dots", "Points of change", ("Points for each point",), reference=0),
        note="The rows test conformity, following the confident, ignoring distant peers and moving "
        "away from them. A co-reviewer is distant when further off than in the usual disagreement.",
    )
    has_confidence = reviews["tilt"].notna().any()
    return StudyResult(
        sample=sample(reviews),
        figures=dict(figures),
        findings=[_CONFIDENT if has_confidence else _NO_CONFIDENCE, _IGNORING, _REPELLED],
        tables=[table],
        limits="Causes: a pull may be what all learnt from the rebuttal, and confident reviewers "
        "may simply be right more often. Where only the final confidence is known, it stands in "
        "for the earlier one.",
    )


_CONFIDENT = StudyFinding(
    "whether reviewers follow the confident",
    "their extra pull is {confident}.",
    TestWording(
        "confident",
        above="Reviewers follow their most confident colleagues more than the others",
        below="Reviewers follow their most confident colleagues less than the others",
        unclear="There is no clear sign that the most confident reviewers are followed more",
    ),
)
_NO_CONFIDENCE = StudyFinding(
    _CONFIDENT.topic, "Testing who is followed most needs confidence scores."
)
_IGNORING = StudyFinding(
    "whether distant co-reviewers are ignored",
    "the difference in pull for each point is {distant_less_near}.",
    TestWording(
        "distant_less_near",
        above="Distant co-reviewers are not ignored, but count for more than near ones",
        below="Distant co-reviewers count for less than near ones",
        unclear="There is no clear sign that distant co-reviewers are ignored",
    ),
)
_REPELLED = StudyFinding(
    "whether reviewers move away from distant co-reviewers",
    "their pull is {distant}.",
    TestWording(
        "distant",
        above="Reviewers move towards distant co-reviewers, not away",
        below="Reviewers move away from distant co-reviewers",
        unclear="There is no clear sign that reviewers move away from distant co-reviewers",
    ),
)


def _usual_distance(pairs: pd.DataFrame) -> float:
    distances = pairs["gap"].abs()
    return float(distances[distances > 0].quantile(0.5, interpolation="lower"))


def _tilt(pairs: pd.DataFrame) -> "pd.Series[float]":
    """Return how far the most confident peers' mean lies above that of all peers."""
    confidence = pairs["confidence_before_peer"].fillna(pairs["confidence_peer"])
    is_surest = confidence == confidence.groupby(pairs["row"]).transform("max")
    surest = pairs["gap"].where(is_surest).groupby(pairs["row"]).mean()
    return surest - pairs.groupby("row")["gap"].mean()
