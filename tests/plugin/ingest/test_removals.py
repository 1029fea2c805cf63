"""After whole exports the service agrees with `report` on the last. A part removes nothing."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from support import exports
from support.exports import PSEUDONYMS, note, paper_note, review_note, write_cmt, write_table
from support.service import Service, cli

from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_records, load_stored_venue
from chairside.core.records import Review
from chairside.core.settings import load_settings
from chairside.plugin.ingest.importing import import_inputs
from chairside.plugin.service.urls import venue_slug

# A state of a venue is each paper's ratings by reviewer. Two reviews in three have a response.
SIX = {paper: {1: 8, 2: 5, 3: paper} for paper in range(1, 7)}


def track(paper):
    return "Short" if paper % 3 == 0 else "Main"


def cells(state):
    return [(p, n, rating) for p, ratings in state.items() for n, rating in ratings.items()]


def as_table(folder, state):
    header = ["submission_id", "track", "review_id", "rating", "response"]
    rows = [[p, track(p), f"{p}-{n}", r, "Thanks." * (n < 3)] for p, n, r in cells(state)]
    return [write_table(folder / "reviews.csv", [header, *rows])]


def as_cmt(folder, state):
    papers = [["Paper ID", "Paper Title", "Track Name", "Status", "MetaReviewer Emails"]]
    for p in state:
        papers.append([p, f"Paper {p}", track(p), "Awaiting Decision", f"ac{p % 2}@example.org"])
    reviews = [["Paper ID", "Track Name", "Reviewer Number", "Q1 (Overall rating)"]]
    reviews += ([p, track(p), n, rating] for p, n, rating in cells(state))
    return [write_cmt(folder / "Papers.xls", papers), write_cmt(folder / "Reviews.xls", reviews)]


def as_cmt_reviews_alone(folder, state):
    return as_cmt(folder, state)[1:]


def as_hotcrp(folder, state):
    rows = [[p, f"Paper {p}", f"{p}{'ABCD'[n - 1]}", rating] for p, n, rating in cells(state)]
    return [write_table(folder / "scores.csv", [["paper", "title", "review", "OveMer"], *rows])]


def as_notes(folder, state):
    notes = [paper_note(p, track=track(p)) for p in state]
    for p, n, rating in cells(state):
        notes.append(review_note(f"r{p}-{n}", rating, paper=p, by=f"Reviewer_{n}", on=n))
        if n < 3:
            where = {"paper": p, "by": "Authors", "replyto": f"r{p}-{n}", "on": 9}
            notes.append(note(f"c{p}-{n}", "Official_Comment", {"comment": "Thanks."}, **where))
    return [exports.write_notes(folder / "notes.jsonl", notes)]


FORMATS = [as_table, as_cmt, as_cmt_reviews_alone, as_hotcrp, as_notes]


def day(number):
    return datetime(2020, 3, 1, tzinfo=UTC) + timedelta(days=number)


def summary(venue):
    return {
        paper.id: {t.id: (t.review.rating, len(t.responses)) for t in paper.threads}
        for paper in venue.papers
    }


def without(state, *papers):
    return {paper: ratings for paper, ratings in state.items() if paper not in papers}


@pytest.fixture
def files(tmp_path):
    """Writes a state in a format, each time into a new folder."""
    numbers = count()

    def files(write, state):
        (folder := tmp_path / str(next(numbers))).mkdir()
        return write(folder, state)

    return files


@pytest.fixture
def store():
    with open_store(load_settings()) as opened:
        yield opened


def load(store, paths, venue="V", **options):
    """Imports the files. Returns the venue's summary, and what the import says."""
    imported = import_inputs(store, venue, paths, pseudonyms=PSEUDONYMS, **options)
    with store.reading() as connection:
        return summary(load_stored_venue(connection, venue)), " ".join(imported.notices)


