"""Tells the chair what was passed over, and refuses an input of which nothing can be used."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from ...core.records import Submission
from ..importers.batch import ImportBatch
from ..importers.files.sources import Format, Source
from .dispatch_registry import WHAT_IS_READ

_NAMES_SHOWN = 5
_NO_KNOWN_TABLE = "no known export has its columns"
_REASONS = {
    Format.JSON: "it is JSON, but holds no notes, papers or reviews in a known shape",
    Format.TEXT: _NO_KNOWN_TABLE,
    Format.XML: _NO_KNOWN_TABLE,
    Format.XLS: _NO_KNOWN_TABLE,
    Format.XLSX: _NO_KNOWN_TABLE,
}


def unrecognised(source: Source) -> InputError:
    reason = f" ({_REASONS[source.format]})" if source.format in _REASONS else ""
    return InputError(source.name, f"its content is not recognised{reason}", WHAT_IS_READ)


def account_for(batch: ImportBatch, paths: Sequence[Path], skipped: Sequence[Source]) -> None:
    """Adds notices to the batch. Raises InputError where it holds nothing to work with."""
    has_reviews = any(not raw_review.review.before_rebuttal for raw_review in batch.raw_reviews)
    if paths and not has_reviews:
        _require_content(batch, paths, skipped)
        batch.notices.append("The input holds no reviews.")
    batch.notices += (f"Not used: {error.source}: {error.cause}." for error in batch.unusable)
    if skipped:
        batch.notices.append(f"Not used: {_listed(skipped, with_reasons=not has_reviews)}.")


def _require_content(batch: ImportBatch, paths: Sequence[Path], skipped: Sequence[Source]) -> None:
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
        f"{source.path.name} ({_REASONS[source.format]})" if with_reasons else source.path.name
        for source in sources
        if source.format in _REASONS
    ][:_NAMES_SHOWN]
    if rest := len(sources) - len(shown):
        shown.append(f"{rest:,} other file{'s' if rest > 1 else ''}")
    return ", ".join(shown)
