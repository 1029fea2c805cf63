"""A table whose cells are shaded by their size."""

from ..studies.results_values import Cell, Estimate, Withheld
from .charts_plot import Plot, size_of
from .drawing import INK, LINE_HEIGHT, LOOKS, RULE, SOFT, fits, text_width, wrapped
from .drawing_statements import in_table, numeral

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
    """A to Z, and then AA, as in a spreadsheet."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
