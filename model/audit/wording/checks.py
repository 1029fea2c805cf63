"""Runs every check that reads one review's own words."""

from itertools import islice

from ....core.remarks import LAST_WORD, Remark
from ....core.venue import Dossier, Thread, is_by_reviewer_of
from . import alarm, declined, promise, quality, residue
from .passages import Cues, Passage

_CUES = Cues(*(check.CUES.stems for check in (alarm, declined, promise, quality, residue)))
# A review may hold fifty marks of one kind, and a chair needs only a few to judge.
_MOST_PER_CHECK = 3


def find_remarks(dossier: Dossier, thread: Thread) -> tuple[Remark, ...]:
    """What the review and its writer's comments show. Nothing outside the dossier is read."""
    review = Passage(thread.review.text, _CUES)
    comments = [
        Passage(comment.text, _CUES, comment.id)
        for comment in thread.discussion
        if is_by_reviewer_of(comment, thread.review)
    ]
    everything = [review, *comments]
    if thread.review.last_word:
        everything.append(Passage(thread.review.last_word, _CUES, LAST_WORD))
    refusals = list(islice(declined.find_refusals(review, thread, dossier), _MOST_PER_CHECK))
    alarms = alarm.find_alarms(everything, dossier.submission)
    # Whoever declines or reports a breach has said why their review is thin.
    thinness = (
        [] if refusals or alarms else quality.find_missing_criticism(review, thread, dossier.scale)
    )
    return (
        *islice(residue.find_residue(review, dossier.submission), _MOST_PER_CHECK),
        *refusals,
        *alarms,
        *promise.find_broken_promise(everything, thread, dossier.scale),
        *thinness,
        *islice(quality.find_rudeness(everything), _MOST_PER_CHECK),
    )
