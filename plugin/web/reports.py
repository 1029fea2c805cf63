"""The attention queue and the submission pages, each as one chair may see it."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...analytics.pages.reports import render_queue, render_submission
from ...core.db.venues_venues import load_setup, stored_config
from ...core.permissions import Rights, Viewer
from ..service.chair_view import venue_title
from ..service.chair_view_outstanding import outstanding_for
from ..service.urls import venue_slug
from .guards import (
    chaired_venues,
    open_chair_view,
    outside_venues,
    requires,
    requires_on_submission,
)
from .reports_downloads import download_links
from .site import page_context, plain_page, site
from .site_navigation import progress_urls_for, urls_for
from .teamwork import own_work, teamwork_card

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
