"""The audit's findings as reasons in the queue. They are facts, so they outweigh any estimate.

A flag's text goes into mail and forum notes. It says what was found, and quotes no review.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from ...core.audit import AuditFinding, Duplicate, MatchingPaper, ViolationKind
from ...core.records import Role
from ...core.report import Flag, Reason, Report
from ...core.venue import Thread
from ...model.audit.matcher import load_checks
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
    """What one check has found in one review."""

    text: str
    facts: object
    """What the finding rests on. If that changes, a flag that a chair has handled comes back."""
    extra_weight: float = 0


def audit_flags(report: Report) -> Iterator[Flag]:
    """Yield one flag for each check that any review of the submission fails."""
    paper = report.paper
    for reason in AUDIT_REASONS:
        weight, check = _CHECKS[reason]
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
    """Return the checks that a review fails, even if its submission is withdrawn."""
    failed = {reason for reason, (_, check) in _CHECKS.items() if check(report, thread)}
    return [reason for reason in AUDIT_REASONS if reason in failed]


def with_audit_flags_renewed(report: Report) -> Report:
    """Make the audit's flags again, after its findings were cut to what one chair may know."""
    if not report.paper.is_active:
        return report
    others = (flag for flag in report.flags if flag.reason not in _CHECKS)
    return replace(report, flags=weightiest_first([*audit_flags(report), *others]))


def audit_findings_of(report: Report, thread: Thread, kind: str) -> list[AuditFinding]:
    """Return what one check on wording has found in the review."""
    return [
        finding for finding in report.findings[thread.id].audit_findings if finding.kind == kind
    ]


def submission_name(other: Duplicate | MatchingPaper) -> str:
    """Name another submission by its number, or else by its id."""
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


def _worded(reason: Reason, text: str, report: Report, thread: Thread) -> _CheckResult | None:
    """Give the result of a check whose flag is a fixed text."""
    if not (quotes := _quotes(report, thread, reason)):
        return None
    return _CheckResult(text.format(reviewer=_name(report, thread)), quotes)


def _declined(report: Report, thread: Thread) -> _CheckResult | None:
    if not (quotes := _quotes(report, thread, Reason.DECLINED)):
        return None
    text = f"{_name(report, thread)} seems not to have judged the paper"
    text += f", yet their {_rating(thread)} counts. {_mean_without(report, thread)}"
    return _CheckResult(text, (quotes, thread.review.rating))


def _mean_without(report: Report, thread: Thread) -> str:
    others = [
        peer.review.rating
        for peer in report.paper.threads
        if peer.review.rating is not None and peer is not thread
    ]
    if not others or (mean := report.paper.mean_rating) is None:
        return "There is no other."
    if (without := number(fmean(others))) == number(mean):
        return f"The mean would be {without} without it too."
    return f"Without it the mean would be {without}, not {number(mean)}."


def _promise(report: Report, thread: Thread) -> _CheckResult | None:
    if not (findings := audit_findings_of(report, thread, Reason.PROMISE_NOT_KEPT)):
        return None
    promised = findings[0].promised_rating
    target = "" if promised is None else f" to {number(promised)}"
    text = f"{_name(report, thread)} wrote of changing their rating{target}"
    facts = [finding.quote(thread) for finding in findings], thread.review.rating
    return _CheckResult(f"{text}, but the {_rating(thread)} stands.", facts)


def _policy_violation(report: Report, thread: Thread) -> _CheckResult | None:
    if not (findings := audit_findings_of(report, thread, Reason.POLICY_VIOLATION)):
        return None
    topics = dict.fromkeys(BREACHES[one.breach or ViolationKind.UNSPECIFIED] for one in findings)
    text = f"{_name(report, thread)} raises a concern about {listed(topics)}."
    return _CheckResult(text, [finding.quote(thread) for finding in findings])


def _citation_pressure(report: Report, thread: Thread) -> _CheckResult | None:
    own = audit_findings_of(report, thread, Reason.CITATION_PRESSURE)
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


def _quotes(report: Report, thread: Thread, reason: Reason) -> list[str]:
    return [finding.quote(thread) for finding in audit_findings_of(report, thread, reason)]


_PLANTED = "{reviewer} uses a phrase that the organisers hid in the PDF."
# Each check with its weight. All the estimates of one submission together seldom reach 10.
_CHECKS: dict[Reason, tuple[float, Callable[[Report, Thread], _CheckResult | None]]] = {
    Reason.WRONG_PAPER: (14, _wrong_paper),
    Reason.COPIED: (12, _copied),
    Reason.DECLINED: (13, _declined),
    Reason.PROMISE_NOT_KEPT: (13, _promise),
    Reason.POLICY_VIOLATION: (12, _policy_violation),
    Reason.ETHICS_FLAG: (10, _ethics),
    Reason.REPORTED: (10, _reported),
    Reason.CITATION_PRESSURE: (10, _citation_pressure),
    Reason.PLANTED_PHRASE: (12, partial(_worded, Reason.PLANTED_PHRASE, _PLANTED)),
    **{
        check.reason: (check.flag.weight, partial(_worded, check.reason, check.flag.text))
        for check in load_checks()
        if check.flag
    },
}
AUDIT_REASONS = tuple(reason for reason in Reason if reason in _CHECKS)
