"""Writes to OpenReview: the chairs' note in each forum, and reminders to reviewers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import requests
from openreview import OpenReviewException
from openreview.api import Invitation, Note, OpenReviewClient
from sqlalchemy import Connection, delete, select
from urllib3.exceptions import NewConnectionError

from ...analytics import phrasing
from ...core.db.key_value import KeyValueTable
from ...core.db.rows import from_row, save_rows, to_row
from ...core.db.schema import posted_notes
from ...core.errors import ChairsideError
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.records import Audience, Submission
from ...core.workflow import Owed
from .client import Client, OpenReviewError
from .names import VenueNames
from .notes.note import Json, time_of
from .people import Panel


@dataclass(frozen=True, slots=True, kw_only=True)
class Readership:
    """Who may read our note in one forum."""

    audience: Audience
    readers: tuple[str, ...]
    nonreaders: tuple[str, ...]
    viewers: tuple[Viewer, ...]
    """The note must suit each of them."""


class ReadershipRules:
    """Chooses each note's readers. The roster adds conflicts and a chair's other names."""

    def __init__(
        self,
        names: VenueNames,
        members: Iterable[str],
        roster: Iterable[Chair],
        pseudonyms: Pseudonyms,
    ) -> None:
        """Prepare to post in a venue. `members` are those of the program chairs' group."""
        self._names = names
        listed = [(chair, Viewer.of(chair, pseudonyms)) for chair in roster]
        self._by_pseudonym = {name: viewer for _, viewer in listed for name in viewer.pseudonyms}
        in_group = [Chair(email=member, role=ChairRole.PROGRAM_CHAIR) for member in members]
        known = {pseudonyms(chair.email) for chair in in_group}
        self._program_chairs = [(chair, Viewer.of(chair, pseudonyms)) for chair in in_group] + [
            (chair, viewer)
            for chair, viewer in listed
            if viewer.can_view_whole_venue() or known & viewer.pseudonyms
        ]

    def readership(self, submission: Submission, panel: Panel, widest: Audience) -> Readership:
        """Choose the readers of a submission's note, up to the audience `widest`.

        A note from which someone must be shut out by name is for program chairs alone. Its readers
        can see who is shut out, and a conflict hints at who the authors are.
        """
        authors = self._names.authors_of(submission.number or 0)
        conflicted = [
            one for one in self._program_chairs if one[1].rights_on(submission).has_conflict
        ]
        admitted = [v for _, v in self._program_chairs if not v.rights_on(submission).has_conflict]
        roles, people = _admitted_chairs(self._names, panel, widest)
        own = [self._by_pseudonym.get(person) or _area_chair(person) for person in people]
        barred = [viewer for _, viewer in conflicted]
        barred += (viewer for viewer in own if viewer.rights_on(submission).has_conflict)
        if not roles or any(viewer.pseudonyms.isdisjoint(panel.authors) for viewer in barred):
            by_name = sorted({identity for chair, _ in conflicted for identity in chair.identities})
            return Readership(
                audience=Audience.PROGRAM_CHAIRS,
                readers=(self._names.program_chairs,),
                nonreaders=(authors, *by_name),
                viewers=tuple(admitted),
            )
        paper = self._names.paper(submission.number or 0)
        return Readership(
            audience=widest,
            readers=(self._names.program_chairs, *(f"{paper}/{role}" for role in roles)),
            nonreaders=(authors,),
            # Someone may join the groups at any time, and then reads the note before we know of it.
            viewers=(*admitted, *own, _area_chair()),
        )


def chair_roles(names: VenueNames, audience: Audience) -> tuple[str, ...]:
    """Return the groups of a paper that read its note, besides the program chairs."""
    return {
        Audience.PROGRAM_CHAIRS: (),
        Audience.SENIOR_AREA_CHAIRS: (names.senior_area_chairs,),
        Audience.AREA_CHAIRS: names.chair_roles[::-1],
    }[audience]


