"""The statistics that the studies share. All of them treat a paper's reviews as one cluster.

Each takes a frame with a `paper` column, leaves out rows with a gap, and gives None for "too few to
tell".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
import pandas as pd
from scipy import sparse, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.sandwich_covariance import cov_cluster, cov_cluster_2groups

from ...core.predictions import Floats
from .results import LEVEL, MIN_SUPPORT, CaseCount, Cell, Estimate, MissingDataError, Share

_TOLERANCE = 1e-9

Statistic = Callable[[pd.DataFrame], "pd.Series[float]"]


@dataclass(frozen=True, slots=True)
class Coefficient:
    """A regression's coefficient, with its standard error and degrees of freedom."""

    value: float
    error: float
    freedom: float
    support: int

    @property
    def p(self) -> float:
        return float(2 * stats.t.sf(abs(self.value) / self.error, self.freedom))

    def estimate(self, *, tested: bool, percent: bool = False, level: float = LEVEL) -> Estimate:
        reach = float(stats.t.isf(level / 2, self.freedom)) * self.error
        low, high = self.value - reach, self.value + reach
        return Estimate(self.value, self.support, low, high, self.p if tested else None, percent)


def require(frame: pd.DataFrame, need: str) -> pd.DataFrame:
    """Return the frame. If it is empty, end the study with `need` as the reason."""
    if frame.empty:
        raise MissingDataError(need)
    return frame


def count(frame: pd.DataFrame, where: "pd.Series[bool] | None" = None) -> CaseCount:
    """Count the frame's rows, or those `where` a condition holds. It may cover more rows."""
    return CaseCount((frame["case"] if where is None else frame["case"][where]).to_numpy())


def count_submissions(reviews: pd.DataFrame) -> CaseCount:
    return CaseCount.of(reviews["submission_id"].unique())


def sample(reviews: pd.DataFrame) -> dict[str, Cell]:
    return {"reviews": count(reviews), "submissions": count_submissions(reviews)}


def share(frame: pd.DataFrame, where: "str | pd.Series[bool]") -> Share | None:
    """Return the share of the frame's rows `where` a condition holds, or a column is true or 1."""
    is_hit = frame[where] if isinstance(where, str) else where
    known = frame[["paper", "case"]].assign(hit=is_hit.reindex(frame.index).astype(float)).dropna()
    if known["paper"].nunique() < MIN_SUPPORT:
        return None
    hits, total = count(known, known["hit"] == 1), count(known)
    gaps = known["hit"] - hits / total
    clustered = (gaps.groupby(known["paper"]).sum() ** 2).sum()
    return Share(hits, total, max(float(clustered / max((gaps**2).sum(), _TOLERANCE)), 1.0))


def mean(frame: pd.DataFrame, column: str) -> Estimate | None:
    terms = frame[["paper"]].assign(total=frame[column], n=1)
    found = jackknife(terms, lambda sums: sums["total"] / sums["n"])
    found = resting_on(found, count_uncommon(frame[column].dropna()))
    return revealing(found, count(frame, frame[column].notna()))


def resting_on(estimate: Estimate | None, cases: int) -> Estimate | None:
    """Lower the estimate's support to `cases`, so that it is withheld if those are too few."""
    return estimate and replace(estimate, support=min(estimate.support, cases))


def revealing(estimate: Estimate | None, *counts: CaseCount) -> Estimate | None:
    """Note that `counts` can be worked out from the estimate, so that it is withheld with them."""
    return estimate and replace(estimate, reveals=(*estimate.reveals, *counts))


def correlation(frame: pd.DataFrame, first: str, second: str) -> Estimate | None:
    """Estimate Pearson's correlation between two columns."""
    x, y = frame[first] - frame[first].mean(), frame[second] - frame[second].mean()
    terms = frame[["paper"]].assign(n=1, x=x, y=y, xx=x * x, yy=y * y, xy=x * y)

    def pearson(s: pd.DataFrame) -> "pd.Series[float]":
        spreads = (s["xx"] - s["x"] ** 2 / s["n"]) * (s["yy"] - s["y"] ** 2 / s["n"])
        return (s["xy"] - s["x"] * s["y"] / s["n"]) / spreads.where(spreads > _TOLERANCE) ** 0.5

    return jackknife(terms, pearson, bounds=(-1, 1))


