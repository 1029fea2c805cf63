"""Splits review prose into sentences, in one pass and without a model.

Reviews are half prose and half lists, so a line break ends a sentence unless the line was
only wrapped. No pattern here looks further than a few characters, which keeps the time linear.
"""

import re

# A pattern that begins with one set of characters is found about twice as quickly.
_BOUNDARY = re.compile(r"""[.!?。！？\n](?:(?<![.!?])|["'”’)\]*]{0,3}(?=\s))""")
_BOUNDARY_MARKS = ".!?。！？\n"
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.?g|i\.?e|al|cf|vs|viz|resp|approx|w\.?r\.?t|i\.i\.d|s\.t|a\.k\.a|incl|esp"
    r"|figs?|eqn?s?|secs?|sect|tab|thm|lem|prop|def|alg|algo|app|refs?|pp?|pg|vol|proc|dr|prof)"
    r"|(?-i:(?<!\S)[A-Z]))\Z",
    re.IGNORECASE,
)
_LONGEST_ABBREVIATION = 7
_LIST_MARK = re.compile(r"[\s*#(\[-]*[A-Za-z]?\d{0,2}(?:\.\d{1,2})?")
_LONGEST_LIST_MARK = 10
_GOES_ON = re.compile(r"[ \t]{0,8}[a-z](?![.)]\s)")
_ENDS_MID_SENTENCE = re.compile(r"[\w,][ \t\r]{0,3}\Z")
_SHORTEST_WRAPPED_LINE = 40
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without surrounding space. Bare rules are left out."""
    spans = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, start, boundary.start()):
            spans.append(_trimmed(text, start, boundary.end()))
            start = boundary.end()
    spans.append(_trimmed(text, start, len(text)))
    return [span for span in spans if _LETTER_OR_DIGIT.search(text, *span)]


def most_sentences(text: str) -> int:
    """An upper bound on their number, which is far quicker to find than the sentences."""
    return 1 + sum(map(text.count, _BOUNDARY_MARKS))


def _ends_sentence(text: str, start: int, mark: int) -> bool:
    if text[mark] == "\n":
        return not (
            mark - start >= _SHORTEST_WRAPPED_LINE
            and _GOES_ON.match(text, mark + 1)
            and _ENDS_MID_SENTENCE.search(text, mark - 4, mark)
        )
    if text[mark] != ".":
        return True
    if mark - start <= _LONGEST_LIST_MARK and _LIST_MARK.fullmatch(text, start, mark):
        return False
    return not _ABBREVIATION.search(text, max(start, mark - _LONGEST_ABBREVIATION), mark)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    rest = text[start:end].lstrip()
    start = end - len(rest)
    return start, start + len(rest.rstrip())
