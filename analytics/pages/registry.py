"""The table of a venue's pages and CSV files.

`workers/static_site.py` writes each into the report's folder, and `plugin/web/` serves
each at `/venues/<slug>/<name>`. Both give templates a function `url(name, anchor, **args)`, in
which a name that begins with a slash lies outside the venue: `url("/assets/style.css")`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from ...core.config import VenueConfig
from ...core.permissions import Rights, Viewer
from ...core.report import Report
from ..progress.scorecards import panel_work_of
from . import cases, concerns, exports, progress, reports, scorecards, worksheet
from .exports import WORKBOOK, ExportTable
from .templating import render
from .visit import Args, Context, Visit


@dataclass(frozen=True, kw_only=True)
class Resource:
    """What pages and downloads have in common."""

    name: str
    permission: Callable[[Viewer], bool]
    is_enabled: Callable[[VenueConfig], bool] = lambda config: True
    from_report: Callable[[Report], object] | None = None
    """The function that it passes to `Visit.from_reports` or `Visit.each_report`."""

    def is_open_to(self, visit: Visit) -> bool:
        return self.permission(visit.viewer) and self.is_enabled(visit.config)


@dataclass(frozen=True)
class Variants:
    """The files that stand in the folder for a page with arguments."""

    file: str
    """A pattern, with the arguments' names in braces."""
    args: Callable[[Visit], Iterable[Args]]


@dataclass(frozen=True, kw_only=True)
class Page(Resource):
    template: str
    context: Callable[[Visit, Args], Context] = lambda visit, args: {}
    """Make the template's variables. The service adds its own with `@adds_to(name)`."""
    permission_on_submission: Callable[[Rights], bool] | None = None
    """What the chair also needs on the submission that the argument `id` names."""
    tab: str = ""
    """Its label in the navigation bar."""
    file: str = ""
    """Where the folder has the page without arguments. Pages of the service alone have none."""
    variants: Variants | None = None


@dataclass(frozen=True, kw_only=True)
class Download(Resource):
    """A CSV file."""

    table: Callable[[Visit], ExportTable]
    in_workbook: bool = True
    """Whether it is also a sheet of the workbook."""


def _reviews_download(visit: Visit) -> ExportTable:
    rows = chain.from_iterable(visit.each_report(exports.review_rows))
    return exports.reviews_table(rows, visit.overview.ranked)


_PAGES = (
    Page(
        name="queue",
        context=reports.queue_page,
        template="reports/queue.html",
        permission=Viewer.can_view_venue,
        tab="Today",
        file="index.html",
    ),
    # The folder writes each of these as soon as its report is made.
    Page(
        name="submission",
        context=reports.submission_page,
        template="reports/submission.html",
        permission=Viewer.can_view_venue,
        permission_on_submission=Rights.can_view_submission,
    ),
    Page(
        name="chase",
        context=progress.chase_page,
        template="progress/chase.html",
        permission=Viewer.can_view_venue,
        tab="Chase",
        file="chase.html",
        variants=Variants("chase/{list}-by-{by}.html", progress.chase_variants),
    ),
    Page(
        name="chase/authors",
        template="progress/late_authors.html",
        permission=Viewer.can_view_authorship,
    ),
    Page(
        name="cases",
        context=cases.cases_page,
        template="cases/list.html",
        permission=Viewer.can_view_venue,
        tab="Cases",
        file="cases.html",
    ),
    Page(name="search", template="reports/search.html", permission=Viewer.can_view_venue),
    Page(
        name="area-chairs",
        context=progress.area_chairs_page,
        template="progress/area_chairs.html",
        permission=Viewer.can_view_venue,
        tab="Area chairs",
        file="area-chairs.html",
    ),
    Page(
        name="area-chair",
        context=progress.area_chair_page,
        template="progress/area_chair.html",
        permission=Viewer.can_view_venue,
        variants=Variants("area-chairs/{id}.html", progress.area_chair_variants),
    ),
    Page(
        name="worksheet",
        context=worksheet.worksheet_page,
        template="decisions/worksheet.html",
        permission=Viewer.can_view_venue,
        from_report=worksheet.key_quotes_of,
        tab="Decisions",
        file="worksheet.html",
        variants=Variants("worksheet/{pool}-{list}-{page}.html", worksheet.worksheet_variants),
    ),
    Page(
        name="worksheet/preview",
        template="decisions/bulk_call.html",
        permission=Viewer.can_draft_decisions,
    ),
    Page(
        name="worksheet/upload",
        template="decisions/upload.html",
        permission=Viewer.can_draft_decisions,
    ),
    Page(
        name="reviewers",
        context=scorecards.scorecards_page,
        template="progress/scorecards.html",
        permission=Viewer.can_view_scorecards,
        is_enabled=lambda config: config.scorecards,
        from_report=panel_work_of,
        tab="Reviewers",
        file="reviewers.html",
        variants=Variants("reviewers/{list}-{page}.html", scorecards.scorecards_variants),
    ),
    Page(
        name="analysis",
        template="studies/analysis.html",
        permission=Viewer.can_view_analysis,
        tab="Analysis",
    ),
    Page(name="phrases", template="setup/phrases.html", permission=Viewer.can_view_planted_phrases),
    Page(name="digest", template="web/digest.html", permission=Viewer.can_view_venue, tab="Digest"),
    Page(
        name="settings",
        template="setup/settings.html",
        permission=Viewer.can_manage_venue,
        tab="Settings",
    ),
    Page(name="exports", template="setup/exports.html", permission=Viewer.can_manage_venue),
    Page(name="committee", template="setup/committee.html", permission=Viewer.can_manage_committee),
    Page(
        name="committee/chair", template="setup/chair.html", permission=Viewer.can_manage_committee
    ),
)
PAGES = {page.name: page for page in _PAGES}

DOWNLOADS = (
    Download(
        name="submissions.csv",
        table=lambda visit: exports.submissions_table(visit.overview.ranked),
        permission=Viewer.can_view_venue,
    ),
    Download(
        name="reviews.csv",
        table=_reviews_download,
        from_report=exports.review_rows,
        permission=Viewer.can_view_venue,
    ),
    Download(
        name="concerns.csv",
        table=concerns.concerns_download,
        from_report=concerns.packed_concern_rows,
        permission=Viewer.can_view_venue,
        in_workbook=False,
    ),
    Download(
        name="chase.csv",
        table=lambda visit: exports.chase_table(visit.overview),
        permission=Viewer.can_view_venue,
    ),
    Download(
        name="area_chairs.csv",
        table=lambda visit: exports.area_chairs_table(visit.overview),
        permission=Viewer.can_view_venue,
    ),
    Download(
        name="reviewers.csv",
        table=scorecards.scorecards_download,
        permission=Viewer.can_view_scorecards,
        is_enabled=lambda config: config.scorecards,
        in_workbook=False,
    ),
)


def in_workbook(visit: Visit) -> list[Download]:
    """Return the downloads that make up this chair's workbook."""
    return [file for file in DOWNLOADS if file.in_workbook and file.is_open_to(visit)]


def render_page(template: str, visit: Visit, url: Callable[..., str], context: Context) -> str:
    """Render a template with its own variables, and those that every page of a venue has."""
    tabs = {
        page.tab: page.name
        for page in PAGES.values()
        if page.tab and (visit.live or page.file) and page.is_open_to(visit)
    }
    return render(
        template,
        url=url,
        live=visit.live,
        venue_name=visit.venue_name,
        tabs=tabs,
        downloads=[WORKBOOK, *(file.name for file in DOWNLOADS if file.is_open_to(visit))],
        **context,
    )
