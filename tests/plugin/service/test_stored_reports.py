import random
from dataclasses import replace

import pytest
from sqlalchemy import func, select, update
from support.committee import ROLES, Committee, words
from support.factories import day, decision
from support.openreview import VENUE

from chairside.analytics.pages.exports import review_rows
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
        full = entries_for(connection, VENUE, {"p2": WHOLE}, with_reviews=True)["p2"]
        brief = entries_for(connection, VENUE, {"p2": WHOLE})["p2"]
    assert full == report.entry() and full.is_preliminary
    assert full.workflow.tasks and all(task.is_done for task in full.workflow.tasks)
    workflow = replace(full.workflow, tasks=())
    assert brief == replace(full, workflow=workflow, wordings={}, ratings_before=(), conduct=None)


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
        connection.execute(damaged.values(flags=b'{"of": "another shape"}'))
    assert service.read(service.chair_view("pat").awaited) == {"p2"}
    assert "1 report is still being made" in words(service.get("pat", ""))


def test_each_chairs_stored_review_rows_are_those_of_their_reports(service):
    service.add(replace(decision(True, "p2"), audience=Audience.PROGRAM_CHAIRS))
    service.add(*service.reviews(3, (9,), at=day(30), rating_audience=Audience.PROGRAM_CHAIRS))
    service.settle()
    for person in ROLES:
        chair_view = service.chair_view(person)
        with service.store.reading() as connection:
            rows = [row for report in chair_view.reports(connection) for row in review_rows(report)]
            assert list(chair_view.review_rows(connection)) == rows != []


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
