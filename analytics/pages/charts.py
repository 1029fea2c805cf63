"""Charts with a row for each label: dots with their intervals, and lying bars."""

from dataclasses import dataclass

from ..studies.results_values import Withheld, as_estimate
from .charts_plot import Plot, reach_of, size_of
from .drawing import LINE_HEIGHT, LOOKS, RULE, SOFT, Axis, fits, text_width, wrapped
from .drawing_statements import in_table

_ROW_LABELS_SHARE = 0.4
_BAR = 12


@dataclass(frozen=True, slots=True)
class _HorizontalFrame:
    axis: Axis
    middles: list[float]
    height: float


def draw_dots(plot: Plot) -> float:
    canvas, count = plot.canvas, len(plot.series)
    frame = _horizontal_frame(plot, canvas.legend(plot.legend), LINE_HEIGHT * count)
    axis = frame.axis
    for middle, cells in zip(frame.middles, plot.rows(), strict=True):
        for index, (cell, look) in enumerate(zip(cells, LOOKS, strict=False)):
            y = middle + LINE_HEIGHT * (index - (count - 1) / 2)
            if isinstance(cell, Withheld) or (cell is None and count == 1):
                _say(plot, axis.start + 4, y, in_table(cell)[0], look.colour)
            elif ends := reach_of(cell):
                canvas.line([(axis(end), y) for end in ends], look.colour)
            if point := as_estimate(cell):
                canvas.marker(axis(point.value), y, look)
    return frame.height


def draw_horizontal_bars(plot: Plot) -> float:
    """Stacked, and each followed by its numbers."""
    canvas, rows = plot.canvas, plot.rows()
    words = [" + ".join(filter(None, (in_table(cell)[0] for cell in cells))) for cells in rows]
    ends = [sum(map(size_of, cells)) for cells in rows]
    # Room for at least five keeps the ticks of counts whole.
    values = ends if plot.is_in_percent else [5, *ends]
    top, longest = canvas.legend(plot.legend, as_bars=True), ends.index(max(ends))
    frame = _horizontal_frame(plot, top, _BAR, values, right=text_width(words[longest]) + 8)
    axis = frame.axis
    for y, cells, text, end in zip(frame.middles, rows, words, ends, strict=True):
        base = 0.0
        for cell, look in zip(cells, LOOKS, strict=False):
            if size := size_of(cell):
                canvas.bar(axis(base), y - _BAR / 2, axis(size) - axis(0), _BAR, look)
                base += size
        _say(plot, min(axis(end) + 5, canvas.width - text_width(text)), y, text, SOFT)
    return frame.height


def _say(plot: Plot, x: float, y: float, words: str, colour: str) -> None:
    """With a white edge, so that no rule runs through the words."""
    edge = {"stroke": "#ffffff", "stroke_width": "3", "paint_order": "stroke"}
    plot.canvas.text(x, y, words, "start", colour, **edge)


def _horizontal_frame(
    plot: Plot, top: float, depth: float, values: list[float] | None = None, right: float = 0
) -> _HorizontalFrame:
    """Draws the labels and the axis. Labels stand beside their rows if they fit, and else above."""
    canvas = plot.canvas
    if plot.chart.kind in ("curves", "bars"):
        # It was meant to stand upright, with this title under its labels.
        top = canvas.caption(plot.row_title, top, "start")
    room = min(max(map(text_width, plot.labels)), _ROW_LABELS_SHARE * canvas.width)
    is_beside = fits(plot.labels, room, 2)
    start, end = room + 20 if is_beside else 20, canvas.width - max(right, 20)
    axis = plot.axis(start, end, min(max(int((end - start) / 55), 2), 6), values)
    middles: list[float] = []
    y = top + 2
    for label in plot.labels:
        if is_beside:
            lines = wrapped(label, room)
            pitch = max(depth + 10, LINE_HEIGHT * len(lines) + 4)
            canvas.block(room + 6, y + (pitch - LINE_HEIGHT * (len(lines) - 1)) / 2, lines, "end")
        else:
            lines, pitch = wrapped(label, canvas.width, 4), depth + 6
            canvas.block(0, y + 12, lines, "start")
            y += LINE_HEIGHT * len(lines) + 7
        _rule(
            plot, axis, y, y + pitch, is_closed=len(plot.series) > 1 and bool(middles) and is_beside
        )
        middles.append(y + pitch / 2)
        y += pitch
    for value, text in axis.ticks:
        canvas.text(axis(value), y + 10, text, fill=SOFT)
    left = start - 20 if text_width(plot.chart.axis) < canvas.width - start else 0
    return _HorizontalFrame(axis, middles, canvas.caption(plot.chart.axis, y + 21, left=left) + 3)


def _rule(plot: Plot, axis: Axis, top: float, bottom: float, *, is_closed: bool) -> None:
    """One row's part of the grid."""
    rules = "".join(f"M{axis(value):.1f} {top:.1f}V{bottom:.1f}" for value, _ in axis.ticks)
    above = f"M{axis.start:.1f} {top:.1f}H{axis.end:.1f}" if is_closed else ""
    plot.canvas.add("path", d=rules + above, stroke=RULE)
    if (reference := plot.chart.reference) is not None:
        plot.canvas.line([(axis(reference), top), (axis(reference), bottom)], SOFT, "3 3")
