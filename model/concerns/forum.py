"""Reads all texts of one submission as sentences, with their list marks, labels and quotations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, chain, compress

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from ...core.concerns import Quote, QuoteSource
from ...core.predictions import Floats, Integers, ReviewPart
from ...core.records import Comment
from ...core.venue import Paper
from ..kernels.concerns import TERMS, shared_weight, sum_rows
from ..text.sentences import Document, first_part
from .weights import ConcernModel, Scorer, WordTable

Mask = NDArray[np.bool_]


class Mark(IntEnum):
    """What can be seen of a sentence without reading it. Each is one bit of `Layout.marks`."""

    STARTS_TEXT = 0
    STARTS_LINE = 1
    STARTS_PARAGRAPH = 2
    ENDS_LINE = 3
    BULLET = 4
    NUMBERED = 5
    LETTERED = 6
    NAMED = 7
    """Its number is that of a weakness or a question, as in "W2"."""
    ANSWER = 8
    """It begins with a mark such as "A2:" or "Response:"."""
    BLOCK_QUOTE = 9
    QUOTATION_MARK = 10
    HEADING = 11
    EMPHASIS = 12
    """It begins, or lies in a line that is wholly, in bold or italics."""
    TITLE = 13
    COLON = 14
    """It ends in a colon or a comma, and so leads into what follows."""
    QUESTION = 15
    DISPLAY = 16
    """It is a row of a table, or a formula on a line of its own."""
    REFERENCE = 17
    ARROW = 18
    """It has an arrow, as corrections of typos do."""


@dataclass(frozen=True, slots=True)
class Label:
    """A point's number, such as "W2" or "Question 1". A bare "3." has the part `OTHER`."""

    part: ReviewPart
    number: int


@dataclass(slots=True)
class Layout:
    """Lists with an entry for each sentence of one text."""

    spans: list[tuple[int, int]]
    """Without the bullet, number or other mark at the start."""
    marks: list[int]
    indents: list[int]
    labels: list[tuple[Label, ...]]


