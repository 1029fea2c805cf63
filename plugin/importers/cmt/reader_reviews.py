"""The Reviews export and the Reviews Snapshot, which have the same columns."""

from collections import Counter
from dataclasses import replace

from ....core.errors import Problem
from ....core.records import Review, Role, Submission
from ....core.venue_bounds import REVIEWS_OF_A_SUBMISSION
from .. import confidential_visibility
from ..batch import ImportBatch, RawReview
from ..confidential import CommitteeMember
from ..files.cells import read_id
from ..files.tables import Table, TableRow
from ..forms.reviews import collect_questions
from . import columns
from .committee import CommitteePosts


def read_reviews(
    batch: ImportBatch, table: Table, committee: CommitteePosts, texts: dict[str, str]
) -> tuple[list[RawReview], list[Submission]]:
    """The reviews, and the little that they tell of their submissions."""
    track, questions = columns.track_of(table), columns.question_columns(table)
    layout = columns.layout(track, questions)
    counts: Counter[str] = Counter()
    raw_reviews, dates, submissions = [], [], []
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
        raw_reviews.append(
            RawReview(
                review=review, answers=answers, layout=layout, source=source, place=line.place
            )
        )
        dates.append((line.get("created"), line.get("lastmodified")))
    if not table.has("reviewernumber"):
        batch.notices.append(
            f"{table.source.name} has no Reviewer Number, so a rebuttal's parts for "
            '"Reviewer 2" may not reach the right review.'
        )
    asked = collect_questions(layout, (raw_review.answers for raw_review in raw_reviews))
    hidden = confidential_visibility.withhold(
        batch, columns.SOURCE, confidential_visibility.doubtful(asked)
    )
    raw_reviews = [replace(raw_review, hidden=hidden) for raw_review in raw_reviews]
    return _dated(batch, table, raw_reviews, dates), submissions


def _review(
    batch: ImportBatch, paper: str, line: TableRow, position: int
) -> tuple[Review, CommitteeMember]:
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
    return review, CommitteeMember(Role.REVIEWER, review.signature, name, address)


def _dated(
    batch: ImportBatch, table: Table, raw_reviews: list[RawReview], dates: list[tuple[str, str]]
) -> list[RawReview]:
    rows = list(zip(raw_reviews, dates, strict=True))
    times = columns.read_times(batch, table, ((d.place, cell) for d, pair in rows for cell in pair))
    return [
        replace(d, review=replace(d.review, created=times.get(created), edited=times.get(edited)))
        for d, (created, edited) in rows
    ]
