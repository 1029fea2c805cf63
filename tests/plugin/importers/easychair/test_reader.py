import shutil
from datetime import UTC, datetime

import pytest
from support.exports import PSEUDONYMS, read, threads, write_cmt, write_table

from chairside.core.errors import InputError
from chairside.plugin.importers.easychair.reader import split_texts

SECRET = "Between us, I would not trust this group."
CONFIDENTIAL = "(CONFIDENTIAL REMARKS FOR THE PROGRAM COMMITTEE)"
TEXT = f"(OVERALL EVALUATION) A sound (BERT) model.\n{CONFIDENTIAL} {SECRET}"
SENT = ["2030-01-05 10:00", "2030-01-06 10:00", "", "keyword"]
MEMBERS = {1: "Ann Lee", 2: "Bo Wu", 3: "Cy Young", 4: "Di Ross", 5: "Ed Poe"}
ROLES = {3: "senior PC member", 4: "associate chair"}
MEMBER_AND_PAPER = "member #,member name,submission #"
PERSON = "first name,last name,email,country,affiliation,Web page"
HEADERS = {
    "review": "#,submission #,member #,member name,number,version,text,scores,total score,"
    "reviewer first name,reviewer last name,reviewer email,reviewer person #,date,time,attachment?",
    "submission": "#,track #,track name,title,authors,submitted,last updated,form fields,keywords,"
    "decision,notified,reviews sent,abstract,deleted?",
    "metareview": "submission #,member #,member name,recommendation,text,PC-only part,date,time",
    "assignment": MEMBER_AND_PAPER,
    "conflict": MEMBER_AND_PAPER,
    "watchlist": MEMBER_AND_PAPER,
    "bidding": f"{MEMBER_AND_PAPER},bid",
    "comment": "submission #,member #,member name,text,date,time",
    "committee": f"#,person #,{PERSON},role",
    "author": f"submission #,{PERSON},person #,corresponding?",
}


def review(paper, member, rating, text=TEXT, version=1, by=("", "", "", ""), scores=None):
    scores = scores or f"Overall evaluation: {rating}\nReviewer's confidence: 4"
    start = [100 * paper + 10 * member + version, paper, member, MEMBERS[member], member, version]
    return [*start, text, scores, rating, *by, "2030-02-01", "10:00", "no"]


def submission(paper, decision, track="Main", deleted="no"):
    return [
        paper,
        1,
        track,
        f"Paper {paper}",
        "Fay Orr",
        *SENT,
        decision,
        "",
        "",
        "On it.",
        deleted,
    ]


def tables():
    return {
        "review": [
            review(1, 1, -1),
            review(1, 1, 2, version=2),
            review(1, 2, 1, f"{TEXT}\n", by=("Sub", "Stitute", "sub@example.org", 77)),
            review(2, 1, -2),
            review(3, 1, 0),
        ],
        "submission": [
            submission(1, "ACCEPT"),
            submission(2, "no decision"),
            submission(3, "", deleted="yes"),
        ],
        "metareview": [
            [1, 3, "Cy Young", "accept", "Ann is right.", SECRET, "2030-03-01", "09:00"]
        ],
        "assignment": [[member, name, 1] for member, name in MEMBERS.items()],
        "conflict": [[5, "Ed Poe", 2]],
        "watchlist": [[4, "Di Ross", 2]],
        "bidding": [[2, "Bo Wu", 2, "conflict"], [3, "Cy Young", 2, "yes"]],
        "comment": [[1, 1, "Ann Lee", SECRET, "2030-02-02", "10:00"]],
        "committee": [
            [n, 10 + n, *name.split(), f"m{n}@example.org", "", "", "", ROLES.get(n, "PC member")]
            for n, name in MEMBERS.items()
        ],
        "author": [[2, "Di", "Ross", "home@example.org", "", "", "", 14, "yes"]],
    }


def write(folder, content, has_headers=True):
    folder.mkdir(exist_ok=True)
    for name, rows in content.items():
        header = [HEADERS[name].split(",")] if has_headers else []
        write_table(folder / f"{name}.csv", header + rows)
    return folder


def people(*names):
    return {PSEUDONYMS(f"{name}@example.org") for name in names}