_NAME = r"weakness(?:es)?|questions?|cons?|[wq]"
_LEAD = re.compile(
    r"(?:”[:\s]{0,4})?(?P<BLOCK_QUOTE>(?:(?:>|&gt;) {0,3}){1,3})?(?P<HEADING>#{1,6}\s{0,3})?"
    r"(?P<BULLET>(?:[-–—•·●+]{1,2}(?![\d>])|\\-|\*(?=\s)|o(?=\t))\s{0,6})?"
    r"(?P<EMPHASIS>\*{1,3}|_{1,2}|\$?\\textbf\{)?"
    r"(?:[(\[]?(?:"
    r"(?P<ANSWER>(?:(?:our |authors?'? )?(?:response|reply)|answer|ans|[AR])"
    r"(?:[ .]?[WQ]?\d{1,2}(?:\.\d)?\b|(?=[*_\]]{0,3}[:：)])))"
    rf"|(?P<NAMED>(?:{_NAME}|c|comment|concern|point)[ .#-]{{0,2}}\d{{1,2}}(?:\.\d|[a-e])?\b"
    r"|Q(?=[*_]{0,3}[:：)]))"
    r"|(?P<NUMBERED>\d{1,2}(?:\.\d(?=[.):]))?(?=[.):\]/](?!\d)|\*\*| ?- ))"
    r"|(?P<LETTERED>(?:[a-h]|[iv]{1,3})(?=\)|\.\s))"
    r")[.):：\]/ -]{0,3}"
    r"(?(EMPHASIS)(?P<closed>(?:\*{1,3}|_{1,2}|\}\$?)[.:：]?)?))?\s{0,4}",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"\b(?P<name>{_NAME})[ .#(-]{{0,2}}"
    r"(?P<numbers>\d\d?(?: ?(?:[,&/]|and) ?\d\d?\b){0,5})(?!\d)",
    re.IGNORECASE,
)
# What follows a label that is itself part of the sentence, as in "W1 and W2 remain open".
_GOES_ON = re.compile(r",| [a-z&]")
_NUMBER = re.compile(r"\d\d?")
_DISPLAY = re.compile(r"\||\$\$|\\begin|```|[^|]{0,60}\|[^|]{0,40}\|[^|]{0,40}\|")
_REFERENCE = re.compile(r"\[\w{0,3}\d?\]:? ?[A-Z\"“*][^?]{0,400}?(?:\b(?:19|20)\d\d|arXiv|http)")
_PART_HEADING = re.compile(rf"(?:\w+ ){{0,3}}(?P<name>{_NAME})\W*$", re.IGNORECASE)
_MINOR_HEADING = re.compile(
    r"\W{0,4}(?:\w{1,12} ){0,3}?(?:minors?|typos?|nits?|nit-?picks?|small(?:er)? \w+s)\b", re.I
)
_ALL_BOLD = re.compile(r"\*\*([^*]+)\*\*[.:]?")
_RESTATEMENT = re.compile(
    r'[^\w\n"“*]{0,6}(?:\d\d?[.)] )?'
    r'(?P<words>\*\*[^*\n]+\*\*|["“][^"“”\n]{20,}["”](?=\W*\n))[\s.:]*'
)
_IS_QUOTED = re.compile(r'^\**["“״]|\?\W*$')
_BITS = {mark.name: 1 << mark for mark in Mark}
_BITS_OF_GROUPS = [_BITS.get(name, 0) for name in _LEAD.groupindex]
_LAST_CHARACTERS = dict.fromkeys(":：,", _BITS["COLON"]) | {"?": _BITS["QUESTION"]}
_OF_A_WHOLE_LINE = _BITS["BLOCK_QUOTE"] | _BITS["HEADING"] | _BITS["DISPLAY"] | _BITS["REFERENCE"]
_LABEL_REACH = 45
_LONGEST_TITLE, _LONGEST_PLAIN_TITLE = 130, 50


def read_layout(text: str, sentences: Sequence[tuple[int, int]]) -> Layout:
    """Read the marks of each sentence. A mark on a line of its own goes to the next sentence."""
    layout = Layout([], [], [], [])
    previous_end = line_marks = indent = waiting_marks = 0
    waiting_labels: tuple[Label, ...] = ()
    for start, end in sentences:
        breaks = text.count("\n", previous_end, start) if previous_end else 2
        marks, labels = line_marks, waiting_labels
        if breaks or not text[start].isalpha() or text[start + 1 : start + 2] in "123456789":
            if breaks:
                indent = start - text.rfind("\n", 0, start) - 1
                indent += 3 * text.count("\t", start - indent, start)
                marks = _BITS["STARTS_LINE"] | _BITS["STARTS_PARAGRAPH"] * (breaks > 1)
            found, own_labels, start, end = _read_lead(text, start, end, bool(breaks))
            marks, labels = marks | found, own_labels or labels
            if breaks:
                line_marks = found & _OF_A_WHOLE_LINE | _emphasis_of_line(text, end, found)
        previous_end = end
        if start >= end:
            waiting_marks, waiting_labels = waiting_marks | marks, labels
            continue
        marks |= waiting_marks & ~(_OF_A_WHOLE_LINE | _BITS["EMPHASIS"]) | _read_end(
            text, start, end, marks
        )
        waiting_marks, waiting_labels = 0, ()
        layout.spans.append((start, end))
        layout.marks.append(marks if layout.marks else marks | _BITS["STARTS_TEXT"])
        layout.indents.append(indent)
        layout.labels.append(labels)
    return layout


def part_headed(title: str) -> ReviewPart:
    """Tell which part of the review a title such as "Response to the questions" announces."""
    found = _PART_HEADING.match(title.strip("*_#[ "))
    return _part_named(found["name"]) if found else ReviewPart.OTHER


