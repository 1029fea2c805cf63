"""A review's text as the page shows it, whole with the model's marks or in quotations."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from ...core.audit_remarks import LAST_WORD, AuditFinding
from ...core.predictions_readings import TextPrediction
from ...core.records import SECTION_BREAK, Review, Section
from ...core.venue import Thread
from .markdown_rendering import excerpt, prose
from .markdown_spans_runs import Overlay
from .review_text import marks_of


def rendered_sections(
    review: Review, prediction: TextPrediction | None, places: Sequence[Overlay]
) -> Iterator[tuple[str, Markup]]:
    """Each section's name and its HTML. `places` are the spans to which the brief links."""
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
    """The span counts from the start of `Review.text`, and may cross sections."""
    parts = [
        excerpt(section.text, start - offset, end - offset, _within(overlays, offset, section))
        for offset, section in _sections(review)
        if offset < end and start < offset + len(section.text)
    ]
    return Markup(" ".join(parts))


def quoted_finding(thread: Thread, finding: AuditFinding) -> Markup:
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
    """Counted from the section's start. One that began in an earlier section has its id there."""
    return [
        Overlay(start - offset, end - offset, element, style, anchor if start >= offset else "")
        for start, end, element, style, anchor in overlays
        if end > offset and start < offset + len(section.text)
    ]
