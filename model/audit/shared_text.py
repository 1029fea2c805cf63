"""Finds the sentences that two texts share, by hashing runs of words and aligning them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ...core.audit import Duplicate, SharedSentence, Span
from ...core.predictions import Integers
from ...core.records import Decision, MetaReview, Review, Submission
from ..text.sentences import split_sentences
from .terms import LONGEST_TEXT
from .text_index import KeyKind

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


class TextHashes:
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
        """Return a hash of each word."""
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
# A label and then a title or names, in a line that has none of the small words of a remark.
_BARE_REFERENCE = re.compile(
    r"\W{0,4}\[\w{1,3}\]\W{0,3}[A-Z](?!.*(?i:\b(?:is|are|was|it|this|not|paper|authors?)\b|\?))"
)
_LONGEST_REFERENCE = 400


@dataclass(frozen=True, slots=True)
class HashedSentence:
    """A sentence as the numbers that `TextHashes` gives for it."""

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
    hashes = TextHashes([text[start:end] for start, end in spans])
    quotable = set(TextHashes([f"{submission.title}.{submission.abstract}"]).runs()[0])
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
    return bool(_REFERENCE.search(line) or _BARE_REFERENCE.match(line))


def duplicate_of(
    submission: Submission,
    note: Review | MetaReview | Decision,
    *,
    on_same_paper: bool,
    share: float,
    sentences: tuple[SharedSentence, ...],
) -> Duplicate:
    """Describe a note of the given submission as another note's duplicate."""
    return Duplicate(
        submission_id=submission.id,
        number=submission.number,
        title=submission.title,
        review_id=note.id,
        signature=note.signature if isinstance(note, Review) else "",
        audience=note.audience,
        on_same_paper=on_same_paper,
        share=share,
        sentences=sentences,
    )
