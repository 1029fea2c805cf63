"""Writes the simulated venue's notes: their texts, their dates and their shape on OpenReview."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

Note = dict[str, Any]

VENUE = "Simulated.example/2030/Conference"
# Days count from the submission deadline, which is 1 January 2030.
_START = 1_893_456_000_000
_DAY = 86_400_000
RESPONSE_DAY = 40
REPLY_DAY = 44


def moment_of(day: float) -> int:
    """Return a day of the cycle in epoch milliseconds."""
    return _START + int(day * _DAY)


def forum_id(number: int) -> str:
    return f"sim{number:05}"


def as_content(answers: Mapping[str, object]) -> Note:
    return {name: {"value": value} for name, value in answers.items()}


def make_note(
    number: int, suffix: str, kind: str, signer: str, day: float, answers: Note, parent: str = ""
) -> Note:
    """Make a reply to the submission of this number, or to the note `parent` in its forum."""
    forum, group = forum_id(number), f"{VENUE}/Submission{number}"
    return {
        "id": forum + suffix,
        "forum": forum,
        "replyto": parent or forum,
        "domain": VENUE,
        "invitations": [f"{group}/-/{kind}"],
        "signatures": [f"{VENUE if signer == 'Program_Chairs' else group}/{signer}"],
        "tcdate": moment_of(day),
        "tmdate": moment_of(day),
        "content": as_content(answers),
    }


def write_notes(path: Path, notes: Iterable[Note], shift: int = 0) -> None:
    """Write the notes as JSON Lines, with all their dates moved by `shift` milliseconds."""
    with path.open("w", encoding="utf-8") as file:
        for note in notes:
            moved: Note = {key: note[key] + shift for key in ("tcdate", "tmdate")}
            if "deadlines" in note:
                moved["deadlines"] = {key: due + shift for key, due in note["deadlines"].items()}
            file.write(f"{json.dumps(note | moved)}\n")


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True, slots=True)
class SimulatedReview:
    sections: dict[str, str]
    answers: list[str]
    """What the authors could say to each point raised."""


class Writer:
    """Writes about one paper: the one with this title, or else a new one."""

    def __init__(self, random: Random, title: str = "") -> None:
        self._random = random
        self._slots = {name: random.choice(words) for name, words in _phrases()["slots"].items()}
        for name in ("method", "task"):
            named = (word for word in _phrases()["slots"][name] if word in title.lower())
            self._slots[name] = next(named, self._slots[name])

    def title(self) -> str:
        method, task = self._slots["method"].title(), self._slots["task"].title()
        return f"{self._slots['adjective']} {method} for {task}"

    def say(self, kind: str, count: int = 1) -> str:
        """Pick `count` different sentences of this kind."""
        return " ".join(map(self._fill, self._random.sample(_phrases()["texts"][kind], count)))

    def review(self, warmth: float) -> SimulatedReview:
        """Write a review. `warmth` runs from 0 (damning) to 1 (glowing)."""
        random = self._random
        warm = sum(random.random() < 2 * warmth - 0.6 for _ in range(4))
        points = random.sample(_phrases()["points"], random.randint(3, 4) + (warmth < 0.4))
        questions = random.sample(_phrases()["questions"], random.randint(1, 2))
        criticism = [
            point["harsh" if random.random() < 1.5 - 2 * warmth else "gentle"] for point in points
        ]
        tone = random.gauss(warmth, 0.08)
        verdict = "warm" if tone > 0.62 else "cold" if tone < 0.36 else "mild"
        praise = self.say("warm_praise", warm), self.say("faint_praise", 2 - warm // 2)
        sections = {
            "summary": f"{self.say('opening')} {self.say('description', 3)}",
            "strengths": " ".join(praise),
            "weaknesses": "".join(f"- {self._fill(text)}\n" for text in criticism)
            + f"\n{self.say(f'{verdict}_verdict')}",
            "questions": " ".join(self._fill(question["text"]) for question in questions),
        }
        answers = [self._fill(item["answer"]) for item in points + questions]
        return SimulatedReview({name: text.strip() for name, text in sections.items()}, answers)

    def response(self, draft: SimulatedReview, effort: float) -> str:
        """Write a response that answers about the share `effort` of the points."""
        given = [answer for answer in draft.answers if self._random.random() < effort]
        closing = [self.say("evasion")] if len(given) < len(draft.answers) else []
        return "\n\n".join([self.say("thanks"), *given, *closing])

    def _fill(self, template: str) -> str:
        varying = {key: self._random.choice(_phrases()["slots"][key]) for key in ("place", "gain")}
        return template.format_map(self._slots | varying)
