"""A review as the models see it: sentences of lower-case words, with its scores hidden."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ...core.predictions_readings import Unreadable
from ..text.sentences import split_sentences
from ..text.sentences_parts import FormText, Start

# Attention is quadratic in a sentence's length, so longer ones are read in pieces.
LONGEST_SENTENCE = 64
FEWEST_WORDS = 20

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
_ENGLISH = tuple(
    "the and this that with not are be it its for from by have has but would "  # noqa: SIM905
    "should could which how what why of to is more very paper authors results good well".split()
)
_LEAST_ENGLISH_SHARE = 0.08
_NON_LATIN_LETTER = re.compile(r"[^\x00-\x7fÀ-ɏ\W\d]")


@dataclass(frozen=True, slots=True, eq=False)
class TokenizedReview:
    text: str
    spans: list[tuple[int, int]]
    lengths: NDArray[np.int64]
    """The words in each span, and never 0."""
    word_bounds: NDArray[np.int32]
    """(words, 2): the start and end of each, for all sentences end to end."""
    word_keys: NDArray[np.int64]
    fields: tuple[Start, ...] = ()

    @classmethod
    def parse(cls, text: str, fields: tuple[Start, ...] = ()) -> "TokenizedReview":
        from .cpu.words import find_words

        sentences = _without_pasted_scores(text)
        bounds, keys, counts = find_words(text, sentences)
        spans, lengths, first = [], [], 0
        for span, count in zip(sentences, counts.tolist(), strict=True):
            if count > LONGEST_SENTENCE:
                for start in range(first, first + count, LONGEST_SENTENCE):
                    end = min(start + LONGEST_SENTENCE, first + count)
                    spans.append((int(bounds[start, 0]), int(bounds[end - 1, 1])))
                    lengths.append(end - start)
            elif count:
                spans.append(span)
                lengths.append(count)
            first += count
        return cls(text, spans, np.array(lengths, dtype=np.int64), bounds, keys, fields)

    @property
    def words(self) -> list[list[str]]:
        """For each span. Every number reads as "0". Reading needs none of these strings."""
        words = [_normal(self.text[start:end]) for start, end in self.word_bounds.tolist()]
        return [words[a:b] for a, b in pairwise(accumulate(self.lengths.tolist(), initial=0))]

    @property
    def form(self) -> FormText:
        return FormText(self.text, self.fields)

    def parts(self) -> NDArray[np.uint8]:
        return self.form.parts_of(self.spans)

    def sentences(self) -> list[str]:
        return [_NUMBER.sub("0", self.text[start:end]) for start, end in self.spans]

    def word_spans(self, sentence: int, most: int | None = None) -> list[tuple[int, int]]:
        bounds = self.word_bounds[self.lengths[:sentence].sum() :][: self.lengths[sentence]]
        return [(start, end) for start, end in bounds[:most].tolist()]

    def unreadable(self) -> Unreadable | None:
        if not self.spans:
            return Unreadable.EMPTY
        starts, ends = self.word_bounds.T
        characters = np.array([self.text]).view("U1")
        alphabetic = np.strings.isalpha(characters[starts])
        if not self.text.isascii():
            foreign_letters = len(_NON_LATIN_LETTER.findall(self.text))
            # One Chinese character says about as much as three Latin letters.
            if 4 * foreign_letters > (ends - starts)[alphabetic].sum():
                return Unreadable.NOT_ENGLISH
        words = np.count_nonzero(alphabetic)
        if words < FEWEST_WORDS:
            return Unreadable.TOO_SHORT
        if np.count_nonzero(_english().places(self) >= 0) < _LEAST_ENGLISH_SHARE * words:
            return Unreadable.NOT_ENGLISH
        return None


class WordList:
    """Looks up all the words of a review at once."""

    def __init__(self, words: Sequence[str]) -> None:
        from .cpu.words import NOT_ASCII, keys_of
        from .cpu.words_lookup import KeyTable

        self._table, self._not_ascii = KeyTable(keys_of(words)), NOT_ASCII
        self._places = {word: place for place, word in enumerate(words)}

    def places(self, prose: TokenizedReview) -> NDArray[np.int64]:
        """The place of each word in the list, or -1."""
        places = self._table.find(prose.word_keys).astype(np.int64)
        for word in (prose.word_keys == self._not_ascii).nonzero()[0]:
            start, end = prose.word_bounds[word]
            places[word] = self._places.get(_normal(prose.text[start:end]), -1)
        return places


@cache
def _english() -> WordList:
    return WordList(_ENGLISH)


def _without_pasted_scores(text: str) -> list[tuple[int, int]]:
    spans, pasted_until = [], 0
    for span in split_sentences(text):
        if pasted := _PASTED_SCORE.match(text, span[0]):
            pasted_until = pasted.end()
        if span[1] > pasted_until:
            spans.append(span)
    return spans


@lru_cache(maxsize=1 << 16)  # Also makes a corpus hold each common word once.
def _normal(word: str) -> str:
    return "0" if word[0].isdecimal() else word.lower().replace("’", "'")
