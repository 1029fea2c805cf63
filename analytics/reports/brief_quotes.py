"""Turns a brief's spans into the words on the page, and marks their places in the reviews."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from ...core.briefs import Objection, Quote, Reaction, Source
from ...core.rebuttals import Passage
from ...core.records import SECTION_BREAK
from ...core.reports import Report
from ...core.venue import Thread
from .highlights import Piece, Span, Stretch

_EMPHASIS = "**"
# Bold may begin or end outside the quotation. Within a word the stars are a power, as in "x**2".
_LONE_EMPHASIS = re.compile(r"(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?!\S)")


@dataclass(frozen=True, slots=True)
class Place:
    """A run of a review's text. Where the brief quotes it, it has an `anchor` to link to."""

    anchor: str
    stretches: list[Stretch]


class BriefView:
    """What `parts/brief.html` asks of one report."""

    def __init__(self, report: Report) -> None:
        threads = report.dossier.threads
        self._threads = {thread.id: thread for thread in threads}
        self._positions = {thread.id: position for position, thread in enumerate(threads, 1)}
        self._places = {
            thread.id: _merged(q for q in report.brief.quotes() if q.review_id == thread.id)
            for thread in threads
        }
        self._concerns = report.brief.concerns()
        # Silence means something only where the input holds such posts at all.
        self.has_responses = any(thread.responses for thread in threads)
        self.has_follow_ups = any(thread.follow_ups for thread in threads)

    def thread(self, quote: Quote) -> Thread:
        return self._threads[quote.review_id]

    def position(self, quote: Quote) -> int:
        return self._positions[quote.review_id]

    def anchor(self, quote: Quote) -> str:
        places = self._places[quote.review_id]
        start = max(start for start, _ in places if start <= quote.start)
        return self._anchor(quote.review_id, start)

    def words(self, quote: Quote) -> str:
        return self.thread(quote).review.text[quote.start : quote.end]

    def is_first_showing(self, objection: Objection) -> bool:
        """A reviewer's reaction to the whole response is quoted once, under their first concern."""
        review_id, reaction = objection.quote.review_id, objection.reaction
        alike = (
            o for o in self._concerns if (o.quote.review_id, o.reaction) == (review_id, reaction)
        )
        return next(alike) == objection

    def with_places(
        self, thread: Thread, sections: Sequence[tuple[str, list[Stretch]]]
    ) -> Iterator[tuple[str, list[Place]]]:
        """`sections` hold the review's whole text. They are cut at both ends of a quotation."""
        cuts = [cut for span in self._places[thread.id] for cut in span]
        offset = 0
        for (name, stretches), section in zip(sections, thread.review.sections, strict=True):
            places = []
            for passed, run in groupby(_cut(stretches, offset, cuts), itemgetter(0)):
                is_quoted = passed % 2 == 1
                anchor = self._anchor(thread.id, cuts[passed - 1]) if is_quoted else ""
                places.append(Place(anchor, [stretch for _, stretch in run]))
            yield name, places
            offset += len(section.text) + len(SECTION_BREAK)

    def _anchor(self, review_id: str, start: int) -> str:
        return f"review-{self._positions[review_id]}-at-{start}"


def answer_words(thread: Thread, answers: Sequence[Passage]) -> str:
    texts = {comment.id: comment.text for comment in thread.responses}
    return " … ".join(texts[answer.comment_id][answer.start : answer.end] for answer in answers)


def reaction_words(thread: Thread, reaction: Reaction) -> str:
    if reaction.source is Source.COMMENT:
        text = next(c.text for c in thread.discussion if c.id == reaction.comment_id)
    else:
        text = thread.review.text if reaction.source is Source.REVIEW else thread.review.last_word
    return text[reaction.start : reaction.end]


def emphasised(text: str) -> list[Piece]:
    """Markdown's bold as pieces, since stars clutter a short quotation."""
    parts = text.split(_EMPHASIS)
    if len(parts) % 2 == 0:
        return [Piece(_LONE_EMPHASIS.sub("", text), False)]
    return [Piece(part, index % 2 == 1) for index, part in enumerate(parts) if part]


def _merged(quotes: Iterable[Quote]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted((quote.start, quote.end) for quote in quotes):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans


def _cut(
    stretches: Sequence[Stretch], offset: int, cuts: Sequence[int]
) -> Iterator[tuple[int, Stretch]]:
    """Stretches that cross no cut, each after the number of cuts that lie before it."""
    for stretch in stretches:
        pieces: dict[int, list[Piece]] = {}
        for piece in stretch.pieces:
            rest = piece.text
            while rest:
                passed = bisect_right(cuts, offset)
                size = min(len(rest), cuts[passed] - offset) if passed < len(cuts) else len(rest)
                pieces.setdefault(passed, []).append(piece._replace(text=rest[:size]))
                rest, offset = rest[size:], offset + size
        yield from ((passed, replace(stretch, pieces=own)) for passed, own in pieces.items())
