"""The end-of-cycle analysis, for program chairs."""

import io

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ...analytics.analysis.files import linked_files, write_files
from ...analytics.analysis.page import render_page
from ...core.permissions import Viewer
from ...core.store.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.store.venues import stored_config
from ..chairs.stored_analyses import (
    PUBLIC_ANALYSIS,
    analysis_for,
    analysis_key,
    coverage_for,
    is_outdated,
    job_subject,
)
from .guards import open_desk, requires
from .navigation import links_for
from .site import page_context, plain_page, site, zipped

routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@routes.get("/analysis")
@requires(Viewer.can_view_analysis)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        analysis, coverage = analysis_for(connection, desk), coverage_for(connection, desk)
        key = analysis_key(connection, desk)
        subjects = (*WHOLE_VENUE, job_subject(key))
        is_coming = any(is_pending(connection, desk.venue, JobKind.ANALYZE, s) for s in subjects)
        links = links_for(desk, stored_config(connection, desk.venue))
        if analysis is None or coverage is None:
            return plain_page("no_analysis.html", links=links, slug=slug, is_coming=is_coming)
        state = {
            "made": coverage.at,
            "is_outdated": is_outdated(connection, desk),
            "is_coming": is_coming,
            # One that an earlier release made has no public version until it is renewed.
            "has_public_version": key in PUBLIC_ANALYSIS.keys(connection, desk.venue),
            "has_conflicts": bool(key),
        }
    return render_page(analysis, links, "web/analysis.html", slug=slug, **state, **page_context())


@routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        subject = job_subject(analysis_key(connection, desk))
        mark(connection, desk.venue, JobKind.ANALYZE, [subject])
    site().wake(JobKind.ANALYZE)
    return redirect(url_for("analysis.show", slug=slug), 303)


@routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download(slug: str) -> Response:
    is_public = "public" in request.args
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        analysis = analysis_for(connection, desk, public=is_public) or abort(404)
    name = "public-analysis.zip" if is_public else "analysis.zip"
    return zipped(name, lambda folder: write_files(analysis, folder))


@routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def linked_file(slug: str, name: str) -> Response:
    """One table or chart, by the path that it has in the download."""
    with site().store.reading() as connection:
        analysis = analysis_for(connection, open_desk(connection, slug)) or abort(404)
    make = dict(linked_files(analysis)).get(name) or abort(404)
    return send_file(io.BytesIO(make()), as_attachment=True, download_name=name.rpartition("/")[2])
