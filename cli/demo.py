"""`chairside demo`, which reports on a simulated venue or runs the service with it."""

import os
import tempfile
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import click

from ..core.config import load_config
from ..core.logs import start_logging
from ..core.permissions import chair_id
from ..core.settings import load_settings
from ..core.venue import Venue
from ..workers.analysis_folder import write_analysis
from ..workers.demo.simulation import SimulatedCycle, write_simulated_cycle
from ..workers.loading import load_venue
from ..workers.one_shot import assess_venue
from ..workers.output_folder import staged_output
from ..workers.static_site import write_reports
from ..workers.supervisor import listen, supervise
from . import common
from .common import describe, progress_bars
from .report import announce

_LINK_LIFE = timedelta(days=1)


@click.command("demo")
@click.option("--out", type=common.PATH, default="chairside-demo", show_default=True, metavar="DIR")
@click.option("--serve", is_flag=True, help="Run the service with it, and write no folder.")
@common.port
@click.option("--submissions", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
def demo_command(out: Path, serve: bool, port: int, submissions: int, seed: int) -> None:
    """Write the reports of a simulated venue in mid-cycle, with no network or account.

    The simulated export is kept in DIR/input, to try the other commands on. With --serve, sign in
    to the live service as each kind of chair instead. It keeps nothing once it is stopped.
    """
    if serve:
        _serve(port, submissions, seed)
    else:
        _write(out, submissions, seed)


def _write(out: Path, submissions: int, seed: int) -> None:
    with staged_output(out / "input", "demo") as stage:
        write_simulated_cycle(stage, submissions, seed)
    files = SimulatedCycle.within(out / "input")
    config = load_config(files.config)
    load = partial(load_venue, phrases=files.phrases)
    with progress_bars() as progress:
        venue, export = load([files.notes], files.before, config, progress)
        describe(export)
        reports = assess_venue(_without_forum_links(venue), None, progress)
        ranked = write_reports(venue, export, reports, out)
        decided, _ = load([files.decided], files.before, config, progress)
        decided = replace(decided, name=f"{decided.name}, after its decisions")
        write_analysis(decided, list(assess_venue(decided, None, progress)), out, progress=progress)
    announce(ranked, out)
    click.echo(f"The analysis, as it will be after the decisions, is in {out / 'analysis.html'}")


def _without_forum_links(venue: Venue) -> Venue:
    """Remove the submissions' links, since the simulated forums don't exist on OpenReview."""
    papers = (replace(p, submission=replace(p.submission, url="")) for p in venue.papers)
    return replace(venue, papers=tuple(papers))


def _serve(port: int, submissions: int, seed: int) -> None:
    """Run the service in a temporary home, with none of the user's own settings."""
    # Only now, so that the plain demo doesn't wait for the service's libraries to load.
    from ..plugin.service.urls import address_of
    from ..workers.demo.live import GUESTS, load_demo
    from .admin import installation

    with (
        listen("127.0.0.1", port) as listener,
        tempfile.TemporaryDirectory(prefix="chairside-demo-") as home,
    ):
        # These could name the user's database, broker, mail server or OpenReview account.
        for name in [name for name in os.environ if name.upper().startswith("CHAIRSIDE_")]:
            del os.environ[name]
        os.environ["CHAIRSIDE_HOME"] = home
        os.environ["CHAIRSIDE_PUBLIC_URL"] = address_of(listener, load_settings())
        with installation() as context, context.settings.path("log").open("a") as log:
            # The service's log would push the links off the screen.
            start_logging(context.settings, "demo", log)
            with progress_bars() as progress:
                load_demo(context, submissions, seed, progress)
            click.echo("The simulated venue is ready. Sign in as its:")
            for role, address in GUESTS.items():
                link = context.addresses.sign_in(chair_id(address), _LINK_LIFE)
                click.echo(f"  {role + ':':19}{link}")
            click.echo(
                "Each link works once, and a browser holds one role at a time. For a new link:\n"
                f"  CHAIRSIDE_HOME={home} chairside link {address}\n"
                "Stop the demo with Ctrl-C. Nothing is kept."
            )
            supervise(listener, {}, jobs=1, log_file=log)
