"""Every table that a user brings is read alike, however it was saved."""

import gzip
import json
import zipfile
from contextlib import ExitStack

import openpyxl
import pytest
from support.exports import read, review_note, write_table

from chairside.core.errors import InputError
from chairside.plugin.importers.extra_tables import read_pool
from chairside.plugin.importers.files.cells import read_id
from chairside.plugin.importers.files.sources import find_sources
from chairside.plugin.importers.files.spreadsheets import read_rows
from chairside.plugin.importers.files.tables import tables_at
from chairside.plugin.service.roster import read_roster
from chairside.workers.loading import _read_splits


def write_workbook(path, *sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_markdown(path, rows):
    header, *body = (f"| {' | '.join(map(str, row))} |\n" for row in rows)
    path.write_text("".join([header, "|---|---|\n", *body]), encoding="utf-8")


def texts(path):
    tables = tables_at(path, {"text"}, "")
    return [line.get("text") for table in tables for line in table.all_lines()]


SAVERS = {
    "xlsx": write_workbook,
    "markdown": write_markdown,
    "utf-16 tabs": lambda path, rows: write_table(path, rows, "utf-16", delimiter="\t"),
    "windows semicolons": lambda path, rows: write_table(path, rows, "cp1252", delimiter=";"),
    "title": lambda path, rows: write_table(path, [["Ours, for 2030"], [], *rows], delimiter=";"),
    "gzip": lambda path, rows: path.write_bytes(
        gzip.compress(write_table(path, rows).read_bytes())
    ),
}
KINDS = {
    "reviews": (
        [["submission_id", "rating", "text"], [7, 4, "Naïve, but neat, too."]],
        lambda path: [thread.review.text for thread in read(path)[0].threads()],
        ["Naïve, but neat, too."],
    ),
    "roster": (
        [["Email", "Role", "Name", "Conflicts"], ["jo@example.org", "AC", "José", "1, 2, 3, 4, 5"]],
        lambda path: [(chair.name, chair.conflicts) for chair in read_roster(path)],
        [("José", ("1", "2", "3", "4", "5"))],
    ),
    "pool": (
        [["Name", "Country/Region"], ["Jo", "Côte d'Ivoire"]],
        lambda path: read_pool(path, ["country", "seniority"]),
        [{"country": "Côte d'Ivoire"}],
    ),
    "split": ([["Submission ID", "Split"], [7.0, "Test"]], _read_splits, {"7": "test"}),
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("kind", KINDS)
def test_all_tables_accept_the_same_files(tmp_path, kind, saver):
    rows, reader, expected = KINDS[kind]
    SAVERS[saver](tmp_path / "table", rows)
    assert reader(tmp_path / "table") == expected


@pytest.mark.slow
@pytest.mark.parametrize("plain_rows", [0, 30_000], ids=["at once", "after a megabyte"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "A naïve baseline."),
        ("utf-16-le", "A naïve baseline."),
        ("cp1252", "A naïve baseline."),
        ("cp1252", "It’s fine."),
        ("cp1252", "The paper should cite Núñez on this point."),
    ],
)
def test_encodings(tmp_path, encoding, text, plain_rows):
    rows = [["id", "text"], *[[1, "The paper is clear and well argued."]] * plain_rows, [2, text]]
    assert texts(write_table(tmp_path / "t", rows, encoding))[-1] == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "这篇论文写得很清楚，实验也很充分。"),
        ("cp1251", "Статья написана ясно, эксперименты убедительны."),
        ("shift_jis", "この論文は明確に書かれており、実験も十分です。"),
    ],
)
@pytest.mark.parametrize("padding", [1, 150])
def test_code_pages_of_other_scripts(tmp_path, encoding, text, padding):
    english = [[1, 4, "It is well argued. " * padding]] * 95
    path = write_table(
        tmp_path / "t", [["submission_id", "rating", "text"], *english, [2, 3, text]], encoding
    )
    venue, export = read(path)
    assert venue.papers[-1].threads[0].review.text == text
    assert any("is not in UTF-8, and is read as" in notice for notice in export.notices)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "cp1252"])
def test_a_guessed_encoding_is_named_for_json_too(tmp_path, encoding):
    note = json.dumps(review_note("r1"), ensure_ascii=False).replace("sound", "naïve")
    (tmp_path / "notes.json").write_text(note, encoding, errors="ignore")
    notices = read(tmp_path / "notes.json")[1].notices
    assert any("is not in UTF-8" in notice for notice in notices) == (encoding == "cp1252")


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_commas_in_questions_and_prose_are_no_delimiter(tmp_path, delimiter):
    prose = "First, it is new, sound, and clear.\nThen, again, a, b, c, and d fail.\n" * 20 + "So."
    rows = [["Q1 (a,b,c)", "Clarity, rigour, and the authors' claims", "text"], [3, 4, prose]]
    assert texts(write_table(tmp_path / "t", rows, delimiter=delimiter)) == [prose]


def test_the_rows_of_a_file_without_a_header(tmp_path):
    rows = [["1", "7", "Good, really.\nAccept."], ["2", "7", "Weak."]]
    with ExitStack() as stack:
        (source,) = find_sources(write_table(tmp_path / "t", rows, delimiter=";"), stack)
        found = [(row.place, row.cells) for row in read_rows(source)]
    assert found == [("line 1", rows[0]), ("line 3", rows[1])]


def test_no_sheet_or_cell_of_a_roster_is_passed_over(tmp_path):
    header, path = ["email", "role"], tmp_path / "roster"
    write_workbook(path, [header, ["a@example.org", "pc"]], [header, ["b@example.org", "ac"]])
    assert [chair.email for chair in read_roster(path)] == ["a@example.org", "b@example.org"]
    write_workbook(path, [header, ["a@example.org", "pc", None, 7]])
    with pytest.raises(InputError, match="row 2: more cells than columns"):
        read_roster(path)


def test_prose_beside_a_table_is_left_alone_but_a_damaged_table_is_not(tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("README.txt", '"To be read first\nby all of us.\n')
        archive.writestr("reviews.csv", "submission_id,rating\n" + "1,5\n" * 2000 + "2,6\n")
    assert "Not used: README.txt." in read(path)[1].notices
    path.write_bytes(path.read_bytes().replace(b"2,6\n", b"2,7\n"))
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    ("cell", "expected"), [("2E+00", "2"), ("8.43E+02", "843"), ("2E5", "2E5")]
)
def test_an_id_in_exponent_notation(cell, expected):
    assert read_id(cell) == expected
