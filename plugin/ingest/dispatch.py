"""Reads whatever a chair has exported, by offering each file to the readers of all formats."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import chain, filterfalse, islice
from pathlib import Path

from ...core.config import VenueConfig
from ...core.errors import InputError
from ...core.identifiers import Pseudonyms
from ...core.progress_callback import Advance, Progress, silent
from ...core.records import AnyRecord, Export, Submission
from ..importers.assignments import StrayAssignments, add_assignments
from ..importers.batch import ImportBatch, RawReview
from ..importers.cmt.reader import Cmt
from ..importers.easychair.reader import EasyChair
from ..importers.files.cells import ID_COLUMNS, plain_words
from ..importers.files.json_items import json_items
from ..importers.files.sources import EXPORT_AGAIN, Format, Source, clean, counted, find_sources
from ..importers.files.tables import Table, read_tables
from ..importers.format_reader import FormatReader
from ..importers.forms.description import describe_decisions, describe_recommendations
from ..importers.forms.reviews import read_reviews
from ..importers.hotcrp.reader import HotCrp
from ..importers.openreview_tables import OpenReviewTables
from ..importers.peerread import PeerRead
from ..importers.table import PlainTable
from ..openreview.notes.readers import OpenReviewNotes

# Every format that Chairside reads. A new one is a `FormatReader` and a line here.
# A file goes to the first that recognises it. The last two accept the most, so keep them last.
READERS: tuple[type[FormatReader], ...] = (
    StrayAssignments,
    HotCrp,
    EasyChair,
    PeerRead,
    OpenReviewTables,
    Cmt,
    PlainTable,
    OpenReviewNotes,
)

WHAT_IS_READ = (
    "Give OpenReview notes as JSON or JSON Lines, an export of CMT, HotCRP or EasyChair as it "
    "was downloaded, PeerRead's files, or a table of your own with submission_id and rating."
)


_NAMES_SHOWN = 5
_SPREADSHEETS = (Format.XML, Format.XLS, Format.XLSX, Format.TEXT)
_WHY_UNRECOGNISED = {
    Format.JSON: "it is JSON, but holds no notes, papers or reviews in a known shape",
    **dict.fromkeys(_SPREADSHEETS, "no known export has its columns"),
}
_EARLIER_NAME = re.compile(r"snapshot|\bbefore\b|\bpre ?rebuttal\b")
_MARKS = ID_COLUMNS.union(*(reader.marks for reader in READERS))


def read_inputs(
    paths: Iterable[Path | str],
    *,
    before: Path | str | None = None,
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    as_of: datetime | None = None,
    progress: Progress = silent,
    assignments: Path | None = None,
) -> Export:
    """Read files, folders and archives, each recognised by its content.

    `before` holds the state before the rebuttal. `as_of` is when the export was made, and dates
    whatever the files don't. `assignments` is a table of who is asked for what. Raises InputError,
    unless a fault touches only single items.
    """
    batch = read_files(paths, before, assignments, config, pseudonyms, progress, as_of)
    return to_export(batch, assignments)


def read_files(
    paths: Iterable[Path | str],
    before: Path | str | None,
    assignments: Path | None,
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    progress: Progress,
    as_of: datetime | None = None,
) -> ImportBatch:
    """Read the files into a batch, whose reviews are not yet interpreted. See `read_inputs`."""
    batch = ImportBatch(
        config=config, pseudonyms=pseudonyms, as_of=as_of, has_assignments=bool(assignments)
    )
    given = [Path(path) for path in paths]
    if not given and not assignments:
        raise InputError("the input", "none was given", WHAT_IS_READ)
    dispatcher = _Dispatcher(batch, progress("Reading the input", None))
    with ExitStack() as stack:
        declared = find_sources(Path(before), stack) if before else []
        found = {source.name: source for path in given for source in find_sources(path, stack)}
        # A file given with an option may well lie in the input's folder too.
        taken = {source.name for source in declared}
        sources = [s for s in found.values() if s.was_named or s.name not in taken]
        if assignments:
            table = assignments.resolve()
            sources = [source for source in sources if Path(source.name).resolve() != table]
        dispatcher.read_current(sources, has_earlier=bool(before))
        if before:
            dispatcher.read_earlier(Path(before), declared)
    for reader in dispatcher.readers:
        reader.finish()
    _report_unused(batch, given, dispatcher.skipped)
    batch.raw_reviews = _without_repeats(batch)
    batch.remove_names_from_reviews()
    batch.name_writers()
    if not batch.names and given and given[0].is_dir():
        batch.names[clean(given[0].resolve().name)] += 1
    return batch


def to_export(
    batch: ImportBatch, assignments: Path | None = None, stored: Sequence[AnyRecord] = ()
) -> Export:
    """Work out the review forms, and turn the batch into an export.

    The `assignments` may name submissions that are already `stored`. Raises InputError where the
    chair must say what a question is for.
    """
    facts = replace(
        read_reviews(batch), takes_chair_notes=batch.takes_chair_notes, platform=batch.platform
    )
    if assignments:
        add_assignments(batch, assignments, stored)
    notices = [
        *batch.notices,
        *describe_decisions(batch.records, batch.config),
        *describe_recommendations(batch.records),
        *(f"Left out: {what} ({count:,})." for what, count in sorted(batch.left_out.items())),
    ]
    return Export(
        facts=facts,
        records=batch.records,
        notices=notices,
        problems=batch.problems,
        splits=batch.splits,
        fully_assigned=batch.fully_assigned,
        is_partial=batch.is_partial,
    )


class _Dispatcher:
    """Hands each file to the reader for its content."""

    def __init__(self, batch: ImportBatch, advance: Advance) -> None:
        self.batch, self.advance = batch, advance
        self.readers = [reader(batch) for reader in READERS]
        self.skipped: list[Source] = []

    def read(self, source: Source, earlier: bool) -> bool:
        """Offer a file to the readers, and return whether one took it."""
        if self._recognises(source, earlier):
            if source.has_uncertain_encoding:
                self.batch.notices.append(
                    f"{source.name} is not in UTF-8, and is read as {source.encoding}. If any "
                    'letters look wrong, save it as "CSV UTF-8".'
                )
            return True
        # An empty Reviews.xls in a folder is a failed download, not clutter.
        is_export = source.path.suffix.lower() in (".xls", ".xlsx", ".json", ".jsonl", ".gz")
        if source.format is Format.EMPTY and (source.was_named or is_export):
            raise InputError(source.name, "the file is empty", EXPORT_AGAIN)
        if source.was_named:
            why = _WHY_UNRECOGNISED.get(source.format)
            cause = "its content is not recognised" + (f" ({why})" if why else "")
            raise InputError(source.name, cause, WHAT_IS_READ)
        self.skipped.append(source)
        return False

    def read_current(self, sources: Sequence[Source], has_earlier: bool) -> None:
        """Read the main input. A file called "snapshot" or the like is the earlier state."""
        for source in filterfalse(_is_named_as_earlier, sources):
            self.read(source, earlier=False)
        self._flush()
        earlier = bool(self.batch.raw_reviews)
        for source in filter(_is_named_as_earlier, sources):
            if earlier and has_earlier:
                self.skipped.append(source)
            elif self.read(source, earlier):
                state = "the state before the rebuttal, going by its name"
                state = state if earlier else "the current state, since no other file has reviews"
                self.batch.notices.append(f"{source.name} is read as {state}.")
        self._flush()

    def read_earlier(self, path: Path, sources: Sequence[Source]) -> None:
        count = len(self.batch.raw_reviews) + len(self.batch.earlier_ratings)
        for source in [s for s in sources if _is_named_as_earlier(s)] or sources:
            self.read(source, earlier=True)
        self._flush()
        if len(self.batch.raw_reviews) + len(self.batch.earlier_ratings) == count:
            cure = "Give an earlier export of the reviews, or a table with review_id and rating."
            raise InputError(path, "it holds no earlier reviews", cure)

    def _flush(self) -> None:
        for reader in self.readers:
            reader.flush()

    def _recognises(self, source: Source, earlier: bool) -> bool:
        if source.format is Format.JSON:
            return self._add_json(source, earlier)
        if source.format in _SPREADSHEETS and self._add_sheets(source, earlier):
            return True
        return any(reader.add_document(source, earlier) for reader in self.readers)

    def _add_json(self, source: Source, earlier: bool) -> bool:
        rest = counted(json_items(source, self.batch.problems), self.advance)
        opening = list(islice(rest, 1))
        first, items = opening[0][1] if opening else None, chain(opening, rest)
        return self._offer(lambda reader: reader.add_json(first, items, source, earlier))

    def _add_sheets(self, source: Source, earlier: bool) -> bool:
        # A word such as "paper" may stand in a title row too, so first look for an id column.
        tables = read_tables(source, self.advance)
        is_used = {t.sheet: bool(t.header) and self._add_table(t, earlier) for t in tables}
        if not any(is_used.values()):
            tables = read_tables(source, self.advance, _MARKS)
            is_used = {table.sheet: self._add_table(table, earlier) for table in tables}
        unused = [f'"{sheet}"' for sheet, used in is_used.items() if not used]
        if 0 < len(unused) < len(is_used):
            self.batch.notices.append(f"Not used: {', '.join(unused)} in {source.name}.")
        return len(unused) < len(is_used)

    def _add_table(self, table: Table, earlier: bool) -> bool:
        return self._offer(lambda reader: reader.add_table(table, earlier))

    def _offer(self, add: Callable[[FormatReader], bool]) -> bool:
        """Offer a file to each reader until one takes it, and note that reader's platform."""
        reader = next(filter(add, self.readers), None)
        if reader and reader.platform:
            self.batch.platform = reader.platform
        return reader is not None


