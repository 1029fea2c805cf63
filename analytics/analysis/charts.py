"""Draws a table as inline SVG. A cell without a number is simply not drawn."""

from itertools import groupby

from markupsafe import Markup

from ..studies.common.results import Chart, Table
from ..studies.common.values import Estimate, as_estimate
from .drawing import CHARACTER_WIDTH, LINE_HEIGHT, LOOKS, RULE, SOFT, WIDTH, Axis, Canvas, wrapped
from .statements import in_table, numeral

_PLOT_TOP, _PLOT_BOTTOM, _PLOT_LEFT = 32, 200, 52
_WIDEST_LABEL = 250


class _Plot:
    """The charted columns of a table, and the canvas for them."""

    def __init__(self, table: Table, chart: Chart) -> None:
        self.chart, self.row_title = chart, table.columns[0]
        self.labels = [str(row[0]) for row in table.rows]
        # A column may share its name with the labels' own, if a form's question is called that.
        places = [
            table.columns.index(name, 1) for name in chart.columns if name in table.columns[1:]
        ]
        self.names = [table.columns[place] for place in places]
        self.cells = [[row[place] for place in places] for row in table.rows]
        series = {
            table.columns[place]: [as_estimate(row[place]) for row in table.rows]
            for place in places
        }
        self.series = {name: points for name, points in series.items() if any(points)}
        self.points = [point for points in self.series.values() for point in points if point]
        # Of several series one may be left, and it still needs its name.
        self.legend = list(self.series) if len(chart.columns) > 1 else []
        self.canvas = Canvas(f"{table.title}: {chart.axis}")

    def axis(self, start: float, end: float, values: list[float] | None = None) -> Axis:
        ends = values or [end for point in self.points for end in _ends(point)]
        return Axis.around([*ends, self.chart.reference or 0], start, end, self.points[0].percent)

    def label_room(self) -> float:
        return min(CHARACTER_WIDTH * max(map(len, self.labels)) + 8, _WIDEST_LABEL)


def draw(table: Table) -> Markup | None:
    """None if the table has no chart, or no number for it."""
    if table.chart is None:
        return None
    plot = _Plot(table, table.chart)
    if not plot.points:
        return None
    kinds = {"dots": _dots, "curves": _curves, "bars": _bars, "grid": _grid}
    return plot.canvas.finish(kinds[table.chart.kind](plot))


def _ends(point: Estimate) -> tuple[float, float]:
    if point.low is None or point.high is None:
        return point.value, point.value
    return point.low, point.high


# Each of these draws one kind of chart, and returns its height.


def _dots(plot: _Plot) -> float:
    canvas, room, count = plot.canvas, plot.label_room(), len(plot.series)
    labels = [wrapped(label, room) for label in plot.labels]
    pitch = max(12 + 11 * count, 4 + LINE_HEIGHT * max(map(len, labels)))
    top = 26 if plot.legend else 4
    bottom = top + pitch * len(labels)
    axis = plot.axis(room + 20, WIDTH - 20)
    for value, text in axis.ticks:
        canvas.line([(axis(value), top), (axis(value), bottom)], RULE)
        canvas.text(axis(value), bottom + 10, text, fill=SOFT)
    if (reference := plot.chart.reference) is not None:
        canvas.line([(axis(reference), top), (axis(reference), bottom)], SOFT, "3 3")
    for row, lines in enumerate(labels):
        middle = top + pitch * (row + 0.5)
        if row and count > 1:
            canvas.line([(axis.start, top + pitch * row), (axis.end, top + pitch * row)], RULE)
        canvas.block(room + 6, middle - LINE_HEIGHT * (len(lines) - 1) / 2, lines, "end")
        for index, (points, look) in enumerate(zip(plot.series.values(), LOOKS, strict=False)):
            if point := points[row]:
                y = middle + 11 * (index - (count - 1) / 2)
                canvas.line([(axis(end), y) for end in _ends(point)], look.colour)
                canvas.marker(axis(point.value), y, look)
    canvas.legend(plot.legend)
    canvas.text((axis.start + axis.end) / 2, bottom + 28, plot.chart.axis, fill=SOFT)
    return bottom + 38


