"""Meta-reviews in the live service, where each chair learns only what the platform shows them."""

from support.conference import content
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli
from support.similarity import GLACIERS

from chairside.core.report import Reason
from chairside.plugin.service.venue_state import FitInputs

TEXT = f"{GLACIERS.reviews[0]} {GLACIERS.reviews[1]}"


def post(live, openreview, paper, kind, readers=(), **values):
    group = f"{VENUE}/Submission{paper}"
    note = {
        "id": f"{kind}{paper}",
        "forum": f"paper{paper}",
        "replyto": f"paper{paper}",
        "signatures": [CHAIRS],
        "readers": [CHAIRS, *(f"{group}/{reader}" for reader in readers)],
        "content": content(**values),
    }
    live.send(openreview.edit(f"{group}/-/{kind}", note))
    live.settle()


def meta_review(live, openreview, paper, text=TEXT, readers=("Area_Chairs",)):
    post(
        live,
        openreview,
        paper,
        "Meta_Review",
        readers,
        metareview=text,
        recommendation="Accept (Poster)",
    )


def seen_by(live, person):
    browser = live.browser(f"{person}@example.org")
    routes = ("submission?id=paper3", "", "submissions.csv")
    pages = [browser.get(f"{PAGES}/{route}").text for route in routes]
    return "".join([*pages, cli("digest", "preview", VENUE, f"{person}@example.org")])


def test_a_copy_is_renewed_on_both_sides_and_hides_what_a_chair_may_not_see(
    live, conference, openreview, monkeypatch
):
    def copied():
        reports = live.reports().items()
        return {id for id, r in reports if Reason.META_REVIEW_COPIED in [f.reason for f in r.flags]}

    monkeypatch.setattr(FitInputs, "is_outgrown", lambda *arguments: False)
    live.send(conference.revise(3, 1, review="A glacier, satellite radar and snow."))
    meta_review(live, openreview, 3)
    assert copied() == set()
    meta_review(live, openreview, 5)
    assert copied() == {"paper3", "paper5"}
    assert "that of submission #5" in seen_by(live, "pat")
    shown = seen_by(live, "arun")
    assert "that of another submission" in shown
    assert not any(mark in shown for mark in ("#5", "number 5", "paper5"))
    assert "IceCast" not in cli("digest", "preview", VENUE, "pat@example.org")

    meta_review(live, openreview, 5, readers=())
    assert "shares most" in seen_by(live, "pat")
    assert "shares most" not in seen_by(live, "arun")

    meta_review(live, openreview, 5, "It is written anew.")
    assert copied() == set()
    meta_review(live, openreview, 2)
    assert "shares most" in seen_by(live, "pat")
    assert not any(mark in seen_by(live, "cora") for mark in ("shares most", "meta_review_copied"))


def test_area_chairs_learn_of_a_departing_decision_only_once_it_is_released(live, openreview):
    marks = "decision_departs", Reason.DECISION_DEPARTS.label, "We ran out of room"
    meta_review(live, openreview, 3)
    post(live, openreview, 3, "Decision", decision="Reject", comment="We ran out of room.")
    hidden, shown = seen_by(live, "arun"), seen_by(live, "pat")
    assert [(mark in hidden, mark in shown) for mark in marks] == [(False, True)] * 3
    post(
        live,
        openreview,
        3,
        "Decision",
        ["Area_Chairs"],
        decision="Reject",
        comment="We ran out of room.",
    )
    assert Reason.DECISION_DEPARTS.label in seen_by(live, "arun")
