"""Questions to a submission's senior area chair, or to the program chairs.

A question goes to a role and not to a person. Whom it reaches is worked out whenever it is shown,
so it follows a new assignment and is lost to anyone who has since declared a conflict.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from ...core.db.key_value import KeyValueTable
from ...core.db.venues import load_submissions
from ...core.records import Audience, Submission
from .chair_view import ChairView
from .teamwork_editing import ChairInput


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
