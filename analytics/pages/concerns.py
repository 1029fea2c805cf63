"""Shows a submission's table of concerns on its page and in `concerns.csv`.

The table holds only places in the texts. This module looks their words up.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import orjson
import zstandard
from markupsafe import Markup

from ...core.codec import digest
from ...core.concerns import Concern, Fate, LastWord, Point, Quote, QuoteSource
from ...core.report import Report
from ...core.venue import Thread
from ..phrasing import reviewer_name
from .exports import ExportTable, Row
from .markdown import excerpt, prose
from .markdown_spans import Overlay
from .review_text import quoted, whole_excerpt
from .visit import Visit

CONCERN_COLUMNS = (
    *("submission_id", "review_id", "rank", "group", "headline", "concern", "answer", "reaction"),
    *("fate", "minor", "reviewer"),
)
FATES = {
    Fate.ACCEPTED: "Reviewer accepts the answer",
    Fate.STILL_OBJECTS: "Reviewer still objects",
    Fate.ANSWERED: "Answered; reviewer silent",
    Fate.NO_ANSWER: "No answer found",
}

_OPENING_LENGTH = 240
# A spreadsheet would take a list item's dash for a formula, and it is no part of the wording.
_BULLET = re.compile(r"\A[-+*•]\s+")


class LinkedQuote(NamedTuple):
    """A rendered quotation, with the id of the element in which it stands in its own text."""

    html: Markup
    anchor: str


class PointRow(NamedTuple):
    """What one row of the table shows."""

    point: Point
    thread: Thread
    key: str
    headline: LinkedQuote
    whole_point: Markup | None
    """None where the headline says it all."""
    answer_opening: LinkedQuote | None
    whole_answer: list[LinkedQuote]
    """Empty where the opening is all of it."""
    fate: str
    reaction: LinkedQuote | None
    is_last_word: bool
    """The reaction is the one that the table of reviewers quotes already."""


class ConcernView:
    """Looks up the words, writers and anchors of the quotations in one report's table."""

    def __init__(self, report: Report) -> None:
        paper = report.paper
        self.table = report.concerns
        self._threads = {thread.id: thread for thread in paper.threads}
        comments = {c.id: c.text for t in paper.threads for c in (*t.responses, *t.discussion)}
        self._numbers = {id: n for n, id in enumerate((*self._threads, *comments), 1)}
        self._texts = {
            QuoteSource.ABSTRACT: {paper.id: paper.submission.abstract},
            QuoteSource.REVIEW: {thread.id: thread.review.text for thread in paper.threads},
            QuoteSource.LAST_WORD: {thread.id: thread.review.last_word for thread in paper.threads},
            QuoteSource.COMMENT: comments,
        }
        self.main = [concern for concern in self.table.concerns if not concern.is_minor]
        self.minor = [concern for concern in self.table.concerns if concern.is_minor]
        self.has_responses = any(thread.responses for thread in paper.threads)
        self._shows_replies = any(thread.follow_ups for thread in paper.threads)

    def words(self, quote: Quote) -> str:
        """Return a quotation as its writer typed it."""
        return self._texts[quote.source][quote.id][quote.start : quote.end]

    def line(self, quote: Quote) -> Markup:
        """Render a quotation on one line."""
        if quote.source is QuoteSource.REVIEW:
            return quoted(self.thread(quote).review, quote.start, quote.end)
        return excerpt(self._texts[quote.source][quote.id], quote.start, quote.end)

    def opening(self, quote: Quote) -> Markup:
        """Render the start of a quotation, up to the end of a word."""
        if (length := self.words(quote).find(" ", _OPENING_LENGTH)) < 0:
            return self.line(quote)
        return self.line(Quote(quote.source, quote.id, quote.start, quote.start + length)) + " …"

    def row(self, point: Point) -> PointRow:
        """Render a point's quotations for the table."""
        thread, whole = self.thread(point.quote), self.words(point.quote)
        has_more = len(whole.replace(self.words(point.headline), "").split(maxsplit=2)) > 2
        answer, reaction = point.answer, point.reaction and point.reaction.quote
        is_short = len(answer) == 1 and self.words(answer[0]).find(" ", _OPENING_LENGTH) < 0
        last = self.last_word(thread)
        return PointRow(
            point=point,
            thread=thread,
            key=self.key(point),
            headline=LinkedQuote(self._headline(point), self.anchor(point.quote)),
            whole_point=prose(whole) if has_more else None,
            answer_opening=self._linked_opening(answer[0]) if answer else None,
            whole_answer=[] if is_short else list(map(self._linked_whole, answer)),
            fate=self._describe_fate(point, thread),
            reaction=self._linked_opening(reaction) if reaction else None,
            is_last_word=bool(last and last.reaction.quote == reaction),
        )

    def thread(self, quote: Quote) -> Thread:
        return self._threads[quote.id]

    def last_word(self, thread: Thread) -> LastWord | None:
        return next((last for last in self.table.last_words if last.review_id == thread.id), None)

    def key(self, point: Point) -> str:
        """Name a point by its review, its place and its words, none of which a reply changes."""
        return digest(f"{point.review_id} {point.quote.start} {self.words(point.quote)}")[:16]

    def position(self, thread: Thread) -> int:
        return self._numbers[thread.id]

    def anchor(self, quote: Quote) -> str:
        """Return the id of the element in which the quotation stands in its own text."""
        if quote.source is QuoteSource.ABSTRACT:
            return "abstract"
        if quote.source is QuoteSource.LAST_WORD:
            return f"last-word-{self._numbers[quote.id]}"
        spans = self._spans[quote.id]
        start, _ = spans[bisect_left(spans, (quote.start + 1,)) - 1]
        return f"quote-{self._numbers[quote.id]}-{start}"

    def places(self, note_id: str) -> list[Overlay]:
        """Return the spans of a review or a comment to which the table links."""
        return [
            Overlay(start, end, "span", "place", f"quote-{self._numbers[note_id]}-{start}")
            for start, end in self._spans.get(note_id, ())
        ]

    def _headline(self, point: Point) -> Markup:
        """Render a point's headline. One that ends in a colon goes on, within the point."""
        own, whole = point.headline, point.quote
        if not self.words(own).endswith(":") or not whole.start <= own.start < whole.end:
            return self.line(own)
        return whole_excerpt(self.words(whole), own.start - whole.start, own.end - whole.start)

    def _linked_opening(self, quote: Quote) -> LinkedQuote:
        return LinkedQuote(self.opening(quote), self.anchor(quote))

    def _linked_whole(self, quote: Quote) -> LinkedQuote:
        return LinkedQuote(prose(self.words(quote)), self.anchor(quote))

    def _describe_fate(self, point: Point, thread: Thread) -> str:
        # "No reply" is said only where there is none, and the input would have shown one.
        has_replied = thread.follow_ups or thread.review.last_word or point.reaction
        if point.fate is Fate.ANSWERED and (has_replied or not self._shows_replies):
            return "Answered"
        return FATES.get(point.fate, "")

    @cached_property
    def _spans(self) -> dict[str, list[tuple[int, int]]]:
        """The quoted stretches of each review and comment, with overlapping ones joined."""
        spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for quote in sorted(self._quotes(), key=lambda quote: (quote.start, quote.end)):
            if quote.source not in (QuoteSource.REVIEW, QuoteSource.COMMENT):
                continue
            own = spans[quote.id]
            if own and quote.start < own[-1][1]:
                own[-1] = own[-1][0], max(own[-1][1], quote.end)
            else:
                own.append((quote.start, quote.end))
        return dict(spans)

    def _quotes(self) -> Iterator[Quote]:
        table = self.table
        yield from filter(None, (table.claim, *table.strengths))
        yield from (last.reaction.quote for last in table.last_words)
        for point in table.points:
            yield from (point.quote, *point.answer)
            if point.reaction:
                yield point.reaction.quote


