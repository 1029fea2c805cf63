"""The access rule as a property: a submission that a chair may not see leaves no trace for them.

Each seed makes a random venue and roster. The venue then goes to two installations, in different
orders, and in the second all submissions that one chair may not see are different. Both get the
same venue-wide figures, made before those submissions change. The figures themselves are the
subject of `test_conflicts_property.py`.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import pytest
from support.conference import AAAI, USUAL, Conference, content
from support.factories import PLAIN_TEXT
from support.openreview import CHAIRS, VENUE, StandIn
from support.service import PAGES, Service, cli, submit
from support.snapshots import all_that_is_shown, differences

from chairside.core.records import Audience
from chairside.plugin.service.notes_and_questions import PrivateNote
from chairside.plugin.service.venue_state import FitInputs

pytestmark = pytest.mark.slow

NUMBERS = range(1, 11)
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

        roles = {person: dice.choice(["pc", "sac", "ac"]) for person in PEOPLE}
        return cls(roles, some(1), some(4), some(dice.randint(1, 2)))

    def hidden_from(self, person):
        own = set(NUMBERS) if self.roles[person] == "pc" else self.assigned[person]
        return set(NUMBERS) - (own - self.authors[person] - self.conflicts[person])

    def roster(self, dice):
        def listed(numbers):
            spellings = ["{}", "0{}", "#{}", "Submission{}", "paper{}"]
            return " ".join(dice.choice(spellings).format(number) for number in sorted(numbers))

        return (
            "email,role,aliases,submissions,conflicts\neve@example.org,pc,~Eve_Example1,,\n"
            + "".join(
                f"{p}@example.org,{role},{profile(p)},{listed(self.assigned[p])},"
                f"{listed(self.conflicts[p])}\n"
                for p, role in self.roles.items()
            )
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
    seniors = f"{VENUE}/Submission{number}/{conference.roles.seniors}"
    readers = dice.choice([[CHAIRS], [CHAIRS, seniors], ["everyone"]])
    server.edit(f"{VENUE}/-/Edit", {"id": decision, "readers": readers})
    again = {"id": f"paper{number}", "content": content(title="Changed", track="Changed")}
    server.edit(f"{VENUE}/-/Edit", again | {"forum": again["id"]}, replacement=True)


def deliver(service, edits, dice):
    for edit in dice.sample(edits, len(edits)):
        assert service.send(edit).status_code == 202
        if dice.random() < 0.05:
            service.work("read")
    service.work("read", "survey", "fit", "report", "post")


def add_notes_and_questions(service, numbers, text):
    """Eve, a program chair without conflicts, writes a note and asks a question on each."""
    eve = service.browser("eve@example.org")
    for number, audience in product(numbers, Audience):
        note = {"audience": audience, "text": text, "seen": PrivateNote().version}
        assert submit(eve, f"{PAGES}/note?id=paper{number}", **note).status_code == 303
        submit(eve, f"{PAGES}/ask?id=paper{number}", audience=audience, text=text)


def all_with_forum_notes(service, openreview, person):
    shown = all_that_is_shown(service, person, [f"paper{number}" for number in NUMBERS])
    for forum, (note,) in openreview.reports().items():
        if openreview.may_read(profile(person), note):
            shown[forum] = note["content"]
    return shown


@contextmanager
def installation(home, cast, roles, monkeypatch):
    with StandIn() as openreview, monkeypatch.context() as patch:
        for name, value in (openreview.variables | {"CHAIRSIDE_HOME": str(home)}).items():
            patch.setenv(name, value)
        conference = Conference(openreview, roles)
        program_chairs = [profile(person) for person in PEOPLE if cast.roles[person] == "pc"]
        openreview.groups[CHAIRS]["members"][1:] = program_chairs
        with Service() as service:
            cli("venue", "connect", VENUE)
            service.settle()
            cli("posting", "on", VENUE)
            yield service, conference


@pytest.mark.parametrize(("seed", "role"), list(enumerate(["pc", "pc", "sac", "sac", "ac", "ac"])))
def test_changing_what_a_chair_may_not_see_changes_nothing_for_them(
    seed, role, tmp_path, monkeypatch
):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "one key, so that links agree")
    dice = random.Random(seed)
    cast, person = Cast.draw(dice), dice.choice(PEOPLE)
    cast.roles[person] = role
    hidden, worlds = cast.hidden_from(person), []
    for is_changed in (False, True):
        home, roles = tmp_path / str(is_changed), AAAI if seed % 2 else USUAL
        with installation(home, cast, roles, monkeypatch) as (service, conference):
            server = conference.server
            service.load_roster(cast.roster(random.Random(seed)))
            hold_reviews(conference, cast, random.Random(seed))
            deliver(service, server.edits[:], dice)
            with monkeypatch.context() as patch:
                patch.setattr(FitInputs, "is_outgrown", lambda *arguments: False)
                known = len(server.edits)
                for number in sorted(hidden) if is_changed else ():
                    change(conference, number, dice)
                deliver(service, server.edits[known:], dice)
            add_notes_and_questions(service, hidden if is_changed else (), "Secret")
            add_notes_and_questions(service, set(NUMBERS) - hidden, "Is the proof sound?")
            titles = {report.paper.submission.title for report in service.reports().values()}
            assert ("Changed" in titles) == is_changed
            worlds.append(all_with_forum_notes(service, server, person))
    assert differences(*worlds) == []
    seen = {
        number for number in NUMBERS if worlds[0][f"{PAGES}/submission?id=paper{number}"][0] == 200
    }
    assert seen == set(NUMBERS) - hidden
