"""Builds the answers that routes give: redirects, plain pages, downloads and refused forms."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import (
    Response,
    g,
    get_flashed_messages,
    redirect,
    request,
    send_file,
    session,
)
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from markupsafe import Markup
from werkzeug.exceptions import RequestEntityTooLarge

from ...analytics.pages.templating import render
from ..service.urls import page_path
from .installation import installation

ASSETS_PATH = "/assets"


def url(name: str, anchor: str = "", **args: object) -> str:
    """Return the path of a page, file or form of the venue that the request is about."""
    return page_path((request.view_args or {}).get("slug", ""), name, anchor, **args)


def see_other(name: str, anchor: str = "", **args: object) -> ResponseReturnValue:
    """Answer a form by sending the browser on to a page."""
    return redirect(url(name, anchor, **args), 303)


def session_context() -> dict[str, Any]:
    """Return the variables that every template has in the service."""
    return {
        "csrf_field": _csrf_field,
        "flashed_messages": get_flashed_messages,
        "signed_in": "chair" in session,
        "signed_in_as": g.get("chair"),
        "chair_id": session.get("chair", ""),
    }


def plain_page(template: str, **context: object) -> str:
    """Render a page that has no venue's navigation bar."""
    return render(template, url=url, live=True, **session_context(), **context)


def message_page(heading: str, message: str | None) -> str:
    return plain_page("web/message.html", heading=heading, message=message)


def attachment(name: str, content: bytes) -> Response:
    # Windows would guess that a CSV file is an Excel workbook.
    mimetype = "text/csv" if name.endswith(".csv") else None
    return send_file(io.BytesIO(content), mimetype, as_attachment=True, download_name=name)


def streamed_csv(name: str, chunks: Generator[str, None, None]) -> Response:
    """Send a CSV file as it is made. Until its first chunk, the request can still be refused."""
    response = Response(chain([next(chunks)], chunks), mimetype="text/csv")
    response.call_on_close(chunks.close)
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def zipped(name: str, write: Callable[[Path], None]) -> Response:
    """Send an archive of whatever `write` puts into the folder that it is given."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                packed.write(path, path.relative_to(folder))
    return attachment(name, archive.getvalue())


def _csrf_field() -> Markup:
    return Markup('<input type="hidden" name="csrf_token" value="{}">').format(generate_csrf())


# A refused form is handed back with all that was typed in it, so that it can be sent again.
# `assets/unsaved.js` looks after the text in a page's other forms.
TYPED_FIELDS = {
    "text": "Yours",
    "subject": "Subject",
    "message": "Message",
    "overall": "Places overall",
    "places": "Places in {track}",
    "tier_places": "Places as {tier}",
    "value": "{label}",
    "email": "Address",
    "name": "Name",
    "aliases": "Aliases",
    "submissions": "Submissions",
    "conflicts": "Conflicts",
    "area_chairs": "Area chairs",
    "spelt": "The platform's spelling of {label}",
}
"""The fields in which chairs type, with their labels. Braces name a hidden field beside it."""

# The script adds this field where another form of the page holds text that isn't saved.
_OTHER_TEXT = "has_other_text"


@dataclass(frozen=True, slots=True)
class _TypedField:
    name: str
    value: str
    label: str
    """Empty for a hidden field."""


def has_typed_text() -> bool:
    """Tell whether the request is a venue's form whose refusal could lose typed text."""
    if request.method != "POST" or not request.path.startswith("/venues/") or _is_foreign():
        return False
    try:
        return any(any(request.form.getlist(name)) for name in (*TYPED_FIELDS, _OTHER_TEXT))
    except RequestEntityTooLarge:
        return False


def unsaved_page(
    message: str, *, title: str = "", their_text: str | None = None, seen: str | None = None
) -> str:
    """Render the refused form again, under the reason.

    Where another chair came first, `their_text` is what they saved and `seen` is its version, so
    that sending the form again replaces it.
    """
    form = request.form.copy()
    for secret in ("csrf_token", "password", "code"):
        form.poplist(secret)
    form["back"] = _origin_page()
    if seen is not None:
        form["seen"] = seen
    fields = [
        _TypedField(name, value.replace("\r\n", "\n"), _label(name, position))
        for name, values in form.lists()
        for position, value in enumerate(values)
    ]
    return plain_page(
        "web/unsaved.html",
        message=message,
        title=title,
        their_text=their_text,
        call=form.get("label") if "text" in form else None,
        fields=fields,
        back=form["back"],
    )


def _label(name: str, position: int) -> str:
    keys = "track", "tier", "label"
    beside = {key: request.form.getlist(key)[position : position + 1] for key in keys}
    return TYPED_FIELDS.get(name, "").format_map({k: "".join(v) for k, v in beside.items()})


def _origin_page() -> str:
    """Return the address of the page on which the form was first filled in."""
    address = urlsplit(request.form.get("back") or request.referrer or "")
    if not address.path.startswith("/venues/"):
        return "/"
    return f"{address.path}?{address.query}".removesuffix("?")


def _is_foreign() -> bool:
    """Tell whether another site sent the form, which must not come back with a valid token."""
    own_hosts = (request.host, urlsplit(installation().addresses.base).netloc)
    return request.origin is not None and request.origin.partition("://")[2] not in own_hosts
