"""One chair's submissions at one moment. Every page of the cycle takes its counts from here."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from ...core.records import UNDATED, Deadlines, Status
from ...core.report import QueueEntry
from ...core.workflow import Phase
from ..triage.thresholds_phase import phase_at, usual_deadlines
from .overview import Workload, workloads_of
from .tasks_debts import ChaseList, PendingTask, Shortage, pending_tasks_of, shortages_of


class Overview:
    """It knows only `ranked`, so no count can tell of a submission that was left out of it."""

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
        """Reports may be some hours old, while the calendar goes on."""
        reported = {entry.workflow.phase for entry in self.active} or {Phase.REVIEWING}
        return phase_at(self.now, self.deadlines, max(reported, key=list(Phase).index))

    @cached_property
    def pending_tasks(self) -> list[PendingTask]:
        return pending_tasks_of(self.active, self.now)

    @cached_property
    def chase_lists(self) -> dict[ChaseList, list[PendingTask]]:
        """That of the emergencies stays empty, since its rows are the `shortages`."""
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
        """Whether all on the list is known to be late, and not merely missing."""
        return all(pending_task.is_late for pending_task in self.chase_lists[kind])

    def of_area_chair(self, chair_id: str) -> "Overview":
        def is_theirs(entry: QueueEntry) -> bool:
            return any(chair.id == chair_id for chair in entry.workflow.area_chairs)

        return Overview(list(filter(is_theirs, self.ranked)), self.now or UNDATED, self.awaited)
