"""Finds the notes in a dump, and parses those of both API versions into one shape."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from ....core.records import UNDATED, Audience, Role
from ...importers.files import sources
from ...importers.files.cells import is_blank, plain_words, read_id, read_number, read_time
from ...importers.files.sources import clean
from ...importers.forms import wording
from ..names import (
    ROLES_KEY,
    RoleNames,
    audience_of,
    guess_role_names,
    is_person,
    is_role,
    own_name,
)
from .kinds import (
    ISSUE_CODE,
    NO_REVIEW,
    NO_SUBMISSION,
    SIDE_STAGE,
    USUAL_REVIEWS,
    NoteKind,
    kind_by_name,
)

Json = Mapping[str, Any]


_RATING_FIELD = re.compile(rf"{wording.OVERALL.pattern}|\b(?:rating|score)\b")
_PAPER_PREFIX = re.compile(r"^(?:paper|submission)\d+/", re.IGNORECASE)
_PAPER_PATH = re.compile(r"/(?:paper|submission)\d+(?:/.*)?$", re.IGNORECASE)
# A stage that answers one note, such as a report on a review, is nested under that note.
_UNDER_A_NOTE = re.compile(r"/(?:paper|submission)\d+/[^/]+/-/", re.IGNORECASE)
_PAPER_NUMBER = re.compile(r"/(?:paper|submission)(\d{1,9})/", re.IGNORECASE)
_PARSED_KEYS = frozenset(
    {"id", "forum", "replyto", "number", "content", "details", "domain", "license", ROLES_KEY}
    | {"invitations", "invitation", "signatures", "readers", "nonreaders", "writers"}
    | {"tcdate", "cdate", "tmdate", "mdate", "seen", "reviewer_id"}
)
_LONGEST_SHARED = 200
_MILLISECOND = timedelta(milliseconds=1)
_LATEST_TIME = datetime(9000, 1, 1, tzinfo=UTC).timestamp() * 1000


class MalformedNoteError(ValueError):
    """A note can't be read. The message says what is wrong, and quotes nothing from the note."""


