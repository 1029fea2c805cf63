"""Finds the few sentences that are worth a check's time, and matches phrases in them.

One quick pass looks for the `Cues` of all checks. Only the sentences that hold one are cut
out, reduced to plain words, and matched against the check's phrases.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from string import ascii_letters

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ...core.audit import AuditCheck, AuditFinding
from ...core.records import Submission
from ..text.patterns import LazyPattern
from ..text.sentences import split_sentences

# Longer stretches are read in pieces, so that no text can make a rule's work grow faster than it.
_LONGEST_SENTENCE = 800
_LONGEST_ABSTRACT = 3000
_PARAGRAPH_BREAK = re.compile(r"\n\r?\n")
_LOWER_CASE_OR_SPACE = bytes(
    ord(chr(byte).lower() if chr(byte) in ascii_letters else " ") for byte in range(256)
)
_SPELLED_OUT = {
    "cannot": "can not",
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "i'm": "i am",
    "i've": "i have",
    "i'll": "i will",
    "i'd": "i would",
    "you'd": "you would",
    "'": "",
    "->": " to ",
    "→": " to ",
}
_CITATION = re.compile(r"\[[a-z]?\d{1,3}(?:[,-] ?\d{1,3}){0,9}\]|\bet\.? al\b")
# A quotation may go on past the end of the sentence.
_QUOTATION = re.compile(r'["“][^"“”]*["”]?')
_MINUS = re.compile(r"[-−–](?<=[a-z] .)(?=\d)")
_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)?")


def plain_words(text: str) -> str:
    """Lower-case words and numbers, one space apart. Any citation becomes the word "citedwork"."""
    text = text.lower().replace("’", "'").replace("‘", "'")
    for short, full in _SPELLED_OUT.items():
        text = text.replace(short, full)
    if "[" in text or " al" in text:
        text = _CITATION.sub(" citedwork ", text)
    text = _MINUS.sub("minus ", text)
    return " ".join(_WORD.findall(text))


def any_of(options: str) -> str:
    """A part of a phrase, from options that are separated by commas."""
    return f"({'|'.join(' '.join(option.split()) for option in options.split(','))})"


def phrase(*wordings: str) -> LazyPattern:
    """A pattern that finds any of the wordings, as whole words, in `plain_words`.

    `violat*` is a word with any ending, `(a|b)` a choice, `[very]` an optional word, `#` a number
    and `~3` a gap of up to three words. Since every gap has a limit, matching takes linear time.
    """
    source = re.sub(r"\((?!\?)", "(?:", "|".join(wordings))
    source = source.replace("*", r"\w*").replace("#", r"\d+(?:\.\d+)?")
    source = re.sub(r"\[([^\]]+)\] ", r"(?:(?:\1) )?", source)
    source = re.sub(r"~(\d+) ", r"(?:\\S+ ){0,\1}?", source)
    return LazyPattern(rf"(?<!\S)(?:{source})(?!\S)")


class Cues:
    """Beginnings of words or of runs of words, in lower case and separated by commas.

    One that ends in a full stop must end there: "to exist." does not find "to existing".
    """

    def __init__(self, *lists: str) -> None:
        self.stems = ",".join(lists)
        # As they stand in `_letters`, where each begins with the space before its word.
        spaced = (f" {' '.join(stem.split())}".replace(".", " ") for stem in self.stems.split(","))
        self.spellings = frozenset(map(str.encode, spaced))
        self._listed = list(self.spellings)

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        return BytesAhoCorasick(self._listed, implementation=Implementation.DFA)

    def found_in(self, text: str) -> list[tuple[int, bytes]]:
        """The offset and the spelling of each, in order. One may begin inside another."""
        found = self._automaton.find_matches_as_indexes(_letters(text), overlapping=True)
        return sorted([(start, self._listed[index]) for index, start, _ in found])

    def occur_in(self, text: str) -> bool:
        return self.occur_among(_letters(text))

    def occur_among(self, letters: bytes) -> bool:
        return bool(self._automaton.find_matches_as_indexes(letters))


def is_about(submission: Submission, subject: Cues) -> bool:
    """Whether the title or the abstract touches on a subject."""
    return subject.occur_in(
        f"{submission.title[:_LONGEST_ABSTRACT]} {submission.abstract[:_LONGEST_ABSTRACT]}"
    )


def _letters(text: str) -> bytes:
    """The text in lower case between two spaces, with a space for each character but a to z."""
    return b" %b " % text.encode("ascii", "replace").translate(_LOWER_CASE_OR_SPACE)


@dataclass
class Sentence:
    span: tuple[int, int]
    text: str
    comment_id: str | None

    @cached_property
    def words(self) -> str:
        return plain_words(self.text)

    @cached_property
    def own_words(self) -> str:
        """The words that are not quoted from somebody else."""
        if self.text.startswith(">"):
            return ""
        unquoted, quotations = _QUOTATION.subn(" ", self.text)
        return plain_words(unquoted) if quotations else self.words

    @cached_property
    def _letters(self) -> bytes:
        return _letters(self.text)

    def has(self, cues: Cues) -> bool:
        return cues.occur_among(self._letters)

    def says(self, pattern: LazyPattern) -> bool:
        return pattern.search(self.words) is not None

    def finding(self, kind: AuditCheck) -> AuditFinding:
        return AuditFinding(kind=kind, span=self.span, comment_id=self.comment_id)


class Passage:
    """A review's text or a comment's, of which a paragraph is split only when it is asked for."""

    def __init__(self, text: str, all_cues: Cues, comment_id: str | None = None) -> None:
        """`all_cues` holds those of every check, so that one pass over the text serves them all."""
        self.text = text
        self.comment_id = comment_id
        self._paragraphs: dict[int, list[Sentence]] = {}
        self._cues = all_cues.found_in(text)

    def sentences(self) -> Iterator[Sentence]:
        for index in range(len(self._bounds) - 1):
            yield from self._paragraph(index)

    def has(self, cues: Cues) -> bool:
        return any(spelling in cues.spellings for _, spelling in self._cues)

    def sentences_with(self, cues: Cues) -> Iterator[Sentence]:
        end = 0
        for offset, spelling in self._cues:
            if offset >= end and spelling in cues.spellings:
                sentence = self.sentence_at(offset)
                end = sentence.span[1]
                yield sentence

    def sentence_at(self, offset: int) -> Sentence:
        """The sentence around an offset. Between sentences, the nearest one before it."""
        sentences = self._paragraph(bisect_right(self._bounds, offset) - 1)
        index = bisect_right(sentences, offset, key=lambda sentence: sentence.span[0])
        return sentences[index - 1] if index else Sentence((offset, offset), "", self.comment_id)

    @cached_property
    def _bounds(self) -> list[int]:
        return [0, *(gap.end() for gap in _PARAGRAPH_BREAK.finditer(self.text)), len(self.text)]

    def _paragraph(self, index: int) -> list[Sentence]:
        if index not in self._paragraphs:
            origin = self._bounds[index]
            spans = (
                (origin + start, origin + min(start + _LONGEST_SENTENCE, end))
                for first, end in split_sentences(self.text[origin : self._bounds[index + 1]])
                for start in range(first, end, _LONGEST_SENTENCE)
            )
            self._paragraphs[index] = [
                Sentence((start, end), self.text[start:end], self.comment_id)
                for start, end in spans
            ]
        return self._paragraphs[index]
