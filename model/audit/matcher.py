"""Reads the rules in `rules/*.toml`, and finds the sentences that they match.

Each file is named after its `Reason`, and its tables are the fields of `Check`.

A phrase is matched against `plain_words`. In it, `violat*` is a word with any ending, `(a|b)` a
choice, `[very]` an optional word, `#` a number, and `~3` a gap of up to three words. One choice is
written `<a|b>`, and holds the phrase's rarest words. A single quick pass looks for those of all
phrases, so a phrase is tried on every sentence that it could match, and on few others.
"""

import re
import tomllib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path

from ahocorasick_rs import AhoCorasick, Implementation
from pydantic import BaseModel, Field

from ...core.audit import AuditFinding, Span, ViolationKind
from ...core.report import Reason
from ..text.sentences import Document

RULES_FOLDER = Path(__file__).with_name("rules")

_TERM = re.compile(r"\{([a-z_]+)\}")


class Rule(BaseModel, frozen=True, extra="forbid"):
    """One way in which a sentence may show a fault."""

    name: str
    phrases: tuple[str, ...] = ()
    patterns: tuple[re.Pattern[str], ...] = ()
    """Regular expressions for the text as it was written. What they match is marked on the page."""
    unless: tuple[str, ...] = ()
    """Phrases that rule a sentence out. They need no key words."""
    breach: ViolationKind | None = None
    is_certain: bool = False
    """A match is a finding. Otherwise it is a candidate, which the classifier judges."""
    matches: tuple[str, ...] = Field(min_length=1)
    """Invented findings, which the rule must match."""
    misses: tuple[str, ...] = Field(min_length=1)
    """Invented sentences that the rule must not match."""
    harmless: tuple[str, ...] = ()
    """Invented sentences that the rule matches, and that the classifier should clear."""


class FlagTexts(BaseModel, frozen=True, extra="forbid"):
    """How a check's findings become a flag. Both texts may be mailed."""

    weight: float
    text: str
    """What the chair reads, with `{reviewer}` in place of the reviewer's name."""
    request: str
    """What the reviewer is asked to do in a revision."""


class Check(BaseModel, frozen=True, extra="forbid"):
    """The rules that find one fault in a review's wording."""

    reason: Reason
    rules: tuple[Rule, ...]
    terms: dict[str, str] = {}
    """Named choices of words, which phrases use as `{name}`.

    The classifier is told which terms a sentence has, so some are there for it alone.
    """
    flag: FlagTexts | None = None
    """None where the flag says more than a fixed text can, and has code in `audit_flags.py`."""


def read_check(path: Path) -> Check:
    """Read one file of rules, and fill in the terms that its phrases name."""
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    terms = {name: _as_choice(options) for name, options in document.get("terms", {}).items()}

    def filled_in(phrase: str) -> str:
        return _TERM.sub(lambda term: filled_in(terms[term[1]]), phrase)

    rules = []
    for name, table in document["rules"].items():
        phrases = {key: list(map(filled_in, table.get(key, ()))) for key in ("phrases", "unless")}
        rules.append(table | phrases | {"name": name})
    filled_terms = {name: filled_in(term) for name, term in terms.items()}
    return Check.model_validate(
        document | {"reason": path.stem, "rules": rules, "terms": filled_terms}
    )


def _as_choice(options: str | list[str]) -> str:
    """Turn "a, b", or a list of the two, into the phrase "(a|b)". A lone option stays as it is."""
    choices = options.split(", ") if isinstance(options, str) else options
    return f"({'|'.join(choices)})" if len(choices) > 1 else choices[0]


@cache
def load_checks() -> tuple[Check, ...]:
    """Return the shipped checks."""
    return tuple(map(read_check, sorted(RULES_FOLDER.glob("*.toml"))))


Hit = tuple[int, int, re.Match[str]]
"""The index of a sentence, the number of a rule, and what the rule matched."""

# Longer stretches are read in pieces, so that no text can make a rule's work grow faster than it.
_LONGEST_SENTENCE = 800
_SPELLED_OUT = {
    "’": "'",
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
    " et al": " citedwork ",
}
_CITATION = re.compile(r"\[[a-z]?\d{1,3}(?:[,-] ?\d{1,3}){0,9}\]")
_SENTENCE_BREAK = "\0"
_LETTERS_AND_DIGITS = bytes(
    byte if chr(byte).isalnum() or chr(byte) == _SENTENCE_BREAK else ord(" ") for byte in range(256)
)
# A quotation may go on in the next sentence.
_QUOTATION = re.compile(r'(?<![\w.,])"[^"]*"?|“[^“”]*”?|``[^`]*\'\'')
_KEY_WORDS = re.compile(r"<([a-z*| ]+)>")


def plain_words(text: str) -> str:
    """Reduce a text to lower-case words and numbers. A citation becomes the word "citedwork"."""
    text = text.lower()
    for short, full in _SPELLED_OUT.items():
        text = text.replace(short, full)
    letters = _CITATION.sub(" citedwork ", text).encode("ascii", "replace")
    return b" ".join(letters.translate(_LETTERS_AND_DIGITS).split()).decode()


@cache
def compile_phrase(phrase: str) -> re.Pattern[str]:
    """Make a pattern that finds the phrase, as whole words. Its group 1 holds the key words."""
    source = phrase.replace("(", "(?:").replace("<", "(").replace(">", ")")
    source = source.replace("*", r"\w*").replace("#", r"\d+")
    source = re.sub(r"\[([^\]]+)\] ", r"(?:(?:\1) )?", source)
    source = re.sub(r"~(\d+) ", r"(?:\\w+ ){0,\1}?", source)
    return re.compile(rf"\b(?:{source})\b")


