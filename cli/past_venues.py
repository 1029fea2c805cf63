"""What `train` and `evaluate` share: past venues as arguments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..core.config import VenueConfig
from ..core.progress import Progress
from . import options
from .console import console, describe

if TYPE_CHECKING:
    from ..model.corpus import PastVenue

venues = click.argument("paths", metavar="VENUE...", nargs=-1, required=True, type=options.PATH)
device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), help="auto by default."
)


def load(paths: Sequence[Path], config: VenueConfig, progress: Progress) -> list["PastVenue"]:
    from ..workers.training import load_past_venues

    loaded = load_past_venues(paths, config, progress)
    for past, export in loaded:
        console.print(past.name, style="bold")
        describe(export)
    return [past for past, _ in loaded]
