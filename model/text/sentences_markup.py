"""Tells the authors' own prose from the quotations, tables, formulas and references around it."""

import re
from bisect import bisect_right
from itertools import accumulate, compress

from .sentences import split_sentences

Span = tuple[int, int]

_LABEL_LENGTH = 40
_SHORTEST_SENTENCE = 3
_PROSE_SHARE = 0.6
_ALL_QUOTED = 0.9
# No pattern can match beyond its line or the next delimiter, which keeps the time linear.
_DISPLAY = re.compile(r"```[^`]*```|\$\$[^$]*\$\$")
_REFERENCE = re.compile(r"(?m)^\[\w{0,3}\d\]:? (?=[A-Z\"“].{0,300}\b(?:19|20)\d\d\b).{0,400}$")
_INLINE_FORMULA = re.compile(r"\$[^$]*\$|https?://\S+|\\[a-zA-Z]+")
_TABLE_ROW = re.compile(r"^ {0,8}\||\s\|\s[^|]{0,60}\s\|\s|\s&\s[^&]{0,60}\s&\s")
_LEAD = r"[\s>*_#=\[(-]{0,12}(?:\d{1,2}[.)]\s{0,2}[*_]{0,3})?"
_NUMBER = r"\s?#?[\d.-]{0,5}[a-z]?[*_\])]{0,3}\s?[:.)\]]"
_ANSWER = re.compile(rf"{_LEAD}(?:a|ans|answer|response|reply|our response){_NUMBER}", re.I)
_QUESTION = re.compile(
    rf"{_LEAD}(?:[qw]|c(?=\d)|question|weakness|concern|comment|reviewer|re){_NUMBER}", re.I
)
_WRAPPED = re.compile(
    r"""[\s>•+-]{0,6}(?:\(?\w{1,3}[.):]\s{0,2})?(?:(\*\*|__|\*|_)(?:(?!\1).)++\1|["“][^"“”]+["”])"""
    r"[\s.:?]{0,4}"
)
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha() and byte != ord(" "))


def split_response(text: str) -> tuple[list[Span], list[Span]]:
    """The authors' sentences, and those that are marked as a quotation or a heading."""
    # Blanks of the same length keep every offset.
    if "$$" in text or "```" in text:
        text = _DISPLAY.sub(_blanks, text)
    if "\n[" in text or text.startswith("["):
        text = _REFERENCE.sub(_blanks, text)
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    quoted = [line != "" and _is_quoted(line) for line in lines]
    # Some authors put their answers behind the marks too, and then the marks tell nothing.
    if sum(map(len, compress(lines, quoted))) > _ALL_QUOTED * sum(map(len, lines)):
        quoted = [False] * len(lines)
    own: list[Span] = []
    quotations: list[Span] = []
    answered_line = -1
    for start, end in split_sentences(text):
        line = bisect_right(starts, start) - 1
        sentence = text[start:end]
        if quoted[line] and _ANSWER.match(sentence, 0, _LABEL_LENGTH):
            answered_line = line
        if quoted[line] and line != answered_line:
            quotations.append((start, end))
        elif _is_prose(sentence):
            own.append((start, end))
    return own, quotations


def _blanks(match: re.Match[str]) -> str:
    return "\n" * len(match[0])


def _is_quoted(line: str) -> bool:
    line = line.strip()
    return bool(line) and bool(
        line[0] in ">#" or _QUESTION.match(line, 0, _LABEL_LENGTH) or _WRAPPED.fullmatch(line)
    )


def _is_prose(sentence: str) -> bool:
    if ("|" in sentence or "&" in sentence) and _TABLE_ROW.search(sentence):
        return False
    has_formula = "$" in sentence or "\\" in sentence or "://" in sentence
    plain = _INLINE_FORMULA.sub("", sentence) if has_formula else sentence
    words = plain.encode(errors="replace").translate(None, _NOT_LETTERS)
    letters = len(words) - words.count(b" ")
    visible = len(sentence) - sentence.count(" ")
    # A script without spaces has few words, yet is prose.
    has_words = len(words.split(None, _SHORTEST_SENTENCE - 1)) >= _SHORTEST_SENTENCE
    is_long_enough = has_words or letters > len(plain)
    return is_long_enough and letters >= _PROSE_SHARE * visible
