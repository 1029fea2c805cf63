"""Cuts a response into replies: what the authors say it is about, and the prose under that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ....core.predictions import ReviewPart
from .cues import is_filler
from .exchange import Rebuttal

_NAME = r"[wq]|weakness(?:es)?|questions?"
_LABEL = re.compile(
    # Most lines have no number near their start, and are ruled out at once.
    r"(?=\D{0,50}+\d)"
    r"[\s>*_#=\[(•\\-]{0,12}(?:(?:response|reply|answer|re|for|on|regarding|about|to|a|r)"
    r"(?: to| for)?[\s:.*(\[-]{0,3}(?:the )?)?"
    rf"(?:(?P<name>{_NAME})[\s.#_-]{{0,2}}\(?|(?:c|a|r|comment|concern|point)[\s.#]{{0,2}}|)"
    r"(?P<number>\d{1,2})(?:[.-]\d|[a-e])?(?![\w%])(?P<close>[\s*_]{0,3}[:：.)\]][\s*_:]{0,4})?",
    re.IGNORECASE,
)
_PART = re.compile(rf"[\W_]{{0,8}}(?:\w{{1,10}} ){{0,3}}(?P<name>{_NAME})[\W_]{{0,6}}$", re.I)
_ANSWER_MARK = re.compile(
    r"[\s>*_#\[(•-]{0,8}(?:a|aw|aq|r|ans|answer|(?:our |authors?'? )?(?:response|reply))"
    r"(?: to)?\s?[wq]?[\d.]{0,4}[*_\])]{0,3}\s?(?:[:：]|(?<=[\d\]*])\.?)[\s*_:]{0,5}",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"[\W\d]{0,6}(?:\*\*|[\"“]|Re\b|Regarding|Concerning|About|As for|With regard)")
_AUTHORS_VOICE = re.compile(r"\b(?:[Ww]e|[Oo]ur|Thanks?|Yes|Please (?:see|refer)|reviewer)\b")
_BULLET = re.compile(r"[-+•>]\s{0,3}|\*\s{1,3}")
_COURTESY = re.compile(
    r"\W{0,4}(?:Dear|Hi|Hello|Best|Sincerely|(?:We |Many )?(?:\w{1,12} |would like to )?"
    r"(?:[Tt]hank|appreciate|are (?:\w{1,9} )?(?:glad|pleased|encouraged|grateful))|"
    r"(?:This|That) is an? (?:\w{1,9} )?\w{1,12} "
    r"(?:question|point|suggestion|observation)\W{0,3}$)"
)
_SUBSTANCE = re.compile(r"\b(?:[Ww]e (?:have|will|added|now)|but|[Hh]owever)\b")
_LONGEST_LABEL = 60
_LINES_OF_A_LABEL = 3
_SENTENCES_KEPT = 4


@dataclass(frozen=True, slots=True)
class Label:
    """Such as "W2", "Question 1" or a bare "3."."""

    part: ReviewPart | None
    number: int


@dataclass(slots=True)
class ResponsePart:
    """Its sentences are rows of a `Rebuttal`."""

    comment: int
    label: Label | None = None
    heading: list[int] = field(default_factory=list)
    """What is quoted or announced. A topic that runs on into the answer is in both lists."""
    paragraphs: list[list[int]] = field(default_factory=list)
    """The first few sentences of each, without thanks and greetings."""


def split_replies(rebuttal: Rebuttal, is_copied: Sequence[bool]) -> list[ResponsePart]:
    """`is_copied` marks the rows that repeat a sentence of the review. Later rows are left out."""
    rows = zip(rebuttal.places.tolist(), rebuttal.is_own.tolist(), is_copied, strict=False)
    splitters = [_Splitter(index, comment.text) for index, comment in enumerate(rebuttal.comments)]
    for row, ((comment, start, end), is_own, copied) in enumerate(rows):
        splitters[comment].add(row, start, end, is_own=is_own, is_copied=copied)
    return [reply for splitter in splitters for reply in splitter.replies if reply.paragraphs]


class _Splitter:
    """Takes the sentences of one comment, in order."""

    def __init__(self, comment: int, text: str) -> None:
        self.replies = [ResponsePart(comment)]
        self._text = text
        self._position = 0
        self._part: ReviewPart | None = None
        self._is_answering = False
        """This line is the authors' own, although it may be marked like a quotation."""

    def add(self, row: int, start: int, end: int, *, is_own: bool, is_copied: bool) -> None:
        sentence, gap = self._text[start:end], self._text[self._position : start]
        starts_line = not self._position or "\n" in gap
        self._position = end
        if not starts_line and is_own and not is_copied and self.replies[-1].paragraphs:
            self._go_on(row, sentence)
            return
        label, is_answer, is_topic = None, False, False
        if starts_line:
            label = self._label(gap, sentence)
            is_answer = _ANSWER_MARK.match(sentence) is not None
            is_topic = not is_answer and _TOPIC.match(sentence) is not None
            is_prose = is_answer or (label is not None and _is_in_own_voice(sentence))
            is_bare = sentence[0] == "#" or (is_answer and _ANSWER_MARK.fullmatch(sentence))
            self._is_answering = is_prose and not is_bare
        is_title = is_topic and (sentence[-1] in ':”"' or self._text.startswith(":", end))
        is_heading = is_copied or is_title or not (is_own or self._is_answering)

        reply = self.replies[-1]
        follows_prose = reply.paragraphs and (is_heading or is_topic or label)
        if follows_prose or (label and reply.label and not is_answer):
            self.replies.append(reply := ResponsePart(reply.comment))
        reply.label = reply.label or label
        if is_heading or (is_topic and not reply.heading):
            reply.heading.append(row)
        if is_heading:
            return
        if starts_line or not reply.paragraphs:
            if not _is_courtesy(sentence):
                reply.paragraphs.append([row])
        else:
            self._go_on(row, sentence)

    def _go_on(self, row: int, sentence: str) -> None:
        paragraph = self.replies[-1].paragraphs[-1]
        if len(paragraph) < _SENTENCES_KEPT and not is_filler(sentence):
            paragraph.append(row)

    def _label(self, gap: str, sentence: str) -> Label | None:
        """A line as short as "Q2" is no sentence, so it lies in the gap between two."""
        label = None
        for line in (*gap.strip().splitlines()[-_LINES_OF_A_LABEL:], sentence):
            if len(line) <= _LONGEST_LABEL and (heading := _PART.match(line)):
                self._part = _part(heading["name"])
            found = _LABEL.match(line, 0, _LONGEST_LABEL)
            if found and (found["name"] or found["close"]):
                part = _part(found["name"]) if found["name"] else self._part
                label = Label(part, int(found["number"]))
        return label


def _is_in_own_voice(sentence: str) -> bool:
    return not sentence.endswith(("?", "**")) and _AUTHORS_VOICE.search(sentence) is not None


def start_of_prose(text: str, start: int, end: int) -> int:
    """Past a bullet, and past a mark such as "A2:"."""
    for pattern in (_BULLET, _ANSWER_MARK, _LABEL):
        mark = pattern.match(text, start, end)
        if mark and mark.end() < end and (pattern is not _LABEL or mark["close"]):
            start = mark.end()
    return start


def _part(name: str) -> ReviewPart:
    return ReviewPart.WEAKNESSES if name[0] in "Ww" else ReviewPart.QUESTIONS


def _is_courtesy(sentence: str) -> bool:
    prose = sentence[start_of_prose(sentence, 0, len(sentence)) :]
    if _COURTESY.match(prose):
        return not _SUBSTANCE.search(prose)
    return is_filler(prose)
