"""A review form once it is understood: which question is which, and the rating's scale."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from math import comb

from pydantic import Field

from ....core.config import FormConfig, StrictModel
from ....core.records import SECTION_BREAK, Audience, Review, Section
from ....core.scales import Scale, infer_despite_typos, without_typos
from ..files.cells import plain_words, to_number
from . import wording
from .questions import Question, concerns, is_no_answer, is_tick
from .wording import direction, grade, numbered, short_label, verdict

_LONGEST_QUOTE = 40
WITHHELD = "(It was hidden from the authors, so its text is not kept.)"
"""Stands for a last word that may not be stored. That it was written still tells something."""


class UnreadableRatingError(ValueError):
    """A rating that can't be used. The message completes the sentence "the rating ..."."""

    def __init__(self, cause: str, off_scale: float | None = None) -> None:
        super().__init__(cause)
        self.off_scale = off_scale


class Form(StrictModel):
    """The role of each question on a review form. Questions are named by their keys."""

    titles: dict[str, str] = Field(default_factory=dict)
    """Every question on the form, with a heading for it."""
    rating: str | None = None
    rating_after: str | None = None
    final_vote: str | None = None
    """A verdict after the rebuttal that is not on the rating's scale, such as Accept or Reject."""
    confidence: str | None = None
    aspects: tuple[str, ...] = ()
    prose: tuple[str, ...] = ()
    last_word: tuple[str, ...] = ()
    """Prose that is asked for after the rebuttal. It is not in `prose`."""
    other: tuple[str, ...] = ()
    """The remaining questions that the authors may read. Their answers are only shown."""
    confidential: tuple[str, ...] = ()
    ethics: dict[str, str] = Field(default_factory=dict)
    """The ethics questions that are answered by ticks, each with its wording."""
    words: dict[str, float] = Field(default_factory=dict)
    scale: Scale | None = None
    confidence_scale: Scale | None = None
    aspect_directions: dict[str, int] = Field(default_factory=dict)
    """By an aspect's name, 1 if higher is better and -1 if lower is."""

    def read(
        self, blank: Review, answers: Mapping[str, str], hidden: Collection[str] = ()
    ) -> tuple[list[Review], str | None]:
        """Fill in a review. Returns its states, and what was wrong with its rating if anything.

        A form that asks for a second rating yields the earlier state as well.
        """
        answers = {key: answer for key, answer in answers.items() if not is_no_answer(answer)}
        shown = {key: answer for key, answer in answers.items() if key not in hidden}
        confidence, confidence_words = _confidence(answers.get(self.confidence or "", ""))
        aspects = {
            sys.intern(self.titles[key].lower()): _score(shown[key])
            for key in self.aspects
            if key in shown
        }
        last_word = (
            WITHHELD if key in hidden else answers[key] for key in self.last_word if key in answers
        )
        vote = answers.get(self.final_vote or "", "")
        others = (
            Section(self.titles[key], answer)
            for key, answer in shown.items()
            if self._is_only_shown(key, answer)
        )
        rating = earlier = off_scale = fault = None
        try:
            rating, earlier = self._ratings(answers, blank.before_rebuttal)
        except UnreadableRatingError as error:
            off_scale, fault = (
                error.off_scale,
                f"the rating {error}, so the review counts as unrated",
            )
        review = replace(
            blank,
            rating=rating,
            rating_set_aside=off_scale,
            final_vote=short_label(vote),
            votes_to_accept=side > 0 if (side := verdict(vote)) else None,
            other_answers=tuple(dict.fromkeys((*blank.other_answers, *others))),
            confidence=confidence,
            confidence_words=confidence_words,
            aspects={name: value for name, (value, _) in aspects.items() if value is not None},
            aspect_words={name: words for name, (_, words) in aspects.items() if words},
            last_word=SECTION_BREAK.join(text for text in last_word if not is_tick(text)),
            sections=tuple(
                Section(self.titles[key], answer)
                for key, answer in shown.items()
                if key in self.prose and not is_tick(answer)
            ),
            ethics=concerns(
                {self.ethics[key]: answers[key] for key in self.ethics if key in answers}
            ),
        )
        earlier_states = [] if earlier is None else [rating_only(review, earlier, review.at)]
        return [review, *earlier_states], fault

    def _is_only_shown(self, key: str, answer: str) -> bool:
        """Tell whether an answer has no other place on the page than among the other answers."""
        if key in (self.rating, self.rating_after):
            return answer_value(answer, self.words) is None
        if key == self.confidence:
            return _confidence(answer)[0] is None
        if key in self.aspects:
            return _score(answer) == (None, "")
        return key in self.other or (key in (*self.prose, *self.last_word) and is_tick(answer))

    def with_questions_of(self, found: "Form") -> "Form":
        """Return this form with the questions that a later stage added, in their roles there."""
        lists = {
            role: (*getattr(self, role), *(k for k in getattr(found, role) if k not in self.titles))
            for role in ("prose", "last_word", "other")
        }
        return self.model_copy(
            update={
                **lists,
                "titles": found.titles | self.titles,
                "ethics": found.ethics | self.ethics,
                "rating_after": self.rating_after or found.rating_after,
                "final_vote": self.final_vote or found.final_vote,
            }
        )

    def without_rating(self) -> "Form":
        """Return this form with its ratings shown among the other answers, and not counted."""
        other = (*filter(None, (self.rating, self.rating_after)), *self.other)
        return self.model_copy(update={"rating": None, "rating_after": None, "other": other})

    def with_audiences(self, blank: Review, audiences: Mapping[str, Audience]) -> Review:
        """Record on the review who may read its rating and its confidence."""
        if not audiences:
            return blank

        def audience_of(*keys: str | None) -> Audience:
            return Audience.narrowest(audiences[key] for key in keys if key and key in audiences)

        return replace(
            blank,
            rating_audience=audience_of(self.rating, self.rating_after),
            confidence_audience=audience_of(self.confidence),
        )

    def _ratings(
        self, answers: Mapping[str, str], is_earlier: bool
    ) -> tuple[float | None, float | None]:
        """Return a review's rating and, if the form asks twice, the one before the rebuttal."""
        first, final = answers.get(self.rating or ""), answers.get(self.rating_after or "")
        if self.rating is None:
            return None, None
        if first is None and wording.LATER_RATING.search(plain_words(self.rating)):
            return None, None
        if self.rating_after is None or is_earlier:
            return self.value_of(first), None
        if first is None:
            return self.value_of(final), None
        rating = self.value_of(first)
        # Reviewers who keep their rating leave the second question empty, or answer "N/A".
        return rating if final is None else self.value_of(final), rating

    def value_of(self, answer: str | None) -> float:
        """Return a rating's value. Raises UnreadableRatingError if it has none on the scale."""
        if answer is None:
            raise UnreadableRatingError("is missing")
        value = answer_value(answer, self.words)
        if value is None:
            raise UnreadableRatingError(f"{quote(answer)} is neither a number nor a known word")
        if self.scale and not self.scale.low <= value <= self.scale.high:
            raise UnreadableRatingError(f"{value:g} is off the scale {self.scale}", value)
        return value

    def as_config(self) -> FormConfig:
        """Return the settings that would give this form, except for the scale's direction."""
        return FormConfig(
            rating=self.rating or "",
            rating_after=self.rating_after,
            confidence=self.confidence or "",
            aspects=self.aspects,
            prose=(*self.prose, *self.last_word),
            confidential=self.confidential,
            ethics=tuple(self.ethics) or None,
            scale=self.scale.values if self.scale else None,
            words=self.words,
        )


