"""A venue's settings, committee, backup and purge, in every role."""

import io
import re
import zipfile
from datetime import UTC, datetime

import pytest
from support.committee import Committee, field, words
from support.openreview import VENUE
from support.service import PAGES, cli, submit

from chairside.core.db.accounts import load_roster
from chairside.core.db.venues import stored_config, venue_names
from chairside.core.permissions import chair_id
from chairside.core.records import Decision, Person
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.urls import venue_slug


@pytest.fixture
def service():
    with Committee() as committee:
        yield committee


def line_of(person):
    return f"committee/chair?chair={chair_id(f'{person}@example.org')}"


def sees(service, person):
    chair = service.read(load_roster, VENUE)[chair_id(f"{person}@example.org")]
    return service.read(ChairView(VENUE, chair, service.pseudonyms).visible)


def save(service, person, **values):
    keys = [key.replace("__", ".") for key in values]
    fields = {"key": keys, "value": list(values.values()), "was": ["?"] * len(keys)}
    return service.post(person, "settings", **fields)


def test_only_program_chairs_manage_a_venue(service):
    rules = [
        rule
        for rule in service.app.url_map.iter_rules()
        if re.match("/venues/<slug>/(settings|committee|exports)", rule.rule)
    ]
    assert len(rules) > 12
    for rule in rules:
        path = rule.rule.removeprefix("/venues/<slug>/")
        visit = service.get if "GET" in rule.methods else service.post
        assert [visit(one, path).status_code for one in ("sam", "arun")] == [404, 404]
        stranger = service.browser().open(f"{PAGES}/{path}", method=min(rule.methods - {"OPTIONS"}))
        assert stranger.status_code in (302, 400)
        if "GET" in rule.methods:
            assert [visit(one, path).status_code for one in ("pat", "cora")] == [200, 200]
    assert "Settings" not in words(service.get("arun", "digest"))


def test_settings_are_saved_and_said(service):
    times = {"digest__time_zone": "Europe/Berlin", "digest__at": "7:30, 17:00"}
    save(service, "pat", name="<b>Conf", places="1,200", accept_rate="25%", **times)
    save(service, "pat", deadlines__reviews="2030-03-25", deadlines__rebuttal="2030-04-01 18:00")
    config = service.read(stored_config, VENUE)
    assert (config.name, config.places, config.accept_rate) == ("<b>Conf", 1200, 0.25)
    assert config.deadlines.reviews == datetime(2030, 3, 26, 11, 59, tzinfo=UTC)
    assert config.deadlines.rebuttal == datetime(2030, 4, 1, 16, tzinfo=UTC)
    page = service.get("pat", "settings")
    assert "Times of day: 7:30, 17:00." in words(page) and "<b>Conf" not in page.text
    service.post("cora", "settings", key="places", value="", was="")
    assert service.read(stored_config, VENUE).places == 1200


@pytest.mark.parametrize(
    "bad",
    [
        {"places": "0"},
        {"deadlines__reviews": "3/4"},
        {"digest__time_zone": "Mars"},
        {"line": "nan"},
    ],
)
def test_a_bad_setting_saves_nothing_and_keeps_what_was_typed(service, bad):
    answer = save(service, "pat", name="Typed name", **bad)
    assert answer.status_code == 400 and 'value="Typed name"' in answer.text
    assert "can't be used. Write it as in" in words(answer)
    assert service.read(stored_config, VENUE).name is None


def test_the_scale_and_the_decisions_are_settings_too(service):
    service.add(Decision(id="d", submission_id="p2", label="Gold. Silver", accepted=None))
    service.settle()
    keys, values = ["form.scale", "decisions.Gold. Silver"], ["0 to 10", "accept"]
    service.post("pat", "settings", key=keys, value=values, was=["", ""])
    assert (str(service.venue().scale), service.venue().papers[1].accepted) == ("0 to 10", True)


def test_the_committee_comes_from_a_table_and_is_edited_by_the_line(service):
    pasted = "Email\tRole\tSubmissions\tArea chairs\nann@example.org\tac\t4-5\t\n"
    service.post("pat", "committee/table", text=f"{pasted}sue@example.org\tsac\t\tann@example.org")
    assert sees(service, "sue") == {"p4", "p5"} and len(service.read(load_roster, VENUE)) == 7
    ann = {"email": "ann@example.org", "role": "area_chair", "submissions": "5 6"}
    service.post("pat", line_of("ann"), **ann, conflicts="6")
    assert (sees(service, "ann"), sees(service, "sue")) == ({"p5"}, {"p5", "p6"})
    assert "ann@example.org Area chair 5 6 Edit" in words(service.get("pat", "committee"))
    refused = service.post("pat", line_of("ann"), **ann, conflicts="l2")
    assert "names no submission" in words(refused) and 'value="l2"' in refused.text
    file = io.BytesIO(b"email,role,name\nann@example.org,ac,Ann\n"), "Chairs.csv"
    service.post("pat", "committee/table", table=file)
    assert 'name="conflicts" value="6"' in service.get("pat", line_of("ann")).text
    refused = service.post("pat", "committee/table", text="email,role\nann@example.org,boss")
    assert " The table, line 2: unknown role 'boss'" in words(refused)
    service.post("pat", line_of("ann"), remove="")
    assert sees(service, "sue") == set()