class Passage:
    """The sentences of a review, or of one of its writer's comments."""

    def __init__(self, text: str, comment_id: str | None = None) -> None:
        self.text, self.comment_id = text, comment_id
        self.spans = [
            (start, min(start + _LONGEST_SENTENCE, end))
            for first, end in Document.of(text).sentences
            for start in range(first, end, _LONGEST_SENTENCE)
        ]
        # One call for the whole text is several times quicker than one for each sentence.
        safe = text.replace(_SENTENCE_BREAK, " ")
        joined = f" {_SENTENCE_BREAK} ".join([safe[start:end] for start, end in self.spans])
        self.words = f" {plain_words(joined)} ".split(_SENTENCE_BREAK)
        """The `plain_words` of each sentence, with a space on either side."""

    def sentence_at(self, offset: int) -> int:
        """Return the index of the sentence around an offset, or else of the one before it."""
        return max(bisect_right(self.spans, offset, key=lambda span: span[0]) - 1, 0)

    def words_around(self, index: int, reach: int = 1) -> str:
        """Return the words of a sentence and of its neighbours."""
        return " ".join("".join(self.words[max(index - reach, 0) : index + reach + 1]).split())


@dataclass
class MatchedSentence:
    """A sentence that one or more rules of a check match."""

    check: Check
    passage: Passage
    index: int
    rules: list[Rule] = field(default_factory=list)
    """In the order of their file."""
    matches: list[re.Match[str]] = field(default_factory=list)
    """Those of phrases, in `words`."""
    mark: Span | None = None

    @property
    def words(self) -> str:
        return self.passage.words[self.index].strip()

    @property
    def text(self) -> str:
        return self.passage.text[slice(*self.passage.spans[self.index])]

    @property
    def is_quoted(self) -> bool:
        """Whether the sentence, or all of the key words that were matched, are somebody else's."""
        own = f" {plain_words(_QUOTATION.sub(' ', self.text))} "
        key_words = (f" {match[1]} " for match in self.matches)
        has_own_key_word = self.mark is not None or any(words in own for words in key_words)
        return self.text.startswith(">") or not has_own_key_word

    def finding(self) -> AuditFinding:
        cuts = (*self.passage.spans[self.index], *(self.mark or ()))
        return AuditFinding(
            kind=self.check.reason.value,
            span=(min(cuts), max(cuts)),
            comment_id=self.passage.comment_id,
            mark=self.mark,
            breach=self.rules[0].breach,
        )


class Matcher:
    """Runs the rules of some checks over a text."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self._rules = [(check, rule) for check in checks for rule in check.rules]
        phrases_by_key_word = defaultdict(list)
        for number, (_, rule) in enumerate(self._rules):
            for phrase in rule.phrases:
                for word in _key_words(phrase):
                    phrases_by_key_word[word].append((number, phrase))
        self._key_words = AhoCorasick(list(phrases_by_key_word), implementation=Implementation.DFA)
        self._phrases_of_key_word = list(phrases_by_key_word.values())
        self._patterns = [
            (number, pattern)
            for number, (_, rule) in enumerate(self._rules)
            for pattern in rule.patterns
        ]

    def find(self, passage: Passage) -> list[MatchedSentence]:
        """Return a candidate for each sentence and check, in the order of the text."""
        found: dict[tuple[int, Reason], MatchedSentence] = {}
        hits = [*self._phrase_hits(passage), *self._pattern_hits(passage)] if passage.spans else []
        for index, number, match in sorted(hits, key=lambda hit: hit[:2]):
            (check, rule), words = self._rules[number], passage.words[index].strip()
            if any(compile_phrase(phrase).search(words) for phrase in rule.unless):
                continue
            candidate = found.setdefault(
                (index, check.reason), MatchedSentence(check, passage, index)
            )
            if rule not in candidate.rules:
                candidate.rules.append(rule)
            if match.re in rule.patterns:
                candidate.mark = candidate.mark or match.span(match.lastindex or 0)
            else:
                candidate.matches.append(match)
        return list(found.values())

    def _phrase_hits(self, passage: Passage) -> Iterator[Hit]:
        ends = list(accumulate(map(len, passage.words)))
        seen = self._key_words.find_matches_as_indexes("".join(passage.words), overlapping=True)
        worth_trying = {
            (bisect_right(ends, start), number, phrase)
            for key_word, start, _ in seen
            for number, phrase in self._phrases_of_key_word[key_word]
        }
        for index, number, phrase in sorted(worth_trying):
            if match := compile_phrase(phrase).search(passage.words[index].strip()):
                yield index, number, match

    def _pattern_hits(self, passage: Passage) -> Iterator[Hit]:
        for number, pattern in self._patterns:
            for match in pattern.finditer(passage.text):
                yield passage.sentence_at(match.start(match.lastindex or 0)), number, match


def _key_words(phrase: str) -> list[str]:
    """Return the strings of which one stands in any sentence that the phrase matches."""
    before, *rest = _KEY_WORDS.split(phrase)
    outside = before + "".join(rest[1:])
    is_optional = before.count("(") > before.count(")") or before.count("[") > before.count("]")
    while (flatter := re.sub(r"\([^()]*\)|\[[^][]*\]", "", outside)) != outside:
        outside = flatter
    if len(rest) != len(("key words", "what follows")) or is_optional or "|" in outside:
        raise ValueError(f"the phrase {phrase!r} needs one <choice> that is part of every match")
    return [f" {words} ".partition("*")[0] for words in rest[0].split("|")]


@cache
def load_matcher() -> Matcher:
    """Return the matcher of the shipped checks."""
    return Matcher(load_checks())