def answer_value(answer: str, words: Mapping[str, float]) -> float | None:
    """Return an answer's value. `words` come first, so that a chair can renumber any option."""
    if words:
        for spelling in (plain_words(answer), plain_words(short_label(answer))):
            for word, value in words.items():
                if plain_words(word) == spelling:
                    return value
    return option.value if (option := numbered(answer)) else None


def rating_only(review: Review, rating: float, at: datetime) -> Review:
    """Return an earlier state that has only a rating, so that no later text passes for earlier."""
    return Review(
        id=review.id,
        submission_id=review.submission_id,
        at=at,
        created=review.created,
        signature=review.signature,
        reviewer_id=review.reviewer_id,
        rating=rating,
        before_rebuttal=True,
    )


def quote(answer: str) -> str:
    """Quote an answer for a message, unless it could be an address or a whole review."""
    if "@" in answer or len(short_label(answer)) > _LONGEST_QUOTE:
        return "(text not shown)"
    return f'"{short_label(answer) if len(answer) > _LONGEST_QUOTE else answer}"'


def _score(answer: str) -> tuple[float | None, str]:
    """Return an aspect score's value and words. Words are kept even if their value is unknown."""
    value, words = _confidence(answer)
    if value is None and len(label := short_label(answer)) <= _LONGEST_QUOTE:
        return None, label
    return value, words


