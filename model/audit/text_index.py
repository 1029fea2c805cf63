"""Finds wording that texts share, through an inverted index and sentence alignment."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import accumulate, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from ...core.audit import SharedSentence, Span
from ...core.predictions import Integers
from ...core.records import SECTION_BREAK, Review, Submission
from ...core.venue import Paper
from ..text.lexicon import Lexicon
from ..text.patterns import Fragments
from ..text.sentences import split_sentences

Holders = Mapping[int, Sequence[str]]


class KeyKind(IntEnum):
    """What a key stands for. It takes the key's two lowest bits."""

    SENTENCE = 0
    TOPIC = 1
    """A term that describes the submission."""
    STRAY_TOPIC = 2
    """A term of a review that may be about another paper."""
    FACT = 3
    """Something true of the submission: that it is reviewed, or a sentence of its meta-review."""

    def key_of(self, name: bytes) -> int:
        """Return the key of this kind for a name."""
        return self.key(int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True))

    def key(self, hashed: int) -> int:
        """Turn a hash, or a key of another kind, into a key of this kind."""
        return hashed & ~3 | self.value

    def among(self, keys: Iterable[int]) -> set[int]:
        """Return those of the keys that are of this kind."""
        bits = self.value
        return {key for key in keys if key & 3 == bits}


def _no_integers() -> Integers:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Tells which submissions of a venue hold a key. Keys are signed 64-bit integers.

    It starts out empty and never changes: `updated` returns a new one.
    """

    papers: Callable[[Collection[str]], Mapping[str, Paper]]
    """Loads papers by their ids. It leaves out those that no longer exist."""
    _keys_by_id: Mapping[str, Integers] = field(default_factory=dict)
    _sorted_keys: Integers = field(default_factory=_no_integers)
    _owners: Integers = field(default_factory=_no_integers)
    """For each of the sorted keys, the position of its submission in `_keys_by_id`."""

    def updated(self, keys_by_id: Mapping[str, Integers]) -> "TextIndex":
        """Return an index in which these submissions have these keys, and no others."""
        merged = {**self._keys_by_id, **keys_by_id}
        position = {id: number for number, id in enumerate(merged)}
        changed = np.array([position[id] for id in keys_by_id], np.int64)
        kept = ~np.isin(self._owners, changed)
        keys = np.concatenate([self._sorted_keys[kept], *keys_by_id.values()])
        new_owners = changed.repeat([len(own) for own in keys_by_id.values()])
        owners = np.concatenate([self._owners[kept], new_owners], dtype=np.int32)
        # A stable sort is quick when most of the keys are in order already.
        order = np.argsort(keys, kind="stable")
        return TextIndex(self.papers, merged, keys[order], owners[order])

    def holders(self, keys: Collection[int], at_most: int) -> Holders:
        """Return the ids of up to `at_most` submissions that hold each key, in any order."""
        wanted = np.sort(np.fromiter(keys, np.int64))
        starts = self._sorted_keys.searchsorted(wanted)
        counts = np.minimum(self._sorted_keys.searchsorted(wanted, "right") - starts, at_most)
        # All ids are looked up in one step, and then cut into a list for each key.
        ends = counts.cumsum()
        rows = np.arange(counts.sum()) + (starts + counts - ends).repeat(counts)
        ids = self._ids[self._owners[rows]].tolist()
        bounds = zip(wanted.tolist(), pairwise([0, *ends.tolist()]), strict=True)
        return {key: ids[start:end] for key, (start, end) in bounds}

    def keys(self, id: str) -> list[int]:
        """Return a submission's keys. An unknown submission has none."""
        keys: list[int] = self._keys_by_id.get(id, _no_integers()).tolist()
        return keys

    @cached_property
    def _ids(self) -> NDArray[np.object_]:
        return np.array(list(self._keys_by_id), object)


