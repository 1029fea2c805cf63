"""The navigation bar, with the pages that one chair has."""

from dataclasses import replace

from flask import url_for

from ...analytics.cycle.places import Places
from ...analytics.reports.pages import Links
from ...core.config import VenueConfig
from ..chairs.desk import Desk
from ..chairs.links import places_under, venue_slug
from .site import links


def links_for(desk: Desk, config: VenueConfig) -> Links:
    endpoints = {"Chase": "chasing.chase", "Area chairs": "area_chairs.table"}
    endpoints["Decisions"] = "worksheet.show"
    if config.scorecards and desk.viewer.can_view_scorecards():
        endpoints["Reviewers"] = "scorecards.show"
    if desk.viewer.can_view_analysis():
        endpoints["Analysis"] = "analysis.show"
    endpoints["Digest"] = "digests.show"
    slug = venue_slug(desk.venue)
    pages = {name: url_for(endpoint, slug=slug) for name, endpoint in endpoints.items()}
    return replace(links(desk.venue), pages=pages)


def places_for(desk: Desk, area_chair: str = "") -> Places:
    return places_under(url_for("pages.queue", slug=venue_slug(desk.venue)), area_chair)
