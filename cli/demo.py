"""`chairside demo`, which reports on a simulated venue."""

from dataclasses import replace
from pathlib import Path

import click

from ..core.config import load_config
from ..core.venue import Venue
from ..workers.analysis_folder import write_analysis
from ..workers.demo.simulation import SimulatedCycle, write_simulated_cycle
from ..workers.loading import load_venue
from ..workers.one_shot import assess_venue
from ..workers.output_folder import staged_output
from ..workers.static_site import write_reports
from . import common
from .common import describe, progress_bars
from .report import announce


@click.command("demo")
@click.option("--out", type=common.PATH, default="chairside-demo", show_default=True, metavar="DIR")
@click.option("--submissions", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
def demo_command(out: Path, submissions: int, seed: int) -> None:
    """Write the reports of a simulated venue in mid-cycle, with no network or account.

    The simulated export is kept in DIR/input, to try the other commands on.
    """
    with staged_output(out / "input", "demo") as stage:
        write_simulated_cycle(stage, submissions, seed)
    files = SimulatedCycle.within(out / "input")
    config = load_config(files.config)
    with progress_bars() as progress:
        venue, export = load_venue([files.notes], files.before, config, progress)
        describe(export)
        reports = assess_venue(_without_forum_links(venue), None, progress)
        ranked = write_reports(venue, export, reports, out)
        decided, _ = load_venue([files.decided], files.before, config, progress)
        write_analysis(decided, list(assess_venue(decided, None, progress)), out, progress=progress)
    announce(ranked, out)
    click.echo(f"The analysis, as it will be after the decisions, is in {out / 'analysis.html'}")


def _without_forum_links(venue: Venue) -> Venue:
    """The simulated forums don't exist on OpenReview."""
    papers = (replace(d, submission=replace(d.submission, url="")) for d in venue.papers)
    return replace(venue, papers=tuple(papers))
