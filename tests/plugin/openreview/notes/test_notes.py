import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exports import (
    DAY,
    PSEUDONYMS,
    START,
    VENUE,
    as_v1,
    note,
    paper_note,
    read,
    review_note,
    threads,
    write_notes,
    write_table,
)
from support.pages import render_submission

from chairside.core.config import FormConfig, VenueConfig
from chairside.core.errors import InputError
from chairside.core.records import Complaint, Review, Status
from chairside.core.report import Report
from chairside.plugin.importers.forms.form import Form
from chairside.plugin.openreview.notes.readers import form_fields, read_form, read_notes
from chairside.plugin.openreview.notes.readers import is_confidential as is_secret

CHAIRS = [f"{VENUE}/Program_Chairs", f"{VENUE}/Submission1/Area_Chairs"]
AUTHORS = f"{VENUE}/Submission1/Authors"


def reply(id, text, kind="Official_Comment", by="Authors", replyto="r1", on=5, **fields):
    field = "rebuttal" if kind == "Rebuttal" else "comment"
    return note(id, kind, {field: text}, by=by, replyto=replyto, on=on, **fields)


THREAD = [
    paper_note(authorids=["~Ada_Example1"], track="Main", primary_area="theory"),
    review_note("r1", 3),
    review_note("r2", 8, by="Reviewer_Xy12"),
    reply("c1", "We fixed the proof."),
    reply("c2", "Thank you.", by="Reviewer_k3Zp", replyto="c1", on=6),
    note(
        "m1", "Meta_Review", {"metareview": "Fine.", "recommendation": "Accept"}, by="Area_Chair_a"
    ),
    note("d1", "Decision", {"decision": "Accept (Oral)"}, by="Program_Chairs", on=9),
]
CONTAINERS = {
    "lines": lambda n: "\n\n".join(map(json.dumps, n)),
    "list": json.dumps,
    "list with a note a line": lambda n: "[" + ",\n".join(map(json.dumps, n)) + "]",
    "answer": lambda n: json.dumps({"notes": n, "count": len(n)}, indent=2),
    "answer with a note a line": lambda n: '{"notes": [\n' + ",\n".join(map(json.dumps, n)) + "]}",
    "pages": lambda n: json.dumps({"notes": n[:3]}) + "\n" + json.dumps({"notes": n[3:]}),
    "documents in a row": lambda n: "".join(json.dumps(each, indent=1) for each in n),
    "replies under notes": lambda n: json.dumps([n[0] | {"notes": n[1:]}]),
    "a tree": lambda n: json.dumps([n[0] | {"replies": [n[1] | {"children": n[2:]}]}]),
    "replies by kind": lambda n: json.dumps([n[0] | {"reviews": n[1:3], "others": n[3:]}]),
    "by id": lambda n: json.dumps({each["id"]: each for each in n}),
    "by forum": lambda n: json.dumps({"paper1": n}, indent=1),
    "a wrapper": lambda n: json.dumps([{"submission": n[0], "replies": n[1:]}]),
    "replies": lambda n: json.dumps([n[0] | {"details": {"replies": n[1:]}}]),
}


def paper_of(tmp_path, *given):
    (paper,) = read(write_notes(tmp_path / "notes.jsonl", given))[0].papers
    return paper


def live(given, **options):
    return read_notes(given, config=VenueConfig(), pseudonyms=PSEUDONYMS, **options)


@pytest.mark.parametrize("signer", [f"{VENUE}/Submission4711/Authors", "~Ada_Example1"])
def test_a_number_that_to_json_left_out_is_found_in_the_groups(tmp_path, signer):
    notes = [paper_note(4711) | {"signatures": [signer]}, review_note(paper=4711)]
    for each in notes:
        each |= {"cdate": each.pop("tcdate"), "mdate": each.pop("tmdate") + DAY, "number": None}
    paper = paper_of(tmp_path, *notes)
    review = paper.threads[0].review
    assert (paper.submission.number, (review.edited - review.created).days) == (4711, 1)


def test_a_thread(tmp_path):
    paper = paper_of(tmp_path, *THREAD)
    first = next(thread for thread in paper.threads if thread.id == "r1")
    assert (paper.submission.track, paper.submission.subject_areas) == ("Main", ("theory",))
    assert paper.submission.authors == (PSEUDONYMS("~Ada_Example1"),)
    assert (first.review.signature, first.review.rating) == ("Reviewer k3Zp", 3)
    assert (first.response_text, first.follow_ups[0].text) == ("We fixed the proof.", "Thank you.")
    assert (paper.meta_reviews[0].text, paper.accepted) == ("Fine.", True)


