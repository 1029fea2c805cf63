"""Splits a text into sentences and words, once for all models. Start at `Document`.

It also finds the parts of a review, the quotations in a response, and how much of an over-long text
the models read.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, compress, groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...core import venue
from ...core.predictions import ReviewPart
from ...core.records import SECTION_BREAK, Comment, Review
from ...core.venue import Thread, Venue

if TYPE_CHECKING:
    from ..kernels.words import FoundWords

Span = tuple[int, int]
"""The start and end of a stretch of text."""

# There is room for all the texts of one batch of submissions.
_DOCUMENTS_KEPT, _LONGEST_KEPT = 2048, 20_000


@dataclass(frozen=True, eq=False)
class Document:
    """A text with its sentences and words, which are found when they are first asked for."""

    text: str

    @staticmethod
    def of(text: str) -> "Document":
        """Return the text's document. Models that read the same text in turn get the same one."""
        return recent_documents(text) if len(text) <= _LONGEST_KEPT else Document(text)

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        """The sentences, without surrounding space. Lines without letters or digits are skipped."""
        spans, start = [], 0
        for end in _sentence_ends(self.text):
            rest = self.text[start:end].lstrip()
            if rest and (rest[0].isalnum() or _LETTER_OR_DIGIT.search(rest)):
                first = end - len(rest)
                spans.append((first, first + len(rest.rstrip())))
            start = end
        return tuple(spans)

    @cached_property
    def words(self) -> "FoundWords":
        """The span and the hash of each word, and the number of words in each sentence."""
        from ..kernels.words import find_words

        return find_words(self.text, self.sentences)

    def sentence_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.sentences]


recent_documents = lru_cache(_DOCUMENTS_KEPT)(Document)


def split_sentences(text: str) -> list[Span]:
    """Return the start and end of each sentence."""
    return list(Document.of(text).sentences)


# Reviews are half prose and half lists, so a line break ends a sentence unless the line was only
# wrapped. No pattern here looks further than a few characters, which keeps the time linear.

_ABBREVIATIONS = (
    "e.g eg i.e ie al cf vs viz resp approx w.r.t w.rt wr.t wrt i.i.d s.t a.k.a incl esp "  # noqa: SIM905
    "fig figs eq eqs eqn eqns sec secs sect tab thm lem prop def alg algo app ref refs p pp pg "
    "vol proc dr prof".split()
)
# A look-behind has one width, so there is one for each length of abbreviation.
_AFTER_NO_ABBREVIATION = "".join(
    rf"(?<!\b(?i:{'|'.join(map(re.escape, alike))})\.)"
    for _, alike in groupby(sorted(_ABBREVIATIONS, key=len), len)
)
_AFTER_NO_INITIAL = r"(?<!(?<!\S)[A-Z]\.)"
# A pattern that begins with one set of characters is found about twice as quickly.
_BOUNDARY = re.compile(
    rf"""[.!?。！？\n](?:(?<![.!?])|(?=["'”’)\]*]{{0,3}}\s){_AFTER_NO_ABBREVIATION}"""
    rf"""{_AFTER_NO_INITIAL}["'”’)\]*]{{0,3}})"""
)
_BOUNDARY_MARKS = ".!?。！？\n"
_LIST_MARK = re.compile(r"[\s*#(\[-]*[A-Za-z]?\d{0,2}(?:\.\d{1,2})?")
_LONGEST_LIST_MARK = 10
_GOES_ON = re.compile(r"[ \t]{0,8}[a-z](?![.)]\s)")
_ENDS_MID_SENTENCE = re.compile(r"[\w,][ \t\r]{0,3}\Z")
_SHORTEST_WRAPPED_LINE = 40
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def most_sentences(text: str) -> int:
    """Return an upper bound on the number of sentences. It is far quicker than splitting."""
    return 1 + sum(map(text.count, _BOUNDARY_MARKS))


def _sentence_ends(text: str) -> list[int]:
    """Find where sentences end. The dot of a list mark and a wrapped line's break end none."""
    ends, start = [], 0
    for mark, end in map(re.Match.span, _BOUNDARY.finditer(text)):
        if mark - start <= _LONGEST_LIST_MARK:
            if text[mark] == "." and _LIST_MARK.fullmatch(text, start, mark):
                continue
        elif (
            text[mark] == "\n"
            and mark - start >= _SHORTEST_WRAPPED_LINE
            and _is_wrapped_line(text, mark)
        ):
            continue
        ends.append(end)
        start = end
    return [*ends, len(text)]


