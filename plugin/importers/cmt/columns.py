"""Tells CMT's exports apart by their columns, and reads the columns that they share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from .. import confidential
from ..batch import FormLayout, ImportBatch
from ..files.cells import column_key, day_order, plain_words, read_number, read_time
from ..files.tables import Row, Table, TableRow
from ..forms import wording
from ..forms.questions import Question
from ..forms.wording import LONGEST_OPTION, numbered

REVIEWER_NAME, REVIEWER_EMAIL = "reviewername", "revieweremail"
META_NAME, META_EMAIL = "metareviewername", "metarevieweremail"
MESSAGE = ("message", "comment", "comments", "text", "post", "body", "content", "discussion")

# The wording holds brackets and line breaks of its own, so only the two ends can be relied on.
_QUESTION = re.compile(r"q[ _]?(\d{1,4})(?![^\W_])[ _:.]*(.*)", re.IGNORECASE)
_VALUE = re.compile(r"[-–][ _]?value[ _]?$", re.IGNORECASE)
_FEEDBACK = re.compile(r"(?:authors? )?(?:feedback|rebuttal|response)(?: text)?")
_UNNAMED_SHEET = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|blad|planilha) ?\d*|reviews\w*")


class CmtExportKind(Enum):
    REVIEWS = auto()
    PAPERS = auto()
    META_REVIEWS = auto()
    AUTHOR_FEEDBACK = auto()
    DISCUSSION = auto()


@dataclass
class QuestionColumns:
    """The questions in one of CMT's tables, by keys such as "Q3", and where their answers are."""

    wordings: dict[str, str] = field(default_factory=dict)
    answers: dict[str, int] = field(default_factory=dict)
    values: dict[str, int] = field(default_factory=dict)
    """A question of the kind "Options with Value" has a second column, for the number."""
    _distinct: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def layout(self, track: str = "") -> FormLayout:
        return FormLayout(track, tuple(self.wordings.items()), frozenset(self.values))

    def read(self, line: TableRow) -> dict[str, str]:
        """Return a row's answers by key. An option with a value becomes "5: its label"."""
        answers = line.answers(self.answers)
        for key, value in line.answers(self.values).items():
            label = answers.get(key, "")
            if (number := read_number(value)) is not None:
                label = inner.label if (inner := numbered(label)) else label
                answers[key] = f"{number:g}: {label[: LONGEST_OPTION // 2]}".removesuffix(": ")
            answers.setdefault(key, value)
        # The same long labels recur in every row, so equal answers share one string.
        shared = self._distinct.setdefault
        return {key: shared(answers[key], answers[key]) for key in self.wordings if key in answers}


def kind_of(table: Table) -> CmtExportKind | None:
    """Return which of CMT's exports a table is. None if it is none, or of no use, such as bids."""
    name = plain_words(table.source.path.stem)
    if not table.has("paperid") or re.search(r"\bnotes?\b|camera ready", name):
        return None
    questions = [
        plain_words(wording.headline(w)) for w in question_columns(table).wordings.values()
    ]
    if questions and table.has(REVIEWER_NAME, REVIEWER_EMAIL, "reviewernumber"):
        return CmtExportKind.REVIEWS
    if not questions and _is_plain_table(table):
        return None
    if table.has("status", "abstract", "authoremails", "revieweremails", "metarevieweremails"):
        return CmtExportKind.PAPERS
    if questions and (table.has(META_NAME, META_EMAIL) or "meta" in name):
        return CmtExportKind.META_REVIEWS
    if any(map(wording.OVERALL.search, questions)):
        return CmtExportKind.REVIEWS
    is_posts = table.has("role", "date", "posted", "created", "topic", "subject") and not questions
    if table.has(*MESSAGE) and (is_posts or re.search("discussion|comments", name)):
        return CmtExportKind.DISCUSSION
    if re.search("feedback|rebuttal|response", " ".join([name, *questions, *table.columns])):
        return CmtExportKind.AUTHOR_FEEDBACK if feedback_columns(table).wordings else None
    return None


def _is_plain_table(table: Table) -> bool:
    """Tell whether each row is a review, though "Status" or "Abstract" suggests CMT's papers."""
    names = (plain_words(name) for name in table.header if column_key(name) != "decision")
    is_rated = any(map(wording.OVERALL.search, names))
    has_review = table.has("reviewer", "reviewerid", "referee", REVIEWER_NAME, "review", *MESSAGE)
    return table.has("rating", "reviewid") or (is_rated and has_review)


def question_columns(table: Table) -> QuestionColumns:
    """Find the columns with headers such as "Q3 (Rating)" and "Q3 (Rating - Value)"."""
    columns = QuestionColumns()
    for index, header in enumerate(table.header):
        if match := _QUESTION.fullmatch(" ".join(header.split())):
            key = f"Q{int(match[1])}"
            text = match[2][1:].removesuffix(")") if match[2].startswith("(") else match[2]
            text, is_value = _VALUE.subn("", text)
            columns.wordings.setdefault(key, text.strip())
            (columns.values if is_value or key in columns.answers else columns.answers)[key] = index
    return columns


def feedback_columns(table: Table) -> QuestionColumns:
    """Return the columns with the authors' feedback: numbered questions, or plainly named ones."""
    if (numbered_columns := question_columns(table)).wordings:
        return numbered_columns
    named = {
        name: i for i, name in enumerate(table.header) if _FEEDBACK.fullmatch(plain_words(name))
    }
    return QuestionColumns({name: name for name in named}, named)


def open_questions(
    batch: ImportBatch, export: str, questions: Sequence[Question], own_name: re.Pattern[str]
) -> list[str]:
    """Return the keys of a meta-review's or a rebuttal's questions that are plainly safe to use.

    `own_name` matches what such a text is called. The chair is told of the other questions, and
    brings one in by its wording, since its number also stands for a question of the review form.
    """
    wanted = set(map(column_key, batch.config.form.for_authors))
    banned = set(map(column_key, batch.config.form.confidential))
    doubtful = confidential.doubtful(questions)

    def is_open(question: Question) -> bool:
        names = set(question.spellings[1:])
        is_plain = question not in doubtful or question.is_about(own_name)
        is_safe = is_plain and not wording.hints_at_secrecy(question.wording)
        return names.isdisjoint(banned) and (is_safe or not names.isdisjoint(wanted))

    if closed := [str(q) for q in questions if q.answers and not is_open(q)]:
        batch.notices.append(
            f"{export}: {', '.join(closed)} may be for chairs alone, and is left out. To use a "
            "question, add its wording to for_authors under [form] in a file for --config."
        )
    return [question.key for question in questions if is_open(question)]


def track_of(table: Table) -> str:
    """Return the track's name. CMT cuts a sheet's to 31 characters, but has it whole in a title."""
    is_unnamed = not table.sheet or _UNNAMED_SHEET.fullmatch(table.sheet.casefold())
    is_cut = plain_words(table.title).startswith(plain_words(table.sheet)[:25])
    return table.title if is_unnamed or is_cut else table.sheet


def read_times(batch: ImportBatch, rows: Sequence[Row], *keys: str) -> dict[str, datetime]:
    """Return the time in each cell of these columns, and add a notice of any that is unreadable."""
    lines = {cell: line for _, line in rows for key in keys if (cell := line.get(key))}
    day_first = day_order(lines)
    times, problems = {}, []
    for cell, line in lines.items():
        try:
            times[cell] = read_time(cell, day_first)
        except ValueError as error:
            problems.append(line.problem(f"a date is not used because {error}"))
    if problems:
        more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
        batch.notices.append(f"{problems[0]}{more}. Write dates as 2030-03-25.")
    return times
