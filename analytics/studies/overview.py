"""What became of the submissions, in all and by track."""

from collections import Counter
from collections.abc import Callable, Sequence

from ...core.records import Status
from ...core.venue import Paper
from .frames import CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import MIN_SUPPORT, Cell, Count, Share

_MOST_TRACKS = 25
# With a larger share undecided, an acceptance rate would be too low to quote.
_STRAGGLERS = 0.05
_RATE = "Acceptance rate"
_STAGES: dict[str, tuple[str, Callable[[Paper], bool]]] = {
    "submitted": ("Submitted", lambda paper: True),
    "desk_rejected": ("Desk-rejected", lambda d: d.submission.status is Status.DESK_REJECTED),
    "withdrawn": ("Withdrawn", lambda d: d.submission.status is Status.WITHDRAWN),
    "reviewed": ("Reviewed", lambda paper: bool(paper.threads)),
    "accepted": ("Accepted", lambda paper: paper.accepted is True),
}


def study_funnel(cycle: CycleFrames) -> StudyResult:
    papers = cycle.venue.papers
    if not papers:
        raise MissingDataError("It needs submissions.")
    # A desk rejection may come as a decision, and doesn't show that the others are in.
    is_decided = any(d.accepted is not None and d.is_active for d in papers)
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
    return Count.of(paper.id for paper in filter(_STAGES[stage][1], papers))


def _undecided(papers: Sequence[Paper]) -> Count:
    return Count.of(d.id for d in papers if d.accepted is None and d.is_active)


def _rate(papers: Sequence[Paper]) -> Share | None:
    """Of all that were submitted, once nearly all are decided. Chance has no part in it."""
    if _undecided(papers) > _STRAGGLERS * len(papers):
        return None
    return Share(_count(papers, "accepted"), _count(papers, "submitted"), design_effect=0)


def _by_track(papers: Sequence[Paper], stages: Sequence[str]) -> list[StudyTable]:
    sizes = Counter(paper.submission.track for paper in papers)
    if len(sizes) < 2:
        return []
    named = [track for track, _ in sizes.most_common(_MOST_TRACKS)]
    groups = [(t or "No track", [d for d in papers if d.submission.track == t]) for t in named]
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
