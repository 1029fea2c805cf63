import json
from datetime import UTC, datetime

import pytest
from support.exports import PSEUDONYMS, read, threads, write_table

from chairside.core.errors import InputError
from chairside.plugin.inputs.formats.hotcrp.fields import full_name

PEOPLE = {"A": ("Ann Lee", "ann@example.org"), "B": ("Bo Wu", "bo@example.org")}
SECRET = "Between us, I would not trust this group."
FORM = {
    "OveMer": {"name": "Overall merit", "visibility": "re", "values": ["Accept", "Hm", "Reject"]},
    "Tho": {"name": "Thoughts", "visibility": "audec"},
    "Wea": {"name": "Weaknesses", "visibility": "pconly"},
}


def reviews_csv(path, fields, *answers):
    """Two reviews to a paper."""
    rows = [["paper", "title", "review", "reviewername", "email", *fields]]
    for index, given in enumerate(answers):
        paper, letter = index // 2 + 1, "AB"[index % 2]
        rows.append([paper, f"Paper {paper}", f"{paper}{letter}", *PEOPLE[letter], *given])
    return write_table(path, rows)


def review_json(letter="A", **fields):
    name, address = PEOPLE[letter]
    person = {"reviewer": name, "reviewer_email": address}
    return {"pid": 1, "rid": ord(letter), "ordinal": letter, "status": "complete"} | person | fields


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path


def reviews(venue):
    return {key: thread.review for key, thread in threads(venue).items()}


def test_a_review_counts_once_however_many_downloads_hold_it(tmp_path):
    fields = ["Overall merit", "Reasons to accept", "Notes for the meeting"]
    reviews_csv(tmp_path / "c-reviews.csv", fields, [4, "It is new.", SECRET], [2, "Few.", SECRET])
    reviews_csv(tmp_path / "c-scores.csv", ["OveMer"], [4], [2])
    first = review_json(OveMer=4, ReaAcc="It is new.\n", NotMee=SECRET, modified_at=1900000000)
    write_json(tmp_path / "api.json", {"ok": True, "reviews": [first]})
    venue, export = read(tmp_path)
    found = reviews(venue)
    assert {key: (r.rating, r.text) for key, r in found.items()} == {
        "1A": (4, "It is new."),
        "1B": (2, "Few."),
    }
    assert found["1A"].edited == datetime.fromtimestamp(1900000000, UTC)
    assert found["1A"].reviewer_id == PSEUDONYMS("ann@example.org")
    assert SECRET not in repr(export) and "example.org" not in repr(export)


def test_downloads_that_disagree_are_refused_unless_one_is_the_earlier(tmp_path):
    now = reviews_csv(tmp_path / "reviews.csv", ["Overall merit"], [4], [2])
    old = reviews_csv(tmp_path / "scores.csv", ["OveMer"], [3], [2])
    with pytest.raises(InputError, match=r"review 1A is also in .* --before"):
        read(tmp_path)
    assert [thread.change for thread in read(now, before=old)[0].threads()] == [1, 0]
    old.rename(tmp_path / "before.csv")
    assert [thread.change for thread in read(tmp_path)[0].threads()] == [1, 0]


@pytest.mark.parametrize(
    "name",
    [
        "Comments for PC",
        "Summary of the PC discussion",
        "Reviewer's notes",
        "Additional remarks",
        "Comments",
        "Would you champion this paper, and why?",
        "Questions for the chairs",
        "Impact of the rebuttal",
        "Anything else of interest?",
        "Reaction to the author response",
        "Quality of the other reviews",
    ],
)
def test_a_field_that_may_be_hidden_is_left_out_and_named(tmp_path, name):
    fields = ["Overall merit", "Comments for authors", name]
    path = reviews_csv(
        tmp_path / "r.csv", fields, [4, "Sound.", SECRET], [2, "Thin.", f"{SECRET}!"]
    )
    venue, export = read(path)
    assert [review.text for review in reviews(venue).values()] == ["Sound.", "Thin."]
    assert SECRET not in repr(export) and name in " ".join(export.notices)


@pytest.mark.parametrize(
    "name",
    [
        "Notes for the authors",
        "Questions for authors’ response",
        "What are the main strengths?",
        "Points against",
        "Detailed feedback",
        "Comments",
    ],
)
def test_a_field_that_is_plainly_for_the_authors_is_read(tmp_path, name):
    text = "The method is sound.\nThe proof is not."
    path = reviews_csv(tmp_path / "r.csv", ["Overall merit", name], [4, text])
    assert reviews(read(path)[0])["1A"].text == text


