"""The reasons for which a submission may need a chair: one small rule each."""

from collections.abc import Callable
from dataclasses import replace

from ...core.records import UNDATED, Excuse
from ...core.report import Flag, Reason, Report
from ...core.venue import Thread
from ...core.workflow import Owed, Phase
from ..phrasing import counted, listed, number, percent
from .audit_flags import audit_flags
from .meta_flags import meta_flags, reasons_in_decision
from .ranking import UNREVIEWED_WEIGHT, make_flag, names, weightiest_first
from .thresholds import (
    SHORT_REVIEW_WORDS,
    FlagThresholds,
    has_reacted,
    is_silent,
    is_still_in_play,
    spread,
)

# A distance from the acceptance line, as a share of the scale.
_FAR_FROM_THE_LINE = 0.3

_LIKELY_ENOUGH_TO_CROSS = 0.25
# Shares of the confidence scale: the lowest value, and 2 of 5.
_NO_CONFIDENCE = 0.1
_LOW_CONFIDENCE = 0.25

Rule = Callable[[Report, FlagThresholds], Flag | None]
_THOROUGH_WORDS = 600
_THOROUGH_POINTS = 3
_THOROUGH_SHARE = 0.75


def raise_flags(report: Report, thresholds: FlagThresholds) -> tuple[Flag, ...]:
    """Return the submission's flags, weightiest first.

    Most of them weigh less the further the submission is from the acceptance line, because its
    outcome is then plain anyway.
    """
    if not report.paper.is_active:
        return ()
    stake = 1 - 0.5 * min(report.distance / _FAR_FROM_THE_LINE, 1)
    flags = [*audit_flags(report), *meta_flags(report, thresholds)]
    flags += [flag for rule in _ALWAYS_MATTER if (flag := rule(report, thresholds))]
    flags += [
        replace(flag, weight=round(flag.weight * stake, 3))
        for rule in _MATTER_NEAR_THE_LINE
        if (flag := rule(report, thresholds))
    ]
    return weightiest_first(flags)


def _is_borderline(report: Report) -> bool:
    mean = report.paper.mean_rating
    return mean is not None and report.line is not None and report.line.is_borderline(mean)


def _decision_at_odds(report: Report, thresholds: FlagThresholds) -> Flag | None:
    paper, line = report.paper, thresholds.decided_line
    mean = paper.mean_rating
    if mean is None or line is None or not thresholds.is_at_odds(paper):
        return None
    gap = abs(mean - line.mean) / paper.scale.span
    verdict, side = ("accepted", "short of") if paper.accepted else ("not accepted", "past")
    turn = f"the {number(line.mean)} at which this venue's decisions turn"
    if line.is_assumed:
        turn = f"the assumed acceptance line of {number(line.mean)}"
    text = f"It was {verdict} with a mean rating of {number(mean)}, well {side} {turn}."
    text += reasons_in_decision(report, thresholds)
    facts = (paper.accepted, sorted(paper.ratings))
    return make_flag(Reason.DECISION_AT_ODDS, round(3 + 20 * gap, 3), text, facts)


def _too_few_reviews(report: Report, thresholds: FlagThresholds) -> Flag | None:
    count, wanted = len(report.paper.threads), thresholds.min_reviews
    if count + _on_their_way(report, thresholds) >= wanted:
        return None
    text = f"It has {counted(count, 'review') if count else 'no reviews'}; {wanted} are expected."
    if wanted == 1:
        text = "It has no reviews."
    # A new review is of most use while the authors can still answer it, and of none once decided.
    weight = 2.0 if report.paper.accepted is not None else 4 + 2 * (wanted - count)
    if count and thresholds.phase.has_reached(Phase.DISCUSSION):
        weight = min(weight, 2 + 2 * (wanted - count))
    due = report.workflow.deadlines.reviews
    if not count and report.paper.accepted is None and due and due < thresholds.now:
        weight = UNREVIEWED_WEIGHT
    return make_flag(Reason.TOO_FEW_REVIEWS, weight, text, count)


def _on_their_way(report: Report, thresholds: FlagThresholds) -> int:
    """Count the reviews that are still to come in time. Until the deadline they aren't missing."""
    due = report.workflow.deadlines.reviews
    if due is None or not UNDATED < thresholds.now <= due:
        return 0
    owed = (task for task in report.workflow.tasks if task.owes is Owed.REVIEW)
    return sum(not task.is_done and task.excuse is not Excuse.EMERGENCY for task in owed)


