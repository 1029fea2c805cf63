"""What flags are judged against: the venue's phase, its acceptance lines and its usual reviews."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import groupby, pairwise
from math import ceil
from statistics import median, median_low
from typing import Protocol

import numpy as np

from ...core.acceptance import AcceptanceLine, places_of_track
from ...core.records import UNDATED, Deadlines, Decision, MetaReview
from ...core.report import Report
from ...core.scales import Scale
from ...core.venue import Paper, Thread, Venue, word_count
from ...core.workflow import Phase

# Shares of the reviewed submissions. A few early birds don't start a phase.
_BEGUN = 0.1
_MOSTLY_DONE = 0.5


def usual_deadlines(of_each: Iterable[Deadlines]) -> Deadlines:
    """Return the venue's own deadlines: for each stage, the date that most submissions have."""
    # Nearly all are equal, and comparing neighbours is much quicker than hashing their dates.
    counts: Counter[Deadlines] = Counter()
    for shared, run in groupby(of_each):
        counts[shared] += len(list(run))

    def commonest(stage: str) -> datetime | None:
        dates: Counter[datetime] = Counter()
        for deadlines, count in counts.items():
            if date := getattr(deadlines, stage):
                dates[date] += count
        return min(dates, key=lambda date: (-dates[date], date), default=None)

    return Deadlines(**{stage.name: commonest(stage.name) for stage in fields(Deadlines)})


def next_deadline(venue: Venue) -> datetime | None:
    """Return the next deadline whose passing can change a report."""
    distinct = {paper.submission.deadlines for paper in venue.papers if paper.is_active}
    stages = ((one.reviews, one.rebuttal, one.discussion, one.meta_reviews) for one in distinct)
    dates = (date for own in stages for date in own)
    return min((date for date in dates if date and date >= venue.now), default=None)


def phase_of(venue: Venue) -> Phase:
    """Return the later of the phase that the deadlines imply and the phase that the notes show."""
    active = [paper for paper in venue.papers if paper.is_active]
    deadlines = usual_deadlines(paper.submission.deadlines for paper in active)
    shown = _phase_shown([paper for paper in active if paper.threads], venue)
    # Reviewers may answer, and so seem to be in discussion, while authors can still respond.
    if shown is Phase.DISCUSSION and deadlines.rebuttal and venue.now <= deadlines.rebuttal:
        shown = Phase.REBUTTAL
    return phase_at(venue.now, deadlines, shown)


def phase_at(now: datetime | None, deadlines: Deadlines, shown: Phase) -> Phase:
    """Return the later of `shown` and the phase that the deadlines imply at `now`."""
    planned = _phase_planned(deadlines, now) if now else shown
    return shown if shown.has_reached(planned) else planned


def _phase_shown(reviewed: Sequence[Paper], venue: Venue) -> Phase:
    def share(has_it: Callable[[Paper], object]) -> float:
        return sum(bool(has_it(paper)) for paper in reviewed) / max(len(reviewed), 1)

    if share(lambda paper: paper.accepted is not None) > _MOSTLY_DONE:
        return Phase.DECIDED
    if share(lambda paper: paper.meta_review) >= _BEGUN:
        return Phase.META_REVIEWS
    has_reaction = share(lambda p: any(t.follow_ups or t.change for t in p.threads)) >= _BEGUN
    if has_reaction or venue.config.rebuttal == "closed":
        return Phase.DISCUSSION
    has_responses = share(lambda p: any(thread.responses for thread in p.threads)) >= _BEGUN
    return Phase.REBUTTAL if has_responses else Phase.REVIEWING


def _phase_planned(deadlines: Deadlines, now: datetime) -> Phase:
    """Return the phase that the deadlines imply.

    The review deadline starts no phase, because the days after it are spent chasing reviews.
    """

    def has_passed(date: datetime | None) -> bool:
        return date is not None and date < now

    if has_passed(deadlines.discussion) or has_passed(deadlines.meta_reviews):
        return Phase.META_REVIEWS
    return Phase.DISCUSSION if has_passed(deadlines.rebuttal) else Phase.REVIEWING


_DECISIONS_TO_DRAW_A_LINE = 10
# Until this share has a rating, the others are still being reviewed and keep their part of the
# places. After that they are stragglers.
_MOSTLY_RATED = 0.75


