"""A network's stored tensors, checked and laid out for `rows @ matrix`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.predictions_readings import ReviewPart
from .manifest import RATING_CLASSES, Architecture

Rows = NDArray[np.float32]
_LEVELS = np.linspace(0, 1, RATING_CLASSES, dtype=np.float32)


class LinearWeights(NamedTuple):
    matrix: Rows
    bias: Rows

    def __call__(self, rows: Rows) -> Rows:
        return rows @ self.matrix + self.bias


class DirectionWeights(NamedTuple):
    hidden: LinearWeights
    projections: LinearWeights
    """From the hidden value to the key, the query and the row's share of its gate, side by side."""
    gate_context: Rows


class EncoderWeights(NamedTuple):
    directions: tuple[DirectionWeights, DirectionWeights]
    """The one that looks back comes first."""
    pool_hidden: LinearWeights
    pool_score: Rows


class GruWeights(NamedTuple):
    """One direction of a GRU. Each layer gives the reset, update and new parts side by side."""

    of_input: LinearWeights
    of_state: LinearWeights


@dataclass(frozen=True, slots=True, eq=False)
class Weights:
    embedding: Rows
    words: EncoderWeights
    layout: Rows | None
    sentences: EncoderWeights
    rating: LinearWeights
    gru: tuple[GruWeights, GruWeights]
    reviews: EncoderWeights
    decision: LinearWeights

    @classmethod
    def of(cls, shape: Architecture, tensors: Mapping[str, NDArray[Any]]) -> "Weights":
        """Raises KeyError or ValueError if the tensors are not those of such a network."""
        source, width = _TensorSource(dict(tensors)), shape.width
        ratings = RATING_CLASSES if shape.loss == "classes" else 1
        weights = cls(
            embedding=source.take("sentences.embedding.weight", shape.inputs, width),
            words=source.encoder("sentences.encoder", width),
            layout=source.take("layout", 2 * len(ReviewPart), 2 * width)
            if shape.reads_parts
            else None,
            sentences=source.encoder("reviews", 2 * width),
            rating=source.linear("rating.{}", 4 * width, ratings),
            gru=(source.recurrence("l0", 2 * width), source.recurrence("l0_reverse", 2 * width)),
            reviews=source.encoder("papers.encoder", 4 * width),
            decision=source.linear("decision.{}", 8 * width, 1),
        )
        if source.left:
            raise ValueError("the weights belong to another network")
        return weights

    def scores(self, reviews: Rows) -> Rows:
        """How favourable each encoded review is: the regression's value, or the expected class."""
        ratings = self.rating(reviews)
        if ratings.shape[-1] == 1:
            return ratings[..., 0]
        odds = np.exp(ratings - ratings.max(axis=-1, keepdims=True))
        expected: Rows = (odds * _LEVELS).sum(axis=-1) / odds.sum(axis=-1)
        return expected


@dataclass(frozen=True, slots=True)
class _TensorSource:
    left: dict[str, NDArray[Any]]

    def take(self, name: str, *shape: int) -> Rows:
        tensor = self.left.pop(name)
        if tensor.shape != shape:
            raise ValueError(f"{name} has another shape")
        return tensor.astype(np.float32)

    def matrix(self, name: str, inputs: int, outputs: int) -> Rows:
        return np.ascontiguousarray(self.take(name, outputs, inputs).T)

    def linear(self, pattern: str, inputs: int, outputs: int) -> LinearWeights:
        matrix = self.matrix(pattern.format("weight"), inputs, outputs)
        return LinearWeights(matrix, self.take(pattern.format("bias"), outputs))

    def direction(self, name: str, width: int) -> DirectionWeights:
        key = LinearWeights(
            self.matrix(name + ".key.weight", width, width), np.zeros(width, np.float32)
        )
        query = self.linear(name + ".query.{}", width, width)
        gate = self.linear(name + ".gate_own.{}", width, width)
        return DirectionWeights(
            hidden=self.linear(name + ".hidden.{}", width, width),
            projections=LinearWeights(*map(np.hstack, zip(key, query, gate, strict=True))),
            gate_context=self.matrix(name + ".gate_context.weight", width, width),
        )

    def encoder(self, name: str, width: int) -> EncoderWeights:
        return EncoderWeights(
            (self.direction(name + ".backwards", width), self.direction(name + ".forwards", width)),
            self.linear(name + ".pool.hidden.{}", 2 * width, 2 * width),
            self.matrix(name + ".pool.score.weight", 2 * width, 2 * width),
        )

    def recurrence(self, name: str, width: int) -> GruWeights:
        return GruWeights(
            self.linear("papers.gru.{}_ih_" + name, 2 * width, 3 * width),
            self.linear("papers.gru.{}_hh_" + name, width, 3 * width),
        )
