"""Directional attention and its gradient, for PyTorch. `habnet/network.py` has the equations.

The plain form builds a length x length x width tensor, half of it masked. Here nothing larger
than the input is stored, and only real pairs are visited:

- Scores lie within +-5, so the softmax needs no pass for the maximum.
- tanh((a + b) / 5) = 1 - 2 / (1 + exp(2a / 5) exp(2b / 5)), which takes the exponentials out of
  the loop over pairs.
- All pairs at one distance form two contiguous slices, so the inner loop is long and vectorises.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from . import SCORE_BOUND
from .jit import compiled

Flat = NDArray[np.float32]

_ONE, _TWO = np.float32(1), np.float32(2)
_C1, _C2, _C3, _C4, _C5, _C6 = (
    np.float32((SCORE_BOUND / 16) ** power / math.factorial(power)) for power in range(1, 7)
)
# Far into tanh's flat part, and low enough for the product of two factors to be finite.
_LARGEST_EXPONENT = 60


@compiled
def _weight(t: np.float32) -> np.float32:
    """Return exp(5t) for |t| <= 1 to within 1e-6, as a series squared four times."""
    power = _ONE + t * (_C1 + t * (_C2 + t * (_C3 + t * (_C4 + t * (_C5 + t * _C6)))))
    for _ in range(4):
        power *= power
    return power


@compiled
def _slices(start: int, end: int, shift: int, looks_back: bool) -> tuple[slice, slice]:
    """Return the attending rows (i) and the attended rows (j) that are `shift` apart."""
    earlier, later = slice(start, end - shift), slice(start + shift, end)
    return (later, earlier) if looks_back else (earlier, later)


@compiled
def _add_pairs(h: Flat, key: Flat, query: Flat, weighted: Flat, total: Flat) -> None:
    for n in range(len(h)):
        weight = _weight(_ONE - _TWO / (_ONE + key[n] * query[n]))
        weighted[n] += weight * h[n]
        total[n] += weight


@compiled
def _forward(
    inputs: tuple[Flat, Flat, Flat], bounds: NDArray[np.int64], width: int, looks_back: bool
) -> tuple[Flat, Flat]:
    h, key, query = inputs
    weighted, total = np.zeros_like(h), np.zeros_like(h)
    for group in range(len(bounds) - 1):
        start, end = bounds[group] * width, bounds[group + 1] * width
        for shift in range(width, end - start, width):
            i, j = _slices(start, end, shift, looks_back)
            _add_pairs(h[j], key[j], query[i], weighted[i], total[i])
    for n in range(len(h)):
        # A row with nothing to attend to has a sum of 0, and keeps it.
        total[n] = total[n] if total[n] else _ONE
        weighted[n] /= total[n]
    return weighted, total


@compiled
def _add_pair_gradients(
    h: Flat, key: Flat, query: Flat, r: Flat, scaled: Flat, d_h: Flat, d_key: Flat, d_query: Flat
) -> None:
    for n in range(len(h)):
        t = _ONE - _TWO / (_ONE + key[n] * query[n])
        through_value = _weight(t) * scaled[n]
        through_score = through_value * (h[n] - r[n]) * (_ONE - t * t)
        d_h[n] += through_value
        d_key[n] += through_score
        d_query[n] += through_score


@compiled
def _backward(
    saved: tuple[Flat, Flat, Flat, Flat, Flat],
    bounds: NDArray[np.int64],
    width: int,
    looks_back: bool,
) -> tuple[Flat, Flat, Flat]:
    h, key, query, r, scaled = saved
    d_h, d_key, d_query = np.zeros_like(h), np.zeros_like(h), np.zeros_like(h)
    for group in range(len(bounds) - 1):
        start, end = bounds[group] * width, bounds[group + 1] * width
        for shift in range(width, end - start, width):
            i, j = _slices(start, end, shift, looks_back)
            _add_pair_gradients(
                h[j], key[j], query[i], r[i], scaled[i], d_h[j], d_key[j], d_query[i]
            )
    return d_h, d_key, d_query


def _flat(rows: Tensor) -> Flat:
    return rows.detach().contiguous().view(-1).numpy()


def _factor(rows: Tensor) -> Tensor:
    # Base 2, because PyTorch's `exp` is five times slower than `exp2` on some processors.
    exponent = rows * (2 / SCORE_BOUND / math.log(2))
    return exponent.clamp_(-_LARGEST_EXPONENT, _LARGEST_EXPONENT).exp2_()


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, h: Tensor, key: Tensor, query: Tensor, bounds: Tensor, looks_back: bool
    ) -> Tensor:
        h, key, query = h.contiguous(), _factor(key), _factor(query)
        ctx.layout = bounds.numpy(), h.shape[1], looks_back
        flat = _forward((_flat(h), _flat(key), _flat(query)), *ctx.layout)
        r, total = (torch.from_numpy(values.reshape(h.shape)) for values in flat)
        ctx.save_for_backward(h, key, query, r, total)
        return r

    @staticmethod
    def backward(ctx: Any, d_r: Tensor) -> tuple[Tensor | None, ...]:
        h, key, query, r, total = ctx.saved_tensors
        saved = _flat(h), _flat(key), _flat(query), _flat(r), _flat(d_r / total)
        gradients = _backward(saved, *ctx.layout)
        return *(torch.from_numpy(values.reshape(h.shape)) for values in gradients), None, None


def attend(h: Tensor, key: Tensor, query: Tensor, bounds: Tensor, looks_back: bool) -> Tensor:
    """Compute `network.attend` on unpadded float32 rows, which `bounds` divides into groups."""
    r: Tensor = _Attend.apply(h, key, query, bounds, looks_back)  # type: ignore[no-untyped-call]
    return r
