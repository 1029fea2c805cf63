"""A table of assignments that came as an input, where it would be taken for something else."""

from ...core.errors import InputError
from .assignments_table import is_assignments
from .files.tables import Table
from .format_reader_format_reader import FormatReader


class StrayAssignments(FormatReader):
    def add_table(self, table: Table, earlier: bool) -> bool:
        if not is_assignments(table) or table.has("rating", "text"):
            return False
        cause = "it is a table of assignments, which is read only as --assignments"
        cure = "Give it with that option, beside the reviews."
        self.batch.unusable.append(InputError(table.source.name, cause, cure))
        return True
