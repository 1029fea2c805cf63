"""From the area chairs' recommendations to a programme, and to the platform's file."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from support.committee import RATINGS, Committee, field, words
from support.cycles import meta_review
from support.exports import PSEUDONYMS
from support.factories import TEN_POINTS, day, decision
from support.meeting import confirm, preview, undo
from support.openreview import VENUE

from chairside.core.config import VenueConfig
from chairside.core.db.venues import save_venue, stored_config
from chairside.core.records import Platform, VenueFacts
from chairside.plugin.importers.decisions import recommends_acceptance
from chairside.plugin.ingest.dispatch import read_inputs
from chairside.plugin.ingest.importing import merge_facts
from chairside.plugin.openreview.names import CONNECTED, VenueNames
from chairside.plugin.service.decision_labels import DecisionLabels
from chairside.plugin.service.decisions import DraftDecision
from chairside.plugin.service.places import Places

CASES = Path(__file__).parents[1] / "ingest/cases"
RECOMMENDED = {
    1: ("Accept (Spotlight)", True),
    2: ("Weak accept", True),
    3: ("2: Reject", False),
    4: ("Accept as an oral", True),
    5: ("Borderline", None),
    6: ("Strong reject", False),
}
FOLLOWED = ["1,Accept (Spotlight)", "2,Accept", "3,Reject", "4,Accept (Oral)", "6,Reject"]


@pytest.fixture
def service(mailbox):
    """The means are 8, 6, 3, 9, 6 and 2.33. The odd numbers are in theory, the even in vision."""
    with Committee() as committee:
        for number in RATINGS:
            areas = ("Théorie",) if number % 2 else ("Vision", "Robots")
            recommendation, accepts = RECOMMENDED[number]
            committee.add(
                committee.paper(number, subject_areas=areas, at=day(1)),
                meta_review(f"p{number}", recommendation=recommendation, accepts=accepts),
            )
        committee.configure("places = 3")
        committee.settle()
        yield committee


def call(service, id, label, person="pat", query=""):
    """Make a call on the submission's own page."""
    page = service.get(person, f"submission?id={id}").text
    action = f"worksheet/call?id={id}&from=submission{query}"
    return service.post(person, action, label=label, seen=field(page, "seen", 'class="call"'))


def file(service):
    return service.get("pat", "worksheet/file?for=openreview").text.split("\r\n")[:-1]


def shown(service, query, person="pat"):
    return "".join(re.findall(r'id="at-p(\d)"', service.get(person, f"worksheet?{query}").text))


def test_following_the_area_chairs_keeps_their_tiers_and_shows_that_first(service):
    assert re.search(
        r'name="label">\s*<option value="">Follow', service.get("pat", "worksheet").text
    )
    page = preview(service, list="all")
    for text in (
        "5 would get a call",
        "Accept as an oral Accept (Oral) 1",
        "3 of 3 accepted , 0 places left. 2 rejected, 1 still open. Oral: 1 · Spotlight: 1",
        "1 with a recommendation that names none of the decisions: #5",
        "It includes 1 submission on the list to discuss",
    ):
        assert text in words(page)
    assert file(service) == []
    assert confirm(service, page) == confirm(service, page) == "", "a double click is harmless"
    assert file(service) == FOLLOWED
    assert "overrules" not in page


def test_one_label_for_a_list_warns_of_the_tiers_that_it_would_lose(service):
    page = words(preview(service, list="above", label="Accept"))
    assert "changes the recommended tier, for 2 submissions" in page


def test_a_bulk_call_does_only_what_its_preview_showed(service):
    page = preview(service, list="all")
    service.add(meta_review("p4", on=21, recommendation="Reject", accepts=False))
    service.settle()
    assert "Nothing was saved" in confirm(service, page)
    assert file(service) == []
    confirm(service, preview(service, list="all", subject_area="Robots"))
    assert file(service) == ["2,Accept", "4,Reject", "6,Reject"]


def test_undoing_a_bulk_call_spares_what_was_changed_called_or_uploaded_since(service):
    confirm(service, preview(service, list="all"))
    call(service, "p2", "Reject", "cora")
    confirm(service, preview(service, "cora", list="all", label="Reject"), "cora")
    service.add(decision(False, "p6"))
    service.settle()
    assert "Undo 3 calls" in service.get("pat", "worksheet").text
    undo(service, "cora", number=1)
    assert file(service) == ["1,Accept (Spotlight)", "2,Reject", "5,Reject"], "Cora wrote p1"
    undo(service, number=1)
    assert file(service) == ["2,Reject", "5,Reject"]


