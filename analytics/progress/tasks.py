"""Works out each submission's tasks, and which of them are still pending at a given moment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from ...core.assembly import area_chairs_of
from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.records import Assignment, Audience, Excuse, Person, Review, Role, Submission
from ...core.report import QueueEntry, Report
from ...core.venue import Paper, Thread
from ...core.workflow import Owed, Phase, Task, Workflow
from ..phrasing import reviewer_name
from ..triage.thresholds import FlagThresholds, has_reacted, is_silent, is_still_in_play

_NOBODY = Person(id="")
_DAY = timedelta(days=1)
# A reviewer who is this late without a word can no longer be counted on.
GIVEN_UP_AFTER = timedelta(days=3)


def workflow_of(report: Report, thresholds: FlagThresholds, config: VenueConfig) -> Workflow:
    """Work out a submission's chairs, and every review, reply and meta-review asked for."""
    paper, submission = report.paper, report.paper.submission
    area_chairs, seniors = named_chairs(submission)
    has_meta_review = _has_meta_review(paper, thresholds)
    answered = [thread for thread in paper.threads if thread.responses]
    tasks = [*_reviews(paper), *_replies(report, thresholds)]
    if has_meta_review is not None:
        tasks += _meta_reviews(paper, area_chairs)
    return Workflow(
        phase=thresholds.phase,
        deadlines=submission.deadlines,
        area_chairs=area_chairs,
        senior_area_chairs=seniors,
        area_chair_active=paper.area_chair_active,
        tasks=tuple(_excused(task, paper, config) for task in tasks),
        reviews_wanted=thresholds.min_reviews,
        has_assignments=any(not one.is_implied for one in paper.assignments),
        answered=len(answered),
        reacted=sum(map(has_reacted, answered)),
        has_meta_review=has_meta_review,
        is_meta_review_optional=submission.is_meta_review_optional,
    )


def review_tasks(paper: Paper, config: VenueConfig) -> list[Task]:
    """Return a submission's tasks of reviewing, which can be told without a report."""
    return [_excused(task, paper, config) for task in _reviews(paper)]


def named_chairs(submission: Submission) -> tuple[tuple[Person, ...], tuple[Person, ...]]:
    """Return the area chairs and the senior area chairs, each with a name to show."""
    described = {person.id: person for person in submission.chairs}

    def named(id: str) -> Person:
        person = described.get(id, Person(id=id))
        return replace(person, name=person.name or person.email or f"Chair {id[:6]}")

    area_chairs = map(named, area_chairs_of(submission))
    in_order = sorted(area_chairs, key=lambda person: (person.is_secondary, person.name))
    return tuple(in_order), tuple(map(named, submission.senior_area_chairs))


def _reviews(paper: Paper) -> Iterator[Task]:
    """Yield a task for each review that is in, assigned or not, and for each that is owed."""
    deadline = paper.submission.deadlines.reviews
    waiting = list(paper.assignments)
    unexplained = []
    for thread in paper.threads:
        review, assignment = thread.review, _assignment_of(thread.review, paper)
        if assignment in waiting:
            waiting.remove(assignment)
        elif assignment is None:
            unexplained.append(review)
        done = _task(Owed.REVIEW, paper, thread, (assignment and assignment.due) or deadline)
        yield replace(done, is_done=True, done_at=review.created)
    externals = sum(one.review_type == "external" or one.is_implied for one in paper.assignments)
    for assignment in _still_owed(waiting, unexplained, externals):
        yield Task(
            owes=Owed.REVIEW,
            person=_person(assignment),
            due=assignment.due or deadline,
            known_to=assignment.known_to,
        )


def _still_owed(
    waiting: list[Assignment], unexplained: list[Review], externals: int
) -> list[Assignment]:
    """Return the assignments in `waiting` for which no review has come in someone's place.

    `unexplained` are the reviews that match no assignment. Each external reviewer, listed or not,
    takes the place of one secondary reviewer.
    """
    unplaced = sum(any(_could_settle(review, one) for one in waiting) for review in unexplained)
    if unplaced:
        return _without_some(waiting, unplaced)
    secondaries = [one for one in waiting if one.review_type == "secondary"]
    others = [one for one in waiting if one.review_type != "secondary"]
    return others + _without_some(secondaries, externals + len(unexplained))


def _without_some(waiting: list[Assignment], settled: int) -> list[Assignment]:
    """Take `settled` assignments away. It is unknown which, so those that remain are nameless."""
    if not settled:
        return waiting
    due = max((one.due for one in waiting if one.due), default=None)
    nobody = Assignment(id="", submission_id="", reviewer_id="", due=due)
    return [nobody] * (len(waiting) - settled)


