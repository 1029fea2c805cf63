"""Runs every check that reads one review's own words."""

from itertools import islice

from ...core.audit_remarks import LAST_WORD, AuditFinding
from ...core.venue import Paper, Thread, is_by_reviewer_of
from . import promises, quality, quality_declined, wording_residue
from .passages import Cues, Passage
from .policy_violations import VIOLATION_CUES, find_policy_violations

_ALL_CUES = Cues(
    *(
        cues.stems
        for cues in (
            VIOLATION_CUES,
            quality_declined.REFUSAL_CUES,
            promises.PROMISE_CUES,
            quality.QUALITY_CUES,
            wording_residue._RESIDUE_CUES,
        )
    )
)
# A review may hold fifty marks of one kind, and a chair needs only a few to judge.
_MOST_PER_CHECK = 3


def check_wording(paper: Paper, thread: Thread) -> tuple[AuditFinding, ...]:
    """What the review and its writer's comments show. Nothing outside the paper is read."""
    review = Passage(thread.review.text, _ALL_CUES)
    comments = [
        Passage(comment.text, _ALL_CUES, comment.id)
        for comment in thread.discussion
        if is_by_reviewer_of(comment, thread.review)
    ]
    everything = [review, *comments]
    if thread.review.last_word:
        everything.append(Passage(thread.review.last_word, _ALL_CUES, LAST_WORD))
    refusals = list(islice(quality_declined.find_refusals(review, thread, paper), _MOST_PER_CHECK))
    policy_violations = find_policy_violations(everything, paper.submission)
    # Whoever declines or reports a breach has said why their review is thin.
    thinness = (
        []
        if refusals or policy_violations
        else quality.find_missing_criticism(review, thread, paper.scale)
    )
    return (
        *islice(wording_residue.find_residue(review, paper.submission), _MOST_PER_CHECK),
        *refusals,
        *policy_violations,
        *promises.find_broken_promise(everything, thread, paper.scale),
        *thinness,
        *islice(quality.find_rudeness(everything), _MOST_PER_CHECK),
    )
