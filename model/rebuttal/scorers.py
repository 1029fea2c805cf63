"""Linear models of one sentence: how a response reads, and what a review criticises."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from scipy import sparse
from scipy.special import expit

from ...core.predictions import (
    Critique,
    Floats,
    Integers,
    JudgedSentence,
    PointKind,
    ResponseScores,
    Weakness,
)
from ..text.lexicon import Entries, Lexicon, SplitWords, unit_rows
from ..text.patterns import CuedPattern
from ..text.sentences import Document, Span, split_response

BUCKETS = 2**16
_MIXER = np.uint32(2654435761)
_LONG_WORD = 8
_RARE = 9.0


@dataclass(frozen=True, slots=True, eq=False)
class SentenceFeatures:
    """The scorers' inputs, with a row for each sentence."""

    grams: sparse.csr_array
    """Hashed counts of words and word pairs."""
    meaning: Floats
    shape: Floats

    def design(self) -> sparse.csr_array:
        """Return the three parts side by side, for training."""
        return sparse.hstack([self.grams, self.meaning, self.shape], "csr", dtype=np.float64)

    def apply(self, weights: Floats) -> Floats:
        """Apply linear models. `weights` has a row for each column of `design`, then intercepts."""
        dense, per_output = np.hstack([self.meaning, self.shape]), weights[BUCKETS:-1].T.copy()
        # A matrix product would round each sentence's sum by its place in the batch.
        of_dense = np.einsum("sf,of->so", dense, per_output)
        outputs: Floats = self.grams @ weights[:BUCKETS] + of_dense + weights[-1]
        return outputs


def encode(sentences: Sequence[str], lexicon: Lexicon) -> SentenceFeatures:
    """Describe each sentence by its words, their mean vector, and their length and rarity."""
    words = SplitWords.of(sentences)
    entries = lexicon.look_up(words)
    return SentenceFeatures(
        grams=_grams(words, entries.hashes.take(words.ids)),
        meaning=unit_rows(words.total(lexicon.vectors.take(entries.rows, axis=0))),
        shape=_shape(words, entries, lexicon.rarity[entries.rows]),
    )


def _grams(words: SplitWords, hashes: Integers) -> sparse.csr_array:
    # A sentence's first word pairs with nothing, which marks it as the first.
    previous = np.roll(hashes, 1)
    previous[words.bounds[:-1][words.lengths > 0]] = 0
    pairs = ((previous * _MIXER + hashes) * _MIXER) >> 16
    columns = np.column_stack([hashes % BUCKETS, pairs % BUCKETS]).ravel().view(np.int32)
    values = np.repeat(np.maximum(words.lengths, 1).astype(np.float32) ** -0.5, 2 * words.lengths)
    return sparse.csr_array((values, columns, 2 * words.bounds), (len(words.lengths), BUCKETS))


def _shape(words: SplitWords, entries: Entries, rarity: Floats) -> Floats:
    size = entries.lengths
    traits = [entries.spellings, size >= _LONG_WORD, size / 5, rarity / 5, rarity > _RARE]
    per_word = np.column_stack(traits)
    totals = words.total(per_word.astype(np.float32))
    shares = totals / np.maximum(words.lengths, 1)[:, None]
    return np.hstack([np.log1p(totals), shares]).astype(np.float32)


QUALITIES = ("specificity", "politeness", "convincingness")


@dataclass(frozen=True, eq=False)
class Scorers:
    lexicon: Lexicon
    qualities: Floats
    """Weights, with a column for each of `QUALITIES`."""
    aspects: Floats
    """Weights, with columns for criticism, for praise and for each kind of `Weakness`."""

    def score(self, sentences: Sequence[str]) -> Floats:
        """Return each sentence's `QUALITIES`, from 0 to 1."""
        scores: Floats = expit(encode(sentences, self.lexicon).apply(self.qualities))
        return scores

    def aspect_logits(self, sentences: Sequence[str]) -> Floats:
        return encode(sentences, self.lexicon).apply(self.aspects)

    def read_responses(self, texts: Sequence[str]) -> list[ResponseScores]:
        """Score the authors' own sentences in each response, and mark what they quote."""
        parts = [split_response(text) for text in texts]
        pairs = list(zip(texts, parts, strict=True))
        scores = self.score([text[start:end] for text, (own, _) in pairs for start, end in own])
        by_text = np.split(scores.astype(np.float32), np.cumsum([len(own) for own, _ in parts]))
        return [
            ResponseScores(
                spans=np.array(own, np.int32).reshape(-1, 2),
                scores=own_scores,
                quotations=np.array(quoted, np.int32).reshape(-1, 2),
                words=max(len(text.split()) - sum(len(text[a:b].split()) for a, b in quoted), 0),
            )
            for (text, (own, quoted)), own_scores in zip(pairs, by_text, strict=False)
        ]


