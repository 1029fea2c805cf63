"""What the answer to a multiple-choice question is worth: "6: good", "Weak Reject", "High"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..files.cells import NUMBER, plain_words, read_number, to_number
from .wording import LISTS, any_of

LONGEST_OPTION = 700

_NUMBER_FIRST = re.compile(
    rf"[(\['\"]?(?P<number>{NUMBER})(?:\s*(?:/|out of)\s*\d+)?[)\]]?"
    r"(?:(?:\s*[:=)]|\s+[-–—]|[-–—](?!\s*\d)|[.,]?\s|\.$)\s*(?P<label>.*))?",
    re.DOTALL,
)
_NUMBER_LAST = re.compile(rf"(?P<label>[^\n]*?)\s*[(\[](?P<number>{NUMBER})[)\]]\.?")
# A label's explanation follows one of these: "Weak Accept. I would not mind rejection."
_EXPLANATION = re.compile(r"[.:;(\n]|\s[-–—]\s")


def _ladder(name: str) -> tuple[tuple[re.Pattern[str], float], ...]:
    rungs = LISTS["values"][name].items()
    return tuple((any_of(pattern), value) for pattern, (value, _example) in rungs)


_VERDICTS, _GRADES = _ladder("verdicts"), _ladder("grades")


class Option(NamedTuple):
    value: float
    label: str


def numbered(answer: str) -> Option | None:
    """Reads 6, 3,5, "6: text", "3 good", "(4) Weak Accept", "7/10" and "Very confident (4)"."""
    return _numbered(answer) if len(answer) <= LONGEST_OPTION else None


@lru_cache(maxsize=1024)
def _numbered(answer: str) -> Option | None:
    if (value := read_number(answer)) is not None:
        # A person means "(4)" as 4 and "4-" as a weak 4, but a spreadsheet means -4 by both.
        return None if answer.endswith((")", "-")) else Option(value, "")
    match = _NUMBER_FIRST.fullmatch(answer)
    if not match and answer.endswith((")", "]", ").", "].")):
        match = _NUMBER_LAST.fullmatch(answer)
    if not match:
        return None
    label = (match["label"] or "").strip()
    # "5 or 6" and "5 - 6" are two ratings, not a rating and its label.
    if re.fullmatch(rf"(?:or|to|/)?\s*{NUMBER}", label):
        return None
    return Option(to_number(match["number"]), label)


def short_label(label: str) -> str:
    """A label without its explanation, and without a number of its own."""
    if (inner := numbered(label)) and inner.label:
        label = inner.label
    head = _EXPLANATION.split(label.lstrip("(").strip(), maxsplit=1)[0]
    return " ".join(head.split()).rstrip(")")


def verdict(label: str) -> float | None:
    """From -4 to 4 for words of rejection and acceptance: -1 is a weak reject, 2 an accept."""
    return _climb(_VERDICTS, label)


def grade(label: str) -> float | None:
    """From 1 to 5 for words of quality or of certainty."""
    return _climb(_GRADES, label)


def is_bare_grade(answer: str) -> bool:
    """Such as "Very good", as against a sentence that has such a word in it."""
    words = plain_words(answer[:LONGEST_OPTION])
    return any(pattern.fullmatch(words) for pattern, _ in _GRADES)


def _climb(ladder: Sequence[tuple[re.Pattern[str], float]], label: str) -> float | None:
    words = plain_words(short_label(label[:LONGEST_OPTION]))
    return next((value for pattern, value in ladder if pattern.search(words)), None)
