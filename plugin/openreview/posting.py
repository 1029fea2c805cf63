"""Keeps one note for the chairs in each submission's forum."""

import re
from dataclasses import dataclass

from openreview.api import Invitation, Note

from ...core.db.key_value import KeyValueTable
from ...core.records import Audience
from .client import Client, OpenReviewError
from .names import VenueNames
from .notes.note import Json
from .posting_readership import chair_roles

_TITLE = "Chairside report"
_MAX_LENGTH = 200_000


@dataclass(frozen=True, slots=True)
class Posting:
    """A chair has turned posting on for the venue."""

    audience: Audience = Audience.PROGRAM_CHAIRS
    has_summary: bool = False
    """The invitation has that field. The one that the first release created does not."""
    has_private_edits: bool = False
    """Only Chairside's account reads the notes' edits. Earlier releases let program chairs."""


@dataclass(frozen=True, slots=True)
class Posted:
    note_id: str
    gist: str
    audience: Audience = Audience.PROGRAM_CHAIRS


POSTING = KeyValueTable("posting", Posting)
POSTED = KeyValueTable("posted", Posted)


@dataclass(frozen=True, slots=True, kw_only=True)
class ForumNote:
    forum: str
    markdown: str
    nonreaders: tuple[str, ...]
    gist: str
    """A digest of what matters in the note. While it holds, the posted one is left alone."""
    audience: Audience = Audience.PROGRAM_CHAIRS
    readers: tuple[str, ...] = ()
    """Without any, the program chairs."""
    summary: str = ""
    """One line of plain text, for the consoles."""


def create_report_invitation(
    client: Client, names: VenueNames, audience: Audience = Audience.PROGRAM_CHAIRS
) -> None:
    """It allows no readers beyond the audience, so that no note can be posted with wider ones."""
    chairs = [names.program_chairs]
    submission = {"param": {"withInvitation": names.submission_invitation}}
    text = {"type": "string", "maxLength": _MAX_LENGTH, "markdown": True, "input": "textarea"}
    line = {"type": "string", "maxLength": 250}
    note = {
        "id": {"param": {"withInvitation": names.report_invitation, "optional": True}},
        "forum": submission,
        "replyto": submission,
        "ddate": {"param": {"range": [0, 9_999_999_999_999], "optional": True, "deletable": True}},
        "signatures": ["${3/signatures}"],
        "readers": _allowed_readers(names, audience),
        "nonreaders": {"param": {"regex": ".*"}},
        "writers": [names.id],
        "content": {
            "title": {"order": 1, "value": {"param": line}},
            "summary": {"order": 2, "value": {"param": line | {"optional": True}}},
            "report": {"order": 3, "value": {"param": text}},
        },
    }
    # An edit holds the whole text too, and keeps its readers for good. A chair's conflict may be
    # declared later, so no chair is among them.
    edit = {
        "signatures": chairs,
        "readers": [client.username],
        "nonreaders": ["${2/note/nonreaders}"],
        "writers": [names.id],
        "note": note,
    }
    venue = [names.id]
    invitation = Invitation(
        id=names.report_invitation,
        signatures=venue,
        readers=venue,
        writers=venue,
        invitees=venue,
        edit=edit,
    )
    client.edit_invitation(names, invitation, replacement=True)


def _allowed_readers(names: VenueNames, audience: Audience) -> object:
    if not (roles := chair_roles(names, audience)):
        return [names.program_chairs]
    of_a_paper = f"{_escaped(names.paper(''))}[0-9]+/({'|'.join(map(_escaped, roles))})"
    return {"param": {"regex": f"^({_escaped(names.program_chairs)}|{of_a_paper})$"}}


def _escaped(text: str) -> str:
    """Escape text for OpenReview's patterns. JavaScript's Unicode mode refuses an escaped "-"."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def program_chairs(client: Client, names: VenueNames) -> list[str]:
    """Everyone who could read a note, by profile id or address."""
    if (group := client.find("groups", names.program_chairs)) is None:
        cure = "Have a program chair add it to that group."
        raise OpenReviewError(f"The account can't see the group {names.program_chairs}. {cure}")
    return list(group.get("members", []))


def publish(client: Client, names: VenueNames, note: ForumNote, note_id: str | None) -> str:
    """Updates the note in place, or creates it. Returns its id.

    OpenReview has no idempotency key, and may store a note whose answer never arrives. So
    whenever the id is unknown, the forum is searched first.
    """
    if note_id is not None:
        try:
            return _post(client, names, note, note_id)
        except OpenReviewError as error:
            if error.status != 404:
                raise
    query = {"forum": note.forum, "invitation": names.report_invitation, "domain": names.id}
    found = sorted(client.get("/notes", query)["notes"], key=lambda n: (n["tcdate"], n["id"]))
    for extra in found[1:]:
        _post(client, names, note, extra["id"], deleted_at=extra["tmdate"])
    if found and _is_current(found[0], names, note):
        return str(found[0]["id"])
    return _post(client, names, note, found[0]["id"] if found else None)


def _content(note: ForumNote) -> Json:
    values = {"title": _TITLE, "summary": note.summary, "report": note.markdown[:_MAX_LENGTH]}
    return {key: {"value": value} for key, value in values.items() if value}


def _readers(names: VenueNames, note: ForumNote) -> list[str]:
    return list(note.readers or [names.program_chairs])


def _is_current(existing: Json, names: VenueNames, note: ForumNote) -> bool:
    is_shielded = set(existing.get("nonreaders") or ()) == set(note.nonreaders)
    has_readers = set(existing["readers"]) == set(_readers(names, note))
    return is_shielded and has_readers and existing["content"] == _content(note)


def _post(
    client: Client,
    names: VenueNames,
    note: ForumNote,
    note_id: str | None,
    deleted_at: int | None = None,
) -> str:
    change = Note(
        id=note_id,
        forum=note.forum,
        replyto=note.forum,
        readers=_readers(names, note),
        nonreaders=list(note.nonreaders),
        content=_content(note),
        ddate=deleted_at,
    )
    signatures = [names.program_chairs]
    edit = client.call(lambda api: api.post_note_edit(names.report_invitation, signatures, change))
    return str(edit["note"]["id"])
