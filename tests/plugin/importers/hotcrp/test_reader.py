import json
from datetime import UTC, datetime
from itertools import combinations

import pytest
from support.cycles import overview
from support.exports import PSEUDONYMS, read, threads, write_table

from chairside.analytics.progress.tasks import review_tasks
from chairside.core.config import VenueConfig
from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_records
from chairside.core.errors import InputError
from chairside.core.settings import load_settings
from chairside.plugin.importers.hotcrp.form import full_name
from chairside.plugin.ingest.importing import import_inputs

PEOPLE = {"A": ("Ann Lee", "ann@example.org"), "B": ("Bo Wu", "bo@example.org")}
SECRET = "Between us, I would not trust this group."
NOW = datetime(2030, 3, 25, tzinfo=UTC)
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
    (paper,) = read(tmp_path)[0].papers
    assert [thread.id for thread in paper.threads] == ["1A"]
    assert [(m.recommendation, m.text) for m in paper.meta_reviews] == [
        ("2", "We side with [name].")
    ]
    assigned = {assignment.reviewer_id for assignment in paper.assignments}
    assert assigned == {PSEUDONYMS("cy@example.org")}
    assert paper.submission.area_chairs == (PSEUDONYMS("bo@example.org"),)
    assert paper.submission.conflicts == (PSEUDONYMS("di@example.org"),)
    assert paper.submission.silent_on == ("authors", "senior_area_chairs", "status")
    assert [chair.name for chair in paper.submission.chairs] == ["Bo Wu"]
    _, export = read(tmp_path)
    assert any('the recommendation "2"?' in notice for notice in export.notices)
    assert not any(text in repr(export) for text in ("Ann Lee", "ann@", "cy@"))
    (paper,) = read(tmp_path, show_names=True, decisions={"2": "reject"})[0].papers
    assert paper.meta_review.accepts is False
    assert {(one.name, one.email) for one in paper.assignments} == {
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
    assert [(d.accepted, d.submission.status.value) for d in venue.papers] == [
        (True, "active"),
        (False, "desk_rejected"),
        (None, "withdrawn"),
        (None, "active"),
    ]
    assert list(threads(venue)) == ["1A"] and len(venue.papers[0].meta_reviews) == 1


def test_the_batch_script_and_the_api_give_one_response_and_no_hidden_comment(tmp_path):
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
    assert thread.wrote_to_chairs
    assert SECRET not in repr(export)


@pytest.mark.parametrize(
    "content",
    [
        "ID,Title,Status\n1,Paper 1,Accepted\n",
        '{"object": "paper", "pid": 1, "title": "Paper 1"}',
        '{"ok": true, "reviews": []}',
        "paper,action,email,title\n1,clearreview,#pc,Paper 1\n1,primaryreview,ann@example.org\n",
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
    assert [(paper.id, len(paper.threads)) for paper in venue.papers] == [("1", 2)]


@pytest.mark.parametrize("rtype", [5, 5.0, "5", "meta"])
def test_a_meta_review_however_its_type_is_written(tmp_path, rtype):
    given = [review_json(OveMer=4), review_json("B", OveMer=2, rtype=rtype)]
    (paper,) = read(write_json(tmp_path / "api.json", given))[0].papers
    assert (len(paper.threads), len(paper.meta_reviews)) == (1, 1)


def test_a_failed_formula_is_named_and_becomes_no_paper(tmp_path):
    path = reviews_csv(tmp_path / "c-reviews.csv", ["Overall merit"], [4], [2], [3])
    path.write_text(path.read_text().replace("2,Paper 2", "#REF!,Paper 2"))
    venue, export = read(path)
    assert [paper.id for paper in venue.papers] == ["1"]
    assert "spreadsheet's error, #REF!" in str(export.problems[0])


def rqc_json(path, *papers):
    return write_json(path, {"hotcrp_version": "3", "reviewform": FORM, "papers": list(papers)})


def owed(venue):
    tasks = (task for one in venue.papers for task in review_tasks(one, VenueConfig()))
    return [task.person.id for task in tasks if not task.is_done]


@pytest.mark.parametrize("as_json", [False, True])
def test_comments_that_the_authors_can_read_are_read(tmp_path, as_json):
    reviews_csv(tmp_path / "r.csv", ["Overall merit"], [4], [2])
    given = [
        ("response", "au@example.org", "response", "We added the proof."),
        ("cA1", "Bo@example.org", "comment", "Thanks, that settles it."),
        ("cA2", "chair@example.org", "comment", "Please add it to the paper."),
        ("c1", "au@example.org", "author comment", SECRET),
        ("cx9", "ann@example.org", "comment", SECRET),
    ]
    rows = [["pid", "review", "email", "round", "submitted_at", "status", "field", "data"]]
    comments = []
    for time, (name, address, status, text) in enumerate(given, start=1900000000):
        rows.append([1, name, address, "", time, status, "comment", text])
        visibility = {"c1": "rev", "cx9": "admin"}.get(name, "au")
        comment = {"pid": 1, "cid": time, "ordinal": name[1:], "visibility": visibility}
        comment |= {"response": status == "response", "author_email": address}
        comments.append(comment | {"text": text, "modified_at": time})
    write_table(tmp_path / "narrow.csv", rows)
    if as_json:
        write_json(tmp_path / "narrow.json", {"ok": True, "comments": comments})
    venue, export = read(tmp_path)
    found = threads(venue)
    assert [response.text for response in found["1B"].responses] == ["We added the proof."]
    assert [comment.text for comment in found["1B"].follow_ups] == ["Thanks, that settles it."]
    assert not found["1A"].follow_ups
    others = [(c.role.value, c.text) for c in venue.papers[0].other_comments if c.text]
    assert others == [("chair", "Please add it to the paper.")]
    assert SECRET not in repr(export)


def test_a_signed_comment_loses_the_reviewers_name(tmp_path):
    comment = {"pid": 1, "cid": 5, "visibility": "au", "author_email": "ann@example.org"}
    given = [review_json(OveMer=4), comment | {"text": "Thanks. Ann Lee"}]
    export = read(write_json(tmp_path / "api.json", given))[1]
    assert "Thanks. [name]" in repr(export) and "Ann Lee" not in repr(export)


def test_a_download_from_before_the_rebuttal_says_what_is_hidden_now(tmp_path):
    now = reviews_csv(tmp_path / "reviews.csv", ["Overall merit", "Weaknesses"], [1, SECRET])
    old = rqc_json(tmp_path / "rqc.json", {"pid": 1, "reviews": [review_json(OveMer=2)]})
    venue, export = read(now, before=old)
    assert [(t.earlier.rating, t.review.rating) for t in venue.threads()] == [(2, 1)]
    assert SECRET not in repr(export)


def test_a_field_that_the_form_leaves_out_is_for_administrators(tmp_path):
    rqc_json(tmp_path / "rqc.json", {"pid": 1, "reviews": [review_json(OveMer=1)]})
    reviews_csv(tmp_path / "reviews.csv", ["Overall merit", "Strengths"], [1, SECRET])
    assert SECRET not in repr(read(tmp_path)[1])


@pytest.mark.parametrize(
    ("name", "status", "accepted"),
    [
        ("Shepherd", "accept", True),
        ("Major revision", "accept", True),
        ("Rejected", "desk_reject", False),
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["json first", "csv first"])
def test_downloads_of_one_moment_agree_on_decisions(tmp_path, name, status, accepted, step):
    decided = {"pid": 1, "decision": name, "status": status, "reviews": [review_json(OveMer=1)]}
    withdrawn = {"pid": 2, "decision": "Accepted", "status": "withdrawn", "withdrawn": True}
    rows = [
        ["ID", "Title", "Status", "Review"],
        [1, "T", name, ""],
        [2, "U", "Accepted", "Primary"],
    ]
    files = [rqc_json(tmp_path / "rqc.json", decided, withdrawn), write_table(tmp_path / "d", rows)]
    first, second = read(*files[::step])[0].papers
    assert (first.accepted, second.submission.status.value) == (accepted, "withdrawn")


@pytest.mark.parametrize("step", [1, -1])
def test_only_decisions_of_known_meaning_can_disagree(tmp_path, step):
    def listing(name):
        return write_table(tmp_path / name, [["ID", "Title", "Status"], [1, "T", name]])

    path = reviews_csv(tmp_path / "r.csv", ["Overall merit"], [4])
    assert read(path, *[listing("Shepherd"), listing("Accepted")][::step])[0].papers[0].accepted
    with pytest.raises(InputError, match="has another decision"):
        read(path, listing("Rejected"), listing("Accepted"))


@pytest.mark.parametrize(
    "content",
    [
        '[{"pid": 2, "error": "You don’t have permission to administer this paper."}]',
        '[{"pid": 1, "title": "T", "authors": ["au@example.org"]}, {"pid": 2, "title": "U"}]',
        "ID,Title,Status,Review,# Reviews\n2,U,Submitted,Conflict,\n1,T,Submitted,,1\n",
        "paper,action,email,title\n2,none,,You cannot override your conflict with this paper\n",
    ],
)
def test_a_paper_hidden_from_the_downloader_is_named_and_left_out(tmp_path, content):
    (tmp_path / "download").write_text(content, encoding="utf-8")
    path = reviews_csv(tmp_path / "r.csv", ["Overall merit"], [4], [2])
    venue, export = read(tmp_path)
    assert [paper.id for paper in venue.papers] == ["1"]
    assert any("hides them" in notice and "paper 2" in notice for notice in export.notices)
    reviews_csv(path, ["Overall merit"], [4], [2], [3])
    assert [paper.id for paper in read(tmp_path)[0].papers] == ["1", "2"]
    # The service must know who has the conflict before it shows the paper to anyone.
    assert [paper.id for paper in read(tmp_path, as_of=NOW)[0].papers] == ["1"]


@pytest.mark.parametrize(
    ("secondaries", "expected"), [(["cy"], []), (["cy", "di"], [""])], ids=["one", "which of two"]
)
def test_an_external_review_settles_a_secondary_assignment(tmp_path, secondaries, expected):
    reviews_csv(tmp_path / "r.csv", ["Overall merit"], [4], [2])
    rows = [["paper", "action", "email"], [1, "primaryreview", "ann@example.org"]]
    rows += ([1, "secondaryreview", f"{name}@example.org"] for name in secondaries)
    write_table(tmp_path / "a.csv", rows)
    assert owed(read(tmp_path)[0]) == owed(read(tmp_path, show_names=True)[0]) == expected


def test_a_secondary_reviewer_owes_until_someone_takes_the_review_over(tmp_path):
    given = [review_json(OveMer=4, rtype=4), review_json("B", rtype=3, status="empty")]
    assert owed(read(write_json(tmp_path / "api.json", given))[0]) == [PSEUDONYMS(PEOPLE["B"][1])]
    given.append({"pid": 1, "rid": 9, "rtype": 1, "status": "draft", "reviewer_email": "x@a.org"})
    assert owed(read(write_json(tmp_path / "api.json", given))[0]) == [PSEUDONYMS("x@a.org")]


def test_only_a_meta_review_that_is_assigned_is_owed(tmp_path):
    given = [review_json(OveMer=4, pid=pid) for pid in (1, 2, 3)]
    given += [review_json("B", rtype=5, OveMer=4), review_json("B", rtype=5, pid=2, status="empty")]
    entries = overview(*read(write_json(tmp_path / "api.json", given))[1].records).active
    waiting = [e.number for e in entries for task in e.workflow.tasks if not task.is_done]
    assert waiting == [2]
    assert not any(entry.workflow.needs_area_chair for entry in entries)


def test_the_ethics_box_is_kept_under_its_keyword_and_in_a_meta_review(tmp_path):
    given = [review_json(OveMer=4, EthCon=True), review_json("B", OveMer=2, EthCon=False)]
    given += [review_json(OveMer=4, pid=2), review_json("B", pid=2, rtype=5, EthCon=True)]
    venue, _ = read(write_json(tmp_path / "api.json", given))
    assert [thread.id for thread in venue.threads() if thread.review.ethics] == ["1A"]
    assert [paper.submission.ethics_flag for paper in venue.papers] == [False, True]


@pytest.mark.parametrize(
    "row", ["#REF!,T,di@example.org,Other", "no 1,T,di@example.org,Other", "1,T,,Other"]
)
def test_an_import_refuses_a_conflict_that_it_cannot_understand(tmp_path, row):
    (tmp_path / "c.csv").write_text(f"paper,title,email,conflicttype\n{row}\n")
    with pytest.raises(InputError, match="line 2: a conflict can't be understood"):
        read(tmp_path, as_of=NOW)


def test_any_two_downloads_of_a_real_site_agree_with_all_of_them(shared_data):
    files = sorted((shared_data / "hotcrp").iterdir())
    whole = reviews(read(*files)[0])
    for mix in [*combinations(files, 1), *combinations(files, 2)]:
        names = " ".join(path.name for path in mix)
        if not any(word in names for word in ("reviews", "rqc", "scores", "both", "wide")):
            with pytest.raises(InputError, match="without submitted reviews"):
                read(*mix)
            continue
        venue, export = read(*mix)
        found = reviews(venue)
        assert {key for key in whole if not key.startswith("4")} <= found.keys(), names
        assert all(found[key].rating == whole[key].rating for key in found.keys() & whole), names
        assert all(paper.threads for paper in venue.papers), names
        assert "SECRETPC" not in repr(export) and "SECRETADMIN" not in repr(export), names
        if "rqc" in names or "aureviews" in names:
            assert "SECRETWEAK" not in repr(export), names


@pytest.mark.parametrize("step", [1, -1], ids=["form first", "form later"])
def test_a_field_that_the_form_hides_stays_hidden_across_imports(tmp_path, step):
    paper = {"pid": 1, "reviews": [review_json(OveMer=1, Wea=SECRET)]}
    files = [rqc_json(tmp_path / "rqc.json", paper)]
    files.append(reviews_csv(tmp_path / "r.csv", ["Overall merit", "Weaknesses"], [1, SECRET]))
    with open_store(load_settings()) as store:
        for path in files[::step]:
            import_inputs(store, "Conf", [path], pseudonyms=PSEUDONYMS)
        with store.reading() as connection:
            stored = repr(list(load_records(connection, "Conf")))
    assert "1A" in stored and SECRET not in stored
