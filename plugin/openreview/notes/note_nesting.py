"""Finds the notes in a dump, however the script that saved them has wrapped or nested them."""

from collections.abc import Iterator
from typing import Any

from .note import Json

# These hold a note's own fields, its earlier states, a second copy of another note, or groups.
_NO_REPLIES = frozenset(
    {"content", "original", "revisions", "references", "edits", "replytoNote", "forumNote"}
    | {"invitations", "signatures", "readers", "nonreaders", "writers"}
)


def flatten(item: Any) -> Iterator[Any]:
    """Each note in an item. What holds no note at all comes out whole, to be named as a problem."""
    pending = [item]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif not isinstance(item, dict):
            yield item
        elif "id" not in item and isinstance(item.get("notes"), list):
            pending += (_notes_within(item, skip="notes"), item["notes"])
        elif "id" in item:
            replies = replies_of(item)
            yield item | {"forum": item["id"]} if _is_trimmed_submission(item, replies) else item
            pending.append(replies)
        elif notes := _notes_within(item):
            pending.append(notes)
        else:
            yield item


def replies_of(note: Json) -> list[Any]:
    """Those nested right in it, under any key. They may hold further ones."""
    if "note" in note and "content" not in note:
        return []  # It is an edit, and what it wraps is only a part of a note.
    details = note.get("details")
    listed = isinstance(details, dict) and (details.get("replies") or details.get("directReplies"))
    replies = [*(listed if isinstance(listed, list) else ()), *_notes_within(note, skip="details")]
    place = {"forum": note.get("forum") or note.get("id"), "replyto": note.get("id")}
    return [reply | place if _has_no_place(reply) else reply for reply in replies]


def _has_no_place(item: Any) -> bool:
    return isinstance(item, dict) and not (item.get("forum") or item.get("replyto"))


def _is_trimmed_submission(item: Json, replies: list[Any]) -> bool:
    """A script may keep no more of a submission than its id, its number and its content."""
    content = item.get("content")
    is_bare = _has_no_place(item) and not (item.get("invitations") or item.get("invitation"))
    has_title = isinstance(content, dict) and "title" in content
    return is_bare and has_title and (bool(replies) or "number" in item)


def _notes_within(holder: Json, skip: str = "") -> list[dict[str, Any]]:
    """The outermost ones, in their order."""
    notes = []
    pending = _parts(holder, skip)
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += (item for item in reversed(part) if isinstance(item, dict | list))
        elif "id" in part and isinstance(part.get("content"), dict):
            notes.append(part)
        else:
            pending += _parts(part)
    return notes


def _parts(holder: Json, skip: str = "") -> list[Any]:
    return [
        part
        for key, part in reversed([*holder.items()])
        if key not in _NO_REPLIES and key != skip and isinstance(part, (dict, list))
    ]