_SHORTEST_POINT = 4
# These were chosen on the dev split of the labelled review sentences.
_NEIGHBOUR_WEIGHT = 0.3
_CRITICAL = 0.42
_PRAISING = 0.45
# "Technical" fits nearly any criticism, so it is named only when beyond doubt.
_CLEAR_TYPE = np.array([0.45, 0.45, 0.45, 0.45, 0.45, 0.75])
# Most criticism touches the method or the experiments, so a narrower type wins a near tie.
_TYPE_PREFERENCE = np.array([1.0, 1.3, 2.0, 1.9, 1.5, 1.0])
_WEAKNESSES = tuple(Weakness)

_QUESTION_MARK = re.compile(r"\?[\"'”’)\]*]{0,3}\Z")
_REQUEST = CuedPattern(
    r"\b(?:please|I wonder|I am curious|I['’]m curious|I(?: would|['’]d)? (?:also )?"
    r"(?:suggest|encourage|urge|like to see)|would be (?:\w{1,12} )?"
    r"(?:good|nice|great|better|helpful|useful|beneficial|interesting) (?:to|if)"
    r"|authors (?:should|need to))\b",
    re.IGNORECASE,
    openings="please|i |i'|i’|would be|authors should|authors need",
)


def read_reviews(texts: Sequence[str], scorers: Scorers) -> list[Critique]:
    """Find the strengths, weaknesses and questions in each review."""
    documents = list(map(Document.of, texts))
    spans = [document.sentences for document in documents]
    sentences = [sentence for document in documents for sentence in document.sentence_texts()]
    logits = scorers.aspect_logits(sentences)
    lengths = [len(own) for own in spans]
    kinds = classify(sentences, logits, lengths)
    found = zip(chain.from_iterable(spans), kinds, weakness_types(logits), strict=True)
    return [_critique(islice(found, length)) for length in lengths]


def classify(
    sentences: Sequence[str], logits: Floats, lengths: Sequence[int]
) -> list[PointKind | None]:
    """Return the kind of each sentence. `lengths` gives the number of sentences in each review."""
    # Criticism and praise come in runs, so a sentence's neighbours are evidence too.
    own, rows, ends = logits[:, :2], np.arange(len(logits)), np.cumsum(lengths, dtype=int)
    before = np.maximum(rows - 1, np.repeat(ends - lengths, lengths).astype(int))
    after = np.minimum(rows + 1, np.repeat(ends - 1, lengths))
    around = (own[before] + own[after]) / 2
    chances = expit((own + _NEIGHBOUR_WEIGHT * around) / (1 + _NEIGHBOUR_WEIGHT / 2))
    return list(map(_kind, sentences, *chances.T.tolist()))


def weakness_types(logits: Floats) -> list[Weakness | None]:
    """Return what each sentence would be criticising, or None where that is unclear."""
    chances = expit(logits[:, 2:])
    best = (chances * _TYPE_PREFERENCE).argmax(axis=1)
    is_clear = chances[np.arange(len(best)), best] >= _CLEAR_TYPE[best]
    found = zip(best.tolist(), is_clear.tolist(), strict=True)
    return [_WEAKNESSES[index] if clear else None for index, clear in found]


def _critique(found: Iterable[tuple[Span, PointKind | None, Weakness | None]]) -> Critique:
    return Critique(
        points=tuple(
            JudgedSentence(start, end, kind, weakness if kind is PointKind.WEAKNESS else None)
            for (start, end), kind, weakness in found
            if kind
        )
    )


def _kind(sentence: str, critical: float, praising: float) -> PointKind | None:
    is_fragment = len(sentence.split(maxsplit=_SHORTEST_POINT)) < _SHORTEST_POINT
    if is_fragment or sentence.rstrip("*").endswith(":"):
        return None
    if "?" in sentence and _QUESTION_MARK.search(sentence[-4:]):
        return PointKind.QUESTION
    if critical >= max(_CRITICAL, praising):
        return PointKind.WEAKNESS
    if _REQUEST.search(sentence):
        return PointKind.QUESTION
    return PointKind.STRENGTH if praising >= _PRAISING else None
