"""What the models read of an over-long text or thread: its first part, within `core.bounds`.

Only ends are cut off, so a span in an excerpt is the same span in the whole text. Predictions are
cached by the excerpt, so none that was made of a whole over-long text is ever used.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ...core import venue_bounds
from ...core.records import SECTION_BREAK, Comment, Review
from ...core.venue import Thread, Venue
from .sentences import most_sentences, split_sentences


def first_part(text: str) -> str:
    text = text[: venue_bounds.CHARACTERS_OF_A_TEXT]
    if most_sentences(text) > venue_bounds.SENTENCES_OF_A_TEXT:
        spans = split_sentences(text)
        if len(spans) > venue_bounds.SENTENCES_OF_A_TEXT:
            return text[: spans[venue_bounds.SENTENCES_OF_A_TEXT - 1][1]]
    return text


def is_read_whole(text: str) -> bool:
    return len(first_part(text)) == len(text)


def first_responses(responses: Sequence[Comment]) -> tuple[Comment, ...]:
    """A comment is cut alike in every thread that it answers, since they share its prediction."""
    cut = [_comment(comment) for comment in responses[: venue_bounds.RESPONSES_TO_A_REVIEW]]
    totals = accumulate(len(comment.text) for comment in cut)
    return tuple(cut[: sum(total <= venue_bounds.CHARACTERS_OF_RESPONSES for total in totals)])


def are_read_whole(responses: Sequence[Comment]) -> bool:
    return first_responses(responses) == tuple(responses)


def as_read(venue: Venue) -> Venue:
    """The venue to give to the models. Pages show the original."""
    papers = (replace(d, threads=tuple(map(_thread, d.threads))) for d in venue.papers)
    return replace(venue, papers=tuple(papers))


def _thread(thread: Thread) -> Thread:
    responses, direct = first_responses(thread.responses), len(thread.direct_responses)
    return replace(
        thread,
        review=_review(thread.review),
        earlier=thread.earlier and _review(thread.earlier),
        direct_responses=responses[:direct],
        general_responses=responses[direct:],
    )


def _comment(comment: Comment) -> Comment:
    text = first_part(comment.text)
    return comment if len(text) == len(comment.text) else replace(comment, text=text)


def _review(review: Review) -> Review:
    text = review.text
    room = len(first_part(text))
    if room == len(text):
        return review
    sections = []
    for section in review.sections:
        if room > 0:
            sections.append(replace(section, text=section.text[:room]))
        room -= len(section.text) + len(SECTION_BREAK)
    return replace(review, sections=tuple(sections))