def _could_settle(review: Review, assignment: Assignment) -> bool:
    """Tell whether the review could be this assignment's, as nothing says who wrote it."""
    by_id = review.reviewer_id and assignment.reviewer_id
    return not by_id and not (review.signature and assignment.signature)


def _assignment_of(review: Review, paper: Paper) -> Assignment | None:
    return next(
        (
            one
            for one in paper.assignments
            if one.reviewer_id == review.reviewer_id != ""
            or one.signature == review.signature != ""
        ),
        None,
    )


def _person(assignment: Assignment) -> Person:
    return Person(
        id=assignment.reviewer_id,
        signature=assignment.signature,
        name=assignment.name,
        email=assignment.email,
    )


def _task(owes: Owed, paper: Paper, thread: Thread, due: datetime | None) -> Task:
    """Make a task for the writer of a review."""
    assignment = _assignment_of(thread.review, paper)
    person = _person(assignment) if assignment else Person(id=thread.review.reviewer_id or "")
    return Task(
        owes=owes,
        person=replace(person, signature=reviewer_name(thread, paper)),
        due=due,
        review_id=thread.id,
        known_to=assignment.known_to if assignment else Audience.PROGRAM_CHAIRS,
    )


def _replies(report: Report, thresholds: FlagThresholds) -> Iterator[Task]:
    """Yield a task for each silent reviewer whose reply could still change the outcome."""
    paper, deadlines = report.paper, report.paper.submission.deadlines
    if paper.meta_review or paper.accepted is not None or not is_still_in_play(report):
        return
    for thread in paper.threads:
        if is_silent(thread, thresholds):
            yield _task(Owed.REPLY, paper, thread, deadlines.discussion)


def _has_meta_review(paper: Paper, thresholds: FlagThresholds) -> bool | None:
    """Tell whether the meta-review is in. Return None if none is expected yet."""
    if paper.meta_review:
        return True
    if paper.submission.is_meta_review_optional and not area_chairs_of(paper.submission):
        return None
    due = paper.submission.deadlines.meta_reviews
    # With a deadline, the first area chair to finish doesn't make the others' work due.
    is_time = thresholds.phase.has_reached(Phase.META_REVIEWS)
    is_awaited = (is_time or due < thresholds.now) if due else thresholds.has_meta_reviews
    return False if is_awaited else None


def _meta_reviews(paper: Paper, area_chairs: tuple[Person, ...]) -> Iterator[Task]:
    written = paper.meta_review
    for person in [chair for chair in area_chairs if not chair.is_secondary] or [_NOBODY]:
        yield Task(
            owes=Owed.META_REVIEW,
            person=person,
            due=paper.submission.deadlines.meta_reviews,
            is_done=written is not None,
            done_at=written.created if written else None,
        )


def _excused(task: Task, paper: Paper, config: VenueConfig) -> Task:
    """Apply the emergency or the delay that the task's person has announced, if any."""
    role, person = Role.CHAIR if task.owes is Owed.META_REVIEW else Role.REVIEWER, task.person
    excuses = {
        absence.excuse
        for absence in paper.absences
        if absence.role is role
        and (
            absence.reviewer_id == person.id != ""
            or absence.signature == person.signature != ""
            or (role is Role.CHAIR and not person.signature)
        )
    }
    if Excuse.EMERGENCY in excuses:
        return replace(task, excuse=Excuse.EMERGENCY)
    if not excuses or task.owes is Owed.REPLY:
        return task
    due = task.due and task.due + timedelta(days=config.delay_days)
    return replace(task, excuse=Excuse.DELAY, due=due)


class ChaseList(StrEnum):
    """The lists on the Chase page. The values appear in addresses and file names."""

    LATE_REVIEWS = "late-reviews"
    EMERGENCIES = "emergencies"
    REPLIES = "replies"
    META_REVIEWS = "meta-reviews"
    COMING_REVIEWS = "coming-reviews"


class Grouping(StrEnum):
    PERSON = "person"
    PAPER = "paper"


@dataclass(slots=True)
class PendingTask:
    """A task that is not done, on a submission that still needs it."""

    entry: QueueEntry
    task: Task
    overdue: timedelta | None
    """Negative until it is due. None where the deadline or the present time is unknown."""

    @property
    def is_late(self) -> bool:
        return self.overdue is not None and self.overdue > timedelta(0)

    @property
    def is_coming(self) -> bool:
        return self.overdue is not None and not self.is_late

    @property
    def days_late(self) -> float | None:
        if self.overdue is None:
            return None
        return max(round(self.overdue / _DAY, 1), 0.1) if self.is_late else 0.0

    @property
    def listed_on(self) -> ChaseList | None:
        """The list that it is on. Someone with an emergency is replaced, and so is on none."""
        if self.task.owes is Owed.META_REVIEW:
            return ChaseList.META_REVIEWS
        if self.task.excuse is Excuse.EMERGENCY:
            return None
        if self.task.owes is Owed.REPLY:
            return ChaseList.REPLIES
        return ChaseList.COMING_REVIEWS if self.is_coming else ChaseList.LATE_REVIEWS

    @property
    def can_be_reminded(self) -> bool:
        person = self.task.person
        return bool(person.id or person.signature) and self.task.excuse is not Excuse.EMERGENCY

    @property
    def key(self) -> str:
        return pending_task_key(self.entry.submission_id, self.task)

    @property
    def who(self) -> str:
        """The person's name where the reader may know it, and else their label here."""
        person = self.task.person
        if self.is_by_pseudonym:
            return f"Reviewer {person.id[:6]}"
        return person.name or person.email or person.signature

    @property
    def is_by_pseudonym(self) -> bool:
        """Whether only a pseudonym is known, by which no chair can look the person up."""
        person = self.task.person
        return bool(person.id) and not (person.name or person.email or person.signature)


