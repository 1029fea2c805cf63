"""Ethics flags, reports on a review and a journal's recommendations, by file and by webhook."""

import pytest
from support.exports import DAY, START, VENUE, note, paper_note, read, review_note, write_notes

from chairside.core.assembly import assemble
from chairside.core.permissions import readable_by
from chairside.core.records import Audience, Role
from chairside.plugin.importers.forms.form import WITHHELD

PAPER = f"{VENUE}/Submission1"
PROGRAM_CHAIRS = [f"{VENUE}/Program_Chairs"]
SENIORS = [*PROGRAM_CHAIRS, f"{PAPER}/Senior_Area_Chairs"]
CHAIRS = [*SENIORS, f"{PAPER}/Area_Chairs"]
PRIVACY = "Yes, Privacy, security and safety"
PRACTICE = "Yes, Responsible research practice (e.g., human subjects; data release)"
SECRET = "Secret: the faces were scraped."
ISSUES, FLAG = "Review_Issue_Report", "Flag_Insufficient_Review"
CONDUCT = "Great_or_Irresponsible_Reviewer_Report"


@pytest.fixture
def push(service, home):
    """Sends notes and edits, and returns the first paper as the program chairs see it."""

    def paper(*items):
        assert service.send([item | {"domain": VENUE} for item in items]).status_code == 202
        service.work("read", "survey")
        assert not any(b"Secret" in path.read_bytes() for path in home.glob("chairside.db*"))
        return service.venue(VENUE).papers[0]

    return paper


@pytest.fixture(params=["file", "webhook"])
def paper_of(request, tmp_path):
    def from_file(*notes):
        venue, export = read(write_notes(tmp_path / "notes.jsonl", notes))
        assert "Secret" not in repr(export)
        return venue.papers[0]

    return from_file if request.param == "file" else request.getfixturevalue("push")


def review_with(id="r1", **fields):
    content = {"review": "It is sound.", "rating": 6} | fields
    return note(id, "Official_Review", content, by=f"Reviewer_{id}")


def report(id, kind, content, by="Area_Chair_a1", readers=CHAIRS, **fields):
    place = {"invitations": [f"{PAPER}/Official_Review1/-/{kind}"], "readers": readers}
    content = content | {"justification": SECRET}
    return note(id, kind, content, by=by, replyto="r1", on=3, **place) | fields


def edit(invitation, id, on, **content):
    when = START + on * DAY
    change = {"id": id, "content": content}
    return {"id": f"edit{on}", "invitation": invitation, "tcdate": when, "note": change}


ETHICS = [
    ({"flag_for_ethics_review": ["No ethics review needed."]}, ()),
    ({"flag_for_ethics_review": ["NO."]}, ()),
    ({"flag_for_ethics_review": [PRIVACY, PRACTICE]}, (PRIVACY, PRACTICE)),
    ({"flag_for_ethics_review": ["No ethics review needed.", PRIVACY]}, (PRIVACY,)),
    ({"flag_for_ethics_review": {"value": [PRIVACY], "readers": CHAIRS}}, (PRIVACY,)),
    ({"flag_for_ethics_review": {"value": [PRIVACY], "readers": SENIORS}}, (PRIVACY,)),
    ({"details_of_ethics_concerns": SECRET}, ()),
    ({"ethical_concerns": ["NO or VERY MINOR ethics concerns only"]}, ()),
    ({"ethical_concerns": ["Major Concern: Data privacy"]}, ("Major Concern: Data privacy",)),
    ({"needs_ethics_review": "Yes", "ethical_review_concerns": f"Yes. {SECRET}"}, ("Yes",)),
    ({"needs_ethics_review": "No", "ethics_review_area": ["Legal Compliance"]}, ()),
    ({"ethics_flag": True}, ("Yes",)),
    ({"ethics_flag": False}, ()),
    ({"ethics_review_flag": "There is no need for an ethics review"}, ()),
    (
        {
            "ethical_review_flag": "Flag this paper for an ethics review.",
            "ethics_expertise_needed": ["Privacy and Security"],
        },
        ("Privacy and Security",),
    ),
    ({"publication_ethics_policy_compliance": ["I used a tool for grammar"]}, ()),
    ({"code_of_ethics": "Yes", "ethics_statement_is_adequate": "Yes"}, ()),
]


