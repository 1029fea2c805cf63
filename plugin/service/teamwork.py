"""What chairs tell each other about a submission: private notes, an owner, and questions."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self, TypeVar

from sqlalchemy import Connection

from ...core.codec import digest, encode
from ...core.db.key_value import KeyValueTable
from ...core.db.venues import load_submissions
from ...core.permissions import Chair, Pseudonyms, Rights, Viewer
from ...core.records import UNDATED, Audience, Submission
from .chair_view import ROSTER, ChairView

LONGEST_TEXT = 4_000
"""In characters. Whatever their script, so many fit into one request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairInput:
    """With no arguments, a subclass gives the state in which nothing has been entered."""

    by: str = ""
    at: datetime = UNDATED

    @property
    def version(self) -> str:
        """A form carries this back, to tell what its chair had in front of them."""
        return digest(encode(replace(self, by="", at=UNDATED)))[:16]

    def signed(self, chair: Chair) -> Self:
        return replace(self, by=name_of(chair), at=datetime.now(UTC))


Value = TypeVar("Value", bound=ChairInput)


def put_unless_changed(
    table: KeyValueTable[Value],
    connection: Connection,
    venue: str,
    key: str,
    value: Value,
    seen: str,
) -> Value | None:
    """Stores `value` over the version `seen`. If another has come since, returns that instead."""
    stored = table.lock(connection, venue, [key], table.kind())[key]
    if stored.version == value.version:
        return None
    if stored.version != seen:
        return stored
    table.put(connection, venue, value, key)
    return None


def name_of(chair: Chair) -> str:
    return chair.name or chair.email


@dataclass(frozen=True, slots=True)
class Team:
    """Those on the roster who may see a submission, from the view of one of them."""

    chair_view: ChairView
    submission: Submission
    members: dict[Chair, Rights]

    @classmethod
    def of(
        cls,
        connection: Connection,
        chair_view: ChairView,
        submission: Submission,
        pseudonyms: Pseudonyms,
    ) -> "Team":
        roster = sorted(ROSTER.all(connection, chair_view.venue).values(), key=name_of)
        everyone = {chair: Viewer.of(chair, pseudonyms).rights_on(submission) for chair in roster}
        members = {chair: own for chair, own in everyone.items() if own.can_view_submission()}
        return cls(chair_view, submission, members)

    def member(self, chair_id: str) -> Chair | None:
        return next((chair for chair in self.members if chair.id == chair_id), None)

    def possible_owners(self) -> list[Chair]:
        if self.chair_view.viewer.can_view_program_chairs():
            return list(self.members)
        program_chairs = self.others_among(Audience.PROGRAM_CHAIRS)
        return [chair for chair in self.members if chair not in program_chairs]

    def others_among(self, group: Audience) -> list[Chair]:
        return [
            chair
            for chair, rights in self.members.items()
            if chair.id != self.chair_view.chair.id and rights.can_be_asked(group)
        ]

    def groups_to_ask(self) -> list[Audience]:
        """Those in which a question would reach somebody."""
        groups = (Audience.SENIOR_AREA_CHAIRS, Audience.PROGRAM_CHAIRS)
        return [group for group in groups if self.others_among(group)]


# Private notes on a submission.
#
# There is one for each audience, so that a program chair can write down what the platform hides
# from area chairs. Nobody learns of a note that is not for them.


@dataclass(frozen=True, slots=True, kw_only=True)
class PrivateNote(ChairInput):
    text: str = ""


NOTES = KeyValueTable("private_note", PrivateNote)


def audiences_of(chair_view: ChairView, submission: Submission) -> list[Audience]:
    """Those whose note this chair may read and write, narrowest first."""
    return list(filter(chair_view.viewer.rights_on(submission).can_view_note, Audience))


def notes_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> dict[Audience, PrivateNote]:
    keys = {
        audience: _key(submission, audience) for audience in audiences_of(chair_view, submission)
    }
    stored = NOTES.some(connection, chair_view.venue, keys.values())
    return {audience: stored.get(key, PrivateNote()) for audience, key in keys.items()}


def save_note(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    audience: Audience,
    text: str,
    seen: str,
) -> PrivateNote | None:
    """Returns another chair's note if that came first, and then saves nothing."""
    note = PrivateNote(text=text).signed(chair_view.chair)
    return put_unless_changed(
        NOTES, connection, chair_view.venue, _key(submission, audience), note, seen
    )


def _key(submission: Submission, audience: Audience) -> str:
    return f"{audience} {submission.id}"


# Which chair has taken charge of a submission. Being its owner gives no access to it.


@dataclass(frozen=True, slots=True, kw_only=True)
class Owner(ChairInput):
    chair_id: str = ""
    """It counts only while that chair is on the submission's team."""


OWNERS = KeyValueTable("owner", Owner)
"""By submission id."""


def owner_of(connection: Connection, chair_view: ChairView, submission: Submission) -> Owner:
    return OWNERS.get(connection, chair_view.venue, submission.id) or Owner()


def set_owner(
    connection: Connection, chair_view: ChairView, submission: Submission, chair_id: str, seen: str
) -> Owner | None:
    """Returns another chair's choice if that came first, and then saves nothing."""
    owner = Owner(chair_id=chair_id).signed(chair_view.chair)
    return put_unless_changed(OWNERS, connection, chair_view.venue, submission.id, owner, seen)


