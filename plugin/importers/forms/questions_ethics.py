"""A form's ethics questions. Only their ticks are ever kept, since the prose is for chairs."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..files.cells import plain_words
from .questions import Question
from .wording import any_of, headline, under_heading
from .wording_options import numbered

_MOST_ETHICS_OPTIONS = 12

_ETHICS = any_of("<ethics>")
_ASSURANCE = any_of("<ethics_assurance>")
_DETAILS = any_of("<details>")
_CALLS_FOR_REVIEW = any_of("<calls_for_review>")
_FOLLOW_UP = any_of("<ethics_follow_up>")
_ALL_IS_WELL = any_of("<all_is_well>")
_YES = any_of("<bare_yes>")
_OPTION_WORD = any_of("<ethics_option_word>")
_SEPARATOR = re.compile(r"""(?:;|\n|(?<=['"]), (?=['"]))(?![^()]*\))""")


@lru_cache(maxsize=1024)
def is_ethics_question(wording: str) -> bool:
    """Whether it asks if the paper raises a concern, as against what the concern is."""
    heading, asked = plain_words(headline(wording)), _asked(wording)
    is_other = _ASSURANCE.search(asked) or _DETAILS.search(asked) or _DETAILS.search(heading)
    return _ETHICS.search(f"{heading} {asked}") is not None and not is_other


def _asked(wording: str) -> str:
    """What a yes answers: the question under a heading, if there is one, or else the headline."""
    under = plain_words(under_heading(wording))
    return under if under and "?" in wording else plain_words(headline(wording))


def is_ticked_off(question: Question) -> bool:
    """Whether it is an ethics question whose answers are picked, and not written."""
    if not is_ethics_question(question.wording):
        return False
    if question.is_choice or question.lists_all_options:
        return True
    answers = question.answers
    if all(map(is_option, answers)):
        return bool(answers) or _calls_for_review(question.wording)
    # Reviewers who write prose don't write the same, except to say that all is well.
    ticks = [tick for answer in answers.elements() for tick in _raised(answer)]
    if _calls_for_review(question.wording) and all(map(is_option, ticks)):
        return True
    return 0 < len(set(ticks)) <= min(
        _MOST_ETHICS_OPTIONS, len(ticks) / 3
    ) and not question.mentions(_DETAILS)


def is_option(answer: str) -> bool:
    """Whether one answer, seen by itself, is surely no prose."""
    used = (word for tick in _ticks(answer) for word in plain_words(tick).split())
    return all(map(_OPTION_WORD.fullmatch, used))


def concerns(answers: Mapping[str, str]) -> tuple[str, ...]:
    """The ticked categories among one review's answers, which go by their questions' wording."""
    raised = {wording: _raised(answer) for wording, answer in answers.items()}
    calls = [ticks for wording, ticks in raised.items() if _calls_for_review(wording)]
    if calls and not any(calls):
        return ()
    ticks = tuple(dict.fromkeys(tick for ticks in raised.values() for tick in ticks))
    # A bare yes adds nothing to the categories that follow it.
    return tuple(tick for tick in ticks if not _YES.fullmatch(plain_words(tick))) or ticks[:1]


def _calls_for_review(wording: str) -> bool:
    name = f"{plain_words(headline(wording))} {_asked(wording)}"
    return _CALLS_FOR_REVIEW.search(name) is not None and not _FOLLOW_UP.search(name)


def _raised(answer: str) -> list[str]:
    ticks = [tick for tick in _ticks(answer) if not _ALL_IS_WELL.search(plain_words(tick))]
    return ["Yes" if tick.lower() in ("true", "1", "x", "y") else tick for tick in ticks]


def _ticks(answer: str) -> list[str]:
    """Several are joined by semicolons, or stand in a table's cell as Python prints a list."""
    if (option := numbered(answer)) and option.label:
        answer = option.label
    parts = (part.strip().strip("[]'\"") for part in _SEPARATOR.split(answer))
    return [part for part in parts if plain_words(part)]
