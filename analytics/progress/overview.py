"""Each area chair's workload of submissions, and how it is coming along."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...core.records import Person, Status
from ...core.report import QueueEntry
from ...core.workflow import Owed
from ..triage.ranking import Tier, tier
from .tasks_debts import PendingTask

QUIET_AFTER = timedelta(days=7)


@dataclass(frozen=True, slots=True, kw_only=True)
class Workload:
    chair: Person
    entries: list[QueueEntry]
    """Those still in the running, most urgent first. A secondary chair's are not counted."""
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

    def is_late_with(self, owes: Owed) -> bool:
        return any(
            pending_task.is_late and pending_task.task.owes == owes
            for pending_task in self.pending_tasks
        )


def workloads_of(
    ranked: Iterable[QueueEntry], pending_tasks: Iterable[PendingTask], now: datetime | None
) -> list[Workload]:
    """Those that need a push come first."""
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
    return sorted(workloads, key=lambda s: (not s.is_quiet, -s.late, -s.look_first, s.chair.name))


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
        look_first=sum(tier(entry) is Tier.FIRST for entry in entries),
        open_flags=sum(len(entry.flags) for entry in entries),
        last_active=last_active,
        is_quiet=is_silent and any(pending_task.is_late for pending_task in pending_tasks),
    )


def reviews_missing(entry: QueueEntry) -> int:
    """Those that were asked for, or without assignments those that it is short of."""
    workflow = entry.workflow
    if not entry.is_open:
        return 0
    if not workflow.has_assignments:
        return max(workflow.reviews_wanted - entry.reviews, 0)
    return sum(task.owes is Owed.REVIEW and not task.is_done for task in workflow.tasks)


def _meta_reviews_missing(entries: Sequence[QueueEntry]) -> int | None:
    """One that was written early doesn't show that the others are in."""
    written = [entry.workflow.has_meta_review for entry in entries if entry.is_open]
    is_known = any(entry.workflow.has_meta_review is not None for entry in entries)
    return written.count(False) or (0 if is_known and None not in written else None)
