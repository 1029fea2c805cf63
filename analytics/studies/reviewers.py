"""Studies of the reviewers: their agreement, leniency, background and timing."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special, stats

from ...core.predictions import Move
from ...core.report import PanelBias
from ...core.venue import Paper
from ..triage.reviewer_bias import ReviewerBias, Variance, fit_reviewer_bias
from .estimation import count, jackknife, mean, sample, share, slope
from .frames import CycleFrames, ranges
from .results import (
    MIN_SUPPORT,
    Cell,
    Chart,
    Count,
    Estimate,
    MissingDataError,
    Share,
    StudyFinding,
    StudyResult,
    StudyTable,
    SubmissionList,
    TestWording,
    Z,
)

_LABELS = {
    "alpha": "Krippendorff's alpha",
    "icc_one": "ICC of one score",
    "icc_mean": "ICC of the mean score",
}
_APART = ("All equal", "Up to a quarter of the scale", "Up to half of it", "Over half of it")
_WHEN = {"before": "alpha_before", "score": "alpha_final"}


def study_agreement(cycle: CycleFrames) -> StudyResult:
    rated = cycle.reviews.dropna(subset="score")
    reviews = rated[rated.groupby("paper")["score"].transform("size") > 1]
    if reviews.empty:
        raise MissingDataError("It needs submissions with two or more ratings.")
    # Scores that have converged understate the luck of the draw, so the earlier ones come first.
    has_earlier = reviews["before"].notna().mean() > 0.5
    times = {"Before the rebuttal": "before", "After it": "score"}
    if not has_earlier:
        times = {"Current scores": "score"}
    terms = {label: _terms(reviews, column) for label, column in times.items()}
    measures = {label: _measures(each) for label, each in terms.items()}
    first = next(iter(times))
    rate = _accept_rate(cycle)
    flips = jackknife(terms[first], lambda s: _flip_share(s, rate), bounds=(0, 1), percent=True)
    # One area chair's submissions don't show where the venue's line lies.
    has_line = not cycle.venue.config.partial
    rows: list[list[Cell]] = [
        [label, *(measures[time][key] for time in times)] for key, label in _LABELS.items()
    ]
    when = " before the rebuttal" if has_earlier else ""
    alphas = {_WHEN[column]: measures[time]["alpha"] for time, column in times.items()}
    return StudyResult(
        sample=sample(reviews),
        figures={**measures[first], "flip_share": flips if has_line else None, **alphas},
        findings=[
            StudyFinding(
                "how far reviewers agree",
                f"Agreement between reviewers{when} was {{alpha}} by Krippendorff's alpha, on "
                "which 0 is chance and 1 is unanimity.",
            ),
            StudyFinding(
                "how many decisions another panel would reverse",
                f"Going by scores alone{when}, other reviewers would reverse about "
                "{flip_share} of the decisions.",
                headline=True,
            ),
        ],
        tables=[
            _disagreement(reviews, times[first], cycle.venue.scale.span),
            StudyTable(
                "agreement",
                "Agreement between reviewers",
                ["Measure", *times],
                rows,
                Chart("dots", "0 is chance and 1 is unanimity", tuple(times), reference=0),
                note="The intraclass correlation (ICC) is the share of the variance that is due to "
                "the submission, and not to who reviewed it.",
            ),
        ],
        limits="Whether reviewers are right, or what chairs add. The reversals come from a normal "
        "model in which the best mean scores are accepted."
        + ("" if has_earlier else " Scores given after a discussion overstate the agreement."),
    )


def _disagreement(reviews: pd.DataFrame, column: str, span: float) -> StudyTable:
    """Count the submissions by the distance between their highest and their lowest score."""
    papers = (
        reviews.groupby("submission_id")[column].agg(["count", "min", "max"]).query("count > 1")
    )
    apart = np.ceil(((papers["max"] - papers["min"]) / span * 4).round(9)).clip(upper=3)
    rows: list[list[Cell]] = [
        [name, Count.of(papers.index[apart == place])] for place, name in enumerate(_APART)
    ]
    title, chart = (
        "How far apart a submission's scores lie",
        Chart("rows", "Submissions", ("Submissions",)),
    )
    return StudyTable(
        "score_ranges", title, ["Scores", "Submissions"], rows, chart, chart_only=True
    )


def _terms(reviews: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return each paper's terms in the sums of a one-way analysis of variance."""
    scores = (reviews[column] - reviews[column].mean()).groupby(reviews["paper"])
    by_paper = scores.agg(["count", "mean", "var"]).dropna()
    size, level, variance = by_paper["count"], by_paper["mean"], by_paper["var"]
    terms = {
        "papers": 1,
        "n": size,
        "n_squared": size**2,
        "total": size * level,
        "between": size * level**2,
        "within": (size - 1) * variance,
        "pairwise": size * variance,
    }
    return pd.DataFrame(terms).reset_index()


