import base64
import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook
from support.conference import Conference, content
from support.factories import PLAIN_TEXT
from support.openreview import CHAIRS, VENUE
from support.service import OPERATOR_SECRET, Service, cli, signed

from chairside.core.db.jobs import JobKind
from chairside.core.scales import Scale
from chairside.plugin.openreview import event_log
from chairside.workers.tasks import HANDLERS

pytestmark = pytest.mark.slow

V1_SUBMISSION = {
    "id": "blind1",
    "forum": "blind1",
    "number": 7,
    "invitation": "Old.example/2020/Conference/-/Blind_Submission",
    "tcdate": 1_570_000_000_000,
    "content": {"title": "Pass@k", "authorids": ["secret@example.org"]},
}
V1_REVIEW = {
    "id": "old-review",
    "forum": "blind1",
    "replyto": "blind1",
    "invitation": "Old.example/2020/Conference/Paper7/-/Official_Review",
    "signatures": ["Old.example/2020/Conference/Paper7/AnonReviewer2"],
    "tcdate": 1_571_000_000_000,
    "content": {"review": PLAIN_TEXT, "rating": "6: Weak Accept"},
}


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.glob("chairside.db*")).lower()


def test_an_unknown_venue_gets_its_reports_without_any_account():
    with Service() as service:
        for payload in (V1_REVIEW, {"notes": [V1_SUBMISSION]}, {"id": "blind1"}):
            assert service.send(payload).status_code == 202
        assert json.loads(cli("status", "--json"))["pending"] > 0
        service.settle()
        (report,) = service.reports("Old.example/2020/Conference").values()
    assert (report.paper.submission.title, report.paper.ratings) == ("Pass@k", [6])
    assert report.findings["old-review"].text_rating is not None
    status = json.loads(cli("status", "--json"))
    assert (status["submissions"], status["reviews"], status["pending"]) == (1, 1, 0)


@pytest.mark.parametrize("seed", range(4))
def test_edits_in_any_order_rebuild_the_same_history(service, conference, openreview, seed):
    conference.revise(1, 1, rating=3)
    conference.respond(1, 1)
    conference.revise(1, 1, confidence=2)
    conference.revise(1, 1, rating=6, confidential_comments="Secret afterthought")
    events = [edit for edit in openreview.edits if edit["note"]["id"] in ("paper1", "review11")]
    events += [openreview.edits[-3], openreview.notes["review11"], *events[-2:]]
    random.Random(seed).shuffle(events)
    for event in events:
        assert service.send(event).status_code == 202
        service.work(JobKind.READ)
    (thread,) = service.venue().threads()
    assert (thread.rating_before, thread.earlier.confidence) == (3, 4)
    assert (thread.review.rating, thread.review.confidence) == (6, 2)
    assert thread.review.text.startswith(PLAIN_TEXT)


def test_releasing_a_review_is_no_second_thought(service, conference, openreview):
    conference.respond(1, 1)
    openreview.edit(f"{VENUE}/-/Edit", {"id": "review11", "readers": ["everyone"]})
    service.send({"edits": openreview.edits, "notes": [openreview.notes["review11"]]})
    service.work(JobKind.READ)
    thread = next(service.venue().threads())
    assert (thread.change, thread.edited_after_response) == (0, False)


def test_a_lone_export_leaves_changes_unknown(service, conference, openreview):
    conference.respond(1, 1)
    service.send({"notes": list(openreview.notes.values())})
    service.work(JobKind.READ)
    assert {thread.change for thread in service.venue().threads()} == {None}


def test_a_deleted_review_goes_and_can_come_back(service, conference, openreview):
    def reviews_after(ddate):
        openreview.edit(f"{VENUE}/-/Edit", {"id": "review11", "ddate": ddate})
        service.send({"edits": openreview.edits})
        service.work(JobKind.READ)
        return service.status().reviews

    assert (reviews_after(1_700_000_000_000), reviews_after({"delete": True})) == (16, 17)


