"""Reviewers' scorecards, for program chairs of a venue that has turned them on."""

from collections import deque
from datetime import UTC, datetime

from flask import Blueprint, Response, abort, request, url_for
from sqlalchemy import Connection

from ...analytics.pages.scorecards import ReviewerList, Scorecards, render_scorecards
from ...analytics.pages.scorecards_table import scorecards_table
from ...core.config import VenueConfig
from ...core.db.venues_venues import stored_config
from ...core.permissions import Viewer
from ..service.chair_view import ChairView, venue_title
from .guards import open_chair_view, requires
from .helpers_opening import page_number
from .site import as_csv_file, page_context, site
from .site_navigation import urls_for

scorecard_routes = Blueprint("scorecards", __name__, url_prefix="/venues/<slug>")

# Turning the pages of a large venue would otherwise count every review again.
_RECENT: deque[Scorecards] = deque(maxlen=2)


@scorecard_routes.get("/reviewers")
@requires(Viewer.can_view_scorecards)
def show_scorecards(slug: str) -> str:
    with site().store.reading() as connection:
        chair_view, config, scorecards = _open(connection, slug)
        title = venue_title(connection, chair_view.venue)
    wanted = next(
        (
            reviewer_list
            for reviewer_list in ReviewerList
            if reviewer_list == request.args.get("list")
        ),
        None,
    )
    return render_scorecards(
        title,
        scorecards,
        wanted or scorecards.first_reviewer_list(),
        page_number(),
        show_names=config.show_names,
        urls=urls_for(chair_view, config),
        address=lambda reviewer_list, number: url_for(
            "scorecards.show_scorecards", slug=slug, list=reviewer_list, page=number
        ),
        table_address=url_for("scorecards.download_scorecards", slug=slug),
        extra={"live": True, **page_context()},
    )


@scorecard_routes.get("/reviewers.csv")
@requires(Viewer.can_view_scorecards)
def download_scorecards(slug: str) -> Response:
    with site().store.reading() as connection:
        _, config, scorecards = _open(connection, slug)
    return as_csv_file(scorecards_table(scorecards, show_names=config.show_names))


def _open(connection: Connection, slug: str) -> tuple[ChairView, VenueConfig, Scorecards]:
    chair_view = open_chair_view(connection, slug)
    if not (config := stored_config(connection, chair_view.venue)).scorecards:
        abort(404)
    queue, hour = (
        chair_view.queue(connection),
        datetime.now(UTC).replace(minute=0, second=0, microsecond=0),
    )
    scorecards = next((one for one in list(_RECENT) if one.is_made_from(queue, hour)), None)
    if scorecards is None:
        _RECENT.append(scorecards := Scorecards(queue, hour))
    return chair_view, config, scorecards
