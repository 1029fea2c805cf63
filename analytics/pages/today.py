"""What needs doing in the present phase. The first screen and the digests lead with it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar

from ...core.permissions import ChairRole
from ...core.report import Flag, FlagKind, FlagStatus, QueueEntry, Reason
from ...core.workflow import Phase, Side
from ..decisions.pools import DecisionResults, State
from ..phrasing import counted, duration, moment
from ..progress.overview import Overview, reviews_missing
from ..progress.tasks import ChaseList, Grouping

_READING = ("first", "revised", "faults", "cases")
# What leads in each phase. Whatever a phase doesn't list is too early or too late for it.
_ORDER = {
    Phase.REVIEWING: ("unchaired", "emergencies", "reviews", "meta_reviews", "quiet", *_READING),
    Phase.REBUTTAL: ("unchaired", "emergencies", "reviews", "meta_reviews", "quiet", *_READING),
    Phase.DISCUSSION: (
        *("unchaired", "replies", "emergencies", "meta_reviews", "quiet", *_READING, "reviews"),
    ),
    Phase.META_REVIEWS: (
        *("unchaired", "meta_reviews", "quiet", "at_odds", "emergencies", *_READING, "tied"),
    ),
    Phase.DECIDED: ("undecided", "meta_reviews", "departs", "odd_decisions", "cases", "first"),
}


@dataclass(frozen=True, slots=True)
class Step:
    """One sentence, such as "Chase 3 late reviews", in which the count links to its list."""

    name: str
    lead: str
    count: int
    noun: str
    link: Mapping[str, str]
    """The keyword arguments of `url()`."""
    rest: str = ""

    @property
    def what(self) -> str:
        return counted(self.count, self.noun)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.lead, self.what, self.rest)))


@dataclass(frozen=True, slots=True)
class ProgressCount:
    done: int
    total: int
    what: str

    def __str__(self) -> str:
        return f"{self.done:,} of {self.total:,} {self.what}."


@dataclass(frozen=True, slots=True, kw_only=True)
class Today:
    phases: ClassVar = tuple(Phase)

    phase: Phase
    deadline: str
    """A sentence. Empty where the phase has no known deadline."""
    is_overdue: bool
    progress: ProgressCount | None
    steps: list[Step]
    lacking: str
    """How to supply what the input lacks. Empty if it lacks nothing that this phase needs."""
    ready: ProgressCount | None = None
    """How many submissions' reviews could go to the authors. None once reviewing is over."""
    awaited: int = 0
    """How many submissions are still being read, and so are in none of the steps."""

    @property
    def standing(self) -> str:
        """The phase, the progress and the deadline, for where no bar can be drawn."""
        parts = f"Phase: {self.phase.label.lower()}.", self.progress, self.ready, self.deadline
        return " ".join(map(str, filter(None, parts)))


def today_for(
    overview: Overview,
    role: ChairRole = ChairRole.PROGRAM_CHAIR,
    reader: Set[str] = frozenset(),
) -> Today:
    """Work out what a chair should do next. `reader` holds that chair's pseudonyms."""
    found = *_steps(overview, role), _meta_reviews(overview, role, reader)
    steps = {step.name: step for step in found if step.count}
    progress, (what, due), now = _progress(overview), _deadline(overview), overview.now
    return Today(
        phase=overview.phase,
        deadline=_describe_deadline(what, due, now) if due else "",
        is_overdue=bool(due and now and due < now and progress.done < progress.total),
        progress=progress if progress.total else None,
        steps=[steps[name] for name in _ORDER[overview.phase] if name in steps],
        lacking=lacking(overview, role),
        ready=_ready_for_release(overview),
        awaited=overview.awaited,
    )


def with_calls(
    today: Today, entries: Sequence[QueueEntry], results: DecisionResults, pending: int
) -> Today:
    """Count a program chair's calls in the steps. `pending` of them are still to be uploaded."""
    left = [e for e in entries if results[e.submission_id].state in (State.OPEN, State.WAITING)]
    counts = {"undecided": len(left), "tied": sum(entry.side is Side.TIED for entry in left)}
    waiting = sum(results[entry.submission_id].state is State.WAITING for entry in left)
    link = {"name": "worksheet", "list": "all", "state": State.WAITING}
    steps = [
        *(replace(step, count=counts.get(step.name, step.count)) for step in today.steps),
        Step("waiting", "Come back to", waiting, "waiting submission", link),
        Step("upload", "Upload", pending, "call", {"name": "worksheet/upload"}),
    ]
    return replace(today, steps=[step for step in steps if step.count])


