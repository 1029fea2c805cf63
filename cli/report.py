"""`chairside report`, which writes a folder of reports."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..analytics.triage.ranking import Urgency, count_reasons, tier
from ..core.acceptance import check_tracks, read_quota
from ..core.config import load_config
from ..core.errors import InputError
from ..core.report import FlagKind, QueueEntry
from ..core.venue import Venue
from ..workers.loading import load_venue, read_now
from ..workers.pool import WorkerPool, reduce_garbage_collection
from ..workers.static_site import make_reports
from . import common
from .common import console, describe, progress_bars

# With this much input, the processes may as well start while it is being read.
_BYTES_WORTH_A_POOL = 5_000_000


@click.command("report")
@common.inputs
@common.out
@common.before
@common.assignments
@common.now
@common.model
@common.jobs
@common.accept_rate
@click.option(
    "--places",
    multiple=True,
    metavar="[TRACK=]N",
    help="How many submissions can be accepted: overall, or repeated for each track. "
    "They draw the acceptance line.",
)
@click.option(
    "--line",
    type=float,
    metavar="MEAN",
    help="The mean rating that a submission needs, if you know it. One area chair's submissions "
    "have no acceptance line without it.",
)
@common.config
@click.option(
    "--signals",
    type=common.PATH,
    metavar="FILE",
    help="A table of review_id, name, value from an outside tool, to show and filter by.",
)
@click.option(
    "--phrases",
    type=common.PATH,
    metavar="FILE",
    help="A table of submission_id (empty for all) and phrase: what you hid in the PDFs. "
    "The reports then show where reviews use them, so keep those to program chairs.",
)
def report_command(
    inputs: tuple[Path, ...],
    out: Path,
    before: Path | None,
    assignments: Path | None,
    now: str | None,
    model: str | None,
    jobs: int | None,
    accept_rate: float | None,
    places: tuple[str, ...],
    line: float | None,
    config: Path | None,
    signals: Path | None,
    phrases: Path | None,
) -> None:
    """Write the attention queue and a page for each submission.

    INPUT is a file, a folder or a zip: OpenReview notes, an export of CMT, HotCRP or EasyChair,
    PeerRead's files, or a table with a row per review.
    """
    choices = load_config(config, accept_rate)
    if places:
        choices = choices.model_copy(update={"places": read_quota(places)})
    if line is not None:
        choices = choices.model_copy(update={"line": line})
    reduce_garbage_collection()
    with progress_bars() as progress, WorkerPool(model, jobs) as pool:
        if _size(inputs) > _BYTES_WORTH_A_POOL:
            pool.start_workers()
            pool.load_models()
        venue, export = load_venue(
            inputs,
            before,
            choices,
            progress,
            signals,
            assignments=assignments,
            now=read_now(now),
            phrases=phrases,
        )
        check_tracks(choices.places, {paper.submission.track for paper in venue.papers})
        _check_line(venue)
        describe(export)
        ranked = make_reports(pool, venue, export, out, progress)
    announce(ranked, out)


def _check_line(venue: Venue) -> None:
    """Refuse a given line that is on none of the venue's scales, and say if there is no line."""
    line, parts = venue.config.line, venue.by_scale()
    if line is not None and parts and not any(part.given_line for part in parts):
        cure = "Give a mean rating on that scale, or set `scale` under [form] in the config file."
        raise InputError("line", f"{line:g} is outside the scale {venue.scale}", cure)
    if venue.config.partial and line is None:
        console.print(
            "These submissions are only a part of the venue, so there is no acceptance line. "
            "If you know the mean rating that is needed, give it with --line."
        )


def _size(inputs: Sequence[Path]) -> int:
    files = (file for path in inputs for file in (path, *path.glob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files)


def announce(ranked: Sequence[QueueEntry], out: Path) -> None:
    """Print a summary of the queue, and which file to open."""
    reviews = counted(sum(entry.reviews for entry in ranked), "review")
    urgent = sum(tier(entry) is Urgency.FIRST for entry in ranked)
    advice = f"Look first at {urgent:,}." if urgent else "None is urgent."
    click.echo(f"{counted(len(ranked), 'submission')}, {reviews}. {advice}")
    counts = count_reasons(ranked)
    for kind in FlagKind:
        if lines := [f"{n:>8,}  {one.label}" for one, n in counts.items() if one.kind is kind]:
            click.echo("\n".join([f"{kind.label}:", *lines]))
    click.echo(f"Open {out / 'index.html'}")
