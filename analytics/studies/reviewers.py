"""Studies of the reviewers: their agreement, leniency, background and timing."""

import numpy as np
import pandas as pd
from scipy import special, stats

from ...core.predictions import Move
from ..triage.reviewer_bias import Variance, fit_reviewer_bias
from .estimation import count, jackknife, mean, require, sample, share, slope
from .frames import CycleFrames, ranges
from .results import (
    MIN_SUPPORT,
    CaseCount,
    Cell,
    Chart,
    Estimate,
    MissingDataError,
    Share,
    StudyResult,
    Z,
)

_LABELS = {
    "alpha": "Krippendorff's alpha",
    "icc_one": "ICC of one rating",
    "icc_mean": "ICC of the mean rating",
}
_APART = ("All equal", "Up to a quarter of the scale", "Up to half of it", "Over half of it")
_WHEN = {"before": "alpha_before", "score": "alpha_final"}


def study_agreement(cycle: CycleFrames) -> StudyResult:
    """Measure how far reviewers agree, and how many decisions another panel would reverse."""
    rated = cycle.reviews.dropna(subset="score")
    reviews = rated[rated.groupby("paper")["score"].transform("size") > 1]
    require(reviews, "It needs submissions with two or more ratings.")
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
    alphas = {_WHEN[column]: measures[time]["alpha"] for time, column in times.items()}
    result = StudyResult(
        sample=sample(reviews),
        figures={**measures[first], "flip_share": flips if has_line else None, **alphas},
        limits="This does not show whether reviewers are right, or what chairs add. The share of "
        "decisions that would change comes from a normal model, in which the best mean ratings are "
        "accepted."
        + ("" if has_earlier else " Ratings given after a discussion overstate the agreement."),
    )
    when = " before the rebuttal" if has_earlier else ""
    result.add_finding(
        "how far reviewers agree",
        f"Agreement between reviewers{when} was {{alpha}} by Krippendorff's alpha, on which 0 is "
        "chance and 1 is unanimity.",
    )
    result.add_finding(
        "how many decisions would change with different reviewers",
        "With different reviewers, about {flip_share} of the decisions would change, judging "
        f"only by the ratings{when}.",
        headline=True,
    )
    result.add_table(
        "score_ranges",
        "How far apart a submission's ratings lie",
        ["Ratings", "Submissions"],
        _count_by_range(reviews, times[first], cycle.venue.scale.span).items(),
        Chart("rows", "Submissions"),
        chart_only=True,
    )
    result.add_table(
        "agreement",
        "Agreement between reviewers",
        ["Measure", *times],
        [[label, *(measures[time][key] for time in times)] for key, label in _LABELS.items()],
        Chart("dots", "0 is chance and 1 is unanimity", reference=0),
        note="The intraclass correlation (ICC) is the share of the variance that is due to the "
        "submission, and not to who reviewed it.",
    )
    return result


def _count_by_range(reviews: pd.DataFrame, column: str, span: float) -> dict[str, CaseCount]:
    """Count the submissions by the distance between their highest and their lowest score."""
    scores = reviews.groupby("submission_id")[column]
    distance = (scores.max() - scores.min())[scores.count() > 1]
    quarters = np.ceil((distance / span * 4).round(9)).clip(upper=3)
    return {name: CaseCount.of(distance.index[quarters == n]) for n, name in enumerate(_APART)}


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


