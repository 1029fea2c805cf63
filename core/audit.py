"""What comparing a review with the rest of its venue finds. Plain data, shown without a model.

All that concerns another submission is in a `Duplicate` or a `MatchingPaper`, so that it can be
taken out for a chair who may not see that submission.
"""

from dataclasses import dataclass

from .records import Audience

Span = tuple[int, int]
"""A start and an end in the text of a review or a meta-review."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedSentence:
    span: Span
    """In the review that has the duplicate."""
    duplicate_text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Duplicate:
    """Another note with much of the same text. Nothing here says which was written first."""

    submission_id: str
    number: int | None
    title: str
    review_id: str
    signature: str
    audience: Audience = Audience.AREA_CHAIRS
    on_same_paper: bool
    share: float
    """How much of this review's own prose stands in the duplicate, from 0 to 1.

    It is counted in sentences or in words, whichever gives more, and is small where a short
    duplicate stands in a long review.
    """
    sentences: tuple[SharedSentence, ...]
    """The longest few, in the order of the text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class MatchingPaper:
    """The submission that a review seems to be about."""

    submission_id: str
    number: int | None
    title: str
    abstract_opening: str


@dataclass(frozen=True, slots=True, kw_only=True)
class WrongPaper:
    summary: Span
    match: MatchingPaper | None = None
    rests_on_match: bool = False
    """Without `match` nothing would be raised, so the finding itself gives that paper away."""
    has_hidden_match: bool = False
    """In place of `match`, for a chair who may learn only that there is one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Similarity:
    """For one review or meta-review."""

    duplicates: tuple[Duplicate, ...] = ()
    """Those on the same paper first, then by share. Each is enough alone to raise `copied`."""
    wrong_paper: WrongPaper | None = None
    has_hidden_duplicate: bool = False
    """In place of the duplicates of which a chair may learn only that they exist."""

    @property
    def submission_ids(self) -> set[str]:
        match = self.wrong_paper and self.wrong_paper.match
        return {other.submission_id for other in (*self.duplicates, match) if other}
