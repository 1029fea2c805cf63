import csv
import io
import re

import pytest
from support.accessibility import assert_accessible
from support.committee import Committee, chair, field, signed_in_page, without_tokens, words
from support.cycles import meta_review
from support.factories import day, decision, submission, venue
from support.openreview import VENUE
from support.reports import flagged_report
from support.service import cli

from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.db.jobs import JobKind, mark
from chairside.core.db.venues import save_venue, stored_config
from chairside.core.identifiers import Pseudonyms
from chairside.core.records import Status
from chairside.plugin.service.bulk_calls import BulkCall, past_bulk_calls, undo_bulk_call
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.decisions import DraftDecision, DraftDecisions, save_draft_decision
from chairside.plugin.service.places import Places, set_places

NO_DRAFT_DECISION = DraftDecision().version
PROGRAM_CHAIRS_ROUTES = (
    ("get", "reviewers"),
    ("get", "reviewers.csv"),
    ("get", "worksheet/upload"),
    ("get", "worksheet/file?for=cmt"),
    ("post", "worksheet/call?id=p2"),
    ("get", "worksheet/preview"),
    ("get", "worksheet/programme.csv"),
    ("post", "worksheet/calls"),
    ("post", "worksheet/undo"),
    ("post", "worksheet/places"),
)


@pytest.fixture
def service(mailbox):
    """The means are 8, 6, 3, 9, 6 and 2.33, so the second and the fifth tie for the last place."""
    with Committee() as committee:
        committee.configure("places = 3\nscorecards = true")
        committee.settle()
        yield committee


def draft_decision(service, id, label, person="pat", seen=NO_DRAFT_DECISION, **fields):
    return service.post(person, f"worksheet/call?id={id}", label=label, seen=seen, **fields)


def exported(service, platform, person="pat"):
    return service.get(person, f"worksheet/file?for={platform}").data


def download(service, platform, **fields):
    """As the export page's button does it."""
    seen = field(service.get("pat", "worksheet/upload").text, "seen", "worksheet/file")
    return service.post("pat", "worksheet/file", **{"for": platform, "seen": seen} | fields)


def lists_of(service, person):
    """The worksheet's first page, and that of each of its lists."""
    first = service.get(person, "worksheet")
    queries = re.findall(r'href="[^"]+/(worksheet\?[^"#]+)"', first.text)
    return [first, *(service.get(person, query.replace("&amp;", "&")) for query in queries)]


def refit(service):
    with service.store.writing() as connection:
        mark(connection, VENUE, JobKind.FIT)
    service.work(JobKind.FIT, JobKind.REPORT)


def test_every_route_in_every_role(service):
    for method, path in (("get", "worksheet"), *PROGRAM_CHAIRS_ROUTES):
        assert getattr(service, method)(None, path).location == "/sign-in"
    for method, path in PROGRAM_CHAIRS_ROUTES:
        form = (
            {"label": "Accept", "overall": "3", "bulk_id": "", "seen": NO_DRAFT_DECISION}
            if method == "post"
            else {}
        )
        for person in ("sam", "arun"):
            assert getattr(service, method)(person, path, **form).status_code == 404
        for person in ("pat", "cora"):
            expected = 200 if method == "get" else 303
            assert getattr(service, method)(person, path, **form).status_code == expected
    sees = {"pat": "123456", "cora": "23456", "sam": "123", "arun": "123", "bea": "456"}
    for person, numbers in sees.items():
        text = "".join(page.text for page in lists_of(service, person))
        assert set(re.findall(r"Study number (\d)", text)) == set(numbers)
        assert (
            (">Reviewers<" in text) == ("Export the calls" in text) == (person in ("pat", "cora"))
        )
    service.configure("")
    assert {service.get("pat", path).status_code for path in ("reviewers", "reviewers.csv")} == {
        404
    }
    assert ">Reviewers<" not in service.get("pat", "worksheet").text


def test_draft_decisions_count_against_the_places_and_area_chairs_see_none(service):
    before = list(map(without_tokens, lists_of(service, "sam")))
    page = words(service.get("pat", "worksheet"))
    assert "2 are above the line of 6, 2 below it, and 2 tied on it, for the last place" in page
    for id in ("p1", "p2", "p4", "p5"):
        draft_decision(service, id, "Accept")
    draft_decision(service, "p3", "Reject")
    assert "4 of 3 accepted , 1 too many . 1 rejected, 1 still open" in words(
        service.get("pat", "worksheet")
    )
    assert list(map(without_tokens, lists_of(service, "sam"))) == before
    service.add(service.paper(5, status=Status.WITHDRAWN, at=day(2)))
    service.settle()
    assert "3 of 3 accepted , 0 places left" in words(service.get("pat", "worksheet"))
    assert exported(service, "cmt") == b"1\tAccept\r\n2\tAccept\r\n3\tReject\r\n4\tAccept\r\n"