class RatedSubmission(Protocol):
    """A paper, or a queue's entry."""

    @property
    def mean_rating(self) -> float | None: ...
    @property
    def is_active(self) -> bool: ...
    @property
    def accepted(self) -> bool | None: ...


@dataclass(frozen=True, slots=True)
class AcceptanceLines:
    """The acceptance lines of one scale, for reports and the worksheet alike."""

    assumed: AcceptanceLine | None
    decided: AcceptanceLine | None
    """Where decisions turn, or `assumed` until most are in."""

    @classmethod
    def draw(
        cls, contenders: Sequence[RatedSubmission], direction: int, places: int | None, rate: float
    ) -> "AcceptanceLines":
        """Draw the lines for submissions that compete for `places`, or else for a share `rate`."""
        reviewed = [one for one in contenders if one.mean_rating is not None]
        rated = [one for one in reviewed if one.is_active]
        active = sum(one.is_active for one in contenders)
        if places is not None and len(rated) < _MOSTLY_RATED * active:
            places = ceil(places * len(rated) / active)
        # Venues count withdrawn submissions in their rate, yet only the others can be accepted.
        wanted = rate * len(reviewed) if places is None else places
        assumed = _line(rated, direction, wanted)
        assumed = assumed and replace(assumed, places=places)
        return cls(assumed, _decided_line(rated, direction) or assumed)

    @classmethod
    def of(cls, venue: Venue) -> "AcceptanceLines":
        """Return the lines of a venue with one scale. A part of a venue has only a given line."""
        given = venue.given_line
        if venue.config.partial:
            return cls(given, given)
        places = venue.config.places if isinstance(venue.config.places, int) else None
        drawn = cls.draw(venue.papers, venue.scale.direction, places, venue.accept_rate)
        return drawn.assuming(given) if given else drawn

    def assuming(self, line: AcceptanceLine) -> "AcceptanceLines":
        """Put a given line in place of the assumed one. Real decisions still outrank it."""
        is_decided = self.decided is not None and not self.decided.is_assumed
        return AcceptanceLines(line, self.decided if is_decided else line)


def _line(rated: Sequence[RatedSubmission], direction: int, wanted: float) -> AcceptanceLine | None:
    means = [one.mean_rating for one in rated if one.mean_rating is not None]
    return AcceptanceLine.draw(means, direction, min(wanted / max(len(means), 1), 1))


def _decided_line(rated: Sequence[RatedSubmission], direction: int) -> AcceptanceLine | None:
    decided = [one for one in rated if one.accepted is not None]
    accepted = sum(one.accepted is True for one in decided)
    if len(decided) < max(_DECISIONS_TO_DRAW_A_LINE, len(rated) / 2) or not accepted:
        return None
    line = _line(decided, direction, accepted)
    # Pages show whole percents. Chairs whose figures agree that far can share their reports.
    return line and replace(line, decided_share=round(accepted / len(decided), 2))


_RECOMMENDATIONS_TO_DRAW_A_LINE = 10
_SHORTEST_META_REVIEWS = 20
"""Decisions whose usual comment has fewer words are mere notices."""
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
        comments = [p.decision.comment for p in reviewed if p.decision and p.accepted is not None]
        are_in_decisions = not written and _are_meta_reviews(comments)
        return cls(
            are_mostly_in=2 * len(written) > len(reviewed),
            are_in_decisions=are_in_decisions,
            usual_words=_usual_words(comments if are_in_decisions else written),
            recommended_line=_recommended_line(reviewed),
        )

    def note_of(self, paper: Paper) -> MetaReview | Decision | None:
        """Return the meta-review, or the decision where its comment serves as one."""
        is_decided = self.are_in_decisions and paper.accepted is not None
        return paper.meta_review or (paper.decision if is_decided else None)


def _usual_words(texts: Sequence[str]) -> int:
    """Return the median length, to the nearest five words, as one text more shouldn't move it."""
    return 5 * round(median_low(map(word_count, texts)) / 5) if texts else 0


