"""Draws a study's table as an SVG chart: dots, bars, curves or a shaded grid.

Each row of the table is a place on one axis, and each charted column is a series. A withheld number
is marked as such, so that nobody takes it for a zero.
"""

from itertools import groupby

import font_roboto
import resvg_py
from markupsafe import Markup

from ..studies.results import Cell, Chart, Estimate, StudyTable, Withheld, as_estimate
from .drawing import (
    GREY,
    GRID_GREY,
    INK,
    LINE_HEIGHT,
    STYLES,
    WIDTH,
    WITHHELD_STYLE,
    Axis,
    Canvas,
    SeriesStyle,
    fits,
    in_table,
    numeral,
    text_width,
    wrapped,
)

_TITLE_SIZE, _TITLE_LINE = 15, 19
_PNG_WIDTH = 1344
# Grids, and horizontal charts: the most of the width that the rows' labels may take.
_GRID_LABELS_SHARE, _ROW_LABELS_SHARE = 0.3, 0.4
_WIDEST_CELL, _CELL_HEIGHT, _BAR_HEIGHT = 100, 28, 12
# Upright charts: the room for the axis's numbers, its height, and the most lines in a label.
_LEFT, _AXIS_HEIGHT, _MOST_LINES = 44, 168, 3
# An axis of counts reaches at least this far, which keeps its ticks whole numbers.
_SHORTEST_AXIS = 5


def has_chart(table: StudyTable) -> bool:
    """Tell whether a table asks for a chart, and has any number to show in it."""
    return table.chart is not None and any(map(as_estimate, _Plot(table, table.chart, WIDTH).cells))


def draw(table: StudyTable, width: float = WIDTH) -> Markup | None:
    """Draw a table's chart as SVG for a page, in a layout that suits the width."""
    return _draw(table, width).for_page() if has_chart(table) else None


def as_svg(table: StudyTable, source: str = "", width: int = WIDTH) -> bytes:
    """Draw a table's chart as a file, with its title above it and its `source` below."""
    canvas = _draw(table, width)
    if source:
        canvas.caption(source, "start", gap=6)
    lines = wrapped(table.title, width * 12 / _TITLE_SIZE)
    top = -_TITLE_LINE * len(lines) - 8
    for index, line in enumerate(lines):
        canvas.text(0, top + _TITLE_LINE * (index + 0.5), line, "start", font_size=_TITLE_SIZE)
    return canvas.as_file(top)


def as_png(table: StudyTable, source: str = "", width: int = WIDTH) -> bytes:
    """Draw a table's chart in a typeface that we install, since a server may have none."""
    svg, fonts = as_svg(table, source, width).decode(), [font_roboto.Roboto]
    return resvg_py.svg_to_bytes(svg, width=_PNG_WIDTH, font_files=fonts)


def _draw(table: StudyTable, width: float) -> Canvas:
    """Draw the chart. An upright one whose labels don't fit under it is turned on its side."""
    assert table.chart
    plot = _Plot(table, table.chart, width)
    match table.chart.kind:
        case "grid":
            _draw_grid(plot)
        case "curves" if _label_step(plot):
            _draw_curves(plot)
        case "bars" if _label_step(plot):
            _draw_vertical_bars(plot)
        case "dots" | "curves":
            _draw_dots(plot)
        case "rows" | "bars":
            _draw_horizontal_bars(plot)
    return plot.canvas


class _Plot:
    """The charted columns of a table, and the canvas for them."""

    def __init__(self, table: StudyTable, chart: Chart, width: float) -> None:
        self.chart, self.row_title = chart, table.columns[0]
        self.labels = [str(row[0]) for row in table.rows]
        # The search skips the labels' column, since a form's question may have the same name.
        names = [name for name in chart.columns if name in table.columns[1:]]
        places = {name: table.columns.index(name, 1) for name in names}
        self.columns = {name: [row[place] for row in table.rows] for name, place in places.items()}
        self.series = {name: own for name, own in self.columns.items() if any(map(_is_drawn, own))}
        self.rows = list(zip(*self.series.values(), strict=True))
        """For each label, its cell in each series."""
        self.cells = [cell for own in self.series.values() for cell in own]
        self.is_in_percent = any(one and one.percent for one in map(as_estimate, self.cells))
        # If only one of several columns has anything to draw, the legend still says which.
        self.legend = list(self.series) if len(chart.columns) > 1 else []
        self.canvas = Canvas(": ".join(filter(None, (table.title, chart.axis))), width)

    def axis(self, start: float, end: float, steps: int, values: list[float] | None) -> Axis:
        """Make an axis that holds zero or the reference, and `values` or else every interval."""
        ends = values or [end for cell in self.cells for end in _interval(cell)]
        reference = self.chart.reference or 0
        return Axis.around([*ends, reference], start, end, self.is_in_percent, steps)


