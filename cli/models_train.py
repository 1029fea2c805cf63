"""`chairside train`."""

from pathlib import Path
from typing import Any

import click

from ..core.config import load_config
from ..core.settings import Device, load_settings
from ..model.training.habnet_recipes import RECIPES
from ..workers.output_folder_staging import staged_output
from . import common, rebuttal_models, rebuttal_models_past_venues
from .common_console import console, progress_bars


@click.group()
def train_command() -> None:
    """Train models on past venues."""


for trainer in rebuttal_models.TRAIN:
    train_command.add_command(trainer)


@train_command.command("text")
@rebuttal_models_past_venues.venues_argument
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
@rebuttal_models_past_venues.device_option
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
    from ..model.habnet.torch_model_text_model import load_text_model
    from ..model.training.habnet import train_text_model
    from ..workers.loading_past_venues import workspace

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
        venues = rebuttal_models_past_venues.load_venues(paths, load_config(config), progress)
        model = train_text_model(venues, chosen, on, workspace(), progress, earlier)
        model.save(stage)
    console.print(f"Wrote {out}. Dev Spearman: {model.manifest.training['dev_spearman']:.3f}")
