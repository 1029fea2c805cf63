"""Reads whatever a chair has exported: OpenReview notes, CMT files or a plain table."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import filterfalse
from pathlib import Path

from ...core.config import VenueConfig
from ...core.errors import InputError
from ...core.progress import Advance, Progress, silent
from ...core.pseudonyms import Pseudonyms
from ...core.records import Export, Submission
from ..cmt.exports import Exports
from ..inputs.batch import Batch, Draft
from ..inputs.files.cells import plain_words
from ..inputs.files.json_items import json_items
from ..inputs.files.sources import EXPORT_AGAIN, Format, Source, counted, find_sources
from ..inputs.files.tables import Table, read_tables
from ..inputs.files.text import clean
from ..inputs.formats import plain_table
from ..inputs.forms.description import describe_decisions, describe_direction
from ..inputs.forms.understanding import read_reviews
from ..openreview.notes.dumps import Dumps

_EARLIER_NAME = re.compile(r"snapshot|\bbefore\b|\bpre ?rebuttal\b")
_SPREADSHEETS = (Format.XML, Format.XLS, Format.XLSX, Format.TEXT)
_NAMES_SHOWN = 5
_WHAT_IS_READ = (
    "Give OpenReview notes as JSON or JSON Lines, a CMT export, or a table with the columns "
    "submission_id and rating."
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
    return conclude(batch)


def collect(
    batch: Batch, paths: Iterable[Path | str], before: Path | str | None, progress: Progress
) -> None:
    """The first half of reading, which fills the batch but needs no form to be understood."""
    given = [Path(path) for path in paths]
    if not given:
        raise InputError("the input", "none was given", _WHAT_IS_READ)
    reader = _Reader(batch, progress("Reading the input", None))
    with ExitStack() as stack:
        declared = find_sources(Path(before), stack) if before else []
        found = {source.name: source for path in given for source in find_sources(path, stack)}
        # A file given with --before may well lie in the input's folder too.
        taken = {source.name for source in declared}
        sources = [s for s in found.values() if s.was_named or s.name not in taken]
        reader.read_current(sources, has_earlier=bool(before))
        if before:
            reader.read_earlier(Path(before), declared)
    reader.cmt.finish()
    reader.dumps.finish()
    _require_content(batch, given)
    batch.drafts = _without_repeats(batch)
    batch.takes_chair_notes = reader.cmt.is_used
    batch.notices += _describe_skipped(reader.skipped)
    if not batch.names and given[0].is_dir():
        batch.names[clean(given[0].resolve().name)] += 1


def conclude(batch: Batch) -> Export:
    """The second half, which raises InputError where the chair must say what a question is."""
    facts = replace(read_reviews(batch), takes_chair_notes=batch.takes_chair_notes)
    notices = [
        *batch.notices,
        *describe_decisions(batch.records, batch.config),
        *describe_direction(batch.records, facts),
        *(f"Left out: {what} ({count:,})." for what, count in sorted(batch.left_out.items())),
    ]
    return Export(facts=facts, records=batch.records, notices=notices, problems=batch.problems)


class _Reader:
    """Hands each file to the reader for its content."""

    def __init__(self, batch: Batch, advance: Advance) -> None:
        self.batch, self.advance = batch, advance
        self.cmt, self.dumps = Exports(batch), Dumps(batch)
        self.skipped: list[Source] = []

    def read(self, source: Source, earlier: bool) -> bool:
        if self._recognises(source, earlier):
            return True
        # An empty Reviews.xls in a folder is a failed download, not clutter.
        is_export = source.path.suffix.lower() in (".xls", ".xlsx", ".json", ".jsonl", ".gz")
        if source.format is Format.EMPTY and (source.was_named or is_export):
            raise InputError(source.name, "the file is empty", EXPORT_AGAIN)
        if source.was_named:
            raise InputError(source.name, "its content is not recognised", _WHAT_IS_READ)
        self.skipped.append(source)
        return False

    def read_current(self, sources: Sequence[Source], has_earlier: bool) -> None:
        for source in filterfalse(_is_named_as_earlier, sources):
            self.read(source, earlier=False)
        earlier = bool(self.batch.drafts)
        for source in filter(_is_named_as_earlier, sources):
            if earlier and has_earlier:
                self.skipped.append(source)
            elif self.read(source, earlier):
                state = "the state before the rebuttal, going by its name"
                state = state if earlier else "the current state, since no other file has reviews"
                self.batch.notices.append(f"{source.name} is read as {state}.")

    def read_earlier(self, path: Path, sources: Sequence[Source]) -> None:
        count = len(self.batch.drafts) + len(self.batch.earlier_ratings)
        for source in [s for s in sources if _is_named_as_earlier(s)] or sources:
            self.read(source, earlier=True)
        if len(self.batch.drafts) + len(self.batch.earlier_ratings) == count:
            cure = "Give notes, a CMT Reviews Snapshot, or a table with review_id and rating."
            raise InputError(path, "it holds no earlier reviews", cure)

    def _recognises(self, source: Source, earlier: bool) -> bool:
        if source.format is Format.JSON:
            items = counted(json_items(source, self.batch.problems), self.advance)
            return self.dumps.add(items, source.name, earlier)
        if source.format is Format.PDF:
            return not earlier and self.cmt.add_pdf(source)
        if source.format in _SPREADSHEETS:
            tables = read_tables(source, self.advance)
            is_used = {table.sheet: self._add_table(table, earlier) for table in tables}
            unused = [f'"{sheet}"' for sheet, used in is_used.items() if not used]
            if 0 < len(unused) < len(is_used):
                self.batch.notices.append(f"Not used: {', '.join(unused)} in {source.name}.")
            return len(unused) < len(is_used)
        return False

    def _add_table(self, table: Table, earlier: bool) -> bool:
        if self.cmt.add_table(table, earlier):
            return True
        if plain_table.is_earlier_ratings(table, earlier):
            plain_table.add_earlier_ratings(self.batch, table)
        elif plain_table.has_reviews(table):
            plain_table.add_plain_table(self.batch, table, earlier)
        else:
            return False
        return True


def _is_named_as_earlier(source: Source) -> bool:
    name = plain_words(source.path.name)
    return source.format is not Format.PDF and _EARLIER_NAME.search(name) is not None


def _require_content(batch: Batch, paths: Sequence[Path]) -> None:
    if any(not draft.review.before_rebuttal for draft in batch.drafts):
        return
    # An import may add rebuttals or decisions to what is stored, but nothing else can use them.
    if any(batch.as_of or isinstance(record, Submission) for record in batch.records):
        return
    where = ", ".join(map(str, paths))
    if batch.earlier_ratings:
        cure = "Add that column. If these are the ratings before the rebuttal, use --before."
        raise InputError(where, "it has no submission_id column", cure, "the header")
    if batch.problems:
        cause = f"nothing could be read. The first problem is at {batch.problems[0]}"
        raise InputError(where, f"no submissions or reviews were found, as {cause}", _WHAT_IS_READ)
    cure = f"{_WHAT_IS_READ} If this is such an export, clear any filter and export again."
    raise InputError(where, "no submissions or reviews were found", cure)


def _without_repeats(batch: Batch) -> list[Draft]:
    """Two different states of a review must have something that puts them in order."""
    firsts: dict[tuple[str, bool, datetime], Draft] = {}
    kept = []
    for draft in batch.drafts:
        review = draft.review
        first = firsts.setdefault((review.id, review.before_rebuttal, review.at), draft)
        is_dated = review.at != batch.at
        if first is draft or (is_dated and first.source == draft.source):
            kept.append(draft)
        elif list(first.answers.values()) == list(draft.answers.values()):
            batch.left_out["exact repeats of a review"] += 1
        elif first.source == draft.source:
            cause = f"review {review.id} is also at {first.place}, with other answers"
            raise InputError(draft.source, cause, "Keep one row for each review.", draft.place)
        else:
            raise InputError(
                draft.source,
                f"review {review.id} is also in {first.source}, with other answers",
                "Which file is the earlier one? Give it with --before, or put Snapshot in its "
                "name. If it is just out of date, remove it.",
                draft.place,
            )
    return kept


def _describe_skipped(sources: Sequence[Source]) -> list[str]:
    # The authors name their own files, sometimes after themselves.
    names = [source.path.name for source in sources if source.format in _SPREADSHEETS]
    names += (source.path.name for source in sources if source.format is Format.JSON)
    shown = names[:_NAMES_SHOWN]
    if rest := len(sources) - len(shown):
        shown.append(f"{rest:,} other file{'s' if rest > 1 else ''}")
    return [f"Not used: {', '.join(shown)}."] if shown else []
