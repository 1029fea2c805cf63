"""Hands a note to the conversion for its kind."""

from dataclasses import replace

from .....core.errors import Problem
from .....core.records import (
    EthicsFlag,
    Status,
    Withdrawal,
)
from ....inputs.batch import Batch
from ..journals import RECOMMENDATION
from ..kinds import Kind
from ..shape import MalformedNoteError, Note
from ..ticks import (
    is_flag_raised,
    ticks_of,
)
from .common import Common, OfReply
from .outcomes import add_decision, add_meta_review
from .replies import absence_of, comment_of, complaint_of, grade_of
from .reviews import draft_of, without_guarded_ethics
from .submissions import add_submission

_STATUSES = {
    Kind.WITHDRAWAL: Status.WITHDRAWN,
    Kind.DESK_REJECTION: Status.DESK_REJECTED,
    Kind.REVERSION: Status.ACTIVE,
}


def add_note(batch: Batch, raw: object, source: str, place: str) -> None:
    """Add the note's records to the batch, or a draft or a problem."""
    if note := parse_note(batch, raw, source, place):
        convert_note(batch, note, source, place)


def parse_note(batch: Batch, raw: object, source: str, place: str) -> Note | None:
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


def convert_note(batch: Batch, note: Note, source: str, place: str) -> None:
    place = f"{place} (id {note.id[:40]})"
    try:
        _add(batch, note, source, place)
    except MalformedNoteError as error:
        batch.problems.append(Problem(source, place, f"the note was skipped because {error}"))


def _add(batch: Batch, note: Note, source: str, place: str) -> None:
    kind = note.kind
    common = Common(
        id=note.id,
        at=note.modified or batch.at,
        seen=note.seen or batch.as_of,
        created=note.created,
        deleted=note.deleted,
    )
    reply = OfReply(**common, submission_id=note.forum, audience=note.audience)
    if kind is Kind.SUBMISSION:
        add_submission(batch, note, common)
    elif kind is Kind.REVIEW:
        note = without_guarded_ethics(batch, note, reply)
        batch.drafts.append(draft_of(batch, note, reply, source, place))
    elif kind is Kind.RECOMMENDATION:
        draft = draft_of(batch, replace(note, values=ticks_of(note)), reply, source, place)
        batch.drafts.append(replace(draft, layout=RECOMMENDATION))
    elif kind is Kind.COMPLAINT and note.replyto:
        batch.records.append(complaint_of(note, reply, note.replyto))
        if "great" in note.name:
            batch.records.append(replace(grade_of(note, reply), id=f"{note.id}-grade"))
    elif kind is Kind.GRADE:
        batch.records.append(grade_of(note, reply))
    elif kind is Kind.ABSENCE:
        batch.records.append(absence_of(batch, note, reply))
    elif kind is Kind.ETHICS_FLAG:
        batch.records.append(EthicsFlag(**reply, is_raised=is_flag_raised(note)))
    elif kind is Kind.META_REVIEW:
        add_meta_review(batch, note, reply)
    elif kind is Kind.DECISION:
        add_decision(batch, note, reply)
    elif kind in _STATUSES:
        batch.records.append(Withdrawal(**reply, status=_STATUSES[kind]))
    elif kind in (Kind.COMMENT, Kind.REBUTTAL):
        batch.records.append(comment_of(batch, note, reply))
    elif kind is Kind.OTHER:
        batch.left_out[f'notes of the kind "{note.name or "unnamed"}"'] += 1