def _confidence(answer: str) -> tuple[float | None, str]:
    """Return an answer's value, and its words if it has no number of its own."""
    if option := numbered(answer):
        return option.value, ""
    rank = grade(answer) if answer else None
    return rank, "" if rank is None else sys.intern(short_label(answer))


# "1-8", "-3 to +3" or "1 (poor) to 7".
_RANGE = re.compile(
    r"(?<![\w.])([-+−]?\d{1,2})\s*(?:\([^()\d]*\)\s*)?(?:[-–—]|to|\.\.+)\s*([-+−]?\d{1,3})"
    r"(?![\w%]|\.\d)"
)
_PLENTY_OF_RATINGS = 20
# Ratings are on a narrower scale if such a share of the others lies beyond it, and not by chance.
_SHARE_BEYOND, _BY_CHANCE = 0.2, 0.03
_SHORT_SCALE, _LONG_SCALE = 3, 8


def word_values(question: Question) -> dict[str, float]:
    """Return values for the answers that have no number, as far as their words are known."""
    ladder = verdict if question.has_verdicts else grade
    return {
        short_label(answer): value
        for answer in sorted(question.answers)
        if not numbered(answer) and (value := ladder(answer)) is not None
    }


def read_scale(
    questions: Sequence[Question], words: Mapping[str, float], config: FormConfig
) -> Scale:
    """Return the one scale that `questions` share."""
    counts: Counter[float] = Counter()
    labels = {value: word for word, value in config.words.items()}
    for question in questions:
        for answer, count in sorted(question.answers.items(), key=lambda item: item[::-1]):
            if (value := answer_value(answer, words)) is not None:
                counts[value] += count
                option = numbered(answer)
                if label := short_label(option.label if option else answer):
                    labels[value] = label
    wording = questions[0].wording
    if config.scale:
        scale = Scale(tuple(sorted(set(config.scale))))
    elif questions[0].lists_all_options and len(counts) > 1:
        scale = Scale(tuple(sorted(counts)))
    elif words and not questions[0].is_numeric:
        scale = _worded_scale(words, is_given=bool(config.words))
    else:
        ratings = without_typos(counts.elements())
        scale = _stated_range(wording, ratings) or _trimmed(infer_despite_typos(ratings), labels)
    higher_is_better = config.higher_is_better
    if higher_is_better is None:
        higher_is_better = direction(labels, wording) >= 0
    named = tuple(labels.get(value, "") for value in scale.values)
    return replace(
        scale,
        labels=named if any(named) else (),
        higher_is_better=higher_is_better,
        worded=bool(words) and not questions[0].is_numeric,
    )


def are_alike(first: Question, second: Question) -> bool:
    """Tell whether two questions use one scale, as far as their answers and wording show."""
    if not first.is_numeric or not second.is_numeric:
        # Accept or Reject, after a finer scale, is another scale even though its words recur.
        both = [set(word_values(question).values()) for question in (first, second)]
        is_binary = len(both[1]) <= 2 < len(both[0]) and _is_plenty(second)
        return not first.is_numeric and not second.is_numeric and not is_binary
    ours, theirs = (read_scale([question], {}, FormConfig()) for question in (first, second))
    pairs = [
        {(s.values[i], plain_words(label)) for i, label in enumerate(s.labels) if label}
        for s in (ours, theirs)
    ]
    if all(pairs):
        # One scale gives each value one label, and each label one value unless it did not already.
        if any(
            (a == b) != (x == y) for a, x in pairs[0] - pairs[1] for b, y in pairs[1] - pairs[0]
        ):
            return False
        if pairs[0] & pairs[1]:
            return True
    if ours.higher_is_better != theirs.higher_is_better and all(pairs):
        return False
    if not ours.provisional and not theirs.provisional:
        return (ours.low, ours.high) == (theirs.low, theirs.high)
    given = [_numbers(question) for question in (first, second)]
    return not is_narrower(ours, *given) and not is_narrower(theirs, *reversed(given))