def _is_named_as_earlier(source: Source) -> bool:
    name = plain_words(source.path.name)
    return source.format is not Format.PDF and _EARLIER_NAME.search(name) is not None


def _without_repeats(batch: ImportBatch) -> list[RawReview]:
    """Return the raw reviews without exact repeats.

    Raises InputError where a review has two different states and no date puts them in order.
    """
    firsts: dict[tuple[str, bool, datetime], RawReview] = {}
    kept = []
    for raw_review in batch.raw_reviews:
        review = raw_review.review
        first = firsts.setdefault((review.id, review.before_rebuttal, review.at), raw_review)
        is_dated = review.at != batch.at
        if first is raw_review or (is_dated and first.source == raw_review.source):
            kept.append(raw_review)
        elif list(first.answers.values()) == list(raw_review.answers.values()):
            batch.left_out["exact repeats of a review"] += 1
        elif first.source == raw_review.source:
            cause = f"review {review.id} is also at {first.place}, with other answers"
            raise InputError(
                raw_review.source, cause, "Keep one row for each review.", raw_review.place
            )
        else:
            raise InputError(
                raw_review.source,
                f"review {review.id} is also in {first.source}, with other answers",
                "Which file is the earlier one? Give it with --before, or put Snapshot in its "
                "name. If it is just out of date, remove it.",
                raw_review.place,
            )
    return kept


