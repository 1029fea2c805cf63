"""SA-Sent-EM (Lin et al., 2017): a BiLSTM, and several rows of attention over its states.

The original has 300 units each way, 30 rows, and an optional penalty on rows that overlap.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .common import BothWays


class SelfAttentive(nn.Module):
    def __init__(self, features: int, hidden: int = 64, rows: int = 8, dense: int = 256) -> None:
        super().__init__()
        self.lstm = BothWays(nn.LSTM, features, hidden)
        self.w1 = nn.Linear(2 * hidden, hidden, bias=False)
        self.w2 = nn.Linear(hidden, rows, bias=False)
        self.dense = nn.Linear(rows * 2 * hidden, dense)
        self.width = dense

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        return self.dense(torch.stack([self._embed(h) for h in self.lstm(reviews)])).relu()

    def _embed(self, h: Tensor) -> Tensor:
        a = self.w2(self.w1(h).tanh()).softmax(dim=0).T
        return (a @ h).flatten()
