"""What a chair needs before the meta-review, as places in the reviews. It holds no text."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from .predictions import AnswerSpan


@dataclass(frozen=True, slots=True)
class Quote:
    """One or two whole sentences of a review, as a span of `Review.text`."""

    review_id: str
    start: int
    end: int


class Verdict(StrEnum):
    """What a reviewer says of the authors' response."""

    SATISFIED = "satisfied"
    PARTLY = "partly"
    UNSATISFIED = "unsatisfied"
    UNSTATED = "unstated"


class ReactionSource(StrEnum):
    """Where a reviewer reacted."""

    COMMENT = "comment"
    LAST_WORD = "last_word"
    REVIEW = "review"


@dataclass(frozen=True, slots=True, kw_only=True)
class Reaction:
    """A reviewer's own words after the response, as a span of their source."""

    verdict: Verdict
    source: ReactionSource
    start: int
    end: int
    comment_id: str = ""
    is_on_the_point: bool = False
    """The words are about one objection, and not about the response as a whole."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Objection:
    """One reviewer's concern, and what became of it."""

    quote: Quote
    answers: tuple[AnswerSpan, ...] = ()
    """Empty where no answer could be matched, which is weaker than that none was given."""
    reaction: Reaction | None = None


class Subject(StrEnum):
    """What reviewers can contradict each other on."""

    CLARITY = "clarity"
    NOVELTY = "novelty"
    EXPERIMENTS = "experiments"
    RESULTS = "results"
    MOTIVATION = "motivation"

    @property
    def label(self) -> str:
        """As it reads after "on"."""
        return self.value if self in (Subject.CLARITY, Subject.NOVELTY) else f"the {self.value}"


@dataclass(frozen=True, slots=True)
class Contradiction:
    subject: Subject
    praise: Quote
    fault: Quote


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    """Depends on one paper and the rebuttal model alone."""

    strengths: tuple[Quote, ...] = ()
    shared: tuple[tuple[Objection, ...], ...] = ()
    """Each is one concern, in the words of two or more reviewers."""
    objections: tuple[Objection, ...] = ()
    """Reviewers' main concerns that are not among the shared ones."""
    contradictions: tuple[Contradiction, ...] = ()

    def __bool__(self) -> bool:
        return any(self.quotes())

    def concerns(self) -> list[Objection]:
        return [*(objection for group in self.shared for objection in group), *self.objections]

    def quotes(self) -> Iterator[Quote]:
        yield from self.strengths
        yield from (objection.quote for objection in self.concerns())
        for contradiction in self.contradictions:
            yield from (contradiction.praise, contradiction.fault)
