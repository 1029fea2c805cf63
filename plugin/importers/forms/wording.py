"""What a question's wording says about its purpose. The word lists are in `wording.toml`.

Every pattern here is meant for text that has been through `plain_words`.
"""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

from ..files.cells import plain_words

LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

_LONGEST_TITLE = 60
_WORDS_OF_A_HEADING = 6
_LONGEST_WORDING = 2000
_TAG = re.compile(r"[\[{(]([^\]})]+)[\]})]")
# These say when or whether to answer, so the question's name is in what follows them.
_PREFIX = re.compile(
    r"\W*(\d+[.)]|optional|required|mandatory|confidential|(?:pre|post)\W?rebuttal)"
    r"[\]}):. ]+(?=\w)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \([^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[a-zA-Z\"')])[.?:;](?: |$)| \(")


def any_of(*patterns: str) -> re.Pattern[str]:
    """Matches any of these as whole words. They may use the notation of `wording.toml`."""
    return re.compile(rf"\b(?:{'|'.join(map(_expanded, patterns))})\b")


def _expanded(pattern: str) -> str:
    if " & " in pattern:
        first, second = pattern.split(" & ")
        pattern = rf"(?:{first})\b.*\b(?:{second})|(?:{second})\b.*\b(?:{first})"
    return re.sub(r"<(\w+)>", lambda m: f"(?:{'|'.join(map(_expanded, LISTS[m[1]]))})", pattern)


OVERALL = any_of("<overall>")
VAGUE = any_of("<vague>")
SCORE = any_of("<score>")
AFTER_REBUTTAL = any_of("<after_rebuttal>")
BEFORE_REBUTTAL = any_of("<before_rebuttal>")
MAY_CHANGE = any_of("<may_change>")
LATER_RATING = any_of("<later_rating>")
NO_ANSWER = any_of("<no_answer>")
CONFIDENCE = any_of("<confidence>")
EXPERTISE = any_of("<expertise>")
ASPECT = any_of("<aspect>")
FIT = any_of("<fit>")
HIGHER_IS_BETTER = any_of("<higher_is_better>")
LOWER_IS_BETTER = any_of("<lower_is_better>")
BEST = any_of("<best>")
WORST = any_of("<worst>")
PROSE = any_of("<prose>")
EXPLANATION = any_of("<explanation>")
CLOSED_QUESTION = any_of("<closed_question>")
HOUSEKEEPING = any_of("<housekeeping>")
FLAG = any_of("<flag>")
CONFIDENTIAL = any_of("<confidential>")
SENSITIVE = any_of("<sensitive>")
_TO_AUTHORS = any_of("<to_authors>")
_COMMITTEE_MATTER = any_of("<committee_matter>")
UNADDRESSED = any_of("<unaddressed>")
META_REVIEW = any_of("<meta_review>")
REBUTTAL = any_of("<rebuttal>")
_LAST_WORD = any_of("<last_word>")
_LOOKS_AHEAD = any_of("<looks_ahead>")
_NOT_CONFIDENTIAL = any_of("<not_confidential>")
_TO_COMMITTEE = any_of("<to_committee>")
_ELSEWHERE = any_of("<elsewhere>")
_USUAL_PART = any_of("<usual_part>")
_HARMLESS_ASIDE = any_of("<harmless_aside>")
_HINT_OF_SECRECY = any_of("<hint_of_secrecy>")


def headline(wording: str) -> str:
    """The part that names a question: its [tag] or first sentence, without the small print."""
    return _parts(wording)[0]


def under_heading(wording: str) -> str:
    """The sentence that asks the question, where the headline is only a heading. Else empty."""
    heading, rest = _parts(wording)
    is_heading = len(heading.split()) <= _WORDS_OF_A_HEADING and not rest.startswith("?")
    return _first_sentence(rest.lstrip(" .:;(-–—"))[0] if is_heading else ""


