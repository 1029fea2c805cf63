"""Who owes what, from CMT's Papers, Reviews and Meta-Reviews exports."""

from datetime import UTC, datetime

import pytest
from support.exports import PSEUDONYMS, cmt_reviews, read, write_cmt, write_table

from chairside.core.config import VenueConfig
from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_stored_venue
from chairside.core.settings import load_settings
from chairside.plugin.ingest.importing import import_inputs

PAPER = {
    "Paper ID": 1,
    "Status": "Awaiting Decision",
    "Assigned": 3,
    "Completed": 2,
    "Reviewers": "Ann Lee (Univ A; Lab B); Bo Wu (Univ B); Zed Quill (Univ C)",
    "Reviewer Emails": "person1@example.org; Person2@example.org; zed@example.org",
    "MetaReviewers": "Ada Example (Univ D)",
    "MetaReviewer Emails": "ada@example.org",
    "SeniorMetaReviewers": "Sam Example (Univ E)",
    "SeniorMetaReviewerEmails": "sam@example.org",
}
WRITERS = [PSEUDONYMS("person1@example.org"), PSEUDONYMS("person2@example.org")]
ZED = PSEUDONYMS("zed@example.org")


@pytest.fixture
def folder(tmp_path):
    rows = cmt_reviews(["Overall score#"], ["Accept", 5], ["Reject", 2])
    return write_cmt(tmp_path / "export" / "Reviews.xls", rows).parent


def write_papers(folder, *hidden, **changed):
    cells = {name: cell for name, cell in (PAPER | changed).items() if name not in hidden}
    return write_cmt(folder / "Papers.xls", [list(cells), list(cells.values())])


def reviewers(venue):
    return sorted(one.reviewer_id for one in venue.papers[0].assignments)


def test_papers_names_all_three_roles_and_reviewers_only_if_asked(folder):
    write_papers(folder)
    venue, export = read(folder)
    assert reviewers(venue) == sorted([*WRITERS, ZED])
    submission = venue.papers[0].submission
    assert [(chair.name, chair.email) for chair in submission.chairs] == [
        ("Ada Example", "ada@example.org"),
        ("Sam Example", "sam@example.org"),
    ]
    assert submission.senior_area_chairs == (submission.chairs[1].id,)
    assert not any(word in repr(export) for word in ("Quill", "zed@", "Ann Lee", "person1"))
    named = read(folder, show_names=True)[0].papers[0].assignments
    assert ("Zed Quill", "zed@example.org") in [(one.name, one.email) for one in named]


def test_the_latest_review_is_the_default_moment(folder):
    assert read(folder)[0].now == datetime(2030, 3, 3, 2, 5, 9, tzinfo=UTC)


def test_reviewers_listed_by_name_alone_are_matched_to_their_reviews(folder):
    write_papers(folder, "Reviewer Emails")
    assert reviewers(read(folder)[0]) == sorted([*WRITERS, PSEUDONYMS("Zed Quill")])


def test_counts_alone_tell_how_many_reviews_are_missing(folder):
    write_papers(folder, "Reviewers", "Reviewer Emails", Assigned=4)
    assert reviewers(read(folder)[0]) == sorted([*WRITERS, "", ""])


def test_nobody_is_named_as_owing_a_review_that_the_input_only_lacks(tmp_path):
    venue, export = read(write_papers(tmp_path))
    assert reviewers(venue) == [""]
    assert any("Export Reviews again" in notice for notice in export.notices)
    assert len(set(reviewers(read(write_papers(tmp_path, Completed=0))[0]))) == 3


def test_a_meta_review_has_a_side_and_names_its_area_chair(folder):
    header = ["Paper ID", "Meta-Reviewer Name", "Meta-Reviewer Email", "Q1 (Recommendation)"]
    row = [1, "Ada Example", "ada@example.org", "Accept with minor revisions"]
    write_cmt(folder / "MetaReviews.xls", [header, row])
    (paper,) = read(folder)[0].papers
    assert paper.meta_review.accepts is True
    assert [chair.name for chair in paper.submission.chairs] == ["Ada Example"]


def test_later_imports_take_back_only_whom_a_full_list_leaves_out(folder, tmp_path):
    def load(*paths, **options):
        config = VenueConfig(show_names=True)
        import_inputs(store, "Conf", paths, pseudonyms=PSEUDONYMS, config=config, **options)
        with store.reading() as connection:
            (paper,) = load_stored_venue(connection, "Conf").papers
        return {one.reviewer_id: (one.name, bool(one.due)) for one in paper.assignments}

    rows = [["paper_id", "role", "person", "due"], [1, "reviewer", "zed@example.org", "2030-03-25"]]
    expected = {WRITERS[0]: ("Ann Lee", False), WRITERS[1]: ("Bo Wu", False)}
    with open_store(load_settings()) as store:
        write_papers(folder)
        with_zed = load(folder, assignments=write_table(tmp_path / "due.csv", rows))
        assert with_zed == expected | {ZED: ("Zed Quill", True)}
        assert load(folder) == with_zed
        assert load(folder / "Reviews.xls") == with_zed
        assert load(write_papers(folder, "Reviewers", "Reviewer Emails")) == with_zed
        two = {"Reviewer Emails": "person1@example.org; person2@example.org"}
        assert load(write_papers(folder, "Reviewers", **two)) == expected
