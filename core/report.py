"""All that Chairside has to say about one submission. Pages, notes and digests only format it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from .acceptance import AcceptanceLine
from .audit import AuditFinding, Similarity, Span
from .codec import digest
from .concerns import ConcernCounts, ConcernTable
from .predictions import (
    Acceptance,
    Critique,
    Crossing,
    Forecast,
    ResponseQuality,
    TextPrediction,
    TextRating,
)
from .records import Review, Status
from .venue import Paper, Thread
from .workflow import Side, Workflow


class FlagKind(StrEnum):
    """What a flag is about. Pages list each kind under its own heading."""

    CASE = "case"
    """A reviewer reports a problem with the paper, which is no fault of the review."""
    REVIEW_FAULT = "review_fault"
    OTHER = "other"

    @property
    def label(self) -> str:
        return {
            FlagKind.CASE: "Problems reported with the paper",
            FlagKind.REVIEW_FAULT: "Faults in reviews",
            FlagKind.OTHER: "Ratings and process",
        }[self]


class FlagStatus(StrEnum):
    """How far chairs have got with a flag. Only the service knows any but the first."""

    OPEN = "open"
    WAITING = "waiting"
    """The reviewer has been asked for a revision."""
    REFERRED = "referred"
    CLEARED = "cleared"
    UPHELD = "upheld"


class Reason(StrEnum):
    """Why a submission may need a chair. The values appear in `submissions.csv`.

    Each is given as its value, its label on pages, and its kind unless that is `OTHER`.
    """

    label: str
    kind: FlagKind

    def __new__(cls, value: str, label: str = "", kind: FlagKind = FlagKind.OTHER) -> "Reason":
        reason = str.__new__(cls, value)
        reason._value_, reason.label, reason.kind = value, label, kind
        return reason

    WRONG_PAPER = "wrong_paper", "Seems to review another paper", FlagKind.REVIEW_FAULT
    COPIED = "copied", "Same text in two reviews", FlagKind.REVIEW_FAULT
    DECLINED = "declined", "Rated without judging", FlagKind.REVIEW_FAULT
    PROMISE_NOT_KEPT = "promise_not_kept", "Announced rating not entered", FlagKind.REVIEW_FAULT
    POLICY_VIOLATION = "alarm", "Reviewer reports a breach", FlagKind.CASE
    ETHICS_FLAG = "ethics_flag", "Ethics flag", FlagKind.CASE
    REPORTED = "reported", "Review was reported", FlagKind.REVIEW_FAULT
    CHATBOT_RESIDUE = "chatbot_residue", "Chatbot marks in a review", FlagKind.REVIEW_FAULT
    RUDE = "rude", "Harsh personal wording", FlagKind.REVIEW_FAULT
    IDENTITY_LEAK = "identity_leak", "Review may reveal an identity", FlagKind.REVIEW_FAULT
    CITATION_PRESSURE = "citation_pressure", "Review presses for citations", FlagKind.REVIEW_FAULT
    PLANTED_PHRASE = "planted_phrase", "Planted phrase in a review", FlagKind.REVIEW_FAULT
    DECISION_AT_ODDS = "decision_at_odds", "Decision at odds with reviews"
    DECISION_DEPARTS = "decision_departs", "Decision against recommendation"
    META_REVIEW_MISSING = "meta_review_missing", "Meta-review missing"
    META_REVIEW_AT_ODDS = "meta_review_at_odds", "Meta-review at odds with reviews"
    META_REVIEW_CONTRADICTS = "meta_review_contradicts", "Meta-review contradicts itself"
    META_REVIEW_COPIED = "meta_review_copied", "Meta-review repeats other text"
    META_REVIEW_THIN = "meta_review_thin", "Very short meta-review"
    TOO_FEW_REVIEWS = "too_few_reviews", "Too few reviews"
    RATING_OFF_SCALE = "rating_off_scale", "Rating off the scale", FlagKind.REVIEW_FAULT
    MISMATCH = "mismatch", "Rating at odds with text"
    DISAGREEMENT = "disagreement", "Reviewers far apart"
    MAY_CROSS = "may_cross", "May cross the line"
    BORDERLINE = "borderline", "Borderline"
    UNUSUAL_PANEL = "unusual_panel", "Harsh or kind panel"
    REVISED = "revised", "Revised on request", FlagKind.REVIEW_FAULT
    SILENCE = "silence", "Silent reviewer"
    """One flag stands for the next three reasons, which only the CSV files tell apart."""
    UNANSWERED_REBUTTAL = "unanswered_rebuttal", "Silent reviewer"
    IGNORED_REBUTTAL = "ignored_rebuttal", "Silent reviewer"
    UNEXPLAINED_CHANGE = "unexplained_change", "Silent reviewer"
    THIN_REVIEW = "thin_review", "Short or unsure review"


@dataclass(frozen=True, slots=True, kw_only=True)
class Flag:
    """A reason for a chair to look at a submission. Each reason occurs at most once."""

    reason: Reason
    weight: float
    text: str
    """The explanation, in whole sentences. It never quotes a review, so it may be mailed."""
    evidence: str
    """A digest of the facts behind the flag. It doesn't move when the venue's fit is renewed."""
    review_ids: tuple[str, ...] = ()
    merged: tuple[Reason, ...] = ()
    """The reasons that it stands for, if pages show several as one."""
    status: FlagStatus = FlagStatus.OPEN

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Its reasons as the CSV files spell them."""
        return self.merged or (self.reason,)

    @property
    def label(self) -> str:
        is_open = self.status is FlagStatus.OPEN
        return self.reason.label if is_open else f"{self.reason.label} ({self.status})"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewFindings:
    """What the models make of one review. Each part is None where its input is missing."""

    prediction: TextPrediction | None = None
    text_rating: TextRating | None = None
    critique: Critique | None = None
    response: ResponseQuality | None = None
    forecast: Forecast | None = None
    change_is_explained: bool = True
    audit_findings: tuple[AuditFinding, ...] = ()
    similarity: Similarity = Similarity()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, slots=True, kw_only=True)
