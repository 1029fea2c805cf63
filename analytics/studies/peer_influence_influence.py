"""Whether co-reviewers' scores cause a change, with their leniency elsewhere as the instrument.

That your co-reviewers are lenient on other papers raises their scores on this one, but says nothing
about this paper. So if you move with it, it is their scores that you follow.
"""

import pandas as pd

from .estimation import Coefficient, regress, sample
from .frames import CycleFrames
from .peer_influence import peer_effect
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import Estimate

# Stock and Yogo's bound for one instrument. The customary 10 is too lax here, because each score
# also enters the instrument of its reviewer's other papers, which inflates F.
STRONG_F = 16.4


def causal_effect(cycle: CycleFrames) -> tuple[Estimate | None, Coefficient | None]:
    """The effect, which is None if the instrument is weak, and the first stage."""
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
_NO_ANSWER = StudyFinding(_TOPIC, "{causal_effect}", headline=True)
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
    """For each review, its peers' mean lead over their own peers on other papers.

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
