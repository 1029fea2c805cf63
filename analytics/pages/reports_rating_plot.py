"""One review on the venue's scale. Shapes carry the meaning, so the plot reads the same in grey.

It holds only numbers, and as a template it took a sixth of the time of a page that is made again.
"""

from functools import lru_cache

from markupsafe import Markup

from ...core.acceptance_line import AcceptanceLine
from ...core.predictions_readings import TextRating
from ...core.scales import Scale
from ...core.venue import Thread
from ..phrasing import number

_MARGIN, _LENGTH = 14, 312
_MOST_TICKS = 11


def rating_plot(
    scale: Scale, thread: Thread, implied: TextRating | None, line: AcceptanceLine | None
) -> Markup:
    shapes = [_axis(scale)]
    if implied:
        low, high = _x(scale, implied.low), _x(scale, implied.high)
        shapes.append(f'<path class="interval" d="M{low} 14H{high}"/>')
    if line:
        shapes.append(f'<path class="line" d="M{_x(scale, line.mean)} 0V27"/>')
    if thread.change and (earlier := thread.rating_before) is not None:
        shapes.append(f'<circle class="earlier" cx="{_x(scale, earlier)}" cy="14" r="6.5"/>')
    if (given := thread.review.rating) is not None:
        shapes.append(f'<circle class="given" cx="{_x(scale, given)}" cy="14" r="7.5"/>')
    if implied:
        shapes.append(f'<path class="implied" d="M{_x(scale, implied.expected)} 8l6 6-6 6-6-6z"/>')
    frame = 'class="rating-plot" viewBox="0 0 340 40" aria-hidden="true"'
    return Markup(f"<svg {frame}>\n{''.join(shapes)}</svg>\n")


@lru_cache(maxsize=16)
def _axis(scale: Scale) -> str:
    values = scale.values if len(scale.values) <= _MOST_TICKS else (scale.low, scale.high)
    ticks = (f'<text x="{_x(scale, value)}" y="37">{number(value)}</text>' for value in values)
    return f'<path class="axis" d="M{_MARGIN} 14H{_MARGIN + _LENGTH}"/>\n{"".join(ticks)}'


def _x(scale: Scale, value: float) -> float:
    low = scale.low
    return round(_MARGIN + _LENGTH * (min(max(value, low), scale.high) - low) / scale.span, 1)
