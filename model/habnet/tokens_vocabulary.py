"""Words to numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from .tokens import TokenizedReview, WordList

UNKNOWN = 0


class Vocabulary:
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
        """Counting by paper keeps the names that belong to one submission out of a model."""
        counts: Counter[str] = Counter()
        for reviews in papers:
            counts.update({word for prose in reviews for word in chain(*prose.words)})
        return cls(sorted(word for word, count in counts.items() if count >= fewest_papers))

    def encode(self, prose: TokenizedReview) -> NDArray[np.int64]:
        """The words of all sentences, end to end."""
        return self._list.places(prose) + (UNKNOWN + 1)

    @cached_property
    def _list(self) -> WordList:
        return WordList(self.words)
