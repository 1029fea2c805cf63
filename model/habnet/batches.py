"""Turns reviews into the tensors that the networks take, in batches without padding."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from ...core.predictions import ReviewPart
from .manifest import USUAL_PART
from .tokens import SentenceIds, TokenizedReview, Vocabulary
from .transformer import SentenceEncoder

# Lower odds count for nothing beside 1, and would become subnormal numbers, which are slow.
_LOWEST_EXPONENT = -60


class Groups:
    """Divides consecutive rows into groups, such as words into sentences."""

    def __init__(self, lengths: Sequence[int] | Tensor, device: torch.device | None = None) -> None:
        self.lengths = torch.as_tensor(lengths, dtype=torch.int64, device=device)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def bounds(self) -> Tensor:
        """Group g is the rows from `bounds[g]` up to `bounds[g + 1]`."""
        return functional.pad(self.lengths.cumsum(0), (1, 0))

    @cached_property
    def owners(self) -> Tensor:
        """The group of each row."""
        return torch.repeat_interleave(self.lengths)

    @cached_property
    def mask(self) -> Tensor:
        """(groups, longest): true where `pad` puts a row."""
        positions = torch.arange(int(self.lengths.max()), device=self.lengths.device)
        return positions < self.lengths[:, None]

    def pad(self, rows: Tensor) -> Tensor:
        padded = rows.new_zeros(*self.mask.shape, rows.shape[-1])
        padded[self.mask] = rows
        return padded

    def cut(self, longest: int) -> "Groups":
        """Split the groups that have more than `longest` rows."""
        if int(self.lengths.max()) <= longest:
            return self
        pieces = [
            min(longest, length - start)
            for length in self.lengths.tolist()
            for start in range(0, length, longest)
        ]
        return Groups(pieces, self.lengths.device)

    def sum(self, rows: Tensor) -> Tensor:
        total: Tensor = _Sum.apply(rows, self)  # type: ignore[no-untyped-call]
        return total

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self.lengths[:, None]

    def softmax(self, scores: Tensor) -> Tensor:
        """Take the softmax over each group's rows. Base 2 is quicker than `exp` on some CPUs."""
        peaks = _reduce(scores.detach(), self, "max")
        exponents = (scores - self.spread(peaks)).mul_(1 / math.log(2))
        odds = exponents.clamp_(min=_LOWEST_EXPONENT).exp2_()
        return odds * self.spread(self.sum(odds).reciprocal())

    def spread(self, values: Tensor) -> Tensor:
        """Repeat each group's value for each of its rows."""
        return values.index_select(0, self.owners)


def _reduce(rows: Tensor, groups: Groups, mode: str) -> Tensor:
    """Take each group's sum or maximum. A bag lookup is PyTorch's quickest way to do so."""
    each = torch.arange(len(rows), device=rows.device)
    return functional.embedding_bag(each, rows, groups.bounds[:-1], mode=mode)


class _Sum(torch.autograd.Function):
    """Sums each group, with a quicker gradient than the bag lookup's own."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, groups: Groups) -> Tensor:
        ctx.groups = groups
        return _reduce(rows, groups, "sum")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.groups.spread(gradient), None


# Few words have more. It keeps the longest sentence within the 512 positions of a BERT.
MOST_PIECES = 6
NO_PIECE = -1


class Pieces:
    """Splits HabNet's words into a transformer's tokens.

    Starting from those words keeps the numbers hidden, and lets pages highlight whole words.
    """

    def __init__(self, definition: str) -> None:
        """Build the tokenizer from `definition`, the content of a tokenizer.json."""
        self.definition = definition
        try:
            self._tokenizer = Tokenizer.from_str(definition)
        except Exception as error:  # The library raises nothing narrower.
            raise ValueError("not a tokenizer") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def frame(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the tokens that go before and after a sentence, such as [CLS] and [SEP]."""
        framed = self._tokenizer.encode("the")
        own = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
        return tuple(framed.ids[: own[0]]), tuple(framed.ids[own[-1] + 1 :])

    def encode(self, reviews: Sequence[TokenizedReview]) -> list[NDArray[np.int32]]:
        """Return each review's tokens as (words, `MOST_PIECES`), padded with `NO_PIECE`."""
        words = [list(chain.from_iterable(prose.words)) for prose in reviews]
        rows = {word: row for row, word in enumerate(dict.fromkeys(chain.from_iterable(words)))}
        table = np.full((len(rows), MOST_PIECES), NO_PIECE, dtype=np.int32)
        for word, row in rows.items():
            # The space makes byte-level tokenizers choose the form that a word has in a sentence.
            ids = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids[:MOST_PIECES]
            # A tokenizer may drop a rare letter, yet every word needs a vector.
            table[row, : len(ids) or 1] = ids or 0
        return [table[[rows[word] for word in review]] for review in words]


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


def word_input(prose: TokenizedReview, vocabulary: Vocabulary) -> ReviewInput:
    return ReviewInput.of(vocabulary.encode(prose))


def piece_inputs(reviews: Sequence[TokenizedReview], pieces: Pieces) -> list[ReviewInput]:
    return [
        ReviewInput(torch.from_numpy(ids), torch.from_numpy(prose.lengths), prose.parts())
        for prose, ids in zip(reviews, pieces.encode(reviews), strict=True)
    ]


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
        """Describe each sentence by the part that it is in, and the length of each part."""
        own = nn.functional.one_hot(self.parts, len(ReviewPart)).float()
        rows = self.reviews.sum(own * self.sentences.lengths[:, None])
        lengths = torch.where(rows > 0, (rows / USUAL_PART).log(), 0)
        return torch.cat([own, self.reviews.spread(lengths)], dim=1)
