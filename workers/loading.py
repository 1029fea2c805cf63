"""From a chair's files to a venue."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from ..core.assembly import assemble
from ..core.config import VenueConfig
from ..core.errors import InputError, Problem
from ..core.permissions_pseudonyms import Pseudonyms
from ..core.progress_callback import Progress, silent
from ..core.records import Export, Review
from ..core.settings import load_settings
from ..core.venue import Venue
from ..core.venue_bounds import REVIEWS_OF_A_SUBMISSION
from ..plugin.importers.extras_signals import read_signals
from ..plugin.importers.files.cells_deadlines import read_deadline
from ..plugin.ingest.direction_check import check_direction
from ..plugin.ingest.dispatch import read_inputs


def load_venue(
    paths: Sequence[Path],
    before: Path | None = None,
    config: VenueConfig | None = None,
    progress: Progress = silent,
    signals: Path | None = None,
    *,
    assignments: Path | None = None,
    now: datetime | None = None,
) -> tuple[Venue, Export]:
    """The venue, and the export with the reader's notices and problems."""
    config = config or VenueConfig()
    pseudonyms = Pseudonyms(load_settings().key())
    export = read_inputs(
        paths,
        before=before,
        config=config,
        pseudonyms=pseudonyms,
        progress=progress,
        assignments=assignments,
    )
    if signals:
        homes = {one.id: one.submission_id for one in export.records if isinstance(one, Review)}
        table = read_signals(signals, homes)
        export.records += table.signals
        export.problems += table.problems
    venue, turned = check_direction(assemble(export.records, export.facts, config))
    export.notices += turned
    cause = f"it is past the limit of {REVIEWS_OF_A_SUBMISSION} reviews, so later ones are left out"
    export.problems += (
        Problem(venue.name, f"submission {paper.id}", f"{cause} ({paper.reviews_left_out:,})")
        for paper in venue.papers
        if paper.reviews_left_out
    )
    return replace(venue, now=now or venue.now), export


def read_now(given: date | str | None) -> datetime | None:
    """A day stands for its end, as a due date does, so lateness comes out in whole days."""
    if given is None:
        return None
    text = given if isinstance(given, str) else given.isoformat()
    try:
        return read_deadline(text)
    except ValueError as error:
        cure = "Write it as 2030-03-25 or 2030-03-25T18:00+01:00. Without an offset it is UTC."
        raise InputError("--now", f"{text!r} can't be used because {error}", cure) from error
