"""The forms of a venue's settings page: its settings, posting, backup and purge."""

from datetime import UTC, datetime

from flask import Blueprint, abort, flash, redirect, request, send_file
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.visit import Context
from ...core.config import VenueConfig
from ...core.db import jobs
from ...core.db.accounts import owner_ids
from ...core.db.backups import make_backup
from ...core.db.jobs import JobKind
from ...core.db.venues import load_submissions, purge_venue, venue_names
from ...core.errors import ChairsideError, InputError
from ...core.permissions import Viewer
from ...core.records import Audience
from ...core.temp_folders import scratch_folder
from ..ingest.config_changes import configure
from ..openreview.client import Client
from ..openreview.names import CONNECTED
from ..openreview.posting import POSTING
from ..service.chair_view import ChairView, venue_title
from ..service.connecting import disconnect, turn_on_posting
from .guards import requires
from .installation import installation, reading, writing
from .pages import ServiceVisit, adds_to, open_visit, refuse_form
from .responses import see_other
from .sessions import possible_visitors, venues_seen_whole, viewers_of
from .setting_fields import in_words, setting_groups, with_typed_value

routes = Blueprint("settings", __name__, url_prefix="/venues/<slug>/settings")


_READERS = {
    "": "Post nothing",
    Audience.PROGRAM_CHAIRS: "For program chairs",
    Audience.SENIOR_AREA_CHAIRS: "For senior area chairs too",
    Audience.AREA_CHAIRS: "For senior area chairs and area chairs too",
}


@adds_to("settings")
def current_settings(visit: ServiceVisit, context: Context) -> Context:
    connection = visit.connection
    return {
        "groups": setting_groups(visit),
        "time_zone": visit.config.digest.time_zone.key,
        "viewer": visit.viewer,
        "can_back_up": _may_have_backup(connection),
        "has_failures": bool(visit.outstanding.failed or visit.outstanding.is_stopped),
        "typed": {},
        "refusal": "",
    }


@routes.post("")
@requires(Viewer.can_manage_venue)
def save(chair_view: ChairView) -> ResponseReturnValue:
    """Save the fields that the chair has changed, so that a colleague's other changes stay."""
    sent = list(zip(*map(request.form.getlist, ("key", "value", "was")), strict=False))
    typed = {key: value.strip() for key, value, was in sent if value.strip() != was}
    with open_visit(chair_view) as visit:
        settings = [
            one for group in setting_groups(visit).values() for one in group if one.key in typed
        ]
    try:
        given = VenueConfig()
        for setting in settings:
            given = with_typed_value(given, setting, typed[setting.key])
    except InputError as error:
        return refuse_form(chair_view, "settings", error, typed=typed)
    with writing() as connection:
        configured = configure(connection, chair_view.venue, given)
    if configured.has_erased:
        installation().store.compact()
    changes = [f"{one.label}: {in_words(one, typed[one.key])}." for one in settings]
    flash(f"Saved. {' '.join(changes)}"[:1500] if changes else "Nothing was changed.")
    return see_other("settings")


@routes.post("/retry")
@requires(Viewer.can_manage_venue)
def retry(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        jobs.retry(connection, chair_view.venue)
    flash("The work that had failed will be tried again.")
    return see_other("settings")


@routes.post("/backup")
@requires(Viewer.can_manage_venue)
def back_up(chair_view: ChairView) -> ResponseReturnValue:
    """Send a backup, without the operator's settings file and the passwords in it."""
    with reading() as connection:
        if not _may_have_backup(connection) or _has_conflict_among_deleted(connection):
            abort(404)
    with scratch_folder(installation().settings.path("")) as folder:
        try:
            make_backup(installation().settings, path := folder / "backup.zip", with_settings=False)
        except ChairsideError:
            abort(503, "No backup could be made. Ask whoever runs this service to check it.")
        # The open file outlives its folder, and is closed once it has been sent.
        name = f"chairside-{datetime.now(UTC):%Y-%m-%d}.zip"
        return send_file(path.open("rb"), as_attachment=True, download_name=name)


@routes.post("/purge")
@requires(Viewer.can_manage_venue)
def purge(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        venue = chair_view.venue
        if request.form.get("confirmation", "").split() != venue_title(connection, venue).split():
            flash("Nothing was deleted, since that is not the venue's name.")
            return see_other("settings")
        purge_venue(connection, venue)
    installation().uploads.discard_all_of(venue)
    installation().store.compact()
    return redirect("/", 303)


@adds_to("settings")
def connection_to_openreview(visit: ServiceVisit, context: Context) -> Context:
    if not visit.is_connected:
        return {}
    posting = POSTING.get(visit.connection, visit.venue)
    return {"readers": _READERS, "posting_for": posting.audience if posting else ""}


@routes.post("/posting")
@requires(Viewer.can_manage_committee)
def choose_readers(chair_view: ChairView) -> ResponseReturnValue:
    if (readers := request.form.get("readers")) not in _READERS:
        abort(400)
    with writing() as connection:
        names = CONNECTED.get(connection, chair_view.venue) or abort(404)
        if not readers:
            POSTING.remove(connection, chair_view.venue)
            flash("Posting is off. The notes that are there stay, with the readers that they have.")
            return see_other("settings")
    settings, store = installation().settings, installation().store
    try:
        with Client(settings, store) as client:
            turn_on_posting(client, store, names, Audience(readers))
    except ChairsideError as error:
        abort(502, f"Nothing was changed. {error}")
    installation().wake(JobKind.POST)
    flash(f"Notes are being posted: {_READERS[readers].lower()}.")
    return see_other("settings")


@routes.post("/disconnect")
@requires(Viewer.can_manage_venue)
def stop(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        disconnect(connection, chair_view.venue)
    flash("Chairside no longer follows OpenReview. What is stored stays.")
    return see_other("settings")


def _may_have_backup(connection: Connection) -> bool:
    """Tell whether the visitor may have a backup, which holds every venue and the secret key."""
    owners, venues = owner_ids(connection), venue_names(connection)
    return all(
        (id in owners or not owners) and venues_seen_whole(connection, id).issuperset(venues)
        for id in possible_visitors()
    )


def _has_conflict_among_deleted(connection: Connection) -> bool:
    """Look for a conflict with a deleted submission, which pages leave out but a backup has."""
    return not all(
        viewer.can_view_everything(load_submissions(connection, venue, with_deleted=True).values())
        for id in possible_visitors()
        for venue, viewer in viewers_of(connection, id).items()
    )
