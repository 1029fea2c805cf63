"""Renders the chase lists and the area chairs' pages, and words the reminders."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ...core.permissions import ChairRole
from ...core.report import QueueEntry
from ...core.workflow import Phase
from ..phrasing import moment
from ..progress.overview import Overview, Workload, reviews_missing
from ..progress.tasks import (
    GIVEN_UP_AFTER,
    ChaseList,
    Grouping,
    PendingTask,
    grouped,
    most_pressing_first,
)
from ..triage.ranking import Tier, tier
from .exports import as_csv
from .reports import PageUrls
from .templating import render
from .today import lacking
from .urls import ProgressUrls

Item = TypeVar("Item")

MERGE_COLUMNS = ("person", "email", "submissions", "subject", "message")
LONGEST_SUBJECT = 200
LONGEST_MESSAGE = 5_000

_BLANKS = re.compile(r"\[(name|submissions)\]", re.IGNORECASE)
_REQUESTS = {
    ChaseList.LATE_REVIEWS: (
        "your review is still missing",
        "We are still waiting for your review of:",
        "Please hand it in as soon as you can. If you can't, tell us today, so that we can find "
        "another reviewer in time.",
    ),
    ChaseList.COMING_REVIEWS: (
        "your review is due soon",
        "This is a reminder that we are counting on your review of:",
        "If you won't be able to finish in time, please tell us now.",
    ),
    ChaseList.REPLIES: (
        "please reply to the authors",
        "The authors have responded to your review of:",
        "Please read their response, and say whether it changes your assessment.",
    ),
    ChaseList.META_REVIEWS: (
        "your meta-review is still missing",
        "We are still waiting for your meta-review of:",
        "Please hand it in as soon as you can, or tell us if you need help with it.",
    ),
}


@dataclass(frozen=True, slots=True)
class ReminderWording:
    """`[name]` and `[submissions]` are filled in for each recipient."""

    subject: str
    message: str

    def fault(self) -> str:
        """Why it can't be sent. Empty if it can."""
        if not self.subject.strip() or not self.message.strip():
            return "A reminder needs a subject and a message."
        if len(self.subject) > LONGEST_SUBJECT or len(self.message) > LONGEST_MESSAGE:
            return (
                f"The subject may have {LONGEST_SUBJECT} characters, "
                f"and the message {LONGEST_MESSAGE:,}."
            )
        return ""

    def filled_in(self, name: str, pending_tasks: Sequence[PendingTask]) -> "ReminderWording":
        """In one pass, so that a title which holds "[name]" stays as it is."""
        blanks = {"name": name, "submissions": "\n".join(map(submission_line, pending_tasks))}

        def fill(text: str) -> str:
            return _BLANKS.sub(lambda blank: blanks[blank[1].lower()], text)

        return ReminderWording(" ".join(fill(self.subject).split()), fill(self.message))


def default_wording(kind: ChaseList, venue_name: str, sender: str) -> ReminderWording:
    """`sender` is a role, since reviewers often may not know who their area chair is."""
    subject, opening, request = _REQUESTS[kind]
    paragraphs = "Dear [name],", opening, "[submissions]", request, f"Thank you,\n{sender}"
    return ReminderWording(f"{venue_name}: {subject}", "\n\n".join(paragraphs))


def submission_label(entry: QueueEntry) -> str:
    return entry.submission_id if entry.number is None else f"#{entry.number}"


def submission_line(pending_task: PendingTask) -> str:
    due = f"(due {moment(pending_task.task.due)})" if pending_task.task.due else ""
    return " ".join(
        f"{submission_label(pending_task.entry)} {pending_task.entry.title} {due}".split()
    )


def salutation(pending_task: PendingTask) -> str:
    """Never the pseudonym, which would mean nothing to its bearer."""
    return pending_task.task.person.name or "colleague"


def letter_for(pending_task: PendingTask, wording: ReminderWording) -> ReminderWording:
    """For the platform's own messages, which go by the anonymous name on one submission."""
    return wording.filled_in(
        pending_task.task.person.signature or salutation(pending_task), [pending_task]
    )


def merge_file(wording: ReminderWording, pending_tasks: Iterable[PendingTask]) -> str:
    """A row for each person. Mail programs need the byte-order mark to read accents."""
    return "\ufeff" + as_csv(MERGE_COLUMNS, _letters(wording, pending_tasks))


def _letters(
    wording: ReminderWording, pending_tasks: Iterable[PendingTask]
) -> Iterator[dict[str, object]]:
    for group in grouped(pending_tasks, Grouping.PERSON):
        letter = wording.filled_in(salutation(group[0]), group)
        yield {
            "person": group[0].who,
            "email": group[0].task.person.email,
            "submissions": " ".join(submission_label(pending_task.entry) for pending_task in group),
            "subject": letter.subject,
            "message": letter.message,
        }