def without_bold_number(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrow a span that is all in bold, such as "**2. Too slow.**", to its words."""
    found = _ALL_BOLD.fullmatch(text, start, end)
    lead = found and _LEAD.match(text, *found.span(1))
    return (
        (lead.end(), found.end(1)) if found and lead and lead.end() < found.end(1) else (start, end)
    )


def past_restatement(text: str, start: int, end: int) -> int:
    """Give the place at which an answer begins, past a line's opening that restates the point."""
    while found := _RESTATEMENT.match(text, text.rfind("\n", 0, start) + 1, end):
        is_within = found.start("words") < start < found.end("words")
        if not start < found.end() < end or not (is_within or _IS_QUOTED.search(found["words"])):
            break
        start = found.end()
    return start


def heads_minor_points(sentence: str) -> bool:
    return _MINOR_HEADING.match(sentence) is not None


def _read_lead(
    text: str, start: int, end: int, starts_line: bool
) -> tuple[int, tuple[Label, ...], int, int]:
    """Give the marks and labels at the start of a sentence, and its span without them."""
    if starts_line and _REFERENCE.match(text, start):
        return _BITS["REFERENCE"], (), start, end
    lead = _LEAD.match(text, start, end)
    assert lead, "every piece of the pattern is optional"
    marks = _BITS["DISPLAY"] if starts_line and _DISPLAY.match(text, start, end) else 0
    labels: tuple[Label, ...] = ()
    if first_number := _NUMBER.search(text, start, min(start + _LABEL_REACH, end)):
        labels = tuple(
            Label(_part_named(found["name"]), int(number))
            for found in _LABEL.finditer(text, start, min(start + _LABEL_REACH, end))
            for number in _NUMBER.findall(found["numbers"])
        )
        if not labels and first_number.start() < lead.end():
            labels = (Label(ReviewPart.OTHER, int(first_number[0])),)
    if lead.end() > start:
        marks |= sum(compress(_BITS_OF_GROUPS, lead.groups()))
        # Emphasis that is still open keeps its opening, or a quotation would show a stray closing.
        is_open = lead["EMPHASIS"] and not lead["closed"] and lead.end() < end
        if is_open:
            start = lead.start("EMPHASIS")
        elif (name := lead["NAMED"] or lead["ANSWER"]) and _GOES_ON.match(
            text, start + lead[0].index(name) + len(name)
        ):
            start += lead[0].index(name)
        else:
            start = lead.end()
    if text[lead.end() : lead.end() + 1] in ('"', "“"):
        marks |= _BITS["QUOTATION_MARK"]
    return marks, labels, start, end


def _emphasis_of_line(text: str, end: int, marks: int) -> int:
    """Tell whether emphasis that opens a line runs on past its first sentence."""
    is_open = marks & _BITS["EMPHASIS"] and text.count("**", text.rfind("\n", 0, end) + 1, end) % 2
    return _BITS["EMPHASIS"] if is_open else 0


def _read_end(text: str, start: int, end: int, marks: int) -> int:
    sentence = text[start:end]
    last = sentence.rstrip('*_"” ')[-1:]
    found = _LAST_CHARACTERS.get(last, 0)
    if "->" in sentence or "→" in sentence or "=>" in sentence:
        found |= _BITS["ARROW"]
    ends_line = text[end : end + 8].lstrip(" \t\r")[:1] in ("\n", "")
    if ends_line:
        found |= _BITS["ENDS_LINE"]
    if marks & _BITS["STARTS_LINE"] and len(sentence) <= _LONGEST_TITLE:
        is_bold = marks & _BITS["EMPHASIS"] and sentence.rstrip(".:").endswith(("*", "_"))
        is_plain = ends_line and len(sentence) <= _LONGEST_PLAIN_TITLE and last not in ".?!"
        if is_bold or is_plain or marks & _BITS["HEADING"]:
            found |= _BITS["TITLE"]
    return found


def _part_named(name: str) -> ReviewPart:
    return ReviewPart.QUESTIONS if name[0] in "Qq" else ReviewPart.WEAKNESSES


Ranges = Integers
"""(ranges, 2): the first sentence of each, and the one after its last."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LATEST_FOLLOW_UPS = 5
_OPENING_WORDS = 4


class SentenceRole(IntEnum):
    """What a sentence sounds like. Most are learnt from where sentences stand in real forums."""

    SUMMARY = 0
    PRAISE = 1
    WEAKNESS = 2
    QUESTION = 3
    OPENS_POINT = 4
    MINOR = 5
    BY_AUTHORS = 6
    COURTESY = 7
    OPENS_ANSWER = 8
    REACTION = 9
    RAISES_RATING = 10
    CLAIM = 11
    CITATION = 12
    FILLS_A_FIELD = 13
    """Such as "None" or "See above"."""
    QUOTED = 14
    """Of the sentences of a point, it is the one that authors quote above their answer."""
    FINDS_FAULT = 15
    """It criticises. Unlike the others, this role is learnt from people's labels."""


class ForumText:
    """The sentences and words of all texts under one submission, numbered in one sequence.

    Its arrays have a row for each sentence, unless they are said to be of words.
    """

    def __init__(self, paper: Paper, lexicon: WordTable) -> None:
        self.paper, self.lexicon = paper, lexicon
        self.texts = {(source, id): first_part(text) for source, id, text in _texts(paper)}
        documents = [Document.of(text) for text in self.texts.values()]
        layouts = [read_layout(document.text, document.sentences) for document in documents]
        counts = [len(layout.spans) for layout in layouts]
        firsts = list(accumulate(counts, initial=0))
        self._sentences = dict(zip(self.texts, map(range, firsts, firsts[1:]), strict=True))
        self._owners = [key for key, own in self._sentences.items() for _ in own]
        self.spans = list(chain.from_iterable(layout.spans for layout in layouts))
        self.indents = list(chain.from_iterable(layout.indents for layout in layouts))
        self.labels = list(chain.from_iterable(layout.labels for layout in layouts))
        bits = np.fromiter(chain.from_iterable(layout.marks for layout in layouts), np.int64)
        self.marks: Mask = (bits[:, None] >> np.arange(len(Mark)) & 1).astype(bool)

        keys = self._gather_words(documents, counts)
        self.review_sentences = sum(
            len(self.sentences(QuoteSource.REVIEW, t.id)) for t in paper.threads
        )
        self._review_words = self._first_words[self.review_sentences]
        self.rows = lexicon.table.find(keys) % len(lexicon.rarity)
        """Of words: their rows in the lexicon."""
        self._hash_words(keys.view(np.uint64))
        self.roles: Floats = np.zeros((len(self.spans), len(SentenceRole)), np.float32)

    @classmethod
    def read(cls, paper: Paper, model: ConcernModel) -> "ForumText":
        forum = cls(paper, model.lexicon)
        forum.roles = forum.chances(model.roles, np.arange(len(forum.spans)), forum.shapes[:, :1])
        return forum

    def sentences(self, source: QuoteSource, id: str) -> range:
        return self._sentences.get((source, id), range(0))

    def sentences_of_comments(self, comments: Sequence[Comment]) -> Integers:
        own = (self.sentences(QuoteSource.COMMENT, comment.id) for comment in comments)
        return np.fromiter(chain.from_iterable(own), np.int64)

    def text(self, sentence: int) -> str:
        start, end = self.spans[sentence]
        return self.texts[self._owners[sentence]][start:end]

    def quote(self, first: int, stop: int) -> Quote:
        return Quote(*self._owners[first], self.spans[first][0], self.spans[stop - 1][1])

    @cached_property
    def shapes(self) -> Floats:
        """The length of each sentence, the mean rarity of its words, and its marks."""
        rarity = sum_rows(self.lexicon.rarity[:, None], self.rows, self.words_of(self._each))
        mean_rarity = rarity[:, 0] / np.maximum(self.lengths, 1)
        return columns(np.log1p(self.lengths), mean_rarity, self.marks)

    def chances(self, scorer: Scorer, sentences: Integers, features: Floats) -> Floats:
        """Apply a scorer to the wording and the features of some sentences."""
        sums = sum_rows(scorer.wording, self.grams, 2 * self.words_of(singly(sentences)))
        wording = sums / np.sqrt(np.maximum(self.lengths[sentences, None], 1), dtype=np.float32)
        chances: Floats = expit(scorer.logits(features) + wording)
        return chances

    def roles_of_ends(self, scorer: Scorer, sentences: Integers) -> Floats:
        """Give the wording's logits for each sentence's first words, its second half, and all.

        "It is clear, but not new" and "It is not new, but clear" have the same words.
        """
        first, stop = self.words_of(singly(sentences)).T
        bounds = (
            (first, np.minimum(first + _OPENING_WORDS, stop)),
            ((first + stop) // 2, stop),
            (first, stop),
        )
        ranges = np.concatenate([np.column_stack(pair) for pair in bounds])
        sums = sum_rows(scorer.wording, self.grams, 2 * ranges) / np.sqrt(1 + np.diff(ranges))
        return columns(*np.split(sums, len(bounds)))

    def words_of(self, ranges: Ranges) -> Integers:
        return self._first_words[ranges]

    def meanings(self, ranges: Ranges) -> Floats:
        """Give a unit vector for each range. Those of kindred passages have a large product."""
        return _units(sum_rows(self._sentence_vectors, self._each[:, 0], ranges))

    def meanings_of_words(self, ranges: Ranges, is_counted: Mask) -> Floats:
        """Give the meanings of ranges within the reviews, by some of the reviews' words alone."""
        bounds = np.append(0, is_counted.cumsum())[self.words_of(ranges)]
        rows = self.rows[: len(is_counted)][is_counted]
        return _units(sum_rows(self.lexicon.vectors, rows, bounds))

    @cached_property
    def is_off_subject(self) -> Mask:
        """Of the reviews' words: whether no summary of the paper has it.

        All points on one paper share its subject. The other words tell what a point says of it.
        """
        sentences, stems = self.review_sentences, self.stems[: self._review_words]
        sums_up = (self.roles[:sentences, SentenceRole.SUMMARY] > 0.5).repeat(
            self.lengths[:sentences]
        )
        is_off_subject: Mask = np.bincount(stems[sums_up], minlength=TERMS)[stems] == 0
        return is_off_subject

    def shared_stems(self, left: Ranges, right: Ranges) -> tuple[Floats, Floats]:
        """Weigh the stems that each pair of ranges shares, and all of each left range."""
        words = self.words_of(left), self.words_of(right)
        return shared_weight(self.stems, self._stem_weights, *words)

    def stem_cosines(self, left: Ranges, right: Ranges) -> Floats:
        shared, totals = self.shared_stems(left, right)
        right_totals = self.shared_stems(right, right[:0])[1]
        cosines: Floats = shared / np.sqrt((totals[:, None] + 1) * (right_totals + 1))
        return cosines

    def copied(self, left: Ranges, right: Ranges) -> Floats:
        """Give the share of each left range's word triples that are in each right range."""
        words = self.words_of(left), self.words_of(right)
        shared, totals = shared_weight(self._triples, self._triple_weights, *words)
        shares: Floats = shared / (totals[:, None] + 1)
        return shares

    @cached_property
    def _each(self) -> Ranges:
        return singly(np.arange(len(self.spans)))

    @cached_property
    def _sentence_vectors(self) -> Floats:
        return sum_rows(self.lexicon.vectors, self.rows, self.words_of(self._each))

    @cached_property
    def _stem_weights(self) -> Floats:
        """Of words. A stem counts for less the more often the reviews use it.

        Comments are not counted, so a new reply changes neither the points nor their order.
        """
        uses = np.bincount(self.stems[: self._review_words], minlength=TERMS)[self.stems]
        weights: Floats = self.lexicon.rarity[self.rows] ** 2 / np.sqrt(1 + uses, dtype=np.float32)
        return weights

    def _gather_words(
        self, documents: Sequence[Document], counts: Sequence[int]
    ) -> NDArray[np.int64]:
        """Give the keys of all words but those of marks such as "W2.", and count them."""
        offsets = np.cumsum([0, *map(len, self.texts.values())])[:-1]
        words = [document.words for document in documents]
        starts = np.concatenate(
            [own.spans[:, 0] + at for own, at in zip(words, offsets, strict=True)]
        )
        spans = np.array(self.spans, np.int64).reshape(-1, 2) + offsets.repeat(counts)[:, None]
        first, stop = starts.searchsorted(spans).T
        self.lengths: Integers = stop - first
        self._first_words: Integers = np.append(0, self.lengths.cumsum())
        skipped = (first - self._first_words[:-1]).repeat(self.lengths)
        keys: NDArray[np.int64] = np.concatenate([own.keys for own in words])
        kept: NDArray[np.int64] = np.arange(len(skipped)) + skipped
        return keys[kept]

    def _hash_words(self, keys: Integers) -> None:
        is_unknown = self.rows == len(self.lexicon.keys)
        self.stems = np.where(is_unknown, _hashed(keys) % TERMS, self.lexicon.stems[self.rows])
        """Of words."""
        place = np.arange(len(keys)) - self._first_words[:-1].repeat(self.lengths)
        # Unknown words all read alike, so that no scorer learns the names of methods. The first
        # word of a sentence pairs with nothing, which marks it as the first.
        known = (keys * ~is_unknown + np.uint64(1)) * _MIXER
        pairs = np.roll(known, 1) * (place > 0) * _MIXER + (known >> np.uint64(7))
        self.grams = np.column_stack([_hashed(known), _hashed(pairs)]).ravel()
        """Two for each word: the hashes of it alone and of it with the word before."""
        triples = (np.roll(keys, 2) * _MIXER + np.roll(keys, 1)) * _MIXER + keys
        self._triples = _hashed(triples) % TERMS
        self._triple_weights = (place > 1).astype(np.float32)


def singly(sentences: Integers) -> Ranges:
    """Make a range of each sentence."""
    return sentences[:, None] + np.arange(2)


def as_ranges(ranges: Sequence[range]) -> Ranges:
    return np.array([(one.start, one.stop) for one in ranges], np.int64).reshape(-1, 2)


def columns(*features: ArrayLike) -> Floats:
    """Set vectors and matrices side by side, as the features of a scorer."""
    arrays = map(np.asarray, features)
    matrices = [array[:, None] if array.ndim == 1 else array for array in arrays]
    return np.concatenate(matrices, axis=1, dtype=np.float32)


def before(rows: Floats) -> Floats:
    """Give each row's predecessor, and zeros for the first."""
    return np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])


def after(rows: Floats) -> Floats:
    return np.concatenate([rows[1:], np.zeros_like(rows[:1])])


def _units(vectors: Floats) -> Floats:
    units: Floats = vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-9)[:, None]
    return units


def _hashed(keys: Integers) -> Integers:
    return (keys * _MIXER >> np.uint64(33)).astype(np.int32)


def _texts(paper: Paper) -> Iterator[tuple[QuoteSource, str, str]]:
    """List all that the model reads, reviews first. Meta-reviews and decisions are not among it."""
    for thread in paper.threads:
        yield QuoteSource.REVIEW, thread.id, thread.review.text
    yield QuoteSource.ABSTRACT, paper.id, paper.submission.abstract
    for thread in paper.threads:
        if thread.review.last_word:
            yield QuoteSource.LAST_WORD, thread.id, thread.review.last_word
        for comment in (*thread.responses, *thread.follow_ups[-_LATEST_FOLLOW_UPS:]):
            yield QuoteSource.COMMENT, comment.id, comment.text
