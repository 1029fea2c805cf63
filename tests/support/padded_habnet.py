"""Whole layers over padded batches, as the oracle for the tuned form's values and gradients.

Shapes: x is (groups, length, width), and a mask is (groups, length).
"""

from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.functional import elu

from chairside.model.habnet.batches import TensorBatch
from chairside.model.habnet.network import (
    DirectionalAttention,
    Encoder,
    HabNet,
    Source2Token,
    attend,
)


def directional(layer: DirectionalAttention, x: Tensor, mask: Tensor) -> Tensor:
    h = elu(layer.hidden(x))
    r = attend(h, layer.key(h), layer.query(h), mask, layer.looks_back)
    g = torch.sigmoid(layer.gate_own(h) + layer.gate_context(r))
    return g * h + (1 - g) * r


def source2token(layer: Source2Token, x: Tensor, mask: Tensor) -> Tensor:
    f: Tensor = layer.score(elu(layer.hidden(x)))
    return (f.masked_fill(~mask[..., None], -torch.inf).softmax(dim=1) * x).sum(dim=1)


def encode(encoder: Encoder, x: Tensor, mask: Tensor) -> Tensor:
    both = [directional(encoder.backwards, x, mask), directional(encoder.forwards, x, mask)]
    return source2token(encoder.pool, torch.cat(both, dim=-1), mask)


def encode_reviews(network: HabNet, batch: TensorBatch) -> Tensor:
    """The two lower levels of a full network over static vectors."""
    level: Any = network.sentences
    words = batch.sentences.pad(level.embedding(batch.rows))
    vectors = encode(level.encoder, words, batch.sentences.mask)
    sentences = batch.reviews.pad(network.placed(vectors, batch))
    return encode(cast(Encoder, network.reviews), sentences, batch.reviews.mask)
