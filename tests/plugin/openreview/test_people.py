"""Reading who chairs a paper and who must not see it."""

from datetime import timedelta

import pytest
from support.conference import content
from support.openreview import VENUE, lockout
from support.service import cli

from chairside.core.db.jobs import JobKind
from chairside.plugin.openreview import people, poller
from chairside.plugin.openreview.people import CONFLICTS, PANELS, Conflicts

ARUN, CORA, SAM = "~Arun_Example1", "~Cora_Example1", "~Sam_Example1"


def add_conflict(server, number, person, role="Area_Chairs"):
    edge = {"invitation": f"{VENUE}/{role}/-/Conflict", "head": f"paper{number}", "tail": person}
    server.edges.append(edge)
    return edge


@pytest.fixture
def reread(service, conference, monkeypatch):
    """Reads the people again, and returns the submissions by number."""
    monkeypatch.setattr(poller, "_PEOPLE_EVERY", timedelta(0))
    cli("venue", "connect", VENUE)

    def read():
        service.send({"domain": VENUE, "id": "any"})
        service.let_time_pass()
        service.work(JobKind.POLL, JobKind.READ)
        return {d.submission.number: d.submission for d in service.venue().papers}

    return read


@pytest.fixture
def named(service):
    return lambda *people: tuple(sorted(map(service.context.pseudonyms, people)))


def test_every_role_of_chair_has_its_conflicts_read(reread, named, openreview):
    openreview.groups[VENUE]["content"] |= content(
        area_chair_roles=["Area_Chairs", "Position_Area_Chairs"],
        senior_area_chair_roles=["Senior_Area_Chairs", "Position_Seniors"],
    )
    add_conflict(openreview, 3, ARUN, "Position_Area_Chairs")
    add_conflict(openreview, 3, SAM, "Position_Seniors")
    assert reread()[3].conflicts == named(ARUN, SAM)


def test_chairs_are_found_in_nested_groups(service, reread, named, openreview):
    paper = f"{VENUE}/Submission4"
    openreview.add_group(f"{paper}/Area_Chairs", f"{paper}/Secondary_Area_Chairs")
    openreview.add_group(
        f"{paper}/Secondary_Area_Chairs", f"{paper}/Secondary_Area_Chair_s1", f"{paper}/Area_Chairs"
    )
    openreview.add_group(f"{paper}/Secondary_Area_Chair_s1", ARUN)
    openreview.add_group(f"{paper}/Senior_Area_Chairs", SAM)
    assert reread()[4].area_chairs == named(ARUN, SAM)
    assert service.read(PANELS.get, VENUE, "4").senior_area_chairs == named(SAM)


def test_an_interrupted_reading_resumes_and_no_paper_shows_before_it_ends(
    reread, named, openreview, monkeypatch
):
    monkeypatch.setattr(people, "PAGE_SIZE", 2)
    for number in range(1, 6):
        add_conflict(openreview, number, ARUN)
    openreview.faults["GET /edges"] = [None, "limit"]
    assert reread() == {}
    openreview.calls.clear()
    assert [paper.conflicts for paper in reread().values()] == [named(ARUN)] * 5 + [()]
    # The area chairs' last two pages, and one request for each of the two other roles.
    assert (openreview.calls["GET /edges"], openreview.calls["GET /groups"]) == (4, 1)


def test_a_paper_that_slips_between_two_pages_keeps_its_conflict(
    reread, named, openreview, monkeypatch
):
    monkeypatch.setattr(people, "PAGE_SIZE", 2)
    first, *_ = [add_conflict(openreview, number, ARUN) for number in range(1, 6)]
    reread()
    openreview.faults["GET /edges"] = [None, lockout(1)]
    reread()
    openreview.edges.remove(first)
    assert reread()[3].conflicts == named(ARUN)


def test_a_deleted_conflict_is_lifted(service, reread, named, openreview):
    deleted = [add_conflict(openreview, number, ARUN) for number in (2, 3)]
    add_conflict(openreview, 3, SAM)
    reread()
    openreview.edges = [edge for edge in openreview.edges if edge not in deleted]
    papers = reread()
    assert (papers[2].conflicts, papers[3].conflicts) == ((), named(SAM))
    assert "Kept" not in cli("status")


@pytest.mark.parametrize("hidden", ["a role's edges", "a paper", "everything"])
def test_silence_removes_no_author_and_no_conflict(hidden, service, reread, named, openreview):
    openreview.groups[f"{VENUE}/Submission3/Authors"]["members"].append(CORA)
    edge = add_conflict(openreview, 3, ARUN)
    others = [add_conflict(openreview, 4, SAM), add_conflict(openreview, 3, SAM, "Program_Chairs")]
    before = reread()[3]
    groups = [g for id, g in openreview.groups.items() if "/Submission" in id]
    for item in {
        "a role's edges": [edge, others[0]],
        "a paper": [edge, *(group for group in groups if "/Submission3/" in group["id"])],
        "everything": [edge, *others, *groups],
    }[hidden]:
        item["readers"] = ["~Somebody_Else1"]
    after = reread()[3]
    assert (after.authors, after.conflicts) == (before.authors, named(ARUN, SAM))
    assert named(CORA)[0] in after.authors
    assert "paper3" in service.status().venues[VENUE].unconfirmed
    assert "Kept: authors or conflicts of" in cli("status")


def test_conflicts_that_the_first_release_stored_are_kept(service, reread, named, openreview):
    with service.store.writing() as connection:
        CONFLICTS.put(connection, VENUE, Conflicts(named(SAM)), "paper3")
    add_conflict(openreview, 3, ARUN)
    for _ in range(2):
        assert reread()[3].conflicts == named(ARUN, SAM)


def test_refused_conflicts_stop_the_poll_with_the_cure(reread, openreview):
    id = f"{VENUE}/Area_Chairs/-/Conflict"
    openreview.invitations[id] = {"id": id, "readers": ["~Somebody_Else1"]}
    assert reread() == {}
    assert f"may not read {id}. Make it a program chair" in cli("status")
