"""What the commands share: their common options, messages and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.progress import Progress as Bars

from ..core.progress_callback import Advance, Progress
from ..core.records import Export

_PROBLEMS_SHOWN = 10

# Messages go to standard error. They quote users' text, which must not be read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show progress as bars on a terminal, or as a line for each stage in a log."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    bars = Bars(*columns, console=console, disable=not console.is_terminal, transient=True)

    def start(description: str, total: int | None) -> Advance:
        if console.is_terminal:
            # Only now, since the display would erase a question that is asked before the work.
            bars.start()
        else:
            console.print(f"{description}...")
        for finished in bars.tasks:
            bars.update(finished.id, visible=finished.total is not None)
        task = bars.add_task(description, total=total)
        return lambda done: bars.advance(task, done)

    try:
        yield start
    finally:
        bars.stop()


def describe(export: Export) -> None:
    """Print what the reader chose, and what it could not read."""
    for notice in export.notices:
        console.print(notice)
    if export.problems:
        console.print(f"Could not be read in full: {len(export.problems):,}", style="yellow")
    for problem in export.problems[:_PROBLEMS_SHOWN]:
        console.print(f"  {problem}")
    if len(export.problems) > _PROBLEMS_SHOWN:
        console.print(f"  and {len(export.problems) - _PROBLEMS_SHOWN:,} more")


# The readers check that a path exists, because their messages can say what to do about it.
PATH = click.Path(path_type=Path)

inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
out = click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the results.")
before = click.option(
    "--before",
    type=PATH,
    metavar="FILE",
    help="The state before the rebuttal: an earlier export, or a table of review_id, rating.",
)
assignments = click.option(
    "--assignments",
    type=PATH,
    metavar="FILE",
    help="Who is asked for what: a table of submission_id, role, person and optionally due.",
)
now = click.option(
    "--now",
    metavar="TIME",
    help="The moment by which lateness is judged, such as 2030-03-25. By default the latest "
    "time in the input.",
)
config = click.option(
    "--config", type=PATH, metavar="FILE", help="A TOML file with the venue's own choices."
)
model = click.option(
    "--model", metavar="NAME|PATH", help="fast (the default) or a trained model's folder."
)
accept_rate = click.option(
    "--accept-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="R",
    help="The share of reviewed submissions, withdrawn ones included, that you expect to accept; "
    "0.3 by default.",
)
venue = click.argument("venue", metavar="VENUE")
host = click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen.")
port = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most processes to work at once. By default one for each core, up to 8.",
)
extent = click.option(
    "--whole/--part",
    "is_whole",
    default=None,
    help="INPUT is all that the venue has, so the rest is removed; or it is a part, and nothing "
    "is. By default its content tells.",
)