@dataclass(slots=True, kw_only=True)
class Note:
    """A note of either API version, in one shape. Its name, place and readers tell its kind."""

    id: str
    forum: str
    replyto: str | None
    invitation: str
    name: str
    """The invitation's own name in plain words, such as "official review"."""
    venue: str
    signature: str
    readers: tuple[str, ...]
    nonreaders: tuple[str, ...]
    number: int | None
    created: datetime | None
    modified: datetime | None
    deleted: bool
    seen: datetime | None
    reviewer_id: str | None
    """`chairside pull` adds these two: when a version was in force, and a pseudonym."""
    values: dict[str, Any]
    field_readers: dict[str, tuple[str, ...]]
    """Of the fields that have readers of their own."""
    roles: RoleNames
    stage: str
    """Its stage in plain words. Unlike `name`, it tells a track's reviews from the main ones."""
    is_v2: bool
    authors: tuple[str, ...]
    """The profile ids and addresses of a submission's authors."""
    extras: Json
    """Its other keys, such as those that `chairside pull` adds."""

    @classmethod
    def parse(cls, raw: Json) -> "Note":
        """Parse a note's JSON. Raises MalformedNoteError if it lacks an id or content."""
        identifier, content = raw.get("id"), raw.get("content")
        if not isinstance(identifier, str | int) or not as_text(identifier):
            raise MalformedNoteError("it has no id")
        if not isinstance(content, dict) and not (content is None and raw.get("ddate")):
            raise MalformedNoteError("it has no content")
        invitation = next(iter(strings(raw.get("invitations") or raw.get("invitation"))), "")
        replyto = _shared(clean(str(raw["replyto"]))) if raw.get("replyto") else None
        created = time_of(raw.get("tcdate")) or time_of(raw.get("cdate"))
        modified = time_of(raw.get("tmdate")) or time_of(raw.get("mdate")) or created
        deletion = time_of(raw.get("ddate"))
        values, field_readers = _unwrap(content or {})
        number = read_id(as_text(raw["number"])) if "number" in raw else ""
        id = _shared(clean(str(identifier)))
        forum = _shared(clean(str(raw.get("forum") or replyto or identifier)))
        if id == forum and not number:
            number = paper_number(raw)
        if max(len(id), len(forum)) > sources.ID_CHARACTERS:
            raise MalformedNoteError(f"an id in it is over {sources.ID_CHARACTERS} characters long")
        return cls(
            id=id,
            forum=forum,
            replyto=replyto,
            invitation=invitation,
            name=_name_of(invitation),
            venue=_venue_of(invitation),
            signature=next(iter(strings(raw.get("signatures"))), ""),
            readers=strings(raw.get("readers")),
            nonreaders=strings(raw.get("nonreaders")),
            number=int(number) if number.isdecimal() and len(number) < 10 else None,
            created=created,
            modified=max(filter(None, (modified, deletion)), default=None),
            deleted=bool(raw.get("ddate")),
            seen=time_of(raw.get("seen")),
            reviewer_id=as_text(raw.get("reviewer_id")) or None,
            values=values,
            field_readers=field_readers,
            roles=RoleNames.from_json(raw.get(ROLES_KEY)),
            stage=_name_of(next(iter(strings(raw.get("parentInvitations"))), invitation)),
            is_v2="invitations" in raw,
            authors=_authors(raw, values),
            extras={key: raw[key] for key in raw.keys() - _PARSED_KEYS},
        )

    @property
    def hidden(self) -> frozenset[str]:
        """The fields that the authors may not read, or a chair who may read the note itself."""
        return frozenset(
            key
            for key, own in self.field_readers.items()
            if hides_from_authors([*own]) or not self.audience_of(key).includes(self.audience)
        )

    @property
    def guarded(self) -> dict[str, Audience]:
        """The fields that area chairs may not read, each with the chairs who may."""
        audiences = {key: self.audience_of(key) for key in self.field_readers}
        return {key: own for key, own in audiences.items() if own is not Audience.AREA_CHAIRS}

    def audience_of(self, key: str) -> Audience:
        """Return the chairs whom a field's own readers let in."""
        return audience_of(self.roles, self.field_readers.get(key, ()), (), self._is_decision)

    @property
    def kind(self) -> NoteKind:
        """What the note is, going by its invitation's name, its writer and its place."""
        named = kind_by_name(self.name)
        if named is NoteKind.OWN_REPORT:
            return named
        if self.id == self.forum:
            if named is NoteKind.REVIEW:
                raise MalformedNoteError("it is a review without a forum")
            return NoteKind.SUBMISSION if self._is_submission() else NoteKind.OTHER
        if (
            named is NoteKind.GRADE
            and self.role is Role.CHAIR
            and self.replyto not in (None, self.forum)
        ):
            return named
        if named is NoteKind.GRADE:
            named = NoteKind.OTHER
        if named is NoteKind.COMPLAINT or (named is NoteKind.OTHER and self._has_issue_codes()):
            return NoteKind.OTHER if self.replyto == self.forum else NoteKind.COMPLAINT
        if named is NoteKind.RECOMMENDATION:
            return named if self.role is Role.REVIEWER else NoteKind.OTHER
        if named is NoteKind.REVIEW and self.role is Role.AUTHOR and not self.is_for_chairs_alone:
            return NoteKind.COMMENT
        if named is NoteKind.REVIEW and self.name in USUAL_REVIEWS and self.role is not Role.AUTHOR:
            return NoteKind.REVIEW
        if named is NoteKind.REVIEW or (named is NoteKind.OTHER and self._has_rating_of_paper()):
            return NoteKind.REVIEW if self._stands_where_reviews_do() else NoteKind.OTHER
        return NoteKind.OTHER if named is NoteKind.COMMENT and self._is_by_machine() else named

    def _is_submission(self) -> bool:
        """Tell a submission from other notes that head a forum, such as a registration's."""
        if is_role(self.invitation.partition("/-/")[0]):
            return False
        is_paper = "submission" in self.name or "abstract" in self.values
        return is_paper or not NO_SUBMISSION.search(self.name)

    def _has_issue_codes(self) -> bool:
        return any(map(ISSUE_CODE.match, self.values))

    def _has_rating_of_paper(self) -> bool:
        """Tell whether a reviewer rates the paper here, which makes it a review by any name."""
        is_rated = any(_RATING_FIELD.search(plain_words(key)) for key in self.values)
        is_by_reviewer = self.role is Role.REVIEWER or not self.signature
        is_other_stage = NO_REVIEW.search(self.name) or SIDE_STAGE.search(self.name)
        return is_rated and is_by_reviewer and not is_other_stage

    def _stands_where_reviews_do(self) -> bool:
        """Tell whether it answers the submission, and is neither by nor only for chairs."""
        if self.replyto not in (None, self.forum) or _UNDER_A_NOTE.search(self.invitation):
            return False
        is_for_panel = self.audience is Audience.AREA_CHAIRS or self.signature in self.readers
        is_for_panel |= any(map(self.roles.is_all_reviewers, self.readers))
        return self.role not in (Role.CHAIR, Role.AUTHOR) and is_for_panel

    def _is_by_machine(self) -> bool:
        return own_name(self.signature).lower().startswith("automated")

    @property
    def audience(self) -> Audience:
        return audience_of(self.roles, self.readers, self.nonreaders, self._is_decision)

    @property
    def _is_decision(self) -> bool:
        return kind_by_name(self.name) is NoteKind.DECISION

    @property
    def is_signed_by_name(self) -> bool:
        return is_person(self.signature)

    @property
    def role(self) -> Role:
        return _role_of(self.signature, self.name, self.venue, self.roles)

    @property
    def is_for_chairs_alone(self) -> bool:
        """Whether nobody may read it but chairs and whoever wrote it."""
        others = set(self.readers) - {self.signature, self.venue}
        is_private = bool(self.readers) and all(map(self.roles.is_chair, others))
        return is_private or "confidential" in self.name or "ethic" in self.name

    def text(self, *keys: str) -> str:
        """Return the answer to the first of these fields that has one."""
        return next(filter(None, (as_text(self.values.get(key)) for key in keys)), "")

    def answers(self) -> dict[str, str]:
        texts = ((key, as_text(value)) for key, value in self.values.items())
        return {key: text for key, text in texts if not is_blank(text)}


