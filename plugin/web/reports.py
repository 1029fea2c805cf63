"""What the service adds to the queue and to a submission's page, and the start page."""

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context
from ...core.config import VenueConfig
from ...core.permissions import Rights
from ..service.chair_view import ChairView, venue_title
from ..service.search import Query, search
from ..service.urls import page_path, venue_slug
from .guards import outside_venues, requires_on_submission
from .installation import reading, writing
from .pages import ServiceVisit, adds_to
from .responses import plain_page, see_other
from .sessions import chaired_venues, signed_in_owner

routes = Blueprint("reports", __name__)

_CHANGED = "This flag has changed since the page was loaded. Go back and reload it."


@routes.get("/")
@outside_venues
def home() -> ResponseReturnValue:
    with reading() as connection:
        titles = {
            page_path(venue_slug(venue), "queue"): venue_title(connection, venue)
            for venue in chaired_venues(connection)
        }
        is_owner = signed_in_owner(connection) is not None
    if not titles:
        return redirect("/new-venue")
    if len(titles) == 1 and not is_owner:
        return redirect(next(iter(titles)))
    return plain_page("web/venues.html", titles=titles, is_owner=is_owner)


@adds_to("queue")
def state_of_the_queue(visit: ServiceVisit, context: Context) -> Context:
    notes = [
        "You see only the submissions that are yours to see. The counts and ranks are of those.",
        _describe_line(visit.config),
        "A flag marked as handled stays out of the queue until its evidence changes.",
    ]
    return {
        "notes": notes,
        "outstanding": visit.outstanding,
        "has_other_venues": len(chaired_venues(visit.connection)) > 1
        or signed_in_owner(visit.connection) is not None,
        "is_from_cmt": visit.facts.takes_chair_notes,
    }


def _describe_line(config: VenueConfig) -> str:
    if config.partial and config.line is None:
        return "These submissions are only a part of the venue, so no line is drawn among them."
    if config.partial:
        return f"The acceptance line of {config.line:g} is the one in the venue's settings."
    assumed = f"the top {config.accept_rate:.0%} of all reviewed submissions reach"
    if config.line is not None:
        assumed = "is in the venue's settings"
    elif config.places:
        assumed = "fills the places"
    return (
        "The acceptance line is where the decisions turn. Until most are in, it is assumed: the "
        f"mean rating that {assumed}."
    )


@adds_to("search")
def search_results(visit: ServiceVisit, context: Context) -> Context:
    typed, start = request.args.get("q", ""), max(request.args.get("start", 0, type=int), 0)
    query = Query(typed)
    results = search(visit.connection, visit.chair_view, query, start) if query.words else None
    return {"typed": typed, "results": results}


@adds_to("submission")
def handled_flags(visit: ServiceVisit, context: Context) -> Context:
    report = context["report"]
    return {
        "handled": visit.chair_view.handled(visit.connection, report),
        "rights": visit.chair_view.rights_on(visit.connection, report.paper.id),
    }


@routes.post("/venues/<slug>/submission")
@requires_on_submission(Rights.can_view_submission)
def handle_flag(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        report = chair_view.report(connection, request.args["id"]) or abort(409, _CHANGED)
        # Only the evidence that was on the chair's screen can be signed off.
        seen = request.form.get("reason"), request.form.get("evidence")
        flag = next((flag for flag in report.flags if (flag.reason, flag.evidence) == seen), None)
        if flag is None:
            abort(409, _CHANGED)
        if not chair_view.rights_on(connection, report.paper.id).can_dismiss_flag(flag.reason):
            abort(
                403, "This flag is about the area chair's work, so it is for those who oversee it."
            )
        chair_view.set_handled(connection, report, flag, request.form.get("handled") == "yes")
    return see_other("submission", id=report.paper.id)
