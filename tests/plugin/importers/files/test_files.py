"""Plain tables, files as people save them, and files that must be refused."""

import gzip
import io
import json
import tracemalloc
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exports import (
    PSEUDONYMS,
    cmt_reviews,
    read,
    review_note,
    spreadsheetml,
    threads,
    write_cmt,
    write_table,
)

from chairside.core.errors import InputError
from chairside.plugin.importers.files import sources

HEADER = ["submission_id", "review_id", "rating_before", "rating", "text", "response", "decision"]
ROWS = [
    [843, "a", 3, 3.5, "Naïve, but “neat”;\nsee below.", "We agree.", "Accept"],
    [843, "b", "", 4, "Fine.", "", "Accept"],
    [844, "c", 2, 2, "", "", "Reject"],
]
NOTES = "".join(json.dumps(review_note(f"r{n}")) + "\n" for n in range(3)).encode()
REVIEWS = cmt_reviews(["Comments", "Rating"], ["Fine.", 4], ["Poor.", 1])
XML = "".join(spreadsheetml({"Main": REVIEWS})).encode()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


@contextmanager
def peak_memory():
    """Yields a function that gives the most bytes held within the block, once it has ended."""
    peaks = []
    tracemalloc.start()
    try:
        yield peaks.pop
    finally:
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """For property tests, whose examples overwrite one file."""
    return tmp_path_factory.mktemp("examples") / "input"


def test_a_plain_table(tmp_path):
    venue, export = read(write_table(tmp_path / "t.csv", [HEADER, *ROWS]))
    found = threads(venue)
    assert [thread.change for thread in found.values()] == [0.5, None, 0]
    assert (found["a"].review.text, found["a"].response_text) == (ROWS[0][4], "We agree.")
    assert (found["a"].earlier.sections, found["b"].responses) == ((), ())
    assert [paper.accepted for paper in venue.papers] == [True, False]
    assert export.problems == []


def test_reviews_get_ids_that_are_unique_in_the_venue(tmp_path):
    rows = [["submission_id", "rating", "review_id"], [1, 5, 1], [1, 6, ""], [2, 7, 1]]
    assert list(threads(read(write_table(tmp_path / "t", rows))[0])) == ["1-1", "1-2", "2-1"]


def test_other_columns_go_through_form_detection(tmp_path):
    header = ["Paper ID", "Reviewer ID", "Overall score", "Strengths", "Notes to chairs", "Novelty"]
    path = write_table(tmp_path / "t", [header, [1, "ann@example.org", 4, "Clear.", "SECRET", 2]])
    venue, export = read(path)
    review = next(venue.threads()).review
    assert (review.rating, review.text, review.aspects) == (4, "Clear.", {"novelty": 2})
    assert review.reviewer_id == PSEUDONYMS("ann@example.org")
    assert "SECRET" not in repr(export)


def test_bad_rows_are_reported_with_their_lines(tmp_path):
    rows = [["submission_id", "rating", "text"], [1, 5, "Two\nlines"], ["", 5, ""], [1, "N/A", ""]]
    venue, export = read(write_table(tmp_path / "t", rows))
    assert [thread.review.rating for thread in venue.threads()] == [5, None]
    assert [problem.place for problem in export.problems] == ["line 4", "line 5"]


def test_totals_and_remarks_are_no_reviews(tmp_path):
    rows = [["submission_id", "rating"], [1, "5.0E+00"], ["Total", 5], ["Exported on Monday"]]
    venue, export = read(write_table(tmp_path / "t", rows))
    assert [paper.ratings for paper in venue.papers] == [[5]]
    assert [problem.cause.split()[-1] for problem in export.problems] == ["totals", "remark"]


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    delimiter=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    spelling=st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "]),
    above=st.sampled_from([[], [["Reviews, as of Monday"], []], [["sep=;"]]]),
    blank=st.sampled_from(["", "N/A", "-"]),
    as_floats=st.booleans(),
)
def test_a_table_reads_the_same_however_it_is_saved(
    scratch, encoding, delimiter, ending, spelling, above, blank, as_floats
):
    def saved(cell):
        if isinstance(cell, str):
            return cell or blank
        return str(float(cell) if as_floats else cell).replace(
            ".", "," if delimiter == ";" else "."
        )

    expected = read(write_table(scratch, [HEADER, *ROWS]))[0]
    rows = [*above, map(spelling, HEADER), [""] * 7, *(map(saved, row) for row in ROWS), []]
    write_table(scratch, rows, encoding, delimiter=delimiter, lineterminator=ending)
    assert read(scratch)[0] == expected


