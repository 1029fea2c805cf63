"""Reads a model's weights without PyTorch, and applies those of the paper level with NumPy."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load

from ...core.errors import InputError
from ...core.predictions import ReviewPart
from ..kernels import SCORE_BOUND
from ..model_folders import SHIPPED, TEXT_FILES, text_folder
from .manifest import RATING_CLASSES, WINDOW, Architecture, Manifest
from .tokens import NGrams, Vocabulary


@dataclass(frozen=True, slots=True, eq=False)
class ModelFiles:
    """The content of a text model's folder: a manifest, a vocabulary and safetensors."""

    manifest: Manifest
    vocabulary: Vocabulary
    ngrams: NGrams | None
    tensors: dict[str, NDArray[Any]]
    """All but those of the n-grams."""
    digest: str

    @classmethod
    def read(cls, name_or_path: str | Path) -> "ModelFiles":
        folder = text_folder(name_or_path)
        contents = [(folder / name).read_bytes() for name in TEXT_FILES]
        manifest_json, words, weights = contents
        manifest = Manifest.model_validate_json(manifest_json)
        vocabulary = Vocabulary(words.decode().splitlines())
        if any(not a.encoder and a.inputs != len(vocabulary) for a in manifest.networks):
            raise ValueError("the vocabulary belongs to other weights")
        tensors, ngrams = load(weights), None
        if manifest.ngrams:
            ngrams = NGrams(
                keys=tensors.pop("ngrams.keys"),
                importance=tensors.pop("ngrams.importance").astype(np.float32),
                weights=tensors.pop("ngrams.weights").astype(np.float32),
            )
        digest = hashlib.sha256(b"".join(contents)).hexdigest()[:16]
        return cls(manifest, vocabulary, ngrams, tensors, digest)

    def tensors_of(self, network: int) -> dict[str, NDArray[Any]]:
        prefix = f"{network}."
        return {
            name.removeprefix(prefix): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(prefix)
        }


@contextmanager
def explaining_damage(name_or_path: str | Path) -> Iterator[None]:
    """Turn the errors from reading a model's files into an `InputError` that says what to do."""
    cure = f"Use {SHIPPED}, or a folder that `chairside train text` wrote."
    try:
        yield
    except OSError as error:
        cause = f"not a text model: {Path(error.filename or '').name} can't be read"
        raise InputError(name_or_path, cause, cure) from error
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = "the text model is damaged, or was written by another version"
        raise InputError(name_or_path, cause, cure) from error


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
    """One network's weights, as NumPy arrays."""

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
        """Arrange a network's tensors. Raise KeyError or ValueError if they don't fit `shape`."""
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
        """Return how favourable each review is: the regression's value, or the expected class."""
        ratings = self.rating(reviews)
        if ratings.shape[-1] == 1:
            return ratings[..., 0]
        odds = np.exp(ratings - ratings.max(axis=-1, keepdims=True))
        expected: Rows = (odds * _LEVELS).sum(axis=-1) / odds.sum(axis=-1)
        return expected


@dataclass(frozen=True, slots=True)
class _TensorSource:
    """Hands out each tensor once and checks its shape, so that any left over can be noticed."""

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


def decide(weights: Weights, reviews: Rows) -> Rows:
    """Return the log-odds of acceptance, given review vectors as (papers, reviews, width).

    The GRU reads from the harshest review to the kindest. This level uses no Numba kernel, because
    a rerun needs it even if it reads no review. NumPy multiplies each paper's matrix separately, so
    no paper's result depends on the others.
    """
    order = np.argsort(weights.scores(reviews), axis=1, kind="stable")
    reviews = np.take_along_axis(reviews, order[..., None], axis=1)
    onward, reverse = weights.gru
    rows = np.dstack([_run_gru(onward, reviews), _flip(_run_gru(reverse, _flip(reviews)))])
    encoder = weights.reviews
    backwards, forwards = encoder.directions
    windows = np.split(rows, range(WINDOW, rows.shape[1], WINDOW), axis=1)
    states = np.hstack(
        [np.dstack([_attend(backwards, w), _flip(_attend(forwards, _flip(w)))]) for w in windows]
    )
    scores = _elu(encoder.pool_hidden(states)) @ encoder.pool_score
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    pooled = (odds * states).sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True)
    return weights.decision(pooled)[:, 0, 0]


def _run_gru(gru: GruWeights, rows: Rows) -> Rows:
    inputs = gru.of_input(rows)
    state = np.zeros((len(rows), 1, len(gru.of_state.matrix)), dtype=np.float32)
    states = []
    for step in np.split(inputs, rows.shape[1], axis=1):
        reset, update, new = np.split(step, 3, axis=2)
        held_reset, held_update, held_new = np.split(gru.of_state(state), 3, axis=2)
        new = np.tanh(new + _sigmoid(reset + held_reset) * held_new)
        state = new + _sigmoid(update + held_update) * (state - new)
        states.append(state)
    return np.hstack(states)


def _attend(direction: DirectionWeights, rows: Rows) -> Rows:
    """Let each row attend to those before it."""
    value = _elu(direction.hidden(rows))
    key, query, gate = np.split(direction.projections(value), 3, axis=2)
    context = np.zeros_like(value)
    for row in range(1, rows.shape[1]):
        odds = np.exp(SCORE_BOUND * np.tanh((key[:, :row] + query[:, row, None]) / SCORE_BOUND))
        context[:, row] = (odds * value[:, :row]).sum(axis=1) / odds.sum(axis=1)
    opening = _sigmoid(gate + context @ direction.gate_context)
    return context + opening * (value - context)


def _flip(rows: Rows) -> Rows:
    return np.ascontiguousarray(rows[:, ::-1])


def _elu(x: Rows) -> Rows:
    return np.where(x > 0, x, np.exp(np.minimum(x, 0)) - 1)


def _sigmoid(x: Rows) -> Rows:
    shares: Rows = (1 + np.tanh(x / 2)) / 2
    return shares