def test_a_conflicted_chair_sees_the_same_whatever_happens_to_that_submission(service):
    def view():
        paths = (
            "",
            "submission?id=p2",
            "worksheet?q=study&state=accepted",
            "worksheet/preview?list=all",
            "worksheet/preview?list=all&label=Reject",
            "worksheet/upload",
            "worksheet/programme.csv",
            "worksheet/file?for=openreview",
            "reviewers.csv",
            "reviewers?list=all",
        )
        pages = [*lists_of(service, "cora"), *(service.get("cora", path) for path in paths)]
        table = csv.DictReader(io.StringIO(service.get("cora", "submissions.csv").text))
        sides = {row["submission_id"]: row["side"] for row in table}
        return list(map(without_tokens, pages)), sides

    for number, ratings in ((1, (8, 8)), (2, (6, 6)), (4, (9, 9))):
        service.add(*(service.reviews(number, ratings[:1], on=2, reviewer_id="kim")))
    service.configure("places = 2\nscorecards = true")
    service.settle()
    draft_decision(service, "p4", "Accept")
    before, lines = view(), set()
    assert "2 reviews" in before[0][-1][1]
    for happen in (
        lambda: draft_decision(service, "p1", "Accept", text="Well done."),
        lambda: service.add(*service.reviews(1, (1, 1, 1), on=3, reviewer_id="lee")),
        lambda: service.add(*service.reviews(1, (10, 10, 10), on=4)),
        lambda: service.add(meta_review("p1", recommendation="Spotlight", accepts=True)),
        lambda: service.add(decision(True, "p1", label="Accept (Oral)")),
        lambda: service.add(
            service.paper(
                1, track="Solo", subject_areas=("Own",), status=Status.WITHDRAWN, at=day(5)
            )
        ),
    ):
        happen()
        refit(service)
        lines.add(service.reports()["p2"].line.mean)
        assert view() == before
    assert len(lines) == 3, "the venue's own line did move"
    hidden, absent = (draft_decision(service, id, "Nonsense", "cora") for id in ("p1", "p9"))
    assert (hidden.status_code, without_tokens(hidden)) == (404, without_tokens(absent))


def test_of_two_draft_decisions_at_once_the_second_is_handed_back(service):
    draft_decision(service, "p2", "Accept", text="Mind the typos.")
    second = draft_decision(service, "p2", "Reject", "cora", text="Not yet.")
    assert second.status_code == 409
    assert all(
        text in words(second) for text in ("Accept Mind the typos.", "Yours: Reject Not yet.")
    )
    assert exported(service, "openreview") == b"2,Accept,Mind the typos.\r\n"
    assert draft_decision(service, "p2", "", "cora", field(second.text, "seen")).status_code == 303
    assert exported(service, "openreview") == b""
    assert draft_decision(service, "p2", "Best paper").status_code == 400


def test_the_export_has_the_venues_labels_and_warns_of_what_it_overwrites(service):
    service.configure('[decisions]\n"Accepté, oral" = "accept"\n"Gone" = "withdrawn"')
    service.add(decision(False, "p2", label="Declined"), decision(False, "p3", label="Declined"))
    service.settle()
    offered = re.findall(r'value="([^"]+)" aria-pressed', service.get("pat", "worksheet").text)
    assert list(dict.fromkeys(offered)) == ["Accepté, oral", "Declined"]
    draft_decision(service, "p2", "Accepté, oral")
    draft_decision(service, "p3", "Declined")
    draft_decision(service, "p5", "Declined", text='=1+1, "so"\r\nclose')
    page = words(service.get("pat", "worksheet/upload"))
    assert re.search("1 decision would be overwritten.* #2 Declined Accepté, oral none", page)
    rows = list(csv.reader(io.StringIO(exported(service, "openreview").decode(), newline="")))
    assert rows == [["2", "Accepté, oral"], ["5", "Declined", '=1+1, "so"\nclose']]
    respelt = download(service, "cmt", label="Accepté, oral", spelt="Oral\ttalk").data
    assert respelt == b"2\tOral talk\r\n5\tDeclined\r\n"
    cli("purge", VENUE, "--yes")
    assert b"close" not in service.settings.path("chairside.db").read_bytes()


def test_places_set_on_the_page_draw_the_line_and_outlast_a_silent_file(service):
    def save(seen=3, **fields):
        return service.post("pat", "worksheet/places", seen=Places(seen).version, **fields)

    for bad in ({"overall": "-1"}, {"overall": "2", "track": "Main", "places": "1"}):
        assert save(**bad).status_code == 400
    assert save(overall="2").status_code == 303
    second = save(overall="5")
    assert (second.status_code, field(second.text, "overall")) == (409, "5")
    assert "Overall: 2" in second.text
    assert "6 submissions for 2 places. 1 is above the line of 8" in words(
        service.get("pat", "worksheet")
    )
    service.settle()
    assert "mean rating that fills 2 places" in service.get("arun", "submission?id=p2").text
    service.configure("min_reviews = 2\nscorecards = true")
    assert service.read(stored_config, VENUE).places == 2
    save(2, track=["Main", "Short"], places=["4", ""])
    assert "Places are set for Main, but no submission" in service.get("pat", "worksheet").text
    save({"Main": 4})
    assert "No places are set, so the line is" in service.get("pat", "worksheet").text


