"""Renders users' Markdown and TeX as safe HTML, in which spans of the typed text can be marked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import unescape
from itertools import chain, islice
from operator import attrgetter
from typing import Any
from unicodedata import normalize

from markupsafe import Markup, escape
from pyromark import Markdown, Options

from .markdown_spans import (
    FILLER,
    LINK_END,
    Layers,
    Overlay,
    ParsedText,
    Run,
    Tag,
    as_html,
    filled,
    find_protected_spans,
    masked,
    masked_line,
)

# Past any of these limits a text is shown as it was typed.
_LONGEST = 200_000
_DEEPEST = 24
_MOST_EVENTS = 40_000

_MARKDOWN = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")
_ITEM_NUMBER = re.compile(r"\s*(\d{1,9})[.)]")
# OpenReview's parser starts a table directly under any line, such as a list item. Ours needs a
# blank line there. This matches the line above such a table.
_ABOVE_A_TABLE = re.compile(
    r"^[ \t]*+[^\s|].*+\n(?=(?= {0,3}\S)[^|\n]*+\|.*+\n(?=[ :-]*+\|)[ |:]*+-[-:| \t]*+\r?$)",
    re.MULTILINE,
)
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


Event = tuple[Any, int, int]
"""What the parser found, with its start and end."""


class _TooComplexError(Exception):
    pass


# A page quotes from the same few texts many times.
@lru_cache(maxsize=128)
def parse(text: str, *, is_one_line: bool = False) -> ParsedText:
    """Parse Markdown and TeX into runs of text, each with the tags around it."""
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

    def _events(self) -> list[Event]:
        source, inserted = _with_tables_set_apart(self._masked)
        # The parser fills up a table's short rows, so a small text can make a vast table.
        most = min(_MOST_EVENTS, 4 * len(source) + 8)
        found: Iterator[tuple[Any, Any]] = islice(_MARKDOWN.events_with_range(source), most + 1)
        events = [(event, place["start"], place["end"]) for event, place in found]
        if len(events) > most:
            raise _TooComplexError
        if not source.isascii():
            # The parser counts bytes, and everything else characters.
            extra = [byte.start() for byte in _CONTINUATION_BYTE.finditer(source.encode())]
            events = _without_positions(events, extra)
        return _without_positions(events, inserted) if inserted else events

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
        """Open a list item. Answers to points 2 and 5 keep their numbers; 1. 1. 1. counts on."""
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


def _with_tables_set_apart(text: str) -> tuple[str, list[int]]:
    """Put a blank line above each table outside code. Also return where the new line ends are."""
    if "|" not in text:
        return text, []
    parts: list[str] = []
    inserted: list[int] = []
    start = counted_to = fences = 0
    for found in _ABOVE_A_TABLE.finditer(text):
        end = found.end()
        fences += text.count("```", counted_to, end) + text.count("~~~", counted_to, end)
        counted_to = end
        if fences % 2 == 0:
            inserted.append(end + len(inserted))
            parts.append(text[start:end])
            start = end
    return "\n".join([*parts, text[start:]]), inserted


def _without_positions(events: list[Event], extra: list[int]) -> list[Event]:
    """Shift the events' spans as if the text had nothing at these positions."""
    return [
        (event, start - bisect_left(extra, start), end - bisect_left(extra, end))
        for event, start, end in events
    ]


def is_link(tag: Overlay | Tag) -> bool:
    return tag.closing == LINK_END


def _link(address: str) -> Tag:
    if not address.startswith(_WEB):
        return Tag("", "")
    return Tag(f'<a href="{escape(address)}" rel="noreferrer">', LINK_END)


def _is_code(event: Any) -> bool:
    """Tell whether it is between backticks or fences. An indented block is seldom meant as code."""
    match event:
        case {"Code": _} | {"Start": {"CodeBlock": dict()}}:
            return True
    return False


_MARKUP = re.compile(r"[$\\*`~]")
# Bold may begin or end outside a fragment. Within a word the stars are a power, as in "x**2".
_LONE_STARS = re.compile(r"(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?!\w)")
_FORMULA = re.compile("<math.*?</math>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")
# After a first word, nothing can open a list or a heading.
_LEAD = f"{FILLER} "
_END = attrgetter("end")


def prose(text: str, overlays: Sequence[Overlay] = ()) -> Markup:
    """Render a text as HTML blocks. Of two overlays on the same words, the earlier is the outer."""
    runs, ending = parse(text)
    return Markup(f'<div class="prose">{_html(text, runs, overlays)}{ending}</div>')


