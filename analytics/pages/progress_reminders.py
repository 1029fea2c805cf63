"""Drafts of reminders, and the letters that a chair's wording makes of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.report import QueueEntry
from ..phrasing import moment
from ..progress.tasks_debts import ChaseList, Grouping, PendingTask, grouped
from .exports import as_csv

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
