"""Each area chair's stack of submissions, and how it is coming along."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...core.cycle import Owed
from ...core.records import Person, Status
from ...core.reports import QueueEntry
from ..triage.ranking import Tier, tier
from .debts import Debt

QUIET_AFTER = timedelta(days=7)


@dataclass(frozen=True, slots=True, kw_only=True)
class Stack:
    chair: Person
    entries: list[QueueEntry]
    """Those still in the running, most urgent first. A secondary chair's are not counted."""
    debts: list[Debt]
    senior_area_chairs: list[str]
    reviews_missing: int
    meta_reviews_missing: int | None
    """None where it is too early for them, or the input could not show them."""
    look_first: int
    open_flags: int
    last_active: datetime | None
    is_quiet: bool
    """Something is late in the stack, and the chair has posted nothing for a week."""

    @property
    def late(self) -> int:
        return sum(debt.is_late for debt in self.debts)

    def is_late_with(self, owes: Owed) -> bool:
        return any(debt.is_late and debt.duty.owes == owes for debt in self.debts)


def stacks_of(
    ranked: Iterable[QueueEntry], debts: Iterable[Debt], now: datetime | None
) -> list[Stack]:
    """Those that need a push come first."""
    chairs: dict[str, Person] = {}
    entries: dict[str, list[QueueEntry]] = defaultdict(list)
    shows_activity = False
    for entry in ranked:
        shows_activity |= entry.paperwork.area_chair_active is not None
        for chair in entry.paperwork.area_chairs:
            if entry.status is Status.ACTIVE and not chair.is_secondary:
                chairs.setdefault(chair.id, chair)
                entries[chair.id].append(entry)
    owed: dict[str, list[Debt]] = defaultdict(list)
    for debt in debts:
        owed[debt.entry.submission_id].append(debt)
    # Silence means something only where the source shows what any area chair has posted.
    quiet_since = now - QUIET_AFTER if now and shows_activity else None
    stacks = (_stack(chair, entries[id], owed, quiet_since) for id, chair in chairs.items())
    return sorted(stacks, key=lambda s: (not s.is_quiet, -s.late, -s.look_first, s.chair.name))


def _stack(
    chair: Person,
    entries: list[QueueEntry],
    owed: dict[str, list[Debt]],
    quiet_since: datetime | None,
) -> Stack:
    debts = [
        debt
        for entry in entries
        for debt in owed.get(entry.submission_id, ())
        if debt.duty.owes is not Owed.META_REVIEW or debt.duty.person.id == chair.id
    ]
    papers = [entry.paperwork for entry in entries]
    last_active = max(filter(None, (paper.area_chair_active for paper in papers)), default=None)
    is_silent = quiet_since is not None and (last_active is None or last_active < quiet_since)
    return Stack(
        chair=chair,
        entries=entries,
        debts=debts,
        senior_area_chairs=sorted({one.name for p in papers for one in p.senior_area_chairs}),
        reviews_missing=sum(map(reviews_missing, entries)),
        meta_reviews_missing=_meta_reviews_missing(entries),
        look_first=sum(tier(entry) is Tier.FIRST for entry in entries),
        open_flags=sum(len(entry.flags) for entry in entries),
        last_active=last_active,
        is_quiet=is_silent and any(debt.is_late for debt in debts),
    )


def reviews_missing(entry: QueueEntry) -> int:
    """Those that were asked for, or without assignments those that it is short of."""
    paperwork = entry.paperwork
    if not entry.is_open:
        return 0
    if not paperwork.has_assignments:
        return max(paperwork.reviews_wanted - entry.reviews, 0)
    return sum(duty.owes is Owed.REVIEW and not duty.is_done for duty in paperwork.duties)


def _meta_reviews_missing(entries: Sequence[QueueEntry]) -> int | None:
    """One that was written early doesn't show that the others are in."""
    written = [entry.paperwork.has_meta_review for entry in entries if entry.is_open]
    is_known = any(entry.paperwork.has_meta_review is not None for entry in entries)
    return written.count(False) or (0 if is_known and None not in written else None)
