"""HabNet (Deng et al., COLING 2020): words to sentences to reviews to a paper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ....core.readings import Part
from ..manifest import Architecture
from ..ngrams import Words
from ..prose import Prose
from ..transformer import SentenceEncoder
from ..vocabulary import Vocabulary
from .attention import Average, Encoder, Encoding
from .groups import Groups

RATING_CLASSES = 10
# In words. Lengths are measured from this, since inputs near zero are learnt from more quickly.
_USUAL_PART = 90


class ReviewInput(NamedTuple):
    rows: Tensor
    """Word ids (words,), or a transformer's vectors (sentences, its width)."""
    lengths: Tensor
    """The rows in each sentence."""
    parts: NDArray[np.uint8]
    """The `Part` of each sentence."""

    def words(self) -> Words:
        """For the n-grams, from an input of word ids."""
        return Words(self.rows.numpy(), self.parts.repeat(self.lengths.numpy()))


def word_input(prose: Prose, vocabulary: Vocabulary) -> ReviewInput:
    lengths = np.array([len(sentence) for sentence in prose.words], dtype=np.int64)
    ids = vocabulary.encode(prose)
    return ReviewInput(torch.from_numpy(ids), torch.from_numpy(lengths), prose.parts())


def context_inputs(reviews: Sequence[Prose], encoder: SentenceEncoder) -> list[ReviewInput]:
    vectors = encoder.encode([sentence for prose in reviews for sentence in prose.sentences()])
    by_review = torch.split(vectors, [len(prose.spans) for prose in reviews])
    return [
        ReviewInput(rows, torch.ones(len(rows), dtype=torch.int64), prose.parts())
        for rows, prose in zip(by_review, reviews, strict=True)
    ]


class Batch(NamedTuple):
    rows: Tensor
    sentences: Groups
    reviews: Groups
    parts: Tensor

    @classmethod
    def of(cls, reviews: Sequence[ReviewInput], device: torch.device) -> "Batch":
        return cls(
            torch.cat([review.rows for review in reviews]).to(device),
            Groups(torch.cat([review.lengths for review in reviews]), device),
            Groups([len(review.lengths) for review in reviews], device),
            torch.from_numpy(np.concatenate([r.parts for r in reviews])).to(device, torch.int64),
        )

    def layout(self) -> Tensor:
        """For each sentence: which part it is in, and how long each part of its review is."""
        own = nn.functional.one_hot(self.parts, len(Part)).float()
        rows = self.reviews.sum(own * self.sentences.lengths[:, None])
        lengths = torch.where(rows > 0, (rows / _USUAL_PART).log(), 0)
        return torch.cat([own, self.reviews.spread(lengths)], dim=1)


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


class HabNet(nn.Module):
    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        variant = architecture.variant
        first_level = ContextToSentences if architecture.encoder else WordsToSentences
        self.sentences = first_level(architecture)
        self.reviews = (Average if variant == "v3" else Encoder)(self.sentences.width)
        self.papers = (Average if variant == "v1" else ReviewsToPapers)(self.reviews.width)
        outputs = RATING_CLASSES if architecture.loss == "classes" else 1
        self.rating = nn.Linear(self.reviews.width, outputs)
        self.decision = nn.Linear(self.papers.width, 1)
        self.dropout = nn.Dropout(dropout)
        if architecture.reads_parts:
            # From zero, so that a network that has never seen parts can go on learning with them.
            self.layout = nn.Parameter(torch.zeros(2 * len(Part), self.sentences.width))

    def forward(self, batch: Batch) -> Output:
        sentences = self.sentences(batch.rows, batch.sentences)
        reviews = self.reviews(self.placed(self.dropout(sentences.vectors), batch), batch.reviews)
        return Output(sentences, reviews, self.rating(self.dropout(reviews.vectors)).float())

    def placed(self, sentences: Tensor, batch: Batch) -> Tensor:
        """The sentences' vectors, each with its place in the form added."""
        if not self.architecture.reads_parts:
            return sentences
        return sentences + batch.layout() @ self.layout

    def scores(self, reviews: Tensor) -> Tensor:
        """How favourable each encoded review is: the regression's value, or the expected class."""
        ratings: Tensor = self.rating(reviews).float()
        if self.architecture.loss == "regression":
            return ratings[:, 0]
        levels = torch.linspace(0, 1, RATING_CLASSES, device=ratings.device)
        return (ratings.softmax(dim=1) * levels).sum(dim=1)

    def decide(self, reviews: Tensor, papers: Groups) -> Tensor:
        """The log-odds of acceptance, from the encoded reviews of each paper.

        A GRU depends on order, so it reads each paper's reviews from the harshest to the kindest.
        """
        scores = self.scores(reviews.detach()).detach()
        order = np.lexsort((scores.cpu().numpy(), papers.owners.cpu().numpy()))
        encoding = self.papers(self.dropout(reviews[torch.from_numpy(order)]), papers)
        odds: Tensor = self.decision(encoding.vectors).float()
        return odds[:, 0]
