"""The navigation bar, with the pages that one chair has."""

from dataclasses import replace

from flask import url_for

from ...analytics.pages.reports import PageUrls
from ...analytics.pages.urls import ProgressUrls
from ...core.config import VenueConfig
from ..service.chair_view import ChairView
from ..service.urls import progress_urls_under, venue_slug
from .site import urls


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
