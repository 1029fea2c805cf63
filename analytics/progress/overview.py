"""Counts the progress of one chair's submissions at one moment, in all and by area chair."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from ...core.records import UNDATED, Deadlines, Person, Status
from ...core.report import QueueEntry
from ...core.workflow import Owed, Phase
from ..triage.ranking import Urgency, tier
from ..triage.thresholds import phase_at, usual_deadlines
from .tasks import ChaseList, PendingTask, Shortage, pending_tasks_of, shortages_of

QUIET_AFTER = timedelta(days=7)


@dataclass(frozen=True, slots=True, kw_only=True)
class Workload:
    """One area chair's submissions, and what is still owed on them."""

    chair: Person
    entries: list[QueueEntry]
    """The active submissions, most urgent first. Those of a secondary chair are not counted."""
    pending_tasks: list[PendingTask]
    senior_area_chairs: list[str]
    reviews_missing: int
    meta_reviews_missing: int | None
    """None where it is too early for them, or the input could not show them."""
    look_first: int
    open_flags: int
    last_active: datetime | None
    is_quiet: bool
    """Something is late in the workload, and the chair has posted nothing for a week."""

    @property
    def late(self) -> int:
        return sum(pending_task.is_late for pending_task in self.pending_tasks)

    def late_with(self, owes: Owed) -> int:
        return sum(
            pending_task.is_late and pending_task.task.owes == owes
            for pending_task in self.pending_tasks
        )


class Overview:
    """The progress of one chair's submissions at one moment, which all pages count from.

    It knows only `ranked`, so no count can give away a submission that was left out of it.
    """

    def __init__(self, ranked: Sequence[QueueEntry], now: datetime, awaited: int = 0) -> None:
        self.ranked = ranked
        self.awaited = awaited
        """How many submissions are missing from `ranked`, as their reports are not made yet."""
        self.active = [entry for entry in ranked if entry.status is Status.ACTIVE]
        self.now = None if now == UNDATED else now

    @cached_property
    def deadlines(self) -> Deadlines:
        return usual_deadlines(entry.workflow.deadlines for entry in self.active)

    @cached_property
    def phase(self) -> Phase:
        """The venue's phase now. It may be later than in the reports, which can be hours old."""
        reported = {entry.workflow.phase for entry in self.active} or {Phase.REVIEWING}
        return phase_at(self.now, self.deadlines, max(reported, key=list(Phase).index))

    @cached_property
    def pending_tasks(self) -> list[PendingTask]:
        return pending_tasks_of(self.active, self.now)

    @cached_property
    def chase_lists(self) -> dict[ChaseList, list[PendingTask]]:
        """The pending tasks on each list. Emergencies are not among them: see `shortages`."""
        lists: dict[ChaseList, list[PendingTask]] = {kind: [] for kind in ChaseList}
        for pending_task in self.pending_tasks:
            if kind := pending_task.listed_on:
                lists[kind].append(pending_task)
        return lists

    @cached_property
    def shortages(self) -> list[Shortage]:
        return shortages_of(self.active, self.pending_tasks, self.phase, self.now)

    @cached_property
    def workloads(self) -> list[Workload]:
        return workloads_of(self.active, self.pending_tasks, self.now)

    @cached_property
    def has_assignments(self) -> bool:
        return any(entry.workflow.has_assignments for entry in self.active)

    @cached_property
    def has_area_chairs(self) -> bool:
        return any(entry.workflow.area_chairs for entry in self.active)

    def count_on(self, kind: ChaseList) -> int:
        return len(self.shortages if kind is ChaseList.EMERGENCIES else self.chase_lists[kind])

    def is_timed(self, kind: ChaseList) -> bool:
        """Tell whether everything on the list is known to be late, and not merely missing."""
        return all(pending_task.is_late for pending_task in self.chase_lists[kind])

    def of_area_chair(self, chair_id: str) -> "Overview":
        def is_theirs(entry: QueueEntry) -> bool:
            return any(chair.id == chair_id for chair in entry.workflow.area_chairs)

        return Overview(list(filter(is_theirs, self.ranked)), self.now or UNDATED, self.awaited)


def workloads_of(
    ranked: Iterable[QueueEntry], pending_tasks: Iterable[PendingTask], now: datetime | None
) -> list[Workload]:
    """Group the submissions by area chair. Chairs who need a push come first."""
    chairs: dict[str, Person] = {}
    entries: dict[str, list[QueueEntry]] = defaultdict(list)
    shows_activity = False
    for entry in ranked:
        shows_activity |= entry.workflow.area_chair_active is not None
        for chair in entry.workflow.area_chairs:
            if entry.status is Status.ACTIVE and not chair.is_secondary:
                chairs.setdefault(chair.id, chair)
                entries[chair.id].append(entry)
    owed: dict[str, list[PendingTask]] = defaultdict(list)
    for pending_task in pending_tasks:
        owed[pending_task.entry.submission_id].append(pending_task)
    # Silence means something only where the source shows what any area chair has posted.
    quiet_since = now - QUIET_AFTER if now and shows_activity else None
    workloads = (_workload(chair, entries[id], owed, quiet_since) for id, chair in chairs.items())
    return sorted(workloads, key=_most_behind_first)


def _most_behind_first(workload: Workload) -> tuple[int, int, bool, int, str]:
    """Order by the chair's own late meta-reviews, and then by all that is late in their stack."""
    own = workload.late_with(Owed.META_REVIEW)
    return -own, -workload.late, not workload.is_quiet, -workload.look_first, workload.chair.name


def _workload(
    chair: Person,
    entries: list[QueueEntry],
    owed: dict[str, list[PendingTask]],
    quiet_since: datetime | None,
) -> Workload:
    pending_tasks = [
        pending_task
        for entry in entries
        for pending_task in owed.get(entry.submission_id, ())
        if pending_task.task.owes is not Owed.META_REVIEW or pending_task.task.person.id == chair.id
    ]
    papers = [entry.workflow for entry in entries]
    last_active = max(filter(None, (paper.area_chair_active for paper in papers)), default=None)
    is_silent = quiet_since is not None and (last_active is None or last_active < quiet_since)
    return Workload(
        chair=chair,
        entries=entries,
        pending_tasks=pending_tasks,
        senior_area_chairs=sorted({one.name for p in papers for one in p.senior_area_chairs}),
        reviews_missing=sum(map(reviews_missing, entries)),
        meta_reviews_missing=_meta_reviews_missing(entries),
        look_first=sum(tier(entry) is Urgency.FIRST for entry in entries),
        open_flags=sum(len(entry.flags) for entry in entries),
        last_active=last_active,
        is_quiet=is_silent and any(pending_task.is_late for pending_task in pending_tasks),
    )


def reviews_missing(entry: QueueEntry) -> int:
    """Count the reviews still owed or, without assignments, those short of the number wanted."""
    workflow = entry.workflow
    if not entry.is_open:
        return 0
    if not workflow.has_assignments:
        return max(workflow.reviews_wanted - entry.reviews, 0)
    return sum(task.owes is Owed.REVIEW and not task.is_done for task in workflow.tasks)


def _meta_reviews_missing(entries: Sequence[QueueEntry]) -> int | None:
    """Count the meta-reviews still owed, or return None if that can't be told.

    One that was written early doesn't show that the others are in.
    """
    written = [entry.workflow.has_meta_review for entry in entries if entry.is_open]
    is_known = any(entry.workflow.has_meta_review is not None for entry in entries)
    return written.count(False) or (0 if is_known and None not in written else None)
