"""What goes with a rise or a fall, all else equal (Gao et al., Tables 9 and 10).

The paper's multinomial model is fitted as two logistic ones, each against the kept scores, so that
rises can be studied where falls are too few.
"""

from functools import partial

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit

from .estimation import Coefficient, count, sample, unusual
from .frames import CycleFrames
from .frames_text_findings import QUALITIES
from .results import Chart, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import MIN_SUPPORT, Cell, Estimate

_CASES_PER_FEATURE = 5
_LABELS = {
    "gap": "Co-reviewers' mean, less own score",
    "above_lowest": "Own score, less the lowest other",
    "before": "Own score",
    "log_words": "Length of the response",
    **{quality: f"{quality.capitalize()} of the response" for quality in QUALITIES},
}
# The paper's weights for a rise and a fall, less that for a kept score, where it has the feature.
_DRIVERS_AT_ACL = {
    "all": {
        "gap": "0.82, −1.49",
        "above_lowest": "−0.57, 0.00",
        "similarity": "0.14, 0.22",
        "specificity": "0.22, −0.16",
        "politeness": "0.17, −0.18",
        "convincingness": "−0.12, −0.46",
    },
    "borderline": {
        "gap": "0.68, −1.20",
        "above_lowest": "−0.55, 0.01",
        "similarity": "0.27, −0.11",
        "specificity": "0.46, 0.05",
        "politeness": "−0.16, −0.37",
        "convincingness": "0.15, −0.05",
    },
}


def study_drivers(cycle: CycleFrames) -> StudyResult:
    reviews, all_features = _design(cycle)
    borderline = reviews[reviews["paper"].isin(_borderline_papers(cycle))]
    figures: dict[str, Cell] = {}
    findings, tables = [], []
    # Borderline papers have about the same mean, so the own score there says what the gap says.
    groups = {
        "all": (reviews, all_features),
        "borderline": (borderline, [name for name in all_features if name != "before"]),
    }
    for key, (group, features) in groups.items():
        rises = _weights(group[group["fell"] == 0], "rose", features)
        falls = _weights(group[group["rose"] == 0], "fell", features)
        tables.append(_table(key, features, rises, falls))
        strongest = max(rises, key=lambda name: abs(rises[name].value), default="")
        figures[f"strongest_{key}"] = _LABELS[strongest].lower() if strongest else None
        figures[f"weight_{key}"] = rises.get(strongest)
        findings.append(_finding(key))
    return StudyResult(
        sample=sample(reviews) | {"borderline reviews": count(borderline)},
        figures=figures,
        findings=findings,
        tables=tables,
        limits="Causes. The score features overlap, so read their weights together. Where "
        "there are responses, only reviews that got one are counted.",
        at_acl="The gap to the co-reviewers outweighed everything about the response, which "
        "mattered more for borderline papers. Its sample was balanced and its features differ "
        "a little, so compare signs and order only.",
    )


def _design(cycle: CycleFrames) -> tuple[pd.DataFrame, list[str]]:
    reviews = cycle.with_peers()
    words = reviews["response_words"]
    reviews = reviews.assign(
        above_lowest=-cycle.pairs.groupby("row")["gap"].min(), log_words=np.log(words[words > 0])
    )
    features = [name for name in _LABELS if reviews[name].nunique() > 1]
    # With two reviews a paper, the lowest other score is the co-reviewers' mean.
    if np.allclose(reviews["above_lowest"], -reviews["gap"]):
        features = [name for name in features if name != "above_lowest"]
    return reviews.dropna(subset=features), features


def _borderline_papers(cycle: CycleFrames) -> list[int]:
    """By their earlier scores, since choosing by the later ones would select on the outcome."""
    papers = cycle.reviews.groupby(["paper", "track"])["before"].mean().dropna().reset_index()
    return [
        paper
        for paper, track, score in papers.itertuples(index=False)
        if (line := cycle.track_thresholds[track].decided_line)
        if line.is_borderline(line.direction * score)
    ]


def _weights(reviews: pd.DataFrame, outcome: str, features: list[str]) -> dict[str, Estimate]:
    """Log-odds for each standard deviation. Empty where the cases are too few for a sound fit."""
    cases = min(unusual(reviews[outcome]), int(reviews["paper"].nunique()))
    if not features or cases < max(MIN_SUPPORT, _CASES_PER_FEATURE * len(features)):
        return {}
    design = reviews[features].apply(lambda column: (column - column.mean()) / column.std())
    design = design.dropna(axis="columns").assign(intercept=1.0)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return {}
    fit = _fit_logit(reviews[outcome], design, reviews["paper"])
    if fit is None:
        return {}
    weights, errors = fit
    return {
        name: Coefficient(float(weights[name]), float(errors[name]), cases - 1, cases).estimate(
            tested=True
        )
        for name in design.columns.drop("intercept")
    }


def _fit_logit(
    outcomes: "pd.Series[float]", design: pd.DataFrame, papers: "pd.Series[int]"
) -> tuple["pd.Series[float]", "pd.Series[float]"] | None:
    """The weights and their errors, or None where the features separate the outcomes."""
    # The result is checked below, so the fit need not warn. Its own callback does nothing else.
    fit = partial(
        Logit(outcomes, design).fit, disp=False, warn_convergence=False, callback=lambda _: None
    )
    groups = {"groups": pd.factorize(papers)[0]}
    try:
        with np.errstate(all="ignore"):
            plain = fit()
            if not plain.mle_retvals["converged"] or np.allclose(plain.predict(), outcomes):
                return None
            clustered = fit(plain.params, cov_type="cluster", cov_kwds=groups)
            errors = np.maximum(clustered.bse, plain.bse)
    except np.linalg.LinAlgError:
        return None
    return (clustered.params, errors) if np.isfinite(errors).all() else None


def _table(
    key: str, features: list[str], rises: dict[str, Estimate], falls: dict[str, Estimate]
) -> StudyTable:
    return StudyTable(
        f"drivers_{key}",
        f"Weights among {key} submissions",
        ["Feature", "For a rise", "For a fall", "ACL 2018 (rise, fall)"],
        [
            [_LABELS[f], rises.get(f), falls.get(f), _DRIVERS_AT_ACL[key].get(f, "")]
            for f in features
        ],
        Chart("dots", "Log-odds for each standard deviation", ("For a rise", "For a fall"), 0),
    )


def _finding(key: str) -> StudyFinding:
    clear = f"Among {key} submissions a rise is partly predictable"
    return StudyFinding(
        f"what goes with a rise among {key} submissions",
        f"the largest weight is that of “{{strongest_{key}}}”, at {{weight_{key}}}.",
        TestWording(
            f"weight_{key}", clear, clear, f"Among {key} submissions no feature clearly leads"
        ),
    )
