"""The record of who was asked for an emergency review, and the late reviewers who are authors."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context, ListPage, page_number
from ...analytics.progress.tasks import ChaseList
from ...core.permissions import Rights
from ..service.absences import invitations_on, late_authors, record_invitation, remove_invitation
from ..service.chair_view import ChairView
from .forms import typed_name
from .guards import requires_on_submission
from .installation import installation, writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("absences", __name__, url_prefix="/venues/<slug>")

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
