"""Who is signed in. The cookie holds the session, and the store those that were ended early."""

from datetime import UTC, datetime, timedelta

from flask import session
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.jobs_timers import next_turn, take_turn
from ...core.db.key_value import INSTALLATION
from ..service.urls import SignIn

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
