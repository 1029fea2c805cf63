"""HabNet against the deep baselines of its paper, all trained and measured alike.

    python benchmarks/rivals.py ../shared/data/venues/iclr201*

Each network is trained once for each learning rate, and its best run on dev is measured. Repeating
the command goes on from the checkpoints in CHAIRSIDE_HOME/training; delete them if you change a
network's code.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from rival_models.contest import NAMES, Contest, Run

from chairside.cli import common
from chairside.cli import models as model_commands
from chairside.cli.common import progress_bars
from chairside.core.config import VenueConfig
from chairside.core.errors import ChairsideError
from chairside.core.records import Decision
from chairside.core.scales import Scale
from chairside.core.venue import Paper
from chairside.model import metrics
from chairside.model.devices import choose_device
from chairside.model.evaluation.habnet import (
    Splits,
    SystemPredictions,
    comparison_tables,
    ratings_of,
    run_model,
)
from chairside.model.habnet.predictor import load_predictor
from chairside.model.metrics import MetricTable, by_paper
from chairside.model.training.corpus import PastVenue, TrainingPaper, papers_of, stable_random
from chairside.model.training.habnet_loop import TrainingData
from chairside.model.training.habnet_recipes import MINILM, NetworkRecipe
from chairside.workers.loading import workspace


def with_decisions_as_ratings(past: PastVenue, all_accepted: bool) -> PastVenue:
    """For a corpus without ratings, each review learns its paper's decision."""

    def relabelled(paper: Paper) -> Paper:
        decision = paper.decision
        if all_accepted:
            decision = Decision(id=paper.id, submission_id=paper.id, label="Accept", accepted=True)
        rating = float(decision.accepted) if decision and decision.accepted is not None else None
        threads = tuple(replace(t, review=replace(t.review, rating=rating)) for t in paper.threads)
        return replace(paper, scale=Scale((0.0, 1.0)), threads=threads, decision=decision)

    papers = tuple(map(relabelled, past.venue.papers))
    return replace(past, venue=replace(past.venue, papers=papers))


def splits_of(venues: Sequence[PastVenue], material: TrainingData, split: str) -> Splits:
    measured = papers_of(venues, split)
    if (
        len({(paper.scale.values, paper.scale.direction) for paper in (*material.dev, *measured)})
        > 1
    ):
        raise ChairsideError("The venues rate on different scales. Give those of one scale.")
    if not measured:
        raise ChairsideError(f"The {split} split has no rated review in English. Add venues.")
    return Splits(material.train, material.dev, measured)


def choices(runs: Sequence[Run], papers: int) -> MetricTable:
    rows = {run.name: {"CPU minutes": 0.0} for run in runs}
    for run in runs:
        rows[run.name]["CPU minutes"] += run.cpu_seconds / 60
        by_epoch = ", ".join(f"{value:.3f}" for value in run.dev_spearman)
        rows[run.name][f"Learning rate {run.learning_rate:g}"] = by_epoch
    return MetricTable(f"Dev Spearman after each epoch, trained on {papers:,} papers", rows)


def gaps(
    papers: Sequence[TrainingPaper], systems: Mapping[str, SystemPredictions]
) -> Iterator[MetricTable]:
    """Drawing the same papers for two systems shows gaps that their own intervals would hide."""
    (first, reference), *others = systems.items()
    owners = [index for index, paper in enumerate(papers) for _ in paper.reviews]
    decided = [index for index, paper in enumerate(papers) if paper.accepted is not None]
    outcomes = [papers[index].accepted for index in decided]

    def gap(groups, metric, truth, own, theirs):
        return by_paper(groups, lambda t, a, b: metric(t, a) - metric(t, b), truth, own, theirs)

    rows = {name: {} for name, _ in others}
    for name, system in others:
        if system.ratings:
            expected = system.ratings.expected, reference.ratings.expected
            rows[name]["Spearman"] = gap(owners, metrics.spearman, ratings_of(papers), *expected)
        verdicts = (np.asarray(each.acceptance)[decided] > 0.5 for each in (system, reference))
        rows[name]["Decision accuracy"] = gap(decided, metrics.accuracy, outcomes, *verdicts)
    if rows:
        yield MetricTable(f"Each less {first}, on the same papers", rows)


@click.command(help=__doc__)
@model_commands.venues_argument
@click.option("--epochs", type=click.IntRange(1), default=3, show_default=True)
@click.option(
    "--papers", type=click.IntRange(1), metavar="N", help="Train on a sample, to save time."
)
@click.option(
    "--learning-rate",
    "rates",
    type=click.FloatRange(0, 1, min_open=True),
    multiple=True,
    default=(0.002, 0.006),
    show_default=True,
    metavar="R",
    help="Repeat it for each one to try.",
)
@click.option(
    "--system",
    "names",
    multiple=True,
    default=NAMES,
    metavar="NAME|PATH",
    help=f"Repeat it to choose among {', '.join(NAMES)} and trained models. Gaps are to the first.",
)
@click.option("--vectors", default=MINILM, metavar="FILE|NAME|DIR", help="As in `train text`.")
@click.option("--encoder", default=MINILM, metavar="NAME|DIR", help="For the BERT baseline.")
@click.option("--layers", type=click.IntRange(1), metavar="N", help="Its lower half by default.")
@click.option(
    "--accepted",
    type=common.PATH,
    multiple=True,
    metavar="VENUE",
    help="Add accepted papers without ratings, like PeerRead's NIPS. Measures decisions only.",
)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@model_commands.json_option
@model_commands.device_option
def main(json_path: Path | None, **given: object) -> None:
    try:
        model_commands.show_tables(compare(**given), json_path)
    except ChairsideError as error:
        raise click.UsageError(str(error)) from error


def compare(paths, accepted, names, rates, papers, encoder, layers, split, device, **settings):
    device = device or "auto"
    readers = {name: load_predictor(name, device) for name in names if name not in NAMES}
    with progress_bars() as progress:
        venues = model_commands.load_venues(paths, VenueConfig(), progress)
        if accepted:
            unrated = model_commands.load_venues(accepted, VenueConfig(), progress)
            venues = [with_decisions_as_ratings(past, False) for past in venues]
            venues += [with_decisions_as_ratings(past, True) for past in unrated]
        material = TrainingData.of(venues)
        splits = splits_of(venues, material, split)
        train = sorted(material.train, key=lambda paper: stable_random(f"sample {paper.id}"))[
            :papers
        ]
        contest = Contest(
            material,
            train,
            NetworkRecipe(**settings),
            encoder,
            layers,
            choose_device(device),
            workspace(),
            progress,
        )
        # Rate by rate, so that an interrupted contest has given each network the same tries.
        runs = [contest.run(name, rate) for rate in rates for name in names if name in NAMES]
        systems = {}
        for name in names:
            if name in readers:
                systems[name], _ = run_model(name, readers[name], splits, False, progress)
            else:
                best = max((r for r in runs if r.name == name), key=lambda r: max(r.dev_spearman))
                systems[name] = contest.system(best, splits)
    if accepted:
        systems = {name: replace(system, ratings=None) for name, system in systems.items()}
    tables = choices(runs, len(train)), *comparison_tables(splits.measured, systems, split)
    return [table for table in (*tables, *gaps(splits.measured, systems)) if table.rows]


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A recurrent network's vanishing gradients are slow otherwise.
    main()
