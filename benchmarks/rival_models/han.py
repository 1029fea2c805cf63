"""HAN (Yang et al., 2016), extended by a third level: words, sentences, and a paper's reviews."""

import torch
from torch import Tensor, nn

from chairside.model.habnet.batches import Groups, TensorBatch
from chairside.model.habnet.network import Encoding, TwoHeads

from .common import DROPOUT, BothWays, looked_up


class Level(nn.Module):
    """A bidirectional GRU, and attention by each state's similarity to a learned context vector."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.gru = BothWays(nn.GRU, features, hidden)
        self.project = nn.Linear(self.width, self.width)
        self.context = nn.Linear(self.width, 1, bias=False)

    def forward(self, x: Tensor, groups: Groups) -> Encoding:
        h = torch.cat(self.gru(x.split(groups.lengths.tolist()))).float()
        alpha = groups.softmax(self.context(self.project(h).tanh()).float())
        return Encoding(groups.sum(alpha * h), h, alpha)


class ExtendedHAN(TwoHeads):
    def __init__(self, embedding: nn.Module, features: int, hidden: int = 50) -> None:
        super().__init__()
        self.embedding, width = embedding, 2 * hidden
        self.sentences, self.reviews = Level(features, hidden), Level(width, hidden)
        self.add_heads(width, Level(width, hidden), width, "classes", DROPOUT)

    def encode(self, batch: TensorBatch) -> Tensor:
        sentences = self.sentences(looked_up(self.embedding, batch.rows), batch.sentences)
        return self.reviews(self.dropout(sentences.vectors), batch.reviews).vectors
