"""Routes for chasing people: reminders, emergency reviewers, and late reviewers who are authors."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.progress import (
    ReminderWording,
    default_wording,
    may_remind,
    merge_file,
    reminder_context,
)
from ...analytics.pages.visit import Context, ListPage, choice, page_number
from ...analytics.phrasing import counted
from ...analytics.progress.tasks import ChaseList, Grouping, PendingTask, most_pressing_first
from ...core.permissions import Rights, Viewer
from ..service import reminders
from ..service.absences import invitations_on, late_authors, record_invitation, remove_invitation
from ..service.chair_view import ChairView
from ..service.reminders import ReminderDraft
from .forms import typed_name, typed_wording
from .guards import requires, requires_on_submission
from .installation import installation, writing
from .pages import ServiceVisit, adds_to, open_visit
from .responses import attachment, see_other

routes = Blueprint("reminders", __name__, url_prefix="/venues/<slug>")

_NOBODY_LEFT = "Nobody is left to remind: they have delivered, or were reminded in the last day."
_DRAFT_GONE = "This draft has been sent already, or is over a week old. Nothing more was sent."


@adds_to("chase")
def reminders_so_far(visit: ServiceVisit, context: Context) -> Context:
    groups = () if context["kind"] is ChaseList.EMERGENCIES else context["list_page"].items
    keys = [pending_task.key for group in groups for pending_task in group]
    return {
        "reminded": reminders.last_reminders(visit.connection, visit.venue, keys),
        "own_drafts": reminders.drafts_of(visit.connection, visit.chair_view),
        "sends_itself": visit.is_connected,
    }


@routes.post("/chase/draft")
@requires(Viewer.can_view_venue)
def draft(chair_view: ChairView) -> ResponseReturnValue:
    """Store the selection, so that exactly those whom the chair saw are reminded."""
    kind = choice(ChaseList, request.args.get("list", ChaseList.LATE_REVIEWS)) or abort(404)
    area_chair = request.args.get("area_chair")
    with open_visit(chair_view) as visit:
        if not may_remind(visit, kind):
            abort(404)
        overview = visit.overview.of_area_chair(area_chair) if area_chair else visit.overview
        pending_tasks = most_pressing_first(overview.chase_lists[kind])
        if request.form.get("which") != "all":
            selected = set(request.form.getlist("debt"))
            pending_tasks = [pending for pending in pending_tasks if pending.key in selected]
        chosen = reminders.choose(visit.connection, visit.venue, kind, pending_tasks)
    if not chosen.keys:
        flash(_NOBODY_LEFT if pending_tasks else "Select the rows to remind first.")
        return _back_to_list(kind)
    with writing() as connection:
        reminders.save_draft(connection, chair_view, chosen)
    return see_other("chase/reminder", draft=chosen.id)


@routes.route("/chase/reminder", methods=["GET", "POST"])
@requires(Viewer.can_view_venue)
def reminder(chair_view: ChairView) -> ResponseReturnValue:
    """Preview a drafted reminder, or send it: through OpenReview, or as a file for mail merge."""
    with open_visit(chair_view) as visit:
        drafts = reminders.drafts_of(visit.connection, chair_view)
        chosen = drafts.get(request.args.get("draft", ""))
        if chosen is None and request.method == "POST":
            abort(409, _DRAFT_GONE)
        if chosen is None or not chosen.keys:
            flash(_DRAFT_GONE)
            return see_other("chase")
        tasks = chosen.among(visit.overview.chase_lists[chosen.kind])
        if request.method == "POST":
            return _save_or_send(visit, chosen, tasks)
        wording = chosen.wording or reminders.last_wording(drafts.values(), chosen.kind)
        if not wording or "standard" in request.args:
            wording = default_wording(visit, chosen.kind)
        return _preview(visit, chosen, tasks, wording)


def _save_or_send(
    visit: ServiceVisit, chosen: ReminderDraft, tasks: Sequence[PendingTask]
) -> ResponseReturnValue:
    """Save what was typed, and send it if the chair has asked for that and it has no fault."""
    chair_view, wording = visit.chair_view, typed_wording()
    chosen = replace(chosen, wording=wording)
    with writing() as connection:
        reminders.save_draft(connection, chair_view, chosen)
    if not tasks or wording.fault() or request.form.get("action") != "send":
        return _preview(visit, chosen, tasks, wording)
    if not visit.is_connected:
        with writing() as connection:
            exported = reminders.export(connection, chair_view, chosen, tasks)
        if not exported:
            return _preview(visit, chosen, [], wording)
        return attachment("reminders.csv", merge_file(wording, exported).encode())
    with writing() as connection:
        count = reminders.queue(connection, chair_view, tasks, wording, datetime.now(UTC))
        reminders.save_draft(connection, chair_view, replace(chosen, keys=frozenset()))
    flash(f"{counted(count, 'reminder')} on the way through OpenReview." if count else _NOBODY_LEFT)
    return _back_to_list(chosen.kind)


def _preview(
    visit: ServiceVisit,
    chosen: ReminderDraft,
    tasks: Sequence[PendingTask],
    wording: ReminderWording,
) -> ResponseReturnValue:
    if not tasks:
        flash(_NOBODY_LEFT + (" Your wording is kept for the next one." if chosen.wording else ""))
        return _back_to_list(chosen.kind)
    context = reminder_context(visit, chosen.kind, tasks, wording, sends_itself=visit.is_connected)
    context |= {"left_over": chosen.left_over, "draft_id": chosen.id}
    status = 400 if wording.fault() and request.method == "POST" else 200
    return visit.render("progress/reminder.html", context), status


def _back_to_list(kind: ChaseList) -> ResponseReturnValue:
    area_chair = request.args.get("area_chair")
    return see_other("chase", list=kind, by=Grouping.PERSON, area_chair=area_chair)


_PEOPLE_A_PAGE = 100


@adds_to("chase")
def emergency_invitations(visit: ServiceVisit, context: Context) -> Context:
    shortages = context["list_page"].items if context["kind"] is ChaseList.EMERGENCIES else ()
    ids = [shortage.entry.submission_id for shortage in shortages]
    return {
        "invitations": invitations_on(visit.connection, visit.chair_view, ids),
        "can_view_authorship": visit.viewer.can_view_authorship(),
    }


@adds_to("submission")
def invitations_on_submission(visit: ServiceVisit, context: Context) -> Context:
    id = context["report"].paper.id
    return {"invitations": invitations_on(visit.connection, visit.chair_view, [id]).get(id, [])}


@adds_to("chase/authors")
def list_of_late_authors(visit: ServiceVisit, context: Context) -> Context:
    overview, show_names = visit.overview, visit.config.show_names
    found = (
        late_authors(visit.connection, visit.venue, overview, installation().pseudonyms)
        if show_names
        else []
    )
    page = ListPage(found, page_number(request.args), _PEOPLE_A_PAGE)
    return {"overview": overview, "show_names": show_names, "list_page": page}


@routes.post("/chase/asked")
@requires_on_submission(Rights.can_write_to_reviewers)
def note_who_was_asked(chair_view: ChairView) -> ResponseReturnValue:
    id = request.args["id"]
    with writing() as connection:
        if "remove" in request.form:
            remove_invitation(connection, chair_view, id, request.form["remove"])
        else:
            record_invitation(connection, chair_view, id, typed_name("Say whom you have asked."))
    place = {name: request.args.get(name) for name in ("area_chair", "page")}
    return see_other("chase", f"paper-{id}", list=ChaseList.EMERGENCIES, **place)
