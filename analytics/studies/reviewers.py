"""How far reviewers agree, and how often another panel would have decided otherwise."""

import pandas as pd
from scipy import special, stats

from .estimation import jackknife, sample
from .frames import CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell, Estimate

_LABELS = {
    "alpha": "Krippendorff's alpha",
    "icc_one": "ICC of one score",
    "icc_mean": "ICC of the mean score",
}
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
    rows: list[list[Cell]] = [
        [label, *(measures[time][key] for time in times)] for key, label in _LABELS.items()
    ]
    when = " before the rebuttal" if has_earlier else ""
    alphas = {_WHEN[column]: measures[time]["alpha"] for time, column in times.items()}
    return StudyResult(
        sample=sample(reviews),
        figures={**measures[first], "flip_share": flips, **alphas},
        findings=[
            StudyFinding(
                "how far reviewers agree",
                f"Agreement between reviewers{when} was {{alpha}} by Krippendorff's alpha, on "
                "which 0 is chance and 1 is unanimity.",
                headline=True,
            ),
            StudyFinding(
                "how many decisions another panel would reverse",
                f"Going by scores alone{when}, another panel would reverse {{flip_share}} of the "
                "decisions.",
                headline=True,
            ),
        ],
        tables=[
            StudyTable(
                "agreement",
                "Agreement between reviewers",
                ["Measure", *times],
                rows,
                Chart("dots", "0 is chance and 1 is unanimity", tuple(times), reference=0),
                note="The intraclass correlation (ICC) is the share of the variance that is due to "
                "the submission, and not to who reviewed it.",
            )
        ],
        limits="Whether reviewers are right, or what chairs add. The reversals come from a normal "
        "model in which the best mean scores are accepted."
        + ("" if has_earlier else " Scores given after a discussion overstate the agreement."),
    )


def _terms(reviews: pd.DataFrame, column: str) -> pd.DataFrame:
    """By paper, the sums of a one-way analysis of variance."""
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
    """With the interval metric."""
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
    """The chance that two normal means, correlated as the ICC says, straddle the line."""
    similarity = _icc_mean(s).clip(0, 1)
    slant = ((1 - similarity) / (1 + similarity)) ** 0.5
    return pd.Series(4 * special.owens_t(stats.norm.isf(accept_rate), slant))


def _accept_rate(cycle: CycleFrames) -> float:
    """The real one, once most decisions are in."""
    accepted = cycle.papers["accepted"]
    if accepted.notna().mean() > 0.5 and accepted.nunique() > 1:
        return float(accepted.mean())
    return cycle.venue.accept_rate
