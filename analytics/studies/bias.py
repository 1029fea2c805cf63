"""Studies of bias in outcomes: whether groups, or some chairs' submissions, fare differently.

Each comparison is made among submissions with the same ratings, so that a group doesn't seem to be
treated worse merely because it was rated lower.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.multitest import multipletests

from ...core.venue import Paper
from ..decisions.chair_differences import DecidedSubmission, compare_chairs, rating_levels
from ..progress.tasks import named_chairs
from .estimation import Coefficient, count, mean, regress
from .frames import CycleFrames
from .results import (
    GROUP_FIGURES,
    LEVEL,
    MIN_SUPPORT,
    CaseCount,
    Cell,
    Chart,
    Estimate,
    MissingDataError,
    Share,
    StudyResult,
)

_MOST_GROUPS = 40
_MOST_CHARTED = 5
_OTHERS, _NOT_GIVEN = "All others", "Not given"
_MEASURES = {
    "acceptance_gap": (
        "Acceptance at the same ratings",
        "was accepted {} often at the same ratings",
    ),
    "rating_gap": ("Ratings", "was rated {} favourably"),
    "rise_gap": ("Rise from the same first ratings", "gained {} in the rebuttal"),
}


def study_tracks(cycle: CycleFrames) -> StudyResult:
    """Compare the tracks, and the primary subject areas."""
    submissions = [paper.submission for paper in cycle.venue.papers]
    columns = {
        "track": {one.id: one.track for one in submissions},
        "subject_area": {one.id: one.subject_areas[0] for one in submissions if one.subject_areas},
    }
    lack = "It needs two or more tracks or subject areas, one with ten rated submissions."
    return _compare_groups(cycle, columns, "tracks", "track or subject area", lack)


def study_groups(cycle: CycleFrames) -> StudyResult:
    """Compare the groups that a chair has supplied."""
    lack = (
        "It needs a table of groups, such as first-time authors or regions, that gives some group "
        "ten rated submissions."
    )
    return _compare_groups(cycle, cycle.groups, "groups", "group", lack)


@dataclass(frozen=True, slots=True, eq=False)
class _Group:
    """The papers that have one value in a column."""

    column: str
    name: str
    papers: pd.DataFrame
    is_mirror: bool
    """Whether it is the rest beside one other group, so that its gaps repeat that group's."""

    @property
    def full_name(self) -> str:
        return f"{self.column.replace('_', ' ')}: {self.name}"


_Gaps = dict[_Group, dict[str, Estimate]]


def _compare_groups(
    cycle: CycleFrames, columns: Mapping[str, Mapping[str, str]], key: str, noun: str, lack: str
) -> StudyResult:
    papers = cycle.papers
    papers = papers.assign(level=rating_levels(papers["score"].to_numpy(), list(papers["scale"])))
    # A withdrawal is the authors' decision, even where the platform records it as a rejection.
    is_active = [cycle.venue.papers[paper].is_active for paper in papers["paper"]]
    papers = papers.assign(chosen=papers["accepted"].where(pd.Series(is_active, dtype=bool)))
    groups = [g for column, values in columns.items() for g in _groups_in(papers, column, values)]
    if not groups:
        raise MissingDataError(lack)
    gaps = _corrected({group: _gaps(group, papers, cycle.reviews) for group in groups})
    result = StudyResult(
        sample={"submissions": count(papers)},
        figures={},
        limits="This can neither prove nor rule out discrimination. Equal ratings don't make equal "
        "papers: chairs also read the reviews, and a group may differ in topic or track. A bias in "
        "the ratings themselves looks just like a difference in quality, and does not show in the "
        "gaps in rise or acceptance.",
        is_corrected=True,
    )
    for measure, (title, verb) in _MEASURES.items():
        ranked = _clearest_first(gaps, measure, with_column=key == "groups")
        name, gap = ranked[0] if ranked else (None, None)
        result.figures.update({f"{measure}_group": name, measure: gap})
        _add_clearest_gap(result, measure, noun, verb, is_clear=bool(gap and gap.is_clear))
        result.add_table(
            f"{key}_{measure}",
            f"{title}: the clearest gaps",
            ["Group", "Gap"],
            ranked[:_MOST_CHARTED],
            Chart("dots", "Gap to all other submissions", reference=0),
            chart_only=True,
            labels="names",
        )
    for number, column in enumerate(dict.fromkeys(group.column for group in groups), start=1):
        result.add_table(
            f"{key}_{number}".removesuffix("_1"),
            f"By {column.replace('_', ' ')}",
            ["Group", *GROUP_FIGURES.values()],
            [_row(cycle, group, gaps[group]) for group in groups if group.column == column],
            note="Each group is compared with all other submissions. Rises are compared at equal "
            "first ratings, and acceptance at equal final means. The intervals allow for the "
            "number of comparisons.",
            labels="names",
            by=column,
        )
    return result


