"""Loads the simulated venue into a service, for `chairside demo --serve`."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from ...core.config import load_config
from ...core.db.jobs import JobKind
from ...core.db.phrases import replace_phrases
from ...core.db.venues import load_submissions, rewrite_records
from ...core.permissions import Chair, ChairRole
from ...core.progress_callback import Progress
from ...core.records import AnyRecord, Submission
from ...plugin.importers.extra_tables import read_phrases
from ...plugin.ingest.importing import import_inputs
from ...plugin.service.committee import set_roster
from ..jobs.context import Context
from ..tasks import run_batch
from .notes import VENUE
from .simulation import write_simulated_cycle

GUESTS = {
    "Program chair": "pc1@example.org",
    "Senior area chair": "sac1@example.org",
    "Area chair": "ac1@example.org",
}
"""The addresses of the chairs as whom a visitor can sign in."""


def load_demo(context: Context, submissions: int, seed: int, progress: Progress) -> None:
    """Store the venue with dates around today and its committee, and make all its reports."""
    (folder := context.settings.path("input")).mkdir()
    files = write_simulated_cycle(folder, submissions, seed, today=datetime.now(UTC))
    import_inputs(
        context.store,
        VENUE,
        [files.notes],
        pseudonyms=context.pseudonyms,
        before=files.before,
        config=load_config(files.config),
        progress=progress,
    )
    with context.store.writing() as connection:
        rewrite_records(connection, VENUE, _without_forum_link)
        stored = load_submissions(connection, VENUE)
        set_roster(connection, VENUE, _roster(stored.values()), context.pseudonyms)
        phrases = read_phrases(files.phrases, stored.values()).phrases
        replace_phrases(connection, VENUE, stored, phrases)
    progress("Reading the reviews", None)
    while sum(run_batch(context, kind) for kind in JobKind):
        pass


def _without_forum_link(record: AnyRecord) -> AnyRecord:
    """Remove a submission's link, since the simulated forums don't exist on OpenReview."""
    return replace(record, url="") if isinstance(record, Submission) else record


def _roster(submissions: Iterable[Submission]) -> list[Chair]:
    """List a program chair, and all the chairs whom the submissions name."""
    first = Chair(
        email=GUESTS["Program chair"], role=ChairRole.PROGRAM_CHAIR, name="Program Chair 1"
    )
    chairs = {first.email: first}
    for submission in submissions:
        for person in submission.chairs:
            is_senior = person.id in submission.senior_area_chairs
            role = ChairRole.SENIOR_AREA_CHAIR if is_senior else ChairRole.AREA_CHAIR
            chairs[person.email] = Chair(email=person.email, role=role, name=person.name)
    return list(chairs.values())
