"""Whether a reviewer has reacted to the authors' response, and whether that matters."""

from ...core.records import UNDATED
from ...core.report import Report
from ...core.venue import Paper, Thread
from .thresholds import FlagThresholds

# A distance from the acceptance line, as a share of the scale.
_WITHIN_REACH = 0.1


def has_reacted(thread: Thread) -> bool:
    if thread.follow_ups or thread.wrote_to_chairs or thread.change or thread.review.last_word:
        return True
    if thread.earlier and thread.earlier.sections:
        return thread.earlier.text.split() != thread.review.text.split()
    return thread.edited_after_response


def is_silent(thread: Thread, thresholds: FlagThresholds) -> bool:
    """True only where the source would have shown a reaction."""
    return thresholds.has_discussion and bool(thread.responses) and not has_reacted(thread)


def is_still_in_play(report: Report) -> bool:
    """Most rebuttals get no answer. That matters where one could change the outcome."""
    mean, line = report.paper.mean_rating, report.line
    if mean is None or line is None or report.paper.accepted:
        return False
    is_just_short = not line.is_reached_by(mean) and report.distance <= _WITHIN_REACH
    return is_just_short or line.is_borderline(mean)


def is_discussion_over(paper: Paper, thresholds: FlagThresholds) -> bool:
    """Whether the time for reviewers to answer the authors has passed, decided or not.

    Without a deadline for the discussion, the meta-reviews show that it has ended.
    """
    deadlines, now = paper.submission.deadlines, thresholds.now
    if deadlines.discussion and now > UNDATED:
        return deadlines.discussion < now
    is_summed_up = paper.meta_review is not None or thresholds.meta_reviews.are_mostly_in
    return is_summed_up or (deadlines.meta_reviews is not None and deadlines.meta_reviews < now)
