"""The Reviews export and the Reviews Snapshot, which have the same columns."""

from collections import Counter
from dataclasses import replace

from ...core.bounds import REVIEWS_OF_A_SUBMISSION
from ...core.errors import Problem
from ...core.records import Review, Role, Submission
from ..inputs.batch import Batch, Draft
from ..inputs.files.cells import read_id
from ..inputs.files.tables import Line, Table
from ..inputs.formats import visibility
from ..inputs.forms.understanding import survey
from ..inputs.names_in_text import Member
from . import columns
from .committee import Committee


def read_reviews(
    batch: Batch, table: Table, committee: Committee, texts: dict[str, str]
) -> tuple[list[Draft], list[Submission]]:
    """The reviews, and the little that they tell of their submissions."""
    track, questions = columns.track_of(table), columns.question_columns(table)
    layout = columns.layout(track, questions)
    counts: Counter[str] = Counter()
    drafts, dates, submissions = [], [], []
    for paper, line in table.lines(("paperid",), batch.problems):
        counts[paper] += 1
        if counts[paper] == 1:
            submissions.append(columns.submission(paper, line, track))
        review, member = _review(batch, paper, line, counts[paper])
        committee.join(paper, member)
        # Each review is searched for each member's name, so the limit has to hold here already.
        if counts[paper] > REVIEWS_OF_A_SUBMISSION:
            cause = (
                f"skipped because its paper is past the limit of {REVIEWS_OF_A_SUBMISSION} reviews"
            )
            batch.problems.append(Problem(table.source.name, line.place, cause))
            continue
        answers = columns.read_answers(line, questions, texts)
        source = table.source.name
        drafts.append(
            Draft(review=review, answers=answers, layout=layout, source=source, place=line.place)
        )
        dates.append((line.get("created"), line.get("lastmodified")))
    if not table.has("reviewernumber"):
        batch.notices.append(
            f"{table.source.name} has no Reviewer Number, so a rebuttal's parts for "
            '"Reviewer 2" may not reach the right review.'
        )
    asked = survey(layout, (draft.answers for draft in drafts))
    hidden = visibility.withhold(batch, columns.SOURCE, visibility.doubtful(asked))
    drafts = [replace(draft, hidden=hidden) for draft in drafts]
    return _dated(batch, table, drafts, dates), submissions


def _review(batch: Batch, paper: str, line: Line, position: int) -> tuple[Review, Member]:
    name, address = line.get(columns.REVIEWER_NAME), line.get(columns.REVIEWER_EMAIL)
    pseudonym = batch.identify(name, address) if address or name else None
    number = read_id(line.get("reviewernumber")).removeprefix("#")
    if not number.isdecimal():
        # A position would shift between exports, and pair one reviewer's states with another's.
        number = batch.pseudonyms(f"{paper} {pseudonym}")[:6] if pseudonym else str(position)
    review = Review(
        id=f"{paper}-{number}",
        submission_id=paper,
        at=batch.at,
        seen=batch.as_of,
        signature=f"Reviewer {number}",
        reviewer_id=pseudonym,
    )
    return review, Member(Role.REVIEWER, review.signature, name, address)


def _dated(
    batch: Batch, table: Table, drafts: list[Draft], dates: list[tuple[str, str]]
) -> list[Draft]:
    rows = list(zip(drafts, dates, strict=True))
    times = columns.read_times(batch, table, ((d.place, cell) for d, pair in rows for cell in pair))
    return [
        replace(d, review=replace(d.review, created=times.get(created), edited=times.get(edited)))
        for d, (created, edited) in rows
    ]
