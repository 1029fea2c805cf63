"""Makes a venue's end-of-cycle analysis and writes it to a folder, for `analyze` and `demo`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..analytics.pages.analysis import write_files
from ..analytics.studies.disclosure import for_public, year_for_public
from ..analytics.studies.overview import with_earlier_years
from ..analytics.studies.results import Analysis, Groups, Year
from ..analytics.studies.reviewers import TRAITS
from ..analytics.studies.suite import analyze
from ..core.progress_callback import Progress, silent
from ..core.report import Report
from ..core.venue import Venue
from ..plugin.importers.extra_tables import match_groups, read_pool
from .output_folder import check_for_publishing, staged_output

__all__ = ["analyze", "write_analysis"]


def write_analysis(
    venue: Venue,
    reports: Iterable[Report],
    folder: Path,
    *,
    public: bool = False,
    groups: Groups | None = None,
    reviewers: Path | None = None,
    earlier: Sequence[Year] = (),
    progress: Progress = silent,
) -> Analysis:
    """Write the page, its JSON, slides, tables and charts, and return what they show."""
    if public:
        check_for_publishing(folder)
    pool = read_pool(reviewers, TRAITS) if reviewers else ()
    matched, _ = match_groups(groups or {}, (paper.submission for paper in venue.papers))
    with staged_output(folder, "analysis") as stage:
        analysis = analyze(venue, reports, pool=pool, groups=matched, progress=progress)
        if public:
            analysis, earlier = for_public(analysis), list(map(year_for_public, earlier))
        analysis = with_earlier_years(analysis, earlier)
        write_files(analysis, stage)
    return analysis
