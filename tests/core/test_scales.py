import pytest
from support.factories import TEN_POINTS

from chairside.core.acceptance import AcceptanceLine
from chairside.core.scales import Scale


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([3, 4, 7], "1 to 10"),
        ([3, 6, 8], "1 to 10"),
        ([1, 3, 6, 8] * 5, "1, 3, 6, 8"),
        ([3, 5, 6, 8] * 5, "1, 3, 5, 6, 8, 10"),
        ([0, 2, 4, 8] * 5, "0 to 10 in steps of 2"),
        ([2, 3.5, 4], "1 to 5 in steps of 0.5"),
        ([-3, 0, 1], "-3 to 3"),
        ([1, 3] * 10, "1 to 5"),
        ([0, 1, 2, 3, 4], "0 to 4"),
        ([0, 2, 3, 4, 5], "0 to 5"),
        ([0, 1, 3, 4], "0 to 4"),
        ([0, 3, 5] * 10, "0 to 5"),
        ([1, 2, 4] * 10, "1 to 4"),
        ([1, 2, 3, 5, 6, 7] * 5, "1 to 7"),
        ([3, 4.5, 9], "1 to 10 in steps of 0.5"),
        ([1, 2, 3, 4] * 20, "1 to 4"),
        ([20, 55, 90], "20 to 90 in steps of 35"),
        ([70], "0 to 70 in steps of 70"),
    ],
)
def test_the_likeliest_scale_is_inferred(ratings, expected):
    scale = Scale.infer(ratings)
    assert (str(scale), scale.provisional) == (expected, True)


def test_a_reversed_scale_has_its_best_at_one():
    scale = Scale((1, 2, 3, 4, 5), higher_is_better=False)
    assert (scale.to_unit(1), scale.from_unit(0.25)) == (1, 4)


@pytest.mark.parametrize("values", [(1,), (2, 1), (1, 1, 2)])
def test_a_scale_needs_ascending_values(values):
    with pytest.raises(ValueError, match="ascending"):
        Scale(values)


def test_the_line_is_reached_by_the_accept_rate_and_a_fifth_are_borderline():
    means = [1 + index * 0.09 for index in range(100)]
    line = AcceptanceLine.draw(means, TEN_POINTS.direction, 0.3)
    assert sum(map(line.is_reached_by, means)) == 30
    assert sum(map(line.is_borderline, means)) in (19, 21)


def test_the_line_follows_a_reversed_scale():
    scale = Scale((1, 2, 3, 4, 5), higher_is_better=False)
    line = AcceptanceLine.draw([1, 2, 3, 4, 5], scale.direction, 0.4)
    assert (line.mean, line.is_reached_by(1), line.is_reached_by(3)) == (2, True, False)


def test_there_is_no_line_without_ratings():
    assert AcceptanceLine.draw([], TEN_POINTS.direction, 0.3) is None