def _admitted_chairs(
    names: VenueNames, panel: Panel, audience: Audience
) -> tuple[list[str], tuple[str, ...]]:
    """Return the paper's groups that the audience includes, and their members' pseudonyms."""
    roles = [role for role in chair_roles(names, audience) if role in panel.chair_roles]
    return (
        roles,
        panel.area_chairs if audience is Audience.AREA_CHAIRS else panel.senior_area_chairs,
    )


def _area_chair(*pseudonyms: str) -> Viewer:
    return Viewer(
        role=ChairRole.AREA_CHAIR,
        pseudonyms=frozenset(pseudonyms),
        submissions=frozenset(),
        conflicts=frozenset(),
    )


_TITLE = "Chairside report"
_MAX_LENGTH = 200_000


@dataclass(frozen=True, slots=True)
class Posting:
    """How a venue's notes are posted. It is stored while posting is turned on."""

    audience: Audience = Audience.PROGRAM_CHAIRS
    has_summary: bool = False
    """The invitation has that field. The one that the first release created does not."""
    has_private_edits: bool = False
    """Only Chairside's account reads the notes' edits. Earlier releases let program chairs."""


@dataclass(frozen=True, slots=True)
class PostedNote:
    """The note that Chairside has posted in a forum."""

    note_id: str
    gist: str
    """A digest of what it says, leaving out the estimates that drift with every fit."""
    audience: Audience


POSTING = KeyValueTable("posting", Posting)


def load_posted(
    connection: Connection, venue: str, forums: Iterable[str] | None = None
) -> dict[str, PostedNote]:
    """Return the note that was posted in each of these forums, or by default in all."""
    query = select(posted_notes).filter_by(venue=venue)
    if forums is not None:
        query = query.where(posted_notes.c.submission_id.in_(list(forums)))
    return {row.submission_id: from_row(PostedNote, row) for row in connection.execute(query)}


def save_posted(connection: Connection, venue: str, forum: str, note: PostedNote) -> None:
    row = to_row(posted_notes, note, venue=venue, submission_id=forum)
    save_rows(connection, posted_notes, [row])


def forget_posted(connection: Connection, venue: str, forums: Iterable[str]) -> None:
    """Forget these forums' notes, so that the next post searches each forum first."""
    for forum in sorted(forums):
        connection.execute(delete(posted_notes).filter_by(venue=venue, submission_id=forum))


@dataclass(frozen=True, slots=True, kw_only=True)
class ForumNote:
    """Chairside's note on one submission, ready to be posted."""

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
    """Create the invitation for our notes. It allows no readers beyond the audience."""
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
    """Fetch the members of the program chairs' group, by profile id or address."""
    if (group := client.find("groups", names.program_chairs)) is None:
        cure = "Have a program chair add it to that group."
        raise OpenReviewError(f"The account can't see the group {names.program_chairs}. {cure}")
    return list(group.get("members", []))