def _interval(cell: Cell) -> tuple[float, ...]:
    """Return the ends of a cell's interval, or nothing if it has no number."""
    if (point := as_estimate(cell)) is None:
        return ()
    if point.low is None or point.high is None:
        return point.value, point.value
    return point.low, point.high


def _value(cell: Cell) -> float:
    """Return a cell's number, or 0 if it has none."""
    return point.value if (point := as_estimate(cell)) else 0


def _is_drawn(cell: Cell) -> bool:
    return isinstance(cell, Withheld) or as_estimate(cell) is not None


def _explain_question_marks(plot: _Plot) -> None:
    """Say in the drawing itself what "?" means, since a chart may be shown without its page."""
    if Withheld() in plot.cells:
        plot.canvas.caption("“?” is withheld.", "start", gap=4)
        plot.canvas.height += 2


def _draw_grid(plot: _Plot) -> None:
    """Draw the table itself, with each cell shaded by the size of its number."""
    canvas, names, labels = plot.canvas, list(plot.columns), plot.labels
    widest = max(map(text_width, (plot.row_title, *labels)))
    left = min(widest, _GRID_LABELS_SHARE * canvas.width) + 8
    width, key = min((canvas.width - left - 1) / len(names), _WIDEST_CELL), {}
    if not fits(names, width - 3, 3) or not fits(labels, left - 8, 2):
        # Letters stand in for names that are too long, and a key below spells them out.
        key = {name: _letters(place) for place, name in enumerate(dict.fromkeys(names + labels))}
        names, labels = [key[name] for name in names], [key[label] for label in labels]
        left = min(left, text_width(plot.row_title) + 8)
        width = min((canvas.width - left - 1) / len(names), _WIDEST_CELL)
    canvas.caption(plot.chart.axis, left=left)
    heads = [wrapped(name, width - 3, 3) for name in names]
    y = canvas.height + 8 + LINE_HEIGHT * max(map(len, heads))
    canvas.block(left - 8, y - 10, wrapped(plot.row_title, left - 8, 1), "end", GREY)
    for column, lines in enumerate(heads):
        canvas.block(left + width * (column + 0.5), y + 3 - LINE_HEIGHT * len(lines), lines)
    largest = max(abs(_value(cell)) for cell in plot.cells) or 1
    size = min(12, 12 * (width - 3) / (max(text_width(_grid_text(c)) for c in plot.cells) or 1))
    for label, *cells in zip(labels, *plot.columns.values(), strict=True):
        _write_beside(canvas, left - 8, y + _CELL_HEIGHT / 2, wrapped(label, left - 8))
        for column, cell in enumerate(cells):
            x, value = left + width * column, _value(cell)
            box = {"x": x, "y": y, "width": width, "height": _CELL_HEIGHT}
            colour, opacity = STYLES[value < 0].colour, (abs(value) / largest) ** 0.5 / 2
            canvas.add("rect", **box, stroke=GRID_GREY, fill=colour, fill_opacity=opacity)
            if text := _grid_text(cell):
                ink = GREY if isinstance(cell, Withheld) else INK
                canvas.text(x + width / 2, y + _CELL_HEIGHT / 2, text, fill=ink, font_size=size)
        y += _CELL_HEIGHT
    canvas.height = y + 4
    for name, letter in key.items():
        canvas.caption(f"{letter}: {name}", "start", gap=2)
    canvas.height += 2
    _explain_question_marks(plot)


def _grid_text(cell: Cell) -> str:
    if isinstance(cell, Withheld):
        return "?"
    if isinstance(cell, Estimate):
        return numeral(cell.value, 2)
    return in_table(cell)[0] if cell else ""


def _letters(place: int) -> str:
    """Name a position as a spreadsheet names its columns: A to Z, and then AA."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _write_beside(canvas: Canvas, right: float, middle: float, lines: list[str]) -> None:
    """Write a row's label to its left, centred on the row."""
    canvas.block(right, middle - LINE_HEIGHT * (len(lines) - 1) / 2, lines, "end")


