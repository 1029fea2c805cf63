"""Pretrained static word vectors, and how they are narrowed and tuned."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ...core.errors import InputError
from ..habnet.tokens_vocabulary import Vocabulary
from ..habnet.transformer import load_pretrained

_GLOVE_CURE = "Give a text file with a word and its numbers on each line, as GloVe has them."


def pretrained_vectors(source: str, vocabulary: Vocabulary) -> Tensor:
    """(vocabulary, the source's width). A word that the source lacks is all zeros."""
    read = _from_file if Path(source).is_file() else _from_transformer
    known = read(source, vocabulary.words)
    if len(known) < 2:
        raise InputError(source, "it holds none of the reviews' words", _GLOVE_CURE)
    rows = nn.functional.normalize(torch.stack(list(known.values())), dim=1)
    table = torch.zeros(len(vocabulary), rows.shape[1])
    table[[vocabulary.ids[word] for word in known]] = rows - rows.mean(dim=0)
    return table


def _from_transformer(name: str, words: list[str]) -> dict[str, Tensor]:
    tokenizer, network = load_pretrained(name)
    table = network.get_input_embeddings().weight.detach()
    # The space makes byte-level tokenizers choose the form that a word has inside a sentence.
    pieces = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {word: table[ids].mean(dim=0) for word, ids in zip(words, pieces, strict=True) if ids}


def _from_file(path: str, words: list[str]) -> dict[str, Tensor]:
    wanted, known = set(words), dict[str, Tensor]()
    width = 0
    with Path(path).open(encoding="utf-8", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            word, _, rest = line.partition(" ")
            if word not in wanted or word in known:
                continue
            try:
                vector = torch.tensor([float(value) for value in rest.split()])
            except ValueError:
                continue  # The largest GloVe files have entries of several words, such as ". . .".
            width = width or len(vector)
            if len(vector) != width or not vector.isfinite().all():
                raise InputError(path, f"not {width} numbers", _GLOVE_CURE, f"line {number}")
            known[word] = vector
    return known


class TunedEmbedding(nn.Module):
    """A learned projection of frozen vectors, plus a correction for each word.

    What the projection learns from common words carries over to rare ones. Once trained, the two
    fold into one narrow table.
    """

    pretrained: Tensor

    def __init__(self, pretrained: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("pretrained", pretrained / pretrained.std(), persistent=False)
        self.projection = nn.Linear(pretrained.shape[1], width, bias=False)
        self.correction = nn.Embedding(len(pretrained), width)
        nn.init.zeros_(self.correction.weight)

    def forward(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.projection(self.pretrained[ids]) + self.correction(ids)
        return vectors

    @torch.no_grad()
    def folded(self) -> nn.Embedding:
        table = self(torch.arange(len(self.pretrained), device=self.pretrained.device))
        return nn.Embedding(len(table), table.shape[1], _weight=table)
