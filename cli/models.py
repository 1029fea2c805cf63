"""`chairside train` and `evaluate`, and their subcommands for the text model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from ..core.config import load_config
from ..core.settings import Device, load_settings
from ..model.training.habnet_recipes import RECIPES
from ..workers.output_folder import staged_output
from . import common, rebuttal_models
from .common import console, progress_bars

if TYPE_CHECKING:
    from ..model.habnet.predictor import TextPredictor


@click.group()
def train_command() -> None:
    """Train models on past venues."""


for trainer in rebuttal_models.TRAIN:
    train_command.add_command(trainer)


@train_command.command("text")
@rebuttal_models.venues_argument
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
@rebuttal_models.device_option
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
        venues = rebuttal_models.load_venues(paths, load_config(config), progress)
        model = train_text_model(venues, chosen, on, workspace(), progress, earlier)
        model.save(stage)
    console.print(f"Wrote {out}. Dev Spearman: {model.manifest.training['dev_spearman']:.3f}")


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
@rebuttal_models.venues_argument
@models
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--baselines", is_flag=True, help="Also train and measure the simple models.")
@click.option("--insights", is_flag=True, help="Also the attended words, errors and faithfulness.")
@click.option("--float32", is_flag=True, help="Run a transformer in full precision.")
@rebuttal_models.json_option
@rebuttal_models.device_option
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

    readers = _load_readers(models, device, exact=float32)
    with progress_bars() as progress:
        venues = rebuttal_models.load_venues(paths, load_config(config), progress)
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
    rebuttal_models.show_tables(tables, json_path)


@evaluate_command.command("venue")
@rebuttal_models.venues_argument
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
@rebuttal_models.json_option
@rebuttal_models.device_option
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
            rebuttal_models.load_venues(given, choices, progress) for given in (paths, ridge_on)
        )
        tables = list(measure_venues(venues, readers, split, others, progress))
    rebuttal_models.show_tables(tables, json_path)


def _load_readers(
    names: Sequence[str], device: Device | None, exact: bool = False
) -> dict[str, "TextPredictor"]:
    from ..model.habnet.predictor import load_predictor
    from ..workers.loading import workspace

    on = device or load_settings().device
    return {name: load_predictor(name, on, exact=exact, vector_cache=workspace()) for name in names}