def owned_by(connection: Connection, chair_view: ChairView) -> list[Submission]:
    own_id, owners = chair_view.chair.id, OWNERS.all(connection, chair_view.venue)
    ids = [id for id, owner in owners.items() if owner.chair_id == own_id]
    owned = load_submissions(connection, chair_view.venue, ids).values()
    visible = filter(chair_view.viewer.can_view_submission, owned)
    return sorted(visible, key=lambda submission: (submission.number or 0, submission.id))


# Questions to a submission's senior area chair, or to the program chairs.
#
# A question goes to a role and not to a person. Whom it reaches is worked out whenever it is shown,
# so it follows a new assignment and is lost to anyone who has since declared a conflict.


@dataclass(frozen=True, slots=True, kw_only=True)
class Closing(ChairInput):
    chair_id: str
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairQuestion(ChairInput):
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
class _ChairQuestions:
    oldest_first: tuple[ChairQuestion, ...] = ()


@dataclass(frozen=True, slots=True)
class SubmissionQuestion:
    """A question with the submission that it is about."""

    submission: Submission
    question: ChairQuestion


_QUESTIONS = KeyValueTable("asks", _ChairQuestions)
"""By submission id."""


def questions_for(connection: Connection, chair_view: ChairView) -> list[SubmissionQuestion]:
    """The open questions that wait for this chair, oldest first."""
    own_id = chair_view.chair.id
    waiting = _visible(
        connection, chair_view, lambda question: question.is_open and question.chair_id != own_id
    )
    return [
        one
        for one in waiting
        if chair_view.viewer.rights_on(one.submission).can_be_asked(one.question.to)
    ]


def answers_for(connection: Connection, chair_view: ChairView) -> list[SubmissionQuestion]:
    """This chair's questions that someone else has closed."""
    own_id = chair_view.chair.id

    def is_answered(question: ChairQuestion) -> bool:
        return (
            question.chair_id == own_id
            and not question.is_open
            and question.closings[0].chair_id != own_id
        )

    return _visible(connection, chair_view, is_answered)


def open_asks(connection: Connection, chair_view: ChairView) -> list[SubmissionQuestion]:
    """Return the open questions that this chair may read, whoever asked them."""
    found = _visible(connection, chair_view, lambda question: question.is_open)
    return [one for one in found if _may_read(chair_view, one.submission, one.question)]


def questions_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> list[ChairQuestion]:
    stored = _QUESTIONS.get(connection, chair_view.venue, submission.id) or _ChairQuestions()
    return [
        question for question in stored.oldest_first if _may_read(chair_view, submission, question)
    ]


def add_question(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    to: Audience,
    question: str,
) -> None:
    questions, own_id = _locked(connection, chair_view, submission), chair_view.chair.id
    # A double click sends the form twice.
    if (own_id, to, question) not in {
        (a.chair_id, a.to, a.question) for a in questions if a.is_open
    }:
        chair_question = ChairQuestion(
            id=secrets.token_hex(8), chair_id=own_id, to=to, question=question
        )
        _QUESTIONS.put(
            connection,
            chair_view.venue,
            _ChairQuestions((*questions, chair_question.signed(chair_view.chair))),
            submission.id,
        )


def close_question(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    question_id: str,
    answer: str,
) -> bool:
    """Whoever may read a question may close it. False if this chair has no such question."""
    questions = {question.id: question for question in _locked(connection, chair_view, submission)}
    if (question := questions.get(question_id)) is None or not _may_read(
        chair_view, submission, question
    ):
        return False
    closing = Closing(chair_id=chair_view.chair.id, answer=answer).signed(chair_view.chair)
    if question.is_open or (
        answer and closing.version not in {one.version for one in question.closings}
    ):
        questions[question_id] = replace(question, closings=(*question.closings, closing))
        _QUESTIONS.put(
            connection, chair_view.venue, _ChairQuestions(tuple(questions.values())), submission.id
        )
    return True


def _may_read(chair_view: ChairView, submission: Submission, question: ChairQuestion) -> bool:
    rights, is_own = (
        chair_view.viewer.rights_on(submission),
        question.chair_id == chair_view.chair.id,
    )
    return rights.can_view_submission() if is_own else rights.can_view_question(question.to)


def _locked(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> tuple[ChairQuestion, ...]:
    return _QUESTIONS.lock(connection, chair_view.venue, [submission.id], _ChairQuestions())[
        submission.id
    ].oldest_first


def _visible(
    connection: Connection, chair_view: ChairView, is_wanted: Callable[[ChairQuestion], bool]
) -> list[SubmissionQuestion]:
    stored = _QUESTIONS.all(connection, chair_view.venue).items()
    wanted = {
        id: own
        for id, questions in stored
        if (own := list(filter(is_wanted, questions.oldest_first)))
    }
    submissions = load_submissions(connection, chair_view.venue, wanted).values()
    found = (
        SubmissionQuestion(one, question)
        for one in filter(chair_view.viewer.can_view_submission, submissions)
        for question in wanted[one.id]
    )
    return sorted(found, key=lambda one: one.question.at)


# Questions and answers as news for a digest. Mail tells that there is one, never what it says.


def question_news(connection: Connection, chair_view: ChairView) -> dict[str, dict[str, str]]:
    """By submission id, a sentence for each event, under a key by which it is told only once."""
    news: dict[str, dict[str, str]] = defaultdict(dict)
    for one in questions_for(connection, chair_view):
        news[one.submission.id][one.question.id] = f"{one.question.by} asks you to look at it."
    for one in answers_for(connection, chair_view):
        closing = one.question.closings[0]
        verb = "answered" if closing.answer else "closed"
        news[one.submission.id][f"{one.question.id} closed"] = (
            f"{closing.by} has {verb} your question."
        )
    return dict(news)
