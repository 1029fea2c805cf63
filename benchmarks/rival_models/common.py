"""What the rivals share: the word vectors below them, and HabNet's two heads above."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from chairside.model.habnet.batches import TensorBatch
from chairside.model.habnet.network import Average, TwoHeads

DROPOUT = 0.2


class Flat(TwoHeads):
    """Reads a review as one run of words. A paper is the mean of its reviews' vectors.

    `reader` takes a (words, features) matrix for each review, and gives (reviews, its `width`).
    """

    def __init__(self, embedding: nn.Module, reader: nn.Module) -> None:
        super().__init__()
        self.embedding, self.reader = embedding, reader
        self.add_heads(reader.width, Average(reader.width), reader.width, "classes", DROPOUT)

    def encode(self, batch: TensorBatch) -> Tensor:
        lengths = torch.stack(
            [part.sum() for part in batch.sentences.lengths.split(batch.reviews.lengths.tolist())]
        )
        return self.reader(looked_up(self.embedding, batch.rows).split(lengths.tolist()))


def looked_up(embedding: nn.Module, ids: Tensor) -> Tensor:
    distinct, index = torch.unique(ids, return_inverse=True)
    return embedding(distinct).index_select(0, index)


class BothWays(nn.Module):
    """A recurrent layer in each direction: (steps, 2 x hidden) for each sequence.

    Padding always comes last, so no state sees it. PyTorch's packed sequences do the same, but
    their gradient takes quadratic time on a CPU.
    """

    def __init__(self, layer: type[nn.RNNBase], features: int, hidden: int) -> None:
        super().__init__()
        self.rightwards, self.leftwards = layer(features, hidden), layer(features, hidden)

    def forward(self, sequences: Sequence[Tensor]) -> Sequence[Tensor]:
        lengths = [len(sequence) for sequence in sequences]
        rows = torch.cat(list(sequences))
        steps = [torch.arange(length, device=rows.device) for length in lengths]
        places = torch.arange(len(rows), device=rows.device).split(lengths)
        columns = torch.cat([torch.full_like(step, n) for n, step in enumerate(steps)])
        states = []
        for layer, flips in ((self.rightwards, ()), (self.leftwards, (0,))):
            padded = pad_sequence([place.flip(flips) for place in places])
            outputs, _ = layer(rows.index_select(0, padded.flatten()).view(*padded.shape, -1))
            wanted = torch.cat([step.flip(flips) for step in steps]) * len(lengths) + columns
            states.append(outputs.flatten(0, 1).index_select(0, wanted))
        return torch.cat(states, dim=1).split(lengths)
