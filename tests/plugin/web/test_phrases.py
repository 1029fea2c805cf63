"""Planted phrases and shared lists of references in the service: who learns of them."""

import io

from support.factories import PLAIN_TEXT
from support.mailbox import body
from support.openreview import VENUE
from support.service import PAGES, cli, submit

from chairside.core.db.phrases import load_phrases
from chairside.core.report import Reason

PHRASE = "a lantern in the fog"
ROUTES = ("submission?id=paper3", "", "submissions.csv", "reviews.csv", "worksheet", "digest")


def upload(browser, *rows):
    table = "\n".join(["submission_id,phrase", *rows]).encode()
    return submit(browser, f"{PAGES}/phrases", file=(io.BytesIO(table), "phrases.csv"))


def all_shown_to(live, person):
    browser = live.browser(f"{person}@example.org")
    pages = [browser.get(f"{PAGES}/{route}").text for route in ROUTES]
    return "".join([*pages, cli("digest", "preview", VENUE, f"{person}@example.org")])


def test_only_program_chairs_learn_of_a_match(live, conference, mailbox, tmp_path):
    live.send(conference.revise(3, 1, review=f"{PLAIN_TEXT} It is A Lantern in the fog."))
    live.settle()
    (tmp_path / "phrases.csv").write_text(f"submission_id,phrase\n3,{PHRASE}\n,never used\n")
    assert "2 phrases" in cli("venue", "phrases", VENUE, tmp_path / "phrases.csv")
    live.settle()
    cli("digest", "send", VENUE)
    live.settle()
    shown = all_shown_to(live, "pat")
    assert "<mark>A Lantern in the fog</mark>" in shown
    assert "planted_phrase" in live.browser("pat@example.org").get(f"{PAGES}/reviews.csv").text
    assert "lantern" not in body(mailbox.to("pat@example.org")[0]).lower()
    hidden = all_shown_to(live, "arun")
    assert not any(mark in hidden.lower() for mark in ("planted", "organisers", "never used"))

    upload(live.browser("pat@example.org"))
    live.settle()
    assert Reason.PLANTED_PHRASE.label not in all_shown_to(live, "pat").replace("“Planted", "")


def test_an_area_chair_has_no_page_and_a_conflict_stays_hidden_and_unchanged(live):
    pat, cora, arun = (live.browser(f"{name}@example.org") for name in ("pat", "cora", "arun"))
    upload(pat, "1,on her own paper", "3,on another paper", ",in <b>all</b>")
    assert arun.get(f"{PAGES}/phrases").status_code == upload(arun).status_code == 404
    page = cora.get(f"{PAGES}/phrases").text
    assert "1 phrase for 1 submission" in page
    assert "in &lt;b&gt;all" in page
    upload(cora, "1,not hers to set", "5,a new phrase")
    stored = live.read(load_phrases, VENUE, ["paper1", "paper3", "paper5"])
    assert stored == {"paper1": {"on her own paper"}, "paper5": {"a new phrase"}}

    upload(pat, "3,x")
    assert "Nothing was changed" in pat.get(f"{PAGES}/phrases").text
    assert live.read(load_phrases, VENUE, ["paper1", "paper3", "paper5"]) == stored


def test_a_shared_list_of_references_is_shown_only_to_those_who_see_both_papers(live, conference):
    works = "\n".join(
        f"[{number}] A. {name}. On pruning the {name.lower()} networks. ICML, 2021."
        for number, name in enumerate(("Abara", "Brandt", "Castell"), start=1)
    )
    for paper in (3, 1):
        live.send(conference.revise(paper, 1, review=f"Please cite these on {paper}.\n{works}"))
        live.settle()
    assert "asks for the same references as a review of submission #1" in all_shown_to(live, "pat")
    assert "same references" not in all_shown_to(live, "cora")
    assert "citation_pressure" not in all_shown_to(live, "cora")
