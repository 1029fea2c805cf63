"""`chairside train` and `chairside evaluate`, with a subcommand for each model."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click
import rich.table
from pydantic_core import to_json
from rich.console import Console

from ..core.config import VenueConfig, load_config
from ..core.errors import InputError
from ..core.progress_callback import Progress
from ..core.settings import Device, load_settings
from ..model.model_folders import copy_text_model, has_text_model, text_folder
from ..model.training.habnet_recipes import RECIPES
from ..workers.output_folder import staged_output
from . import common
from .common import console, describe, progress_bars

if TYPE_CHECKING:
    from ..model.habnet.predictor import TextPredictor
    from ..model.metrics import Cell, MetricTable
    from ..model.models import Models
    from ..model.training.corpus import PastVenue


_WIDTH_WHEN_PIPED = 200
_CLASSIFIERS = ("logistic", "forest", "tree", "svm", "gaussian-process")
_OUTPUT = "rebuttal-model"

venues_argument = click.argument(
    "paths", metavar="VENUE...", nargs=-1, required=True, type=common.PATH
)
device_option = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), help="auto by default."
)
json_option = click.option(
    "--json", "json_path", type=common.PATH, metavar="FILE", help="Also as JSON."
)
_venue = click.argument("path", metavar="VENUE", type=common.PATH)
_labels = click.option(
    "--labels", required=True, type=common.PATH, metavar="DIR", help="The labelled sentences."
)
_models_option = click.option(
    "--model",
    "models",
    multiple=True,
    default=["fast"],
    metavar="NAME|PATH",
    help="fast (the default) or a trained model's folder. Repeat it to compare.",
)


@click.group()
def train_command() -> None:
    """Train models on past venues."""


@train_command.command("text")
@venues_argument
@common.out
@click.option("--recipe", type=click.Choice(list(RECIPES)), default="fast", show_default=True)
@click.option(
    "--variant",
    type=click.Choice(["full", "v1", "v2", "v3"]),
    help="Leave out the inter-review (v1), sentence (v2) or intra-review (v3) encoder.",
)
@click.option(
    "--vectors",
    metavar="FILE|NAME|DIR",
    help="Static word vectors: a GloVe-format file, or a transformer's input table.",
)
@click.option(
    "--encoder",
    metavar="NAME|DIR",
    help="A transformer for contextual vectors: beside the static ones, or in plain instead. "
    "With --recipe tuned, the one to train.",
)
@click.option(
    "--layers",
    type=click.IntRange(1),
    metavar="N",
    help="For tuned: how many of the encoder's layers to keep. The lower half by default.",
)
@click.option(
    "--encoder-learning-rate",
    type=click.FloatRange(0, 1),
    metavar="R",
    help="For tuned: 0.0001 by default, which suits MiniLM. 0 leaves the encoder as it is.",
)
@click.option(
    "--start",
    metavar="NAME|PATH",
    help="Go on from this model, such as fast, and keep its vocabulary.",
)
@click.option("--epochs", type=click.IntRange(1), help="The most; it stops early on the dev split.")
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="R",
    help="0.002 by default. Half of that suits --start.",
)
@click.option(
    "--papers-per-venue",
    type=click.IntRange(1),
    metavar="N",
    help="Train the networks on a sample, to save time.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), help="0 by default.")
@device_option
@common.config
def train_text(
    paths: tuple[Path, ...],
    out: Path,
    recipe: str,
    start: str | None,
    device: Device | None,
    config: Path | None,
    **changes: Any,
) -> None:
    """Train a model that reads reviews, for use with --model DIR.

    Each VENUE is a file or a folder with one venue's export. A split.csv in a folder assigns
    submissions to train, dev and test; without one they are split 70/15/15. An interrupted
    run goes on from its last checkpoint when you repeat the command.
    """
    from ..model.devices import choose_device
    from ..model.habnet.torch_model import load_text_model
    from ..model.training.habnet import train_text_model
    from ..workers.loading import workspace

    chosen = RECIPES[recipe].changed(**{k: v for k, v in changes.items() if v is not None})
    if not chosen.tunes_encoder and (
        changes["layers"] or changes["encoder_learning_rate"] is not None
    ):
        raise click.UsageError("--layers and --encoder-learning-rate need --recipe tuned.")
    if start and changes["layers"]:
        raise click.UsageError("With --start the encoder keeps its layers. Leave out --layers.")
    earlier = load_text_model(start)[0] if start else None
    on = choose_device(device or load_settings().device)
    with staged_output(out, "text-model") as stage, progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        model = train_text_model(venues, chosen, on, workspace(), progress, earlier)
        model.save(stage)
    console.print(f"Wrote {out}. Dev Spearman: {model.manifest.training['dev_spearman']:.3f}")


@train_command.command("rebuttal")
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


@train_command.command("scorers")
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


@click.group()
def evaluate_command() -> None:
    """Measure models on past venues. Intervals are 95%, from drawing whole papers."""


@evaluate_command.command("text")
@venues_argument
@_models_option
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--baselines", is_flag=True, help="Also train and measure the simple models.")
@click.option("--insights", is_flag=True, help="Also the attended words, errors and faithfulness.")
@click.option("--float32", is_flag=True, help="Run a transformer in full precision.")
@json_option
@device_option
@common.config
def evaluate_text(
    paths: tuple[Path, ...],
    models: tuple[str, ...],
    split: Literal["dev", "test"],
    baselines: bool,
    insights: bool,
    float32: bool,
    json_path: Path | None,
    device: Device | None,
    config: Path | None,
) -> None:
    """Measure ratings and decisions as the HabNet paper does, pooling venues of one scale."""
    from ..model.evaluation.habnet import benchmark

    predictors = _load_predictors(models, device, exact=float32)
    with progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        tables = list(
            benchmark(
                venues,
                predictors,
                split,
                with_baselines=baselines,
                with_insights=insights,
                progress=progress,
            )
        )
    show_tables(tables, json_path)


@evaluate_command.command("venue")
@venues_argument
@_models_option
@click.option(
    "--split",
    type=click.Choice(["dev", "test", "all"]),
    default="test",
    show_default=True,
    help="Take all only for a venue that the model was not trained on.",
)
@click.option(
    "--ridge-on",
    multiple=True,
    type=common.PATH,
    metavar="VENUE",
    help="Compare with a TF-IDF ridge trained on this venue. Repeat it for more.",
)
@common.accept_rate
@json_option
@device_option
@common.config
def evaluate_venue(
    paths: tuple[Path, ...],
    models: tuple[str, ...],
    split: Literal["dev", "test", "all"],
    ridge_on: tuple[Path, ...],
    accept_rate: float | None,
    json_path: Path | None,
    device: Device | None,
    config: Path | None,
) -> None:
    """Measure what reports would show: intervals, mismatches and acceptance probabilities."""
    from ..model.evaluation.venue_fit import measure_venues

    predictors, choices = _load_predictors(models, device), load_config(config)
    if accept_rate:
        choices = choices.model_copy(update={"accept_rate": accept_rate})
    with progress_bars() as progress:
        venues, others = (load_venues(given, choices, progress) for given in (paths, ridge_on))
        tables = list(measure_venues(venues, predictors, split, others, progress))
    show_tables(tables, json_path)


@evaluate_command.command("rebuttal")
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


@evaluate_command.command("protocol")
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
    from ..model.evaluation.gao_protocol import run_protocol
    from ..model.training.rebuttal import gather_examples

    with progress_bars() as progress:
        (past,) = load_venues([path], load_config(config), progress)
        examples = gather_examples(past, _models(model).rebuttal, {}, progress)
        tables = list(run_protocol(examples, classifier, repeats, progress))
    show_tables(tables, json_path)


@evaluate_command.command("scorers")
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
    """Measure the sentence models, and list each VENUE's extreme sentences."""
    from ..model.evaluation.rebuttal import measure_scorers

    with progress_bars() as progress:
        venues = load_venues(paths, load_config(config), progress)
        tables = list(measure_scorers(labels, venues, _models(model).rebuttal, progress))
    show_tables(tables, json_path)


def load_venues(
    paths: Sequence[Path], config: VenueConfig, progress: Progress
) -> list["PastVenue"]:
    """Load each past venue, and print what was found in it."""
    from ..workers.loading import load_past_venues

    loaded = load_past_venues(paths, config, progress)
    for past, export in loaded:
        console.print(past.name, style="bold")
        describe(export)
    return [past for past, _ in loaded]


def show_tables(tables: Sequence["MetricTable"], json_path: Path | None) -> None:
    """Print the tables, and write them to `json_path` if it is given."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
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
    if isnan(value.low):
        return f"{value.estimate:.3f}"
    return f"{value.estimate:.3f} ({value.low:.3f}, {value.high:.3f})"


def _load_predictors(
    names: Sequence[str], device: Device | None, exact: bool = False
) -> dict[str, "TextPredictor"]:
    from ..model.habnet.predictor import load_predictor

    on = device or load_settings().device
    return {name: load_predictor(name, on, exact=exact) for name in names}


def _models(name: str | None) -> "Models":
    from ..model.models import Models

    settings = load_settings()
    return Models(name or settings.model, settings.device)


def _keep_text_model(models: "Models", stage: Path, out: Path) -> None:
    """Save the text model beside the forecaster, which needs the one that it was trained with."""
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