def _groups_in(papers: pd.DataFrame, column: str, given: Mapping[str, str]) -> list[_Group]:
    """Split the papers by a column, largest group first. If none can be compared, return none."""
    values = papers["submission_id"].map(lambda id: given.get(id) or None).astype(object)
    sizes = values.value_counts()
    if sizes.empty or not MIN_SUPPORT <= sizes.iloc[0] < len(values):
        return []
    if len(sizes) == 1:
        # Only the members are marked, so the blanks are the other group.
        values = values.fillna(_NOT_GIVEN)
    elif len(sizes) > _MOST_GROUPS:
        named = sizes.index[sizes >= MIN_SUPPORT][:_MOST_GROUPS]
        values = values.where(values.isin(named) | values.isna(), _OTHERS)
    names = sorted(values.value_counts().index, key=lambda name: name in (_OTHERS, _NOT_GIVEN))
    is_pair = len(names) == 2 and not values.hasnans
    mirror = _NOT_GIVEN if _NOT_GIVEN in names else names[0]
    return [_Group(column, n, papers[values == n], is_pair and n == mirror) for n in names]


def _gaps(group: _Group, papers: pd.DataFrame, reviews: pd.DataFrame) -> dict[str, Coefficient]:
    """Compare a group with all other submissions. A gap that can't be estimated is left out."""
    papers, reviews = (
        cases.assign(inside=cases["paper"].isin(group.papers["paper"]) * 1.0)
        for cases in (papers, reviews[["paper", "person", "scale", "score", "change", "level"]])
    )
    if (fewest := min(len(group.papers), len(papers) - len(group.papers))) < MIN_SUPPORT:
        return {}
    # Errors are clustered by reviewer too, since a few lenient ones can lift a whole group.
    ratings = regress(reviews, "score", "inside", within=["scale"], second_cluster="person")
    gaps = {
        "rating_gap": ratings and replace(ratings, support=fewest),
        "rise_gap": matched_gap(reviews, "change"),
        "acceptance_gap": matched_gap(papers, "chosen"),
    }
    return {measure: gap for measure, gap in gaps.items() if gap}


def matched_gap(cases: pd.DataFrame, outcome: str) -> Coefficient | None:
    """Estimate the mean outcome of the cases `inside`, less that of others at the same `level`.

    The others are weighted to have the group's mix of levels. A level that lacks either is dropped.
    """
    cases = cases[["paper", "inside", "level", outcome]].dropna()
    share_inside = cases.groupby("level")["inside"].transform("mean")
    cases = cases.assign(odds=share_inside / (1 - share_inside))[share_inside % 1 > 0]
    is_inside = cases["inside"] == 1
    support = min(cases.loc[side, "paper"].nunique() for side in (is_inside, ~is_inside))
    if support < MIN_SUPPORT:
        return None
    weights, size = cases["odds"].where(~is_inside, 1), is_inside.sum()
    by_level = cases.groupby("level")[outcome]
    design = np.column_stack([cases["inside"], np.ones(len(cases))])
    fit = WLS(cases[outcome] - by_level.transform("mean"), design, weights).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(cases["paper"])[0]}
    )
    # A small group's own scatter can be zero by chance. So the variance is at least what shuffling
    # within levels would give, and at least what half a case would change.
    shuffled = (weights**2 * by_level.transform("var")).sum() / size**2
    variance = max(fit.cov_params().iloc[0, 0], shuffled, (0.5 / size) ** 2)
    return Coefficient(float(fit.params.iloc[0]), float(variance**0.5), support - 1, support)


def _corrected(gaps: Mapping[_Group, Mapping[str, Coefficient]]) -> _Gaps:
    """Apply Bonferroni's correction, so that all of a study's intervals hold together."""
    tests = [(group, measure, gap) for group, own in gaps.items() for measure, gap in own.items()]
    corrected: _Gaps = {group: {} for group in gaps}
    if tests:
        _, p_values, _, level = multipletests([gap.p for *_, gap in tests], LEVEL, "bonferroni")
        for (group, measure, gap), p in zip(tests, p_values, strict=True):
            found = gap.estimate(tested=True, percent=measure == "acceptance_gap", level=level)
            # Plain differences of means add up, so they would give back a small group's mean.
            reveals = (count(group.papers),) if measure == "rating_gap" else ()
            corrected[group][measure] = replace(found, p=float(p), reveals=reveals)
    return corrected


