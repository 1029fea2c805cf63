"""What every layout needs of a table."""

from ..studies.results import Chart, StudyTable
from ..studies.results_values import Cell, Withheld, as_estimate
from .drawing import Axis, Canvas


class Plot:
    """The charted columns of a table, and the canvas for them."""

    def __init__(self, table: StudyTable, chart: Chart, width: float) -> None:
        self.chart, self.row_title = chart, table.columns[0]
        self.labels = [str(row[0]) for row in table.rows]
        # A column may share its name with the labels' own, if a form's question is called that.
        names = [name for name in chart.columns if name in table.columns[1:]]
        places = {name: table.columns.index(name, 1) for name in names}
        self.columns = {name: [row[place] for row in table.rows] for name, place in places.items()}
        self.series = {name: own for name, own in self.columns.items() if any(map(_is_drawn, own))}
        self.cells = [cell for own in self.series.values() for cell in own]
        # Of several series one may be left, and it still needs its name.
        self.legend = list(self.series) if len(chart.columns) > 1 else []
        self.canvas = Canvas(": ".join(filter(None, (table.title, chart.axis))), width)

    @property
    def has_numbers(self) -> bool:
        return any(map(reach_of, self.cells))

    @property
    def is_in_percent(self) -> bool:
        points = filter(None, map(as_estimate, self.cells))
        return any(point.percent for point in points)

    def rows(self) -> list[tuple[Cell, ...]]:
        """For each label, its cell in each series."""
        return list(zip(*self.series.values(), strict=True))

    def axis(self, start: float, end: float, steps: int, values: list[float] | None = None) -> Axis:
        ends = values or [end for cell in self.cells for end in reach_of(cell)]
        reference = self.chart.reference or 0
        return Axis.around([*ends, reference], start, end, self.is_in_percent, steps)


def reach_of(cell: Cell) -> tuple[float, ...]:
    """The ends of a cell's interval, or nothing if it has no number."""
    if (point := as_estimate(cell)) is None:
        return ()
    if point.low is None or point.high is None:
        return point.value, point.value
    return point.low, point.high


def size_of(cell: Cell) -> float:
    """The length of its bar."""
    return point.value if (point := as_estimate(cell)) else 0


def _is_drawn(cell: Cell) -> bool:
    return isinstance(cell, Withheld) or bool(reach_of(cell))
