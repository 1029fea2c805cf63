"""Sums up how each reviewer did their work. What they thought of a submission never counts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from statistics import median, median_high
from typing import NamedTuple

from ...core.records import Status
from ...core.report import Conduct, QueueEntry, Reason, Report, ReviewFacts
from ...core.venue import Thread
from ...core.workflow import Owed, Task
from ..triage.audit_flags import checks_of
from ..triage.reviewer_bias import ReviewerBias
from ..triage.thresholds import FlagThresholds, word_count

GRAVE = (Reason.WRONG_PAPER, Reason.COPIED, Reason.CHATBOT_RESIDUE, Reason.RUDE)
# The other checks follow from a low rating, from the authors' displeasure or from the reviewer's
# vigilance, and none of these is a fault.
_COUNTED = (*GRAVE, Reason.DECLINED, Reason.PROMISE_NOT_KEPT)

REVIEWS_TO_TELL = 3
GRACE = timedelta(days=1)
_FAIR_NOTICE = timedelta(days=3)
_LAPSES_OF_A_PATTERN = 2


def conduct_of(
    report: Report, thresholds: FlagThresholds, reviewer_bias: ReviewerBias | None
) -> Conduct:
    """Collect what the scorecards count of one submission's reviews."""
    variances = None
    if reviewer_bias:
        of_leniency = reviewer_bias.expected_leniency_variance
        parts = reviewer_bias.quality.value, of_leniency, reviewer_bias.noise.value
        quality, leniency, noise = (float(f"{part:.3g}") for part in parts)
        variances = quality, leniency, noise
    reviews = tuple(_facts(report, thread, thresholds) for thread in report.paper.threads)
    return Conduct(reviews=reviews, latecomers=_latecomers(report), variances=variances)


def with_findings_renewed(report: Report) -> Report:
    """Count each review's findings again, after some were removed from the report."""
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
    found = [reason for reason in checks_of(report, thread) if reason in _COUNTED]
    if Reason.COPIED in found and _was_copied_from(report, thread):
        found.remove(Reason.COPIED)
    return tuple(found)


def _was_copied_from(report: Report, thread: Thread) -> bool:
    """Tell whether all the review's duplicates were posted later, and none by its own writer."""
    similarity = report.findings[thread.id].similarity
    return not similarity.has_hidden_duplicate and all(
        duplicate.is_earlier is False and not duplicate.has_same_writer
        for duplicate in similarity.duplicates
    )


def _replied(report: Report, thread: Thread, thresholds: FlagThresholds) -> bool | None:
    """Tell whether the reviewer answered the authors in writing, or None if that is unknown.

    A new rating alone is no reply, or giving way would earn more than standing firm.
    """
    if not thread.responses:
        return None
    earlier = thread.earlier.text.split() if thread.earlier else []
    is_rewritten = bool(earlier) and earlier != thread.review.text.split()
    if thread.follow_ups or thread.review.last_word or is_rewritten:
        return True
    return False if thresholds.has_discussion and report.paper.is_active else None


def _latecomers(report: Report) -> tuple[str, ...]:
    """Find the stand-ins: reviewers asked shortly before the deadline, after it or never."""
    asked = {one.reviewer_id: one.created for one in report.paper.assignments}
    late = []
    for task in report.workflow.tasks:
        if task.owes is not Owed.REVIEW or not task.due or not (id := task.person.id):
            continue
        is_unasked, asked_at = any(asked) and id not in asked, asked.get(id)
        if is_unasked or (asked_at and asked_at > task.due - _FAIR_NOTICE):
            late.append(id)
    return tuple(late)


class Timing(StrEnum):
    ON_TIME = "on time"
    LATE = "late"
    MISSING = "missing"
    EXCUSED = "excused"
    UNTIMED = "untimed"


class Lapse(StrEnum):
    """A shortcoming of one review. It can happen to anyone, so only a pattern is worth a look."""

    MISSING = "are overdue"
    LATE = "came late"
    THIN = "say little or nothing about the paper"
    GRADED_LOW = "were graded below expectations"


class ReviewerStanding(StrEnum):
    THANKS = "thanks"
    LOOK = "look"
    ORDINARY = "ordinary"
    TOO_FEW = "too_few"


class GradedAssignment(NamedTuple):
    """One review that one person was to write."""

    entry: QueueEntry
    task: Task
    facts: ReviewFacts | None
    """None where it has not come."""
    timing: Timing
    is_full: bool
    """It has at least the median number of words, and of points made."""
    lapses: tuple[Lapse, ...]


