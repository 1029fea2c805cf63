"""The reasons that concern a meta-review, or the decision's comment where that serves as one.

A flag's text goes into mail and forum notes, so it quotes nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...core.records import UNDATED, Decision, MetaReview
from ...core.report import Flag, Reason, Report
from ...core.venue import Paper, word_count
from ...core.workflow import Owed, Phase
from ..phrasing import counted, listed, number
from .audit_flags import submission_name
from .ranking import make_flag, names, weightiest_first
from .thresholds import FlagThresholds

# The fewest words, and the least share of the venue's usual length, whichever is less.
_TOO_THIN = 15, 1 / 3
_TOO_THIN_FOR_A_CLOSE_CALL = 30, 1 / 2
_CLEAR_MAJORITY = 2 / 3
_ONCE_DECIDED = 1.5
"""The weight of what can no longer change the outcome."""


def meta_flags(report: Report, thresholds: FlagThresholds) -> Iterator[Flag]:
    return (flag for rule in _RULES if (flag := rule(report, thresholds)))


def with_copy_flag_renewed(report: Report) -> Report:
    """Raise the flag for a copied meta-review again, from what one chair may know of it."""
    others = [flag for flag in report.flags if flag.reason is not Reason.META_REVIEW_COPIED]
    if len(others) == len(report.flags):
        return report
    return replace(report, flags=weightiest_first([*others, *filter(None, [_copied(report)])]))


def reasons_in_decision(report: Report, thresholds: FlagThresholds) -> str:
    """Say whether the decision's comment gives a reason, where it serves as the meta-review."""
    note = thresholds.meta_reviews.note_of(report.paper)
    return f" {_on_reasons(report, note, thresholds)}" if isinstance(note, Decision) else ""


def _missing(report: Report, thresholds: FlagThresholds) -> Flag | None:
    paper, workflow = report.paper, report.workflow
    # A deadline alone doesn't show that the input would hold a meta-review.
    is_missing = workflow.has_meta_review is False and thresholds.has_meta_reviews
    if not is_missing or not paper.threads:
        return None
    dues = [task.due for task in workflow.tasks if task.owes is Owed.META_REVIEW and task.due]
    if dues and thresholds.now > UNDATED:
        is_late, text = min(dues) < thresholds.now, "Its meta-review is overdue."
    else:
        is_late = thresholds.meta_reviews.are_mostly_in
        text = "It has no meta-review, though most submissions do."
    if not is_late:
        return None
    weight: float = 8 if thresholds.phase.has_reached(Phase.DISCUSSION) else 3
    if _is_decided(paper):
        text, weight = "It was decided without a meta-review.", 2
    return make_flag(Reason.META_REVIEW_MISSING, weight, text, None)


def _thin(report: Report, thresholds: FlagThresholds) -> Flag | None:
    paper = report.paper
    note = thresholds.meta_reviews.note_of(paper)
    # Some venues reject what is withdrawn late, and say just that.
    if note is None or not paper.threads or "withdraw" in note.text.casefold():
        return None
    is_close = _is_close_call(report, note)
    if not _is_thin(note, thresholds, _TOO_THIN_FOR_A_CLOSE_CALL if is_close else _TOO_THIN):
        return None
    words = word_count(note.text)
    text = f"{_subject(note)} has " + (f"only {counted(words, 'word')}" if words else "no text")
    text += ", though the ratings don't settle the matter." if is_close else "."
    weight = _ONCE_DECIDED if _is_decided(paper) else 2.5 + is_close
    return make_flag(Reason.META_REVIEW_THIN, weight, text, note.text)


def _at_odds(report: Report, thresholds: FlagThresholds) -> Flag | None:
    paper, line = report.paper, thresholds.decided_line
    note, mean = paper.meta_review, paper.mean_rating
    if note is None or note.accepts is None or mean is None or line is None:
        return None
    with_the_mean = [r for r in paper.ratings if line.is_reached_by(r) != note.accepts]
    is_united = len(with_the_mean) >= max(2, _CLEAR_MAJORITY * len(paper.ratings))
    if not is_united or not thresholds.goes_against(note.accepts, paper):
        return None
    # The assumed line may be far from where this venue's area chairs really draw theirs.
    usual = thresholds.meta_reviews.recommended_line
    if line.is_assumed and usual and usual.is_reached_by(mean) == note.accepts:
        return None
    ratings = listed(map(number, sorted(paper.ratings)))
    text = (
        f"The recommendation is to {_verb(note)}, but the ratings are {ratings}. "
        f"{_on_reasons(report, note, thresholds)}"
    )
    gap = abs(mean - line.mean) / paper.scale.span
    weight = round(5 + 10 * gap + 2 * (report.meta_findings.reason is None), 3)
    facts = note.accepts, sorted(paper.ratings), note.text
    # Once it is decided, `decision_at_odds` or `decision_departs` carries the weight.
    weight = _ONCE_DECIDED if _is_decided(paper) else weight
    return make_flag(Reason.META_REVIEW_AT_ODDS, weight, text, facts)


