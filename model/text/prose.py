"""A review as the models see it: sentences of lower-case words, with its scores hidden."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...core.readings import Unreadable
from .parts import FormText, Start
from .sentences import split_sentences

# Attention is quadratic in a sentence's length, so longer ones are read in pieces.
LONGEST_SENTENCE = 64
FEWEST_WORDS = 20

_WORD = re.compile(r"[^\W\d_]{1,40}(?:['’][a-z]{1,2}\b)?|\d+(?:\.\d+)?|[.,;:!?+-]")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# A rating pasted from the form, such as "Overall score: 6 (weak accept)", and the rest of its line.
# On the line below its label a number must not look like the start of a list.
_PASTED_SCORE = re.compile(
    r"\W{0,6}(?:(?:my|overall|final|updated|initial) ){0,2}"
    r"(?:rating|score|recommendation|(?<=overall )(?:evaluation|merit))(?: ?\([^()]{1,20}\))?"
    r"[*_ ]{0,4}[:=](?:[*_ ]{0,4}[+-]?\d|[*_\s]{1,8}[+-]?\d{1,3}(?![\d.)])).{0,100}",
    re.IGNORECASE,
)
# Common in any English prose, and words in few other languages.
_ENGLISH = frozenset(
    "the and this that with not are be it its for from by have has but would "  # noqa: SIM905
    "should could which how what why of to is more very paper authors results good well".split()
)
_LEAST_ENGLISH_SHARE = 0.08
_NON_LATIN_LETTER = re.compile(r"[^\W\d_A-Za-zÀ-ɏ]")


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    spans: list[tuple[int, int]]
    words: list[list[str]]
    """For each span, and never an empty list. Every number reads as "0"."""
    fields: tuple[Start, ...] = ()

    @classmethod
    def parse(cls, text: str, fields: tuple[Start, ...] = ()) -> "Prose":
        spans, words = [], []
        pasted_until = 0
        for span in split_sentences(text):
            if pasted := _PASTED_SCORE.match(text, span[0]):
                pasted_until = pasted.end()
            if span[1] <= pasted_until:
                continue
            found = _words(text, span)
            if len(found) > LONGEST_SENTENCE:
                pieces = list(_pieces(text, span))
                spans += pieces
                words += [_words(text, piece) for piece in pieces]
            elif found:
                spans.append(span)
                words.append(found)
        return cls(text, spans, words, fields)

    @property
    def form(self) -> FormText:
        return FormText(self.text, self.fields)

    def parts(self) -> NDArray[np.uint8]:
        return self.form.parts_of(self.spans)

    def sentences(self) -> list[str]:
        return [_NUMBER.sub("0", self.text[start:end]) for start, end in self.spans]

    def word_spans(self, sentence: int, most: int | None = None) -> list[tuple[int, int]]:
        words = _WORD.finditer(self.text, *self.spans[sentence])
        return list(map(re.Match.span, islice(words, most)))

    def unreadable(self) -> Unreadable | None:
        if not self.spans:
            return Unreadable.EMPTY
        words = [word for sentence in self.words for word in sentence if word[0].isalpha()]
        if not self.text.isascii():
            foreign_letters = len(_NON_LATIN_LETTER.findall(self.text))
            # One Chinese character says about as much as three Latin letters.
            if 4 * foreign_letters > sum(map(len, words)):
                return Unreadable.NOT_ENGLISH
        if len(words) < FEWEST_WORDS:
            return Unreadable.TOO_SHORT
        if sum(map(_ENGLISH.__contains__, words)) < _LEAST_ENGLISH_SHARE * len(words):
            return Unreadable.NOT_ENGLISH
        return None


def _words(text: str, span: tuple[int, int]) -> list[str]:
    return list(map(_normal, _WORD.findall(text, *span)))


@lru_cache(maxsize=1 << 16)  # Also makes a corpus hold each common word once.
def _normal(word: str) -> str:
    return "0" if word[0].isdecimal() else word.lower().replace("’", "'")


def _pieces(text: str, span: tuple[int, int]) -> Iterator[tuple[int, int]]:
    words = [word.span() for word in _WORD.finditer(text, *span)]
    for first in range(0, len(words), LONGEST_SENTENCE):
        piece = words[first : first + LONGEST_SENTENCE]
        yield piece[0][0], piece[-1][1]
