"""What is still owed at a given moment, and the lists on which a chair chases it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from ...core.codec import digest
from ...core.records import Excuse
from ...core.report import QueueEntry
from ...core.workflow import Owed, Phase, Task

_DAY = timedelta(days=1)
# A reviewer who is this late without a word can no longer be counted on.
GIVEN_UP_AFTER = timedelta(days=3)


class ChaseList(StrEnum):
    """The values appear in addresses and file names."""

    LATE_REVIEWS = "late-reviews"
    EMERGENCIES = "emergencies"
    REPLIES = "replies"
    META_REVIEWS = "meta-reviews"
    COMING_REVIEWS = "coming-reviews"


class Grouping(StrEnum):
    PERSON = "person"
    PAPER = "paper"


@dataclass(slots=True)
class PendingTask:
    """A task that is not done, on a submission that still needs it."""

    entry: QueueEntry
    task: Task
    overdue: timedelta | None
    """Negative until it is due. None where the deadline or the present time is unknown."""

    @property
    def is_late(self) -> bool:
        return self.overdue is not None and self.overdue > timedelta(0)

    @property
    def is_coming(self) -> bool:
        return self.overdue is not None and not self.is_late

    @property
    def days_late(self) -> float | None:
        if self.overdue is None:
            return None
        return max(round(self.overdue / _DAY, 1), 0.1) if self.is_late else 0.0

    @property
    def listed_on(self) -> ChaseList | None:
        """Someone with an emergency is replaced, and not chased."""
        if self.task.owes is Owed.META_REVIEW:
            return ChaseList.META_REVIEWS
        if self.task.excuse is Excuse.EMERGENCY:
            return None
        if self.task.owes is Owed.REPLY:
            return ChaseList.REPLIES
        return ChaseList.COMING_REVIEWS if self.is_coming else ChaseList.LATE_REVIEWS

    @property
    def can_be_reminded(self) -> bool:
        person = self.task.person
        return bool(person.id or person.signature) and self.task.excuse is not Excuse.EMERGENCY

    @property
    def key(self) -> str:
        return pending_task_key(self.entry.submission_id, self.task)

    @property
    def who(self) -> str:
        """A name where the reader may know it, and else the label on this submission."""
        person = self.task.person
        if self.is_by_pseudonym:
            return f"Reviewer {person.id[:6]}"
        return person.name or person.email or person.signature

    @property
    def is_by_pseudonym(self) -> bool:
        """No chair can look such a person up on their platform."""
        person = self.task.person
        return bool(person.id) and not (person.name or person.email or person.signature)


def pending_task_key(submission_id: str, task: Task) -> str:
    """The same for every chair who can address the person, whether or not they know who it is."""
    person = task.person
    who = person.id if task.owes is Owed.META_REVIEW else person.signature or person.id
    return digest(repr((submission_id, task.owes.value, who)))[:20]


def pending_tasks_of(entries: Iterable[QueueEntry], now: datetime | None) -> list[PendingTask]:
    return [
        PendingTask(entry, task, now - task.due if now and task.due else None)
        for entry in entries
        if entry.is_open
        for task in entry.workflow.tasks
        if not task.is_done
    ]


def most_pressing_first(pending_tasks: Iterable[PendingTask]) -> list[PendingTask]:
    """Submissions that are shortest of reviews lead, and among them the longest overdue."""

    def pressure(pending_task: PendingTask) -> tuple[int, timedelta, int, str]:
        entry = pending_task.entry
        is_review = pending_task.task.owes is Owed.REVIEW
        spare = min(entry.reviews - entry.workflow.reviews_wanted, 0) if is_review else 0
        return (
            spare,
            -(pending_task.overdue or timedelta(0)),
            entry.number or 0,
            entry.submission_id,
        )

    return sorted(pending_tasks, key=pressure)


def grouped(pending_tasks: Iterable[PendingTask], by: Grouping) -> list[list[PendingTask]]:
    """In the order given. Someone whom the reader may not know is a group on each submission."""
    groups: dict[object, list[PendingTask]] = defaultdict(list)
    for pending_task in pending_tasks:
        person, submission_id = pending_task.task.person, pending_task.entry.submission_id
        own = person.id or (submission_id, person.signature)
        groups[own if by is Grouping.PERSON else submission_id].append(pending_task)
    return list(groups.values())


@dataclass(frozen=True, slots=True)
class Shortage:
    """A submission that won't get enough reviews from the reviewers who can be counted on."""

    entry: QueueEntry
    needed: int
    lost: tuple[PendingTask, ...]
    """The reviews that have been given up on."""


def shortages_of(
    entries: Iterable[QueueEntry],
    pending_tasks: Iterable[PendingTask],
    phase: Phase,
    now: datetime | None,
) -> list[Shortage]:
    owed: dict[str, list[PendingTask]] = defaultdict(list)
    for pending_task in pending_tasks:
        if pending_task.task.owes is Owed.REVIEW:
            owed[pending_task.entry.submission_id].append(pending_task)
    found = []
    for entry in _short_of_reviews(entries, phase, now):
        waiting = owed.get(entry.submission_id, [])
        lost = tuple(pending_task for pending_task in waiting if _is_given_up(pending_task, phase))
        needed = entry.workflow.reviews_wanted - entry.reviews - (len(waiting) - len(lost))
        if needed > 0:
            found.append(Shortage(entry, needed, lost))
    return sorted(found, key=lambda one: (-one.needed, one.entry.distance, one.entry.number or 0))


def _short_of_reviews(
    entries: Iterable[QueueEntry], phase: Phase, now: datetime | None
) -> Iterator[QueueEntry]:
    """Without its assignments, a submission's missing reviews may be on their way until the end."""
    for entry in entries:
        workflow = entry.workflow
        if entry.is_open and entry.reviews < workflow.reviews_wanted:
            due = workflow.deadlines.reviews
            is_over = phase is not Phase.REVIEWING or bool(now and due and due < now)
            if not workflow.has_meta_review and (workflow.has_assignments or is_over):
                yield entry


def _is_given_up(pending_task: PendingTask, phase: Phase) -> bool:
    if pending_task.task.excuse is Excuse.EMERGENCY:
        return True
    return (
        phase is not Phase.REVIEWING
        if pending_task.overdue is None
        else pending_task.overdue > GIVEN_UP_AFTER
    )
