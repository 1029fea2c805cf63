"""Tells who is signed in, and guards each route with what a visitor needs for it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, TypeVar, cast

from flask import abort, current_app, g, redirect, request, session, url_for
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.installation_owners import load_owner
from ...core.db.roster import venues_of
from ...core.db.sessions import has_ended, record_end, use_link
from ...core.db.venues import stored_config
from ...core.permissions import Chair, Rights, Viewer
from ..service.chair_view import ChairView
from ..service.committee import sees_everything_in
from ..service.urls import SignIn, venue_slug
from .installation import installation
from .responses import has_typed_text

# Who is signed in. The cookie holds the session, and the store those that were ended early.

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


def signed_in_chair(connection: Connection) -> str | None:
    if "id" not in session or has_ended(connection, session["id"]):
        return None
    return session.get("chair")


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


def takes_files(handler: Handler) -> Handler:
    """Declare a route to which a signed-in chair may send as much as the largest upload."""
    vars(handler)["takes_files"] = True
    return handler


def allow_files() -> None:
    """Raise the limit on the request's size. This must run before anything reads the form."""
    handler = current_app.view_functions.get(request.endpoint or "")
    if getattr(handler, "takes_files", False) and "chair" in session:
        request.max_content_length = int(installation().settings.max_upload_mb * 2**20)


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
            with installation().store.reading() as connection:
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
    """Another's venue gets the same answer as one that doesn't exist."""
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