def test_a_submissions_page_leads_to_the_pages_that_its_reader_has(service):
    for person, more in (("pat", "Reviewers Analysis Digest"), ("arun", "Digest")):
        page = words(service.get(person, "submission?id=p2"))
        assert f"Area chairs Decisions {more}" in page


def test_no_submission_and_no_rating_yet(service):
    service.add(*(service.paper(n, deleted=True, at=day(1)) for n in range(1, 7)))
    assert "There is no submission to decide on." in service.get("pat", "worksheet").text
    service.add(service.paper(7))
    assert "1 submission will be added" in service.get("pat", "worksheet?page=x&pool=y").text
    service.work()
    assert "1 submission for 3 places. None has a rating yet." in words(
        service.get("pat", "worksheet")
    )
    assert "who wrote which review" in service.get("pat", "reviewers?page=-4").text
    assert "Nothing to upload" in service.get("pat", "worksheet/upload").text


def test_what_has_changed_meanwhile_is_not_overwritten_on_either_database(any_store):
    def entry_of(id):
        whole = venue(submission(id))
        return flagged_report(whole, whole.papers[0], FlagThresholds.of(whole)).entry()

    chair_view, accept = (
        ChairView(VENUE, chair("pat"), Pseudonyms(b"key")),
        DraftDecision(label="Accept"),
    )
    with any_store.writing() as connection:
        save_venue(connection, VENUE)
        four, five, unset = Places(4, {"Oral": 1}), Places(5), Places(None).version
        saved = [set_places(connection, VENUE, one, unset) for one in (four, four, five)]
        assert saved == [None, None, four]
        entries = [entry_of("p1"), entry_of("p2"), entry_of("p3")]

        def load():
            return DraftDecisions(connection, chair_view, entries)

        stale = BulkCall(load(), entries, {}, "Reject")
        assert save_draft_decision(connection, chair_view, "p1", accept, NO_DRAFT_DECISION) is None
        assert not stale.save(connection, chair_view)
        assert BulkCall(load(), entries, {}, "Reject").save(connection, chair_view)
        drafts = load()
        (past,) = past_bulk_calls(drafts)
        seen = past.example.version
        assert save_draft_decision(connection, chair_view, "p2", accept, seen) is None
        assert undo_bulk_call(connection, chair_view, drafts, past.example.bulk_id) == 1
        assert chair_view.count_decisions(connection) == {}, "no report is stored"
        assert [load().on(entry).label for entry in entries] == ["Accept", "Accept", ""]


def test_a_meeting_in_a_browser(service, url):
    service.add(*service.reviews(2, (6,), on=2, reviewer_id="kim"))
    service.add(service.paper(6, url="https://openreview.net/forum?id=p6", at=day(2)))
    service.settle()
    with signed_in_page(service, url, "pat") as tab:
        tab.get_by_role("link", name="Decisions", exact=True).click()
        tab.get_by_text("Change the places").click()
        assert_accessible(tab)
        tab.locator("#at-p5").get_by_role("button", name="Accept").click()
        tab.get_by_text("1 of 3 accepted").wait_for()
        tab.get_by_label("Bulk call").select_option("Reject")
        tab.get_by_role("button", name="Preview").click()
        assert_accessible(tab)
        tab.get_by_role("button", name="Record 4 calls").click()
        tab.get_by_role("button", name="Undo 4 calls").click()
        tab.get_by_role("searchbox").fill("#4")
        tab.get_by_role("searchbox").press("Enter")
        tab.get_by_role("link", name="Study number 4").click()
        tab.get_by_role("button", name="Waiting").click()
        tab.get_by_role("button", name="Waiting", pressed=True).wait_for()
        assert_accessible(tab)
        tab.get_by_role("link", name="Show it on the worksheet").click()
        tab.get_by_role("link", name="Export the calls").click()
        tab.get_by_label("1 × Accept").fill("Accept (Poster)")
        assert_accessible(tab)
        with tab.expect_download() as saved:
            tab.get_by_role("button", name="Download for OpenReview").click()
        assert saved.value.path().read_bytes() == b"5,Accept (Poster)\r\n"
        tab.get_by_role("link", name="Reviewers", exact=True).click()
        tab.get_by_text("1 review", exact=True).click()
        assert_accessible(tab)
