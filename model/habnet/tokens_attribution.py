"""Which sentences and words a score rests on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .tokens import TokenizedReview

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
    """The spans of the words with the most attention, through both levels."""
    lengths = prose.lengths
    # Only attention beyond an equal share counts, or short sentences would hold all the top words.
    weights = (word_attention - (1 / lengths).repeat(lengths)) * sentence_attention.repeat(lengths)
    count = min(max(round(_SHARE_OF_WORDS * len(weights)), _FEWEST_WORDS), _MOST_WORDS)
    (attended,) = (weights > 0).nonzero()
    top = attended[np.argsort(-weights[attended], kind="stable")[:count]]
    spans = prose.word_bounds[np.sort(top)]
    return np.compress(spans[:, 1] - spans[:, 0] >= _SHORTEST_WORD, spans, axis=0)
