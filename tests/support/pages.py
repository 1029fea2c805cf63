"""Renders single pages as the report's folder would, from reports made in a test."""

from chairside.analytics.pages.registry import PAGES, render_page
from chairside.analytics.pages.reports import submission_context
from chairside.analytics.progress.overview import Overview
from chairside.core.config import VenueConfig
from chairside.core.records import UNDATED
from chairside.workers.static_site import FolderVisit


def url(name, anchor="", **args):
    return args.get("id", name)


def visit_of(entries=(), now=UNDATED, extracts=None, **config):
    return FolderVisit("Venue", VenueConfig(**config), Overview(entries, now), extracts)


def page_of(name, visit, url=url, **args):
    return render_page(PAGES[name].template, visit, url, PAGES[name].context(visit, args))


def render_submission(report):
    return render_page(PAGES["submission"].template, visit_of(), url, submission_context(report))
