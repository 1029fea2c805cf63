"""Simulates a review cycle as OpenReview notes: reviews, responses, people and deadlines.

A rating is the paper's quality plus the reviewer's leniency plus noise. After the rebuttal,
reviewers move towards their peers and with the effort of the response.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

from ...core.config import DEFAULT_ACCEPT_RATE
from .examples import SHOWCASE, example_meta_review, has_example, plant_examples, planted_phrases
from .notes import (
    REPLY_DAY,
    RESPONSE_DAY,
    Note,
    SimulatedReview,
    Writer,
    forum_id,
    make_note,
    moment_of,
    write_notes,
)
from .notes import VENUE as VENUE

_AREAS = ("Theory", "Applications", "Systems")
_REVIEWS_PER_REVIEWER = 8
_PEER_PULL = 0.25
_ACCEPTED_MEAN = 6.0
# How often each fault is planted.
_MISTYPED_RATING = 0.015
_TERSE_REVIEW = 0.015
_ODD_DECISION = 0.03


@dataclass(frozen=True, slots=True)
class _Opinion:
    """What one reviewer first makes of a submission. `number` is their place on its panel."""

    number: int
    reviewer: int
    rating: int
    confidence: int
    draft: SimulatedReview
    day: float


def write_simulated_venue(folder: Path, submissions: int, seed: int = 0) -> tuple[Path, Path]:
    """Write the final notes and the reviews before the rebuttal, and return both paths."""
    paths = folder / "notes.jsonl", folder / "before.jsonl"
    with paths[0].open("w", encoding="utf-8") as final, paths[1].open("w", encoding="utf-8") as old:
        for forum in _forums(submissions, seed, with_examples=False):
            old.writelines(f"{json.dumps(note)}\n" for note in forum.first_reviews())
            final.writelines(f"{json.dumps(note)}\n" for note in forum.whole_cycle())
    return paths


def _forums(submissions: int, seed: int, with_examples: bool) -> Iterator["_SimulatedForum"]:
    random = Random(seed)
    pool = max(4 * submissions // _REVIEWS_PER_REVIEWER, 5)
    leniency = [random.gauss(0, 0.7) for _ in range(pool)]
    for number in range(1, submissions + 1):
        yield _SimulatedForum(number, random, leniency, with_examples and has_example(number))


def _on_scale(opinion: float, best: int = 10) -> int:
    return min(max(round(opinion), 1), best)


class _SimulatedForum:
    """Makes one submission's notes. An example has three reviews, and is never withdrawn."""

    def __init__(
        self, number: int, random: Random, leniency: list[float], is_example: bool
    ) -> None:
        self._number, self._random, self._writer = number, random, Writer(random)
        self._id, self._is_example = forum_id(number), is_example
        self._note = partial(make_note, number)
        quality = random.gauss(5.1, 1.2)
        size = 3 if is_example else random.choices((2, 3, 4), (3, 42, 55))[0]
        self._opinions = [
            self._opinion(place, reviewer, quality + leniency[reviewer])
            for place, reviewer in enumerate(random.sample(range(len(leniency)), size), start=1)
        ]

    def first_reviews(self) -> Iterator[Note]:
        return (self._review(opinion, opinion.rating) for opinion in self._opinions)

    def whole_cycle(self) -> Iterator[Note]:
        random, writer = self._random, self._writer
        yield self._submission()
        has_hope = fmean(opinion.rating for opinion in self._opinions) > random.gauss(3.6, 0.7)
        if has_hope and random.random() < 0.25:
            yield self._comment(
                "all", self._id, "Authors", RESPONSE_DAY, writer.say("general_response")
            )
        ratings = []
        for opinion in self._opinions:
            effort = random.uniform(0.3, 1.1)
            ratings.append(
                self._rating_after_rebuttal(opinion, effort) if has_hope else opinion.rating
            )
            yield self._review(opinion, ratings[-1])
            if has_hope:
                yield from self._exchange(opinion, effort, ratings[-1])
        if not has_hope and random.random() < 0.2 and not self._is_example:
            yield self._note("w", "Withdrawal", "Authors", 41, {"withdrawal_confirmation": "Yes"})
            return
        is_accepted = (fmean(ratings) > random.gauss(_ACCEPTED_MEAN, 0.2)) != (
            random.random() < _ODD_DECISION
        )
        decision = {"decision": "Accept (Poster)" if is_accepted else "Reject"}
        yield self._note("d", "Decision", "Program_Chairs", 60, decision)

    def _opinion(self, number: int, reviewer: int, expected: float) -> _Opinion:
        random = self._random
        opinion = random.gauss(expected, 0.95)
        draft = self._writer.review(warmth=(opinion - 1) / 9)
        if random.random() < _TERSE_REVIEW:
            draft = SimulatedReview({"summary": self._writer.say("terse")}, [])
        if random.random() < _MISTYPED_RATING:
            opinion += 5 if opinion < 5.5 else -5
        confidence = random.choices((1, 2, 3, 4, 5), (1, 6, 35, 45, 13))[0]
        day = 30 - min(random.expovariate(1 / 4), 20)
        return _Opinion(number, reviewer, _on_scale(opinion), confidence, draft, day)

    def _rating_after_rebuttal(self, own: _Opinion, effort: float) -> int:
        peers = fmean(opinion.rating for opinion in self._opinions if opinion is not own)
        pull = _PEER_PULL * (peers - own.rating) + 0.6 * (effort - 0.45)
        return _on_scale(self._random.gauss(own.rating + pull, 0.2))

    def _exchange(self, opinion: _Opinion, effort: float, rating: int) -> Iterator[Note]:
        number, change = opinion.number, rating - opinion.rating
        response = self._writer.response(opinion.draft, effort)
        yield self._comment(f"a{number}", f"{self._id}r{number}", "Authors", RESPONSE_DAY, response)
        if self._random.random() < (0.85 if change else 0.3):
            mood = "persuaded" if change > 0 else "dissuaded" if change else "unmoved"
            parent, text = f"{self._id}a{number}", self._writer.say(mood)
            yield self._comment(f"f{number}", parent, f"Reviewer_{number}", REPLY_DAY, text)

    def _submission(self) -> Note:
        content = {
            "title": self._writer.title(),
            "abstract": self._writer.say("abstract"),
            "track": self._random.choice(_AREAS),
        }
        return self._note("", "Submission", "Authors", 0, content) | {
            "invitations": [f"{VENUE}/-/Submission"],
            "number": self._number,
            "replyto": None,
        }

    def _review(self, opinion: _Opinion, rating: int) -> Note:
        # Aspects follow the first rating, and must come out the same in both exports.
        noise = Random(f"{self._id}/{opinion.number}")
        content = opinion.draft.sections | {
            "rating": rating,
            "confidence": opinion.confidence,
            "soundness": _on_scale(noise.gauss(0.8 + opinion.rating / 3, 0.5), best=4),
            "presentation": _on_scale(noise.gauss(1.6 + opinion.rating / 5, 0.6), best=4),
        }
        signer = f"Reviewer_{opinion.number}"
        note = self._note(f"r{opinion.number}", "Official_Review", signer, opinion.day, content)
        if rating != opinion.rating:
            note["tmdate"] = moment_of(REPLY_DAY)
        return note | {"reviewer_id": f"simulated-{opinion.reviewer}"}

    def _comment(self, suffix: str, parent: str, signer: str, day: float, text: str) -> Note:
        return self._note(suffix, "Official_Comment", signer, day, {"comment": text}, parent)


