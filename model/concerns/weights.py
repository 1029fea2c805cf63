"""The learnt parts of the model, and their file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from ...core.predictions import Floats, Integers
from ..kernels.words import KeyTable
from ..model_folders import SHIPPED_WEIGHTS

SHIPPED_FILE = SHIPPED_WEIGHTS / "concerns" / "concerns.safetensors"
_LARGEST_BYTE = 127


@dataclass(frozen=True, eq=False)
class WordTable:
    """What is known of words. The last row of each array but `keys` is for unknown words."""

    keys: Integers
    stems: Integers
    rarity: Floats
    """The logarithm of the inverse share of texts that hold the word."""
    vectors: Floats

    @cached_property
    def table(self) -> KeyTable:
        return KeyTable(self.keys.astype(np.int64))


@dataclass(frozen=True, eq=False)
class Scorer:
    """A network with one hidden layer over features, plus a linear model of the wording."""

    wording: Floats
    """(buckets, outputs): a weight for each hashed word and pair of words."""
    hidden: Floats
    """(features + 1, units). The last row is the bias, here and below."""
    output: Floats
    """(units + 1, outputs)."""

    def logits(self, features: Floats) -> Floats:
        """Apply the network alone. `ForumText.chances` adds the wording."""
        units = np.maximum(features @ self.hidden[:-1] + self.hidden[-1], 0)
        logits: Floats = units @ self.output[:-1] + self.output[-1]
        return logits

    def chances(self, features: Floats) -> Floats:
        chances: Floats = expit(self.logits(features))
        return chances


@dataclass(frozen=True, eq=False)
class ConcernModel:
    lexicon: WordTable
    roles: Scorer
    """What a sentence does, by its words alone: see `forum.SentenceRole`."""
    cuts: Scorer
    """Whether a sentence of a review begins a point, and whether it lies in one."""
    statements: Scorer
    """How well a sentence states a point: see `points.Statement`."""
    reasons: Scorer
    """How much of a sentence the meta-review will repeat."""
    topics: Scorer
    """What a point is about, such as novelty or baselines."""
    same: Scorer
    """Whether two reviewers' points are one concern."""
    fits: Scorer
    """How well a sentence of a response fits a point."""
    moves: Scorer
    """Whether a sentence of a response stays with a point or turns to another."""
    stances: Scorer
    """What a reviewer's sentence says of the response: see `answers.Says`."""


@cache
def load_concern_model(path: Path = SHIPPED_FILE) -> ConcernModel:
    arrays = load_file(path)
    parts: dict[str, Any] = {}
    for part in fields(ConcernModel):
        kind = WordTable if part.name == "lexicon" else Scorer
        parts[part.name] = kind(*(_read(arrays, f"{part.name}.{f.name}") for f in fields(kind)))
    return ConcernModel(**parts)


def save_concern_model(model: ConcernModel, path: Path) -> None:
    """Write the model, with its large tables rounded to one byte a number."""
    arrays = {}
    for part_name, part in vars(model).items():
        for field in fields(part):
            name, array = f"{part_name}.{field.name}", getattr(part, field.name)
            if field.name in ("vectors", "wording"):
                peaks = np.abs(array).max(axis=int(field.name == "vectors"), keepdims=True)
                arrays[f"{name}.scale"] = scale = np.maximum(peaks, 1e-9) / _LARGEST_BYTE
                array = np.round(array / scale).astype(np.int8)
            arrays[name] = np.ascontiguousarray(array)
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(arrays, path)


def _read(arrays: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    scale = arrays.get(f"{name}.scale")
    return arrays[name] if scale is None else arrays[name] * scale
