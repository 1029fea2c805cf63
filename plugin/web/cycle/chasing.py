"""The chase lists, and the two steps of a reminder: drafting it, and sending it."""

import io
from collections.abc import Sequence
from enum import StrEnum
from typing import TypeVar

from flask import (
    Blueprint,
    abort,
    flash,
    get_flashed_messages,
    redirect,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue

from ....analytics.cycle.debts import ChaseList, Debt, Grouping, most_pressing_first
from ....analytics.cycle.reminders import Wording, merge_file
from ....analytics.cycle.views import CyclePages
from ....analytics.phrasing import counted
from ....core.permissions import Viewer
from ....core.store.jobs import JobKind
from ...mail import reminding
from ...mail.reminding import DRAFTS, REMINDED, Draft
from ...openreview.names import CONNECTED
from ..guards import open_desk, requires
from ..navigation import places_for
from ..site import site
from .opening import open_pages

routes = Blueprint("chasing", __name__, url_prefix="/venues/<slug>")

Choice = TypeVar("Choice", bound=StrEnum)

_GROUPS_A_PAGE = 100
_NOBODY_LEFT = "Nobody is left to remind: they have delivered, or were reminded in the last day."
_DRAFT_GONE = "This draft has been sent, or a newer one has taken its place. Nothing more was sent."


@routes.get("/chase")
@requires(Viewer.can_view_venue)
def chase(slug: str) -> str:
    area_chair, by = request.args.get("area_chair", ""), _choice(Grouping, "by", Grouping.PERSON)
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        pages = open_pages(connection, desk, area_chair)
        kind = _choice(ChaseList, "list", pages.leading_list())
        leaf = pages.chase_leaf(kind, by, request.args.get("page", 1, int), _GROUPS_A_PAGE)
        keys = (debt.key for group in leaf.items for debt in group)
        reminded = REMINDED.some(connection, desk.venue, keys)
        is_connected = CONNECTED.get(connection, desk.venue) is not None
    draft_address = url_for(".draft", slug=slug, list=kind, area_chair=area_chair or None)
    stacks = pages.overview.stacks if area_chair else ()
    return pages.chase(
        kind,
        by,
        leaf,
        area_chair=next((s.chair for s in stacks if s.chair.id == area_chair), None),
        reminded=reminded,
        sends_itself=is_connected,
        draft_address=draft_address,
        notices=get_flashed_messages(),
    )


@routes.post("/chase/draft")
@requires(Viewer.can_view_venue)
def draft(slug: str) -> ResponseReturnValue:
    """The selection is kept in the store, so that exactly those whom the chair saw are reminded."""
    kind = _choice(ChaseList, "list", ChaseList.LATE_REVIEWS)
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        pages = open_pages(connection, desk, request.args.get("area_chair", ""))
        if not pages.may_remind(kind):
            abort(404)
        debts = most_pressing_first(pages.overview.chase_lists[kind])
        if request.form.get("which") != "all":
            selected = set(request.form.getlist("debt"))
            debts = [debt for debt in debts if debt.key in selected]
        chosen = reminding.choose(connection, desk.venue, kind, debts)
    if not chosen.keys:
        flash(_NOBODY_LEFT if debts else "Select the rows to remind first.")
        return redirect(pages.places.chase_list(kind), 303)
    with site().store.writing() as connection:
        DRAFTS.put(connection, desk.venue, chosen, desk.chair.id)
    return redirect(url_for(".reminder", slug=slug, draft=chosen.id), 303)


@routes.route("/chase/reminder", methods=["GET", "POST"])
@requires(Viewer.can_view_venue)
def reminder(slug: str) -> ResponseReturnValue:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        chosen = DRAFTS.get(connection, desk.venue, desk.chair.id)
        if chosen is None or chosen.id != request.args.get("draft"):
            flash(_DRAFT_GONE)
            return redirect(url_for(".chase", slug=slug), 303)
        pages = open_pages(connection, desk)
        is_connected = CONNECTED.get(connection, desk.venue) is not None
    debts = chosen.among(pages.overview.chase_lists[chosen.kind])
    wording = _wording(pages, chosen)
    if not debts or wording.fault() or request.form.get("action") != "send":
        return _reminder_page(pages, chosen, debts, wording, is_connected)
    with site().store.writing() as connection:
        if not is_connected:
            if not (exported := reminding.export(connection, desk, chosen, debts)):
                return _reminder_page(pages, chosen, [], wording, is_connected)
            file = io.BytesIO(merge_file(wording, exported).encode())
            return send_file(file, "text/csv", as_attachment=True, download_name="reminders.csv")
        count = reminding.queue(connection, desk, debts, wording)
        DRAFTS.remove(connection, desk.venue, [desk.chair.id])
    site().wake(JobKind.REMIND)
    flash(f"{counted(count, 'reminder')} on the way through OpenReview." if count else _NOBODY_LEFT)
    return redirect(places_for(desk).chase_list(chosen.kind), 303)


def _reminder_page(
    pages: CyclePages, chosen: Draft, debts: Sequence[Debt], wording: Wording, is_connected: bool
) -> ResponseReturnValue:
    if not debts:
        flash(_NOBODY_LEFT)
        return redirect(pages.places.chase_list(chosen.kind), 303)
    page = pages.reminder(
        chosen.kind, debts, wording, sends_itself=is_connected, left_over=chosen.left_over
    )
    return page, 400 if wording.fault() else 200


def _wording(pages: CyclePages, chosen: Draft) -> Wording:
    if request.method != "POST":
        return pages.drafted(chosen.kind)
    message = request.form.get("message", "").replace("\r\n", "\n")
    return Wording(request.form.get("subject", ""), message)


def _choice(kind: type[Choice], parameter: str, default: Choice) -> Choice:
    try:
        return kind(request.args.get(parameter, default))
    except ValueError:
        abort(404)
