"""Counts the progress of one chair's submissions at one moment, in all and by area chair."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from ...core.records import UNDATED, Deadlines, Person
from ...core.report import QueueEntry
from ...core.workflow import Owed, Phase
from ..triage.thresholds import phase_at, usual_deadlines
from .tasks import ChaseList, PendingTask, Shortage, pending_tasks_of, shortages_of

QUIET_AFTER = timedelta(days=7)


@dataclass(frozen=True, kw_only=True)
class Workload:
    """One area chair's submissions, and what is still owed on them."""

    chair: Person
    entries: list[QueueEntry] = field(default_factory=list)
    """The active submissions, most urgent first. Those of a secondary chair are not counted."""
    pending_tasks: list[PendingTask] = field(default_factory=list)
    quiet_since: datetime | None
    """A chair whose last post is older than this has been quiet. None if that can't be told."""

    @property
    def senior_area_chairs(self) -> list[str]:
        return sorted({one.name for e in self.entries for one in e.workflow.senior_area_chairs})

    @property
    def reviews_missing(self) -> int:
        return sum(map(reviews_missing, self.entries))

    @property
    def meta_reviews_missing(self) -> int | None:
        """How many are still owed. None where it is too early, or the input could not show it.

        One that was written early doesn't show that the others are in.
        """
        written = [entry.workflow.has_meta_review for entry in self.entries if entry.is_open]
        is_known = any(entry.workflow.has_meta_review is not None for entry in self.entries)
        return written.count(False) or (0 if is_known and None not in written else None)

    @property
    def look_first(self) -> int:
        return sum(entry.look_first for entry in self.entries)

    @property
    def open_flags(self) -> int:
        return sum(len(entry.flags) for entry in self.entries)

    @cached_property
    def last_active(self) -> datetime | None:
        posts = (entry.workflow.area_chair_active for entry in self.entries)
        return max(filter(None, posts), default=None)

    @cached_property
    def is_quiet(self) -> bool:
        """Whether something is late here, and the chair has posted nothing for a week."""
        if self.quiet_since is None or not self.late:
            return False
        return self.last_active is None or self.last_active < self.quiet_since

    @property
    def late(self) -> int:
        return sum(pending.is_late for pending in self.pending_tasks)

    def late_with(self, owes: Owed) -> int:
        return sum(pending.is_late for pending in self.pending_tasks if pending.task.owes == owes)


class Overview:
    """The progress of one chair's submissions at one moment, which all pages count from.

    It knows only `ranked`, so no count can give away a submission that was left out of it.
    """

    def __init__(self, ranked: Sequence[QueueEntry], now: datetime, awaited: int = 0) -> None:
        self.ranked = ranked
        self.awaited = awaited
        """How many submissions are missing from `ranked`, as their reports are not made yet."""
        self.active = [entry for entry in ranked if entry.is_active]
        self.now = None if now == UNDATED else now

    @cached_property
    def preliminary(self) -> int:
        """How many submissions are listed, although their reviews have not been read yet."""
        return sum(entry.is_preliminary for entry in self.ranked)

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
        """The submissions of each area chair. Chairs who need a push come first."""
        # Silence means something only where the source shows what any area chair has posted.
        shows_posts = any(entry.workflow.area_chair_active for entry in self.active)
        quiet_since = self.now - QUIET_AFTER if self.now and shows_posts else None
        workloads: dict[str, Workload] = {}
        for entry in self.active:
            for chair in entry.workflow.area_chairs:
                if chair.is_secondary:
                    continue
                if chair.id not in workloads:
                    workloads[chair.id] = Workload(chair=chair, quiet_since=quiet_since)
                workloads[chair.id].entries.append(entry)
        for pending in self.pending_tasks:
            for chair in pending.entry.workflow.area_chairs:
                # A meta-review counts only for the chair who owes it.
                is_theirs = (
                    pending.task.owes is not Owed.META_REVIEW or pending.task.person.id == chair.id
                )
                if is_theirs and not chair.is_secondary:
                    workloads[chair.id].pending_tasks.append(pending)
        return sorted(workloads.values(), key=_most_behind_first)

    @cached_property
    def without_area_chair(self) -> list[QueueEntry]:
        return [e for e in self.active if e.workflow.needs_area_chair and e.is_open]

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


def _most_behind_first(workload: Workload) -> tuple[int, int, bool, int, str]:
    """Order by the chair's own late meta-reviews, and then by all that is late on their papers."""
    own = workload.late_with(Owed.META_REVIEW)
    return -own, -workload.late, not workload.is_quiet, -workload.look_first, workload.chair.name


def reviews_missing(entry: QueueEntry) -> int:
    """Count the reviews still owed or, without assignments, those short of the number wanted."""
    workflow = entry.workflow
    if not entry.is_open:
        return 0
    if not workflow.has_assignments:
        return max(workflow.reviews_wanted - entry.reviews, 0)
    return sum(task.owes is Owed.REVIEW and not task.is_done for task in workflow.tasks)
