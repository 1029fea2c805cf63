"""Draws a table as SVG, in a layout that suits the width. Withheld numbers are marked as such."""

from markupsafe import Markup

from ..studies.results import StudyTable
from ..studies.results_values import Withheld
from . import charts, charts_grid, charts_upright
from .charts_plot import Plot
from .drawing import WIDTH, Canvas

_LAYOUTS = {
    "dots": charts.draw_dots,
    "rows": charts.draw_horizontal_bars,
    "curves": charts_upright.draw_curves,
    "bars": charts_upright.draw_vertical_bars,
    "grid": charts_grid.draw_grid,
}
_LAID_DOWN = {"curves": charts.draw_dots, "bars": charts.draw_horizontal_bars}


def has_chart(table: StudyTable) -> bool:
    """It has one, and a number for it."""
    return table.chart is not None and Plot(table, table.chart, WIDTH).has_numbers


def draw(table: StudyTable, width: float = WIDTH) -> Markup | None:
    """For use within a page."""
    if not has_chart(table):
        return None
    canvas, height = lay_out(table, width)
    return canvas.finish(height)


def lay_out(table: StudyTable, width: float) -> tuple[Canvas, float]:
    """The drawing and its height. A chart whose labels don't fit side by side is laid down."""
    assert table.chart
    plot, kind = Plot(table, table.chart, width), table.chart.kind
    is_cramped = kind in _LAID_DOWN and not charts_upright.has_room(plot)
    height = (_LAID_DOWN if is_cramped else _LAYOUTS)[kind](plot)
    # The key is part of the drawing, since a chart may be shown without its page.
    if kind in ("bars", "grid") and not is_cramped and Withheld() in plot.cells:
        height = plot.canvas.caption("“?” is withheld.", height + 4, "start") + 2
    return plot.canvas, height