@pytest.mark.parametrize("form", ["folder", "zip", "no headers", "workbook"])
def test_a_whole_export(tmp_path, form):
    path = write(tmp_path / "export", tables(), has_headers=form != "no headers")
    if form == "zip":
        path = shutil.make_archive(path, "zip", path)
    if form == "workbook":
        sheets = {name: [HEADERS[name].split(","), *rows] for name, rows in tables().items()}
        path = write_cmt(tmp_path / "data.xlsx", sheets, "xlsx")
    venue, export = read(path)
    first, second = venue.papers
    assert {key: t.review.rating for key, t in threads(venue).items()} == {
        "1-1": 2,
        "1-2": 1,
        "2-1": -2,
    }
    assert {thread.review.text for thread in venue.threads()} == {"A sound (BERT) model."}
    assert (first.accepted, second.decision, first.submission.track) == (True, None, "Main")
    assert [(m.recommendation, m.text) for m in first.meta_reviews] == [
        ("accept", "[name] is right.")
    ]
    assert {thread.review.reviewer_id for thread in first.threads} == people("m1", "sub")
    assert {assignment.reviewer_id for assignment in first.assignments} == people("m1", "sub", "m5")
    assert set(first.submission.area_chairs) == people("m3", "m4")
    assert set(first.submission.senior_area_chairs) == people("m4")
    assert set(second.submission.conflicts) == people("m5", "m2")
    assert set(second.submission.authors) == people("home", "m4")
    assert {chair.name for chair in first.submission.chairs} == {"Cy Young", "Di Ross"}
    assert (first.meta_review.accepts, venue.now.isoformat()) == (True, "2030-03-01T09:00:00+00:00")
    private = SECRET, "Ann Lee", "Bo Wu", "Ed Poe", "Stitute", "m1@", "m2@", "m5@", "sub@", "home@"
    assert not any(text in repr(export) for text in private)


def test_an_ordinary_member_is_named_only_where_the_venue_shows_names(tmp_path):
    content = tables() | {"metareview": [[2, 2, "Bo Wu", "reject", "No.", "", "", ""]]}
    path = write(tmp_path / "export", content)
    assert "Bo Wu" not in repr(read(path)[1])
    first, second = read(path, show_names=True)[0].papers
    assert {one.name for one in first.assignments} == {"Ann Lee", "Sub Stitute", "Ed Poe"}
    assert [chair.name for chair in second.submission.chairs] == ["Bo Wu"]


@pytest.mark.parametrize(
    "missing", [(), ("version",), ("total score",), ("version", "total score")]
)
def test_each_layout_without_a_header(tmp_path, missing):
    kept = [i for i, name in enumerate(HEADERS["review"].split(",")) if name not in missing]
    by = ("Sub", "Stitute", "sub@example.org", 77)
    rows = [[review(paper, 1, paper % 4, by=by)[i] for i in kept] for paper in range(1, 41)]
    venue, _ = read(write_table(tmp_path / "anything.csv", rows))
    assert [thread.review.rating for thread in venue.threads()] == [n % 4 for n in range(1, 41)]
    assert {thread.review.reviewer_id for thread in venue.threads()} == people("sub")


def test_tracks_have_their_own_forms_and_the_total_serves_without_an_overall_score(tmp_path):
    rows = [review(1, 1, 2), review(2, 1, 7, scores="Novelty: 4\nClarity: 3")]
    papers = [submission(1, "accept?"), submission(2, "reject", "Demos")]
    venue, _ = read(write(tmp_path, {"review": rows, "submission": papers}))
    found = [(thread.review.rating, thread.review.aspects) for thread in venue.threads()]
    assert found == [(2, {}), (7, {"novelty": 4, "clarity": 3})]
    assert [paper.accepted for paper in venue.papers] == [None, False]


def test_an_earlier_export_gives_the_changes(tmp_path):
    before = write(tmp_path / "old", tables() | {"review": [review(1, 1, -1), review(2, 1, -2)]})
    venue, _ = read(write(tmp_path / "new", tables()), before=before)
    assert [thread.change for thread in venue.threads()] == [3, None, 0]


def test_a_paper_that_only_the_earlier_export_has_stays_out(tmp_path):
    before = write(tmp_path / "old", {"review": [review(1, 1, -1), review(9, 1, -2)]})
    venue, _ = read(write(tmp_path / "new", {"review": [review(1, 1, 2)]}), before=before)
    assert [paper.id for paper in venue.papers] == ["1"]


def test_a_review_loses_the_name_of_its_papers_meta_reviewer(tmp_path):
    content = tables() | {"review": [review(1, 1, 2, "(SUMMARY) Cy Young asked me.")]}
    assert threads(read(write(tmp_path, content))[0])["1-1"].review.text == "[name] asked me."