def _draw_dots(plot: _Plot) -> None:
    """Draw each number as a dot on a horizontal line that spans its interval."""
    canvas, count = plot.canvas, len(plot.series)
    canvas.legend(plot.legend)
    axis, middles = _draw_horizontal_axes(plot, LINE_HEIGHT * count)
    for middle, cells in zip(middles, plot.rows, strict=True):
        for index, (cell, style) in enumerate(zip(cells, STYLES, strict=False)):
            y = middle + LINE_HEIGHT * (index - (count - 1) / 2)
            if point := as_estimate(cell):
                canvas.line([(axis(end), y) for end in _interval(cell)], style.colour)
                canvas.marker(axis(point.value), y, style)
            elif isinstance(cell, Withheld) or (cell is None and count == 1):
                _write_over_grid(canvas, axis.start + 4, y, in_table(cell)[0], style.colour)


def _draw_horizontal_bars(plot: _Plot) -> None:
    """Draw stacked bars, each followed by its numbers."""
    canvas, rows = plot.canvas, plot.rows
    texts = [" + ".join(filter(None, (in_table(cell)[0] for cell in cells))) for cells in rows]
    totals = [sum(map(_value, cells)) for cells in rows]
    values = totals if plot.is_in_percent else [_SHORTEST_AXIS, *totals]
    right = text_width(texts[totals.index(max(totals))]) + 8
    canvas.legend(plot.legend, as_bars=True)
    axis, middles = _draw_horizontal_axes(plot, _BAR_HEIGHT, values, right)
    for y, cells, text in zip(middles, rows, texts, strict=True):
        base = 0.0
        for cell, style in zip(cells, STYLES, strict=False):
            if size := _value(cell):
                canvas.bar(
                    axis(base), y - _BAR_HEIGHT / 2, axis(size) - axis(0), _BAR_HEIGHT, style
                )
                base += size
        x = min(axis(base) + 5, canvas.width - text_width(text))
        _write_over_grid(canvas, x, y, text, GREY)


def _write_over_grid(canvas: Canvas, x: float, y: float, words: str, colour: str) -> None:
    """Write words with a white edge, so that no grid line runs through them."""
    canvas.text(
        x, y, words, "start", colour, stroke="#ffffff", stroke_width=3, paint_order="stroke"
    )


def _draw_horizontal_axes(
    plot: _Plot, row_height: float, values: list[float] | None = None, right: float = 0
) -> tuple[Axis, list[float]]:
    """Draw the grid and the labels, and return the axis and the middle of each row.

    The labels stand beside their rows if they fit, and else above them.
    """
    canvas = plot.canvas
    if plot.chart.kind in ("curves", "bars"):
        # This chart was turned on its side, and its labels need the title that stood under them.
        canvas.caption(plot.row_title, "start")
    room = min(max(map(text_width, plot.labels)), _ROW_LABELS_SHARE * canvas.width)
    is_beside = fits(plot.labels, room, 2)
    start, end = room + 20 if is_beside else 20, canvas.width - max(right, 20)
    axis = plot.axis(start, end, min(max(int((end - start) / 55), 2), 6), values)
    middles: list[float] = []
    y = canvas.height + 2
    for label in plot.labels:
        if is_beside:
            lines = wrapped(label, room)
            pitch = max(row_height + 10, LINE_HEIGHT * len(lines) + 4)
            _write_beside(canvas, room + 6, y + pitch / 2, lines)
        else:
            lines, pitch = wrapped(label, canvas.width, 4), row_height + 6
            canvas.block(0, y + 12, lines, "start")
            y += LINE_HEIGHT * len(lines) + 7
        grid = "".join(f"M{axis(value):.1f} {y:.1f}V{y + pitch:.1f}" for value, _ in axis.ticks)
        # A line between rows shows which marks belong together.
        if len(plot.series) > 1 and middles and is_beside:
            grid += f"M{start:.1f} {y:.1f}H{end:.1f}"
        canvas.add("path", d=grid, stroke=GRID_GREY)
        if (reference := plot.chart.reference) is not None:
            canvas.line([(axis(reference), y), (axis(reference), y + pitch)], GREY, "3 3")
        middles.append(y + pitch / 2)
        y += pitch
    for value, text in axis.ticks:
        canvas.text(axis(value), y + 10, text, fill=GREY)
    canvas.height = y + 21
    left = start - 20 if text_width(plot.chart.axis) < canvas.width - start else 0
    canvas.caption(plot.chart.axis, left=left)
    canvas.height += 3
    return axis, middles