def test_an_id_and_a_date_are_enough_to_delete_a_review(service, conference, openreview):
    deletion = {"domain": VENUE, "id": "review11", "replyto": "paper1", "ddate": 1_800_000_000_000}
    service.send(deletion)
    service.send({"notes": list(openreview.notes.values())})
    service.work(JobKind.READ)
    assert service.status().reviews == 16


def test_a_rating_beyond_the_inferred_scale_is_reported_amid_other_news(
    service, openreview, monkeypatch
):
    conference = Conference(openreview)
    for number in range(1, 9):
        conference.submit(number)
        conference.review(number, 1, number % 5 + 1)
    service.send(openreview.edits)
    service.settle()
    monkeypatch.setitem(HANDLERS, JobKind.REPORT, replace(HANDLERS[JobKind.REPORT], batch_size=1))
    for number, rating in ((1, 9), (2, 4)):
        service.send(conference.revise(number, 1, rating=rating))
        service.work(JobKind.READ)
    service.work(JobKind.REPORT)
    service.settle()
    assert service.reports()["paper1"].paper.ratings == [9]


@pytest.mark.parametrize(
    ("choices", "rating", "scale"),
    [
        ("scale = [1, 2, 3]", 2, Scale((1, 2, 3))),
        (
            "scale = [1, 2, 3]\nhigher_is_better = false",
            2,
            Scale((1, 2, 3), higher_is_better=False),
        ),
        ("words = { Meh = 1, Fan = 2 }", "Fan", Scale((1, 2), labels=("Meh", "Fan"), worded=True)),
    ],
)
def test_without_a_form_the_chairs_choices_give_the_scale(service, choices, rating, scale):
    venue = "Old.example/2020/Conference"
    service.configure(f"[form]\n{choices}", venue)
    service.send(V1_REVIEW | {"content": {"review": PLAIN_TEXT, "rating": rating}})
    service.settle()
    (report,) = service.reports(venue).values()
    assert (report.paper.scale, report.paper.ratings) == (scale, [2])


def test_a_replacing_edit_discards_what_came_before(service, conference, openreview):
    note = {"id": "review11", "content": content(review="A fresh start. " * 9, rating=4)}
    openreview.edit(f"{VENUE}/-/Edit", note, replacement=True)
    service.send({"edits": openreview.edits})
    service.work(JobKind.READ)
    review = next(service.venue().threads()).review
    assert (review.rating, review.confidence) == (4, None)


def test_names_and_confidential_answers_are_never_stored(service, conference, openreview, home):
    reply = {"forum": "paper1", "replyto": "paper1", "readers": [CHAIRS]}
    aside = reply | {"signatures": ["~Secret_Person1"], "content": content(comment="Secret doubt")}
    openreview.edit(f"{VENUE}/Submission1/-/Official_Comment", aside)
    openreview.edit(f"{VENUE}/Submission1/-/Ethics_Review", aside)
    signed_review = V1_REVIEW | {"signatures": ["secret@example.org"], "tauthor": "~Secret1"}
    service.send({"edits": openreview.edits, "notes": [*openreview.notes.values(), signed_review]})
    service.send(V1_SUBMISSION)
    service.settle()
    assert b"study number 1" in stored_bytes(home)
    assert b"secret" not in stored_bytes(home)
    cli("purge", VENUE, "--yes")
    assert b"study number" not in stored_bytes(home)
    assert list(service.status().venues) == ["Old.example/2020/Conference"]


def test_a_field_that_the_chair_bans_is_never_stored(service, home):
    service.configure('[form]\nconfidential = ["gossip"]', "Old.example/2020/Conference")
    service.send(V1_REVIEW | {"content": V1_REVIEW["content"] | {"gossip": "Secret " * 40}})
    assert b"secret" not in stored_bytes(home)


