"""Reads a form's wording: what a question is for, what an option is worth, which end is best."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ..files.cells import NUMBER, plain_words, read_number, to_number

# Every pattern in these lists is meant for text that has been through `plain_words`.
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
    """Compile a pattern for any of these as whole words, in the notation of `wording.toml`."""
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
    """Return the part that names a question: its [tag] or its first sentence."""
    return _parts(wording)[0]


def under_heading(wording: str) -> str:
    """Return the sentence that asks the question if the headline is only a heading, else ""."""
    heading, rest = _parts(wording)
    is_heading = len(heading.split()) <= _WORDS_OF_A_HEADING and not rest.startswith("?")
    return _first_sentence(rest.lstrip(" .:;(-–—"))[0] if is_heading else ""


@lru_cache(maxsize=1024)
def _parts(wording: str) -> tuple[str, str]:
    """Return the headline, and all that follows it."""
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
    """Return a heading for the answers to a question."""
    text = headline(wording)
    if len(text) > _LONGEST_TITLE:
        text = text[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    return text.capitalize() if text.isupper() else text[:1].upper() + text[1:]


@lru_cache(maxsize=1024)
def is_confidential(wording: str) -> bool:
    """Tell whether the wording says that the answer is confidential.

    It errs towards yes, since a lost paragraph costs less than a leaked one.
    """
    name = plain_words(headline(wording))
    if SENSITIVE.search(name) or (_TO_COMMITTEE.search(name) and "author" not in name):
        return True
    return any(map(CONFIDENTIAL.search, _sentences(wording)))


@lru_cache(maxsize=1024)
def hints_at_secrecy(wording: str) -> bool:
    """Tell whether anything in the wording casts doubt on the authors' reading the answer."""
    # A remark in another script, or in letters that English lacks, could say anything.
    is_foreign = any(letter.isalpha() and not letter.isascii() for letter in wording)
    asides = [plain_words(aside) for aside in _TAG.findall(wording, pos=1)]
    is_obscure = _is_short(wording) and not all(map(_HARMLESS_ASIDE.search, asides))
    is_hinted = any(map(_HINT_OF_SECRECY.search, _sentences(wording)))
    return is_foreign or is_obscure or is_hinted or is_confidential(wording)


@lru_cache(maxsize=1024)
def is_for_authors(wording: str) -> bool:
    """Tell whether the wording leaves no doubt that the authors read the answer."""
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
    """Tell whether a question's name speaks of the committee's business. Long small print may."""
    name = plain_words(wording if _is_short(wording) else headline(wording))
    return _COMMITTEE_MATTER.search(name) is not None


def _is_short(wording: str) -> bool:
    return len(wording.split()) <= 2 * _WORDS_OF_A_HEADING


def _sentences(wording: str) -> list[str]:
    """Return the sentences and short asides in plain words, without those about other fields."""
    first, *rest = map(plain_words, re.split(r"(?<=[.?!])\s|\n", wording))
    rest += (plain_words(aside) for aside in _TAG.findall(wording) if aside.count(" ") < 3)
    kept = (first, *(sentence for sentence in rest if not _ELSEWHERE.search(sentence)))
    return [_NOT_CONFIDENTIAL.sub("", sentence) for sentence in kept]


@lru_cache(maxsize=1024)
def is_last_word(wording: str) -> bool:
    """Tell whether the question is answered after the rebuttal, and not for chairs alone."""
    name = plain_words(headline(wording))
    is_other = _LOOKS_AHEAD.search(name) or HOUSEKEEPING.search(name) or is_confidential(wording)
    return _LAST_WORD.search(name) is not None and not is_other


LONGEST_OPTION = 700

_NUMBER_FIRST = re.compile(
    rf"[(\['\"]?(?P<number>{NUMBER})(?:\s*(?:/|out of)\s*\d+)?[)\]]?"
    r"(?:(?:\s*[:=)]|\s+[-–—]|[-–—](?!\s*\d)|[.,]?\s|\.$)\s*(?P<label>.*))?",
    re.DOTALL,
)
_NUMBER_LAST = re.compile(rf"(?P<label>[^\n]*?)\s*[(\[](?P<number>{NUMBER})[)\]]\.?")
# A label's explanation follows one of these: "Weak Accept. I would not mind rejection."
_EXPLANATION = re.compile(r"[.:;(\n]|\s[-–—]\s")


def _value_patterns(name: str) -> tuple[tuple[re.Pattern[str], float], ...]:
    entries = LISTS["values"][name].items()
    return tuple((any_of(pattern), value) for pattern, (value, _example) in entries)


_VERDICTS, _GRADES = _value_patterns("verdicts"), _value_patterns("grades")


class Option(NamedTuple):
    value: float
    label: str


def numbered(answer: str) -> Option | None:
    """Read 6, 3,5, "6: text", "3 good", "(4) Weak Accept", "7/10" and "Very confident (4)"."""
    return _numbered(answer) if len(answer) <= LONGEST_OPTION else None


