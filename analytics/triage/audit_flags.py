"""The audit's findings as reasons in the queue. They are facts, so they outweigh any estimate.

A flag's text goes into mail and forum notes. It says what was found, and quotes no review.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from ...core.audit import AuditCheck, AuditFinding, Duplicate, MatchingPaper, ViolationKind
from ...core.records import Role
from ...core.report import Flag, Reason, Report
from ...core.venue import Thread
from ..phrasing import listed, number, reviewer_name
from .ranking import make_flag, weightiest_first

BREACHES = {
    ViolationKind.FORMAT: "the format or length",
    ViolationKind.ANONYMITY: "anonymity",
    ViolationKind.PLAGIARISM: "plagiarism",
    ViolationKind.DUAL_SUBMISSION: "dual submission",
    ViolationKind.INVENTED_REFERENCES: "references that may not exist",
    ViolationKind.HIDDEN_PROMPT: "a hidden prompt",
    ViolationKind.MISSING_DISCLOSURE: "a missing statement on language models",
    ViolationKind.UNSPECIFIED: "the venue's rules",
}
_GRAVER_ON_ONE_PAPER = 2


@dataclass(frozen=True, slots=True)
class _CheckResult:
    """Of one check on one review."""

    text: str
    facts: object
    extra_weight: float = 0


def audit_flags(report: Report) -> Iterator[Flag]:
    paper = report.paper
    for reason, (weight, check) in _CHECKS.items():
        found = [(thread, one) for thread in paper.threads if (one := check(report, thread))]
        findings = [finding for _, finding in found]
        if reason is Reason.ETHICS_FLAG and paper.submission.ethics_flag:
            findings.append(_CheckResult("The submission is flagged for an ethics review.", True))
        if findings:
            yield make_flag(
                reason,
                weight + max(finding.extra_weight for finding in findings),
                " ".join(finding.text for finding in findings),
                [finding.facts for finding in findings],
                [thread for thread, _ in found],
            )


def checks_of(report: Report, thread: Thread) -> list[Reason]:
    """For a withdrawn submission too, which has no flags."""
    return [reason for reason, (_, check) in _CHECKS.items() if check(report, thread)]


def with_audit_flags_renewed(report: Report) -> Report:
    """For a report whose findings have been cut down to what one chair may know."""
    if not report.paper.is_active:
        return report
    others = (flag for flag in report.flags if flag.reason not in _CHECKS)
    return replace(report, flags=weightiest_first([*audit_flags(report), *others]))


def audit_findings_of(report: Report, thread: Thread, kind: str) -> list[AuditFinding]:
    return [
        finding for finding in report.findings[thread.id].audit_findings if finding.kind == kind
    ]


def submission_name(other: Duplicate | MatchingPaper) -> str:
    return other.submission_id if other.number is None else f"#{other.number}"


def _wrong_paper(report: Report, thread: Thread) -> _CheckResult | None:
    if (wrong := report.findings[thread.id].similarity.wrong_paper) is None:
        return None
    text = f"The review by {_name(report, thread)} seems to be about another paper"
    if wrong.match:
        text += f", perhaps submission {submission_name(wrong.match)}"
    elif wrong.has_hidden_match:
        text += ", perhaps another submission to this venue"
    return _CheckResult(f"{text}.", thread.review.text[slice(*wrong.summary)])


def _copied(report: Report, thread: Thread) -> _CheckResult | None:
    similarity = report.findings[thread.id].similarity
    places = [
        f"the review by {duplicate.signature or 'another reviewer'} of this submission"
        if duplicate.on_same_paper
        else f"a review of submission {submission_name(duplicate)}"
        for duplicate in similarity.duplicates
    ]
    if similarity.has_hidden_duplicate:
        places.append("a review of another submission")
    if not places:
        return None
    is_twice_counted = any(duplicate.on_same_paper for duplicate in similarity.duplicates)
    text = f"The review by {_name(report, thread)} shares much of its text with "
    # The duplicates are left out of the facts, since chairs differ in which of them they may know.
    return _CheckResult(
        f"{text}{listed(dict.fromkeys(places))}.",
        (thread.review.text, is_twice_counted),
        _GRAVER_ON_ONE_PAPER if is_twice_counted else 0,
    )


def _remarked(
    kind: AuditCheck,
    say: Callable[[Report, Thread, list[AuditFinding]], str],
    report: Report,
    thread: Thread,
) -> _CheckResult | None:
    if not (audit_findings := audit_findings_of(report, thread, kind)):
        return None
    quotes = [finding.quote(thread) for finding in audit_findings]
    # Other findings stand whatever becomes of the rating.
    is_about_the_rating = kind in (AuditCheck.DECLINED, AuditCheck.PROMISE_NOT_KEPT)
    facts = (quotes, thread.review.rating) if is_about_the_rating else quotes
    return _CheckResult(f"{_name(report, thread)}{say(report, thread, audit_findings)}", facts)


def _declined(report: Report, thread: Thread, audit_findings: list[AuditFinding]) -> str:
    others = [
        peer.review.rating
        for peer in report.paper.threads
        if peer.review.rating is not None and peer is not thread
    ]
    text = f" seems not to have judged the paper, yet their {_rating(thread)} counts."
    if not others or (mean := report.paper.mean_rating) is None:
        return f"{text} There is no other."
    if (without := number(fmean(others))) == number(mean):
        return f"{text} The mean would be {without} without it too."
    return f"{text} Without it the mean would be {without}, not {number(mean)}."


def _promise(report: Report, thread: Thread, audit_findings: list[AuditFinding]) -> str:
    promised = audit_findings[0].promised_rating
    target = "" if promised is None else f" to {number(promised)}"
    return f" wrote of changing their rating{target}, but the {_rating(thread)} stands."


def _policy_violation(report: Report, thread: Thread, audit_findings: list[AuditFinding]) -> str:
    topics = dict.fromkeys(
        BREACHES[finding.breach or ViolationKind.UNSPECIFIED] for finding in audit_findings
    )
    return f" raises a concern about {listed(topics)}."


def _citation_pressure(report: Report, thread: Thread) -> _CheckResult | None:
    own = audit_findings_of(report, thread, AuditCheck.CITATION_PRESSURE)
    same_lists = report.findings[thread.id].similarity.same_lists
    signs = dict.fromkeys(
        "asks to cite several works that share an author"
        if finding.is_reference
        else "ties their rating to citing something"
        for finding in own
    )
    if others := dict.fromkeys(f"submission {submission_name(one)}" for one in same_lists):
        signs[f"asks for the same references as a review of {listed(others)}"] = None
    if not signs:
        return None
    # The other reviews are left out of the facts, since chairs differ in which they may know.
    facts = [finding.quote(thread) for finding in own] or thread.review.text
    return _CheckResult(f"{_name(report, thread)} {listed(signs)}.", facts)


def _ethics(report: Report, thread: Thread) -> _CheckResult | None:
    if not (ticked := thread.review.ethics):
        return None
    options = listed(f"“{option.rstrip('.')}”" for option in ticked)
    return _CheckResult(f"{_name(report, thread)} ticked {options} under ethics.", ticked)


def _reported(report: Report, thread: Thread) -> _CheckResult | None:
    if not (complaints := report.paper.complaints_about(thread)):
        return None
    by = dict.fromkeys("the authors" if c.role is Role.AUTHOR else "a chair" for c in complaints)
    codes = dict.fromkeys(code.replace("_", " ") for one in complaints for code in one.codes)
    text = f"The review by {_name(report, thread)} was reported by {listed(by)}"
    facts = [(complaint.id, complaint.codes) for complaint in complaints]
    return _CheckResult(f"{text}: {', '.join(codes)}." if codes else f"{text}.", facts)


def _name(report: Report, thread: Thread) -> str:
    return reviewer_name(thread, report.paper)


def _rating(thread: Thread) -> str:
    return "rating" if thread.review.rating is None else f"rating of {number(thread.review.rating)}"


def _saying(kind: AuditCheck, text: str) -> Callable[[Report, Thread], _CheckResult | None]:
    return partial(_remarked, kind, lambda *_: text)


# All the estimates of one submission together seldom reach 10.
_CHECKS: dict[Reason, tuple[float, Callable[[Report, Thread], _CheckResult | None]]] = {
    Reason.WRONG_PAPER: (14, _wrong_paper),
    Reason.COPIED: (12, _copied),
    Reason.DECLINED: (13, partial(_remarked, AuditCheck.DECLINED, _declined)),
    Reason.PROMISE_NOT_KEPT: (13, partial(_remarked, AuditCheck.PROMISE_NOT_KEPT, _promise)),
    Reason.POLICY_VIOLATION: (
        12,
        partial(_remarked, AuditCheck.POLICY_VIOLATION, _policy_violation),
    ),
    Reason.ETHICS_FLAG: (10, _ethics),
    Reason.REPORTED: (10, _reported),
    Reason.CHATBOT_RESIDUE: (
        11,
        _saying(AuditCheck.CHATBOT_RESIDUE, "'s review has marks of the kind that chatbots leave."),
    ),
    Reason.RUDE: (10, _saying(AuditCheck.RUDE, " uses words that the authors may find insulting.")),
    Reason.IDENTITY_LEAK: (
        13,
        _saying(AuditCheck.IDENTITY_LEAK, " may give away who they are, or who the authors are."),
    ),
    Reason.CITATION_PRESSURE: (10, _citation_pressure),
    Reason.PLANTED_PHRASE: (
        12,
        _saying(AuditCheck.PLANTED_PHRASE, " uses a phrase that the organisers hid in the PDF."),
    ),
}
AUDIT_REASONS = tuple(_CHECKS)
