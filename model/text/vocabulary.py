"""Words to numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from .prose import Prose

UNKNOWN = 0


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: index for index, word in enumerate(words, UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self.words) + 1

    @classmethod
    def collect(cls, papers: Iterable[Iterable[Prose]], fewest_papers: int) -> "Vocabulary":
        """Counting by paper keeps the names that belong to one submission out of a model."""
        counts: Counter[str] = Counter()
        for reviews in papers:
            counts.update({word for prose in reviews for word in chain(*prose.words)})
        return cls(sorted(word for word, count in counts.items() if count >= fewest_papers))

    def encode(self, prose: Prose) -> NDArray[np.int64]:
        """The words of all sentences, end to end."""
        words = chain.from_iterable(prose.words)
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), dtype=np.int64)
