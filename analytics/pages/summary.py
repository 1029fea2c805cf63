"""Sums up a submission's report in a few plain sentences, for its page, notes and digests."""

from ...core.predictions import TextRating
from ...core.records import Status
from ...core.report import Report
from ..phrasing import (
    counted,
    describe_concerns,
    line_origin,
    listed,
    number,
    opening_count,
    reviewer_name,
)

# A rating is mentioned only if it is this share of the scale from what its text implies. Being
# outside the 80% interval is not enough, since one rating in five is.
_FAR_FROM_THE_TEXT = 0.4


def summarize(report: Report) -> list[str]:
    """Say in a few sentences where the submission stands, without quoting a review."""
    parts = (_status, _left_out, _standing, _texts, _rebuttal, _concerns)
    return [sentence for part in parts if (sentence := part(report))]


def describe_line(report: Report) -> str:
    """Say where the acceptance line is, or nothing if there is none."""
    line = report.line
    if line is None:
        return ""
    band = number(line.borderline_low)
    if line.borderline_high != line.borderline_low:
        band += f" to {number(line.borderline_high)}"
    return (
        f"The acceptance line is {number(line.mean)} on the scale {report.paper.scale}. "
        f"{line_origin(line, report.accept_rate)} Borderline is a mean of {band}."
    )


def describe_scale(report: Report) -> str:
    """Say what a chair must know of the scale besides its values, which is often nothing."""
    scale = report.paper.scale
    if report.line is None and not report.paper.ratings:
        return f"No review has a rating, so the texts are placed on a scale of {scale}."
    if scale.worded:
        pairs = zip(scale.labels, scale.values, strict=False)
        worths = [f"“{label}” as {number(value)}" for label, value in pairs if label]
        text = f"The ratings are words, which count here as numbers: {', '.join(worths)}."
    else:
        text = (
            "The scale is provisional: it is inferred from the ratings."
            if scale.provisional
            else ""
        )
    if scale.turned:
        better = "higher" if scale.higher_is_better else "lower"
        text += f" The reviews show that {better} is better."
    if not scale.higher_is_better:
        text += " A rise is a move towards the best rating."
    return text.strip()


def _status(report: Report) -> str:
    paper = report.paper
    if paper.submission.status is Status.WITHDRAWN:
        return "This submission was withdrawn."
    if paper.submission.status is Status.DESK_REJECTED:
        return "This submission was desk-rejected."
    return f"The decision is “{paper.decision.label}”." if paper.decision else ""


def _left_out(report: Report) -> str:
    kept, left_out = len(report.paper.threads), report.paper.reviews_left_out
    if not left_out:
        return ""
    return f"It has {kept + left_out:,} reviews, of which only the earliest {kept} are used."


def _standing(report: Report) -> str:
    paper, line = report.paper, report.line
    mean = paper.mean_rating
    if not paper.threads:
        return "It has no reviews."
    if mean is None:
        return f"It has {counted(len(paper.threads), 'review')}, and no rating."
    ratings = listed(number(rating) for rating in sorted(paper.ratings))
    text = f"{opening_count(len(paper.ratings), 'reviewer')} rated it {ratings}"
    if len(paper.ratings) > 1:
        text += f", a mean of {number(mean)}"
    if line is None:
        return f"{text}."
    side = "past" if line.is_reached_by(mean) else "short of"
    if report.distance == 0:
        side = "right on"
    elif line.is_borderline(mean):
        side = f"just {side}"
    assumed = "assumed " if line.is_assumed else ""
    return f"{text}, which is {side} the {assumed}acceptance line of {number(line.mean)}."


def _texts(report: Report) -> str:
    """Say how the ratings fit their texts, in agreement with the figures on the page."""
    judged = [
        (thread, rating, implied)
        for thread in report.paper.threads
        if (found := report.findings[thread.id]).prediction and found.prediction.unreadable is None
        if (implied := found.text_rating) and (rating := thread.review.rating) is not None
    ]
    if flagged := sum(implied.flagged for _, _, implied in judged):
        verb = "reads" if flagged == 1 else "read"
        return f"{opening_count(flagged, 'review')} {verb} differently from the rating given."
    unlikely = [(t, rating, i) for t, rating, i in judged if not i.low <= rating <= i.high]
    if judged and not unlikely:
        return "No rating stands out against its text."
    return " ".join(
        _distance_from_text(reviewer_name(thread, report.paper), rating, implied)
        for thread, rating, implied in unlikely
        if abs(rating - implied.expected) >= _FAR_FROM_THE_TEXT * report.paper.scale.span
    )


def _distance_from_text(reviewer: str, rating: float, implied: TextRating) -> str:
    text = f"{reviewer} gave {number(rating)}, but their text suggests about "
    text += number(implied.expected, 1)
    if implied.written_for is None:
        return f"{text}."
    return f"{text}. It was written when their rating was {number(implied.written_for)}."


def _rebuttal(report: Report) -> str:
    paper = report.paper
    if not paper.threads:
        return ""
    answered = sum(bool(thread.responses) for thread in paper.threads)
    if not answered:
        text = "No author response was found" + (" yet" if report.rebuttal_open else "")
    elif answered == len(paper.threads):
        text = "The authors responded"
    else:
        text = f"The authors responded to {answered} of {len(paper.threads)} reviews"
    moves = [
        f"{reviewer_name(thread, paper)} went from {number(before)} to {number(after)}"
        for thread in paper.threads
        if (before := thread.rating_before) is not None
        and (after := thread.review.rating) is not None
        and after != before
    ]
    if moves:
        return f"{text}; {listed(moves)}."
    if all(thread.change == 0 for thread in paper.threads):
        return f"{text}, and no rating has changed."
    return f"{text}."


def _concerns(report: Report) -> str:
    return describe_concerns(report.concern_counts)
