"""A review form's fields: the names behind HotCRP's keywords, and what its bare scores mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from string import ascii_uppercase

from ..files.cells import plain_words, read_number

_KEYWORD = re.compile(r"(?:[A-Z][a-z]{0,2}|\d+)+")
_SKIPPED_WORDS = frozenset(
    {"a", "an", "and", "are", "for", "how", "in", "is", "it", "of", "on", "or", "the", "this", "to"}
)
_WORDS_IN_A_KEYWORD = 3
_STAGES = ("", "Pre-rebuttal ", "Post-rebuttal ", "Pre-response ", "Post-response ", "Final ")
_RATINGS = ("overall merit", "overall recommendation", "overall rating", "overall score", "merit")
_USUAL_SCORES = (
    *(f"{stage}{rating}".capitalize() for stage in _STAGES for rating in _RATINGS),
    "Overall merit after rebuttal",
    "Overall evaluation",
    "Recommendation",
    "Reviewer expertise",
    "Reviewer confidence",
    "Confidence",
    "Expertise",
    "Novelty",
    "Originality",
    "Relevance",
    "Significance",
    "Soundness",
    "Clarity",
    "Writing quality",
    "Technical quality",
    "Experimental methodology",
)
_USUAL_BOXES = (
    *("Ethics concern", "Ethics concerns", "Ethics flag", "Ethics issues", "Ethics review needed"),
    *("Flag for ethics review", "Needs ethics review", "Requires ethics review"),
)
_USUAL_TEXTS = (
    "Paper summary",
    "Summary",
    "Strengths",
    "Weaknesses",
    "Strengths and weaknesses",
    "Paper strengths",
    "Paper weaknesses",
    "Reasons to accept",
    "Reasons to reject",
    "Detailed comments",
    "Detailed comments for authors",
    "Comments for authors",
    "Comments for PC",
    "Questions for authors",
    "Questions for authors’ response",
)


@dataclass(frozen=True, slots=True)
class Field:
    """A field as the form describes it."""

    name: str
    is_visible: bool
    labels: dict[str, str]
    """By symbol, such as "3" or "B". A text field has none."""


def full_name(keyword: str, names: Collection[str], answers: Collection[str]) -> str | None:
    """The name that "OveMer" or "ComAut" stands for: one of the site's `names`, or a usual one."""
    if not _KEYWORD.fullmatch(keyword):
        return None
    parts = plain_words(keyword).split()
    usual: Collection[str] = _USUAL_SCORES if all(map(is_symbol, answers)) else _USUAL_TEXTS
    if set(answers) <= {"yes", "no"}:
        usual = _USUAL_BOXES
    for candidates in (names, usual):
        if fitting := [name for name in candidates if _is_shortened_to(name, parts)]:
            return min(fitting, key=len)
    return None


def _is_shortened_to(name: str, parts: list[str]) -> bool:
    """A keyword has the start of the name's first three words, or of more to keep it unique."""
    words = [word for word in plain_words(name).split() if word not in _SKIPPED_WORDS]
    if len(parts) < min(len(words) - name.count("-"), _WORDS_IN_A_KEYWORD):
        return False
    remaining = iter(word[:3] for word in words)
    return bool(words) and words[0][:3] == parts[0] and all(part in remaining for part in parts)


def is_letter(answer: str) -> bool:
    return len(answer) == 1 and answer in ascii_uppercase


def is_symbol(answer: str) -> bool:
    return is_letter(answer) or read_number(answer) is not None


def letter_values(letters: Collection[str]) -> dict[str, float]:
    """The first letter is the best. HotCRP's own scales are A to D and X to Z.

    A letter's value never depends on the others, so that a later export shifts no stored rating.
    """
    worst = "Z" if min(letters) > "M" else "D"
    first, last = min(*letters, "X" if worst == "Z" else "A"), max(*letters, worst)
    return {chr(code): 1.0 + ord(worst) - code for code in range(ord(first), ord(last) + 1)}
