"""Joins a paper that is committed to an ACL conference with the ARR forum that reviewed it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..names_roles import COMMITMENT_READERS, own_name
from .kinds import NoteKind, kind_by_name
from .note import Note, as_text, hides_from_authors

LINK_FIELD = "paper_link"
_FORUM_LINK = re.compile(r"openreview\.net/(?:forum|pdf)\?(?:\S*&)?id=([\w-]+)")
# The paper's fate at ARR, and who was late there, say nothing about it at the conference.
_ARRS_OWN = (
    NoteKind.DECISION,
    NoteKind.WITHDRAWAL,
    NoteKind.DESK_REJECTION,
    NoteKind.REVERSION,
    NoteKind.ABSENCE,
)


def linked_forum(submission: Note) -> str | None:
    match = _FORUM_LINK.search(as_text(submission.values.get(LINK_FIELD)))
    return match[1] if match else None


def is_shared(note: Note) -> bool:
    """Whether ARR has made the note public, or opened it to the conference."""
    return not {"everyone", COMMITMENT_READERS}.isdisjoint(map(own_name, note.readers))


def is_handed_over(reply: Note) -> bool:
    """Whether a note of the ARR forum belongs to the commitment. ARR's own discussion does not."""
    kind = kind_by_name(reply.name)
    is_open = is_shared(reply) or not hides_from_authors(list(reply.readers))
    is_wanted = kind in (NoteKind.REVIEW, NoteKind.META_REVIEW) or (
        is_open and kind not in _ARRS_OWN
    )
    return is_wanted and reply.id != reply.forum


def commitments_by_forum(notes: Iterable[Note]) -> dict[str, str]:
    """Map the id of each linked forum among the notes to the id of its commitment."""
    venues: dict[str, str] = {}
    links = []
    for note in notes:
        venues[note.forum] = note.venue or venues.get(note.forum, "")
        if note.id == note.forum and not note.deleted and (forum := linked_forum(note)):
            is_active = not re.search("Withdrawn|Desk_Rejected", note.text("venueid"))
            links.append((is_active, note.number or 0, note.id, forum))
    # Authors type the link, so one to a submission of the same venue must not swallow that paper.
    # Of two commitments of one paper, the one that stands gets the reviews.
    return {
        forum: id
        for _, _, id, forum in sorted(links)
        if venues.get(forum, venues[id]) != venues[id]
    }


def moved_to(commitment: str, reply: Note) -> Note:
    replyto = commitment if reply.replyto == reply.forum else reply.replyto
    return replace(reply, forum=commitment, replyto=replyto)
