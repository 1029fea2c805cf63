"""Reads Markdown into runs of text that know where they were typed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from markupsafe import escape
from pyromark import Markdown, Options

from .markdown_spans_islands import find_protected_spans
from .markdown_spans_masking import filled, masked, masked_line
from .markdown_spans_runs import LINK_END, Overlay, ParsedText, Run, Tag, as_html

# Past any of these limits a text is shown as it was typed.
_LONGEST = 200_000
_DEEPEST = 24
_MOST_EVENTS = 40_000

_MARKDOWN = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")
_ITEM_NUMBER = re.compile(r"\s*(\d{1,9})[.)]")
_WEB = ("http://", "https://")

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
}


class _TooComplexError(Exception):
    pass


# A page quotes from the same few texts many times.
@lru_cache(maxsize=128)
def parse(text: str, *, is_one_line: bool = False) -> ParsedText:
    """One line, such as a title, has no links, and no blocks if it begins with a word."""
    try:
        return _Parser(text, is_one_line).document()
    except _TooComplexError:
        return ParsedText([Run(0, len(text), (), '<p class="typed">')], "</p>")


class _Parser:
    def __init__(self, text: str, is_one_line: bool) -> None:
        if len(text) > _LONGEST:
            raise _TooComplexError
        self._text, self._is_one_line = text, is_one_line
        self._runs: list[Run] = []
        self._blocks = ""
        # The HTML that closes each open element, or None for an inline one.
        self._open: list[str | None] = []
        self._tags: tuple[Tag, ...] = ()
        self._item_numbers: list[int] = []
        self._alignments: tuple[str, ...] = ()
        self._column, self._is_in_head = 0, False
        self._masked = masked_line(text) if is_one_line else masked(text)
        self._islands = find_protected_spans(text, self._code_spans())[::-1]
        if self._islands:
            self._masked = filled(self._masked, [(i.start, i.end) for i in self._islands[::-1]])

    def document(self) -> ParsedText:
        for event, start, end in self._events():
            if isinstance(event, str):
                self._add_break(event, start, end)
            elif "Text" in event:
                self._add_text(event["Text"], start, end)
            elif "Start" in event:
                self._begin(event["Start"], start, end)
            elif "End" in event:
                self._end()
            elif "Code" in event:
                self._add(start, end, f"<code>{as_html(self._text[start:end].strip('`'))}</code>")
            else:
                self._add(start, end, "<br>")
        return ParsedText(self._runs, self._blocks)

    def _events(self) -> list[tuple[Any, int, int]]:
        source = self._masked
        # The parser fills up a table's short rows, so a small text can make a vast table.
        most = min(_MOST_EVENTS, 4 * len(source) + 8)
        found: Iterator[tuple[Any, Any]] = islice(_MARKDOWN.events_with_range(source), most + 1)
        events = [(event, place["start"], place["end"]) for event, place in found]
        if len(events) > most:
            raise _TooComplexError
        if source.isascii():
            return events
        # The parser counts bytes, and everything else characters.
        extra = [byte.start() for byte in _CONTINUATION_BYTE.finditer(source.encode())]
        return [
            (event, start - bisect_left(extra, start), end - bisect_left(extra, end))
            for event, start, end in events
        ]

    def _code_spans(self) -> list[tuple[int, int]]:
        if "`" not in self._masked and "~~~" not in self._masked:
            return []
        return [(start, end) for event, start, end in self._events() if _is_code(event)]

    def _add(self, start: int, end: int, html: str = "") -> None:
        self._runs.append(Run(start, end, self._tags, self._blocks, html))
        self._blocks = ""

    def _add_break(self, kind: str, start: int, end: int) -> None:
        if kind == "Rule":
            self._blocks += "<hr>"
        else:
            # Lines stay lines, since many platforms' reviews are plain text.
            self._add(start, end, "<br>")

    def _add_text(self, parsed: str, start: int, end: int) -> None:
        if parsed != self._masked[start:end]:  # An entity, such as &amp;.
            self._add(start, end, as_html(parsed))
            return
        while self._islands and self._islands[-1].start < end:
            island = self._islands.pop()
            if island.start > start:
                self._add(start, island.start)
            if island.start >= start:
                self._add(island.start, island.end, island.html)
                if island.address and not self._is_one_line and not any(map(is_link, self._tags)):
                    self._runs[-1].tags += (_link(island.address),)
                start = island.end
        if start < end:
            self._add(start, end)

    def _begin(self, element: Any, start: int, end: int) -> None:
        if len(self._open) >= _DEEPEST:
            raise _TooComplexError
        detail: Any
        name, detail = (element, None) if isinstance(element, str) else element.popitem()
        # An image is never loaded. It becomes a link, which the reader may follow.
        tag = _link(detail["dest_url"]) if name in ("Link", "Image") else _INLINE.get(name)
        if tag:
            self._tags += (tag,)
            self._open.append(None)
            if name == "Image":
                self._add(start, start + 1, "[image] ")
        else:
            opening, closing = _BLOCKS.get(name) or self._varying_block(name, detail, start, end)
            self._blocks += opening
            self._open.append(closing)

    def _end(self) -> None:
        closing = self._open.pop()
        if closing is None:
            self._tags = self._tags[:-1]
            return
        if closing in ("</ol>", "</ul>"):
            self._item_numbers.pop()
        self._blocks += closing

    def _varying_block(self, name: str, detail: Any, start: int, end: int) -> tuple[str, str]:
        if name == "TableCell":
            return self._cell(is_empty=not self._text[start:end].strip())
        if name == "Item":
            return self._item(start)
        if name == "List":
            self._item_numbers.append(-1)
            return ("<ul>", "</ul>") if detail is None else ("<ol>", "</ol>")
        if name in ("TableHead", "TableRow"):
            self._column, self._is_in_head = 0, name == "TableHead"
            return ("<thead><tr>", "</tr></thead>") if self._is_in_head else ("<tr>", "</tr>")
        if name == "Table":
            self._alignments = detail
            return '<div class="wide"><table>', "</table></div>"
        return _BLOCKS["Paragraph"]

    def _item(self, start: int) -> tuple[str, str]:
        """Answers to points 2 and 5 keep those numbers, while "1. 1. 1." counts on."""
        if (typed := _ITEM_NUMBER.match(self._masked, start)) is None:
            return "<li>", "</li>"
        number = self._item_numbers[-1] = max(int(typed[1]), self._item_numbers[-1] + 1)
        return f'<li value="{number}">', "</li>"

    def _cell(self, is_empty: bool) -> tuple[str, str]:
        element = "th" if self._is_in_head and not is_empty else "td"
        alignment = self._alignments[self._column]
        self._column += 1
        style = f' class="{alignment.lower()}"' if alignment in ("Center", "Right") else ""
        return f"<{element}{style}>", f"</{element}>"


def is_link(tag: Overlay | Tag) -> bool:
    return tag.closing == LINK_END


def _link(address: str) -> Tag:
    if not address.startswith(_WEB):
        return Tag("", "")
    return Tag(f'<a href="{escape(address)}" rel="noreferrer">', LINK_END)


def _is_code(event: Any) -> bool:
    """Between backticks or fences. An indented block is seldom meant as code."""
    match event:
        case {"Code": _} | {"Start": {"CodeBlock": dict()}}:
            return True
    return False
