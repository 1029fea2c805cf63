"""A chart as a file for slides and posts, with its title and its source."""

import font_roboto
import resvg_py

from ..studies.results import StudyTable
from .charts_charts import lay_out
from .drawing import WIDTH, wrapped

_MARGIN = 16
_TITLE_SIZE, _TITLE_LINE = 15, 19
_TYPEFACES = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"
_SHARPNESS = 2
"""Pixels for each unit of the drawing, which makes a PNG about as wide as a slide."""


def as_svg(table: StudyTable, source: str = "") -> bytes:
    canvas, height = lay_out(table, WIDTH)
    if source:
        height = canvas.caption(source, height + 6, "start")
    lines = wrapped(table.title, WIDTH * 12 / _TITLE_SIZE)
    top = -_TITLE_LINE * len(lines) - 8
    for index, line in enumerate(lines):
        canvas.text(0, top + _TITLE_LINE * (index + 0.5), line, "start", font_size=_TITLE_SIZE)
    box = {"x": -_MARGIN, "y": top - _MARGIN, "width": WIDTH + 2 * _MARGIN}
    return canvas.as_file(box | {"height": height - top + 2 * _MARGIN}, _TYPEFACES)


def as_png(table: StudyTable, source: str = "") -> bytes:
    """The typeface comes with the package, since a server may have none."""
    svg, fonts = as_svg(table, source).decode(), [font_roboto.Roboto]
    return resvg_py.svg_to_bytes(svg, zoom=_SHARPNESS, font_files=fonts)
