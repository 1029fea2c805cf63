"""CMT's and OpenReview's readers, which live with the rest of their platforms, as formats."""

from typing import Any

from ..importers.batch import ImportBatch
from ..importers.cmt.reader import CmtExports
from ..importers.files.sources import Format, Source
from ..importers.files.tables import Table
from ..importers.format_reader_format_reader import FormatReader, Items
from ..openreview.notes.readers import DumpReader


class Cmt(FormatReader):
    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._exports = CmtExports(batch)

    def add_table(self, table: Table, earlier: bool) -> bool:
        return self._exports.add_table(table, earlier)

    def add_document(self, source: Source, earlier: bool) -> bool:
        return source.format is Format.PDF and not earlier and self._exports.add_pdf(source)

    def finish(self) -> None:
        self._exports.finish()
        self.batch.takes_chair_notes = self._exports.is_used


class OpenReviewNotes(FormatReader):
    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._dumps = DumpReader(batch)

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        """Notes may lie anywhere in a file, so this reads all of it, and no reader can follow."""
        return self._dumps.add(items, source.name, earlier)

    def flush(self) -> None:
        self._dumps.flush()

    def finish(self) -> None:
        self._dumps.finish()
