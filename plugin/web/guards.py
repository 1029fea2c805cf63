"""Decorators by which every route declares what a visitor needs. A route without one is refused.

A chair who lacks the right gets the same answer as for a page that doesn't exist.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from flask import abort, current_app, request, session
from sqlalchemy import Connection

from ...core.permissions import Rights, Viewer
from ..service.chair_view import ChairView
from .installation import installation, reading
from .sessions import open_chair_view

Route = Callable[..., Any]
Handler = TypeVar("Handler", bound=Route)


def requires(
    permission: Callable[[Viewer], bool], on_submission: Callable[[Rights], bool] | None = None
) -> Callable[[Route], Route]:
    """Admit the chairs who have this permission in the venue that the address names.

    The route is called with the chair's `ChairView` in place of the address's `slug`.
    """

    def decorate(route: Route) -> Route:
        @wraps(route)
        def guarded(slug: str, **arguments: str) -> Any:
            with reading() as connection:
                chair_view = open_chair_view(connection, slug)
                if not permission(chair_view.viewer):
                    abort(404)
                if on_submission and not on_submission(_requested_rights(connection, chair_view)):
                    abort(404)
            return route(chair_view, **arguments)

        vars(guarded)["declares_access"] = True
        return guarded

    return decorate


def requires_on_submission(permission: Callable[[Rights], bool]) -> Callable[[Route], Route]:
    """Like `requires`, for a permission on the submission that `?id=` names."""
    return requires(Viewer.can_view_venue, permission)


def _requested_rights(connection: Connection, chair_view: ChairView) -> Rights:
    id = request.args.get("id", "")
    return chair_view.rights_on(connection, id) if id.isprintable() else Rights()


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
