"""A rating question's scale: its values, their labels and which end is best."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from ....core.config import FormConfig
from ....core.scales import Scale
from ....core.slips import infer_despite_slips, without_typos
from ..files.cells import NUMBER, plain_words, to_number
from .form import worth
from .options import grade, numbered, short_label, verdict
from .questions import Question

_RANGE = re.compile(r"(?<![\w.])([-+−]?\d{1,2})\s*(?:-|–|to|\.\.)\s*([-+]?\d{1,3})(?![\w%]|\.\d)")
_ANCHOR = re.compile(rf"({NUMBER})\s*(?:=|:|is|being|means|for|\()\s*(?:the )?([a-zA-Z ]+)")
_BEST = re.compile(r"best|highest|strongest|top")
_WORST = re.compile(r"worst|lowest|weakest")
_LOWER_IS_BETTER = re.compile(
    r"\b(?:low|small)(?:er|est)? (?:\w+ )?(?:is|are) (?:the )?be(?:tt|st)"
)
_PLENTY_OF_RATINGS = 20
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
        scale = _stated_range(wording, ratings) or _trimmed(infer_despite_slips(ratings), labels)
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


def direction(labels: Mapping[float, str], wording: str) -> int:
    """Positive if high values are the good ones, negative if low ones are, 0 if nothing tells."""
    anchors = {to_number(number): text for number, text in _ANCHOR.findall(wording)}
    for source in (labels, anchors):
        for ladder in (verdict, grade):
            worths = [(v, w) for v in sorted(source) if (w := ladder(source[v])) is not None]
            if votes := sum((b > a) - (b < a) for (_, a), (_, b) in combinations(worths, 2)):
                return votes
    for value, text in anchors.items():
        if _BEST.match(text.lower()):
            return -1 if value <= 1 else 1
        if _WORST.match(text.lower()):
            return 1 if value <= 1 else -1
    return -1 if _LOWER_IS_BETTER.search(plain_words(wording)) else 0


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
    known = [not s.provisional or _is_plenty(q) for s, q in ((ours, first), (theirs, second))]
    if all(known):
        return (ours.low, ours.high) == (theirs.low, theirs.high)
    if any(known):
        scale, other = (ours, second) if known[0] else (theirs, first)
        return all(scale.low <= option.value <= scale.high for option in other.options.values())
    return True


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
    """The widest range that the question names, as in "on a scale of 1-8", if the answers fit."""
    ranges = [sorted((to_number(a), to_number(b))) for a, b in _RANGE.findall(wording)]
    low, high = max(ranges, key=lambda ends: ends[1] - ends[0], default=(0, 0))
    step = 1 if all(rating.is_integer() for rating in ratings) else 0.5
    values = tuple(low + step * index for index in range(int((high - low) / step) + 1))
    return Scale(values) if len(values) > 2 and low <= 1 and set(ratings) <= set(values) else None
