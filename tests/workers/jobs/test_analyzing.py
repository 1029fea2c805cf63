import json
from io import BytesIO

import pytest
from support.openreview import VENUE
from support.service import PAGES, cli, submit

from chairside.analytics.pages.analysis import as_json
from chairside.analytics.studies import bias, suite
from chairside.core.db.accounts import load_chair
from chairside.core.permissions import chair_id
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.stored_analyses import (
    ANALYSED,
    ChairAnalysis,
    load_groups,
    mark_outdated_analyses,
)


def analysis_of(service, person):
    chair = service.read(load_chair, VENUE, chair_id(f"{person}@example.org"))
    chair_view = ChairView(VENUE, chair, service.context.pseudonyms)
    return service.read(lambda connection: ChairAnalysis(connection, chair_view).load())


def settle(service):
    service.work()
    service.let_time_pass()
    service.settle()


def delete(openreview, id):
    return openreview.edit(f"{VENUE}/-/Edit", {"id": id, "ddate": 1_700_000_000_000})


def test_a_deleted_submission_is_no_conflict_and_lifts_none(live, openreview):
    cli("venue", "analyze", VENUE)
    live.settle()
    live.send([delete(openreview, "paper1"), delete(openreview, "paper2")])
    settle(live)
    assert set(live.reports()) == {"paper3", "paper4", "paper5", "paper6"}
    assert analysis_of(live, "pat").reviews == 17
    assert analysis_of(live, "cora") is None
    cli("venue", "analyze", VENUE)
    live.settle()
    assert analysis_of(live, "pat").reviews == analysis_of(live, "cora").reviews == 11


def test_replies_without_their_submission_are_no_conflict(live, conference):
    conference.submit(7)
    live.send(conference.review(7, 1, 5))
    live.settle()
    cli("venue", "analyze", VENUE)
    live.settle()
    assert analysis_of(live, "pat").reviews == 17


def test_the_analysis_follows_decisions_that_are_edited(live, conference, openreview):
    def made_after(*labels):
        for edit, label in zip(edits, labels, strict=False):
            note = {"id": edit["note"]["id"], "content": {"decision": {"value": label}}}
            live.send(openreview.edit(edit["invitation"], note))
        settle(live)
        return analysis_of(live, "pat").studies[0].result.figures.get("accepted")

    live.send(edits := [conference.decide(number, "Awaiting Decision") for number in range(1, 7)])
    cli("venue", "analyze", VENUE)
    assert made_after() is None
    assert made_after("Accept", "Accept", *["Reject"] * 4) == 2
    assert made_after("Reject") == 1
    # The first response fixes the review's earlier rating. A second changes no figure of scores.
    live.send(conference.respond(3, 1))
    settle(live)
    last = live.read(ANALYSED.get, VENUE)
    live.send(conference.respond(3, 1))
    settle(live)
    assert live.read(ANALYSED.get, VENUE) == last


@pytest.mark.parametrize(("label", "runs", "accepted"), [("Accept", 1, 2), ("Reject", 2, 1)])
def test_a_running_analysis_is_made_again_only_if_it_missed_a_change(
    live, conference, openreview, monkeypatch, label, runs, accepted
):
    def analyze_while_a_decision_is_edited(venue, *arguments, **keywords):
        sizes.append(len(venue.papers))
        if len(venue.papers) == 6 and sizes.count(6) == 1:
            note = {"id": edits[0]["note"]["id"], "content": {"decision": {"value": label}}}
            live.send(openreview.edit(edits[0]["invitation"], note))
            live.work("read", "fit", "report")
            mark_outdated_analyses(live.store, VENUE, live.context.pseudonyms)
        return analyze(venue, *arguments, **keywords)

    sizes, analyze = [], suite.analyze
    monkeypatch.setattr(suite, "analyze", analyze_while_a_decision_is_edited)
    edits = [conference.decide(n, "Accept" if n < 3 else "Reject") for n in range(1, 7)]
    live.send(edits)
    settle(live)
    assert sizes.count(6) == runs
    assert analysis_of(live, "pat").studies[0].result.figures["accepted"] == accepted