def study_leniency(cycle: CycleFrames) -> StudyResult:
    """Tell how far reviewers differ in leniency, and which submissions drew an unusual panel."""
    fit, scale = fit_reviewer_bias(cycle.venue), cycle.venue.scale
    if fit is None:
        raise MissingDataError(
            "It needs reviewer identities, and reviewers with several submissions each."
        )
    panels = [(paper, panel) for paper in cycle.venue.papers if (panel := fit.panel(paper))]
    panels.sort(key=lambda pair: -abs(pair[1].leniency))
    reviewers = pd.DataFrame({"offset": [leniency.offset for leniency in fit.reviewers.values()]})
    reviewers["case"] = CaseCount.of(("reviewer", person) for person in fit.reviewers).cases
    support = min(len(reviewers), len(panels))
    quality, leniency, noise = (
        _deviation(variance, support) for variance in (fit.quality, fit.leniency, fit.noise)
    )
    result = StudyResult(
        sample=sample(cycle.reviews.dropna(subset="score")) | {"reviewers": count(reviewers)},
        figures={
            "quality_sd": quality,
            "leniency_sd": leniency,
            "noise_sd": noise,
            "harsh_panels": CaseCount.of(p.id for p, panel in panels if panel.lean == "harsh"),
            "kind_panels": CaseCount.of(p.id for p, panel in panels if panel.lean == "kind"),
        },
        limits="A harsh reviewer need not be wrong. A few reviews say little about a person, so "
        "estimates of leniency are shrunk towards zero. Even so, weak papers make their reviewers "
        "look harsh.",
    )
    result.add_finding(
        "how much reviewers differ in leniency",
        "Reviewers' leniency has a standard deviation of {leniency_sd} points, against "
        "{quality_sd} for the submissions' quality.",
    )
    result.add_finding(
        "which submissions drew a harsh or a kind panel",
        "{harsh_panels} of the submissions probably drew a harsh panel, and {kind_panels} a kind "
        "one. The queue flags only those whose adjusted mean lies on the other side of the line.",
    )
    result.add_table(
        "score_parts",
        "What a rating is made of",
        ["Part", "Standard deviation"],
        [("The submission", quality), ("The reviewer's leniency", leniency), ("Noise", noise)],
        Chart("dots", "Standard deviation in points"),
    )
    bands = ranges(reviewers["offset"], -scale.span / 10, scale.span / 10, 10)
    result.add_table(
        "leniency",
        "Reviewers by estimated leniency",
        ["Offset in points", "Reviewers"],
        [(band, count(reviewers, bands == band)) for band in bands.cat.categories],
        Chart("bars", "Reviewers"),
        note="The offset is how far a reviewer rates above their colleagues, so positive is kind.",
        chart_only=True,
    )
    columns = ["submission_id", "title", "panel", "mean_rating", "calibrated_mean"]
    means = [
        (paper.id, paper.submission.title, panel.lean, paper.mean_rating, panel.calibrated_mean)
        for paper, panel in panels
    ]
    unusual = [row for row in means if row[2]]
    result.add_listing("unusual_panels", "The harshest and kindest panels", columns, unusual)
    result.add_listing("calibrated_means", "All adjusted means", columns, means, on_page=False)
    # The offsets are listed by review, since a list by pseudonym would tell a chair nothing.
    ratings = [
        (r.submission_id, r.id, r.rating, r.rating - scale.direction * o.offset, o.offset, o.error)
        for r in (thread.review for thread in cycle.venue.threads())
        if r.rating is not None and (o := fit.reviewers.get(r.reviewer_id or ""))
    ]
    columns = ["submission_id", "review_id", "rating", "calibrated_rating", "offset", "error"]
    result.add_listing(
        "calibrated_ratings", "All adjusted ratings", columns, ratings, on_page=False
    )
    return result


def _deviation(part: Variance, support: int) -> Estimate:
    """Turn a fitted variance into a standard deviation with its interval."""
    low, high = max(part.value - Z * part.error, 0), part.value + Z * part.error
    return Estimate(part.value**0.5, support, low**0.5, high**0.5)


TRAITS = ("country", "institution", "seniority")
_SHOWN = 10


def study_pool(cycle: CycleFrames) -> StudyResult:
    """Describe the reviewers by the chair's table of them, as Gao et al. do in Figures 5 and 6."""
    cases = CaseCount.of(("row of the pool", row) for row in range(len(cycle.pool))).cases
    pool = pd.DataFrame(list(cycle.pool)).assign(case=cases)
    require(pool, "It needs a table of reviewers with their country, institution or seniority.")
    result = StudyResult(
        sample={"reviewers": count(pool)},
        figures={},
        limits="This counts people, and not how much each of them reviewed. One institution under "
        "two names counts as two.",
        at_acl="There, 36.9% of reviewers worked in the United States, 8.7% in China and 7.8% in "
        "the United Kingdom. Of those who gave their seniority, 50.2% were professors.",
    )
    for trait in (trait for trait in TRAITS if trait in pool):
        _add_trait(result, pool, trait)
    return result


