import shutil

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exports import PSEUDONYMS, cmt_reviews, pdf, read, threads, write_cmt
from support.factories import submission
from support.reports import rated, report_on

from chairside.analytics.triage.ranking import rank
from chairside.core.errors import InputError
from chairside.core.records import Role, Status
from chairside.plugin.importers.cmt import chair_note
from chairside.plugin.importers.cmt.rebuttals import split_by_reviewer

QUESTIONS = ["[Comments] Describe (briefly).\n", "Overall score\n#", "Confidential comments"]
LABELS = {1: "Reject", 2: "Weak Reject", 4: "Weak Accept", 5: "Accept"}
PAPERS = [
    [
        "Paper ID",
        "Paper Title",
        "Author Emails",
        "Primary Subject Area",
        "Status",
        "MetaReviewers",
        "MetaReviewer Emails",
    ],
    [1, "Paper 1", "a@example.org*; b@example.org", "Theory", "Accept", "Cy Roe (U; V)", "c@x.org"],
    [2, "Paper 2", "", "", "Withdrawn", "", ""],
    [3, "Paper 3", "", "", "Shepherd", "", ""],
]
FEEDBACK = [
    ["Paper ID", "Paper Title", "Q1 (Rebuttal)", "Q2 (Confidential comments to the chairs)"],
    [1, "Paper 1", "Thank you all.\nReviewer #2: See Table 4.", "SECRET complaint"],
]
META_REVIEWS = [
    [
        "Paper ID",
        "Meta-Reviewer Name",
        "Meta-Reviewer Email",
        "Q1 (Meta-review)",
        "Q2 (Recommendation)",
        "Q3 (Comments to the program chairs)",
    ],
    [1, "Cy Roe", "c@x.org", "I side with Ann Lee.", "Accept with minor revisions", "SECRET aside"],
]
DISCUSSION = [
    ["Paper ID", "Name", "Email", "Role", "Date", "Message"],
    [
        1,
        "Bo Wu",
        "person2@example.org",
        "Reviewer",
        "3/20/2030 1:00:00 PM +00:00",
        "<p>Ann and Dr. Young, I will ask Cy &amp; person1@example.org.</p><p>Bo Wu</p>",
    ],
]


def reviews(*ratings):
    return cmt_reviews(
        QUESTIONS, *([f"Café < {r}.\nAnn Lee", LABELS[r], r, "SECRET"] for r in ratings)
    )


def write_folder(folder, container="xml"):
    exports = {
        "Reviews": reviews(2, 5, 1),
        "ReviewsSnapshot": reviews(2, 4),
        "Papers": PAPERS,
        "AuthorFeedback": FEEDBACK,
        "MetaReviews": META_REVIEWS,
        "Discussion": DISCUSSION,
    }
    for name, rows in exports.items():
        write_cmt(folder / f"{name}.xls", rows, container)
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "cmt")


def test_a_folder_of_exports(folder):
    venue, export = read(folder)
    first, withdrawn, unclear = venue.papers
    assert [(t.id, t.review.rating, t.change) for t in first.threads] == [
        ("1-1", 2, 0),
        ("1-2", 5, 1),
        ("1-3", 1, None),
    ]
    assert first.submission.authors == (PSEUDONYMS("a@example.org"), PSEUDONYMS("b@example.org"))
    assert first.submission.area_chairs == (PSEUDONYMS("c@x.org"),)
    assert (first.submission.track, first.submission.subject_areas) == ("Main", ("Theory",))
    assert (first.accepted, unclear.accepted) == (True, None)
    assert withdrawn.submission.status is Status.WITHDRAWN
    assert any('the decision "Shepherd"?' in notice for notice in export.notices)
    assert read(folder, decisions={"shepherd": "accept"})[0].papers[2].accepted
    assert first.meta_reviews[0].recommendation == "Accept with minor revisions"
    assert export.facts.takes_chair_notes


