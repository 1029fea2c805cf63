"""Studies of how scores moved during the rebuttal, and what goes with a rise or a fall."""

from functools import partial

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit

from ...core.predictions import Integers, Move
from .estimation import Coefficient, count, mean, revealing, sample, share, unusual
from .frames import MOVES, QUALITIES, CycleFrames, other_answers
from .results import (
    MIN_SUPPORT,
    Cell,
    Chart,
    Estimate,
    LeftOut,
    MissingDataError,
    StudyFinding,
    StudyResult,
    StudyTable,
    TestWording,
)

_CHANGES_AT_ACL = {
    Move.INCREASE: ("6.3%", "49.8%"),
    Move.KEEP: ("87.3%", "22.8%"),
    Move.DECREASE: ("6.4%", "7.2%"),
}
# Where a public version must withhold one of these counts, it keeps the earlier ones.
_BY_INTEREST = (Move.INCREASE, Move.DECREASE, Move.KEEP)
_AS_SHARES = [
    StudyFinding(
        "what share rose", "Reviewers raised {increase_share} of their scores.", headline=True
    ),
    StudyFinding("what share fell", "They lowered {decrease_share}.", headline=True),
]


def study_moves(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.compared()
    papers = {move: _papers_with(cycle, move) for move in MOVES}
    accepted = {move: share(papers[move], "accepted") for move in MOVES}
    shares = {move: share(reviews.assign(hit=reviews["move"] == move), "hit") for move in MOVES}
    counts = {move: count(reviews, reviews["move"] == move) for move in _BY_INTEREST}
    outcomes = StudyTable(
        "score_changes",
        "What became of the scores",
        ["Score", "Reviews", "Share", "Mean change", "Share at ACL 2018"],
        [
            [
                label,
                counts[move],
                shares[move],
                "" if move is Move.KEEP else mean(reviews[reviews["move"] == move], "change"),
                _CHANGES_AT_ACL[move][0],
            ]
            for move, label in MOVES.items()
        ],
        Chart("rows", "Share of reviews", ("Share",)),
    )
    acceptance = StudyTable(
        "acceptance_by_change",
        "What became of the submissions",
        ["Scores", "Submissions", "Accepted", "Accepted at ACL 2018"],
        [
            [label, count(papers[move]), accepted[move], _CHANGES_AT_ACL[move][1]]
            for move, label in zip(MOVES, ("Any raised", "All kept", "Any lowered"), strict=True)
        ],
        Chart("dots", "Share accepted", ("Accepted",)),
        note="A submission with both a rise and a fall is in both rows. “All kept” needs "
        "all its earlier scores to be known.",
    )
    findings = [
        StudyFinding(
            "how many scores changed",
            "Of the scores, {increase} rose in the rebuttal, {decrease} fell and {keep} stayed.",
        ),
        StudyFinding(
            "how far scores moved", "On balance the mean score changed by {mean_change} points."
        ),
    ]
    if unknown := LeftOut(count(cycle.reviews, cycle.reviews["change"].isna()).cases):
        text = "For {unknown} more the change is unknown."
        findings.insert(1, StudyFinding("how many changes are unknown", text))
        if counts[Move.KEEP] == len(reviews):
            # Often only the reviews that nobody edited are known, and those can't have moved.
            text = "Whether any score moved is unknown. All {keep} with an earlier score stayed."
            findings[0] = StudyFinding("how many scores changed", text)
            del findings[-1]
    if counts[Move.KEEP] < len(reviews):
        findings += _AS_SHARES
    is_decided = reviews["accepted"].notna().any()
    if is_decided:
        text = (
            "Of submissions with a raised score {accepted_after_rise} were accepted, "
            "against {accepted_after_none} of those whose scores all stayed."
        )
        findings.append(
            StudyFinding("whether a raised score went with acceptance", text, headline=True)
        )
    return StudyResult(
        sample=sample(reviews),
        figures={
            **{str(move): number for move, number in counts.items()},
            "unknown": unknown,
            "increase_share": shares[Move.INCREASE],
            "decrease_share": shares[Move.DECREASE],
            "mean_change": revealing(mean(reviews, "change"), *counts.values()),
            "accepted_after_rise": accepted[Move.INCREASE],
            "accepted_after_none": accepted[Move.KEEP],
        },
        findings=findings,
        tables=[outcomes, acceptance] if is_decided else [outcomes],
        limits="That a rise caused an acceptance: promising submissions are likelier to get both. "
        "A review without an earlier score counts as unknown, not as kept.",
    )


def _papers_with(cycle: CycleFrames, move: Move) -> pd.DataFrame:
    """Select the papers with any rise, with any fall, or whose scores are all known to be kept."""
    reviews = cycle.reviews.dropna(subset="score")
    hits = (reviews["move"] == move).groupby(reviews["paper"])
    chosen = hits.all() if move is Move.KEEP else hits.any()
    return cycle.papers[cycle.papers["paper"].isin(chosen.index[chosen])]


def study_change_matrix(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.compared()
    # Banded together, so that rows and columns are the same.
    bands = cycle.bands(pd.concat([reviews["before"], reviews["score"]]))
    old, new = bands.iloc[: len(reviews)], bands.iloc[len(reviews) :]
    labels = [str(label) for label in bands.cat.categories]
    # Steps of the scale itself, since one band of a fine scale spans many.
    steps = abs(_places(cycle, reviews["score"]) - _places(cycle, reviews["before"]))
    movers = reviews.assign(one_step=steps <= 1)[reviews["change"] != 0]
    rows: list[list[Cell]] = [
        [was, *(count(reviews, (old == was) & (new == now)) for now in labels)] for was in labels
    ]
    return StudyResult(
        sample=sample(reviews),
        figures={"one_step": share(movers, "one_step")},
        findings=[
            StudyFinding(
                "how large the changes were",
                "Of the scores that changed, {one_step} went no further than the next step.",
            )
        ],
        tables=[
            StudyTable(
                "before_after",
                "Reviews by their score before (rows) and after (columns)",
                ["Before", *labels],
                rows,
                Chart("grid", "Score after the rebuttal", tuple(labels)),
                chart_only=True,
            )
        ],
        limits="A score that moved and came back.",
        at_acl="Changes were mostly of one point, and mostly between the borderline scores.",
    )


def _places(cycle: CycleFrames, scores: "pd.Series[float]") -> Integers:
    scale = cycle.venue.scale
    return np.searchsorted(scale.values, scale.direction * scores - 1e-9)


def study_other_scores(cycle: CycleFrames) -> StudyResult:
    changes = _other_changes(cycle)
    if changes.empty:
        raise MissingDataError("It needs aspect or confidence scores from before the rebuttal.")
    changes = changes.assign(changed=changes["shift"] != 0)
    rows: list[list[Cell]] = [
        [
            str(name),
            count(group),
            count(group, group["shift"] > 0),
            count(group, group["shift"] < 0),
            share(group, "changed"),
        ]
        for name, group in changes.groupby("name", sort=False)
    ]
    reviews = changes.groupby(["paper", "submission_id", "case"])["changed"].any().reset_index()
    return StudyResult(
        sample=sample(reviews),
        figures={"changed": share(reviews, "changed")},
        findings=[
            StudyFinding(
                "how often other scores changed",
                "Of the reviews, {changed} changed a score other than the overall one.",
            )
        ],
        tables=[
            StudyTable(
                "other_changes",
                "Changes by question",
                ["Question", "Reviews", "Up", "Down", "Changed"],
                rows,
                Chart("dots", "Share of reviews that changed it", ("Changed",)),
            )
        ],
        limits="Whether reviewers changed their minds and didn't trouble to update these scores.",
        at_acl="5% of reviews changed an aspect score, and 1% their confidence.",
    )


def _other_changes(cycle: CycleFrames) -> pd.DataFrame:
    rows = []
    keys = cycle.reviews[["paper", "submission_id", "case"]]
    for key, thread in zip(keys.itertuples(index=False), cycle.venue.threads(), strict=True):
        if thread.earlier is None:
            continue
        old, new = other_answers(thread.earlier), other_answers(thread.review)
        rows += [(*key, name, new[name] - old[name]) for name in new if name in old]
    return pd.DataFrame(rows, columns=[*keys.columns, "name", "shift"])


# What goes with a rise or a fall, all else equal (Gao et al., Tables 9 and 10).
#
# The paper's multinomial model is fitted as two logistic ones, each against the kept scores, so
# that rises can be studied where falls are too few.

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
    """List the papers that began as borderline. Final scores would select on the outcome."""
    papers = cycle.reviews.groupby(["paper", "track"])["before"].mean().dropna().reset_index()
    return [
        paper
        for paper, track, score in papers.itertuples(index=False)
        if (line := cycle.track_thresholds[track].decided_line)
        if line.is_borderline(line.direction * score)
    ]


def _weights(reviews: pd.DataFrame, outcome: str, features: list[str]) -> dict[str, Estimate]:
    """Estimate each feature's log-odds for a standard deviation. Too few cases give none."""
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
    """Return a logistic fit's weights and errors, or None if the outcomes are separated."""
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
