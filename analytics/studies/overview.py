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
from .estimation import count, count_submissions, sample, share
from .frames import NO_TEXTS, CycleFrames, check_column
from .results import (
    MEASURES,
    MIN_SUPPORT,
    Analysis,
    Cell,
    Chart,
    Count,
    Estimate,
    LeftOut,
    Measure,
    MissingDataError,
    Share,
    Study,
    StudyFinding,
    StudyResult,
    StudyTable,
    Year,
)

_MOST_TRACKS = 25
# With a larger share undecided, an acceptance rate would be too low to quote.
_STRAGGLERS = 0.05
_RATE = "Acceptance rate"
_STAGES: dict[str, tuple[str, Callable[[Paper], bool]]] = {
    "submitted": ("Submitted", lambda paper: True),
    "desk_rejected": ("Desk-rejected", lambda p: p.submission.status is Status.DESK_REJECTED),
    "withdrawn": ("Withdrawn", lambda p: p.submission.status is Status.WITHDRAWN),
    "reviewed": ("Reviewed", lambda paper: bool(paper.threads)),
    "accepted": ("Accepted", lambda paper: paper.accepted is True),
}


def study_funnel(cycle: CycleFrames) -> StudyResult:
    papers = cycle.venue.papers
    if not papers:
        raise MissingDataError("It needs submissions.")
    # A desk rejection may come as a decision, and doesn't show that the others are in.
    is_decided = any(p.accepted is not None and p.is_active for p in papers)
    stages = [key for key in _STAGES if is_decided or key != "accepted"]
    figures: dict[str, Cell] = {key: _count(papers, key) for key in stages}
    rows: list[list[Cell]] = [[_STAGES[key][0], figures[key]] for key in stages]
    findings = [_SO_FAR, _DEPARTURES]
    if is_decided:
        figures["undecided"] = undecided = _undecided(papers)
        findings = [_PARTLY_DECIDED, _DEPARTURES]
        if rate := _rate(papers):
            figures["acceptance_rate"] = rate
            findings = [_OUTCOME, _AS_A_RATE, _DEPARTURES] + ([_UNDECIDED] if undecided else [])
    chart = Chart("rows", "Submissions", ("Submissions",))
    funnel = StudyTable(
        "funnel", "Submissions by stage", ["Stage", "Submissions"], rows, chart, chart_only=True
    )
    return StudyResult(
        sample={"submissions": figures["submitted"]},
        figures=figures,
        findings=findings,
        tables=[funnel, *_by_track(papers, stages)],
        limits="What the input leaves out: many exports lack the submissions that were withdrawn "
        "or desk-rejected, which raises the acceptance rate. One that was withdrawn after its "
        "reviews counts as reviewed too.",
    )


_TOPIC = "what became of the submissions"
_SO_FAR = StudyFinding(
    _TOPIC, "Of {submitted} submissions, {reviewed} were reviewed.", headline=True
)
_OUTCOME = StudyFinding(
    _TOPIC,
    "Of {submitted} submissions, {reviewed} were reviewed and {accepted} accepted.",
    headline=True,
)
_AS_A_RATE = StudyFinding(
    "the acceptance rate", "The acceptance rate is {acceptance_rate}.", headline=True
)
_DEPARTURES = StudyFinding(
    "how many left early",
    "The input shows {desk_rejected} as desk-rejected and {withdrawn} as withdrawn.",
)
_UNDECIDED = StudyFinding(
    "how many are undecided", "There is no decision on {undecided}.", headline=True
)
_PARTLY_DECIDED = StudyFinding(
    _TOPIC,
    "Of {submitted} submissions, {reviewed} were reviewed. So far {accepted} are accepted and "
    "{undecided} have no decision, so there is no acceptance rate yet.",
    headline=True,
)


def _count(papers: Sequence[Paper], stage: str) -> Count:
    kind = LeftOut if stage in ("desk_rejected", "withdrawn") else Count
    return kind.of(paper.id for paper in filter(_STAGES[stage][1], papers))


def _undecided(papers: Sequence[Paper]) -> Count:
    return LeftOut.of(p.id for p in papers if p.accepted is None and p.is_active)


def _rate(papers: Sequence[Paper]) -> Share | None:
    """Return the share accepted of all submitted, without an interval, once most are decided."""
    if _undecided(papers) > _STRAGGLERS * len(papers):
        return None
    return Share(_count(papers, "accepted"), _count(papers, "submitted"), design_effect=0)


