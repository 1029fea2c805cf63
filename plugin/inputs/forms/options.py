"""What the answer to a multiple-choice question is worth: "6: good", "Weak Reject", "High"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..files.cells import NUMBER, plain_words, read_number, to_number

LONGEST_OPTION = 700

_NUMBER_FIRST = re.compile(
    rf"[(\['\"]?(?P<number>{NUMBER})(?:\s*(?:/|out of)\s*\d+)?[)\]]?"
    r"(?:(?:\s*[:=)]|\s+[-–—]|[-–—](?!\s*\d)|[.,]?\s|\.$)\s*(?P<label>.*))?",
    re.DOTALL,
)
_NUMBER_LAST = re.compile(rf"(?P<label>[^\n]*?)\s*[(\[](?P<number>{NUMBER})[)\]]\.?")
# A label's explanation follows one of these: "Weak Accept. I would not mind rejection."
_EXPLANATION = re.compile(r"[.:;(\n]|\s[-–—]\s")

_ACCEPT, _REJECT = r"accept(?:ed|ance)?", r"reject(?:ed|ion)?"
_SLIGHTLY = r"weak(?:ly)?|lean(?:ing|s)?|marginal(?:ly)?|probabl[ey]|mild|slight(?:ly)?"
_FIRMLY = r"strong(?:ly)?|definite(?:ly)?|must"
_UTTERLY = r"very strong|enthusiastic(?:ally)?|trivial"


def _ladder(*rungs: tuple[str, float]) -> tuple[tuple[re.Pattern[str], float], ...]:
    return tuple((re.compile(rf"\b(?:{pattern})\b"), value) for pattern, value in rungs)


def _both(first: str, second: str) -> str:
    return rf"(?:{first})\b.*\b(?:{second})|(?:{second})\b.*\b(?:{first})"


# A word's value is fixed, not its rank among the words seen so far: otherwise the first "Strong
# Reject" of a venue would shift every stored rating. The first rung that matches counts.
_VERDICTS = _ladder(
    (f"{_both(_ACCEPT, _REJECT)}|neutral|undecided|on the fence", 0),
    (f"(?:not|cannot|can t|don t) (?:be |recommend )?{_ACCEPT}|unacceptable", -2),
    ("below (?:the )?(?:acceptance|threshold|bar)", -1),
    ("above (?:the )?(?:acceptance|threshold|bar)", 1),
    (_both("borderline", _REJECT), -0.5),
    (_both("borderline", _ACCEPT), 0.5),
    ("borderline", 0),
    (_both(_UTTERLY, _REJECT), -4),
    (f"{_both(_UTTERLY, _ACCEPT)}|award quality", 4),
    (_both(_FIRMLY, _REJECT), -3),
    (_both(_FIRMLY, _ACCEPT), 3),
    (_both(f"{_SLIGHTLY}|resubmit|resubmission", _REJECT), -1),
    (f"{_both(_SLIGHTLY, _ACCEPT)}|minor (?:revisions?|changes)", 1),
    (_both("major|conditional(?:ly)?", _ACCEPT), 0.5),
    ("major (?:revisions?|changes)|revise and resubmit", -0.5),
    (_REJECT, -2),
    (_ACCEPT, 2),
)
_GRADES = _ladder(
    ("very (?:poor|low|weak|bad)|not (?:at all )?(?:confident|familiar)|educated guess", 1),
    ("very good|very confident|very high|excellent|outstanding|expert|absolutely certain", 5),
    # A question about experience, as at ICLR 2020, stands in for confidence.
    ("do not know much", 2),
    ("read many papers", 3),
    ("published one or two", 4),
    ("published in this field", 5),
    ("poor|low|weak|bad|below average|bottom", 2),
    ("fair|aware|medium|moderate|average|satisfactory|(?:somewhat|fairly) confident", 3),
    ("good|high|strong|top|confident|knowledgeable", 4),
)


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