def _rating_off_scale(report: Report, thresholds: FlagThresholds) -> Flag | None:
    slips = [
        (thread, rating)
        for thread in report.paper.threads
        if (rating := thread.review.rating_set_aside) is not None
    ]
    if not slips:
        return None
    text = " ".join(
        f"{names([thread], report)} gave {number(rating)}, which is off the scale "
        f"{report.paper.scale} and is not counted."
        for thread, rating in slips
    )
    threads, ratings = zip(*slips, strict=True)
    return make_flag(Reason.RATING_OFF_SCALE, 5, text, ratings, threads)


def _mismatch(report: Report, thresholds: FlagThresholds) -> Flag | None:
    threads, sentences = [], []
    for thread in report.paper.threads:
        implied, rating = report.findings[thread.id].text_rating, thread.review.rating
        if implied and implied.flagged and rating is not None:
            threads.append(thread)
            scores = implied.from_sub_scores
            beside = "" if scores is None else f" and the other scores suggest {number(scores, 1)}"
            sentences.append(
                f"{names([thread], report)} gave {number(rating)}, but the text reads like "
                f"{number(implied.expected, 1)}{beside}."
            )
            if (earlier := implied.written_for) is not None:
                sentences.append(f"It doesn't fit their earlier {number(earlier)} either.")
    if not threads:
        return None
    facts = [(thread.review.rating, thread.review.text) for thread in threads]
    weight = 3 + 2.5 * len(threads)
    return make_flag(Reason.MISMATCH, weight, " ".join(sentences), facts, threads)


def _disagreement(report: Report, thresholds: FlagThresholds) -> Flag | None:
    # Rounding keeps a spread that equals the threshold from passing it by a last bit.
    if round(spread(report.paper) - thresholds.far_apart, 9) <= 0:
        return None
    ratings = sorted(report.paper.ratings)
    text = f"The ratings run from {number(ratings[0])} to {number(ratings[-1])}."
    # Whoever decided has seen the ratings, so by then they are only background to other reasons.
    weight = 4.5 if report.paper.accepted is None else 2.5
    return make_flag(Reason.DISAGREEMENT, weight, text, ratings)


def _borderline(report: Report, thresholds: FlagThresholds) -> Flag | None:
    mean = report.paper.mean_rating
    if mean is None or not _is_borderline(report):
        return None
    text = f"Its mean rating of {number(mean)} is close to the acceptance line."
    weight = 3 if report.paper.accepted is None else 1.5
    return make_flag(Reason.BORDERLINE, weight, text, sorted(report.paper.ratings))


def _may_cross(report: Report, thresholds: FlagThresholds) -> Flag | None:
    crossing = report.open_crossing
    if crossing is None or crossing.probability < _LIKELY_ENOUGH_TO_CROSS:
        return None
    text = (
        f"The chance that the rebuttal {'lifts it over' if crossing.upward else 'drops it below'} "
        f"the acceptance line is {percent(crossing.probability)}."
    )
    weight = round(2 + 3 * crossing.probability, 3)
    return make_flag(Reason.MAY_CROSS, weight, text, sorted(report.paper.ratings))


def _unusual_panel(report: Report, thresholds: FlagThresholds) -> Flag | None:
    panel, line, mean = report.panel, report.line, report.paper.mean_rating
    if panel is None or panel.lean is None or line is None or mean is None:
        return None
    if line.is_reached_by(panel.calibrated_mean) == line.is_reached_by(mean):
        return None
    text = (
        f"Its reviewers tend to be {panel.lean}. From average ones its mean would be about "
        f"{number(panel.calibrated_mean, 1)}, on the other side of the line."
    )
    return make_flag(Reason.UNUSUAL_PANEL, 3, text, (panel.lean, sorted(report.paper.ratings)))


def _silence(report: Report, thresholds: FlagThresholds) -> Flag | None:
    """Raise one flag for all the ways in which reviewers have said nothing after the rebuttal."""
    rules = _unexplained_change, _unanswered_rebuttal, _ignored_rebuttal
    if not (found := [flag for rule in rules if (flag := rule(report, thresholds))]):
        return None
    return replace(
        found[0],
        reason=Reason.SILENCE,
        merged=tuple(flag.reason for flag in found),
        text=" ".join(flag.text for flag in found),
        review_ids=tuple(dict.fromkeys(id for flag in found for id in flag.review_ids)),
    )


