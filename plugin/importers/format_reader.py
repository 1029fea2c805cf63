"""The base class of the readers, of which there is one for each format."""

from collections.abc import Iterable
from typing import Any, ClassVar

from ...core.records import Platform
from .batch import ImportBatch
from .files.sources import Source
from .files.tables import Table
from .papers import ImportedPapers

Items = Iterable[tuple[str, Any]]
"""The top-level items of a JSON file, each with its place."""


class FormatReader:
    """Fills a batch from the files of one format. Override the methods for those that it has.

    Each `add_` method says whether the file is of this format, and takes nothing from one that
    isn't. `earlier` marks the state before the rebuttal, of which only the reviews count.
    """

    marks: ClassVar[frozenset[str]] = frozenset()
    """Column keys that tell a header from the rows above it, where it has no usual id column."""
    platform: ClassVar[Platform | None] = None
    """The platform that makes these files, if they tell."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self.papers = ImportedPapers(batch)

    def add_table(self, table: Table, earlier: bool) -> bool:
        return False

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        """Read a JSON file. `items` can be read only once, so recognise it by its `first` item."""
        return False

    def add_document(self, source: Source, earlier: bool) -> bool:
        """Read a file that is neither a known table nor JSON, such as a PDF."""
        return False

    def flush(self) -> None:
        """Add any waiting reviews to the batch. Called after the current and the earlier files."""

    def finish(self) -> None:
        """Add everything else to the batch, once every file is read."""
        self.papers.add_to_batch()