def _is_wrapped_line(text: str, line_break: int) -> bool:
    return bool(
        _GOES_ON.match(text, line_break + 1)
        and _ENDS_MID_SENTENCE.search(text, line_break - 4, line_break)
    )


Start = tuple[int, ReviewPart]
"""Where in the text a part begins."""

_STRENGTHS = (
    r"strengths?|pros?|positives?|merits|advantages|(?:strong|positive|good) (?:points?|aspects?)"
    r"|(?:reasons?|arguments?|points?) (?:to|for) accept\w{0,4}|points in favou?r"
)
_WEAKNESSES = (
    r"weakness(?:es)?|cons?|negatives?|concerns?|shortcomings|drawbacks|disadvantages|criticisms?"
    r"|(?:weak|negative) (?:points?|aspects?)|(?:areas?|opportunities) (?:for|of) improvement"
    r"|(?:reasons?|arguments?|points?) (?:to|for) reject\w{0,4}|points against"
)
_SUMMARY = r"summary|summari[sz]e|synopsis|overview|what is th(?:e|is) paper about"
# These sum up the reviewer's opinion, and not the paper.
_VERDICT = r"summary of (?:the |your |my )?(?:review|recommendation)|(?:review|overall) summary"
_REST = (
    r"comments?|remarks?|feedback|suggestions?|typos?|minor|details|overall|conclusions?|review"
    r"|recommendation|assessment|evaluation(?=[*_ ]{0,4}$)|decision|justification|references?"
)
_BOTH = rf"(?:{_STRENGTHS})\b.{{0,40}}?\b(?:{_WEAKNESSES}|weak|limitations)"
_MEANINGS = (
    rf"(?P<OTHER>{_VERDICT}|{_BOTH}|strong and weak|{_REST})"
    rf"|(?P<STRENGTHS>{_STRENGTHS})|(?P<WEAKNESSES>{_WEAKNESSES})|(?P<QUESTIONS>questions?)"
    rf"|(?P<SUMMARY>{_SUMMARY})"
)
_IN_A_NAME = re.compile(rf"\b(?:summary of (?=strengths|weaknesses))?(?:{_MEANINGS})\b", re.I)
_LONGEST_NAME = 300
_HEADING = re.compile(
    r"[\W\d_]{0,10}(?:(?:the|my|main|major|minor|key|paper|brief|other|some|general|specific"
    r"|detailed|additional|potential|summary of(?= strengths| weaknesses)) ){0,2}"
    rf"(?:{_MEANINGS})(?: ?[/&,(][\w ()/&,]{{1,30}}| (?:of|for|to|and) [\w ]{{1,30}})?"
    r"[*_ \]]{0,4}(?::|\W{0,8}$)",
    re.I,
)
_LONGEST_HEADING = 60
_NUMBERED = re.compile(r"\W{0,6}(?:(?P<STRENGTHS>S)|(?P<WEAKNESSES>W)|(?P<QUESTIONS>Q))\d{1,2}\b")
_PARAGRAPH_END = re.compile(r"[.!?]\s{0,3}\n")


@dataclass(frozen=True, slots=True, order=True)
class FormText:
    """A review's text, and which part of the review each field of its form holds."""

    text: str
    fields: tuple[Start, ...] = ()

    @classmethod
    def of(cls, review: Review) -> "FormText":
        fields, start = [], 0
        for section in review.sections:
            fields.append((start, part_named(section.name)))
            start += len(section.text) + len(SECTION_BREAK)
        if len(fields) == 1:
            # A lone field holds the whole review, whatever it is called.
            return cls(review.text)
        return cls(review.text, tuple(fields))

    def __str__(self) -> str:
        """Return all that a prediction depends on. The cache makes its key from this."""
        return "".join(f"\0{start} {part.value}\0" for start, part in self.fields) + self.text

    def parts_of(self, sentences: Sequence[tuple[int, int]]) -> NDArray[np.uint8]:
        """Return each sentence's `ReviewPart`, going by its field or else by the headings."""
        firsts = np.array([start for start, _ in sentences], dtype=np.int64)
        fields = self.fields or ((0, ReviewPart.OTHER),)
        bounds = [*np.searchsorted(firsts, [start for start, _ in fields]).tolist(), len(firsts)]
        parts = np.zeros(len(firsts), dtype=np.uint8)
        for (_, part), first, end in zip(fields, bounds, bounds[1:], strict=False):
            parts[first:end] = part
            if part is ReviewPart.OTHER:
                for offset, headed in _under_headings(self.text, sentences[first:end]):
                    parts[first + offset : end] = headed
        return parts


