"""Reads a text model's folder: a manifest, a vocabulary and safetensors. No pickle, no PyTorch."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load

from ...core.errors import InputError
from ..model_folders import SHIPPED, TEXT_FILES, text_folder
from .manifest import Manifest
from .tokens_ngrams import NGrams
from .tokens_vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, eq=False)
class ModelFiles:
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
    """Around all that reads a model's files or builds networks from them."""
    cure = f"Use {SHIPPED}, or a folder that `chairside train text` wrote."
    try:
        yield
    except OSError as error:
        cause = f"not a text model: {Path(error.filename or '').name} can't be read"
        raise InputError(name_or_path, cause, cure) from error
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = "the text model is damaged, or was written by another version"
        raise InputError(name_or_path, cause, cure) from error
