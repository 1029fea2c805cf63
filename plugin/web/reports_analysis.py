"""The end-of-cycle analysis, for program chairs."""

import io

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ...analytics.pages.analysis import linked_files, write_files
from ...analytics.pages.analysis_page import render_page
from ...core.db.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.db.venues_venues import stored_config
from ...core.permissions import Viewer
from ..service.chair_view_stored_analyses import (
    PUBLIC_ANALYSIS,
    analysis_for,
    analysis_key,
    coverage_for,
    is_outdated,
    job_subject,
)
from .guards import open_chair_view, requires
from .site import page_context, plain_page, site, zipped
from .site_navigation import urls_for

analysis_routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@analysis_routes.get("/analysis")
@requires(Viewer.can_view_analysis)
def show_analysis(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        analysis, coverage = (
            analysis_for(connection, chair_view),
            coverage_for(connection, chair_view),
        )
        key = analysis_key(connection, chair_view)
        subjects = (*WHOLE_VENUE, job_subject(key))
        is_coming = any(
            is_pending(connection, chair_view.venue, JobKind.ANALYZE, s) for s in subjects
        )
        urls = urls_for(chair_view, stored_config(connection, chair_view.venue))
        if analysis is None or coverage is None:
            return plain_page("no_analysis.html", urls=urls, slug=slug, is_coming=is_coming)
        state = {
            "made": coverage.at,
            "is_outdated": is_outdated(connection, chair_view),
            "is_coming": is_coming,
            # One that an earlier release made has no public version until it is renewed.
            "has_public_version": key in PUBLIC_ANALYSIS.keys(connection, chair_view.venue),
            "has_conflicts": bool(key),
        }
    return render_page(analysis, urls, "web/analysis.html", slug=slug, **state, **page_context())


@analysis_routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew_analysis(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        subject = job_subject(analysis_key(connection, chair_view))
        mark(connection, chair_view.venue, JobKind.ANALYZE, [subject])
    site().wake(JobKind.ANALYZE)
    return redirect(url_for("analysis.show_analysis", slug=slug), 303)


@analysis_routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download_analysis(slug: str) -> Response:
    is_public = "public" in request.args
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        analysis = analysis_for(connection, chair_view, public=is_public) or abort(404)
    name = "public-analysis.zip" if is_public else "analysis.zip"
    return zipped(name, lambda folder: write_files(analysis, folder))


@analysis_routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def linked_file(slug: str, name: str) -> Response:
    """One table or chart, by the path that it has in the download."""
    with site().store.reading() as connection:
        analysis = analysis_for(connection, open_chair_view(connection, slug)) or abort(404)
    make = dict(linked_files(analysis)).get(name) or abort(404)
    return send_file(io.BytesIO(make()), as_attachment=True, download_name=name.rpartition("/")[2])
