"""Splits review prose into sentences, in one pass and without a model.

Reviews are half prose and half lists, so a line break ends a sentence unless the line was
only wrapped. No pattern here looks further than a few characters, which keeps the time linear.
"""

import re
from functools import lru_cache
from itertools import groupby

_ABBREVIATIONS = (
    "e.g eg i.e ie al cf vs viz resp approx w.r.t w.rt wr.t wrt i.i.d s.t a.k.a incl esp "  # noqa: SIM905
    "fig figs eq eqs eqn eqns sec secs sect tab thm lem prop def alg algo app ref refs p pp pg "
    "vol proc dr prof".split()
)
# A look behind has one width, so there is one for each length of abbreviation.
_AFTER_NO_ABBREVIATION = "".join(
    rf"(?<!\b(?i:{'|'.join(map(re.escape, alike))})\.)"
    for _, alike in groupby(sorted(_ABBREVIATIONS, key=len), len)
)
_AFTER_NO_INITIAL = r"(?<!(?<!\S)[A-Z]\.)"
# A pattern that begins with one set of characters is found about twice as quickly.
_BOUNDARY = re.compile(
    rf"""[.!?。！？\n](?:(?<![.!?])|(?=["'”’)\]*]{{0,3}}\s){_AFTER_NO_ABBREVIATION}"""
    rf"""{_AFTER_NO_INITIAL}["'”’)\]*]{{0,3}})"""
)
_BOUNDARY_MARKS = ".!?。！？\n"
_LIST_MARK = re.compile(r"[\s*#(\[-]*[A-Za-z]?\d{0,2}(?:\.\d{1,2})?")
_LONGEST_LIST_MARK = 10
_GOES_ON = re.compile(r"[ \t]{0,8}[a-z](?![.)]\s)")
_ENDS_MID_SENTENCE = re.compile(r"[\w,][ \t\r]{0,3}\Z")
_SHORTEST_WRAPPED_LINE = 40
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")

# Several models split the same text. This is room for all the texts of a batch of submissions.
_TEXTS_REMEMBERED, _LONGEST_REMEMBERED = 2048, 20_000


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without surrounding space. Bare rules are left out."""
    return list(_remembered(text) if len(text) <= _LONGEST_REMEMBERED else _split(text))


def most_sentences(text: str) -> int:
    """An upper bound on their number, which is far quicker to find than the sentences."""
    return 1 + sum(map(text.count, _BOUNDARY_MARKS))


def _split(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    for end in _ends(text):
        rest = text[start:end].lstrip()
        if rest and (rest[0].isalnum() or _LETTER_OR_DIGIT.search(rest)):
            first = end - len(rest)
            spans.append((first, first + len(rest.rstrip())))
        start = end
    return spans


_remembered = lru_cache(_TEXTS_REMEMBERED)(_split)
forget_sentences = _remembered.cache_clear


def _ends(text: str) -> list[int]:
    """Where each sentence ends, but for the dots of list marks and the breaks of wrapped lines."""
    ends, start = [], 0
    for mark, end in map(re.Match.span, _BOUNDARY.finditer(text)):
        if mark - start <= _LONGEST_LIST_MARK:
            if text[mark] == "." and _LIST_MARK.fullmatch(text, start, mark):
                continue
        elif text[mark] == "\n" and mark - start >= _SHORTEST_WRAPPED_LINE and _wraps(text, mark):
            continue
        ends.append(end)
        start = end
    return [*ends, len(text)]


def _wraps(text: str, line_break: int) -> bool:
    return bool(
        _GOES_ON.match(text, line_break + 1)
        and _ENDS_MID_SENTENCE.search(text, line_break - 4, line_break)
    )
