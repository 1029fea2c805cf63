"""Serves a venue's tables. CSV files are streamed, and a worker prepares a large workbook."""

from base64 import b64decode, b64encode
from collections.abc import Generator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from flask import Blueprint, Response, abort
from flask.typing import ResponseReturnValue

from ...analytics.pages.exports import WORKBOOK, csv_chunks, forums_of, tables_as_workbook
from ...analytics.pages.registry import DOWNLOADS, Download, in_workbook
from ...core.codec import digest
from ...core.db import jobs
from ...core.db.accounts import load_chair
from ...core.db.database import Store
from ...core.db.jobs import Claim, JobKind
from ...core.db.key_value import DerivedTable
from ...core.identifiers import Pseudonyms
from ...core.permissions import Viewer
from ..importers.cmt.chair_note import write_results
from ..service.chair_view import ChairView
from .guards import requires
from .installation import writing
from .pages import ServiceVisit, open_visit
from .responses import attachment, message_page, streamed_csv, zipped

routes = Blueprint("downloads", __name__, url_prefix="/venues/<slug>")

# A workbook can't be streamed, and that of so many submissions takes about a second.
_MOST_MADE_AT_ONCE = 1000
_KEPT = timedelta(minutes=2)
_SECONDS_BETWEEN_LOOKS = "3"


@dataclass(frozen=True, slots=True)
class _PreparedWorkbook:
    at: datetime
    access: str
    """A digest of what the chair could see then. A new conflict must hold at once."""
    base64: str


_PREPARED = DerivedTable("workbook", _PreparedWorkbook)
"""By chair id, from when a worker has made it until the chair's browser fetches it."""


def _download_csv(download: Download, chair_view: ChairView) -> Response:
    def chunks() -> Generator[str, None, None]:
        with open_visit(chair_view) as visit:
            if not download.is_open_to(visit):
                abort(404)
            visit.refuse_incomplete_download()
            table = download.table(visit)
            yield from csv_chunks(table.columns, table.rows)

    return streamed_csv(download.name, chunks())


for _download in DOWNLOADS:
    routes.add_url_rule(
        f"/{_download.name}",
        _download.name.replace(".", "_"),
        requires(_download.permission)(partial(_download_csv, _download)),
    )


@routes.get("/cmt.zip")
@requires(Viewer.can_view_venue)
def download_for_cmt(chair_view: ChairView) -> Response:
    with open_visit(chair_view) as visit:
        visit.refuse_incomplete_download()
        return zipped("for-cmt.zip", lambda folder: write_results(folder, visit.overview.ranked))


@routes.get(f"/{WORKBOOK}")
@requires(Viewer.can_view_venue)
def download_workbook(chair_view: ChairView) -> ResponseReturnValue:
    """Send the workbook, or a page that asks for it again until a worker has made it."""
    venue, chair_id = chair_view.venue, chair_view.chair.id
    with open_visit(chair_view) as visit:
        if jobs.is_pending(visit.connection, venue, JobKind.WORKBOOK, chair_id):
            return _being_prepared()
        visit.refuse_incomplete_download()
        if len(visit.overview.ranked) <= _MOST_MADE_AT_ONCE:
            return attachment(WORKBOOK, _workbook(visit))
        prepared = _PREPARED.get(visit.connection, venue, chair_id)
        if prepared and (prepared.access != _access(visit) or visit.now - prepared.at > _KEPT):
            prepared = None
        has_failed = chair_id in jobs.unfinished(visit.connection, venue, JobKind.WORKBOOK)[1]
    with writing() as connection:
        _PREPARED.remove(connection, venue, [chair_id])
        if prepared is None:
            jobs.mark(connection, venue, JobKind.WORKBOOK, [chair_id])
    if prepared:
        return attachment(WORKBOOK, b64decode(prepared.base64))
    if has_failed:
        abort(503, "The workbook could not be made. The CSV files have the same tables.")
    return _being_prepared()


def prepare_workbook(store: Store, pseudonyms: Pseudonyms, claim: Claim) -> None:
    """Make one chair's workbook, in a worker, and store it for their next request."""
    (chair_id,) = claim.subjects
    with store.reading() as connection:
        if (chair := load_chair(connection, claim.venue, chair_id)) is None:
            return
        visit = ServiceVisit(connection, ChairView(claim.venue, chair, pseudonyms))
        access, content = _access(visit), b64encode(_workbook(visit)).decode()
    with store.writing() as connection:
        if jobs.finish(connection, claim, claim.subjects):
            prepared = _PreparedWorkbook(datetime.now(UTC), access, content)
            _PREPARED.put(connection, claim.venue, prepared, chair_id)


def _workbook(visit: ServiceVisit) -> bytes:
    tables = [download.table(visit) for download in in_workbook(visit)]
    return tables_as_workbook(tables, forums_of(visit.overview.ranked))


def _access(visit: ServiceVisit) -> str:
    return digest(repr(sorted(visit.chair_view.audiences(visit.connection).items())))


def _being_prepared() -> ResponseReturnValue:
    message = "This takes up to a minute. Keep this page open, and the download starts by itself."
    headers = dict.fromkeys(("Refresh", "Retry-After"), _SECONDS_BETWEEN_LOOKS)
    return message_page("Your workbook is being made", message), 202, headers
