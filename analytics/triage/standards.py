"""What is ordinary at this venue, so that the queue flags only what stands out."""

from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median, median_low

import numpy as np

from ...core.cycle import Phase
from ...core.line import AcceptanceLine
from ...core.records import UNDATED
from ...core.scales import Scale
from ...core.venue import Dossier, Venue
from .phase import phase_of

_USUAL_REVIEWS = 3
SHORT_REVIEW_WORDS = 80
# Shares of the scale. Far apart is the venue's widest tenth, kept within these bounds.
_FAR_APART_BOUNDS = (0.4, 0.75)
_WIDE_HOWEVER_COMMON = 0.6
_COMMON_SHARE = 0.25
_CLEAR_OF_THE_LINE = 0.05
_DECISIONS_TO_DRAW_A_LINE = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Standards:
    line: AcceptanceLine | None
    """Assumed from the accept rate. It is for forecasts, which must not know the outcome."""
    decided_line: AcceptanceLine | None
    """The line of every page and study: where decisions turn, or `line` until most are in."""
    min_reviews: int
    far_apart: float
    """A spread of ratings, as a share of the scale, that is unusual once it is exceeded."""
    short_words: int
    confidence_scale: Scale | None
    has_discussion: bool
    """The source holds reviewers' comments, so a missing one means silence."""
    has_outcomes: bool = False
    """The venue shows what came of its rebuttals: a rating moved, or decisions are in."""
    phase: Phase = Phase.REVIEWING
    now: datetime = UNDATED
    """When the phase was judged. A flag about a deadline goes by this, and not by the clock."""
    has_meta_reviews: bool = False
    """The source holds some, so a missing one is really missing."""

    @classmethod
    def of(cls, venue: Venue) -> "Standards":
        """For a venue with one scale."""
        reviewed = [dossier for dossier in venue.dossiers if dossier.is_active and dossier.threads]
        rated = [dossier for dossier in reviewed if dossier.ratings]
        line = _line(rated, venue.scale, _rate_among(rated, venue))
        usual_reviews = median_low([len(d.threads) for d in reviewed] or [_USUAL_REVIEWS])
        spreads = [spread(dossier) for dossier in rated if len(dossier.ratings) > 1]
        lengths = [word_count(t.review.text) for d in reviewed for t in d.threads]
        return cls(
            line=line,
            decided_line=_decided_line(rated, venue.scale) or line,
            min_reviews=venue.config.min_reviews or min(_USUAL_REVIEWS, usual_reviews),
            far_apart=float(np.clip(_widest_usual(spreads), *_FAR_APART_BOUNDS)),
            short_words=min(SHORT_REVIEW_WORDS, int(median(lengths or [0]) / 2)),
            confidence_scale=venue.confidence_scale,
            has_discussion=any(thread.follow_ups for thread in venue.threads()),
            has_outcomes=venue.config.rebuttal == "closed"
            or any(dossier.accepted is not None for dossier in reviewed)
            or any(thread.change for thread in venue.threads()),
            phase=phase_of(venue),
            now=venue.now,
            has_meta_reviews=any(dossier.meta_review for dossier in venue.dossiers),
        )

    def is_at_odds(self, dossier: Dossier) -> bool:
        """The decision went one way, and the ratings clearly the other."""
        mean, line = dossier.mean_rating, self.decided_line
        if dossier.accepted is None or mean is None or line is None or line.is_borderline(mean):
            return False
        is_clear = abs(mean - line.mean) >= _CLEAR_OF_THE_LINE * dossier.scale.span
        return is_clear and line.is_reached_by(mean) != dossier.accepted


def spread(dossier: Dossier) -> float:
    ratings = dossier.ratings
    return (max(ratings) - min(ratings)) / dossier.scale.span if ratings else 0.0


def word_count(text: str) -> int:
    return len(text.split())


def _widest_usual(spreads: list[float]) -> float:
    """On a coarse scale many spreads tie with the widest tenth, and stand or fall together."""
    rounded = np.round(spreads or [0], 9)
    edge = np.quantile(rounded, 0.9, method="higher")
    if edge < _WIDE_HOWEVER_COMMON and np.mean(rounded >= edge) > _COMMON_SHARE:
        return float(edge)
    return float(rounded[rounded < edge].max(initial=0))


def _rate_among(active: list[Dossier], venue: Venue) -> float:
    """Venues count withdrawn submissions in their rate, yet only the others can be accepted."""
    reviewed = sum(bool(dossier.ratings) for dossier in venue.dossiers)
    return min(venue.config.accept_rate * reviewed / max(len(active), 1), 1)


def _line(rated: list[Dossier], scale: Scale, accept_rate: float) -> AcceptanceLine | None:
    means = [mean for dossier in rated if (mean := dossier.mean_rating) is not None]
    return AcceptanceLine.draw(means, scale, accept_rate)


def _decided_line(rated: list[Dossier], scale: Scale) -> AcceptanceLine | None:
    decided = [dossier for dossier in rated if dossier.accepted is not None]
    accepted = sum(dossier.accepted is True for dossier in decided)
    if len(decided) < max(_DECISIONS_TO_DRAW_A_LINE, len(rated) / 2) or not accepted:
        return None
    line = _line(decided, scale, accepted / len(decided))
    return line and replace(line, decided_share=accepted / len(decided))
