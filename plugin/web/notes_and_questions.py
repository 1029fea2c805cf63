"""A submission's private notes, its owner, and the questions that chairs ask about it."""

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.visit import Context
from ...core.permissions import Rights
from ...core.records import Audience, Submission
from ..service.chair_input import LONGEST_TEXT
from ..service.chair_view import ChairView
from ..service.notes_and_questions import (
    OWNERS,
    Owner,
    Team,
    add_question,
    audiences_of,
    close_question,
    notes_on,
    owned_by,
    questions_for,
    questions_on,
    save_note,
)
from .forms import refuse_outdated, requested_submission, seen_version, typed_text
from .guards import requires_on_submission
from .installation import installation, writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("notes_and_questions", __name__, url_prefix="/venues/<slug>")


@adds_to("submission")
def teamwork_card(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view = visit.connection, visit.chair_view
    submission = requested_submission(connection, chair_view)
    team = _team(connection, chair_view, submission)
    owner = OWNERS.load(connection, chair_view, submission.id)
    notes = notes_on(connection, chair_view, submission)
    seniors = Audience.SENIOR_AREA_CHAIRS
    if seniors in notes and not (notes[seniors].text or submission.senior_area_chairs):
        del notes[seniors]
    card = {
        "chair": chair_view.chair,
        "owner": team.member(owner.chair_id),
        "owner_version": owner.version,
        "possible_owners": team.possible_owners(),
        "notes": notes,
        "questions": questions_on(connection, chair_view, submission),
        "groups_to_ask": team.groups_to_ask(),
        "longest": LONGEST_TEXT,
    }
    return {"teamwork": card}


@adds_to("queue")
def own_work(visit: ServiceVisit, context: Context) -> Context:
    """Find the questions that were asked of this chair, and the submissions that they own."""
    asked = questions_for(visit.connection, visit.chair_view)
    return {"own_work": {"asked": asked, "owned": owned_by(visit.connection, visit.chair_view)}}


@routes.post("/note")
@requires_on_submission(Rights.can_view_submission)
def write_note(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        submission = requested_submission(connection, chair_view)
        audience = _chosen(audiences_of(chair_view, submission), "Choose who may read the note.")
        text = typed_text(submission)
        if first := save_note(connection, chair_view, submission, audience, text, seen_version()):
            return refuse_outdated(submission, first, "this note", first.text)
    return _back_to_card(submission)


@routes.post("/owner")
@requires_on_submission(Rights.can_view_submission)
def choose_owner(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        submission = requested_submission(connection, chair_view)
        team, chosen = _team(connection, chair_view, submission), request.form.get("owner", "")
        offered = {"nobody": ""} | {chair.id: chair.id for chair in team.possible_owners()}
        if chosen == "unchanged":
            return _back_to_card(submission)
        if chosen not in offered:
            abort(400, "That chair is not among those on offer. Go back and reload the page.")
        new = Owner(chair_id=offered[chosen])
        if first := OWNERS.save(connection, chair_view, submission.id, new, seen_version()):
            owner = team.member(first.chair_id)
            now = f"It is now {owner.display_name}." if owner else "There is none now."
            abort(409, f"The owner was changed after you had opened the page. {now}")
    return _back_to_card(submission)


@routes.post("/ask")
@requires_on_submission(Rights.can_view_submission)
def ask_question(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        submission = requested_submission(connection, chair_view)
        groups = _team(connection, chair_view, submission).groups_to_ask()
        group = _chosen(groups, "That question would reach nobody. Go back and reload the page.")
        text = typed_text(submission)
        if not text:
            abort(400, "The question is empty. Go back and say what you would like to know.")
        add_question(connection, chair_view, submission, group, text)
    return _back_to_card(submission)


@routes.post("/answer")
@requires_on_submission(Rights.can_view_submission)
def answer(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        submission = requested_submission(connection, chair_view)
        id, text = request.form.get("ask", ""), typed_text(submission)
        if not close_question(connection, chair_view, submission, id, text):
            abort(404)
    if "from_queue" in request.form:
        return see_other("queue")
    return _back_to_card(submission)


def _team(connection: Connection, chair_view: ChairView, submission: Submission) -> Team:
    return Team.of(connection, chair_view, submission, installation().pseudonyms)


def _chosen(offered: list[Audience], complaint: str) -> Audience:
    wanted = request.form.get("audience")
    return next((one for one in offered if one == wanted), None) or abort(400, complaint)


def _back_to_card(submission: Submission) -> ResponseReturnValue:
    return see_other("submission", "teamwork", id=submission.id)
