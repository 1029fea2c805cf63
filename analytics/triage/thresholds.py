"""What is ordinary at this venue, so that the queue flags only what stands out."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import median, median_low

import numpy as np

from ...core.acceptance import places_of_track
from ...core.acceptance_line import AcceptanceLine
from ...core.records import UNDATED
from ...core.scales import Scale
from ...core.venue import Paper, Venue
from ...core.workflow import Phase
from .thresholds_lines import AcceptanceLines
from .thresholds_meta_standards import MetaReviewThresholds
from .thresholds_phase import phase_of

_USUAL_REVIEWS = 3
SHORT_REVIEW_WORDS = 80
# Shares of the scale. Far apart is the venue's widest tenth, kept within these bounds.
_FAR_APART_BOUNDS = (0.4, 0.75)
_WIDE_HOWEVER_COMMON = 0.6
_COMMON_SHARE = 0.25
_CLEAR_OF_THE_LINE = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class FlagThresholds:
    line: AcceptanceLine | None
    """Assumed from the places or the accept rate, for forecasts, which must not know outcomes."""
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
    meta_reviews: MetaReviewThresholds = MetaReviewThresholds()  # noqa: RUF009 (it is frozen)
    track_lines: dict[str, AcceptanceLines] = field(default_factory=dict)
    """Where tracks have places of their own. The others share those under the empty name."""

    @classmethod
    def of(cls, venue: Venue) -> "FlagThresholds":
        """For a venue with one scale."""
        reviewed = [paper for paper in venue.papers if paper.is_active and paper.threads]
        rated = [paper for paper in reviewed if paper.ratings]
        places = venue.config.places if isinstance(venue.config.places, int) else None
        lines = AcceptanceLines.draw(venue.papers, venue.scale.direction, places, venue.accept_rate)
        panels = [size for d in venue.papers if d.is_active and (size := panel_size(d))]
        usual_reviews = median_low(panels or [_USUAL_REVIEWS])
        spreads = [spread(paper) for paper in rated if len(paper.ratings) > 1]
        lengths = [word_count(t.review.text) for d in reviewed for t in d.threads]
        return cls(
            line=lines.assumed,
            decided_line=lines.decided,
            track_lines=_track_lines(venue),
            min_reviews=venue.config.min_reviews or min(_USUAL_REVIEWS, usual_reviews),
            far_apart=float(np.clip(_widest_usual(spreads), *_FAR_APART_BOUNDS)),
            short_words=min(SHORT_REVIEW_WORDS, int(median(lengths or [0]) / 2)),
            confidence_scale=venue.confidence_scale,
            has_discussion=any(thread.follow_ups for thread in venue.threads()),
            has_outcomes=venue.config.rebuttal == "closed"
            or any(thread.review.final_vote for thread in venue.threads())
            or any(paper.accepted is not None for paper in reviewed)
            or any(thread.change for thread in venue.threads()),
            phase=phase_of(venue),
            now=venue.now,
            has_meta_reviews=any(paper.meta_review for paper in venue.papers),
            meta_reviews=MetaReviewThresholds.of(reviewed),
        )

    def in_track(self, track: str) -> "FlagThresholds":
        """With the lines against which that track's submissions are measured."""
        lines = self.track_lines.get(track) or self.track_lines.get("")
        return replace(self, line=lines.assumed, decided_line=lines.decided) if lines else self

    def is_at_odds(self, paper: Paper) -> bool:
        """The decision went one way, and the ratings clearly the other."""
        return self.goes_against(paper.accepted, paper)

    def goes_against(self, accepts: bool | None, paper: Paper) -> bool:
        """Whether the mean rating is clearly on the other side of the line."""
        mean, line = paper.mean_rating, self.decided_line
        if accepts is None or mean is None or line is None or line.is_borderline(mean):
            return False
        is_clear = abs(mean - line.mean) >= _CLEAR_OF_THE_LINE * paper.scale.span
        return is_clear and line.is_reached_by(mean) != accepts


def panel_size(paper: Paper) -> int:
    """Early in reviewing, only the assignments tell how many reviews it is meant to get."""
    return max(len(paper.threads), len(paper.assignments))


def spread(paper: Paper) -> float:
    ratings = paper.ratings
    return (max(ratings) - min(ratings)) / paper.scale.span if ratings else 0.0


def word_count(text: str) -> int:
    return len(text.split())


def _widest_usual(spreads: list[float]) -> float:
    """On a coarse scale many spreads tie with the widest tenth, and stand or fall together."""
    rounded = np.round(spreads or [0], 9)
    edge = np.quantile(rounded, 0.9, method="higher")
    if edge < _WIDE_HOWEVER_COMMON and np.mean(rounded >= edge) > _COMMON_SHARE:
        return float(edge)
    return float(rounded[rounded < edge].max(initial=0))


def _track_lines(venue: Venue) -> dict[str, AcceptanceLines]:
    quota, rate = venue.config.places, venue.config.accept_rate
    pools: dict[str, list[Paper]] = defaultdict(list)
    for paper in venue.papers if isinstance(quota, dict) else ():
        track = paper.submission.track
        pools[track if places_of_track(quota, track) else ""].append(paper)
    return {
        track: AcceptanceLines.draw(
            pool, venue.scale.direction, places_of_track(quota, track), rate
        )
        for track, pool in pools.items()
    }
