"""Finds a review's strengths, weaknesses and questions."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
from scipy.special import expit

from ...core.predictions import Critique, Point, PointKind, Weakness
from ...core.predictions_arrays import Floats
from ..text.patterns import CuedPattern
from ..text.sentences import split_sentences
from ..text.sentences_markup import Span
from .scorers_scorers import Scorers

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
    spans = [split_sentences(text) for text in texts]
    sentences = [text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own]
    logits = scorers.aspect_logits(sentences)
    lengths = [len(own) for own in spans]
    kinds = _classify(sentences, logits, lengths)
    found = zip(chain.from_iterable(spans), kinds, weakness_types(logits), strict=True)
    return [_critique(islice(found, length)) for length in lengths]


def classify(sentences: Sequence[str], logits: Floats) -> list[PointKind | None]:
    """The kind of each sentence of one review, in order."""
    return _classify(sentences, logits, [len(sentences)])


def _classify(
    sentences: Sequence[str], logits: Floats, lengths: Sequence[int]
) -> list[PointKind | None]:
    """Of several reviews, with so many sentences each."""
    # Criticism and praise come in runs, so a sentence's neighbours are evidence too.
    own, rows, ends = logits[:, :2], np.arange(len(logits)), np.cumsum(lengths, dtype=int)
    before = np.maximum(rows - 1, np.repeat(ends - lengths, lengths).astype(int))
    after = np.minimum(rows + 1, np.repeat(ends - 1, lengths))
    around = (own[before] + own[after]) / 2
    chances = expit((own + _NEIGHBOUR_WEIGHT * around) / (1 + _NEIGHBOUR_WEIGHT / 2))
    return list(map(_kind, sentences, *chances.T.tolist()))


def weakness_types(logits: Floats) -> list[Weakness | None]:
    """What each sentence would be criticising, where that is clear."""
    chances = expit(logits[:, 2:])
    best = (chances * _TYPE_PREFERENCE).argmax(axis=1)
    is_clear = chances[np.arange(len(best)), best] >= _CLEAR_TYPE[best]
    found = zip(best.tolist(), is_clear.tolist(), strict=True)
    return [_WEAKNESSES[index] if clear else None for index, clear in found]


def _critique(found: Iterable[tuple[Span, PointKind | None, Weakness | None]]) -> Critique:
    return Critique(
        points=tuple(
            Point(start, end, kind, weakness if kind is PointKind.WEAKNESS else None)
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
