"""Words to the pieces that a transformer knows."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .tokens import TokenizedReview

# Few words have more. It keeps the longest sentence within the 512 positions of a BERT.
MOST_PIECES = 6
NO_PIECE = -1


class Pieces:
    """Splits the words that every other model reads, so scores stay hidden and words markable."""

    def __init__(self, definition: str) -> None:
        """`definition` is the content of a tokenizer.json."""
        self.definition = definition
        try:
            self._tokenizer = Tokenizer.from_str(definition)
        except Exception as error:  # The library raises nothing narrower.
            raise ValueError("not a tokenizer") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def frame(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """What goes before and after a sentence, such as [CLS] and [SEP]."""
        framed = self._tokenizer.encode("the")
        own = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
        return tuple(framed.ids[: own[0]]), tuple(framed.ids[own[-1] + 1 :])

    def encode(self, reviews: Sequence[TokenizedReview]) -> list[NDArray[np.int32]]:
        """For each review (words, `MOST_PIECES`), with `NO_PIECE` after a word's last."""
        words = [list(chain.from_iterable(prose.words)) for prose in reviews]
        rows = {word: row for row, word in enumerate(dict.fromkeys(chain.from_iterable(words)))}
        table = np.full((len(rows), MOST_PIECES), NO_PIECE, dtype=np.int32)
        for word, row in rows.items():
            # The space makes byte-level tokenizers choose the form that a word has in a sentence.
            ids = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids[:MOST_PIECES]
            # A tokenizer may drop a rare letter, yet every word needs a vector.
            table[row, : len(ids) or 1] = ids or 0
        return [table[[rows[word] for word in review]] for review in words]
