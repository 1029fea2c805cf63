"""HabNet (Deng et al., COLING 2020): words to sentences to reviews to a paper."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ...core.predictions_readings import ReviewPart
from .batches import Groups
from .batches_inputs import TensorBatch
from .manifest import Architecture, Transformer
from .network_attention import Average, Encoder, Encoding
from .network_contextual import ContextualWords
from .network_heads import TwoHeads


class Output(NamedTuple):
    sentences: Encoding
    reviews: Encoding
    ratings: Tensor
    """(reviews, classes) logits, or (reviews, 1) values."""


class WordsToSentences(nn.Module):
    """The sentence encoder, over static word vectors."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.embedding: nn.Module = nn.Embedding(architecture.inputs, architecture.width)
        self.encoder = (Average if architecture.variant == "v2" else Encoder)(architecture.width)
        self.width = self.encoder.width

    def forward(self, ids: Tensor, sentences: Groups) -> Encoding:
        distinct, index = torch.unique(ids, return_inverse=True)
        encoding: Encoding = self.encoder(self.embedding(distinct), sentences, index)
        return encoding


class PiecesToSentences(nn.Module):
    """The sentence encoder, over a transformer's word vectors: the paper's HabNet (BERT)."""

    def __init__(self, architecture: Architecture, shape: Transformer) -> None:
        super().__init__()
        self.words = ContextualWords(shape, architecture.width)
        self.encoder = (Average if architecture.variant == "v2" else Encoder)(architecture.width)
        self.width = self.encoder.width

    def forward(self, pieces: Tensor, sentences: Groups) -> Encoding:
        encoding: Encoding = self.encoder(self.words(pieces, sentences), sentences)
        return encoding


class ContextToSentences(nn.Module):
    """Takes a frozen transformer's sentence vectors in place of the sentence encoder's."""

    mean: Tensor
    spread: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = 2 * architecture.width
        self.register_buffer("mean", torch.zeros(architecture.inputs))
        self.register_buffer("spread", torch.ones(architecture.inputs))
        self.narrow = nn.Linear(architecture.inputs, self.width)

    def standardise(self, sample: Tensor) -> None:
        self.mean, self.spread = sample.float().mean(dim=0), sample.float().std(dim=0) + 1e-3

    def forward(self, vectors: Tensor, sentences: Groups) -> Encoding:
        narrow = self.narrow((vectors.float() - self.mean) / self.spread).float()
        return Encoding(narrow, narrow, torch.ones_like(narrow))


class ReviewsToPapers(nn.Module):
    """The inter-review encoder."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.encoder = Encoder(width)
        self.width = self.encoder.width

    def forward(self, reviews: Tensor, papers: Groups) -> Encoding:
        packed = pack_padded_sequence(
            papers.pad(reviews), papers.lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        states, _ = pad_packed_sequence(self.gru(packed)[0], batch_first=True)
        encoding: Encoding = self.encoder(states[papers.mask], papers)
        return encoding


def _first_level(
    architecture: Architecture,
) -> WordsToSentences | PiecesToSentences | ContextToSentences:
    if architecture.tuned:
        return PiecesToSentences(architecture, architecture.tuned)
    return (ContextToSentences if architecture.encoder else WordsToSentences)(architecture)


class HabNet(TwoHeads):
    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        variant = architecture.variant
        self.sentences = _first_level(architecture)
        self.reviews = (Average if variant == "v3" else Encoder)(self.sentences.width)
        papers = (Average if variant == "v1" else ReviewsToPapers)(self.reviews.width)
        self.add_heads(self.reviews.width, papers, papers.width, architecture.loss, dropout)
        if architecture.reads_parts:
            # From zero, so that a network that has never seen parts can go on learning with them.
            self.layout = nn.Parameter(torch.zeros(2 * len(ReviewPart), self.sentences.width))

    def forward(self, batch: TensorBatch) -> Output:
        sentences, reviews = self._levels(batch)
        return Output(sentences, reviews, self.rate(reviews.vectors))

    def encode(self, batch: TensorBatch) -> Tensor:
        return self._levels(batch)[1].vectors

    def pretrained(self) -> nn.Module | None:
        return self.contextual.transformer if self.contextual else None

    @property
    def contextual(self) -> ContextualWords | None:
        """The part that holds a tuned transformer, if there is one."""
        return self.sentences.words if isinstance(self.sentences, PiecesToSentences) else None

    def _levels(self, batch: TensorBatch) -> tuple[Encoding, Encoding]:
        sentences = self.sentences(batch.rows, batch.sentences)
        placed = self.placed(self.dropout(sentences.vectors), batch)
        return sentences, self.reviews(placed, batch.reviews)

    def placed(self, sentences: Tensor, batch: TensorBatch) -> Tensor:
        """The sentences' vectors, each with its place in the form added."""
        if not self.architecture.reads_parts:
            return sentences
        return sentences + batch.layout() @ self.layout