@pytest.mark.slow
@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]) | st.just("\n")))
def test_any_text_survives_every_container(scratch, text):
    text = f"It ]]> {text} ends."
    for container in ("xml", "xls", "csv", "tsv"):
        write_cmt(scratch, cmt_reviews(["Comments", "Rating"], [text, 4]), container)
        assert next(read(scratch)[0].threads()).review.text == text


@pytest.mark.slow
@given(st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(scratch, data):
    books = [write_cmt(scratch, REVIEWS, kind).read_bytes() for kind in ("xls", "csv")]
    for whole in (NOTES, XML, gzip.compress(NOTES, mtime=0), zipped(a=XML), *books):
        start, noise = data.draw(st.integers(0, len(whole))), data.draw(st.binary(max_size=4))
        rest = whole[start + len(noise) :] if noise else b""
        scratch.write_bytes(whole[:start] + noise + rest)
        try:
            assert read(scratch)[1].records
        except InputError as error:
            assert error.source.startswith(str(scratch)) and error.cure


@pytest.mark.parametrize(
    "spelling",
    [
        "3/25/2030 10:05:00 AM -08:00",
        "2030-03-25T18:05:00Z",
        "2030-03-25 18:05",
        "25/03/2030 18:05",
        "25.3.2030 18:05",
        "25 March 2030, 6:05 pm",
        "47567.753472222",
    ],
)
def test_dates(tmp_path, spelling):
    rows = [REVIEWS[0], [*REVIEWS[1][:5], spelling, "", *REVIEWS[1][7:]]]
    venue, _ = read(write_cmt(tmp_path / "r", rows, "csv"))
    assert next(venue.threads()).review.created == datetime(2030, 3, 25, 18, 5, tzinfo=UTC)


def test_an_ambiguous_date_is_named_and_not_guessed(tmp_path):
    rows = [REVIEWS[0], [*REVIEWS[1][:5], "01/02/2030", "", *REVIEWS[1][7:]]]
    venue, export = read(write_cmt(tmp_path / "r", rows, "csv"))
    assert next(venue.threads()).review.created is None
    assert "line 4: a date is not used because it could have the day" in export.notices[0]


def test_cells_that_a_spreadsheet_left_out_and_characters_that_xml_forbids(tmp_path):
    skipped = b'<Cell><Data ss:Type="String"><![CDATA[Fine.]]></Data></Cell><Cell>'
    content = XML.replace(skipped, b'<Cell ss:Index="9">').replace(b"Poor.", b"Poor\x02work.")
    (tmp_path / "r").write_bytes(content)
    found = [(t.review.text, t.review.rating) for t in read(tmp_path / "r")[0].threads()]
    assert found == [("", 4), ("Poor work.", 1)]


def test_a_cell_with_formatted_text_and_a_comment(tmp_path):
    text, comment = b"Very <B>fine</B>.</Data>", b"<Comment><Data>Ask Ann.</Data></Comment>"
    content = XML.replace(b"<![CDATA[Fine.]]></Data>", text + comment)
    (tmp_path / "r").write_bytes(content.replace(b"<Cell>", b"<!-- Saved again --><Cell>"))
    assert [t.review.text for t in read(tmp_path / "r")[0].threads()] == ["Very fine.", "Poor."]


REFUSED = {
    "the file is empty": b" \n",
    "not recognised": b"\x89PNG\r\n\x1a\n\x00\x00\x00",
    "its content is not recognised": b'{"name": "some other JSON"}',
    "line 3: the file is cut short": NOTES[:-20],
    r"line 1, column \d+: the file is cut short": b'{"notes": [' + NOTES[:200],
    "input: the file is cut short": gzip.compress(NOTES)[:-30],
    r"line \d: the file is cut short": XML[:-200],
    "damaged or cut short": zipped(a=XML)[:-30],
    "workbook is damaged": b"\xd0\xcf\x11\xe0" + bytes(600),
    "line 2: a quotation mark is never closed": b'submission_id,rating,text\n1,5,"Good\n2,4,Bad\n',
    "line 2: a quotation": b'submission_id,rating,text\n1,5,"Good\n2,4,"Bad"\n',
    "input, line 2: a quot": b'submission_id,rating,text\n1,5,"Good',
    "line 3: the file is cut": b"submission_id,rating,text\n1,5,Good\n2,4",
    "line 2: it has 3 cells, but the header has 2": b"submission_id,rating\n1,3,5\n",
    "no rating column": b"submission_id,text\n1,Good\n",
    "no submission_id column": b"review_id,rating\n1,5\n",
    "no submissions or reviews": b"submission_id,rating\n",
    'two columns are called "rating"': b"submission_id,rating,Rating\n1,2,3\n",
    "line 3: review a is also at line 2": b"submission_id,review_id,rating\n1,a,2\n1,a,3\n",
    "DOCTYPE": XML.replace(b"<Workbook", b'<!DOCTYPE a [<!ENTITY b "c">]><Workbook'),
    "nested too deeply": XML.replace(b"<Table>", b"<Table>" * 300),
    "nesting is past the limit of about": b"[" * 100_000,
    "nesting of archives": zipped(a=zipped(b=zipped(c=zipped(d=XML)))),
    "number of columns": XML.replace(b"<Cell>", b'<Cell ss:Index="999999999">'),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, message):
    (tmp_path / "input").write_bytes(REFUSED[message])
    with pytest.raises(InputError, match=message):
        read(tmp_path / "input")


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="nowhere: there is no such file"):
        read(tmp_path / "nowhere")
    with pytest.raises(InputError, match="no submissions or reviews"):
        read(tmp_path)


