"""HabNet's attention as the equations have it, over padded batches.

A GPU runs this form, and tests hold the CPU's kernels to it.
Shapes: h and r are (groups, length, width), and a mask is (groups, length).
"""

import torch
from torch import Tensor

from .manifest import SCORE_BOUND, WINDOW


def attend(h: Tensor, key: Tensor, query: Tensor, mask: Tensor, looks_back: bool) -> Tensor:
    """r_i = sum_j softmax_j(s_ij) h_j over j < i, or else j > i. 0 where there is no such j."""
    i = torch.arange(h.shape[1], device=h.device)[:, None]
    j = i.T
    in_reach = (j < i if looks_back else j > i) & (i // WINDOW == j // WINDOW)
    allowed = (in_reach & mask[:, None, :])[..., None]
    s = SCORE_BOUND * torch.tanh((key[:, None, :] + query[:, :, None]) / SCORE_BOUND)
    weights = s.masked_fill(~allowed, torch.finfo(s.dtype).min).softmax(dim=2) * allowed
    return (weights * h[:, None, :]).sum(dim=2)
