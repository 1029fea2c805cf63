"""Files of notes, where a few things can be seen that no single note shows."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any

from ....core.records import AnyRecord, Assignment, Comment, Role, Submission
from ...inputs.batch import Batch
from .conversion.common import signed_name
from .conversion.dispatch import add_note
from .journals import join_recommendations
from .nesting import flatten
from .shape import Note, paper_number


class Dumps:
    """Give it each file's items, and then call `finish`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._originals: set[str] = set()
        self._numbers: dict[str, str] = {}
        self._assignments: set[Assignment] = set()
        self._assigned_at: dict[str, datetime] = {}
        """By forum, the time of the latest note that lists its reviewers."""

    def add(self, items: Iterable[tuple[str, Any]], source: str, earlier: bool) -> bool:
        """Whether any item, each given with its place, held a note, or there were none at all."""
        batch = self.batch
        own = Batch(config=batch.config, pseudonyms=batch.pseudonyms, as_of=batch.as_of)
        has_notes, is_empty = False, True
        for place, item in items:
            for raw in flatten(item):
                is_empty = False
                if add_note(own, raw, source, place):
                    has_notes = True
                    if not self._numbers.get(forum := str(raw.get("forum"))):
                        self._numbers[forum] = paper_number(raw)
                    if isinstance(raw.get("original"), str) and raw["original"] != raw["id"]:
                        self._originals.add(raw["original"])
                    if "assignments" in raw and not earlier:
                        self._note_assignments(Note.parse(raw), own)
        if has_notes:
            self._keep(own, earlier)
        return has_notes or is_empty

    def _note_assignments(self, note: Note, own: Batch) -> None:
        if note.id in own.fully_assigned:
            at = note.modified or own.at
            self._assigned_at[note.id] = max(at, self._assigned_at.get(note.id, at))

    def _keep(self, own: Batch, earlier: bool) -> None:
        """Of an earlier state, only the reviews count."""
        self.batch.problems += own.problems
        if earlier:
            self.batch.drafts += (
                replace(draft, review=replace(draft.review, before_rebuttal=True))
                for draft in own.drafts
                if not draft.review.deleted
            )
        else:
            self.batch.drafts += own.drafts
            self.batch.records += own.records
            self.batch.names += own.names
            self.batch.left_out += own.left_out
            self.batch.fully_assigned |= own.fully_assigned
            self._assignments.update(one for one in own.records if isinstance(one, Assignment))

    def finish(self) -> None:
        join_recommendations(self.batch)
        records = list(map(self._with_number, self.batch.records))
        authors = {r.id: r.authors for r in records if isinstance(r, Submission)}
        # API v1 keeps a blind submission's original as a second note, which must not count twice.
        self.batch.records = [
            self._with_role(record, authors.get(record.submission_id, ()))
            for record in records
            if record.submission_id not in self._originals and not self._is_taken_back(record)
        ]

    def _is_taken_back(self, record: AnyRecord) -> bool:
        """Of two pulls, the later one says who reviews a submission."""
        is_pulled = isinstance(record, Assignment) and record in self._assignments
        return is_pulled and record.at < self._assigned_at[record.submission_id]

    def _with_number(self, record: AnyRecord) -> AnyRecord:
        """A submission that has lost its number may still show it in the groups of its replies."""
        if isinstance(record, Submission) and record.number is None:
            number = self._numbers.get(record.id)
            return replace(record, number=int(number)) if number else record
        return record

    def _with_role(self, record: AnyRecord, authors: Iterable[str]) -> AnyRecord:
        """That a comment signed with a name is an author's shows only on the submission."""
        if isinstance(record, Comment) and record.signature:
            names = (signed_name(self.batch, record.submission_id, author) for author in authors)
            if record.signature in names:
                return replace(record, role=Role.AUTHOR, signature="")
        return record