_DEADLINES = {"reviews": 29, "rebuttal": 42, "discussion": 47, "meta_reviews": 54, "decisions": 61}
_TODAY = 56
_SUBMISSIONS_AN_AREA_CHAIR = 14
_AREA_CHAIRS_A_SENIOR = 5
# Every so many area chairs, one has gone quiet.
_QUIET_EVERY = 14
_META_REVIEW_WRITTEN = 0.94
# How often each is planted.
_REVIEW_OWED = 0.1
_EMERGENCY = 0.15
_DELAY = 0.15
_META_REVIEW_AT_ODDS = 0.04
_GRADED = 0.5
_CONFIG = """\
# The simulated venue's choices. Names and scorecards are off unless a venue turns them on.
places = {places}
show_names = true
scorecards = true
"""


@dataclass(frozen=True, slots=True)
class SimulatedCycle:
    """The files of a simulated venue in mid-cycle."""

    notes: Path
    """As they stand two days after the meta-reviews were due."""
    before: Path
    decided: Path
    """The same venue after its decisions."""
    config: Path
    phrases: Path

    @classmethod
    def within(cls, folder: Path) -> "SimulatedCycle":
        names = "notes.jsonl", "before.jsonl", "decided.jsonl", "venue.toml", "phrases.csv"
        return cls(*(folder / name for name in names))


