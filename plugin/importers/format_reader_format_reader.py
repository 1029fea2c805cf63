"""What a reader of one format looks like. `plugin/ingest/dispatch_registry.py` lists them all."""

from collections.abc import Iterable
from typing import Any, ClassVar

from .batch import ImportBatch
from .files.sources import Source
from .files.tables import Table

Items = Iterable[tuple[str, Any]]
"""The top-level items of a JSON file, each with its place."""


class FormatReader:
    """Fills a batch from the files of one format. Override the methods for those that it has.

    Each `add_` method says whether the file is of this format, and takes nothing from one that
    isn't. `earlier` marks the state before the rebuttal, of which only the reviews count.
    """

    marks: ClassVar[frozenset[str]] = frozenset()
    """Column keys that tell a header from the rows above it, where it has no usual id column."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch

    def add_table(self, table: Table, earlier: bool) -> bool:
        return False

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        """`items` can be read only once, so judge by `first`, with which they begin."""
        return False

    def add_document(self, source: Source, earlier: bool) -> bool:
        """For a file that is neither a known table nor JSON, such as a PDF."""
        return False

    def flush(self) -> None:
        """Hands over any reviews that were held back. It is called after each state's files."""

    def finish(self) -> None:
        """Hands over the rest, once every file is read."""
