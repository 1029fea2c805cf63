"""Reduces a text to its terms, the stems of its uncommon words, and finds a review's summary."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise, repeat

from ...core.audit import Span
from ...core.records import SECTION_BREAK, Review
from ..text.lexicon import Lexicon

# Nothing past this is read, so that no text can hold up a worker.
LONGEST_TEXT = 50_000

Term = bytes

_SUMMARY_HEADING = re.compile(r"summar|synopsis|what is (?:this|the) paper about", re.IGNORECASE)
_SHORTEST_SUMMARY = 120
_SHORTEST_OPENING = 400
_LONGEST_SUMMARY = 1200
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")

_LETTERS_AND_DIGITS = bytes(
    ord(chr(byte).lower() if byte < 128 and chr(byte).isalnum() else " ") for byte in range(256)
)
_STEM_LETTERS = 6
# On the lexicon's scale "however" is 3.8 and "pruning" 5.8. The rarest words are often just typos.
_COMMON, _RAREST = 4.0, 10.0


def summary_span(review: Review) -> Span:
    """Return where the answer that the form calls a summary is, or else the text's opening."""
    start = 0
    for section in review.sections:
        length = len(section.text)
        if _SUMMARY_HEADING.search(section.name) and length >= _SHORTEST_SUMMARY:
            return start, start + _end_of_sentences(section.text, _LONGEST_SUMMARY)
        start += length + len(SECTION_BREAK)
    text = review.text
    paragraph_end = text.find("\n", _SHORTEST_OPENING)
    opening = text[:paragraph_end] if paragraph_end > 0 else text
    return 0, _end_of_sentences(opening, 2 * _SHORTEST_OPENING)


def _end_of_sentences(text: str, limit: int) -> int:
    if len(text) <= limit:
        return len(text.rstrip())
    return max(
        (stop.end() for stop in _SENTENCE_END.finditer(text, limit // 2, limit)), default=limit
    )


class Terms:
    """The terms of one text. In `in_order`, an empty term stands for each common word."""

    def __init__(self, in_order: list[Term]) -> None:
        self.in_order = in_order
        self.distinct = set(in_order)
        self.distinct.discard(b"")

    @cached_property
    def counts(self) -> Counter[Term]:
        return Counter(filter(None, self.in_order))

    @cached_property
    def repeated(self) -> list[Term]:
        """The terms that are used twice. Those used three times or more are listed twice."""
        again = [term for term, count in self.counts.items() if count > 1]
        return again + [term for term in again if self.counts[term] > 2]

    @cached_property
    def pairs(self) -> set[tuple[Term, Term]]:
        """Neighbouring terms, such as "sentiment analysis". They tell related papers apart."""
        return set(filter(all, pairwise(self.in_order)))


class _Stems(dict[bytes, Term]):
    def __missing__(self, word: bytes) -> Term:
        # A word that the lexicon lacks may well be a name, which cutting would spoil.
        return word.removesuffix(b"s") if len(word) > 2 and word[:1].isalpha() else b""


class _TermWeights(dict[Term, float]):
    def __missing__(self, term: Term) -> float:
        return _RAREST - _COMMON


class TermExtractor:
    """Turns words into terms and weighs them. It learns nothing from the venue."""

    def __init__(self, lexicon: Lexicon) -> None:
        words = list(map(str.encode, lexicon.vocabulary))
        stems = list(map(_stem, words))
        frequency: dict[Term, float] = defaultdict(float)
        for stem, rarity in zip(stems, lexicon.rarity.tolist(), strict=False):
            frequency[stem] += math.exp(-rarity)
        self._weights = _TermWeights(
            (stem, min(rarity, _RAREST) - _COMMON)
            for stem, share in frequency.items()
            if (rarity := -math.log(share)) > _COMMON and len(stem) > 1 and not stem.isdigit()
        )
        # With one object for each term, sets and dictionaries find it without comparing bytes.
        terms = {term: term for term in self._weights}
        self._stems = _Stems(zip(words, map(terms.get, stems, repeat(b"")), strict=True))
        self.weight = self._weights.__getitem__

    def read(self, text: str) -> Terms:
        """Return the terms of a text."""
        data = text[:LONGEST_TEXT].encode(errors="replace").translate(_LETTERS_AND_DIGITS)
        return Terms(list(map(self._stems.__getitem__, data.split())))

    def total(self, terms: Iterable[Term]) -> float:
        """Return the sum of the terms' weights."""
        # A set's order differs between processes, and `fsum` gives the same sum in any order.
        return math.fsum(map(self.weight, terms))

    def knows(self, term: Term) -> bool:
        """Tell whether the term comes from a word of the lexicon."""
        return not term or term in self._weights


@lru_cache(maxsize=2)
def term_extractor_of(lexicon: Lexicon) -> TermExtractor:
    """Return the lexicon's extractor, which is built once."""
    return TermExtractor(lexicon)


def _stem(word: bytes) -> Term:
    is_plural = len(word) > 3 and word.endswith(b"s") and not word.endswith(b"ss")
    return (word[:-1] if is_plural else word)[:_STEM_LETTERS]
