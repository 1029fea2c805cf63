"""Reads Markdown into runs of text that know where they were typed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import escape
from pyromark import Markdown, Options

from .islands import Island, find_islands
from .masking import FILLER, filled, masked, masked_line

# Past any of these limits a text is shown as it was typed.
_LONGEST = 200_000
_DEEPEST = 24
_MOST_EVENTS = 40_000

_MARKDOWN = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")
_ITEM_NUMBER = re.compile(r"\s*(\d{1,9})[.)]")
_WEB = ("http://", "https://")


class Tag(NamedTuple):
    opening: str
    closing: str


class Run(NamedTuple):
    """Text in one style. `start` and `end` are its place in what was typed."""

    start: int
    end: int
    text: str
    tags: tuple[Tag, ...] = ()
    html: str = ""
    """Set where the run can't be cut, such as a formula. Otherwise `text` is as typed."""


Token = Run | str
"""A string is the HTML that opens or closes a block."""

_LINK_END = "</a>"
_INLINE = {
    "Emphasis": Tag("<em>", "</em>"),
    "Strong": Tag("<strong>", "</strong>"),
    "Strikethrough": Tag("<del>", "</del>"),
}
_BLOCKS = {
    "Paragraph": Tag("<p>", "</p>"),
    # A writer's headings stay out of the page's own outline.
    "Heading": Tag('<p class="heading">', "</p>"),
    "BlockQuote": Tag("<blockquote>", "</blockquote>"),
    "CodeBlock": Tag("<pre>", "</pre>"),
    "Table": Tag('<div class="wide"><table>', "</table></div>"),
    "TableHead": Tag("<thead><tr>", "</tr></thead>"),
    "TableRow": Tag("<tr>", "</tr>"),
}


class _TooComplexError(Exception):
    pass


# A page quotes from the same few texts many times.
@lru_cache(maxsize=64)
def parse(text: str, *, is_one_line: bool = False) -> list[Token]:
    """One line, such as a title, has no blocks or links, whatever it begins with."""
    try:
        return _Parser(text, is_one_line).tokens()
    except _TooComplexError:
        return ['<p class="typed">', Run(0, len(text), text), "</p>"]


