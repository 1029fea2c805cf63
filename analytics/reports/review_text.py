"""A review's text as the page shows it, whole with the model's marks or in quotations."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from ...core.readings import TextReading
from ...core.records import SECTION_BREAK, Review, Section
from ...core.remarks import LAST_WORD, Remark
from ...core.venue import Thread
from ..prose.rendering import Overlay, excerpt, prose
from .highlights import Stretch, marked_sections


def rendered_sections(
    review: Review, reading: TextReading | None, places: Sequence[Overlay]
) -> Iterator[tuple[str, Markup]]:
    """Each section's name and its HTML. `places` are the spans to which the brief links."""
    marked = marked_sections(review, reading)
    for (offset, section), (name, stretches) in zip(_sections(review), marked, strict=True):
        yield name, prose(section.text, [*_within(places, offset, section), *_marks(stretches)])


def quoted(review: Review, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """The span counts from the start of `Review.text`, and may cross sections."""
    return Markup(" ").join(
        excerpt(section.text, start - offset, end - offset, _within(overlays, offset, section))
        for offset, section in _sections(review)
        if offset < end and start < offset + len(section.text)
    )


def quoted_remark(thread: Thread, remark: Remark) -> Markup:
    if not remark.mark:
        return _remark_with(thread, remark, ())
    text, (start, end) = remark.quote(thread), (cut - remark.span[0] for cut in remark.mark)
    rendered = _remark_with(thread, remark, [Overlay(*remark.mark, "mark")])
    if text[start:end] in rendered.striptags():
        return rendered
    # The evidence lies in the markup itself, as in a link's address.
    return Markup("{}<mark>{}</mark>{}").format(text[:start], text[start:end], text[end:])


def _remark_with(thread: Thread, remark: Remark, overlays: Sequence[Overlay]) -> Markup:
    if remark.comment_id is None:
        return quoted(thread.review, *remark.span, overlays)
    if remark.comment_id == LAST_WORD:
        return excerpt(thread.review.last_word, *remark.span, overlays)
    comment = next(one for one in thread.discussion if one.id == remark.comment_id)
    return excerpt(comment.text, *remark.span, overlays)


def _sections(review: Review) -> Iterator[tuple[int, Section]]:
    offset = 0
    for section in review.sections:
        yield offset, section
        offset += len(section.text) + len(SECTION_BREAK)


def _within(overlays: Sequence[Overlay], offset: int, section: Section) -> list[Overlay]:
    """Counted from the section's start. One that began in an earlier section has its id there."""
    return [
        one._replace(
            start=one.start - offset,
            end=one.end - offset,
            anchor=one.anchor if one.start >= offset else "",
        )
        for one in overlays
        if one.end > offset and one.start < offset + len(section.text)
    ]


def _marks(stretches: Sequence[Stretch]) -> list[Overlay]:
    sentences, words, end = [], [], 0
    for stretch in stretches:
        start = end
        for piece in stretch.pieces:
            end += len(piece.text)
            if piece.is_key_word:
                words.append(Overlay(end - len(piece.text), end, "mark", "word"))
        if stretch.mark:
            sentences.append(Overlay(start, end, "mark", stretch.mark))
    return sentences + words