@pytest.mark.slow
@pytest.mark.parametrize("packing", [bytes, gzip.compress])
@pytest.mark.parametrize("version", [dict, as_v1])
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_venue(tmp_path, container, version, packing):
    path = tmp_path / "export"
    path.write_bytes(packing(CONTAINERS[container](list(map(version, THREAD))).encode()))
    assert read(path)[0].papers == (paper_of(tmp_path, *THREAD),)


def test_the_earlier_state_as_notes_or_as_ratings(tmp_path):
    now = write_notes(tmp_path / "a.jsonl", THREAD)
    earlier = threads(read(now, before=write_notes(tmp_path / "b", [review_note("r1", 1)]))[0])
    assert (earlier["r1"].change, earlier["r2"].change) == (2, None)
    assert earlier["r1"].earlier.text
    table = write_table(tmp_path / "c", [["review_id", "rating"], ["r1", 1], ["gone", 2]])
    venue, export = read(now, before=table)
    state = threads(venue)["r1"].earlier
    assert (state.rating, state.sections, state.confidence) == (1, (), None)
    assert "not in the input (1)" in export.notices[-1]


def test_earlier_ratings_count_towards_the_scale(tmp_path):
    now = write_notes(tmp_path / "a.jsonl", [review_note("r1", 4)])
    venue, _ = read(now, before=write_table(tmp_path / "b", [["review_id", "rating"], ["r1", 8]]))
    assert (str(venue.scale), threads(venue)["r1"].change) == ("1 to 10", -4)


def test_a_blind_submission_counts_once(tmp_path):
    original = as_v1(paper_note(2, authorids=["ada@example.org"]))
    blind = as_v1(paper_note()) | {"original": "paper2", "details": {"original": original}}
    paper = paper_of(tmp_path, original, blind)
    assert (paper.id, paper.submission.authors) == ("paper1", (PSEUDONYMS("ada@example.org"),))


def test_an_earlier_state_from_another_venue_is_refused(tmp_path):
    other = write_notes(tmp_path / "other.jsonl", [review_note("x1")])
    with pytest.raises(InputError, match=r"other\.jsonl: none of its reviews is in the input"):
        read(write_notes(tmp_path / "a.jsonl", THREAD), before=other)


def test_deleted_and_withdrawn_notes(tmp_path):
    withdrawal = note("w", "Withdrawal", {}, by="Authors", on=3)
    deleted = review_note("r1", ddate=START + 2 * DAY)
    paper = paper_of(tmp_path, paper_note(), review_note("r1"), deleted, withdrawal)
    assert (paper.threads, paper.submission.status) == ((), Status.WITHDRAWN)
    reversion = note("v", "Withdrawal_Reversion", {}, by="Program_Chairs", on=4)
    assert paper_of(tmp_path, paper_note(), withdrawal, reversion).is_active


@pytest.mark.parametrize(
    ("kind", "by", "field"),
    [
        ("Withdrawal", "Authors", "comment"),
        ("Desk_Rejection", "Program_Chairs", "desk_reject_comments"),
    ],
)
def test_the_statement_of_a_withdrawal_is_shown_unless_it_is_for_chairs(tmp_path, kind, by, field):
    ticked = "I have read and agree with the venue's withdrawal policy on behalf of my co-authors."
    content = {"withdrawal_confirmation": ticked, field: "Lemma 2 is **wrong**."}
    for readers in (["everyone"], CHAIRS):
        withdrawal = note("w", kind, content, by=by, on=3, readers=readers)
        paper = paper_of(tmp_path, paper_note(), withdrawal)
        page = render_submission(Report(venue_name="V", paper=paper, accept_rate=0.3))
        assert ("Lemma 2 is <strong>wrong" in page) is (readers != CHAIRS)
        assert "I have read" not in page


@pytest.mark.parametrize(
    ("stage", "status", "accepted"),
    [
        ("/Submission", Status.ACTIVE, None),
        ("/Desk_Rejected_Submission", Status.DESK_REJECTED, None),
        ("/Rejected_Submission", Status.ACTIVE, False),
        ("", Status.ACTIVE, True),
    ],
)
def test_the_venue_id_gives_the_status(tmp_path, stage, status, accepted):
    paper = paper_of(tmp_path, paper_note(venueid=VENUE + stage))
    assert (paper.submission.status, paper.accepted) == (status, accepted)


