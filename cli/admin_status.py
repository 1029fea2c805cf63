from collections.abc import Iterator, Sequence

import click

from ..analytics.phrasing import counted
from ..core.codec import encode
from ..core.db.jobs import Failure
from ..workers.admin_status import VenueStatus, read_status
from .admin_installation import installation

_LINES_SHOWN = 10


@click.command("status")
@click.argument("venue", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print it all as one JSON object.")
def status_command(venue: str | None, as_json: bool) -> None:
    """Show what the service holds, has still to do, and has set aside."""
    with installation(venue) as context, context.store.reading() as connection:
        status = read_status(connection, venue)
    if as_json:
        click.echo(encode(status).decode())
        return
    for pause in status.pauses:
        click.echo(str(pause))
    if not status.venues:
        click.echo("There are no venues yet. See `chairside venue connect` and `chairside import`.")
    for name, one in status.venues.items():
        click.echo("\n  ".join([name, *_lines(one)]))


def _lines(venue: VenueStatus) -> Iterator[str]:
    held = {
        "submission": venue.submissions,
        "review": venue.reviews,
        "report": venue.reports,
        "chair": venue.chairs,
    }
    yield ", ".join(counted(count, noun) for noun, count in held.items())
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in venue.pending_by_kind.items())
    yield f"Pending: {kinds or 'nothing'}"
    if venue.connected:
        polled = f"{venue.polled_at:%Y-%m-%d %H:%M:%S} UTC" if venue.polled_at else "not yet"
        posting = "on" if venue.posting else "off"
        yield f"Polled: {polled}. Posting is {posting}; {counted(venue.posted, 'note')} posted."
    if venue.unconfirmed:
        papers = counted(len(venue.unconfirmed), "submission")
        yield f"Kept: authors or conflicts of {papers}, which OpenReview no longer shows."
    yield from _some(list(map(_failure, venue.failures)))
    if venue.set_aside:
        yield f"Set aside: {counted(venue.set_aside, 'job')}. Once mended: `chairside retry`."
    yield from _some([f"Not read in full: {problem}" for problem in venue.problems])


def _failure(failure: Failure) -> str:
    fate = "set aside" if failure.set_aside else "to be tried again"
    job = f"{failure.kind} {failure.subject}".strip()
    return f"Failed: {job}, {fate} after {counted(failure.attempts, 'attempt')}: {failure.reason}"


def _some(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:_LINES_SHOWN]
    if len(lines) > _LINES_SHOWN:
        yield f"and {len(lines) - _LINES_SHOWN:,} more, which --json lists"