def crossing_a_limit(before: Holders, after: Holders, *limits: int) -> list[int]:
    """Return the keys whose number of holders has passed one of the limits, either way."""
    return [
        key
        for key, ids in after.items()
        if any((len(ids) > limit) != (len(before[key]) > limit) for limit in limits)
    ]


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
        data = text[:LONGEST_TEXT].encode(errors="replace").translate(_LETTERS_AND_DIGITS)
        return Terms(list(map(self._stems.__getitem__, data.split())))

    def total(self, terms: Iterable[Term]) -> float:
        """Return the sum of the terms' weights."""
        # A set's order differs between processes, and `fsum` gives the same sum in any order.
        return math.fsum(map(self.weight, terms))

    def knows(self, term: Term) -> bool:
        """Whether the term comes from a word of the lexicon."""
        return not term or term in self._weights


@lru_cache(maxsize=2)
def term_extractor_of(lexicon: Lexicon) -> TermExtractor:
    return TermExtractor(lexicon)


def _stem(word: bytes) -> Term:
    is_plural = len(word) > 3 and word.endswith(b"s") and not word.endswith(b"ss")
    return (word[:-1] if is_plural else word)[:_STEM_LETTERS]


_RUN = 4
_SHORTEST_WORD = 4

# Every byte becomes a letter in lower case, or one of these.
_SPACE, _STOP_BYTE = 0, 1
_ANY_SCRIPT = bytes(
    _STOP_BYTE if byte in b".!?\n" else byte if byte > 127 or chr(byte).isalnum() else _SPACE
    for byte in range(256)
).lower()
# In Latin script the other bytes are mostly quotes and dashes, which pasting changes.
_LATIN = _ANY_SCRIPT[:128] + bytes(128)
_MOST_BYTES_A_LATIN_CHARACTER = 1.3
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff]")
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
# An odd number whose bits look random: 2**64 divided by the golden ratio.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Hashes:
    """Turns texts into numbers that are the same in every process, to find shared wording.

    Each method returns a list for each text. Words of under four letters are skipped, and a word is
    known by its first eight bytes.

    Any full stop ends a sentence here, which is cruder than `split_sentences` but far quicker.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        parts = [b"%c%b" % (_STOP_BYTE, _plain(text)) for text in texts]
        self._text_bounds = list(accumulate(map(len, parts), initial=0))
        data = b"".join([*parts, bytes(8)])
        codes = np.frombuffer(data, np.uint8)
        is_letter = codes > _STOP_BYTE
        edges = (is_letter[1:] != is_letter[:-1]).nonzero()[0] + 1
        lengths = edges[1::2] - edges[::2]
        longer = (lengths >= _SHORTEST_WORD).nonzero()[0]
        self._word_places = edges[::2][longer]
        # The eight bytes from every place in the text, as overlapping integers.
        windows: Integers = np.ndarray(len(data) - 7, "<u8", data, strides=1)
        self._words = windows[self._word_places] & _FIRST_BYTES.take(lengths[longer], mode="clip")

        mixed = self._words * _MIXER
        mixed ^= mixed >> 32
        runs = np.zeros(max(len(mixed) - _RUN + 1, 0), np.uint64)
        for offset in range(_RUN):
            runs += mixed[offset : offset + len(runs)]
            runs *= _MIXER
        sentences = (codes == _STOP_BYTE).nonzero()[0].searchsorted(self._word_places)
        firsts = (sentences[: len(runs)] == sentences[_RUN - 1 :]).nonzero()[0]
        self._runs = runs[firsts].view(np.int64)
        self._run_places, self._run_sentences = self._word_places[firsts], sentences[firsts]

    def words(self) -> list[list[int]]:
        return self._by_text(self._words, self._word_places)

    def runs(self) -> list[list[int]]:
        """Return a hash of each run: four words that follow each other within a sentence."""
        return self._by_text(self._runs, self._run_places)

    def keys(self) -> list[list[int]]:
        """Return a key for each sentence: its smallest run, which often survives a light edit."""
        is_first = np.ones(len(self._runs), bool)
        is_first[1:] = self._run_sentences[1:] != self._run_sentences[:-1]
        firsts = is_first.nonzero()[0]
        least = np.minimum.reduceat(self._runs, firsts) & ~3 | KeyKind.SENTENCE.value
        return self._by_text(least, self._run_places[firsts])

    def _by_text(self, values: Integers, places: Integers) -> list[list[int]]:
        bounds, listed = places.searchsorted(self._text_bounds).tolist(), values.tolist()
        return [listed[start:end] for start, end in pairwise(bounds)]


def _plain(text: str) -> bytes:
    text = text[:LONGEST_TEXT]
    data = text.encode(errors="replace")
    if len(data) <= _MOST_BYTES_A_LATIN_CHARACTER * len(text):
        return data.translate(_LATIN)
    # Chinese and Japanese have no spaces, so each character is padded to count as a word.
    spaced = _IDEOGRAPH.sub(r" \g<0>x ", text.replace("。", "."))
    return spaced.encode(errors="replace").translate(_ANY_SCRIPT)


_LEAST_SHARE_OF_A_SENTENCE = 0.6
_MOST_SHOWN = 5

_PUBLISHED = "arxiv|proceedings|conference on|transactions on|journal of|advances in neural"
_REFERENCE = re.compile(
    rf"^\W{{0,4}}\[\w{{1,12}}\].*(?:19|20)\d\d|(?:19|20)\d\d\W{{0,4}}$|https?:|\bpp\.|{_PUBLISHED}",
    re.IGNORECASE,
)
_PART_OF_A_REFERENCE = Fragments(f"19|20|http|pp.|{_PUBLISHED}")
# A label and then a title or names, in a line that has none of the small words of a remark.
_BARE_REFERENCE = re.compile(
    r"\W{0,4}\[\w{1,3}\]\W{0,3}[A-Z](?!.*(?i:\b(?:is|are|was|it|this|not|paper|authors?)\b|\?))"
)
_LONGEST_REFERENCE = 400


@dataclass(frozen=True, slots=True)
class HashedSentence:
    span: Span
    words: set[int]
    """Only the longer ones, of which a sentence has about ten."""
    runs: list[int]
    keys: set[int]


Pair = tuple[HashedSentence, HashedSentence]


def prose_of(text: str, submission: Submission) -> list[HashedSentence]:
    """Return the sentences that are neither references nor quoted from the paper's abstract."""
    lines = text[:LONGEST_TEXT].split("\n")
    text = "\n".join(" " * len(line) if _is_reference(line) else line for line in lines)
    spans = split_sentences(text)
    hashes = Hashes([text[start:end] for start, end in spans])
    quotable = set(Hashes([f"{submission.title}.{submission.abstract}"]).runs()[0])
    return [
        HashedSentence(span, set(words), runs, set(keys))
        for span, words, runs, keys in zip(
            spans, hashes.words(), hashes.runs(), hashes.keys(), strict=True
        )
        if 2 * sum(run in quotable for run in runs) < len(runs)
    ]


