from pathlib import Path

import pytest
from click.testing import CliRunner
from support.exports import cmt_reviews, threads, write_cmt

from chairside.cli.main import main
from chairside.core.db.database import Store
from chairside.core.db.venues import load_records, load_stored_venue
from chairside.core.settings import load_settings

FEEDBACK = [["Paper ID", "Q1 (Rebuttal)"], [1, "We have added the proof."]]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.output


def export(folder, *ratings, question="Overall rating"):
    rows = cmt_reviews(["Comments", question], *(["It is fine.", rating] for rating in ratings))
    return write_cmt(Path(folder, "Reviews.xls"), rows).parent


def stored(read=load_stored_venue):
    with Store(load_settings().store_url()) as store, store.reading() as connection:
        return read(connection, "Conf")


def versions():
    return stored(lambda *place: sorted(map(repr, load_records(*place))))


def test_inspect_writes_a_config_file_that_changes_nothing_until_it_is_edited():
    other = cmt_reviews(["Verdict", "Strengths"], *[["Accept", "Neat."]] * 3, ["Reject", "Few."])
    write_cmt(export("cmt", 2, 4) / "Demos.xls", {'The "demo" track': other[::4]})
    shown = run("inspect", "cmt")
    assert "3 reviews" in shown and 'comes from the question "Q2 (Overall rating)"' in shown
    run("inspect", "cmt", "--config", "venue.toml", "--out", "again.toml")
    assert Path("again.toml").read_text() == Path("venue.toml").read_text()
    edited = (
        Path("venue.toml")
        .read_text()
        .replace("# higher_is_better = true", "higher_is_better = false")
    )
    Path("venue.toml").write_text(edited)
    assert "(1 is best)" in run("inspect", "cmt", "--config", "venue.toml")
    assert Path("venue.toml").read_text() == edited


def test_inspect_asks_its_question_and_still_writes_the_file():
    assert "What is each worth?" in run("inspect", export("cmt", "Meh", "Wow"), status=2)
    text = Path("venue.toml").read_text()
    Path("venue.toml").write_text(text.replace('# words = { "Meh" = 0', 'words = { "Meh" = -1'))
    assert "Meh = -1, Wow = 0" in run("inspect", "cmt", "--config", "venue.toml")


@pytest.mark.parametrize("order", [list, reversed])
def test_dated_exports_build_a_history_in_any_order(order):
    write_cmt(export("later", 4, 3) / "AuthorFeedback.xls", FEEDBACK)
    for folder, time in order([(export("first", 2, 3), "2030-03-10"), ("later", "2030-03-20")]):
        run("import", folder, "--venue", "Conf", "--as-of", time)
    assert [thread.change for thread in stored().threads()] == [2, 0]


def test_importing_the_same_files_again_changes_nothing():
    assert "for 1 submission" in run("import", export("cmt", 2, 3), "--venue", "Conf")
    before = versions()
    assert "for 0 submissions" in run("import", "cmt", "--venue", "Conf")
    assert versions() == before


def test_a_partial_export_keeps_what_is_known():
    papers = [["Paper ID", "Author Emails", "Status"], [1, "a@example.org", "Accept"]]
    Path("venue.toml").write_text('[form]\nrating = "Q2"')
    write_cmt(export("all", 2, 9, question="Points") / "Papers.xls", papers)
    run("import", "all", "--venue", "Conf", "--config", "venue.toml")
    run("import", export("part", 3, question="Points"), "--venue", "Conf")
    venue = stored()
    assert (str(venue.scale), venue.config.form.rating) == ("1 to 10", "Q2")
    assert venue.papers[0].submission.authors
    assert [thread.review.rating for thread in threads(venue).values()] == [3, 9]


def test_a_failed_import_stores_nothing():
    run("import", export("cmt", 2), "--venue", "Conf")
    before = versions()
    (export("cmt", 5) / "Papers.xls").write_text("<Workbook><Worksheet>")
    assert "cut short" in run("import", "cmt", "--venue", "Conf", status=2)
    assert "not a time" in run("import", "cmt", "--venue", "Conf", "--as-of", "1/2/30", status=2)
    assert versions() == before


def test_a_time_before_the_reviews_own_dates_loses_no_rebuttal():
    write_cmt(export("cmt", 4) / "AuthorFeedback.xls", FEEDBACK)
    run("import", "cmt", "--venue", "Conf", "--as-of", "2020-01-01")
    assert threads(stored())["1-1"].responses


def test_a_time_in_the_future_gets_a_warning():
    assert "in the future" in run(
        "import", export("cmt", 4), "--venue", "C", "--as-of", "2999-01-01"
    )
