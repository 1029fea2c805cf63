"""The block that each of HabNet's three levels is made of: Bi-SAN, then source2token pooling.

Both come from DiSAN (Shen et al., 2018). Inputs are unpadded: (rows, width), with their `Groups`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from . import network_equations
from .batches import Groups
from .cpu import torch_attention


class Encoding(NamedTuple):
    vectors: Tensor
    """(groups, width): the sum of `weights * states` over each group's rows."""
    states: Tensor
    weights: Tensor


class DirectionalAttention(nn.Module):
    def __init__(self, width: int, looks_back: bool) -> None:
        super().__init__()
        self.looks_back = looks_back
        self.hidden = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.gate_own = nn.Linear(width, width)
        self.gate_context = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None) -> Tensor:
        h = elu(self.hidden(x), inplace=True)
        parts = [part.float() for part in (h, self.key(h), self.query(h), self.gate_own(h))]
        if index is not None:
            parts = [part.index_select(0, index) for part in parts]
        h, key, query, gate = parts
        if h.is_cpu:
            r = torch_attention.attend(h, key, query, groups.bounds, self.looks_back)
        else:
            padded = groups.pad(h), groups.pad(key), groups.pad(query)
            r = network_equations.attend(*padded, groups.mask, self.looks_back)[groups.mask]
        return torch.lerp(r, h, self.gate_context(r).float().add_(gate).sigmoid_())


class Source2Token(nn.Module):
    """The paper's Eq. 1: a softmax over a group's rows, for each feature."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.score = nn.Linear(width, width, bias=False)  # A softmax would cancel a bias.

    def forward(self, x: Tensor, groups: Groups) -> Encoding:
        weights = groups.softmax(self.score(elu(self.hidden(x), inplace=True)).float())
        return Encoding(groups.sum(weights * x), x, weights)


class Encoder(nn.Module):
    """One vector for each group, twice as wide as the rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = 2 * width
        self.backwards = DirectionalAttention(width, looks_back=True)
        self.forwards = DirectionalAttention(width, looks_back=False)
        self.pool = Source2Token(self.width)

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None = None) -> Encoding:
        """With an `index` the rows are `x[index]`, and each distinct row is projected once."""
        windows = groups.cut(network_equations.WINDOW)
        both = [self.backwards(x, windows, index), self.forwards(x, windows, index)]
        encoding: Encoding = self.pool(torch.cat(both, dim=-1), groups)
        return encoding


class Average(nn.Module):
    """What stands in for an `Encoder` in the paper's variants."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None = None) -> Encoding:
        x = x.float() if index is None else x.float().index_select(0, index)
        weights = groups.spread(1 / groups.lengths[:, None]).expand_as(x)
        return Encoding(groups.mean(x), x, weights)