@dataclass(frozen=True, slots=True)
class Scorecard:
    """All that one reviewer was asked to review.

    No rule here reads a rating, so neither leniency nor disagreeing with others can count.
    """

    id: str
    """The reviewer's pseudonym."""
    assignments: list[GradedAssignment]

    @property
    def name(self) -> str:
        """The reviewer's name, or else their address. Empty if the input was read without names."""
        people = [assignment.task.person for assignment in self.assignments]
        return max(one.name for one in people) or max(one.email for one in people)

    @property
    def reviews(self) -> list[ReviewFacts]:
        return [assignment.facts for assignment in self.assignments if assignment.facts]

    @property
    def full_reviews(self) -> int:
        return sum(assignment.is_full for assignment in self.assignments)

    @property
    def replies(self) -> list[bool]:
        """Whether they replied, for each response where the input could show it."""
        return [facts.replied for facts in self.reviews if facts.replied is not None]

    @property
    def grades(self) -> list[int]:
        return [facts.grade for facts in self.reviews if facts.grade is not None]

    def timed(self, timing: Timing) -> int:
        return sum(assignment.timing is timing for assignment in self.assignments)

    def grave_findings(self) -> list[tuple[GradedAssignment, Reason]]:
        return [
            (assignment, reason)
            for assignment in self.assignments
            if assignment.facts
            for reason in assignment.facts.findings
            if reason in GRAVE
        ]

    def patterns(self) -> dict[Lapse, int]:
        """Count the lapses that recur, and that occur in at least half of their assignments."""
        lapses = [lapse for assignment in self.assignments for lapse in assignment.lapses]
        least = max(_LAPSES_OF_A_PATTERN, len(self.assignments) / 2)
        return {one: lapses.count(one) for one in lapses if lapses.count(one) >= least}

    def standing(self) -> ReviewerStanding:
        is_clean = not [t for t in self.assignments if t.lapses or (t.facts and t.facts.findings)]
        if not is_clean and (self.grave_findings() or self.patterns()):
            return ReviewerStanding.LOOK
        if (written := len(self.reviews)) < REVIEWS_TO_TELL:
            return ReviewerStanding.TOO_FEW
        return (
            ReviewerStanding.THANKS
            if is_clean and self._stands_out(written)
            else ReviewerStanding.ORDINARY
        )

    def _stands_out(self, written: int) -> bool:
        """Tell whether two reviews in three are full or graded high, and they mostly replied."""
        notable = sum(
            t.is_full or (t.facts is not None and t.facts.grade == 1) for t in self.assignments
        )
        return 3 * notable >= 2 * written and 2 * sum(replies := self.replies) >= len(replies)


@dataclass(frozen=True, slots=True)
class MedianReview:
    """The median number of words, and of points made, among the reviews."""

    words: float
    points: float

    @classmethod
    def among(cls, entries: Sequence[QueueEntry]) -> "MedianReview":
        reviews = [facts for e in entries if e.conduct for facts in e.conduct.reviews]
        words, points = [one.words for one in reviews], [one.points for one in reviews]
        return cls(median(words or [0]), median(points or [0]))

    def is_reached_by(self, facts: ReviewFacts) -> bool:
        return facts.words >= self.words > 0 and facts.points >= self.points


def scorecards_of(
    entries: Sequence[QueueEntry], usual: MedianReview, now: datetime | None
) -> list[Scorecard]:
    """Make a scorecard for each reviewer, in the order in which they first appear."""
    assignments: dict[str, list[GradedAssignment]] = defaultdict(list)
    for entry in entries:
        for assignment in _graded_assignments(entry, usual.is_reached_by, now):
            assignments[assignment.task.person.id].append(assignment)
    return [Scorecard(id, own) for id, own in assignments.items()]


def _graded_assignments(
    entry: QueueEntry, is_full: Callable[[ReviewFacts], bool], now: datetime | None
) -> Iterator[GradedAssignment]:
    if entry.conduct is None:
        return
    written = {facts.review_id: facts for facts in entry.conduct.reviews}
    for task in entry.workflow.tasks:
        if task.owes is not Owed.REVIEW or not task.person.id:
            continue
        facts = written.get(task.review_id or "")
        if facts or entry.status is Status.ACTIVE:
            timing = _timing(task, task.person.id in entry.conduct.latecomers, now)
            full = facts is not None and is_full(facts)
            yield GradedAssignment(entry, task, facts, timing, full, _lapses(timing, facts))


def _timing(task: Task, is_latecomer: bool, now: datetime | None) -> Timing:
    moment = task.done_at if task.is_done else now
    if not task.due or not moment:
        return Timing.UNTIMED
    if moment - task.due <= GRACE:
        return Timing.ON_TIME if task.is_done else Timing.UNTIMED
    if task.excuse or is_latecomer:
        return Timing.EXCUSED
    return Timing.LATE if task.is_done else Timing.MISSING


def _lapses(timing: Timing, facts: ReviewFacts | None) -> tuple[Lapse, ...]:
    if facts is None:
        return (Lapse.MISSING,) if timing is Timing.MISSING else ()
    lapses = [Lapse.LATE] if timing is Timing.LATE else []
    if facts.is_short or Reason.DECLINED in facts.findings:
        lapses.append(Lapse.THIN)
    if facts.grade == -1:
        lapses.append(Lapse.GRADED_LOW)
    return tuple(lapses)