def test_a_meta_review_is_no_decision(tmp_path):
    assert paper_of(tmp_path, *THREAD[:-1]).accepted is None


def test_what_is_for_chairs_alone_is_neither_prose_nor_rebuttal(tmp_path):
    content = {"review": "Good.", "rating": {"value": 6, "readers": CHAIRS}}
    content["further_comments"] = {"value": "SECRET one", "readers": CHAIRS}
    path = write_notes(
        tmp_path / "notes.jsonl",
        [
            note("r1", "Official_Review", content),
            reply("c1", "SECRET two", readers=[*CHAIRS, AUTHORS]),
            reply("c2", "Not released yet.", kind="Rebuttal", readers=[*CHAIRS, AUTHORS]),
        ],
    )
    venue, export = read(path)
    thread = threads(venue)["r1"]
    assert (thread.review.rating, thread.response_text) == (6, "Not released yet.")
    assert "SECRET" not in repr(export)


def test_people_who_sign_with_their_names_stay_anonymous(tmp_path):
    given = [
        THREAD[0],
        review_note("r1", by="~Bo_Example1"),
        reply("c1", "We fixed it.", by="~Ada_Example1"),
        reply("c2", "Thanks.", by="~Bo_Example1", on=6),
    ]
    venue, export = read(write_notes(tmp_path / "notes.jsonl", given))
    thread = threads(venue)["r1"]
    assert thread.review.reviewer_id == PSEUDONYMS("~Bo_Example1")
    assert (thread.response_text, thread.follow_ups[0].text) == ("We fixed it.", "Thanks.")
    assert "Example" not in repr(export)


@pytest.mark.parametrize(
    ("kind", "is_review"),
    [
        ("Position_Paper_Review", True),
        ("Referee_Report", True),
        ("Ethics_Review", False),
        ("Public_Review", False),
        ("Review_Rating", False),
        ("Rebuttal_Acknowledgement", False),
    ],
)
def test_which_notes_are_reviews(kind, is_review):
    records = live([note("n", kind, {"rating": 5, "review": "Text."})]).records
    assert any(isinstance(record, Review) for record in records) == is_review


@pytest.mark.parametrize(
    ("title", "is_prose"),
    [("Neat idea, thin experiments", True), ("Official Blind Review #2", False), ("Accept", False)],
)
def test_a_reviews_title(title, is_prose):
    content = {"review": "Text.", "title": title, "rating": 5}
    (review,) = live([note("r", "Official_Review", content)]).records
    assert review.text == (f"{title}\n\nText." if is_prose else "Text.")


def test_an_unreadable_note_is_reported_and_the_rest_is_read(tmp_path):
    path = write_notes(tmp_path / "n.jsonl", [*THREAD, review_note("r3", "?!"), {"id": "x"}, 7])
    path.write_text(path.read_text().replace('"c2", ', '"c2" '))
    venue, export = read(path)
    assert threads(venue)["r3"].review.rating is None
    places = {problem.place for problem in export.problems}
    assert places == {"line 5", "line 8 (id r3)", "line 9", "line 10"}


@given(st.permutations(THREAD), st.integers(0, len(THREAD)))
def test_live_notes_give_the_same_records_in_any_order_and_batches(shuffled, cut):
    records = live(shuffled[:cut]).records + live(shuffled[cut:]).records
    assert sorted(map(repr, records)) == sorted(map(repr, live(THREAD).records))


def test_our_own_report_is_nothing():
    report = note("x", "Chair_Report", {"report": "A long text.\nRating: 6"}, by="Program_Chairs")
    assert (live([report]).records, live([report]).problems) == ([], [])


def test_a_live_review_is_kept_even_if_its_rating_is_in_doubt():
    export = live([note("r", "Official_Review", {"rating": 5, "score": 2, "review": "Text."})])
    assert (export.records[0].rating, export.records[0].text) == (None, "Text.")
    assert "Which is it?" in export.problems[0].cause


