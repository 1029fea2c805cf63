"""Serves the pages in `analytics/pages/registry.py`, each behind its permission."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial

from flask import Flask, abort, request
from sqlalchemy import Connection

from ...analytics.decisions.pools import DecisionResults
from ...analytics.pages.registry import PAGES, Page, render_page
from ...analytics.pages.visit import Context, NotReadyError, PageNotFoundError, Value, Visit
from ...analytics.phrasing import counted
from ...analytics.progress.overview import Overview
from ...core.db.venues import load_setup
from ...core.permissions import ChairRole
from ...core.report import Report
from ..ingest.importing import describe_unfinished_import
from ..openreview.names import CONNECTED
from ..service.chair_view import ChairQueue, ChairView, Outstanding, outstanding_for, venue_title
from ..service.decisions import DraftDecisions
from ..service.urls import page_path
from .guards import requires
from .installation import reading
from .responses import message_page, session_context, url


class ServiceVisit(Visit):
    """A signed-in chair's visit. It reads from the store only what a page asks for."""

    live = True

    def __init__(self, connection: Connection, chair_view: ChairView) -> None:
        self.connection, self.chair_view, self.venue = connection, chair_view, chair_view.venue
        self.facts, config = load_setup(connection, self.venue)
        # Some forms render their page after the connection has been closed.
        self.unfinished_import = describe_unfinished_import(connection, self.venue)
        """A warning, while a large import is under way or was interrupted."""
        super().__init__(venue_title(connection, self.venue), config, chair_view.viewer)

    @cached_property
    def queue(self) -> ChairQueue:
        return self.chair_view.queue(self.connection)

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.queue.ranked, self.now, len(self.queue.awaited))

    @property
    def now(self) -> datetime:
        return datetime.now(UTC)

    @cached_property
    def role(self) -> ChairRole:
        return self.chair_view.role_among(self.overview.ranked)

    @cached_property
    def is_connected(self) -> bool:
        """The service follows the venue on OpenReview, and so can send messages through it."""
        return CONNECTED.get(self.connection, self.venue) is not None

    @cached_property
    def outstanding(self) -> Outstanding:
        """The work on this chair's reports that is still to be done."""
        ready = [entry.submission_id for entry in self.queue.ranked]
        return outstanding_for(self.connection, self.chair_view, ready, self.queue.awaited)

    @cached_property
    def draft_decisions(self) -> DraftDecisions | None:
        """The calls so far. Only program chairs have them."""
        if not self.viewer.can_draft_decisions():
            return None
        return DraftDecisions(self.connection, self.chair_view, self.overview.ranked)

    @cached_property
    def results(self) -> DecisionResults:
        return self.draft_decisions.results if self.draft_decisions else super().results

    def from_reports(
        self, extract: Callable[[Report], Value], ids: list[str] | None = None
    ) -> dict[str, Value]:
        reports = self.chair_view.reports(self.connection, ids)
        return {report.paper.id: extract(report) for report in reports}

    def each_report(self, extract: Callable[[Report], Value]) -> Iterator[Value]:
        return self.chair_view.each_report(self.connection, extract)

    def render(self, template: str, context: Context) -> str:
        warning = {"venue_warning": self.unfinished_import}
        return render_page(template, self, url, session_context() | warning | context)

    def refuse_incomplete_download(self) -> None:
        """Refuse while reports are missing or preliminary, which a file could not show."""
        if self.unfinished_import:
            abort(503, self.unfinished_import)
        ranked, awaited = self.queue
        awaited = awaited | {entry.submission_id for entry in ranked if entry.is_preliminary}
        if missing := outstanding_for(self.connection, self.chair_view, (), awaited).missing:
            lack = counted(missing, "submission")
            abort(
                503, f"The file would lack {lack} whose report is not ready. Try again in a minute."
            )


@contextmanager
def open_visit(chair_view: ChairView) -> Iterator[ServiceVisit]:
    """Open the venue for reading, as the chair who is signed in."""
    with reading() as connection:
        yield ServiceVisit(connection, chair_view)


Addition = Callable[[ServiceVisit, Context], Context]
_ADDITIONS: dict[str, list[Addition]] = defaultdict(list)


def adds_to(name: str) -> Callable[[Addition], Addition]:
    """Register a function that gives a page further variables, in the service alone.

    It is called with the visit and the variables so far.
    """

    def register(addition: Addition) -> Addition:
        _ADDITIONS[PAGES[name].name].append(addition)
        return addition

    return register


def register_pages(app: Flask) -> None:
    for page in PAGES.values():
        guard = requires(page.permission, page.permission_on_submission)
        app.add_url_rule(page_path("<slug>", page.name), page.name, guard(partial(_show, page)))


def _show(page: Page, chair_view: ChairView, **more: object) -> str:
    with open_visit(chair_view) as visit:
        if not page.is_open_to(visit):
            abort(404)
        try:
            context = page.context(visit, request.args)
        except PageNotFoundError:
            abort(404)
        except NotReadyError as error:
            return message_page("Not ready yet", str(error))
        for addition in _ADDITIONS[page.name]:
            context |= addition(visit, context)
        return visit.render(page.template, context | more)


def refuse_form(
    chair_view: ChairView, name: str, error: Exception, **more: object
) -> tuple[str, int]:
    """Show the page of a form again, with the reason why the form was refused."""
    return _show(PAGES[name], chair_view, refusal=str(error), **more), 400
