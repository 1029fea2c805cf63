"""A full review cycle as OpenReview API v2 notes, with the faults that chairs look for.

A rating is the paper's quality plus the reviewer's leniency plus noise. After the rebuttal,
reviewers move towards their peers and with the effort of the response.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from .simulation_writer import SimulatedReview, Writer

Note = dict[str, Any]

VENUE = "Simulated.example/2030/Conference"
_START = 1_893_456_000_000  # 1 January 2030, in milliseconds
_DAY = 86_400_000
_AREAS = ("Theory", "Applications", "Systems")
_REVIEWS_PER_REVIEWER = 8
_PEER_PULL = 0.25
_ACCEPTED_MEAN = 6.0
# How often each fault is planted.
_MISTYPED_RATING = 0.015
_TERSE_REVIEW = 0.015
_ODD_DECISION = 0.03
# A policy violation is too rare to leave to chance, so it has its submission.
_WITH_AN_POLICY_VIOLATION = 167
_POLICY_VIOLATION = "The linked repository reveals the authors' names, which violates anonymity."


@dataclass(frozen=True, slots=True)
class _SimulatedReviewer:
    number: int
    reviewer: int
    rating: int
    confidence: int
    draft: SimulatedReview
    day: float


def write_simulated_venue(folder: Path, submissions: int, seed: int = 0) -> tuple[Path, Path]:
    """Writes the final notes and the reviews before the rebuttal, and returns both paths."""
    paths = folder / "notes.jsonl", folder / "before.jsonl"
    random = Random(seed)
    pool = max(4 * submissions // _REVIEWS_PER_REVIEWER, 5)
    leniency = [random.gauss(0, 0.7) for _ in range(pool)]
    with paths[0].open("w", encoding="utf-8") as final, paths[1].open("w", encoding="utf-8") as old:
        for number in range(1, submissions + 1):
            forum = _SimulatedForum(number, random, leniency)
            old.writelines(f"{json.dumps(note)}\n" for note in forum.first_reviews())
            final.writelines(f"{json.dumps(note)}\n" for note in forum.whole_cycle())
    return paths


def moment_of(day: float) -> int:
    """In milliseconds, from the days since submission."""
    return _START + int(day * _DAY)


def make_note(number: int, suffix: str, kind: str, signer: str, day: float, content: Note) -> Note:
    """A reply to the submission of this number."""
    forum, group = _forum_id(number), f"{VENUE}/Submission{number}"
    return {
        "id": forum + suffix,
        "forum": forum,
        "replyto": forum,
        "domain": VENUE,
        "invitations": [f"{group}/-/{kind}"],
        "signatures": [f"{VENUE if signer == 'Program_Chairs' else group}/{signer}"],
        "tcdate": moment_of(day),
        "tmdate": moment_of(day),
        "content": {name: {"value": value} for name, value in content.items()},
    }


def _forum_id(number: int) -> str:
    return f"sim{number:05}"


def _on_scale(opinion: float, best: int = 10) -> int:
    return min(max(round(opinion), 1), best)


class _SimulatedForum:
    def __init__(self, number: int, random: Random, leniency: list[float]) -> None:
        self._number, self._random, self._writer = number, random, Writer(random)
        self._id = _forum_id(number)
        quality = random.gauss(5.1, 1.2)
        size = random.choices((2, 3, 4), (3, 42, 55))[0]
        self._opinions = [
            self._opinion(place, reviewer, quality + leniency[reviewer])
            for place, reviewer in enumerate(random.sample(range(len(leniency)), size), start=1)
        ]
        if number == _WITH_AN_POLICY_VIOLATION:
            self._opinions[-1].draft.sections["questions"] = _POLICY_VIOLATION

    def first_reviews(self) -> Iterator[Note]:
        return (self._review(opinion, opinion.rating) for opinion in self._opinions)

    def whole_cycle(self) -> Iterator[Note]:
        random, writer = self._random, self._writer
        yield self._submission()
        has_hope = fmean(opinion.rating for opinion in self._opinions) > random.gauss(3.6, 0.7)
        if has_hope and random.random() < 0.25:
            yield self._comment("all", self._id, "Authors", 40, writer.say("general_response"))
        ratings = []
        for opinion in self._opinions:
            effort = random.uniform(0.3, 1.1)
            ratings.append(self._second_thought(opinion, effort) if has_hope else opinion.rating)
            yield self._review(opinion, ratings[-1])
            if has_hope:
                yield from self._exchange(opinion, effort, ratings[-1])
        if not has_hope and random.random() < 0.2:
            yield self._note("w", "Withdrawal", "Authors", 41, {"withdrawal_confirmation": "Yes"})
            return
        is_accepted = (fmean(ratings) > random.gauss(_ACCEPTED_MEAN, 0.2)) != (
            random.random() < _ODD_DECISION
        )
        decision = {"decision": "Accept (Poster)" if is_accepted else "Reject"}
        yield self._note("d", "Decision", "Program_Chairs", 60, decision)

    def _opinion(self, number: int, reviewer: int, expected: float) -> _SimulatedReviewer:
        random = self._random
        opinion = random.gauss(expected, 0.95)
        draft = self._writer.review(warmth=(opinion - 1) / 9)
        if random.random() < _TERSE_REVIEW:
            draft = SimulatedReview({"summary": self._writer.say("terse")}, [])
        if random.random() < _MISTYPED_RATING:
            opinion += 5 if opinion < 5.5 else -5
        confidence = random.choices((1, 2, 3, 4, 5), (1, 6, 35, 45, 13))[0]
        day = 30 - min(random.expovariate(1 / 4), 20)
        return _SimulatedReviewer(number, reviewer, _on_scale(opinion), confidence, draft, day)

    def _second_thought(self, own: _SimulatedReviewer, effort: float) -> int:
        peers = fmean(opinion.rating for opinion in self._opinions if opinion is not own)
        pull = _PEER_PULL * (peers - own.rating) + 0.6 * (effort - 0.45)
        return _on_scale(self._random.gauss(own.rating + pull, 0.2))

    def _exchange(self, opinion: _SimulatedReviewer, effort: float, rating: int) -> Iterator[Note]:
        number, change = opinion.number, rating - opinion.rating
        response = self._writer.response(opinion.draft, effort)
        yield self._comment(f"a{number}", f"{self._id}r{number}", "Authors", 40, response)
        if self._random.random() < (0.85 if change else 0.3):
            mood = "persuaded" if change > 0 else "dissuaded" if change else "unmoved"
            parent, text = f"{self._id}a{number}", self._writer.say(mood)
            yield self._comment(f"f{number}", parent, f"Reviewer_{number}", 44, text)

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

    def _review(self, opinion: _SimulatedReviewer, rating: int) -> Note:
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
            note["tmdate"] = moment_of(44)
        return note | {"reviewer_id": f"simulated-{opinion.reviewer}"}

    def _comment(self, suffix: str, parent: str, signer: str, day: float, text: str) -> Note:
        note = self._note(suffix, "Official_Comment", signer, day, {"comment": text})
        return note | {"replyto": parent}

    def _note(self, suffix: str, kind: str, signer: str, day: float, content: Note) -> Note:
        return make_note(self._number, suffix, kind, signer, day, content)