def pending_task_key(submission_id: str, task: Task) -> str:
    """Name a task in the same way for every chair, whether or not they know the person."""
    person = task.person
    who = person.id if task.owes is Owed.META_REVIEW else person.signature or person.id
    return digest(repr((submission_id, task.owes.value, who)))[:20]


def pending_tasks_of(entries: Iterable[QueueEntry], now: datetime | None) -> list[PendingTask]:
    return [
        PendingTask(entry, task, now - task.due if now and task.due else None)
        for entry in entries
        if entry.is_open
        for task in entry.workflow.tasks
        if not task.is_done
    ]


def most_pressing_first(pending_tasks: Iterable[PendingTask]) -> list[PendingTask]:
    """Sort by how short of reviews the submission is, and then by how long the task is overdue."""

    def pressure(pending: PendingTask) -> tuple[int, timedelta, int, str]:
        entry = pending.entry
        is_review = pending.task.owes is Owed.REVIEW
        spare = min(entry.reviews - entry.workflow.reviews_wanted, 0) if is_review else 0
        return (
            spare,
            -(pending.overdue or timedelta(0)),
            entry.number or 0,
            entry.submission_id,
        )

    return sorted(pending_tasks, key=pressure)


def grouped(pending_tasks: Iterable[PendingTask], by: Grouping) -> list[list[PendingTask]]:
    """Group the tasks by person or by submission, keeping their order.

    A person whom the reader may not know forms one group on each submission.
    """
    groups: dict[object, list[PendingTask]] = defaultdict(list)
    for pending in pending_tasks:
        person, submission_id = pending.task.person, pending.entry.submission_id
        own = person.id or (submission_id, person.signature)
        groups[own if by is Grouping.PERSON else submission_id].append(pending)
    return list(groups.values())


@dataclass(frozen=True, slots=True)
class Shortage:
    """A submission that won't get enough reviews from the reviewers who can be counted on."""

    entry: QueueEntry
    needed: int
    lost: tuple[PendingTask, ...]
    """The reviews that have been given up on."""


def shortages_of(
    entries: Iterable[QueueEntry],
    pending_tasks: Iterable[PendingTask],
    phase: Phase,
    now: datetime | None,
) -> list[Shortage]:
    """Find the submissions that need an emergency reviewer, those that need most first."""
    owed: dict[str, list[PendingTask]] = defaultdict(list)
    for pending in pending_tasks:
        if pending.task.owes is Owed.REVIEW:
            owed[pending.entry.submission_id].append(pending)
    found = []
    for entry in _short_of_reviews(entries, phase, now):
        waiting = owed.get(entry.submission_id, [])
        lost = tuple(pending for pending in waiting if _is_given_up(pending, phase))
        needed = entry.workflow.reviews_wanted - entry.reviews - (len(waiting) - len(lost))
        if needed > 0:
            found.append(Shortage(entry, needed, lost))
    return sorted(found, key=lambda one: (-one.needed, one.entry.distance, one.entry.number or 0))


def _short_of_reviews(
    entries: Iterable[QueueEntry], phase: Phase, now: datetime | None
) -> Iterator[QueueEntry]:
    """Yield the open submissions that have too few reviews.

    Without assignments, missing reviews may still be on their way until reviewing is over.
    """
    for entry in entries:
        workflow = entry.workflow
        if entry.is_open and entry.reviews < workflow.reviews_wanted:
            due = workflow.deadlines.reviews
            is_over = phase is not Phase.REVIEWING or bool(now and due and due < now)
            if not workflow.has_meta_review and (workflow.has_assignments or is_over):
                yield entry


def _is_given_up(pending: PendingTask, phase: Phase) -> bool:
    if pending.task.excuse is Excuse.EMERGENCY:
        return True
    return (
        phase is not Phase.REVIEWING
        if pending.overdue is None
        else pending.overdue > GIVEN_UP_AFTER
    )
