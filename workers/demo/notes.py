"""Makes the simulated venue's notes in the shape of OpenReview's API v2, and keeps its calendar."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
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
