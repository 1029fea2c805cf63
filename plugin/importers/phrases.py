"""Reads the table of phrases that a venue's organisers hid in its PDFs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...core.audit import EVERY_SUBMISSION, Phrases
from ...core.errors import InputError, Problem
from ...core.records import Submission
from .files.cells import read_id
from .files.tables import tables_at
from .papers import SubmissionIndex

_CURE = "Give a table with the columns submission_id (empty for all) and phrase."
_ID_KEYS = ("submissionid", "paperid", "forum", "submission", "paper", "id", "number")
_PHRASE_KEYS = ("phrase", "phrases")
# A shorter phrase would turn up by chance.
_FEWEST_LETTERS, _LONGEST_PHRASE = 4, 300
# Each of these is looked for in every review.
_MOST_FOR_ALL = 1000


@dataclass(frozen=True, slots=True)
class PhraseTable:
    phrases: Phrases
    problems: list[Problem]

    @property
    def count(self) -> int:
        return sum(map(len, self.phrases.values()))


def read_phrases(path: Path, submissions: Iterable[Submission]) -> PhraseTable:
    """Read the table. A row names its submission by id or number, and is skipped if none fits."""
    index = SubmissionIndex(submissions)
    phrases: dict[str, set[str]] = defaultdict(set)
    problems = []
    for table in tables_at(path, _PHRASE_KEYS, _CURE):
        # Without this, phrases for single submissions could be taken for phrases for all.
        if not table.has(*_ID_KEYS) and sum(map(bool, table.header)) > 1:
            raise table.error("it has no column 'submission_id'", _CURE)
        table.refuse_doubles(*_ID_KEYS, *_PHRASE_KEYS)
        for line in table.all_lines():
            name, phrase = read_id(line.get(*_ID_KEYS)), " ".join(line.get(*_PHRASE_KEYS).split())
            named = index.find(name)
            if not phrase or (name and not named):
                cause = "there is no such submission" if phrase else "it has no phrase"
                problems.append(line.problem(f"skipped: {cause}"))
                continue
            if sum(map(str.isalnum, phrase)) < _FEWEST_LETTERS or len(phrase) > _LONGEST_PHRASE:
                cure = f"A phrase has {_FEWEST_LETTERS} to {_LONGEST_PHRASE} letters."
                raise line.error("the phrase is too short or too long", cure)
            for id in named or [EVERY_SUBMISSION]:
                phrases[id].add(phrase)
    if problems and not phrases:
        cure = "Give each phrase with its submission's id or number, or with an empty cell for all."
        raise InputError(path, "none of its rows can be used", cure)
    if len(phrases.get(EVERY_SUBMISSION, ())) > _MOST_FOR_ALL:
        cause = f"it is past the limit of {_MOST_FOR_ALL:,} phrases for all submissions"
        raise InputError(path, cause, "Give each phrase the id of the submission that has it.")
    return PhraseTable(dict(phrases), problems)
