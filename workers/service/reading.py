"""The jobs that bring a venue in: polling OpenReview, and turning its events into records."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.errors import TryLaterError
from ...core.records import VenueFacts
from ...core.store import jobs
from ...core.store.database import batches
from ...core.store.jobs import Claim, JobKind
from ...core.store.records import replace_records
from ...core.store.shelves import Shelf
from ...core.store.venues import load_setup, save_venue
from ...plugin.forms.form import Form
from ...plugin.forms.questions import Question
from ...plugin.forms.scale import read_scale
from ...plugin.openreview import ledger
from ...plugin.openreview.names import CONNECTED
from ...plugin.openreview.poller import POSITION, Poller, venue_form
from .context import Context

# However many hints arrive, polls stay this far apart, and so within the rate limit.
_BETWEEN_POLLS = timedelta(seconds=2)
# SQLite has one writer, and the receiver must not wait long for its turn.
_FORUMS_A_TRANSACTION = 5


@dataclass(frozen=True, slots=True)
class Unread:
    """What could not be read in one submission's thread."""

    problems: tuple[str, ...]


UNREAD = Shelf("unread", Unread)


def poll(context: Context, claim: Claim) -> None:
    with context.store.reading() as connection:
        names = CONNECTED.get(connection, claim.venue)
        position = POSITION.get(connection, claim.venue)
    if names is None:
        return
    last = position.polled_at if position else None
    if last and last + _BETWEEN_POLLS > datetime.now(UTC):
        raise TryLaterError("The last poll has only just finished.", last + _BETWEEN_POLLS)
    with context.openreview() as client:
        for _ in Poller(client, context.store, names, context.pseudonyms).poll():
            if context.stopping.is_set():
                raise TryLaterError("The worker is stopping.", datetime.now(UTC))


def read_events(context: Context, claim: Claim) -> None:
    venue, store = claim.venue, context.store
    with store.reading() as connection:
        facts, config = load_setup(connection, venue)
        form = venue_form(connection, venue, config)
        forums = ledger.load_forums(connection, venue, claim.subjects)
        # The other subjects are the notes of partial edits, which name no forum.
        strays = set(claim.subjects) - {forum.id for forum in forums}
        homes = ledger.forums_of(connection, venue, strays) if strays else set()
        known = _facts(connection, venue, facts, config, form)
    if homes or known != facts:
        with store.writing() as connection:
            if jobs.held(connection, claim):
                jobs.mark(connection, venue, JobKind.READ, homes)
                save_venue(connection, venue, known)
    for batch in batches(forums, _FORUMS_A_TRANSACTION):
        exports = {f.id: ledger.read_forum(f, config, form, context.pseudonyms) for f in batch}
        with store.writing() as connection:
            held = jobs.finish(connection, claim, list(exports))
            records = [record for id in held for record in exports[id].records]
            times = {forum.id: forum.times for forum in batch if forum.id in held}
            replace_records(connection, venue, records, times)
            unread = {id: Unread(tuple(map(str, p))) for id in held if (p := exports[id].problems)}
            UNREAD.remove(connection, venue, held)
            UNREAD.put_many(connection, venue, unread)


def _facts(
    connection: Connection, venue: str, facts: VenueFacts, config: VenueConfig, form: Form | None
) -> VenueFacts:
    """Without a form or a chair's word, the scale is inferred whenever the venue is fitted."""
    if names := CONNECTED.get(connection, venue):
        facts = replace(facts, name=names.title)
    if form and form.scale and not form.scale.provisional:
        return form.facts(facts.name)
    if config.form.scale or config.form.words:
        rating = Question("rating", "rating", Counter(list(config.form.words)))
        return replace(facts, scale=read_scale([rating], config.form.words, config.form))
    return facts