def _report_unused(batch: ImportBatch, paths: Sequence[Path], skipped: Sequence[Source]) -> None:
    """Tell the chair which files were not used. Raises InputError if none was of use."""
    has_reviews = bool(batch.current_reviews)
    if paths and not has_reviews:
        _require_content(batch, paths, skipped)
        batch.notices.append("The input holds no reviews.")
    batch.notices += (f"Not used: {error.source}: {error.cause}." for error in batch.unusable)
    if skipped:
        batch.notices.append(f"Not used: {_listed(skipped, with_reasons=not has_reviews)}.")


def _require_content(batch: ImportBatch, paths: Sequence[Path], skipped: Sequence[Source]) -> None:
    """Raise InputError, with the likeliest cause, unless input without reviews is of use."""
    # An import may add rebuttals or decisions to what is stored, but nothing else can use them.
    if batch.is_import and batch.records:
        return
    if batch.unusable:
        raise batch.unusable[0]
    is_blank_form = batch.has_assignments and not skipped and not batch.problems
    if is_blank_form or any(isinstance(record, Submission) for record in batch.records):
        return
    where = ", ".join(map(str, paths))
    if batch.earlier_ratings:
        cure = "Add that column. If these are the ratings before the rebuttal, use --before."
        raise InputError(where, "it has no submission_id column", cure, "the header")
    cause, cure = "no submissions or reviews were found", WHAT_IS_READ
    if batch.problems:
        cause += f", as nothing could be read. The first problem is at {batch.problems[0]}"
    else:
        cure += " If this is such an export, clear any filter and export again."
    if skipped:
        cause += f". Not used: {_listed(skipped, with_reasons=True)}"
    if batch.left_out:
        kinds = (f"{what} ({count:,})" for what, count in sorted(batch.left_out.items()))
        cause += f". Left out: {'; '.join(kinds)}"
    raise InputError(where, cause, cure)


def _listed(sources: Sequence[Source], with_reasons: bool) -> str:
    # The authors name their own files, sometimes after themselves, so only data files are named.
    shown = [
        f"{source.path.name} ({why})" if with_reasons else source.path.name
        for source in sources
        if (why := _WHY_UNRECOGNISED.get(source.format))
    ][:_NAMES_SHOWN]
    if rest := len(sources) - len(shown):
        shown.append(f"{rest:,} other file{'s' if rest > 1 else ''}")
    return ", ".join(shown)
