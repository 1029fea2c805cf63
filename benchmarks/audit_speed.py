"""Times the whole audit on growing parts of real venues, to show that its cost is linear."""

import gc
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click

import chairside
from chairside.core.db.database import batches
from chairside.core.venue import Venue
from chairside.model.audit.similarity import compare, index_of, keys_of
from chairside.model.audit.wording import check_wording
from chairside.workers.pipeline import audit_lexicon

PER_REVIEWS = 20_000
SUBMISSIONS_AT_ONCE = 250


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--submissions", type=int, help="Take only the first so many of each venue.")
def main(folders: tuple[Path, ...], submissions: int | None) -> None:
    click.echo(f"Venue, reviews, and CPU seconds for {PER_REVIEWS:,}: wording, index, comparison")
    for folder in folders:
        whole = chairside.load(folder / "notes.jsonl.gz")
        # Otherwise one collection of the whole venue may fall into any of the timings.
        gc.freeze()
        chosen = whole.papers[:submissions]
        # Patterns are compiled on first use, which is no cost of each review.
        _time(replace(whole, papers=chosen[1::4]))
        for step in (4, 1):
            venue = replace(whole, papers=chosen[::step])
            reviews = sum(1 for _ in venue.threads())
            seconds = (f"{taken * PER_REVIEWS / reviews:.1f}" for taken in _time(venue))
            click.echo(f"{folder.name}, {reviews:,}: {', '.join(seconds)}")


def _time(venue: Venue) -> list[float]:
    """In processor time, which other work on the machine disturbs least."""
    times = [time.process_time()]
    for paper in venue.papers:
        for thread in paper.threads:
            check_wording(paper, thread)
    times.append(time.process_time())
    index = index_of(venue.papers, {p.id: keys_of(p, audit_lexicon()) for p in venue.papers})
    times.append(time.process_time())
    for papers in batches(venue.papers, SUBMISSIONS_AT_ONCE):
        compare(papers, index, audit_lexicon())
    times.append(time.process_time())
    return [end - start for start, end in pairwise(times)]


if __name__ == "__main__":
    main()
