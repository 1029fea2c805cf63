"""What the rebuttal model finds. Plain data, so that pages need no model to show it."""

from dataclasses import dataclass
from enum import StrEnum

from .predictions_arrays import Floats, Integers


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
class Point:
    """One sentence of a review that praises, criticises or asks."""

    start: int
    end: int
    kind: PointKind
    weakness: Weakness | None = None
    """Only for a weakness, and only where one type is clearly the likeliest."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Critique:
    """Depends on a review's text and the model alone, so it is cached."""

    points: tuple[Point, ...] = ()
    """In the order of the text."""

    @property
    def weaknesses(self) -> frozenset[Weakness]:
        return frozenset(point.weakness for point in self.points if point.weakness)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ResponseScores:
    """Depends on one comment's text and the model alone, so it is cached."""

    spans: Integers
    """(sentences, 2): the authors' own prose, without marked quotations, tables and formulas."""
    scores: Floats
    """(sentences, 3): specificity, politeness and convincingness, each from 0 to 1."""
    quotations: Integers
    """(sentences, 2): what the authors marked as quoted, and their headings."""
    words: int
    """Everything that is not marked as quoted, tables included."""


@dataclass(frozen=True, slots=True)
class AnswerSpan:
    """A stretch of one of the authors' comments."""

    comment_id: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Concern:
    """A criticism or a question, with the sentences that seem to answer it."""

    point: Point
    answers: tuple[AnswerSpan, ...] = ()
    """Empty where no answer was found, which is weaker than that none was given."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """How the authors' response meets one review."""

    concerns: tuple[Concern, ...]
    """Every sentence that criticises or asks, with a guess at its answer. They are only counted."""
    words: int
    similarity: float | None
    """Cosine of the two texts' mean word vectors. None where either has no prose."""
    specificity: float | None
    politeness: float | None
    convincingness: float | None
    """Means over the authors' own sentences, from 0 to 1. None without any."""
    thorough: bool
    """A long response in which most concerns found an answer."""
    pairs: tuple[Concern, ...] = ()
    """The few matches that are sure enough to show. Each point may be several sentences long."""

    @property
    def answered_share(self) -> float | None:
        if not self.concerns:
            return None
        return sum(bool(concern.answers) for concern in self.concerns) / len(self.concerns)


class Move(StrEnum):
    """An increase is a move to a more favourable rating, whichever way the scale runs."""

    INCREASE = "increase"
    KEEP = "keep"
    DECREASE = "decrease"


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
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
