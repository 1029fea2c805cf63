"""What `train` and `evaluate` share: past venues as arguments, and tables as results."""

from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import click
import rich.table
from pydantic_core import to_json
from rich.console import Console

from ..core.config import VenueConfig
from ..core.errors import InputError
from ..core.progress_callback import Progress
from . import common
from .common_console import console, describe

if TYPE_CHECKING:
    from ..model.metrics_figures import Cell, MetricTable
    from ..model.training.corpus import PastVenue

_UNWRAPPED = 200

venues_argument = click.argument(
    "paths", metavar="VENUE...", nargs=-1, required=True, type=common.PATH
)
device_option = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), help="auto by default."
)
json_option = click.option(
    "--json", "json_path", type=common.PATH, metavar="FILE", help="Also as JSON."
)


def load_venues(
    paths: Sequence[Path], config: VenueConfig, progress: Progress
) -> list["PastVenue"]:
    from ..workers.loading_past_venues import load_past_venues

    loaded = load_past_venues(paths, config, progress)
    for past, export in loaded:
        console.print(past.name, style="bold")
        describe(export)
    return [past for past, _ in loaded]


def show_tables(tables: Sequence["MetricTable"], json_path: Path | None) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    for table in tables:
        columns = list(dict.fromkeys(column for row in table.rows.values() for column in row))
        grid = rich.table.Table("", *columns, box=rich.box.SIMPLE_HEAD)
        for name, row in table.rows.items():
            grid.add_row(name, *(_cell(row.get(column, "")) for column in columns))
        console.print(table.title, style="bold")
        console.print(grid)
    if json_path:
        try:
            json_path.write_bytes(to_json(tables, indent=2, inf_nan_mode="null"))
        except OSError as error:
            cause = f"can't be written: {error.strerror}"
            raise InputError(json_path, cause, "Choose a file in a folder that exists.") from error


def _cell(value: "Cell") -> str:
    if isinstance(value, int | str):
        return value if isinstance(value, str) else f"{value:,}"
    if isinstance(value, float):
        return "undefined" if isnan(value) else f"{value:.3f}"
    if isnan(value.estimate):
        return "undefined"
    return f"{value.estimate:.3f} ({value.low:.3f}, {value.high:.3f})"