@lru_cache(maxsize=1024)
def _numbered(answer: str) -> Option | None:
    if (value := read_number(answer)) is not None:
        # A person means "(4)" as 4 and "4-" as a weak 4, but a spreadsheet means -4 by both.
        return None if answer.endswith((")", "-")) else Option(value, "")
    match = _NUMBER_FIRST.fullmatch(answer)
    if not match and answer.endswith((")", "]", ").", "].")):
        match = _NUMBER_LAST.fullmatch(answer)
    if not match:
        return None
    label = (match["label"] or "").strip()
    # "5 or 6" and "5 - 6" are two ratings, not a rating and its label.
    if re.fullmatch(rf"(?:or|to|/)?\s*{NUMBER}", label):
        return None
    return Option(to_number(match["number"]), label)


def short_label(label: str) -> str:
    """Return a label without its explanation, and without a number of its own."""
    if (inner := numbered(label)) and inner.label:
        label = inner.label
    head = _EXPLANATION.split(label.lstrip("(").strip(), maxsplit=1)[0]
    return " ".join(head.split()).rstrip(")")


def verdict(label: str) -> float | None:
    """Return -4 to 4 for words of rejection and acceptance: -1 is a weak reject, 2 an accept."""
    return _value_of(_VERDICTS, label)


def grade(label: str) -> float | None:
    """Return 1 to 5 for words of quality or of certainty."""
    return _value_of(_GRADES, label)


def is_bare_grade(answer: str) -> bool:
    """Tell whether an answer is only a grade, such as "Very good", and no sentence with one."""
    words = plain_words(answer[:LONGEST_OPTION])
    return any(pattern.fullmatch(words) for pattern, _ in _GRADES)


def _value_of(patterns: Sequence[tuple[re.Pattern[str], float]], label: str) -> float | None:
    words = plain_words(short_label(label[:LONGEST_OPTION]))
    return next((value for pattern, value in patterns if pattern.search(words)), None)


# The dash in "6-4" or "6 - 4" makes a range, and only one that follows no number is a minus sign.
_NUMBER = r"[-+−–]?\d{1,3}(?:\.\d)?"
_VALUE = rf"(?<![\w.])(?:{_NUMBER}\s*(?:[-–—]|to|or|\.\.+)\s*)?(?P<number>{_NUMBER})(?!\d|\s*%)"
_WORDS = r"(?P<label>[a-z]+(?: [a-z]+){0,5})"
_LABEL_AFTER = re.compile(
    rf"{_VALUE}\s*(?:[=:()\-–—]|is|being|means|for|as|indicates|denotes)?\s*(?:the |an? )?{_WORDS}"
)
_LABEL_BEFORE = re.compile(rf"{_WORDS}\s*(?:[=:(]| is)\s*{_VALUE}")

Labels = Mapping[float, str]


def direction(labels: Labels, wording: str) -> int:
    """Return 1 if high values are better, -1 if low ones are, and 0 if nothing plainly tells.

    The options' own labels count first, then a statement such as "lower is better", then what the
    wording says of single values.
    """
    words = plain_words(wording)
    stated = bool(HIGHER_IS_BETTER.search(words)) - bool(LOWER_IS_BETTER.search(words))
    return direction_of_verdicts(labels) or _trend(labels, grade) or stated or _of_values(wording)


def direction_of_verdicts(labels: Labels) -> int:
    """Find a scale's direction from only those labels that speak of accepting or rejecting."""
    return _trend(labels, verdict)


def _of_values(wording: str) -> int:
    """Read "1 = poor, 5 = good" and "poor (1), good (5)".

    Either layout can be misread as the other, by one label less. So the fuller reading counts.
    """
    text = re.sub(r"[\"'“”‘’]", "", " ".join(wording.lower().split()))
    readings = [_described_values(pattern, text) for pattern in (_LABEL_AFTER, _LABEL_BEFORE)]
    fullest = max(map(len, readings))
    return _agreed(
        _of_extremes(labels) or direction_of_verdicts(labels) or _trend(labels, grade)
        for labels in readings
        if len(labels) == fullest
    )


def _described_values(pattern: re.Pattern[str], text: str) -> Labels:
    found = ((to_number(match["number"]), match["label"]) for match in pattern.finditer(text))
    return {
        value: label
        for value, label in found
        if _extreme(label) or verdict(label) is not None or grade(label) is not None
    }


def _of_extremes(labels: Labels) -> int:
    """Return the direction from values called the best or the worst. Scales start at 1 or less."""
    return _agreed(_extreme(label) * (1 if value > 1 else -1) for value, label in labels.items())


def _extreme(label: str) -> int:
    """Return 1 for a label that calls its value the best, -1 for the worst, and else 0."""
    if verdict(label) is not None:
        return 0  # "The strongest reject" is not the strongest paper.
    return bool(BEST.search(label)) - bool(WORST.search(label))


def _trend(labels: Labels, worth_of: Callable[[str], float | None]) -> int:
    worths = [worth for value in sorted(labels) if (worth := worth_of(labels[value])) is not None]
    rises = sum((b > a) - (b < a) for a, b in combinations(worths, 2))
    return (rises > 0) - (rises < 0)


def _agreed(directions: Iterable[int]) -> int:
    """Return the direction that all of these give, as far as they give one."""
    told = set(directions) - {0}
    return told.pop() if len(told) == 1 else 0