def inline(text: str) -> Markup:
    """Render a title or a fragment without blocks or links, so that it can stand in a link."""
    if not _MARKUP.search(text):
        return escape(text)
    line = _LEAD + text
    runs = _on_one_line(line, parse(line, is_one_line=True).runs, len(_LEAD), len(line))
    return Markup(_html(line, runs, ()))


def plain(text: str) -> str:
    """Return a title without any markup, for a window's title or an attribute."""
    if not _MARKUP.search(text):
        return text
    return unescape(_TAG.sub("", _FORMULA.sub(_in_plain_letters, inline(text))))


def excerpt(text: str, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """Render a span on one line, styled as in its whole text. A formula is never cut."""
    return Markup(_html(text, _on_one_line(text, parse(text).runs, start, end), overlays))


def opening(text: str, length: int) -> Markup:
    """Render about the first `length` characters, up to the end of a word."""
    if len(text) <= length:
        return excerpt(text, 0, length)
    return Markup(f"{excerpt(text, 0, max(text.rfind(' ', 0, length), length // 2))} …")


def _in_plain_letters(formula: re.Match[str]) -> str:
    return as_html(normalize("NFKC", unescape(_TAG.sub("", formula[0]))))


def _on_one_line(text: str, runs: list[Run], start: int, end: int) -> list[Run]:
    """Return a span's runs without links, and with a space wherever a block begins or ends."""
    line: list[Run] = []
    blocks = ""
    for run in islice(runs, bisect_right(runs, start, key=_END), None):
        if run.start >= end:
            break
        blocks += run.blocks
        if run.end - run.start == 1 and _is_lone_star(text, run):
            continue
        if line and blocks:
            gap = " · " if "</td>" in blocks or "</th>" in blocks else " "
            line.append(Run(run.start, run.start, (), "", gap))
        blocks = ""
        tags = run.tags and tuple([tag for tag in run.tags if not is_link(tag)])
        if run.html:
            line.append(Run(run.start, run.end, tags, "", _unbroken(run.html)))
        else:
            line.append(Run(max(start, run.start), min(end, run.end), tags, ""))
    return line


def _is_lone_star(text: str, run: Run) -> bool:
    """Tell whether a run is a star that the parser could not pair."""
    starts = (run.start, max(run.start - 1, 0))
    return text[run.start] == "*" and any(_LONE_STARS.match(text, start) for start in starts)


def _unbroken(html: str) -> str:
    return " " if html == "<br>" else html.replace('<math display="block"', "<math", 1)


def _html(text: str, runs: Iterable[Run], overlays: Sequence[Overlay]) -> str:
    parts: list[str] = []
    begun: set[Overlay] = set()
    standing: Layers = ()
    for run in _laid_over(runs, overlays) if overlays else runs:
        wanted = run.tags
        while standing and (run.blocks or standing != wanted[: len(standing)]):
            parts.append(standing[-1].closing)
            standing = standing[:-1]
        parts.append(run.blocks)
        if standing != wanted:
            for layer in wanted[len(standing) :]:
                parts.append(layer.opening if isinstance(layer, Tag) else _opening(layer, begun))
            standing = wanted
        parts.append(run.html or as_html(text[run.start : run.end]))
    if standing:
        parts += [layer.closing for layer in reversed(standing)]
    return "".join(parts)


def _laid_over(runs: Iterable[Run], overlays: Sequence[Overlay]) -> Iterator[Run]:
    """Cut the runs at the overlays' edges, and put the overlays around their own tags."""
    cuts = sorted({cut for overlay in overlays for cut in (overlay.start, overlay.end)})
    # Those that cover the text just before each cut, and then the text after the last.
    covering: list[Layers] = [()] * (len(cuts) + 1)
    for overlay in overlays:
        for index in range(bisect_right(cuts, overlay.start), bisect_right(cuts, overlay.end)):
            covering[index] += (overlay,)
    for run in runs:
        start, blocks = run.start, run.blocks
        first, last = bisect_right(cuts, start), bisect_left(cuts, run.end)
        if first >= last:
            layers = covering[first]
        elif run.html:
            layers = tuple(dict.fromkeys(chain(*covering[first : last + 1])))
        else:
            for index in range(first, last):
                yield Run(start, cuts[index], covering[index] + run.tags, blocks)
                start, blocks = cuts[index], ""
            layers = covering[last]
        yield Run(start, run.end, layers + run.tags, blocks, run.html)


def _opening(overlay: Overlay, begun: set[Overlay]) -> str:
    if overlay in begun:
        return f'<{overlay.element} class="{overlay.style} resumed">'
    begun.add(overlay)
    style = overlay.style and f' class="{overlay.style}"'
    anchor = overlay.anchor and f' id="{overlay.anchor}"'
    return f"<{overlay.element}{style}{anchor}>"
