"""Sets a review beside its response: what is only quoted, and how alike the rest is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...core.predictions import Floats, Integers, ResponseScores
from ...core.records import Comment
from ..text.lexicon import Lexicon, SplitWords, unit_rows
from ..text.sentences import split_sentences

Mask = NDArray[np.bool_]
Responses = Mapping[str, ResponseScores]
"""By comment id."""

_BATCH = 500
_SENTENCES_AT_ONCE = 100_000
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
        predictions = [responses[comment.id] for comment in comments]
        spans = [part for r in predictions for part in (r.spans, r.quotations)]
        part = np.arange(len(spans)).repeat([len(part) for part in spans])
        places = np.concatenate([part[:, None] // 2, np.concatenate(spans)], axis=1)
        is_own = part % 2 == 0
        scores = np.zeros((len(part), predictions[0].scores.shape[1]))
        scores[is_own] = np.concatenate([prediction.scores for prediction in predictions])
        order = np.lexsort((places[:, 1], places[:, 0]))
        words = sum(prediction.words for prediction in predictions)
        places, scores = places.take(order, axis=0), scores.take(order, axis=0)
        return cls(comments, places, is_own[order], scores, words)

    def sentences(self) -> list[str]:
        texts = [comment.text for comment in self.comments]
        return [texts[index][a:b] for index, a, b in self.places.tolist()]


@dataclass(frozen=True, slots=True, eq=False)
class ComparedResponse:
    """A response, after it has been compared with its review."""

    rebuttal: Rebuttal
    """Sentences copied from the review no longer count as the authors' own."""
    similarity: float | None


def compare(pairs: Sequence[tuple[str, Rebuttal]], lexicon: Lexicon) -> Iterator[ComparedResponse]:
    """Compare each review with its response, in batches of bounded size."""
    start = sentences = 0
    for end, (_, rebuttal) in enumerate(pairs, start=1):
        sentences += len(rebuttal.places)
        if end - start == _BATCH or sentences >= _SENTENCES_AT_ONCE or end == len(pairs):
            yield from _compare_batch(pairs[start:end], lexicon)
            start, sentences = end, 0


def _compare_batch(
    pairs: Sequence[tuple[str, Rebuttal]], lexicon: Lexicon
) -> Iterator[ComparedResponse]:
    spans = [split_sentences(review) for review, _ in pairs]
    sentences: list[str] = []
    # The first sentence of each review and of each rebuttal, in turn.
    firsts = [0]
    for (review, rebuttal), own in zip(pairs, spans, strict=True):
        sentences += [review[start:end] for start, end in own] + rebuttal.sentences()
        firsts += [firsts[-1] + len(own), len(sentences)]
    words = SplitWords.of(sentences)
    entries, lengths, sides = lexicon.look_up(words), words.lengths, words.bounds[firsts]
    stems = entries.stems.take(words.ids)
    rarities = lexicon.rarity[entries.rows].take(words.ids)

    is_own = np.ones(len(sentences), bool)
    for (_, rebuttal), first, last in zip(pairs, firsts[1::2], firsts[2::2], strict=True):
        is_own[first:last] = rebuttal.is_own
    copied = _copied(stems, words.bounds, sides.tolist()) & is_own
    is_own &= ~copied
    weights = sparse.csr_array(
        (rarities * is_own.repeat(lengths), words.ids, sides), (len(sides) - 1, len(words.distinct))
    )
    similarities = _cosines(weights @ lexicon.vectors.take(entries.rows, axis=0))
    copied_before = np.append(0, np.cumsum(lengths * copied))[firsts].tolist()

    for index, (_, rebuttal) in enumerate(pairs):
        middle, last = firsts[2 * index + 1 : 2 * index + 3]
        copied_words = copied_before[2 * index + 2] - copied_before[2 * index]
        own_words = max(rebuttal.words - copied_words, 0)
        yield ComparedResponse(
            rebuttal=Rebuttal(
                rebuttal.comments, rebuttal.places, is_own[middle:last], rebuttal.scores, own_words
            ),
            similarity=similarities[index],
        )


def _copied(stems: Integers, bounds: Integers, sides: Sequence[int]) -> Mask:
    """Find which sentences of the rebuttals have most of their word triples in their review.

    `bounds` has the first word of each sentence, and `sides` that of each review and rebuttal.
    """
    triples = stems.astype(np.uint64)
    triples[2:] += (triples[:-2] * _MIXER + triples[1:-1]) * _MIXER
    is_known = np.zeros(len(triples), bool)
    for start, middle, end in zip(sides[::2], sides[1::2], sides[2::2], strict=False):
        if len(reviewed := np.sort(triples[start + 2 : middle])):
            replied = triples[middle:end]
            is_known[middle:end] = (
                reviewed.take(reviewed.searchsorted(replied), mode="clip") == replied
            )
    # A sentence's first two triples reach back into the sentence before it.
    ends = bounds[1:]
    starts = np.minimum(bounds[:-1] + 2, ends)
    places = is_known.nonzero()[0]
    known = places.searchsorted(ends) - places.searchsorted(starts)
    copied: Mask = known >= np.maximum(_QUOTED_SHARE * (ends - starts), 2)
    return copied


def _cosines(meanings: Floats) -> list[float | None]:
    """Return the cosine of the first row with the second, the third with the fourth,
    and so on."""
    units = unit_rows(meanings)
    cosines = np.einsum("pi,pi->p", units[::2], units[1::2]).tolist()
    sizes = np.count_nonzero(units, axis=1).tolist()
    return [
        cosine if sizes[2 * n] and sizes[2 * n + 1] else None for n, cosine in enumerate(cosines)
    ]
