"""Tells who is signed in, and guards each route with what a visitor needs for it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, TypeVar, cast

from flask import abort, current_app, redirect, request, session, url_for
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.jobs import next_turn, take_turn
from ...core.db.key_value import INSTALLATION
from ...core.permissions import Chair, Rights, Viewer
from ..service.chair_view import ChairView, venues_of
from ..service.urls import SignIn, venue_slug
from .site import has_typed_text, site

# Who is signed in. The cookie holds the session, and the store those that were ended early.

IDLE_LIFE = timedelta(hours=24)

_BETWEEN_CLICKS = timedelta(minutes=1)
_FORM_TOKEN = "csrf_token"


def redeem(connection: Connection, link: SignIn, start: str) -> str | None:
    """Signs in, and returns the page that was wanted, or else `start`. None if the link is spent.

    A double click posts the form twice, and the browser may drop the first answer with its
    cookie. So for a moment the browser that spent a link may do so again, for the same session.
    """
    now, by_this_browser = datetime.now(UTC), f"link {link.nonce} {digest(session[_FORM_TOKEN])}"
    if take_turn(connection, INSTALLATION, f"link {link.nonce}", link.expires):
        take_turn(connection, INSTALLATION, by_this_browser, now + _BETWEEN_CLICKS)
    may_repeat_until = next_turn(connection, INSTALLATION, by_this_browser)
    if not may_repeat_until or may_repeat_until < now or _has_ended(connection, link.nonce):
        return None
    if session.get("id") != link.nonce:
        landing = session.get("wanted", start)
        end_session(connection)
        session.permanent = True
        session.update(chair=link.chair_id, id=link.nonce, landing=landing)
    return str(session["landing"])


def end_session(connection: Connection) -> None:
    """A copy of the cookie dies too. It is remembered for longer than any copy can last."""
    if "id" in session:
        take_turn(
            connection, INSTALLATION, _ended(session["id"]), datetime.now(UTC) + 2 * IDLE_LIFE
        )
    # The token stays, or a second click on the same form would be refused as a forgery.
    for key in session.keys() - {_FORM_TOKEN}:
        del session[key]


def signed_in_chair(connection: Connection) -> str | None:
    if "id" not in session or _has_ended(connection, session["id"]):
        return None
    return session.get("chair")


def _has_ended(connection: Connection, id: str) -> bool:
    return next_turn(connection, INSTALLATION, _ended(id)) is not None


def _ended(id: str) -> str:
    return f"ended session {id}"


# Decorators by which every route declares what a visitor needs. A route without one is refused.
#
# A chair who lacks the right gets the same answer as for a page that doesn't exist.

Handler = TypeVar("Handler", bound=Callable[..., Any])


def requires(question: Callable[[Viewer], bool]) -> Callable[[Handler], Handler]:
    """Admit the chairs of the venue in the address for whom the answer is yes."""
    return _guard(lambda connection, chair_view: question(chair_view.viewer))


def requires_on_submission(question: Callable[[Rights], bool]) -> Callable[[Handler], Handler]:
    """Admit the chairs who have this right on the submission that `?id=` names."""

    def is_allowed(connection: Connection, chair_view: ChairView) -> bool:
        id = request.args.get("id", "")
        return id.isprintable() and question(chair_view.rights_on(connection, id))

    return _guard(is_allowed)


def outside_venues(handler: Handler) -> Handler:
    """Declare a route that shows nothing of a venue, or checks a token or signature of its own."""
    vars(handler)["declares_access"] = True
    return handler


def declares_access(endpoint: str) -> bool:
    handler = current_app.view_functions[endpoint]
    return endpoint == "static" or getattr(handler, "declares_access", False)


def refuse_undeclared() -> None:
    """Refuse a route that declares nothing, so that a forgotten decorator opens no page."""
    if request.endpoint and not declares_access(request.endpoint):
        abort(404)


def _guard(is_allowed: Callable[[Connection, ChairView], bool]) -> Callable[[Handler], Handler]:
    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        def guarded(slug: str, **arguments: str) -> Any:
            with site().store.reading() as connection:
                if not is_allowed(connection, open_chair_view(connection, slug)):
                    abort(404)
            return handler(slug, **arguments)

        vars(guarded)["declares_access"] = True
        return cast(Handler, guarded)

    return decorate


def chaired_venues(connection: Connection) -> dict[str, Chair]:
    """The roster is read on every request, so taking a chair off it ends their access at once."""
    chair = signed_in_chair(connection)
    venues = venues_of(connection, chair) if chair else {}
    if not venues:
        session.pop("chair", None)
        if has_typed_text():
            abort(401)  # A redirect would lose the text, which the error page hands back.
        if request.method == "GET":
            session["wanted"] = request.full_path.removesuffix("?")
        abort(redirect(url_for("accounts.sign_in")))
    return venues


def open_chair_view(connection: Connection, slug: str) -> ChairView:
    """Another's venue gets the same answer as one that doesn't exist."""
    venues = chaired_venues(connection)
    venue = next((venue for venue in venues if venue_slug(venue) == slug), None) or abort(404)
    return ChairView(venue, venues[venue], site().pseudonyms)
