"""A venue's own role names decide who may read what, however its notes arrive."""

import json
from dataclasses import replace

import pytest
from support.conference import AAAI, USUAL, Conference, Roles, member
from support.exports import read, write_notes
from support.openreview import VENUE
from support.service import cli

from chairside.core.db.jobs import JobKind, mark
from chairside.core.db.venues import load_records
from chairside.core.permissions import readable_by
from chairside.core.records import Audience, Comment, Decision, EthicsFlag, Review, Role
from chairside.plugin.openreview import event_log
from chairside.plugin.openreview.names import CONNECTED
from chairside.plugin.openreview.notes.events import Event

PROGRAM_CHAIRS, SENIORS, AREA_CHAIRS = Audience
UNHEARD_OF = Roles("Senior_Referees", "Mentors", "Track_Heads")


def paper(number):
    return f"{VENUE}/Submission{number}"


def audiences(records, kind):
    """By submission, as of the latest record."""
    own = sorted((r for r in records if isinstance(r, kind)), key=lambda record: record.at)
    return {record.submission_id: record.audience for record in own}


def stored(service):
    service.work(JobKind.POLL, JobKind.READ)
    with service.store.reading() as connection:
        return list(load_records(connection, VENUE))


def decided(server, roles):
    conference = Conference(server, roles).review_everything()
    conference.decide(1, "Reject", readers=[roles.seniors, roles.area_chairs])
    conference.decide(2, "Reject", readers=[roles.seniors])
    conference.decide(3, "Reject", readers=[roles.reviewers, "Authors"])
    conference.post(2, "SAC_Ethics_Review_Flag", roles.seniors, [roles.seniors], ethics_flag="Yes")
    return conference


def write_meta_reviews(conference):
    chairs = [conference.roles.seniors, conference.roles.area_chairs]
    for number in (1, 2, 3):
        signer = member(conference.roles.area_chairs, "a1")
        conference.post(number, "Meta_Review", signer, chairs, recommendation="Reject")


@pytest.fixture
def arrive(service, openreview, tmp_path):
    """Returns the venue's records, after its notes have come in one of four ways."""

    def arrive(way):
        if way == "dump":
            # What needs the role names comes first, and in another file than what shows them.
            notes = list(openreview.notes.values())
            files = {"a.jsonl": notes[:23:-1], "b.jsonl": notes[:24]}
            return read(*(write_notes(tmp_path / n, part) for n, part in files.items()))[1].records
        if way == "pull":
            cli("pull", VENUE, "--out", tmp_path / "pulled")
            return read(tmp_path / "pulled")[1].records
        if way == "poll":
            cli("venue", "connect", VENUE)
        else:
            assert service.send({"edits": openreview.edits}).status_code == 202
        return stored(service)

    return arrive


@pytest.mark.parametrize(
    ("roles", "way"),
    [
        *((AAAI, way) for way in ("poll", "pull", "webhook", "dump")),
        *((UNHEARD_OF, way) for way in ("poll", "pull")),
        (USUAL, "dump"),
    ],
)
def test_who_may_read_a_note(openreview, arrive, roles, way):
    write_meta_reviews(decided(openreview, roles))
    records = arrive(way)
    expected = {"paper1": AREA_CHAIRS, "paper2": SENIORS, "paper3": PROGRAM_CHAIRS}
    assert audiences(records, Decision) == expected
    assert audiences(records, EthicsFlag) == {"paper2": SENIORS}
    assert [r.audience for r in records if isinstance(r, Review)] == [AREA_CHAIRS] * 17


@pytest.mark.parametrize("roles", [AAAI, UNHEARD_OF])
@pytest.mark.parametrize("way", ["dump", "webhook"])
def test_where_the_notes_cannot_tell_who_is_senior_neither_rank_reads(
    openreview, arrive, roles, way
):
    decided(openreview, replace(roles, reviewers="Program_Committee"))
    expected = {"paper1": AREA_CHAIRS, "paper2": PROGRAM_CHAIRS, "paper3": PROGRAM_CHAIRS}
    assert audiences(arrive(way), Decision) == expected


