from datetime import UTC, date, datetime

import openpyxl
import pytest
from click.testing import CliRunner
from support.exports import PSEUDONYMS, paper_note, review_note, write_notes, write_table

import chairside
from chairside.cli.main import main
from chairside.core.assembly import assemble
from chairside.core.config import VenueConfig, end_of_day
from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_stored_venue
from chairside.core.errors import InputError
from chairside.core.records import UNDATED
from chairside.core.settings import load_settings
from chairside.plugin.importers.files.cells import read_deadline
from chairside.plugin.ingest.dispatch import read_inputs
from chairside.plugin.ingest.importing import import_inputs

HEADER = ["submission_id", "role", "person", "due"]
REVIEWS = [["submission_id", "reviewer_id", "rating"], [1, "ann", 6], [1, "bo", 3], [2, "ann", 8]]
MARCH_25 = end_of_day(date(2030, 3, 25))


@pytest.fixture
def reviews(tmp_path):
    return write_table(tmp_path / "reviews.csv", REVIEWS)


def read(path, *rows, header=HEADER, **config):
    folder = path if path.is_dir() else path.parent
    table, config = write_table(folder / "assignments.csv", [header, *rows]), VenueConfig(**config)
    export = read_inputs([path], config=config, pseudonyms=PSEUDONYMS, assignments=table)
    return {d.id: d for d in assemble(export.records, export.facts, config).papers}, export


def test_a_table_gives_reviewers_chairs_and_deadlines(reviews):
    papers, export = read(
        reviews,
        [1, "reviewer", "ANN ", "2030-03-25"],
        ["1.0", "Reviewers", "cy", "2030-03-25"],
        ["#1", "referee", "cy", "2030-03-28"],
        [1, "Meta-Reviewer", "Ada Example <ada@example.org>", "2030-04-10"],
        [1, "secondary AC", "Eve", ""],
        [1, "SAC", "sam@example.org", ""],
    )
    first = papers["1"]
    assert {one.reviewer_id: one.due for one in first.assignments} == {
        first.threads[0].review.reviewer_id: MARCH_25,
        PSEUDONYMS("cy"): end_of_day(date(2030, 3, 28)),
    }
    assert {(one.name, one.email, one.is_secondary) for one in first.submission.chairs} == {
        ("Ada Example", "ada@example.org", False),
        ("Eve", "", True),
        ("", "sam@example.org", False),
    }
    assert first.submission.senior_area_chairs == (PSEUDONYMS("sam@example.org"),)
    assert PSEUDONYMS("ada@example.org") in first.submission.area_chairs
    assert first.submission.deadlines.reviews == MARCH_25
    assert first.submission.deadlines.meta_reviews == end_of_day(date(2030, 4, 10))
    assert not papers["2"].assignments
    assert not export.problems


@pytest.mark.parametrize("show_names", [False, True])
def test_reviewers_are_named_only_where_the_venue_shows_names(reviews, show_names):
    rows = [1, "reviewer", "zebedee"], [2, "reviewer", "quill@example.org; yves@example.org"]
    papers, export = read(reviews, *rows, show_names=show_names)
    asked = {one.reviewer_id for one in papers["2"].assignments}
    assert asked >= {PSEUDONYMS("quill@example.org"), PSEUDONYMS("yves@example.org")}
    assert ("zebedee" in repr(export), "quill" in repr(export)) == (show_names, show_names)


def test_a_submission_without_reviews_appears_beside_a_table_of_reviews(reviews):
    papers, export = read(reviews.parent, [1, "reviewer", "ann"], [3, "reviewer", "bo"])
    assert (len(papers["3"].threads), len(papers["3"].assignments)) == (0, 1)
    assert any("such as 3 (line 3)" in notice for notice in export.notices)
    assert not any("Not used" in notice for notice in export.notices)


def test_a_venue_may_have_no_review_at_all(tmp_path):
    papers, _ = read(write_table(tmp_path / "reviews.csv", REVIEWS[:1]), [7, "reviewer", "ann"])
    assert list(papers) == ["7"]


def test_beside_notes_it_keeps_all_that_they_say(tmp_path):
    notes = [
        paper_note(1, authorids=["~Author1"], abstract="An abstract."),
        review_note("r1", reviewer_id="~Ann_Lee1"),
        review_note("r2", by="Reviewer_9bQx"),
    ]
    papers, export = read(
        write_notes(tmp_path / "notes.jsonl", notes),
        ["paper1", "reviewer", "~Ann_Lee1"],
        ["Submission 1", "reviewer", "Reviewer_9bQx"],
        [1, "area chair", "~Ada_Example1"],
        [44, "reviewer", "~Ann_Lee1"],
    )
    (paper,) = papers.values()
    assert (paper.submission.abstract, len(paper.submission.authors)) == ("An abstract.", 1)
    assert paper.submission.area_chairs == (PSEUDONYMS("~Ada_Example1"),)
    assert {one.signature or one.reviewer_id for one in paper.assignments} == {
        "Reviewer 9bQx",
        PSEUDONYMS("~Ann_Lee1"),
    }
    (problem,) = export.problems
    assert (problem.place, problem.cause) == ("line 5", "skipped: there is no submission '44'")


