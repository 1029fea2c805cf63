"""Reads whatever a chair has exported: OpenReview notes, CMT files or a plain table."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from ..core.config import VenueConfig
from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..core.pseudonyms import Pseudonyms
from ..core.records import Export, Submission
from .batch import Batch
from .files import plain
from .files.json_items import json_items
from .files.sources import EXPORT_AGAIN, Format, Source, find_sources
from .files.tables import read_tables
from .forms.description import describe_decisions
from .forms.reviews import read_reviews
from .openreview.notes import add_dump

_EARLIER_NAME = re.compile(r"snapshot|\bbefore\b|\bpre ?rebuttal\b")
_SHEETS = (Format.XML, Format.XLS, Format.XLSX, Format.TEXT)
_NAMES_SHOWN = 5
_WHAT_IS_READ = (
    "Give OpenReview notes as JSON or JSON Lines, a CMT export, or a table with the columns "
    "submission_id and rating. See docs/inputs.md."
)


def read_inputs(
    paths: Iterable[Path | str],
    *,
    before: Path | str | None = None,
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    as_of: datetime | None = None,
    progress: Progress = silent,
) -> Export:
    """Reads files, folders and archives, each recognised by its content.

    `before` holds the state before the rebuttal. `as_of` is when the export was made, and dates
    whatever the files don't. Raises InputError, unless a fault touches only single items.
    """
    batch = Batch(config=config, pseudonyms=pseudonyms, as_of=as_of)
    collect(batch, paths, before, progress)
    facts, _ = read_reviews(batch)
    return finish(batch, facts)


def collect(
    batch: Batch, paths: Iterable[Path | str], before: Path | str | None, progress: Progress
) -> None:
    """The first half of reading: everything but the understanding of forms."""
    given = [Path(path) for path in paths]
    with ExitStack() as stack:
        sources = [source for path in given for source in find_sources(path, stack)]
        declared = find_sources(Path(before), stack) if before else []
        skipped = []
        for source, earlier in _roles(batch, sources, declared):
            if not _read(batch, source, earlier, progress):
                if source.was_named:
                    raise _unrecognised(source)
                skipped.append(source)
    where = ", ".join(map(str, given))
    if not batch.drafts and not any(isinstance(record, Submission) for record in batch.records):
        raise InputError(where, "no submissions or reviews were found", _WHAT_IS_READ)


def finish(batch, facts):
    notices = batch.notices + describe_decisions(batch.records, batch.config)
    return Export(facts=facts, records=batch.records, notices=notices, problems=batch.problems)


def _roles(batch, sources, declared):
    for source in sources:
        yield source, False
    for source in declared:
        yield source, True


def _read(batch: Batch, source: Source, earlier: bool, progress: Progress) -> bool:
    if source.format is Format.JSON:
        return add_dump(batch, json_items(source, batch.problems), source.name, earlier) > 0
    found = False
    for table in read_tables(source) if source.format in _SHEETS else ():
        if plain.is_earlier_ratings(table):
            plain.add_earlier_ratings(batch, table)
        elif plain.has_reviews(table):
            plain.add_plain_table(batch, table, earlier)
        else:
            continue
        found = True
    return found


def _unrecognised(source: Source) -> InputError:
    if source.format is Format.EMPTY:
        return InputError(source.name, "the file is empty", EXPORT_AGAIN)
    return InputError(source.name, "its content is not recognised", _WHAT_IS_READ)
