"""Hands a note to the conversion for its kind."""

from dataclasses import replace

from ....core.errors import Problem
from ....core.records import EthicsFlag, Status, Withdrawal
from ...importers.batch import ImportBatch
from .conversion import add_submission
from .conversion_common import RecordFields, ReplyFields
from .conversion_outcomes import add_decision, add_meta_review
from .conversion_replies import absence_of, comment_of, complaint_of, grade_of
from .conversion_reviews import raw_review_of, without_guarded_ethics
from .fields import is_flag_raised, ticks_of
from .fields_journals import RECOMMENDATION
from .kinds import NoteKind
from .note import MalformedNoteError, Note

_STATUSES = {
    NoteKind.WITHDRAWAL: Status.WITHDRAWN,
    NoteKind.DESK_REJECTION: Status.DESK_REJECTED,
    NoteKind.REVERSION: Status.ACTIVE,
}


def add_note(batch: ImportBatch, raw: object, source: str, place: str) -> None:
    """Add the note's records to the batch, or a raw review or a problem."""
    if note := parse_note(batch, raw, source, place):
        convert_note(batch, note, source, place)


def parse_note(batch: ImportBatch, raw: object, source: str, place: str) -> Note | None:
    """Return the note, or else add a problem to the batch that says why this is none."""
    try:
        if not isinstance(raw, dict):
            raise MalformedNoteError("it is not a JSON object")
        note = Note.parse(raw)
        if not note.invitation and "forum" not in raw and note.replyto is None:
            raise MalformedNoteError("it has neither an invitation nor a forum")
    except MalformedNoteError as error:
        batch.problems.append(Problem(source, place, f"the note was skipped because {error}"))
        return None
    return note


def convert_note(batch: ImportBatch, note: Note, source: str, place: str) -> None:
    place = f"{place} (id {note.id[:40]})"
    try:
        _add(batch, note, source, place)
    except MalformedNoteError as error:
        batch.problems.append(Problem(source, place, f"the note was skipped because {error}"))


def _add(batch: ImportBatch, note: Note, source: str, place: str) -> None:
    kind = note.kind
    common = RecordFields(
        id=note.id,
        at=note.modified or batch.at,
        seen=note.seen or batch.as_of,
        created=note.created,
        deleted=note.deleted,
    )
    reply = ReplyFields(**common, submission_id=note.forum, audience=note.audience)
    if kind is NoteKind.SUBMISSION:
        add_submission(batch, note, common)
    elif kind is NoteKind.REVIEW:
        note = without_guarded_ethics(batch, note, reply)
        batch.raw_reviews.append(raw_review_of(batch, note, reply, source, place))
    elif kind is NoteKind.RECOMMENDATION:
        raw_review = raw_review_of(
            batch, replace(note, values=ticks_of(note)), reply, source, place
        )
        batch.raw_reviews.append(replace(raw_review, layout=RECOMMENDATION))
    elif kind is NoteKind.COMPLAINT and note.replyto:
        batch.records.append(complaint_of(note, reply, note.replyto))
        if "great" in note.name:
            batch.records.append(replace(grade_of(note, reply), id=f"{note.id}-grade"))
    elif kind is NoteKind.GRADE:
        batch.records.append(grade_of(note, reply))
    elif kind is NoteKind.ABSENCE:
        batch.records.append(absence_of(batch, note, reply))
    elif kind is NoteKind.ETHICS_FLAG:
        batch.records.append(EthicsFlag(**reply, is_raised=is_flag_raised(note)))
    elif kind is NoteKind.META_REVIEW:
        add_meta_review(batch, note, reply)
    elif kind is NoteKind.DECISION:
        add_decision(batch, note, reply)
    elif kind in _STATUSES:
        batch.records.append(Withdrawal(**reply, status=_STATUSES[kind]))
    elif kind in (NoteKind.COMMENT, NoteKind.REBUTTAL):
        batch.records.append(comment_of(batch, note, reply))
    elif kind is NoteKind.OTHER:
        batch.left_out[f'notes of the kind "{note.name or "unnamed"}"'] += 1
