"""Splits a review's text into the fields that EasyChair joins, under headings such as (SUMMARY).

Reviewers write capitals in brackets too, so the headings are learnt from all the texts together.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..files.cells import is_blank, plain_words
from ..forms import wording
from ..forms.wording import is_for_authors

_UNHEADED = "Review"
"""The name of whatever comes before the first heading."""

_CANDIDATE = re.compile(
    r"\((?P<name>[^\W_](?:[^()a-z\n]|\([^()a-z\n]{1,100}\)){2,300})\)"
    # EasyChair's own name for the field ends the public part however it is written.
    r"|\(?(?P<default>(?i:confidential\s+remarks\s+for\s+the\s+program(?:me)?\s+committee))[):]?"
)
_WORD = re.compile(r"[^\W\d_]{4}|\bPC\b")
_LIST_MARK = re.compile(r"[IVX]+|(?:VERY )?(?:MINOR|MAJOR|IMPORTANT|OPTIONAL|TYPOS?|NIT)\W*\d*")
_SHARE_OF_A_FORM_FIELD = 0.25


def split_texts(texts: Sequence[str]) -> list[dict[str, str]]:
    """Split each text at its headings, and return its fields by name."""
    candidates = [list(_candidates(text)) for text in texts]
    counts = Counter(name for found in candidates for name in set(map(_name, found)))
    starts = [match for found in candidates for match in found if _starts_a_line(match)]
    headings = set(map(_name, starts))
    is_run_on = bool(starts) and not any(match.start() for match in starts)

    def is_heading(match: re.Match[str]) -> bool:
        name = _name(match)
        if _starts_a_line(match) or wording.is_confidential(name):
            return True
        is_usual = counts[name] > max(1, _SHARE_OF_A_FORM_FIELD * len(texts))
        return is_run_on and (name in headings or " " in name or is_usual or is_for_authors(name))

    def is_on_the_form(name: str) -> bool:
        is_later = wording.AFTER_REBUTTAL.search(plain_words(name)) is not None
        return counts[name] > 1 or len(texts) == 1 or is_later

    fields = []
    for text, found in zip(texts, candidates, strict=True):
        parts: dict[str, str] = {}
        name, start = _UNHEADED, 0
        for match in filter(is_heading, found):
            following = _name(match)
            # A reviewer's own subheading must not end their confidential remarks.
            is_own = following in parts or not is_on_the_form(following)
            if not is_for_authors(name) and is_for_authors(following) and is_own:
                continue
            parts[name] = f"{parts.get(name, '')}\n{text[start : match.start()]}".strip()
            name, start = following, match.end()
        parts[name] = f"{parts.get(name, '')}\n{text[start:]}".strip()
        fields.append({name: part for name, part in parts.items() if not is_blank(part)})
    return fields


def has_headings(texts: Sequence[str]) -> bool:
    """Tell whether the texts have EasyChair's headings, and so were copied from there."""
    found = [match for text in texts for match in _candidates(text)]
    opening = sum(match.start() == 0 for match in found)
    return 2 * opening > len(texts) or any(
        wording.CONFIDENTIAL.search(plain_words(_name(match))) for match in found
    )


def _candidates(text: str) -> Iterator[re.Match[str]]:
    for match in _CANDIDATE.finditer(text):
        if match["default"] or (
            _WORD.search(match["name"]) and not _LIST_MARK.fullmatch(match["name"])
        ):
            yield match


def _name(match: re.Match[str]) -> str:
    name = " ".join((match["name"] or match["default"]).split()).capitalize()
    return re.sub(r"\bpc\b", "PC", name, flags=re.IGNORECASE)


def _starts_a_line(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 20) : match.start()].rstrip(" \t")
    return before[-1:] in ("", "\n")
