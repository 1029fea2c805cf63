"""Reviewers' scorecards, for program chairs of a venue that has turned them on."""

from collections import deque
from datetime import UTC, datetime

from flask import Blueprint, Response, abort, request, url_for
from sqlalchemy import Connection

from ....analytics.cycle.scorecards.pages import Roll, Scorecards, render_scorecards
from ....analytics.cycle.scorecards.table import scorecards_table
from ....core.config import VenueConfig
from ....core.permissions import Viewer
from ....core.store.venues import stored_config
from ...chairs.desk import Desk, venue_title
from ..guards import open_desk, requires
from ..navigation import links_for
from ..site import as_csv_file, page_context, site
from .opening import page_number

routes = Blueprint("scorecards", __name__, url_prefix="/venues/<slug>")

# Turning the pages of a large venue would otherwise count every review again.
_RECENT: deque[Scorecards] = deque(maxlen=2)


@routes.get("/reviewers")
@requires(Viewer.can_view_scorecards)
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk, config, scorecards = _open(connection, slug)
        title = venue_title(connection, desk.venue)
    wanted = next((roll for roll in Roll if roll == request.args.get("list")), None)
    return render_scorecards(
        title,
        scorecards,
        wanted or scorecards.first_roll(),
        page_number(),
        show_names=config.show_names,
        links=links_for(desk, config),
        address=lambda roll, number: url_for("scorecards.show", slug=slug, list=roll, page=number),
        table_address=url_for("scorecards.download", slug=slug),
        extra={"live": True, **page_context()},
    )


@routes.get("/reviewers.csv")
@requires(Viewer.can_view_scorecards)
def download(slug: str) -> Response:
    with site().store.reading() as connection:
        _, config, scorecards = _open(connection, slug)
    return as_csv_file(scorecards_table(scorecards, show_names=config.show_names))


def _open(connection: Connection, slug: str) -> tuple[Desk, VenueConfig, Scorecards]:
    desk = open_desk(connection, slug)
    if not (config := stored_config(connection, desk.venue)).scorecards:
        abort(404)
    queue, hour = (
        desk.queue(connection),
        datetime.now(UTC).replace(minute=0, second=0, microsecond=0),
    )
    scorecards = next((one for one in list(_RECENT) if one.is_made_from(queue, hour)), None)
    if scorecards is None:
        _RECENT.append(scorecards := Scorecards(queue, hour))
    return desk, config, scorecards
