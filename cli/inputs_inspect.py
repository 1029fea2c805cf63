from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..core.errors import InputError
from ..core.venue import Venue
from ..plugin.ingest.inspection import inspect_inputs
from . import common
from .common_console import progress_bars

DEFAULT_CONFIG = Path("venue.toml")


@click.command("inspect")
@common.inputs
@common.before
@common.config
@click.option(
    "--out",
    type=common.PATH,
    metavar="FILE",
    help=f"Where to write the config file. By default {DEFAULT_CONFIG}, unless that exists.",
)
def inspect_command(
    inputs: tuple[Path, ...], before: Path | None, config: Path | None, out: Path | None
) -> None:
    """Show how INPUT is understood, and write that down as a config file to edit.

    INPUT is anything that `chairside report` takes.
    """
    choices = load_config(config)
    with progress_bars() as progress:
        inspection = inspect_inputs(inputs, before, choices, progress)
    outcome = inspection.outcome
    if not isinstance(outcome, InputError):
        venue, export = outcome
        click.echo(summarize(venue))
        for notice in export.notices:
            click.echo(notice)
        if export.problems:
            click.echo(f"Could not be read in full: {len(export.problems):,}")
        for problem in export.problems:
            click.echo(f"  {problem}")
    _write_config(inspection.config_text, out)
    if isinstance(outcome, InputError):
        raise outcome


def summarize(venue: Venue) -> str:
    threads = list(venue.threads())
    moves = [
        thread.change * paper.scale.direction
        for paper in venue.papers
        for thread in paper.threads
        if thread.change is not None
    ]
    accepted = sum(paper.accepted is True for paper in venue.papers)
    answered = sum(any(t.responses for t in paper.threads) for paper in venue.papers)
    up, down = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    changes = (
        f"{up:,} up, {down:,} down, {len(moves) - up - down:,} kept, "
        f"{len(threads) - len(moves):,} with no earlier rating"
    )
    return (
        f"{counted(len(venue.papers), 'submission')}: {accepted:,} accepted, "
        f"{answered:,} with a rebuttal.\n"
        f"{counted(len(threads), 'review')}: {changes if moves else 'no earlier ratings'}."
    )


def _write_config(text: str, out: Path | None) -> None:
    path = out or DEFAULT_CONFIG
    if out is None and path.exists():
        click.echo(f"{path} exists and may hold your edits. To write a config file, give --out.")
        return
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        cause = error.strerror or "it can't be written"
        raise InputError(path, cause, "Name another file with --out.") from error
    click.echo(f"Wrote {path}. Edit it, and give it with --config.")
