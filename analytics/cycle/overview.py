"""One chair's submissions at one moment. Every page of the cycle takes its counts from here."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from ...core.cycle import Phase
from ...core.records import UNDATED, Deadlines, Status
from ...core.reports import QueueEntry
from ..triage.phase import phase_at, usual_deadlines
from .debts import ChaseList, Debt, Shortage, debts_of, shortages_of
from .stacks import Stack, stacks_of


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
        return usual_deadlines(entry.paperwork.deadlines for entry in self.active)

    @cached_property
    def phase(self) -> Phase:
        """Reports may be some hours old, while the calendar goes on."""
        reported = {entry.paperwork.phase for entry in self.active} or {Phase.REVIEWING}
        return phase_at(self.now, self.deadlines, max(reported, key=list(Phase).index))

    @cached_property
    def debts(self) -> list[Debt]:
        return debts_of(self.active, self.now)

    @cached_property
    def chase_lists(self) -> dict[ChaseList, list[Debt]]:
        """That of the emergencies stays empty, since its rows are the `shortages`."""
        lists: dict[ChaseList, list[Debt]] = {kind: [] for kind in ChaseList}
        for debt in self.debts:
            if kind := debt.listed_on:
                lists[kind].append(debt)
        return lists

    @cached_property
    def shortages(self) -> list[Shortage]:
        return shortages_of(self.active, self.debts, self.phase, self.now)

    @cached_property
    def stacks(self) -> list[Stack]:
        return stacks_of(self.active, self.debts, self.now)

    @cached_property
    def has_assignments(self) -> bool:
        return any(entry.paperwork.has_assignments for entry in self.active)

    @cached_property
    def has_area_chairs(self) -> bool:
        return any(entry.paperwork.area_chairs for entry in self.active)

    def count_on(self, kind: ChaseList) -> int:
        return len(self.shortages if kind is ChaseList.EMERGENCIES else self.chase_lists[kind])

    def is_timed(self, kind: ChaseList) -> bool:
        """Whether all on the list is known to be late, and not merely missing."""
        return all(debt.is_late for debt in self.chase_lists[kind])

    def of_area_chair(self, chair_id: str) -> "Overview":
        def is_theirs(entry: QueueEntry) -> bool:
            return any(chair.id == chair_id for chair in entry.paperwork.area_chairs)

        return Overview(list(filter(is_theirs, self.ranked)), self.now or UNDATED, self.awaited)