def test_the_rebuttal_reaches_the_reviewers_that_it_addresses(folder):
    found = threads(read(folder)[0])
    assert found["1-1"].response_text == "Thank you all."
    assert found["1-2"].response_text == "Reviewer #2: See Table 4.\n\nThank you all."


def test_no_reviewers_name_or_address_and_no_confidential_answer_is_kept(folder):
    venue, export = read(folder)
    (post,) = threads(venue)["1-2"].discussion
    assert (post.role, post.signature) == (Role.REVIEWER, "Reviewer 2")
    assert post.text == (
        "Reviewer 1 and Dr. Reviewer 3, I will ask the meta-reviewer & [address].\nReviewer 2"
    )
    assert venue.papers[0].meta_reviews[0].text == "I side with Reviewer 1."
    (chair,) = venue.papers[0].submission.chairs
    for secret in ("SECRET", "Ann", "Wu", "Roe", "@"):
        assert secret not in repr(export).replace(repr(chair), "")


@pytest.mark.parametrize("container", ["xls", "xlsx", "csv", "tsv"])
def test_exports_saved_again_give_the_same_venue(tmp_path, folder, container):
    assert read(write_folder(tmp_path / "saved", container))[0].papers == read(folder)[0].papers


def test_a_zip_with_clutter_gives_the_same_venue(tmp_path, folder):
    expected = read(folder)[0].papers
    (folder / "~$Reviews.xls").write_bytes(b"lock")
    (folder / "notes.docx").write_bytes(bytes(9))
    (folder / "README").write_text('Mind, this\n"quotation is never closed')
    write_cmt(folder / "Bids.xls", [["Paper ID", "Reviewer Email", "Bid"], [1, "a@x.org", "Eager"]])
    venue, export = read(shutil.make_archive(tmp_path / "all", "zip", folder))
    assert venue.papers == expected
    assert "Not used: Bids.xls, README, 1 other file." in export.notices


def test_two_review_files_get_a_question(tmp_path):
    old, new = write_cmt(tmp_path / "a.xls", reviews(2)), write_cmt(tmp_path / "b.xls", reviews(4))
    with pytest.raises(InputError, match=r"review 1-1 is also in .*a\.xls.*Which file is the earl"):
        read(tmp_path)
    assert threads(read(new, before=old)[0])["1-1"].change == 2
    assert threads(read(tmp_path, before=old)[0])["1-1"].change == 2


def test_a_snapshot_alone_is_the_current_state(folder):
    venue, _ = read(folder / "ReviewsSnapshot.xls")
    assert [(t.review.rating, t.change) for t in venue.threads()] == [(2, None), (4, None)]


def test_each_track_has_its_own_form(tmp_path):
    long_name = "Industry and Applications Track of 2030"
    industry = cmt_reviews(["Rating (1-10)", "Strengths"], *[[9, "Useful."]] * 4)
    small = reviews(2, 2, 2, 2, 2, 2, 2)
    sheets = {"Main": reviews(1, 4, 5), long_name: industry[::4], "Small": small[::7]}
    path = write_cmt(tmp_path / "Reviews.xls", sheets | {"Pivot": [["Sum", 3]]})
    assert read(path)[1].notices[0].startswith('Not used: "Pivot" in')
    main, other, third = read(path)[0].papers
    assert (other.submission.track, other.threads[0].review.text) == (long_name, "Useful.")
    assert (str(main.scale), str(other.scale), third.scale) == ("1 to 5", "1 to 10", main.scale)
    venue, _ = read(path, tracks={long_name: {"higher_is_better": False}})
    assert [paper.scale.higher_is_better for paper in venue.papers] == [True, False, True]


def test_without_reviewer_numbers_states_are_paired_by_person(tmp_path):
    def unnumbered(rows):
        return [row[:4] + row[7:] for row in rows]

    write_cmt(tmp_path / "Reviews.xls", unnumbered(reviews(1, 5)))
    write_cmt(tmp_path / "Reviews Snapshot.xls", unnumbered(reviews(1, 4)[::2]))
    assert {t.review.rating: t.change for t in read(tmp_path)[0].threads()} == {1: None, 5: 1}


