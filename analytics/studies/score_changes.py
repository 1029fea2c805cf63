"""Studies of how scores moved during the rebuttal, and what goes with a rise or a fall."""

from functools import partial

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit

from ...core.predictions import Integers, Move
from .estimation import Coefficient, count, count_uncommon, mean, require, revealing, sample, share
from .frames import MOVES, QUALITIES, CycleFrames, other_answers
from .results import MIN_SUPPORT, Chart, Estimate, LeftOutCount, StudyResult

_CHANGES_AT_ACL = {Move.INCREASE: "6.3%", Move.KEEP: "87.3%", Move.DECREASE: "6.4%"}
_ACCEPTED_AT_ACL = {Move.INCREASE: "49.8%", Move.KEEP: "22.8%", Move.DECREASE: "7.2%"}
# Where a public version must withhold one of these counts, it keeps the earlier ones.
_BY_INTEREST = (Move.INCREASE, Move.DECREASE, Move.KEEP)


def study_moves(cycle: CycleFrames) -> StudyResult:
    """Count the scores that rose, fell and stayed, and tell what became of their submissions."""
    reviews = cycle.compared()
    counts = {str(move): count(reviews, reviews["move"] == move) for move in _BY_INTEREST}
    shares = {move: share(reviews, reviews["move"] == move) for move in MOVES}
    unknown = LeftOutCount(count(cycle.reviews, cycle.reviews["change"].isna()).cases)
    papers = {move: _papers_with(cycle, move) for move in MOVES}
    accepted = {move: share(papers[move], "accepted") for move in MOVES}
    result = StudyResult(
        sample=sample(reviews),
        figures={
            **counts,
            "unknown": unknown,
            "increase_share": shares[Move.INCREASE],
            "decrease_share": shares[Move.DECREASE],
            "mean_change": revealing(mean(reviews, "change"), *counts.values()),
            "accepted_after_rise": accepted[Move.INCREASE],
            "accepted_after_none": accepted[Move.KEEP],
        },
        limits="This does not show that a rise caused an acceptance: promising submissions are "
        "likelier to get both. A review without an earlier rating counts as unknown, not as kept.",
    )
    _add_findings_on_moves(result, has_moves=counts[Move.KEEP] < len(reviews))
    means = {move: mean(reviews[reviews["move"] == move], "change") for move in MOVES}
    result.add_table(
        "score_changes",
        "What became of the ratings",
        ["Score", "Reviews", "Share", "Mean change", "Share at ACL 2018"],
        [
            (label, counts[m], shares[m], "" if m is Move.KEEP else means[m], _CHANGES_AT_ACL[m])
            for m, label in MOVES.items()
        ],
        Chart("rows", "Share of reviews", ("Share",)),
    )
    if reviews["accepted"].notna().any():
        result.add_finding(
            "whether a raised rating went with acceptance",
            "Of submissions with a raised rating {accepted_after_rise} were accepted, against "
            "{accepted_after_none} of those whose ratings all stayed.",
            headline=True,
        )
        labels = {Move.INCREASE: "Any raised", Move.KEEP: "All kept", Move.DECREASE: "Any lowered"}
        result.add_table(
            "acceptance_by_change",
            "What became of the submissions",
            ["Scores", "Submissions", "Accepted", "Accepted at ACL 2018"],
            [(labels[m], count(papers[m]), accepted[m], _ACCEPTED_AT_ACL[m]) for m in MOVES],
            Chart("dots", "Share accepted", ("Accepted",)),
            note="A submission with both a rise and a fall is in both rows. “All kept” needs all "
            "its earlier ratings to be known.",
        )
    return result


