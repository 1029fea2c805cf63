"""The three loops that NumPy can't do quickly."""

import numpy as np

from ...core.predictions import Floats, Integers
from .jit import compiled

TERMS = 2**16
"""Stems and word triples are hashed to numbers below this."""
MOVES = 8
STAY, NEXT, SKIP_ONE, SKIP_MORE, BACK, RESUME, LEAVE, STAY_OUT = range(MOVES)


@compiled
def sum_rows(table: Floats, rows: Integers, ranges: Integers) -> Floats:
    """Sum the table's rows over each range of `rows`. Row numbers wrap around the table."""
    sums = np.zeros((len(ranges), table.shape[1]), np.float32)
    size = np.uint32(len(table))
    for index in range(len(ranges)):
        total = sums[index]
        for at in range(ranges[index, 0], ranges[index, 1]):
            row = table[np.uint32(rows[at]) % size]
            for column in range(len(total)):
                total[column] += row[column]
    return sums


@compiled
def shared_weight(
    terms: Integers, weights: Floats, left: Integers, right: Integers
) -> tuple[Floats, Floats]:
    """Weigh the terms that each left range of `terms` shares with each right range.

    A term counts once in a range. The second result is the whole weight of each left range.
    """
    is_seen = np.zeros(TERMS, np.bool_)
    # Each term has a linked list of the right ranges that hold it. Entry 0 ends a list.
    first_entry = np.zeros(TERMS, np.int32)
    entries = np.zeros(((right[:, 1] - right[:, 0]).sum() + 1, 2), np.int32)
    used = 0
    for index in range(len(right)):
        for at in range(right[index, 0], right[index, 1]):
            entry = first_entry[terms[at]]
            if weights[at] > 0 and (entry == 0 or entries[entry, 0] != index):
                used += 1
                entries[used, 0], entries[used, 1] = index, entry
                first_entry[terms[at]] = used
    shared = np.zeros((len(left), len(right)), np.float32)
    totals = np.zeros(len(left), np.float32)
    for index in range(len(left)):
        for at in range(left[index, 0], left[index, 1]):
            if weights[at] > 0 and not is_seen[terms[at]]:
                is_seen[terms[at]] = True
                totals[index] += weights[at]
                entry = first_entry[terms[at]]
                while entry:
                    shared[index, entries[entry, 0]] += weights[at]
                    entry = entries[entry, 1]
        for at in range(left[index, 0], left[index, 1]):
            is_seen[terms[at]] = False
    return shared, totals


@compiled
def align(fits: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Run the forward-backward algorithm over the sentences of a response.

    `fits` is (sentences, points + 1): how well each sentence fits each point, and last, none.
    `moves` is (sentences, MOVES): how plausible each way of arriving at the sentence is.
    Both are odds, not logarithms. The results are probabilities of the same two shapes.

    State 2j + 1 answers point j. State 2j answers nothing and expects point j next, so that the
    place in the review is remembered through thanks and asides.
    """
    sentences, points = fits.shape[0], fits.shape[1] - 1
    states = 2 * points + 1
    column = np.full(states, points)
    column[1::2] = np.arange(points)
    # The ways into each state are listed together, as (from, to, move).
    ways = []
    for new in range(states):
        for old in range(states):
            step = new // 2 - (old + 1) // 2
            if new % 2 == 0:
                if step == 0:
                    ways.append((old, new, STAY_OUT if old == new else LEAVE))
            elif step == -1:
                ways.append((old, new, STAY if old == new else RESUME))
            else:
                ways.append((old, new, BACK if step < 0 else min(NEXT + step, SKIP_MORE)))

    forward = np.zeros((sentences + 1, states))
    forward[0, 0] = 1
    scales = np.empty(sentences)
    for at in range(sentences):
        for old, new, move in ways:
            forward[at + 1, new] += forward[at, old] * moves[at, move] * fits[at, column[new]]
        scales[at] = forward[at + 1].sum()
        forward[at + 1] /= scales[at]

    chances, move_chances = np.zeros(fits.shape), np.zeros(moves.shape)
    backward = np.ones(states)
    for at in range(sentences - 1, -1, -1):
        for state in range(states):
            chances[at, column[state]] += forward[at + 1, state] * backward[state]
            backward[state] *= fits[at, column[state]] / scales[at]
        earlier = np.zeros(states)
        for old, new, move in ways:
            onward = moves[at, move] * backward[new]
            earlier[old] += onward
            move_chances[at, move] += forward[at, old] * onward
        backward = earlier
    return chances, move_chances
