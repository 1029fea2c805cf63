"""Formats the analysis's numbers, and draws the axes, marks and labels of its SVG charts.

All styling is by attributes, since the pages' content security policy forbids inline styles.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from ..studies.results import Cell, Estimate, Withheld, as_estimate

_MOST_DIGITS = 3


def in_table(cell: Cell) -> tuple[str, str]:
    """Format a cell as its value, and its interval if it has one."""
    match cell:
        case str():
            return cell, ""
        case int(count):
            return f"{count:,}", ""
        case Withheld():
            return "withheld", ""
    estimate = as_estimate(cell)
    if estimate is None:
        return "too few", ""
    value, *interval = _numerals(estimate)
    return value, " to ".join(interval) if len(set(interval)) > 1 else ""


def numeral(number: float, digits: int, percent: bool = False) -> str:
    """Format a number with a true minus sign, and never as minus zero."""
    text = f"{round(number, digits) + 0.0:,.{digits}f}".replace("-", "−")
    return f"{text}%" if percent else text


def _numerals(estimate: Estimate) -> list[str]:
    """Format an estimate and its interval, with fewer decimals the wider the interval is."""
    factor = 100 if estimate.percent else 1
    numbers = [factor * n for n in (estimate.value, estimate.low, estimate.high) if n is not None]
    reach = (numbers[2] - numbers[1]) / 6 if len(numbers) > 1 else abs(numbers[0]) / 10
    most = 1 if estimate.percent else _MOST_DIGITS
    deserved = min(max(-floor(log10(max(reach, 1e-9))), 0), most)
    exact = (d for d in range(deserved) if all(abs(round(n, d) - n) < 1e-9 for n in numbers))
    digits = next(exact, deserved)
    return [numeral(number, digits, estimate.percent) for number in numbers]


WIDTH, PHONE_WIDTH = 640, 340
LINE_HEIGHT = 13
INK, GREY, GRID_GREY = "#1d2430", "#576171", "#e3e6eb"

_MARGIN = 16
_TYPEFACES = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"
# In pixels, for Helvetica and its like. The usual width is that of a digit or a small letter.
_USUAL_WIDTH = 6.8
_WIDTHS = dict.fromkeys(" .,:;'’!|ijlftI/", 3.4) | dict.fromkeys("r()-“”", 4.1)
_WIDTHS |= dict.fromkeys("mwM%", 10.7) | dict.fromkeys("W@…", 12.2)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class SeriesStyle:
    """How a series is drawn. Series differ in shape too, for those who can't tell the colours."""

    colour: str
    fill: str
    dashes: str
    marker: str
    """The marker's shape, as an SVG path relative to its centre."""


STYLES = (
    SeriesStyle("#1f5a99", "#1f5a99", "none", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    SeriesStyle("#9a3f08", "#fdeedf", "5 3", "m-3.5-3.5h7v7h-7z"),
    SeriesStyle("#576171", "#ffffff", "2 2", "m0-4.5l4.5 8h-9z"),
)
WITHHELD_STYLE = SeriesStyle("#d3d7de", "#d3d7de", "none", "m-5-5h10v10h-10z")


@dataclass(frozen=True, slots=True)
class Axis:
    """Turns a value into a position, from `start` at the first tick to `end` at the last."""

    ticks: list[tuple[float, str]]
    start: float
    end: float

    @classmethod
    def around(
        cls, values: list[float], start: float, end: float, percent: bool, steps: int
    ) -> "Axis":
        """Make an axis with round ticks that holds the values, in about `steps` steps or fewer."""
        low, high = min(values), max(values)
        span = high - low or abs(high) or 1
        unit = 10.0 ** floor(log10(span / steps))
        step = next(unit * size for size in (1, 2, 5, 10, 20) if span / (unit * size) <= steps)
        first = floor(low / step + 1e-9)
        last = max(ceil(high / step - 1e-9), first + 1)
        factor = 100 if percent else 1
        digits = max(-floor(log10(step * factor) + 1e-9), 0)
        ticks = [step * index for index in range(first, last + 1)]
        return cls([(t, numeral(t * factor, digits, percent)) for t in ticks], start, end)

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0][0], self.ticks[-1][0]
        return self.start + (self.end - self.start) * (value - low) / (high - low)


