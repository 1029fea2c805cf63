"""Studies of the cycle as a whole: the funnel, lateness, the audit's findings and earlier years."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd

from ...core.records import Status
from ...core.report import FlagKind
from ...core.venue import Paper
from ..progress.tasks import review_tasks
from ..triage.audit_flags import AUDIT_REASONS
from .estimation import count, count_submissions, require, sample, share
from .frames import NO_TEXTS, CycleFrames, check_column
from .results import (
    MEASURES,
    MIN_SUPPORT,
    Analysis,
    CaseCount,
    Cell,
    Chart,
    Estimate,
    LeftOutCount,
    MissingDataError,
    Share,
    Study,
    StudyResult,
    Year,
)

_MOST_TRACKS = 25
# With a larger share undecided, an acceptance rate would be too low to quote.
_MOST_UNDECIDED = 0.05
_STAGES: dict[str, tuple[str, Callable[[Paper], bool]]] = {
    "submitted": ("Submitted", lambda paper: True),
    "desk_rejected": ("Desk-rejected", lambda p: p.submission.status is Status.DESK_REJECTED),
    "withdrawn": ("Withdrawn", lambda p: p.submission.status is Status.WITHDRAWN),
    "reviewed": ("Reviewed", lambda paper: bool(paper.threads)),
    "accepted": ("Accepted", lambda paper: paper.accepted is True),
}


def study_funnel(cycle: CycleFrames) -> StudyResult:
    """Count the submissions at each stage, in all and by track."""
    papers = cycle.venue.papers
    if not papers:
        raise MissingDataError("It needs submissions.")
    # A desk rejection may come as a decision, and doesn't show that the others are in.
    is_decided = any(p.accepted is not None and p.is_active for p in papers)
    stages = [key for key in _STAGES if is_decided or key != "accepted"]
    figures: dict[str, Cell] = {key: _count_stage(papers, key) for key in stages}
    if is_decided:
        figures["undecided"] = _count_undecided(papers)
    if rate := is_decided and _acceptance_rate(papers):
        figures["acceptance_rate"] = rate
    result = StudyResult(
        sample={"submissions": figures["submitted"]},
        figures=figures,
        limits="This counts only what the input holds. Many exports lack the submissions that were "
        "withdrawn or desk-rejected, which raises the acceptance rate. A submission that was "
        "withdrawn after its reviews also counts as reviewed.",
    )
    text = "Of {submitted} submissions, {reviewed} were reviewed"
    if rate:
        text += " and {accepted} accepted"
    elif is_decided:
        text += ". So far {accepted} are accepted and {undecided} have no decision, so there is no "
        text += "acceptance rate yet"
    result.add_finding("what became of the submissions", f"{text}.", headline=True)
    if rate:
        text = "The acceptance rate is {acceptance_rate} of all submissions."
        result.add_finding("the acceptance rate", text, headline=True)
    text = "The input shows {desk_rejected} as desk-rejected and {withdrawn} as withdrawn."
    result.add_finding("how many left early", text)
    if rate and figures["undecided"]:
        text = "There is no decision on {undecided}."
        result.add_finding("how many are undecided", text, headline=True)
    result.add_table(
        "funnel",
        "Submissions by stage",
        ["Stage", "Submissions"],
        [(_STAGES[key][0], figures[key]) for key in stages],
        Chart("rows", "Submissions"),
        chart_only=True,
    )
    _add_funnel_by_track(result, papers, stages)
    return result


def _count_stage(papers: Sequence[Paper], stage: str) -> CaseCount:
    kind = LeftOutCount if stage in ("desk_rejected", "withdrawn") else CaseCount
    return kind.of(paper.id for paper in filter(_STAGES[stage][1], papers))


def _count_undecided(papers: Sequence[Paper]) -> CaseCount:
    return LeftOutCount.of(p.id for p in papers if p.accepted is None and p.is_active)


def _acceptance_rate(papers: Sequence[Paper]) -> Share | None:
    """Return the share accepted of all submitted, without an interval, once most are decided."""
    if _count_undecided(papers) > _MOST_UNDECIDED * len(papers):
        return None
    accepted, submitted = _count_stage(papers, "accepted"), _count_stage(papers, "submitted")
    return Share(accepted, submitted, design_effect=0)


def _add_funnel_by_track(result: StudyResult, papers: Sequence[Paper], stages: list[str]) -> None:
    sizes = Counter(paper.submission.track for paper in papers)
    if len(sizes) < 2:
        return
    named = [track for track, _ in sizes.most_common(_MOST_TRACKS)]
    groups = [(t or "No track", [p for p in papers if p.submission.track == t]) for t in named]
    if rest := [paper for paper in papers if paper.submission.track not in named]:
        groups.append(("All others", rest))
    columns = ["Track", *(_STAGES[key][0] for key in stages)]
    rows: list[list[Cell]] = [
        [name, *(_count_stage(own, key) for key in stages)] for name, own in groups
    ]
    chart = Chart("rows", "Submissions", ("Submitted",))
    rates = [_acceptance_rate(own) if len(own) >= MIN_SUPPORT else None for _, own in groups]
    if "accepted" in stages and any(rates):
        columns.append("Acceptance rate")
        rows = [[*row, rate] for row, rate in zip(rows, rates, strict=True)]
        chart = Chart("rows", "Accepted, of those submitted", ("Acceptance rate",))
    result.add_table("funnel_by_track", "The funnel by track", columns, rows, chart, labels="names")


_DAYS_LATE = {
    "On time": 0,
    "Up to a day late": 1,
    "1 to 3 days late": 3,
    "3 to 7 days late": 7,
    "Over a week late": np.inf,
}


def study_punctuality(cycle: CycleFrames) -> StudyResult:
    """Tell how many reviews came on time, how late the others were, and how many never came."""
    venue = cycle.venue
    tasks = [
        (position, paper, task, task.due)
        for position, paper in enumerate(venue.papers)
        for task in review_tasks(paper, venue.config)
        if task.due
    ]
    if not tasks:
        raise MissingDataError(
            "It needs the time by which reviews were due, from the venue's deadlines or from its "
            "assignments."
        )
    posted = [
        (position, p.id, hash((p.id, task.review_id)), (task.done_at - due) / timedelta(days=1))
        for position, p, task, due in tasks
        if task.done_at
    ]
    reviews = pd.DataFrame(posted, columns=["paper", "submission_id", "case", "days"])
    require(reviews, "It needs the times at which the reviews were first posted.")
    result = StudyResult(
        sample=sample(reviews),
        figures={
            "on_time": share(reviews, reviews["days"] <= 0),
            "within_week": share(reviews, reviews["days"] <= 7),
        },
        limits="An emergency review counts as late unless it had a due time of its own. A review "
        "whose reviewer was replaced no longer counts as missing.",
    )
    text = "{on_time} of the posted reviews came by their due time."
    result.add_finding("how many reviews came on time", text, headline=True)
    text = "Within a week of their due time, {within_week} had come."
    result.add_finding("how many came within a week", text)
    # Without assignments, a review that never came leaves no trace.
    if any(paper.assignments for paper in venue.papers):
        result.figures["missing"] = CaseCount.of(
            ("missing review", place)
            for place, (_, paper, task, due) in enumerate(tasks)
            if paper.is_active and not task.is_done and due < venue.now
        )
        text = "Another {missing} were assigned and due, but never came."
        result.add_finding("how many reviews are missing", text, headline=True)
    bands = pd.cut(reviews["days"], [-np.inf, *_DAYS_LATE.values()], labels=list(_DAYS_LATE))
    result.add_table(
        "punctuality",
        "Reviews by how late they came",
        ["Posted", "Reviews", "Share"],
        [(b, count(reviews, bands == b), share(reviews, bands == b)) for b in _DAYS_LATE],
        Chart("rows", "Share of the reviews that came in", ("Share",)),
        note="A review counts from when it was first posted. Extensions and announced delays are "
        "allowed for, but not the day's grace that the reviewers' scorecards give.",
    )
    return result


def study_audit(cycle: CycleFrames) -> StudyResult:
    """Count the reviews in which each check of the audit found something."""
    columns = {reason: check_column(reason) for reason in AUDIT_REASONS}
    reviews = require(cycle.reviews.dropna(subset=list(columns.values())), NO_TEXTS)
    has_finding = reviews[list(columns.values())].any(axis="columns")
    counts = {reason: count(reviews, reviews[column] == 1) for reason, column in columns.items()}

    def count_kind(kind: FlagKind) -> CaseCount:
        own = [column for reason, column in columns.items() if reason.kind is kind]
        return count(reviews, reviews[own].any(axis="columns"))

    result = StudyResult(
        sample=sample(reviews),
        figures={
            "found": count(reviews, has_finding),
            "faulty": count_kind(FlagKind.REVIEW_FAULT),
            "reporting": count_kind(FlagKind.CASE),
            "found_share": share(reviews, has_finding),
            "submissions": count_submissions(reviews[has_finding]),
            **{str(reason): number for reason, number in counts.items()},
        },
        limits="This does not show that anyone did wrong, or how much went unnoticed. The checks "
        "are automatic, and count here whether or not a chair agreed with them. Ethics flags and "
        "reviewers' reports of a problem are counted only if the input has them.",
    )
    result.add_finding(
        "how many reviews have a fault", "The checks found a fault in {faulty} of the reviews."
    )
    text = "In {reporting} of the reviews, the reviewer reports a problem with the paper."
    result.add_finding("how many reviews report a problem", text)
    result.add_finding(
        "what share of the reviews was flagged",
        "In all, {found_share} of the reviews were flagged.",
    )
    result.add_table(
        "audit",
        "Reviews by what the audit found in them",
        ["Finding", "Reviews", "Share"],
        # In the checks' own order, since a ranking would tell something of the withheld counts.
        [(reason.label, counts[reason], share(reviews, columns[reason])) for reason in columns],
        Chart("rows", "Reviews", ("Reviews",)),
        note="A review can be in several rows.",
    )
    return result


# The measures that get a sentence, with their names in it, and those that get a chart.
_IN_SENTENCES = {
    "accepted": "the share accepted",
    "on_time": "the share of reviews on time",
    "increase_share": "the share of ratings raised",
    "alpha_before": "agreement before the rebuttal",
}
_IN_CHARTS = {*_IN_SENTENCES, "peer_effect"}


def with_earlier_years(analysis: Analysis, earlier: Sequence[Year]) -> Analysis:
    """Insert the comparison with earlier years, oldest first, as the second study."""
    if not earlier:
        return analysis
    first, *rest = analysis.studies
    comparison = Study("comparison", "Beside earlier years", _compare(_year_of(analysis), earlier))
    return replace(analysis, studies=[first, comparison, *rest])


def _compare(now: Year, earlier: Sequence[Year]) -> StudyResult:
    years, last = [*earlier, now], earlier[-1]
    measures = [one for one in MEASURES if any(one in year.figures for year in earlier)]
    result = StudyResult(
        sample={},
        figures={
            "last": last.label,
            "submissions": now.submissions,
            "submissions_last": last.submissions,
        },
        limits="This does not show why a figure moved. Forms, scales, the length of the rebuttal "
        "and what an export holds differ from year to year, and no difference is tested.",
    )
    text = "Submissions went from {submissions_last} at “{last}” to {submissions}."
    result.add_finding("how the venue's size changed", text, headline=True)
    rows: list[list[Cell]] = [
        ["Submissions", *(year.submissions for year in years)],
        ["Reviews", *(year.reviews for year in years)],
        *([m.label, *(year.figures.get(m, "not studied") for year in years)] for m in measures),
    ]
    result.add_table("comparison", "Side by side", ["Figure", *(y.label for y in years)], rows)
    for measure in measures:
        key, name = measure.figure, _IN_SENTENCES.get(measure.figure)
        if name and measure in now.figures and measure in last.figures:
            result.figures.update({key: now.figures[measure], f"{key}_last": last.figures[measure]})
            text = f"{name.capitalize()} went from {{{key}_last}} to {{{key}}}."
            result.add_finding(f"how {name} changed", text, headline=True)
        if key in _IN_CHARTS:
            result.add_table(
                f"comparison_{key}",
                measure.label,
                ["Cycle", measure.label],
                [(year.label, year.figures[measure]) for year in years if measure in year.figures],
                Chart("dots", ""),
                chart_only=True,
            )
    return result


def _year_of(analysis: Analysis) -> Year:
    results = {s.key: s.result.figures for s in analysis.studies if s.result and not s.suffix}
    known = (measure for measure in MEASURES if measure.figure in results.get(measure.study, ()))
    figures = {measure: _untested(results[measure.study][measure.figure]) for measure in known}
    return Year("This cycle", analysis.submissions, analysis.reviews, figures)


def _untested(cell: Cell) -> Cell:
    """Drop the p-value, since its star would seem to mark a difference between years."""
    return replace(cell, p=None) if isinstance(cell, Estimate) else cell