def jackknife(
    terms: pd.DataFrame,
    statistic: Statistic,
    *,
    bounds: tuple[float, float] = (-inf, inf),
    percent: bool = False,
) -> Estimate | None:
    """Compute a statistic of the column sums, with an interval from leaving each paper out.

    `statistic` is given many rows of sums at once, and returns a value for each.
    """
    by_paper = terms.dropna().groupby("paper").sum().astype(float)
    papers = len(by_paper)
    if papers < MIN_SUPPORT:
        return None
    totals = by_paper.sum()
    with np.errstate(all="ignore"):
        value = float(statistic(totals.to_frame().T).iloc[0])
        replicates = statistic(totals - by_paper).to_numpy()
    if not np.isfinite([value, *replicates]).all():
        return None
    reach = float(stats.t.isf(LEVEL / 2, papers - 1) * replicates.std() * (papers - 1) ** 0.5)
    low, value, high = np.clip([value - reach, value, value + reach], *bounds).tolist()
    return Estimate(value, papers, low, high, percent=percent)


def slope(
    frame: pd.DataFrame,
    outcome: str,
    predictor: str,
    *,
    adjust: Sequence[str] = (),
    within: Sequence[str] = (),
    percent: bool = False,
) -> Estimate | None:
    """Estimate the coefficient of `predictor`. For a yes or no, it is a difference of means."""
    found = regress(frame, outcome, predictor, adjust=adjust, within=within)
    return found.estimate(tested=True, percent=percent) if found else None


def regress(
    frame: pd.DataFrame,
    outcome: str,
    predictor: str,
    *,
    adjust: Sequence[str] = (),
    within: Sequence[str] = (),
    instrument: str | None = None,
    second_cluster: str | None = None,
) -> Coefficient | None:
    """Fit least squares, controlling for the numbers `adjust` and the categories `within`.

    With an `instrument` it is two-stage least squares.
    """
    main = [outcome, predictor, instrument or predictor]
    clusters = ["paper", second_cluster] if second_cluster else ["paper"]
    frame = frame.dropna(subset=[*main, *adjust, *within, *clusters])
    support = min(
        *(int(frame[cluster].nunique()) for cluster in clusters),
        *(count_uncommon(frame[column]) for column in main),
    )
    if support < MIN_SUPPORT:
        return None
    residuals, controls = _partial_out(frame, main, adjust, within)
    y, x, z = residuals.T
    freedom = len(frame) - controls - 1
    if freedom < MIN_SUPPORT or abs(z @ x) < _TOLERANCE or z @ z < _TOLERANCE:
        return None
    value = float(z @ y / (z @ x))
    # The second stage has the first's fitted values as its design, but the real ones' residuals.
    fitted = z * (z @ x) / (z @ z)
    groups = [pd.factorize(frame[cluster])[0] for cluster in clusters]
    variance = _variance(y - value * (x - fitted), fitted, groups) * (len(frame) - 1) / freedom
    if variance < _TOLERANCE**2:
        return None
    cluster_freedom = min(_effective_clusters(fitted, group) for group in groups)
    return Coefficient(value, variance**0.5, cluster_freedom, support)


def count_uncommon(values: "pd.Series[float]") -> int:
    """Count the values that differ from the commonest one.

    A thousand reviews of which three changed are three cases of a change, and not a thousand.
    """
    return len(values) - int(values.round(9).value_counts().to_numpy().max(initial=0))


def _partial_out(
    frame: pd.DataFrame, columns: Sequence[str], adjust: Sequence[str], within: Sequence[str]
) -> tuple[Floats, int]:
    """Return the residuals of `columns` after the controls, and the rank of the controls.

    The design matrix is sparse, since a venue can have hundreds of tracks.
    """
    rows, ones = np.arange(len(frame)), np.ones(len(frame))
    numbers = np.column_stack([ones, frame[list(adjust)].to_numpy(float)])
    dummies = [sparse.csr_array((ones, (rows, pd.factorize(frame[name])[0]))) for name in within]
    controls = sparse.hstack([sparse.csr_array(numbers), *dummies], format="csr")
    targets = frame[list(columns)].to_numpy(float)
    weights, _, rank, _ = np.linalg.lstsq(
        (controls.T @ controls).toarray(), controls.T @ targets, rcond=1e-12
    )
    return targets - controls @ weights, int(rank)


def _variance(outcome: Floats, predictor: Floats, groups: Sequence[np.ndarray]) -> float:
    """Return the largest of the slope's plain and clustered variances.

    A clustered one alone is far too small when, say, nobody in a small track happened to move.
    """
    fit = OLS(outcome, predictor).fit()
    clustered = (
        cov_cluster_2groups(fit, *groups) if len(groups) > 1 else [cov_cluster(fit, *groups)]
    )
    return max(float(np.squeeze(variance)) for variance in (fit.cov_params(), *clustered))


def _effective_clusters(predictor: Floats, clusters: np.ndarray) -> float:
    """Return Satterthwaite's degrees of freedom, which are few if a few clusters dominate."""
    weights = np.bincount(clusters, predictor**2)
    return max(float(weights.sum() ** 2 / (weights**2).sum()) - 1, 1.0)
