"""What every view needs: the installation's parts, and a way to render a page."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import Response, current_app, send_file, session, url_for
from flask_wtf.csrf import generate_csrf

from ...analytics.pages.exports import ExportTable, as_csv
from ...analytics.pages.reports import PageUrls
from ...analytics.pages.templating import render
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.settings import Settings
from ..openreview.event_log_inbox import Inbox
from ..service.urls import ServiceUrls, venue_slug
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
