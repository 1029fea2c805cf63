import pytest
from support.conference import ROSTER, content
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli

from chairside.analytics import phrasing
from chairside.core.db.jobs import JobKind
from chairside.plugin.openreview.posting import POSTING, Posting


@pytest.fixture
def posting(live):
    cli("posting", "on", VENUE)
    return live


def poll(service):
    service.send({"domain": VENUE, "id": "any"})
    service.settle()


def note_counts(openreview):
    return {forum: len(notes) for forum, notes in openreview.reports().items()}


ONE_EACH = {f"paper{number}": 1 for number in range(1, 7)}


def test_nothing_is_written_until_a_chair_says_so(live, openreview):
    preview = cli("posting", "preview", VENUE, "--show", 1)
    assert "6 notes would be posted" in preview
    assert "| Reviewer r2 | 9 |" in preview
    assert {route for route in openreview.calls if route.startswith("POST")} == {"POST /login"}


def test_notes_are_for_program_chairs_without_a_conflict_and_edits_for_none(posting, openreview):
    posting.settle()
    assert note_counts(openreview) == ONE_EACH
    notes = [notes[0] for notes in openreview.reports().values()]
    edits = [edit for edit in openreview.edits if edit["invitation"].endswith("Chair_Report")]

    def forums_read_by(person):
        by_note = {note["forum"] for note in notes if openreview.may_read(person, note)}
        assert edits and not any(openreview.may_read(person, edit) for edit in edits)
        return by_note

    assert forums_read_by("~Pat_Example1") == ONE_EACH.keys()
    assert forums_read_by("~Cora_Example1") == ONE_EACH.keys() - {"paper1", "paper2"}
    for person in ("~Arun_Example1", "~Secret_Reviewer1", "~Secret_Author3"):
        assert forums_read_by(person) == set()


def test_a_withdrawn_submission_has_no_chance_of_acceptance(posting, conference, openreview):
    browser = posting.browser("pat@example.org")

    def shown():
        posting.settle()
        note = str(openreview.reports()["paper4"][0]["content"])
        page = browser.get(f"{PAGES}/submission?id=paper4").text
        row = browser.get(f"{PAGES}/").text.partition('data-id="paper4"')[2].partition("</tr>")[0]
        return "Chance of acc" in note, "Chance of acc" in page, '"Accept" data-value' in row

    assert shown() == (True, True, True)
    posting.send(conference.post(4, "Withdrawal", "Authors", ["Authors"], comment="Sorry."))
    assert shown() == (False, False, False)


def test_a_note_is_updated_in_place_and_only_for_news(posting, conference, openreview):
    posting.settle()
    (before,) = openreview.reports()["paper4"]
    openreview.calls.clear()
    poll(posting)
    cli("venue", "refit", VENUE)
    posting.settle()
    assert openreview.calls["POST /notes/edits"] == 0
    conference.revise(4, 2, rating=3)
    for _ in range(2):
        poll(posting)
    (after,) = openreview.reports()["paper4"]
    assert (after["id"], openreview.calls["POST /notes/edits"]) == (before["id"], 1)
    assert "| Reviewer r2 | 3 |" in after["content"]["report"]["value"]


def test_a_new_conflict_reaches_the_note(posting, openreview):
    posting.settle()
    posting.load_roster(ROSTER.replace("~Pat_Example1,", "~Pat_Example1,5"))
    posting.settle()
    assert not openreview.may_read("~Pat_Example1", openreview.reports()["paper5"][0])


def test_a_lost_reply_doubles_nothing(posting, openreview):
    openreview.faults["POST /notes/edits"] = [None, lambda: None, "limit"]
    for _ in range(3):
        posting.work()
        posting.let_time_pass()
    posting.settle()
    assert note_counts(openreview) == ONE_EACH
    assert sum(edit["invitation"].endswith("Chair_Report") for edit in openreview.edits) == 6


def test_a_post_that_lands_after_its_successor_is_removed(posting, openreview):
    posting.settle()
    (first,) = openreview.reports()["paper3"]
    late = {"forum": "paper3", "readers": [CHAIRS], "content": content(report="Late")}
    openreview.edit(f"{VENUE}/-/Chair_Report", late)
    poll(posting)
    assert [note["id"] for note in openreview.reports()["paper3"]] == [first["id"]]


def test_a_refusal_sets_the_job_aside_until_it_is_retried(posting, openreview):
    invitation = openreview.invitations.pop(f"{VENUE}/-/Chair_Report")
    while posting.status().pending:
        posting.work(JobKind.POST)
        posting.let_time_pass()
    assert "post paper1, set aside after 5 attempts: OpenReview answered POST" in cli("status")
    openreview.invitations[invitation["id"]] = invitation
    assert cli("retry") == "6 jobs will run again.\n"
    posting.settle()
    assert note_counts(openreview) == ONE_EACH


def test_turning_it_off_drops_what_was_waiting(posting, openreview):
    cli("posting", "off", VENUE)
    posting.settle()
    assert openreview.reports() == {}


def test_users_text_stays_text_in_markdown():
    text = "# [a](https://x.example) | <b>$x$\n*{{y}}*"
    assert (
        phrasing.escape_markdown(text)
        == r"\# \[a\](https\://x.example) \| \<b\>\$x\$ \*\{\{y\}\}\*"
    )


def test_an_earlier_releases_invitation_stops_showing_edits_by_itself(posting, openreview):
    rules = openreview.invitations[f"{VENUE}/-/Chair_Report"]["edit"]
    rules["readers"] = [f"{VENUE}/Program_Chairs"]
    with posting.store.writing() as connection:
        POSTING.put(connection, VENUE, Posting(has_summary=True))
    posting.settle()
    edits = [edit for edit in openreview.edits if edit["invitation"].endswith("Chair_Report")]
    assert edits and not any(openreview.may_read("~Pat_Example1", edit) for edit in edits)
