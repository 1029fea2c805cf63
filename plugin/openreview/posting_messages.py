"""Sends a chair's reminder through OpenReview, to a paper's anonymous group."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import requests
from openreview import OpenReviewException
from openreview.api import OpenReviewClient
from urllib3.exceptions import NewConnectionError

from ...analytics import phrasing_markdown
from ...core.errors import ChairsideError
from ...core.workflow import Owed
from .client import Client, OpenReviewError
from .names import VenueNames
from .notes.note import time_of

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
    reply_to: str | None = None,
    due: datetime | None = None,
) -> None:
    """Posts one message, at most once. `subject` and `text` are plain text, and arrive as such.

    `signature` is a `Person`'s. With `due`, OpenReview is first asked whether it has been extended.
    Raises `NotSentError`, `MaybeSentError`, or at a rate limit `TryLaterError` with nothing sent.
    """
    route = _route(names, number, signature, owes)
    address = (reply_to or "").lower()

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
    """An extension may be newer than the last poll, or than the page that the chair acted on."""
    stage = {Owed.REVIEW: "reviews", Owed.META_REVIEW: "meta_reviews"}.get(owes)
    for name in names.stages[stage] if stage else ():
        invitation = client.find("invitations", f"{names.paper(number)}/-/{name}", expired=True)
        date = time_of((invitation or {}).get("duedate"))
        if date and date > max(due, datetime.now(UTC)):
            raise NotSentError(f"The deadline has been extended to {date:%Y-%m-%d %H:%M} UTC.")


def _is_refusal(error: Exception) -> bool:
    """A server's fault, or a lost answer, may well come after the mail has been queued."""
    if isinstance(error, OpenReviewError):
        return error.status is not None and error.status < 500
    cause = getattr(error.args[0], "reason", None) if error.args else None
    return isinstance(error, requests.ConnectTimeout) or isinstance(cause, NewConnectionError)


def _without_tags(text: str) -> str:
    """The server fills in `{{fullname}}`, even in a paper's title, and would so name a reviewer."""
    return re.sub(r"\{(?=\{)", "{ ", text)


def _as_markdown(text: str) -> str:
    """Lines and paragraphs stay, and so do links to a forum."""

    def line_of(line: str) -> str:
        parts = _FORUM_LINK.split(line)
        marked = (
            f"<{part}>" if i % 2 else phrasing_markdown.escape_markdown(part)
            for i, part in enumerate(parts)
        )
        return " ".join(filter(None, marked))

    paragraphs = re.split(r"\n\s*\n", text.strip())
    return "\n\n".join("  \n".join(map(line_of, one.splitlines())) for one in paragraphs)
