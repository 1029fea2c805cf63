"""Runs HabNet on one review at a time with NumPy and the Numba kernels, without PyTorch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.predictions import ReviewPart
from ..kernels import layers
from ..kernels.layers import Index
from .manifest import USUAL_PART, WINDOW
from .tokens import NetworkOutput, SentenceIds
from .weights import EncoderWeights, Rows, Weights

_CACHE_LINE = 64


class _EncodedRows(NamedTuple):
    vectors: Rows
    states: Rows
    weights: Rows


class ReviewNetwork:
    """HabNet's two lower levels. It reuses its buffers, so only one thread may run it at once."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        # Most of the first level's projections depend on the word alone.
        self._words = _project(weights.words, weights.embedding)
        # Rows that lie a round number of bytes apart would compete for the same cache lines.
        self._scratch = _aligned(5, (WINDOW + 1) * len(weights.sentences.pool_score))

    def run(self, reviews: Sequence[SentenceIds]) -> list[NetworkOutput]:
        # Level by level, so that one level's weights stay in the processor's cache.
        layouts = list(map(_layout, reviews))
        longest = max((len(review.ids) for review in reviews), default=0)
        buffers = _aligned(3, longest, self._words.shape[2])
        sentences = [self._sentences(review, buffers) for review in reviews]
        return [
            self._run_review(layout, *own) for layout, own in zip(layouts, sentences, strict=True)
        ]

    def _sentences(self, review: SentenceIds, buffers: Rows) -> tuple[Rows, Rows]:
        """Return a vector for each sentence, and the attention that each word gets."""
        bounds = np.concatenate([[0], review.lengths.cumsum()])
        # No sentence is longer than a window.
        words = self._encode(self._weights.words, self._words, review.ids, bounds, bounds, buffers)
        return words.vectors, _row_means(words.weights)

    def _run_review(self, layout: Rows, sentences: Rows, word_attention: Rows) -> NetworkOutput:
        weights, count = self._weights, len(sentences)
        if weights.layout is not None:
            sentences = sentences + layout @ weights.layout
        projected = _project(weights.sentences, sentences)
        windows, whole = np.array([*range(0, count, WINDOW), count]), np.array([0, count])
        buffers = _aligned(3, count, projected.shape[2])
        pooled, states, shares = self._encode(
            weights.sentences, projected, np.arange(count), windows, whole, buffers
        )
        # Leaving out a row with weight w moves the pooled vector by w (x - pooled) / (1 - w).
        moves = shares * (states - pooled) / np.maximum(1 - shares, 1e-3)
        scores = weights.scores(np.concatenate([pooled, pooled - moves]))
        return NetworkOutput(
            score=float(scores[0]),
            vector=pooled[0],
            pushes=scores[0] - scores[1:],
            sentence_attention=_row_means(shares),
            row_attention=word_attention,
        )

    def _encode(
        self,
        encoder: EncoderWeights,
        projected: Rows,
        index: Index,
        windows: Index,
        groups: Index,
        buffers: Rows,
    ) -> _EncodedRows:
        """Let the rows `projected[index]` attend within `windows`, and pool them by `groups`.

        The states and weights are left in `buffers`: three arrays with at least as many rows.
        """
        width = projected.shape[2]
        states, hidden, scores = buffers[:, : len(index)]
        vectors = np.empty((len(groups) - 1, width), dtype=np.float32)
        layers.attend(projected, index, windows, self._scratch, states)
        sides = slice(width // 2), slice(width // 2, width)
        for side, direction in zip(sides, encoder.directions, strict=True):
            np.matmul(states[:, side], direction.gate_context, out=hidden[:, side])
        layers.fuse(projected, index, hidden, states)
        np.matmul(states, encoder.pool_hidden.matrix, out=hidden)
        layers.add_and_elu(hidden, encoder.pool_hidden.bias)
        np.matmul(hidden, encoder.pool_score, out=scores)
        layers.pool(states, scores, groups, self._scratch, vectors)
        return _EncodedRows(vectors, states, scores)


def _project(encoder: EncoderWeights, rows: Rows) -> Rows:
    """Return each row's value, key, query and gate, as (rows, 4, both directions)."""
    projected = _aligned(len(rows), 4, 2 * rows.shape[1])
    for side, (hidden, projections, _) in enumerate(encoder.directions):
        values = rows @ hidden.matrix
        layers.add_and_elu(values, hidden.bias)
        layers.fill_projections(
            values, values @ projections.matrix, projections.bias, side, projected
        )
    return projected


def _layout(review: SentenceIds) -> Rows:
    """Describe each sentence by the part that it is in, and the length of each part."""
    words = np.bincount(review.parts, review.lengths, len(ReviewPart))
    layout = np.zeros((len(review.parts), 2 * len(ReviewPart)), dtype=np.float32)
    layout[np.arange(len(layout)), review.parts] = 1
    layout[:, len(ReviewPart) :] = np.log(np.where(words > 0, words / USUAL_PART, 1))
    return layout


def _row_means(rows: Rows) -> Rows:
    return rows @ np.full(rows.shape[1], 1 / rows.shape[1], dtype=np.float32)


def _aligned(*shape: int) -> Rows:
    """Make an empty array that starts on a cache line. Loads that straddle two cost double."""
    size = 4 * math.prod(shape)
    raw = np.empty(size + _CACHE_LINE, dtype=np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(np.float32).reshape(shape)
