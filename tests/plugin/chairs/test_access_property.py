"""The access rule as a property: a submission that a chair may not see leaves no trace for them.

Each seed makes a random venue and roster. The venue then goes to two installations, in different
orders, and in the second all submissions that one chair may not see are different. The venue's fit
is exempt from the rule, so both get the same one: it is made before those submissions change.
"""

import io
import random
import re
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from support.conference import Conference, content
from support.factories import PLAIN_TEXT
from support.openreview import CHAIRS, VENUE, StandIn
from support.service import PAGES, Service, cli

from chairside.workers.jobs.fits import FitStamp

NUMBERS = range(1, 9)
PEOPLE = ("pat", "cora", "arun", "bea")


@dataclass
class Cast:
    roles: dict
    authors: dict
    assigned: dict
    conflicts: dict

    @classmethod
    def draw(cls, dice):
        def some(count):
            return {person: set(dice.sample(NUMBERS, count)) for person in PEOPLE}

        roles = {person: dice.choice(["pc", "ac"]) for person in PEOPLE}
        return cls(roles, some(1), some(5), some(dice.randint(1, 2)))

    def hidden_from(self, person):
        own = set(NUMBERS) if self.roles[person] == "pc" else self.assigned[person]
        return set(NUMBERS) - (own - self.authors[person] - self.conflicts[person])

    def roster(self, dice):
        def listed(numbers):
            spellings = ["{}", "0{}", "#{}", "Submission{}", "paper{}"]
            return " ".join(dice.choice(spellings).format(number) for number in sorted(numbers))

        return "email,role,aliases,submissions,conflicts\n" + "".join(
            f"{p}@example.org,{role},{profile(p)},{listed(self.assigned[p])},"
            f"{listed(self.conflicts[p])}\n"
            for p, role in self.roles.items()
        )


def profile(person):
    return f"~{person.capitalize()}_Example1"


def hold_reviews(conference, cast, dice):
    for number in NUMBERS:
        conference.submit(number)
        authors = [profile(person) for person in PEOPLE if number in cast.authors[person]]
        change = {"id": f"paper{number}", "content": content(authorids=[*authors, "~Other1"])}
        conference.server.edit(f"{VENUE}/-/Edit", change)
        for reviewer in range(1, dice.randint(3, 5)):
            conference.review(number, reviewer, dice.randint(1, 10))
        if dice.random() < 0.5:
            conference.respond(number, 1)


def change(conference, number, dice):
    """All that can happen to a submission. It is sent again without its authors, too."""
    server = conference.server
    conference.revise(number, 1, rating=dice.randint(1, 10), review=f"Changed. {PLAIN_TEXT}")
    conference.review(number, 9, dice.randint(1, 10))
    conference.respond(number, 2)
    decision = conference.decide(number, dice.choice(["Accept", "Reject"]))["note"]["id"]
    server.edit(
        f"{VENUE}/-/Edit", {"id": decision, "readers": dice.choice([[CHAIRS], ["everyone"]])}
    )
    again = {"id": f"paper{number}", "content": content(title="Changed", track="Changed")}
    server.edit(f"{VENUE}/-/Edit", again | {"forum": again["id"]}, replacement=True)


def deliver(service, edits, dice):
    for edit in dice.sample(edits, len(edits)):
        assert service.send(edit).status_code == 202
        if dice.random() < 0.05:
            service.work("read")
    service.work("read", "survey", "fit", "report", "post")


def all_that_is_shown(service, openreview, person):
    browser, shown = service.browser(f"{person}@example.org"), {}
    routes = [rule.rule for rule in service.app.url_map.iter_rules() if "GET" in rule.methods]
    for route in (route.removeprefix("/venues/<slug>") for route in routes if "<slug>" in route):
        for number in NUMBERS if route == "/submission" else (0,):
            response = browser.get(f"{PAGES}{route}?id=paper{number}")
            shown[route, number] = response.status_code, text_of(response)
    shown["mail"] = cli("digest", "preview", VENUE, f"{person}@example.org")
    for forum, (note,) in openreview.reports().items():
        if openreview.may_read(profile(person), note):
            shown[forum] = note["content"]
    return shown


def text_of(response):
    if not zipfile.is_zipfile(io.BytesIO(response.data)):
        # A form's token and the clock move on, and a network's last digits depend on its batch.
        varying = r'name="csrf_token" value="[^"]+"|As of [^.]+ UTC|(?<=\.\d{4})\d+'
        return re.sub(varying, "", response.text)
    archive = zipfile.ZipFile(io.BytesIO(response.data))
    # A workbook's properties hold the time at which it was saved.
    names = (name for name in archive.namelist() if not name.endswith((".xlsx", "core.xml")))
    return [re.sub(rb"(?<=\.\d{4})\d+", b"", archive.read(name)) for name in names]


@contextmanager
def installation(home, cast, monkeypatch):
    with StandIn() as openreview, monkeypatch.context() as patch:
        for name, value in (openreview.variables | {"CHAIRSIDE_HOME": str(home)}).items():
            patch.setenv(name, value)
        conference = Conference(openreview)
        program_chairs = [profile(person) for person in PEOPLE if cast.roles[person] == "pc"]
        openreview.groups[CHAIRS]["members"][1:] = program_chairs
        with Service() as service:
            cli("venue", "connect", VENUE)
            service.settle()
            cli("posting", "on", VENUE)
            yield service, conference


@pytest.mark.parametrize("seed", range(5))
def test_changing_what_a_chair_may_not_see_changes_nothing_for_them(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "one key, so that links agree")
    dice = random.Random(seed)
    cast, person = Cast.draw(dice), dice.choice(PEOPLE)
    hidden, worlds = cast.hidden_from(person), []
    for is_changed in (False, True):
        with installation(tmp_path / str(is_changed), cast, monkeypatch) as (service, conference):
            server = conference.server
            service.load_roster(cast.roster(dice))
            hold_reviews(conference, cast, random.Random(seed))
            deliver(service, server.edits[:], dice)
            with monkeypatch.context() as patch:
                patch.setattr(FitStamp, "is_outgrown", lambda *arguments: False)
                known = len(server.edits)
                for number in sorted(hidden) if is_changed else ():
                    change(conference, number, dice)
                deliver(service, server.edits[known:], dice)
            titles = {report.dossier.submission.title for report in service.reports().values()}
            assert ("Changed" in titles) == is_changed
            worlds.append(all_that_is_shown(service, server, person))
    assert worlds[0] == worlds[1]
    seen = {number for number in NUMBERS if worlds[0]["/submission", number][0] == 200}
    assert seen == set(NUMBERS) - hidden
