"""Cuts a review's text into marked pieces. Templates escape them; no HTML is made here."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from ...core.arrays import Integers
from ...core.readings import TextReading
from ...core.records import SECTION_BREAK, Review

_MARKED_EACH_WAY = 3
# A sentence is marked only if it pushes at least this share of the strongest push.
_SHARE_OF_STRONGEST = 0.3
_MOST_ATTENDED = 2
# Times the mean attention. Where attention is level, its top is an accident.
_PEAK = 1.25

Span = tuple[int, int]
Mark = Literal["up", "down", "attended", ""]


class Piece(NamedTuple):
    text: str
    is_key_word: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    mark: Mark
    pieces: list[Piece]


def strongest_sentences(reading: TextReading, direction: int) -> list[Span]:
    """The spans that push hardest one way (1 is favourable), strongest first."""
    push = reading.sentence_push * direction
    if not len(push):
        return []
    floor = _SHARE_OF_STRONGEST * np.abs(push).max()
    chosen = [index for index in np.argsort(-push)[:_MARKED_EACH_WAY] if push[index] > floor]
    return _spans(reading.sentence_spans[chosen])


def marked_sections(review: Review, reading: TextReading | None) -> list[tuple[str, list[Stretch]]]:
    """Each section's name and its whole text."""
    if reading is None or reading.unreadable:
        return [(part.name, [Stretch("", [Piece(part.text, False)])]) for part in review.sections]
    marks = _sentence_marks(reading)
    words = _spans(reading.word_spans)
    text, start, sections = review.text, 0, []
    for section in review.sections:
        end = start + len(section.text)
        cuts = sorted({start, end} | {cut for span in marks for cut in span if start < cut < end})
        stretches = [
            Stretch(marks.get((left, right), ""), _pieces(text, left, right, words))
            for left, right in pairwise(cuts)
        ]
        sections.append((section.name, stretches))
        start = end + len(SECTION_BREAK)
    return sections


def _spans(pairs: Integers) -> list[Span]:
    return [(start, end) for start, end in pairs.tolist()]


def _sentence_marks(reading: TextReading) -> dict[Span, Mark]:
    attention = reading.sentence_attention
    top = np.argsort(-attention)[:_MOST_ATTENDED]
    attended = reading.sentence_spans[
        top[attention[top] * len(attention) > _PEAK * attention.sum()]
    ]
    marks: dict[Span, Mark] = dict.fromkeys(_spans(attended), "attended")
    marks.update(dict.fromkeys(strongest_sentences(reading, 1), "up"))
    marks.update(dict.fromkeys(strongest_sentences(reading, -1), "down"))
    return marks


def _pieces(text: str, start: int, end: int, words: list[Span]) -> list[Piece]:
    pieces = []
    for left, right in words:
        if start <= left and right <= end:
            pieces += [Piece(text[start:left], False), Piece(text[left:right], True)]
            start = right
    return [*pieces, Piece(text[start:end], False)]
