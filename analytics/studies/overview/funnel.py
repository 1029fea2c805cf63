"""What became of the submissions, in all and by track."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ....core.records import Status
from ....core.venue import Dossier
from ..common.frames import Cycle
from ..common.results import Chart, Finding, Lacking, Result, Table
from ..common.values import MIN_SUPPORT, Cell, Share

_MOST_TRACKS = 25
_RATE = "Acceptance rate"
_STAGES: dict[str, tuple[str, Callable[[Dossier], bool]]] = {
    "submitted": ("Submitted", lambda dossier: True),
    "desk_rejected": ("Desk-rejected", lambda d: d.submission.status is Status.DESK_REJECTED),
    "withdrawn": ("Withdrawn", lambda d: d.submission.status is Status.WITHDRAWN),
    "reviewed": ("Reviewed", lambda dossier: bool(dossier.threads)),
    "accepted": ("Accepted", lambda dossier: dossier.accepted is True),
}


def study(cycle: Cycle) -> Result:
    dossiers = cycle.venue.dossiers
    if not dossiers:
        raise Lacking("It needs submissions.")
    # A desk rejection may come as a decision, and doesn't show that the others are in.
    is_decided = any(d.accepted is not None and d.is_active for d in dossiers)
    stages = [key for key in _STAGES if is_decided or key != "accepted"]
    figures: dict[str, Cell] = {key: _count(dossiers, key) for key in stages}
    rows: list[list[Cell]] = [[_STAGES[key][0], figures[key]] for key in stages]
    findings = [_OUTCOME if is_decided else _SO_FAR, _DEPARTURES]
    if is_decided:
        figures["acceptance_rate"] = _rate(dossiers)
        findings.insert(1, _AS_A_RATE)
        undecided = sum(d.accepted is None and d.is_active for d in dossiers)
        figures["undecided"] = undecided
        # Said even of none, or the sentence itself would give a withheld count away.
        findings.append(replace(_UNDECIDED, headline=undecided >= MIN_SUPPORT))
    chart = Chart("rows", "Submissions", ("Submissions",))
    funnel = Table(
        "funnel", "Submissions by stage", ["Stage", "Submissions"], rows, chart, chart_only=True
    )
    return Result(
        sample={"submissions": len(dossiers)},
        figures=figures,
        findings=findings,
        tables=[funnel, *_by_track(dossiers, stages)],
        limits="What the input leaves out: many exports lack the submissions that were withdrawn "
        "or desk-rejected, which raises the acceptance rate. One that was withdrawn after its "
        "reviews counts as reviewed too.",
    )


_TOPIC = "what became of the submissions"
_SO_FAR = Finding(_TOPIC, "Of {submitted} submissions, {reviewed} were reviewed.", headline=True)
_OUTCOME = Finding(
    _TOPIC,
    "Of {submitted} submissions, {reviewed} were reviewed and {accepted} accepted.",
    headline=True,
)
_AS_A_RATE = Finding(
    "the acceptance rate", "The acceptance rate is {acceptance_rate}.", headline=True
)
_DEPARTURES = Finding(
    "how many left early",
    "The input shows {desk_rejected} as desk-rejected and {withdrawn} as withdrawn.",
)
_UNDECIDED = Finding("how many are undecided", "It has no decision on {undecided} of the others.")


def _count(dossiers: Sequence[Dossier], stage: str) -> int:
    return sum(map(_STAGES[stage][1], dossiers))


def _rate(dossiers: Sequence[Dossier]) -> Share:
    """Of all that were submitted. It counts them all, so chance has no part in it."""
    return Share(_count(dossiers, "accepted"), len(dossiers), design_effect=0)


def _by_track(dossiers: Sequence[Dossier], stages: Sequence[str]) -> list[Table]:
    sizes = Counter(dossier.submission.track for dossier in dossiers)
    if len(sizes) < 2:
        return []
    named = [track for track, _ in sizes.most_common(_MOST_TRACKS)]
    groups = [(t or "No track", [d for d in dossiers if d.submission.track == t]) for t in named]
    if rest := [dossier for dossier in dossiers if dossier.submission.track not in named]:
        groups.append(("All others", rest))
    columns = ["Track", *(_STAGES[key][0] for key in stages)]
    rows: list[list[Cell]] = [[name, *(_count(own, key) for key in stages)] for name, own in groups]
    chart = Chart("rows", "Submissions", ("Submitted",))
    if "accepted" in stages:
        columns.append(_RATE)
        for row, (_, own) in zip(rows, groups, strict=True):
            row.append(_rate(own) if len(own) >= MIN_SUPPORT else None)
        chart = Chart("rows", "Accepted, of those submitted", (_RATE,))
    return [Table("funnel_by_track", "The funnel by track", columns, rows, chart, labels="names")]
