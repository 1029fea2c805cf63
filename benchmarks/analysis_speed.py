"""How long the analysis takes.

PYTHONPATH=tests python benchmarks/analysis_speed.py studies NOTES [--before FILE]
PYTHONPATH=tests python benchmarks/analysis_speed.py calibration
"""

import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import click
from support.simulated_scores import simulate

from chairside.analytics.triage.reviewer_bias import fit_reviewer_bias
from chairside.workers.analysis_folder import write_analysis
from chairside.workers.loading import load_venue


@contextmanager
def measured(name):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU; peak of the process {megabytes:,.0f} MB")


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("notes", type=Path)
@click.option("--before", type=Path)
def studies(notes, before):
    """All studies and their files, once the predictions exist."""
    from chairside.workers.one_shot import assess_venue

    venue, _ = load_venue([notes], before)
    with measured("Predictions"):
        reports = list(assess_venue(venue))
    with tempfile.TemporaryDirectory() as folder, measured("Studies"):
        write_analysis(venue, reports, Path(folder))


@main.command()
def calibration():
    """80,000 simulated reviews by 20,000 reviewers."""
    venue = simulate(papers=20_000, panel=4, load=4).venue
    with measured("Calibration"):
        fit_reviewer_bias(venue)


if __name__ == "__main__":
    main()
