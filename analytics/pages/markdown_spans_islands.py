"""The parts of a text that Markdown must leave alone: formulas, TeX's emphasis and bare links."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from .markdown_spans import as_mathml, find_formulas
from .markdown_spans_masking import filled
from .markdown_spans_runs import as_html

_ELEMENTS = {"textbf": "strong", "textit": "em", "emph": "em", "texttt": "code", "underline": "u"}
_STYLED = re.compile(rf"\\({'|'.join(_ELEMENTS)})\{{([^{{}}\\$\n]+)\}}")
_ADDRESS = re.compile(r"https?://(?:[^\s<>()\[\]{}*|`\"“”\\]|\([^\s<>()]*+\))++")
_URL = "\\url{"


class ProtectedSpan(NamedTuple):
    start: int
    end: int
    html: str
    address: str = ""


def find_protected_spans(text: str, code: list[tuple[int, int]]) -> list[ProtectedSpan]:
    """In order, and outside the spans of `code`. Of two that overlap, the first stays."""
    found = list(_addresses(text)) if "://" in text else []
    if "$" in text or "\\" in text:
        found += [*_formulas(text, filled(text, code, "\0")), *_styled_words(text)]
    islands: list[ProtectedSpan] = []
    for island in sorted(found):
        following = bisect_right(code, (island.start, len(text)))
        is_in_code = following > 0 and island.start < code[following - 1][1]
        if not is_in_code and (not islands or island.start >= islands[-1].end):
            islands.append(island)
    return islands


def _addresses(text: str) -> Iterator[ProtectedSpan]:
    for found in _ADDRESS.finditer(text):
        start, address = found.start(), found[0].rstrip(".,;:!?'_")
        if text.endswith(_URL, 0, start) and text.startswith("}", found.end()):
            yield ProtectedSpan(start - len(_URL), found.end() + 1, as_html(found[0]), found[0])
        elif not text.endswith(("](", "<"), 0, start):
            yield ProtectedSpan(start, start + len(address), as_html(address), address)


def _formulas(text: str, without_code: str) -> Iterator[ProtectedSpan]:
    for formula in find_formulas(without_code):
        start, end = formula.start, formula.end
        if "\0" in formula.tex:
            continue
        # Writers set whole headings in $\textbf{…}$, and MathML would not wrap them.
        if styled := _STYLED.fullmatch(formula.tex):
            yield _styled(styled, start, end)
        else:
            yield ProtectedSpan(start, end, as_mathml(formula) or as_html(text[start:end]))


def _styled_words(text: str) -> Iterator[ProtectedSpan]:
    return (_styled(found, *found.span()) for found in _STYLED.finditer(text))


def _styled(found: re.Match[str], start: int, end: int) -> ProtectedSpan:
    element, words = _ELEMENTS[found[1]], found[2]
    return ProtectedSpan(start, end, f"<{element}>{as_html(words)}</{element}>")
