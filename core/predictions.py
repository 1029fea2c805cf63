"""What the text and rebuttal models predict, as plain data that pages can show without a model."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _encode(array: NDArray[Any]) -> tuple[str, tuple[int, ...], str]:
    return array.dtype.str, array.shape, b64encode(array.tobytes()).decode()


def _decode(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    dtype, shape, data = value
    return np.frombuffer(b64decode(data), dtype=dtype).reshape(shape)


_AS_JSON = GetPydanticSchema(
    lambda _type, _handler: core_schema.no_info_plain_validator_function(
        _decode, serialization=core_schema.plain_serializer_function_ser_schema(_encode)
    )
)

Floats = Annotated[NDArray[np.floating[Any]], _AS_JSON]
Integers = Annotated[NDArray[np.integer[Any]], _AS_JSON]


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
    """What the text model makes of one review. Spans are positions in the review's text."""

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
    """The chances that a submission is accepted."""

    from_text: float | None
    from_text_and_scores: float | None


class PointKind(StrEnum):
    STRENGTH = "strength"
    WEAKNESS = "weakness"
    QUESTION = "question"


class Weakness(StrEnum):
    EVALUATION = "evaluation"
    WRITING = "writing"
    NOVELTY = "novelty"
    DATA = "data"
    MOTIVATION = "motivation"
    TECHNICAL = "technical"


@dataclass(frozen=True, slots=True)
class JudgedSentence:
    """One sentence of a review that praises, criticises or asks."""

    start: int
    end: int
    kind: PointKind
    weakness: Weakness | None = None
    """Only for a weakness, and only where one type is clearly the likeliest."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Critique:
    """The sentences of one review that praise, criticise or ask."""

    points: tuple[JudgedSentence, ...] = ()
    """In the order of the text."""

    @property
    def weaknesses(self) -> frozenset[Weakness]:
        return frozenset(point.weakness for point in self.points if point.weakness)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ResponseScores:
    """How specific, polite and convincing each sentence of one response is."""

    spans: Integers
    """(sentences, 2): the authors' own prose, without marked quotations, tables and formulas."""
    scores: Floats
    """(sentences, 3): specificity, politeness and convincingness, each from 0 to 1."""
    quotations: Integers
    """(sentences, 2): what the authors marked as quoted, and their headings."""
    words: int
    """Everything that is not marked as quoted, tables included."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ResponseQuality:
    """How the authors' whole response to one review is written."""

    words: int
    """Those that address this review. Beside a direct response, a general one doesn't count."""
    similarity: float | None
    """Cosine of the two texts' mean word vectors. None where either has no prose."""
    specificity: float | None
    politeness: float | None
    convincingness: float | None
    """Means over the authors' own sentences, from 0 to 1. None without any."""


class Move(StrEnum):
    """An increase is a move to a more favourable rating, whichever way the scale runs."""

    INCREASE = "increase"
    KEEP = "keep"
    DECREASE = "decrease"


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """The chances that a reviewer raises, keeps or lowers their rating after the rebuttal."""

    p_increase: float
    p_keep: float
    p_decrease: float
    label: Move
    """Changes are rare, so one is named once it is unusually likely, even if below a half."""
    reasons: tuple[str, ...] = ()
    """Whole sentences for the chair, strongest first."""
    awaiting_response: bool = False
    """The response is still to come, or isn't in the input, so this averages over responses."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Crossing:
    """The chance that a submission's mean rating ends on the other side of the acceptance line."""

    probability: float
    upward: bool
    """It starts short of the line."""
    mean_before: float
