"""What becomes of a call and its comment as the meeting goes on and the platform changes."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from support.committee import Committee, field, words
from support.cycles import meta_review
from support.factories import day, decision
from support.meeting import confirm, preview, undo
from support.openreview import VENUE

from chairside.core.db.rows import save_rows, to_row
from chairside.core.db.schema import draft_decisions
from chairside.plugin.openreview.names import CONNECTED, VenueNames
from chairside.plugin.service.decisions import DraftDecision

NOW = datetime.now(UTC)


@pytest.fixture
def service(mailbox):
    """The means are 8, 6, 3, 9, 6 and 2.33, so p3 and p6 are clearly below."""
    with Committee() as committee:
        committee.configure("places = 3")
        committee.settle()
        yield committee


def list_with(service, text, person="pat"):
    first = service.get(person, "worksheet").text
    paths = re.findall(r'href="[^"]+/(worksheet\?[^"#]+)"', first)
    pages = (service.get(person, path.replace("&amp;", "&")).text for path in paths)
    return next(page for page in pages if text in page)


def row(service, id):
    return re.search(rf'(?s)id="at-{id}".*?</article>', list_with(service, f'id="at-{id}"'))[0]


def click(service, id, label, text=None, query=""):
    """As a browser does, it sends the row's comment along."""
    form = row(service, id)
    text = re.search(r"(?s)<textarea.*?>(.*?)</textarea>", form)[1] if text is None else text
    fields = {name: field(form, name) for name in ("seen", "decision")} | {"label": label}
    for _ in range(2):
        answer = service.post("pat", f"worksheet/call?id={id}{query}", text=text, **fields)
        assert answer.status_code == 303


def call_those_below(service, label):
    return confirm(service, preview(service, list="below", label=label))


def file(service):
    return service.get("pat", "worksheet/file?for=openreview").data.decode().split("\r\n")[:-1]


def export_page(service, person="pat"):
    return words(service.get(person, "worksheet/upload"))


def decide(service, *decisions):
    service.add(*decisions)
    service.settle()


def store_as_released(service, id, **fields):
    """Stores a call with only the fields that it had before comments were tied to labels."""
    draft = DraftDecision(by="Pat", at=NOW, **fields)
    with service.store.writing() as connection:
        row = to_row(draft_decisions, draft, venue=VENUE, submission_id=id)
        save_rows(connection, draft_decisions, [row])


@pytest.mark.parametrize("in_bulk", [True, False])
def test_a_comment_goes_out_only_with_the_call_for_which_it_was_written(service, in_bulk):
    click(service, "p3", "Accept", "Congratulations!")
    assert "#3 Accept Congratulations!" in export_page(service)
    if in_bulk:
        click(service, "p3", "")
        call_those_below(service, "Reject")
    else:
        click(service, "p3", "Reject")
    assert file(service)[0] == "3,Reject"
    assert re.search(
        "1 comment held back.*written for “Accept”.*#3 Reject none", export_page(service)
    )
    click(service, "p3", "Accept")
    assert file(service)[0] == "3,Accept,Congratulations!"
    click(service, "p3", "Reject", "- Too long.")
    assert file(service)[0] == "3,Reject,- Too long."


def test_a_comment_stored_without_its_label_waits_until_a_chair_has_saved_it(service):
    store_as_released(service, "p3", label="Reject", accepts=False, comment="Well tried.")
    assert file(service) == ["3,Reject"]
    assert re.search("1 comment held back.*Well tried", export_page(service))
    click(service, "p3", "Reject", query="&comment=save")
    assert file(service) == ["3,Reject,Well tried."]


def test_the_download_holds_nothing_that_the_page_did_not_show(service):
    click(service, "p3", "Reject")
    form = {"for": "openreview", "seen": field(service.get("pat", "worksheet/upload").text, "seen")}
    assert service.post("pat", "worksheet/file", **form).data == b"3,Reject\r\n"
    click(service, "p3", "Reject", "A later thought.")
    assert service.post("pat", "worksheet/file", **form).location.endswith("/upload")