def _draw_curves(plot: _Plot) -> None:
    """Draw each series as dots joined by a line. One that is wholly withheld is only named."""
    canvas, count = plot.canvas, len(plot.series)
    hidden = {name for name, cells in plot.series.items() if not any(map(as_estimate, cells))}
    series = [[] if name in hidden else cells for name, cells in plot.series.items()]
    names = [f"{name} (withheld)" if name in hidden else name for name in plot.legend]
    styles = STYLES[: len(names)]
    if any(isinstance(cell, Withheld) for cells in series for cell in cells):
        names, styles = [*names, "Withheld"], (*styles, WITHHELD_STYLE)
    canvas.legend(names, styles=styles)
    axis, places = _draw_vertical_axes(plot)
    for index, (cells, style) in enumerate(zip(series, STYLES, strict=False)):
        # The series stand a little apart, so that their intervals don't cover each other.
        shift = min(9, _column_width(plot) / count) * (index - (count - 1) / 2)
        points = [(x + shift, cell) for x, cell in zip(places, cells, strict=False)]
        _draw_curve(canvas, axis, points, style)


def _draw_curve(
    canvas: Canvas, axis: Axis, cells: list[tuple[float, Cell]], style: SeriesStyle
) -> None:
    for x, cell in cells:
        if isinstance(cell, Withheld):
            # A grey band covers the whole height, since a mark at one height would read as a value.
            band = f"M{x:.1f} {axis.start:g}V{axis.end:g}"
            canvas.add(
                "path", d=band, stroke=WITHHELD_STYLE.colour, stroke_width=6, stroke_opacity=0.7
            )
        elif ends := _interval(cell):
            canvas.line([(x, axis(end)) for end in ends], style.colour)
    # The line breaks at a gap, since joining across it would suggest the missing value.
    points = ((x, as_estimate(cell)) for x, cell in cells)
    for _, run in groupby(points, key=lambda pair: pair[1] is None):
        known = [(x, axis(point.value)) for x, point in run if point]
        if len(known) > 1:
            canvas.line(known, style.colour, style.dashes)
        for x, y in known:
            canvas.marker(x, y, style)


def _draw_vertical_bars(plot: _Plot) -> None:
    """Draw stacked bars, with a question mark for each part that is withheld."""
    canvas, width = plot.canvas, min(_column_width(plot) * 0.8, 60)
    totals = [sum(map(_value, cells)) for cells in plot.rows]
    canvas.legend(plot.legend, as_bars=True)
    axis, places = _draw_vertical_axes(plot, [_SHORTEST_AXIS, *totals])
    for x, cells in zip(places, plot.rows, strict=True):
        base = 0.0
        for cell, style in zip(cells, STYLES, strict=False):
            if size := _value(cell):
                canvas.bar(x - width / 2, axis(base + size), width, axis(0) - axis(size), style)
                base += size
        withheld = [style for cell, style in zip(cells, STYLES, strict=False) if cell == Withheld()]
        for line, style in enumerate(withheld):
            # On top of a bar, a bare question mark would seem to doubt that bar's height.
            mark = "+?" if base else "?"
            canvas.text(x, axis(base) - 8 - LINE_HEIGHT * line, mark, fill=style.colour)
    _explain_question_marks(plot)


def _column_width(plot: _Plot) -> float:
    return (plot.canvas.width - _LEFT) / len(plot.labels)


def _label_step(plot: _Plot) -> int:
    """Return n, where every nth label fits under an upright chart, or 0. Only bars skip labels."""
    steps, width = range(1, 4 if plot.chart.kind == "bars" else 2), _column_width(plot)
    return next((n for n in steps if fits(plot.labels, n * width - 3, _MOST_LINES)), 0)


def _draw_vertical_axes(plot: _Plot, values: list[float] | None = None) -> tuple[Axis, list[float]]:
    """Draw an upright chart's grid and labels. Return the axis, and the middle of each column."""
    canvas, width, step = plot.canvas, _column_width(plot), _label_step(plot)
    canvas.caption(plot.chart.axis, "start")
    bottom = canvas.height + 16 + _AXIS_HEIGHT
    axis = plot.axis(bottom, bottom - _AXIS_HEIGHT, 6, values)
    for value, text in axis.ticks:
        canvas.line([(_LEFT, axis(value)), (canvas.width, axis(value))], GRID_GREY)
        canvas.text(_LEFT - 6, axis(value), text, "end", GREY)
    places = [_LEFT + width * (row + 0.5) for row in range(len(plot.labels))]
    labels = [wrapped(label, step * width - 3, _MOST_LINES) for label in plot.labels[::step]]
    for x, lines in zip(places[::step], labels, strict=True):
        rightmost = canvas.width - max(map(text_width, lines), default=0) / 2
        canvas.block(min(x, rightmost), bottom + 12, lines)
    canvas.height = bottom + 11 + LINE_HEIGHT * max(map(len, labels))
    canvas.caption(plot.row_title, left=_LEFT)
    canvas.height += 3
    return axis, places
