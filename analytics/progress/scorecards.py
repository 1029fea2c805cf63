"""Sums up how each reviewer did their work. What they thought of a submission never counts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from statistics import median, median_high
from typing import NamedTuple

from ...core.report import Conduct, Reason, Report, ReviewFacts
from ...core.venue import Thread
from ...core.workflow import Owed
from ..triage.audit_flags import checks_of
from ..triage.reviewer_bias import ReviewerBias
from ..triage.thresholds import FlagThresholds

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
    reviews = tuple(facts._replace(findings=_findings(report, thread)) for facts, thread in pairs)
    return replace(report, conduct=replace(report.conduct, reviews=reviews))


def _facts(report: Report, thread: Thread, thresholds: FlagThresholds) -> ReviewFacts:
    words, critique = thread.review_words, report.findings[thread.id].critique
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


class AssignedReview(NamedTuple):
    """One review that one person was to write.

    The page decodes one for every review in the venue, and a flat tuple is quickest.
    """

    reviewer_id: str
    """Their pseudonym. Empty where the source doesn't tell who it is."""
    signature: str
    name: str
    email: str
    due: datetime | None
    done_at: datetime | None
    is_excused: bool
    facts: ReviewFacts | None
    """None where it has not come."""


class PanelWork(NamedTuple):
    """All that the scorecards need to know of one submission."""

    submission_id: str
    number: int | None
    track: str
    scale_id: str
    direction: int
    variances: tuple[float, float, float] | None
    reviews: tuple[AssignedReview, ...]


def panel_work_of(report: Report) -> PanelWork | None:
    """Take what the scorecards need from a report. It is None if they were off when it was made."""
    paper, conduct = report.paper, report.conduct
    if conduct is None:
        return None
    written = {facts.review_id: facts for facts in conduct.reviews}
    reviews = (
        AssignedReview(
            reviewer_id=task.person.id,
            signature=task.person.signature,
            name=task.person.name,
            email=task.person.email,
            due=task.due,
            done_at=task.done_at,
            is_excused=bool(task.excuse) or task.person.id in conduct.latecomers,
            facts=written.get(task.review_id or ""),
        )
        for task in report.workflow.tasks
        if task.owes is Owed.REVIEW and (task.is_done or paper.is_active)
    )
    return PanelWork(
        submission_id=paper.id,
        number=paper.submission.number,
        track=paper.submission.track,
        scale_id=paper.scale.id,
        direction=paper.scale.direction,
        variances=conduct.variances,
        reviews=tuple(reviews),
    )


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
    """An assigned review, judged at one moment and against the venue's other reviews."""

    panel: PanelWork
    review: AssignedReview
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
        return max(one.review.name for one in self.assignments) or self.email

    @property
    def email(self) -> str:
        return max(one.review.email for one in self.assignments)

    @property
    def reviews(self) -> list[ReviewFacts]:
        return [one.review.facts for one in self.assignments if one.review.facts]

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

    def grave_findings(self) -> int:
        return sum(reason in GRAVE for facts in self.reviews for reason in facts.findings)

    def patterns(self) -> dict[Lapse, int]:
        """Count the lapses that recur, and that occur in at least half of their assignments."""
        lapses = [lapse for assignment in self.assignments for lapse in assignment.lapses]
        least = max(_LAPSES_OF_A_PATTERN, len(self.assignments) / 2)
        return {one: lapses.count(one) for one in lapses if lapses.count(one) >= least}

    def standing(self) -> ReviewerStanding:
        reviews = self.reviews
        faults = [one.lapses for one in self.assignments] + [facts.findings for facts in reviews]
        if any(faults) and (self.grave_findings() or self.patterns()):
            return ReviewerStanding.LOOK
        if len(reviews) < REVIEWS_TO_TELL:
            return ReviewerStanding.TOO_FEW
        if not any(faults) and self._stands_out(len(reviews)):
            return ReviewerStanding.THANKS
        return ReviewerStanding.ORDINARY

    def _stands_out(self, written: int) -> bool:
        """Tell whether two reviews in three are full or graded high, and they mostly replied."""
        notable = sum(
            one.is_full or one.review.facts.grade == 1
            for one in self.assignments
            if one.review.facts
        )
        return 3 * notable >= 2 * written and 2 * sum(replies := self.replies) >= len(replies)


@dataclass(frozen=True, slots=True)
class MedianReview:
    """The median number of words, and of points made, among the reviews."""

    words: float
    points: float

    @classmethod
    def among(cls, panels: Iterable[PanelWork]) -> "MedianReview":
        reviews = [review.facts for panel in panels for review in panel.reviews if review.facts]
        words, points = [one.words for one in reviews], [one.points for one in reviews]
        return cls(median(words or [0]), median(points or [0]))

    def is_reached_by(self, facts: ReviewFacts) -> bool:
        return facts.words >= self.words > 0 and facts.points >= self.points


def scorecards_of(
    panels: Iterable[PanelWork], usual: MedianReview, now: datetime | None
) -> list[Scorecard]:
    """Make a scorecard for each reviewer, in the order in which they first appear."""
    assignments: dict[str, list[GradedAssignment]] = defaultdict(list)
    for panel in panels:
        for review in panel.reviews:
            if review.reviewer_id:
                facts, timing = review.facts, _timing(review, now)
                is_full = facts is not None and usual.is_reached_by(facts)
                graded = GradedAssignment(panel, review, timing, is_full, _lapses(timing, facts))
                assignments[review.reviewer_id].append(graded)
    return [Scorecard(id, own) for id, own in assignments.items()]


def _timing(review: AssignedReview, now: datetime | None) -> Timing:
    moment = review.done_at if review.facts else now
    if not review.due or not moment:
        return Timing.UNTIMED
    if moment - review.due <= GRACE:
        return Timing.ON_TIME if review.facts else Timing.UNTIMED
    if review.is_excused:
        return Timing.EXCUSED
    return Timing.LATE if review.facts else Timing.MISSING


def _lapses(timing: Timing, facts: ReviewFacts | None) -> tuple[Lapse, ...]:
    if facts is None:
        return (Lapse.MISSING,) if timing is Timing.MISSING else ()
    lapses = [Lapse.LATE] if timing is Timing.LATE else []
    if facts.is_short or Reason.DECLINED in facts.findings:
        lapses.append(Lapse.THIN)
    if facts.grade == -1:
        lapses.append(Lapse.GRADED_LOW)
    return tuple(lapses)
