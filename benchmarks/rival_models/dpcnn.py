"""DPCNN (Johnson and Zhang, 2017) of depth 15: a pyramid that halves the text at each level.

The original has 250 filters, and region embeddings that were trained without labels as well.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d


def _block(filters: int) -> nn.Module:
    """Each activation comes before its convolution, which leaves the shortcut linear."""
    first, second = (nn.Conv1d(filters, filters, 3, padding=1) for _ in range(2))
    return nn.Sequential(nn.ReLU(), first, nn.ReLU(), second)


class DPCNN(nn.Module):
    def __init__(self, features: int, filters: int = 64, levels: int = 7) -> None:
        super().__init__()
        self.regions = nn.Conv1d(features, filters, 3, padding=1)
        self.blocks = nn.ModuleList(_block(filters) for _ in range(levels))
        self.width = filters

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        return torch.stack([self._read(words.T) for words in reviews])

    def _read(self, words: Tensor) -> Tensor:
        x = self.regions(words)
        x = x + self.blocks[0](x)
        for block in self.blocks[1:]:
            x = max_pool1d(x, 3, stride=2, padding=1)
            x = x + block(x)
        return x.amax(dim=1)
