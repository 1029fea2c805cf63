"""Draws a table as SVG, in a layout that suits the width. Withheld numbers are marked as such."""

from markupsafe import Markup

from ..studies.common.results import Table
from ..studies.common.values import MIN_SUPPORT, Between, Rounded, Withheld
from .drawing import WIDTH, Canvas
from .layouts import grid, lying, upright
from .layouts.plot import Plot

_LAYOUTS = {
    "dots": lying.dots,
    "rows": lying.bars,
    "curves": upright.curves,
    "bars": upright.bars,
    "grid": grid.grid,
}
_LAID_DOWN = {"curves": lying.dots, "bars": lying.bars}


def has_chart(table: Table) -> bool:
    """It has one, and a number for it."""
    return table.chart is not None and Plot(table, table.chart, WIDTH).has_numbers


def draw(table: Table, width: float = WIDTH) -> Markup | None:
    """For use within a page."""
    if not has_chart(table):
        return None
    canvas, height = lay_out(table, width)
    return canvas.finish(height)


def lay_out(table: Table, width: float) -> tuple[Canvas, float]:
    """The drawing and its height. A chart whose labels don't fit side by side is laid down."""
    assert table.chart
    plot, kind = Plot(table, table.chart, width), table.chart.kind
    is_cramped = kind in _LAID_DOWN and not upright.has_room(plot)
    height = (_LAID_DOWN if is_cramped else _LAYOUTS)[kind](plot)
    if note := _note_on_disclosure(plot, is_marked=kind in ("bars", "grid") and not is_cramped):
        height = plot.canvas.caption(note, height + 4, "start") + 2
    return plot.canvas, height


def _note_on_disclosure(plot: Plot, *, is_marked: bool) -> str:
    """It is part of the drawing, since a chart may be shown without its page."""
    notes = []
    if any(isinstance(cell, Rounded) for cell in plot.cells):
        notes.append("Counts are rounded to tens.")
    if Withheld(is_count=True) in plot.cells:
        notes.append(f"Counts under {MIN_SUPPORT} are withheld.")
    if is_marked and Withheld(is_count=False) in plot.cells:
        notes.append("“?” is withheld.")
    if any(isinstance(cell, Between) for cell in plot.cells):
        notes.append("A line without a mark is a share of which only the range is given.")
    return " ".join(notes)
