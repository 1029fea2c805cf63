"""A parsed text: runs in one style each, which know where they were typed."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple

LINK_END = "</a>"


class Tag(NamedTuple):
    opening: str
    closing: str


class Overlay(NamedTuple):
    """An element around a span. It is closed and opened again where it crosses a block's edge."""

    start: int
    end: int
    element: str
    style: str = ""
    anchor: str = ""

    @property
    def closing(self) -> str:
        return f"</{self.element}>"


Layers = tuple[Overlay | Tag, ...]
"""The elements that stand open around a run, outermost first."""


# A venue has millions of these, and a frozen one takes three times as long to make.
@dataclass(slots=True)
class Run:
    start: int
    end: int
    tags: Layers
    blocks: str
    """The HTML that closes and opens blocks between the last run and this one."""
    html: str = ""
    """Set where the run can't be cut, such as a formula. Otherwise it is shown as it was typed."""


class ParsedText(NamedTuple):
    runs: list[Run]
    ending: str
    """The HTML that closes the last blocks."""


def as_html(text: str) -> str:
    """For the content of an element, and not for an attribute."""
    return escape(text, quote=False)