class _Parser:
    def __init__(self, text: str, is_one_line: bool) -> None:
        if len(text) > _LONGEST:
            raise _TooComplexError
        self._text, self._is_one_line = text, is_one_line
        self._tokens: list[Token] = []
        # Each open element, and whether it is inline.
        self._open: list[tuple[Tag, bool]] = []
        self._tags: tuple[Tag, ...] = ()
        self._item_numbers: list[int] = []
        self._alignments: tuple[str, ...] = ()
        self._column, self._is_in_head = 0, False
        self._masked = masked_line(text) if is_one_line else masked(text)
        self._islands = find_islands(text, self._code_spans())[::-1]
        self._masked = filled(self._masked, [(i.start, i.end) for i in reversed(self._islands)])

    def tokens(self) -> list[Token]:
        for kind, value, start, end in self._events():
            if kind == "Text":
                self._add_text(value, start, end)
            elif kind == "Start":
                name, detail = (value, None) if isinstance(value, str) else value.popitem()
                self._begin(name, detail, start, end)
            elif kind == "End":
                self._end()
            elif kind == "Code":
                code = self._text[start:end].strip("`")
                self._add_whole(start, end, code, f"<code>{escape(code)}</code>")
            elif kind == "Rule":
                self._tokens.append("<hr>")
            else:
                # Lines stay lines, since many platforms' reviews are plain text.
                self._add_whole(start, end, " ", "<br>")
        return self._tokens

    def _events(self) -> Iterator[tuple[str, Any, int, int]]:
        # After a first word, nothing can open a list or a heading.
        lead = f"{FILLER} " if self._is_one_line else ""
        source = lead + self._masked
        # The parser counts bytes, and everything else characters.
        extra = []
        if not source.isascii():
            extra = [byte.start() for byte in _CONTINUATION_BYTE.finditer(source.encode())]
        # The parser fills up a table's short rows, so a small text can make a vast table.
        most = min(_MOST_EVENTS, 4 * len(source) + 8)
        events: Iterator[tuple[Any, Any]] = _MARKDOWN.events_with_range(source)
        for count, (event, place) in enumerate(events):
            if count > most:
                raise _TooComplexError
            start, end = place["start"], place["end"]
            if extra:
                start, end = start - bisect_left(extra, start), end - bisect_left(extra, end)
            kind, value = (event, "") if isinstance(event, str) else event.popitem()
            if kind == "Text" and start < len(lead):
                value = value[len(lead) - start :]
            yield kind, value, max(start - len(lead), 0), max(end - len(lead), 0)

    def _code_spans(self) -> list[tuple[int, int]]:
        if "`" not in self._masked and "~~~" not in self._masked:
            return []
        return [
            (start, end)
            for kind, value, start, end in self._events()
            if kind == "Code" or (kind == "Start" and _is_fence(value))
        ]

    def _add_text(self, parsed: str, start: int, end: int) -> None:
        if parsed != self._masked[start:end]:  # An entity, such as &amp;.
            self._add_whole(start, end, parsed)
            return
        while self._islands and self._islands[-1].start < end:
            island = self._islands.pop()
            if island.start >= start:
                self._add_typed(start, island.start)
                self._add_island(island)
                start = island.end
        self._add_typed(start, end)

    def _add_typed(self, start: int, end: int) -> None:
        if start < end:
            self._tokens.append(Run(start, end, self._text[start:end], self._tags))

    def _add_whole(self, start: int, end: int, text: str, html: str = "") -> None:
        self._tokens.append(Run(start, end, text, self._tags, html or str(escape(text))))

    def _add_island(self, island: Island) -> None:
        tags = self._tags
        if island.address and not self._is_one_line and not any(map(is_link, tags)):
            tags = (*tags, _link(island.address))
        html = island.html or str(escape(island.text))
        self._tokens.append(Run(island.start, island.end, island.text, tags, html))

    def _begin(self, name: str, detail: Any, start: int, end: int) -> None:
        if len(self._open) >= _DEEPEST:
            raise _TooComplexError
        # An image is never loaded. It becomes a link, which the reader may follow.
        tag = _link(detail["dest_url"]) if name in ("Link", "Image") else _INLINE.get(name)
        if tag:
            self._tags = (*self._tags, tag)
            self._open.append((tag, True))
            if name == "Image":
                self._add_whole(start, start + 1, "[image] ")
        else:
            tag = _BLOCKS.get(name) or self._varying_block(name, detail, start, end)
            self._note_table(name, detail)
            self._tokens.append(tag.opening)
            self._open.append((tag, False))

    def _end(self) -> None:
        tag, is_inline = self._open.pop()
        if is_inline:
            self._tags = self._tags[:-1]
            return
        if tag.closing in ("</ol>", "</ul>"):
            self._item_numbers.pop()
        self._tokens.append(tag.closing)

    def _varying_block(self, name: str, detail: Any, start: int, end: int) -> Tag:
        if name == "List":
            self._item_numbers.append(-1)
            return Tag("<ul>", "</ul>") if detail is None else Tag("<ol>", "</ol>")
        if name == "Item":
            return self._item(start)
        if name == "TableCell":
            return self._cell(is_empty=not self._text[start:end].strip())
        return _BLOCKS["Paragraph"]

    def _item(self, start: int) -> Tag:
        """Answers to points 2 and 5 keep those numbers, while "1. 1. 1." counts on."""
        if (typed := _ITEM_NUMBER.match(self._masked, start)) is None:
            return Tag("<li>", "</li>")
        number = self._item_numbers[-1] = max(int(typed[1]), self._item_numbers[-1] + 1)
        return Tag(f'<li value="{number}">', "</li>")

    def _cell(self, is_empty: bool) -> Tag:
        element = "th" if self._is_in_head and not is_empty else "td"
        alignment = self._alignments[self._column]
        self._column += 1
        style = f' class="{alignment.lower()}"' if alignment in ("Center", "Right") else ""
        return Tag(f"<{element}{style}>", f"</{element}>")

    def _note_table(self, name: str, detail: Any) -> None:
        if name == "Table":
            self._alignments = detail
        elif name in ("TableHead", "TableRow"):
            self._column, self._is_in_head = 0, name == "TableHead"


def is_link(tag: Tag) -> bool:
    return tag.closing == _LINK_END


def _link(address: str) -> Tag:
    if not address.startswith(_WEB):
        return Tag("", "")
    return Tag(f'<a href="{escape(address)}" rel="noreferrer">', _LINK_END)


def _is_fence(block: Any) -> bool:
    return isinstance(block, dict) and isinstance(block.get("CodeBlock"), dict)
