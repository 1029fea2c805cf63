"""A submission's private notes, its owner, and the questions that chairs ask about it."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...core.permissions import Rights
from ...core.records import Audience, Submission
from ..service.chair_view import ChairView
from ..service.teamwork import (
    LONGEST_TEXT,
    Team,
    add_question,
    audiences_of,
    close_question,
    name_of,
    notes_on,
    owned_by,
    owner_of,
    questions_for,
    questions_on,
    save_note,
    set_owner,
)
from .guards import open_chair_view, requires_on_submission
from .helpers import came_second, requested_submission, too_long, typed_text
from .site import site

routes = Blueprint("teamwork", __name__, url_prefix="/venues/<slug>")


def teamwork_card(connection: Connection, chair_view: ChairView) -> dict[str, object]:
    """For `web/teamwork.html`, on the page of the requested submission."""
    submission = requested_submission(connection, chair_view)
    team, owner = (
        _team(connection, chair_view, submission),
        owner_of(connection, chair_view, submission),
    )
    notes = notes_on(connection, chair_view, submission)
    seniors = Audience.SENIOR_AREA_CHAIRS
    if seniors in notes and not (notes[seniors].text or submission.senior_area_chairs):
        del notes[seniors]
    return {
        "chair": chair_view.chair,
        "owner": team.member(owner.chair_id),
        "owner_version": owner.version,
        "possible_owners": team.possible_owners(),
        "notes": notes,
        "questions": questions_on(connection, chair_view, submission),
        "groups_to_ask": team.groups_to_ask(),
        "longest": LONGEST_TEXT,
    }


def own_work(connection: Connection, chair_view: ChairView) -> dict[str, object]:
    """For `web/own_work.html`, at the top of the queue."""
    return {
        "asked": questions_for(connection, chair_view),
        "owned": owned_by(connection, chair_view),
    }


@routes.post("/note")
@requires_on_submission(Rights.can_view_submission)
def write_note(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        submission = requested_submission(connection, chair_view)
        audience = _chosen(audiences_of(chair_view, submission), "Choose who may read the note.")
        if refusal := too_long(submission):
            return refusal
        if first := save_note(connection, chair_view, submission, audience, typed_text(), _seen()):
            return came_second(submission, first, "this note", first.text)
    return redirect(_card(slug, submission), 303)


@routes.post("/owner")
@requires_on_submission(Rights.can_view_submission)
def choose_owner(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        submission = requested_submission(connection, chair_view)
        team, chosen = _team(connection, chair_view, submission), request.form.get("owner", "")
        offered = {"nobody": ""} | {chair.id: chair.id for chair in team.possible_owners()}
        if chosen == "unchanged":
            return redirect(_card(slug, submission), 303)
        if chosen not in offered:
            abort(400, "That chair is not among those on offer. Go back and reload the page.")
        if first := set_owner(connection, chair_view, submission, offered[chosen], _seen()):
            owner = team.member(first.chair_id)
            now = f"It is now {name_of(owner)}." if owner else "There is none now."
            abort(409, f"The owner was changed after you had opened the page. {now}")
    return redirect(_card(slug, submission), 303)


@routes.post("/ask")
@requires_on_submission(Rights.can_view_submission)
def ask_question(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        submission = requested_submission(connection, chair_view)
        groups = _team(connection, chair_view, submission).groups_to_ask()
        group = _chosen(groups, "That question would reach nobody. Go back and reload the page.")
        if refusal := too_long(submission):
            return refusal
        add_question(connection, chair_view, submission, group, typed_text())
    return redirect(_card(slug, submission), 303)


@routes.post("/answer")
@requires_on_submission(Rights.can_view_submission)
def answer(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        submission = requested_submission(connection, chair_view)
        if refusal := too_long(submission):
            return refusal
        if not close_question(
            connection, chair_view, submission, request.form.get("ask", ""), typed_text()
        ):
            abort(404)
    if "from_queue" in request.form:
        return redirect(url_for("pages.queue", slug=slug), 303)
    return redirect(_card(slug, submission), 303)


def _team(connection: Connection, chair_view: ChairView, submission: Submission) -> Team:
    return Team.of(connection, chair_view, submission, site().pseudonyms)


def _chosen(offered: list[Audience], complaint: str) -> Audience:
    wanted = request.form.get("audience")
    return next((one for one in offered if one == wanted), None) or abort(400, complaint)


def _seen() -> str:
    return request.form.get("seen", "")


def _card(slug: str, submission: Submission) -> str:
    return url_for("pages.submission", slug=slug, id=submission.id, _anchor="teamwork")
