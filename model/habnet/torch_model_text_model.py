"""A trained text model as PyTorch holds it, and how it is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save
from torch import nn

from ..model_folders import TEXT_FILES
from .batches_pieces import Pieces
from .manifest import Manifest
from .network import HabNet
from .tokens_ngrams import NGrams
from .tokens_vocabulary import Vocabulary
from .weights_files import ModelFiles, explaining_damage

FILES = MANIFEST, VOCABULARY, WEIGHTS = TEXT_FILES


@dataclass(frozen=True, slots=True, eq=False)
class TextModel:
    manifest: Manifest
    vocabulary: Vocabulary
    networks: Sequence[HabNet]
    ngrams: NGrams | None
    pieces: Pieces | None = None
    """The tokenizer of a tuned transformer."""

    @classmethod
    def of(cls, files: ModelFiles) -> "TextModel":
        manifest, tensors, pieces = files.manifest, dict(files.tensors), None
        if any(architecture.tuned for architecture in manifest.networks):
            pieces = Pieces(tensors.pop("tokenizer").tobytes().decode())
        networks = [HabNet(architecture).eval() for architecture in manifest.networks]
        state = {name: torch.from_numpy(values) for name, values in tensors.items()}
        nn.ModuleList(networks).load_state_dict(state)
        return cls(manifest, files.vocabulary, networks, files.ngrams, pieces)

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


def load_text_model(name_or_path: str | Path) -> tuple[TextModel, str]:
    """The model, and a digest of its files."""
    with explaining_damage(name_or_path):
        files = ModelFiles.read(name_or_path)
        return TextModel.of(files), files.digest