@lru_cache(maxsize=1024)
def part_named(name: str) -> ReviewPart:
    """Tell which part a field holds, by the first telling word of its name.

    A field for both strengths and weaknesses is `OTHER`.
    """
    found = _IN_A_NAME.search(name[:_LONGEST_NAME].replace("_", " "))
    return ReviewPart[found.lastgroup] if found and found.lastgroup else ReviewPart.OTHER


def _under_headings(text: str, sentences: Sequence[tuple[int, int]]) -> Iterator[Start]:
    """Yield the index of each sentence that begins a part, with that part."""
    part, begun, has_judged = ReviewPart.OTHER, 0, False
    for index, (start, end) in enumerate(sentences):
        found = _NUMBERED.match(text, start, end)
        # Most sentences are ruled out here, which is far quicker than trying the pattern.
        if end - start <= _LONGEST_HEADING or ":" in text[start : start + _LONGEST_HEADING]:
            found = found or _HEADING.match(text, start, end)
        if found and found.lastgroup:
            part, begun = ReviewPart[found.lastgroup], index
            # After the strengths or the weaknesses, "Summary" introduces the verdict.
            if part is ReviewPart.SUMMARY and has_judged:
                part = ReviewPart.OTHER
            has_judged |= part in (ReviewPart.STRENGTHS, ReviewPart.WEAKNESSES)
            yield index, part
    if part is ReviewPart.SUMMARY:
        # With no heading to end it, a summary is taken to be one paragraph.
        for index in range(begun, len(sentences) - 1):
            if _PARAGRAPH_END.match(text, sentences[index][1] - 1):
                yield index + 1, ReviewPart.OTHER
                return


def first_part(text: str) -> str:
    """Cut an over-long text to what the models read. `core/venue.py` sets the limits.

    Only the end is cut off, so a span in the result is the same span in the whole text.
    """
    text = text[: venue.CHARACTERS_OF_A_TEXT]
    if most_sentences(text) > venue.SENTENCES_OF_A_TEXT:
        spans = split_sentences(text)
        if len(spans) > venue.SENTENCES_OF_A_TEXT:
            return text[: spans[venue.SENTENCES_OF_A_TEXT - 1][1]]
    return text


def is_read_whole(text: str) -> bool:
    return len(first_part(text)) == len(text)


def first_responses(responses: Sequence[Comment]) -> tuple[Comment, ...]:
    """Cut the responses to one review down to what the models read.

    Each comment is cut the same way in every thread that it answers, because those threads share
    its prediction.
    """
    cut = [_cut_comment(comment) for comment in responses[: venue.RESPONSES_TO_A_REVIEW]]
    totals = accumulate(len(comment.text) for comment in cut)
    return tuple(cut[: sum(total <= venue.CHARACTERS_OF_RESPONSES for total in totals)])


def are_read_whole(responses: Sequence[Comment]) -> bool:
    return first_responses(responses) == tuple(responses)


def as_read(venue: Venue) -> Venue:
    """Return the venue with its texts cut to what the models read. Pages show the original."""
    papers = (replace(p, threads=tuple(map(_cut_thread, p.threads))) for p in venue.papers)
    return replace(venue, papers=tuple(papers))


def _cut_thread(thread: Thread) -> Thread:
    responses, direct = first_responses(thread.responses), len(thread.direct_responses)
    return replace(
        thread,
        review=_cut_review(thread.review),
        earlier=thread.earlier and _cut_review(thread.earlier),
        direct_responses=responses[:direct],
        general_responses=responses[direct:],
    )