def test_deliveries_that_share_a_commit_share_its_fate(service, monkeypatch):
    def send_all():
        reviews = [V1_REVIEW | {"id": f"r{number}"} for number in range(24)]
        with ThreadPoolExecutor(8) as pool:
            return {response.status_code for response in pool.map(service.send, reviews)}

    with monkeypatch.context() as patch:
        patch.setattr(event_log, "save_events", lambda *arguments: 1 / 0)
        assert (send_all(), service.status().venues) == ({500}, {})
    assert send_all() == {202}
    service.work(JobKind.READ)
    assert service.status().reviews == 24


def test_a_signature_must_be_right_and_fresh(service):
    body, post = json.dumps(V1_REVIEW), service.app.test_client().post
    long_ago = datetime.now(UTC) - timedelta(minutes=6)
    stale = {
        "webhook-id": "1",
        "webhook-timestamp": str(int(long_ago.timestamp())),
        "webhook-signature": Webhook(OPERATOR_SECRET).sign("1", long_ago, body),
    }
    garbled = signed(V1_REVIEW)["headers"] | {"webhook-signature": "é,"}
    for headers in ({}, stale, garbled, signed(V1_SUBMISSION)["headers"]):
        assert post("/webhooks/openreview", data=body, headers=headers).status_code == 401
    assert service.status().venues == {}


@pytest.mark.parametrize("secret", ["a-plain-secret", "a1b2c3d4e5f6a"])
def test_a_secret_without_the_prefix_may_be_the_key_itself(monkeypatch, secret):
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", secret)
    as_key = "whsec_" + base64.b64encode(secret.encode()).decode()
    with Service() as service:
        assert [service.send(V1_REVIEW, s).status_code for s in (as_key, secret)] == [202, 202]


def test_a_venues_secret_is_good_for_it_alone(service, conference, openreview):
    service.configure("")
    secret = cli("venue", "secret", VENUE).strip()
    ours = openreview.notes["review11"]
    assert service.send({"notes": [ours, V1_REVIEW]}, secret).status_code == 401
    assert service.status().pending == 0
    assert service.send(ours, secret).status_code == 202
    cli("venue", "secret", VENUE, "--renew")
    assert service.send(ours, secret).status_code == 401


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"{not json",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        7,
        {},
        {"notes": [V1_REVIEW, 7]},
        {"notes": [V1_REVIEW, V1_REVIEW | {"content": "text"}]},
        V1_REVIEW | {"id": None},
        V1_REVIEW | {"id": "a\x00b"},
        V1_REVIEW | {"invitation": None},
        V1_REVIEW | {"forum": "x" * 5000},
        {"invitation": f"{VENUE}/-/Edit", "note": {"content": {}}},
        {"invitation": f"{VENUE}/-/Edit", "note": {"id": "a", "content": []}},
    ],
    ids=lambda payload: str(payload)[-40:],
)
def test_a_malformed_body_stores_nothing(service, payload):
    response = service.send(payload)
    assert (response.status_code, service.status().venues) == (400, {})
    assert response.json["error"]


def test_an_oversized_body_is_refused(service):
    assert service.send(b" " * (11 * 2**20)).status_code == 413


def test_an_unreadable_rating_is_reported_and_the_rest_is_kept(service):
    service.send(
        [V1_SUBMISSION, V1_REVIEW | {"content": {"review": "\ud800" + PLAIN_TEXT, "rating": "6"}}]
    )
    service.configure("[form]\nscale = [1, 2, 3]", "Old.example/2020/Conference")
    service.settle()
    assert "note old-review: the rating 6 is off the scale 1 to 3" in cli("status")
    assert service.status().reviews == 1


def test_a_second_rating_field_gives_the_earlier_state(service):
    first = V1_REVIEW | {"content": {"review": PLAIN_TEXT, "rating": 2, "final_rating": 5}}
    second = first | {"tmdate": 1_572_000_000_000, "content": first["content"] | {"rating": 3}}
    for note in (second, first):
        service.send(note)
        service.work(JobKind.READ)
    (thread,) = service.venue("Old.example/2020/Conference").threads()
    assert (thread.rating_before, thread.review.rating) == (3, 5)
