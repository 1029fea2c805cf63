"""The parts of a text that Markdown must leave alone: formulas, TeX's emphasis and bare links."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple
from unicodedata import normalize

from markupsafe import escape

from .formulas import as_mathml, find_formulas
from .masking import filled

_ELEMENTS = {"textbf": "strong", "textit": "em", "emph": "em", "texttt": "code", "underline": "u"}
_STYLED = re.compile(rf"\\({'|'.join(_ELEMENTS)})\{{([^{{}}\\$\n]+)\}}")
_ADDRESS = re.compile(r"https?://(?:[^\s<>()\[\]{}*|`\"“”\\]|\([^\s<>()]*+\))++")
_URL = "\\url{"
_TAG = re.compile(r"<[^>]*>")


class Island(NamedTuple):
    start: int
    end: int
    text: str
    """What it reads as, without markup."""
    html: str = ""
    """Empty where the text is shown as it is."""
    address: str = ""


def find_islands(text: str, code: list[tuple[int, int]]) -> list[Island]:
    """In order, and outside the spans of `code`. Of two that overlap, the first stays."""
    found = list(_addresses(text)) if "://" in text else []
    if "$" in text or "\\" in text:
        found += [*_formulas(text, filled(text, code, "\0")), *_styled_words(text)]
    islands: list[Island] = []
    for island in sorted(found):
        following = bisect_right(code, (island.start, len(text)))
        is_in_code = following > 0 and island.start < code[following - 1][1]
        if not is_in_code and (not islands or island.start >= islands[-1].end):
            islands.append(island)
    return islands


def _addresses(text: str) -> Iterator[Island]:
    for found in _ADDRESS.finditer(text):
        start, address = found.start(), found[0].rstrip(".,;:!?'_")
        if text.endswith(_URL, 0, start) and text.startswith("}", found.end()):
            yield Island(start - len(_URL), found.end() + 1, found[0], address=found[0])
        elif not text.endswith(("](", "<"), 0, start):
            yield Island(start, start + len(address), address, address=address)


def _formulas(text: str, without_code: str) -> Iterator[Island]:
    for formula in find_formulas(without_code):
        start, end = formula.start, formula.end
        if "\0" in formula.tex:
            continue
        # Writers set whole headings in $\textbf{…}$, and MathML would not wrap them.
        if styled := _STYLED.fullmatch(formula.tex):
            yield _styled(styled, start, end)
        elif mathml := as_mathml(formula):
            yield Island(start, end, normalize("NFKC", unescape(_TAG.sub("", mathml))), mathml)
        else:
            yield Island(start, end, text[start:end])


def _styled_words(text: str) -> Iterator[Island]:
    return (_styled(found, *found.span()) for found in _STYLED.finditer(text))


def _styled(found: re.Match[str], start: int, end: int) -> Island:
    element, words = _ELEMENTS[found[1]], found[2]
    return Island(start, end, words, f"<{element}>{escape(words)}</{element}>")
