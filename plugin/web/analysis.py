"""The end-of-cycle analysis in the service: its page, its files, its groups, and making it."""

from pathlib import Path

from flask import Blueprint, Response, abort, flash, make_response, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection
from werkzeug.utils import secure_filename

from ...analytics.pages.analysis import analysis_context, linked_files, write_files
from ...analytics.pages.visit import Context
from ...analytics.studies.results import Groups
from ...core.db.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.db.venues import load_submissions
from ...core.errors import InputError
from ...core.permissions import Viewer
from ...core.temp_folders import scratch_folder
from ..importers.groups import read_groups
from ..service.chair_view import ChairView
from ..service.stored_analyses import (
    PUBLIC_ANALYSIS,
    analysis_for,
    analysis_key,
    coverage_for,
    is_outdated,
    job_subject,
    load_groups,
    replace_groups,
)
from .guards import requires, takes_files
from .installation import installation, reading, writing
from .pages import ServiceVisit, adds_to, open_visit
from .responses import attachment, see_other, zipped

routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@adds_to("analysis")
def stored_analysis(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view = visit.connection, visit.chair_view
    analysis = analysis_for(connection, chair_view)
    coverage = coverage_for(connection, chair_view)
    key = analysis_key(connection, chair_view)
    subjects = (*WHOLE_VENUE, job_subject(key))
    is_coming = any(is_pending(connection, visit.venue, JobKind.ANALYZE, s) for s in subjects)
    state: Context = {
        "is_coming": is_coming,
        "groupings": list(load_groups(connection, visit.venue)),
    }
    if analysis is None or coverage is None:
        abort(make_response(visit.render("studies/no_analysis.html", state)))
    return (
        analysis_context(analysis)
        | state
        | {
            "made": coverage.at,
            "is_outdated": is_outdated(connection, chair_view),
            # One that an earlier release made has no public version until it is renewed.
            "has_public_version": key in PUBLIC_ANALYSIS.keys(connection, visit.venue),
            "has_conflicts": bool(key),
        }
    )


@routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        _ask_for_analysis(connection, chair_view)
    return see_other("analysis")


def _ask_for_analysis(connection: Connection, chair_view: ChairView) -> None:
    subject = job_subject(analysis_key(connection, chair_view))
    mark(connection, chair_view.venue, JobKind.ANALYZE, [subject])


@routes.post("/analysis-groups")
@requires(Viewer.can_view_analysis)
@takes_files
def set_groups(chair_view: ChairView) -> ResponseReturnValue:
    """Replace or remove the venue's groups, and make the analysis anew."""
    try:
        groups, notices = ({}, []) if "remove" in request.form else _uploaded_groups(chair_view)
    except InputError as error:
        where = f" ({error.place})" if error.place else ""
        flash(f"The file was not used: {error.cause}{where}. {error.cure}")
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
    with scratch_folder(installation().settings.path("")) as folder:
        file.save(path := Path(folder, secure_filename(file.filename or "")[-100:] or "upload"))
        return read_groups(path, visible.values())


@routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download_all(chair_view: ChairView) -> Response:
    is_public = "public" in request.args
    with open_visit(chair_view) as visit:
        analysis = analysis_for(visit.connection, visit.chair_view, public=is_public) or abort(404)
    name = "public-analysis.zip" if is_public else "analysis.zip"
    return zipped(name, lambda folder: write_files(analysis, folder))


@routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def download_one(chair_view: ChairView, name: str) -> Response:
    """Send one table, one chart or the slides, by the path that it has in the archive."""
    with open_visit(chair_view) as visit:
        analysis = analysis_for(visit.connection, visit.chair_view) or abort(404)
    make = dict(linked_files(analysis)).get(name) or abort(404)
    return attachment(name.rpartition("/")[2], make())
