"""Do the analysis's intervals cover, and its tests keep their level?

PYTHONPATH=tests python benchmarks/analysis_validity.py coverage|null|crossings [--runs N]
PYTHONPATH=tests python benchmarks/analysis_validity.py bias EXPORT... [--runs N]

`bias` simulates decisions over an export's real ratings. The others simulate whole venues.
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from scipy import stats
from support.simulated_scores import simulate
from support.validity import (
    acceptance_gaps,
    cycle_of,
    effects,
    null_p_values,
    with_simulated_decisions,
)

from chairside.analytics.studies import bias, outcomes
from chairside.analytics.studies.results import LEVEL
from chairside.workers.loading import load_venue

WORLDS = {
    "learning alone": {"learning": 0.25},
    "influence alone": {"influence": 0.2},
    "both": {"influence": 0.2, "learning": 0.25},
    "learning, sticky": {"learning": 0.25, "sticky": 0.6},
    "both, sticky, unequal tracks": {
        "influence": 0.2,
        "learning": 0.1,
        "sticky": 0.6,
        "tracks": 4,
        "track_spread": 0.3,
    },
}
NULL_WORLDS = {
    "60 papers": {"papers": 60, "panel": 3},
    "400 papers, sticky": {"papers": 400, "sticky": 0.7, "leniency": 0.6},
}
runs = click.option("--runs", default=100, show_default=True)


@click.group(help=__doc__)
def main():
    pass


@main.command()
@runs
def coverage(runs):
    """How often causal_effect's interval holds the planted influence."""
    print(
        "| World | Planted | Plain | Instrumented | Estimated in | Covered |\n" + "|---" * 6 + "|"
    )
    for name, world in WORLDS.items():
        plain, caused = zip(*effects(runs, papers=2000, **world), strict=True)
        caused, planted = [each for each in caused if each], world.get("influence", 0)
        covered = np.mean([each.low <= planted <= each.high for each in caused])
        means = (np.mean([each.value for each in group]) for group in (plain, caused))
        shown = " | ".join(f"{mean:.3f}" for mean in means)
        print(f"| {name} | {planted} | {shown} | {len(caused)} of {runs} | {covered:.0%} |")


@main.command()
@runs
def null(runs):
    """How often each study's tests fire, before correction, when there is nothing to find."""
    for name, world in NULL_WORLDS.items():
        fired = {k: np.array(p) <= LEVEL for k, p in null_p_values(runs, **world).items()}
        by_study = defaultdict(list)
        for (study, _), hits in fired.items():
            by_study[study].extend(hits)
        print(name)
        for study, hits in by_study.items():
            print(f"  {study}: {np.mean(hits):.1%} of {len(hits)} tests")
        excess = {k: stats.binom.sf(v.sum() - 1, len(v), LEVEL) for k, v in fired.items()}
        worst = min(excess, key=excess.get)
        print(
            f"  worst of {len(fired)} tests: {worst[1]}, {fired[worst].sum()} of "
            f"{len(fired[worst])} (chance of as many: {excess[worst]:.3f})"
        )


@main.command()
@runs
def crossings(runs):
    """The replay without peers, against the same venue simulated without influence."""
    found, world = [], {"papers": 2000, "reluctance": 0.8, "whim": 0.2}
    for seed in range(runs):
        real = cycle_of(simulate(seed, **world, influence=0.25).venue)
        figures = outcomes.study_crossings(real).figures
        blind, line = cycle_of(simulate(seed, **world).venue).papers, real.thresholds.line
        was, now = (blind[when].map(line.is_reached_by) for when in ("before", "score"))
        truth, replay = (now & ~was).sum(), figures["up_without_peers"]
        found.append([figures["up"], truth, replay.value, replay.low <= truth <= replay.high])
    observed, truth, replayed, covered = np.mean(found, axis=0)
    print(f"Upwards: {observed:.0f} observed, {truth:.0f} truly without influence")
    print(f"Replayed: {replayed:.0f}; its interval covered the truth in {covered:.0%} of runs")


@main.command("bias")
@click.argument("exports", nargs=-1, required=True, type=Path)
@runs
def planted_bias(exports, runs):
    """Whether planted gaps between groups and between area chairs are found, and no others."""
    print(
        "| Ratings of | Figure | True | Estimated | Covered | Called clear |\n" + "|---" * 6 + "|"
    )
    for export in exports:
        real, found = load_venue([export], None)[0], defaultdict(list)
        for seed in range(runs):
            venue, groups, truth = with_simulated_decisions(real, seed, penalty=0.3)
            for name, gap in acceptance_gaps(venue, groups).items():
                found[f"Group, {name}"].append((truth[name], gap, gap.is_clear))
            for name, spread in (("alike", 0), ("different", 0.4)):
                venue, _, truth = with_simulated_decisions(real, seed, chairs_spread=spread)
                result = bias.study_area_chairs(cycle_of(venue))
                gap = result.figures["area_chairs"]
                is_clear = gap.low > 0 or bool(result.listings[0].rows)
                found[f"Area chairs, {name}"].append((truth["chairs"], gap, is_clear))
        for name, own in found.items():
            rows = [
                (true, gap.value, gap.low <= true <= gap.high, clear) for true, gap, clear in own
            ]
            means = " | ".join(f"{mean:.1%}" for mean in np.mean(rows, axis=0))
            print(f"| {export.parent.name} | {name} | {means} |")


if __name__ == "__main__":
    main()