def _add_findings_on_moves(result: StudyResult, *, has_moves: bool) -> None:
    has_unknown = result.figures["unknown"] != 0
    # Often only the reviews that nobody edited are known, and those can't have moved.
    can_tell = has_moves or not has_unknown
    result.add_finding(
        "how many ratings changed",
        "In the rebuttal, {increase} of the ratings rose, {decrease} fell and {keep} stayed."
        if can_tell
        else "Whether any rating moved is unknown. All {keep} with an earlier rating stayed.",
    )
    if has_unknown:
        text = "For {unknown} more the change is unknown."
        result.add_finding("how many changes are unknown", text)
    if can_tell:
        text = "On balance the mean rating changed by {mean_change} points."
        result.add_finding("how far ratings moved", text)
    if has_moves:
        text = "Reviewers raised {increase_share} of their ratings."
        result.add_finding("what share rose", text, headline=True)
        result.add_finding("what share fell", "They lowered {decrease_share}.", headline=True)


def _papers_with(cycle: CycleFrames, move: Move) -> pd.DataFrame:
    """Select the papers with any rise, with any fall, or whose scores are all known to be kept."""
    reviews = cycle.reviews.dropna(subset="score")
    hits = (reviews["move"] == move).groupby(reviews["paper"])
    chosen = hits.all() if move is Move.KEEP else hits.any()
    return cycle.papers[cycle.papers["paper"].isin(chosen.index[chosen])]


def study_change_matrix(cycle: CycleFrames) -> StudyResult:
    """Count the reviews by their score before and after the rebuttal."""
    reviews = cycle.compared()
    # Banded together, so that rows and columns are the same.
    bands = cycle.bands(pd.concat([reviews["before"], reviews["score"]]))
    old, new = bands.iloc[: len(reviews)], bands.iloc[len(reviews) :]
    labels = [str(label) for label in bands.cat.categories]
    # Steps of the scale itself, since one band of a fine scale spans many.
    steps = abs(_places(cycle, reviews["score"]) - _places(cycle, reviews["before"]))
    movers = reviews.assign(one_step=steps <= 1)[reviews["change"] != 0]
    result = StudyResult(
        sample=sample(reviews),
        figures={"one_step": share(movers, "one_step")},
        limits="A rating that moved and came back counts as kept.",
        at_acl="Changes were mostly of one point, and mostly between the borderline ratings.",
    )
    text = "Of the ratings that changed, {one_step} went no further than the next step."
    result.add_finding("how large the changes were", text)
    result.add_table(
        "before_after",
        "Reviews by their rating before (rows) and after (columns)",
        ["Before", *labels],
        [[was, *(count(reviews, (old == was) & (new == now)) for now in labels)] for was in labels],
        Chart("grid", "Rating after the rebuttal"),
        chart_only=True,
    )
    return result


def _places(cycle: CycleFrames, scores: "pd.Series[float]") -> Integers:
    """Return each score's position among the values of the scale."""
    scale = cycle.venue.scale
    return np.searchsorted(scale.values, scale.direction * scores - 1e-9)


def study_other_scores(cycle: CycleFrames) -> StudyResult:
    """Count the changes of aspect scores and of confidence during the rebuttal."""
    changes = _other_changes(cycle)
    require(changes, "It needs aspect or confidence scores from before the rebuttal.")
    changes = changes.assign(changed=changes["shift"] != 0)
    reviews = changes.groupby(["paper", "submission_id", "case"])["changed"].any().reset_index()
    result = StudyResult(
        sample=sample(reviews),
        figures={"changed": share(reviews, "changed")},
        limits="Reviewers may have changed their minds without troubling to update these scores.",
        at_acl="There, 5% of reviews changed an aspect score, and 1% their confidence.",
    )
    text = "{changed} of the reviews changed a score other than the rating."
    result.add_finding("how often other scores changed", text)
    rows = []
    for name, group in changes.groupby("name", sort=False):
        up, down = count(group, group["shift"] > 0), count(group, group["shift"] < 0)
        rows.append((str(name), count(group), up, down, share(group, "changed")))
    columns = ["Question", "Reviews", "Up", "Down", "Changed"]
    chart = Chart("dots", "Share of reviews that changed it", ("Changed",))
    result.add_table("other_changes", "Changes by question", columns, rows, chart)
    return result