def test_the_form_of_an_invitation_outlives_storage_and_a_revision_stage():
    options = [{"value": n, "description": f"{n}: {w}"} for n, w in ((1, "Accept"), (4, "Reject"))]
    content = {
        "assessment": {"value": {"param": {"type": "integer", "enum": options}}},
        "avis": {"value": {"param": {"type": "string"}}},
        "aside": {"value": {"param": {"type": "string"}}, "readers": CHAIRS},
    }
    invitation = {"edit": {"invitation": {"edit": {"note": {"content": content}}}}}
    form = read_form(form_fields(invitation), VenueConfig().form, "the invitation")
    form = Form.model_validate_json(form.model_dump_json())
    assert (form.scale.values, form.scale.higher_is_better) == ((1, 4), False)
    answers = {"assessment": 4, "avis": "Bien.", "aside": "Hm.", "final_rating": 1}
    now, earlier = live([note("r", "Official_Review", answers)], form=form).records
    assert (earlier.rating, now.rating, now.text) == (4, 1, "Bien.")


@pytest.mark.parametrize(
    ("name", "field", "is_confidential"),
    [
        ("summary", {"value": "Text."}, False),
        ("summary", {"value": "Text.", "readers": CHAIRS}, True),
        ("private_note", "Text.", True),
        ("aside", "Text.", True),
        ("final_rating", {"value": 5, "readers": CHAIRS}, False),
    ],
)
def test_fields_that_need_not_be_stored(name, field, is_confidential):
    assert is_secret(name, field, FormConfig(confidential=("aside",))) == is_confidential


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("value"), inner),
    max_leaves=4,
)


@pytest.mark.slow
@given(st.sampled_from(THREAD), JSON)
def test_no_value_in_any_field_stops_the_reading(original, value):
    damaged = [original | {key: value} for key in [*original, "details", "ddate", "seen"]]
    damaged += [
        original | {"content": original["content"] | {k: value}} for k in original["content"]
    ]
    for each in damaged:
        assert "r9" in {record.id for record in live([each, review_note("r9")]).records}


@pytest.mark.parametrize("invitation", [None, "Conf/Paper1/-/Referee_Report"])
def test_notes_written_by_hand_need_no_signatures(tmp_path, invitation):
    review = {"id": "r", "invitation": invitation, "content": {"paper_score": 6, "body": "Fine."}}
    rebuttal = {"id": "c", "invitation": "Conf/-/Rebuttal", "content": {"rebuttal": "Fixed."}}
    notes = [review | {"forum": "p"}, rebuttal | {"forum": "p", "replyto": "r"}]
    thread = threads(read(write_notes(tmp_path / "notes.jsonl", notes))[0])["r"]
    assert (thread.review.rating, thread.review.text, thread.response_text) == (
        6,
        "Fine.",
        "Fixed.",
    )


def test_a_hidden_title_and_the_ethics_committee_reach_no_record(tmp_path):
    title = {"value": "Secret", "readers": CHAIRS}
    notes = [
        review_note(),
        note("c", "Official_Comment", {"title": title, "comment": "Thanks."}),
        note("e", "Ethics_Meta_Review", {"metareview": "Secret"}, by="Ethics_Chairs"),
        note("f", "Ethics_Comment", {"comment": "Secret"}),
    ]
    records = repr(read(write_notes(tmp_path / "notes.jsonl", notes))[1].records)
    assert "Thanks." in records
    assert "Secret" not in records


def test_dates_in_place_of_milliseconds_still_show_a_later_edit(tmp_path):
    notes = [
        review_note(tcdate="2030-01-02T10:00:00Z", tmdate="2030-01-20 10:00:00"),
        note("c", "Rebuttal", {"rebuttal": "Fixed."}, by="Authors", replyto="r1", on=5),
    ]
    assert (
        threads(read(write_notes(tmp_path / "notes.jsonl", notes))[0])["r1"].forecast_basis is None
    )


def test_an_empty_answer_of_the_api_is_named_as_such(tmp_path):
    with pytest.raises(InputError, match="no submissions or reviews were found"):
        read(write_notes(tmp_path / "notes.json", [{"notes": []}]))


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        ("Flag_Insufficient_Review", {"by": "Area_Chair_a1", "replyto": "r1"}),
        ("Review_Issue_Report", {"by": "~Ada_Example1"}),
        ("Review_Issue_Report", {"signatures": []}),
        ("Second_Look_At_Review", {"by": "Area_Chair_a1"}),
        ("Peer_Review", {"by": "Reviewer_Xy12", "replyto": "r1"}),
        ("Official_Review1/-/Colleague_Review", {"by": "Reviewer_Xy12"}),
        ("Closed_Review", {"readers": CHAIRS[:1]}),
        ("LLM_PDF_Response", {"by": "Automated_Administrator"}),
    ],
)
def test_a_note_about_a_review_is_no_review(kind, place):
    given = note("n", kind, {"rating": 1, "comment": "Secret " * 30}, **place)
    if "/-/" in kind:
        given["invitations"] = [f"{VENUE}/Submission1/{kind}"]
    records = live([given]).records
    assert {type(record) for record in records} <= {Complaint}
    assert "Secret" not in repr(records)


