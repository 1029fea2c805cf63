"""Questions to a submission's senior area chair, or to the program chairs.

A question goes to a role and not to a person. Whom it reaches is worked out whenever it is shown,
so it follows a new assignment and is lost to anyone who has since declared a conflict.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from ....core.records import Audience, Submission
from ....core.store.records import load_submissions
from ....core.store.shelves import Shelf
from ..desk import Desk
from ..editing import Entered


@dataclass(frozen=True, slots=True, kw_only=True)
class Closing(Entered):
    chair_id: str
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ask(Entered):
    id: str
    chair_id: str
    to: Audience
    question: str = ""
    closings: tuple[Closing, ...] = ()
    """Two chairs may answer at once, and both answers are kept."""

    @property
    def is_open(self) -> bool:
        return not self.closings


@dataclass(frozen=True, slots=True)
class _Asks:
    oldest_first: tuple[Ask, ...] = ()


@dataclass(frozen=True, slots=True)
class Asked:
    """A question with the submission that it is about."""

    submission: Submission
    ask: Ask


_ASKS = Shelf("asks", _Asks)
"""By submission id."""


def asks_for(connection: Connection, desk: Desk) -> list[Asked]:
    """The open questions that wait for this chair, oldest first."""
    own_id = desk.chair.id
    waiting = _visible(connection, desk, lambda ask: ask.is_open and ask.chair_id != own_id)
    return [
        one for one in waiting if desk.viewer.rights_on(one.submission).can_be_asked(one.ask.to)
    ]


def answers_for(connection: Connection, desk: Desk) -> list[Asked]:
    """This chair's questions that someone else has closed."""
    own_id = desk.chair.id

    def is_answered(ask: Ask) -> bool:
        return ask.chair_id == own_id and not ask.is_open and ask.closings[0].chair_id != own_id

    return _visible(connection, desk, is_answered)


def open_asks(connection: Connection, desk: Desk) -> list[Asked]:
    """Return the open questions that this chair may read, whoever asked them."""
    found = _visible(connection, desk, lambda ask: ask.is_open)
    return [one for one in found if _may_read(desk, one.submission, one.ask)]


def asks_on(connection: Connection, desk: Desk, submission: Submission) -> list[Ask]:
    stored = _ASKS.get(connection, desk.venue, submission.id) or _Asks()
    return [ask for ask in stored.oldest_first if _may_read(desk, submission, ask)]


def add_ask(
    connection: Connection, desk: Desk, submission: Submission, to: Audience, question: str
) -> None:
    asks, own_id = _locked(connection, desk, submission), desk.chair.id
    # A double click sends the form twice.
    if (own_id, to, question) not in {(a.chair_id, a.to, a.question) for a in asks if a.is_open}:
        ask = Ask(id=secrets.token_hex(8), chair_id=own_id, to=to, question=question)
        _ASKS.put(connection, desk.venue, _Asks((*asks, ask.signed(desk.chair))), submission.id)


def close_ask(
    connection: Connection, desk: Desk, submission: Submission, ask_id: str, answer: str
) -> bool:
    """Whoever may read a question may close it. False if this chair has no such question."""
    asks = {ask.id: ask for ask in _locked(connection, desk, submission)}
    if (ask := asks.get(ask_id)) is None or not _may_read(desk, submission, ask):
        return False
    closing = Closing(chair_id=desk.chair.id, answer=answer).signed(desk.chair)
    if ask.is_open or (answer and closing.version not in {one.version for one in ask.closings}):
        asks[ask_id] = replace(ask, closings=(*ask.closings, closing))
        _ASKS.put(connection, desk.venue, _Asks(tuple(asks.values())), submission.id)
    return True


def _may_read(desk: Desk, submission: Submission, ask: Ask) -> bool:
    rights, is_own = desk.viewer.rights_on(submission), ask.chair_id == desk.chair.id
    return rights.can_view_submission() if is_own else rights.can_view_question(ask.to)


def _locked(connection: Connection, desk: Desk, submission: Submission) -> tuple[Ask, ...]:
    return _ASKS.lock(connection, desk.venue, [submission.id], _Asks())[submission.id].oldest_first


def _visible(connection: Connection, desk: Desk, is_wanted: Callable[[Ask], bool]) -> list[Asked]:
    stored = _ASKS.all(connection, desk.venue).items()
    wanted = {id: own for id, asks in stored if (own := list(filter(is_wanted, asks.oldest_first)))}
    submissions = load_submissions(connection, desk.venue, wanted).values()
    found = (
        Asked(one, ask)
        for one in filter(desk.viewer.can_view_submission, submissions)
        for ask in wanted[one.id]
    )
    return sorted(found, key=lambda one: one.ask.at)