def _contradicts(report: Report, thresholds: FlagThresholds) -> Flag | None:
    note = thresholds.meta_reviews.note_of(report.paper)
    if note is None or report.meta_findings.contradiction is None:
        return None
    entered = "recommendation" if isinstance(note, MetaReview) else "decision"
    text = (
        f"The {entered} is to {_verb(note)}, but {_subject(note).lower()} itself says to "
        f"{'reject' if note.accepts else 'accept'}. One of the two may be a slip."
    )
    # It still matters after the decision, since the authors will read both.
    weight = 5 if _is_decided(report.paper) else 9
    return make_flag(Reason.META_REVIEW_CONTRADICTS, weight, text, (note.accepts, note.text))


def _copied(report: Report) -> Flag | None:
    note, similarity = report.paper.summing_up, report.meta_findings.similarity
    threads = report.paper.threads
    places = [
        f"the review by {names([t for t in threads if t.id == duplicate.review_id], report)}"
        if duplicate.on_same_paper
        else f"that of submission {submission_name(duplicate)}"
        for duplicate in similarity.duplicates
    ]
    if similarity.has_hidden_duplicate:
        places.append("that of another submission")
    if note is None or not places:
        return None
    text = f"{_subject(note)} shares most of its text with {listed(dict.fromkeys(places))}."
    # One that stands under two submissions may be about the wrong one.
    is_elsewhere = similarity.has_hidden_duplicate or not all(
        duplicate.on_same_paper for duplicate in similarity.duplicates
    )
    weight = 8 if is_elsewhere else 2.5 if _is_decided(report.paper) else 4
    # The duplicates are left out of the facts, since chairs differ in which of them they may know.
    return make_flag(Reason.META_REVIEW_COPIED, weight, text, note.text)


def _decision_departs(report: Report, thresholds: FlagThresholds) -> Flag | None:
    note, decision = report.paper.meta_review, report.paper.decision
    if note is None or decision is None or {note.accepts, decision.accepted} != {True, False}:
        return None
    text = f"The decision is to {_verb(decision)}, but the recommendation is to {_verb(note)}."
    return make_flag(Reason.DECISION_DEPARTS, 5, text, (decision.accepted, note.accepts))


def _is_decided(paper: Paper) -> bool:
    return paper.accepted is not None


def _is_thin(
    note: MetaReview | Decision, thresholds: FlagThresholds, limit: tuple[int, float]
) -> bool:
    words, share = limit
    return word_count(note.text) < min(words, int(share * thresholds.meta_reviews.usual_words))


def _is_close_call(report: Report, note: MetaReview | Decision) -> bool:
    """Tell whether the note overrules the mean rating, or the panel is split and borderline."""
    line, mean = report.line, report.paper.mean_rating
    if line is None or mean is None:
        return False
    is_split = len(set(map(line.is_reached_by, report.paper.ratings))) > 1
    is_overruled = note.accepts is not None and note.accepts != line.is_reached_by(mean)
    return is_overruled or (is_split and line.is_borderline(mean))


def _on_reasons(report: Report, note: MetaReview | Decision, thresholds: FlagThresholds) -> str:
    """Write the sentence that says whether the note gives a reason."""
    if report.meta_findings.contradiction:
        return f"{_subject(note)} itself sides with the reviewers."
    if report.meta_findings.reason:
        return f"{_subject(note)} seems to give a reason."
    if not note.text and not thresholds.meta_reviews.usual_words:
        return "The input doesn't hold the meta-review's text."
    if word_count(note.text) < _TOO_THIN[0]:
        return f"{_subject(note)} gives no reason."
    return f"No sentence that says why was found in {_subject(note).lower()}."


def _subject(note: MetaReview | Decision) -> str:
    return "The meta-review" if isinstance(note, MetaReview) else "The decision's comment"


def _verb(note: MetaReview | Decision) -> str:
    return "accept" if note.accepts else "reject"


_RULES: tuple[Callable[[Report, FlagThresholds], Flag | None], ...] = (
    _missing,
    _at_odds,
    _contradicts,
    lambda report, _: _copied(report),
    _decision_departs,
    _thin,
)
