"""What the rules of the queue share."""

from collections.abc import Iterable, Sequence

from ...core.codec import digest
from ...core.report import Flag, Reason, Report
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