class Canvas:
    """An SVG drawing, made from the top down. `height` is how far down it has come."""

    def __init__(self, description: str, width: float) -> None:
        self.width, self.height = width, 0.0
        label = _NOT_IN_XML.sub(" ", description)
        self._root = Element("svg", {"role": "img", "aria-label": label, "font-size": "12"})

    def add(self, tag: str, **attributes: float | str) -> Element:
        """Add an SVG element. An underscore in an attribute's name stands for a hyphen."""
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        return SubElement(self._root, tag, written)

    def text(
        self,
        x: float,
        y: float,
        words: str,
        anchor: str = "middle",
        fill: str = INK,
        **attributes: float | str,
    ) -> None:
        """Write words, centred vertically on `y`."""
        element = self.add("text", x=x, y=y + 4, text_anchor=anchor, fill=fill, **attributes)
        element.text = _NOT_IN_XML.sub(" ", words)

    def block(
        self, x: float, top: float, lines: Sequence[str], anchor: str = "middle", fill: str = INK
    ) -> None:
        """Write lines of text under each other, the first centred on `top`."""
        for index, line in enumerate(lines):
            self.text(x, top + LINE_HEIGHT * index, line, anchor, fill)

    def caption(self, words: str, anchor: str = "middle", left: float = 0, gap: float = 0) -> None:
        """Write words in grey, `gap` below what is drawn so far, and to the right of `left`."""
        lines = wrapped(words, self.width - left, 4)
        x = left if anchor == "start" else (left + self.width) / 2
        self.block(x, self.height + gap + LINE_HEIGHT / 2, lines, anchor, GREY)
        self.height += gap + LINE_HEIGHT * len(lines)

    def line(
        self, points: Iterable[tuple[float, float]], colour: str, dashes: str = "none"
    ) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        stroke = {"fill": "none", "stroke": colour, "stroke_dasharray": dashes}
        self.add("polyline", points=path, stroke_width=1 if colour == GRID_GREY else 1.4, **stroke)

    def marker(self, x: float, y: float, style: SeriesStyle) -> None:
        path = f"M{x:.1f} {y:.1f}{style.marker}"
        self.add("path", d=path, fill=style.fill, stroke=style.colour, stroke_width=1.4)

    def bar(self, x: float, y: float, width: float, height: float, style: SeriesStyle) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, fill=style.fill, stroke=style.colour)

    def legend(
        self, names: Sequence[str], as_bars: bool = False, styles: Sequence[SeriesStyle] = STYLES
    ) -> None:
        """Draw the legend at the top, on as many lines as it needs."""
        x, y = 0.0, 8.0
        for name, style in zip(names, styles, strict=False):
            (words,) = wrapped(name, self.width - 20, 1)
            if x and x + 18 + text_width(words) > self.width:
                x, y = 0, y + LINE_HEIGHT + 3
            if as_bars:
                self.bar(x + 1, y - 5, 10, 10, style)
            else:
                self.marker(x + 6, y, style)
            self.text(x + 16, y, words, "start")
            x += 30 + text_width(words)
        self.height = y + 14 if names else 0

    def for_page(self) -> Markup:
        """Return the drawing as an element of an HTML page."""
        self._root.set("viewBox", f"0 0 {self.width:g} {self.height:g}")
        return Markup(tostring(self._root, encoding="unicode"))

    def as_file(self, top: float) -> bytes:
        """Return the drawing from `top` down as an SVG file, with a white margin and background."""
        box = {"x": -_MARGIN, "y": top - _MARGIN, "width": self.width + 2 * _MARGIN}
        box["height"] = self.height - top + 2 * _MARGIN
        sizes = {name: f"{size:g}" for name, size in box.items()}
        self._root.insert(0, Element("rect", sizes, fill="#ffffff"))
        self._root.attrib |= {
            "xmlns": "http://www.w3.org/2000/svg",
            "viewBox": " ".join(sizes.values()),
            "width": sizes["width"],
            "height": sizes["height"],
            "font-family": _TYPEFACES,
        }
        return f"{tostring(self._root, encoding='unicode')}\n".encode()


def text_width(words: str) -> float:
    """Estimate the width of words, generously, since the reader's typeface is unknown."""
    return sum(map(_letter_width, words))


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 13
    return _WIDTHS.get(letter, 8.8 if letter.isupper() else _USUAL_WIDTH)


def wrapped(label: str, room: float, most_lines: int = 2) -> list[str]:
    """Break a label into lines between words. What is still too long ends in an ellipsis."""
    lines: list[str] = []
    for word in label.split():
        if lines and (len(lines) == most_lines or text_width(f"{lines[-1]} {word}") <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [_shortened(line, room) for line in lines]


def fits(labels: Iterable[str], room: float, most_lines: int) -> bool:
    """Tell whether every label can be wrapped without losing any of it."""
    return all(" ".join(wrapped(one, room, most_lines)).split() == one.split() for one in labels)


def _shortened(line: str, room: float) -> str:
    if text_width(line) <= room:
        return line
    line = line[: int(room / min(_WIDTHS.values()))]
    while line and text_width(f"{line}…") > room:
        line = line.rpartition(" ")[0] or line[:-1]
    return f"{line}…"
