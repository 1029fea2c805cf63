"""Renders a review's text: whole with the model's highlights, in quotations, or as its edits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from markupsafe import Markup

from ...core.audit import LAST_WORD, AuditFinding
from ...core.predictions import TextPrediction
from ...core.records import SECTION_BREAK, Review, Section
from ...core.report import Flag, Reason, Report, ReviewFindings
from ...core.venue import Thread
from ...model.text.sentences import Document
from .markdown import excerpt, prose
from .markdown_spans import Overlay

_MARKED_EACH_WAY = 3
# A sentence is marked only if it pushes at least this share of the strongest push.
_SHARE_OF_STRONGEST = 0.3
_MOST_ATTENDED = 2
# A sentence must draw this many times the mean attention, as the top of level attention is chance.
_PEAK = 1.25

# How many characters a quotation may gain on either side, so that it reads whole.
_MOST_ADDED = 400
_LIST_ITEM = re.compile(r"(?:[-*+•]|\(?(?:[A-Z]?\d{1,2}|[A-Za-z]|[ivx]+)[.)])\s")
_INTRODUCES = re.compile(r"(?:[:：]|\b(?:such as|as follows|including|e\.g\.,?))[*_]*\Z")
_BREAKS_OFF = re.compile(r"(?:[,;(]|\b(?:a|an|and|as|by|for|in|is|of|on|or|that|the|to|with))\Z")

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


def quoted_whole(review: Review, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """Render a span of `Review.text` with the rest of its sentence, and what that introduces."""
    for offset, section in _sections(review):
        if offset <= start < end <= offset + len(section.text):
            own = _within(overlays, offset, section)
            return whole_excerpt(section.text, start - offset, end - offset, own)
    return quoted(review, start, end, overlays)


def whole_excerpt(text: str, start: int, end: int, overlays: Sequence[Overlay] = ()) -> Markup:
    """Render a span with the rest of its sentence, and with any list that it introduces.

    An ellipsis stands where that would add too much.
    """
    first, last = _passage_around(text, start, end)
    is_cut_before, is_cut_after = start - first > _MOST_ADDED, last - end > _MOST_ADDED
    if is_cut_after:
        last = max(text.rfind(" ", end, end + _MOST_ADDED), end)
    words = excerpt(text, start if is_cut_before else first, last, overlays)
    return Markup("{}{}{}").format("… " * is_cut_before, words, " …" * is_cut_after)


def _passage_around(text: str, start: int, end: int) -> Span:
    sentences = Document.of(text).sentences
    touched = [index for index, (a, b) in enumerate(sentences) if a < end and start < b]
    if start == end or not touched:
        return start, end
    first, last = touched[0], touched[-1]
    while first > 0 and _runs_on(text, sentences[first - 1], sentences[first]):
        first -= 1
    is_in_list = False
    for before, after in pairwise(sentences[last:]):
        is_item = bool(_LIST_ITEM.match(text, after[0]))
        if _INTRODUCES.search(text[slice(*before)]):
            is_in_list |= is_item
        elif not _runs_on(text, before, after):
            is_same_line = "\n" not in text[before[1] : after[0]]
            if not (is_in_list and (is_item or is_same_line)):
                break
        last += 1
    return min(start, sentences[first][0]), max(end, sentences[last][1])


def _runs_on(text: str, before: Span, after: Span) -> bool:
    """Tell whether two pieces are one sentence, parted by a line break or an abbreviation."""
    if text.count("\n", before[1], after[0]) > 1 or _LIST_ITEM.match(text, after[0]):
        return False
    return text[after[0]].islower() or bool(_BREAKS_OFF.search(text[slice(*before)]))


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
        return quoted_whole(thread.review, *finding.span, overlays)
    if finding.comment_id == LAST_WORD:
        return whole_excerpt(thread.review.last_word, *finding.span, overlays)
    comment = next(one for one in thread.discussion if one.id == finding.comment_id)
    return whole_excerpt(comment.text, *finding.span, overlays)


class FlagPlaces:
    """The sentence behind each flag in each review, for the links "See Reviewer"."""

    def __init__(self, report: Report) -> None:
        self._anchors: dict[tuple[Reason, str], str] = {}
        self._places: dict[tuple[str, bool], list[Overlay]] = defaultdict(list)
        for position, thread in enumerate(report.paper.threads, start=1):
            for flag in report.flags:
                found = report.findings[thread.id]
                if thread.id in flag.review_ids and (sentence := _sentence_for(flag, found)):
                    comment_id, span = sentence
                    anchor = self._anchors[flag.reason, thread.id] = f"{flag.reason}-{position}"
                    is_last_word = comment_id == LAST_WORD
                    note_id = comment_id if comment_id and not is_last_word else thread.id
                    place = Overlay(*span, "span", "place", anchor)
                    self._places[note_id, is_last_word].append(place)

    def anchor(self, flag: Flag, thread: Thread) -> str:
        """Return the sentence's anchor. It is empty if the flag is about the whole review."""
        return self._anchors.get((flag.reason, thread.id), "")

    def within(self, note_id: str, is_last_word: bool = False) -> list[Overlay]:
        """Return the sentences in a review, in its last word or in a comment."""
        return self._places[note_id, is_last_word]


