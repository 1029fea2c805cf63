"""Writes a text, or a quotation from it, as HTML, with marks laid over spans of what was typed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from .parsing import Run, Tag, Token, is_link, parse

_MARKUP = re.compile(r"[$\\*`~]")
# Bold may begin or end outside a fragment. Within a word the stars are a power, as in "x**2".
_LONE_STARS = re.compile(r"(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?!\w)")
_ENDS_OF_CELLS = ("</td>", "</th>")


class Overlay(NamedTuple):
    """An element around a span. It is closed and opened again where it crosses a block's edge."""

    start: int
    end: int
    element: str
    style: str = ""
    anchor: str = ""


def prose(text: str, overlays: Sequence[Overlay] = ()) -> Markup:
    """A block. Of two overlays on the same words, the earlier is the outer one."""
    return Markup(f'<div class="prose">{_html(parse(text), overlays)}</div>')


def inline(text: str) -> Markup:
    """A title or a fragment. It has no blocks and no links, so it can stand in a link."""
    return Markup(_html(_line(text), ())) if _MARKUP.search(text) else escape(text)


def plain(text: str) -> str:
    """The same without elements, for a window's title or an attribute."""
    return "".join(run.text for run in _line(text)) if _MARKUP.search(text) else text


def excerpt(text: str, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """A span on one line, styled as in its whole text. A formula is never cut."""
    runs: list[Run] = []
    gap = ""
    for token in parse(text):
        if isinstance(token, str):
            gap = " · " if token in _ENDS_OF_CELLS else gap or " "
        elif token.start >= end:
            break
        elif token.end > start and not _is_lone_star(token, text):
            run = _flattened(token if token.html else _cut(token, start, end))
            if runs and gap:
                runs.append(Run(run.start, run.start, gap, html=gap))
            runs.append(run)
            gap = ""
    return Markup(_html(runs, overlays))


def opening(text: str, length: int) -> Markup:
    """About `length` characters, up to the end of a word."""
    if len(text) <= length:
        return excerpt(text, 0, length)
    return excerpt(text, 0, max(text.rfind(" ", 0, length), length // 2)) + " …"


def _line(text: str) -> list[Run]:
    runs = (token for token in parse(text, is_one_line=True) if isinstance(token, Run))
    return [_flattened(run) for run in runs if not _is_lone_star(run, text)]


def _is_lone_star(run: Run, text: str) -> bool:
    """The parser makes a run of each star that it could not pair."""
    starts = (run.start, max(run.start - 1, 0))
    return run.text == "*" and any(_LONE_STARS.match(text, start) for start in starts)


def _flattened(run: Run) -> Run:
    html = " " if run.html == "<br>" else run.html.replace('<math display="block"', "<math", 1)
    return run._replace(tags=tuple(tag for tag in run.tags if not is_link(tag)), html=html)


def _cut(run: Run, start: int, end: int) -> Run:
    start, end = max(start, run.start), min(end, run.end)
    return Run(start, end, run.text[start - run.start : end - run.start], run.tags)


def _html(tokens: Iterable[Token], overlays: Sequence[Overlay]) -> str:
    parts: list[str] = []
    begun: set[Overlay] = set()
    standing: tuple[Overlay | Tag, ...] = ()
    for wanted, html in _pieces(tokens, overlays):
        if wanted != standing:
            kept = 0
            while kept < min(len(wanted), len(standing)) and wanted[kept] == standing[kept]:
                kept += 1
            parts += [_closing(layer) for layer in reversed(standing[kept:])]
            parts += [_opening(layer, begun) for layer in wanted[kept:]]
            standing = wanted
        parts.append(html)
    return "".join(parts + [_closing(layer) for layer in reversed(standing)])


def _pieces(
    tokens: Iterable[Token], overlays: Sequence[Overlay]
) -> Iterator[tuple[tuple[Overlay | Tag, ...], str]]:
    """Bits of HTML, each with the elements that must stand open around it, outermost first."""
    cuts = sorted({cut for overlay in overlays for cut in (overlay.start, overlay.end)})
    # Those that cover the text just before each cut, and then the text after the last.
    covering: list[tuple[Overlay, ...]] = [()] * (len(cuts) + 1)
    for overlay in overlays:
        for index in range(bisect_right(cuts, overlay.start), bisect_right(cuts, overlay.end)):
            covering[index] += (overlay,)
    for token in tokens:
        if isinstance(token, str):
            yield (), token
            continue
        first, last = bisect_right(cuts, token.start), bisect_left(cuts, token.end)
        if first >= last:
            yield covering[first] + token.tags, token.html or escape(token.text)
        elif token.html:
            touching = dict.fromkeys(one for some in covering[first : last + 1] for one in some)
            yield (*touching, *token.tags), token.html
        else:
            edges = [token.start, *cuts[first:last], token.end]
            for index, layers in enumerate(covering[first : last + 1]):
                yield layers + token.tags, escape(_cut(token, edges[index], edges[index + 1]).text)


def _opening(layer: Overlay | Tag, begun: set[Overlay]) -> str:
    if isinstance(layer, Tag):
        return layer.opening
    if layer in begun:
        attributes = {"class": f"{layer.style} resumed"}
    else:
        attributes = {"class": layer.style, "id": layer.anchor}
        begun.add(layer)
    written = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
    return f"<{layer.element}{written}>"


def _closing(layer: Overlay | Tag) -> str:
    return layer.closing if isinstance(layer, Tag) else f"</{layer.element}>"
