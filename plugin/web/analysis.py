"""The end-of-cycle analysis in the service: its page, its files, and making it anew."""

from flask import Blueprint, Response, abort, make_response, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.analysis import analysis_context, linked_files, write_files
from ...analytics.pages.visit import Context
from ...core.db.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.permissions import Viewer
from ..service.stored_analyses import (
    PUBLIC_ANALYSIS,
    analysis_for,
    analysis_key,
    coverage_for,
    is_outdated,
    job_subject,
)
from .guards import open_chair_view, requires
from .pages import ServiceVisit, adds_to, open_visit
from .site import attachment, see_other, site, zipped

routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@adds_to("analysis")
def stored_analysis(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view = visit.connection, visit.chair_view
    analysis = analysis_for(connection, chair_view)
    coverage = coverage_for(connection, chair_view)
    key = analysis_key(connection, chair_view)
    subjects = (*WHOLE_VENUE, job_subject(key))
    is_coming = any(is_pending(connection, visit.venue, JobKind.ANALYZE, s) for s in subjects)
    if analysis is None or coverage is None:
        abort(make_response(visit.render("studies/no_analysis.html", {"is_coming": is_coming})))
    return analysis_context(analysis) | {
        "made": coverage.at,
        "is_outdated": is_outdated(connection, chair_view),
        "is_coming": is_coming,
        # One that an earlier release made has no public version until it is renewed.
        "has_public_version": key in PUBLIC_ANALYSIS.keys(connection, visit.venue),
        "has_conflicts": bool(key),
    }


@routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        subject = job_subject(analysis_key(connection, chair_view))
        mark(connection, chair_view.venue, JobKind.ANALYZE, [subject])
    site().wake(JobKind.ANALYZE)
    return see_other("analysis")


@routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download_all(slug: str) -> Response:
    is_public = "public" in request.args
    with open_visit(slug) as visit:
        analysis = analysis_for(visit.connection, visit.chair_view, public=is_public) or abort(404)
    name = "public-analysis.zip" if is_public else "analysis.zip"
    return zipped(name, lambda folder: write_files(analysis, folder))


@routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def download_one(slug: str, name: str) -> Response:
    """Send one table or chart, by the path that it has in the archive."""
    with open_visit(slug) as visit:
        analysis = analysis_for(visit.connection, visit.chair_view) or abort(404)
    make = dict(linked_files(analysis)).get(name) or abort(404)
    return attachment(name.rpartition("/")[2], make())
