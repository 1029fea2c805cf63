"""Loads, saves and runs a trained text model with PyTorch, on any device."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save
from torch import Tensor, nn

from ..devices import describe_device, inference_batcher
from ..model_folders import TEXT_FILES
from .batches import Groups, Pieces, ReviewInput, TensorBatch, context_inputs, piece_inputs
from .manifest import Manifest
from .network import Encoding, HabNet
from .tokens import NetworkOutput, NGrams, SentenceIds, TokenizedReview, Vocabulary
from .transformer import SentenceEncoder
from .weights import ModelFiles, explaining_damage

MANIFEST, VOCABULARY, WEIGHTS = TEXT_FILES


@dataclass(frozen=True, slots=True, eq=False)
class TextModel:
    """A text model as PyTorch modules, with its vocabulary and its n-gram model."""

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
    """Return the model, and a digest of its files."""
    with explaining_damage(name_or_path):
        files = ModelFiles.read(name_or_path)
        return TextModel.of(files), files.digest


Rows = NDArray[np.float32]
_ROW_BUDGET = 32768


class TorchNetworks:
    """Runs a model's networks with PyTorch.

    Batching changes the last bits of a result, so on a CPU each review and paper runs alone.
    """

    def __init__(
        self,
        networks: Sequence[HabNet],
        device: torch.device,
        encoder: SentenceEncoder | None,
        pieces: Pieces | None,
    ) -> None:
        self._networks = [network.to(device) for network in networks]
        self._device, self._encoder, self._pieces = device, encoder, pieces
        self._batcher = inference_batcher(device, 1 if device.type == "cpu" else _ROW_BUDGET)
        self.place = describe_device(device)

    def run(
        self, reviews: Sequence[TokenizedReview], words: Sequence[SentenceIds]
    ) -> list[list[NetworkOutput]]:
        plain = list(map(ReviewInput.of, words))
        context = context_inputs(reviews, self._encoder) if self._encoder else []
        if self._pieces:
            context = piece_inputs(reviews, self._pieces)
        return [
            self._run_network(network, context if network.architecture.encoder else plain)
            for network in self._networks
        ]

    def decisions(self, panels: Sequence[Rows]) -> list[Rows]:
        batches = self._batcher.map(self._decide, panels, list(map(len, panels)))
        return list(np.hstack(list(batches)))

    def _run_network(self, network: HabNet, inputs: Sequence[ReviewInput]) -> list[NetworkOutput]:
        sizes = [len(review.rows) for review in inputs]
        batches = self._batcher.map(lambda part: self._run_batch(network, part), inputs, sizes)
        return [output for batch in batches for output in batch]

    @torch.inference_mode()
    def _run_batch(self, network: HabNet, inputs: Sequence[ReviewInput]) -> list[NetworkOutput]:
        batch = TensorBatch.of(inputs, self._device)
        sentences, reviews = network(batch)
        in_sentences = [len(review.lengths) for review in inputs]
        columns = (
            network.scores(reviews.vectors).tolist(),
            reviews.vectors.cpu().numpy(),
            _split(sentence_pushes(network, reviews, batch.reviews), in_sentences),
            _split(reviews.weights.mean(dim=1), in_sentences),
            _split(sentences.weights.mean(dim=1), [len(review.rows) for review in inputs]),
        )
        return [NetworkOutput(*row) for row in zip(*columns, strict=True)]

    @torch.inference_mode()
    def _decide(self, panels: Sequence[Rows]) -> Rows:
        """Return the log-odds of acceptance, as (networks, papers)."""
        papers = Groups(list(map(len, panels)), self._device)
        vectors = torch.from_numpy(np.concatenate(panels)).to(self._device)
        parts = torch.split(vectors, [network.reviews.width for network in self._networks], 1)
        pairs = zip(self._networks, parts, strict=True)
        return torch.stack([network.decide(part, papers) for network, part in pairs]).cpu().numpy()


def sentence_pushes(network: HabNet, encoding: Encoding, reviews: Groups) -> Tensor:
    """Return how far each review's score would fall if the pooling left one sentence out.

    Taking a row with weight w out of a softmax moves the pooled vector by w (x - pooled) / (1 - w),
    so no review has to be read again.
    """
    pooled, states, weights = encoding
    moves = weights * (states - reviews.spread(pooled)) / (1 - weights).clamp(min=1e-3)
    return network.scores(reviews.spread(pooled)) - network.scores(reviews.spread(pooled) - moves)


def _split(values: Tensor, sizes: Sequence[int]) -> list[Rows]:
    array = values.cpu().numpy()
    return [array[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]
