"""The sentences of a review that judge the paper, and can be read away from their place."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...core.briefs import Quote
from ...core.predictions import Critique, PointKind, ReviewPart
from ..rebuttal.answers.outline import Outline, OutlineItem
from ..text.patterns import CuedPattern
from ..text.sentences import Span
from . import judging_words
from .judging_words import words_of

# An item makes its point early, while plain prose may make several.
_OF_AN_ITEM = 3
_OF_A_PARAGRAPH = 12
_FEWEST_WORDS = 4
_WORDS_OF_A_FRAGMENT = 6
_TELLING_WORDS = 8
_LONGEST = 400
_MOST_SYMBOLS = 6
_LONGEST_TITLE_WORDS = 11
_MOST_CAPITALISED = 0.6

_OPENING = re.compile(r"[*_\"“(\s]{0,4}(?:\d{1,2}[.)] )?[A-Za-z]")
_REFERENCE = re.compile(
    r"\barxiv\b|\bproceedings\b|\bet al\W{1,4}[A-Z][^()]{20,200}\b20\d\d\W*$", re.I
)
_LEANS_BACK = re.compile(
    r"(?:Th(?:is|ese|at|ose)\b(?! (?:paper|work|submission|manuscript|study|article))|Such|They"
    r"|It\b(?! (?:is|seems|would|remains|was|appears)|['’]s)|Its|Their|Thus|Hence|Therefore|So\b"
    r"|For (?:example|instance)|E\.g|I\.e|In (?:particular|other words|contrast|fact|this case)"
    r"|Specifically|Otherwise|As (?:a result|such)|Consequently|Instead|Here|If (?:so|not)|But"
    r"|However|Yet|Without (?:this|these|such|it)|Similarly|Same|And\b|Or\b|Both|[a-z])"
)
_DESCRIPTION = re.compile(
    r"\W{0,4}(?:in this \w+,? )?(?:th(?:e|is) (?:paper|work|manuscript|study|submission|authors?)"
    r"|they|it)(?: \w+ly| also| then)? (?:propos|present|introduc|stud|consider|describ|investigat"
    r"|develop|explor|examin|focus|aim|show|claim|argue|address|tackle)",
    re.IGNORECASE,
)
_NO_COMPLAINT = CuedPattern(
    r"\b(?:no|not?\b.{1,25}\bany|n['’]t\b.{1,25}|not (?:see|find|have|a)|few) ?(?:\w+ ){0,3}"
    r"(?:weakness|concern|flaw|issue|complaint|problem with)|\b(?:any|no)thing wrong"
    r"|\b(?:it|this|that|which) (?:itself )?is (?:okay|fine|acceptable)\b"
    r"|\bI(?: am|['’]m) not (?:\w+ ){0,2}"
    r"(?:expert|familiar|concerned|worried)|\bsee (?:the |my )?"
    r"(?:questions?|below|above|weakness)|\bmy (?:\w+ )?"
    r"(?:score|rating)|\b(?:below|follows)\W{0,3}$|\bthe following\b|\bweak (?:accept|points)"
    r"|\bnit(?:pick)?s?\b|\bminor\b.{0,12}(?::|concern|issue|point|weakness)",
    re.IGNORECASE,
    openings="no|n't|n’t|few|anything|it |this |that |which |i am|i'm|i’m|see |my |below"
    "|follows|the following|weak |nit|minor",
)
_EMPHASIS = "|".join(judging_words.EMPHASIS)
_FOREMOST = CuedPattern(
    rf"\b(?:{_EMPHASIS}) (?:\w+ )?"
    r"(?:concern|weakness|issue|problem|flaw|limitation|criticism|reservation|strength)",
    re.IGNORECASE,
    openings=_EMPHASIS,
)


class Statement(NamedTuple):
    quote: Quote
    text: str
    words: frozenset[str]
    kind: PointKind
    item: Span
    """The list entry or paragraph that holds it."""
    weight: float
    """How well it would serve as its reviewer's main point."""


def find_statements(review_id: str, outline: Outline, critique: Critique) -> list[Statement]:
    kinds = {point.end: point.kind for point in critique.points}
    statements = []
    ranks = dict.fromkeys(ReviewPart, 0)
    for item in _judging_items(outline):
        extent = outline.extent(item.sentences)
        found = False
        most = _OF_A_PARAGRAPH if item.part is ReviewPart.OTHER else _OF_AN_ITEM
        for place, (start, end) in enumerate(islice(_passages(outline, item), most)):
            text = outline.text[start:end]
            if len(text) > _LONGEST or len(words := words_of(text)) < _FEWEST_WORDS:
                continue
            judging, scored = judging_words.JUDGING.intersection(words), kinds.get(end)
            kind = _kind(text, judging, item.part, scored)
            if kind is None or not _is_whole(text, distinct := frozenset(words)):
                continue
            weight = _weight(text, distinct, judging, kind) + (scored is kind) / 2 + (place == 0)
            # Reviewers put first what matters most to them.
            weight += 2 / (1 + ranks[item.part]) if item.part is not ReviewPart.OTHER else 0
            quote = Quote(review_id, start, end)
            statements.append(Statement(quote, text, distinct, kind, extent, weight))
            found = True
        ranks[item.part] += found
    return statements


