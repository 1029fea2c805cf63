"""Renders a review's text with the model's highlights, whole or in quotations."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markupsafe import Markup

from ...core.audit import LAST_WORD, AuditFinding
from ...core.predictions import TextPrediction
from ...core.records import SECTION_BREAK, Review, Section
from ...core.venue import Thread
from .markdown import excerpt, prose
from .markdown_spans import Overlay

_MARKED_EACH_WAY = 3
# A sentence is marked only if it pushes at least this share of the strongest push.
_SHARE_OF_STRONGEST = 0.3
_MOST_ATTENDED = 2
# A sentence must draw this many times the mean attention, as the top of level attention is chance.
_PEAK = 1.25

Span = tuple[int, int]
Mark = Literal["up", "down", "attended", ""]


class Marks(NamedTuple):
    """Spans of `Review.text`, in its order."""

    sentences: list[tuple[Span, Mark]]
    words: list[Span]


def marks_of(prediction: TextPrediction | None) -> Marks:
    """Choose the sentences and words that weighed most with the model."""
    if prediction is None or prediction.unreadable:
        return Marks([], [])
    # On a few dozen numbers, lists are several times faster than arrays.
    spans, push = prediction.sentence_spans.tolist(), prediction.sentence_push.tolist()
    attention = prediction.sentence_attention.tolist()
    peak = _PEAK * sum(attention) / max(len(attention), 1)
    marks: dict[int, Mark] = dict.fromkeys(_highest(attention, _MOST_ATTENDED, peak), "attended")
    marks.update(dict.fromkeys(_strongest(push, 1), "up"))
    marks.update(dict.fromkeys(_strongest(push, -1), "down"))
    return Marks(
        [(tuple(spans[index]), mark) for index, mark in sorted(marks.items())],
        list(map(tuple, prediction.word_spans.tolist())),
    )


def _strongest(push: list[float], direction: int) -> list[int]:
    floor = _SHARE_OF_STRONGEST * max(map(abs, push), default=0)
    return _highest([one * direction for one in push], _MARKED_EACH_WAY, floor)


def _highest(values: list[float], most: int, floor: float) -> list[int]:
    """Return the indices of the values above the floor, highest first."""
    above = [index for index, value in enumerate(values) if value > floor]
    return sorted(above, key=values.__getitem__, reverse=True)[:most]


def rendered_sections(
    review: Review, prediction: TextPrediction | None, places: Sequence[Overlay]
) -> Iterator[tuple[str, Markup]]:
    """Yield each section's name and its HTML. `places` are the spans that quotations link to."""
    sentences, words = marks_of(prediction)
    marks = [*sentences, *((span, "word") for span in words)]
    for offset, section in _sections(review):
        limit = offset + len(section.text)
        own = [
            Overlay(start - offset, end - offset, "mark", style)
            for (start, end), style in marks
            if offset <= start and end <= limit
        ]
        yield section.name, prose(section.text, _within(places, offset, section) + own)


def quoted(review: Review, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """Render a span of `Review.text`, which may cross sections."""
    parts = [
        excerpt(section.text, start - offset, end - offset, _within(overlays, offset, section))
        for offset, section in _sections(review)
        if offset < end and start < offset + len(section.text)
    ]
    return Markup(" ".join(parts))


def quoted_finding(thread: Thread, finding: AuditFinding) -> Markup:
    """Render the passage that an audit finding quotes, with its evidence marked."""
    if not finding.mark:
        return _finding_with(thread, finding, ())
    text, (start, end) = finding.quote(thread), (cut - finding.span[0] for cut in finding.mark)
    rendered = _finding_with(thread, finding, [Overlay(*finding.mark, "mark")])
    if text[start:end] in rendered.striptags():
        return rendered
    # The evidence lies in the markup itself, as in a link's address.
    return Markup("{}<mark>{}</mark>{}").format(text[:start], text[start:end], text[end:])


def _finding_with(thread: Thread, finding: AuditFinding, overlays: Sequence[Overlay]) -> Markup:
    if finding.comment_id is None:
        return quoted(thread.review, *finding.span, overlays)
    if finding.comment_id == LAST_WORD:
        return excerpt(thread.review.last_word, *finding.span, overlays)
    comment = next(one for one in thread.discussion if one.id == finding.comment_id)
    return excerpt(comment.text, *finding.span, overlays)


def _sections(review: Review) -> Iterator[tuple[int, Section]]:
    offset = 0
    for section in review.sections:
        yield offset, section
        offset += len(section.text) + len(SECTION_BREAK)


def _within(overlays: Sequence[Overlay], offset: int, section: Section) -> list[Overlay]:
    """Return the overlays in a section, counted from its start.

    One that began in an earlier section has its anchor there.
    """
    return [
        Overlay(start - offset, end - offset, element, style, anchor if start >= offset else "")
        for start, end, element, style, anchor in overlays
        if end > offset and start < offset + len(section.text)
    ]
