from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..plugin.openreview.poller_pull import Pull
from ..workers.output_folder_staging import staged_output
from . import common
from .admin_installation import installation
from .common_console import progress_bars

_FILE = "notes.jsonl"


@click.command("pull")
@common.venue
@click.option("--out", type=common.PATH, metavar="DIR", help="By default, named after the venue.")
@common.config
def pull_command(venue: str, out: Path | None, config: Path | None) -> None:
    """Fetch VENUE from OpenReview, with its earlier scores, for `report` and `analyze`.

    People become pseudonyms, and answers meant for chairs alone are left out.
    """
    choices = load_config(config)
    folder = out or Path(venue.replace("/", "_"))
    with (
        installation() as context,
        context.openreview() as client,
        staged_output(folder, "pull") as stage,
        progress_bars() as progress,
    ):
        count = Pull(client, context.pseudonyms, choices, progress).write(venue, stage / _FILE)
    click.echo(f"Wrote {counted(count, 'version')} of notes to {folder / _FILE}.")
