"""What the audit finds in a review's wording and by comparing it with others, as plain data."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from .records import Audience
from .venue import Thread

Span = tuple[int, int]
"""A start and an end in the text of a review, a comment or a meta-review."""

LAST_WORD = "last word"
"""Stands for a comment's id where the sentence is in `Review.last_word`."""

Phrases = Mapping[str, Collection[str]]
"""The phrases that the organisers hid in the PDFs, by submission id or under `EVERY_SUBMISSION`."""
EVERY_SUBMISSION = ""


class ViolationKind(StrEnum):
    """What a reviewer says is wrong with a submission. It is their claim, not our finding."""

    FORMAT = "format"
    ANONYMITY = "anonymity"
    PLAGIARISM = "plagiarism"
    DUAL_SUBMISSION = "dual_submission"
    INVENTED_REFERENCES = "invented_references"
    HIDDEN_PROMPT = "hidden_prompt"
    MISSING_DISCLOSURE = "missing_disclosure"
    """The statement on the use of language models, which some venues require, is absent."""
    UNSPECIFIED = "unspecified"
    """A call for desk rejection, or a broken rule, that fits none of the others."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditFinding:
    """What a check found in a review's wording. It points into the text, and holds none of it."""

    kind: str
    """The value of the check's `Reason`."""
    span: Span
    """The sentence in `Review.text`, or in the comment's. Empty where the finding is an absence."""
    comment_id: str | None = None
    """The id of one of the reviewer's own comments, or `LAST_WORD`. None for the review itself."""
    mark: Span | None = None
    """The words to mark. They lie within `span`, and count from the same origin."""
    breach: ViolationKind | None = None
    """For a policy violation."""
    promised_rating: float | None = None
    """For a promise that names a rating, which need not be one that the scale offers."""
    is_reference: bool = False
    """For citation pressure: the finding is among requested works that share an author."""

    def quote(self, thread: Thread) -> str:
        """Return the sentence, given the thread in which it was found."""
        start, end = self.span
        if self.comment_id is None:
            return thread.review.text[start:end]
        if self.comment_id == LAST_WORD:
            return thread.review.last_word[start:end]
        return next(c.text[start:end] for c in thread.discussion if c.id == self.comment_id)


# All that concerns another submission is in a `Duplicate` or a `MatchingPaper`, so that it can be
# taken out for a chair who may not see that submission.


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedSentence:
    """A sentence of a review, and its counterpart in a duplicate."""

    span: Span
    """In the review that has the duplicate."""
    duplicate_text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Duplicate:
    """Another note with much of the same text."""

    submission_id: str
    number: int | None
    title: str
    review_id: str
    signature: str
    audience: Audience = Audience.AREA_CHAIRS
    on_same_paper: bool
    share: float
    """The share of this review's own words that stand in the duplicate, from 0 to 1.

    It is small where a short duplicate stands in a long review.
    """
    sentences: tuple[SharedSentence, ...]
    """The longest few, in the order of the text."""
    is_earlier: bool | None = None
    """Whether it was posted before this review. None if the dates are unknown or equal."""
    has_same_writer: bool | None = None
    """None if either writer is unknown, and for all but program chairs."""


@dataclass(frozen=True, slots=True, kw_only=True)
class MatchingPaper:
    """The submission that a review seems to be about."""

    submission_id: str
    number: int | None
    title: str
    abstract_opening: str


@dataclass(frozen=True, slots=True, kw_only=True)
class WrongPaper:
    """The evidence that a review is about another paper."""

    summary: Span
    match: MatchingPaper | None = None
    rests_on_match: bool = False
    """Without `match` nothing would be raised, so the finding itself gives that paper away."""
    has_hidden_match: bool = False
    """In place of `match`, for a chair who may learn only that there is one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Similarity:
    """What comparing one review or meta-review with the rest of its venue has found."""

    duplicates: tuple[Duplicate, ...] = ()
    """Those on the same paper first, then by share. Each is enough alone to raise `copied`."""
    wrong_paper: WrongPaper | None = None
    has_hidden_duplicate: bool = False
    """In place of the duplicates of which a chair may learn only that they exist."""
    same_lists: tuple[Duplicate, ...] = ()
    """Reviews of other submissions that ask for the same references."""

    @property
    def submission_ids(self) -> set[str]:
        match = self.wrong_paper and self.wrong_paper.match
        others = *self.duplicates, *self.same_lists, match
        return {other.submission_id for other in others if other}
