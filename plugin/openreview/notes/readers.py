"""Files of notes, where a few things can be seen that no single note shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ....core.errors import InputError
from ....core.records import AnyRecord, Assignment, Comment, Role, Submission
from ...importers.batch import ImportBatch
from ..names_roles import UNKNOWN_ROLES
from .conversion_common import signed_name
from .conversion_dispatch import convert_note, parse_note
from .fields_journals import join_recommendations
from .note import Note, infer_role_names, paper_number
from .note_nesting import flatten
from .readers_commitments import commitments_by_forum, is_handed_over, moved_to

INSTALLATION_KEY = "pulled_by"
"""Added to a pulled submission: the pseudonym of this very word, which differs by secret key."""


@dataclass(frozen=True, slots=True)
class _Found:
    note: Note
    source: str
    place: str


class DumpReader:
    """Give it each file's items, call `flush` after each state's files, and lastly `finish`.

    Notes wait for `flush`, because what one means can depend on a later note or another file.
    """

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self._waiting: dict[bool, list[_Found]] = {False: [], True: []}
        """By whether they are of the state before the rebuttal."""
        self._commitments: dict[str, str] = {}
        self._originals: set[str] = set()
        self._numbers: dict[str, str] = {}
        self._assignments: set[Assignment] = set()
        self._assigned_at: dict[str, datetime] = {}
        """By forum, the time of the latest note that lists its reviewers."""

    def add(self, items: Iterable[tuple[str, Any]], source: str, earlier: bool) -> bool:
        """Whether any item, each given with its place, held a note, or there were none at all."""
        own = self._new_batch()
        has_notes, is_empty = False, True
        for place, item in items:
            for raw in flatten(item):
                is_empty = False
                if note := parse_note(own, raw, source, place):
                    has_notes = True
                    self._check_installation(note, source)
                    self._waiting[earlier].append(_Found(note, source, place))
                    if not self._numbers.get(note.forum):
                        self._numbers[note.forum] = paper_number(raw)
                    if isinstance(raw.get("original"), str) and raw["original"] != raw["id"]:
                        self._originals.add(raw["original"])
        if has_notes:
            self.batch.problems += own.problems
        return has_notes or is_empty

    def flush(self) -> None:
        for earlier, waiting in self._waiting.items():
            own = self._new_batch()
            for note, found in self._in_context(waiting):
                convert_note(own, note, found.source, found.place)
                if "assignments" in note.extras and not earlier:
                    self._note_assignments(note, own)
            self._keep(own, earlier)
            waiting.clear()

    def _new_batch(self) -> ImportBatch:
        batch = self.batch
        return ImportBatch(config=batch.config, pseudonyms=batch.pseudonyms, as_of=batch.as_of)

    def _check_installation(self, note: Note, source: str) -> None:
        ours = self.batch.pseudonyms(INSTALLATION_KEY) if INSTALLATION_KEY in note.extras else None
        if self.batch.is_import and note.extras.get(INSTALLATION_KEY) != ours:
            cause = "it was pulled under another secret key, so no conflict would be recognised"
            raise InputError(source, cause, "Run `chairside pull` with this installation.")

    def _in_context(self, waiting: list[_Found]) -> Iterator[tuple[Note, _Found]]:
        """Give each note its venue's role names, and move ARR's notes to their commitments."""
        by_venue: dict[str, list[Note]] = defaultdict(list)
        for found in waiting:
            by_venue[found.note.venue].append(found.note)
        roles = {venue: infer_role_names(notes) for venue, notes in by_venue.items()}
        self._commitments |= commitments_by_forum(found.note for found in waiting)
        for found in waiting:
            note = found.note
            if note.roles is UNKNOWN_ROLES:
                note = replace(note, roles=roles[note.venue])
            if note.forum not in self._commitments:
                yield note, found
            elif is_handed_over(note):
                yield moved_to(self._commitments[note.forum], note), found

    def _note_assignments(self, note: Note, own: ImportBatch) -> None:
        if note.id in own.fully_assigned:
            at = note.modified or own.at
            self._assigned_at[note.id] = max(at, self._assigned_at.get(note.id, at))

    def _keep(self, own: ImportBatch, earlier: bool) -> None:
        """Of an earlier state, only the reviews count."""
        self.batch.problems += own.problems
        if earlier:
            self.batch.raw_reviews += (
                replace(raw_review, review=replace(raw_review.review, before_rebuttal=True))
                for raw_review in own.raw_reviews
                if not raw_review.review.deleted
            )
        else:
            self.batch.raw_reviews += own.raw_reviews
            self.batch.records += own.records
            self.batch.names += own.names
            self.batch.left_out += own.left_out
            self.batch.fully_assigned |= own.fully_assigned
            self._assignments.update(one for one in own.records if isinstance(one, Assignment))

    def finish(self) -> None:
        join_recommendations(self.batch)
        if count := len(self._commitments):
            self.batch.notices.append(
                f"Submissions that take their reviews from the forum in `paper_link`: {count:,}."
            )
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
