"""Cases, emergency reviewers and late authors, in every role."""

import pytest
from support.committee import Committee, field, without_tokens, words
from support.factories import day, review
from support.openreview import VENUE
from support.service import cli

from chairside.core.records import Assignment, Audience, EthicsFlag, Section

FORUM = "https://openreview.net/forum?id=p2"


@pytest.fixture
def service(mailbox):
    with Committee() as committee:
        for number in (1, 2):
            committee.add(flagged(number))
        committee.add(committee.paper(2, url=FORUM, at=day(1)))
        committee.settle()
        yield committee


def flagged(paper, on=2, ethics=("Privacy",), **fields):
    return review(1, 6, f"p{paper}", on=on, text="", ethics=ethics, **fields)


def page(service, person, id="p2"):
    return service.get(person, f"submission?id={id}").text


def take_step(service, person, status, id="p2", text="The ethics <chairs>", seen_by=None):
    shown = page(service, seen_by or person, id)
    form = {name: field(shown, name, "Case: Ethics") for name in ("reason", "evidence", "was")}
    return service.post(person, f"case?id={id}", status=status, text=text, **form).status_code


def held_back(service):
    entries = service.read(service.chair_view("pat").queue).ranked
    flags = ((entry, flag) for entry in entries for flag in entry.flags)
    return {e.submission_id: flag.status for e, flag in flags if flag.reason.kind == "case"}


def test_a_case_is_referred_and_closed_with_who_and_when(service):
    assert "Settle 2 open cases" in words(service.get("pat", ""))
    assert "Problems reported with the paper Ethics flag." in words(page(service, "arun"))
    assert "Faults in reviews" not in page(service, "arun")
    assert take_step(service, "arun", "referred") == 303
    listed = service.get("pat", "cases")
    assert "Referred to The ethics <chairs> by Arun Example, " in words(listed)
    assert "<chairs>" not in listed.text
    assert held_back(service) == {"p1": "open", "p2": "referred"}
    assert take_step(service, "pat", "cleared") == take_step(service, "pat", "upheld", "p1") == 303
    assert held_back(service) == {"p1": "upheld"}
    assert "Open 0 Upheld 1 Cleared 1" in words(service.get("pat", "cases"))
    assert "Cleared by Pat Example" in words(service.get("arun", "cases?list=cleared"))
    assert "open case" not in words(service.get("pat", ""))
    assert take_step(service, "pat", "open") == 303
    assert held_back(service) == {"p1": "upheld", "p2": "open"}


def test_only_program_chairs_close_a_case(service):
    people = "cora", "bea", "arun", "sam", None
    answers = [take_step(service, one, "cleared", "p1", seen_by="pat") for one in people]
    assert answers == [404, 404, 403, 403, 401]
    mark = {"reason": "ethics_flag", "evidence": field(page(service, "pat"), "evidence", "Case:")}
    assert service.post("arun", "submission?id=p2", handled="yes", **mark).status_code == 403
    assert take_step(service, "pat", "referred", text=" ") == 400
    assert held_back(service) == {"p1": "open", "p2": "open"}
    assert "Study number 1" not in service.get("cora", "cases").text
    assert "No case is open" in service.get("bea", "cases").text


def test_a_step_on_a_page_that_is_out_of_date_is_refused(service):
    form = {n: field(page(service, "pat"), n, "Case:") for n in ("reason", "evidence", "was")}
    take_step(service, "cora", "upheld")
    assert service.post("pat", "case?id=p2", status="cleared", **form).status_code == 409
    assert held_back(service)["p2"] == "upheld"


def test_new_evidence_reopens_a_case_and_a_referred_one_outlives_its_report(service):
    take_step(service, "pat", "cleared"), take_step(service, "pat", "referred", "p1")
    service.add(flagged(2, on=3, ethics=("Privacy", "Consent")), flagged(1, on=3, ethics=()))
    service.settle()
    assert held_back(service) == {"p1": "referred", "p2": "open"}


def test_a_case_about_a_restricted_flag_leaves_no_trace_for_the_area_chair(service):
    secret = {"audience": Audience.PROGRAM_CHAIRS, "is_raised": True, "at": day(2)}
    before = [without_tokens(service.get("arun", path)) for path in ("cases", "submission?id=p3")]
    service.add(EthicsFlag(id="e3", submission_id="p3", **secret))
    service.settle()
    assert take_step(service, "pat", "referred", "p3") == 303
    after = [without_tokens(service.get("arun", path)) for path in ("cases", "submission?id=p3")]
    assert after == before


def test_an_ethics_flag_shows_its_explanation_or_says_where_it_is(service):
    assert "is withheld here" in page(service, "arun")
    assert f'href="{FORUM}&amp;noteId=p2-1"' in page(service, "arun")
    why = Section("Details of ethics concerns", "The faces were taken without consent.")
    service.add(flagged(2, on=3, other_answers=(why,)))
    service.settle()
    assert f"{why.text} Reviewer 1" in words(page(service, "arun"))
    assert "is withheld here" not in page(service, "arun")
    digest = cli("digest", "preview", VENUE, "arun@example.org")
    assert "Problems reported with the paper:" in digest
    assert "consent" not in digest


def late(service, person, paper):
    return Assignment(
        id=f"{paper}-{person}",
        submission_id=paper,
        reviewer_id=service.people(person)[0],
        signature="Reviewer 9",
        name=f"{person.title()} Late",
        due=day(-4000),
        at=day(1),
    )


def test_late_authors_are_listed_for_program_chairs_without_their_conflicts(service):
    service.configure("show_names = true")
    service.add(
        service.paper(1, authors=service.people("cora", "kim"), at=day(2)),
        service.paper(4, authors=service.people("lee", "max"), at=day(2)),
        service.paper(6, conflicts=service.people("ned"), at=day(2)),
        *(late(service, *one) for one in [("kim", "p2"), ("lee", "p1"), ("ned", "p3")]),
        late(service, "max", "p5"),
    )
    service.settle()

    def listed(person):
        shown = words(service.get(person, "chase/authors"))
        return [name for name in ("Kim", "Lee", "Max", "Ned") if f"{name} Late" in shown]

    assert (listed("pat"), listed("cora")) == (["Kim", "Lee", "Max"], ["Max"])
    assert "Study number 4" in service.get("cora", "chase/authors").text
    assert {service.get(one, "chase/authors").status_code for one in ("sam", "arun")} == {404}
    service.configure("")
    service.settle()
    assert "Study number" not in service.get("pat", "chase/authors").text


def test_chairs_record_whom_they_asked_for_an_emergency_review(service):
    service.add(review(3, 6, "p2", on=3, text="", deleted=True), late(service, "kim", "p2"))
    service.settle()

    def ask(person, **form):
        return service.post(person, "chase/asked?id=p2", **form).status_code

    def asked(person):
        return service.get(person, "chase?list=emergencies")

    assert f'href="{FORUM}"' in asked("arun").text
    assert (ask("pat", text="Dana"), ask("arun", text="Eli <b>")) == (303, 303)
    assert (ask("bea", text="Fay"), ask("arun", text="")) == (404, 400)
    assert "Someone by Pat Example" in words(asked("arun"))
    assert "Dana" not in asked("arun").text + page(service, "arun")
    ask("arun", remove="Dana")
    assert "Dana by Pat Example" in words(asked("pat"))
    assert "Eli <b> (by Arun Example" in words(page(service, "pat"))
    ask("pat", remove="Dana")
    assert "Dana" not in asked("pat").text
