"""Linear models of one sentence: the paper's three scorers, and what a review sentence does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...core.predictions import ResponseScores
from ...core.predictions_arrays import Floats
from ..text.lexicon import Lexicon
from ..text.sentences_markup import split_response
from .scorers_encoding import encode

QUALITIES = ("specificity", "politeness", "convincingness")


@dataclass(frozen=True, eq=False)
class Scorers:
    lexicon: Lexicon
    qualities: Floats
    """Weights, with a column for each of `QUALITIES`."""
    aspects: Floats
    """Weights, with columns for criticism, for praise and for each kind of `Weakness`."""

    def score(self, sentences: Sequence[str]) -> Floats:
        """(sentences, qualities), from 0 to 1."""
        scores: Floats = expit(encode(sentences, self.lexicon).apply(self.qualities))
        return scores

    def aspect_logits(self, sentences: Sequence[str]) -> Floats:
        return encode(sentences, self.lexicon).apply(self.aspects)

    def read_responses(self, texts: Sequence[str]) -> list[ResponseScores]:
        parts = [split_response(text) for text in texts]
        pairs = list(zip(texts, parts, strict=True))
        scores = self.score([text[start:end] for text, (own, _) in pairs for start, end in own])
        by_text = np.split(scores.astype(np.float32), np.cumsum([len(own) for own, _ in parts]))
        return [
            ResponseScores(
                spans=np.array(own, np.int32).reshape(-1, 2),
                scores=own_scores,
                quotations=np.array(quoted, np.int32).reshape(-1, 2),
                words=max(len(text.split()) - sum(len(text[a:b].split()) for a, b in quoted), 0),
            )
            for (text, (own, quoted)), own_scores in zip(pairs, by_text, strict=False)
        ]
