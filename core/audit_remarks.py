"""What a review's own words tell a chair. A finding points into the text, and holds none of it."""

from dataclasses import dataclass
from enum import StrEnum

from .venue import Thread

LAST_WORD = "last word"
"""Stands for a comment's id where the sentence is in `Review.last_word`."""


class AuditCheck(StrEnum):
    """The values are the names in the `checks` column."""

    CHATBOT_RESIDUE = "chatbot_residue"
    DECLINED = "declined"
    POLICY_VIOLATION = "alarm"
    PROMISE_NOT_KEPT = "promise_not_kept"
    VAGUE_CRITICISM = "vague_criticism"
    SUMMARY_ONLY = "summary_only"
    RUDE = "rude"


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
    kind: AuditCheck
    span: tuple[int, int]
    """The sentence in `Review.text`, or in the comment's. Empty where the finding is an absence."""
    comment_id: str | None = None
    """The id of one of the reviewer's own comments, or `LAST_WORD`. None for the review itself."""
    mark: tuple[int, int] | None = None
    """For residue, the mark. It lies within `span`, and counts from the same origin."""
    breach: ViolationKind | None = None
    """For a policy violation."""
    promised_rating: float | None = None
    """For a promise that names a rating, which need not be one that the scale offers."""

    def quote(self, thread: Thread) -> str:
        """The sentence, given the thread in which the finding was found."""
        start, end = self.span
        if self.comment_id is None:
            return thread.review.text[start:end]
        if self.comment_id == LAST_WORD:
            return thread.review.last_word[start:end]
        return next(c.text[start:end] for c in thread.discussion if c.id == self.comment_id)
