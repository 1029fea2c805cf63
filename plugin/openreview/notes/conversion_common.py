"""What all records take from a note: its times, its place and its signer."""

from datetime import datetime
from typing import TypedDict

from ....core.records import Audience, Role
from ...importers.batch import ImportBatch
from ..names_roles import label_of, pseudonym_of
from .note import Note


class RecordFields(TypedDict):
    id: str
    at: datetime
    seen: datetime | None
    created: datetime | None
    deleted: bool


class ReplyFields(RecordFields):
    submission_id: str
    audience: Audience


def reviewer_id_of(batch: ImportBatch, note: Note) -> str | None:
    if note.reviewer_id is None:
        return batch.pseudonyms(note.signature) if note.is_signed_by_name else None
    return pseudonym_of(note.reviewer_id, batch.pseudonyms)


def anonymous_name(batch: ImportBatch, note: Note) -> str:
    if note.is_signed_by_name:
        return signed_name(batch, note.forum, batch.pseudonyms(note.signature))
    return "" if note.role is Role.PUBLIC else label_of(note.signature)


def signed_name(batch: ImportBatch, forum: str, pseudonym: str) -> str:
    """A name for one who signed with their own. It differs by paper, as OpenReview's do."""
    return f"Reviewer {batch.pseudonyms(f'{forum} {pseudonym}')[:6]}"
