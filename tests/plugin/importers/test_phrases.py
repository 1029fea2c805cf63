import pytest
from support.factories import submission

from chairside.core.errors import InputError
from chairside.plugin.importers.extra_tables import read_phrases

SUBMISSIONS = [submission(id="aBc", number=7), submission(id="dEf", number=8)]


def read(tmp_path, text):
    (tmp_path / "phrases.csv").write_text(text, encoding="utf-8-sig")
    return read_phrases(tmp_path / "phrases.csv", SUBMISSIONS)


def test_a_row_names_a_submission_by_id_or_number_or_is_for_all(tmp_path):
    rows = "Paper ID;Phrase\n;in  all\naBc;by id\n7.0;by number\n9;unknown\ndEf;\n"
    table = read(tmp_path, rows)
    assert table.phrases == {"": {"in all"}, "aBc": {"by id", "by number"}}
    assert [problem.cause for problem in table.problems] == [
        "skipped: there is no such submission",
        "skipped: it has no phrase",
    ]


def test_a_number_that_two_tracks_share_gives_both_submissions_the_phrase(tmp_path):
    (path := tmp_path / "phrases.csv").write_text("submission_id,phrase\n7,a lit path\n")
    table = read_phrases(path, [*SUBMISSIONS, submission(id="gHi", number=7)])
    assert table.phrases == {"aBc": {"a lit path"}, "gHi": {"a lit path"}}


def test_a_lone_column_is_for_all_and_a_lone_header_holds_none(tmp_path):
    assert read(tmp_path, "phrase\nin all\n").phrases == {"": {"in all"}}
    assert read(tmp_path, "submission_id,phrase\n").phrases == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("article,phrase\n7,a lit path\n", "no column 'submission_id'"),
        ("submission_id,words\n7,a lit path\n", "no header"),
        ("submission_id,phrase\n7,a\n", "too short"),
        ("submission_id,phrase\n9,a lit path\n", "none of its rows"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
