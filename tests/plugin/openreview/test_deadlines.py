from datetime import UTC, datetime, timedelta

import pytest
from support.openreview import VENUE, refuse
from support.service import cli

from chairside.core.db.jobs import JobKind
from chairside.core.records import Deadlines
from chairside.plugin.openreview import deadlines, poller
from chairside.plugin.openreview.deadlines import Calendar, StageDates

ROUTE = "GET /invitations"


def day(number):
    return datetime(2023, 11, number, tzinfo=UTC)


def on(number):
    return round(day(number).timestamp() * 1000)


@pytest.fixture
def reread(service, conference, monkeypatch):
    """Polls again, and returns the day on which each submission's reviews are due."""
    monkeypatch.setattr(poller, "_DATES_EVERY", timedelta(0))
    monkeypatch.setattr(deadlines, "PAGE_SIZE", 2)
    conference.set_deadline("Official_Review", duedate=on(10), expdate=on(11))
    cli("venue", "connect", VENUE)

    def read():
        service.send({"domain": VENUE, "id": "any"})
        service.work(JobKind.POLL, JobKind.READ)
        dates = (paper.submission.deadlines.reviews for paper in service.venue().papers)
        return [date and date.day for date in dates]

    return read


def test_extensions_are_followed_without_reading_every_paper_again(reread, conference, openreview):
    assert reread() == [10] * 6
    conference.set_deadline("Official_Review", 5, duedate=on(12), expdate=on(13))
    openreview.calls.clear()
    assert reread() == [10, 10, 10, 10, 12, 10]
    # Five stages, and the latest changes of the two that exist.
    assert openreview.calls[ROUTE] == 7
    for number in (1, 2, 3):
        conference.set_deadline("Official_Review", number, duedate=on(14))
    assert reread() == [14, 14, 14, 10, 12, 10]
    conference.set_deadline("Official_Review", duedate=on(20))
    conference.set_deadline("Official_Review", 1)
    assert reread() == [None, 20, 20, 20, 20, 20]


def test_half_a_reading_makes_nobody_late_and_holds_up_no_note(reread, conference, openreview):
    conference.set_deadline("Official_Review", 6, duedate=on(12))
    # The form, the stage and its first two pages.
    openreview.faults[ROUTE] = [None, None, None, None, "limit"]
    assert reread() == [None] * 6
    openreview.calls.clear()
    assert reread() == [10] * 5 + [12]
    # The last two pages, the four other stages, and the comments' own invitations.
    assert openreview.calls[ROUTE] == 7


def test_a_fault_leaves_the_known_dates(reread, openreview, monkeypatch, service):
    reread()
    monkeypatch.setattr(openreview, "children", lambda *_, **__: refuse(500, "Error"))
    assert reread() == [10] * 6
    assert not service.status().venues[VENUE].failures


@pytest.mark.parametrize(("closes", "counts"), [(5, False), (15, True), (25, False)])
def test_comments_end_the_discussion_if_they_close_between_the_stages(closes, counts):
    usual = {"reviews": day(10), "meta_reviews": day(20), "discussion": day(closes)}
    calendar = Calendar(StageDates(stage=stage, usual=date) for stage, date in usual.items())
    assert calendar.deadlines_of("1").discussion == (day(closes) if counts else None)


def test_of_several_invitations_the_latest_counts():
    own = {f"7/Official_Review{n}/-/Rebuttal": day(n) for n in (3, 4)}
    stages = [StageDates(stage="reviews", usual=day(number)) for number in (2, 1)]
    calendar = Calendar([*stages, StageDates(stage="rebuttal", own=own)])
    assert calendar.deadlines_of("7") == Deadlines(reviews=day(2), rebuttal=day(4))