def _sentence_for(flag: Flag, found: ReviewFindings) -> tuple[str | None, Span] | None:
    """Return the first sentence that a flag rests on, after its `AuditFinding.comment_id`."""
    for finding in found.audit_findings:
        if finding.kind == flag.reason.value and finding.span[0] < finding.span[1]:
            return finding.comment_id, finding.span
    spans: Sequence[Span] = ()
    if flag.reason is Reason.MISMATCH and found.text_rating:
        spans = found.text_rating.evidence
    elif flag.reason is Reason.COPIED:
        spans = [one.span for other in found.similarity.duplicates for one in other.sentences]
    elif flag.reason is Reason.WRONG_PAPER and found.similarity.wrong_paper:
        spans = [found.similarity.wrong_paper.summary]
    return (None, spans[0]) if spans else None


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


Passage = list[tuple[str, str]]
"""Pieces of text, each with the HTML element that marks it: "del", "ins" or "span"."""

_MOST_EDITS_SHOWN = 5
# Comparing takes quadratic time, so longer passages are shown as removed and added whole.
_MOST_PIECES_COMPARED = 1_000
_LEAST_IN_COMMON = 0.5
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+|(?<=。)")


@dataclass(frozen=True)
class ReviewEdit:
    before: Review
    after: Review

    @cached_property
    def scores(self) -> list[tuple[str, float | str | None, float | str | None]]:
        """Each score that has changed, with its earlier and its later value."""
        old, new = _scores(self.before), _scores(self.after)
        names = (name for name in old | new if old.get(name) != new.get(name))
        return [(name, old.get(name), new.get(name)) for name in names]

    @cached_property
    def passages(self) -> list[Passage]:
        """The sentences that were removed, added or reworded."""
        changes = _compared(_sentences(self.before), _sentences(self.after))
        return [_reworded(old, new) for old, new in changes if old != new]


def edits_between(versions: Sequence[Review]) -> list[ReviewEdit]:
    """Return the last few edits that changed anything, latest first."""
    pairs = [pair for pair in pairwise(versions) if _content(pair[0]) != _content(pair[1])]
    return [ReviewEdit(*pair) for pair in reversed(pairs[-_MOST_EDITS_SHOWN:])]


def edits_since_rebuttal(thread: Thread) -> list[ReviewEdit]:
    """Compare a review with its state before the rebuttal, if that is known with its text."""
    has_text = thread.earlier and thread.earlier.sections
    return edits_between([thread.earlier, thread.review]) if thread.earlier and has_text else []


def _content(review: Review) -> object:
    return _scores(review), _sentences(review)


def _scores(review: Review) -> dict[str, float | str | None]:
    main = {"rating": review.rating, "confidence": review.confidence}
    return {**main, "final vote": review.final_vote or None, **review.aspects}


def _sentences(review: Review) -> list[str]:
    parts = _BETWEEN_SENTENCES.split(f"{review.text}\n{review.last_word}")
    return [" ".join(words) for part in parts if (words := part.split())]


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Cut two sequences into stretches that correspond. Those of a pair may be equal or empty."""
    if max(len(old), len(new)) > _MOST_PIECES_COMPARED:
        yield " ".join(old), " ".join(new)
        return
    for _, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        yield " ".join(old[old_start:old_end]), " ".join(new[start:end])


def _reworded(old: str, new: str) -> Passage:
    """Mark the words that differ, or the whole of both texts if they have little in common."""
    pairs = list(_compared(old.split(), new.split()))
    in_common = sum(len(before) for before, after in pairs if before == after)
    if in_common < _LEAST_IN_COMMON * min(len(old), len(new)):
        pairs = [(old, new)]
    passage: Passage = []
    for before, after in pairs:
        passage += [("span", after)] if before == after else [("del", before), ("ins", after)]
    return [(element, text) for element, text in passage if text]
