import pytest
from support.exports import PSEUDONYMS, read, write_table

from chairside.core.errors import InputError

SECRET = "Between us, I would not trust this group."
FIELDS = ["summary", "overall_recommendation", "anything_else"]
ANSWERS = [["It is sound.", "6: accept", SECRET], ["Très thin.", "3: reject", f"{SECRET}!"]]


@pytest.mark.parametrize("recipe", ["plain", "a cell too many", "dicts", "windows"])
def test_each_recipe_of_the_guide(tmp_path, recipe):
    header, rows, options = ["forum", *FIELDS], [["abc", *row] for row in ANSWERS], {}
    if recipe == "a cell too many":
        rows = [["abc", "", *row] for row in ANSWERS]
    if recipe == "dicts":
        header = ["profileID", *header]
        rows = [[f"~P{n}", "abc", *({"value": a} for a in row)] for n, row in enumerate(ANSWERS)]
    if recipe == "windows":
        options = {"encoding": "cp1252", "lineterminator": "\r\r\n"}
    venue, export = read(write_table(tmp_path / "reviews.csv", [header, *rows], **options))
    (paper,) = venue.papers
    found = {(thread.review.rating, thread.review.text) for thread in paper.threads}
    assert (paper.id, found) == ("abc", {(6, "It is sound."), (3, "Très thin.")})
    assert SECRET not in repr(export)
    if recipe == "dicts":
        assert PSEUDONYMS("~P0") in {thread.review.reviewer_id for thread in paper.threads}


def test_a_fields_readers_hide_it(tmp_path):
    hidden = {"value": SECRET, "readers": ["Conf/Program_Chairs"]}
    rows = [["forum", "rating", "weaknesses"], ["abc", {"value": 6}, hidden]]
    venue, export = read(write_table(tmp_path / "reviews.csv", rows))
    assert [t.review.rating for t in venue.threads()] == [6] and SECRET not in repr(export)


def test_an_empty_forum_column_is_refused_like_a_missing_one(tmp_path):
    rows = [["profileID", "forum", *FIELDS], *(["~P1", "", *row] for row in ANSWERS)]
    with pytest.raises(InputError, match="no forum"):
        read(write_table(tmp_path / "reviews.csv", rows))


def test_a_consoles_export_serves_only_beside_the_guides(tmp_path):
    header = ["number", "forum", "title", "num submitted Reviewers", "average rating", "decision"]
    row = [1, "https://openreview.net/forum?id=abc", "A title", 2, 4.5, "Accept (Poster)"]
    write_table(tmp_path / "status.csv", [header, row])
    other = write_table(tmp_path / "reviews.csv", [["submission_id", "rating"], [1, 4]])
    assert any("Not used" in n and "console" in n for n in read(tmp_path)[1].notices)
    write_table(other, [["forum", *FIELDS], ["abc", *ANSWERS[0]]])
    (paper,) = read(tmp_path)[0].papers
    assert (paper.submission.title, paper.accepted) == ("A title", True)