def _unanswered_rebuttal(report: Report, thresholds: FlagThresholds) -> Flag | None:
    threads = report.paper.threads
    silent = [thread for thread in threads if is_silent(thread, thresholds)]
    if not silent or any(map(has_reacted, threads)) or not is_still_in_play(report):
        return None
    so_far = " so far" if report.rebuttal_open else ""
    text = f"The authors responded, and no reviewer has replied or changed a review{so_far}."
    return make_flag(Reason.UNANSWERED_REBUTTAL, 2.5, text, None, silent)


def _has_thorough_response(report: Report, thread: Thread) -> bool:
    """Tell whether a review got a long response that answers most of its points."""
    response, points = report.findings[thread.id].response, report.concerns.points_of(thread.id)
    if response is None or response.words < _THOROUGH_WORDS or len(points) < _THOROUGH_POINTS:
        return False
    return sum(bool(point.answer) for point in points) >= _THOROUGH_SHARE * len(points)


def _ignored_rebuttal(report: Report, thresholds: FlagThresholds) -> Flag | None:
    line = report.line
    if line is None or not is_still_in_play(report):
        return None
    ignoring = [
        thread
        for thread in report.paper.threads
        if _has_thorough_response(report, thread)
        and thread.review.rating is not None
        and not line.is_reached_by(thread.review.rating)
        and is_silent(thread, thresholds)
    ]
    if not ignoring:
        return None
    text = f"A thorough response has drawn no reaction from {names(ignoring, report)}."
    return make_flag(Reason.IGNORED_REBUTTAL, 2.5, text, None, ignoring)


def _unexplained_change(report: Report, thresholds: FlagThresholds) -> Flag | None:
    threads, sentences = [], []
    for thread in report.paper.threads:
        before, after = thread.rating_before, thread.review.rating
        if before is None or after is None or before == after or not thread.review.sections:
            continue
        if not report.findings[thread.id].change_is_explained:
            threads.append(thread)
            sentences.append(
                f"{names([thread], report)} went from {number(before)} to {number(after)}, "
                "and no explanation was found."
            )
    line, mean = report.line, report.paper.mean_rating
    if not threads or line is None or mean is None:
        return None
    without = mean - sum(thread.change or 0 for thread in threads) / len(report.paper.ratings)
    if line.is_reached_by(without) == line.is_reached_by(mean):
        return None
    way = "lifts it over" if line.is_reached_by(mean) else "drops it below"
    text = f"{' '.join(sentences)} That {way} the acceptance line."
    facts = [(thread.rating_before, thread.review.rating) for thread in threads]
    return make_flag(Reason.UNEXPLAINED_CHANGE, 3.5, text, facts, threads)


def _thin_review(report: Report, thresholds: FlagThresholds) -> Flag | None:
    scale = thresholds.confidence_scale
    limit = _LOW_CONFIDENCE if _is_borderline(report) else _NO_CONFIDENCE
    threads, sentences = [], []
    for thread in report.paper.threads:
        faults, confidence = [], thread.review.confidence
        if (words := thread.review_words) < thresholds.short_words:
            faults.append(f"wrote only {counted(words, 'word')}" if words else "wrote no text")
        if scale and confidence is not None and scale.to_unit(confidence) <= limit:
            value = "" if thread.review.confidence_words else f" ({number(confidence)})"
            faults.append(f"has low confidence{value}")
        if faults:
            threads.append(thread)
            sentences.append(f"{names([thread], report)} {listed(faults)}.")
    if not threads:
        return None
    facts = [
        (min(thread.review_words, SHORT_REVIEW_WORDS), thread.review.confidence)
        for thread in threads
    ]
    return make_flag(Reason.THIN_REVIEW, 1 + len(threads), " ".join(sentences), facts, threads)


_ALWAYS_MATTER: tuple[Rule, ...] = (_decision_at_odds, _too_few_reviews, _rating_off_scale)
_MATTER_NEAR_THE_LINE: tuple[Rule, ...] = (
    _mismatch,
    _disagreement,
    _may_cross,
    _borderline,
    _unusual_panel,
    _silence,
    _thin_review,
)
