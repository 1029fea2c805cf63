"""Which sentences and words a score rests on."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from .network.attention import Encoding
from .network.groups import Groups
from .network.habnet import HabNet
from .prose import Prose

_SHARE_OF_WORDS = 0.03
_FEWEST_WORDS, _MOST_WORDS = 3, 24
_SHORTEST_WORD = 3


def sentence_pushes(network: HabNet, encoding: Encoding, reviews: Groups) -> Tensor:
    """How far each review's score would fall if the pooling left one sentence out.

    Taking a row with weight w out of a softmax moves the pooled vector by w (x - pooled) / (1 - w),
    so no review has to be read again.
    """
    pooled, states, weights = encoding
    moves = weights * (states - reviews.spread(pooled)) / (1 - weights).clamp(min=1e-3)
    return network.scores(reviews.spread(pooled)) - network.scores(reviews.spread(pooled) - moves)


def top_words(
    prose: Prose, word_attention: NDArray[np.float32], sentence_attention: NDArray[np.float32]
) -> NDArray[np.int32]:
    """The spans of the words with the most attention, through both levels."""
    lengths = np.array([len(words) for words in prose.words])
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    starts = (lengths.cumsum() - lengths).tolist()
    # Only attention beyond an equal share counts, or short sentences would hold all the top words.
    weights = (word_attention - 1 / lengths[sentences]) * sentence_attention[sentences]
    count = min(max(round(_SHARE_OF_WORDS * len(weights)), _FEWEST_WORDS), _MOST_WORDS)
    attended = np.flatnonzero(weights > 0)
    top = attended[np.argsort(-weights[attended], kind="stable")[:count]]
    spans = []
    for sentence, places in groupby(sorted(top.tolist()), sentences.item):
        wanted = [place - starts[sentence] for place in places]
        in_sentence = prose.word_spans(sentence, most=wanted[-1] + 1)
        spans += [in_sentence[place] for place in wanted]
    chosen = [(start, end) for start, end in spans if end - start >= _SHORTEST_WORD]
    return np.array(chosen, dtype=np.int32).reshape(-1, 2)
