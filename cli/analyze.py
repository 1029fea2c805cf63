"""`chairside analyze`, which writes the end-of-cycle analysis."""

from collections.abc import Iterable
from pathlib import Path

import click

from ..analytics.pages.findings import report_findings
from ..analytics.studies.results import Groups
from ..core.config import load_config
from ..core.progress_callback import Progress
from ..core.report import Report
from ..core.venue import Venue
from ..plugin.importers.earlier_years import read_years
from ..plugin.importers.extra_tables import read_groups
from ..workers.analysis_folder import write_analysis
from ..workers.loading import load_venue, read_now
from ..workers.output_folder import check_for_publishing
from . import common
from .common import console, describe, progress_bars

_NO_EARLIER_SCORES = (
    "The studies of the rebuttal are missing, since the ratings from before it are unknown. Give "
    "them with --before: an earlier export, or a table of review_id, rating."
)


@click.command("analyze")
@common.inputs
@common.out
@common.before
@common.assignments
@common.now
@click.option("--public", is_flag=True, help="No ids, titles or quotations, and no cell under 10.")
@click.option(
    "--groups",
    "groups_file",
    type=common.PATH,
    metavar="FILE",
    help="A table of submission_id and groups to compare, such as region or first-time authors.",
)
@click.option(
    "--reviewers",
    type=common.PATH,
    metavar="FILE",
    help="A CSV file with a row per reviewer, and any of: country, institution, seniority.",
)
@click.option(
    "--compare",
    type=common.PATH,
    multiple=True,
    metavar="DIR",
    help="An earlier year's analysis, or a folder of them. It may be given several times.",
)
@click.option("--no-models", is_flag=True, help="Skip the studies that need the text models.")
@common.model
@common.jobs
@common.accept_rate
@common.config
def analyze_command(
    inputs: tuple[Path, ...],
    out: Path,
    before: Path | None,
    assignments: Path | None,
    now: str | None,
    public: bool,
    groups_file: Path | None,
    reviewers: Path | None,
    compare: tuple[Path, ...],
    no_models: bool,
    model: str | None,
    jobs: int | None,
    accept_rate: float | None,
    config: Path | None,
) -> None:
    """Write the end-of-cycle analysis: were decisions fair, and what did the rebuttal do?

    INPUT is a file, a folder or a zip: OpenReview notes, an export of CMT, HotCRP or EasyChair,
    PeerRead's files, or a table with a row per review.
    """
    choices = load_config(config, accept_rate)
    earlier = read_years(compare, out)
    warnings = check_for_publishing(out) if public else []
    with progress_bars() as progress:
        venue, export = load_venue(
            inputs, before, choices, progress, assignments=assignments, now=read_now(now)
        )
        describe(export)
        groups: Groups = {}
        if groups_file:
            groups, notices = read_groups(groups_file, [p.submission for p in venue.papers])
            warnings += notices
        reports = () if no_models else _reports(venue, model, progress, jobs)
        analysis = write_analysis(
            venue,
            reports,
            out,
            public=public,
            groups=groups,
            reviewers=reviewers,
            earlier=earlier,
            progress=progress,
        )
    for finding in report_findings(analysis):
        click.echo(f"- {finding.question} {finding.answer}")
    if analysis.lacks_earlier_scores:
        warnings.append(_NO_EARLIER_SCORES)
    for warning in warnings:
        console.print(warning, style="yellow")
    click.echo(f"Open {out / 'analysis.html'}")


def _reports(
    venue: Venue, model: str | None, progress: Progress, jobs: int | None
) -> Iterable[Report]:
    if not any(thread.review.sections or thread.responses for thread in venue.threads()):
        return ()
    # Only now, so that a table of scores doesn't wait for the models' libraries to load.
    from ..workers.one_shot import assess_venue

    return assess_venue(venue, model, progress, jobs)
