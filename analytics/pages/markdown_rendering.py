"""Writes a text, or a quotation from it, as HTML, with marks laid over spans of what was typed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import chain, islice
from operator import attrgetter
from unicodedata import normalize

from markupsafe import Markup, escape

from .markdown import is_link, parse
from .markdown_spans_masking import FILLER
from .markdown_spans_runs import Layers, Overlay, Run, Tag, as_html

_MARKUP = re.compile(r"[$\\*`~]")
# Bold may begin or end outside a fragment. Within a word the stars are a power, as in "x**2".
_LONE_STARS = re.compile(r"(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?!\w)")
_FORMULA = re.compile("<math.*?</math>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")
# After a first word, nothing can open a list or a heading.
_LEAD = f"{FILLER} "
_END = attrgetter("end")


def prose(text: str, overlays: Sequence[Overlay] = ()) -> Markup:
    """A block. Of two overlays on the same words, the earlier is the outer one."""
    runs, ending = parse(text)
    return Markup(f'<div class="prose">{_html(text, runs, overlays)}{ending}</div>')


def inline(text: str) -> Markup:
    """A title or a fragment. It has no blocks and no links, so it can stand in a link."""
    if not _MARKUP.search(text):
        return escape(text)
    line = _LEAD + text
    runs = _on_one_line(line, parse(line, is_one_line=True).runs, len(_LEAD), len(line))
    return Markup(_html(line, runs, ()))


def plain(text: str) -> str:
    """The same without elements, for a window's title or an attribute."""
    if not _MARKUP.search(text):
        return text
    return unescape(_TAG.sub("", _FORMULA.sub(_in_plain_letters, inline(text))))


def excerpt(text: str, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """A span on one line, styled as in its whole text. A formula is never cut."""
    return Markup(_html(text, _on_one_line(text, parse(text).runs, start, end), overlays))


def opening(text: str, length: int) -> Markup:
    """About `length` characters, up to the end of a word."""
    if len(text) <= length:
        return excerpt(text, 0, length)
    return Markup(f"{excerpt(text, 0, max(text.rfind(' ', 0, length), length // 2))} …")


def _in_plain_letters(formula: re.Match[str]) -> str:
    return as_html(normalize("NFKC", unescape(_TAG.sub("", formula[0]))))


def _on_one_line(text: str, runs: list[Run], start: int, end: int) -> list[Run]:
    """Those of a span, without links, and with a gap in the place of blocks' edges."""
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
    """The parser makes a run of each star that it could not pair."""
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
    """The runs, cut at the overlays' edges, and with the overlays outside their own tags."""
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
