"""The queue's tables as files, each with only what this chair may see."""

import io

from flask import Blueprint, Response, abort, send_file, url_for
from sqlalchemy import Connection

from ...analytics.pages import exports, exports_sheets
from ...analytics.pages.exports import ExportTable
from ...analytics.pages.exports_workbook import WORKBOOK, forums_of, tables_as_workbook
from ...analytics.phrasing import counted
from ...core.permissions import Viewer
from ..importers.cmt.chair_note import write_results
from ..service.chair_view import ChairView
from ..service.chair_view_outstanding import outstanding_for
from .guards import open_chair_view, requires
from .helpers_opening import open_overview
from .site import as_csv_file, site, zipped

download_routes = Blueprint("downloads", __name__)


def download_links(slug: str) -> dict[str, str]:
    names = {
        WORKBOOK: "download_workbook",
        "submissions.csv": "download",
        "reviews.csv": "download_reviews",
        "chase.csv": "download_chase",
        "area_chairs.csv": "download_area_chairs",
    }
    return {name: url_for(f"downloads.{view}", slug=slug) for name, view in names.items()}


@download_routes.get("/venues/<slug>/submissions.csv")
@requires(Viewer.can_view_venue)
def download(slug: str) -> Response:
    with site().store.reading() as connection:
        ranked = _chair_view_once_ready(connection, slug).queue(connection)
    return as_csv_file(exports.submissions_table(ranked))


@download_routes.get("/venues/<slug>/reviews.csv")
@requires(Viewer.can_view_venue)
def download_reviews(slug: str) -> Response:
    with site().store.reading() as connection:
        table = _reviews(connection, _chair_view_once_ready(connection, slug))
    return as_csv_file(table)


@download_routes.get("/venues/<slug>/chase.csv")
@requires(Viewer.can_view_venue)
def download_chase(slug: str) -> Response:
    with site().store.reading() as connection:
        overview = open_overview(connection, _chair_view_once_ready(connection, slug))
    return as_csv_file(exports_sheets.chase_table(overview))


@download_routes.get("/venues/<slug>/area_chairs.csv")
@requires(Viewer.can_view_venue)
def download_area_chairs(slug: str) -> Response:
    with site().store.reading() as connection:
        overview = open_overview(connection, _chair_view_once_ready(connection, slug))
    return as_csv_file(exports_sheets.area_chairs_table(overview))


@download_routes.get(f"/venues/<slug>/{WORKBOOK}")
@requires(Viewer.can_view_venue)
def download_workbook(slug: str) -> Response:
    with site().store.reading() as connection:
        chair_view = _chair_view_once_ready(connection, slug)
        overview = open_overview(connection, chair_view)
        ranked, reviews = overview.ranked, _reviews(connection, chair_view)
    tables = [exports.submissions_table(ranked), reviews, *exports_sheets.cycle_tables(overview)]
    file = io.BytesIO(tables_as_workbook(tables, forums_of(ranked)))
    return send_file(file, as_attachment=True, download_name=WORKBOOK)


@download_routes.get("/venues/<slug>/cmt.zip")
@requires(Viewer.can_view_venue)
def download_for_cmt(slug: str) -> Response:
    with site().store.reading() as connection:
        ranked = _chair_view_once_ready(connection, slug).queue(connection)
    return zipped("for-cmt.zip", lambda folder: write_results(folder, ranked))


def _chair_view_once_ready(connection: Connection, slug: str) -> ChairView:
    """Refuse a download while reports are missing, as a file can't show that it lacks rows."""
    chair_view = open_chair_view(connection, slug)
    _, awaited = chair_view.queue_and_awaited(connection)
    if awaited and (missing := outstanding_for(connection, chair_view, (), awaited).missing):
        lack = counted(missing, "submission")
        abort(503, f"The file would lack {lack} whose report is not ready. Try again in a minute.")
    return chair_view


def _reviews(connection: Connection, chair_view: ChairView) -> ExportTable:
    rows = (row for report in chair_view.reports(connection) for row in exports.review_rows(report))
    return exports.reviews_table(list(rows))