def publish(client: Client, names: VenueNames, note: ForumNote, note_id: str | None) -> str:
    """Update the note in place, or create it. Return its id.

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
    """Create, edit or delete the note, and return its id."""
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


# The only reply addresses that the message invitations take.
_REPLY_TO = re.compile(r"[a-z0-9_.-]{2,}@[a-z0-9_.-]{2,}\.[a-z]{2,}")
_FORUM_LINK = re.compile(r"(https://(?:dev\.)?openreview\.net/forum\?[\w=&/%.-]*\w)", re.ASCII)


class NotSentError(ChairsideError):
    """The message has surely not gone out, so a chair may send it again."""


class MaybeSentError(ChairsideError):
    """OpenReview got the request, and no answer tells what it did. Never send it again."""


@dataclass(frozen=True, slots=True)
class _Route:
    invitation: str
    parent_group: str
    recipient: str


def send_reminder(
    client: Client,
    names: VenueNames,
    number: int,
    signature: str,
    owes: Owed,
    subject: str,
    text: str,
    due: datetime | None = None,
) -> None:
    """Send one message, at most once. `subject` and `text` are plain text, and arrive as such.

    `signature` is a `Person`'s. With `due`, OpenReview is first asked whether it has been extended.
    Raises `NotSentError`, `MaybeSentError`, or at a rate limit `TryLaterError` with nothing sent.
    """
    route = _route(names, number, signature, owes)
    address = (names.contact or "").strip().lower()

    def post(api: OpenReviewClient) -> None:
        try:
            api.post_message(
                _without_tags(" ".join(subject.split())),
                [route.recipient],
                _as_markdown(_without_tags(text)),
                invitation=route.invitation,
                signature=names.id,
                parentGroup=route.parent_group,
                replyTo=address if _REPLY_TO.fullmatch(address) else None,
            )
        except (OpenReviewError, OpenReviewException, requests.RequestException) as error:
            if _is_refusal(error):
                raise
            where = "Its page of sent messages tells whether the reminder went out."
            raise MaybeSentError(f"OpenReview gave no clear answer. {where}") from error

    try:
        if due is not None:
            _check_still_due(client, names, number, owes, due)
        client.call(post)
    except OpenReviewError as error:
        raise NotSentError(str(error)) from error


def _route(names: VenueNames, number: int, signature: str, owes: Owed) -> _Route:
    """Find the invitation and the groups through which one of a paper's people is reached."""
    paper, anonymous = names.paper(number), signature.replace(" ", "_")
    if owes is Owed.META_REVIEW:
        roles = names.chair_roles[:-1]
        invitation = names.area_chairs_message or f"{paper}/{roles[0]}/-/Message"
    else:
        roles = names.reviewer_roles
        invitation = names.reviewers_message or f"{paper}/-/Message"
    own = (role for role in roles if anonymous.startswith(names.anonymous_prefix(role)))
    role = max(own, key=len, default=roles[0])
    if role != roles[0]:
        # A paper's own invitation for messages admits the first role alone.
        invitation = names.meta_invitation
    if re.fullmatch(r"[\w -]+ \w+", signature):
        recipient = anonymous
    elif owes is Owed.META_REVIEW and not signature:
        recipient = role
    else:
        raise NotSentError("OpenReview doesn't tell which of the paper's people this is.")
    invitation = invitation.replace("{number}", str(number))
    return _Route(invitation, f"{paper}/{role}", f"{paper}/{recipient}")


def _check_still_due(
    client: Client, names: VenueNames, number: int, owes: Owed, due: datetime
) -> None:
    """Raise NotSentError if the deadline has been extended since the last poll."""
    stage = {Owed.REVIEW: "reviews", Owed.META_REVIEW: "meta_reviews"}.get(owes)
    for name in names.stages[stage] if stage else ():
        invitation = client.find("invitations", f"{names.paper(number)}/-/{name}", expired=True)
        date = time_of((invitation or {}).get("duedate"))
        if date and date > max(due, datetime.now(UTC)):
            raise NotSentError(f"The deadline has been extended to {date:%Y-%m-%d %H:%M} UTC.")


def _is_refusal(error: Exception) -> bool:
    """Tell whether the error proves that no mail went out. A server's fault does not."""
    if isinstance(error, OpenReviewError):
        return error.status is not None and error.status < 500
    cause = getattr(error.args[0], "reason", None) if error.args else None
    return isinstance(error, requests.ConnectTimeout) or isinstance(cause, NewConnectionError)


def _without_tags(text: str) -> str:
    """Break up tags such as `{{fullname}}`, which the server would fill with a reviewer's name."""
    return re.sub(r"\{(?=\{)", "{ ", text)


def _as_markdown(text: str) -> str:
    """Escape plain text as Markdown, keeping its lines, its paragraphs and links to a forum."""

    def line_of(line: str) -> str:
        parts = _FORUM_LINK.split(line)
        marked = (
            f"<{part}>" if i % 2 else phrasing.escape_markdown(part) for i, part in enumerate(parts)
        )
        return " ".join(filter(None, marked))

    paragraphs = re.split(r"\n\s*\n", text.strip())
    return "\n\n".join("  \n".join(map(line_of, one.splitlines())) for one in paragraphs)
