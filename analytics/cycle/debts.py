"""What is still owed at a given moment, and the lists on which a chair chases it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from ...core.codec import digest
from ...core.cycle import Duty, Owed, Phase
from ...core.records import Excuse
from ...core.reports import QueueEntry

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
class Debt:
    """A duty that is not done, on a submission that still needs it."""

    entry: QueueEntry
    duty: Duty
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
        if self.duty.owes is Owed.META_REVIEW:
            return ChaseList.META_REVIEWS
        if self.duty.excuse is Excuse.EMERGENCY:
            return None
        if self.duty.owes is Owed.REPLY:
            return ChaseList.REPLIES
        return ChaseList.COMING_REVIEWS if self.is_coming else ChaseList.LATE_REVIEWS

    @property
    def can_be_reminded(self) -> bool:
        person = self.duty.person
        return bool(person.id or person.signature) and self.duty.excuse is not Excuse.EMERGENCY

    @property
    def key(self) -> str:
        return debt_key(self.entry.submission_id, self.duty)

    @property
    def who(self) -> str:
        """A name where the reader may know it, and else the label on this submission."""
        person = self.duty.person
        if self.is_by_pseudonym:
            return f"Reviewer {person.id[:6]}"
        return person.name or person.email or person.signature

    @property
    def is_by_pseudonym(self) -> bool:
        """No chair can look such a person up on their platform."""
        person = self.duty.person
        return bool(person.id) and not (person.name or person.email or person.signature)


def debt_key(submission_id: str, duty: Duty) -> str:
    """The same for every chair who can address the person, whether or not they know who it is."""
    person = duty.person
    who = person.id if duty.owes is Owed.META_REVIEW else person.signature or person.id
    return digest(repr((submission_id, duty.owes.value, who)))[:20]


def debts_of(entries: Iterable[QueueEntry], now: datetime | None) -> list[Debt]:
    return [
        Debt(entry, duty, now - duty.due if now and duty.due else None)
        for entry in entries
        if entry.is_open
        for duty in entry.paperwork.duties
        if not duty.is_done
    ]


def most_pressing_first(debts: Iterable[Debt]) -> list[Debt]:
    """Submissions that are shortest of reviews lead, and among them the longest overdue."""

    def pressure(debt: Debt) -> tuple[int, timedelta, int, str]:
        entry = debt.entry
        is_review = debt.duty.owes is Owed.REVIEW
        spare = min(entry.reviews - entry.paperwork.reviews_wanted, 0) if is_review else 0
        return spare, -(debt.overdue or timedelta(0)), entry.number or 0, entry.submission_id

    return sorted(debts, key=pressure)


def grouped(debts: Iterable[Debt], by: Grouping) -> list[list[Debt]]:
    """In the order given. Someone whom the reader may not know is a group on each submission."""
    groups: dict[object, list[Debt]] = defaultdict(list)
    for debt in debts:
        person, submission_id = debt.duty.person, debt.entry.submission_id
        own = person.id or (submission_id, person.signature)
        groups[own if by is Grouping.PERSON else submission_id].append(debt)
    return list(groups.values())


@dataclass(frozen=True, slots=True)
class Shortage:
    """A submission that won't get enough reviews from the reviewers who can be counted on."""

    entry: QueueEntry
    needed: int
    lost: tuple[Debt, ...]
    """The reviews that have been given up on."""


def shortages_of(
    entries: Iterable[QueueEntry], debts: Iterable[Debt], phase: Phase, now: datetime | None
) -> list[Shortage]:
    owed: dict[str, list[Debt]] = defaultdict(list)
    for debt in debts:
        if debt.duty.owes is Owed.REVIEW:
            owed[debt.entry.submission_id].append(debt)
    found = []
    for entry in _short_of_reviews(entries, phase, now):
        waiting = owed.get(entry.submission_id, [])
        lost = tuple(debt for debt in waiting if _is_given_up(debt, phase))
        needed = entry.paperwork.reviews_wanted - entry.reviews - (len(waiting) - len(lost))
        if needed > 0:
            found.append(Shortage(entry, needed, lost))
    return sorted(found, key=lambda one: (-one.needed, one.entry.distance, one.entry.number or 0))


def _short_of_reviews(
    entries: Iterable[QueueEntry], phase: Phase, now: datetime | None
) -> Iterator[QueueEntry]:
    """Without its assignments, a submission's missing reviews may be on their way until the end."""
    for entry in entries:
        paperwork = entry.paperwork
        if entry.is_open and entry.reviews < paperwork.reviews_wanted:
            due = paperwork.deadlines.reviews
            is_over = phase is not Phase.REVIEWING or bool(now and due and due < now)
            if not paperwork.has_meta_review and (paperwork.has_assignments or is_over):
                yield entry


def _is_given_up(debt: Debt, phase: Phase) -> bool:
    if debt.duty.excuse is Excuse.EMERGENCY:
        return True
    return phase is not Phase.REVIEWING if debt.overdue is None else debt.overdue > GIVEN_UP_AFTER
