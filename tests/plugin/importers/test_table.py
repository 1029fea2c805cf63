from datetime import date

import pytest
from support.exports import PSEUDONYMS, read, write_table

from chairside.analytics.progress.tasks import review_tasks
from chairside.core.config import VenueConfig, end_of_day
from chairside.core.errors import InputError


def test_the_abstract_and_the_meta_review_belong_to_the_submission(tmp_path):
    header = ["submission_id", "rating", "abstract", "meta_review", "recommendation"]
    rows = [header, [1, 6, "On moths.", "", ""], [1, 3, "", "On balance, yes.", "Accept"]]
    (paper,) = read(write_table(tmp_path / "t.csv", rows))[0].papers
    assert paper.submission.abstract == "On moths."
    assert [(m.recommendation, m.text) for m in paper.meta_reviews] == [
        ("Accept", "On balance, yes.")
    ]
    assert [(t.review.rating, t.review.text) for t in paper.threads] == [(6, ""), (3, "")]
    assert paper.meta_review.accepts is True


def test_a_writer_is_named_only_where_the_venue_shows_names(tmp_path):
    rows = [["submission_id", "rating", "reviewer_id", "reviewer name"], [1, 6, "r7", "Ann Lee"]]
    path = write_table(tmp_path / "t.csv", rows)
    assert "Ann Lee" not in repr(read(path)[1])
    (paper,) = read(path, show_names=True)[0].papers
    (assignment,) = paper.assignments
    assert (assignment.name, assignment.is_implied) == ("Ann Lee", True)
    assert assignment.reviewer_id == paper.threads[0].review.reviewer_id


def test_a_signed_review_and_a_meta_review_lose_the_reviewers_names(tmp_path):
    header = ["submission_id", "rating", "reviewer name", "reviewer email", "text", "meta_review"]
    row = [
        1,
        6,
        "Ann Lee",
        "ann@example.org",
        "Fine. Ann Lee, ann@example.org",
        "Ann Lee is right.",
    ]
    (paper,) = read(write_table(tmp_path / "t.csv", [header, row]))[0].papers
    assert paper.threads[0].review.text == "Fine. [name], [address]"
    assert paper.meta_review.text == "[name] is right."


@pytest.mark.parametrize("label", ["Reviewer A", "Referee 1", "Reviewer xYz1", "Judge 2", "R 3"])
def test_a_reviewers_label_is_no_name_to_remove(tmp_path, label):
    header = ["submission_id", "rating", "reviewer", "text", "meta_review"]
    row = [1, 6, label, f"I am {label}.", f"{label} is right."]
    (paper,) = read(write_table(tmp_path / "t.csv", [header, row]))[0].papers
    assert [paper.threads[0].review.text, paper.meta_review.text] == row[3:]


def test_a_recommendation_without_a_rating_is_the_reviewers_own(tmp_path):
    rows = [["submission_id", "recommendation"], [1, 6], [2, 3]]
    venue, _ = read(write_table(tmp_path / "t.csv", rows))
    assert [thread.review.rating for thread in venue.threads()] == [6, 3]
    assert not any(paper.meta_reviews for paper in venue.papers)


def test_an_ethics_column_raises_its_flag(tmp_path):
    header = ["submission_id", "rating", "text", "ethics_flag"]
    rows = [header, [1, 4, "Fine.", "Privacy concerns"], [1, 5, "Good.", "No"]]
    venue, _ = read(write_table(tmp_path / "t.csv", rows))
    assert [bool(thread.review.ethics) for thread in venue.threads()] == [True, False]


def test_a_column_that_may_be_hidden_needs_the_config(tmp_path):
    header = ["submission_id", "rating", "Strengths", "Suggestion of reviewers"]
    path = write_table(tmp_path / "t.csv", [header, [1, 4, "It is new.", "Ask Ann Lee."]])
    venue, export = read(path)
    assert [thread.review.text for thread in venue.threads()] == ["It is new."]
    assert any("Suggestion of reviewers" in n and "for_authors" in n for n in export.notices)
    venue, _ = read(path, form={"prose": ["Suggestion of reviewers"]})
    assert [thread.review.text for thread in venue.threads()] == ["Ask Ann Lee."]


def test_a_row_without_a_review_lists_a_submission_or_who_is_to_review_it(tmp_path):
    header = ["submission_id", "title", "reviewer_id", "rating"]
    rows = [header, [1, "Moths", "r1", ""], [1, "Moths", "r2", 6], [2, "Bats", "", ""]]
    venue, export = read(write_table(tmp_path / "t.csv", rows), show_names=True)
    moths, bats = venue.papers
    assert [thread.id for thread in moths.threads] == ["1-2"]
    assert sorted((a.name, a.is_implied) for a in moths.assignments) == [
        ("r1", False),
        ("r2", False),
    ]
    assert (bats.submission.title, bats.threads, export.problems) == ("Bats", (), [])


