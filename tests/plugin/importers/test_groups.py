import pytest

from chairside.core.errors import InputError
from chairside.core.records import Submission
from chairside.plugin.importers.extra_tables import match_groups, read_groups

SUBMISSIONS = [Submission(id=f"Forum{number}", number=number) for number in range(1, 5)]


def read(tmp_path, text):
    (path := tmp_path / "groups.csv").write_text(text)
    groups, notices = read_groups(path, SUBMISSIONS)
    return match_groups(groups, SUBMISSIONS)[0], notices


def test_a_table_as_typed_gives_clean_groups(tmp_path):
    groups, notices = read(
        tmp_path,
        "Paper ID;Title;Region;first time\n"
        "Forum1;A;NA;1.0\n#2;B; asia;1\n3.0;C;Asia ;n/a\n9;D;NA;0\n",
    )
    assert groups == {
        "Region": {"Forum1": "NA", "Forum2": "asia", "Forum3": "asia"},
        "first time": {"Forum1": "1", "Forum2": "1"},
    }
    assert notices == ["No submission was found for 1 id in the groups: 9."]


def test_a_number_that_two_tracks_share_names_neither_submission():
    submissions = [*SUBMISSIONS, Submission(id="Short1", number=1)]
    groups = {"Region": {"1": "EU", "2": "EU", "Short1": "Asia"}}
    assert match_groups(groups, submissions) == (
        {"Region": {"Forum2": "EU", "Short1": "Asia"}},
        ["1"],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,region\nAda,EU\n", "no header"),
        ("submission_id\n1\n2\n", "no column puts two"),
        ("submission_id,region\n7,EU\n8,EU\n", "none of its submissions"),
        (
            "submission_id,region\n1,EU\n1,Asia\n",
            "line 3: an earlier row gives submission 1 another",
        ),
        ("submission_id,region,Region\n1,EU,EU\n", "two columns"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
