"""Searching reviews and responses, as each chair may."""

import re

import pytest
from support.committee import Committee, without_tokens, words
from support.factories import comment, review
from support.service import cli

from chairside.core.records import Audience, Section
from chairside.plugin.service import search


@pytest.fixture
def service(mailbox):
    with Committee() as committee:
        committee.add(
            review(1, 6, "p2", on=2, text="The test set leaks <b>badly</b>, as in Table 2."),
            comment("answer", "p2-1", "p2", text="We see no leak."),
            review(1, 9, "p4", on=2, text="They set up a test, and there is leakage."),
        )
        committee.settle()
        yield committee


def found(service, person, query):
    return re.findall(r"Study number (\d)", service.get(person, f"search?{query}").text)


def test_words_and_phrases_are_found_with_their_place(service, monkeypatch):
    page = service.get("pat", "search?q=leak")
    assert "Found in 2 submissions" in page.text
    assert "Reviewer 1 : The test set leaks <b>badly</b>, as in Table 2." in words(page)
    assert "<mark>leak.</mark>" in page.text
    assert "id=p2#comment-1" in page.text
    assert found(service, "pat", "q=test set") == ["2", "4"]
    assert found(service, "pat", "q=“test set” leak") == ["2"]
    for odd in ("q=", 'q="', "q=%00*", "q=leak&start=99", "q=zebra&start=x"):
        assert service.get("pat", f"search?{odd}").status_code == 200
        assert found(service, "pat", odd) == []
    monkeypatch.setattr(search, "_RESULTS_A_PAGE", 1)
    assert "start=1" in service.get("pat", "search?q=leak").text
    assert found(service, "pat", "q=leak&start=1") == ["4"]


def test_what_a_chair_may_not_read_shapes_neither_results_nor_counts(service):
    assert (found(service, "arun", "q=leak"), found(service, "bea", "q=leak")) == (["2"], ["4"])
    before = {one: without_tokens(service.get(one, "search?q=leak")) for one in ("cora", "bea")}
    service.add(review(1, 8, "p1", on=2, text="A leak."))
    service.settle()
    assert without_tokens(service.get("cora", "search?q=leak")) == before["cora"]
    hidden = {"text": "A leak, in truth.", "audience": Audience.PROGRAM_CHAIRS}
    service.add(
        *(comment(f"c{n}", None, "p4", **hidden) for n in (1, 2)), review(4, 5, "p5", **hidden)
    )
    service.settle()
    assert without_tokens(service.get("bea", "search?q=leak")) == before["bea"]
    assert found(service, "pat", "q=truth") == ["4", "5"]
    assert service.get(None, "search?q=leak").status_code == 302


def test_the_index_is_backed_up_and_forgets_what_a_setting_hides(service, home, monkeypatch):
    answers = Section("Summary", "It is about zebras."), Section("Remarks", "Quagga was bribed.")
    service.add(review(2, 6, "p2", on=2, sections=answers))
    service.settle()
    assert found(service, "pat", "q=quagga") == ["2"]
    service.configure('[form]\nconfidential = ["Remarks"]')
    service.settle()
    assert (found(service, "pat", "q=quagga"), found(service, "pat", "q=zebra")) == ([], ["2"])
    # The index may store a word without the letters that it shares with the word before it.
    assert not any(b"uagga" in path.read_bytes() for path in home.glob("chairside.db*"))
    cli("backup", backup := home / "backup.zip")
    monkeypatch.setenv("CHAIRSIDE_HOME", str(home / "restored"))
    cli("restore", backup)
    with Committee(ratings={}) as restored:
        assert found(restored, "pat", "q=zebra") == ["2"]
