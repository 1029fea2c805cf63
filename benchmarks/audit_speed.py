"""Times the whole audit on growing parts of real venues, to show that its cost is linear."""

import time
from dataclasses import replace
from pathlib import Path

import click

import chairside
from chairside.core.venue import Venue
from chairside.model.audit.wording.checks import find_remarks
from chairside.workers.pipeline import audit_lexicon, compare_reviews

PER_REVIEWS = 20_000


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    audit_lexicon()
    click.echo(f"Venue, reviews, and seconds for {PER_REVIEWS:,} reviews: wording, likeness")
    for folder in folders:
        whole = chairside.load(folder / "notes.jsonl.gz")
        for step in (4, 1):
            venue = replace(whole, dossiers=whole.dossiers[::step])
            reviews = sum(1 for _ in venue.threads())
            seconds = (f"{taken * PER_REVIEWS / reviews:.1f}" for taken in _time(venue))
            click.echo(f"{folder.name}, {reviews:,}: {', '.join(seconds)}")


def _time(venue: Venue) -> tuple[float, float]:
    """In processor time, which other work on the machine disturbs least."""
    start = time.process_time()
    for dossier in venue.dossiers:
        for thread in dossier.threads:
            find_remarks(dossier, thread)
    middle = time.process_time()
    compare_reviews(venue)
    return middle - start, time.process_time() - middle


if __name__ == "__main__":
    main()