@lru_cache(maxsize=1024)
def _parts(wording: str) -> tuple[str, str]:
    """The headline, and all that follows it."""
    text, stage = " ".join(wording.replace("_", " ").split())[:_LONGEST_WORDING], ""
    if prefix := _PREFIX.match(text):
        text = text[prefix.end() :]
        stage = f"{prefix[1]} " if prefix[1].lower().endswith(("rebuttal", "confidential")) else ""
    tag = _TAG.match(text)
    name, rest = (tag[1].strip(), text[tag.end() :]) if tag else _first_sentence(text)
    return stage + name, rest


def _first_sentence(text: str) -> tuple[str, str]:
    text = _ASIDE.sub("", text)
    end = _SENTENCE_END.search(text)
    return (text[: end.start()], text[end.start() :]) if end else (text, "")


def title(wording: str) -> str:
    """A heading for the answers to a question."""
    text = headline(wording)
    if len(text) > _LONGEST_TITLE:
        text = text[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    return text.capitalize() if text.isupper() else text[:1].upper() + text[1:]


@lru_cache(maxsize=1024)
def is_confidential(wording: str) -> bool:
    """Errs towards yes: a lost paragraph costs less than a leaked one."""
    name = plain_words(headline(wording))
    if SENSITIVE.search(name) or (_TO_COMMITTEE.search(name) and "author" not in name):
        return True
    return any(map(CONFIDENTIAL.search, _sentences(wording)))


@lru_cache(maxsize=1024)
def hints_at_secrecy(wording: str) -> bool:
    """Whether anything in the wording casts doubt on the authors' reading the answer."""
    # A remark in another script, or in letters that English lacks, could say anything.
    is_foreign = any(letter.isalpha() and not letter.isascii() for letter in wording)
    asides = [plain_words(aside) for aside in _TAG.findall(wording, pos=1)]
    is_obscure = _is_short(wording) and not all(map(_HARMLESS_ASIDE.search, asides))
    is_hinted = any(map(_HINT_OF_SECRECY.search, _sentences(wording)))
    return is_foreign or is_obscure or is_hinted or is_confidential(wording)


@lru_cache(maxsize=1024)
def is_for_authors(wording: str) -> bool:
    """Whether the wording leaves no doubt that the authors read the answer."""
    if hints_at_secrecy(wording):
        return False
    name, asked = (plain_words(part) for part in (headline(wording), under_heading(wording)))
    is_usual = _USUAL_PART.search(name) or (
        _USUAL_PART.search(asked) and not _COMMITTEE_MATTER.search(asked)
    )
    return bool((is_usual and not names_committee(wording)) or is_addressed_to_authors(wording))


def is_addressed_to_authors(wording: str) -> bool:
    return any(map(_TO_AUTHORS.search, _sentences(wording)))


def names_committee(wording: str) -> bool:
    """Whether a question's name speaks of the committee's business. Long small print may."""
    name = plain_words(wording if _is_short(wording) else headline(wording))
    return _COMMITTEE_MATTER.search(name) is not None


def _is_short(wording: str) -> bool:
    return len(wording.split()) <= 2 * _WORDS_OF_A_HEADING


def _sentences(wording: str) -> list[str]:
    """Its sentences and short asides in plain words, without those about other fields."""
    first, *rest = map(plain_words, re.split(r"(?<=[.?!])\s|\n", wording))
    rest += (plain_words(aside) for aside in _TAG.findall(wording) if aside.count(" ") < 3)
    kept = (first, *(sentence for sentence in rest if not _ELSEWHERE.search(sentence)))
    return [_NOT_CONFIDENTIAL.sub("", sentence) for sentence in kept]


@lru_cache(maxsize=1024)
def is_last_word(wording: str) -> bool:
    """Whether prose under this wording is written after the rebuttal, and not for chairs alone."""
    name = plain_words(headline(wording))
    is_other = _LOOKS_AHEAD.search(name) or HOUSEKEEPING.search(name) or is_confidential(wording)
    return _LAST_WORD.search(name) is not None and not is_other