def _cut_comment(comment: Comment) -> Comment:
    text = first_part(comment.text)
    return comment if len(text) == len(comment.text) else replace(comment, text=text)


def _cut_review(review: Review) -> Review:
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


_LABEL_LENGTH = 40
_SHORTEST_SENTENCE = 3
_PROSE_SHARE = 0.6
_ALL_QUOTED = 0.9
# No pattern can match beyond its line or the next delimiter, which keeps the time linear.
_DISPLAY = re.compile(r"```[^`]*```|\$\$[^$]*\$\$")
_REFERENCE = re.compile(r"(?m)^\[\w{0,3}\d\]:? (?=[A-Z\"“].{0,300}\b(?:19|20)\d\d\b).{0,400}$")
_INLINE_FORMULA = re.compile(r"\$[^$]*\$|https?://\S+|\\[a-zA-Z]+")
_TABLE_ROW = re.compile(r"^ {0,8}\||\s\|\s[^|]{0,60}\s\|\s|\s&\s[^&]{0,60}\s&\s")
_LEAD = r"[\s>*_#=\[(-]{0,12}(?:\d{1,2}[.)]\s{0,2}[*_]{0,3})?"
_NUMBER = r"\s?#?[\d.-]{0,5}[a-z]?[*_\])]{0,3}\s?[:.)\]]"
_ANSWER = re.compile(rf"{_LEAD}(?:a|ans|answer|response|reply|our response){_NUMBER}", re.I)
_QUESTION = re.compile(
    rf"{_LEAD}(?:[qw]|c(?=\d)|question|weakness|concern|comment|reviewer|re){_NUMBER}", re.I
)
_WRAPPED = re.compile(
    r"""[\s>•+-]{0,6}(?:\(?\w{1,3}[.):]\s{0,2})?(?:(\*\*|__|\*|_)(?:(?!\1).)++\1|["“][^"“”]+["”])"""
    r"[\s.:?]{0,4}"
)
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha() and byte != ord(" "))


def split_response(text: str) -> tuple[list[Span], list[Span]]:
    """Split a response into the authors' own sentences, and its quotations and headings.

    Formulas, tables, code and references are in neither list.
    """
    # Blanks of the same length keep every offset.
    if "$$" in text or "```" in text:
        text = _DISPLAY.sub(_blanks, text)
    if "\n[" in text or text.startswith("["):
        text = _REFERENCE.sub(_blanks, text)
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    quoted = [line != "" and _is_quoted(line) for line in lines]
    # Some authors put their answers behind the marks too, and then the marks tell nothing.
    if sum(map(len, compress(lines, quoted))) > _ALL_QUOTED * sum(map(len, lines)):
        quoted = [False] * len(lines)
    own: list[Span] = []
    quotations: list[Span] = []
    answered_line = -1
    for start, end in split_sentences(text):
        line = bisect_right(starts, start) - 1
        sentence = text[start:end]
        if quoted[line] and _ANSWER.match(sentence, 0, _LABEL_LENGTH):
            answered_line = line
        if quoted[line] and line != answered_line:
            quotations.append((start, end))
        elif _is_prose(sentence):
            own.append((start, end))
    return own, quotations


def _blanks(match: re.Match[str]) -> str:
    return "\n" * len(match[0])


def _is_quoted(line: str) -> bool:
    line = line.strip()
    return bool(line) and bool(
        line[0] in ">#" or _QUESTION.match(line, 0, _LABEL_LENGTH) or _WRAPPED.fullmatch(line)
    )


def _is_prose(sentence: str) -> bool:
    if ("|" in sentence or "&" in sentence) and _TABLE_ROW.search(sentence):
        return False
    has_formula = "$" in sentence or "\\" in sentence or "://" in sentence
    plain = _INLINE_FORMULA.sub("", sentence) if has_formula else sentence
    words = plain.encode(errors="replace").translate(None, _NOT_LETTERS)
    letters = len(words) - words.count(b" ")
    visible = len(sentence) - sentence.count(" ")
    # A script without spaces has few words, yet is prose.
    has_words = len(words.split(None, _SHORTEST_SENTENCE - 1)) >= _SHORTEST_SENTENCE
    is_long_enough = has_words or letters > len(plain)
    return is_long_enough and letters >= _PROSE_SHARE * visible
