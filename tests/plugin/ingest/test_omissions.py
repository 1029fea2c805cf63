import pytest
from support.exports import paper_note, read, write_notes

from chairside.core.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "marks.csv").write_text("work,mark\n1,4\n")
    (tmp_path / "other.json").write_text('{"marks": [4]}')
    return tmp_path


def test_a_refusal_says_what_was_passed_over_and_why(folder):
    with pytest.raises(InputError, match=r"marks.csv \(no known export .* other.json \(it is JSON"):
        read(folder)


def test_so_does_a_run_that_finds_submissions_alone(folder):
    write_notes(folder / "notes.jsonl", [paper_note()])
    notices = " ".join(read(folder)[1].notices)
    assert "holds no reviews" in notices and "marks.csv (no known export" in notices
