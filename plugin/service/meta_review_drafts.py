"""A chair's work towards a meta-review: a draft, marks on concerns, and corrected answers.

It is that chair's alone until they share it. A mark holds digests of its point and none of its
words, so text that is later declared confidential doesn't live on here.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlalchemy import Connection, delete, select

from ...analytics.pages.concerns import ConcernView
from ...core.codec import digest
from ...core.concerns import Concern, Fate, Point, Quote, QuoteSource
from ...core.db.rows import from_row, lock, save_rows, to_row
from ...core.db.schema import concern_marks, meta_review_drafts
from ...core.permissions import Rights
from ...core.records import Audience
from ...core.report import Report
from ...core.venue import Thread
from .chair_input import ChairInput, InputTable
from .chair_view import ChairView

LONGEST_DRAFT = 15_000

_PARAGRAPH = re.compile(r"\S.*?(?=\s*\n\s*\n|\s*\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


class Verdict(StrEnum):
    """What a chair makes of a concern."""

    RESOLVED = "resolved"
    OPEN = "open"
    DECISIVE = "decisive"


@dataclass(frozen=True, slots=True, kw_only=True)
class MetaReviewDraft(ChairInput):
    text: str = ""
    shared_with: Audience | None = None
    """The writer's own rank and those above it, as the draft may quote notes hidden from others."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConcernMark:
    """One chair's verdict on one point, and their choice of its answer."""

    point_key: str
    review_id: str
    position: int
    """The point's place among those of its review, in the order of the text."""
    sentences: tuple[str, ...]
    """A digest of each of the point's sentences, as they stood when it was marked."""
    verdict: Verdict | None = None
    answer: tuple[str, ...] | None = None
    """A digest of each paragraph that the chair chose. None keeps the model's match."""


@dataclass(frozen=True, slots=True)
class PlacedMarks:
    """One chair's marks, laid over today's table of concerns."""

    by_point: dict[str, ConcernMark]
    changed: set[str]
    """The keys of the points whose text has changed since they were marked."""
    lost: list[ConcernMark]
    """Those whose point is no longer in its review."""


DRAFTS = InputTable(meta_review_drafts, MetaReviewDraft)
"""Each chair has their own, so the key includes `chair_id`."""


def shared_drafts(
    connection: Connection, chair_view: ChairView, submission_id: str, rights: Rights
) -> dict[str, MetaReviewDraft]:
    """Return the drafts that other chairs have shared with this one, by their writer's id."""
    readable = list(filter(rights.can_view_note, Audience))
    table = meta_review_drafts
    query = select(table).filter_by(venue=chair_view.venue, submission_id=submission_id)
    query = query.where(table.c.chair_id != chair_view.chair.id, table.c.shared_with.in_(readable))
    rows = connection.execute(query.order_by(table.c.chair_id))
    return {row.chair_id: from_row(MetaReviewDraft, row) for row in rows}


def load_marks(connection: Connection, venue: str, chair_id: str, report: Report) -> PlacedMarks:
    """Load a chair's marks, and find the point that each belongs to now.

    That is the point with the most of its sentences or, if it was wholly rewritten, a new point
    that stands in its place.
    """
    key = {"venue": venue, "submission_id": report.paper.id, "chair_id": chair_id}
    rows = connection.execute(select(concern_marks).filter_by(**key).order_by("point_key"))
    marks = [from_row(ConcernMark, row) for row in rows]
    placed = PlacedMarks({}, set(), [])
    free = {point.point_key: point for point in _blank_marks(report)} if marks else {}

    def fit(mark: ConcernMark, point: ConcernMark) -> tuple[bool, int, bool]:
        shared = len(set(mark.sentences) & set(point.sentences))
        return point.sentences == mark.sentences, shared, point.position == mark.position

    pairs = [(m, p) for m in marks for p in free.values() if m.review_id == p.review_id]
    for mark, point in sorted(pairs, key=lambda pair: fit(*pair), reverse=True):
        if any(fit(mark, point)) and mark in marks and point.point_key in free:
            del free[point.point_key]
            marks.remove(mark)
            placed.by_point[point.point_key] = mark
            if point.sentences != mark.sentences:
                placed.changed.add(point.point_key)
    visible = {thread.id for thread in report.paper.threads}
    placed.lost.extend(mark for mark in marks if mark.verdict and mark.review_id in visible)
    return placed


def change_mark(
    connection: Connection,
    chair_view: ChairView,
    report: Report,
    point_key: str,
    **changes: Verdict | tuple[str, ...] | None,
) -> bool:
    """Set a point's `verdict` or `answer`. Return False if the table has no such point now."""
    venue, chair_id = chair_view.venue, chair_view.chair.id
    key = {"venue": venue, "submission_id": report.paper.id, "chair_id": chair_id}
    blank = next((mark for mark in _blank_marks(report) if mark.point_key == point_key), None)
    if blank is None:
        return False
    lock(connection, concern_marks, venue)
    earlier = load_marks(connection, venue, chair_id, report).by_point.get(point_key, blank)
    connection.execute(delete(concern_marks).filter_by(**key, point_key=earlier.point_key))
    kept = {"verdict": earlier.verdict, "answer": earlier.answer}
    if earlier.verdict and "verdict" not in changes:
        # The verdict is still the one for the earlier text, and the page must go on saying so.
        kept["sentences"] = earlier.sentences
    save_rows(connection, concern_marks, [to_row(concern_marks, blank, **key) | kept | changes])
    return True


def paragraphs_for(thread: Thread) -> dict[str, Quote]:
    """Return all that the authors wrote to a reviewer, paragraph by paragraph, by its digest."""
    later = (comment for comment in thread.discussion if comment.role == "author")
    return {
        _digest(found[0]): Quote(QuoteSource.COMMENT, comment.id, *found.span())
        for comment in (*thread.responses, *later)
        for found in _PARAGRAPH.finditer(comment.text)
    }


def with_corrections(report: Report, marks: Mapping[str, ConcernMark]) -> Report:
    """Put the answers that a chair chose in place of those that the model matched."""
    if all(mark.answer is None for mark in marks.values()):
        return report
    view = ConcernView(report)

    def corrected(point: Point) -> Point:
        if (mark := marks.get(view.key(point))) is None or mark.answer is None:
            return point
        paragraphs = paragraphs_for(view.thread(point.quote))
        answer = tuple(quote for key, quote in paragraphs.items() if key in mark.answer)
        if point.fate in (Fate.ACCEPTED, Fate.STILL_OBJECTS):
            return replace(point, answer=answer)
        unanswered = Fate.UNKNOWN if mark.answer else Fate.NO_ANSWER
        return replace(point, answer=answer, fate=Fate.ANSWERED if answer else unanswered)

    concerns = tuple(Concern(tuple(map(corrected, c.points))) for c in report.concerns.concerns)
    return replace(report, concerns=replace(report.concerns, concerns=concerns))


def _blank_marks(report: Report) -> Iterator[ConcernMark]:
    """Describe each point of the table as a mark without a verdict."""
    view = ConcernView(report)
    for thread in report.paper.threads:
        points: Sequence[Point] = [p for p in report.concerns.points if p.review_id == thread.id]
        for position, point in enumerate(sorted(points, key=lambda point: point.quote.start)):
            yield ConcernMark(
                point_key=view.key(point),
                review_id=thread.id,
                position=position,
                sentences=tuple(map(_digest, _SENTENCE_END.split(view.words(point.quote)))),
            )


def _digest(text: str) -> str:
    return digest(" ".join(text.split()))[:16]
