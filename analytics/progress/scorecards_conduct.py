"""Takes from a report the few facts about each review that a scorecard counts."""

from dataclasses import replace
from datetime import timedelta
from statistics import median_high

from ...core.report import Conduct, Reason, Report, ReviewFacts
from ...core.venue import Thread
from ...core.workflow import Owed
from ..triage.audit_flags import checks_of
from ..triage.reviewer_bias_calibration import ReviewerBias
from ..triage.thresholds import FlagThresholds, word_count

GRAVE = (Reason.WRONG_PAPER, Reason.COPIED, Reason.CHATBOT_RESIDUE, Reason.RUDE)
NO_ASSESSMENT = (Reason.DECLINED, Reason.SUMMARY_ONLY)
# The other checks follow from a low rating, from the authors' displeasure or from the reviewer's
# vigilance, and none of these is a fault.
_COUNTED = (*GRAVE, *NO_ASSESSMENT, Reason.PROMISE_NOT_KEPT)

_FAIR_NOTICE = timedelta(days=3)


def conduct_of(
    report: Report, thresholds: FlagThresholds, reviewer_bias: ReviewerBias | None
) -> Conduct:
    variances = None
    if reviewer_bias:
        of_leniency = reviewer_bias.expected_leniency_variance
        parts = reviewer_bias.quality.value, of_leniency, reviewer_bias.noise.value
        quality, leniency, noise = (float(f"{part:.3g}") for part in parts)
        variances = quality, leniency, noise
    reviews = tuple(_facts(report, thread, thresholds) for thread in report.paper.threads)
    return Conduct(reviews=reviews, latecomers=_latecomers(report), variances=variances)


def with_findings_renewed(report: Report) -> Report:
    """For a report whose findings have been cut down to what one chair may know."""
    if report.conduct is None:
        return report
    pairs = zip(report.conduct.reviews, report.paper.threads, strict=True)
    reviews = tuple(replace(facts, findings=_findings(report, thread)) for facts, thread in pairs)
    return replace(report, conduct=replace(report.conduct, reviews=reviews))


def _facts(report: Report, thread: Thread, thresholds: FlagThresholds) -> ReviewFacts:
    words, critique = word_count(thread.review.text), report.findings[thread.id].critique
    grades = [grade.quality for grade in report.paper.grades if grade.review_id == thread.id]
    return ReviewFacts(
        review_id=thread.id,
        rating=thread.review.rating if thread.rating_before is None else thread.rating_before,
        words=words,
        points=len(critique.points) if critique else 0,
        is_short=words < thresholds.short_words,
        replied=_replied(report, thread, thresholds),
        findings=_findings(report, thread),
        grade=median_high(grades) if grades else None,
    )


def _findings(report: Report, thread: Thread) -> tuple[Reason, ...]:
    return tuple(reason for reason in checks_of(report, thread) if reason in _COUNTED)


def _replied(report: Report, thread: Thread, thresholds: FlagThresholds) -> bool | None:
    """A new rating alone is no reply, or giving way would earn more than standing firm."""
    if not thread.responses:
        return None
    earlier = thread.earlier.text.split() if thread.earlier else []
    is_rewritten = bool(earlier) and earlier != thread.review.text.split()
    if thread.follow_ups or thread.review.last_word or is_rewritten:
        return True
    return False if thresholds.has_discussion and report.paper.is_active else None


def _latecomers(report: Report) -> tuple[str, ...]:
    """Those who stood in: asked just before the deadline or after it, or never formally asked."""
    asked = {one.reviewer_id: one.created for one in report.paper.assignments}
    late = []
    for task in report.workflow.tasks:
        if task.owes is not Owed.REVIEW or not task.due or not (id := task.person.id):
            continue
        is_unasked, asked_at = any(asked) and id not in asked, asked.get(id)
        if is_unasked or (asked_at and asked_at > task.due - _FAIR_NOTICE):
            late.append(id)
    return tuple(late)
