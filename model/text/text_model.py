"""A trained text model, and its folder: a manifest, a vocabulary and safetensors. No pickle."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from ...core.errors import InputError
from ..shipped import SHIPPED, TEXT_FILES, text_folder
from .manifest import Blend, Manifest
from .network.habnet import HabNet
from .network.pieces import Pieces
from .ngrams import NGrams
from .vocabulary import Vocabulary

FILES = MANIFEST, VOCABULARY, WEIGHTS = TEXT_FILES


@dataclass(frozen=True, slots=True, eq=False)
class TextModel:
    manifest: Manifest
    vocabulary: Vocabulary
    networks: Sequence[HabNet]
    ngrams: NGrams | None
    pieces: Pieces | None = None
    """The tokenizer of a tuned transformer."""

    def save(self, folder: Path) -> None:
        tensors = {
            name: values.detach().cpu().half().contiguous()
            for name, values in nn.ModuleList(self.networks).state_dict().items()
        }
        if self.ngrams:
            tensors["ngrams.keys"] = torch.from_numpy(self.ngrams.keys)
            tensors["ngrams.importance"] = torch.from_numpy(self.ngrams.importance).half()
            tensors["ngrams.weights"] = torch.from_numpy(self.ngrams.weights).half()
        if self.pieces:
            # Kept with the weights, so that every model is the same three files to copy and hash.
            definition = bytearray(self.pieces.definition.encode())
            tensors["tokenizer"] = torch.frombuffer(definition, dtype=torch.uint8)
        (folder / WEIGHTS).write_bytes(save(tensors))
        (folder / VOCABULARY).write_text("\n".join(self.vocabulary.words), encoding="utf-8")
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=2) + "\n", "utf-8")


def blended(blend: Blend, columns: Sequence[ArrayLike]) -> NDArray[np.float64]:
    return np.asarray(np.dot(blend.weights, np.array(columns, dtype=np.float64)) + blend.bias)


def load_text_model(name_or_path: str | Path) -> tuple[TextModel, str]:
    """The model, and a digest of its files."""
    folder = text_folder(name_or_path)
    cure = f"Use {', '.join(SHIPPED)}, or a folder that `chairside train text` wrote."
    try:
        files = [(folder / name).read_bytes() for name in FILES]
        model = _decode(*files)
    except OSError as error:
        cause = f"not a text model: {Path(error.filename or '').name} can't be read"
        raise InputError(name_or_path, cause, cure) from error
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = "the text model is damaged, or was written by another version"
        raise InputError(name_or_path, cause, cure) from error
    return model, hashlib.sha256(b"".join(files)).hexdigest()[:16]


def _decode(manifest_json: bytes, words: bytes, weights: bytes) -> TextModel:
    manifest = Manifest.model_validate_json(manifest_json)
    vocabulary = Vocabulary(words.decode().splitlines())
    if any(not a.encoder and a.inputs != len(vocabulary) for a in manifest.networks):
        raise ValueError("the vocabulary belongs to other weights")
    tensors = load(weights)
    ngrams = None
    if manifest.ngrams:
        ngrams = NGrams(
            keys=tensors.pop("ngrams.keys").numpy(),
            importance=tensors.pop("ngrams.importance").float().numpy(),
            weights=tensors.pop("ngrams.weights").float().numpy(),
        )
    pieces = None
    if any(architecture.tuned for architecture in manifest.networks):
        pieces = Pieces(tensors.pop("tokenizer").numpy().tobytes().decode())
    networks = [HabNet(architecture).eval() for architecture in manifest.networks]
    nn.ModuleList(networks).load_state_dict(tensors)
    return TextModel(manifest, vocabulary, networks, ngrams, pieces)
