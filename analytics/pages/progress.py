"""The chase lists, the area chairs' pages, and the wording of reminders."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.permissions import ChairRole
from ...core.report import QueueEntry, Reason
from ...core.workflow import Phase
from ...model.audit.matcher import load_checks
from ..phrasing import moment
from ..progress.overview import Overview, reviews_missing
from ..progress.tasks import (
    GIVEN_UP_AFTER,
    ChaseList,
    Grouping,
    PendingTask,
    grouped,
    most_pressing_first,
)
from .exports import as_csv
from .today import lacking
from .visit import Args, Context, ListPage, PageNotFoundError, Visit, choice, page_number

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
# What a reviewer is asked for each fault. Mail is not confidential, so these quote nothing and
# point to no other submission. A planted phrase has none, since asking would give it away.
REVISION_REQUESTS = {
    Reason.WRONG_PAPER: "Please check that the text which you entered is about this submission.",
    Reason.COPIED: "Please make sure that the review is your own assessment of this submission.",
    Reason.DECLINED: "Please assess the paper, or tell us if you can't, since your rating counts.",
    Reason.PROMISE_NOT_KEPT: "You wrote of changing your rating. Please check that it is entered.",
    Reason.REPORTED: "Please check it against our guidelines for reviewers.",
    **{check.reason: check.flag.request for check in load_checks() if check.flag},
    Reason.CITATION_PRESSURE: "Please ask only for references that the paper needs, and say why.",
    Reason.RATING_OFF_SCALE: "Please check your rating, which is not on the form's scale.",
    Reason.MISMATCH: "Please check that your rating and your text say the same.",
    Reason.THIN_REVIEW: "Please give your reasons more fully, so that we can weigh them.",
}


@dataclass(frozen=True, slots=True)
class ReminderWording:
    """A reminder's text, in which `[name]` and `[submissions]` are filled in for each recipient."""

    subject: str
    message: str

    def fault(self) -> str:
        """Say why it can't be sent, or nothing if it can."""
        if not self.subject.strip() or not self.message.strip():
            return "A reminder needs a subject and a message."
        if len(self.subject) > LONGEST_SUBJECT or len(self.message) > LONGEST_MESSAGE:
            return (
                f"The subject may have {LONGEST_SUBJECT} characters, "
                f"and the message {LONGEST_MESSAGE:,}."
            )
        return ""

    def filled_in(self, name: str, pending_tasks: Sequence[PendingTask]) -> "ReminderWording":
        """Fill in the blanks in one pass, so that a title which holds "[name]" stays as it is."""
        blanks = {"name": name, "submissions": "\n".join(map(submission_line, pending_tasks))}

        def fill(text: str) -> str:
            return _BLANKS.sub(lambda blank: blanks[blank[1].lower()], text)

        return ReminderWording(" ".join(fill(self.subject).split()), fill(self.message))


def default_wording(visit: Visit, kind: ChaseList) -> ReminderWording:
    """Word a reminder, signed with a role: reviewers often may not know their area chair."""
    sender = _SENDERS[visit.role]
    subject, opening, request = _REQUESTS[kind]
    paragraphs = "Dear [name],", opening, "[submissions]", request, f"Thank you,\n{sender}"
    return ReminderWording(f"{visit.venue_name}: {subject}", "\n\n".join(paragraphs))


def revision_wording(venue_name: str, role: ChairRole, faults: Sequence[Reason]) -> ReminderWording:
    """Word a request that a reviewer mend these faults of their review."""
    opening = "Thank you for your review of:", "[submissions]"
    request = " ".join(["We would like you to revise it.", *(REVISION_REQUESTS[f] for f in faults)])
    paragraphs = "Dear [name],", *opening, request, f"Thank you,\n{_SENDERS[role]}"
    return ReminderWording(f"{venue_name}: please revise your review", "\n\n".join(paragraphs))


def submission_label(entry: QueueEntry) -> str:
    return entry.submission_id if entry.number is None else f"#{entry.number}"


def submission_line(pending: PendingTask) -> str:
    due = f"(due {moment(pending.task.due)})" if pending.task.due else ""
    entry = pending.entry
    return " ".join(f"{submission_label(entry)} {entry.title} {due} {entry.url}".split())


def salutation(pending: PendingTask) -> str:
    """Return the name to greet someone by. Their pseudonym would mean nothing to them."""
    return pending.task.person.name or "colleague"


def letter_for(pending: PendingTask, wording: ReminderWording) -> ReminderWording:
    """Fill in a message that the platform sends, to the anonymous name on one submission."""
    return wording.filled_in(pending.task.person.signature or salutation(pending), [pending])


def merge_file(wording: ReminderWording, pending_tasks: Iterable[PendingTask]) -> str:
    """Return a CSV file for mail merge, with the byte-order mark that mail programs need."""
    return "\ufeff" + as_csv(MERGE_COLUMNS, _letters(wording, pending_tasks))