@lru_cache(maxsize=1024)
def _shared(text: str) -> str:
    """Return an equal string that was seen lately, since notes repeat ids, names and options."""
    return text


# These are asked many times of each note, and a forum's notes have few invitations and signers.
@lru_cache(maxsize=256)
def _name_of(invitation: str) -> str:
    return plain_words(_PAPER_PREFIX.sub("", invitation.rpartition("/-/")[2]))


@lru_cache(maxsize=256)
def _venue_of(invitation: str) -> str:
    return _PAPER_PATH.sub("", invitation.partition("/-/")[0])


@lru_cache(maxsize=256)
def _role_of(signature: str, stage: str, venue: str, roles: RoleNames) -> Role:
    group, is_named = own_name(signature).lower(), is_person(signature)
    if group == "authors" or ((is_named or not group) and kind_by_name(stage) is NoteKind.REBUTTAL):
        return Role.AUTHOR
    if is_named or group in ("", "(anonymous)", "(guest)"):
        return Role.REVIEWER if is_named and not stage.startswith("public") else Role.PUBLIC
    return Role.CHAIR if signature == venue or roles.is_chair(signature) else Role.REVIEWER


def infer_role_names(notes: Sequence[Note]) -> RoleNames:
    """Work out what a venue calls its roles from who signs and who may read its notes."""
    reviews = [note for note in notes if kind_by_name(note.name) is NoteKind.REVIEW]
    meta_reviews = [note for note in notes if kind_by_name(note.name) is NoteKind.META_REVIEW]
    lists = (one for note in notes for one in (note.readers, *note.field_readers.values()))
    return guess_role_names(
        readers={group for readers in lists for group in readers},
        review_readers={group for review in reviews for group in review.readers},
        review_signers={review.signature for review in reviews},
        meta_signers={meta_review.signature for meta_review in meta_reviews},
    )


