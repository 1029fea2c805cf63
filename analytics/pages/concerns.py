"""Shows a submission's table of concerns on its page and in `concerns.csv`.

The table holds only places in the texts. This module looks their words up.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import orjson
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
    Fate.ANSWERED: "Answered, no reply",
    Fate.NO_ANSWER: "No answer found",
}

_OPENING_LENGTH = 240
# A spreadsheet would take a list item's dash for a formula, and it is no part of the wording.
_BULLET = re.compile(r"\A[-+*•]\s+")


class ConcernView:
    """Looks up the words, writers and anchors of the quotations in one report's table."""

    def __init__(self, report: Report) -> None:
        paper = report.paper
        self.table, self._paper = report.concerns, paper
        self._threads = {thread.id: thread for thread in paper.threads}
        comments = (c for t in paper.threads for c in (*t.responses, *t.discussion))
        self._comments = {comment.id: comment for comment in comments}
        self._numbers = {id: n for n, id in enumerate((*self._threads, *self._comments), 1)}
        self.main = [concern for concern in self.table.concerns if not concern.is_minor]
        self.minor = [concern for concern in self.table.concerns if concern.is_minor]
        self.has_responses = any(thread.responses for thread in paper.threads)

    def words(self, quote: Quote) -> str:
        """Return a quotation as its writer typed it."""
        return self._whole_text(quote)[quote.start : quote.end]

    def line(self, quote: Quote) -> Markup:
        """Render a quotation on one line."""
        if quote.source is QuoteSource.REVIEW:
            return quoted(self.thread(quote).review, quote.start, quote.end)
        return excerpt(self._whole_text(quote), quote.start, quote.end)

    def headline(self, point: Point) -> Markup:
        """Render a point's headline. One that ends in a colon goes on, within the point."""
        own, whole = point.headline, point.quote
        if not self.words(own).endswith(":") or not whole.start <= own.start < whole.end:
            return self.line(own)
        return whole_excerpt(self.words(whole), own.start - whole.start, own.end - whole.start)

    def blocks(self, quote: Quote) -> Markup:
        """Render a quotation with its paragraphs, lists and tables."""
        return prose(self.words(quote))

    def opening(self, quote: Quote) -> Markup:
        """Render the start of a quotation, up to the end of a word."""
        if (length := self.words(quote).find(" ", _OPENING_LENGTH)) < 0:
            return self.line(quote)
        return self.line(Quote(quote.source, quote.id, quote.start, quote.start + length)) + " …"

    def is_short(self, quotes: tuple[Quote, ...]) -> bool:
        return len(quotes) == 1 and self.words(quotes[0]).find(" ", _OPENING_LENGTH) < 0

    def has_more_than_headline(self, point: Point) -> bool:
        rest = self.words(point.quote).replace(self.words(point.headline), "")
        return len(rest.split()) > 2

    def thread(self, quote: Quote) -> Thread:
        return self._threads[quote.id]

    def last_word(self, thread: Thread) -> LastWord | None:
        return next((last for last in self.table.last_words if last.review_id == thread.id), None)

    def is_last_word(self, point: Point) -> bool:
        """Tell whether the reaction to a point is the one that the reviewers' table quotes."""
        last = self.last_word(self.thread(point.quote))
        return bool(last and point.reaction and last.reaction.quote == point.reaction.quote)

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
        start = max(start for start, _ in self._spans[quote.id] if start <= quote.start)
        return f"quote-{self._numbers[quote.id]}-{start}"

    def places(self, note_id: str) -> list[Overlay]:
        """Return the spans of a review or a comment to which the table links."""
        return [
            Overlay(start, end, "span", "place", f"quote-{self._numbers[note_id]}-{start}")
            for start, end in self._spans.get(note_id, ())
        ]

    def _whole_text(self, quote: Quote) -> str:
        if quote.source is QuoteSource.ABSTRACT:
            return self._paper.submission.abstract
        if quote.source is QuoteSource.COMMENT:
            return self._comments[quote.id].text
        review = self.thread(quote).review
        return review.text if quote.source is QuoteSource.REVIEW else review.last_word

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
    return zlib.compress(orjson.dumps(concern_rows(report)), 1)


def concerns_download(visit: Visit) -> ExportTable:
    packs = visit.each_report(packed_concern_rows)
    rows = (row for pack in packs for row in orjson.loads(zlib.decompress(pack)))
    return ExportTable("concerns", CONCERN_COLUMNS, rows)
