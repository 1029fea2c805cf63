"""Sets a review beside its response: what is only quoted, and how alike the rest is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Floats, Integers
from ....core.rebuttals import ResponseReading
from ....core.records import Comment
from ...text.sentences import split_sentences
from ..scoring.lexicon import Lexicon
from ..scoring.markup import Span
from ..scoring.words import Words, unit_rows

Mask = NDArray[np.bool_]
Responses = Mapping[str, ResponseReading]
"""By comment id."""

_BATCH = 500
_SENTENCES_AT_ONCE = 100_000
_TERMS = 2**14
_STEM = 6
_QUOTED_SHARE = 0.6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True, eq=False)
class Rebuttal:
    """All comments that answer one review, as one run of sentences and marked quotations."""

    comments: Sequence[Comment]
    places: Integers
    """(sentences, 3): the comment's index, the start and the end."""
    is_own: Mask
    scores: Floats
    """(sentences, qualities). They mean nothing where the sentence isn't the authors' own."""
    words: int

    @classmethod
    def of(cls, comments: Sequence[Comment], responses: Responses) -> "Rebuttal":
        readings = [responses[comment.id] for comment in comments]
        spans = [part for r in readings for part in (r.spans, r.quotations)]
        sizes = [len(part) for part in spans]
        part = np.repeat(np.arange(len(spans)), sizes)
        places = np.column_stack([part // 2, np.concatenate(spans)])
        is_own = part % 2 == 0
        scores = np.zeros((len(part), readings[0].scores.shape[1]))
        scores[is_own] = np.concatenate([reading.scores for reading in readings])
        order = np.lexsort((places[:, 1], places[:, 0]))
        words = sum(reading.words for reading in readings)
        return cls(comments, places[order], is_own[order], scores[order], words)

    def sentences(self) -> list[str]:
        return [self.comments[index].text[a:b] for index, a, b in self.places.tolist()]


@dataclass(frozen=True, slots=True, eq=False)
class Exchange:
    review: str
    review_spans: Sequence[Span]
    rebuttal: Rebuttal
    """Sentences copied from the review no longer count as the authors' own."""
    similarity: float | None
    terms: Integers
    """The hashed stem of every word: the review's, and then the rebuttal's."""
    rarities: Floats
    lengths: Integers
    """How many of those words each sentence has."""


def compare(pairs: Sequence[tuple[str, Rebuttal]], lexicon: Lexicon) -> Iterator[Exchange]:
    start = sentences = 0
    for end, (_, rebuttal) in enumerate(pairs, start=1):
        sentences += len(rebuttal.places)
        if end - start == _BATCH or sentences >= _SENTENCES_AT_ONCE or end == len(pairs):
            yield from _compare_batch(pairs[start:end], lexicon)
            start, sentences = end, 0


def _compare_batch(pairs: Sequence[tuple[str, Rebuttal]], lexicon: Lexicon) -> Iterator[Exchange]:
    spans = [split_sentences(review) for review, _ in pairs]
    sentences: list[str] = []
    for (review, rebuttal), own in zip(pairs, spans, strict=True):
        sentences += [review[start:end] for start, end in own] + rebuttal.sentences()
    words = Words.of(sentences)
    rows = lexicon.rows(words)
    stems = np.array([crc32(word.lower()[:_STEM]) for word in words.distinct], np.uint64)[words.ids]
    terms, rarities = (stems % _TERMS).astype(np.int16), lexicon.rarity[rows][words.ids]
    meanings = words.total(lexicon.vectors[rows] * lexicon.rarity[rows, None])
    triples = (np.roll(stems, 2) * _MIXER + np.roll(stems, 1)) * _MIXER + stems

    first, lengths = 0, words.lengths
    for (review, rebuttal), own in zip(pairs, spans, strict=True):
        middle = first + len(own)
        last = middle + len(rebuttal.places)
        copied = _copied(triples, words.bounds[first], words.bounds[middle : last + 1])
        copied &= rebuttal.is_own
        is_own = rebuttal.is_own & ~copied
        own_words = max(rebuttal.words - int(lengths[middle:last][copied].sum()), 0)
        own_part = slice(words.bounds[first], words.bounds[last])
        yield Exchange(
            review=review,
            review_spans=own,
            rebuttal=Rebuttal(
                rebuttal.comments, rebuttal.places, is_own, rebuttal.scores, own_words
            ),
            similarity=_cosine(meanings[first:middle], meanings[middle:last][is_own]),
            terms=terms[own_part],
            rarities=rarities[own_part],
            lengths=lengths[first:last],
        )
        first = last


def _copied(triples: Integers, review_start: int, bounds: Integers) -> Mask:
    """Which sentences have most of their word triples in the review, which ends at `bounds[0]`."""
    reviewed = np.sort(triples[review_start + 2 : bounds[0]])
    if not len(reviewed):
        return np.zeros(len(bounds) - 1, bool)
    replied = triples[bounds[0] : bounds[-1]]
    is_known = reviewed.take(reviewed.searchsorted(replied), mode="clip") == replied
    running = np.append(0, np.cumsum(is_known))
    ends = bounds[1:] - bounds[0]
    # A sentence's first two triples reach back into the sentence before it.
    starts = np.minimum(bounds[:-1] - bounds[0] + 2, ends)
    copied: Mask = running[ends] - running[starts] >= np.maximum(_QUOTED_SHARE * (ends - starts), 2)
    return copied


def _cosine(these: Floats, those: Floats) -> float | None:
    first, second = unit_rows(np.stack([these.sum(axis=0), those.sum(axis=0)]))
    return float(first @ second) if first.any() and second.any() else None