class MetaFindings:
    """What the audit finds in the meta-review, or in the decision's comment in its place."""

    reason: Span | None = None
    """The sentence that argues for its side. It is sought only where the ratings are against it."""
    contradiction: Span | None = None
    """The sentence in which it gives the opposite verdict to the one that was entered."""
    similarity: Similarity = Similarity()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, slots=True)
class PanelBias:
    """How a submission's reviewers rate their other submissions, in points of the scale."""

    leniency: float
    """Their mean offset. Positive is favourable."""
    error: float
    calibrated_mean: float
    """The mean rating that reviewers of average leniency would have given."""
    lean: Literal["harsh", "kind"] | None


@dataclass(frozen=True, slots=True, kw_only=True)
class WorksheetFacts:
    """What the worksheet needs to know of a submission besides its ratings."""

    scale_id: str
    scale_name: str
    span: float
    direction: int
    line: AcceptanceLine | None
    panel: PanelBias | None
    is_recommended: bool | None
    """Which way the meta-review goes, if either."""
    surest_ratings: tuple[float, ...] = ()
    """The ratings of its most confident reviewers. Empty if all are equally confident."""
    final_votes: tuple[int, int] = (0, 0)
    """How many reviewers voted to accept after the rebuttal, and how many to reject."""


class ReviewFacts(NamedTuple):
    """What a scorecard counts of one review. Its writer and its date are among the tasks."""

    review_id: str
    rating: float | None
    """The rating before the rebuttal, where known. Only the estimate of leniency uses it."""
    words: int
    points: int
    """Sentences that praise, criticise or ask."""
    is_short: bool = False
    replied: bool | None = None
    """Whether the reviewer wrote back. None without a response, or if the input can't show it."""
    findings: tuple[Reason, ...] = ()
    grade: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Conduct:
    """How a submission's reviewers did their work. It is kept only where scorecards are on."""

    reviews: tuple[ReviewFacts, ...]
    latecomers: tuple[str, ...] = ()
    """The reviewers who were asked too late to be held to the deadline."""
    variances: tuple[float, float, float] | None = None
    """The variances of quality, leniency and noise, among all ratings on its scale."""


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueEntry:
    """A report cut down to what lists and counts need, so that a whole venue fits in memory.

    A program chair's pages decode one for every submission, so each field here costs time.
    """

    submission_id: str
    number: int | None
    title: str
    track: str
    subject_areas: tuple[str, ...] = ()
    """The primary area comes first."""
    status: Status
    reviews: int
    ratings: tuple[float, ...]
    mean_rating: float | None
    distance: float
    """As in `Report.distance`."""
    p_accept_text: float | None
    p_accept: float | None
    p_cross: float | None
    open_crossing: Crossing | None = None
    """The forecast behind `p_cross`, but only while it is still worth showing."""
    decision: str
    accepted: bool | None
    flags: tuple[Flag, ...]
    handled_below: tuple[Flag, ...] = ()
    """Flags handled only by a chair whom the reader oversees. The worksheet still shows them."""
    cleared_cases: tuple[Flag, ...] = ()
    look_first: bool = False
    """Set by `rank`, since it depends on which other submissions the reader sees."""
    signals: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Outside tools' values for its reviews, by the signal's name."""
    wordings: dict[str, str] = field(default_factory=dict)
    """A digest of each review's text, by review id, to show an edit. Empty while preliminary."""
    reviewers: tuple[str, ...] = ()
    """The label of each review's writer, in the order of `wordings`."""
    workflow: Workflow = Workflow()  # noqa: RUF009 (it is frozen)
    """Without the tasks that are done."""
    recommendation: str = ""
    side: Side | None = None
    url: str = ""
    placing: WorksheetFacts | None = None
    ratings_before: tuple[float | None, ...] = ()
    """For each review, its rating before the rebuttal."""
    concerns: ConcernCounts = ConcernCounts()  # noqa: RUF009 (it is frozen)
    is_preliminary: bool = False

    @property
    def area_chair(self) -> str:
        """The names of its area chairs, without the secondary ones."""
        chairs = self.workflow.area_chairs
        return "; ".join(chair.name for chair in chairs if not chair.is_secondary)

    @property
    def is_active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def is_open(self) -> bool:
        """Whether it is still under review, so that what is owed on it can be chased."""
        return self.status is Status.ACTIVE and self.accepted is None


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """One submission with its findings and flags, as one group of chairs may see it."""

    venue_name: str
    paper: Paper
    findings: dict[str, ReviewFindings] = field(default_factory=dict)
    """By review id, for every thread."""
    meta_findings: MetaFindings = MetaFindings()
    line: AcceptanceLine | None = None
    accept_rate: float
    rebuttal_open: bool = False
    rebuttal_over: bool = False
    """The rebuttal's outcome is known. This and `rebuttal_open` are both false if unknown."""
    acceptance: Acceptance | None = None
    """None where the venue has switched it off."""
    crossing: Crossing | None = None
    panel: PanelBias | None = None
    concerns: ConcernTable = ConcernTable()  # noqa: RUF009 (it is frozen)
    flags: tuple[Flag, ...] = ()
    """Weightiest first."""
    workflow: Workflow = Workflow()  # noqa: RUF009 (it is frozen)
    conduct: Conduct | None = None
    confidence_direction: int = 1
    """It is -1 where the lowest confidence on the form is the surest."""
    is_preliminary: bool = False
    """It has only what needs no model. The findings in the texts are still to come."""

    @property
    def side(self) -> Side | None:
        mean = self.paper.mean_rating
        if mean is None or self.line is None or not self.paper.is_active:
            return None
        return self.line.side_of(mean)

    @property
    def distance(self) -> float:
        """The gap between the mean rating and the line, as a share of the scale. 1 if unrated."""
        mean = self.paper.mean_rating
        if mean is None or self.line is None:
            return 1.0
        return round(abs(mean - self.line.mean) / self.paper.scale.span, 6)

    @property
    def mentions(self) -> set[str]:
        """The ids of the other submissions that its findings point to."""
        of_reviews = (found.similarity.submission_ids for found in self.findings.values())
        return self.meta_findings.similarity.submission_ids.union(*of_reviews)

    @property
    def awaits_outcome(self) -> bool:
        """Whether pages still show forecasts. The spreadsheets keep them for good."""
        return self.paper.is_active and self.paper.accepted is None and not self.rebuttal_over

    @property
    def open_crossing(self) -> Crossing | None:
        """The forecast of crossing the line, until it has crossed or decisions move the line."""
        crossing, line, mean = self.crossing, self.line, self.paper.mean_rating
        if crossing is None or line is None or mean is None or not self.awaits_outcome:
            return None
        has_crossed = line.is_reached_by(mean) == crossing.upward
        return crossing if line.is_assumed and not has_crossed else None

    @property
    def concern_counts(self) -> ConcernCounts:
        return self.concerns.count(any(thread.responses for thread in self.paper.threads))

    def open_forecast(self, thread: Thread) -> Forecast | None:
        """Return the forecast for a review's rating, unless the outcome is already known."""
        is_open = self.awaits_outcome and not thread.change
        return self.findings[thread.id].forecast if is_open else None

    def entry(self) -> QueueEntry:
        paper, submission = self.paper, self.paper.submission
        meta_review = paper.meta_review
        labels = {task.review_id: task.person.signature for task in self.workflow.tasks}
        pending = tuple(task for task in self.workflow.tasks if not task.is_done)
        return QueueEntry(
            submission_id=submission.id,
            number=submission.number,
            title=submission.title,
            track=submission.track,
            subject_areas=tuple(dict.fromkeys(submission.subject_areas)),
            status=submission.status,
            reviews=len(paper.threads),
            ratings=tuple(paper.ratings),
            mean_rating=paper.mean_rating,
            distance=self.distance,
            p_accept_text=self.acceptance.from_text if self.acceptance else None,
            p_accept=self.acceptance.from_text_and_scores if self.acceptance else None,
            p_cross=self.crossing.probability if self.crossing else None,
            open_crossing=self.open_crossing,
            decision=paper.decision.label if paper.decision else "",
            accepted=paper.accepted,
            flags=self.flags,
            signals=self._signals(),
            wordings={t.id: _wording(t.review) for t in paper.threads if not self.is_preliminary},
            reviewers=tuple(labels.get(thread.id, "") for thread in paper.threads),
            workflow=replace(self.workflow, tasks=pending),
            recommendation=meta_review.recommendation if meta_review else "",
            side=self.side,
            url=submission.url,
            placing=self._placing(),
            ratings_before=tuple(thread.rating_before for thread in paper.threads),
            concerns=self.concern_counts,
            is_preliminary=self.is_preliminary,
        )

    def _placing(self) -> WorksheetFacts:
        scale, meta_review = self.paper.scale, self.paper.meta_review
        return WorksheetFacts(
            scale_id=scale.id,
            scale_name=str(scale),
            span=scale.span,
            direction=scale.direction,
            line=self.line,
            panel=self.panel,
            is_recommended=meta_review.accepts if meta_review else None,
            surest_ratings=_surest_ratings(self.paper, self.confidence_direction),
            final_votes=self.paper.final_votes,
        )

    def _signals(self) -> dict[str, tuple[str, ...]]:
        values: dict[str, tuple[str, ...]] = {}
        for thread in self.paper.threads:
            for name, value in self.paper.signals_of(thread).items():
                values[name] = (*values.get(name, ()), value)
        return values


def _surest_ratings(paper: Paper, direction: int) -> tuple[float, ...]:
    """Return the ratings of the most confident reviewers, or none if all are equally sure."""
    reviews = [thread.review for thread in paper.threads]
    known = [
        (direction * r.confidence, r.rating)
        for r in reviews
        if r.confidence is not None and r.rating is not None
    ]
    if len(levels := {confidence for confidence, _ in known}) < 2:
        return ()
    return tuple(sorted(rating for confidence, rating in known if confidence == max(levels)))


def _wording(review: Review) -> str:
    """Digest what a review says, ignoring white space, since exports differ in line ends."""
    words = f"{review.text} {review.last_word} {review.final_vote}".split()
    return digest(repr((words, review.confidence, sorted(review.aspects.items()))))[:8]
