"""Which phase of its cycle a venue is in, from its deadlines and from what has been posted."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from datetime import datetime

from ...core.records import Deadlines
from ...core.venue import Paper, Venue
from ...core.workflow import Phase

# Shares of the reviewed submissions. A few early birds don't start a phase.
_BEGUN = 0.1
_MOSTLY_DONE = 0.5


def usual_deadlines(of_each: Iterable[Deadlines]) -> Deadlines:
    """The venue's own, which are those that most submissions have."""
    counts = Counter(of_each)

    def commonest(stage: str) -> datetime | None:
        dates: Counter[datetime] = Counter()
        for deadlines, count in counts.items():
            if date := getattr(deadlines, stage):
                dates[date] += count
        return min(dates, key=lambda date: (-dates[date], date), default=None)

    return Deadlines(**{stage.name: commonest(stage.name) for stage in fields(Deadlines)})


def next_deadline(venue: Venue) -> datetime | None:
    """The first still to come of those by which reports change."""
    distinct = {paper.submission.deadlines for paper in venue.papers if paper.is_active}
    stages = ((one.reviews, one.rebuttal, one.discussion, one.meta_reviews) for one in distinct)
    dates = (date for own in stages for date in own)
    return min((date for date in dates if date and date >= venue.now), default=None)


def phase_of(venue: Venue) -> Phase:
    """The later of what the calendar says and what the notes show."""
    active = [paper for paper in venue.papers if paper.is_active]
    deadlines = usual_deadlines(paper.submission.deadlines for paper in active)
    shown = _as_shown([paper for paper in active if paper.threads], venue)
    # Reviewers may answer, and so seem to be in discussion, while authors can still respond.
    if shown is Phase.DISCUSSION and deadlines.rebuttal and venue.now <= deadlines.rebuttal:
        shown = Phase.REBUTTAL
    return phase_at(venue.now, deadlines, shown)


def phase_at(now: datetime | None, deadlines: Deadlines, shown: Phase) -> Phase:
    planned = _as_planned(deadlines, now) if now else shown
    return shown if shown.has_reached(planned) else planned


def _as_shown(reviewed: Sequence[Paper], venue: Venue) -> Phase:
    def share(has_it: Callable[[Paper], object]) -> float:
        return sum(bool(has_it(paper)) for paper in reviewed) / max(len(reviewed), 1)

    if share(lambda paper: paper.accepted is not None) > _MOSTLY_DONE:
        return Phase.DECIDED
    if share(lambda paper: paper.meta_review) >= _BEGUN:
        return Phase.META_REVIEWS
    has_reaction = share(lambda d: any(t.follow_ups or t.change for t in d.threads)) >= _BEGUN
    if has_reaction or venue.config.rebuttal == "closed":
        return Phase.DISCUSSION
    has_responses = share(lambda d: any(thread.responses for thread in d.threads)) >= _BEGUN
    return Phase.REBUTTAL if has_responses else Phase.REVIEWING


def _as_planned(deadlines: Deadlines, now: datetime) -> Phase:
    """The review deadline starts nothing, since the days after it are spent chasing reviews."""

    def has_passed(date: datetime | None) -> bool:
        return date is not None and date < now

    if has_passed(deadlines.discussion) or has_passed(deadlines.meta_reviews):
        return Phase.META_REVIEWS
    return Phase.DISCUSSION if has_passed(deadlines.rebuttal) else Phase.REVIEWING
