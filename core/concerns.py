"""The table of concerns of one submission.

It holds places in the texts, and none of their words.
"""

from dataclasses import dataclass
from enum import StrEnum


class QuoteSource(StrEnum):
    """The text that a quotation is a span of."""

    ABSTRACT = "abstract"
    """`Submission.abstract`."""
    REVIEW = "review"
    """`Review.text`."""
    LAST_WORD = "last_word"
    """`Review.last_word`."""
    COMMENT = "comment"
    """`Comment.text`."""


@dataclass(frozen=True, slots=True)
class Quote:
    """The characters from `start` to `end` of the submission, review or comment with this id."""

    source: QuoteSource
    id: str
    start: int
    end: int


class Stance(StrEnum):
    """What a reviewer says of the authors' response."""

    ACCEPTS = "accepts"
    PARTLY = "partly"
    OBJECTS = "objects"
    UNSTATED = "unstated"


@dataclass(frozen=True, slots=True)
class Reaction:
    """Words that a reviewer wrote after the response."""

    quote: Quote
    stance: Stance


class Fate(StrEnum):
    """What is known of how a point ended."""

    ACCEPTED = "accepted"
    STILL_OBJECTS = "still_objects"
    ANSWERED = "answered"
    """The authors answered, and the reviewer has said nothing that settles this point."""
    NO_ANSWER = "no_answer"
    """The response is parted into answers, and none is about this point."""
    UNKNOWN = "unknown"
    """There is no response, or it can't be told whether the response answers this point."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """One item or paragraph in which a reviewer criticises or asks something."""

    quote: Quote
    headline: Quote
    """The sentence that states the point. It lies within `quote`."""
    rank: int
    """From 1, within the submission. Points that repeat a concern follow all that raise one."""
    weight: float
    """From 0 to 1: how likely an area chair is to care. It compares only within a submission."""
    is_minor: bool
    answer: tuple[Quote, ...] = ()
    """All passages that answer it, in the order written, and direct responses first."""
    reaction: Reaction | None = None
    """The reviewer's words on this point, or else those that settle all their points at once."""
    fate: Fate = Fate.UNKNOWN

    @property
    def review_id(self) -> str:
        return self.quote.id


@dataclass(frozen=True, slots=True)
class Concern:
    """One row of the table: the same concern in the words of each reviewer who raised it."""

    points: tuple[Point, ...]
    """By rank, so the first one's headline heads the row."""

    @property
    def is_minor(self) -> bool:
        return all(point.is_minor for point in self.points)


@dataclass(frozen=True, slots=True, kw_only=True)
class LastWord:
    """The latest that one reviewer said of the response."""

    review_id: str
    reaction: Reaction
    later_reply_ids: tuple[str, ...] = ()
    """The comments with which the authors went on after it."""


@dataclass(frozen=True, slots=True)
class ConcernCounts:
    """How many main concerns a submission has. It quotes nothing, so it may be mailed."""

    total: int = 0
    open: int | None = None
    """Those without a known answer, or to which a reviewer objects. None before any response."""
    disputed: int = 0
    """Those of the open ones to which a reviewer still objects."""
    settled: int = 0
    """Those whose reviewers have all accepted the answer. The rest are merely answered."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConcernTable:
    """A submission's concerns. They depend only on its abstract, reviews and comments."""

    claim: Quote | None = None
    """What the paper claims, from its abstract or else from a reviewer's summary."""
    strengths: tuple[Quote, ...] = ()
    concerns: tuple[Concern, ...] = ()
    """Weightiest first, and minor ones last."""
    last_words: tuple[LastWord, ...] = ()

    @property
    def points(self) -> list[Point]:
        return [point for concern in self.concerns for point in concern.points]

    def points_of(self, review_id: str) -> list[Point]:
        """Return one review's points, without the minor ones."""
        return [p for p in self.points if p.review_id == review_id and not p.is_minor]

    def count(self, has_response: bool) -> ConcernCounts:
        fates = [{point.fate for point in c.points} for c in self.concerns if not c.is_minor]
        if not has_response:
            return ConcernCounts(len(fates))
        disputed = [Fate.STILL_OBJECTS in own for own in fates]
        unanswered = [own <= {Fate.NO_ANSWER, Fate.UNKNOWN} for own in fates]
        return ConcernCounts(
            total=len(fates),
            open=sum(disputed) + sum(unanswered),
            disputed=sum(disputed),
            settled=fates.count({Fate.ACCEPTED}),
        )
