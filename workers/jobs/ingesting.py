"""The jobs that bring a venue in: polling OpenReview, and turning its events into records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain

from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.db import jobs
from ...core.db.database import Store, batches
from ...core.db.jobs import Claim, JobKind
from ...core.db.venues import (
    load_setup,
    replace_records,
    save_venue,
    stored_config,
    stored_submission_ids,
)
from ...core.errors import TryLaterError
from ...core.records import VenueFacts
from ...plugin.importers.forms.form import Form, read_scale
from ...plugin.importers.forms.questions import Question
from ...plugin.ingest.hidden_data import scrub_events
from ...plugin.ingest.importing import merge_facts
from ...plugin.openreview import event_log
from ...plugin.openreview.event_log import Forum
from ...plugin.openreview.form_detection import (
    DETECTED_FORMS,
    DetectedForms,
    LiveReader,
    detect_forms,
)
from ...plugin.openreview.names import CONNECTED
from ...plugin.openreview.poller import POSITION, Poller, venue_form
from ...plugin.service.venue_state import UNREAD, Unread
from .context import Context

# However many hints arrive, polls stay this far apart, and so within the rate limit.
_BETWEEN_POLLS = timedelta(seconds=2)
# SQLite has one writer, and the receiver must not wait long for its turn.
_FORUMS_A_TRANSACTION = 5


def poll(context: Context, claim: Claim) -> None:
    """Fetch what has changed on OpenReview since the last poll."""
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
    """Turn the logged notes and edits of the claimed forums into records."""
    venue, store = claim.venue, context.store
    _scrub_late_events(store, claim)
    with store.reading() as connection:
        facts, config = load_setup(connection, venue)
        detected_forms = _stored_forms(connection, venue)
        form = venue_form(connection, venue, config)
        forums = event_log.load_forums(connection, venue, claim.subjects)
        # The other subjects are the notes of partial edits, which name no forum.
        strays = set(claim.subjects) - {forum.id for forum in forums}
        homes = event_log.forums_of(connection, venue, strays) if strays else set()
        known = _facts(connection, venue, facts, config, form)
        # A declared form says all that a form detection could about the reviews written on it.
        is_declared = form and form.scale and not form.scale.provisional
        needs_detection = not is_declared and detected_forms.is_outgrown(
            event_log.count_events(connection, venue)
        )
    if homes or known != facts or needs_detection:
        with store.writing() as connection:
            if jobs.held(connection, claim):
                jobs.mark(connection, venue, JobKind.READ, homes)
                if needs_detection:
                    jobs.mark(connection, venue, JobKind.DETECTED_FORMS)
                if known != facts:
                    save_venue(connection, venue, known)
    reader = LiveReader(config, context.pseudonyms, detected_forms, form)
    for batch in batches(forums, _FORUMS_A_TRANSACTION):
        _read_batch(context, claim, reader, batch)


def _scrub_late_events(store: Store, claim: Claim) -> None:
    """Scrub the events that were on their way while a question was declared confidential."""
    with store.reading() as connection:
        config = stored_config(connection, claim.venue)
    if any(form.confidential for form in (config.form, *config.tracks.values())):
        with store.writing() as connection:
            scrub_events(connection, claim.venue, config, claim.subjects)


def _read_batch(
    context: Context, claim: Claim, reader: LiveReader, forums: Sequence[Forum]
) -> None:
    venue = claim.venue
    results = {forum.id: reader.read(forum) for forum in forums}
    with context.store.writing() as connection:
        held = jobs.finish(connection, claim, list(results))
        exports = {id: results[id][0] for id in held}
        records = [record for export in exports.values() for record in export.records]
        ours = [forum for forum in forums if forum.id in held]
        replace_records(connection, venue, records, {forum.id: forum.times for forum in ours})
        event_log.forget_notes(connection, venue, [id for forum in ours for id in forum.unwanted])
        unread = {
            id: Unread(tuple(map(str, e.problems))) for id, e in exports.items() if e.problems
        }
        UNREAD.remove(connection, venue, held)
        UNREAD.put_many(connection, venue, unread)
        if any(results[id][1] for id in held):
            jobs.mark(connection, venue, JobKind.DETECTED_FORMS)
        # A detection that finished meanwhile may not have known of these forums.
        if not _stored_forms(connection, venue).reads_like(reader.detected_forms):
            jobs.mark(connection, venue, JobKind.READ, held)


def redetect_forms(context: Context, claim: Claim) -> None:
    """Work out the venue's review forms from all its notes, and read them again if they differ."""
    venue, store = claim.venue, context.store
    with store.reading() as connection:
        config, events = load_setup(connection, venue)[1], event_log.count_events(connection, venue)
        ids = sorted(event_log.all_forums(connection, venue))
        pages = (event_log.load_forums(connection, venue, page) for page in batches(ids))
        earlier = _stored_forms(connection, venue)
        detected_forms = detect_forms(
            chain.from_iterable(pages), config, context.pseudonyms, events, earlier
        )
    with store.writing() as connection:
        if not jobs.finish(connection, claim, claim.subjects):
            return
        DETECTED_FORMS.put(connection, venue, detected_forms)
        facts, config = load_setup(connection, venue)
        known = _with_detected_forms(facts, earlier.facts, detected_forms.facts)
        known = _facts(connection, venue, known, config, venue_form(connection, venue, config))
        if known != facts:
            save_venue(connection, venue, known)
            jobs.mark(connection, venue, JobKind.REPORT, stored_submission_ids(connection, venue))
        if not detected_forms.reads_like(earlier):
            jobs.mark(connection, venue, JobKind.READ, event_log.all_forums(connection, venue))


def _stored_forms(connection: Connection, venue: str) -> DetectedForms:
    return DETECTED_FORMS.get(connection, venue) or DetectedForms()


def _with_detected_forms(facts: VenueFacts, earlier: VenueFacts, new: VenueFacts) -> VenueFacts:
    """Replace the facts that the earlier detection found, and keep those from imports."""
    imported = replace(
        facts,
        scale=None if facts.scale == earlier.scale else facts.scale,
        track_scales={k: v for k, v in facts.track_scales.items() if k not in earlier.track_scales},
        confidence_scale=(
            None if facts.confidence_scale == earlier.confidence_scale else facts.confidence_scale
        ),
    )
    return merge_facts(imported, new, facts.name)


def _facts(
    connection: Connection, venue: str, facts: VenueFacts, config: VenueConfig, form: Form | None
) -> VenueFacts:
    """Return the facts, with the scale from a declared form or else from the chair's settings."""
    if names := CONNECTED.get(connection, venue):
        facts = replace(facts, name=names.title)
    if form and form.scale and not form.scale.provisional:
        return replace(
            facts,
            scale=form.scale,
            confidence_scale=form.confidence_scale,
            aspect_directions=form.aspect_directions,
        )
    if facts.scale is None and (config.form.scale or config.form.words):
        rating = Question("rating", "rating", Counter(list(config.form.words)))
        return replace(facts, scale=read_scale([rating], config.form.words, config.form))
    return facts
