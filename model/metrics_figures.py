"""The result of an evaluation: titled tables, which the command prints and writes as JSON."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .metrics import MetricEstimate, bootstrap

Cell = MetricEstimate | float | int | str
Row = dict[str, Cell]


@dataclass(frozen=True, slots=True)
class MetricTable:
    title: str
    rows: dict[str, Row]


def by_paper(
    papers: Sequence[Hashable], metric: Callable[..., float], *columns: ArrayLike
) -> MetricEstimate:
    """`metric` of the columns, with an interval from drawing whole papers."""
    arrays = [np.asarray(column) for column in columns]
    return bootstrap(lambda rows: metric(*(array[rows] for array in arrays)), papers)