def random_series(rng):
    """Five states of one venue, in each of which a few papers and reviews are missing."""
    everything = {p: {n: rng.randint(1, 10) for n in range(1, 5)} for p in range(1, 16)}
    for _ in range(5):
        state = {p: dict(own) for p, own in everything.items()}
        for paper in rng.sample(sorted(state), rng.randint(0, 4)):
            del state[paper][rng.randint(1, 4)]
        yield without(state, *rng.sample(sorted(state), rng.randint(0, 3)))


@pytest.mark.slow
@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_after_any_whole_exports_the_store_reads_like_the_last(store, files, write, seed):
    rng = random.Random(seed)
    series = [files(write, state) for state in random_series(rng)]
    for paths in series:
        assert load(store, paths)[0] == summary(exports.read(*paths)[0])
    for number in rng.sample(range(len(series)), len(series)):
        shuffled = load(store, series[number], "Shuffled", as_of=day(number))[0]
    assert shuffled == summary(exports.read(*series[-1])[0])


def test_the_service_s_tables_are_those_of_report(files, tmp_path, mailbox):
    def table(text):
        rows = csv.DictReader(io.StringIO(text.lstrip("\ufeff")))
        return {row["submission_id"]: (row["mean_rating"], row["side"]) for row in rows}

    first = {1: {1: 8, 2: 8, 3: 1}, 2: {1: 7, 2: 7}, 3: {1: 6, 2: 6}, 4: {1: 9, 2: 9}, 5: {1: 3}}
    last = files(as_table, without(first, 4) | {1: {1: 8, 2: 8}})
    with Service() as service:
        cli("import", *files(as_table, first), "--venue", "V")
        service.load_roster("email,role\npat@example.org,pc\n", "V")
        service.settle()
        said = cli("import", *last, "--venue", "V")
        service.settle()
        served = service.browser("pat@example.org").get(
            f"/venues/{venue_slug('V')}/submissions.csv"
        )
    assert "1 review (on submission 1) and 1 submission (4)" in said
    cli("report", *last, "--out", tmp_path / "out")
    assert table(served.text) == table((tmp_path / "out/submissions.csv").read_text())
    status = json.loads(cli("status", "--json"))
    assert (status["submissions"], status["reviews"]) == (4, 7)


@pytest.mark.parametrize("write", FORMATS)
def test_what_is_removed_stays_in_the_history_and_can_come_back(any_store, files, write):
    whole = load(any_store, files(write, {1: {1: 8, 2: 8, 3: 1}}))[0]
    assert "Removed" in load(any_store, files(write, {1: {1: 8, 2: 8}}))[1]
    with any_store.reading() as connection:
        assert 1 in {r.rating for r in load_records(connection, "V") if isinstance(r, Review)}
    again, said = load(any_store, files(write, {1: {1: 8, 2: 8, 3: 1}}))
    assert again == whole and "Counted again" in said


@pytest.mark.parametrize(
    ("write", "part", "reason"),
    [
        (as_cmt, without(SIX, 3, 6), "nothing of the track “Short”"),
        (as_notes, without(SIX, 3, 6), "nothing of the track “Short”"),
        (as_hotcrp, without(SIX, 1, 2, 3), "lacks 3 of 6 submissions"),
        (as_table, {paper: {1: 8} for paper in SIX}, "lacks 12 of the 18 reviews"),
        (as_table, {paper: {1: 8} for paper in range(11, 31)}, "lacks 6 of 6 submissions"),
    ],
)
def test_a_part_removes_nothing_and_says_why(store, files, write, part, reason):
    whole = load(store, files(write, SIX))[0]
    after, said = load(store, files(write, part))
    assert after.items() >= whole.items()
    assert reason in said


def test_one_area_chair_s_download_removes_nothing_even_if_it_is_most_of_the_venue(store, files):
    whole = load(store, files(as_cmt, without(SIX, 4, 6)))[0]
    assert load(store, files(as_cmt, without(SIX, 2, 4, 6)))[0] == whole


@pytest.mark.parametrize("write", [as_cmt, as_notes])
def test_the_submissions_alone_remove_nothing(store, files, write):
    whole = load(store, files(write, SIX))[0]
    assert load(store, files(write, {paper: {} for paper in without(SIX, 1)})[:1]) == (whole, "")