def test_a_recommendation_becomes_the_one_label_of_the_form_that_it_names(service):
    others = {"Reject": "reject", "Invite to Workshop": "reject", "Major Revision": "undecided"}
    config, names = VenueConfig(), VenueNames.of({"id": VENUE})
    for acceptances, recommendation, label in (
        ("Oral|Spotlight|Poster", "5: Accept (spotlight)", "Spotlight"),
        ("Oral|Spotlight|Poster", "Accept", "Poster"),
        ("Oral|Poster", "Accept (Spotlight)", ""),
        ("Accept", "Accept (Oral)", "Accept"),
        ("Accept|Accept (Findings)", "Accept to Findings", "Accept (Findings)"),
        ("Accept (Main)|Accept (Findings)", "Accept", ""),
        ("Long oral|Short oral|Poster", "Accept: short oral", "Short oral"),
        ("Accept", "Weak Reject", "Reject"),
        ("Accept", "Invite to workshop", "Invite to Workshop"),
        ("Accept", "major revision", "Major Revision"),
        ("Accept", "Unsure", ""),
    ):
        form = dict.fromkeys(acceptances.split("|"), "accept") | others
        with service.store.writing() as connection:
            CONNECTED.put(connection, VENUE, replace(names, decisions=form))
            labels = DecisionLabels(connection, VENUE, config, None, Counter())
        accepts = recommends_acceptance(recommendation, config)
        assert labels.following(recommendation, accepts) == label, recommendation


def test_tiers_have_places_and_each_subject_area_its_counts(service):
    def save(seen, tiers, places):
        fields = {"overall": "3", "tier": tiers, "tier_places": places}
        return service.post("pat", "worksheet/places", seen=seen.version, **fields)

    save(Places(3), ["Oral", "Spotlight", "Poster"], ["1", "", "2"])
    assert "Oral: 1" in save(Places(3), ["Oral"], ["2"]).text, "a colleague came first"
    confirm(service, preview(service, list="all"))
    call(service, "p5", "Accept (Oral)")
    page = words(service.get("pat", "worksheet"))
    assert "Oral: 2 of 1, too many · Spotlight: 1 · Poster: 1 of 2" in page
    assert (
        "Accepted Oral Spotlight Poster Rejected Open "
        "Théorie 3 1 2 67% 1 1 0 1 0 Vision 3 2 2 67% 1 0 1 1 0 All 6 3 4 67% 2 1 1 2 0"
    ) in page
    assert "more acceptances than places: 2 of 1" in words(service.get("pat", "worksheet/upload"))
    table = csv.DictReader(io.StringIO(service.get("pat", "worksheet/programme.csv").text))
    assert [row["number"] + (row["tier"] or row["state"]) for row in table] == [
        *("5Oral", "4Oral", "1Spotlight", "2Poster", "3rejected", "6rejected")
    ]
    assert "Oral" not in words(service.get("bea", "worksheet"))


def test_places_by_track_beside_the_overall_number_must_add_up_to_it(service):
    def save(*places):
        fields = {"overall": "3", "track": ["Main", "Short"], "places": list(places)}
        return service.post("pat", "worksheet/places", seen=Places(3).version, **fields)

    refused = save("2", "")
    assert "add up to 2, and not to the 3 overall" in words(refused)
    assert (field(refused.text, "overall"), field(refused.text, "places")) == ("3", "2")
    save("2", "1")
    assert service.read(stored_config, VENUE).places == {"Main": 2, "Short": 1}


def test_the_worksheet_is_searched_and_filtered_like_the_queue(service):
    call(service, "p4", "Accept (Oral)")
    call(service, "p1", "Reject")
    for query, numbers in {
        "q=%233+%234": "43",
        "q=NUMBER+p6": "6",
        "q=https://openreview.net/forum?id=p2%26noteId=x": "2",
        "list=all&primary_area=Théorie": "153",
        "list=all&primary_area=Robots": "",
        "list=below&subject_area=Robots": "6",
        "list=all&recommendation=Borderline&recommendation=Weak+accept": "52",
        "list=all&state=Oral": "4",
        "list=all&state=overruled": "1",
        "list=all&state=open&subject_area=Vision": "26",
        "list=all&reason=alarm": "",
    }.items():
        assert shown(service, query) == numbers, query
    assert shown(service, "q=%231", "cora") == shown(service, "list=all&state=Oral", "bea") == ""
    back = service.post(
        "pat", "worksheet/call?id=p3&list=all&q=study", label="", seen=DraftDecision().version
    ).location
    assert back.endswith("worksheet?list=all&q=study#at-p3")
    table = list(csv.reader(io.StringIO(service.get("pat", "submissions.csv").text)))
    assert {row[-1] for row in table} == {"subject_areas", "Théorie", "Vision;Robots"}