_LIST_NAMES = {
    ChaseList.LATE_REVIEWS: "Late reviews",
    ChaseList.EMERGENCIES: "Need an emergency reviewer",
    ChaseList.REPLIES: "Silent reviewers",
    ChaseList.META_REVIEWS: "Missing meta-reviews",
    ChaseList.COMING_REVIEWS: "Reviews not yet due",
}
_SENDERS = {
    ChairRole.PROGRAM_CHAIR: "The program chairs",
    ChairRole.SENIOR_AREA_CHAIR: "The senior area chair",
    ChairRole.AREA_CHAIR: "The area chair",
}
_LEADING_LIST = {Phase.DISCUSSION: ChaseList.REPLIES, Phase.META_REVIEWS: ChaseList.META_REVIEWS}


@dataclass(frozen=True, slots=True)
class ListPage(Generic[Item]):
    """One page of a long list."""

    whole: Sequence[Item]
    asked_for: int
    size: int

    @property
    def last(self) -> int:
        return max(math.ceil(len(self.whole) / self.size), 1)

    @property
    def number(self) -> int:
        return min(max(self.asked_for, 1), self.last)

    @property
    def items(self) -> Sequence[Item]:
        return self.whole[(self.number - 1) * self.size : self.number * self.size]


@dataclass(frozen=True, slots=True)
class ProgressPages:
    venue_name: str
    overview: Overview
    urls: PageUrls
    progress_urls: ProgressUrls
    role: ChairRole = ChairRole.PROGRAM_CHAIR
    extra: Mapping[str, object] = field(default_factory=lambda: {"live": False})
    """What the service adds to every page."""

    def leading_list(self) -> ChaseList:
        """The one that matters most in this phase, of those that have any row."""
        first = _LEADING_LIST.get(self.overview.phase, ChaseList.LATE_REVIEWS)
        return next((kind for kind in (first, *ChaseList) if self.overview.count_on(kind)), first)

    def may_remind(self, kind: ChaseList) -> bool:
        """An area chair who reminded themselves would hold up the program chairs' reminder."""
        return kind is not ChaseList.META_REVIEWS or self.role is not ChairRole.AREA_CHAIR

    def chase_page(
        self, kind: ChaseList, by: Grouping, number: int, size: int
    ) -> ListPage[list[PendingTask]]:
        groups = grouped(most_pressing_first(self.overview.chase_lists[kind]), by)
        return ListPage(groups, number, size)

    def chase(
        self, kind: ChaseList, by: Grouping, list_page: ListPage[list[PendingTask]], **more: object
    ) -> str:
        names = dict(_LIST_NAMES)
        if not self.overview.is_timed(ChaseList.LATE_REVIEWS):
            names[ChaseList.LATE_REVIEWS] = "Missing reviews"
        is_of_papers = kind is ChaseList.EMERGENCIES
        return self._render(
            "chase.html",
            kind=kind,
            by=by,
            list_page=ListPage(self.overview.shortages, list_page.asked_for, list_page.size)
            if is_of_papers
            else list_page,
            names=names,
            Grouping=Grouping,
            may_remind=self.may_remind(kind),
            given_up_days=GIVEN_UP_AFTER.days,
            lacking=lacking(self.overview, self.role),
            wording=None if is_of_papers else self.drafted(kind),
            **more,
        )

    def drafted(self, kind: ChaseList) -> ReminderWording:
        return default_wording(kind, self.venue_name, _SENDERS[self.role])

    def reminder(
        self,
        kind: ChaseList,
        pending_tasks: Sequence[PendingTask],
        wording: ReminderWording,
        *,
        sends_itself: bool,
        left_over: int,
        draft_id: str,
    ) -> str:
        """`sends_itself` is false where the chair gets a file for mail merge."""
        people = grouped(pending_tasks, Grouping.PERSON)
        merged = wording.filled_in(salutation(pending_tasks[0]), people[0])
        return self._render(
            "reminder.html",
            kind=kind,
            pending_tasks=pending_tasks,
            letters=[[pending_task] for pending_task in pending_tasks] if sends_itself else people,
            wording=wording,
            preview=letter_for(pending_tasks[0], wording) if sends_itself else merged,
            sends_itself=sends_itself,
            left_over=left_over,
            draft_id=draft_id,
            is_reworded=wording != self.drafted(kind),
        )

    def area_chairs(self) -> str:
        unchaired = [e for e in self.overview.active if e.is_open and e.workflow.needs_area_chair]
        return self._render("area_chairs.html", unchaired=unchaired)

    def area_chair(self, workload: Workload, **more: object) -> str:
        leading, pending_tasks = (
            _LEADING_LIST.get(self.overview.phase),
            most_pressing_first(workload.pending_tasks),
        )
        return self._render(
            "area_chair.html",
            workload=workload,
            pending_tasks=sorted(
                pending_tasks, key=lambda pending_task: pending_task.listed_on is not leading
            )
            if leading
            else pending_tasks,
            is_urgent=lambda entry: tier(entry) is Tier.FIRST,
            reviews_missing=reviews_missing,
            **more,
        )

    def _render(self, template: str, **context: object) -> str:
        return render(
            f"progress/{template}",
            venue_name=self.venue_name,
            overview=self.overview,
            urls=self.urls,
            progress_urls=self.progress_urls,
            submission_label=submission_label,
            submission_line=submission_line,
            salutation=salutation,
            LONGEST_SUBJECT=LONGEST_SUBJECT,
            LONGEST_MESSAGE=LONGEST_MESSAGE,
            **self.extra,
            **context,
        )