def test_only_the_ticks_of_an_ethics_question_are_kept(paper_of):
    reviews = [review_with(f"r{index}", **fields) for index, (fields, _) in enumerate(ETHICS)]
    threads = paper_of(paper_note(), *(one | {"readers": CHAIRS} for one in reviews)).threads
    assert [thread.review.ethics for thread in threads] == [ticks for _, ticks in ETHICS]
    assert {thread.review.text for thread in threads} == {"It is sound."}


def test_an_ethics_flag_is_explained_only_where_the_authors_may_read_that(paper_of):
    def flagged(id, explanation, **readers):
        answers = {"flag_for_ethics_review": [PRIVACY], "details_of_ethics_concerns": explanation}
        return review_with(id, **answers) | readers

    authors, why = f"{PAPER}/Authors", "The faces were taken without consent."
    reviews = [
        flagged("r1", why, readers=["everyone"]),
        flagged("r2", why, readers=[*CHAIRS, authors]),
        flagged("r3", SECRET, readers=CHAIRS),
        flagged("r4", SECRET, readers=["everyone"], nonreaders=[authors]),
        flagged("r5", {"value": SECRET, "readers": CHAIRS}, readers=["everyone"]),
        flagged("r6", SECRET, readers=[]),
    ]
    threads = paper_of(paper_note(), *reviews).threads
    explained = [[answer.text for answer in thread.review.other_answers] for thread in threads]
    assert explained == [[why], [why], [], [], [], []]


def test_ticks_outlive_a_release_and_go_when_they_are_unticked(push):
    stage = f"{PAPER}/-/Official_Review"
    push(paper_note(), review_with(flag_for_ethics_review=[PRIVACY]))
    release = edit(f"{VENUE}/-/Edit", "r1", 2, flag_for_ethics_review={"readers": CHAIRS})
    assert push(release).threads[0].review.ethics == (PRIVACY,)
    second_thought = edit(stage, "r1", 3, flag_for_ethics_review={"value": ["NO."]})
    assert push(second_thought).threads[0].review.ethics == ()


def test_area_chairs_get_no_flag_that_the_platform_hides_from_them(tmp_path):
    notes = [
        paper_note(flagged_for_ethics_review={"value": True, "readers": PROGRAM_CHAIRS}),
        review_with(flag_for_ethics_review={"value": [PRIVACY], "readers": SENIORS}),
    ]
    _, export = read(write_notes(tmp_path / "notes.jsonl", notes))
    seen = []
    for audience in Audience:
        (paper,) = assemble(readable_by(audience, export.records), export.facts).papers
        seen.append((paper.submission.ethics_flag, paper.threads[0].review.ethics))
    assert seen == [(True, (PRIVACY,)), (False, (PRIVACY,)), (False, ())]


def test_a_paper_is_flagged_until_the_flag_is_cleared(paper_of):
    def paper(is_flagged, on):
        flag = {"value": is_flagged, "readers": CHAIRS}
        state = paper_note(flagged_for_ethics_review=flag, ethics_comments=SECRET)
        return state | {"tmdate": START + on * DAY}

    content = {"ethics_review_flag": "Yes", "comments": SECRET}
    by_senior = note("f", "SAC_Ethics_Review_Flag", content, by="Senior_Area_Chairs", on=2)
    notes = [paper_note(), review_note(), by_senior, paper(False, 3), paper(True, 4)]
    flags = [paper_of(*notes[:count]).submission.ethics_flag for count in range(2, 6)]
    assert flags == [False, True, False, True]


