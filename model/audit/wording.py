"""Runs the checks on a review's own words: rules find candidates, and a classifier judges them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...core.audit import LAST_WORD, AuditCheck, AuditFinding, ViolationKind
from ...core.venue import Paper, Thread, is_by_reviewer_of
from .classifier import is_finding
from .matcher import Candidate, Passage, load_matcher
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
            candidates[candidate.check].append(candidate)

    def confirmed(check: AuditCheck) -> list[Candidate]:
        # A reviewer with one thing to say pastes it under every question.
        distinct = {one.text: one for one in reversed(candidates[check]) if not _is_quoted(one)}
        found = (one for one in candidates[check] if distinct.get(one.text) is one)
        return [one for one in found if is_finding(one, paper, thread)]

    residue = [one for one in candidates[AuditCheck.CHATBOT_RESIDUE] if not _is_cited(one, paper)]
    refusals = _findings(confirmed(AuditCheck.DECLINED)) or _placeholder(passages[0], paper, thread)
    return (
        *_findings(residue),
        # A review without a rating counts in no mean.
        *(refusals if thread.review.rating is not None else ()),
        *_first_of_each_breach(confirmed(AuditCheck.POLICY_VIOLATION), paper),
        *find_broken_promise(candidates[AuditCheck.PROMISE_NOT_KEPT], paper, thread),
        *_findings(confirmed(AuditCheck.RUDE)),
        *_findings(confirmed(AuditCheck.IDENTITY_LEAK)),
        *_findings(confirmed(AuditCheck.CITATION_PRESSURE)),
        *find_favoured_author(passages[0]),
        *find_planted_phrases(passages, paper.planted_phrases),
    )


def passages_of(thread: Thread) -> list[Passage]:
    """Return the review, and then all else that its writer has posted."""
    review = thread.review
    own = (one for one in thread.discussion if is_by_reviewer_of(one, review))
    last_word = [Passage(review.last_word, LAST_WORD)] if review.last_word else []
    return [Passage(review.text), *(Passage(one.text, one.id) for one in own), *last_word]


def _findings(candidates: Sequence[Candidate]) -> list[AuditFinding]:
    return [candidate.finding() for candidate in candidates[:_MOST_PER_CHECK]]


def _is_quoted(candidate: Candidate) -> bool:
    return candidate.text.startswith(">")


def _is_cited(residue: Candidate, paper: Paper) -> bool:
    """Tell whether the reviewer quotes a chatbot, as a paper about them gives reason to."""
    if residue.mark is None:
        return _is_quoted(residue) or len(_QUOTE_MARK.findall(residue.text)) > 1
    lead = residue.passage.text[residue.passage.spans[residue.index][0] : residue.mark[0]]
    subject = f"{paper.submission.title} {paper.submission.abstract}"
    return len(_QUOTE_MARK.findall(lead)) % 2 == 1 and bool(_ABOUT_CHATBOTS.search(subject))


def _placeholder(review: Passage, paper: Paper, thread: Thread) -> list[AuditFinding]:
    """Find a review of next to no words, such as "TBD"."""
    answers = " ".join({section.text.strip() for section in thread.review.sections})
    is_short = len(answers) < _SHORTEST_REAL_REVIEW and len(answers.split()) < _FEWEST_WORDS
    # Where nobody has written more, the input has no prose, or the form asks for none.
    has_prose = any(len(other.review.text) > _SHORTEST_REAL_REVIEW for other in paper.threads)
    # Some scripts have no spaces, so their words can't be counted.
    if not (is_short and answers.isascii() and has_prose):
        return []
    return [AuditFinding(kind=AuditCheck.DECLINED, span=next(iter(review.spans), (0, 0)))]


def _first_of_each_breach(reports: Sequence[Candidate], paper: Paper) -> Iterator[AuditFinding]:
    """A bare call for desk rejection is left out where the reviewer also names the breach."""
    first: dict[ViolationKind | None, AuditFinding] = {}
    for report in reports:
        if not is_about_planted_text(report, paper):
            first.setdefault(report.rules[0].breach, report.finding())
    if len(first) > 1:
        first.pop(ViolationKind.UNSPECIFIED, None)
    return iter(first.values())