def _letters(
    wording: ReminderWording, pending_tasks: Iterable[PendingTask]
) -> Iterator[dict[str, object]]:
    for group in grouped(pending_tasks, Grouping.PERSON):
        letter = wording.filled_in(salutation(group[0]), group)
        yield {
            "person": group[0].who,
            "email": group[0].task.person.email,
            "submissions": " ".join(submission_label(pending.entry) for pending in group),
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
_GROUPS_A_PAGE = 100
# The folder has only the first page of each list. `chase.csv` has every row.
_GROUPS_IN_A_FILE = 3_000


def chase_page(visit: Visit, args: Args) -> Context:
    area_chair = args.get("area_chair", "")
    overview = visit.overview.of_area_chair(area_chair) if area_chair else visit.overview
    kind = choice(ChaseList, args.get("list", _leading_list(overview)))
    by = choice(Grouping, args.get("by", Grouping.PERSON))
    if kind is None or by is None:
        raise PageNotFoundError
    names = dict(_LIST_NAMES)
    if not overview.is_timed(ChaseList.LATE_REVIEWS):
        names[ChaseList.LATE_REVIEWS] = "Missing reviews"
    is_of_papers = kind is ChaseList.EMERGENCIES
    groups = grouped(most_pressing_first(overview.chase_lists[kind]), by)
    rows: Sequence[object] = overview.shortages if is_of_papers else groups
    size = _GROUPS_A_PAGE if visit.live else _GROUPS_IN_A_FILE
    chairs = (workload.chair for workload in overview.workloads) if area_chair else ()
    return _REMINDER_CONTEXT | {
        "overview": overview,
        "area_chair_id": area_chair,
        "area_chair": next((chair for chair in chairs if chair.id == area_chair), None),
        "kind": kind,
        "by": by,
        "list_page": ListPage(rows, page_number(args), size),
        "names": names,
        "Grouping": Grouping,
        "may_remind": may_remind(visit, kind),
        "given_up_days": GIVEN_UP_AFTER.days,
        "lacking": lacking(overview, visit.role),
        "wording": None if is_of_papers else default_wording(visit, kind),
    }


def chase_variants(visit: Visit) -> list[Args]:
    kinds = filter(visit.overview.count_on, ChaseList)
    return [{"list": kind, "by": by} for kind in kinds for by in Grouping]


def area_chairs_page(visit: Visit, args: Args) -> Context:
    return {"overview": visit.overview, "unchaired": visit.overview.without_area_chair}


def area_chair_page(visit: Visit, args: Args) -> Context:
    overview = visit.overview
    workload = next((one for one in overview.workloads if one.chair.id == args.get("id")), None)
    if workload is None:
        raise PageNotFoundError
    pending_tasks = most_pressing_first(workload.pending_tasks)
    if leading := _LEADING_LIST.get(overview.phase):
        pending_tasks = sorted(pending_tasks, key=lambda pending: pending.listed_on is not leading)
    return {
        "overview": overview,
        "workload": workload,
        "pending_tasks": pending_tasks,
        "reviews_missing": reviews_missing,
    }


def area_chair_variants(visit: Visit) -> list[Args]:
    return [{"id": workload.chair.id} for workload in visit.overview.workloads]


def _leading_list(overview: Overview) -> ChaseList:
    """Return the list that matters most in this phase, of those that have any row."""
    first = _LEADING_LIST.get(overview.phase, ChaseList.LATE_REVIEWS)
    return next((kind for kind in (first, *ChaseList) if overview.count_on(kind)), first)


def may_remind(visit: Visit, kind: ChaseList) -> bool:
    """Tell whether this chair may remind the people on a list.

    An area chair who reminded themselves would hold up the program chairs' reminder.
    """
    return kind is not ChaseList.META_REVIEWS or visit.role is not ChairRole.AREA_CHAIR


def reminder_context(
    visit: Visit,
    kind: ChaseList,
    pending_tasks: Sequence[PendingTask],
    wording: ReminderWording,
    *,
    sends_itself: bool,
) -> Context:
    """Preview a reminder. `sends_itself` is false where the chair gets a file for mail merge."""
    people = grouped(pending_tasks, Grouping.PERSON)
    merged = wording.filled_in(salutation(pending_tasks[0]), people[0])
    return _REMINDER_CONTEXT | {
        "kind": kind,
        "pending_tasks": pending_tasks,
        "letters": [[pending] for pending in pending_tasks] if sends_itself else people,
        "wording": wording,
        "preview": letter_for(pending_tasks[0], wording) if sends_itself else merged,
        "sends_itself": sends_itself,
        "is_reworded": wording != default_wording(visit, kind),
    }


_REMINDER_CONTEXT: Context = {
    "submission_label": submission_label,
    "submission_line": submission_line,
    "salutation": salutation,
    "LONGEST_SUBJECT": LONGEST_SUBJECT,
    "LONGEST_MESSAGE": LONGEST_MESSAGE,
}
