"""What is ordinary for a venue's meta-reviews."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from ...core.acceptance_line import AcceptanceLine
from ...core.records import Decision, MetaReview
from ...core.venue import Paper

_RECOMMENDATIONS_TO_DRAW_A_LINE = 10
_SHORTEST_META_REVIEWS = 20
"""Decisions whose usual comment has fewer words are mere notices."""
_CHARACTERS_A_WORD = 8
_MOST_SHARED = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class MetaReviewThresholds:
    are_mostly_in: bool = False
    are_in_decisions: bool = False
    """The venue has none of their own, and its decisions' comments serve."""
    usual_words: int = 0
    recommended_line: AcceptanceLine | None = None
    """Where recommendations turn. It is never shown, and only keeps a flag from being raised."""

    @classmethod
    def of(cls, reviewed: Sequence[Paper]) -> "MetaReviewThresholds":
        written = [one.text for paper in reviewed if (one := paper.meta_review)]
        comments = [d.decision.comment for d in reviewed if d.decision and d.accepted is not None]
        are_in_decisions = not written and _are_meta_reviews(comments)
        return cls(
            are_mostly_in=2 * len(written) > len(reviewed),
            are_in_decisions=are_in_decisions,
            usual_words=_usual_words(comments if are_in_decisions else written),
            recommended_line=_recommended_line(reviewed),
        )

    def note_of(self, paper: Paper) -> MetaReview | Decision | None:
        """The meta-review, or the decision where its comment serves as one."""
        is_decided = self.are_in_decisions and paper.accepted is not None
        return paper.meta_review or (paper.decision if is_decided else None)


def words_in(text: str) -> int:
    """Some scripts have no spaces, so there the characters are counted."""
    words = text.split()
    return max(len(words), sum(map(len, words)) // _CHARACTERS_A_WORD)


def _usual_words(texts: Sequence[str]) -> int:
    """Return the median length, to the nearest five words, as one text more shouldn't move it."""
    return 5 * round(median_low(map(words_in, texts)) / 5) if texts else 0


def _are_meta_reviews(comments: Sequence[str]) -> bool:
    """A form letter has the same words for most, even with each paper's title filled in."""
    if _usual_words(comments) < _SHORTEST_META_REVIEWS or len(comments) < 2:
        return False
    words = sorted(
        (set(comment.split()) for comment in comments), key=lambda own: (len(own), sorted(own))
    )
    shares = [len(a & b) / max(len(a), 1) for a, b in pairwise(words)]
    return median_low(shares) <= _MOST_SHARED


def _recommended_line(reviewed: Sequence[Paper]) -> AcceptanceLine | None:
    sides = [
        (mean, one.accepts)
        for paper in reviewed
        if (one := paper.meta_review) and one.accepts is not None
        if (mean := paper.mean_rating) is not None
    ]
    accepted = sum(accepts for _, accepts in sides)
    if len(sides) < _RECOMMENDATIONS_TO_DRAW_A_LINE or accepted in (0, len(sides)):
        return None
    means = [mean for mean, _ in sides]
    return AcceptanceLine.draw(means, reviewed[0].scale, accepted / len(sides))