def _measures(terms: pd.DataFrame) -> dict[str, Estimate | None]:
    statistics = {"alpha": _alpha, "icc_one": _icc_one, "icc_mean": _icc_mean}
    return {key: jackknife(terms, each, bounds=(-1, 1)) for key, each in statistics.items()}


def _alpha(s: pd.DataFrame) -> "pd.Series[float]":
    """Compute Krippendorff's alpha with the interval metric."""
    overall = (s["between"] + s["within"] - s["total"] ** 2 / s["n"]) / (s["n"] - 1)
    return 1 - s["pairwise"] / s["n"] / overall.where(overall > 1e-12)


def _mean_squares(s: pd.DataFrame) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    between = (s["between"] - s["total"] ** 2 / s["n"]) / (s["papers"] - 1)
    return between.where(between > 1e-12), s["within"] / (s["n"] - s["papers"])


def _icc_one(s: pd.DataFrame) -> "pd.Series[float]":
    between, within = _mean_squares(s)
    panel = (s["n"] - s["n_squared"] / s["n"]) / (s["papers"] - 1)
    return (between - within) / (between + (panel - 1) * within)


def _icc_mean(s: pd.DataFrame) -> "pd.Series[float]":
    between, within = _mean_squares(s)
    return 1 - within / between


def _flip_share(s: pd.DataFrame, accept_rate: float) -> "pd.Series[float]":
    """Compute the chance that two panels' means fall on opposite sides of the line."""
    similarity = _icc_mean(s).clip(0, 1)
    slant = ((1 - similarity) / (1 + similarity)) ** 0.5
    return pd.Series(4 * special.owens_t(stats.norm.isf(accept_rate), slant))


def _accept_rate(cycle: CycleFrames) -> float:
    """Return the share accepted once most decisions are in, and until then the expected one."""
    accepted = cycle.papers["accepted"]
    if accepted.notna().mean() > 0.5 and accepted.nunique() > 1:
        return float(accepted.mean())
    return cycle.venue.accept_rate


_PANEL_COLUMNS = ["submission_id", "title", "panel", "mean_rating", "calibrated_mean"]


def study_leniency(cycle: CycleFrames) -> StudyResult:
    reviewer_bias = fit_reviewer_bias(cycle.venue)
    if reviewer_bias is None:
        raise MissingDataError(
            "It needs reviewer identities, and reviewers with several submissions each."
        )
    panels = [(p, panel) for p in cycle.venue.papers if (panel := reviewer_bias.panel(p))]
    reviewers = pd.DataFrame(
        {
            "case": Count.of(("reviewer", person) for person in reviewer_bias.reviewers).cases,
            "offset": [leniency.offset for leniency in reviewer_bias.reviewers.values()],
        }
    )
    support = min(len(reviewer_bias.reviewers), len(panels))
    parts = {
        "The submission": reviewer_bias.quality,
        "The reviewer's leniency": reviewer_bias.leniency,
        "Noise": reviewer_bias.noise,
    }
    deviations = {label: _deviation(part, support) for label, part in parts.items()}
    quality, leniency, noise = deviations.values()
    return StudyResult(
        sample=sample(cycle.reviews.dropna(subset="score")) | {"reviewers": count(reviewers)},
        figures={
            "quality_sd": quality,
            "leniency_sd": leniency,
            "noise_sd": noise,
            "harsh_panels": Count.of(p.id for p, panel in panels if panel.lean == "harsh"),
            "kind_panels": Count.of(p.id for p, panel in panels if panel.lean == "kind"),
        },
        findings=[
            StudyFinding(
                "how much reviewers differ in leniency",
                "Reviewers' leniency has a standard deviation of {leniency_sd} points, against "
                "{quality_sd} for the submissions' quality.",
            ),
            StudyFinding(
                "which submissions drew a harsh or a kind panel",
                "Of the submissions, {harsh_panels} probably drew a harsh panel and {kind_panels} "
                "a kind one.",
            ),
        ],
        tables=[
            StudyTable(
                "score_parts",
                "What a score is made of",
                ["Part", "Standard deviation"],
                [[label, deviation] for label, deviation in deviations.items()],
                Chart("dots", "Standard deviation in points", ("Standard deviation",)),
            ),
            _offsets(reviewers, cycle.venue.scale.span),
        ],
        listings=[*_panel_listings(panels), _review_listing(cycle, reviewer_bias)],
        limits="That a harsh reviewer is wrong. A few reviews say little about a person, so "
        "offsets are shrunk towards zero; even so, weak papers make their reviewers look harsh.",
    )


def _deviation(part: Variance, support: int) -> Estimate:
    low, high = max(part.value - Z * part.error, 0), part.value + Z * part.error
    return Estimate(part.value**0.5, support, low**0.5, high**0.5)


