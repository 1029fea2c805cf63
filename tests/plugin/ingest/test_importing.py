"""Exports of other systems in the lasting store, where later ones may be partial."""

import json
from pathlib import Path

import pytest
from support.exports import PSEUDONYMS, write_table

from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_stored_venue
from chairside.core.settings import load_settings
from chairside.plugin.ingest.importing import import_inputs

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def load():
    """Imports a path. Returns the venue as it then stands, and the submissions that changed."""

    def load(*paths, **options):
        imported = import_inputs(store, "Conf", paths, pseudonyms=PSEUDONYMS, **options)
        with store.reading() as connection:
            return load_stored_venue(connection, "Conf"), imported.changed

    with open_store(load_settings()) as store:
        yield load


@pytest.mark.parametrize(
    "case", ["hotcrp-downloads", "easychair-export", "peerread-iclr2017", "openreview-docs-csv"]
)
def test_importing_twice_changes_nothing(load, case):
    venue, changed = load(CASES / case / "input")
    assert len(changed) == json.loads((CASES / case / "expected.json").read_text())["submissions"]
    assert "ZQSECRET" not in repr(venue)
    assert load(CASES / case / "input") == (venue, set())


def test_scores_alone_forget_no_text_person_or_decision(load, tmp_path):
    before = load(CASES / "hotcrp-api-json/input")[0].papers[0]
    rows = [["paper", "title", "review", "OveMer"], [before.id, "A new title", f"{before.id}A", 3]]
    after = load(write_table(tmp_path / "scores.csv", rows))[0].papers[0]
    assert (after.threads[0].review.rating, after.submission.title) == (3, "A new title")
    assert after.threads[0].review.text == before.threads[0].review.text != ""
    assert after.submission.authors == before.submission.authors != ()
    assert after.submission.conflicts == before.submission.conflicts != ()
    assert after.accepted is True


def test_a_new_list_of_assignments_takes_back_only_those_of_its_own_papers(load, tmp_path):
    before = load(CASES / "hotcrp-downloads/input")[0].papers
    rows = [["paper", "action", "email", "title"], [3, "clearreview", "#pc", ""]]
    rows.append([3, "primary", "new@example.org", ""])
    after = load(write_table(tmp_path / "pcassignments.csv", rows))[0].papers
    assert [a.reviewer_id for a in after[0].assignments] == [PSEUDONYMS("new@example.org")]
    assert after[1].assignments == before[1].assignments != ()


def test_a_later_table_of_assignments_replaces_only_the_roles_that_it_lists(load, tmp_path):
    def assign(*rows):
        header = ["submission_id", "role", "person"]
        venue, changed = load(assignments=write_table(tmp_path / "who.csv", [header, *rows]))
        (paper,) = venue.papers
        chairs = {chair.name for chair in paper.submission.chairs}
        assert len(paper.submission.area_chairs) == len(chairs)
        assert paper.submission.title == "A title"
        return {one.reviewer_id for one in paper.assignments}, chairs, changed

    load(write_table(tmp_path / "r.csv", [["paper_id", "title", "rating"], [1, "A title", 6]]))
    ann, bo = PSEUDONYMS("ann"), PSEUDONYMS("bo")
    first = [1, "reviewer", "ann"], [1, "reviewer", "bo"], [1, "ac", "Ada"], [1, "sac", "Sam"]
    assert assign(*first) == ({ann, bo}, {"Ada", "Sam"}, {"1"})
    assert assign(*first) == ({ann, bo}, {"Ada", "Sam"}, set())
    assert assign([1, "reviewer", "bo"]) == ({bo}, {"Ada", "Sam"}, {"1"})
    assert assign([1, "ac", "Eve"]) == ({bo}, {"Eve", "Sam"}, {"1"})
    assert assign([1, "sac", "Sue"]) == ({bo}, {"Eve", "Sue"}, {"1"})
