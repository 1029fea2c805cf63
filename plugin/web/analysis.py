"""The end-of-cycle analysis, for program chairs."""

import io

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ...analytics.analysis.disclosure import for_public
from ...analytics.analysis.files import linked_files, write_files
from ...analytics.analysis.page import render_page
from ...core.permissions import Viewer
from ...core.store.jobs import JobKind, is_pending, mark
from ...core.store.venues import stored_config
from ..chairs.stored_analyses import analysis_for
from .guards import open_desk, requires
from .navigation import links_for
from .site import page_context, plain_page, site, zipped

routes = Blueprint("analysis", __name__, url_prefix="/venues/<slug>")


@routes.get("/analysis")
@requires(Viewer.can_view_analysis)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        found = analysis_for(connection, desk)
        is_coming = is_pending(connection, desk.venue, JobKind.ANALYZE)
        links = links_for(desk, stored_config(connection, desk.venue))
    if found is None:
        return plain_page("no_analysis.html", links=links, slug=slug, is_coming=is_coming)
    analysis, made = found
    extra = {"slug": slug, "made": made, "is_coming": is_coming, **page_context()}
    return render_page(analysis, links, template="web/analysis.html", **extra)


@routes.post("/analysis")
@requires(Viewer.can_view_analysis)
def renew(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        mark(connection, open_desk(connection, slug).venue, JobKind.ANALYZE)
    site().wake(JobKind.ANALYZE)
    return redirect(url_for("analysis.show", slug=slug), 303)


@routes.get("/analysis.zip")
@requires(Viewer.can_view_analysis)
def download(slug: str) -> Response:
    with site().store.reading() as connection:
        analysis, _ = analysis_for(connection, open_desk(connection, slug)) or abort(404)
    if "public" in request.args:
        return zipped(
            "public-analysis.zip", lambda folder: write_files(for_public(analysis), folder)
        )
    return zipped("analysis.zip", lambda folder: write_files(analysis, folder))


@routes.get("/analysis/<path:name>")
@requires(Viewer.can_view_analysis)
def linked_file(slug: str, name: str) -> Response:
    """One table or chart, by the path that it has in the download."""
    with site().store.reading() as connection:
        analysis, _ = analysis_for(connection, open_desk(connection, slug)) or abort(404)
    make = dict(linked_files(analysis)).get(name) or abort(404)
    return send_file(io.BytesIO(make()), as_attachment=True, download_name=name.rpartition("/")[2])
