"""Charts whose labels run along the foot: curves and standing bars."""

from dataclasses import dataclass
from itertools import groupby

from ..studies.results_values import Cell, Withheld, as_estimate
from .charts_plot import Plot, reach_of, size_of
from .drawing import (
    LINE_HEIGHT,
    LOOKS,
    RULE,
    SOFT,
    VEILED,
    Axis,
    Canvas,
    SeriesStyle,
    fits,
    wrapped,
)

_LEFT, _DEPTH, _MOST_LINES = 44, 168, 3
_VEIL = {"stroke": VEILED.colour, "stroke_width": "6", "stroke_opacity": "0.7"}


@dataclass(frozen=True, slots=True)
class _VerticalFrame:
    axis: Axis
    places: list[float]
    height: float


def has_room(plot: Plot) -> bool:
    """Whether each label fits under its place."""
    return fits(plot.labels, _slot(plot) - 3, _MOST_LINES)


def draw_curves(plot: Plot) -> float:
    canvas, count = plot.canvas, len(plot.series)
    hidden = {name for name, cells in plot.series.items() if not any(map(reach_of, cells))}
    series = [[] if name in hidden else cells for name, cells in plot.series.items()]
    names = [f"{name} (withheld)" if name in hidden else name for name in plot.legend]
    looks = LOOKS[: len(names)]
    if any(isinstance(cell, Withheld) for cells in series for cell in cells):
        names, looks = [*names, "Withheld"], (*looks, VEILED)
    frame = _vertical_frame(plot, canvas.legend(names, looks=looks))
    axis, apart = frame.axis, min(9, _slot(plot) / count)
    for index, (cells, look) in enumerate(zip(series, LOOKS, strict=False)):
        nudge = apart * (index - (count - 1) / 2)
        _curve(
            canvas, axis, [(x + nudge, c) for x, c in zip(frame.places, cells, strict=False)], look
        )
    return frame.height


def _curve(canvas: Canvas, axis: Axis, cells: list[tuple[float, Cell]], look: SeriesStyle) -> None:
    for x, cell in cells:
        if isinstance(cell, Withheld):
            # Over the whole height, since a mark at any one height would pass for a value.
            canvas.add("path", d=f"M{x:.1f} {axis.start}V{axis.end}", **_VEIL)
        elif ends := reach_of(cell):
            canvas.line([(x, axis(end)) for end in ends], look.colour)
    # The line breaks at a gap, since joining across it would suggest the missing value.
    points = ((x, as_estimate(cell)) for x, cell in cells)
    for _, run in groupby(points, key=lambda pair: pair[1] is None):
        known = [(x, axis(point.value)) for x, point in run if point]
        if len(known) > 1:
            canvas.line(known, look.colour, look.dashes)
        for x, y in known:
            canvas.marker(x, y, look)


def draw_vertical_bars(plot: Plot) -> float:
    canvas, rows = plot.canvas, plot.rows()
    # Room for at least five keeps the ticks whole.
    totals = [5, *(sum(map(size_of, cells)) for cells in rows)]
    frame = _vertical_frame(plot, canvas.legend(plot.legend, as_bars=True), totals)
    axis, width = frame.axis, min(_slot(plot) * 0.8, 60)
    for x, cells in zip(frame.places, rows, strict=True):
        base = 0.0
        for cell, look in zip(cells, LOOKS, strict=False):
            if size := size_of(cell):
                canvas.bar(x - width / 2, axis(base + size), width, axis(0) - axis(size), look)
                base += size
        withheld = [look for cell, look in zip(cells, LOOKS, strict=False) if cell == Withheld()]
        for line, look in enumerate(withheld):
            # On top of a bar, the mark alone would pass for that bar's height.
            mark = "+?" if base else "?"
            canvas.text(x, axis(base) - 8 - LINE_HEIGHT * line, mark, fill=look.colour)
    return frame.height


def _slot(plot: Plot) -> float:
    return (plot.canvas.width - _LEFT) / len(plot.labels)


def _vertical_frame(plot: Plot, top: float, values: list[float] | None = None) -> _VerticalFrame:
    """Draws the axes."""
    canvas, slot = plot.canvas, _slot(plot)
    top = canvas.caption(plot.chart.axis, top, "start") + 16
    axis = plot.axis(bottom := top + _DEPTH, top, 6, values)
    for value, text in axis.ticks:
        canvas.line([(_LEFT, axis(value)), (canvas.width, axis(value))], RULE)
        canvas.text(_LEFT - 6, axis(value), text, "end", SOFT)
    places = [_LEFT + slot * (row + 0.5) for row in range(len(plot.labels))]
    labels = [wrapped(label, slot - 3, _MOST_LINES) for label in plot.labels]
    for x, lines in zip(places, labels, strict=True):
        canvas.block(x, bottom + 12, lines)
    foot = bottom + 11 + LINE_HEIGHT * max(map(len, labels))
    return _VerticalFrame(axis, places, canvas.caption(plot.row_title, foot, left=_LEFT) + 3)