def test_a_row_shows_the_notes_and_open_questions_that_its_reader_may_see(service):
    seen = field(service.get("pat", "submission?id=p2").text, "seen", 'name="audience"')
    for audience in ("program_chairs", "area_chairs"):
        service.post("pat", "note?id=p2", audience=audience, text=f"For {audience}", seen=seen)
    service.post("sam", "ask?id=p2", audience="program_chairs", text="Is it <in> scope?")
    pats, aruns = (words(service.get(person, "worksheet?q=%232")) for person in ("pat", "arun"))
    assert "Open question from Sam Example: Is it <in> scope?" in pats
    assert "Note by Pat Example: For program_chairs" in pats
    assert re.findall("For [a-z_]+|Open question", aruns) == ["For area_chairs"]


def test_a_submissions_page_shows_its_call_to_program_chairs_alone(service):
    before = service.get("bea", "submission?id=p5").text
    assert call(service, "p5", "Accept (Spotlight)").location.endswith("submission?id=p5")
    pressed = re.findall(
        r'aria-pressed="true">([^<]+)', service.get("pat", "submission?id=p5").text
    )
    assert pressed == ["Accept (Spotlight)"]
    assert words(service.get("bea", "submission?id=p5")) == words(before)
    assert 'class="call"' not in before


def test_a_waiting_submission_is_counted_and_stays_out_of_bulk_calls_and_the_file(service):
    assert "Calls" not in words(service.get("pat", ""))
    call(service, "p2", "", query="&waiting=yes")
    confirm(service, preview(service, list="all"))
    assert file(service) == [row for row in FOLLOWED if row != "2,Accept"]
    assert shown(service, "list=all&state=waiting") == "2"
    today = words(service.get("pat", ""))
    assert "Calls : 2 of 3 accepted , 1 place left. 2 rejected, 1 waiting, 1 still open" in today
    assert "Come back to 1 waiting submission . Upload 4 calls" in today
    assert "Prepare to discuss 2 submissions" in today
    assert not re.search("Calls|waiting", words(service.get("sam", "")))
    call(service, "p5", "Reject")
    assert "Prepare to discuss 1 submission" in words(service.get("pat", ""))
    service.add(decision(True, "p2"))
    service.settle()
    assert shown(service, "list=all&state=waiting") == "", "the platform has decided it"


def test_each_venue_is_offered_its_own_platforms_file_and_no_other(service):
    table = "submission_id,title,decision,comment\r\np3,Study number 3,Reject,\r\n"
    service.add(decision(None, "p3", label="Revision"))
    service.settle()
    call(service, "p3", "Reject")
    for platform, button, content, caveat in (
        (None, "as a table", table, "doesn't say which platform"),
        (Platform.EASYCHAIR, "as a table", table, "unconfirmed"),
        (Platform.CMT, "for CMT", "3\tReject\r\n", "unconfirmed"),
        (Platform.OPENREVIEW, "for OpenReview", "3,Reject\r\n", "unconfirmed on a live venue"),
        (Platform.HOTCRP, "for HotCRP", "paper,action,decision\r\n3,decision,Reject\r\n", "dry"),
    ):
        with service.store.writing() as connection:
            save_venue(connection, VENUE, VenueFacts(scale=TEN_POINTS, platform=platform))
        page = service.get("pat", "worksheet/upload").text
        assert re.findall(r">Download ([^<]+)", page) == [button]
        assert caveat in words(page)
        form = {name: field(page, name) for name in ("for", "seen")}
        assert service.post("pat", "worksheet/file", **form).text == content
        assert ("empties the comment" in page) == (platform is Platform.OPENREVIEW)
    assert service.get("pat", "worksheet/file?for=cmt").status_code == 404
    confirm(service, preview(service, list="tied"))
    assert "2,decision,Accepted\r\n" in service.get("pat", "worksheet/file").text


@pytest.mark.parametrize(
    ("case", "platform"),
    [
        ("cmt-ranges-in-rating-question", Platform.CMT),
        ("hotcrp-api-json", Platform.HOTCRP),
        ("easychair-export", Platform.EASYCHAIR),
    ],
)
def test_the_platform_is_known_from_its_exports_and_outlasts_a_plain_table(case, platform):
    facts = read_inputs([CASES / case / "input"], config=VenueConfig(), pseudonyms=PSEUDONYMS).facts
    assert merge_facts(facts, VenueFacts(), "Conf").platform is platform
