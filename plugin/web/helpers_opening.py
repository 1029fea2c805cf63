"""What the views of the cycle begin with."""

from datetime import UTC, datetime

from flask import request
from sqlalchemy import Connection

from ...analytics.pages.progress import ProgressPages
from ...analytics.progress.overview_overview import Overview
from ...core.db.venues_venues import stored_config
from ..service.chair_view import ChairView, venue_title
from .site import page_context
from .site_navigation import progress_urls_for, urls_for


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def open_overview(connection: Connection, chair_view: ChairView) -> Overview:
    queue, awaited = chair_view.queue_and_awaited(connection)
    return Overview(queue, datetime.now(UTC), len(awaited))


def open_pages(
    connection: Connection, chair_view: ChairView, area_chair: str = ""
) -> ProgressPages:
    """With an area chair's pseudonym, the pages know only of that chair's submissions."""
    overview = open_overview(connection, chair_view)
    return ProgressPages(
        venue_title(connection, chair_view.venue),
        overview.of_area_chair(area_chair) if area_chair else overview,
        urls_for(chair_view, stored_config(connection, chair_view.venue)),
        progress_urls_for(chair_view, area_chair),
        chair_view.role_among(overview.ranked),
        {"live": True, **page_context()},
    )