def _other_changes(cycle: CycleFrames) -> pd.DataFrame:
    """Return a row for each aspect score or confidence whose earlier value is known."""
    rows = []
    keys = cycle.reviews[["paper", "submission_id", "case"]]
    for key, thread in zip(keys.itertuples(index=False), cycle.venue.threads(), strict=True):
        if thread.earlier is None:
            continue
        old, new = other_answers(thread.earlier), other_answers(thread.review)
        rows += [(*key, name, new[name] - old[name]) for name in new if name in old]
    return pd.DataFrame(rows, columns=[*keys.columns, "name", "shift"])


_CASES_PER_FEATURE = 5
_LABELS = {
    "gap": "Co-reviewers' mean minus own rating",
    "above_lowest": "Own rating minus the lowest other",
    "before": "Own rating",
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
    """Find what goes with a rise or a fall, all else equal, as Gao et al. do in Tables 9 and 10.

    Their multinomial model is fitted as two logistic ones, each against the kept scores, so that
    rises can be studied where falls are too few.
    """
    reviews, features = _design(cycle)
    borderline = reviews[reviews["paper"].isin(_borderline_papers(cycle))]
    result = StudyResult(
        sample=sample(reviews) | {"borderline reviews": count(borderline)},
        figures={},
        limits="These are associations, and not causes. The features about ratings overlap, so "
        "read their weights together. Where there are responses, only reviews that got one are "
        "counted.",
        at_acl="The gap to the co-reviewers outweighed everything about the response, which "
        "mattered more for borderline papers. That study's sample was balanced and its features "
        "differ a little, so compare signs and order only.",
    )
    _add_drivers(result, "all", reviews, features)
    # Borderline papers have about the same mean, so the own score there says what the gap says.
    _add_drivers(result, "borderline", borderline, [name for name in features if name != "before"])
    return result


def _add_drivers(result: StudyResult, key: str, reviews: pd.DataFrame, features: list[str]) -> None:
    rises = _weights(reviews[reviews["fell"] == 0], "rose", features)
    falls = _weights(reviews[reviews["rose"] == 0], "fell", features)
    strongest = max(rises, key=lambda name: abs(rises[name].value), default="")
    result.figures[f"strongest_{key}"] = _LABELS[strongest].lower() if strongest else None
    result.figures[f"weight_{key}"] = rises.get(strongest)
    result.add_test(
        f"what goes with a rise among {key} submissions",
        f"the largest weight is that of “{{strongest_{key}}}”, at {{weight_{key}}}.",
        test=f"weight_{key}",
        above=f"Among {key} submissions a rise is partly predictable",
        below=f"Among {key} submissions a rise is partly predictable",
        unclear=f"Among {key} submissions no feature clearly leads",
    )
    at_acl = _DRIVERS_AT_ACL[key]
    result.add_table(
        f"drivers_{key}",
        f"Weights among {key} submissions",
        ["Feature", "For a rise", "For a fall", "ACL 2018 (rise, fall)"],
        [(_LABELS[f], rises.get(f), falls.get(f), at_acl.get(f, "")) for f in features],
        Chart("dots", "Log-odds for each standard deviation", ("For a rise", "For a fall"), 0),
    )


def _design(cycle: CycleFrames) -> tuple[pd.DataFrame, list[str]]:
    """Return the features that vary at this venue, and the reviews that have them all."""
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
    cases = min(count_uncommon(reviews[outcome]), int(reviews["paper"].nunique()))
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
    found = {
        name: Coefficient(float(weights[name]), float(errors[name]), cases - 1, cases)
        for name in design.columns.drop("intercept")
    }
    return {name: coefficient.estimate(tested=True) for name, coefficient in found.items()}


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