def is_narrower(scale: Scale, own: Sequence[float], others: Sequence[float]) -> bool:
    """Tell whether the ratings `own`, which fit `scale`, can't be on the same scale as `others`.

    Only ratings beyond the scale count, so a step that nobody has used changes nothing.
    """
    beyond = sum(not scale.low <= rating <= scale.high for rating in others)
    if beyond <= _SHARE_BEYOND * len(others):
        return False
    # How likely it is that none of those falls to `own`, if all ratings are dealt out at random.
    chance = comb(len(others), beyond) / comb(len(others) + len(own), beyond)
    return not scale.provisional or chance < _BY_CHANCE


def _numbers(question: Question) -> list[float]:
    options = question.options
    return [options[answer].value for answer in question.answers.elements() if answer in options]


def _is_plenty(question: Question) -> bool:
    return question.lists_all_options or question.answers.total() >= _PLENTY_OF_RATINGS


def _worded_scale(words: Mapping[str, float], is_given: bool) -> Scale:
    """Return the scale of these words' values. A lone value gets its opposite, to span a range."""
    values = set(words.values())
    if len(values) == 1:
        values |= {-min(values), 1.0}
    return Scale(tuple(sorted(values)), provisional=not is_given)


def _trimmed(scale: Scale, labels: Mapping[float, str]) -> Scale:
    """End a guessed scale where its labels show that it ends.

    Options mirror each other. So if the lowest value is "Strong reject" and the highest one given
    is "Strong accept", the value that the guess has beyond it is not on offer.
    """
    given = [value for value in scale.values if value in labels]
    # Ten points have "Strong accept" at 8 or 9, and finer words of praise beyond it.
    if len(given) < 2 or not _SHORT_SCALE <= given[-1] < min(scale.high, _LONG_SCALE):
        return scale
    values = tuple(value for value in scale.values if value <= given[-1])
    first, last = labels[given[0]], labels[given[-1]]
    low, high = verdict(first), verdict(last)
    if low is None or high is None:
        is_end = {grade(first), grade(last)} in ({1, 5}, {2, 5}) and "very good" not in last.lower()
    else:
        is_mirrored = low == -high and abs(high) > 1 and given[0] == scale.low
        is_end = is_mirrored or (low * high < 0 and abs(high) >= 3 and abs(low) <= abs(high))
    return replace(scale, values=values) if is_end else scale


def _stated_range(wording: str, ratings: list[float]) -> Scale | None:
    """Return the widest range in the wording, as in "on a scale of 1-8", if the answers fit it.

    Ranges that adjoin are one, as in "5-8: accept; 1-4: reject".
    """
    joined: list[list[float]] = []
    for start, end in sorted(sorted(map(to_number, ends)) for ends in _RANGE.findall(wording)):
        if joined and 0 < start - joined[-1][1] <= 2:
            joined[-1][1] = end
        else:
            joined.append([start, end])
    low, high = max(joined, key=lambda ends: ends[1] - ends[0], default=(0, 0))
    step = 1 if all(rating.is_integer() for rating in ratings) else 0.5
    values = tuple(low + step * index for index in range(int((high - low) / step) + 1))
    return Scale(values) if len(values) > 2 and low <= 1 and set(ratings) <= set(values) else None


def aspect_direction(question: Question) -> int:
    """Return 1 if higher is better for an aspect score, -1 if lower is, and 0 if nothing tells."""
    if not question.is_numeric:
        return 1  # Its values are our own ranks of its words.
    labels = {option.value: option.label for option in question.options.values()}
    return direction(labels, question.wording)
