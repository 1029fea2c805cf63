"""TextRCNN (Lai et al., 2015): each word between its two contexts, then the maximum."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .common import BothWays


class TextRCNN(nn.Module):
    def __init__(self, features: int, context: int = 50, hidden: int = 100) -> None:
        super().__init__()
        self.contexts = BothWays(nn.RNN, features, context)
        self.latent = nn.Linear(context + features + context, hidden)
        self.width = hidden

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(map(self._read, reviews, self.contexts(reviews))))

    def _read(self, words: Tensor, states: Tensor) -> Tensor:
        left, right = states.chunk(2, dim=1)
        # A context ends next to its word, and doesn't hold it.
        x = torch.cat([pad(left[:-1], (0, 0, 1, 0)), words, pad(right[1:], (0, 0, 0, 1))], dim=1)
        return self.latent(x).amax(dim=0).tanh()
