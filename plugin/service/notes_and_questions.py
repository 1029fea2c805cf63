"""What chairs tell each other about a submission: private notes, an owner, and questions."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exists, select

from ...core.db.accounts import load_roster
from ...core.db.rows import from_row, lock, save_row
from ...core.db.schema import answers, owners, private_notes, questions
from ...core.db.venues import load_submissions
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, Rights, Viewer
from ...core.records import Audience, Submission
from .chair_input import ChairInput, InputTable
from .chair_view import ChairView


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


_NOTES = InputTable(private_notes, PrivateNote)


def audiences_of(chair_view: ChairView, submission: Submission) -> list[Audience]:
    """Return the groups whose note this chair may read and write, narrowest first."""
    return list(filter(chair_view.viewer.rights_on(submission).can_view_note, Audience))


def notes_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> dict[Audience, PrivateNote]:
    return {
        audience: _NOTES.load(connection, chair_view, submission.id, audience=audience)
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
    note = PrivateNote(text=text)
    return _NOTES.save(connection, chair_view, submission.id, note, seen, audience=audience)


# Which chair has taken charge of a submission. Being its owner gives no access to it.


@dataclass(frozen=True, slots=True, kw_only=True)
class Owner(ChairInput):
    chair_id: str = ""
    """It counts only while that chair is on the submission's team."""


OWNERS = InputTable(owners, Owner)


def owned_by(connection: Connection, chair_view: ChairView) -> list[Submission]:
    """Return the submissions that this chair owns and may still see, by number."""
    own = {"venue": chair_view.venue, "chair_id": chair_view.chair.id}
    ids = connection.scalars(select(owners.c.submission_id).filter_by(**own)).all()
    owned = load_submissions(connection, chair_view.venue, ids).values()
    visible = filter(chair_view.viewer.can_view_submission, owned)
    return sorted(visible, key=lambda submission: (submission.number or 0, submission.id))


# Questions to a submission's senior area chair, or to the program chairs.
#
# A question goes to a role and not to a person. Whom it reaches is worked out whenever it is shown,
# so it follows a new assignment and is lost to anyone who has since declared a conflict.


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairAnswer(ChairInput):
    """An answer closes its question. One without text does only that."""

    chair_id: str
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairQuestion(ChairInput):
    id: str
    submission: Submission
    chair_id: str
    to: Audience
    question: str
    answers: tuple[ChairAnswer, ...] = ()
    """Two chairs may answer at once, and both answers are kept."""

    @property
    def is_open(self) -> bool:
        return not self.answers


_IS_OPEN = ~exists().where(
    answers.c.venue == questions.c.venue, answers.c.question_id == questions.c.question_id
).correlate(questions)


def open_questions(connection: Connection, chair_view: ChairView) -> list[ChairQuestion]:
    """Return the open questions that this chair may read, oldest first."""
    return _load_readable(connection, chair_view, _IS_OPEN)


def questions_for(connection: Connection, chair_view: ChairView) -> list[ChairQuestion]:
    """Return the open questions that wait for this chair, oldest first."""
    return [
        question
        for question in open_questions(connection, chair_view)
        if question.chair_id != chair_view.chair.id
        and chair_view.viewer.rights_on(question.submission).can_be_asked(question.to)
    ]


def questions_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> list[ChairQuestion]:
    """Return the questions on a submission that this chair may read, oldest first."""
    return _load_readable(connection, chair_view, questions.c.submission_id == submission.id)


def add_question(
    connection: Connection, chair_view: ChairView, submission: Submission, to: Audience, text: str
) -> None:
    """Save a question, unless a double click has just sent the same one."""
    lock(connection, questions, chair_view.venue)
    chair, earlier = chair_view.chair, questions_on(connection, chair_view, submission)
    if any((q.chair_id, q.to, q.question) == (chair.id, to, text) for q in earlier if q.is_open):
        return
    id = secrets.token_hex(8)
    question = ChairQuestion(id=id, submission=submission, chair_id=chair.id, to=to, question=text)
    key = {"venue": chair_view.venue, "question_id": id, "submission_id": submission.id}
    save_row(connection, questions, question.signed(chair), **key)


def close_question(
    connection: Connection, chair_view: ChairView, submission: Submission, id: str, text: str
) -> bool:
    """Close a question, or add an answer to it. Return False if this chair may not read it."""
    lock(connection, questions, chair_view.venue)
    readable = {q.id: q for q in questions_on(connection, chair_view, submission)}
    if (question := readable.get(id)) is None:
        return False
    answer = ChairAnswer(chair_id=chair_view.chair.id, answer=text).signed(chair_view.chair)
    is_repeat = any(earlier.version == answer.version for earlier in question.answers)
    if question.is_open or (text and not is_repeat):
        key = {"venue": chair_view.venue, "question_id": id, "position": len(question.answers)}
        save_row(connection, answers, answer, **key)
    return True


def question_news(connection: Connection, chair_view: ChairView) -> dict[str, dict[str, str]]:
    """Return, by submission id, a sentence for each question to this chair and answer for them.

    Each has a key by which a digest tells it only once. None quotes what was typed.
    """
    own_id = chair_view.chair.id
    news: dict[str, dict[str, str]] = defaultdict(dict)
    for question in questions_for(connection, chair_view):
        news[question.submission.id][question.id] = f"{question.by} asks you to look at it."
    is_own_and_closed = ~_IS_OPEN & (questions.c.chair_id == own_id)
    for question in _load_readable(connection, chair_view, is_own_and_closed):
        if (first := question.answers[0]).chair_id != own_id:
            sentence = f"{first.by} has {'answered' if first.answer else 'closed'} your question."
            news[question.submission.id][f"{question.id} closed"] = sentence
    return dict(news)


def _load_readable(
    connection: Connection, chair_view: ChairView, condition: ColumnElement[bool]
) -> list[ChairQuestion]:
    """Load the questions that meet the condition and that this chair may read, oldest first."""
    wanted = questions.c.venue == chair_view.venue, condition
    rows = connection.execute(select(questions).where(*wanted).order_by(questions.c.at)).all()
    submissions = load_submissions(connection, chair_view.venue, {r.submission_id for r in rows})
    by_question = defaultdict(list)
    query = select(answers).join(questions).where(*wanted).order_by(answers.c.position)
    for row in connection.execute(query):
        by_question[row.question_id].append(from_row(ChairAnswer, row))
    found = (
        from_row(
            ChairQuestion,
            row,
            id=row.question_id,
            submission=submission,
            answers=by_question[row.question_id],
        )
        for row in rows
        if (submission := submissions.get(row.submission_id))
    )
    return [question for question in found if _may_read(chair_view, question)]


def _may_read(chair_view: ChairView, question: ChairQuestion) -> bool:
    rights = chair_view.viewer.rights_on(question.submission)
    if question.chair_id == chair_view.chair.id:
        return rights.can_view_submission()
    return rights.can_view_question(question.to)
