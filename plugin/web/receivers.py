"""The signed routes by which data comes in. Each answers 202 only once it is stored."""

import json
import re
import tempfile
from datetime import datetime
from pathlib import Path

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from ...core.errors import ChairsideError
from ...core.store.jobs import JobKind, mark
from ...core.store.venues import save_venue, venue_names
from ..importing import import_inputs
from ..openreview import ledger
from ..openreview.events import Delivery, sort_delivery, to_event
from ..openreview.names import CONNECTED
from ..openreview.notes_shape import MalformedNoteError
from ..signatures import Sender
from .site import site

routes = Blueprint("receivers", __name__, url_prefix="/webhooks")

MEGABYTE = 2**20


@routes.post("/openreview")
def openreview() -> ResponseReturnValue:
    body, sender = _signed_body(site().settings.max_event_mb)
    try:
        delivery = sort_delivery(json.loads(body))
        for venue in filter(None, (*delivery.items, *delivery.hinted)):
            _check_venue(sender, venue)
        stored = _store(delivery, sender)
    except MalformedNoteError as error:
        abort(400, f"Nothing was stored. One item is malformed: {error}.")
    except (ValueError, RecursionError):
        abort(400, "The body is not valid JSON.")
    return jsonify(stored=stored), 202


@routes.post("/cmt")
def cmt() -> ResponseReturnValue:
    """A multipart form, so that the signature covers the venue and the time as well."""
    _, sender = _signed_body(site().settings.max_upload_mb)
    venue = request.form.get("venue", sender.venue or "").strip()
    if not venue or not venue.isprintable() or not request.files.getlist("file"):
        abort(400, "Send a multipart form with a venue and one or more files, each named file.")
    _check_venue(sender, venue)
    as_of = _as_of()
    # The files hold names and confidential answers, so they last only while they are being read.
    with tempfile.TemporaryDirectory(dir=site().settings.path("")) as folder:
        paths = [_unpack(file, Path(folder)) for file in request.files.getlist("file")]
        before = (
            _unpack(request.files["before"], Path(folder)) if "before" in request.files else None
        )
        try:
            imported = import_inputs(
                site().store, venue, paths, pseudonyms=site().pseudonyms, before=before, as_of=as_of
            )
        except ChairsideError as error:
            abort(400, _without_folders(error, folder))
    export = imported.export
    site().wake(JobKind.REPORT)
    notices = [_without_folders(line, folder) for line in (*export.notices, *export.problems)]
    return jsonify(changed=len(imported.changed), notices=notices), 202


def _signed_body(megabytes: float) -> tuple[bytes, Sender]:
    request.max_content_length = int(megabytes * MEGABYTE)
    body = request.get_data()
    if (sender := site().verifier.sender(body, dict(request.headers))) is None:
        abort(401, "The signature is missing, wrong, or more than five minutes old.")
    return body, sender


def _check_venue(sender: Sender, venue: str) -> None:
    if not sender.may_write(venue):
        abort(401, "The signature is not good for that venue.")


def _store(delivery: Delivery, sender: Sender) -> int:
    """All of the delivery or none of it. Returns how many notes and edits were of use."""
    events = []
    with site().store.reading() as connection:
        for named, items in delivery.items.items():
            if (venue := named or sender.venue) is None:
                raise MalformedNoteError(
                    "it has neither a domain nor an invitation to tell its venue"
                )
            scrubber = ledger.scrubber_for(connection, venue, site().pseudonyms)
            events.append((venue, [event for i in items if (event := to_event(i, scrubber))]))
        # One poll answers any number of hints. A venue that is not connected has nowhere to fetch.
        hinted = {named or sender.venue for named in delivery.hinted}
        if None in hinted:
            hinted = set(venue_names(connection))
        polled = CONNECTED.by_venue(connection, filter(None, hinted)) if hinted else {}
    with site().store.writing() as connection:
        for venue, useful in events:
            save_venue(connection, venue)
            ledger.save_events(connection, venue, useful)
        for venue in polled:
            mark(connection, venue, JobKind.POLL)
    if events:
        site().wake(JobKind.READ)
    if polled:
        site().wake(JobKind.POLL)
    return sum(len(useful) for _, useful in events)


def _as_of() -> datetime | None:
    if not (text := request.form.get("as_of")):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        abort(400, "Give as_of with its offset, as in 2030-03-09T18:00:00+00:00.")
    return moment


def _unpack(file: FileStorage, folder: Path) -> Path:
    """Under its own name, which tells a snapshot from an export."""
    name = secure_filename(file.filename or "")[-100:] or "upload"
    path = Path(tempfile.mkdtemp(dir=folder), name)
    file.save(path)
    return path


def _without_folders(message: object, folder: str) -> str:
    return re.sub(rf"{re.escape(folder)}/\w+/", "", str(message))
