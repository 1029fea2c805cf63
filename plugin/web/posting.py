"""What a program chair can change about a venue that follows OpenReview."""

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context
from ...core.errors import ChairsideError
from ...core.permissions import Viewer
from ...core.records import Audience
from ..openreview.client import Client
from ..openreview.names import CONNECTED
from ..openreview.posting import POSTING, Posting, create_report_invitation
from ..service.chair_view import ChairView
from ..service.connecting import disconnect, start_posting
from .guards import requires
from .installation import installation, writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("following", __name__, url_prefix="/venues/<slug>/settings")

_READERS = {
    "": "Post nothing",
    Audience.PROGRAM_CHAIRS: "For program chairs",
    Audience.SENIOR_AREA_CHAIRS: "For senior area chairs too",
    Audience.AREA_CHAIRS: "For senior area chairs and area chairs too",
}


@adds_to("settings")
def connection_to_openreview(visit: ServiceVisit, context: Context) -> Context:
    if CONNECTED.get(visit.connection, visit.venue) is None:
        return {}
    posting = POSTING.get(visit.connection, visit.venue)
    return {"readers": _READERS, "posting_for": posting.audience if posting else ""}


@routes.post("/posting")
@requires(Viewer.can_manage_committee)
def choose_readers(chair_view: ChairView) -> ResponseReturnValue:
    if (readers := request.form.get("readers")) not in _READERS:
        abort(400)
    with writing() as connection:
        venue = chair_view.venue
        names = CONNECTED.get(connection, venue) or abort(404)
        if not readers:
            POSTING.remove(connection, venue)
            flash("Posting is off. The notes that are there stay, with the readers that they have.")
            return see_other("settings")
    posting = Posting(Audience(readers), has_summary=True, has_private_edits=True)
    try:
        with Client(installation().settings, installation().store) as client:
            create_report_invitation(client, names, posting.audience)
    except ChairsideError as error:
        abort(502, f"Nothing was changed. {error}")
    with writing() as connection:
        start_posting(connection, venue, posting)
    flash(f"Notes are being posted: {_READERS[posting.audience].lower()}.")
    return see_other("settings")


@routes.post("/disconnect")
@requires(Viewer.can_manage_venue)
def stop(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        disconnect(connection, chair_view.venue)
    flash("Chairside no longer follows OpenReview. What is stored stays.")
    return see_other("settings")