def _by_track(papers: Sequence[Paper], stages: Sequence[str]) -> list[StudyTable]:
    sizes = Counter(paper.submission.track for paper in papers)
    if len(sizes) < 2:
        return []
    named = [track for track, _ in sizes.most_common(_MOST_TRACKS)]
    groups = [(t or "No track", [p for p in papers if p.submission.track == t]) for t in named]
    if rest := [paper for paper in papers if paper.submission.track not in named]:
        groups.append(("All others", rest))
    columns = ["Track", *(_STAGES[key][0] for key in stages)]
    rows: list[list[Cell]] = [[name, *(_count(own, key) for key in stages)] for name, own in groups]
    chart = Chart("rows", "Submissions", ("Submitted",))
    rates = [_rate(own) if len(own) >= MIN_SUPPORT else None for _, own in groups]
    if "accepted" in stages and any(rates):
        columns.append(_RATE)
        for row, rate in zip(rows, rates, strict=True):
            row.append(rate)
        chart = Chart("rows", "Accepted, of those submitted", (_RATE,))
    return [
        StudyTable("funnel_by_track", "The funnel by track", columns, rows, chart, labels="names")
    ]


_DAYS_LATE = {
    "On time": 0,
    "Up to a day late": 1,
    "1 to 3 days late": 3,
    "3 to 7 days late": 7,
    "Over a week late": np.inf,
}


def study_punctuality(cycle: CycleFrames) -> StudyResult:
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
    late = [
        (position, p.id, hash((p.id, task.review_id)), (task.done_at - due) / timedelta(days=1))
        for position, p, task, due in tasks
        if task.done_at
    ]
    if not late:
        raise MissingDataError("It needs the times at which the reviews were first posted.")
    reviews = pd.DataFrame(late, columns=["paper", "submission_id", "case", "days"])
    bands = pd.cut(reviews["days"], [-np.inf, *_DAYS_LATE.values()], labels=list(_DAYS_LATE))
    reviews = reviews.assign(on_time=reviews["days"] <= 0, within_week=reviews["days"] <= 7)
    rows: list[list[Cell]] = [
        [label, count(reviews, bands == label), share(reviews.assign(hit=bands == label), "hit")]
        for label in _DAYS_LATE
    ]
    figures: dict[str, Cell] = {name: share(reviews, name) for name in ("on_time", "within_week")}
    findings = [_ON_TIME, _WITHIN_A_WEEK]
    # Without assignments, a review that never came leaves no trace.
    if any(paper.assignments for paper in venue.papers):
        figures["missing"] = Count.of(
            ("missing review", place)
            for place, (_, paper, task, due) in enumerate(tasks)
            if paper.is_active and not task.is_done and due < venue.now
        )
        findings.append(_MISSING)
    return StudyResult(
        sample=sample(reviews),
        figures=figures,
        findings=findings,
        tables=[
            StudyTable(
                "punctuality",
                "Reviews by how late they came",
                ["Posted", "Reviews", "Share"],
                rows,
                Chart("rows", "Share of the reviews that came in", ("Share",)),
                note="A review counts from its first posting. Extensions and announced delays are "
                "allowed for.",
            )
        ],
        limits="Who was asked at the last minute: an emergency review counts as late unless it "
        "had a due time of its own. A reviewer who was replaced is no longer missing.",
    )


_ON_TIME = StudyFinding(
    "how many reviews came on time",
    "Of the reviews that came in, {on_time} were on time.",
    headline=True,
)
_WITHIN_A_WEEK = StudyFinding(
    "how many came within a week", "A week after their due time, {within_week} were in."
)
_MISSING = StudyFinding(
    "how many reviews are missing",
    "Of those assigned and due, {missing} never came.",
    headline=True,
)


# How often each check of the audit found something. The reports say where.


