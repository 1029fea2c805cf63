from datetime import UTC, datetime

import pytest
from support.exports import DAY, PSEUDONYMS, START, paper_note, read, write_notes

from chairside.core.records import Audience, Deadlines, Person

ADA = {"reviewer_id": "~Ada_Example1", "signature": "Reviewer_k3Zp", "name": "Ada Example"}
BEN = {"reviewer_id": "~Ben_Example1", "signature": "Reviewer Xy12", "known_to": "area_chairs"}


def paper_of(tmp_path, *notes, **config):
    return read(write_notes(tmp_path / "notes.jsonl", notes), **config)[0].papers[0]


def test_a_submission_note_carries_its_people_and_dates(tmp_path):
    keys = {
        "area_chairs": ["~Area_Chair3"],
        "chairs": [{"id": "~Area_Chair3", "name": "Area\nChair 3", "is_secondary": True}],
        "assignments": [ADA, BEN],
        "deadlines": {"reviews": 1_900_000_000_000, "decisions": "2030-06-01T12:00:00Z"},
    }
    paper = paper_of(tmp_path, paper_note() | keys)
    chair = Person(id=PSEUDONYMS("~Area_Chair3"), name="Area Chair 3", is_secondary=True)
    assert paper.submission.chairs == (chair,)
    assert paper.submission.deadlines == Deadlines(
        reviews=datetime.fromtimestamp(1_900_000_000, UTC),
        decisions=datetime(2030, 6, 1, 12, tzinfo=UTC),
    )
    assert {(a.reviewer_id, a.signature, a.known_to) for a in paper.assignments} == {
        (PSEUDONYMS("~Ada_Example1"), "Reviewer k3Zp", Audience.PROGRAM_CHAIRS),
        (PSEUDONYMS("~Ben_Example1"), "Reviewer Xy12", Audience.AREA_CHAIRS),
    }


@pytest.mark.parametrize("show_names", [True, False])
def test_a_reviewers_name_is_read_only_where_the_venue_shows_names(tmp_path, show_names):
    path = write_notes(tmp_path / "notes.jsonl", [paper_note() | {"assignments": [ADA]}])
    assert ("Ada Example" in repr(read(path, show_names=show_names)[1].records)) is show_names


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("later", [[BEN], []])
def test_a_later_pull_takes_back_whom_it_leaves_out(tmp_path, order, later):
    first = paper_note() | {"assignments": [ADA, BEN]}
    second = paper_note() | {"assignments": later, "tmdate": START + DAY}
    silent = paper_note() | {"tmdate": START + 2 * DAY}
    paper = paper_of(tmp_path, *[first, second, silent][::order])
    assert [one.signature for one in paper.assignments] == [one["signature"] for one in later]


@pytest.mark.parametrize("odd", ["all", 3, ["~A1"], [{"id": [], "known_to": {}}], {"reviews": []}])
def test_keys_of_another_shape_are_ignored(tmp_path, odd):
    keys = dict.fromkeys(["chairs", "assignments", "deadlines"], odd)
    assert paper_of(tmp_path, paper_note() | keys) == paper_of(tmp_path, paper_note())
