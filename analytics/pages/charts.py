"""Draws a study's table as an SVG chart: dots, bars, curves or a shaded grid."""

from dataclasses import dataclass
from itertools import groupby

import font_roboto
import resvg_py
from markupsafe import Markup

from ..studies.results import Cell, Chart, Estimate, StudyTable, Withheld, as_estimate
from .drawing import (
    INK,
    LINE_HEIGHT,
    LOOKS,
    RULE,
    SOFT,
    VEILED,
    WIDTH,
    Axis,
    Canvas,
    SeriesStyle,
    fits,
    in_table,
    numeral,
    text_width,
    wrapped,
)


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
    """Return the ends of a cell's interval, or nothing if it has no number."""
    if (point := as_estimate(cell)) is None:
        return ()
    if point.low is None or point.high is None:
        return point.value, point.value
    return point.low, point.high


def size_of(cell: Cell) -> float:
    """Return the length of a cell's bar."""
    return point.value if (point := as_estimate(cell)) else 0


def _is_drawn(cell: Cell) -> bool:
    return isinstance(cell, Withheld) or bool(reach_of(cell))


_GRID_LABELS_SHARE = 0.3
_WIDEST_CELL = 100


def draw_grid(plot: Plot) -> float:
    canvas, names, labels = plot.canvas, list(plot.columns), plot.labels
    widest = max(map(text_width, (plot.row_title, *labels)))
    left = min(widest, _GRID_LABELS_SHARE * canvas.width) + 8
    width, key = min((canvas.width - left - 1) / len(names), _WIDEST_CELL), []
    if not fits(names, width - 3, 3) or not fits(labels, left - 8, 2):
        # Letters stand in for the names, which are spelt out below.
        letters = {
            name: _letters(place) for place, name in enumerate(dict.fromkeys(names + labels))
        }
        key = [f"{letter}: {name}" for name, letter in letters.items()]
        names, labels = [letters[name] for name in names], [letters[label] for label in labels]
        left = min(left, text_width(plot.row_title) + 8)
        width = min((canvas.width - left - 1) / len(names), _WIDEST_CELL)
    heads = [wrapped(name, width - 3, 3) for name in names]
    top = canvas.caption(plot.chart.axis, 0, left=left) + 8 + LINE_HEIGHT * max(map(len, heads))
    canvas.block(left - 8, top - 10, wrapped(plot.row_title, left - 8, 1), "end", SOFT)
    for column, lines in enumerate(heads):
        canvas.block(left + width * (column + 0.5), top + 3 - LINE_HEIGHT * len(lines), lines)
    rows, pitch = list(zip(*plot.columns.values(), strict=True)), 28
    largest = max(abs(size_of(cell)) for cell in plot.cells) or 1
    size = min(12, 12 * (width - 3) / (max(text_width(_text(c)) for c in plot.cells) or 1))
    for row, (label, cells) in enumerate(zip(labels, rows, strict=True)):
        y, lines = top + pitch * row, wrapped(label, left - 8)
        canvas.block(left - 8, y + (pitch - LINE_HEIGHT * (len(lines) - 1)) / 2, lines, "end")
        for column, cell in enumerate(cells):
            x, value = left + width * column, size_of(cell)
            shade = {
                "fill": LOOKS[value < 0].colour,
                "fill_opacity": (abs(value) / largest) ** 0.5 / 2,
            }
            canvas.add("rect", x=x, y=y, width=width, height=pitch, stroke=RULE, **shade)
            if text := _text(cell):
                colour = SOFT if isinstance(cell, Withheld) else INK
                canvas.text(x + width / 2, y + pitch / 2, text, fill=colour, font_size=size)
    bottom = top + pitch * len(labels) + 4
    for line in key:
        bottom = canvas.caption(line, bottom + 2, "start")
    return bottom + 2


def _text(cell: Cell) -> str:
    if isinstance(cell, Withheld):
        return "?"
    return (
        numeral(cell.value, 2) if isinstance(cell, Estimate) else in_table(cell)[0] if cell else ""
    )


def _letters(place: int) -> str:
    """Name a position as a spreadsheet names its columns: A to Z, and then AA."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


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
    """Draw stacked bars, each followed by its numbers."""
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
    """Write words with a white edge, so that no grid line runs through them."""
    edge = {"stroke": "#ffffff", "stroke_width": "3", "paint_order": "stroke"}
    plot.canvas.text(x, y, words, "start", colour, **edge)


def _horizontal_frame(
    plot: Plot, top: float, depth: float, values: list[float] | None = None, right: float = 0
) -> _HorizontalFrame:
    """Draw the axis, and the labels: beside their rows if they fit, and else above them."""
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
    """Draw one row's part of the grid."""
    rules = "".join(f"M{axis(value):.1f} {top:.1f}V{bottom:.1f}" for value, _ in axis.ticks)
    above = f"M{axis.start:.1f} {top:.1f}H{axis.end:.1f}" if is_closed else ""
    plot.canvas.add("path", d=rules + above, stroke=RULE)
    if (reference := plot.chart.reference) is not None:
        plot.canvas.line([(axis(reference), top), (axis(reference), bottom)], SOFT, "3 3")