def write_simulated_cycle(
    folder: Path, submissions: int, seed: int = 0, today: datetime | None = None
) -> SimulatedCycle:
    """Write a venue with its committee and the examples. `today` moves the cycle to that date."""
    forums: list[list[Note]] = []
    earlier: list[Note] = []
    for number, forum in enumerate(_forums(submissions, seed, with_examples=True), start=1):
        first = {note["id"]: note for note in forum.first_reviews()}
        final = {note["id"]: note for note in forum.whole_cycle()}
        plant_examples(number, final, first)
        forums.append(list(final.values()))
        earlier += first.values()
    pool = sorted({review["reviewer_id"] for review in earlier})
    area_chairs, random = max(round(submissions / _SUBMISSIONS_AN_AREA_CHAIR), 2), Random(seed)
    notes = [
        note
        for place, thread in enumerate(forums)
        for note in _SimulatedCommittee(thread, place % area_chairs + 1, pool, random).notes()
    ]
    files, now = SimulatedCycle.within(folder), moment_of(_TODAY)
    shift = round(today.timestamp() * 1000) - now if today else 0
    write_notes(files.before, earlier, shift)
    write_notes(files.decided, notes, shift)
    write_notes(files.notes, (note for note in notes if note["tcdate"] <= now), shift)
    places = max(round(DEFAULT_ACCEPT_RATE * submissions), 1)
    files.config.write_text(_CONFIG.format(places=places), encoding="utf-8")
    rows = [("submission_id", "phrase"), *planted_phrases(submissions).items()]
    files.phrases.write_text("".join(f"{id},{phrase}\n" for id, phrase in rows), encoding="utf-8")
    return files


class _SimulatedCommittee:
    """Adds people, deadlines and the area chair's work to one forum."""

    def __init__(self, notes: list[Note], area_chair: int, pool: list[str], random: Random) -> None:
        self._submission, *self._replies = notes
        self._reviews = [note for note in notes if "reviewer_id" in note]
        self._area_chair, self._random = area_chair, random
        self._number = self._submission["number"]
        self._note = partial(make_note, self._number)
        self._writer = Writer(random, self._submission["content"]["title"]["value"])
        self._is_quiet = area_chair % _QUIET_EVERY == 2
        self._reviewers = [review["reviewer_id"] for review in self._reviews]
        others = [one for one in pool[::4] if one not in self._reviewers]
        is_short = len(self._reviews) < 3 or random.random() < _REVIEW_OWED
        self._owes = bool(others) and is_short and self._number != SHOWCASE
        if self._owes:
            self._reviewers.append(random.choice(others))

    def notes(self) -> Iterator[Note]:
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
        example = example_meta_review(self._number, self._reviews[0])
        is_in = bool(example) or (is_in and self._number != SHOWCASE)
        day = _TODAY - min(random.expovariate(1 / 4), 9) if is_in else random.uniform(57, 59)
        yield self._note("m", "Meta_Review", signer, day, self._meta_review() | example)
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
            "metareview": text,
        }