def study_audit(cycle: CycleFrames) -> StudyResult:
    columns = {reason: check_column(reason) for reason in AUDIT_REASONS}
    reviews = cycle.reviews.dropna(subset=list(columns.values()))
    if reviews.empty:
        raise MissingDataError(NO_TEXTS)
    reviews = reviews.assign(found=reviews[list(columns.values())].any(axis="columns"))
    counts = {reason: count(reviews, reviews[column] == 1) for reason, column in columns.items()}

    def count_kind(kind: FlagKind) -> Count:
        own = [column for reason, column in columns.items() if reason.kind is kind]
        return count(reviews, reviews[own].any(axis="columns"))

    # In the checks' own order, since a ranking would tell something of the withheld counts.
    rows: list[list[Cell]] = [
        [reason.label, counts[reason], share(reviews, column)] for reason, column in columns.items()
    ]
    return StudyResult(
        sample=sample(reviews),
        figures={
            "found": count(reviews, reviews["found"]),
            "faulty": count_kind(FlagKind.REVIEW_FAULT),
            "reporting": count_kind(FlagKind.CASE),
            "found_share": share(reviews, "found"),
            "submissions": count_submissions(reviews[reviews["found"]]),
            **{str(reason): number for reason, number in counts.items()},
        },
        findings=[
            StudyFinding("how many reviews have a fault", "Of the reviews, {faulty} have a fault."),
            StudyFinding(
                "how many reviews report a problem",
                "In {reporting} the reviewer reports a problem with the paper.",
            ),
            StudyFinding("what share the audit marked", "It marked {found_share} of all reviews."),
        ],
        tables=[
            StudyTable(
                "audit",
                "Reviews by what the audit found in them",
                ["Finding", "Reviews", "Share"],
                rows,
                Chart("rows", "Reviews", ("Reviews",)),
                note="A review can be in several rows.",
            )
        ],
        limits="That anyone did wrong, or how much went unnoticed. The checks are automatic and "
        "count here whether or not a chair agreed. Ethics flags and reports show only if the input "
        "has them.",
    )


_NOT_STUDIED = "not studied"
_THIS_CYCLE = "This cycle"
_TOLD = {
    "accepted": "the share accepted",
    "on_time": "the share of reviews on time",
    "increase_share": "the share of scores raised",
    "alpha_before": "agreement before the rebuttal",
}


def with_earlier_years(analysis: Analysis, earlier: Sequence[Year]) -> Analysis:
    """Insert the comparison with earlier years, oldest first, as the second study."""
    if not earlier:
        return analysis
    first, *rest = analysis.studies
    return replace(analysis, studies=[first, _study(analysis, earlier), *rest])


def _study(analysis: Analysis, earlier: Sequence[Year]) -> Study:
    now, last = _year_of(analysis), earlier[-1]
    years = [*earlier, now]
    measures = [one for one in MEASURES if any(one in year.figures for year in earlier)]
    rows: list[list[Cell]] = [
        ["Submissions", *(year.submissions for year in years)],
        ["Reviews", *(year.reviews for year in years)],
        *([m.label, *(year.figures.get(m, _NOT_STUDIED) for year in years)] for m in measures),
    ]
    figures: dict[str, Cell] = {"last": last.label}
    figures |= {"submissions": now.submissions, "submissions_last": last.submissions}
    text = "Submissions went from {submissions_last} at “{last}” to {submissions}."
    findings = [StudyFinding("how the venue's size changed", text, headline=True)]
    for measure in measures:
        if (key := measure.figure) in _TOLD and measure in now.figures.keys() & last.figures.keys():
            figures |= {key: now.figures[measure], f"{key}_last": last.figures[measure]}
            text = f"{_TOLD[key].capitalize()} went from {{{key}_last}} to {{{key}}}."
            findings.append(StudyFinding(f"how {_TOLD[key]} changed", text, headline=True))
    side_by_side = StudyTable(
        "comparison", "Side by side", ["Figure", *(y.label for y in years)], rows
    )
    result = StudyResult(
        sample={},
        figures=figures,
        findings=findings,
        tables=[side_by_side, *(_trend(m, years) for m in measures if m.is_charted)],
        limits="Why a figure moved. Forms, scales, the length of the rebuttal and what an export "
        "holds differ from year to year, and no difference is tested.",
    )
    return Study("comparison", "Beside earlier years", result)


def _year_of(analysis: Analysis) -> Year:
    results = {s.key: s.result.figures for s in analysis.studies if s.result and not s.suffix}
    known = (measure for measure in MEASURES if measure.figure in results.get(measure.study, ()))
    figures = {measure: _untested(results[measure.study][measure.figure]) for measure in known}
    return Year(_THIS_CYCLE, analysis.submissions, analysis.reviews, figures)


def _untested(cell: Cell) -> Cell:
    """Drop the p-value, since its star would seem to mark a difference between years."""
    return replace(cell, p=None) if isinstance(cell, Estimate) else cell


def _trend(measure: Measure, years: Sequence[Year]) -> StudyTable:
    rows: list[list[Cell]] = [[y.label, y.figures[measure]] for y in years if measure in y.figures]
    return StudyTable(
        f"comparison_{measure.figure}",
        measure.label,
        ["Cycle", measure.label],
        rows,
        Chart("dots", "", (measure.label,)),
        chart_only=True,
    )
