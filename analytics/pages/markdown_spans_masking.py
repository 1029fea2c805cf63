"""Makes the copy of a text that the Markdown parser sees. Every character keeps its place."""

import re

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
    return _LOOSE_BOLD.sub(_tightened, _LITERAL.sub(_hidden, text))


def masked_line(text: str) -> str:
    """Also without line ends, links and entities, and "__init__" stays a name."""
    return _WHITESPACE.sub(" ", _LITERAL_IN_A_LINE.sub(_hidden, masked(text)))


def filled(text: str, spans: list[tuple[int, int]], filler: str = FILLER) -> str:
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