def test_signers_and_confidential_comments_go_by_the_venues_names(openreview, arrive, service):
    conference, roles = Conference(openreview, UNHEARD_OF).review_everything(), UNHEARD_OF
    chairs = [roles.seniors, roles.area_chairs]
    conference.post(1, "Official_Comment", "Mentor_a1", chairs, comment="Secret worry")
    conference.post(2, "Official_Comment", "Senior_Referee_r1", [roles.reviewers], comment="Hm.")
    comments = {r.submission_id: r for r in arrive("poll") if isinstance(r, Comment)}
    assert (comments["paper1"].signature, comments["paper1"].is_withheld) == ("Area Chair a1", True)
    assert (comments["paper2"].role, comments["paper2"].audience) == (Role.REVIEWER, PROGRAM_CHAIRS)
    assert "worry" not in repr(service.read(event_log.load_forums, VENUE, ["paper1"]))


def test_the_names_that_the_last_release_stored_are_enough(openreview, arrive, service):
    decided(openreview, AAAI)
    arrive("poll")
    with service.store.writing() as connection:
        names = CONNECTED.get(connection, VENUE)
        CONNECTED.put(connection, VENUE, replace(names, has_area_chairs=False))
        mark(connection, VENUE, JobKind.READ, ["paper2"])
    assert audiences(stored(service), Decision)["paper2"] is SENIORS


@pytest.mark.parametrize("way", ["poll", "webhook"])
def test_an_edit_adds_or_removes_readers(openreview, arrive, way):
    conference = Conference(openreview).review_everything()
    ids = {n: conference.decide(n, "Reject", readers=[])["note"]["id"] for n in (1, 2)}
    ids[3] = conference.decide(3, "Reject")["note"]["id"]
    conference.change_readers(ids[1], add=[f"{paper(1)}/Ethics_Reviewers", "~Secret_Guest1"])
    conference.change_readers(ids[2], add=[f"{paper(2)}/Area_Chairs"])
    conference.change_readers(ids[3], remove=[f"{paper(3)}/Area_Chairs"])
    expected = {"paper1": PROGRAM_CHAIRS, "paper2": AREA_CHAIRS, "paper3": SENIORS}
    assert audiences(arrive(way), Decision) == expected


def test_a_change_of_readers_that_was_stored_as_an_empty_list_hides_the_note(
    openreview, arrive, service
):
    id = Conference(openreview).review_everything().decide(1, "Reject", readers=[])["note"]["id"]
    arrive("webhook")
    note = {"id": id, "forum": None, "number": None, "content": {}, "readers": []}
    with service.store.writing() as connection:
        event_log.save_events(
            connection, VENUE, [Event(note=note, at=openreview.tick(), is_edit=True)]
        )
    assert audiences(stored(service), Decision) == {"paper1": PROGRAM_CHAIRS}


def test_a_file_pulled_under_another_key_is_not_imported(conference, service, tmp_path):
    cli("pull", VENUE, "--out", tmp_path / "pulled")
    (path,) = (tmp_path / "pulled").glob("*.jsonl")
    cli("import", "--venue", VENUE, path)
    notes = map(json.loads, path.read_text().splitlines())
    write_notes(path, [n | {"pulled_by": "0" * 20} if "pulled_by" in n else n for n in notes])
    assert "another secret key" in cli("import", "--venue", VENUE, path, status=2)
    assert len(read(path)[0].papers) == 6


def test_seniors_do_not_read_a_note_that_leaves_them_out(openreview, arrive):
    conference = Conference(openreview).review_everything()
    conference.add_senior(2)
    conference.decide(2, "Reject", readers=["Area_Chairs"])
    cli("venue", "connect", VENUE)
    records = arrive("poll")
    readable = {own: audiences(readable_by(own, records), Decision) for own in Audience}
    assert [own for own in Audience if readable[own]] == [PROGRAM_CHAIRS, AREA_CHAIRS]
    assert "paper2" in audiences(readable_by(SENIORS, records), Review)
