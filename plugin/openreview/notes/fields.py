"""What is kept of reports on a review and its grades, ethics flags and journals' recommendations.

Their prose is for chairs alone. Files and the live service both reduce them to these ticks.
"""

import re
from typing import Any, Literal

from ...importers.files.cells import plain_words
from ...importers.forms import questions_ethics, wording
from ...importers.forms.wording_options import numbered, short_label, verdict
from .kinds import ISSUE_CODE, NoteKind
from .note import Note, as_text, strings

PAPER_FLAG = "flagged_for_ethics_review"
TICKED_KINDS = (NoteKind.COMPLAINT, NoteKind.ETHICS_FLAG, NoteKind.GRADE, NoteKind.RECOMMENDATION)

_YES, _NO = ("yes", "true", "1"), ("", "no", "false", "0")
_LONGEST_LABEL = 120
# In the order of their numbers on OpenReview's own form.
_GRADES: dict[str, Literal[-1, 0, 1]] = {"below": -1, "meets": 0, "exceeds": 1}
_GRADE_WORD = re.compile(r"^(?:\d+ )?(?:(below)|(meets?)|(exceeds?|above))(?: expectations?\b|$)")
_NO_RECOMMENDATION = wording.any_of("certification|track|award|comments?")


def ticks_of(note: Note) -> dict[str, Any]:
    """The fields of a note of these kinds that hold no prose. A second pass changes nothing."""
    reduce = {NoteKind.RECOMMENDATION: _recommendation, NoteKind.GRADE: _grade}.get(
        note.kind, _tick
    )
    reduced = {key: reduce(key, value) for key, value in note.values.items()}
    return {key: value for key, value in reduced.items() if value is not None}


def is_ticks(value: object) -> bool:
    """Whether the answer to a review's ethics question was picked, and not written."""
    return isinstance(value, list | bool) or questions_ethics.is_option(as_text(value))


def is_yes(value: object) -> bool:
    return plain_words(as_text(value)).partition(" ")[0] in _YES


def complaint_codes(note: Note) -> tuple[str, ...] | None:
    """None if the note is praise, or a flag that was taken back."""
    ticks = ticks_of(note)
    codes = tuple(code for key, tick in ticks.items() for code in _codes(key, tick))
    if "irresponsible" in note.name:
        # The same form serves for praise, which is rated 0.
        is_praise = "great" in note.name and ticks.get("rating") != 1
        return None if is_praise else ("Irresponsible reviewer", *codes)
    if "flag" in note.name or "flag" in ticks:
        if not any(ticks.values()):
            return None
        return codes or (("Insufficient review",) if "insufficient" in note.name else ())
    return codes


def quality_of(note: Note) -> Literal[-1, 0, 1] | None:
    """What a grade or a report says of its review. None if it is on a scale that we don't know."""
    ticks = ticks_of(note)
    if note.kind is NoteKind.GRADE:
        return next(map(_GRADES.get, ticks.values()), None)
    # ARR's report has a reversed scale: 0 is great, and 1 is unacceptable.
    return 1 if ticks.get("rating") == 0 else -1 if ticks.get("rating") == 1 else None


def is_flag_raised(note: Note) -> bool:
    return any(ticks_of(note).values())


def _codes(key: str, tick: object) -> tuple[str, ...]:
    if isinstance(tick, list):
        return strings(tick)
    return (key,) if tick is True and "flag" not in key.lower() else ()


def _tick(key: str, value: object) -> object:
    text = as_text(value)
    if ISSUE_CODE.match(key) or (wording.FLAG.search(plain_words(key)) and value is not None):
        # A ticked box holds its own label.
        return plain_words(text).partition(" ")[0] not in _NO
    if isinstance(value, bool):
        return value
    if key == "rating" and (option := numbered(text)):
        return option.value
    if isinstance(value, list) and re.search("issue|reason|problem|categor", key.lower()):
        return [label for label in strings(value) if len(label) <= _LONGEST_LABEL]
    return None


def _grade(key: str, value: object) -> object:
    name, text = plain_words(key), as_text(value)
    if wording.EXPLANATION.search(name) or not re.search("quality|rating", name):
        return None
    if worded := _GRADE_WORD.search(plain_words(text)):
        return list(_GRADES)[(worded.lastindex or 0) - 1]
    is_standard = key == "review_quality" and text in ("0", "1", "2")
    return list(_GRADES)[int(text)] if is_standard else None


def _recommendation(key: str, value: object) -> object:
    name, text = plain_words(key), as_text(value)
    is_other = _NO_RECOMMENDATION.search(name) or wording.EXPLANATION.search(name)
    if is_other or not wording.SCORE.search(name) or isinstance(value, list | bool):
        return None
    is_option = len(text) <= _LONGEST_LABEL and (numbered(text) or verdict(text) is not None)
    return value if is_option else short_label(text) if verdict(text) is not None else None
