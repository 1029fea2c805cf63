"""Nothing that a chair sees changes with the ratings or the decision of one of their conflicts.

Each seed makes a venue of ten submissions that one chair sees nearly all of, and so could count.
It is run in two installations, which differ in that chair's conflicts alone. Unlike in
`test_access_property.py`, the acceptance line and all other figures are worked out in each.
The text model's fit is exempt from the rule, so the hidden reviews have no text to fit it to.
"""

import random
from dataclasses import replace

import pytest
from support.committee import Committee, chair, field, words
from support.factories import PLAIN_TEXT, comment, day, decision, review
from support.openreview import VENUE
from support.service import cli
from support.snapshots import all_that_is_shown, differences

from chairside.core.db.accounts import load_roster, save_roster
from chairside.core.records import Audience, MetaReview

pytestmark = pytest.mark.slow

NUMBERS = range(1, 11)
IDS = [f"p{number}" for number in range(1, 17)]


def submission_with_replies(service, number, dice, *, is_hidden, is_decided, conflicts):
    paper, text = f"p{number}", "" if is_hidden else PLAIN_TEXT
    chairs = service.people("arun" if number % 2 else "bea", "sam")
    yield service.paper(
        number, area_chairs=chairs, senior_area_chairs=chairs[1:], authors=conflicts, at=day(1)
    )
    for n in (1, 2, 3):
        first = review(n, dice.randint(1, 10), paper, 2, text, reviewer_id=f"r{(number + n) % 6}")
        yield first
        yield comment(f"{paper}-answer{n}", first.id, paper)
        if dice.random() < 0.3:
            yield replace(first, rating=float(dice.randint(1, 10)), at=day(9), edited=day(9))
    accepts = dice.random() < 0.5
    if is_decided:
        advice = {"recommendation": "Accept" if accepts else "Reject", "accepts": accepts}
        yield MetaReview(id=f"{paper}-meta", submission_id=paper, at=day(15), **advice)
    # A hidden submission may be the only one that is decided, or the only one that is not.
    if dice.random() < 0.7 if is_hidden else is_decided:
        readers = dice.choice([Audience.AREA_CHAIRS] * 3 + [Audience.PROGRAM_CHAIRS])
        yield decision(dice.random() < 0.5, paper, audience=readers)


def work_on(service, id, text):
    """Pat, who has no conflicts, writes a note on a submission, asks about it and owns it."""
    page = service.get("pat", f"submission?id={id}").text
    seen = field(page, "seen", after="/note?")
    forms = {
        "note": {"audience": "area_chairs", "text": text, "seen": seen},
        "ask": {"audience": "senior_area_chairs", "text": text},
        "owner": {"owner": chair("pat").id, "seen": field(page, "seen", after="/owner?")},
    }
    return [service.post("pat", f"{to}?id={id}", **form).status_code for to, form in forms.items()]


def run_venue(person, seed, world):
    dice = random.Random(seed)
    hidden, is_decided = dice.sample(NUMBERS, dice.randint(1, 2)), seed % 2 == 1
    with Committee(ratings={}) as service:
        service.configure("scorecards = true\n" + ("places = 4" if seed % 3 == 0 else ""))
        # With ten decisions that the chair can see, the line is drawn from them.
        for number in range(1, 13) if is_decided else NUMBERS:
            is_hidden = number in hidden
            own_dice = random.Random(f"{seed} {number} {world if is_hidden else ''}")
            conflicts = service.people(person) if is_hidden else ()
            facts = {"is_hidden": is_hidden, "is_decided": is_decided, "conflicts": conflicts}
            service.add(*submission_with_replies(service, number, own_dice, **facts))
        service.settle()
        cli("venue", "analyze", VENUE)
        service.settle()
        visible = min(set(NUMBERS) - set(hidden))
        assert work_on(service, f"p{visible}", "Look at the proof.") == [303] * 3
        assert work_on(service, f"p{hidden[0]}", f"Secret {world}")[0] == 303
        for_pat = words(service.get("pat", f"submission?id=p{hidden[0]}"))
        return all_that_is_shown(service, person, IDS), for_pat


@pytest.mark.parametrize(
    ("person", "seed"), [("cora", 0), ("cora", 1), ("cora", 2), ("cora", 3), ("sam", 4), ("sam", 5)]
)
def test_a_conflict_leaves_no_trace(person, seed, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "one key, so that links agree")
    shown, for_pat = {}, {}
    for world in "ab":
        monkeypatch.setenv("CHAIRSIDE_HOME", str(tmp_path / world))
        shown[world], for_pat[world] = run_venue(person, seed, world)
    assert for_pat["a"] != for_pat["b"]
    assert differences(shown["a"], shown["b"]) == []
    assert "Not ready yet" not in str(shown["a"])


def test_a_chair_with_a_new_conflict_waits_for_reports_of_their_own():
    with Committee() as service:
        service.settle()
        assert "Study number 2" in words(service.get("pat", "submission?id=p2"))
        with service.store.writing() as connection:
            conflicted = replace(chair("pat"), conflicts=("4",))
            roster = load_roster(connection, VENUE) | {conflicted.id: conflicted}
            save_roster(connection, VENUE, roster.values())
        assert "Not ready yet" in words(service.get("pat", "submission?id=p2"))
        assert "5 reports are still being made" in words(service.get("pat", ""))
        for page in ("", "chase"):
            assert "Nobody" not in words(service.get("pat", page))
        assert service.get("pat", "submissions.csv").status_code == 503
        service.add(review(4, 6, "p2", text=""))
        service.settle()
        assert "Study number 2" in words(service.get("pat", "submission?id=p2"))
