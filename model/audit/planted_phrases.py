"""Finds the phrases that a venue's organisers hid in its PDFs, where they turn up in a review.

The hidden text asks a language model to use a phrase. A match shows only that the phrase is there.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ...core.audit import EVERY_SUBMISSION, AuditFinding, Phrases, Span, ViolationKind
from ...core.report import Reason
from ...core.venue import Paper, Venue
from .matcher import MatchedSentence, Passage, compile_phrase

# HTML tags and entities, TeX commands, and the address of a Markdown link.
_MARKUP = re.compile(
    r"</?[a-zA-Z][^<>]{0,200}>|&#?\w{2,8};|\\[a-zA-Z]+(?=[{ ])|\]\([^()\s]{0,500}\)"
)
_NOT_LETTERS = re.compile(r"[\W_]+")

_REMARKS_ON_HIDDEN_TEXT = compile_phrase(
    "(hidden|invisible|white|concealed|injected|embedded|planted) ~1 "
    "(prompts?|instructions?|text|messages?|phrases?)|prompt injection"
)
_ORGANISERS_AIM = compile_phrase(
    "(includ|use|using|insert|mention|contain)* ~6 phrases?|watermark*|canary|honeypot"
    "|(detect|catch|identify)* ~3 (llm|ai) ~2 review*"
    "|(by|from) the ~1 (organi(s|z)ers|conference|venue|chairs)"
)
_AUTHORS_AIM = compile_phrase(
    "(positive|favou?rable|good|high|highest|strong) ~1 (reviews?|scores?|ratings?)|accept*|praise"
)


def with_planted_phrases(venue: Venue, phrases: Phrases, *, may_see_them: bool) -> Venue:
    """Mark the papers that have hidden text, and give each the phrases that its reviewers use.

    Only program chairs may see those, so the venue of any other chair gets none.
    """

    def marked(paper: Paper) -> Paper:
        if not (own := {*phrases.get(EVERY_SUBMISSION, ()), *phrases.get(paper.id, ())}):
            return paper
        texts = [text for t in paper.threads for text in (t.review.text, t.review.last_word)]
        texts += (comment.text for thread in paper.threads for comment in thread.discussion)
        letters = " ".join(map(letters_of, texts)) if may_see_them else ""
        used = sorted(phrase for phrase in own if letters_of(phrase) in letters)
        return replace(paper, has_planted_text=True, planted_phrases=tuple(used))

    return replace(venue, papers=tuple(map(marked, venue.papers))) if phrases else venue


def letters_of(text: str) -> str:
    """Reduce a text to its letters and digits, without case, accents, spacing or markup."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", _MARKUP.sub("", text)).casefold())


def find_planted_phrases(
    passages: Sequence[Passage], phrases: Collection[str]
) -> Iterator[AuditFinding]:
    """Find the first use of each phrase. To quote it while reporting the hidden text is no use."""
    for phrase in dict.fromkeys(map(letters_of, phrases)):
        uses = (
            (passage, mark)
            for passage in passages
            for mark in _matches(phrase, passage.text)
            if not _REMARKS_ON_HIDDEN_TEXT.search(_words_around(passage, mark))
        )
        if use := next(uses, None):
            passage, mark = use
            start = passage.spans[passage.sentence_at(mark[0])][0]
            end = passage.spans[passage.sentence_at(mark[1] - 1)][1]
            yield AuditFinding(
                kind=Reason.PLANTED_PHRASE.value,
                span=(min(start, mark[0]), max(end, mark[1])),
                comment_id=passage.comment_id,
                mark=mark,
            )


def is_about_planted_text(report: MatchedSentence, paper: Paper) -> bool:
    """Tell whether a reviewer who reports a hidden prompt has only found the organisers' text."""
    words = report.passage.words_around(report.index, reach=2)
    # The reviewer may go on to call for desk rejection, on the same mistaken ground.
    if report.rules[0].breach not in (ViolationKind.HIDDEN_PROMPT, ViolationKind.UNSPECIFIED):
        return False
    if not _REMARKS_ON_HIDDEN_TEXT.search(words) or _AUTHORS_AIM.search(report.words):
        return False
    return paper.has_planted_text or _ORGANISERS_AIM.search(words) is not None


def _words_around(passage: Passage, mark: Span) -> str:
    return passage.words_around(passage.sentence_at(mark[0]))


def _matches(phrase: str, text: str) -> Iterator[Span]:
    """Find the letters of a phrase in a text, where they begin and end with whole words."""
    if phrase not in letters_of(text):
        return
    blanked = _MARKUP.sub(lambda markup: " " * len(markup[0]), text)
    found = [(at, letter) for at, one in enumerate(blanked) for letter in letters_of(one)]
    for match in re.finditer(re.escape(phrase), "".join(letter for _, letter in found)):
        start, end = found[match.start()][0], found[match.end() - 1][0] + 1
        beside = blanked[max(start - 1, 0) : start] + blanked[end : end + 1]
        if not any(one.isascii() and one.isalnum() for one in beside):
            yield start, end