_LEFT, _DEPTH, _MOST_LINES = 44, 168, 3
_VEIL = {"stroke": VEILED.colour, "stroke_width": "6", "stroke_opacity": "0.7"}


@dataclass(frozen=True, slots=True)
class _VerticalFrame:
    axis: Axis
    places: list[float]
    height: float


def has_room(plot: Plot) -> bool:
    """Tell whether enough of the labels fit under their places."""
    return _label_step(plot) > 0


def _label_step(plot: Plot) -> int:
    """Return n, where every nth place has room for its label, or 0. Only bars may skip labels."""
    steps = range(1, 4 if plot.chart.kind == "bars" else 2)
    return next((n for n in steps if fits(plot.labels, n * _slot(plot) - 3, _MOST_LINES)), 0)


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
    """Draw the axes."""
    canvas, slot = plot.canvas, _slot(plot)
    top = canvas.caption(plot.chart.axis, top, "start") + 16
    axis = plot.axis(bottom := top + _DEPTH, top, 6, values)
    for value, text in axis.ticks:
        canvas.line([(_LEFT, axis(value)), (canvas.width, axis(value))], RULE)
        canvas.text(_LEFT - 6, axis(value), text, "end", SOFT)
    places = [_LEFT + slot * (row + 0.5) for row in range(len(plot.labels))]
    step = _label_step(plot)
    labels = [wrapped(label, step * slot - 3, _MOST_LINES) for label in plot.labels[::step]]
    for x, lines in zip(places[::step], labels, strict=True):
        canvas.block(
            min(x, canvas.width - max(map(text_width, lines), default=0) / 2), bottom + 12, lines
        )
    foot = bottom + 11 + LINE_HEIGHT * max(map(len, labels))
    return _VerticalFrame(axis, places, canvas.caption(plot.row_title, foot, left=_LEFT) + 3)


_LAYOUTS = {
    "dots": draw_dots,
    "rows": draw_horizontal_bars,
    "curves": draw_curves,
    "bars": draw_vertical_bars,
    "grid": draw_grid,
}
_LAID_DOWN = {"curves": draw_dots, "bars": draw_horizontal_bars}


def has_chart(table: StudyTable) -> bool:
    """Tell whether a table asks for a chart, and has any number to show in it."""
    return table.chart is not None and Plot(table, table.chart, WIDTH).has_numbers


def draw(table: StudyTable, width: float = WIDTH) -> Markup | None:
    """Draw a table's chart as SVG for a page, in a layout that suits the width."""
    if not has_chart(table):
        return None
    canvas, height = lay_out(table, width)
    return canvas.finish(height)


def lay_out(table: StudyTable, width: float) -> tuple[Canvas, float]:
    """Return the drawing and its height. A chart whose labels don't fit is turned on its side."""
    assert table.chart
    plot, kind = Plot(table, table.chart, width), table.chart.kind
    is_cramped = kind in _LAID_DOWN and not has_room(plot)
    height = (_LAID_DOWN if is_cramped else _LAYOUTS)[kind](plot)
    # The key is part of the drawing, since a chart may be shown without its page.
    if kind in ("bars", "grid") and not is_cramped and Withheld() in plot.cells:
        height = plot.canvas.caption("“?” is withheld.", height + 4, "start") + 2
    return plot.canvas, height


_MARGIN = 16
_TITLE_SIZE, _TITLE_LINE = 15, 19
_TYPEFACES = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"
_PIXELS = 1344


def as_svg(table: StudyTable, source: str = "", width: int = WIDTH) -> bytes:
    """Draw a table's chart as a file, with its title above it and its `source` below."""
    canvas, height = lay_out(table, width)
    if source:
        height = canvas.caption(source, height + 6, "start")
    lines = wrapped(table.title, width * 12 / _TITLE_SIZE)
    top = -_TITLE_LINE * len(lines) - 8
    for index, line in enumerate(lines):
        canvas.text(0, top + _TITLE_LINE * (index + 0.5), line, "start", font_size=_TITLE_SIZE)
    box = {"x": -_MARGIN, "y": top - _MARGIN, "width": width + 2 * _MARGIN}
    return canvas.as_file(box | {"height": height - top + 2 * _MARGIN}, _TYPEFACES)


def as_png(table: StudyTable, source: str = "", width: int = WIDTH) -> bytes:
    """Draw a table's chart in a typeface that we install, since a server may have none."""
    svg, fonts = as_svg(table, source, width).decode(), [font_roboto.Roboto]
    return resvg_py.svg_to_bytes(svg, width=_PIXELS, font_files=fonts)
