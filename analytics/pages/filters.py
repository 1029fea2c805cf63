"""Searches, filters, sorts and pages a list of submissions, as a page's URL asks.

A report's folder has no server, so `assets/queue-view.js` and `assets/queue-folder.js` apply the
same rules there.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import parse_qs

from ...core.report import QueueEntry
from ..triage.ranking import tier
from .exports import is_number
from .markdown import plain
from .visit import Args, ListPage, page_number, values_of

Test = Callable[[QueueEntry], bool]

_SIGNAL = "signal_"
_WORD = re.compile(r"[^\W_]+")
# Each filter's argument, and the values that a submission has for it.
_VALUES: dict[str, Callable[[QueueEntry], Iterable[str]]] = {
    "tier": lambda entry: (tier(entry).name.lower(),),
    "reason": lambda entry: (one for flag in entry.flags for one in (flag.reason, *flag.merged)),
    "kind": lambda entry: (flag.reason.kind for flag in entry.flags),
    "track": lambda entry: (entry.track,),
    "primary_area": lambda entry: entry.subject_areas[:1],
    "subject_area": lambda entry: entry.subject_areas,
    "area_chair": lambda entry: (
        chair.name for chair in entry.workflow.area_chairs if not chair.is_secondary
    ),
    "recommendation": lambda entry: (entry.recommendation,),
}


class QueueFilter:
    """A submission passes if it meets every filter that is set.

    Of several values for one filter, any will do. Reasons are the exception: it needs all of them,
    unless `match` is "any".
    """

    def __init__(self, args: Args, without: str = "") -> None:
        names = [name for name in args if name in (*_VALUES, "q") or name.startswith(_SIGNAL)]
        self.args = {n: values for n in names if n != without and (values := values_of(args, n))}
        """The arguments that are set, for links that keep the filter."""
        needs_all = args.get("match") != "any"
        self._tests = [_test(name, values, needs_all) for name, values in self.args.items()]
        if "reason" in self.args and not needs_all:
            self.args["match"] = ["any"]

    def passes(self, entry: QueueEntry) -> bool:
        return all(test(entry) for test in self._tests)


def choices_for(name: str, entries: Iterable[QueueEntry]) -> list[str]:
    """Return the values that these submissions have for a filter, in alphabetical order."""
    values_for = _VALUES[name]
    found = {value for entry in entries for value in values_for(entry) if value}
    return sorted(found, key=lambda value: (value.casefold(), value))


def values_by_filter(entry: QueueEntry) -> dict[str, list[str]]:
    """Return a submission's values for every filter, for a script that does the filtering."""
    values = {name: list(values_for(entry)) for name, values_for in _VALUES.items()}
    return values | {_SIGNAL + name: list(own) for name, own in entry.signals.items()}


def _test(name: str, values: Sequence[str], needs_all_reasons: bool) -> Test:
    if name == "q":
        return _search(values[0])
    if name.startswith(_SIGNAL):
        signal = name.removeprefix(_SIGNAL)
        return lambda entry: any(
            _signal_passes(own, value) for own in entry.signals.get(signal, ()) for value in values
        )
    wanted, values_for = set(values), _VALUES[name]
    if name == "reason" and needs_all_reasons:
        return lambda entry: wanted.issubset(values_for(entry))
    return lambda entry: not wanted.isdisjoint(values_for(entry))


def _signal_passes(value: str, wanted: str) -> bool:
    """Tell whether a signal has the wanted label, or reaches the wanted number."""
    are_numbers = is_number(value) and is_number(wanted)
    return float(value) >= float(wanted) if are_numbers else value == wanted


def _search(text: str) -> Test:
    """Match the submissions that have every word, among those that any numbers or links name."""
    typed = re.sub(r"(?i)\b(submission) (?=\d)", r"\1", text).split()
    # An id may look like "paper12" too.
    names = {name for word in filter(_named_by, typed) for name in (_named_by(word), word)}
    words = [folded(word) for word in typed if not _named_by(word)]

    def passes(entry: QueueEntry) -> bool:
        if names and names.isdisjoint((entry.submission_id, str(entry.number))):
            return False
        searched = _searched_text(entry)
        return all(word in searched for word in words)

    return passes


def _named_by(word: str) -> str:
    """Return the number or id in "#123", "Submission123" or a link. Other words give none."""
    if not re.match(r"https?://|openreview\.net/", word):
        number = re.match(r"(?i)(?:#|(?:.*/)?(?:submission|paper)[_#]?)(\d+)\b", word)
        return number[1] if number else ""
    path, _, query = word.partition("#")[0].partition("?")
    parameters = parse_qs(query)
    found = parameters.get("id") or parameters.get("p") or re.findall(r"/(\d+)/?$", path)
    return found[0] if found else ""


def _searched_text(entry: QueueEntry) -> str:
    chairs = (*entry.workflow.area_chairs, *entry.workflow.senior_area_chairs)
    number = "" if entry.number is None else f"#{entry.number}"
    parts = entry.title, number, entry.submission_id, entry.track, *(c.name for c in chairs)
    shown_title = plain(entry.title) if "$" in entry.title else ""
    return folded(" ".join((*parts, shown_title)))


def folded(text: str) -> str:
    """Drop accents, letter case and apostrophes, and turn other punctuation into single spaces."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text).replace("’", "")
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(_WORD.findall(text.replace("'", "").lower()))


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
