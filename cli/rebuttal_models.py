"""The rebuttal model's subcommands of `train` and `evaluate`, and their shared arguments."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import click
import rich.table
from pydantic_core import to_json
from rich.console import Console

from ..core.config import VenueConfig, load_config
from ..core.errors import InputError
from ..core.progress_callback import Progress
from ..core.settings import load_settings
from ..model.model_folders import copy_text_model, has_text_model, text_folder
from ..workers.output_folder import staged_output
from . import common
from .common import console, describe, progress_bars

if TYPE_CHECKING:
    from ..model.metrics import Cell, MetricTable
    from ..model.models import Models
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
    from ..workers.loading import load_past_venues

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


_CLASSIFIERS = ("logistic", "forest", "tree", "svm", "gaussian-process")
_OUTPUT = "rebuttal-model"

_venue = click.argument("path", metavar="VENUE", type=common.PATH)
_labels = click.option(
    "--labels", required=True, type=common.PATH, metavar="DIR", help="The labelled sentences."
)


def _models(name: str | None) -> "Models":
    from ..model.models import Models

    settings = load_settings()
    return Models(name or settings.model, settings.device)


def _keep_text_model(models: "Models", stage: Path, out: Path) -> None:
    """A forecaster must go on getting the readings that it was trained with."""
    if not has_text_model(out):
        copy_text_model(models.name, stage)
    elif text_folder(models.name).resolve() != out.resolve():
        console.print(
            f"{out} has a text model of its own, which reports will use in place of {models.name}. "
            f"To train with it, give --model {out}.",
            style="yellow",
        )


def _warn_of_known_outcomes(models: "Models", venues: Sequence["PastVenue"]) -> None:
    from ..model.training.rebuttal import has_learnt_outcomes

    for past in venues:
        if has_learnt_outcomes(models, past):
            console.print(
                f"The text model {models.name} was trained on {past.name}, so its text ratings "
                "are left out there. To include them, give --model one trained without it.",
                style="yellow",
            )


@click.command("rebuttal")
@venues_argument
@common.out
@common.model
@click.option("--from-scratch", is_flag=True, help="Don't start from the model's own forecaster.")
@common.config
def train_rebuttal(
    paths: tuple[Path, ...], out: Path, model: str | None, from_scratch: bool, config: Path | None
) -> None:
    """Refit the score forecaster on your own past rebuttals, for use with --model DIR.

    Each VENUE is a folder with an export and a file named "before", or a table with a column
    rating_before. A little history moves the forecaster a little, and much history a lot.
    """
    from ..model.training.rebuttal import train_forecaster

    models = _models(model)
    with staged_output(out, _OUTPUT) as stage, progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        _warn_of_known_outcomes(models, venues)
        forecaster = train_forecaster(venues, models, from_scratch, progress)
        replace(models.rebuttal, forecaster=forecaster).save(stage)
        _keep_text_model(models, stage, out)
    console.print(f"Wrote {out}, from {sum(forecaster.training['reviews'].values()):,} reviews.")


@click.command("scorers")
@venues_argument
@_labels
@common.out
@common.model
@common.config
def train_scorers(
    paths: tuple[Path, ...], labels: Path, out: Path, model: str | None, config: Path | None
) -> None:
    """Train the sentence scorers and the weakness types, with word vectors from each VENUE."""
    from ..model.training import rebuttal

    models = _models(model)
    with staged_output(out, _OUTPUT) as stage, progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        rebuttal.train_scorers(venues, labels, models, progress).save(stage)
        _keep_text_model(models, stage, out)
    console.print(f"Wrote {out}. Its forecaster reads these scores: run `train rebuttal` next.")


@click.command("rebuttal")
@_venue
@click.option(
    "--train-on",
    multiple=True,
    type=common.PATH,
    metavar="VENUE",
    help="Measure a forecaster trained on this venue alone. Repeat it for more.",
)
@common.model
@json_option
@common.config
def evaluate_rebuttal(
    path: Path,
    train_on: tuple[Path, ...],
    model: str | None,
    json_path: Path | None,
    config: Path | None,
) -> None:
    """Measure the score forecaster: as it is, refitted in 10 folds, and against Gao et al."""
    from ..model.evaluation.rebuttal import measure_forecaster

    models = _models(model)
    with progress_bars() as progress:
        past, *others = load_venues([path, *train_on], load_config(config), progress)
        _warn_of_known_outcomes(models, [past, *others])
        tables = list(measure_forecaster(past, others, models, progress))
    show_tables(tables, json_path)


@click.command("protocol")
@_venue
@click.option(
    "--classifier", type=click.Choice(_CLASSIFIERS), default="logistic", show_default=True
)
@click.option("--repeats", type=click.IntRange(1), default=10, show_default=True)
@common.model
@json_option
@common.config
def evaluate_protocol(
    path: Path,
    classifier: str,
    repeats: int,
    model: str | None,
    json_path: Path | None,
    config: Path | None,
) -> None:
    """Repeat the score-update experiment of Gao et al., and print their tables."""
    from ..model.evaluation.rebuttal import measure_protocol

    with progress_bars() as progress:
        (past,) = load_venues([path], load_config(config), progress)
        tables = list(
            measure_protocol(past, _models(model).rebuttal, classifier, repeats, progress)
        )
    show_tables(tables, json_path)


@click.command("scorers")
@click.argument("paths", metavar="[VENUE]...", nargs=-1, type=common.PATH)
@_labels
@common.model
@json_option
@common.config
def evaluate_scorers(
    paths: tuple[Path, ...],
    labels: Path,
    model: str | None,
    json_path: Path | None,
    config: Path | None,
) -> None:
    """Measure the sentence models and coverage, and list each VENUE's extreme sentences."""
    from ..model.evaluation.rebuttal import measure_scorers

    with progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        tables = list(measure_scorers(labels, venues, _models(model).rebuttal, progress))
    show_tables(tables, json_path)


TRAIN = (train_rebuttal, train_scorers)
EVALUATE = (evaluate_rebuttal, evaluate_protocol, evaluate_scorers)