def test_reports_on_a_review_keep_their_codes_and_readers(paper_of):
    boxes = {"I1_not_specific": "The review is not specific enough.", "I9_late_review": "Late."}
    paper = paper_of(
        paper_note(),
        review_note(),
        report("a", ISSUES, boxes, by="Authors"),
        report("b", FLAG, {"flag": True, "comment": SECRET}),
        report("c", CONDUCT, {"rating": 1}, readers=[*PROGRAM_CHAIRS, f"{PAPER}/Area_Chair_a1"]),
        report("praise", CONDUCT, {"rating": 0}),
        report("mended", FLAG, {"flag": False}),
        report("other", "Meta-Review_Issue_Report", {"MI1_not_specific": "Vague."}, by="Authors"),
        report("stray", ISSUES, boxes, by="Authors", replyto="gone"),
    )
    assert [(c.review_id, c.role, c.codes, c.audience) for c in paper.complaints] == [
        ("r1", Role.AUTHOR, tuple(boxes), Audience.AREA_CHAIRS),
        ("r1", Role.CHAIR, ("Insufficient review",), Audience.AREA_CHAIRS),
        ("r1", Role.CHAIR, ("Irresponsible reviewer",), Audience.PROGRAM_CHAIRS),
    ]
    assert [thread.responses for thread in paper.threads] == [()]


@pytest.mark.parametrize("unticked", [False, {"delete": True}])
def test_an_edit_takes_a_flag_back(push, unticked):
    flag = report("f", FLAG, {"flag": True})
    assert push(paper_note(), review_note(), flag).complaints
    change = edit(flag["invitations"][0], "f", 4, flag={"value": unticked}, comment=SECRET)
    assert not push(change).complaints


def test_a_last_word_is_kept_only_where_the_authors_may_read_it(paper_of):
    hidden = review_with("r1", final_justification={"value": SECRET, "readers": CHAIRS})
    threads = paper_of(paper_note(), hidden, review_with("r2", final_justification="Fine.")).threads
    assert [thread.review.last_word for thread in threads] == [WITHHELD, "Fine."]


def test_a_journals_review_is_rated_by_the_recommendation_with_its_signature(paper_of):
    def recommendation(by, verdict):
        content = {"decision_recommendation": verdict, "audience": "Yes", "comment": SECRET}
        return note(f"by{by}", "Official_Recommendation", content, by=by, on=9, readers=CHAIRS)

    paper = paper_of(
        paper_note(),
        *(note(f"r{n}", "Review", {"requested_changes": "Prove it."}, by=f"R_{n}") for n in "123"),
        note("c", "Official_Comment", {"comment": "We did."}, by="Authors", replyto="r1", on=5),
        recommendation("R_2", "Leaning Reject"),
        recommendation("R_1", "Accept"),
        recommendation("Action_Editor_w8Kd", "Reject"),
        report("grade", "Rating", {"rating": "Exceeds expectations"}, by="Action_Editor_w8Kd"),
    )
    labels = [paper.scale.label(thread.review.rating) for thread in paper.threads]
    assert labels == ["Accept", "Leaning Reject", ""]
    assert (paper.threads[0].change, paper.threads[0].forecast_basis) == (None, None)


def test_a_recommendation_keeps_its_own_readers_when_it_joins_its_review(tmp_path):
    verdict = {"decision_recommendation": "Accept"}
    notes = [
        paper_note(),
        note("r1", "Review", {"requested_changes": "Prove it."}, by="R_1"),
        note("v1", "Official_Recommendation", verdict, by="R_1", on=9, readers=SENIORS),
    ]
    _, export = read(write_notes(tmp_path / "notes.jsonl", notes))
    views = (assemble(readable_by(one, export.records), export.facts) for one in Audience)
    reviews = [view.papers[0].threads[0].review for view in views]
    assert [review.rating is not None for review in reviews] == [True, True, False]
    assert {review.text for review in reviews} == {"Prove it."}