LONG = b"word " * 2000


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("FILE_BYTES", LONG, "its size"),
        ("IN_MEMORY_BYTES", b'["' + LONG + b'"]', "its size"),
        ("UNPACKED_BYTES", gzip.compress(NOTES * 9), "unpacked size"),
        ("UNPACKED_BYTES", zipped(a=XML, b=XML), "unpacked size"),
        ("PACKING_RATIO_FROM", gzip.compress(b"\n" * 2_000_000), "times its packed size"),
        ("IN_MEMORY_BYTES", gzip.compress(b'["' + LONG + b'"]'), "its size"),
        ("IN_MEMORY_BYTES", zipped(a=b'["' + LONG + b'"]'), "its size"),
        ("LINE_CHARACTERS", NOTES + LONG, "line 4: the line is past"),
        ("TEXT_CHARACTERS", XML.replace(b"Fine", LONG), "row 4: a text is past"),
        ("TEXT_CHARACTERS", b"submission_id,rating,text\n1,2," + LONG, "2: a text is past"),
    ],
    ids=range(10),
)
def test_limits(tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(sources, limit, 3000)
    (tmp_path / "input").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "input")


@pytest.mark.slow
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("limit", ["IN_MEMORY_BYTES", "LINE_CHARACTERS"])
def test_an_endless_line_is_refused_without_being_held(tmp_path, monkeypatch, pack, limit):
    (tmp_path / "input").write_bytes(NOTES)
    read(tmp_path / "input")  # The first read loads chardet's models, which are not the line's.
    monkeypatch.setattr(sources, "LINE_CHARACTERS", 3000)
    monkeypatch.setattr(sources, limit, 3000)
    (tmp_path / "input").write_bytes(pack(b'{"id": "' + b"a" * 40 * sources.MB))
    with peak_memory() as peak, pytest.raises(InputError, match="is past the limit"):
        read(tmp_path / "input")
    assert peak() < 10 * sources.MB


