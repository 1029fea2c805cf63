"""When a rating is at odds with the rest of its review in a way that could change a decision.

The text alone mostly objects to the ends of the scale, where it doesn't matter: a 10 that reads
like an 8 is still an accept. So the rest of the review must lie across the acceptance line, and
the sub-scores, where there are any, must bear the text out.
"""

from collections import Counter

from ...core.acceptance_line import AcceptanceLine
from ...core.predictions_readings import TextRating
from ...core.records import Review
from ...core.scales import Scale

FLAG_LEVEL = 0.03
"""A rating is flagged only if one so far out is this unlikely, so at most about this share is."""
# Shares of the scale: between the whole form's estimate and the rating, and each one and the line.
_FROM_THE_RATING = 0.2
_FROM_THE_LINE = 0.01


def is_at_odds(
    rating: float, implied: TextRating, surprise: float, scale: Scale, line: AcceptanceLine | None
) -> bool:
    """`surprise` is the rating's mismatch with the text and the sub-scores together."""
    if line is None:
        middle = scale.from_unit(0.5)
        line = AcceptanceLine(middle, middle, middle, scale.direction)
    across = -scale.direction if line.is_reached_by(rating) else scale.direction
    estimates = implied.expected, implied.from_sub_scores, implied.form_rating
    known = [estimate for estimate in estimates if estimate is not None]
    whole = implied.expected if implied.form_rating is None else implied.form_rating
    return (
        surprise >= 1 - FLAG_LEVEL
        and abs(whole - rating) >= _FROM_THE_RATING * scale.span
        and all((e - line.mean) * across >= _FROM_THE_LINE * scale.span for e in known)
    )


def was_written_for(earlier: Review, review: Review) -> bool:
    """Whether the rating has changed since the `earlier` state, while the text is much the same.

    A text counts as rewritten once it has lost half of its earlier words. Where those are unknown,
    it is taken to have been kept, as nearly all are.
    """
    if earlier.rating is None or review.rating in (None, earlier.rating):
        return False
    old, new = Counter(earlier.text.split()), Counter(review.text.split())
    return 2 * (old & new).total() >= old.total()