def test_the_config_or_the_authors_view_brings_a_field_in(tmp_path):
    fields = ["Overall merit", "Other thoughts", "Fun", "Weaknesses"]
    path = reviews_csv(tmp_path / "reviews.csv", fields, [4, "Fine.", 3, SECRET])
    review = reviews(read(path, form={"prose": ["other thoughts"], "aspects": ["Fun"]})[0])["1A"]
    assert (review.text, review.aspects) == ("Fine.", {"fun": 3})
    rows = [["paper", "title", "review", "Other thoughts"], [1, "Paper 1", "1A", "Fine.\nReally."]]
    reviews_csv(path, fields, [4, "Fine.\nReally.", 3, SECRET])
    write_table(tmp_path / "c-aureviews.csv", rows)
    review = reviews(read(tmp_path)[0])["1A"]
    assert (review.rating, review.text) == (4, "Fine.\nReally.")


def test_the_form_gives_the_scale_and_hides_a_field_whatever_the_config_says(tmp_path):
    paper = {"pid": 1, "title": "T", "reviews": [review_json(OveMer=1, Tho="Good.", Wea=SECRET)]}
    paper["reviews"].append(review_json("B", OveMer=3, Tho="Poor.\nVery.", Wea=SECRET))
    write_json(
        tmp_path / "rqc.json", {"hotcrp_version": "3", "reviewform": FORM, "papers": [paper]}
    )
    reviews_csv(tmp_path / "reviews.csv", ["Overall merit", "Weaknesses"], [1, SECRET])
    venue, export = read(tmp_path, form={"prose": ["Thoughts", "Weaknesses"]})
    assert str(venue.scale) == "1 to 3 (1 is best)" and not venue.scale.provisional
    assert reviews(venue)["1A"].text == "Good." and SECRET not in repr(export)


def test_letters_keep_their_values_whichever_of_them_occur(tmp_path):
    fields = ["Overall merit", "Post-rebuttal overall merit", "Reviewer expertise"]
    venue, _ = read(reviews_csv(tmp_path / "r.csv", fields, ["B", "A", "X"], ["C", "", "Z"]))
    found = [(t.review.rating, t.change, t.review.confidence_words) for t in venue.threads()]
    assert found == [(4, 1, "X, high"), (2, 0, "Z, low")]
    assert venue.scale.labels == ("D", "C", "B", "A")


@pytest.mark.parametrize(
    ("keyword", "answer", "name"),
    [
        ("PreOveMer", "3", "Pre-rebuttal overall merit"),
        ("PosRebOve", "3", "Post-rebuttal overall merit"),
        ("Con", "3", "Confidence"),
        ("Con", "I have concerns.", None),
        ("Com", "Some text.", None),
        ("SumDis", "Some text.", None),
        ("QueAutRes", "Why?", "Questions for authors’ response"),
    ],
)
def test_keywords(keyword, answer, name):
    assert full_name(keyword, [], [answer]) == name


def test_assignments_meta_reviews_and_conflicts(tmp_path):
    fields = ["Overall merit", "Comments for authors", "Comments for PC"]
    meta = [2, "We side with Ann Lee.", SECRET]
    reviews_csv(tmp_path / "r.csv", fields, [4, "Sound.", SECRET], meta)
    assignments = [
        ["paper", "action", "email", "round", "title"],
        [1, "clearreview", "#pc", "any", "Paper 1"],
        [1, "primaryreview", "cy@example.org", "R2", ""],
        [1, "metareview", "Bo@example.org", "R1", ""],
        [9, "none", "", "", "You cannot override your conflict with this paper"],
    ]
    write_table(tmp_path / "a.csv", assignments)
    conflicts = [["paper", "title", "first", "last", "email", "conflicttype"]]
    write_table(
        tmp_path / "c.csv", [*conflicts, [1, "Paper 1", "D", "E", "di@example.org", "Other"]]
    )
    (dossier,) = read(tmp_path)[0].dossiers
    assert [thread.id for thread in dossier.threads] == ["1A"]
    assert [(m.recommendation, m.text) for m in dossier.meta_reviews] == [
        ("2", "We side with [name].")
    ]
    assigned = {assignment.reviewer_id for assignment in dossier.assignments}
    assert assigned == {PSEUDONYMS("cy@example.org"), PSEUDONYMS("ann@example.org")}
    assert dossier.submission.area_chairs == (PSEUDONYMS("bo@example.org"),)
    assert dossier.submission.conflicts == (PSEUDONYMS("di@example.org"),)
    assert dossier.submission.silent_on == ("authors", "senior_area_chairs", "status")
    assert [chair.name for chair in dossier.submission.chairs] == ["Bo Wu"]
    _, export = read(tmp_path)
    assert any('the recommendation "2"?' in notice for notice in export.notices)
    assert not any(text in repr(export) for text in ("Ann Lee", "ann@", "cy@"))
    (dossier,) = read(tmp_path, show_names=True, decisions={"2": "reject"})[0].dossiers
    assert dossier.meta_review.accepts is False
    assert {(one.name, one.email) for one in dossier.assignments} == {
        ("Ann Lee", "ann@example.org"),
        ("", "cy@example.org"),
    }


