"""Messages and progress bars. Both go to standard error, which leaves the output to results."""

from collections.abc import Iterator
from contextlib import contextmanager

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

# Messages quote users' text, which must not be read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal, and a line for each stage in a log."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    with Bars(*columns, console=console, disable=not console.is_terminal, transient=True) as bars:

        def start(description: str, total: int | None) -> Advance:
            if not console.is_terminal:
                console.print(f"{description}...")
            for finished in bars.tasks:
                bars.update(finished.id, visible=finished.total is not None)
            task = bars.add_task(description, total=total)
            return lambda done: bars.advance(task, done)

        yield start


def describe(export: Export) -> None:
    """Says what the reader chose, and what it could not read."""
    for notice in export.notices:
        console.print(notice)
    if export.problems:
        console.print(f"Could not be read in full: {len(export.problems):,}", style="yellow")
    for problem in export.problems[:_PROBLEMS_SHOWN]:
        console.print(f"  {problem}")
    if len(export.problems) > _PROBLEMS_SHOWN:
        console.print(f"  and {len(export.problems) - _PROBLEMS_SHOWN:,} more")
