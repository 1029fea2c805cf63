"""RNN: a bidirectional GRU (Cho et al., 2014; Bahdanau et al., 2015)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .common import BothWays


class BiGRU(nn.Module):
    def __init__(self, features: int, hidden: int = 64) -> None:
        super().__init__()
        self.gru = BothWays(nn.GRU, features, hidden)
        self.width = 2 * hidden

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        # The mean of the states, since the last one forgets most of a review of 400 words.
        return torch.stack([states.mean(dim=0) for states in self.gru(reviews)])
