"""Routes for a chair's own account: becoming the owner, signing in and out, and opting out."""

from dataclasses import replace
from datetime import timedelta

from flask import Blueprint, abort, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from ...core.db.accounts import is_unclaimed, load_owner, request_link, save_owner, venues_of
from ...core.db.jobs import JobKind, mark, retry
from ...core.db.key_value import INSTALLATION
from ...core.errors import InputError
from ...core.permissions import ChairRole, chair_id
from ..service.chair_view import venue_title
from ..service.digest import set_digests_wanted
from ..service.mail import has_smtp
from ..service.roster import read_chair
from .guards import outside_venues
from .installation import installation, writing
from .responses import message_page, plain_page
from .sessions import end_session, redeem

routes = Blueprint("accounts", __name__)

# Without a limit on the links to one address, a stranger could flood a chair's mailbox.
_MOST_LINKS, _WITHIN_MINUTES = 3, 3


@routes.route("/sign-in", methods=["GET", "POST"])
@outside_venues
def sign_in() -> ResponseReturnValue:
    if request.method != "POST" or not has_smtp(installation().settings):
        return _sign_in_page()
    id = chair_id(request.form.get("email", ""))
    with writing() as connection:
        # Strangers' addresses are counted too, or the refusal would tell who is a chair.
        if not request_link(connection, id, _MOST_LINKS, timedelta(minutes=_WITHIN_MINUTES)):
            notice = (
                f"No new link was sent, since {_MOST_LINKS} have just been asked for. "
                f"Look in your spam folder, or ask again in {_WITHIN_MINUTES} minutes."
            )
            return _sign_in_page(notice), 429
        venue = next(iter(venues_of(connection, id)), INSTALLATION)
        if venue != INSTALLATION or load_owner(connection, id):
            mark(connection, venue, JobKind.SIGN_IN, [id])
            # Whoever asks again is waiting, so a mail that has failed starts afresh.
            retry(connection, venue, JobKind.SIGN_IN, id)
    # The answer is the same for any address, so that it doesn't tell who is a chair.
    message = "If that address is on a venue's roster, a link is on its way to it."
    return message_page("Check your mail", message)


@routes.route("/sign-in/<token>", methods=["GET", "POST"])
@outside_venues
def follow_link(token: str) -> ResponseReturnValue:
    """Sign in by a link. Mail scanners open every link, so only the page's button uses it up."""
    link = installation().addresses.read_sign_in(token)
    if link and request.method != "POST":
        return plain_page("web/confirm.html", heading="Sign in to Chairside", button="Sign in")
    if link:
        with writing() as connection:
            is_known = venues_of(connection, link.chair_id) or load_owner(connection, link.chair_id)
            if is_known and (landing := redeem(connection, link, "/")):
                return redirect(landing, 303)
    return _sign_in_page("That link has expired, or has been used."), 401


@routes.route("/claim/<token>", methods=["GET", "POST"])
@outside_venues
def claim(token: str) -> ResponseReturnValue:
    """Make the holder of the link that `serve` printed the owner, if there is still none."""
    link = installation().addresses.read_claim(token)
    with writing() as connection:
        if link and is_unclaimed(connection):
            if request.method != "POST":
                return plain_page("setup/claim.html", typed={}, refusal="")
            fields = {name: request.form.get(name, "") for name in ("email", "name")}
            try:
                owner = read_chair("Your address", fields | {"role": ChairRole.PROGRAM_CHAIR}, None)
            except InputError as error:
                return plain_page("setup/claim.html", typed=fields, refusal=str(error)), 400
            if redeem(connection, replace(link, chair_id=owner.id), "/"):
                save_owner(connection, owner)
                return redirect("/new-venue", 303)
        elif link and session.get("id") == link.nonce:
            return redirect("/", 303)
    return _sign_in_page("That link has expired, or this service has been set up already."), 401


@routes.post("/sign-out")
@outside_venues
def sign_out() -> ResponseReturnValue:
    with writing() as connection:
        end_session(connection)
    return redirect(url_for("accounts.sign_in"), 303)


@routes.route("/opt-out/<token>", methods=["GET", "POST"])
@outside_venues
def opt_out(token: str) -> ResponseReturnValue:
    venue, id = installation().addresses.read_opt_out(token) or abort(404)
    with writing() as connection:
        if venue not in venues_of(connection, id):
            abort(404)
        title = venue_title(connection, venue)
        if request.method != "POST":
            heading = f"Stop the digests of {title}?"
            return plain_page("web/confirm.html", heading=heading, button="Stop the digests")
        set_digests_wanted(connection, venue, id, False)
    message = f"You will get no more digests of {title}. Sign in to turn them on again."
    return message_page("Digests stopped", message)


def _sign_in_page(notice: str = "") -> str:
    return plain_page("web/sign_in.html", can_mail=has_smtp(installation().settings), notice=notice)