def _add_trait(result: StudyResult, pool: pd.DataFrame, trait: str) -> None:
    """Count the answers in one column. Letter case and spacing make no difference."""
    typed = pool[trait].fillna("").map(lambda answer: " ".join(answer.split()))
    answers = typed.groupby(typed.map(str.casefold)).transform("first")
    is_given = answers != ""
    names = answers[is_given].value_counts().index[:_SHOWN]
    counts = [(name, count(pool, answers == name)) for name in names]
    total = count(pool, is_given)
    is_common = counts and counts[0][1] >= MIN_SUPPORT
    result.figures[trait] = counts[0][0] if is_common else None
    result.figures[f"{trait}_share"] = Share(counts[0][1], total) if is_common else None
    text = f"The commonest {trait} is “{{{trait}}}”, with {{{trait}_share}} of those who gave one."
    result.add_finding(f"which {trait} is commonest", text)
    if others := count(pool, is_given & ~answers.isin(names)):
        counts.append(("All others", others))
    rows: list[list[Cell]] = [[name, number, Share(number, total)] for name, number in counts]
    if not is_given.all():
        rows.append(["Not given", count(pool, ~is_given), ""])
    result.add_table(
        f"pool_{trait}",
        f"Reviewers by {trait}",
        [trait.capitalize(), "Reviewers", "Share"],
        rows,
        Chart("dots", "Share of reviewers", ("Share",)),
        labels="names",
    )


_DAY = 86_400
# A few very early or emergency reviews would otherwise decide every slope.
_EXTREMES = (0.02, 0.98)


def study_timing(cycle: CycleFrames) -> StudyResult:
    """Test whether late reviews score differently, or change differently in the rebuttal."""
    reviews = cycle.reviews.dropna(subset=["posted", "first"])
    low, high = (float(reviews["posted"].quantile(end)) for end in _EXTREMES)
    if not high - low >= _DAY:
        raise MissingDataError("It needs the times at which the reviews were first posted.")
    median = reviews["posted"].median()
    days = (reviews["posted"].clip(low, high) - median) / _DAY
    bands = ranges((reviews["posted"] - median) / _DAY, days.min(), days.max(), 14)
    ratings = cycle.venue.scale.direction * reviews["first"]
    reviews = reviews.assign(weeks=days / 7, hours=days * 24, rating=ratings)
    movers = reviews[reviews["move"].isin([Move.INCREASE, Move.DECREASE])]
    result = StudyResult(
        sample=sample(reviews),
        figures={
            "score_per_week": slope(reviews, "first", "weeks"),
            "change_per_week": slope(reviews, "change", "weeks", within=["level"]),
            "hours_raised_less_lowered": slope(movers, "hours", "rose"),
        },
        limits="This cannot tell whether haste changes a rating, or easy verdicts are simply "
        "written first.",
        at_acl="Early reviews had slightly lower ratings, and those later raised came about 20 "
        "hours before those later lowered.",
    )
    result.add_test(
        "whether late reviews rate differently",
        "a review posted a week later differs by {score_per_week} points.",
        test="score_per_week",
        above="Later reviews rate higher",
        below="Later reviews rate lower",
        unclear="Early and late reviews show no clear difference in rating",
    )
    if reviews["change"].notna().any():
        result.add_test(
            "whether late reviews change differently",
            "from the same first rating, each week later adds {change_per_week} points to the "
            "change.",
            test="change_per_week",
            above="Later reviews gain more in the rebuttal",
            below="Later reviews gain less in the rebuttal",
            unclear="Timing makes no clear difference to the change",
        )
        result.add_test(
            "whether raised reviews came earlier than lowered ones",
            "the difference is {hours_raised_less_lowered} hours.",
            test="hours_raised_less_lowered",
            above="Reviews that were later raised came after those later lowered",
            below="Reviews that were later raised came before those later lowered",
            unclear="Reviews later raised and later lowered show no clear difference in time",
        )
    result.add_table(
        "timing",
        "Reviews by when they were posted",
        ["Days after the median review", "Reviews", "Mean first score", "Later raised"],
        [
            (str(band), count(group), mean(group, "rating"), share(group, "rose"))
            for band, group in reviews.groupby(bands, observed=False)
        ],
        Chart("bars", "Reviews", ("Reviews",)),
        labels="steps",
    )
    return result
