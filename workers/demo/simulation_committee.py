"""Gives a simulated venue its people and deadlines, and winds it back to the meta-review phase."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean

from ...core.config import DEFAULT_ACCEPT_RATE
from .simulation import Note, make_note, moment_of, write_simulated_venue
from .simulation_writer import Writer

_DEADLINES = {"reviews": 29, "rebuttal": 42, "discussion": 47, "meta_reviews": 54, "decisions": 61}
_TODAY = 56
_STACK = 14
_AREA_CHAIRS_A_SENIOR = 5
# Every so many area chairs, one has gone quiet.
_QUIET_EVERY = 14
_META_REVIEW_WRITTEN = 0.94
# How often each is planted.
_REVIEW_OWED = 0.1
_EMERGENCY = 0.15
_DELAY = 0.15
_META_REVIEW_AT_ODDS = 0.04
_META_REVIEW_THIN = 0.03
_GRADED = 0.5
# These are too rare to leave to chance, so each has its submission.
_FAULTS = {23: "declined", 58: "residue"}
_CONFIG = """\
# The simulated venue's choices. Names and scorecards are off unless a venue turns them on.
places = {places}
show_names = true
scorecards = true
"""


@dataclass(frozen=True, slots=True)
class SimulatedCycle:
    notes: Path
    """As they stand two days after the meta-reviews were due."""
    before: Path
    decided: Path
    """The same venue after its decisions."""
    config: Path

    @classmethod
    def within(cls, folder: Path) -> "SimulatedCycle":
        names = "notes.jsonl", "before.jsonl", "decided.jsonl", "venue.toml"
        return cls(*(folder / name for name in names))


def write_simulated_cycle(folder: Path, submissions: int, seed: int = 0) -> SimulatedCycle:
    files, random = SimulatedCycle.within(folder), Random(seed)
    forums: dict[str, list[Note]] = defaultdict(list)
    for line in write_simulated_venue(folder, submissions, seed)[0].read_text("utf-8").splitlines():
        note = json.loads(line)
        forums[note["forum"]].append(note)
    pool = sorted(
        {n["reviewer_id"] for notes in forums.values() for n in notes if "reviewer_id" in n}
    )
    area_chairs = max(round(submissions / _STACK), 2)
    notes = [
        note
        for place, forum in enumerate(forums.values())
        for note in _SimulatedCommittee(forum, place % area_chairs + 1, pool, random).notes()
    ]
    _write(files.decided, notes)
    _write(files.notes, (note for note in notes if note["tcdate"] <= moment_of(_TODAY)))
    places = max(round(DEFAULT_ACCEPT_RATE * submissions), 1)
    files.config.write_text(_CONFIG.format(places=places), encoding="utf-8")
    return files


def _write(path: Path, notes: Iterable[Note]) -> None:
    path.write_text("".join(f"{json.dumps(note)}\n" for note in notes), encoding="utf-8")


class _SimulatedCommittee:
    def __init__(self, notes: list[Note], area_chair: int, pool: list[str], random: Random) -> None:
        self._submission, *self._replies = notes
        self._reviews = [note for note in notes if "reviewer_id" in note]
        self._area_chair, self._random, self._writer = area_chair, random, Writer(random)
        self._is_quiet = area_chair % _QUIET_EVERY == 2
        self._reviewers = [review["reviewer_id"] for review in self._reviews]
        others = [one for one in pool[::4] if one not in self._reviewers]
        self._owes = bool(others) and (len(self._reviews) < 3 or random.random() < _REVIEW_OWED)
        if self._owes:
            self._reviewers.append(random.choice(others))

    def notes(self) -> Iterator[Note]:
        if fault := _FAULTS.get(self._submission["number"]):
            self._reviews[0]["content"]["questions"] = {"value": self._writer.say(fault)}
        yield self._submission | self._people()
        yield from self._replies
        if self._owes:
            yield from self._excuse(f"Reviewer_{len(self._reviewers)}")
        if not any("Withdrawal" in note["invitations"][0] for note in self._replies):
            yield from self._area_chairs_notes()

    def _people(self) -> Note:
        senior = (self._area_chair - 1) // _AREA_CHAIRS_A_SENIOR + 1
        chairs = [
            {
                "id": (email := f"{initials}{number}@example.org"),
                "email": email,
                "name": f"{role} {number}",
            }
            for initials, role, number in (
                ("ac", "Area Chair", self._area_chair),
                ("sac", "Senior Area Chair", senior),
            )
        ]
        assignments = [
            {
                "reviewer_id": reviewer,
                "signature": f"Reviewer {place}",
                "name": f"Simulated Reviewer {reviewer.rpartition('-')[2]}",
                "email": f"{reviewer}@example.org",
                "known_to": "area_chairs",
            }
            for place, reviewer in enumerate(self._reviewers, start=1)
        ]
        return {
            "area_chairs": [chair["id"] for chair in chairs],
            "senior_area_chairs": [chairs[1]["id"]],
            "chairs": chairs,
            "assignments": assignments,
            "deadlines": {stage: moment_of(day + 0.5) for stage, day in _DEADLINES.items()},
        }

    def _excuse(self, signer: str) -> Iterator[Note]:
        draw = self._random.random()
        if draw < _EMERGENCY:
            yield self._note("e", "Emergency_Declaration", signer, 28, {"declaration": "Other"})
        elif draw < _EMERGENCY + _DELAY:
            yield self._note("l", "Delay_Notification", signer, 28, {"notification": "Soon."})

    def _area_chairs_notes(self) -> Iterator[Note]:
        random, signer = self._random, "Area_Chair_1"
        if not self._is_quiet:
            call = {"comment": self._writer.say("call_to_discuss")}
            yield self._note("c", "Official_Comment", signer, random.uniform(42, 44), call)
        is_in = not self._is_quiet and random.random() < _META_REVIEW_WRITTEN
        day = _TODAY - min(random.expovariate(1 / 4), 9) if is_in else random.uniform(57, 59)
        yield self._note("m", "Meta_Review", signer, day, self._meta_review())
        for place, review in enumerate(self._reviews, start=1):
            if random.random() < _GRADED:
                is_terse = len(review["content"].keys() & {"strengths", "weaknesses"}) == 0
                quality = 0 if is_terse else random.choices((1, 2), (3, 1))[0]
                grade = self._note(f"g{place}", "Rating", signer, day, {"review_quality": quality})
                invitation = grade["invitations"][0].replace("/-/", f"/Official_Review{place}/-/")
                yield grade | {"invitations": [invitation], "replyto": review["id"]}

    def _meta_review(self) -> Note:
        random, writer = self._random, self._writer
        mean = fmean(review["content"]["rating"]["value"] for review in self._reviews)
        accepts = (mean > random.gauss(6.0, 0.2)) != (random.random() < _META_REVIEW_AT_ODDS)
        verdict = writer.say("meta_accept" if accepts else "meta_reject")
        text = f"{writer.say('opening')} {writer.say('meta_account', 4)} {verdict}"
        return {
            "recommendation": "Accept (Poster)" if accepts else "Reject",
            "metareview": "See the reviews." if random.random() < _META_REVIEW_THIN else text,
        }

    def _note(self, suffix: str, kind: str, signer: str, day: float, content: Note) -> Note:
        return make_note(self._submission["number"], suffix, kind, signer, day, content)
