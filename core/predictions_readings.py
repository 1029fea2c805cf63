"""What the text model makes of reviews. Plain data, so that pages need no model to show it."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

import numpy as np

from .predictions_arrays import Floats, Integers

_NO_VALUES = np.empty(0, np.float32)
_NO_SPANS = np.empty((0, 2), np.int32)


class Unreadable(StrEnum):
    """Why a text's rating can't be trusted enough to flag."""

    EMPTY = "empty"
    TOO_SHORT = "too_short"
    NOT_ENGLISH = "not_english"


class ReviewPart(IntEnum):
    """What a stretch of a review is for. Weights and cached predictions hold the numbers."""

    OTHER = 0
    SUMMARY = 1
    STRENGTHS = 2
    WEAKNESSES = 3
    QUESTIONS = 4


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class TextPrediction:
    """Depends on the text and the model alone, so it is cached. Spans index the text as given."""

    score: float
    """How favourable the text is, on the scale common to all venues."""
    vector: Floats
    """The review's encoding, which the inter-review encoder reads."""
    sentence_spans: Integers
    """(sentences, 2): start and end."""
    sentence_attention: Floats
    sentence_push: Floats
    """How far each sentence moves `score`. Positive is favourable."""
    word_spans: Integers
    """(words, 2): the most attended words, in the order of the text."""
    unreadable: Unreadable | None = None
    sentence_parts: Integers | None = None
    """The `ReviewPart` of each sentence. None in a prediction that an earlier release stored."""

    def without_highlights(self) -> "TextPrediction":
        return replace(
            self, sentence_attention=_NO_VALUES, sentence_push=_NO_VALUES, word_spans=_NO_SPANS
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class TextRating:
    """A prediction on the venue's own scale."""

    expected: float
    low: float
    high: float
    """With `low`, an 80% interval for the rating that goes with such a text."""
    mismatch: float | None
    """From 0 to 1: how surprising the real rating is, or `written_for` if that fits better."""
    flagged: bool
    """The rating is on one side of the acceptance line, and the rest clearly on the other."""
    form_rating: float | None = None
    """Expected from the text and the form's other scores. Without any, it equals `expected`."""
    from_sub_scores: float | None = None
    """Expected from those scores alone. None without any."""
    evidence: tuple[tuple[int, int], ...] = ()
    """If flagged: the spans of the sentences that judge the paper most unlike the rating."""
    written_for: float | None = None
    """The rating before the rebuttal, if it has changed while most of the text has not."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Acceptance:
    from_text: float | None
    from_text_and_scores: float | None
