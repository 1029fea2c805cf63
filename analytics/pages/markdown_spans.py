"""The pieces of a user's text for `markdown.py`: styled runs, TeX formulas and bare links."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import accumulate
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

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
    """A stretch of text with the same tags around it."""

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
    """Escape text for the content of an element. It is not safe in an attribute."""
    return escape(text, quote=False)


# The converter recurses, and a few thousand nested groups would crash the whole process.
_LONGEST = 2_000
_MOST_COMMANDS = 150
_DEEPEST = 24
_TOKEN = re.compile(r"\\.|[{}]")
_NESTING = {"{": 1, "}": -1}
# A few short definitions can expand to gigabytes.
_DEFINITION = re.compile(r"\\(?:[a-z]*command|[a-z]?def|let|Declare[A-Za-z]+)(?![A-Za-z])")

# An inline formula ends with its paragraph, list item or table row.
_LINE_GOES_ON = r"\n(?![ \t\r]{0,8}(?:[\n|#]|[-*+] |\d+\. ))"
_FORMULA = re.compile(
    rf"""
      \$\$ (?P<display> (?:[^$\\]++|\\.)++ ) \$\$
    | \$ (?P<dollars> (?:[^$\\\n]++|\\.|{_LINE_GOES_ON})++ ) \$
    | \\\\?\( (?P<round> (?:[^\\\n]|\\(?!\\?[()]).|{_LINE_GOES_ON})++ ) \\\\?\)
    | \\\\?\[ (?P<square> (?:[^\\]|\\(?!\\?[\[\]]).)++ ) \\\\?\]
    | \\begin\{{ (?P<environment> (?:equation|align|gather|multline|eqnarray)\*? ) \}}
      (?:[^\\]|\\(?!(?:begin|end)\{{(?P=environment)\}}).)*+ \\end\{{(?P=environment)\}}
    | \\[$\\]
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGN_OF_TEX = re.compile(r"[\\^_={<>]")
_ONE_SYMBOL = re.compile(r"\s*[^\W\d]\w{0,2}\s*")
_WORDS = re.compile(r"(?: [A-Za-z]{2,30},?){4} ")
_QUOTED_LINE = re.compile(r"\n> ")
# OpenReview reads Markdown first, so writers protect their TeX from it: \\{, \_ and \\\\.
_PROTECTED = re.compile(r"\\(\\)\\(\\)|\\(\\[{}|,;!%#_]|[_*<>^])|(\\\\)")
_DOUBLED = re.compile(r"\\(\\[A-Za-z])")
# MathJax, which OpenReview uses, takes these where the converter doesn't.
_RESPELLINGS = (
    (re.compile(r"\\(?:tiny|small|footnotesize|normalsize|[lL]arge)(?![A-Za-z])"), " "),
    (re.compile(r"(\\(?!operatorname|hspace|tag)[A-Za-z]+)\*"), r"\1 *"),
    (re.compile(r"\{(?:split|eqnarray\*?)\}"), "{aligned}"),
)
_MACROS = {
    "mathbbm": r"\mathbb{#1}",
    "mathds": r"\mathbb{#1}",
    "mbox": r"\text{#1}",
    "textemdash": r"\text{—}",
    "textgreater": ">",
    "textless": "<",
    "textnormal": r"\text{#1}",
    "textsc": r"\text{#1}",
    "textup": r"\text{#1}",
}
_CONVERTER = LatexToMathML(macros=_MACROS, allow_unreliable_rendering=True, fancy_error=False)
_TAG = re.compile(r"<[^<>]+ (?:style|id|href)=[^<>]+>")
_UNWANTED_ATTRIBUTE = re.compile(r' (?:style|id|href)="([^"]*)"')
_ALIGNMENT = re.compile(r"text-align: ?(left|right)")


class Formula(NamedTuple):
    start: int
    end: int
    tex: str
    is_displayed: bool


def find_formulas(text: str) -> Iterator[Formula]:
    position = 0
    while found := _FORMULA.search(text, position):
        position, kind = found.end(), found.lastgroup
        if kind is None:
            continue  # An escaped dollar or backslash.
        tex = found[0] if kind == "environment" else found[kind]
        if kind == "dollars" and _is_prose(tex, text[position : position + 1]):
            position -= 1  # The second dollar may open a real formula.
        # Markdown's writers also escape plain brackets, as in \[1\].
        elif kind != "square" or _SIGN_OF_TEX.search(tex):
            yield Formula(*found.span(), tex, is_displayed=kind not in ("dollars", "round"))


def as_mathml(formula: Formula) -> str | None:
    """Convert a formula to MathML, or return None if its TeX is broken or too large."""
    return _converted(formula.tex, formula.is_displayed) if len(formula.tex) <= _LONGEST else None


def _is_safe(tex: str) -> bool:
    if tex.count("\\") > _MOST_COMMANDS or _DEFINITION.search(tex):
        return False
    return tex.count("{") <= _DEEPEST or _depth(tex) <= _DEEPEST


