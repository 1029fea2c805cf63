"""Loads a venue from a chair's files, or past venues for training and evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import cast, get_args

from ..core.assembly import assemble
from ..core.config import VenueConfig
from ..core.db.cache import CacheFile
from ..core.errors import InputError, Problem
from ..core.identifiers import Pseudonyms
from ..core.progress_callback import Progress, silent
from ..core.records import Export, Review
from ..core.settings import load_settings
from ..core.venue import REVIEWS_OF_A_SUBMISSION, Venue
from ..model.audit.planted_phrases import with_planted_phrases
from ..model.text.sentences import as_read
from ..model.training.corpus import PastVenue, Split
from ..plugin.importers.extra_tables import read_phrases, read_signals
from ..plugin.importers.files.cells import read_deadline, read_id
from ..plugin.importers.files.tables import tables_at
from ..plugin.ingest.direction_check import check_direction
from ..plugin.ingest.dispatch import read_inputs
from .pool import CACHE_FILE

SPLIT_FILE = "split.csv"


def load_venue(
    paths: Sequence[Path],
    before: Path | None = None,
    config: VenueConfig | None = None,
    progress: Progress = silent,
    signals: Path | None = None,
    *,
    assignments: Path | None = None,
    now: datetime | None = None,
    phrases: Path | None = None,
) -> tuple[Venue, Export]:
    """Read the files. Return the venue, and the export with its notices and problems."""
    config = config or VenueConfig()
    settings = load_settings()
    pseudonyms = Pseudonyms(settings.key())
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
    if export.is_partial:
        config = config.model_copy(update={"partial": True})
    venue = assemble(export.records, export.facts, config)
    with CacheFile(settings.path(CACHE_FILE), venue.name) as cache:
        venue, turned = check_direction(venue, cache)
    export.notices += turned
    if phrases:
        planted = read_phrases(phrases, (paper.submission for paper in venue.papers))
        venue = with_planted_phrases(venue, planted.phrases, may_see_them=True)
        export.problems += planted.problems
    cause = f"it is past the limit of {REVIEWS_OF_A_SUBMISSION} reviews, so later ones are left out"
    export.problems += (
        Problem(venue.name, f"submission {paper.id}", f"{cause} ({paper.reviews_left_out:,})")
        for paper in venue.papers
        if paper.reviews_left_out
    )
    return replace(venue, now=now or venue.now), export


def read_now(given: date | str | None) -> datetime | None:
    """Parse `--now`. A day stands for its end, as a due date does."""
    if given is None:
        return None
    text = given if isinstance(given, str) else given.isoformat()
    try:
        return read_deadline(text)
    except ValueError as error:
        cure = "Write it as 2030-03-25 or 2030-03-25T18:00+01:00. Without an offset it is UTC."
        raise InputError("--now", f"{text!r} can't be used because {error}", cure) from error


def workspace() -> Path:
    """Return the folder for checkpoints of training. It can be deleted at any time."""
    return load_settings().path("training")


def load_past_venues(
    paths: Sequence[Path], config: VenueConfig, progress: Progress = silent
) -> list[tuple[PastVenue, Export]]:
    """Load a venue from each path: a file, or a folder that may also hold a split.csv."""
    loaded: list[tuple[PastVenue, Export]] = []
    for path in dict.fromkeys(path.resolve() for path in paths):
        venue, export = load_venue([path], config=config, progress=progress)
        is_taken = any(past.name == path.name for past, _ in loaded)
        name = f"{path.name} ({len(loaded) + 1})" if is_taken else path.name
        splits = {key: cast(Split, split) for key, split in export.splits.items()}
        if (path / SPLIT_FILE).is_file():
            splits |= _read_splits(path / SPLIT_FILE)
        loaded.append((PastVenue(name, as_read(venue), splits), export))
    return loaded


def _read_splits(path: Path) -> dict[str, Split]:
    cure = "Give the columns submission_id and split, whose values are train, dev or test."
    splits = {}
    for table in tables_at(path, {"submissionid", "paperid"}, cure):
        for line in table.all_lines():
            submission_id = read_id(line.get("submissionid", "paperid"))
            split = line.get("split").casefold()
            if not submission_id or split not in get_args(Split):
                raise InputError(path, "no submission with its split", cure, line.place)
            splits[submission_id] = cast(Split, split)
    return splits
