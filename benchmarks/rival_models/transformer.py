"""The Transformer's encoder (Vaswani et al., 2017) over a whole review, and the mean of its states.

The original has six layers of width 512. Each norm comes first here, which suits short training.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def _positions(words: Tensor) -> Tensor:
    steps, width = words.shape
    rates = 10_000 ** -(torch.arange(0, width, 2, device=words.device) / width)
    angles = torch.arange(steps, device=words.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class Transformer(nn.Module):
    def __init__(self, features: int, layers: int = 2, heads: int = 2) -> None:
        super().__init__()
        # Without dropout of its own, attention needs no matrix of all pairs in memory.
        options = {"dropout": 0, "norm_first": True, "batch_first": True}
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(features, heads, 4 * features, **options)
                for _ in range(layers)
            ),
            nn.LayerNorm(features),
        )
        self.width = features

    def forward(self, reviews: Sequence[Tensor]) -> Tensor:
        return torch.cat([self.layers((x + _positions(x))[None]).mean(dim=1) for x in reviews])
