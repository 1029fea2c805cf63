from collections.abc import Iterable
from pathlib import Path

import click

from ..analytics.analysis.statements import opening
from ..core.config import load_config
from ..core.progress import Progress
from ..core.reports import Report
from ..core.venue import Venue
from ..workers.batch.analysis_folder import write_analysis
from ..workers.batch.loading import load_venue, read_now
from . import options
from .console import describe, progress_bars


@click.command("analyze")
@options.inputs
@options.out
@options.before
@options.assignments
@options.now
@click.option("--public", is_flag=True, help="No ids, titles or quotations, and no cell under 10.")
@click.option(
    "--reviewers",
    type=options.PATH,
    metavar="FILE",
    help="A CSV file with a row per reviewer, and any of: country, institution, seniority.",
)
@click.option("--no-models", is_flag=True, help="Skip the studies that need the text models.")
@options.model
@options.accept_rate
@options.config
def command(
    inputs: tuple[Path, ...],
    out: Path,
    before: Path | None,
    assignments: Path | None,
    now: str | None,
    public: bool,
    reviewers: Path | None,
    no_models: bool,
    model: str | None,
    accept_rate: float | None,
    config: Path | None,
) -> None:
    """Write the end-of-cycle analysis: what the rebuttal did, and how reviewers behaved.

    INPUT is a file, a folder or a zip: OpenReview notes, an export of CMT, HotCRP or EasyChair,
    PeerRead's files, or a table with a row per review.
    """
    choices = load_config(config, accept_rate)
    with progress_bars() as progress:
        venue, export = load_venue(
            inputs, before, choices, progress, assignments=assignments, now=read_now(now)
        )
        describe(export)
        reports = () if no_models else _reports(venue, model, progress)
        analysis = write_analysis(
            venue, reports, out, public=public, reviewers=reviewers, progress=progress
        )
    first = opening(analysis)
    for text in filter(None, [*(text for _, text in first.answers), first.too_few]):
        click.echo(f"- {text}")
    click.echo(f"Open {out / 'analysis.html'}")


def _reports(venue: Venue, model: str | None, progress: Progress) -> Iterable[Report]:
    if not any(thread.review.sections or thread.responses for thread in venue.threads()):
        return ()
    # Only now, so that a table of scores doesn't wait for the models' libraries to load.
    from ..workers.batch.one_shot import assess_venue

    return assess_venue(venue, model, progress)
