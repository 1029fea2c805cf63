"""HabNet's attention as the equations have it, over padded batches.

This is the oracle for the tuned form's values and gradients. `attend` also serves on a GPU.
Shapes: x, h, r are (groups, length, width), and a mask is (groups, length).
"""

from typing import TYPE_CHECKING, Any, cast

import torch
from torch import Tensor
from torch.nn.functional import elu

from .kernels import SCORE_BOUND

if TYPE_CHECKING:
    from .attention import DirectionalAttention, Encoder, Source2Token
    from .habnet import Batch, HabNet

# A longer group attends within windows of this size and is pooled whole, so time stays linear.
WINDOW = 128


def attend(h: Tensor, key: Tensor, query: Tensor, mask: Tensor, looks_back: bool) -> Tensor:
    """r_i = sum_j softmax_j(s_ij) h_j over j < i, or else j > i. 0 where there is no such j."""
    i = torch.arange(h.shape[1], device=h.device)[:, None]
    j = i.T
    in_reach = (j < i if looks_back else j > i) & (i // WINDOW == j // WINDOW)
    allowed = (in_reach & mask[:, None, :])[..., None]
    s = SCORE_BOUND * torch.tanh((key[:, None, :] + query[:, :, None]) / SCORE_BOUND)
    weights = s.masked_fill(~allowed, torch.finfo(s.dtype).min).softmax(dim=2) * allowed
    return (weights * h[:, None, :]).sum(dim=2)


def directional(layer: "DirectionalAttention", x: Tensor, mask: Tensor) -> Tensor:
    h = elu(layer.hidden(x))
    r = attend(h, layer.key(h), layer.query(h), mask, layer.looks_back)
    g = torch.sigmoid(layer.gate_own(h) + layer.gate_context(r))
    return g * h + (1 - g) * r


def source2token(layer: "Source2Token", x: Tensor, mask: Tensor) -> Tensor:
    f: Tensor = layer.score(elu(layer.hidden(x)))
    return (f.masked_fill(~mask[..., None], -torch.inf).softmax(dim=1) * x).sum(dim=1)


def encode(encoder: "Encoder", x: Tensor, mask: Tensor) -> Tensor:
    both = [directional(encoder.backwards, x, mask), directional(encoder.forwards, x, mask)]
    return source2token(encoder.pool, torch.cat(both, dim=-1), mask)


def encode_reviews(network: "HabNet", batch: "Batch") -> Tensor:
    """The two lower levels of a full network over static vectors."""
    level: Any = network.sentences
    words = batch.sentences.pad(level.embedding(batch.rows))
    sentences = batch.reviews.pad(encode(level.encoder, words, batch.sentences.mask))
    return encode(cast("Encoder", network.reviews), sentences, batch.reviews.mask)