@pytest.mark.parametrize(
    ("start", "piece"),
    [(b"submission_id,rating\n1,", b"6"), (b"<Workbook><Worksheet><Table><Row>", b"<Cell/>")],
    ids=["CSV", "XML"],
)
def test_an_endless_row_is_refused_without_being_held(tmp_path, monkeypatch, start, piece):
    (tmp_path / "input").write_bytes(NOTES)
    read(tmp_path / "input")
    monkeypatch.setattr(sources, "LINE_CHARACTERS", 3000)
    (tmp_path / "input").write_bytes(start + piece * (40 * sources.MB // len(piece)))
    with peak_memory() as peak, pytest.raises(InputError, match="is past the limit"):
        read(tmp_path / "input")
    assert peak() < 20 * sources.MB


def test_a_document_may_be_on_one_line_of_any_length(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LINE_CHARACTERS", 3000)
    (tmp_path / "input").write_text(json.dumps([review_note(f"r{n}") for n in range(30)]))
    assert len(threads(read(tmp_path / "input")[0])) == 30


def test_an_overlong_field_costs_only_its_own_end(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "TEXT_CHARACTERS", 3000)
    (tmp_path / "input").write_bytes(NOTES.replace(b"sound", LONG, 1))
    venue, export = read(tmp_path / "input")
    assert [thread.review.rating for thread in venue.threads()] == [6, 6, 6]
    assert 2990 < len(threads(venue)["r0"].review.text) <= 3000
    assert [problem.place for problem in export.problems] == ["line 1"]


@pytest.mark.parametrize(
    ("values", "papers", "scale"),
    [
        (range(1, 6), 10, "1 to 5"),
        (range(-3, 4), 10, "-3 to 3"),
        (range(2, 9), 10, "1 to 10"),
        (range(1, 6), 3, "1 to 10"),
    ],
)
def test_a_track_on_another_scale_is_told_by_its_ratings(tmp_path, values, papers, scale):
    rows = [["submission_id", "track", "rating"]]
    rows += [[f"m{n // 3}", "Main", n % 10 + 1] for n in range(90)]
    rows += [[f"s{n // 3}", "Short", values[n % len(values)]] for n in range(3 * papers)]
    venue, _ = read(write_table(tmp_path / "reviews.csv", rows))
    scales = {(paper.submission.track, str(paper.scale)) for paper in venue.papers}
    assert scales == {("Main", "1 to 10"), ("Short", scale)}


@pytest.mark.parametrize(
    "earlier",
    [
        [["submission_id", "review_id", "rating"], [7, 1, 2]],
        [["submission_id", "review_id", "rating_before"], [7, 1, 2]],
        [["submission_id", "review_id", "rating", "rating_before"], [7, "7-1", 5, 2]],
    ],
)
def test_earlier_ratings_beside_their_submission_ids(tmp_path, earlier):
    rows = [["submission_id", "review_id", "rating"], [7, 1, 5], [8, 1, 4]]
    before = write_table(tmp_path / "first.csv", earlier)
    venue, _ = read(write_table(tmp_path / "reviews.csv", rows), before=before)
    assert [thread.rating_before for thread in venue.threads()] == [2, None]


def test_a_row_under_a_merged_id_is_reported_as_lacking_one(tmp_path):
    rows = [["submission_id", "rating"], [1, 3], ["", 4]]
    _, export = read(write_table(tmp_path / "reviews.csv", rows))
    assert [problem.cause for problem in export.problems] == [
        "skipped because it has no submission_id"
    ]


def test_a_file_name_that_is_not_utf8_can_be_shown(tmp_path):
    path = write_table(tmp_path / "gr\udcfcn.csv", [["submission_id", "rating"], [1, 3], ["", 4]])
    assert b"grn.csv" in str(read(path)[1].problems[0]).encode()
