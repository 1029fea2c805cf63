"""VDCNN (Conneau et al., 2017) of depth 9, with shortcuts. It reads words, as in the HabNet paper.

The original has twice the filters, and 2,048 units in its dense layers.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d, pad


class Layer(nn.Module):
    """A convolution, temporal batch norm and ReLU, over (channels, steps) for each review."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(before, after, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm1d(after)

    def forward(self, reviews: Sequence[Tensor]) -> Sequence[Tensor]:
        # End to end, so that the statistics are those of the whole batch without any padding.
        together = torch.cat([self.convolution(x) for x in reviews], dim=1)
        return self.norm(together[None])[0].relu().split([x.shape[1] for x in reviews], dim=1)


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(Layer(before, after), Layer(after, after))
        self.shortcut = nn.Identity() if before == after else nn.Conv1d(before, after, 1)

    def forward(self, reviews: Sequence[Tensor]) -> list[Tensor]:
        return [self.shortcut(x) + y for x, y in zip(reviews, self.layers(reviews), strict=True)]


class VDCNN(nn.Module):
    def __init__(self, features: int, filters: int = 32, k: int = 8, hidden: int = 256) -> None:
        super().__init__()
        sizes = [filters, filters, 2 * filters, 4 * filters, 8 * filters]
        self.first = nn.Conv1d(features, filters, 3, padding=1)
        self.blocks = nn.ModuleList(map(Block, sizes, sizes[1:]))
        self.dense = nn.Sequential(
            # The original lacks this. Here the maxima, all large and positive, stall training.
            nn.LayerNorm(k * sizes[-1]),
            nn.Linear(k * sizes[-1], hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
        )
        self.k, self.width = k, hidden

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        maps = self.blocks[0]([self.first(words.T) for words in reviews])
        for block in self.blocks[1:]:
            maps = block([max_pool1d(x, 3, stride=2, padding=1) for x in maps])
        return self.dense(torch.stack([self._k_max(x).flatten() for x in maps]))

    def _k_max(self, x: Tensor) -> Tensor:
        """Each filter's k highest values, in the order of the text."""
        x = pad(x, (0, max(self.k - x.shape[1], 0)))
        return x.gather(1, x.topk(self.k, dim=1).indices.sort(dim=1).values)
