"""A test of each bias that Gao et al. discuss in their section 5."""

import pandas as pd

from .estimation import sample, slope
from .frames import CycleFrames
from .peer_influence import peer_effect
from .results import Chart, StudyFinding, StudyResult, StudyTable, TestWording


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
    """How far the most confident peers' mean lies above that of all peers."""
    confidence = pairs["confidence_before_peer"].fillna(pairs["confidence_peer"])
    is_surest = confidence == confidence.groupby(pairs["row"]).transform("max")
    surest = pairs["gap"].where(is_surest).groupby(pairs["row"]).mean()
    return surest - pairs.groupby("row")["gap"].mean()