def _judging_items(outline: Outline) -> list[OutlineItem]:
    items = [
        item for item in outline.items if item.part is not ReviewPart.SUMMARY and not item.is_minor
    ]
    if len(items) > 1 and items[0] is outline.items[0] and items[0].part is ReviewPart.OTHER:
        # A review in plain text opens with a summary, whose faults are those of earlier work.
        return items[1:]
    return items


def _passages(outline: Outline, item: OutlineItem) -> Iterator[Span]:
    """A title goes with the sentence after it, and so does a sentence that the next leans on."""
    text, title, previous = outline.text, None, None
    for index in item.sentences:
        start, end = outline.spans[index]
        if index == item.sentences.start and len(item.sentences) > 1:
            is_short = text.count(" ", start, end) < _LONGEST_TITLE_WORDS
            if index in outline.titles or is_short:
                # A heading such as "Major concerns" says nothing of this point.
                is_heading = judging_words.HEADINGS.issuperset(words_of(text[start:end]))
                title = None if is_heading else start
                continue
        elif index in outline.titles:
            continue
        if title is not None and end - title <= _LONGEST:
            yield title, end
        elif index == item.sentences.start or not _LEANS_BACK.match(text, start):
            previous = start
            yield start, end
        elif previous is not None:
            yield previous, end
            previous = None
        title = None


def _kind(
    text: str, words: frozenset[str], part: ReviewPart, scored: PointKind | None
) -> PointKind | None:
    """The form's part decides. Where it is silent, the wording and the scorer must agree."""
    faults = words & judging_words.FAULT
    doubts = faults or words & judging_words.DOUBT
    is_question = text.rstrip('*_)"”').endswith("?")
    if part is ReviewPart.STRENGTHS or (part is ReviewPart.OTHER and scored is PointKind.STRENGTH):
        is_plain = not is_question and words.isdisjoint(judging_words.RESERVATION)
        praise = judging_words.PRAISE
        if part is ReviewPart.OTHER:
            is_plain = is_plain and not doubts and not _DESCRIPTION.match(text)
            praise = judging_words.APPROVAL
        return PointKind.STRENGTH if is_plain and not words.isdisjoint(praise) else None
    if not words.isdisjoint(judging_words.ASIDE) and _NO_COMPLAINT.search(text):
        return None
    if is_question:
        return PointKind.QUESTION
    if part is ReviewPart.WEAKNESSES:
        is_denial = not words.isdisjoint(judging_words.NEGATION) and "not only" not in text
        if faults or is_denial or (doubts and scored is PointKind.WEAKNESS):
            return PointKind.WEAKNESS
    elif scored is PointKind.WEAKNESS and faults and not _DESCRIPTION.match(text):
        return PointKind.WEAKNESS if part is ReviewPart.OTHER else PointKind.QUESTION
    is_request = scored is PointKind.QUESTION or (
        part is ReviewPart.WEAKNESSES and words & judging_words.WISH
    )
    return PointKind.QUESTION if is_request else None


def _is_whole(text: str, words: frozenset[str]) -> bool:
    """False for a heading, a reference, a formula and the opening of a list."""
    ending = text.rstrip("*_)\"”' ")[-1:]
    if ending in ":,;" or not _OPENING.match(text) or "://" in text or "|" in text:
        return False
    if text.count("$") + text.count("\\") > _MOST_SYMBOLS or text.count("(") != text.count(")"):
        return False
    could_be_a_fragment = ending not in ".?!" or len(words) < _WORDS_OF_A_FRAGMENT
    if could_be_a_fragment and words.isdisjoint(judging_words.VERBS):
        return False
    if sum(map(str.istitle, spaced := text.split())) > _MOST_CAPITALISED * len(spaced):
        return False
    return words.isdisjoint(judging_words.CITING) or not _REFERENCE.search(text)


def _weight(text: str, distinct: frozenset[str], words: frozenset[str], kind: PointKind) -> float:
    """`words` are those of `distinct` that judge."""
    weight = min(len(distinct - judging_words.COMMONPLACE) / _TELLING_WORDS, 1.0) * 2.5
    weight -= len(text) / _LONGEST
    if not words.isdisjoint(judging_words.EMPHASIS) and _FOREMOST.search(text):
        weight += 2.5
    if kind is PointKind.STRENGTH:
        weight += min(len(words & judging_words.CLEAR_PRAISE), 2) * 0.75
        weight -= 2 * bool(words & judging_words.FAINT)
    else:
        weight += bool(words & judging_words.FAULT) * 1.5 - 2 * bool(words & judging_words.DETAIL)
    # Good or bad writing seldom decides a paper's fate.
    weight -= 2 * bool(words & judging_words.WRITING) * (1 if kind is PointKind.STRENGTH else 0.4)
    return weight - bool(_LEANS_BACK.match(text)) - ("$" in text) / 2