def align(ours: Sequence[HashedSentence], theirs: Sequence[HashedSentence]) -> Iterator[Pair]:
    """Pair each of our sentences that their text also has with its closest counterpart there."""
    place_of = {run: place for place, sentence in enumerate(theirs) for run in sentence.runs}
    seen: set[tuple[int, ...]] = set()
    for sentence in ours:
        places = Counter(place_of[run] for run in sentence.runs if run in place_of)
        if not places or (runs := tuple(sentence.runs)) in seen:
            continue
        seen.add(runs)
        # A sentence may have been split in two.
        closest = [theirs[place] for place, _ in places.most_common(2)]
        found = set().union(*(sentence.words & counterpart.words for counterpart in closest))
        if len(found) >= _LEAST_SHARE_OF_A_SENTENCE * len(sentence.words):
            yield sentence, closest[0]


def length(sentences: Iterable[HashedSentence]) -> int:
    """Count the longer words of the sentences."""
    return sum(len(sentence.words) for sentence in sentences)


def to_show(pairs: Sequence[Pair], their_text: str) -> tuple[SharedSentence, ...]:
    """Return the longest few shared sentences, in the order of our text."""
    longest = sorted(pairs, key=lambda pair: -len(pair[0].words))[:_MOST_SHOWN]
    return tuple(
        SharedSentence(span=own.span, duplicate_text=their_text[slice(*counterpart.span)])
        for own, counterpart in sorted(longest, key=lambda pair: pair[0].span)
    )


def _is_reference(line: str) -> bool:
    if len(line) > _LONGEST_REFERENCE:
        return False
    is_dated = _PART_OF_A_REFERENCE.occur_in(line) and _REFERENCE.search(line)
    return bool(is_dated or _BARE_REFERENCE.match(line))