def test_the_committee_comes_from_the_platform(service):
    (dan,) = service.people("dan")
    person = Person(id=dan, name="Dan Example", email="dan@example.org")
    service.add(service.paper(7, area_chairs=(dan,), chairs=(person,)))
    assert "Dan Example Area chair dan@example.org" in words(service.get("cora", "committee"))
    service.post("cora", "committee/platform")
    assert sees(service, "dan") == {"p7"}


def test_invitations_are_mailed(mailbox):
    with Committee() as service:
        assert "sign-in/" not in service.post("cora", "committee/invite").text
        service.work("invite")
        assert len(mailbox.messages) == 4
        mail = mailbox.messages[0]
        assert mail["Subject"] == "Conf 2030: your invitation to Chairside"
        path = re.search(r"/sign-in/[^>]+", mail.get_body("plain").get_content())[0]
        assert submit(service.browser(), path).status_code == 303


def test_a_link_that_is_shown_opens_no_more_than_its_issuer_sees(service):
    def links(person, **fields):
        page = service.post(person, "committee/invite", **fields).text
        return re.findall(r"/sign-in/[^<]+", page)

    assert (links("cora"), len(links("pat"))) == ([], 4)
    (link,) = links("pat", chair=chair_id("arun@example.org"))
    submit(browser := service.browser(), link)
    service.configure("", "Other2030")
    service.load_roster("email,role\narun@example.org,pc\n", "Other2030")
    cli("owner", "arun@example.org")
    paths = f"{PAGES}/digest", f"/venues/{venue_slug('Other2030')}/digest", "/new-venue"
    assert [browser.get(path).status_code for path in paths] == [200, 404, 404]
    service.post("pat", line_of("pat"), email="pat@example.org", role="pc", conflicts="2")
    assert browser.get(paths[0]).location == "/sign-in"


def test_a_second_address_takes_over_conflicts_that_are_still_to_come(service):
    service.post("pat", line_of("pat"), email="pat@example.org", role="pc", conflicts="8")
    for path in ("committee/chair", line_of("twin")):
        service.post("pat", path, email="twin@example.org", role="pc")
    service.add(service.paper(7), service.paper(8))
    assert sees(service, "twin") == {f"p{number}" for number in range(1, 8)}


def test_a_second_address_takes_over_conflicts_that_the_platform_names_later(service):
    twin = {"email": "twin@example.org", "role": "pc"}
    for path in ("committee/chair", line_of("twin")):
        service.post("cora", path, **twin)
    service.post("twin", "committee/chair", email="third@example.org", role="pc")
    service.post("twin", line_of("twin"), **twin)
    service.post("third", line_of("twin"), **twin)
    cora = service.people("cora")
    service.add(service.paper(7, authors=cora), service.paper(8, conflicts=cora), service.paper(9))
    assert "p9" in sees(service, "cora") and {"p7", "p8"} <= sees(service, "pat")
    assert sees(service, "twin") == sees(service, "third") == sees(service, "cora")

    assert 'name="inherits_conflicts" checked' in service.get("pat", line_of("twin")).text
    service.post("pat", line_of("twin"), **twin, name="Twin", inherits_conflicts="on")
    assert sees(service, "twin") == sees(service, "cora")
    service.post("pat", line_of("twin"), **twin)
    assert sees(service, "twin") == sees(service, "pat")


def test_further_submissions_open_no_conflict_that_the_platform_names_later(service):
    twin = {"email": "twin@example.org", "submissions": "7-9"}
    service.post("cora", "committee/chair", **twin, role="ac")
    service.add(service.paper(7, authors=service.people("cora")), service.paper(8))
    assert sees(service, "twin") == {"p8"}
    service.post("cora", line_of("twin"), email="twin@example.org", role="pc")
    assert sees(service, "twin") == sees(service, "cora")


def test_a_chair_who_had_a_hidden_paper_keeps_it_when_a_conflicted_chair_edits_them(service):
    service.post("cora", line_of("pat"), email="pat@example.org", role="pc", aliases="p@old.org")
    assert "p1" in sees(service, "pat") - sees(service, "cora")


def test_a_senior_gains_no_hidden_paper_through_an_area_chair(service):
    senior = {"email": "sue@example.org", "role": "sac", "area_chairs": "bea@example.org"}
    service.post("pat", "committee/chair", **senior)
    service.post("cora", line_of("bea"), email="bea@example.org", role="ac", submissions="1 2")
    assert sees(service, "sue") == {"p2", "p4", "p5", "p6"}