def _row(cycle: CycleFrames, group: _Group, gaps: Mapping[str, Estimate]) -> list[Cell]:
    papers, decided = group.papers, group.papers.dropna(subset="accepted")
    ratings = papers.assign(rating=[cycle.venue.papers[p].mean_rating for p in papers["paper"]])
    accepted = count(decided, decided["accepted"] == 1)
    figures: dict[str, Cell] = {
        "submissions": count(papers),
        "mean_rating": mean(ratings, "rating") if papers["scale"].nunique() == 1 else None,
        # Even a small group has its share, so that a public version knows to protect it.
        "accepted": Share(accepted, count(decided)) if len(decided) else None,
        **gaps,
    }
    return [group.name, *map(figures.get, GROUP_FIGURES)]


def _clearest_first(gaps: _Gaps, measure: str, *, with_column: bool) -> list[tuple[str, Estimate]]:
    """List each group's name and gap, by how far the gap lies from zero for its uncertainty."""

    def clarity(group: _Group) -> float:
        gap = gaps[group][measure]
        assert gap.high is not None
        return abs(gap.value) / (gap.high - gap.value)

    groups = [group for group, own in gaps.items() if measure in own and not group.is_mirror]
    groups.sort(key=clarity, reverse=True)
    return [(g.full_name if with_column else g.name, gaps[g][measure]) for g in groups]


def _add_clearest_gap(
    result: StudyResult, measure: str, noun: str, verb: str, *, is_clear: bool
) -> None:
    is_acceptance = measure == "acceptance_gap"
    gap = "{acceptance_gap:points}" if is_acceptance else f"{{{measure}}} rating points"
    case = f"“{{{measure}_group}}”"
    result.add_test(
        f"whether any {noun} {verb.format('more or less')}",
        f"the clearest gap is that of {case}, at {gap}."
        if is_clear
        else f"the clearest gap, that of {case}, is {gap} and could be chance.",
        test=measure,
        above=f"At least one {noun} {verb.format('more')}",
        below=f"At least one {noun} {verb.format('less')}",
        unclear=f"There is no clear sign that any {noun} {verb.format('more or less')}",
        fewest_cases=0,
        headline=is_acceptance or is_clear,
    )


def study_area_chairs(cycle: CycleFrames) -> StudyResult:
    """Test whether area chairs, and their seniors, decide differently at the same ratings."""
    decided = {p.id: outcome for p in cycle.venue.papers if (outcome := _outcome(p))}
    if not (roles := compare_chairs(list(decided.values()))):
        raise MissingDataError(
            "It needs three or more area chairs, with thirty decisions or recommendations in all."
        )
    result = StudyResult(
        sample={"submissions": CaseCount.of(decided)},
        figures={},
        limits="This does not show that a chair decided wrongly. Their area may have its own "
        "standards or kinder reviewers, a decision may be the program chairs' own, and a senior "
        "area chair's gap includes those of their area chairs. A dozen submissions are seldom "
        "enough to judge one person.",
    )
    rows = []
    for found in roles:
        key, who = found.role.lower().replace(" ", "_"), found.role.lower()
        spread = Estimate(found.spread, found.chairs, found.low, found.high, percent=True)
        raw = Estimate(found.raw_spread, found.chairs, percent=True)
        result.figures[key] = spread
        rows.append((found.role, CaseCount.of((key, n) for n in range(found.chairs)), raw, spread))
        subject = found.role if found.differ else f"There is no clear sign that {who}"
        result.add_finding(
            f"whether {who} decide differently",
            f"{subject} decide differently at the same ratings: beyond chance, their typical gap "
            f"in the share accepted is {{{key}:points}}.",
            headline=found.differ or found is roles[0],
        )
    spreads = ("Including chance", "With chance taken out")
    result.add_table(
        "area_chairs",
        "How far chairs differ at the same ratings",
        ["Role", "People", *spreads],
        rows,
        Chart("dots", "Typical gap in the share accepted", spreads, reference=0),
        note="Each chair's share accepted is compared with that of the other chairs of the track, "
        "at the same ratings. The typical gap is the standard deviation of those differences. A "
        "submission without a decision counts as it was recommended.",
    )
    result.add_listing(
        "unusual_chairs",
        "Chairs whose gap is beyond chance",
        ["name", "role", "submissions", "accepted", "others_would_accept", "shrunken_gap"],
        [
            (c.chair.name, found.role[:-1], c.submissions, c.accepted, c.expected, c.shrunken_gap)
            for found in roles
            for c in found.unusual
        ],
    )
    return result


def _outcome(paper: Paper) -> DecidedSubmission | None:
    recommended = paper.meta_review.accepts if paper.meta_review else None
    accepted = recommended if paper.accepted is None else paper.accepted
    if accepted is None or paper.mean_rating is None or not paper.is_active:
        return None
    submission = paper.submission
    return DecidedSubmission(
        submission.track, paper.mean_rating, accepted, *named_chairs(submission)
    )
