"""The hierarchical BERT baseline, over the sentence vectors of any frozen transformers encoder.

The HabNet paper says only that it has contextual vectors, and no relations between sentences or
between reviews. So each sentence passes a dense layer alone, and each level is a mean.
"""

from torch import Tensor, nn

from chairside.model.habnet.batches import TensorBatch
from chairside.model.habnet.network import Average, TwoHeads

from .common import DROPOUT


class HierarchicalBert(TwoHeads):
    def __init__(self, sample: Tensor, hidden: int = 256) -> None:
        """All sentence vectors lie close together, so a `sample` of them sets their scale."""
        super().__init__()
        self.register_buffer("mean", sample.float().mean(dim=0))
        self.register_buffer("spread", sample.float().std(dim=0) + 1e-3)
        self.dense = nn.Linear(sample.shape[1], hidden)
        self.add_heads(hidden, Average(hidden), hidden, "classes", DROPOUT)

    def encode(self, batch: TensorBatch) -> Tensor:
        sentences = self.dense((batch.rows.float() - self.mean) / self.spread).relu()
        return batch.reviews.mean(sentences.float())
