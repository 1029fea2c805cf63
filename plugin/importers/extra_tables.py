"""Reads the tables that a chair gives beside an export: groups, reviewers, phrases and signals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...analytics.phrasing import counted
from ...analytics.studies.results import Groups
from ...core.audit import EVERY_SUBMISSION, Phrases
from ...core.errors import InputError, Problem
from ...core.records import UNDATED, Signal, Submission
from .files.cells import column_key, is_blank, read_id, read_number
from .files.tables import TableRow, tables_at
from .papers import SubmissionIndex

_IDS = ("submissionid", "paperid")
_GROUPS_CURE = (
    "Give a table with the column submission_id, and a column for each way to group them."
)
_MOST_COLUMNS = 20
_LONGEST_NAME = 200
_MOST_SHOWN = 3
# Elsewhere these mean no answer, but here they can be North America, or no funding.
_NOT_BLANK = ("NA", "None", "none")


def read_groups(path: Path, submissions: Iterable[Submission]) -> tuple[Groups, list[str]]:
    """Return each column's values by the file's own ids, and notices of what was passed over.

    Raises InputError if the file names none of the submissions.
    """
    groups, problems = _read(path)
    matched, unknown = match_groups(groups, submissions)
    if not matched:
        cure = "Use the submissions' numbers, or the ids in submissions.csv."
        raise InputError(path, "none of its submissions is in the venue", cure)
    notices = [f"In the groups, {one.place}: {one.cause}." for one in problems[:_MOST_SHOWN]]
    if unknown:
        how_many = counted(len(unknown), "id")
        examples = ", ".join(unknown[:_MOST_SHOWN]) + (" and more" if unknown[_MOST_SHOWN:] else "")
        notices.append(f"No submission was found for {how_many} in the groups: {examples}.")
    return groups, notices


def match_groups(groups: Groups, submissions: Iterable[Submission]) -> tuple[Groups, list[str]]:
    """Return the groups by these submissions' ids, and the entries that name none of them."""
    index = SubmissionIndex(submissions)
    named = {entry: index.find(entry) for values in groups.values() for entry in values}
    found = {entry: min(ids) for entry, ids in named.items() if len(ids) == 1}
    matched = {
        column: {found[entry]: value for entry, value in values.items() if entry in found}
        for column, values in groups.items()
    }
    unknown = [entry for entry in named if entry not in found]
    return {column: values for column, values in matched.items() if values}, unknown


def _read(path: Path) -> tuple[Groups, list[Problem]]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[tuple[str, str], str] = {}
    problems: list[Problem] = []
    for table in tables_at(path, _IDS, _GROUPS_CURE):
        table.refuse_doubles(*filter(None, table.columns))
        names = {
            i: _tidy(n) for i, n in enumerate(table.header) if column_key(n) not in ("", *_IDS)
        }
        for id, line in table.lines(_IDS, problems):
            for place, column in names.items():
                value = _tidy(read_id(line.cells[place]))
                if is_blank(value) and value not in _NOT_BLANK:
                    continue
                value = spellings.setdefault((column, value.casefold()), value)
                if groups[column].setdefault(id, value) != value:
                    cause = f"an earlier row gives submission {id} another {column}"
                    raise line.error(cause, "Keep one row for each submission.")
    # A column in which no two submissions are alike holds titles or names, and is not kept.
    groups = {name: own for name, own in groups.items() if len(set(own.values())) < len(own)}
    if not groups:
        raise InputError(path, "no column puts two submissions into one group", _GROUPS_CURE)
    if len(groups) > _MOST_COLUMNS:
        cause = f"it is past the limit of {_MOST_COLUMNS} columns"
        raise InputError(path, cause, "Keep those that you want to study.")
    return groups, problems


def _tidy(cell: str) -> str:
    return " ".join(cell.split())[:_LONGEST_NAME]


_OTHER_NAMES = {
    "country": ("countryregion",),
    "institution": ("affiliation", "organisation", "organization"),
    "seniority": ("position",),
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """Read a table of reviewers. Only the columns in `traits` are kept, so no name ever is."""
    cure = f"Give a table with a row for each reviewer, and any of: {', '.join(traits)}."
    keys = {trait: (trait, *_OTHER_NAMES.get(trait, ())) for trait in traits}
    pool: list[dict[str, str]] = []
    for table in tables_at(path, {key for own in keys.values() for key in own}, cure):
        given = [trait for trait in traits if table.has(*keys[trait])]
        pool += ({trait: line.get(*keys[trait]) for trait in given} for line in table.all_lines())
    if not pool:
        raise InputError(path, "it has no reviewers under its header", cure)
    return pool


_PHRASES_CURE = "Give a table with the columns submission_id (empty for all) and phrase."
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
    for table in tables_at(path, _PHRASE_KEYS, _PHRASES_CURE):
        # Without this, phrases for single submissions could be taken for phrases for all.
        if not table.has(*_ID_KEYS) and sum(map(bool, table.header)) > 1:
            raise table.error("it has no column 'submission_id'", _PHRASES_CURE)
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


_SIGNALS_CURE = "Give a table with the columns review_id, name and value."
_MOST_NAMES = 10
_LONGEST_SIGNAL, _LONGEST_VALUE = 40, 100


@dataclass(frozen=True, slots=True)
class SignalTable:
    signals: list[Signal]
    problems: list[Problem]


def read_signals(
    path: Path, submission_of: Mapping[str, str], at: datetime = UNDATED
) -> SignalTable:
    """Read a table of signals. `submission_of` maps each known review to its submission."""
    signals: dict[str, Signal] = {}
    problems: list[Problem] = []
    for table in tables_at(path, {"reviewid"}, _SIGNALS_CURE):
        if missing := [key for key in ("name", "value") if not table.has(key)]:
            raise table.error(f"it has no column {missing[0]!r}", _SIGNALS_CURE)
        table.refuse_doubles("reviewid", "name", "value")
        for review_id, line in table.lines(("reviewid",), problems):
            name, value = _name_and_value(line)
            if review_id not in submission_of:
                problems.append(line.problem("skipped: there is no such review"))
            elif value:
                id, paper = f"{review_id} {name}", submission_of[review_id]
                signal = Signal(
                    id=id, at=at, submission_id=paper, review_id=review_id, name=name, value=value
                )
                if signals.setdefault(id, signal) != signal:
                    cause = f"an earlier row gives this review another {name}"
                    raise line.error(cause, "Keep one row for each name.")
    if problems and not signals:
        cure = "Use the ids in the review_id column of reviews.csv."
        raise InputError(path, "none of its reviews is in the venue", cure)
    if len({signal.name for signal in signals.values()}) > _MOST_NAMES:
        cause = f"it is past the limit of {_MOST_NAMES} names"
        raise InputError(path, cause, "Each name becomes a column, so keep those that you need.")
    return SignalTable(list(signals.values()), problems)


def _name_and_value(line: TableRow) -> tuple[str, str]:
    # "None" is a label that a detector may well give, so only an empty cell is no value.
    name, value = (" ".join(line.cells[line.columns[key]].split()) for key in ("name", "value"))
    if not 0 < len(name) <= _LONGEST_SIGNAL or len(value) > _LONGEST_VALUE:
        cure = f"A name has up to {_LONGEST_SIGNAL} characters, and a value up to {_LONGEST_VALUE}."
        raise line.error("a name is missing, or a cell is too long", cure)
    number = read_number(value.removesuffix("%"))
    return name, value if number is None else f"{number:.10g}"