def _depth(tex: str) -> int:
    return max(accumulate(_NESTING.get(token, 0) for token in _TOKEN.findall(tex)))


def _is_prose(between: str, following: str) -> bool:
    """Tell whether two dollar signs enclose prose, as in "$5 or $10" or "cost ($) and gain ($)"."""
    if "{" not in between and _WORDS.search(between):
        return True
    if _SIGN_OF_TEX.search(between) or _ONE_SYMBOL.fullmatch(between):
        return False
    is_lopsided = between[0].isspace() != between[-1].isspace()
    return is_lopsided or between[0] in ")/" or "| " in between or following.isdigit()


@lru_cache(maxsize=4096)
def _converted(tex: str, is_displayed: bool) -> str | None:
    tex = _QUOTED_LINE.sub("\n", tex)
    unprotected = _PROTECTED.sub(lambda found: "".join(found.groups("")), tex)
    if r"\begin" not in tex:
        unprotected = _DOUBLED.sub(r"\1", unprotected)
    for pattern, replacement in _RESPELLINGS:
        unprotected = pattern.sub(replacement, unprotected)
    for reading in filter(_is_safe, dict.fromkeys((unprotected, tex))):
        with suppress(LatexError):
            mathml = _CONVERTER.convert_with_local_state(reading, displaystyle=is_displayed)
            return _without_attributes(mathml) if _UNWANTED_ATTRIBUTE.search(mathml) else mathml
    return None


def _without_attributes(mathml: str) -> str:
    return _TAG.sub(lambda tag: _UNWANTED_ATTRIBUTE.sub(_as_class, tag[0]), mathml)


def _as_class(attribute: re.Match[str]) -> str:
    """Turn an alignment into a class, and drop other styles and ids, which are unsafe here."""
    alignment = _ALIGNMENT.search(attribute[1])
    return f' class="{alignment[1]}"' if alignment else ""


FILLER = "x"
"""Takes the place of what a parser must not see, so that all offsets still hold."""

# These are hidden from the parser, so they stay the characters that they are. A pattern that
# begins with one set of characters is searched for several times faster than one with branches.
_LITERAL = re.compile(
    r"""
    [<(:~*\0\ud800-\udfff] (?:
        (?<=<)(?!https?://)         # Raw HTML.
      | (?<=\]\()(?!https?://)      # A link of another kind, or f[i](x).
      | (?<=\]:)                    # "[1]: Title" would vanish as a link's definition.
      | (?<=~)(?<!~~)(?!~)          # "~5%".
      | (?<=[^\W_]\*)(?=[^\W_])     # "3*3*64".
      | (?<=[^\W_]\*)\*(?=\d)       # "x**2".
      | (?<=[\0\ud800-\udfff])
    )
    """,
    re.VERBOSE,
)
# "** Summary **" and "**Note:**text" are meant as bold, though CommonMark doesn't take them so.
_LOOSE_BOLD = re.compile(r"\*\*(?<!\S\*\*)((?:[^*\n|]++|\*(?!\*))++)\*\*")
_WORD = re.compile(r"\w")
_LITERAL_IN_A_LINE = re.compile(r"[_\[<&]")
_WHITESPACE = re.compile(r"\s")


def masked(text: str) -> str:
    """Return the copy of a text that the Markdown parser sees. Every character keeps its place."""
    return _LOOSE_BOLD.sub(_tightened, _LITERAL.sub(_hidden, text))


def masked_line(text: str) -> str:
    """Mask a title: also its line ends, links and entities, and names such as "__init__"."""
    return _WHITESPACE.sub(" ", _LITERAL_IN_A_LINE.sub(_hidden, masked(text)))


def filled(text: str, spans: list[tuple[int, int]], filler: str = FILLER) -> str:
    """Overwrite the spans with a filler, keeping the text's length."""
    parts: list[str] = []
    position = 0
    for start, end in spans:
        parts += text[position:start], filler * (end - start)
        position = end
    return "".join(parts) + text[position:]


def _hidden(found: re.Match[str]) -> str:
    return "%" * len(found[0])


def _tightened(bold: re.Match[str]) -> str:
    words = bold[1]
    if words[0] == " " and _WORD.search(words):
        words = FILLER + words[1:]
    if words[-1] in " :.":
        words = words[:-1] + FILLER
    return f"**{words}**"


_ELEMENTS = {"textbf": "strong", "textit": "em", "emph": "em", "texttt": "code", "underline": "u"}
_STYLED = re.compile(rf"\\({'|'.join(_ELEMENTS)})\{{([^{{}}\\$\n]+)\}}")
_ADDRESS = re.compile(r"https?://(?:[^\s<>()\[\]{}*|`\"“”\\]|\([^\s<>()]*+\))++")
_URL = "\\url{"


class ProtectedSpan(NamedTuple):
    """A formula or other span that must not be read as Markdown."""

    start: int
    end: int
    html: str
    address: str = ""


def find_protected_spans(text: str, code: list[tuple[int, int]]) -> list[ProtectedSpan]:
    """Find them in order, outside the spans of `code`. Of two that overlap, the first stays."""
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