def test_a_hidden_decision_changes_neither_an_analysis_nor_when_it_is_made(live, conference):
    """Cora has a conflict with the first two submissions."""
    live.send([conference.decide(n, "Accept" if n == 4 else "Reject") for n in range(2, 7)])
    settle(live)
    cora = live.browser("cora@example.org")
    analysis, page = analysis_of(live, "cora"), cora.get(f"{PAGES}/analysis").text
    assert analysis_of(live, "pat") is None
    assert analysis.submissions == 4
    coverages = live.read(ANALYSED.all, VENUE)

    live.send(conference.decide(1, "Accept"))
    settle(live)

    assert analysis_of(live, "pat").studies[0].result.figures["accepted"] == 2
    assert coverages.items() <= live.read(ANALYSED.all, VENUE).items()
    assert "out of date" not in page + cora.get(f"{PAGES}/analysis").text
    submit(cora, f"{PAGES}/analysis")
    settle(live)
    assert analysis_of(live, "cora") == analysis


def test_an_analysis_is_not_shown_to_a_chair_who_has_since_got_a_conflict(live, openreview):
    cli("venue", "analyze", VENUE)
    live.settle()
    note = {"id": "paper4", "content": {"authorids": {"value": ["~Pat_Example1"]}}}
    live.send(openreview.edit(f"{VENUE}/-/Edit", note))
    live.work("read")
    pat = live.browser("pat@example.org")
    assert "Make it now" in pat.get(f"{PAGES}/analysis").text
    assert pat.get(f"{PAGES}/analysis.zip?public=1").status_code == 404


def test_an_outdated_analysis_says_so(live, conference):
    def is_called_outdated():
        return "out of date" in pat.get(f"{PAGES}/analysis").text

    pat = live.browser("pat@example.org")
    submit(pat, f"{PAGES}/analysis")
    settle(live)
    assert analysis_of(live, "pat") and not is_called_outdated()
    live.send(conference.decide(3, "Accept"))
    settle(live)
    assert is_called_outdated()
    submit(pat, f"{PAGES}/analysis")
    settle(live)
    assert not is_called_outdated()


def test_program_chairs_upload_groups_and_a_conflict_looks_like_an_unknown_id(live):
    def upload(person, rows):
        browser, padding = live.browser(f"{person}@example.org"), "\n" * 100_000
        file = BytesIO(f"submission_id,region\n{rows}{padding}".encode()), "groups.csv"
        status = submit(browser, f"{PAGES}/analysis-groups", file=file).status_code
        return status, browser.get(f"{PAGES}/analysis").text

    assert upload("arun", "3,EU\n4,EU\n")[0] == 404
    assert "for 2 ids in the groups: 1, 99." in upload("cora", "1,EU\n3,EU\n99,EU\n")[1]
    assert "not used. groups.csv, line 3: an earlier row" in upload("pat", "3,EU\n3,Asia\n")[1]
    assert live.read(load_groups, VENUE) == {"region": dict.fromkeys(["1", "3", "99"], "EU")}
    upload("cora", "3,Asia\n4,Asia\n")
    assert live.read(load_groups, VENUE) == {"region": {"1": "EU", "3": "Asia", "4": "Asia"}}
    settle(live)
    cora, pat = (live.browser(f"{person}@example.org") for person in ("cora", "pat"))
    assert "Groups to compare: region" in cora.get(f"{PAGES}/analysis").text
    assert cora.get(f"{PAGES}/analysis/slides.pptx").data.startswith(b"PK")
    submit(pat, f"{PAGES}/analysis-groups", remove="")
    assert live.read(load_groups, VENUE) == {}
    assert "out of date" in cora.get(f"{PAGES}/analysis").text


def test_each_chairs_analysis_has_the_groups_of_their_own_submissions(live, monkeypatch):
    monkeypatch.setattr(bias, "MIN_SUPPORT", 2)
    file = BytesIO(b"submission_id,region\n1,EU\n3,EU\npaper4,EU\n"), "groups.csv"
    submit(live.browser("pat@example.org"), f"{PAGES}/analysis-groups", file=file)
    cli("venue", "analyze", VENUE)
    settle(live)
    for person, size in (("pat", 3), ("cora", 2)):
        groups = json.loads(as_json(analysis_of(live, person)))["groups"]
        assert groups["region"]["EU"]["submissions"] == size
