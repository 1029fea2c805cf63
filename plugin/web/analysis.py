"""The end-of-cycle analysis in the service: its page, its files, its groups, and making it."""

from flask import Blueprint, Response, abort, flash, make_response, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.analysis import analysis_context, linked_files, write_files
from ...analytics.pages.visit import Context
from ...analytics.studies.results import Analysis, Groups
from ...core.db.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.db.venues import load_submissions
from ...core.errors import ChairsideError
from ...core.permissions import Viewer
from ..importers.extra_tables import read_groups
from ..ingest.importing import describe_unfinished_import
from ..service.chair_view import ChairView
from ..service.stored_analyses import PUBLIC_ANALYSIS, ChairAnalysis, load_groups, replace_groups
from .forms import save_file, upload_folder
from .guards import requires, takes_files
from .installation import reading, writing
from .pages import ServiceVisit, adds_to
from .responses import attachment, see_other, zipped

routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@adds_to("analysis")
def stored_analysis(visit: ServiceVisit, context: Context) -> Context:
    connection, venue = visit.connection, visit.venue
    own = ChairAnalysis(connection, visit.chair_view)
    subjects = (*WHOLE_VENUE, own.job_subject)
    state: Context = {
        "is_coming": any(is_pending(connection, venue, JobKind.ANALYZE, s) for s in subjects),
        "groupings": list(load_groups(connection, venue)),
    }
    if (analysis := own.load()) is None or own.inputs is None:
        abort(make_response(visit.render("studies/no_analysis.html", state)))
    state |= {
        "made": own.inputs.at,
        "is_outdated": own.is_outdated(),
        # One that an earlier release made has no public version until it is renewed.
        "has_public_version": own.key in PUBLIC_ANALYSIS.keys(connection, venue),
        "has_conflicts": bool(own.key),
    }
    return analysis_context(analysis) | state


@routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        _ask_for_analysis(connection, chair_view)
    return see_other("analysis")


def _ask_for_analysis(connection: Connection, chair_view: ChairView) -> None:
    subject = ChairAnalysis(connection, chair_view).job_subject
    mark(connection, chair_view.venue, JobKind.ANALYZE, [subject])


@routes.post("/analysis-groups")
@requires(Viewer.can_view_analysis)
@takes_files
def set_groups(chair_view: ChairView) -> ResponseReturnValue:
    """Replace or remove the venue's groups, and make the analysis anew."""
    try:
        groups, notices = ({}, []) if "remove" in request.form else _uploaded_groups(chair_view)
    except ChairsideError as error:
        flash(f"The file was not used. {error}")
        return see_other("analysis")
    with writing() as connection:
        replace_groups(connection, chair_view, groups)
        _ask_for_analysis(connection, chair_view)
    flash(" ".join(["The groups are saved." if groups else "The groups are removed.", *notices]))
    return see_other("analysis")


def _uploaded_groups(chair_view: ChairView) -> tuple[Groups, list[str]]:
    file = request.files.get("file") or abort(400, "Choose a file of groups.")
    with reading() as connection:
        # A conflict is reported like an id that doesn't exist, and is kept for the other chairs.
        visible = load_submissions(connection, chair_view.venue, chair_view.visible(connection))
    with upload_folder() as folder:
        return read_groups(save_file(file, folder), visible.values())


@routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download_all(chair_view: ChairView) -> Response:
    is_public = "public" in request.args
    analysis = _to_download(chair_view, is_public)
    name = "public-analysis.zip" if is_public else "analysis.zip"
    return zipped(name, lambda folder: write_files(analysis, folder))


@routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def download_one(chair_view: ChairView, name: str) -> Response:
    """Send one table, one chart or the slides, by the path that it has in the archive."""
    make = dict(linked_files(_to_download(chair_view, is_public=False))).get(name) or abort(404)
    return attachment(name.rpartition("/")[2], make())


def _to_download(chair_view: ChairView, is_public: bool) -> Analysis:
    with reading() as connection:
        if unfinished := describe_unfinished_import(connection, chair_view.venue):
            abort(503, unfinished)
        return ChairAnalysis(connection, chair_view).load(public=is_public) or abort(404)
