"""Finds a rebuttal's text in a PDF, and splits a rebuttal into each reviewer's part."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ....core.records import SECTION_BREAK
from ..files import sources
from ..files.cells import plain_words
from ..files.sources import Source, clean

_MARKUP = r"[ \t#*=_>\-–—•\[(<@]{0,40}(?:\\(?:textbf|section|subsection|paragraph)\*?\{)?"
_LEAD_IN = (
    r"(?:(?:\w+ )?(?:responses?|reply|replies|answers?|rebuttal|comments?) )?"
    r"(?:to|for|from|of|dear|re:?|regarding) (?:the )?@?"
)
_REVIEWER = r"(?:anon ?)?(?:reviewers?|referees?|review|rev\.?|r)[ _]?(?:#|no\.?)? ?"
_NUMBERS = rf"\d{{1,2}}(?: ?(?:,|&|/|\+|,? and) ?(?:{_REVIEWER}|#)?\d{{1,2}}){{0,9}}(?!\d)"
# After the numbers, a heading has its line's end, a separator, or a point's number as in "R1.2".
_END = r"(?=[ *_=#-]{0,40}$|[*_ ]{0,4}[:\])}>]|\*\*| ?[-–—(]|\.(?:\s|$)|[., ] ?[QWCA]\d|\.\d)"
_HEADING = re.compile(
    rf"(?:^|(?<=[.!?] )(?={_REVIEWER}\d{{1,2}}:)){_MARKUP}(?:\d[.)] )?(?P<lead>{_LEAD_IN})?"
    rf"(?P<word>{_REVIEWER})(?P<numbers>{_NUMBERS})(?:{_END}|(?(lead)(?=[,'’])|(?!)))",
    re.IGNORECASE | re.MULTILINE,
)
_THANKS = re.compile(
    rf"^(?P<lead>(?:we )?(?:\w+ ){{0,3}}thanks?(?: you,?| to)? (?:the )?)"
    rf"(?P<word>{_REVIEWER})(?P<numbers>{_NUMBERS})",
    re.IGNORECASE | re.MULTILINE,
)
_TO_ALL = re.compile(
    rf"^{_MARKUP}(?:(?:{_LEAD_IN})?(?:all(?: the)? reviewers|meta-?reviewers?|area chairs?)|to all"
    r"|(?:general|common|shared|final|closing)(?: (?:response|comment|concern|remark|point)s?)?)"
    r"[ *_=#-]{0,40}(?:[:,\])}]|$)",
    re.IGNORECASE | re.MULTILINE,
)
# "General comments" this soon after a reviewer's heading is a subheading for that reviewer.
_SUBHEADING_REACH = 60


class _Heading(NamedTuple):
    start: int
    end: int
    reviewers: frozenset[int]
    """Empty for a heading that addresses them all."""


def split_by_reviewer(*texts: str) -> dict[int | None, str]:
    """Split a rebuttal into each reviewer's part, by number. The part for all is under None."""
    parts: dict[int | None, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        for reviewer, section in _sections(text):
            parts[reviewer].append(section)
    return {reviewer: SECTION_BREAK.join(sections) for reviewer, sections in parts.items()}


def _sections(text: str) -> Iterator[tuple[int | None, str]]:
    """Yield the text under each heading, once for each reviewer whom it addresses."""
    headings = [_Heading(0, 0, frozenset()), *_headings(text)]
    ends = [heading.start for heading in headings[1:]] + [len(text)]
    # Headings with nothing between them share the text that follows.
    addressed: set[int] = set()
    for heading, end in zip(headings, ends, strict=True):
        addressed |= heading.reviewers
        if re.search(r"\w", text[heading.end : end]):
            for reviewer in sorted(addressed) if heading.reviewers else (None,):
                yield reviewer, text[heading.start : end].strip()
            addressed.clear()


def addresses_a_reviewer(heading: str) -> bool:
    """Tell whether it is a heading such as "Response to Reviewer 2"."""
    return _HEADING.match(heading) is not None


def _headings(text: str) -> Iterator[_Heading]:
    matches = list(_HEADING.finditer(text)) or list(_THANKS.finditer(text))
    # Where a reviewer has a full heading, a stray "R1:" elsewhere is a reference or a label.
    full = {number for match in matches if _is_full(match) for number in _numbers(match)}
    found = [
        _Heading(match.start(), match.end(), _numbers(match))
        for match in matches
        if _is_full(match) or len(_numbers(match)) > 1 or not _numbers(match) <= full
    ]
    found += (_Heading(match.start(), match.end(), frozenset()) for match in _TO_ALL.finditer(text))
    last = _Heading(0, 0, frozenset())
    for heading in sorted(found, key=lambda heading: heading.start):
        is_general = "general" in text[heading.start : heading.end].lower()
        is_subheading = is_general and heading.start - last.end < _SUBHEADING_REACH
        if heading.reviewers != last.reviewers and not is_subheading:
            yield (last := heading)


def _is_full(match: re.Match[str]) -> bool:
    """Tell whether a heading spells out "Reviewer", and is no mere greeting."""
    return len(match["word"].strip(" #")) > 1 and "dear" not in (match["lead"] or "").lower()


def _numbers(match: re.Match[str]) -> frozenset[int]:
    return frozenset(map(int, re.findall(r"\d+", match["numbers"])))


def paper_of(source: Source) -> str | None:
    """Return the paper whose rebuttal a PDF is, going by a path such as 12/Rebuttal/answer.pdf."""
    is_rebuttal = re.compile(r"rebuttal|feedback|response").search
    *folders, name = (plain_words(part) for part in source.path.with_suffix("").parts[-3:])
    if len(folders) == 2 and folders[0].isdecimal():
        # The folder gives the kind of file. A paper's own name may well have "feedback" in it.
        return folders[0] if is_rebuttal(folders[1]) else None
    if not any(map(is_rebuttal, (*folders, name))):
        return None
    if folders and folders[-1].isdecimal():
        return folders[-1]
    numbers = re.findall(r"\d+", name)
    return str(int(numbers[0][:12])) if len(numbers) == 1 else None


def pdf_text(source: Source) -> str:
    """Return a PDF's text. Raises ValueError, whose message completes "the rebuttal ..."."""
    from pypdf import PdfReader

    # Its warnings quote the file, which is confidential.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with source.open() as stream:
        content = stream.read(sources.PDF_BYTES + 1)
    if len(content) > sources.PDF_BYTES:
        raise ValueError(f"is past the limit of {sources.PDF_BYTES // sources.MB} MB")
    try:
        pages = PdfReader(io.BytesIO(content)).pages
        texts = [page.extract_text() for page in pages] if len(pages) <= sources.PDF_PAGES else None
    except Exception as error:  # A damaged file raises whatever the parser happens to trip on.
        raise ValueError("is a damaged PDF, or has a password") from error
    if texts is None or sum(map(len, texts)) > sources.TEXT_CHARACTERS:
        raise ValueError(f"is past the limit of {sources.PDF_PAGES} pages, or has too much text")
    if not (text := clean("\n".join(texts))):
        raise ValueError("has no text, and may be a scan")
    return text
