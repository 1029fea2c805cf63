"""Routes for the chase lists, reminders, area chairs and reviewers' scorecards."""

import io
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypeVar

from flask import (
    Blueprint,
    Response,
    abort,
    flash,
    get_flashed_messages,
    redirect,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.progress import ProgressPages, ReminderWording, merge_file
from ...analytics.pages.scorecards import (
    ReviewerList,
    Scorecards,
    render_scorecards,
    scorecards_table,
)
from ...analytics.phrasing import counted
from ...analytics.progress.tasks import ChaseList, Grouping, PendingTask, most_pressing_first
from ...core.config import VenueConfig
from ...core.db.jobs import JobKind
from ...core.db.venues import stored_config
from ...core.permissions import Viewer
from ..openreview.names import CONNECTED
from ..service import reminders
from ..service.chair_view import ChairView, venue_title
from ..service.reminders import ReminderDraft
from .guards import open_chair_view, requires
from .helpers import open_pages, page_number
from .site import as_csv_file, page_context, progress_urls_for, site, urls_for

area_chair_routes = Blueprint("area_chairs", __name__, url_prefix="/venues/<slug>")


@area_chair_routes.get("/area-chairs")
@requires(Viewer.can_view_venue)
def table(slug: str) -> str:
    with site().store.reading() as connection:
        return open_pages(connection, open_chair_view(connection, slug)).area_chairs()


@area_chair_routes.get("/area-chair")
@requires(Viewer.can_view_venue)
def workload(slug: str) -> str:
    id = request.args.get("id", "")
    with site().store.reading() as connection:
        pages = open_pages(connection, open_chair_view(connection, slug))
    own = next((one for one in pages.overview.workloads if one.chair.id == id), None) or abort(404)
    return pages.area_chair(own, chase_address=url_for("chasing.chase", slug=slug, area_chair=id))


chase_routes = Blueprint("chasing", __name__, url_prefix="/venues/<slug>")

Choice = TypeVar("Choice", bound=StrEnum)

_GROUPS_A_PAGE = 100
_NOBODY_LEFT = "Nobody is left to remind: they have delivered, or were reminded in the last day."
_DRAFT_GONE = "This draft has been sent already, or is over a week old. Nothing more was sent."


@chase_routes.get("/chase")
@requires(Viewer.can_view_venue)
def chase(slug: str) -> str:
    area_chair, by = request.args.get("area_chair", ""), _choice(Grouping, "by", Grouping.PERSON)
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        pages = open_pages(connection, chair_view, area_chair)
        kind = _choice(ChaseList, "list", pages.leading_list())
        list_page = pages.chase_page(kind, by, request.args.get("page", 1, int), _GROUPS_A_PAGE)
        keys = (pending_task.key for group in list_page.items for pending_task in group)
        reminded = reminders.last_reminders(connection, chair_view.venue, keys)
        is_connected = CONNECTED.get(connection, chair_view.venue) is not None
        own_drafts = reminders.drafts_of(connection, chair_view)
    draft_address = url_for(".draft", slug=slug, list=kind, area_chair=area_chair or None)
    workloads = pages.overview.workloads if area_chair else ()
    return pages.chase(
        kind,
        by,
        list_page,
        area_chair=next((s.chair for s in workloads if s.chair.id == area_chair), None),
        reminded=reminded,
        own_drafts={id: url_for(".reminder", slug=slug, draft=id) for id in own_drafts},
        sends_itself=is_connected,
        draft_address=draft_address,
        notices=get_flashed_messages(),
    )


@chase_routes.post("/chase/draft")
@requires(Viewer.can_view_venue)
def draft(slug: str) -> ResponseReturnValue:
    """The selection is kept in the store, so that exactly those whom the chair saw are reminded."""
    kind = _choice(ChaseList, "list", ChaseList.LATE_REVIEWS)
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        pages = open_pages(connection, chair_view, request.args.get("area_chair", ""))
        if not pages.may_remind(kind):
            abort(404)
        pending_tasks = most_pressing_first(pages.overview.chase_lists[kind])
        if request.form.get("which") != "all":
            selected = set(request.form.getlist("debt"))
            pending_tasks = [
                pending_task for pending_task in pending_tasks if pending_task.key in selected
            ]
        chosen = reminders.choose(connection, chair_view.venue, kind, pending_tasks)
    if not chosen.keys:
        flash(_NOBODY_LEFT if pending_tasks else "Select the rows to remind first.")
        return redirect(pages.progress_urls.chase_list(kind), 303)
    with site().store.writing() as connection:
        reminders.save_draft(connection, chair_view, chosen)
    return redirect(url_for(".reminder", slug=slug, draft=chosen.id), 303)


@chase_routes.route("/chase/reminder", methods=["GET", "POST"])
@requires(Viewer.can_view_venue)
def reminder(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        drafts = reminders.drafts_of(connection, chair_view)
        pages = open_pages(connection, chair_view)
        is_connected = CONNECTED.get(connection, chair_view.venue) is not None
    chosen = drafts.get(request.args.get("draft", ""))
    if chosen is None and request.method == "POST":
        abort(409, _DRAFT_GONE)
    if chosen is None or not chosen.keys:
        flash(_DRAFT_GONE)
        return redirect(url_for(".chase", slug=slug), 303)
    pending_tasks = chosen.among(pages.overview.chase_lists[chosen.kind])
    if request.method != "POST":
        typed = chosen.wording or reminders.last_wording(drafts.values(), chosen.kind)
        wording = typed if typed and "standard" not in request.args else pages.drafted(chosen.kind)
        return _reminder_page(pages, chosen, pending_tasks, wording, is_connected)
    message = request.form.get("message", "").replace("\r\n", "\n")
    wording = ReminderWording(request.form.get("subject", ""), message)
    chosen = replace(chosen, wording=wording)
    with site().store.writing() as connection:
        reminders.save_draft(connection, chair_view, chosen)
        if not pending_tasks or wording.fault() or request.form.get("action") != "send":
            return _reminder_page(pages, chosen, pending_tasks, wording, is_connected)
        if not is_connected:
            if not (exported := reminders.export(connection, chair_view, chosen, pending_tasks)):
                return _reminder_page(pages, chosen, [], wording, is_connected)
            file = io.BytesIO(merge_file(wording, exported).encode())
            return send_file(file, "text/csv", as_attachment=True, download_name="reminders.csv")
        count = reminders.queue(connection, chair_view, pending_tasks, wording)
        reminders.save_draft(connection, chair_view, replace(chosen, keys=frozenset()))
    site().wake(JobKind.REMIND)
    flash(f"{counted(count, 'reminder')} on the way through OpenReview." if count else _NOBODY_LEFT)
    return redirect(progress_urls_for(chair_view).chase_list(chosen.kind), 303)


def _reminder_page(
    pages: ProgressPages,
    chosen: ReminderDraft,
    pending_tasks: Sequence[PendingTask],
    wording: ReminderWording,
    is_connected: bool,
) -> ResponseReturnValue:
    if not pending_tasks:
        flash(_NOBODY_LEFT + (" Your wording is kept for the next one." if chosen.wording else ""))
        return redirect(pages.progress_urls.chase_list(chosen.kind), 303)
    page = pages.reminder(
        chosen.kind,
        pending_tasks,
        wording,
        sends_itself=is_connected,
        left_over=chosen.left_over,
        draft_id=chosen.id,
    )
    return page, 400 if wording.fault() and request.method == "POST" else 200


def _choice(kind: type[Choice], parameter: str, default: Choice) -> Choice:
    try:
        return kind(request.args.get(parameter, default))
    except ValueError:
        abort(404)


scorecard_routes = Blueprint("scorecards", __name__, url_prefix="/venues/<slug>")


@scorecard_routes.get("/reviewers")
@requires(Viewer.can_view_scorecards)
def show_scorecards(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view, config, scorecards = _open(connection, slug)
        title = venue_title(connection, chair_view.venue)
    wanted = next(
        (
            reviewer_list
            for reviewer_list in ReviewerList
            if reviewer_list == request.args.get("list")
        ),
        None,
    )
    return render_scorecards(
        title,
        scorecards,
        wanted or scorecards.first_reviewer_list(),
        page_number(),
        show_names=config.show_names,
        urls=urls_for(chair_view, config),
        address=lambda reviewer_list, number: url_for(
            "scorecards.show_scorecards", slug=slug, list=reviewer_list, page=number
        ),
        table_address=url_for("scorecards.download_scorecards", slug=slug),
        extra={"live": True, **page_context()},
    )


@scorecard_routes.get("/reviewers.csv")
@requires(Viewer.can_view_scorecards)
def download_scorecards(slug: str) -> Response:
    with site().store.reading() as connection:
        _, config, scorecards = _open(connection, slug)
    return as_csv_file(scorecards_table(scorecards, show_names=config.show_names))


def _open(connection: Connection, slug: str) -> tuple[ChairView, VenueConfig, Scorecards]:
    chair_view = open_chair_view(connection, slug)
    if not (config := stored_config(connection, chair_view.venue)).scorecards:
        abort(404)
    queue = chair_view.queue(connection, with_reviews=True)
    return chair_view, config, Scorecards(queue, datetime.now(UTC))