def lacking(overview: Overview, role: ChairRole) -> str:
    """Say what the input lacks and how to supply it, to program chairs, who alone can."""
    if (
        role is not ChairRole.PROGRAM_CHAIR
        or overview.phase is Phase.DECIDED
        or not overview.active
    ):
        return ""
    return " ".join(_gaps(overview))


def _gaps(overview: Overview) -> Iterator[str]:
    if not overview.has_assignments:
        yield (
            "The input doesn't say who was asked to review. "
            "To see who is late, add a table of assignments."
        )
    elif not overview.now:
        yield "The input has no dates, so nobody can be shown as late."
    elif overview.pending_tasks and not any(one.task.due for one in overview.pending_tasks):
        yield "No deadline is known. To see who is late, add the deadlines to the venue's settings."
    if any(pending.is_by_pseudonym for pending in overview.pending_tasks):
        yield "To see reviewers' names, turn them on in the venue's settings."
    has_any = any(entry.workflow.has_meta_review for entry in overview.active)
    if overview.count_on(ChaseList.META_REVIEWS) and not has_any:
        yield "The input holds no meta-review. If some are written, add them before you chase."


def _steps(overview: Overview, role: ChairRole) -> Iterator[Step]:
    yield from _chasing(overview)
    yield from _what_to_read(overview)
    if role is not ChairRole.AREA_CHAIR:
        quiet = sum(workload.is_quiet for workload in overview.workloads)
        rest = "with late work and no post for a week"
        yield Step("quiet", "Check on", quiet, "area chair", {"name": "area-chairs"}, rest)
    if role is ChairRole.PROGRAM_CHAIR and overview.has_area_chairs:
        count = len(overview.without_area_chair)
        link = {"name": "area-chairs", "anchor": "unchaired"}
        yield Step("unchaired", "Find an area chair for", count, "submission", link)
    if role is ChairRole.PROGRAM_CHAIR:
        undecided = [entry for entry in overview.active if entry.is_open]
        tied = sum(entry.side is Side.TIED for entry in undecided)
        rest = "tied on the acceptance line"
        yield Step("tied", "Prepare to discuss", tied, "submission", {"name": "worksheet"}, rest)
        yield Step(
            "undecided", "Decide on the last", len(undecided), "submission", {"name": "worksheet"}
        )


def _chasing(overview: Overview) -> Iterator[Step]:
    def step(name: str, kind: ChaseList, lead: str, noun: str, rest: str = "") -> Step:
        return Step(name, lead, overview.count_on(kind), noun, _chase_link(kind), rest)

    yield step("emergencies", ChaseList.EMERGENCIES, "Find an emergency reviewer for", "submission")
    state = "late" if overview.is_timed(ChaseList.LATE_REVIEWS) else "missing"
    yield step("reviews", ChaseList.LATE_REVIEWS, "Chase", f"{state} review")
    rest = "to answer the authors, where that could change the outcome"
    yield step("replies", ChaseList.REPLIES, "Ask", "silent reviewer", rest)


def _meta_reviews(overview: Overview, role: ChairRole, reader: Set[str]) -> Step:
    pending_tasks = overview.chase_lists[ChaseList.META_REVIEWS]
    if writes := role is ChairRole.AREA_CHAIR:
        pending_tasks = [one for one in pending_tasks if not _is_secondary(one.entry, reader)]
    late = sum(pending.is_late for pending in pending_tasks)
    return Step(
        "meta_reviews",
        "Write" if writes else "Chase" if late else "Follow up",
        len(pending_tasks),
        "late meta-review" if late == len(pending_tasks) else "missing meta-review",
        _chase_link(ChaseList.META_REVIEWS),
        f"({late:,} late)" if 0 < late < len(pending_tasks) else "",
    )


def _is_secondary(entry: QueueEntry, reader: Set[str]) -> bool:
    return any(chair.is_secondary and chair.id in reader for chair in entry.workflow.area_chairs)


