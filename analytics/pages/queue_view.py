"""Filters, sorts and pages the attention queue, as its URL asks.

`assets/queue-folder.js` does the same in a report's folder, which has no server.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ...core.report import QueueEntry
from .exports import is_number
from .filters import QueueFilter, folded
from .markdown import plain
from .visit import Args, ListPage, page_number

# "Show all" is for printing a view. More rows than this would keep a chair waiting.
_MOST_ROWS_AT_ONCE = 2_000

SortKey = Callable[[QueueEntry], Any]
"""Gives None where the value is unknown."""

_SORT_KEYS: dict[str, SortKey] = {
    "submission": lambda entry: folded(plain(entry.title) or f"Submission {entry.submission_id}"),
    "mean_rating": lambda entry: entry.mean_rating,
    "chance_to_accept": lambda entry: entry.p_accept if entry.is_open else None,
    "chance_to_cross": lambda entry: entry.open_crossing and entry.open_crossing.probability,
    "decision": lambda entry: folded(entry.decision) or None,
}


class QueueView:
    """The submissions that pass the filters, in the chosen order, and one page of them."""

    ROWS_A_PAGE = 100

    def __init__(self, ranked: Sequence[QueueEntry], args: Args) -> None:
        queue_filter = QueueFilter(args)
        passing = list(filter(queue_filter.passes, ranked)) if queue_filter.args else ranked
        self.args: dict[str, object] = {**queue_filter.args, "sort": args.get("sort", "")}
        """The arguments for a link to another page of this view."""
        self.matching = _sorted(passing, args.get("sort", ""))
        self.ids = [entry.submission_id for entry in self.matching]
        self.priorities = {entry.submission_id: place for place, entry in enumerate(ranked, 1)}
        self.can_show_all = self.ROWS_A_PAGE < len(passing) <= _MOST_ROWS_AT_ONCE
        shows_all = self.can_show_all and args.get("page") == "all"
        size = len(passing) if shows_all else self.ROWS_A_PAGE
        # `at` names the submission from which the chair is coming back.
        at = args.get("at", "")
        number = self.ids.index(at) // size + 1 if at in self.ids else page_number(args)
        self.page = ListPage(self.matching, number, size)
        self.start = (self.page.number - 1) * size
        self.counts = _chip_counts(ranked, passing, args)


def _sorted(entries: Sequence[QueueEntry], sort: str) -> Sequence[QueueEntry]:
    """Sort by a column, downwards after a minus sign. Unknown values go last either way."""
    name, is_descending = sort.removeprefix("-"), sort.startswith("-")
    key = _signal_key(name, entries) if name.startswith("signal_") else _SORT_KEYS.get(name)
    if key is None:
        return entries[::-1] if is_descending else entries
    keyed = [(key(entry), entry) for entry in entries]
    known = [pair for pair in keyed if pair[0] is not None]
    known.sort(key=lambda pair: pair[0], reverse=is_descending)
    return [entry for _, entry in known] + [entry for value, entry in keyed if value is None]


def _signal_key(column: str, entries: Sequence[QueueEntry]) -> SortKey:
    """Order by the highest of a signal's numbers, or else by its labels."""

    def values(entry: QueueEntry) -> tuple[str, ...]:
        return entry.signals.get(column.removeprefix("signal_"), ())

    if all(is_number(value) for entry in entries for value in values(entry)):
        return lambda entry: max(map(float, values(entry)), default=None)
    return lambda entry: folded(" ".join(values(entry))) or None


def _chip_counts(
    ranked: Sequence[QueueEntry], passing: Sequence[QueueEntry], args: Args
) -> Counter[str]:
    """Count what each chip would show, given the other filters, by the chip's value."""
    counts = Counter(["first" for entry in passing if entry.look_first and entry.flags])
    counts.update(kind for entry in passing for kind in {flag.reason.kind for flag in entry.flags})
    if args.get("match") == "any":
        passing = list(filter(QueueFilter(args, without="reason").passes, ranked))
    counts.update(flag.reason for entry in passing for flag in entry.flags)
    return counts
