"""Ragged batches without padding: rows of one matrix, taken in consecutive groups."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Lower odds count for nothing beside 1, and would become subnormal numbers, which are slow.
_LOWEST_EXPONENT = -60


class Groups:
    """The words of each sentence, the sentences of each review, or the reviews of each paper."""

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
        """The same rows, with longer groups split into pieces."""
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
        """Over each group's rows, for each column. Base 2 is quicker than `exp` on some CPUs."""
        peaks = _reduce(scores.detach(), self, "max")
        exponents = (scores - self.spread(peaks)).mul_(1 / math.log(2))
        odds = exponents.clamp_(min=_LOWEST_EXPONENT).exp2_()
        return odds * self.spread(self.sum(odds).reciprocal())

    def spread(self, values: Tensor) -> Tensor:
        """Each group's value, once for each of its rows."""
        return values.index_select(0, self.owners)


def _reduce(rows: Tensor, groups: Groups, mode: str) -> Tensor:
    """A bag lookup is the quickest way in PyTorch to reduce groups of rows."""
    each = torch.arange(len(rows), device=rows.device)
    return functional.embedding_bag(each, rows, groups.bounds[:-1], mode=mode)


class _Sum(torch.autograd.Function):
    """The bag lookup's own gradient is slow."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, groups: Groups) -> Tensor:
        ctx.groups = groups
        return _reduce(rows, groups, "sum")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.groups.spread(gradient), None
