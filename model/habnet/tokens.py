"""Turns a review into the word ids and n-grams that a text model reads."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain, compress, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.predictions import Unreadable
from ..text.sentences import Document, FormText, Start

if TYPE_CHECKING:
    from ..kernels.words import KeyTable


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
    """A review's sentences and words, as HabNet reads them."""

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
        """Take the document's sentences and words, without any pasted rating.

        A sentence with more than `LONGEST_SENTENCE` words is cut into pieces.
        """
        document = Document.of(text)
        (bounds, keys, counts), is_kept = document.words, _is_not_pasted_score(document)
        if not all(is_kept):
            kept_words = np.repeat(is_kept, counts)
            bounds, keys = bounds[kept_words], keys[kept_words]
        spans, lengths, first = [], [], 0
        for span, count in compress(zip(document.sentences, counts.tolist(), strict=True), is_kept):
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
        """The words of each span, in lower case and with every number as "0"."""
        words = [_normal(self.text[start:end]) for start, end in self.word_bounds.tolist()]
        return [words[a:b] for a, b in pairwise(accumulate(self.lengths.tolist(), initial=0))]

    @property
    def form(self) -> FormText:
        return FormText(self.text, self.fields)

    def parts(self) -> NDArray[np.uint8]:
        return self.form.parts_of(self.spans)

    def sentences(self) -> list[str]:
        """Return the text of each span, with every number as "0" so that no rating shows."""
        return [_NUMBER.sub("0", self.text[start:end]) for start, end in self.spans]

    def unreadable(self) -> Unreadable | None:
        """Say why the model can't be trusted on this text, or return None if it can."""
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
    """A list of words in which all the words of a review are looked up at once."""

    def __init__(self, words: Sequence[str]) -> None:
        from ..kernels.words import NOT_ASCII, KeyTable, keys_of

        self._table, self._not_ascii = KeyTable(keys_of(words)), NOT_ASCII
        self._places = {word: place for place, word in enumerate(words)}

    def places(self, prose: TokenizedReview) -> NDArray[np.int64]:
        """Return the index of each of the review's words in the list, or -1."""
        places = self._table.find(prose.word_keys).astype(np.int64)
        for word in (prose.word_keys == self._not_ascii).nonzero()[0]:
            start, end = prose.word_bounds[word]
            places[word] = self._places.get(_normal(prose.text[start:end]), -1)
        return places


@cache
def _english() -> WordList:
    return WordList(_ENGLISH)


def _is_not_pasted_score(document: Document) -> list[bool]:
    is_kept, pasted_until = [], 0
    for start, end in document.sentences:
        if pasted := _PASTED_SCORE.match(document.text, start):
            pasted_until = pasted.end()
        is_kept.append(end > pasted_until)
    return is_kept


@lru_cache(maxsize=1 << 16)  # Also makes a corpus hold each common word once.
def _normal(word: str) -> str:
    return "0" if word[0].isdecimal() else word.lower().replace("’", "'")


UNKNOWN = 0


class Vocabulary:
    """The words that a model knows, numbered from 1. Any other word is `UNKNOWN`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self.words) + 1

    @classmethod
    def collect(
        cls, papers: Iterable[Iterable[TokenizedReview]], fewest_papers: int
    ) -> "Vocabulary":
        """Collect the words that occur in the reviews of at least `fewest_papers` papers.

        Counting papers keeps the names that belong to one submission out of a model.
        """
        counts: Counter[str] = Counter()
        for reviews in papers:
            counts.update({word for prose in reviews for word in chain(*prose.words)})
        return cls(sorted(word for word, count in counts.items() if count >= fewest_papers))

    def encode(self, prose: TokenizedReview) -> "SentenceIds":
        return SentenceIds(self._list.places(prose) + (UNKNOWN + 1), prose.lengths, prose.parts())

    @cached_property
    def _list(self) -> WordList:
        return WordList(self.words)


Ids = NDArray[np.int64]
_BITS_PER_WORD = 21


class SentenceIds(NamedTuple):
    """The ids of a review's words, with the length and the `ReviewPart` of each sentence."""

    ids: Ids
    lengths: Ids
    parts: NDArray[np.uint8]


def ngram_keys(words: SentenceIds) -> Ids:
    """Return four keys for each word: the three n-grams that end at it, and it with its part."""
    padded = np.concatenate([[0, 0], words.ids + 1])
    one, two, three = padded[2:], padded[1:-1] + 1, padded[:-2] + 1
    pairs = one | two << _BITS_PER_WORD
    # No run has a third word without a second, so these keys are free.
    in_part = one | (words.parts.repeat(words.lengths).astype(np.int64) + 1) << 2 * _BITS_PER_WORD
    return np.array([one, pairs, pairs | three << 2 * _BITS_PER_WORD, in_part])


@dataclass(frozen=True, eq=False)
class NGrams:
    """A linear model on runs of one to three words, whose errors differ from HabNet's.

    Each word also counts together with its part of the review: "novel" means one thing among the
    strengths, and another among the weaknesses.
    """

    keys: Ids
    """Ascending."""
    importance: NDArray[np.float32]
    weights: NDArray[np.float32]

    def features(self, keys: Ids, counts: Ids) -> tuple[Ids, NDArray[np.float64]]:
        """Return the columns and values of a review's unit vector. Unknown keys get 0."""
        columns = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        values = (1 + np.log(counts)) * self.importance[columns] * (self.keys[columns] == keys)
        return columns, values / (np.sqrt(values @ values) or 1)

    def word_pushes(self, words: SentenceIds) -> NDArray[np.float64]:
        """Return each word's share of the review's score. An n-gram counts for its last word."""
        from ..kernels.words import word_shares

        keys = ngram_keys(words)
        return word_shares(self._table.find(keys.ravel()).reshape(keys.shape), self._terms)

    @cached_property
    def _terms(self) -> NDArray[np.float32]:
        """The importance and the weight side by side, so that one memory fetch brings both."""
        return np.column_stack([self.importance, self.weights])

    @cached_property
    def _table(self) -> "KeyTable":
        from ..kernels.words import KeyTable

        return KeyTable(self.keys)


_SHARE_OF_WORDS = 0.03
_FEWEST_WORDS, _MOST_WORDS = 3, 24
_SHORTEST_WORD = 3


@dataclass(frozen=True, slots=True)
class NetworkOutput:
    """What one network makes of one review."""

    score: float
    vector: NDArray[np.float32]
    pushes: NDArray[np.float32]
    """How far the score would fall without each sentence."""
    sentence_attention: NDArray[np.float32]
    row_attention: NDArray[np.float32]


def top_words(
    prose: TokenizedReview,
    word_attention: NDArray[np.float32],
    sentence_attention: NDArray[np.float32],
) -> NDArray[np.int32]:
    """Return the spans of the words that get the most attention, over both levels."""
    lengths = prose.lengths
    # Only attention beyond an equal share counts, or short sentences would hold all the top words.
    weights = (word_attention - (1 / lengths).repeat(lengths)) * sentence_attention.repeat(lengths)
    count = min(max(round(_SHARE_OF_WORDS * len(weights)), _FEWEST_WORDS), _MOST_WORDS)
    (attended,) = (weights > 0).nonzero()
    top = attended[np.argsort(-weights[attended], kind="stable")[:count]]
    spans = prose.word_bounds[np.sort(top)]
    return np.compress(spans[:, 1] - spans[:, 0] >= _SHORTEST_WORD, spans, axis=0)
