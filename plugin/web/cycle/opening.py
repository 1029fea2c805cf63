"""What the views of the cycle begin with."""

from datetime import UTC, datetime

from flask import request
from sqlalchemy import Connection

from ....analytics.cycle.overview import Overview
from ....analytics.cycle.views import CyclePages
from ....core.store.venues import stored_config
from ...chairs.desk import Desk, venue_title
from ..navigation import links_for, places_for
from ..site import page_context


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def open_overview(connection: Connection, desk: Desk) -> Overview:
    queue, awaited = desk.queue_and_awaited(connection)
    return Overview(queue, datetime.now(UTC), len(awaited))


def open_pages(connection: Connection, desk: Desk, area_chair: str = "") -> CyclePages:
    """With an area chair's pseudonym, the pages know only of that chair's submissions."""
    overview = open_overview(connection, desk)
    return CyclePages(
        venue_title(connection, desk.venue),
        overview.of_area_chair(area_chair) if area_chair else overview,
        links_for(desk, stored_config(connection, desk.venue)),
        places_for(desk, area_chair),
        desk.role_among(overview.ranked),
        {"live": True, **page_context()},
    )
