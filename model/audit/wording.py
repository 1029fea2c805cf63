"""Runs the checks on a review's own words: rules find candidates, and a classifier judges them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ...core.audit import LAST_WORD, AuditFinding, ViolationKind
from ...core.records import Review
from ...core.report import Reason
from ...core.venue import Paper, Thread, is_by_reviewer_of
from ..text.sentences import Document
from .classifier import is_finding
from .matcher import MatchedSentence, Passage, load_checks, load_matcher
from .planted_phrases import find_planted_phrases, is_about_planted_text
from .promises import find_broken_promise
from .references import find_favoured_author

# A review may hold fifty marks of one kind, and a chair needs only a few to judge.
_MOST_PER_CHECK = 3
_FEWEST_WORDS = 4
_SHORTEST_REAL_REVIEW = 350
_QUOTE_MARK = re.compile(r"[\"“”`]")
_ABOUT_CHATBOTS = re.compile(r"chatbot|chatgpt|assistant|llm|language model|prompt", re.IGNORECASE)


def check_wording(paper: Paper, thread: Thread) -> tuple[AuditFinding, ...]:
    """Find what the review and its writer's comments show. Nothing outside the paper is read."""
    passages = passages_of(thread)
    candidates = defaultdict(list)
    for passage in passages:
        for candidate in load_matcher().find(passage):
            candidates[candidate.check.reason].append(candidate)
    findings = []
    for check in load_checks():
        find = _OWN_CODE.get(check.reason, _first_few)
        findings += find(candidates[check.reason], paper, thread)
    findings += find_favoured_author(passages[0])
    findings += find_planted_phrases(passages, paper.planted_phrases)
    return tuple(findings)


def passages_of(thread: Thread) -> list[Passage]:
    """Return the review, and then all else that its writer has posted."""
    review = thread.review
    own = (one for one in thread.discussion if is_by_reviewer_of(one, review))
    last_word = [Passage(review.last_word, LAST_WORD)] if review.last_word else []
    return [Passage(review.text), *(Passage(one.text, one.id) for one in own), *last_word]


def _confirmed(
    candidates: Sequence[MatchedSentence], paper: Paper, thread: Thread
) -> list[MatchedSentence]:
    """Return the candidates that are findings, without repeats and without quotations."""
    # A reviewer with one thing to say pastes it under every question.
    distinct: dict[str, MatchedSentence] = {}
    for candidate in candidates:
        distinct.setdefault(candidate.text, candidate)
    return [
        one for one in distinct.values() if not one.is_quoted and is_finding(one, paper, thread)
    ]


def _first_few(
    candidates: Sequence[MatchedSentence], paper: Paper, thread: Thread
) -> list[AuditFinding]:
    return [one.finding() for one in _confirmed(candidates, paper, thread)[:_MOST_PER_CHECK]]


def _chatbot_marks(marks: Sequence[MatchedSentence], paper: Paper, _: Thread) -> list[AuditFinding]:
    return [one.finding() for one in marks if not _quotes_a_chatbot(one, paper)][:_MOST_PER_CHECK]


def _quotes_a_chatbot(residue: MatchedSentence, paper: Paper) -> bool:
    """Tell whether the reviewer quotes a chatbot, as a paper about them gives reason to."""
    if residue.mark is None:
        return residue.is_quoted
    lead = residue.passage.text[residue.passage.spans[residue.index][0] : residue.mark[0]]
    subject = f"{paper.submission.title} {paper.submission.abstract}"
    return len(_QUOTE_MARK.findall(lead)) % 2 == 1 and bool(_ABOUT_CHATBOTS.search(subject))


def _refusals(
    remarks: Sequence[MatchedSentence], paper: Paper, thread: Thread
) -> list[AuditFinding]:
    # A review without a rating counts in no mean.
    if thread.review.rating is None:
        return []
    return _first_few(remarks, paper, thread) or _placeholder(paper, thread.review)


def _placeholder(paper: Paper, review: Review) -> list[AuditFinding]:
    """Find a review of next to no words, such as "TBD"."""
    answers = " ".join({section.text.strip() for section in review.sections})
    is_short = len(answers) < _SHORTEST_REAL_REVIEW and len(answers.split()) < _FEWEST_WORDS
    # Some scripts have no spaces, so their words can't be counted.
    if not (is_short and answers.isascii()):
        return []
    # Where nobody has written more, the input has no prose, or the form asks for none.
    if not any(len(other.review.text) > _SHORTEST_REAL_REVIEW for other in paper.threads):
        return []
    span = next(iter(Document.of(review.text).sentences), (0, 0))
    return [AuditFinding(kind=Reason.DECLINED.value, span=span)]


def _breaches(
    reports: Sequence[MatchedSentence], paper: Paper, thread: Thread
) -> list[AuditFinding]:
    """Return the first report of each kind of breach."""
    first: dict[ViolationKind | None, AuditFinding] = {}
    for report in _confirmed(reports, paper, thread):
        if not is_about_planted_text(report, paper):
            first.setdefault(report.rules[0].breach, report.finding())
    # A bare call for desk rejection adds nothing where the reviewer also names the breach.
    if len(first) > 1:
        first.pop(ViolationKind.UNSPECIFIED, None)
    return list(first.values())


# The checks that need more than their rules and their classifier.
_OWN_CODE: dict[
    Reason, Callable[[Sequence[MatchedSentence], Paper, Thread], list[AuditFinding]]
] = {
    Reason.CHATBOT_RESIDUE: _chatbot_marks,
    Reason.DECLINED: _refusals,
    Reason.POLICY_VIOLATION: _breaches,
    Reason.PROMISE_NOT_KEPT: find_broken_promise,
}