def test_the_status_in_json_says_what_a_renamed_decision_means(tmp_path):
    decisions = [("Shepherd", "accept"), ("Rejected", "desk_reject"), ("", "withdrawn")]
    decisions += [("", "submitted"), ("", "draft")]
    papers = [
        {"object": "paper", "pid": pid, "title": "T", "decision": name, "status": status}
        for pid, (name, status) in enumerate(decisions, start=1)
    ]
    write_json(tmp_path / "data.json", papers)
    write_json(
        tmp_path / "reviews.json", [review_json(OveMer=4), review_json("B", rtype=5, OveMer=2)]
    )
    venue, _ = read(tmp_path)
    assert [(d.accepted, d.submission.status.value) for d in venue.dossiers] == [
        (True, "active"),
        (False, "desk_rejected"),
        (None, "withdrawn"),
        (None, "active"),
    ]
    assert list(threads(venue)) == ["1A"] and len(venue.dossiers[0].meta_reviews) == 1


def test_the_batch_script_and_the_api_give_one_response_and_no_other_comment(tmp_path):
    ann, author = ["ann@example.org", "R1"], "au@example.org"
    rows = [
        [
            "pid",
            "review",
            "email",
            "round",
            "submitted_at",
            "vtag",
            "status",
            "field",
            "format",
            "data",
        ],
        [1, "1A", *ann, 1, 1, "complete", "Overall merit", 1, "4"],
        [1, "1A", *ann, 1, 1, "complete", "Comments for authors", 1, "Where is the proof?"],
        [1, "1r7", "bo@example.org", "R1", "", 1, "draft", "Comments for authors", 1, SECRET],
        [1, "response", author, "1", 2, 1, "response", "comment", 1, "We added the proof."],
        [1, "c1", *ann, 3, 1, "comment", "comment", 1, SECRET],
        [1, "R2response", author, "R2", 2, 1, "draft response", "comment", 1, SECRET],
    ]
    write_table(tmp_path / "batch.csv", rows)
    comments = [{"pid": 1, "cid": 5, "response": True, "text": "We added the proof."}]
    comments.append({"pid": 1, "cid": 6, "visibility": "admin", "by_author": True, "text": SECRET})
    write_json(tmp_path / "comments.json", {"ok": True, "comments": comments})
    venue, export = read(tmp_path)
    (thread,) = venue.threads()
    assert (thread.review.rating, thread.review.text) == (4, "Where is the proof?")
    assert [response.text for response in thread.responses] == ["We added the proof."]
    assert SECRET not in repr(export)


@pytest.mark.parametrize(
    "content",
    [
        "ID,Title,Status\n1,Paper 1,Accepted\n",
        '{"object": "paper", "pid": 1, "title": "Paper 1"}',
        '{"ok": true, "reviews": []}',
        "Paper #1\n=====\n\nReview #1A\n===========\n\nOverall merit\n-----\n4. Accept\n",
    ],
)
def test_a_download_without_usable_reviews_names_the_one_to_fetch(tmp_path, content):
    (tmp_path / "download").write_text(content)
    with pytest.raises(InputError, match=r"HotCRP.*Reviews \(CSV\)"):
        read(tmp_path / "download")


@pytest.mark.parametrize("junk", [None, 7, "x", [], [[]], {}, {"a": {"b": []}}, True, -1e300])
def test_json_of_the_wrong_type_spoils_only_its_own_field(tmp_path, junk):
    keys = ("authors", "contacts", "pc_conflicts", "topics", "abstract", "decision", "comments")
    review = review_json(OveMer=4) | dict.fromkeys(
        ("modified_at", "rtype", "reviewer", "Odd"), junk
    )
    paper = {"pid": 1, "title": "T", "reviews": [review]} | dict.fromkeys(keys, junk)
    form = {"Odd": dict.fromkeys(("name", "visibility", "values", "start", "symbols"), junk)}
    path = write_json(
        tmp_path / "r.json", {"hotcrp_version": 3, "reviewform": form, "papers": [paper]}
    )
    assert reviews(read(path)[0])["1A"].rating == 4


def test_a_pid_that_a_script_wrote_with_a_point_is_the_same_paper(tmp_path):
    given = [review_json(OveMer=4), review_json("B", OveMer=2, pid=1.0)]
    venue, _ = read(write_json(tmp_path / "api.json", {"ok": True, "reviews": given}))
    assert [(dossier.id, len(dossier.threads)) for dossier in venue.dossiers] == [("1", 2)]


def test_a_failed_formula_is_named_and_becomes_no_paper(tmp_path):
    path = reviews_csv(tmp_path / "c-reviews.csv", ["Overall merit"], [4], [2], [3])
    path.write_text(path.read_text().replace("2,Paper 2", "#REF!,Paper 2"))
    venue, export = read(path)
    assert [dossier.id for dossier in venue.dossiers] == ["1"]
    assert "spreadsheet's error, #REF!" in str(export.problems[0])
