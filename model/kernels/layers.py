"""The parts of a HabNet encoder that lie between its matrix products, each fused into one pass.

A row holds both directions side by side: first the one that looks back, then the other.
Callers bring the arrays to be filled, since Numba is slow to compile an allocation.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from . import SCORE_BOUND
from .jit import compiled

Rows = NDArray[np.float32]
Index = NDArray[np.int64]

VALUE, KEY, QUERY, GATE = range(4)
"""What `projected` holds for each row. Keys and queries are there as exp(2x / `SCORE_BOUND`)."""

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_LOG2_E = np.float32(1 / math.log(2))
_FACTOR_RATE = np.float32(2 / SCORE_BOUND)
# In base 2. A product of two such powers is still finite, and not subnormal, which would be slow.
_LARGEST_EXPONENT = np.float32(60)


def _series(rate: float, low: float, high: float) -> Rows:
    """Return the coefficients of a polynomial of degree 5 that is close to exp(rate * x)."""
    fitted = Chebyshev.interpolate(lambda x: np.exp(rate * x), 5, domain=[low, high])
    return fitted.convert(kind=Polynomial).coef.astype(np.float32)


_E0, _E1, _E2, _E3, _E4, _E5 = _series(math.log(2), -0.5, 0.5)
_W0, _W1, _W2, _W3, _W4, _W5 = _series(-2 * SCORE_BOUND / 8, 0, 1)


@compiled
def _exp(x: np.float32) -> np.float32:
    """Return exp(x) to within 3e-7. Unlike the C library's function, this one vectorises."""
    x *= _LOG2_E
    x = x if x > -_LARGEST_EXPONENT else -_LARGEST_EXPONENT
    x = x if x < _LARGEST_EXPONENT else _LARGEST_EXPONENT
    whole = np.floor(x + _HALF)
    f = x - whole
    power: np.float32 = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return np.float32(power * (_E0 + f * (_E1 + f * (_E2 + f * (_E3 + f * (_E4 + f * _E5))))))


@compiled
def _weight(key: np.float32, query: np.float32) -> np.float32:
    """Return exp(5 tanh((k + q) / 5) - 5) to within 3e-5, as a polynomial squared three times."""
    u = _ONE / (_ONE + key * query)
    weight = _W0 + u * (_W1 + u * (_W2 + u * (_W3 + u * (_W4 + u * _W5))))
    weight *= weight
    weight *= weight
    return np.float32(weight * weight)


@compiled
def fill_projections(values: Rows, products: Rows, bias: Rows, side: int, projected: Rows) -> None:
    """Fill one direction of `projected`. `products` are keys, queries and gates without `bias`.

    tanh((k + q) / 5) = 1 - 2 / (1 + exp(2k / 5) exp(2q / 5)), so no pair of rows needs a tanh.
    """
    half = np.uint64(values.shape[1])
    start = np.uint64(side) * half
    for row in range(len(values)):
        for c in range(half):
            projected[row, VALUE, start + c] = values[row, c]
        for part in KEY, QUERY, GATE:
            source = np.uint64(part - KEY) * half
            for c in range(half):
                x = products[row, source + c] + bias[source + c]
                factor = _exp(x * _FACTOR_RATE)
                projected[row, part, start + c] = x if part == GATE else factor


@compiled
def attend(projected: Rows, index: Index, bounds: Index, scratch: Rows, context: Rows) -> None:
    """Fill `context` with what each row `projected[index]` attends to within its group.

    The second direction is copied to `scratch` in reverse, so that both look back. All pairs at one
    distance are then two contiguous stretches, which makes the inner loop long.
    """
    width = context.shape[1]
    half = np.uint64(width // 2)
    value, key, query, weighted, total = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for group in range(len(bounds) - 1):
        first, rows = bounds[group], bounds[group + 1] - bounds[group]
        size = np.uint64(rows * width)  # Unsigned indices need no check for counting from the end.
        for row in range(rows):
            source = index[first + row]
            for part in VALUE, KEY, QUERY:
                ahead, behind = np.uint64(row * width), np.uint64((rows - 1 - row) * width)
                for c in range(half):
                    scratch[part, ahead + c] = projected[source, part, c]
                    scratch[part, behind + half + c] = projected[source, part, half + c]
        for n in range(size):
            weighted[n] = total[n] = _ZERO
        # Two distances at once, which halves the trips to the sums. One row has only the nearer.
        for distance in range(1, rows, 2):
            step = np.uint64(width)
            near = np.uint64(distance) * step
            for n in range(step):
                weight = _weight(key[n], query[near + n])
                weighted[near + n] += weight * value[n]
                total[near + n] += weight
            far = near + step
            for n in range(size - far):
                asking = query[far + n]
                one, other = _weight(key[n], asking), _weight(key[step + n], asking)
                weighted[far + n] += one * value[n] + other * value[step + n]
                total[far + n] += one + other
        for n in range(np.uint64(width), size):  # The first row attends to nothing, and keeps 0.
            weighted[n] /= total[n]
        for row in range(rows):
            ahead, behind = np.uint64(row * width), np.uint64((rows - 1 - row) * width)
            for c in range(half):
                context[first + row, c] = weighted[ahead + c]
                context[first + row, half + c] = weighted[behind + half + c]


@compiled
def fuse(projected: Rows, index: Index, gates: Rows, context: Rows) -> None:
    """Move each row of `context` towards its own value, as far as its gate opens."""
    for row in range(len(index)):
        own = index[row]
        for c in range(context.shape[1]):
            opening = _ONE / (_ONE + _exp(-gates[row, c] - projected[own, GATE, c]))
            context[row, c] += opening * (projected[own, VALUE, c] - context[row, c])


@compiled
def add_and_elu(rows: Rows, bias: Rows) -> None:
    for row in range(len(rows)):
        for c in range(len(bias)):
            x = rows[row, c] + bias[c]
            below = _exp(x) - _ONE
            rows[row, c] = x if x > _ZERO else np.float32(below)


@compiled
def pool(states: Rows, scores: Rows, bounds: Index, scratch: Rows, pooled: Rows) -> None:
    """Turn `scores` into their softmax over each group, and sum `states` by it."""
    width = states.shape[1]
    peak, total = scratch[0], scratch[1]
    for group in range(len(bounds) - 1):
        first, end = bounds[group], bounds[group + 1]
        for c in range(width):
            peak[c], total[c], pooled[group, c] = scores[first, c], _ZERO, _ZERO
        for row in range(first + 1, end):
            for c in range(width):
                peak[c] = scores[row, c] if scores[row, c] > peak[c] else peak[c]
        for row in range(first, end):
            for c in range(width):
                odds = _exp(scores[row, c] - peak[c])
                scores[row, c] = odds
                total[c] += odds
        for row in range(first, end):
            for c in range(width):
                weight = scores[row, c] / total[c]
                scores[row, c] = weight
                pooled[group, c] += weight * states[row, c]
