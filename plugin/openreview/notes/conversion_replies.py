"""Comments, and the notes of which only ticks or the bare fact are kept."""

from dataclasses import replace
from functools import partial

from ....core.records import AREA_CHAIR, Absence, Audience, Comment, Complaint, Excuse, Grade, Role
from ...importers.batch import ImportBatch
from ..names_roles import is_anonymous, label_of
from .conversion_common import ReplyFields, anonymous_name, reviewer_id_of
from .fields import complaint_codes, quality_of
from .fields_verdicts import message
from .kinds import ACKNOWLEDGEMENT, NoteKind
from .note import Note


def comment_of(batch: ImportBatch, note: Note, reply: ReplyFields) -> Comment:
    comment = partial(
        Comment,
        **reply,
        role=note.role,
        parent_id=note.replyto if note.replyto != note.forum else None,
        signature=_commenter(batch, note),
    )
    # A rebuttal is hidden from the reviewers until its release, but is meant for them all along.
    is_rebuttal = note.kind is NoteKind.REBUTTAL
    if not is_rebuttal and note.is_for_chairs_alone:
        batch.left_out["comments meant for chairs alone"] += 1
        # As a deletion, it also takes back a version that had more readers.
        return comment(deleted=True, is_withheld=bool(note.readers) and not note.deleted)
    text = message(note)
    if not text and is_rebuttal and note.text("pdf"):
        text = "(The response is a PDF file on OpenReview.)"
    if not text and note.role is Role.REVIEWER and ACKNOWLEDGEMENT.fullmatch(note.name):
        text = "(Acknowledged the authors' response.)"
    title = "" if "title" in note.hidden else note.text("title")
    return comment(title=title, text=text, deleted=note.deleted or not (title or text))


def _commenter(batch: ImportBatch, note: Note) -> str:
    if is_anonymous(note.signature) and note.roles.is_area_chair(note.signature):
        # Whatever the venue calls the role.
        label = label_of(note.signature)
        return label if label.startswith(AREA_CHAIR) else f"{AREA_CHAIR} {label.split()[-1]}"
    is_named = note.role is Role.REVIEWER or note.is_signed_by_name
    return anonymous_name(batch, note) if is_named else ""


def complaint_of(note: Note, reply: ReplyFields, review_id: str) -> Complaint:
    role = note.role
    if note.is_signed_by_name or role is Role.PUBLIC:
        role = Role.AUTHOR if "issue" in note.name else Role.CHAIR
    codes = complaint_codes(note)
    complaint = Complaint(**reply, review_id=review_id, role=role, codes=codes or ())
    # As a deletion, praise or an unticked flag also takes back an earlier version.
    return replace(complaint, deleted=True) if codes is None else complaint


def grade_of(note: Note, reply: ReplyFields) -> Grade:
    quality = quality_of(note)
    # What area chairs see here, their seniors see too, and a grade is often hidden from those.
    is_public = not note.readers or "everyone" in note.readers
    is_shared = is_public or any(map(note.roles.is_senior, note.readers))
    return replace(
        Grade(**reply, review_id=note.replyto or "", quality=quality or 0),
        audience=note.audience if is_shared else Audience.PROGRAM_CHAIRS,
        deleted=note.deleted or quality is None,
    )


def absence_of(batch: ImportBatch, note: Note, reply: ReplyFields) -> Absence:
    return Absence(
        **reply,
        excuse=Excuse.EMERGENCY if "emergency" in note.name else Excuse.DELAY,
        role=note.role,
        signature=anonymous_name(batch, note),
        reviewer_id=reviewer_id_of(batch, note),
    )
