"""TextCNN (Kim, 2014): filters over three, four and five words, and each one's maximum."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class TextCNN(nn.Module):
    def __init__(self, features: int, filters: int = 100, windows: Sequence[int] = (3, 4, 5)):
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(features, filters, window, padding=window // 2) for window in windows
        )
        self.width = filters * len(windows)

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        return torch.stack([self._read(words.T) for words in reviews])

    def _read(self, x: Tensor) -> Tensor:
        return torch.cat([filters(x).amax(dim=1) for filters in self.convolutions]).relu()
