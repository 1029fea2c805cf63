"""What chairs tell each other about a submission: private notes, an owner, and questions."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, exists, select

from ...core.codec import digest, encode
from ...core.db.roster import load_roster
from ...core.db.rows import from_row, lock, save_rows, to_row
from ...core.db.schema import answers, owners, private_notes, questions
from ...core.db.venues import load_submissions
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, Rights, Viewer
from ...core.records import UNDATED, Audience, Submission
from .chair_view import ChairView

LONGEST_TEXT = 4_000
"""The most characters in a typed text. That many fit into one request, in any script."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairInput:
    """Something that a chair entered. A subclass without arguments is the blank value."""

    by: str = ""
    at: datetime = UNDATED

    @property
    def version(self) -> str:
        """A digest of the content, which a form sends back to say what its chair had seen."""
        return digest(encode(replace(self, by="", at=UNDATED)))[:16]

    def signed(self, chair: Chair) -> Self:
        return replace(self, by=chair.display_name, at=datetime.now(UTC))


Value = TypeVar("Value", bound=ChairInput)


def load_input(connection: Connection, table: Table, kind: type[Value], **key: str) -> Value:
    """Return what was entered in the row with this key, or a blank value if there is none."""
    row = connection.execute(select(table).filter_by(**key)).first()
    return from_row(kind, row) if row else kind()


def save_unless_changed(
    connection: Connection, table: Table, value: Value, seen: str, **key: str
) -> Value | None:
    """Save `value` over the version `seen`. If another has come since, return that instead."""
    lock(connection, table, key["venue"])
    stored = load_input(connection, table, type(value), **key)
    if stored.version == value.version:
        return None
    if stored.version != seen:
        return stored
    save_rows(connection, table, [to_row(table, value, **key)])
    return None


@dataclass(frozen=True, slots=True)
class Team:
    """The chairs who may see a submission, as one of them knows them."""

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
        roster = sorted(
            load_roster(connection, chair_view.venue).values(), key=lambda chair: chair.display_name
        )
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
        """Return the groups in which a question would reach somebody."""
        groups = (Audience.SENIOR_AREA_CHAIRS, Audience.PROGRAM_CHAIRS)
        return [group for group in groups if self.others_among(group)]


# Private notes on a submission.
#
# There is one for each audience, so that a program chair can write down what the platform hides
# from area chairs. Nobody learns of a note that is not for them.


@dataclass(frozen=True, slots=True, kw_only=True)
class PrivateNote(ChairInput):
    text: str = ""


def audiences_of(chair_view: ChairView, submission: Submission) -> list[Audience]:
    """Return the groups whose note this chair may read and write, narrowest first."""
    return list(filter(chair_view.viewer.rights_on(submission).can_view_note, Audience))


def notes_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> dict[Audience, PrivateNote]:
    key = _key(chair_view, submission)
    return {
        audience: load_input(connection, private_notes, PrivateNote, audience=audience, **key)
        for audience in audiences_of(chair_view, submission)
    }


def written_notes(
    connection: Connection, chair_view: ChairView, ids: Iterable[str]
) -> dict[str, list[PrivateNote]]:
    """Return, by submission id, the notes on these submissions that this chair may read."""
    submissions = load_submissions(connection, chair_view.venue, ids)
    query = select(private_notes).filter_by(venue=chair_view.venue).order_by(private_notes.c.at)
    notes = defaultdict(list)
    for row in connection.execute(query.where(private_notes.c.submission_id.in_(submissions))):
        if row.text and row.audience in audiences_of(chair_view, submissions[row.submission_id]):
            notes[row.submission_id].append(from_row(PrivateNote, row))
    return dict(notes)


def save_note(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    audience: Audience,
    text: str,
    seen: str,
) -> PrivateNote | None:
    """Save a note. If another chair's came after the version `seen`, return that instead."""
    note, key = PrivateNote(text=text).signed(chair_view.chair), _key(chair_view, submission)
    return save_unless_changed(connection, private_notes, note, seen, audience=audience, **key)


def _key(chair_view: ChairView, submission: Submission) -> dict[str, str]:
    return {"venue": chair_view.venue, "submission_id": submission.id}


# Which chair has taken charge of a submission. Being its owner gives no access to it.


@dataclass(frozen=True, slots=True, kw_only=True)
class Owner(ChairInput):
    chair_id: str = ""
    """It counts only while that chair is on the submission's team."""


def owner_of(connection: Connection, chair_view: ChairView, submission: Submission) -> Owner:
    return load_input(connection, owners, Owner, **_key(chair_view, submission))


def set_owner(
    connection: Connection, chair_view: ChairView, submission: Submission, chair_id: str, seen: str
) -> Owner | None:
    """Save the owner. If another chair's choice came after the version `seen`, return that."""
    owner = Owner(chair_id=chair_id).signed(chair_view.chair)
    return save_unless_changed(connection, owners, owner, seen, **_key(chair_view, submission))


def owned_by(connection: Connection, chair_view: ChairView) -> list[Submission]:
    """Return the submissions that this chair owns and may still see, by number."""
    query = select(owners.c.submission_id)
    ids = connection.scalars(
        query.filter_by(venue=chair_view.venue, chair_id=chair_view.chair.id)
    ).all()
    owned = load_submissions(connection, chair_view.venue, ids).values()
    visible = filter(chair_view.viewer.can_view_submission, owned)
    return sorted(visible, key=lambda submission: (submission.number or 0, submission.id))


