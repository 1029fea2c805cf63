"""A question with all the answers given to it, and what kind of question that makes it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from ..files.cells import plain_words
from . import wording
from .wording_options import LONGEST_OPTION, Option, numbered, short_label, verdict

_MOST_OPTIONS = 12
_LONGEST_PLAIN_OPTION = 300
_ANSWERS_TO_OVERRULE_WORDING = 20
_ANSWERS_TO_TRUST_VARIETY = 5
_TICKS = frozenset({"yes", "no", "true", "false", "agreement accepted", "not applicable"})
_LONGEST_TICK = 20
_WORDS_OF_AN_OPTION = 3


def is_tick(answer: str) -> bool:
    return len(answer) <= _LONGEST_TICK and plain_words(answer) in _TICKS


def is_no_answer(answer: str) -> bool:
    """Whether it only says that nothing was entered, or that an earlier answer stands."""
    return (
        len(answer) <= _LONGEST_TICK and wording.NO_ANSWER.search(plain_words(answer)) is not None
    )


def _is_bare_verdict(answer: str) -> bool:
    return len(answer) <= _LONGEST_TICK and verdict(answer) is not None


@dataclass(eq=False)
class Question:
    """Fill in `answers` before asking anything else, since the conclusions are cached."""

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

    @cached_property
    def _headline(self) -> str:
        return plain_words(wording.headline(self.wording))

    def is_about(self, topic: re.Pattern[str]) -> bool:
        return topic.search(self._headline) is not None

    def asks_about(self, topic: re.Pattern[str]) -> bool:
        """Like `is_about`, for the question that stands under a heading."""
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
        """Most answers speak of accepting or rejecting, with or without a number."""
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
