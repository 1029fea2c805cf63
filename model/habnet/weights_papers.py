"""Reviews to a paper, in NumPy alone, since a rerun needs this even if it reads no review.

Arrays are (papers, reviews, width). NumPy multiplies each paper's matrix by itself, so no paper's
result depends on the others.
"""

import numpy as np

from .manifest import SCORE_BOUND, WINDOW
from .weights import DirectionWeights, GruWeights, Rows, Weights


def decide(weights: Weights, reviews: Rows) -> Rows:
    """The log-odds of acceptance. The GRU reads from the harshest review to the kindest."""
    order = np.argsort(weights.scores(reviews), axis=1, kind="stable")
    reviews = np.take_along_axis(reviews, order[..., None], axis=1)
    onward, reverse = weights.gru
    rows = np.dstack([_recur(onward, reviews), _flip(_recur(reverse, _flip(reviews)))])
    encoder = weights.reviews
    backwards, forwards = encoder.directions
    windows = np.split(rows, range(WINDOW, rows.shape[1], WINDOW), axis=1)
    states = np.hstack(
        [np.dstack([_attend(backwards, w), _flip(_attend(forwards, _flip(w)))]) for w in windows]
    )
    scores = _elu(encoder.pool_hidden(states)) @ encoder.pool_score
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    pooled = (odds * states).sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True)
    return weights.decision(pooled)[:, 0, 0]


def _recur(gru: GruWeights, rows: Rows) -> Rows:
    inputs = gru.of_input(rows)
    state = np.zeros((len(rows), 1, len(gru.of_state.matrix)), dtype=np.float32)
    states = []
    for step in np.split(inputs, rows.shape[1], axis=1):
        reset, update, new = np.split(step, 3, axis=2)
        held_reset, held_update, held_new = np.split(gru.of_state(state), 3, axis=2)
        new = np.tanh(new + _sigmoid(reset + held_reset) * held_new)
        state = new + _sigmoid(update + held_update) * (state - new)
        states.append(state)
    return np.hstack(states)


def _attend(direction: DirectionWeights, rows: Rows) -> Rows:
    """Each row looks back at those before it."""
    value = _elu(direction.hidden(rows))
    key, query, gate = np.split(direction.projections(value), 3, axis=2)
    context = np.zeros_like(value)
    for row in range(1, rows.shape[1]):
        odds = np.exp(SCORE_BOUND * np.tanh((key[:, :row] + query[:, row, None]) / SCORE_BOUND))
        context[:, row] = (odds * value[:, :row]).sum(axis=1) / odds.sum(axis=1)
    opening = _sigmoid(gate + context @ direction.gate_context)
    return context + opening * (value - context)


def _flip(rows: Rows) -> Rows:
    return np.ascontiguousarray(rows[:, ::-1])


def _elu(x: Rows) -> Rows:
    return np.where(x > 0, x, np.exp(np.minimum(x, 0)) - 1)


def _sigmoid(x: Rows) -> Rows:
    shares: Rows = (1 + np.tanh(x / 2)) / 2
    return shares