def _offsets(reviewers: pd.DataFrame, span: float) -> StudyTable:
    bands = ranges(reviewers["offset"], -span / 10, span / 10, 10)
    rows: list[list[Cell]] = [[b, count(reviewers, bands == b)] for b in bands.cat.categories]
    return StudyTable(
        "leniency",
        "Reviewers by their shrunken offset",
        ["Offset in points", "Reviewers"],
        rows,
        Chart("bars", "Reviewers", ("Reviewers",)),
        note="Positive is kind.",
        chart_only=True,
    )


def _panel_listings(panels: list[tuple[Paper, PanelBias]]) -> list[SubmissionList]:
    rows: list[list[str | float | None]] = [
        [p.id, p.submission.title, panel.lean, p.mean_rating, panel.calibrated_mean]
        for p, panel in sorted(panels, key=lambda pair: -abs(pair[1].leniency))
    ]
    leaning = [row for row in rows if row[2]]
    return [
        SubmissionList(
            "unusual_panels", "The harshest and kindest panels", _PANEL_COLUMNS, leaning
        ),
        SubmissionList(
            "calibrated_means", "All adjusted means", _PANEL_COLUMNS, rows, on_page=False
        ),
    ]


def _review_listing(cycle: CycleFrames, reviewer_bias: ReviewerBias) -> SubmissionList:
    """List each review's adjusted rating. A list by pseudonym would tell a chair nothing."""
    direction = cycle.venue.scale.direction
    rows: list[list[str | float | None]] = [
        [r.submission_id, r.id, r.rating, r.rating - direction * own.offset, own.offset, own.error]
        for r in (thread.review for thread in cycle.venue.threads())
        if r.rating is not None and (own := reviewer_bias.reviewers.get(r.reviewer_id or ""))
    ]
    columns = ["submission_id", "review_id", "rating", "calibrated_rating", "offset", "error"]
    return SubmissionList(
        "calibrated_ratings", "All adjusted ratings", columns, rows, on_page=False
    )


# Where the reviewers work and how senior they are, as the chair lists it (Gao et al., Figs. 5, 6).
#
# Nothing is inferred from names.

TRAITS = ("country", "institution", "seniority")
_SHOWN = 10


def study_pool(cycle: CycleFrames) -> StudyResult:
    if not cycle.pool:
        raise MissingDataError(
            "It needs a table of reviewers with their country, institution or seniority."
        )
    figures: dict[str, Cell] = {}
    findings, tables = [], []
    everyone = Count.of(("row of the pool", row) for row in range(len(cycle.pool)))
    pool = pd.DataFrame(list(cycle.pool), index=everyone.cases)
    for trait in (trait for trait in TRAITS if trait in pool):
        counts = _tally(pool[trait])
        total = _sum(counts.values())
        commonest = next((name for name, number in counts.items() if number >= MIN_SUPPORT), None)
        figures[trait] = commonest
        figures[f"{trait}_share"] = Share(counts[commonest], total) if commonest else None
        text = (
            f"The commonest {trait} is “{{{trait}}}”, with {{{trait}_share}} of those who gave one."
        )
        findings.append(StudyFinding(f"which {trait} is commonest", text))
        tables.append(_table(trait, counts, Count(np.setdiff1d(pool.index, total.cases))))
    return StudyResult(
        sample={"reviewers": everyone},
        figures=figures,
        findings=findings,
        tables=tables,
        limits="Who did the most reviewing. One institution under two names counts as two.",
        at_acl="36.9% of reviewers worked in the United States, 8.7% in China and 7.8% in the "
        "United Kingdom. Of those who gave their seniority, 50.2% were professors.",
    )


def _tally(answers: "pd.Series[str]") -> dict[str, Count]:
    """Count each answer, commonest first. Letter case and spacing make no difference."""
    given = answers.dropna().map(lambda answer: " ".join(answer.split()))
    given = given[given != ""]
    names = given.groupby(given.map(str.casefold)).transform("first")
    counts = {str(name): Count(own.index.to_numpy()) for name, own in names.groupby(names)}
    return {name: counts[name] for name in names.value_counts().index}


def _sum(counts: Iterable[Count]) -> Count:
    return Count(np.concatenate([np.empty(0, np.int64), *(count.cases for count in counts)]))


def _table(trait: str, counts: dict[str, Count], unknown: Count) -> StudyTable:
    total, shown = _sum(counts.values()), list(counts.items())[:_SHOWN]
    if len(counts) > _SHOWN:
        shown.append(("All others", _sum(list(counts.values())[_SHOWN:])))
    rows: list[list[Cell]] = [[name, number, Share(number, total)] for name, number in shown]
    return StudyTable(
        f"pool_{trait}",
        f"Reviewers by {trait}",
        [trait.capitalize(), "Reviewers", "Share"],
        [*rows, ["Not given", unknown, ""]] if unknown else rows,
        Chart("dots", "Share of reviewers", ("Share",)),
        labels="names",
    )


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