@pytest.mark.parametrize(
    "header",
    [
        ["Proposal ID", "Proposal Title", "Referee", "Score", "Comments"],
        ["Paper #", "Title", "Reviewer Name", "Recommendation", "Text"],
        ["Submission #", "Submission title", "Reviewer", "Overall rating", "Review"],
        ["Manuscript No.", "Title", "Reviewer e-mail", "Grade", "Comments to the Author"],
        ["ID", "Title", "Reviewed by", "Score", "Comments"],
    ],
)
@pytest.mark.parametrize("in_folder", [False, True])
def test_ordinary_column_names_are_understood(tmp_path, header, in_folder):
    rows = [[7, "Moths", "ann", 4, "It is new."], [7, "Moths", "bo", 2, "It is thin."]]
    path = write_table(tmp_path / "t.csv", [header, *rows])
    (paper,) = read(tmp_path if in_folder else path)[0].papers
    assert (paper.id, paper.submission.title) == ("7", "Moths")
    found = [(t.review.reviewer_id, t.review.rating, t.review.text) for t in paper.threads]
    assert found == [(PSEUDONYMS(who), rating, text) for _, _, who, rating, text in rows]


@pytest.mark.parametrize(
    ("header", "question"),
    [
        (["Proposal ID", "Paper #", "Score"], 'submission_id could be "Proposal ID" or "Paper #"'),
        (["Paper #", "Score", "Recommendation"], "could be Score or Recommendation"),
        (["ID", "Hours", "Score"], "the id of the review or of the submission"),
    ],
)
def test_where_two_columns_could_serve_the_chair_is_asked(tmp_path, header, question):
    with pytest.raises(InputError, match=question):
        read(write_table(tmp_path / "t.csv", [header, [1, 2, 3], [2, 4, 5]]))


@pytest.mark.parametrize("who", ["Reviewer", "Review ID"])
def test_a_row_without_answers_is_owed_whatever_else_it_holds(tmp_path, who):
    header = ["Paper #", who, "Round", "Invited", "Review Due Date", "Declined", "Score", "Text"]
    dates = ["Round 1", "2030-01-05 10:00", "2030-02-01"]
    rows = [[1, "a", *dates, "No", 4, "Fine."], [1, "b", *dates, "No", "", ""]]
    rows.append([1, "c", *dates, "Yes", "", ""])
    venue, export = read(write_table(tmp_path / "t.csv", [header, *rows]))
    tasks = review_tasks(venue.papers[0], VenueConfig())
    assert [task.is_done for task in tasks] == [True, False]
    assert tasks[1].due == end_of_day(date(2030, 2, 1))
    assert "Invited" not in repr(export) and not export.problems


def test_a_remark_beside_an_empty_rating_and_text_is_no_review(tmp_path):
    header = ["submission_id", "reviewer_id", "rating", "text", "Remarks"]
    rows = [header, [1, "a", 4, "Fine.", ""], [1, "b", "", "", "Reminded on Monday"]]
    (paper,) = read(write_table(tmp_path / "t.csv", rows))[0].papers
    assert [task.is_done for task in review_tasks(paper, VenueConfig())] == [True, False]


@pytest.mark.parametrize(
    "header",
    [
        ["Entry ID", "Judge", "Score", "Feedback"],
        ["Abstract #", "Reviewer", "Mark", "Comments"],
        ["ID of the project", "Evaluator", "Stars", "Review"],
        ["Tracking Number", "Referee", "Overall", "Remarks"],
    ],
)
def test_more_names_from_other_systems(tmp_path, header):
    rows = [header, [1, "ann", 4, "It is clear."], [1, "bo", 2, "It is not new."]]
    (paper,) = read(write_table(tmp_path / "t.csv", rows))[0].papers
    assert [(t.review.rating, t.review.text) for t in paper.threads] == [
        (4, "It is clear."),
        (2, "It is not new."),
    ]


@pytest.mark.parametrize("extra", [("Status", "Accepted"), ("Abstract", "On moths.")])
def test_a_status_or_an_abstract_does_not_make_it_cmt_s_list_of_papers(tmp_path, extra):
    rows = [["Paper ID", "Reviewer", "Score", extra[0]], [1, "ann", 4, extra[1]]]
    assert read(write_table(tmp_path / "t.csv", rows))[0].papers[0].ratings == [4]


@pytest.mark.parametrize("nothing", ["", "Not Answered"])
def test_a_review_s_own_status_is_no_decision(tmp_path, nothing):
    header = ["Paper ID", "Reviewer", "Score", "Comments", "Status"]
    rows = [header, [1, "ann", 4, "Fine.", "Completed"], [1, "bo", nothing, nothing, "Pending"]]
    venue, export = read(write_table(tmp_path / "t.csv", rows))
    (paper,) = venue.papers
    assert (len(paper.threads), len(paper.assignments), export.problems) == (1, 2, [])
