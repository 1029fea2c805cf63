"""Routes for a chair's own account: signing in and out, and their digests."""

from datetime import timedelta

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...analytics.pages.progress import ListPage
from ...core.db.jobs import JobKind, mark, next_turn, retry
from ...core.db.roster import venues_of
from ...core.db.sessions import request_link
from ...core.db.venues import stored_config
from ...core.permissions import Viewer, chair_id
from ..service.chair_view import venue_title
from ..service.digest import (
    TIMER,
    DigestItem,
    build_digest,
    last_digest,
    news_of_sent_digest,
    opted_out,
    set_digests_wanted,
)
from ..service.mail import has_smtp
from .guards import end_session, open_chair_view, outside_venues, redeem, requires
from .helpers import page_number
from .site import plain_page, progress_urls_for, site, urls_for

account_routes = Blueprint("accounts", __name__)

# Without a limit on the links to one address, a stranger could flood a chair's mailbox.
_MOST_LINKS, _WITHIN_MINUTES = 3, 3


@account_routes.route("/sign-in", methods=["GET", "POST"])
@outside_venues
def sign_in() -> ResponseReturnValue:
    can_mail = has_smtp(site().settings)
    if request.method != "POST" or not can_mail:
        return plain_page("sign_in.html", can_mail=can_mail, notice="")
    id = chair_id(request.form.get("email", ""))
    with site().store.writing() as connection:
        # Strangers' addresses are counted too, or the refusal would tell who is a chair.
        if not request_link(connection, id, _MOST_LINKS, timedelta(minutes=_WITHIN_MINUTES)):
            notice = (
                f"No new link was sent, since {_MOST_LINKS} have just been asked for. "
                f"Look in your spam folder, or ask again in {_WITHIN_MINUTES} minutes."
            )
            return plain_page("sign_in.html", can_mail=can_mail, notice=notice), 429
        if venue := next(iter(venues_of(connection, id)), None):
            mark(connection, venue, JobKind.SIGN_IN, [id])
            # Whoever asks again is waiting, so a mail that has failed starts afresh.
            retry(connection, venue, JobKind.SIGN_IN, id)
    site().wake(JobKind.SIGN_IN)
    # The answer is the same for any address, so that it doesn't tell who is a chair.
    message = "If that address is on a venue's roster, a link is on its way to it."
    return plain_page("message.html", heading="Check your mail", message=message)


@account_routes.route("/sign-in/<token>", methods=["GET", "POST"])
@outside_venues
def follow_link(token: str) -> ResponseReturnValue:
    """Sign in by a link. Mail scanners open every link, so only the page's button uses it up."""
    link = site().addresses.read_sign_in(token)
    if link and request.method != "POST":
        return plain_page("confirm.html", heading="Sign in to Chairside", button="Sign in")
    if link:
        with site().store.writing() as connection:
            is_chair = bool(venues_of(connection, link.chair_id))
            if is_chair and (landing := redeem(connection, link, url_for("pages.home"))):
                return redirect(landing, 303)
    notice = "That link has expired, or has been used."
    return plain_page("sign_in.html", can_mail=has_smtp(site().settings), notice=notice), 401


@account_routes.post("/sign-out")
@outside_venues
def sign_out() -> ResponseReturnValue:
    with site().store.writing() as connection:
        end_session(connection)
    return redirect(url_for("accounts.sign_in"), 303)


@account_routes.route("/opt-out/<token>", methods=["GET", "POST"])
@outside_venues
def opt_out(token: str) -> ResponseReturnValue:
    venue, id = site().addresses.read_opt_out(token) or abort(404)
    with site().store.writing() as connection:
        if venue not in venues_of(connection, id):
            abort(404)
        title = venue_title(connection, venue)
        if request.method != "POST":
            heading = f"Stop the digests of {title}?"
            return plain_page("confirm.html", heading=heading, button="Stop the digests")
        set_digests_wanted(connection, venue, id, False)
    message = f"You will get no more digests of {title}. Sign in to turn them on again."
    return plain_page("message.html", heading="Digests stopped", message=message)


digest_routes = Blueprint("digests", __name__, url_prefix="/venues/<slug>/digest")

_ITEMS_A_PAGE = 100


@digest_routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    number = request.args.get("number", type=int)
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        config = stored_config(connection, chair_view.venue)
        next_at = next_turn(connection, chair_view.venue, TIMER)
        told = last_digest(connection, chair_view)
        items: list[DigestItem] | None
        if number is None:
            digest = build_digest(connection, chair_view)
            items, today = (digest.items, digest.today) if digest else ([], None)
        else:
            digest, items = None, news_of_sent_digest(connection, chair_view, number)
            queue, awaited = chair_view.queue_and_awaited(connection)
            today = chair_view.today(queue, progress_urls_for(chair_view), len(awaited))
        return plain_page(
            "digest.html",
            urls=urls_for(chair_view, config),
            slug=slug,
            digest=digest,
            today=today,
            news=None if items is None else ListPage(items, page_number(), _ITEMS_A_PAGE),
            number=number,
            previous=told.digests if number is None else number - 1,
            next_at=next_at and next_at.astimezone(config.digest.time_zone),
            opted_out=chair_view.chair.id in opted_out(connection, chair_view.venue),
        )


@digest_routes.post("")
@requires(Viewer.can_view_venue)
def choose(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        is_wanted = request.form.get("wanted") == "yes"
        set_digests_wanted(connection, chair_view.venue, chair_view.chair.id, is_wanted)
    return redirect(url_for(".show", slug=slug), 303)
