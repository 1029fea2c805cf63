"""The page on which program chairs upload the phrases that they hid in the PDFs."""

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.visit import Context
from ...analytics.phrasing import counted
from ...core.audit import EVERY_SUBMISSION
from ...core.db.phrases import load_phrases, replace_phrases
from ...core.db.venues import load_submissions
from ...core.errors import ChairsideError
from ...core.permissions import Viewer
from ..importers.extra_tables import read_phrases
from ..service.chair_view import ChairView
from .forms import save_file, upload_folder
from .guards import requires, takes_files
from .installation import reading, writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("planted_phrases", __name__, url_prefix="/venues/<slug>/phrases")

_MOST_PROBLEMS_SHOWN = 5


@adds_to("phrases")
def stored_phrases(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view = visit.connection, visit.chair_view
    phrases = dict(load_phrases(connection, chair_view.venue, chair_view.visible(connection)))
    for_all = sorted(phrases.pop(EVERY_SUBMISSION, ()))
    return {"viewer": visit.viewer, "for_all": for_all, "by_submission": phrases}


@routes.post("")
@takes_files
@requires(Viewer.can_view_planted_phrases)
def upload(chair_view: ChairView) -> ResponseReturnValue:
    """Replace the phrases. Those of submissions that are hidden from this chair stay."""
    file = request.files.get("file") or abort(400, "Choose a file first.")
    with reading() as connection:
        visible = load_submissions(connection, chair_view.venue, chair_view.visible(connection))
    try:
        with upload_folder() as folder:
            table = read_phrases(save_file(file, folder), visible.values())
    except ChairsideError as error:
        flash(f"Nothing was changed. {error}")
        return see_other("phrases")
    with writing() as connection:
        replace_phrases(connection, chair_view.venue, visible, table.phrases)
    flash(f"Stored {counted(table.count, 'phrase')}. The reviews are being checked again.")
    if skipped := [f"{one.place} ({one.cause})" for one in table.problems[:_MOST_PROBLEMS_SHOWN]]:
        flash(f"{counted(len(table.problems), 'row')} could not be used: {', '.join(skipped)}.")
    return see_other("phrases")
