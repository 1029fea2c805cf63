"""A rating question's scale: its values, their labels and which end is best."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb

from ....core.config import FormConfig
from ....core.scales import Scale
from ....core.scales_slips import infer_despite_typos, without_typos
from ..files.cells import plain_words, to_number
from .form import worth
from .questions import Question
from .wording_direction import direction
from .wording_options import grade, numbered, short_label, verdict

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
    """Values for the answers that have no number, as far as their words are known."""
    ladder = verdict if question.has_verdicts else grade
    return {
        short_label(answer): value
        for answer in sorted(question.answers)
        if not numbered(answer) and (value := ladder(answer)) is not None
    }


def read_scale(
    questions: Sequence[Question], words: Mapping[str, float], config: FormConfig
) -> Scale:
    """The one scale that `questions` share."""
    counts: Counter[float] = Counter()
    labels = {value: word for word, value in config.words.items()}
    for question in questions:
        for answer, count in sorted(question.answers.items(), key=lambda item: item[::-1]):
            if (value := worth(answer, words)) is not None:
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
    """Whether two questions use one scale, as far as their answers and wording show."""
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
    """Whether the ratings `own`, which fit `scale`, can't be on the same scale as `others`.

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
    values = set(words.values())
    if len(values) == 1:
        values |= {-min(values), 1.0}
    return Scale(tuple(sorted(values)), provisional=not is_given)


def _trimmed(scale: Scale, labels: Mapping[float, str]) -> Scale:
    """Ends a guessed scale where its labels show that it ends.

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
    """The widest range that the question names, as in "on a scale of 1-8", if the answers fit.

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
    """1 if higher is better for an aspect score, -1 if lower is, and 0 if nothing tells."""
    if not question.is_numeric:
        return 1  # Its values are our own ranks of its words.
    labels = {option.value: option.label for option in question.options.values()}
    return direction(labels, question.wording)