def _are_meta_reviews(comments: Sequence[str]) -> bool:
    """Tell whether the decisions' comments are written for each paper, and are no form letter."""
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
    return AcceptanceLine.draw(means, reviewed[0].scale.direction, accepted / len(sides))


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
    meta_reviews: MetaReviewThresholds = MetaReviewThresholds()
    track_lines: dict[str, AcceptanceLines] = field(default_factory=dict)
    """Where tracks have places of their own. The others share those under the empty name."""

    @classmethod
    def of(cls, venue: Venue) -> "FlagThresholds":
        """Work out the thresholds of a venue with one scale."""
        reviewed = [paper for paper in venue.papers if paper.is_active and paper.threads]
        rated = [paper for paper in reviewed if paper.ratings]
        lines = AcceptanceLines.of(venue)
        panels = [size for p in venue.papers if p.is_active and (size := panel_size(p))]
        usual_reviews = median_low(panels or [_USUAL_REVIEWS])
        spreads = [spread(paper) for paper in rated if len(paper.ratings) > 1]
        lengths = [t.review_words for p in reviewed for t in p.threads]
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
        """Return the thresholds with the acceptance lines that hold for this track."""
        lines = self.track_lines.get(track) or self.track_lines.get("")
        return replace(self, line=lines.assumed, decided_line=lines.decided) if lines else self

    def is_at_odds(self, paper: Paper) -> bool:
        """Tell whether the decision went one way, and the ratings clearly the other."""
        return self.goes_against(paper.accepted, paper)

    def goes_against(self, accepts: bool | None, paper: Paper) -> bool:
        """Tell whether the mean rating is clearly on the other side of the line."""
        mean, line = paper.mean_rating, self.decided_line
        if accepts is None or mean is None or line is None or line.is_borderline(mean):
            return False
        is_clear = abs(mean - line.mean) >= _CLEAR_OF_THE_LINE * paper.scale.span
        return is_clear and line.is_reached_by(mean) != accepts


def panel_size(paper: Paper) -> int:
    """Return how many reviews the paper has or, going by its assignments, is meant to get."""
    return max(len(paper.threads), len(paper.assignments))


def spread(paper: Paper) -> float:
    """Return the distance from the lowest rating to the highest, as a share of the scale."""
    ratings = paper.ratings
    return (max(ratings) - min(ratings)) / paper.scale.span if ratings else 0.0


def _widest_usual(spreads: list[float]) -> float:
    """Return the widest spread of ratings that is not among the venue's widest tenth.

    On a coarse scale many papers tie at the edge of that tenth. They count as usual if flagging
    them would flag over a quarter of the venue, unless their spread is very wide.
    """
    rounded = np.round(spreads or [0], 9)
    edge = np.quantile(rounded, 0.9, method="higher")
    if edge < _WIDE_HOWEVER_COMMON and np.mean(rounded >= edge) > _COMMON_SHARE:
        return float(edge)
    return float(rounded[rounded < edge].max(initial=0))


def _track_lines(venue: Venue) -> dict[str, AcceptanceLines]:
    if venue.config.partial or venue.given_line:
        return {}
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


# A distance from the acceptance line, as a share of the scale.
_WITHIN_REACH = 0.1


def has_reacted(thread: Thread) -> bool:
    """Tell whether the reviewer has replied, or changed the review, since the authors responded."""
    if thread.follow_ups or thread.wrote_to_chairs or thread.change or thread.review.last_word:
        return True
    if thread.earlier and thread.earlier.sections:
        return thread.earlier.text.split() != thread.review.text.split()
    return thread.edited_after_response


def is_silent(thread: Thread, thresholds: FlagThresholds) -> bool:
    """Tell whether a response has drawn no reaction, in an input that would have shown one."""
    return thresholds.has_discussion and bool(thread.responses) and not has_reacted(thread)


def is_still_in_play(report: Report) -> bool:
    """Tell whether a reviewer's reaction could still change the submission's outcome."""
    mean, line = report.paper.mean_rating, report.line
    if mean is None or report.paper.accepted:
        return False
    if line is None:
        return True
    is_just_short = not line.is_reached_by(mean) and report.distance <= _WITHIN_REACH
    return is_just_short or line.is_borderline(mean)


def is_discussion_over(paper: Paper, thresholds: FlagThresholds) -> bool:
    """Tell whether the time for reviewers to answer the authors has passed, decided or not.

    Without a deadline for the discussion, the meta-reviews show that it has ended.
    """
    deadlines, now = paper.submission.deadlines, thresholds.now
    if deadlines.discussion and now > UNDATED:
        return deadlines.discussion < now
    is_summed_up = paper.meta_review is not None or thresholds.meta_reviews.are_mostly_in
    return is_summed_up or (deadlines.meta_reviews is not None and deadlines.meta_reviews < now)
