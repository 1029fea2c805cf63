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
    """Build a flag, whose evidence is a digest of `facts` and of the reviews' ids.

    A handled flag returns when its evidence changes, so keep wording out of `facts`.
    """
    ids = tuple(thread.id for thread in threads)
    evidence = digest(repr((facts, ids)))
    return Flag(reason=reason, weight=weight, text=text, evidence=evidence, review_ids=ids)


def names(threads: Sequence[Thread], report: Report) -> str:
    """List the writers of these reviews, as in "Reviewer 1 and Reviewer 3"."""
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
    """Add up the flags' weights, with each further one counting half as much as the last.

    That way many small reasons don't outrank a grave one.
    """
    total = 0.0
    for weight in sorted([flag.weight for flag in flags]):
        total = weight + total / 2
    return round(total, 3)


def tier(entry: QueueEntry) -> Tier:
    if not entry.flags:
        return Tier.NONE
    return Tier.FIRST if urgency(entry.flags) >= _LOOK_FIRST else Tier.LATER


def rank(entries: Iterable[QueueEntry]) -> list[QueueEntry]:
    """Sort the queue: most urgent first, and then nearest to the acceptance line."""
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
    """Count the flags by reason, in the order of `Reason`."""
    counts = Counter(flag.reason for entry in entries for flag in entry.flags)
    return {reason: counts[reason] for reason in Reason if counts[reason]}
