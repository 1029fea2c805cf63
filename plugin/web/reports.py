"""Routes for the queue, the submission pages, the downloads and the end-of-cycle analysis."""

import io

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages import exports
from ...analytics.pages.analysis import linked_files, render_page, write_files
from ...analytics.pages.exports import WORKBOOK, ExportTable, forums_of, tables_as_workbook
from ...analytics.pages.reports import render_queue, render_submission
from ...analytics.phrasing import counted
from ...core.db.jobs import WHOLE_VENUE, JobKind, is_pending, mark
from ...core.db.venues import load_setup, stored_config
from ...core.permissions import Rights, Viewer
from ..importers.cmt.chair_note import write_results
from ..service.chair_view import ChairView, outstanding_for, venue_title
from ..service.stored_analyses import (
    PUBLIC_ANALYSIS,
    analysis_for,
    analysis_key,
    coverage_for,
    is_outdated,
    job_subject,
)
from ..service.urls import venue_slug
from .guards import (
    chaired_venues,
    open_chair_view,
    outside_venues,
    requires,
    requires_on_submission,
)
from .helpers import open_overview
from .site import as_csv_file, page_context, plain_page, progress_urls_for, site, urls_for, zipped
from .teamwork import own_work, teamwork_card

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
    return as_csv_file(exports.chase_table(overview))


@download_routes.get("/venues/<slug>/area_chairs.csv")
@requires(Viewer.can_view_venue)
def download_area_chairs(slug: str) -> Response:
    with site().store.reading() as connection:
        overview = open_overview(connection, _chair_view_once_ready(connection, slug))
    return as_csv_file(exports.area_chairs_table(overview))


@download_routes.get(f"/venues/<slug>/{WORKBOOK}")
@requires(Viewer.can_view_venue)
def download_workbook(slug: str) -> Response:
    with site().store.reading() as connection:
        chair_view = _chair_view_once_ready(connection, slug)
        overview = open_overview(connection, chair_view)
        ranked, reviews = overview.ranked, _reviews(connection, chair_view)
    tables = [exports.submissions_table(ranked), reviews, *exports.cycle_tables(overview)]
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
    awaited = chair_view.awaited(connection)
    if awaited and (missing := outstanding_for(connection, chair_view, (), awaited).missing):
        lack = counted(missing, "submission")
        abort(503, f"The file would lack {lack} whose report is not ready. Try again in a minute.")
    return chair_view


def _reviews(connection: Connection, chair_view: ChairView) -> ExportTable:
    return exports.reviews_table(list(chair_view.review_rows(connection)))


report_routes = Blueprint("pages", __name__)

_CHANGED = "This flag has changed since the page was loaded. Go back and reload it."


@report_routes.get("/")
@outside_venues
def home() -> ResponseReturnValue:
    with site().store.reading() as connection:
        titles = {venue_slug(v): venue_title(connection, v) for v in chaired_venues(connection)}
    if len(titles) == 1:
        return redirect(url_for("pages.queue", slug=next(iter(titles))))
    return plain_page("venues.html", titles=titles)


@report_routes.get("/venues/<slug>/")
@requires(Viewer.can_view_venue)
def queue(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        title = venue_title(connection, chair_view.venue)
        ranked, awaited = chair_view.queue_and_awaited(connection)
        outstanding = outstanding_for(
            connection, chair_view, [e.submission_id for e in ranked], awaited
        )
        facts, config = load_setup(connection, chair_view.venue)
        work = own_work(connection, chair_view)
        has_other_venues = len(chaired_venues(connection)) > 1
    by_rate = f"the top {config.accept_rate:.0%} of all reviewed submissions reach"
    notes = [
        "You see only the submissions that are yours to see. The counts and ranks are of those.",
        "The acceptance line is where the decisions turn. Until most are in, it is assumed: the "
        f"mean rating that {'fills the places' if config.places else by_rate}.",
        "A flag marked as handled stays out of the queue until its evidence changes.",
    ]
    return render_queue(
        title,
        ranked,
        urls_for(chair_view, config),
        today=chair_view.today(ranked, progress_urls_for(chair_view), len(awaited)),
        notes=notes,
        downloads=download_links(slug),
        template="web/queue.html",
        slug=slug,
        outstanding=outstanding,
        own_work=work,
        has_other_venues=has_other_venues,
        is_from_cmt=facts.takes_chair_notes,
        **page_context(),
    )


@report_routes.get("/venues/<slug>/submission")
@requires_on_submission(Rights.can_view_submission)
def submission(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        id = request.args["id"]
        if (report := chair_view.report(connection, id)) is None:
            message = "This submission's report is being made. Reload the page in a minute."
            return plain_page("message.html", heading="Not ready yet", message=message)
        handled = chair_view.handled(connection, report)
        rights = chair_view.rights_on(connection, id)
        teamwork = teamwork_card(connection, chair_view)
        urls = urls_for(chair_view, stored_config(connection, chair_view.venue))
    extra = {
        "slug": slug,
        "handled": handled,
        "rights": rights,
        "teamwork": teamwork,
        **page_context(),
    }
    return render_submission(report, urls, template="web/submission.html", **extra)


@report_routes.post("/venues/<slug>/submission")
@requires_on_submission(Rights.can_view_submission)
def handle_flag(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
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
    return redirect(url_for("pages.submission", slug=slug, id=report.paper.id), 303)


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
