"""Turns texts into numbers that are the same in every process, for finding shared wording.

Words of under four letters are passed over, and a word is known by its first eight bytes.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ...core.predictions_arrays import Integers
from .text_index import LONGEST_TEXT
from .text_index_index import KeyKind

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
    """Each method gives a list for each text.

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
        """Of every four words that follow each other within a sentence."""
        return self._by_text(self._runs, self._run_places)

    def keys(self) -> list[list[int]]:
        """The least run of each sentence, which often outlasts a light edit."""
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
