"""Finds TeX by the delimiters that OpenReview knows, and turns it into MathML."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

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
    """None for TeX that is broken or too large."""
    return _converted(formula.tex, formula.is_displayed) if len(formula.tex) <= _LONGEST else None


def _is_safe(tex: str) -> bool:
    if tex.count("\\") > _MOST_COMMANDS or _DEFINITION.search(tex):
        return False
    return tex.count("{") <= _DEEPEST or _depth(tex) <= _DEEPEST


def _depth(tex: str) -> int:
    return max(accumulate(_NESTING.get(token, 0) for token in _TOKEN.findall(tex)))


def _is_prose(between: str, following: str) -> bool:
    """As in "$5 or $10" and "cost ($) and gain ($)", or after a dollar that was never closed."""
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
    """The service forbids inline styles, and a writer's labels must not become the page's ids."""
    alignment = _ALIGNMENT.search(attribute[1])
    return f' class="{alignment[1]}"' if alignment else ""
