"""A submission's private notes, its owner, and the questions that chairs ask about it."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ....core.permissions import Rights
from ....core.records import Audience, Submission
from ...chairs.desk import Desk
from ...chairs.editing import LONGEST_TEXT, name_of
from ...chairs.teamwork.asks import add_ask, asks_for, asks_on, close_ask
from ...chairs.teamwork.notes import audiences_of, notes_on, save_note
from ...chairs.teamwork.owners import owned_by, owner_of, set_owner
from ...chairs.teamwork.team import Team
from ..guards import open_desk, requires_on_submission
from ..site import site
from .forms import came_second, requested_submission, too_long, typed_text

routes = Blueprint("teamwork", __name__, url_prefix="/venues/<slug>")


def teamwork_card(connection: Connection, desk: Desk) -> dict[str, object]:
    """For `cycle/teamwork.html`, on the page of the requested submission."""
    submission = requested_submission(connection, desk)
    team, owner = _team(connection, desk, submission), owner_of(connection, desk, submission)
    notes = notes_on(connection, desk, submission)
    seniors = Audience.SENIOR_AREA_CHAIRS
    if seniors in notes and not (notes[seniors].text or submission.senior_area_chairs):
        del notes[seniors]
    return {
        "chair": desk.chair,
        "owner": team.member(owner.chair_id),
        "owner_version": owner.version,
        "possible_owners": team.possible_owners(),
        "notes": notes,
        "asks": asks_on(connection, desk, submission),
        "groups_to_ask": team.groups_to_ask(),
        "longest": LONGEST_TEXT,
    }


def own_work(connection: Connection, desk: Desk) -> dict[str, object]:
    """For `cycle/own_work.html`, at the top of the queue."""
    return {"asked": asks_for(connection, desk), "owned": owned_by(connection, desk)}


@routes.post("/note")
@requires_on_submission(Rights.can_view_submission)
def write_note(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        submission = requested_submission(connection, desk)
        audience = _chosen(audiences_of(desk, submission), "Choose who may read the note.")
        if refusal := too_long(submission):
            return refusal
        if first := save_note(connection, desk, submission, audience, typed_text(), _seen()):
            return came_second(submission, first, "this note", first.text)
    return redirect(_card(slug, submission), 303)


@routes.post("/owner")
@requires_on_submission(Rights.can_view_submission)
def choose_owner(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        submission = requested_submission(connection, desk)
        team, chosen = _team(connection, desk, submission), request.form.get("owner", "")
        offered = {"nobody": ""} | {chair.id: chair.id for chair in team.possible_owners()}
        if chosen == "unchanged":
            return redirect(_card(slug, submission), 303)
        if chosen not in offered:
            abort(400, "That chair is not among those on offer. Go back and reload the page.")
        if first := set_owner(connection, desk, submission, offered[chosen], _seen()):
            owner = team.member(first.chair_id)
            now = f"It is now {name_of(owner)}." if owner else "There is none now."
            abort(409, f"The owner was changed after you had opened the page. {now}")
    return redirect(_card(slug, submission), 303)


@routes.post("/ask")
@requires_on_submission(Rights.can_view_submission)
def ask(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        submission = requested_submission(connection, desk)
        groups = _team(connection, desk, submission).groups_to_ask()
        group = _chosen(groups, "That question would reach nobody. Go back and reload the page.")
        if refusal := too_long(submission):
            return refusal
        add_ask(connection, desk, submission, group, typed_text())
    return redirect(_card(slug, submission), 303)


@routes.post("/answer")
@requires_on_submission(Rights.can_view_submission)
def answer(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        submission = requested_submission(connection, desk)
        if refusal := too_long(submission):
            return refusal
        if not close_ask(connection, desk, submission, request.form.get("ask", ""), typed_text()):
            abort(404)
    if "from_queue" in request.form:
        return redirect(url_for("pages.queue", slug=slug), 303)
    return redirect(_card(slug, submission), 303)


def _team(connection: Connection, desk: Desk, submission: Submission) -> Team:
    return Team.of(connection, desk, submission, site().pseudonyms)


def _chosen(offered: list[Audience], complaint: str) -> Audience:
    wanted = request.form.get("audience")
    return next((one for one in offered if one == wanted), None) or abort(400, complaint)


def _seen() -> str:
    return request.form.get("seen", "")


def _card(slug: str, submission: Submission) -> str:
    return url_for("pages.submission", slug=slug, id=submission.id, _anchor="teamwork")
