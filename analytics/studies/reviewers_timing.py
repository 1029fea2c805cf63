"""When reviews came in, against their scores and changes (Gao et al., Fig. 4)."""

from ...core.predictions import Move
from .estimation import count, mean, sample, share, slope
from .frames import CycleFrames, ranges
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import Cell

_DAY = 86_400
# A few very early or emergency reviews would otherwise decide every slope.
_EXTREMES = (0.02, 0.98)


def study_timing(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.reviews.dropna(subset=["posted", "first"])
    low, high = (float(reviews["posted"].quantile(end)) for end in _EXTREMES)
    if not high - low >= _DAY:
        raise MissingDataError("It needs the times at which the reviews were first posted.")
    median = reviews["posted"].median()
    days = (reviews["posted"].clip(low, high) - median) / _DAY
    bands = ranges((reviews["posted"] - median) / _DAY, days.min(), days.max(), 14)
    reviews = reviews.assign(days=days, weeks=days / 7, hours=days * 24)
    reviews = reviews.assign(rating=cycle.venue.scale.direction * reviews["first"])
    rows: list[list[Cell]] = [
        [str(label), count(group), mean(group, "rating"), share(group, "rose")]
        for label, group in reviews.groupby(bands, observed=False)
    ]
    movers = reviews[reviews["move"].isin([Move.INCREASE, Move.DECREASE])]
    return StudyResult(
        sample=sample(reviews),
        figures={
            "score_per_week": slope(reviews, "first", "weeks"),
            "change_per_week": slope(reviews, "change", "weeks", within=["level"]),
            "hours_raised_less_lowered": slope(movers, "hours", "rose"),
        },
        findings=_FINDINGS if reviews["change"].notna().any() else _FINDINGS[:1],
        tables=[
            StudyTable(
                "timing",
                "Reviews by when they were posted",
                ["Days after the median review", "Reviews", "Mean first score", "Later raised"],
                rows,
                Chart("bars", "Reviews", ("Reviews",)),
                labels="steps",
            )
        ],
        limits="Whether haste changes a score, or easy verdicts are simply written first.",
        at_acl="Early reviews scored slightly lower, and those later raised came about 20 hours "
        "before those later lowered.",
    )


_FINDINGS = [
    StudyFinding(
        "whether late reviews score differently",
        "each week later goes with {score_per_week} points.",
        TestWording(
            "score_per_week",
            above="Later reviews score higher",
            below="Later reviews score lower",
            unclear="Early and late reviews show no clear difference in score",
        ),
    ),
    StudyFinding(
        "whether late reviews change differently",
        "from the same score, each week later goes with {change_per_week} points.",
        TestWording(
            "change_per_week",
            above="Later reviews gain more in the rebuttal",
            below="Later reviews gain less in the rebuttal",
            unclear="Timing makes no clear difference to the change",
        ),
    ),
    StudyFinding(
        "whether raised reviews came earlier than lowered ones",
        "the difference is {hours_raised_less_lowered} hours.",
        TestWording(
            "hours_raised_less_lowered",
            above="Reviews that were later raised came after those later lowered",
            below="Reviews that were later raised came before those later lowered",
            unclear="Reviews later raised and later lowered show no clear difference in time",
        ),
    ),
]
