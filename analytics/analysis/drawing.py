"""The strokes that charts are made of.

All styling is by attributes, which a strict content security policy allows, and series differ in
shape as well as in colour. The XML writer escapes every label.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from .statements import numeral

WIDTH = 640
CHARACTER_WIDTH = 6.3
LINE_HEIGHT = 13
INK, SOFT, RULE = "#1d2430", "#576171", "#e3e6eb"


@dataclass(frozen=True, slots=True)
class Look:
    colour: str
    fill: str
    dashes: str
    marker: str
    """A path around the origin."""


LOOKS = (
    Look("#1f5a99", "#1f5a99", "none", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    Look("#9a3f08", "#fdeedf", "5 3", "m-3.5-3.5h7v7h-7z"),
    Look("#576171", "#ffffff", "2 2", "m0-4.5l4.5 8h-9z"),
)


@dataclass(frozen=True, slots=True)
class Axis:
    """Maps values between two round ends to positions from `start` to `end`."""

    ticks: list[tuple[float, str]]
    start: float
    end: float

    @classmethod
    def around(cls, values: Iterable[float], start: float, end: float, percent: bool) -> "Axis":
        numbers = list(values)
        low, high = min(numbers), max(numbers)
        span = high - low or abs(high) or 1
        unit = 10.0 ** floor(log10(span / 6))
        step = next(unit * size for size in (1, 2, 5, 10, 20) if span / (unit * size) <= 6)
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
    def __init__(self, description: str) -> None:
        self._root = Element("svg", {"role": "img", "aria-label": description, "font-size": "12"})

    def add(self, tag: str, **attributes: float | str) -> Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        return SubElement(self._root, tag, written)

    def text(self, x: float, y: float, words: str, anchor: str = "middle", fill: str = INK) -> None:
        """Centred on `y`."""
        self.add("text", x=x, y=y + 4, text_anchor=anchor, fill=fill).text = words

    def block(self, x: float, top: float, lines: Sequence[str], anchor: str = "middle") -> None:
        for index, line in enumerate(lines):
            self.text(x, top + LINE_HEIGHT * index, line, anchor)

    def line(
        self, points: Iterable[tuple[float, float]], colour: str, dashes: str = "none"
    ) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = {"fill": "none", "stroke": colour, "stroke_dasharray": dashes}
        self.add("polyline", points=path, stroke_width=1 if colour == RULE else 1.4, **style)

    def marker(self, x: float, y: float, look: Look) -> None:
        path = f"M{x:.1f} {y:.1f}{look.marker}"
        self.add("path", d=path, fill=look.fill, stroke=look.colour, stroke_width=1.4)

    def bar(self, x: float, y: float, width: float, height: float, look: Look) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, fill=look.fill, stroke=look.colour)

    def legend(self, names: Sequence[str], as_bars: bool = False) -> None:
        """At the top right."""
        x = WIDTH - sum(30 + CHARACTER_WIDTH * len(name) for name in names)
        for name, look in zip(names, LOOKS, strict=False):
            if as_bars:
                self.bar(x + 5, 5, 10, 10, look)
            else:
                self.marker(x + 10, 10, look)
            self.text(x + 20, 10, name, "start")
            x += 30 + CHARACTER_WIDTH * len(name)

    def finish(self, height: float) -> Markup:
        self._root.set("viewBox", f"0 0 {WIDTH} {height:g}")
        return Markup(tostring(self._root, encoding="unicode"))


def wrapped(label: str, room: float, most_lines: int = 2) -> list[str]:
    width = max(int(room / CHARACTER_WIDTH), 4)
    return textwrap.wrap(label, width, max_lines=most_lines, placeholder="…")
