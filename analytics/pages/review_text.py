"""Which sentences and words of a review are marked. No HTML is made here."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ...core.predictions_readings import TextPrediction
from ...core.records import SECTION_BREAK, Review

_MARKED_EACH_WAY = 3
# A sentence is marked only if it pushes at least this share of the strongest push.
_SHARE_OF_STRONGEST = 0.3
_MOST_ATTENDED = 2
# Times the mean attention. Where attention is level, its top is an accident.
_PEAK = 1.25

Span = tuple[int, int]
Mark = Literal["up", "down", "attended", ""]


class TextPiece(NamedTuple):
    text: str
    is_key_word: bool


@dataclass(frozen=True, slots=True)
class MarkedText:
    mark: Mark
    pieces: list[TextPiece]


class Marks(NamedTuple):
    """Spans of `Review.text`, in its order."""

    sentences: list[tuple[Span, Mark]]
    words: list[Span]


def marks_of(prediction: TextPrediction | None) -> Marks:
    if prediction is None or prediction.unreadable:
        return Marks([], [])
    # On a few dozen numbers, lists are several times faster than arrays.
    spans, push = prediction.sentence_spans.tolist(), prediction.sentence_push.tolist()
    attention = prediction.sentence_attention.tolist()
    peak = _PEAK * sum(attention) / max(len(attention), 1)
    marks: dict[int, Mark] = dict.fromkeys(_highest(attention, _MOST_ATTENDED, peak), "attended")
    marks.update(dict.fromkeys(_strongest(push, 1), "up"))
    marks.update(dict.fromkeys(_strongest(push, -1), "down"))
    return Marks(
        [(tuple(spans[index]), mark) for index, mark in sorted(marks.items())],
        list(map(tuple, prediction.word_spans.tolist())),
    )


def strongest_sentences(prediction: TextPrediction, direction: int) -> list[Span]:
    """The spans that push hardest one way (1 is favourable), strongest first."""
    chosen = _strongest(prediction.sentence_push.tolist(), direction)
    return list(map(tuple, prediction.sentence_spans[chosen].tolist()))


def marked_sections(
    review: Review, prediction: TextPrediction | None
) -> list[tuple[str, list[MarkedText]]]:
    """Each section's name and its whole text, cut at the marks."""
    if prediction is None or prediction.unreadable:
        return [
            (part.name, [MarkedText("", [TextPiece(part.text, False)])]) for part in review.sections
        ]
    sentences, words = marks_of(prediction)
    marks = dict(sentences)
    text, start, sections = review.text, 0, []
    for section in review.sections:
        end = start + len(section.text)
        cuts = sorted({start, end} | {cut for span in marks for cut in span if start < cut < end})
        stretches = [
            MarkedText(marks.get((left, right), ""), _pieces(text, left, right, words))
            for left, right in pairwise(cuts)
        ]
        sections.append((section.name, stretches))
        start = end + len(SECTION_BREAK)
    return sections


def _strongest(push: list[float], direction: int) -> list[int]:
    floor = _SHARE_OF_STRONGEST * max(map(abs, push), default=0)
    return _highest([one * direction for one in push], _MARKED_EACH_WAY, floor)


def _highest(values: list[float], most: int, floor: float) -> list[int]:
    """The indices of those above the floor, highest first."""
    above = [index for index, value in enumerate(values) if value > floor]
    return sorted(above, key=values.__getitem__, reverse=True)[:most]


def _pieces(text: str, start: int, end: int, words: list[Span]) -> list[TextPiece]:
    pieces = []
    for left, right in words:
        if start <= left and right <= end:
            pieces += [TextPiece(text[start:left], False), TextPiece(text[left:right], True)]
            start = right
    return [*pieces, TextPiece(text[start:end], False)]
