"""Reviews as the networks take them: one by one, and in batches without padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...core.predictions_readings import ReviewPart
from .batches import Groups
from .batches_pieces import Pieces
from .manifest import USUAL_PART
from .tokens import TokenizedReview
from .tokens_ngrams import SentenceIds, WordIds
from .tokens_vocabulary import Vocabulary
from .transformer import SentenceEncoder


class ReviewInput(NamedTuple):
    rows: Tensor
    """Word ids (words,), their pieces (words, most pieces), or vectors (sentences, width)."""
    lengths: Tensor
    """The rows in each sentence."""
    parts: NDArray[np.uint8]
    """The `ReviewPart` of each sentence."""

    @classmethod
    def of(cls, review: SentenceIds) -> "ReviewInput":
        return cls(torch.from_numpy(review.ids), torch.from_numpy(review.lengths), review.parts)

    def words(self) -> WordIds:
        """For the n-grams, from an input of word ids."""
        return WordIds(self.rows.numpy(), self.parts.repeat(self.lengths.numpy()))


def word_input(prose: TokenizedReview, vocabulary: Vocabulary) -> ReviewInput:
    return _by_word(prose, vocabulary.encode(prose))


def piece_inputs(reviews: Sequence[TokenizedReview], pieces: Pieces) -> list[ReviewInput]:
    return list(map(_by_word, reviews, pieces.encode(reviews)))


def _by_word(prose: TokenizedReview, ids: NDArray[np.integer]) -> ReviewInput:
    return ReviewInput(torch.from_numpy(ids), torch.from_numpy(prose.lengths), prose.parts())


def context_inputs(
    reviews: Sequence[TokenizedReview], encoder: SentenceEncoder
) -> list[ReviewInput]:
    vectors = encoder.encode([sentence for prose in reviews for sentence in prose.sentences()])
    by_review = torch.split(vectors, [len(prose.spans) for prose in reviews])
    return [
        ReviewInput(rows, torch.ones(len(rows), dtype=torch.int64), prose.parts())
        for rows, prose in zip(by_review, reviews, strict=True)
    ]


class TensorBatch(NamedTuple):
    rows: Tensor
    sentences: Groups
    reviews: Groups
    parts: Tensor

    @classmethod
    def of(cls, reviews: Sequence[ReviewInput], device: torch.device) -> "TensorBatch":
        return cls(
            torch.cat([review.rows for review in reviews]).to(device),
            Groups(torch.cat([review.lengths for review in reviews]), device),
            Groups([len(review.lengths) for review in reviews], device),
            torch.from_numpy(np.concatenate([r.parts for r in reviews])).to(device, torch.int64),
        )

    def layout(self) -> Tensor:
        """For each sentence: which part it is in, and how long each part of its review is."""
        own = nn.functional.one_hot(self.parts, len(ReviewPart)).float()
        rows = self.reviews.sum(own * self.sentences.lengths[:, None])
        lengths = torch.where(rows > 0, (rows / USUAL_PART).log(), 0)
        return torch.cat([own, self.reviews.spread(lengths)], dim=1)