def paper_number(raw: Json) -> str:
    """Find the paper's number in a note's groups and invitations, for notes that lack `number`."""
    keys = ("invitations", "invitation", "signatures", "writers", "readers")
    paths = (path for key in keys for path in strings(raw.get(key)))
    return next((match[1] for path in paths if (match := _PAPER_NUMBER.search(path))), "")


def dig(item: Any, *keys: str) -> Any:
    """Look up a path of keys in nested JSON. Return None where the path ends early."""
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item


def strings(value: object) -> tuple[str, ...]:
    """Return the texts in a JSON value, which may be one text or a list. Anything else is left."""
    if value is None:
        return ()
    items = value if isinstance(value, list) else [value]
    return tuple([_shared(clean(item)) for item in items if isinstance(item, str) and item])


def as_text(value: object) -> str:
    """Return a JSON value as text. The items of a list are joined by semicolons."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return "; ".join(as_text(item) for item in value if not isinstance(item, list))
    return str(value) if isinstance(value, int | float) else ""


def hides_from_authors(readers: object) -> bool:
    """Tell whether a list of readers leaves out the authors. An empty one hides nothing."""
    groups = [own_name(group).lower() for group in strings(readers)]
    return bool(groups) and "everyone" not in groups and "authors" not in groups


def _unwrap(content: Json) -> tuple[dict[str, Any], dict[str, tuple[str, ...]]]:
    """Split the content into its values and its fields' readers, which API v2 wraps together."""
    values, readers = {}, {}
    for raw_key, field in content.items():
        key = _shared(clean(raw_key))
        value = field.get("value") if isinstance(field, dict) else field
        is_option = isinstance(value, str) and len(value) <= _LONGEST_SHARED
        values[key] = _shared(value) if is_option else value
        if isinstance(field, dict) and "readers" in field:
            readers[key] = strings(field["readers"])
    return values, readers


def _authors(raw: Json, values: Json) -> tuple[str, ...]:
    if "authorids" not in values and "authors" not in values and "details" not in raw:
        return ()
    profiles = values["authors"] if isinstance(values.get("authors"), list) else []
    listed = (
        *strings(values.get("authorids")),
        # A blind submission of API v1 keeps its authors in the original.
        *strings(dig(raw, "details", "original", "content", "authorids")),
        *strings([dig(profile, "username") for profile in profiles]),
    )
    return tuple(dict.fromkeys(filter(is_person, listed)))


def milliseconds(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def time_of(value: object) -> datetime | None:
    """Read a time given as epoch milliseconds, epoch seconds or a date. Otherwise return None."""
    if value is None:
        return None
    if isinstance(value, str):
        try:
            return read_time(value, day_first=None) if "-" in value else time_of(read_number(value))
        except ValueError:
            return None
    if not isinstance(value, int | float) or not 0 < value < _LATEST_TIME:
        return None
    return UNDATED + _MILLISECOND * (value * 1000 if 1e9 <= value < 1e10 else value)


# These hold a note's own fields, its earlier states, a second copy of another note, or groups.
_NO_REPLIES = frozenset(
    {"content", "original", "revisions", "references", "edits", "replytoNote", "forumNote"}
    | {"invitations", "signatures", "readers", "nonreaders", "writers"}
)


def flatten(item: Any) -> Iterator[Any]:
    """Yield each note in an item. An item without any is yielded whole, to be reported."""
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
    """Return the replies nested directly in a note, under any key. They may hold further ones."""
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
    """Tell whether this is a submission that a script cut down to id, number and content."""
    content = item.get("content")
    is_bare = _has_no_place(item) and not (item.get("invitations") or item.get("invitation"))
    has_title = isinstance(content, dict) and "title" in content
    return is_bare and has_title and (bool(replies) or "number" in item)


def _notes_within(holder: Json, skip: str = "") -> list[dict[str, Any]]:
    """Find the outermost notes nested in `holder`, in their order."""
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
        if isinstance(part, (dict, list)) and key not in _NO_REPLIES and key != skip
    ]