def test_the_platforms_newer_decision_outranks_a_call(service):
    for id, label in (("p1", "Accept"), ("p2", "Reject"), ("p3", "Reject")):
        click(service, id, label, "See the reviews.")
    service.post("pat", "worksheet/file", label="Accept", spelt="Accept (Poster)")
    assert file(service)[0] == "1,Accept (Poster),See the reviews."
    poster = {"label": "Accept (Poster)"}
    decide(service, decision(True, "p1", **poster), decision(False, "p2"), decision(False, "p3"))
    assert file(service) == []
    assert not re.search("overwritten|left out", export_page(service))
    assert re.findall(r'aria-pressed="\w+">([^<]+)', row(service, "p2")) == [
        *poster.values(),
        "Reject",
    ]

    service.add(decision(True, "p2", at=day(21), **poster))
    assert service.get("pat", "worksheet/file?for=cmt").status_code == 303, "it is still unread"
    service.settle()
    assert "2 of 3 accepted" in words(service.get("pat", "worksheet"))
    assert file(service) == []
    assert "1 call left out, since the platform has a newer decision" in export_page(service)

    click(service, "p2", "Reject")
    decide(service, decision(True, "p2", at=day(22), **poster))
    assert file(service) == ["2,Reject,See the reviews."], "an export that repeats it is no news"
    decide(service, decision(False, "p2", at=day(23)), decision(True, "p2", at=day(24), **poster))
    assert file(service) == [], "it was uploaded, and then changed back"


def test_a_call_stored_without_the_decision_that_it_saw_goes_by_the_dates(service):
    for id, hours in (("p2", -1), ("p5", 1)):
        store_as_released(service, id, label="Reject", accepts=False)
        decide(service, decision(True, id, at=NOW + timedelta(hours=hours)))
    assert file(service) == ["2,Reject"]


def test_a_decision_that_came_while_the_page_was_open_is_not_overruled(service):
    decide(service, decision(True, "p2"))
    service.post(
        "pat", "worksheet/call?id=p2", label="Reject", seen=DraftDecision().version, decision=""
    )
    assert file(service) == []
    assert "decision is newer" in row(service, "p2")


def test_a_call_for_a_list_leaves_out_what_is_not_ready(service):
    def ask(id):
        service.post("bea", f"ask?id={id}", audience="program_chairs", text="Is it in scope?")

    for number in (7, 8, 9):
        service.add(service.paper(number, ethics_flag=number == 7))
        service.add(*service.reviews(number, (1, 1, 1)))
    decide(service, *(meta_review(f"p{number}", accepts=False) for number in (3, 6, 7, 9)))
    ask("p9")
    assert (
        "1 with an open case: #7 1 with no meta-review: #8 1 with an open question: #9"
    ) in words(preview(service, list="below", label="Reject"))
    call_those_below(service, "Reject")
    assert "Left out as not ready: 3" in service.get("pat", "worksheet").text
    assert file(service) == ["3,Reject", "6,Reject"]
    ask("p6")
    assert "now need a second look: #6 has an open question" in export_page(service)
    undo(service)
    assert file(service) == []
    service.add(service.paper(10))
    assert "still being read" in confirm(service, preview(service, label="Reject", list="below"))


@pytest.mark.parametrize("places", ["1", "{Main = 1}"])
def test_the_export_warns_when_over_the_places(service, places):
    service.add(*(service.paper(number, track="Main", at=day(2)) for number in (2, 4)))
    service.configure(f"places = {places}")
    service.settle()
    for id in ("p2", "p4"):
        assert "too many" not in export_page(service)
        service.post("pat", f"worksheet/call?id={id}", label="Accept", seen=DraftDecision().version)
    assert "2 of 1 accepted , 1 too many" in export_page(service)


def test_a_conflicted_chair_is_never_told_that_a_place_is_left(service):
    for id in ("p1", "p2", "p4"):
        click(service, id, "Accept")
    pats, coras = (words(service.get(person, "worksheet")) for person in ("pat", "cora"))
    assert "0 places left" in pats
    assert "2 of 3 accepted" in coras
    assert not re.search("places? left|for the last", coras)
    assert all("fewer places may be left" in page for page in (coras, export_page(service, "cora")))


def test_the_labels_of_the_platforms_form_are_the_ones_on_offer(service):
    form = {"Proceed to Phase 2": "undecided", "Phase 1 Reject": "reject"}
    with service.store.writing() as connection:
        CONNECTED.put(connection, VENUE, replace(VenueNames.of({"id": VENUE}), decisions=form))
    assert re.findall(r'aria-pressed="\w+">([^<]+)', row(service, "p2")) == list(form)