# Questions to a submission's senior area chair, or to the program chairs.
#
# A question goes to a role and not to a person. Whom it reaches is worked out whenever it is shown,
# so it follows a new assignment and is lost to anyone who has since declared a conflict.


@dataclass(frozen=True, slots=True, kw_only=True)
class Closing(ChairInput):
    """A chair has closed a question, with or without an answer."""

    chair_id: str
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairQuestion(ChairInput):
    id: str
    submission_id: str
    chair_id: str
    to: Audience
    question: str = ""
    closings: tuple[Closing, ...] = ()
    """Two chairs may answer at once, and both answers are kept."""

    @property
    def is_open(self) -> bool:
        return not self.closings


@dataclass(frozen=True, slots=True)
class SubmissionQuestion:
    """A question with the submission that it is about."""

    submission: Submission
    question: ChairQuestion


_IS_OPEN = ~exists().where(
    answers.c.venue == questions.c.venue, answers.c.question_id == questions.c.question_id
).correlate(questions)


def open_questions(connection: Connection, chair_view: ChairView) -> list[SubmissionQuestion]:
    """Return the open questions that this chair may read, oldest first."""
    return _readable(connection, chair_view, _IS_OPEN)


def questions_for(connection: Connection, chair_view: ChairView) -> list[SubmissionQuestion]:
    """Return the open questions that wait for this chair, oldest first."""
    return [
        asked
        for asked in open_questions(connection, chair_view)
        if asked.question.chair_id != chair_view.chair.id
        and chair_view.viewer.rights_on(asked.submission).can_be_asked(asked.question.to)
    ]


def questions_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> list[ChairQuestion]:
    """Return the questions on a submission that this chair may read, oldest first."""
    found = _load(connection, chair_view.venue, questions.c.submission_id == submission.id)
    return [question for question in found if _may_read(chair_view, submission, question)]


def add_question(
    connection: Connection, chair_view: ChairView, submission: Submission, to: Audience, text: str
) -> None:
    """Save a question, unless a double click has just sent the same one."""
    lock(connection, questions, chair_view.venue)
    chair, earlier = chair_view.chair, questions_on(connection, chair_view, submission)
    if any((q.chair_id, q.to, q.question) == (chair.id, to, text) for q in earlier if q.is_open):
        return
    question = ChairQuestion(
        id=secrets.token_hex(8),
        submission_id=submission.id,
        chair_id=chair.id,
        to=to,
        question=text,
    )
    row = to_row(questions, question.signed(chair), venue=chair_view.venue, question_id=question.id)
    save_rows(connection, questions, [row])


def close_question(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    question_id: str,
    answer: str,
) -> bool:
    """Close a question, or add an answer to it. Return False if this chair may not read it."""
    lock(connection, questions, chair_view.venue)
    readable = {q.id: q for q in questions_on(connection, chair_view, submission)}
    if (question := readable.get(question_id)) is None:
        return False
    closing = Closing(chair_id=chair_view.chair.id, answer=answer).signed(chair_view.chair)
    is_repeat = any(earlier.version == closing.version for earlier in question.closings)
    if question.is_open or (answer and not is_repeat):
        key = {"venue": chair_view.venue, "question_id": question_id}
        row = to_row(answers, closing, position=len(question.closings), **key)
        save_rows(connection, answers, [row])
    return True


def question_news(connection: Connection, chair_view: ChairView) -> dict[str, dict[str, str]]:
    """Return, by submission id, a sentence for each question to this chair and answer for them.

    Each has a key by which a digest tells it only once. None quotes what was typed.
    """
    own_id = chair_view.chair.id
    news: dict[str, dict[str, str]] = defaultdict(dict)
    for asked in questions_for(connection, chair_view):
        sentence = f"{asked.question.by} asks you to look at it."
        news[asked.submission.id][asked.question.id] = sentence
    for asked in _readable(connection, chair_view, ~_IS_OPEN & (questions.c.chair_id == own_id)):
        if (closing := asked.question.closings[0]).chair_id != own_id:
            sentence = (
                f"{closing.by} has {'answered' if closing.answer else 'closed'} your question."
            )
            news[asked.submission.id][f"{asked.question.id} closed"] = sentence
    return dict(news)


def _may_read(chair_view: ChairView, submission: Submission, question: ChairQuestion) -> bool:
    rights = chair_view.viewer.rights_on(submission)
    if question.chair_id == chair_view.chair.id:
        return rights.can_view_submission()
    return rights.can_view_question(question.to)


def _readable(
    connection: Connection, chair_view: ChairView, condition: ColumnElement[bool]
) -> list[SubmissionQuestion]:
    found = _load(connection, chair_view.venue, condition)
    submissions = load_submissions(connection, chair_view.venue, {q.submission_id for q in found})
    return [
        SubmissionQuestion(submission, question)
        for question in found
        if (submission := submissions.get(question.submission_id))
        and _may_read(chair_view, submission, question)
    ]


def _load(
    connection: Connection, venue: str, condition: ColumnElement[bool]
) -> list[ChairQuestion]:
    """Return the questions that meet the condition, with their answers, oldest first."""
    wanted = questions.c.venue == venue, condition
    rows = connection.execute(select(questions).where(*wanted).order_by(questions.c.at)).all()
    closings = defaultdict(list)
    for row in connection.execute(
        select(answers).join(questions).where(*wanted).order_by(answers.c.position)
    ):
        closings[row.question_id].append(from_row(Closing, row))
    return [
        from_row(ChairQuestion, row, id=row.question_id, closings=closings[row.question_id])
        for row in rows
    ]
