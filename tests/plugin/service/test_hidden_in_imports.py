"""What the platform hides stays hidden when it comes in files, and comes again."""

import json

import pytest
from support import factories as make
from support.conference import content
from support.exports import PSEUDONYMS

from chairside.core.config import FormConfig, VenueConfig
from chairside.core.db.opening import open_store
from chairside.core.db.venues import load_records, save_records
from chairside.core.permissions import readable_by
from chairside.core.records import Audience, Review
from chairside.core.settings import load_settings
from chairside.plugin.ingest.importing import import_inputs

VENUE = "Conf.cc/2030/Conference"
PAPER, CHAIRS = f"{VENUE}/Submission1", f"{VENUE}/Program_Chairs"


def note(id, stage, signer, readers=("everyone",), **values):
    where = {"id": id, "forum": "p1", "replyto": "p1", "tcdate": 10**12, "tmdate": 10**12}
    who = {"invitations": [f"{PAPER}/-/{stage}"], "signatures": [signer], "readers": [*readers]}
    return where | who | {"content": content(**values)}


def review(number, **options):
    answers = {"review": make.PLAIN_TEXT, "remarks": f"Aside {number}. {make.PLAIN_TEXT}"}
    signer = f"{PAPER}/Reviewer_ab{number}c"
    return note(f"r{number}", "Official_Review", signer, rating=number + 3, **answers | options)


def guarded(reply, key):
    reply["content"][key]["readers"] = [CHAIRS]
    return reply


REVIEWS = [review(number) for number in range(3)]


@pytest.fixture
def store():
    with open_store(load_settings()) as opened:
        yield opened


@pytest.fixture
def seen(store, tmp_path):
    """Imports notes or a table, and returns all that area chairs' reports are made from."""

    def seen(source, before=None, **config):
        is_table = isinstance(source, str)
        path = tmp_path / ("table.csv" if is_table else "notes.jsonl")
        path.write_text(source if is_table else "\n".join(map(json.dumps, source)))
        options = {"pseudonyms": PSEUDONYMS, "before": before, "config": VenueConfig(**config)}
        import_inputs(store, VENUE, [path], **options)
        with store.reading() as connection:
            return readable_by(Audience.AREA_CHAIRS, list(load_records(connection, VENUE)))

    return seen


def test_a_question_named_confidential_later_leaves_with_the_next_import(seen):
    assert "Aside" in repr(seen(REVIEWS))
    assert "Aside" not in repr(seen(REVIEWS, form=FormConfig(confidential=("remarks",))))


def test_a_report_that_was_stored_as_a_review_leaves_with_the_next_import(seen, store):
    seen(REVIEWS)
    with store.writing() as connection:
        save_records(connection, VENUE, [make.review(id="flag", text="Secret words")])
    stage = "Flag_Insufficient_Review"
    flag = note("flag", stage, f"{PAPER}/Area_Chair_x", [CHAIRS], flag=True) | {"replyto": "r1"}
    assert "Secret" not in repr(seen([*REVIEWS, flag]))


def test_earlier_ratings_do_not_reopen_a_hidden_review(seen, tmp_path):
    (before := tmp_path / "before.csv").write_text("review_id,rating\nr0,3\nr1,3\n")
    records = seen([review(0, readers=[CHAIRS]), *REVIEWS[1:]], before)
    assert {one.id for one in records if isinstance(one, Review)} == {"r1", "r2"}


@pytest.mark.parametrize(
    "hidden",
    [
        note("d", "Decision", CHAIRS, [CHAIRS, f"{VENUE}/General_Chairs"], decision="Oral"),
        note("d", "Decision", CHAIRS, [f"{VENUE}/Organizing_Committee"], decision="Oral"),
        note("d", "Decision", CHAIRS, decision="Oral") | {"nonreaders": [f"{PAPER}/Area_Chair_x"]},
        guarded(note("d", "Decision", CHAIRS, decision="Oral"), "decision"),
        guarded(note("m", "Meta_Review", CHAIRS, recommendation="Oral"), "recommendation"),
    ],
)
def test_a_verdict_is_hidden_unless_area_chairs_are_plainly_among_its_readers(seen, hidden):
    assert "Oral" not in repr(seen([*REVIEWS, hidden]))


def test_a_configured_ethics_question_keeps_its_own_readers(seen):
    ticked = guarded(review(0, integrity_issue=["Plagiarism"]), "integrity_issue")
    form = FormConfig(ethics=("integrity_issue",))
    assert "Plagiarism" not in repr(seen([ticked, *REVIEWS[1:]], form=form))


def test_a_table_s_decisions_can_be_held_back_and_then_released(seen):
    table = "submission_id,rating,decision\np1,3,Oral\np1,6,Oral\np1,8,Oral\n"
    assert "Oral" not in repr(seen(table))
    assert "Oral" in repr(seen(table, decisions_released=True))


def test_scores_alone_leave_an_ethics_tick_standing(seen):
    seen([review(0, flag_for_ethics_review=["Yes, Privacy"]), *REVIEWS[1:]])
    records = seen("submission_id,review_id,rating\np1,r0,5\np1,r1,4\np1,r2,8\n")
    assert {one.ethics for one in records if one.id == "r0"} == {("Yes, Privacy",)}
