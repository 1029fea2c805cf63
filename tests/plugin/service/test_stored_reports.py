import random
from dataclasses import replace

import msgspec
import pytest
from sqlalchemy import func, select, update
from support.committee import ROLES, Committee, words
from support.factories import day, decision
from support.openreview import VENUE

from chairside.analytics.pages.exports import review_rows
from chairside.analytics.progress.scorecards import panel_work_of
from chairside.core.db import schema
from chairside.core.db.venues import load_submissions
from chairside.core.permissions import Chair, ChairRole
from chairside.core.records import Audience
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.stored_reports import (
    WHOLE,
    EncodedReports,
    ReportView,
    entries_for,
    reports_for,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def service():
    with Committee() as committee:
        committee.settle()
        yield committee


def store(service, by_view):
    with service.store.writing() as connection:
        EncodedReports(by_view, ["p2"]).replace(connection, VENUE, {"p2"})


def count_rows(service, table):
    query = select(func.count()).select_from(table).filter_by(submission_id="p2")
    return service.read(lambda connection: connection.scalar(query))


def test_a_report_and_its_entry_come_back_as_they_were_stored(service):
    report = replace(service.reports()["p2"], is_preliminary=True)
    store(service, {WHOLE: {"p2": report}})
    with service.store.reading() as connection:
        assert reports_for(connection, VENUE, {"p2": WHOLE}) == {"p2": report}
        assert entries_for(connection, VENUE, {"p2": WHOLE}) == {"p2": report.entry()}


def test_views_share_equal_copies_and_copies_share_their_texts(service):
    report = service.reports()["p2"]
    store(service, {WHOLE: {"p2": report}})
    parts = count_rows(service, schema.report_parts)
    other, same, own = replace(report, accept_rate=0.9), *map(ReportView, list(Audience)[1:])
    store(service, {WHOLE: {"p2": report}, same: {"p2": report}, own: {"p2": other}})
    assert count_rows(service, schema.reports) == 2
    assert count_rows(service, schema.report_parts) == parts + 1
    assert service.read(reports_for, VENUE, {"p2": same}) == {"p2": report}
    assert service.read(reports_for, VENUE, {"p2": own}) == {"p2": other}


def test_an_entry_that_no_longer_decodes_is_awaited(service):
    with service.store.writing() as connection:
        damaged = update(schema.reports).filter_by(submission_id="p2")
        connection.execute(damaged.values(entry=msgspec.msgpack.encode({"of": "another shape"})))
    assert service.read(service.chair_view("pat").queue).awaited == {"p2"}
    assert "1 report is still being made" in words(service.get("pat", ""))


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", url)


def test_what_is_stored_of_each_chairs_reports_is_what_those_give(database, service):
    service.configure("scorecards = true")
    service.add(replace(decision(True, "p2"), audience=Audience.PROGRAM_CHAIRS))
    service.add(*service.reviews(3, (9,), at=day(30), rating_audience=Audience.PROGRAM_CHAIRS))
    service.settle()
    for person in ROLES:
        chair_view = service.chair_view(person)
        with service.store.reading() as connection:
            reports = list(chair_view.reports(connection))
            extracts = [review_rows, *[panel_work_of] * chair_view.viewer.can_view_scorecards()]
            for extract in extracts:
                stored = list(chair_view.each_report(connection, extract))
                assert stored == list(map(extract, reports)) and any(stored)
            entries = {e.submission_id: e.workflow for e in chair_view.queue(connection).ranked}
            assert entries == {report.paper.id: report.entry().workflow for report in reports}


def test_searching_the_index_gives_the_rights_that_asking_about_every_submission_gives():
    rng, names = random.Random(5), list(ROLES)

    def some(choices):
        return tuple(rng.sample(choices, rng.choice([0, 0, 1, 2])))

    with Committee({}) as service:
        for step in range(150):
            people = ("authors", "conflicts", "area_chairs", "senior_area_chairs")
            fields = {field: service.people(*some(names)) for field in people}
            paper = service.paper(rng.randint(1, 8), at=day(step), **fields)
            service.add(replace(paper, deleted=rng.random() < 0.1, silent_on=some(people)))
            listed = ["P1", "2", "#3", "4-6", "Submission7"]
            chair = Chair(
                email=f"{rng.choice(names)}@example.org",
                role=rng.choice(list(ChairRole)),
                submissions=some(listed),
                conflicts=some(listed),
                area_chairs=tuple(f"{name}@example.org" for name in some(names)),
            )
            chair_view = ChairView(VENUE, chair, service.pseudonyms)
            standing = service.read(load_submissions, VENUE).values()
            rights = {one.id: chair_view.viewer.rights_on(one) for one in standing}
            expected = {id: own.audience for id, own in rights.items() if own.audience}
            assert service.read(chair_view.audiences) == expected
            has_conflicts = any(own.has_conflict for own in rights.values())
            assert service.read(chair_view.has_conflicts) == has_conflicts


@pytest.mark.parametrize("person", ROLES)
def test_asking_about_many_submissions_gives_the_same_rights(service, monkeypatch, person):
    audiences, ids = service.chair_view(person).audiences, ["p1", "p2", "p5", "missing"]
    loaded = service.read(audiences, ids)
    monkeypatch.setattr("chairside.plugin.service.chair_view._MOST_LOADED_WITHOUT_SEARCH", 0)
    assert service.read(audiences, ids) == loaded != {}