def test_reviewers_named_otherwise_than_in_the_reviews_get_a_warning(reviews):
    _, export = read(reviews, [1, "reviewer", "Ann Lee"])
    assert any("seem to owe one" in notice for notice in export.notices)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, "shepherd", "cy"], "line 2: unknown role 'shepherd'"),
        ([1, "reviewer", "cy", "03/04/2030"], "line 2: .* the day or the month first"),
        ([1, "reviewer", "cy", "March 2030"], "line 2: .* names no day"),
        ([1, "reviewer", "cy", "2030-03-25 17:00 CST"], "line 2: .* time zones"),
        ([1, "reviewer", "cy", "soon"], "line 2: .* not a date"),
        (["x9", "reviewer", "cy"], "line 2: neither 'x9' nor"),
    ],
)
def test_a_row_that_could_be_misread_is_refused_by_its_line(reviews, row, message):
    with pytest.raises(InputError, match=message):
        read(reviews, row)


def test_one_clear_date_settles_the_column(reviews):
    papers, _ = read(
        reviews, [1, "reviewer", "cy", "03/04/2030"], [2, "reviewer", "cy", "25/03/2030"]
    )
    assert papers["1"].assignments[0].due == end_of_day(date(2030, 4, 3))


def test_dates_in_their_usual_forms():
    days = ["2030-03-25", "25 March 2030", "Mar 25, 2030", "3/25/2030", "25.03.2030", "47567"]
    days += ["2030/03/25", "2030-03-25 00:00:00", "2030-03-25 AoE", "25-Mar-30"]
    days += ["2030-03-25 23:59 (AoE)", "2030-03-25 23:59 UTC-12", "March 25, 2030 11:59pm AoE"]
    assert {cell: read_deadline(cell) for cell in days} == dict.fromkeys(days, MARCH_25)
    times = ["2030-03-25T00:00Z", "2030-03-25T00:00:00+00:00", "2030-03-25 01:00 GMT+1"]
    assert set(map(read_deadline, times)) == {datetime(2030, 3, 25, tzinfo=UTC)}


def test_the_python_api_takes_a_workbook_and_a_moment(reviews, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Paper ID", "Role", "Person", "Due date"])
    book.active.append([1, "Reviewer", "cy", date(2030, 3, 25)])
    book.save(table := tmp_path / "assignments.xlsx")
    venue = chairside.load(reviews, assignments=table)
    assert (venue.papers[0].assignments[0].due, venue.now) == (MARCH_25, UNDATED)
    assert chairside.load(reviews, now=date(2030, 3, 25)).now == MARCH_25


def test_a_wrong_moment_or_a_misplaced_table_names_the_option(reviews, tmp_path):
    table = write_table(tmp_path / "assignments.csv", [HEADER, [1, "reviewer", "cy", ""]])
    for given, option in ([reviews, "--now", "teatime"], "--now"), ([table], "--assignments"):
        arguments = ["analyze", *map(str, given), "--out", str(tmp_path / "out")]
        result = CliRunner().invoke(main, arguments)
        assert (result.exit_code, option in result.output) == (2, True)


def test_an_area_chair_who_is_also_the_senior_is_chased(reviews, tmp_path):
    rows = [HEADER, [1, "ac", "Ada", "2030-04-10"], [1, "sac", "Ada", ""], [2, "sac", "Ada", ""]]
    table, out = write_table(tmp_path / "who.csv", rows), tmp_path / "out"
    options = ["--assignments", str(table), "--now", "2030-04-20", "--out", str(out)]
    assert CliRunner().invoke(main, ["report", str(reviews), *options]).exit_code == 0
    (owed,) = (out / "chase.csv").read_text().splitlines()[1:]
    assert owed.startswith("1,area_chair,Ada,meta_review,")


def test_a_column_of_conflicts_is_not_passed_over(reviews):
    with pytest.raises(InputError, match="List conflicts in the roster"):
        read(reviews, [1, "ac", "Ada", "2"], header=[*HEADER[:3], "Conflicts"])


@pytest.mark.parametrize(
    ("rows", "chaired"),
    [
        ([[1, "reviewer", "ann"], [2, "ac", "Bo"], [3, "ac", "Bo"]], "2345"),
        ([[2, "ac", "Bo"], [3, "ac", "Bo"]], "2345"),
        ([[1, "ac", ""]], "2345"),
        ([[2, "ac", "Bo"]], "12345"),
        ([[paper, "reviewer", "ann"] for paper in (1, 2, 3)], "12345"),
    ],
    ids=["other roles only", "no row", "no person", "a part", "silent on the role"],
)
def test_a_later_table_removes_an_area_chair_only_where_it_is_whole(tmp_path, rows, chaired):
    def imported(*paths, rows):
        table = write_table(tmp_path / "who.csv", [HEADER[:3], *rows])
        import_inputs(store, "Conf", paths, pseudonyms=PSEUDONYMS, assignments=table)
        with store.reading() as connection:
            forums = load_stored_venue(connection, "Conf").papers
        return "".join(forum.id for forum in forums if forum.submission.area_chairs)

    papers = [[paper, 5, track] for paper, track in enumerate("AAABB", start=1)]
    reviews = write_table(tmp_path / "r.csv", [["submission_id", "rating", "track"], *papers])
    with open_store(load_settings()) as store:
        assert imported(reviews, rows=[[paper, "ac", "Ada"] for paper in range(1, 6)]) == "12345"
        assert imported(rows=rows) == chaired