@pytest.mark.parametrize("day", ["2030-02-01", "2030-02-01T00:00:00", "47515", "1.2.2030"])
def test_a_review_keeps_its_time_however_a_spreadsheet_wrote_the_day(tmp_path, day):
    row = [day if cell == "2030-02-01" else cell for cell in review(1, 1, 2)]
    venue, _ = read(write(tmp_path, {"review": [row]}))
    assert threads(venue)["1-1"].review.created == datetime(2030, 2, 1, 10, tzinfo=UTC)


def test_no_setting_brings_the_confidential_remarks_back(tmp_path):
    path = write(tmp_path, {"review": [review(1, 1, 2)]})
    assert SECRET not in repr(read(path, form={"prose": [CONFIDENTIAL.strip("()")]})[1])


def test_conflicts_are_not_stored_without_the_addresses_that_enforce_them(tmp_path):
    write(tmp_path, {name: tables()[name] for name in ("review", "conflict")})
    with pytest.raises(InputError, match=r"conflict\.csv.*committee\.csv"):
        read(tmp_path, as_of=datetime(2030, 1, 1, tzinfo=UTC))


def test_an_export_without_reviews_names_what_to_fetch(tmp_path):
    with pytest.raises(InputError, match="Conference data download"):
        read(write(tmp_path, {"submission": tables()["submission"]}) / "submission.csv")


@pytest.mark.parametrize(
    "text",
    [
        f"(SUMMARY) Open.\n{CONFIDENTIAL} {SECRET}\n(STRENGTHS) Too.",
        f"(SUMMARY) Open. {CONFIDENTIAL} {SECRET} (STRENGTHS) Too.",
        f"(SUMMARY)Open.{CONFIDENTIAL}{SECRET}(STRENGTHS)Too.",
        f"(SUMMARY)\nOpen.\n\n {CONFIDENTIAL}\n{SECRET}\n\n(STRENGTHS)\nToo.",
        f"(SUMMARY) Open.\n{CONFIDENTIAL} So:\n(SUMMARY) {SECRET}\n(STRENGTHS) Too.",
        f"(SUMMARY) Open.\n{CONFIDENTIAL} So:\n(WEAKNESSES) {SECRET}\n(STRENGTHS) Too.",
        f"(SUMMARY) Open.\n(NOTES FOR THE SPC (OPTIONAL)) {SECRET}\n(STRENGTHS) Too.",
        f"(SUMMARY) Open.\n(BEST PAPER? WHY?) {SECRET}\n(STRENGTHS) Too.",
        f"Open.\nConfidential remarks for the programme committee: {SECRET}\n(STRENGTHS) Too.",
    ],
)
@pytest.mark.parametrize("is_plain_table", [False, True])
def test_hidden_parts_of_the_text_however_they_are_laid_out(tmp_path, text, is_plain_table):
    texts = [text, "(STRENGTHS) Others have this heading."]
    if is_plain_table:
        rows = [["submission_id", "rating", "text"], *([1, 2, each] for each in texts)]
        write_table(tmp_path / "table.csv", rows)
    else:
        write(
            tmp_path, {"review": [review(1, n, 2, each) for n, each in enumerate(texts, start=1)]}
        )
    venue, export = read(tmp_path)
    assert threads(venue)["1-1"].review.text == "Open.\n\nToo."
    assert SECRET not in repr(export)


def test_a_reviewers_own_brackets_are_no_headings():
    body = (
        "A network (LSTM) is used.\n(W1) It is slow.\n(III) And big.\n(MINOR) A typo (SEE PAGE 2)."
    )
    assert split_texts([f"(SUMMARY) Fine.\n(WEAKNESSES) {body}"]) == [
        {"Summary": "Fine.", "Weaknesses": body}
    ]


def test_an_import_refuses_a_conflict_of_someone_who_is_not_on_the_committee(tmp_path):
    members = [["#", "person #", "first name", "last name", "email", "role"]]
    write_table(tmp_path / "committee.csv", [*members, [1, 9, "Di", "Ng", "di@a.org", "chair"]])
    rows = [["member #", "member name", "submission #"], [1, "Di Ng", 4], [2, "Ed Oh", 4]]
    write_table(tmp_path / "conflict.csv", rows)
    with pytest.raises(InputError, match="line 3: a conflict can't be understood"):
        read(tmp_path, as_of=datetime(2030, 3, 25, tzinfo=UTC))
