"""The attention queue and the submission pages, each as one chair may see it."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...analytics.reports.pages import render_queue, render_submission
from ...core.permissions import Rights, Viewer
from ...core.store.venues import load_setup, stored_config
from ..chairs.desk import venue_title
from ..chairs.links import venue_slug
from ..chairs.outstanding import outstanding_for
from .cycle.teamwork import own_work, teamwork_card
from .downloads import download_links
from .guards import chaired_venues, open_desk, outside_venues, requires, requires_on_submission
from .navigation import links_for, places_for
from .site import page_context, plain_page, site

routes = Blueprint("pages", __name__)

_CHANGED = "This flag has changed since the page was loaded. Go back and reload it."


@routes.get("/")
@outside_venues
def home() -> ResponseReturnValue:
    with site().store.reading() as connection:
        titles = {venue_slug(v): venue_title(connection, v) for v in chaired_venues(connection)}
    if len(titles) == 1:
        return redirect(url_for("pages.queue", slug=next(iter(titles))))
    return plain_page("venues.html", titles=titles)


@routes.get("/venues/<slug>/")
@requires(Viewer.can_view_venue)
def queue(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        title = venue_title(connection, desk.venue)
        ranked, awaited = desk.queue_and_awaited(connection)
        outstanding = outstanding_for(connection, desk, [e.submission_id for e in ranked], awaited)
        facts, config = load_setup(connection, desk.venue)
        work = own_work(connection, desk)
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
        links_for(desk, config),
        today=desk.today(ranked, places_for(desk), len(awaited)),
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


@routes.get("/venues/<slug>/submission")
@requires_on_submission(Rights.can_view_submission)
def submission(slug: str) -> str:
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        id = request.args["id"]
        if (report := desk.report(connection, id)) is None:
            message = "This submission's report is being made. Reload the page in a minute."
            return plain_page("message.html", heading="Not ready yet", message=message)
        handled = desk.handled(connection, report)
        rights = desk.rights_on(connection, id)
        teamwork = teamwork_card(connection, desk)
        links = links_for(desk, stored_config(connection, desk.venue))
    extra = {
        "slug": slug,
        "handled": handled,
        "rights": rights,
        "teamwork": teamwork,
        **page_context(),
    }
    return render_submission(report, links, template="web/submission.html", **extra)


@routes.post("/venues/<slug>/submission")
@requires_on_submission(Rights.can_view_submission)
def handle_flag(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        report = desk.report(connection, request.args["id"]) or abort(409, _CHANGED)
        # Only the evidence that was on the chair's screen can be signed off.
        seen = request.form.get("reason"), request.form.get("evidence")
        flag = next((flag for flag in report.flags if (flag.reason, flag.evidence) == seen), None)
        if flag is None:
            abort(409, _CHANGED)
        if not desk.rights_on(connection, report.dossier.id).can_dismiss_flag(flag.reason):
            abort(
                403, "This flag is about the area chair's work, so it is for those who oversee it."
            )
        desk.set_handled(connection, report, flag, request.form.get("handled") == "yes")
    return redirect(url_for("pages.submission", slug=slug, id=report.dossier.id), 303)
