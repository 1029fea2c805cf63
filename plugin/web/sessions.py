"""Signs chairs in and out, and tells who is signed in and which venues are theirs.

The cookie holds the session. The store holds only the sessions that were ended early.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from flask import abort, g, redirect, request, session, url_for
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.accounts import has_ended, load_owner, record_end, use_link, venues_of
from ...core.db.venues import stored_config
from ...core.permissions import Chair, Viewer
from ..service.chair_view import ChairView
from ..service.committee import sees_everything_in
from ..service.urls import SignIn, venue_slug
from .installation import installation
from .responses import has_typed_text

IDLE_LIFE = timedelta(hours=24)

_FORM_TOKEN = "csrf_token"


def redeem(connection: Connection, link: SignIn, start: str) -> str | None:
    """Sign in, and return the page that was wanted, or else `start`. None if the link is spent."""
    if not use_link(connection, link.nonce, link.expires, digest(session[_FORM_TOKEN])):
        return None
    if session.get("id") != link.nonce:
        landing = session.get("wanted", start)
        end_session(connection)
        session.permanent = True
        session.update(chair=link.chair_id, id=link.nonce, landing=landing)
        session["shown_to"] = link.shown_to
    return str(session["landing"])


def end_session(connection: Connection) -> None:
    """Sign out, in such a way that a copy of the cookie stops working too."""
    if "id" in session:
        record_end(connection, session["id"], datetime.now(UTC) + 2 * IDLE_LIFE)
    # The token stays, or a second click on the same form would be refused as a forgery.
    for key in session.keys() - {_FORM_TOKEN}:
        del session[key]


def chaired_venues(connection: Connection) -> dict[str, Chair]:
    """Return the visitor's venues, or send them to the sign-in page if they aren't signed in.

    The roster is read on every request, so taking a chair off it ends their access at once.
    """
    has_session = "id" in session and not has_ended(connection, session["id"])
    chair = session.get("chair") if has_session else None
    venues = venues_of(connection, chair) if chair else {}
    for issuer in session.get("shown_to", ()):
        # A link that was shown to a program chair opens only what they can see anyway.
        seen_whole = venues_seen_whole(connection, issuer)
        venues = {venue: own for venue, own in venues.items() if venue in seen_whole}
    person = next(iter(venues.values()), None) or (_owner(connection) if chair else None)
    if person is None:
        session.pop("chair", None)
        if has_typed_text():
            abort(401)  # A redirect would lose the text, which the error page hands back.
        if request.method == "GET":
            session["wanted"] = request.full_path.removesuffix("?")
        abort(redirect(url_for("accounts.sign_in")))
    g.chair = person
    return venues


def open_chair_view(connection: Connection, slug: str) -> ChairView:
    """Open a venue as the visitor. Another's venue gets a 404, like one that doesn't exist."""
    venues = chaired_venues(connection)
    venue = next((venue for venue in venues if venue_slug(venue) == slug), None) or abort(404)
    g.chair = venues[venue]
    return _chair_view(connection, venue, venues[venue])


def possible_visitors() -> list[str]:
    """Return the ids of the signed-in chair, and of those to whom their link was shown."""
    return list(dict.fromkeys((session["chair"], *session.get("shown_to", ()))))


def viewers_of(connection: Connection, chair_id: str) -> dict[str, Viewer]:
    """Return a chair as each of their venues knows them."""
    venues = venues_of(connection, chair_id)
    return {venue: _chair_view(connection, venue, chair).viewer for venue, chair in venues.items()}


def venues_seen_whole(connection: Connection, chair_id: str) -> set[str]:
    """Return the venues that a chair manages and sees all of. It is worked out once a request."""
    known: dict[str, set[str]] = g.setdefault("seen_whole", {})
    if chair_id not in known:
        viewers = viewers_of(connection, chair_id)
        known[chair_id] = {v for v in viewers if sees_everything_in(connection, v, viewers[v])}
    return known[chair_id]


def signed_in_owner(connection: Connection) -> Chair | None:
    """Return the visitor if they own the installation. They must be signed in."""
    chaired_venues(connection)
    return _owner(connection)


def _owner(connection: Connection) -> Chair | None:
    owners = [load_owner(connection, id) for id in possible_visitors()]
    return owners[0] if all(owners) else None


def _chair_view(connection: Connection, venue: str, chair: Chair) -> ChairView:
    chair_view = ChairView(venue, chair, installation().pseudonyms)
    if load_owner(connection, chair.id) and stored_config(connection, venue).partial:
        chair_view.viewer = replace(chair_view.viewer, works_alone=True)
    return chair_view
