"""The audit's findings as reasons in the queue. They are facts, so they outweigh any estimate.

A flag's text goes into mail and forum notes. It says what was found, and quotes no review.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from ...core.likeness import Match, Twin
from ...core.records import Role
from ...core.remarks import Breach, Remark, RemarkKind
from ...core.reports import Flag, Reason, Report
from ...core.venue import Thread
from ..phrasing import listed, number, reviewer_name
from .flagging import make_flag, weightiest_first

BREACHES = {
    Breach.FORMAT: "the format or length",
    Breach.ANONYMITY: "anonymity",
    Breach.PLAGIARISM: "plagiarism",
    Breach.DUAL_SUBMISSION: "dual submission",
    Breach.INVENTED_REFERENCES: "references that may not exist",
    Breach.HIDDEN_PROMPT: "a hidden prompt",
    Breach.MISSING_DISCLOSURE: "a missing statement on language models",
    Breach.UNSPECIFIED: "the venue's rules",
}
_GRAVER_ON_ONE_PAPER = 2


@dataclass(frozen=True, slots=True)
class _Finding:
    """Of one check on one review."""

    text: str
    facts: object
    extra_weight: float = 0


def audit_flags(report: Report) -> Iterator[Flag]:
    dossier = report.dossier
    for reason, (weight, check) in _CHECKS.items():
        found = [(thread, one) for thread in dossier.threads if (one := check(report, thread))]
        findings = [finding for _, finding in found]
        if reason is Reason.ETHICS_FLAG and dossier.submission.ethics_flag:
            findings.append(_Finding("The submission is flagged for an ethics review.", True))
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
    if not report.dossier.is_active:
        return report
    others = (flag for flag in report.flags if flag.reason not in _CHECKS)
    return replace(report, flags=weightiest_first([*audit_flags(report), *others]))


def remarks_of(report: Report, thread: Thread, kind: str) -> list[Remark]:
    return [remark for remark in report.findings[thread.id].remarks if remark.kind == kind]


def submission_name(other: Twin | Match) -> str:
    return other.submission_id if other.number is None else f"#{other.number}"


def _wrong_paper(report: Report, thread: Thread) -> _Finding | None:
    if (wrong := report.findings[thread.id].likeness.wrong_paper) is None:
        return None
    text = f"The review by {_name(report, thread)} seems to be about another paper"
    if wrong.match:
        text += f", perhaps submission {submission_name(wrong.match)}"
    elif wrong.has_hidden_match:
        text += ", perhaps another submission to this venue"
    return _Finding(f"{text}.", thread.review.text[slice(*wrong.summary)])


def _copied(report: Report, thread: Thread) -> _Finding | None:
    likeness = report.findings[thread.id].likeness
    places = [
        f"the review by {twin.signature or 'another reviewer'} of this submission"
        if twin.on_same_paper
        else f"a review of submission {submission_name(twin)}"
        for twin in likeness.twins
    ]
    if likeness.has_hidden_twin:
        places.append("a review of another submission")
    if not places:
        return None
    is_twice_counted = any(twin.on_same_paper for twin in likeness.twins)
    text = f"The review by {_name(report, thread)} shares much of its text with "
    # The twins are left out of the facts, since chairs differ in which of them they may know.
    return _Finding(
        f"{text}{listed(dict.fromkeys(places))}.",
        (thread.review.text, is_twice_counted),
        _GRAVER_ON_ONE_PAPER if is_twice_counted else 0,
    )


def _remarked(
    kind: RemarkKind,
    say: Callable[[Report, Thread, list[Remark]], str],
    report: Report,
    thread: Thread,
) -> _Finding | None:
    if not (remarks := remarks_of(report, thread, kind)):
        return None
    quotes = [remark.quote(thread) for remark in remarks]
    # A breach or a rude word stands whatever becomes of the rating.
    stands_alone = kind in (RemarkKind.ALARM, RemarkKind.CHATBOT_RESIDUE, RemarkKind.RUDE)
    facts = quotes if stands_alone else (quotes, thread.review.rating)
    return _Finding(f"{_name(report, thread)}{say(report, thread, remarks)}", facts)


def _declined(report: Report, thread: Thread, remarks: list[Remark]) -> str:
    others = [
        peer.review.rating
        for peer in report.dossier.threads
        if peer.review.rating is not None and peer is not thread
    ]
    text = f" seems not to have judged the paper, yet their {_rating(thread)} counts."
    if not others or (mean := report.dossier.mean_rating) is None:
        return f"{text} There is no other."
    return f"{text} Without it the mean would be {number(fmean(others))}, not {number(mean)}."


def _promise(report: Report, thread: Thread, remarks: list[Remark]) -> str:
    promised = remarks[0].promised_rating
    target = "" if promised is None else f" to {number(promised)}"
    return f" wrote of changing their rating{target}, but the {_rating(thread)} stands."


def _alarm(report: Report, thread: Thread, remarks: list[Remark]) -> str:
    topics = dict.fromkeys(BREACHES[remark.breach or Breach.UNSPECIFIED] for remark in remarks)
    return f" raises a concern about {listed(topics)}."


def _ethics(report: Report, thread: Thread) -> _Finding | None:
    if not (ticked := thread.review.ethics):
        return None
    options = listed(f"“{option.rstrip('.')}”" for option in ticked)
    return _Finding(f"{_name(report, thread)} ticked {options} under ethics.", ticked)


def _reported(report: Report, thread: Thread) -> _Finding | None:
    if not (complaints := report.dossier.complaints_about(thread)):
        return None
    by = dict.fromkeys("the authors" if c.role is Role.AUTHOR else "a chair" for c in complaints)
    codes = dict.fromkeys(code.replace("_", " ") for one in complaints for code in one.codes)
    text = f"The review by {_name(report, thread)} was reported by {listed(by)}"
    facts = [(complaint.id, complaint.codes) for complaint in complaints]
    return _Finding(f"{text}: {', '.join(codes)}." if codes else f"{text}.", facts)


def _name(report: Report, thread: Thread) -> str:
    return reviewer_name(thread, report.dossier)


def _rating(thread: Thread) -> str:
    return "rating" if thread.review.rating is None else f"rating of {number(thread.review.rating)}"


def _saying(kind: RemarkKind, text: str) -> Callable[[Report, Thread], _Finding | None]:
    return partial(_remarked, kind, lambda *_: text)


# All the estimates of one submission together seldom reach 10. The last two are judgements.
_CHECKS: dict[Reason, tuple[float, Callable[[Report, Thread], _Finding | None]]] = {
    Reason.WRONG_PAPER: (14, _wrong_paper),
    Reason.COPIED: (12, _copied),
    Reason.DECLINED: (13, partial(_remarked, RemarkKind.DECLINED, _declined)),
    Reason.PROMISE_NOT_KEPT: (13, partial(_remarked, RemarkKind.PROMISE_NOT_KEPT, _promise)),
    Reason.ALARM: (12, partial(_remarked, RemarkKind.ALARM, _alarm)),
    Reason.ETHICS_FLAG: (10, _ethics),
    Reason.REPORTED: (10, _reported),
    Reason.CHATBOT_RESIDUE: (
        11,
        _saying(RemarkKind.CHATBOT_RESIDUE, "'s review has marks of the kind that chatbots leave."),
    ),
    Reason.RUDE: (10, _saying(RemarkKind.RUDE, " uses words that the authors may find insulting.")),
    Reason.VAGUE_CRITICISM: (
        4,
        _saying(RemarkKind.VAGUE_CRITICISM, " gives a low rating, and no concrete criticism."),
    ),
    Reason.SUMMARY_ONLY: (
        4,
        _saying(
            RemarkKind.SUMMARY_ONLY, " describes the paper, and says nothing for or against it."
        ),
    ),
}
AUDIT_REASONS = tuple(_CHECKS)
