"""Which end of a scale is best, as far as its labels and its question's wording say."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

from ..files.cells import plain_words, to_number
from .wording import BEST, HIGHER_IS_BETTER, LOWER_IS_BETTER, WORST
from .wording_options import grade, verdict

# The dash in "6-4" or "6 - 4" makes a range, and only one that follows no number is a minus sign.
_NUMBER = r"[-+−–]?\d{1,3}(?:\.\d)?"
_VALUE = rf"(?<![\w.])(?:{_NUMBER}\s*(?:[-–—]|to|or|\.\.+)\s*)?(?P<number>{_NUMBER})(?!\d|\s*%)"
_WORDS = r"(?P<label>[a-z]+(?: [a-z]+){0,5})"
_LABEL_AFTER = re.compile(
    rf"{_VALUE}\s*(?:[=:()\-–—]|is|being|means|for|as|indicates|denotes)?\s*(?:the |an? )?{_WORDS}"
)
_LABEL_BEFORE = re.compile(rf"{_WORDS}\s*(?:[=:(]| is)\s*{_VALUE}")

Labels = Mapping[float, str]


def direction(labels: Labels, wording: str) -> int:
    """1 if high values are the good ones, -1 if low ones are, and 0 if nothing plainly tells.

    The options' own labels count first, then a statement such as "lower is better", then what the
    wording says of single values.
    """
    words = plain_words(wording)
    stated = bool(HIGHER_IS_BETTER.search(words)) - bool(LOWER_IS_BETTER.search(words))
    return direction_of_verdicts(labels) or _trend(labels, grade) or stated or _of_values(wording)


def direction_of_verdicts(labels: Labels) -> int:
    """Like `direction`, from labels that speak of accepting and rejecting alone."""
    return _trend(labels, verdict)


def _of_values(wording: str) -> int:
    """Reads "1 = poor, 5 = good" and "poor (1), good (5)".

    Either layout can be misread as the other, by one label less. So the fuller reading counts.
    """
    text = re.sub(r"[\"'“”‘’]", "", " ".join(wording.lower().split()))
    predictions = [_described_values(pattern, text) for pattern in (_LABEL_AFTER, _LABEL_BEFORE)]
    fullest = max(map(len, predictions))
    return _agreed(
        _of_extremes(labels) or direction_of_verdicts(labels) or _trend(labels, grade)
        for labels in predictions
        if len(labels) == fullest
    )


def _described_values(pattern: re.Pattern[str], text: str) -> Labels:
    found = ((to_number(match["number"]), match["label"]) for match in pattern.finditer(text))
    return {
        value: label
        for value, label in found
        if _extreme(label) or verdict(label) is not None or grade(label) is not None
    }


def _of_extremes(labels: Labels) -> int:
    """One value that is called the best or the worst is enough, since scales start at 1 or less."""
    return _agreed(_extreme(label) * (1 if value > 1 else -1) for value, label in labels.items())


def _extreme(label: str) -> int:
    """1 for a label that calls its value the best, -1 for the worst, and else 0."""
    if verdict(label) is not None:
        return 0  # "The strongest reject" is not the strongest paper.
    return bool(BEST.search(label)) - bool(WORST.search(label))


def _trend(labels: Labels, worth_of: Callable[[str], float | None]) -> int:
    worths = [worth for value in sorted(labels) if (worth := worth_of(labels[value])) is not None]
    rises = sum((b > a) - (b < a) for a, b in combinations(worths, 2))
    return (rises > 0) - (rises < 0)


def _agreed(directions: Iterable[int]) -> int:
    """The direction that all of these give, as far as they give one."""
    told = set(directions) - {0}
    return told.pop() if len(told) == 1 else 0
