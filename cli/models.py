"""`chairside evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from ..core.config import load_config
from ..core.settings import Device, load_settings
from . import common, rebuttal_models, rebuttal_models_past_venues
from .common_console import progress_bars

if TYPE_CHECKING:
    from ..model.habnet.predictor import TextPredictor


models = click.option(
    "--model",
    "models",
    multiple=True,
    default=["fast"],
    metavar="NAME|PATH",
    help="fast (the default) or a trained model's folder. Repeat it to compare.",
)


@click.group()
def evaluate_command() -> None:
    """Measure models on past venues. Intervals are 95%, from drawing whole papers."""


for evaluator in rebuttal_models.EVALUATE:
    evaluate_command.add_command(evaluator)


@evaluate_command.command("text")
@rebuttal_models_past_venues.venues_argument
@models
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--baselines", is_flag=True, help="Also train and measure the simple models.")
@click.option("--insights", is_flag=True, help="Also the attended words, errors and faithfulness.")
@click.option("--float32", is_flag=True, help="Run a transformer in full precision.")
@rebuttal_models_past_venues.json_option
@rebuttal_models_past_venues.device_option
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
    from ..model.evaluation.habnet_benchmark import benchmark

    readers = _load_readers(models, device, exact=float32)
    with progress_bars() as progress:
        venues = rebuttal_models_past_venues.load_venues(paths, load_config(config), progress)
        tables = list(
            benchmark(
                venues,
                readers,
                split,
                with_baselines=baselines,
                with_insights=insights,
                progress=progress,
            )
        )
    rebuttal_models_past_venues.show_tables(tables, json_path)


@evaluate_command.command("venue")
@rebuttal_models_past_venues.venues_argument
@models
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
@rebuttal_models_past_venues.json_option
@rebuttal_models_past_venues.device_option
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

    readers, choices = _load_readers(models, device), load_config(config)
    if accept_rate:
        choices = choices.model_copy(update={"accept_rate": accept_rate})
    with progress_bars() as progress:
        venues, others = (
            rebuttal_models_past_venues.load_venues(given, choices, progress)
            for given in (paths, ridge_on)
        )
        tables = list(measure_venues(venues, readers, split, others, progress))
    rebuttal_models_past_venues.show_tables(tables, json_path)


def _load_readers(
    names: Sequence[str], device: Device | None, exact: bool = False
) -> dict[str, "TextPredictor"]:
    from ..model.habnet.predictor import load_predictor
    from ..workers.loading_past_venues import workspace

    on = device or load_settings().device
    return {name: load_predictor(name, on, exact=exact, vector_cache=workspace()) for name in names}
