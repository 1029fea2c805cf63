"""A form's question with all its answers, and what kind of question that makes it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ..files.cells import column_key, plain_words
from . import wording
from .wording import (
    LONGEST_OPTION,
    Option,
    any_of,
    headline,
    numbered,
    short_label,
    under_heading,
    verdict,
)

_MOST_OPTIONS = 12
_LONGEST_PLAIN_OPTION = 300
_ANSWERS_TO_OVERRULE_WORDING = 20
_ANSWERS_TO_TRUST_VARIETY = 5
_TICKS = frozenset({"yes", "no", "true", "false", "agreement accepted", "not applicable"})
_LONGEST_TICK = 20
_WORDS_OF_AN_OPTION = 3


def is_tick(answer: str) -> bool:
    """Tell whether an answer is only a ticked box, such as "Yes" or "Agreement accepted"."""
    return len(answer) <= _LONGEST_TICK and plain_words(answer) in _TICKS


def is_no_answer(answer: str) -> bool:
    """Tell whether it only says that nothing was entered, or that an earlier answer stands."""
    return (
        len(answer) <= _LONGEST_TICK and wording.NO_ANSWER.search(plain_words(answer)) is not None
    )


def _is_bare_verdict(answer: str) -> bool:
    return len(answer) <= _LONGEST_TICK and verdict(answer) is not None


@dataclass(eq=False)
class Question:
    """A question and all its answers. Fill in `answers` first, since the conclusions are cached."""

    key: str
    """The field's name, or its number in CMT."""
    wording: str
    answers: Counter[str] = field(default_factory=Counter)
    is_choice: bool = False
    """The source itself says that answers are picked from a list."""
    is_restricted: bool = False
    """The source itself hides the answers from the authors."""
    lists_all_options: bool = False
    """`answers` are the options on offer, and not what reviewers chose."""

    def __str__(self) -> str:
        name = wording.title(self.wording)
        is_self_explaining = plain_words(self.key) == plain_words(self.wording)
        return self.key if is_self_explaining else f"{self.key} ({name})"

    @property
    def spellings(self) -> tuple[str, ...]:
        """The names by which a config file may mean this question, the most exact one first."""
        return tuple(map(column_key, (self.key, self.wording, headline(self.wording))))

    @cached_property
    def _headline(self) -> str:
        return plain_words(wording.headline(self.wording))

    def is_about(self, topic: re.Pattern[str]) -> bool:
        """Tell whether the question's headline matches the topic."""
        return topic.search(self._headline) is not None

    def asks_about(self, topic: re.Pattern[str]) -> bool:
        """Tell whether the question under a heading is about a subject, as `is_about` does."""
        return topic.search(plain_words(wording.under_heading(self.wording))) is not None

    def mentions(self, topic: re.Pattern[str]) -> bool:
        return topic.search(plain_words(self.wording)) is not None

    @cached_property
    def options(self) -> dict[str, Option]:
        """The answers that carry a number."""
        return {answer: option for answer in self.answers if (option := numbered(answer))}

    @property
    def is_confidential(self) -> bool:
        return self.is_restricted or wording.is_confidential(self.wording)

    @cached_property
    def is_numeric(self) -> bool:
        if 2 * sum(self.answers[answer] for answer in self.options) <= self.answers.total():
            return False
        labels = {option.label for option in self.options.values()} - {""}
        if self.is_choice or not labels:
            return True
        # Prose often opens with "1." too, but then each number has many different labels.
        values = {option.value for option in self.options.values()}
        is_numbered_list = any(re.search(r"\n\W*2[.)]", label) for label in labels)
        return len(labels) <= 3 * len(values) and not self._asks_for_prose and not is_numbered_list

    @cached_property
    def has_verdicts(self) -> bool:
        """Whether most answers speak of accepting or rejecting, with or without a number."""
        if not self.is_numeric and (self._asks_for_prose or not self.could_be_worded_scale):
            return False
        count = sum(n for answer, n in self.answers.items() if verdict(answer) is not None)
        return 2 * count > self.answers.total()

    @property
    def could_be_worded_scale(self) -> bool:
        is_short = all(len(answer) <= LONGEST_OPTION for answer in self.answers)
        return is_short and 0 < len(self.answers) <= 2 * _MOST_OPTIONS

    @cached_property
    def is_picked(self) -> bool:
        """Whether its answers are options, as against free text of any length."""
        if self.is_choice or self.is_numeric or self.has_verdicts:
            return True
        is_repeated = self.answers.total() >= 2 * len(self.answers)
        are_labels = all(len(short_label(a).split()) <= _WORDS_OF_AN_OPTION for a in self.answers)
        return not self.is_prose and (is_repeated or are_labels)

    @cached_property
    def is_prose(self) -> bool:
        if self.is_choice or self.is_numeric or self.is_about(wording.HOUSEKEEPING):
            return False
        if self.answers and all(is_tick(answer) for answer in self.answers):
            return False
        longest = max(map(len, self.answers), default=0)
        count = self.answers.total()
        repeats = len(self.answers) <= _MOST_OPTIONS and count >= 2 * len(self.answers) > 0
        if self._asks_for_prose:
            # "Please comment on reproducibility" has been seen with a list of options.
            is_closed = repeats and longest <= _LONGEST_PLAIN_OPTION and len(self.answers) > 1
            is_doubtful = self.is_about(wording.ASPECT) and count >= _ANSWERS_TO_OVERRULE_WORDING
            return not (is_closed and is_doubtful)
        if longest > LONGEST_OPTION or not self.answers:
            return True
        if repeats or self.has_verdicts:
            return False
        if longest > _LONGEST_PLAIN_OPTION or any("\n" in answer for answer in self.answers):
            return True
        is_varied = len(self.answers) > min(_MOST_OPTIONS, 0.9 * count)
        has_sentences = any(answer.count(" ") >= 4 for answer in self.answers)
        return count >= _ANSWERS_TO_TRUST_VARIETY and is_varied and has_sentences

    @cached_property
    def _asks_for_prose(self) -> bool:
        if self.is_choice or self.is_about(wording.CLOSED_QUESTION):
            return False
        if self.answers and all(map(_is_bare_verdict, self.answers)):
            return False
        if wording.is_last_word(self.wording) and not self.is_about(wording.SCORE):
            return True
        if self.is_about(wording.OVERALL) or self.is_about(wording.CONFIDENCE):
            return self.is_about(wording.EXPLANATION)
        return self.is_about(wording.PROSE)