def _what_to_read(overview: Overview) -> Iterator[Step]:
    flagged = [entry for entry in overview.active if entry.flags]
    reasons = Counter(flag.reason for entry in flagged for flag in entry.flags)

    def step(name: str, reason: Reason, noun: str, rest: str) -> Step:
        return Step(name, "Check", reasons[reason], noun, _queue_link(reason=reason), rest)

    yield step("at_odds", Reason.META_REVIEW_AT_ODDS, "meta-review", "at odds with the reviews")
    yield step("departs", Reason.DECISION_DEPARTS, "decision", "at odds with the area chair")
    yield step("odd_decisions", Reason.DECISION_AT_ODDS, "decision", "at odds with the reviews")
    yield step("revised", Reason.REVISED, "submission", "with a review that was revised on request")
    faulty = sum(any(map(_is_new_fault, entry.flags)) for entry in flagged)
    link = _queue_link(kind=FlagKind.REVIEW_FAULT)
    yield Step("faults", "Check", faulty, "submission", link, "with a fault in a review")
    cases = (flag for entry in flagged for flag in entry.flags if flag.reason.kind is FlagKind.CASE)
    unsettled = sum(flag.status is not FlagStatus.UPHELD for flag in cases)
    rest = "about problems that reviewers report with a paper"
    yield Step("cases", "Settle", unsettled, "open case", {"name": "cases"}, rest)
    first = sum(entry.look_first for entry in flagged)
    yield Step("first", "Look first at", first, "submission", _queue_link(tier="first"))


def _is_new_fault(flag: Flag) -> bool:
    is_fault = flag.reason.kind is FlagKind.REVIEW_FAULT and flag.reason is not Reason.REVISED
    return is_fault and flag.status is FlagStatus.OPEN


def _ready_for_release(overview: Overview) -> ProgressCount | None:
    """Count the submissions that have enough reviews, and no fault in one that is left to mend."""
    if overview.phase is not Phase.REVIEWING or not overview.active:
        return None
    ready = sum(
        entry.reviews >= max(entry.workflow.reviews_wanted, 1)
        and not entry.is_preliminary
        and not any(flag.reason.kind is FlagKind.REVIEW_FAULT for flag in entry.flags)
        for entry in overview.active
    )
    what = "submissions are ready for release: enough reviews, and no open fault in one"
    return ProgressCount(ready, len(overview.active) + overview.awaited, what)


def _chase_link(kind: ChaseList) -> dict[str, str]:
    return {"name": "chase", "list": kind, "by": Grouping.PERSON}


def _queue_link(**filters: str) -> dict[str, str]:
    return {"name": "queue", "anchor": "filters", **filters}


def _deadline(overview: Overview) -> tuple[str, datetime | None]:
    deadlines = overview.deadlines
    what, when = {
        Phase.REVIEWING: ("Reviews", deadlines.reviews),
        Phase.REBUTTAL: ("Responses", deadlines.rebuttal),
        Phase.DISCUSSION: ("Replies", deadlines.discussion),
        Phase.META_REVIEWS: ("Meta-reviews", deadlines.meta_reviews),
        Phase.DECIDED: ("Decisions", None),
    }[overview.phase]
    all_written = all(entry.workflow.has_meta_review for entry in overview.active)
    if overview.phase is Phase.META_REVIEWS and (all_written or when is None):
        what, when = "Decisions", deadlines.decisions
    return what, when


def _describe_deadline(what: str, due: datetime, now: datetime | None) -> str:
    if now is None:
        return f"{what} are due on {moment(due)}."
    if due < now:
        return f"{what} were due {duration(now - due)} ago, on {moment(due)}."
    return f"{what} are due in {duration(due - now)}, on {moment(due)}."


def _progress(overview: Overview) -> ProgressCount:
    entries, phase = overview.active, overview.phase
    papers = [entry.workflow for entry in entries]
    if phase is Phase.DECIDED:
        decided = sum(entry.accepted is not None for entry in entries)
        return ProgressCount(decided, len(entries), "submissions are decided")
    if phase is Phase.META_REVIEWS:
        written = sum(bool(paper.has_meta_review) for paper in papers)
        # None is owed on a submission that was decided without one.
        owed = sum(one.is_open and one.workflow.has_meta_review is False for one in entries)
        return ProgressCount(written, written + owed, "meta-reviews are in")
    if phase is Phase.DISCUSSION and (reacted := sum(paper.reacted for paper in papers)):
        answered = sum(paper.answered for paper in papers)
        return ProgressCount(reacted, answered, "reviewers have reacted to the authors")
    if phase is not Phase.REVIEWING and (responded := sum(paper.answered > 0 for paper in papers)):
        return ProgressCount(responded, len(entries), "submissions have a response")
    reviews = sum(entry.reviews for entry in entries)
    return ProgressCount(reviews, reviews + sum(map(reviews_missing, entries)), "reviews are in")
