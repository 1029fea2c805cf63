"""Builds flags, and ranks the attention queue by their weights."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum

from ...core.codec import digest
from ...core.report import Flag, FlagKind, FlagStatus, QueueEntry, Reason, Report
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


def by_kind(flags: Sequence[Flag]) -> dict[FlagKind, list[Flag]]:
    """Group flags under the headings that pages and digests give them."""
    groups = {kind: [flag for flag in flags if flag.reason.kind is kind] for kind in FlagKind}
    return {kind: own for kind, own in groups.items() if own}


UNREVIEWED_WEIGHT = 30.0
"""The weight of having no review at all after the deadline. It outweighs all other flags."""
# One strong reason near the line, or several lesser ones, reach this.
_LOOK_FIRST = 4.5
_LOOK_FIRST_ONE_IN, _LOOK_FIRST_IN_A_SMALL_VENUE = 20, 5
# These are on the Chase page, since they need a reminder and no reading.
_MERELY_LATE = frozenset(
    {
        Reason.TOO_FEW_REVIEWS,
        Reason.META_REVIEW_MISSING,
        Reason.UNANSWERED_REBUTTAL,
        Reason.IGNORED_REBUTTAL,
    }
)


class Urgency(StrEnum):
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


def tier(entry: QueueEntry) -> Urgency:
    if not entry.flags:
        return Urgency.NONE
    return Urgency.FIRST if entry.look_first else Urgency.LATER


def rank(entries: Iterable[QueueEntry]) -> list[QueueEntry]:
    """Sort one chair's queue, and mark the few submissions to look at first.

    They lead it, behind only those that have no review at all after the deadline. The rest follow
    by urgency, and then by nearness to the acceptance line.
    """
    ranked = sorted(entries, key=_most_urgent_first)
    active = sum(entry.is_active for entry in ranked)
    most = max(active // _LOOK_FIRST_ONE_IN, _LOOK_FIRST_IN_A_SMALL_VENUE)
    needs = {place: _need_of_reading(entry) for place, entry in enumerate(ranked) if entry.flags}
    urgent = [place for place, need in needs.items() if need >= _LOOK_FIRST]
    first = dict.fromkeys(sorted(urgent, key=lambda place: -needs[place])[:most])
    rest = (entry for place, entry in enumerate(ranked) if place not in first)
    marked = [
        *(replace(ranked[place], look_first=True) for place in first),
        *(replace(entry, look_first=False) if entry.look_first else entry for entry in rest),
    ]
    return sorted(marked, key=_is_unreviewed, reverse=True)


def _most_urgent_first(entry: QueueEntry) -> tuple[bool, float, float, int, str]:
    flags = [flag for flag in entry.flags if flag.status is not FlagStatus.WAITING]
    weight = urgency(flags) if flags else 0
    return not entry.is_active, -weight, entry.distance, entry.number or 0, entry.submission_id


def _is_unreviewed(entry: QueueEntry) -> bool:
    return not entry.reviews and any(flag.weight == UNREVIEWED_WEIGHT for flag in entry.flags)


def _need_of_reading(entry: QueueEntry) -> float:
    """Add up the flags that count towards "Look first". Cases have a list of their own."""
    flags = {
        flag.reason: flag
        for flag in entry.flags
        if flag.status is FlagStatus.OPEN
        and flag.reason.kind is not FlagKind.CASE
        and not _MERELY_LATE.issuperset(flag.reasons)
    }
    # Both say that it is near the line, and together they would push out what can be mended.
    if Reason.MAY_CROSS in flags:
        flags.pop(Reason.BORDERLINE, None)
    return urgency(flags.values())


def count_reasons(entries: Iterable[QueueEntry]) -> dict[Reason, int]:
    """Count the flags by reason, in the order of `Reason`."""
    counts = Counter(flag.reason for entry in entries for flag in entry.flags)
    return {reason: counts[reason] for reason in Reason if counts[reason]}