@pytest.mark.parametrize("stage", ["Reviewers/-/Recruitment", "Authors/-/Survey", "-/Consent_Form"])
def test_a_root_note_of_another_stage_is_no_submission(tmp_path, stage):
    other = paper_note(2) | {"invitations": [f"{VENUE}/{stage}"]}
    assert paper_of(tmp_path, paper_note(), other).id == "paper1"


def test_a_chat_is_discussion_and_a_file_is_a_response(tmp_path):
    response = note("f", "Rebuttal_PDF", {"pdf": "/pdf/a.pdf"}, by="Authors", on=4)
    chat = note("c", "Chat", {"message": "I am convinced."}, on=5)
    (thread,) = paper_of(tmp_path, paper_note(), review_note(), response, chat).threads
    assert "PDF file" in thread.response_text
    assert [comment.text for comment in thread.follow_ups] == ["I am convinced."]


@pytest.mark.parametrize(
    ("readers", "audience"),
    [
        ("", "area_chairs"),
        ("everyone", "area_chairs"),
        ("V/Program_Chairs P/Senior_Area_Chairs P/Area_Chairs", "area_chairs"),
        ("V/Editors_In_Chief P/Action_Editors", "area_chairs"),
        ("V/Program_Chairs P/Senior_Program_Committee", "area_chairs"),
        ("V/Program_Chairs P/Reviewers P/Authors", "program_chairs"),
        ("V/Program_Chairs P/Senior_Area_Chairs", "senior_area_chairs"),
        ("V/Program_Chairs", "program_chairs"),
        ("V P/Authors V/Publication_Chairs", "program_chairs"),
        ("V/Organizers P/Reviewer_k3Zp ~Ada_Example1", "program_chairs"),
    ],
)
def test_readers_tell_which_chairs_may_see_a_note(readers, audience):
    groups = readers.replace("P/", "V/Submission1/").replace("V", VENUE).split()
    (decision,) = live([THREAD[-1] | {"readers": groups}]).records
    assert decision.audience == audience


@pytest.mark.parametrize(
    "nest",
    [lambda r: {"replies": r}, lambda r: {"details": {"replies": r}}],
    ids=["own", "details"],
)
def test_a_trimmed_submission_keeps_its_title(tmp_path, nest):
    trimmed = [{key: paper_note(n)[key] for key in ("id", "number", "content")} for n in (1, 2)]
    venue, export = read(write_notes(tmp_path / "n", [trimmed[0] | nest(THREAD[1:]), trimmed[1]]))
    found = [(d.submission.title, d.submission.number, len(d.threads)) for d in venue.papers]
    assert (found, export.problems) == ([("Paper 1", 1, 2), ("Paper 2", 2, 0)], [])


def at_arr(each):
    return json.loads(json.dumps(each).replace(VENUE, "Rolling.org/2030/May"))


def commitment(number, forum="paper1", **content):
    return paper_note(number, paper_link=f"https://openreview.net/forum?id={forum}", **content)


def test_a_commitment_has_arrs_reviews_but_not_its_decision_or_its_own_discussion(tmp_path):
    internal = reply("c3", "Between us.", by="Reviewer_Xy12", readers=[f"{VENUE}/Reviewers"])
    rolled = write_notes(tmp_path / "a", map(at_arr, [*THREAD, internal]))
    withdrawn = commitment(8, venueid=f"{VENUE}/Withdrawn_Submission")
    venue, export = read(rolled, write_notes(tmp_path / "b", [commitment(7), withdrawn]))
    standing, _ = venue.papers
    assert (standing.id, sorted(standing.ratings), standing.accepted) == ("paper7", [3, 8], None)
    assert (threads(venue)["r1"].response_text, standing.meta_review.text) == (
        "We fixed the proof.",
        "Fine.",
    )
    assert "Between us" not in repr(export)


def test_a_link_to_a_paper_of_the_same_venue_joins_nothing(tmp_path):
    venue, _ = read(write_notes(tmp_path / "a", [*THREAD, commitment(7), commitment(8, "gone")]))
    assert [len(paper.threads) for paper in venue.papers] == [2, 0, 0]
