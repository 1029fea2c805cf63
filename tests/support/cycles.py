"""Venues in mid-cycle, as the cycle's pages see them. No model is needed."""

from dataclasses import replace

from chairside.analytics.progress.overview import Overview
from chairside.analytics.triage.ranking import rank
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.records import Absence, Assignment, MetaReview, Person, Role

from .factories import day, review, submission, venue
from .reports import flagged_report


def chaired(id="p1", by="ada", **fields):
    chair = Person(id=by, name=by.title())
    return submission(id, **{"area_chairs": (by,), "chairs": (chair,)} | fields)


def assignment(who, paper="p1", **fields):
    return Assignment(id=f"{paper}-{who}", submission_id=paper, reviewer_id=who, **fields)


def panel(paper, ratings, owing=()):
    """The reviewers r1, r2, ... have delivered, and those `owing` have not."""
    for number, rating in enumerate(ratings, start=1):
        yield review(number, rating, paper, reviewer_id=f"r{number}")
        yield assignment(f"r{number}", paper)
    yield from (assignment(who, paper) for who in owing)


def absence(who, excuse, paper="p1"):
    fields = {"excuse": excuse, "role": Role.REVIEWER, "reviewer_id": who}
    return Absence(id=f"{paper}-{who}-{excuse}", submission_id=paper, **fields)


def meta_review(paper="p1", on=20, **fields):
    defaults = {"recommendation": "Reject", "text": "It is not ready.", "created": day(on)}
    return MetaReview(id=f"{paper}-meta", submission_id=paper, at=day(on), **defaults | fields)


def overview(*records, now=None, **config):
    whole = venue(*records, **config)
    whole = whole if now is None else replace(whole, now=day(now))
    thresholds = FlagThresholds.of(whole)
    reports = (flagged_report(whole, paper, thresholds) for paper in whole.papers)
    return Overview(rank(report.entry() for report in reports), whole.now)
