"""From an empty service to a working venue: the owner, the uploads and the confirmation."""

import csv
import io
import re
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from support.committee import words
from support.exports import cmt_reviews, paper_note, review_note, write_cmt, write_notes
from support.factories import PLAIN_TEXT
from support.openreview import VENUE
from support.servers import wait_for
from support.service import cli, submit

from chairside.core.db.accounts import load_roster
from chairside.core.db.venues import load_setup, purge_venue, venue_names
from chairside.core.permissions import ChairRole, chair_id
from chairside.plugin.ingest import importing
from chairside.plugin.openreview.names import CONNECTED
from chairside.plugin.openreview.posting import POSTING
from chairside.plugin.service.urls import venue_slug

OLGA = chair_id("olga@example.org")
NAME = "Conf 2030"
PAGES = f"/venues/{venue_slug(NAME)}"


def table(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return io.BytesIO(text.getvalue().encode()), "Reviews.csv"


def reviews(**columns):
    """Two reviews on each of three papers. A column is a function of the paper's number."""
    usual = {"title": "Study number {}".format, "rating": lambda paper: 2 * paper}
    return [
        {"submission_id": paper, "review_id": f"{paper}-{number}"}
        | {name: cell(paper) for name, cell in (usual | columns).items() if cell}
        for paper in (1, 2, 3)
        for number in (1, 2)
    ]


def claim(service, browser, link=None, email="olga@example.org"):
    path = (link or service.context.addresses.claim()).removeprefix(service.settings.public_url)
    return submit(browser, path, email=email, name="Olga Example")


class Wizard:
    """Follows an upload as a browser does, and sends its form with the choices that it shows."""

    def __init__(self, browser, answer):
        assert answer.status_code == 303, words(answer)
        self.browser, self.path = browser, answer.location
        self.wait()

    def wait(self):
        while "Refresh" in (page := self.browser.get(self.path)).headers:
            assert "<progress" in page.text
            time.sleep(0.02)
        self.page, self.text = page.text, words(page)

    def name_of(self, label):
        return re.search(rf'<label for="([^"]+)">{re.escape(label)}<', self.page)[1]

    def choices(self):
        inputs = re.findall(
            r'<input id="[^"]+" name="([^"]+)" type="text" value="([^"]*)', self.page
        )
        chosen = r'<select id="([^"]+)"(?:(?!</select>).)*?value="([^"]*)" selected'
        return dict(inputs + re.findall(chosen, self.page, re.DOTALL))

    def shows(self, label):
        return self.choices().get(self.name_of(label))

    def send(self, changes=None, action="keep", **fields):
        changed = {self.name_of(label): value for label, value in (changes or {}).items()}
        answer = submit(self.browser, self.path, action=action, **self.choices() | changed | fields)
        if answer.status_code == 303 and action != "discard":
            self.wait()
        return answer


@pytest.fixture
def owner(service):
    browser = service.browser()
    assert claim(service, browser).location == "/new-venue"
    return browser


def add_venue(owner, rows, **fields):
    return Wizard(owner, submit(owner, "/new-venue", venue=NAME, files=table(rows), **fields))


def add_export(browser, rows, **fields):
    return Wizard(browser, submit(browser, f"{PAGES}/exports", files=table(rows), **fields))


def is_anything_kept(service):
    return service.read(venue_names) or list(service.settings.home.glob(".unfinished-*"))


def test_only_the_holder_of_the_link_becomes_the_owner_and_only_once(service):
    link, spare, stranger = (
        service.context.addresses.claim(),
        service.context.addresses.claim(),
        service.browser(),
    )
    assert stranger.get("/new-venue").location == "/sign-in"
    assert claim(service, stranger, link[:-3]).status_code == 401
    signing_in = service.context.addresses.sign_in("", timedelta(1))
    assert claim(service, stranger, signing_in.replace("sign-in", "claim")).status_code == 401
    assert claim(service, owner := service.browser(), link, "no address").status_code == 400
    assert claim(service, owner, link).status_code == 303
    assert owner.get("/").location == "/new-venue"
    for again in (link, spare):
        assert claim(service, stranger, again, "eve@example.org").status_code == 401


def test_an_installation_with_venues_gets_its_owner_from_the_operator(service, mailbox):
    earlier = service.context.addresses.claim()
    service.configure("")
    service.load_roster("email,role\npat@example.org,pc\n")
    assert claim(service, service.browser(), earlier).status_code == 401
    assert service.browser("pat@example.org").get("/new-venue").status_code == 404
    assert "/sign-in/" in cli("owner", "olga@example.org")
    owner = service.browser("olga@example.org")
    assert owner.get("/new-venue").status_code == 200
    assert owner.get(f"/venues/{venue_slug(VENUE)}/").status_code == 404
    taken = submit(owner, "/new-venue", venue=VENUE, files=table(reviews()))
    assert "there is such a venue already" in words(taken)
    submit(service.browser(), "/sign-in", email="olga@example.org")
    service.work("sign_in")
    assert len(mailbox.messages) == 1
    cli("owner", "olga@example.org", "--remove")
    assert owner.get("/new-venue").location == "/sign-in"


def test_a_refused_file_shows_its_message_and_leaves_nothing(service, owner):
    sent = submit(owner, "/new-venue", venue=NAME, files=(io.BytesIO(b"a,b\n1,2\n"), "Notes.csv"))
    text = Wizard(owner, sent).text
    assert " Notes.csv: its content is not recognised" in text and "Nothing was stored" in text
    assert not is_anything_kept(service)


def test_nothing_is_kept_before_it_is_confirmed(service, owner):
    wizard = add_venue(owner, reviews(text=lambda paper: PLAIN_TEXT * 200))
    assert "3 submissions and 6 reviews" in wizard.text and service.read(venue_names) == []
    cli("owner", "otto@example.org")
    assert service.browser("otto@example.org").get(wizard.path).status_code == 410
    wizard.send(action="discard")
    assert not is_anything_kept(service)


def test_all_that_was_understood_can_be_changed(service, owner):
    rows = reviews(
        text=lambda paper: PLAIN_TEXT, decision=("", "Maybe", "Accept", "Accept").__getitem__
    )
    wizard = add_venue(owner, rows)
    assert (wizard.shows("Rating"), wizard.shows("Text")) == ("rating", "prose")
    assert PLAIN_TEXT[:30] in wizard.text
    assert "what does it mean" in words(wizard.send())
    wizard.send(
        {"Text": "confidential", "Ratings on offer": "0-8", "Best end": "low", "Maybe": "reject"}
    )
    assert "Your venue is in" in wizard.text
    venue = service.venue(NAME)
    assert str(venue.scale) == "0 to 8 (0 is best)"
    assert [paper.accepted for paper in venue.papers] == [False, True, True]
    assert {thread.review.text for thread in venue.threads()} == {""}
    assert [one.role for one in service.read(load_roster, NAME).values()] == ["program_chair"]
    assert list(service.settings.home.glob(".unfinished-*")) == []


def test_what_was_left_alone_is_not_fixed_for_later_exports(service, owner):
    add_venue(owner, reviews()).send()
    assert service.read(load_setup, NAME)[1].model_dump(exclude_unset=True) == {}


def test_an_unclear_column_and_unknown_words_are_asked_about(service, owner):
    colours = ("", "Red", "Amber", "Green").__getitem__
    wizard = add_venue(owner, reviews(rating=colours))
    assert "has words whose order is not known" in wizard.text and "--" not in wizard.text
    assert "is not a number" in words(wizard.send())
    wizard.send({f"“{colours(n)}” is worth": str(n) for n in (1, 2, 3)})
    assert [paper.threads[0].review.rating for paper in service.venue(NAME).papers] == [1, 2, 3]


def test_the_rating_is_chosen_among_equal_candidates(service, owner, tmp_path):
    rows = cmt_reviews(["Overall score", "Overall rating"], *[(str(n), "3") for n in (1, 2, 5)])
    with write_cmt(tmp_path / "Reviews.xls", rows).open("rb") as file:
        wizard = Wizard(owner, submit(owner, "/new-venue", venue=NAME, files=file))
    assert "the overall rating could be" in wizard.text
    assert "no question is used for it" in words(wizard.send())
    both = wizard.send({"Overall score": "rating", "Overall rating": "rating"})
    assert "only one question" in words(both)
    wizard.send({"Overall score": "rating", "Overall rating": "other"})
    assert sorted(thread.review.rating for thread in service.venue(NAME).threads()) == [1, 2, 5]


def test_an_unclear_direction_is_asked_about(service, owner, tmp_path):
    answers = [(str(n % 5 + 1), str(5 - n % 5)) for n in range(30)]
    rows = cmt_reviews(["Overall rating", "Novelty"], *answers)
    with write_cmt(tmp_path / "Reviews.xls", rows).open("rb") as file:
        wizard = Wizard(owner, submit(owner, "/new-venue", venue=NAME, files=file))
    wizard.send()
    assert "is unclear" in wizard.text and wizard.shows("Best end") is None
    assert service.read(venue_names) == []
    wizard.send({"Best end": "high"})
    assert service.read(load_setup, NAME)[1].form.higher_is_better is True


def test_files_from_openreview_need_the_profile_id_first(service, owner, tmp_path):
    notes = [paper_note(1, authorids=["~Olga_Example1"]), paper_note(2), review_note()]
    with write_notes(tmp_path / "notes.json", notes).open("rb") as file:
        wizard = Wizard(owner, submit(owner, "/new-venue", venue=NAME, files=file))
    wizard.send(own="Olga")
    assert "Who are you on OpenReview" in wizard.text and "unknown kind of alias" in wizard.text
    wizard.send(own="~Olga_Example1")
    assert "1 submission and 0 reviews" in wizard.text


def test_a_later_export_says_what_changed(service, owner):
    add_venue(owner, reviews()).send()
    (wizard := add_export(owner, reviews())).send()
    assert "Nothing has changed" in wizard.text
    rows = reviews()
    rows[2]["rating"] = 5
    (wizard := add_export(owner, rows[:-1], extent="whole")).send()
    assert "Changed ratings 1 Removed reviews 1" in wizard.text
    assert "Study number 2 Changed ratings" in wizard.text and "number 1" not in wizard.text


def test_a_conflict_gives_no_sample_and_no_count_and_no_export_touches_it(service, owner):
    def text(paper):
        return f"Secret {PLAIN_TEXT}" if paper == 1 else PLAIN_TEXT

    def decision(paper):
        return "Accept (Secret)" if paper == 1 else "Reject"

    wizard = add_venue(owner, reviews(text=text, decision=decision), conflicts="1")
    assert "2 submissions and 4 reviews" in wizard.text and "Secret" not in wizard.page
    wizard.send()
    assert "New submissions 2 New reviews 4" in wizard.text
    hidden = service.venue(NAME).papers[0]
    assert hidden.accepted
    # A file of scores alone takes its texts from the stored reviews with the same ids.
    borrowing = [
        row | {"submission_id": 2, "title": "Study number 2"} for row in reviews()[:2]
    ] + reviews()[2:]
    for rows in (reviews(rating=lambda paper: 5, text=text), reviews()[2:], borrowing):
        (wizard := add_export(owner, rows, extent="whole")).send()
        assert "What changed" in wizard.text and "number 1" not in wizard.text
        first, *others = service.venue(NAME).papers
        assert replace(first, scale=hidden.scale) == hidden
        assert "Secret" not in repr(others)


def test_a_venue_that_is_purged_during_an_import_stays_gone(service, owner, monkeypatch):
    def purge_first(*arguments):
        with service.store.writing() as connection:
            purge_venue(connection, NAME)

    add_venue(owner, reviews()).send()
    wizard = add_export(owner, reviews(rating=lambda paper: 5))
    monkeypatch.setattr(importing, "leave_untouched", purge_first)
    upload = service.app.extensions["chairside"].uploads.find(wizard.path[9:], OLGA)
    submit(owner, wizard.path, action="keep", **wizard.choices())
    wait_for(lambda: not upload.is_busy, "the import")
    assert "has been purged" in upload.refusal and service.read(venue_names) == []


def test_a_conflict_that_names_nothing_is_refused(service, owner):
    assert "names no submission" in add_venue(owner, reviews(), conflicts="l2").text
    assert not is_anything_kept(service)


def fetch(browser, path, username, password, **fields):
    return Wizard(browser, submit(browser, path, username=username, password=password, **fields))


def test_an_area_chair_fetches_their_own_part_and_no_password_stays(
    service, owner, conference, capsys
):
    username, password = conference.admit_area_chair()
    wrong = fetch(owner, "/new-venue", username, "Wrong secret", venue=VENUE)
    assert "Nothing was stored" in wrong.text and "Wrong secret" not in wrong.page
    link = f"https://openreview.net/group?id={VENUE}/Area_Chairs#tasks"
    (wizard := fetch(owner, "/new-venue", username, password, venue=link)).send()
    (chair,) = service.read(load_roster, VENUE).values()
    assert (chair.role, chair.email) == (ChairRole.AREA_CHAIR, "olga@example.org")
    pages = f"/venues/{venue_slug(VENUE)}"
    settings = words(owner.get(f"{pages}/settings"))
    assert "Acceptance line" in settings and "Places" not in settings
    assert owner.get(f"{pages}/committee").status_code == 404
    (wizard := fetch(owner, f"{pages}/exports", username, password)).send()
    assert "Nothing has changed" in wizard.text
    expired = owner.post(f"{pages}/exports", data={"password": password, "has_other_text": "yes"})
    assert password not in expired.text + "".join(capsys.readouterr())
    files = filter(lambda path: path.is_file(), service.settings.home.rglob("*"))
    assert not any(password.encode() in path.read_bytes() for path in files)


def test_a_program_chair_has_the_service_follow_the_venue(service, owner, conference):
    login = service.settings.openreview_username, service.settings.openreview_password
    wizard = fetch(owner, "/new-venue", login[0], login[1].get_secret_value(), venue=VENUE)
    wizard.send(follow="on")
    assert service.read(CONNECTED.get, VENUE)
    service.work("poll", "read")
    pages = f"/venues/{venue_slug(VENUE)}"
    assert "Arun Example ~Arun_Example1 Area chair" in words(owner.get(f"{pages}/committee"))
    submit(owner, f"{pages}/committee/platform", **{"detail-~Arun_Example1": "arun@example.org"})
    assert "arun@example.org Area chair 2, 3" in words(owner.get(f"{pages}/committee"))
    submit(owner, f"{pages}/settings/posting", readers="area_chairs")
    assert service.read(POSTING.get, VENUE).audience == "area_chairs"
    assert '"area_chairs" selected' in owner.get(f"{pages}/settings").text
    submit(owner, f"{pages}/settings/posting", readers="")
    assert not service.read(POSTING.get, VENUE)
    submit(owner, f"{pages}/settings/disconnect")
    assert not service.read(CONNECTED.get, VENUE)
