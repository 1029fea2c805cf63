"""The kernels against plain Python."""

from itertools import product

import numpy as np

from chairside.model.kernels.concerns import (
    BACK,
    LEAVE,
    MOVES,
    NEXT,
    RESUME,
    SKIP_MORE,
    SKIP_ONE,
    STAY,
    STAY_OUT,
    align,
    shared_weight,
)


def test_a_shared_term_counts_once():
    terms = np.array([5, 5, 7, 9, 5, 9, 9, 3], np.int32)
    ranges = np.array([[0, 4], [4, 8], [4, 4]])
    shared, totals = shared_weight(terms, terms.astype(np.float32), ranges, ranges[1:])
    assert shared.tolist() == [[14, 0], [17, 0], [0, 0]]
    assert totals.tolist() == [21, 17, 0]


def moves_along(path, none):
    latest, previous = -1, none
    for point in path:
        if point == none:
            yield STAY_OUT if previous == none else LEAVE
        elif point == latest:
            yield STAY if previous == point else RESUME
        else:
            yield BACK if point < latest else {1: NEXT, 2: SKIP_ONE}.get(point - latest, SKIP_MORE)
        latest, previous = latest if point == none else point, point


def test_the_alignment_sums_over_every_path():
    random, sentences, points = np.random.default_rng(0), np.arange(4), 4
    fits, moves = random.random((4, points + 1)), random.random((4, MOVES))
    expected = np.zeros(fits.shape), np.zeros(moves.shape)
    for path in product(range(points + 1), repeat=len(sentences)):
        taken = list(moves_along(path, none=points))
        odds = (fits[sentences, path] * moves[sentences, taken]).prod()
        expected[0][sentences, path] += odds
        expected[1][sentences, taken] += odds
    for found, sums in zip(align(fits, moves), expected, strict=True):
        np.testing.assert_allclose(found, sums / sums.sum(axis=1, keepdims=True))
