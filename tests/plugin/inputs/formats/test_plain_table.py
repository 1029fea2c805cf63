from support.exports import read, write_table


def test_the_abstract_and_the_meta_review_belong_to_the_submission(tmp_path):
    header = ["submission_id", "rating", "abstract", "meta_review", "recommendation"]
    rows = [header, [1, 6, "On moths.", "", ""], [1, 3, "", "On balance, yes.", "Accept"]]
    (dossier,) = read(write_table(tmp_path / "t.csv", rows))[0].dossiers
    assert dossier.submission.abstract == "On moths."
    assert [(m.recommendation, m.text) for m in dossier.meta_reviews] == [
        ("Accept", "On balance, yes.")
    ]
    assert [(t.review.rating, t.review.text) for t in dossier.threads] == [(6, ""), (3, "")]
    assert dossier.meta_review.accepts is True


def test_a_writer_is_named_only_where_the_venue_shows_names(tmp_path):
    rows = [["submission_id", "rating", "reviewer_id", "reviewer name"], [1, 6, "r7", "Ann Lee"]]
    path = write_table(tmp_path / "t.csv", rows)
    assert "Ann Lee" not in repr(read(path)[1])
    (dossier,) = read(path, show_names=True)[0].dossiers
    (assignment,) = dossier.assignments
    assert (assignment.name, assignment.is_implied) == ("Ann Lee", True)
    assert assignment.reviewer_id == dossier.threads[0].review.reviewer_id


def test_a_recommendation_without_a_rating_is_the_reviewers_own(tmp_path):
    rows = [["submission_id", "recommendation"], [1, 6], [2, 3]]
    venue, _ = read(write_table(tmp_path / "t.csv", rows))
    assert [thread.review.rating for thread in venue.threads()] == [6, 3]
    assert not any(dossier.meta_reviews for dossier in venue.dossiers)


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
    assert any("Suggestion of reviewers" in n and "prose" in n for n in export.notices)
    venue, _ = read(path, form={"prose": ["Suggestion of reviewers"]})
    assert [thread.review.text for thread in venue.threads()] == ["Ask Ann Lee."]


def test_a_row_without_a_review_lists_a_submission_or_who_is_to_review_it(tmp_path):
    header = ["submission_id", "title", "reviewer_id", "rating"]
    rows = [header, [1, "Moths", "r1", ""], [1, "Moths", "r2", 6], [2, "Bats", "", ""]]
    venue, export = read(write_table(tmp_path / "t.csv", rows), show_names=True)
    moths, bats = venue.dossiers
    assert [thread.id for thread in moths.threads] == ["1-2"]
    assert sorted((a.name, a.is_implied) for a in moths.assignments) == [
        ("r1", False),
        ("r2", False),
    ]
    assert (bats.submission.title, bats.threads, export.problems) == ("Bats", (), [])