def test_rebuttal_pdfs(tmp_path):
    write_cmt(tmp_path / "Reviews.xls", reviews(2, 4, 5, 1))
    files = {
        "1/Rebuttal/answer.pdf": pdf("R1: We added a proof.", "R3: Thank you."),
        "1/Submission/Learning from feedback.pdf": pdf("The paper itself."),
        "2/AuthorFeedback/answer.pdf": b"%PDF-1.4 and nothing more",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(content)
    venue, export = read(tmp_path)
    responses = [thread.response_text for thread in venue.threads()]
    assert responses == ["R1: We added a proof.", "", "R3: Thank you.", ""]
    assert [problem.place for problem in export.problems] == ["paper 2"]


@pytest.mark.parametrize(
    "heading",
    [
        "Reviewer #2:",
        "R2:",
        "**Reviewer 2**",
        "## Response to Reviewer 2\n",
        "[R2]",
        "Dear Reviewer 2,",
        "To reviewer #2 -",
        "@R2:",
        "R2.1",
        "R2-Q1:",
        "=== REVIEWER 2 ===\n",
        "Reviewer 2 (score 4):",
    ],
)
def test_headings(heading):
    parts = split_by_reviewer(f"Thanks.\nR1: One.\n{heading} Two.")
    assert parts == {None: "Thanks.", 1: "R1: One.", 2: f"{heading} Two."}


@pytest.mark.parametrize(
    "line", ["Reviewer 2 is right.", "As R2 says: no.", "R2D2: a robot.", "R2 = 0.93 on this set."]
)
def test_a_mention_is_no_heading(line):
    assert list(split_by_reviewer(f"Reviewer 1:\nYes.\n{line}")) == [1]


def test_shared_parts_and_the_return_to_all():
    parts = split_by_reviewer("R1, R3: Both.\nTo all reviewers: All.\nReviewers 2 and 3: Others.")
    assert parts[None] == "To all reviewers: All."
    assert parts[3] == "R1, R3: Both.\n\nReviewers 2 and 3: Others."
    assert list(split_by_reviewer("Reviewer 1:\nReviewer 2:\nYou are both right.")) == [1, 2]


@given(st.lists(st.sampled_from(["R1:", "Reviewer #2", "General:", "To all:", "", "text"])))
def test_splitting_loses_no_text(lines):
    text = "\n".join(f"{line}{n}" if line == "text" else line for n, line in enumerate(lines))
    kept = "\n".join(split_by_reviewer(text).values()).split()
    assert {w for w in kept if "text" in w} == {w for w in text.split() if "text" in w}


def test_the_way_back(tmp_path):
    title = '=HYPERLINK("http://example.org")\x07'
    split = report_on(submission(title=title, number=1), *rated(1, 6, 10)).entry()
    chair_note.write_results(tmp_path, rank([split]))
    header, line, _ = (tmp_path / chair_note.CHAIR_NOTE).read_bytes().split(b"\r\n")
    assert header == b"# Paper ID\tNote"
    assert line.startswith(b"p1\t") and line.endswith(b": Reviewers far apart")
    sheet = openpyxl.load_workbook(tmp_path / chair_note.QUEUE)["Queue"]
    assert (sheet["C2"].value, sheet["C2"].data_type) == (title[:-1], "s")
    assert sheet["H2"].value == "1, 6, 10"


def test_a_signed_review_loses_its_signature_in_any_letter_case(tmp_path):
    rows = cmt_reviews(QUESTIONS, ["Fine. ANN LEE, Person1@Example.org", "Accept", 5, ""])
    venue, _ = read(write_cmt(tmp_path / "Reviews.xls", rows))
    assert threads(venue)["1-1"].review.text == "Fine. [name], [address]"