def test_the_rest_of_a_range_with_a_hidden_paper_can_be_seen_and_changed(service):
    service.post("pat", "committee/chair", email="q@example.org", role="pc", conflicts="1-3")
    assert 'name="conflicts" value="2-3"' in service.get("cora", line_of("q")).text
    service.post("cora", line_of("q"), email="new@example.org", role="pc", conflicts="2")
    assert sees(service, "new") == {"p3", "p4", "p5", "p6"}


def test_a_stale_form_lifts_no_conflict(service):
    bea = {"email": "bea@example.org", "role": "ac"}
    seen = field(service.get("pat", line_of("bea")).text, "seen")
    service.post("cora", line_of("bea"), **bea, conflicts="4")
    refused = service.post("pat", line_of("bea"), **bea, seen=seen)
    assert "conflicts: 4" in words(refused) and "p4" not in sees(service, "bea")
    service.post("pat", line_of("bea"), **bea, seen=field(refused.text, "seen"))
    assert "p4" in sees(service, "bea")


def test_a_table_keeps_what_it_has_no_column_for(service):
    service.post(
        "pat", line_of("bea"), email="bea@example.org", role="ac", name="B", submissions="2"
    )
    service.post("pat", "committee/table", text="email,role,conflicts\nbea@example.org,ac,4")
    assert "B bea@example.org Area chair 2, 5, 6 4" in words(service.get("pat", "committee"))


def test_nobody_loosens_their_own_line(service):
    pat = {"email": "pat@example.org", "role": "pc"}
    assert service.post("pat", line_of("pat"), **pat | {"role": "ac"}).status_code == 400
    assert service.post("pat", line_of("pat"), remove="").status_code == 400
    service.post("pat", line_of("pat"), **pat, conflicts="2", aliases="~Pat_Example1")
    for change in ({}, {"aliases": "~Pat_Example1", "email": "new@example.org"}):
        assert service.post("pat", line_of("pat"), **pat | change).status_code == 400
    service.post("pat", line_of("pat"), **pat, aliases="~Pat_Example1", name="Patricia")
    service.post("pat", "committee/table", text="email,role,conflicts\npat@example.org,pc,")
    assert "p2" not in sees(service, "pat")


@pytest.mark.parametrize(
    "line",
    [
        {"role": "pc"},
        {"role": "ac", "submissions": "1-2"},
        {"role": "ac", "aliases": "arun@example.org"},
        {"role": "sac", "area_chairs": "arun@example.org"},
    ],
)
def test_a_second_address_is_no_way_round_a_conflict(service, line):
    service.post("cora", "committee/chair", email="twin@example.org", **line)
    for path in ("committee/table", line_of("twin")):
        assert "p2" in sees(service, "twin") and "p1" not in sees(service, "twin")
        text = f"email,conflicts,{','.join(line)}\ntwin@example.org,,{','.join(line.values())}"
        assert service.post("cora", path, text=text, email="twin@example.org", **line).location
    assert "p1" not in sees(service, "twin")
    service.post("pat", line_of("twin"), email="twin@example.org", **line)
    assert "p1" in sees(service, "twin")


def test_a_conflicted_chair_neither_sees_nor_loses_entries_on_their_paper(service):
    bea = {"email": "bea@example.org", "role": "ac"}
    before = words(service.get("cora", "committee")), service.get("cora", line_of("bea")).text
    service.post("pat", line_of("bea"), **bea, name="Bea Example", submissions="1")
    assert words(service.get("cora", "committee")) == before[0]
    assert 'name="submissions" value=""' in service.get("cora", line_of("bea")).text
    service.post("cora", line_of("bea"), **bea, name="Beatrice")
    assert "p1" in sees(service, "bea")


def test_a_backup_is_for_a_program_chair_from_whom_nothing_is_hidden(service):
    service.settings.path("chairside.toml").write_text('smtp_password = "Secret"')
    backup = zipfile.ZipFile(io.BytesIO(service.post("pat", "settings/backup").data))
    assert sorted(backup.namelist()) == ["chairside.db", "secret.key"]
    assert service.post("cora", "settings/backup").status_code == 404
    assert "Download a backup" not in service.get("cora", "settings").text
    service.add(service.paper(1, deleted=True, at=datetime.now(UTC)))
    assert service.post("cora", "settings/backup").status_code == 404
    cli("owner", "olga@example.org")
    assert service.post("pat", "settings/backup").status_code == 404
    cli("owner", "pat@example.org")
    assert service.post("pat", "settings/backup").status_code == 200
    service.configure("", "Other2030")
    assert service.post("pat", "settings/backup").status_code == 404


def test_purging_takes_the_name_and_spares_other_venues(service):
    service.configure("", "Other2030")
    service.post("pat", "settings/purge", confirmation="yes")
    assert len(service.read(venue_names)) == 2
    service.post("pat", "settings/purge", confirmation="Conf 2030")
    assert service.read(venue_names) == ["Other2030"]