def test_the_reviews_alone_keep_a_submission_that_has_none(store, files):
    load(store, files(as_cmt, SIX | {7: {}}))
    after = load(store, files(as_cmt_reviews_alone, SIX | {1: {1: 8, 2: 5}}))[0]
    assert (len(after["1"]), after["7"]) == (2, {})


def test_a_program_chair_s_download_keeps_the_paper_that_was_hidden_from_them(files, tmp_path):
    cli("import", *files(as_table, SIX), "--venue", "V")
    (roster := tmp_path / "roster.csv").write_text("email,role,conflicts\ncora@example.org,pc,2\n")
    cli("venue", "roster", "V", roster)
    assert "has a conflict" in cli("import", *files(as_table, without(SIX, 2)), "--venue", "V")


def test_a_file_with_a_broken_line_removes_nothing(store, files):
    whole = load(store, files(as_notes, SIX))[0]
    (path,) = files(as_notes, SIX)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:-2], lines[-2][:-50], lines[-1]]))
    assert load(store, [path])[0] == whole


def test_notes_whose_own_dates_show_them_to_be_old_remove_nothing(store, files, tmp_path):
    newer = [paper_note(), review_note("a", 7, on=5), review_note("b"), review_note("c", on=4)]
    whole = load(store, [exports.write_notes(tmp_path / "new.jsonl", newer)])[0]
    older = [paper_note(), review_note("a", 3), review_note("b")]
    assert load(store, [exports.write_notes(tmp_path / "old.jsonl", older)])[0] == whole


def test_cmt_s_snapshot_alone_removes_no_later_review(store, files):
    whole = load(store, files(as_cmt, SIX))[0]
    (path,) = files(as_cmt_reviews_alone, SIX | {1: {1: 8, 2: 5}})
    assert load(store, [path.rename(path.with_name("ReviewsSnapshot.xls"))])[0] == whole


def test_an_emptied_column_takes_back_the_last_decision(store, tmp_path):
    def decided(*header_and_cell):
        rows = [["submission_id", "rating", *header_and_cell[:1]], [1, 8, *header_and_cell[1:]]]
        load(store, [write_table(tmp_path / "table.csv", rows)])
        with store.reading() as connection:
            return load_stored_venue(connection, "V").papers[0].accepted

    assert [decided("decision", "Accept"), decided(), decided("decision", "")] == [True, True, None]


def test_the_chair_can_say_whether_an_export_is_whole(files):
    def submissions_after(state, *flag):
        cli("import", *files(as_table, state), "--venue", "V", *flag)
        return json.loads(cli("status", "--json"))["submissions"]

    assert submissions_after(SIX) == submissions_after(without(SIX, 1), "--part") == 6
    assert submissions_after(without(SIX, 1, 2, 3, 4), "--whole") == 2


def test_an_upload_can_say_so_too(files, service, url):
    def submissions_after(state, *flag):
        cli("upload", url, *files(as_table, state), "--venue", "V", *flag)
        return len(service.venue("V").papers)

    assert submissions_after(SIX) == submissions_after(without(SIX, 1), "--part") == 6
    assert submissions_after(without(SIX, 1, 2, 3, 4), "--whole") == 2


@pytest.mark.parametrize("write", FORMATS)
def test_an_inferred_scale_narrows_when_the_ratings_that_widened_it_are_removed(
    store, files, write
):
    def scale_after(state):
        load(store, paths := files(write, state))
        with store.reading() as connection:
            return load_stored_venue(connection, "V").scale, exports.read(*paths)[0].scale

    narrow = {paper: {1: 2, 2: 4, 3: paper} for paper in range(1, 6)}
    wide, _ = scale_after(narrow | {6: {1: 9, 2: 8, 3: 7}})
    stored, reported = scale_after(narrow)
    assert (wide.high, stored.high, stored) == (10, 5, reported)
