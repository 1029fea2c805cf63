"""What every view needs: the installation's parts, navigation, and pages for refused forms."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Response, current_app, request, send_file, session, url_for
from flask_wtf.csrf import generate_csrf
from werkzeug.exceptions import RequestEntityTooLarge

from ...analytics.pages.exports import ExportTable, as_csv
from ...analytics.pages.reports import PageUrls
from ...analytics.pages.templating import render
from ...analytics.pages.urls import ProgressUrls
from ...core.config import VenueConfig
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.permissions import Pseudonyms
from ...core.settings import Settings
from ..openreview.event_log import Inbox
from ..service.chair_view import ChairView
from ..service.urls import ServiceUrls, progress_urls_under, venue_slug
from ..webhooks import Verifier

ASSETS_PATH = "/assets"


@dataclass(frozen=True, slots=True, kw_only=True)
class Site:
    settings: Settings
    store: Store
    wake: Callable[[JobKind], None]
    pseudonyms: Pseudonyms
    addresses: ServiceUrls
    verifier: Verifier
    inbox: Inbox


def site() -> Site:
    current: Site = current_app.extensions["chairside"]
    return current


def urls(venue: str) -> PageUrls:
    slug = venue_slug(venue)
    return PageUrls(
        assets=ASSETS_PATH,
        queue=url_for("pages.queue", slug=slug),
        submission=lambda id: url_for("pages.submission", slug=slug, id=id),
    )


def page_context() -> dict[str, Any]:
    return {
        "url_for": url_for,
        "csrf_token": generate_csrf,
        "signed_in": "chair" in session,
        "chair_id": session.get("chair", ""),
    }


def plain_page(template: str, **context: object) -> str:
    """One that belongs to a venue is given that venue's `urls`."""
    return render(f"web/{template}", **{"urls": {"assets": ASSETS_PATH}} | page_context() | context)


def as_csv_file(table: ExportTable) -> Response:
    file = io.BytesIO(as_csv(table.columns, table.rows).encode())
    return send_file(file, "text/csv", as_attachment=True, download_name=table.file_name)


def zipped(name: str, write: Callable[[Path], None]) -> Response:
    """A download of whatever `write` puts into the folder that it is given."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                packed.write(path, path.relative_to(folder))
    archive.seek(0)
    return send_file(archive, as_attachment=True, download_name=name)


def urls_for(chair_view: ChairView, config: VenueConfig) -> PageUrls:
    endpoints = {"Chase": "chasing.chase", "Area chairs": "area_chairs.table"}
    endpoints["Decisions"] = "worksheet.show"
    if config.scorecards and chair_view.viewer.can_view_scorecards():
        endpoints["Reviewers"] = "scorecards.show_scorecards"
    if chair_view.viewer.can_view_analysis():
        endpoints["Analysis"] = "analysis.show_analysis"
    endpoints["Digest"] = "digests.show"
    slug = venue_slug(chair_view.venue)
    pages = {name: url_for(endpoint, slug=slug) for name, endpoint in endpoints.items()}
    return replace(urls(chair_view.venue), pages=pages)


def progress_urls_for(chair_view: ChairView, area_chair: str = "") -> ProgressUrls:
    return progress_urls_under(
        url_for("pages.queue", slug=venue_slug(chair_view.venue)), area_chair
    )


# Hands a refused form back with all that was typed in it, so that it can be sent again.
#
# `assets/unsaved.js` looks after the text in a page's other forms.

TYPED_FIELDS = {
    "text": "Yours",
    "subject": "Subject",
    "message": "Message",
    "overall": "Places overall",
    "places": "Places in {track}",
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
    """Whether the request is a form from a venue's page, whose refusal could lose typed text."""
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
    form.poplist("csrf_token")
    form["back"] = _origin_page()
    if seen is not None:
        form["seen"] = seen
    fields = [
        _TypedField(name, value.replace("\r\n", "\n"), _label(name, position))
        for name, values in form.lists()
        for position, value in enumerate(values)
    ]
    return plain_page(
        "unsaved.html",
        message=message,
        title=title,
        their_text=their_text,
        call=form.get("label") if "text" in form else None,
        fields=fields,
        back=form["back"],
    )


def _label(name: str, position: int) -> str:
    beside = {key: request.form.getlist(key)[position : position + 1] for key in ("track", "label")}
    return TYPED_FIELDS.get(name, "").format_map({k: "".join(v) for k, v in beside.items()})


def _origin_page() -> str:
    """Return the address of the page on which the form was first filled in."""
    address = urlsplit(request.form.get("back") or request.referrer or "")
    if not address.path.startswith("/venues/"):
        return url_for("pages.home")
    return f"{address.path}?{address.query}".removesuffix("?")


def _is_foreign() -> bool:
    """A form that another site has forged must not come back with a valid token."""
    own_hosts = (request.host, urlsplit(site().addresses.base).netloc)
    return request.origin is not None and request.origin.partition("://")[2] not in own_hosts
