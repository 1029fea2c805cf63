"""Builds flags, and ranks the attention queue by their weights."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

from ...core.codec import digest
from ...core.records import Status
from ...core.report import Flag, QueueEntry, Reason, Report
from ...core.venue import Thread
from ..phrasing import listed, reviewer_name


def make_flag(
    reason: Reason, weight: float, text: str, facts: object, threads: Sequence[Thread] = ()
) -> Flag:
    """A flag that a chair has handled returns when its `facts` change, so they hold no wording."""
    ids = tuple(thread.id for thread in threads)
    evidence = digest(repr((facts, ids)))
    return Flag(reason=reason, weight=weight, text=text, evidence=evidence, review_ids=ids)


def names(threads: Sequence[Thread], report: Report) -> str:
    return listed(reviewer_name(thread, report.paper) for thread in threads)


def weightiest_first(flags: Iterable[Flag]) -> tuple[Flag, ...]:
    return tuple(sorted(flags, key=lambda flag: -flag.weight))


# One strong reason near the line, or several lesser ones, reach this.
_LOOK_FIRST = 4.5


class Tier(StrEnum):
    FIRST = "Look first"
    LATER = "Worth a look"
    NONE = "Nothing stands out"


def urgency(flags: Iterable[Flag]) -> float:
    """Each further reason counts half as much, so many small ones don't bury a grave one."""
    total = 0.0
    for weight in sorted([flag.weight for flag in flags]):
        total = weight + total / 2
    return round(total, 3)


def tier(entry: QueueEntry) -> Tier:
    if not entry.flags:
        return Tier.NONE
    return Tier.FIRST if urgency(entry.flags) >= _LOOK_FIRST else Tier.LATER


def rank(entries: Iterable[QueueEntry]) -> list[QueueEntry]:
    """Most urgent first, then nearest to the line. An entry's priority is its place, from 1."""
    return sorted(
        entries,
        key=lambda entry: (
            entry.status is not Status.ACTIVE,
            -urgency(entry.flags),
            entry.distance,
            entry.number or 0,
            entry.submission_id,
        ),
    )


def count_reasons(entries: Iterable[QueueEntry]) -> dict[Reason, int]:
    """The reasons that occur, in their usual order."""
    counts = Counter(flag.reason for entry in entries for flag in entry.flags)
    return {reason: counts[reason] for reason in Reason if counts[reason]}