def concern_rows(report: Report) -> list[Row]:
    """Return a submission's rows of `concerns.csv`, weightiest first."""
    view, paper = ConcernView(report), report.paper

    def words(quotes: Iterable[Quote]) -> str:
        return "\n\n".join(_BULLET.sub("", view.words(quote)) for quote in quotes)

    def row(group: int, point: Point) -> Row:
        return {
            "submission_id": paper.id,
            "review_id": point.review_id,
            "rank": point.rank,
            "group": group,
            "headline": words([point.headline]),
            "concern": words([point.quote]),
            "answer": words(point.answer),
            "reaction": words([point.reaction.quote] if point.reaction else []),
            "fate": None if point.fate is Fate.UNKNOWN else point.fate.value,
            "minor": int(point.is_minor),
            "reviewer": reviewer_name(view.thread(point.quote), paper),
        }

    groups: Iterable[tuple[int, Concern]] = enumerate(view.table.concerns, 1)
    points = [(group, point) for group, concern in groups for point in concern.points]
    return [row(*pair) for pair in sorted(points, key=lambda pair: pair[1].rank)]


def packed_concern_rows(report: Report) -> bytes:
    """Return `concern_rows` compressed, since a whole venue's rows are as large as its texts."""
    return zstandard.compress(orjson.dumps(concern_rows(report)), 1)


def concerns_download(visit: Visit) -> ExportTable:
    packs = visit.each_report(packed_concern_rows)
    rows = (row for pack in packs for row in orjson.loads(zstandard.decompress(pack)))
    return ExportTable("concerns", CONCERN_COLUMNS, rows)