def _upright_frame(plot: _Plot, axis: Axis) -> tuple[list[float], float, float]:
    """Draws the axes. Returns each row's position, the width that it may use, and the height."""
    canvas = plot.canvas
    canvas.text(0, 10, plot.chart.axis, "start", SOFT)
    for value, text in axis.ticks:
        canvas.line([(_PLOT_LEFT, axis(value)), (WIDTH, axis(value))], RULE)
        canvas.text(_PLOT_LEFT - 6, axis(value), text, "end", SOFT)
    slot = (WIDTH - _PLOT_LEFT) / len(plot.labels)
    places = [_PLOT_LEFT + slot * (row + 0.5) for row in range(len(plot.labels))]
    labels = [wrapped(label, slot * 0.8, 3) for label in plot.labels]
    for x, lines in zip(places, labels, strict=True):
        canvas.block(x, _PLOT_BOTTOM + 12, lines)
    foot = _PLOT_BOTTOM + 18 + LINE_HEIGHT * max(map(len, labels))
    canvas.text((_PLOT_LEFT + WIDTH) / 2, foot, plot.row_title, fill=SOFT)
    return places, slot, foot + 10


def _curves(plot: _Plot) -> float:
    canvas, axis = plot.canvas, plot.axis(_PLOT_BOTTOM, _PLOT_TOP)
    places, _, height = _upright_frame(plot, axis)
    for index, (points, look) in enumerate(zip(plot.series.values(), LOOKS, strict=False)):
        nudge = 9 * (index - (len(plot.series) - 1) / 2)
        # The line breaks at a gap, since joining across it would suggest the missing value.
        for _, run in groupby(zip(places, points, strict=True), key=lambda p: p[1] is None):
            known = [(x + nudge, point) for x, point in run if point]
            if len(known) > 1:
                canvas.line(
                    [(x, axis(point.value)) for x, point in known], look.colour, look.dashes
                )
            for x, point in known:
                canvas.line([(x, axis(end)) for end in _ends(point)], look.colour)
                canvas.marker(x, axis(point.value), look)
    canvas.legend(plot.legend)
    return height


def _bars(plot: _Plot) -> float:
    stacks = [[p.value if p else 0 for p in row] for row in zip(*plot.series.values(), strict=True)]
    # Room for at least five keeps the ticks whole.
    axis = plot.axis(_PLOT_BOTTOM, _PLOT_TOP, [5, *map(sum, stacks)])
    places, slot, height = _upright_frame(plot, axis)
    width = min(slot * 0.8, 60)
    for x, stack in zip(places, stacks, strict=True):
        base = 0.0
        for size, look in zip(stack, LOOKS, strict=False):
            if size:
                top = axis(base + size)
                plot.canvas.bar(x - width / 2, top, width, axis(base) - top, look)
            base += size
    plot.canvas.legend(plot.legend, as_bars=True)
    return height


def _grid(plot: _Plot) -> float:
    canvas, names = plot.canvas, plot.names
    left = max(min(plot.label_room(), 150), 50) + 10
    width, pitch = min((WIDTH - left) / len(names), 100), 28
    heads = [wrapped(name, width, 3) for name in names]
    top = 24 + LINE_HEIGHT * max(map(len, heads))
    canvas.text(left + width * len(names) / 2, 8, plot.chart.axis, fill=SOFT)
    canvas.text(left - 8, top - 10, plot.row_title, "end", SOFT)
    for column, lines in enumerate(heads):
        canvas.block(left + width * (column + 0.5), top + 3 - LINE_HEIGHT * len(lines), lines)
    largest = max(abs(point.value) for point in plot.points) or 1
    for row, (label, cells) in enumerate(zip(plot.labels, plot.cells, strict=True)):
        y, lines = top + pitch * row, wrapped(label, left - 10)
        canvas.block(left - 8, y + (pitch - LINE_HEIGHT * (len(lines) - 1)) / 2, lines, "end")
        for column, cell in enumerate(cells):
            x, point = left + width * column, as_estimate(cell)
            value = point.value if point else 0
            shade = {
                "fill": LOOKS[value < 0].colour,
                "fill_opacity": (abs(value) / largest) ** 0.5 / 2,
            }
            canvas.add("rect", x=x, y=y, width=width, height=pitch, stroke=RULE, **shade)
            if cell:
                text = numeral(value, 2) if isinstance(cell, Estimate) else in_table(cell)[0]
                canvas.text(x + width / 2, y + pitch / 2, text)
    return top + pitch * len(plot.labels) + 2