# A form's ethics questions. Only their ticks are ever kept, since the prose is for chairs.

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
    """Tell whether it asks if the paper raises a concern, as against what the concern is."""
    heading, asked = plain_words(headline(wording)), _asked(wording)
    is_other = _ASSURANCE.search(asked) or _DETAILS.search(asked) or _DETAILS.search(heading)
    return _ETHICS.search(f"{heading} {asked}") is not None and not is_other


def _asked(wording: str) -> str:
    """Return the question under the heading if there is one, or else the headline."""
    under = plain_words(under_heading(wording))
    return under if under and "?" in wording else plain_words(headline(wording))


def is_ticked_off(question: Question) -> bool:
    """Tell whether it is an ethics question whose answers are picked, and not written."""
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
    is_repeated = 0 < len(set(ticks)) <= min(_MOST_OPTIONS, len(ticks) / 3)
    return is_repeated and not question.mentions(_DETAILS)


def is_option(answer: str) -> bool:
    """Tell whether one answer, seen by itself, is surely no prose."""
    used = (word for tick in _ticks(answer) for word in plain_words(tick).split())
    return all(map(_OPTION_WORD.fullmatch, used))


def concerns(answers: Mapping[str, str]) -> tuple[str, ...]:
    """Return the ethics concerns that one review ticks. `answers` are keyed by wording."""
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
    """Split an answer into its options, which are joined by semicolons or printed as a list."""
    if (option := numbered(answer)) and option.label:
        answer = option.label
    parts = (part.strip().strip("[]'\"") for part in _SEPARATOR.split(answer))
    return [part for part in parts if plain_words(part)]
