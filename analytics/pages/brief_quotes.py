"""Turns a brief's spans into the words on the page, and marks their places in the reviews."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from markupsafe import Markup

from ...core.briefs import Objection, Quote, Reaction, ReactionSource
from ...core.predictions import AnswerSpan
from ...core.report import Report
from ...core.venue import Thread
from .markdown import excerpt
from .markdown_spans import Overlay
from .review_text import Span, quoted


class BriefView:
    """Looks up the reviews and anchors of a brief's quotations, for `reports/brief.html`."""

    def __init__(self, report: Report) -> None:
        threads = report.paper.threads
        self._threads = {thread.id: thread for thread in threads}
        self._positions = {thread.id: position for position, thread in enumerate(threads, 1)}
        self._brief = report.brief

    # Silence means something only where the input holds such posts at all.
    @cached_property
    def has_responses(self) -> bool:
        return any(thread.responses for thread in self._threads.values())

    @cached_property
    def has_follow_ups(self) -> bool:
        return any(thread.follow_ups for thread in self._threads.values())

    @cached_property
    def _places(self) -> dict[str, list[Span]]:
        quotes = list(self._brief.quotes())
        return {id: _merged(q for q in quotes if q.review_id == id) for id in self._threads}

    def thread(self, quote: Quote) -> Thread:
        return self._threads[quote.review_id]

    def position(self, quote: Quote) -> int:
        return self._positions[quote.review_id]

    def anchor(self, quote: Quote) -> str:
        places = self._places[quote.review_id]
        start = max(start for start, _ in places if start <= quote.start)
        return self._anchor(quote.review_id, start)

    def is_first_showing(self, objection: Objection) -> bool:
        """Tell whether to quote the reaction here: one to the whole response is shown once."""
        review_id, reaction = objection.quote.review_id, objection.reaction
        alike = (
            o
            for o in self._brief.concerns()
            if (o.quote.review_id, o.reaction) == (review_id, reaction)
        )
        return next(alike) == objection

    def places(self, thread: Thread) -> list[Overlay]:
        """Return the spans of a review to which the brief links."""
        return [
            Overlay(start, end, "span", "place", self._anchor(thread.id, start))
            for start, end in self._places[thread.id]
        ]

    def _anchor(self, review_id: str, start: int) -> str:
        return f"review-{self._positions[review_id]}-at-{start}"


def answer_words(thread: Thread, answers: Sequence[AnswerSpan]) -> str:
    texts = {comment.id: comment.text for comment in thread.responses}
    return " … ".join(texts[answer.comment_id][answer.start : answer.end] for answer in answers)


def quoted_answer(thread: Thread, answers: Sequence[AnswerSpan]) -> Markup:
    texts = {comment.id: comment.text for comment in thread.responses}
    return Markup(
        " … ".join([excerpt(texts[one.comment_id], one.start, one.end) for one in answers])
    )


def reaction_words(thread: Thread, reaction: Reaction) -> str:
    return _text_of(thread, reaction)[reaction.start : reaction.end]


def quoted_reaction(thread: Thread, reaction: Reaction) -> Markup:
    if reaction.source is ReactionSource.REVIEW:
        return quoted(thread.review, reaction.start, reaction.end)
    return excerpt(_text_of(thread, reaction), reaction.start, reaction.end)


def _text_of(thread: Thread, reaction: Reaction) -> str:
    if reaction.source is ReactionSource.COMMENT:
        return next(c.text for c in thread.discussion if c.id == reaction.comment_id)
    return (
        thread.review.text if reaction.source is ReactionSource.REVIEW else thread.review.last_word
    )


def _merged(quotes: Iterable[Quote]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted((quote.start, quote.end) for quote in quotes):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans
