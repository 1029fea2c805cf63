import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from sqlalchemy import select
from support.accessibility import assert_accessible
from support.committee import Committee, chair, field, signed_in_page, without_tokens, words
from support.factories import day
from support.mailbox import body
from support.openreview import VENUE
from support.service import PAGES, cli

from chairside.core.db import schema
from chairside.core.records import Audience
from chairside.plugin.service.notes_and_questions import (
    Owner,
    PrivateNote,
    add_question,
    notes_on,
    owned_by,
    questions_for,
    questions_on,
    save_note,
)

BLANK = PrivateNote().version


@pytest.fixture
def service(mailbox):
    with Committee() as committee:
        committee.settle()
        yield committee


def write(service, person, text, audience="area_chairs", seen=BLANK, id="p2"):
    return service.post(person, f"note?id={id}", audience=audience, text=text, seen=seen)


def post_question(service, person, group, text="Is the proof sound?", id="p2"):
    return service.post(person, f"ask?id={id}", audience=group, text=text)


def own(service, person, owner, id="p2", seen=Owner().version):  # noqa: B008
    return service.post(person, f"owner?id={id}", owner=chair(owner).id, seen=seen)


def page(service, person, id="p2"):
    return service.get(person, f"submission?id={id}").text


def waiting(service, person):
    return [one.submission.id for one in service.read(questions_for, service.chair_view(person))]


def test_every_route_in_every_role(service):
    post_question(service, "arun", "senior_area_chairs", id="p1")
    question = field(page(service, "arun", "p1"), "ask")
    forms = {
        "note": {"audience": "area_chairs", "text": "Seen.", "seen": BLANK},
        "owner": {"owner": chair("arun").id, "seen": Owner().version},
        "ask": {"audience": "senior_area_chairs", "text": "Why?"},
        "answer": {"ask": question},
    }
    for route, form in forms.items():
        visitor = service.post(None, f"{route}?id=p1", **form)
        assert visitor.status_code == 401 if "text" in form else visitor.location == "/sign-in"
        for person in ("cora", "bea"):
            hidden, absent = (
                service.post(person, f"{route}?id={id}", **form) for id in ("p1", "x")
            )
            assert hidden.status_code == 404
            assert without_tokens(hidden) == without_tokens(absent)
        for person in ("pat", "sam", "arun"):
            changes = {"audience": "program_chairs"} if (route, person) == ("ask", "sam") else {}
            assert service.post(person, f"{route}?id=p1", **form | changes).status_code == 303


def test_an_empty_question_is_refused(service):
    refused = post_question(service, "arun", "senior_area_chairs", " \r\n")
    assert (refused.status_code, "The question is empty" in refused.text) == (400, True)
    assert waiting(service, "sam") == []


def test_pages_say_who_is_signed_in(service):
    for person, name in product(("pat", "arun"), ("", "chase", "digest", "submission?id=p2")):
        html = service.get(person, name).text
        assert f"Signed in as {person}@example.org" in html.partition("</header>")[0]


def test_the_digests_page_names_its_venue(service):
    [name] = re.findall("<h1>(.*)</h1>", service.get("pat", "").text)
    assert f'<p class="kicker">{name}</p>' in service.get("pat", "digest").text


def test_a_note_is_read_by_its_audience_alone(service):
    before = without_tokens(service.get("arun", "submission?id=p2"))
    write(service, "pat", "We lean to reject.", "program_chairs")
    write(service, "sam", "Arun is slow.", "senior_area_chairs")
    assert without_tokens(service.get("arun", "submission?id=p2")) == before
    write(service, "arun", "<b>Check</b> the proof.")
    texts = ("We lean to reject.", "Arun is slow.", "&lt;b&gt;Check&lt;/b&gt; the proof.")
    for person, count in (("pat", 3), ("sam", 2), ("arun", 1)):
        assert [text for text in texts if text in page(service, person)] == list(texts[-count:])
    refusal = write(service, "arun", "Mine.", "program_chairs")
    assert (refusal.status_code, "We lean" in refusal.text) == (400, False)


def test_the_second_editor_gets_both_texts_and_can_save_a_merger(service):
    write(service, "pat", "First thought.")
    second = write(service, "arun", "Second\r\nthought.")
    assert second.status_code == 409
    assert all(text in second.text for text in ("Pat Example", "First thought.", "Second\nthought"))
    assert "Second" not in page(service, "pat")
    merged = write(service, "arun", "Both thoughts.", seen=field(second.text, "seen"))
    assert (merged.status_code, "Both thoughts." in page(service, "pat")) == (303, True)
    assert write(service, "arun", "Both thoughts.").status_code == 303, "a double click is harmless"


def test_the_longest_note_fits_in_any_script_and_a_longer_one_is_handed_back(service):
    assert write(service, "pat", "🙂" * 4_000).status_code == 303
    for refusal in (
        write(service, "pat", "x" * 4_001),
        post_question(service, "arun", "program_chairs", "x" * 4_001),
    ):
        assert (refusal.status_code, "x" * 4_001 in refusal.text) == (400, True)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_of_chairs_who_save_at_once_one_wins_and_no_question_is_lost(
    database, request, monkeypatch
):
    if database == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", url)
    people, audience = ("pat", "cora", "sam", "arun"), Audience.AREA_CHAIRS
    with Committee() as committee, ThreadPoolExecutor(len(people)) as pool:
        paper, start = committee.paper(2), threading.Barrier(len(people))

        def act(person, seen):
            chair_view = committee.chair_view(person)
            start.wait()
            with committee.store.writing() as connection:
                first = save_note(connection, chair_view, paper, audience, person + seen, seen)
            with committee.store.writing() as connection:
                add_question(connection, chair_view, paper, Audience.PROGRAM_CHAIRS, seen)
            return first

        stored = PrivateNote()
        for _ in range(3):
            results = list(pool.map(act, people, [stored.version] * len(people)))
            stored = committee.read(notes_on, committee.chair_view("pat"), paper)[audience]
            assert (results.count(None), results.count(stored)) == (1, 3)
        assert len(committee.read(questions_on, committee.chair_view("pat"), paper)) == 12


def test_an_owner_must_be_able_to_see_the_submission(service):
    assert {own(service, "pat", owner, "p1").status_code for owner in ("cora", "bea")} == {400}
    assert own(service, "pat", "cora").status_code == 303
    assert "You own 1 submission" in service.get("cora", "").text
    late = own(service, "arun", "arun")
    assert (late.status_code, "It is now Cora Example." in late.text) == (409, True)
    service.add(service.paper(2, conflicts=service.people("cora"), at=day(1)))
    assert service.read(owned_by, service.chair_view("cora")) == []
    assert "Cora" not in page(service, "pat")


def test_an_area_chair_cannot_tell_which_program_chair_has_a_conflict(service):
    assert not any(name in page(service, "arun", "p1") for name in ("Pat", "Cora"))
    free, conflicted = (own(service, "arun", owner, "p1") for owner in ("pat", "cora"))
    assert without_tokens(free) == without_tokens(conflicted)


def test_a_question_reaches_its_addressees_and_nobody_with_a_conflict(service):
    post_question(service, "arun", "program_chairs", id="p1")
    for _ in range(2):
        post_question(service, "arun", "senior_area_chairs", "May I add a reviewer?")
    queues = {person: waiting(service, person) for person in ("pat", "cora", "sam", "arun", "bea")}
    assert queues == {"pat": ["p1"], "cora": [], "sam": ["p2"], "arun": [], "bea": []}
    assert "Is the proof sound?" in service.get("pat", "").text
    assert "proof" not in page(service, "sam", "p1") + service.get("cora", "").text
    assert post_question(service, "bea", "senior_area_chairs", id="p4").status_code == 400
    service.add(service.paper(2, conflicts=service.people("sam"), at=day(1)))
    assert waiting(service, "sam") == []


def test_two_answers_are_both_kept_and_only_a_reader_may_answer(service):
    post_question(service, "arun", "program_chairs")
    question = field(page(service, "pat"), "ask")
    assert service.post("sam", "answer?id=p2", ask=question).status_code == 404
    for person, text in (("pat", "It is."), ("pat", "It is."), ("cora", "Not lemma 2.")):
        service.post(person, "answer?id=p2", ask=question, text=text)
    assert waiting(service, "pat") == waiting(service, "cora") == []
    assert [page(service, "arun").count(text) for text in ("It is.", "Not lemma 2.")] == [1, 1]


def test_whoever_answers_is_told_of_every_reader(service):
    post_question(service, "pat", "senior_area_chairs")
    assert "can the program chairs and the senior area chair." in words(page(service, "cora"))


def test_a_digest_leads_with_a_question_once_and_never_quotes_it(service, mailbox):
    def digests(person):
        mailbox.messages.clear()
        cli("digest", "send", VENUE)
        service.settle()
        return [body(one) + body(one, "html") for one in mailbox.to(f"{person}@example.org")]

    write(service, "arun", "The proof is odd.", id="p3")
    post_question(service, "arun", "senior_area_chairs", id="p3")
    (text,) = digests("sam")
    assert text.index("Arun Example asks you") < text.index("Study number 2")
    assert "proof" not in text
    assert digests("sam") == []
    question = field(page(service, "sam", "p3"), "ask")
    service.post("sam", "answer?id=p3", ask=question, text="The proof holds.")
    (text,) = digests("arun")
    assert "Sam Example has answered your question." in text
    assert "proof" not in text


def test_what_chairs_typed_goes_with_a_purge(service):
    write(service, "pat", "Remember this.")
    post_question(service, "arun", "program_chairs", "Remember that.")
    own(service, "pat", "pat")

    def stored():
        with service.store.reading() as connection:
            tables = schema.metadata.sorted_tables
            return {table.name for table in tables if connection.execute(select(table)).first()}

    assert stored() >= {"chairs", "private_notes", "questions", "owners"}
    cli("purge", VENUE, "--yes")
    assert stored() <= {"key_values", "timers", "used_links"}


def test_a_note_with_a_character_that_postgresql_refuses_is_saved(service):
    write(service, "pat", "Pasted\0 from a PDF.")
    assert "Pasted from a PDF." in service.get("pat", "submission?id=p2").text


def test_a_question_is_answered_from_the_queue(service, url):
    post_question(service, "arun", "program_chairs")
    with signed_in_page(service, url, "pat") as tab:
        tab.get_by_role("link", name="Answer", exact=True).click()
        tab.get_by_label("Your answer").fill("It is sound.")
        tab.get_by_role("button", name="Answer and close").click()
        tab.get_by_text("answered").wait_for()
    assert "It is sound." in page(service, "arun")


def test_working_together_in_a_browser(service, url):
    post_question(service, "arun", "program_chairs")
    with signed_in_page(service, url, "pat") as tab:
        assert_accessible(tab)
        tab.locator("#asked").get_by_role("link", name="Study number 2").click()
        tab.get_by_label("Owner").select_option(label="Pat Example (you)")
        tab.get_by_role("button", name="Set", exact=True).click()
        tab.get_by_text("Write a note").click()
        tab.get_by_label("For program chairs only").fill("Mine.")
        assert_accessible(tab)
        write(service, "cora", "Hers.", "program_chairs")
        tab.get_by_role("button", name="Save this note").first.click()
        tab.get_by_label("Yours").fill("Hers, and mine.")
        assert_accessible(tab)
        tab.get_by_role("button", name="Save").click()
        tab.get_by_text("Last edited by Pat Example").wait_for()
        tab.goto(f"{url}{PAGES}/")
        tab.get_by_role("button", name="Close without an answer").click()
        tab.locator("#asked").wait_for(state="detached")
        tab.get_by_text("You own 1 submission").wait_for()
    assert "Pat Example closed it" in words(page(service, "arun"))
