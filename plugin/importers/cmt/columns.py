"""Tells CMT's exports apart by their columns, and reads the columns that they share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from ....core.records import Submission
from .. import confidential
from ..batch import FormLayout, ImportBatch
from ..files.cells import (
    column_key,
    day_order,
    is_blank,
    plain_words,
    puts_day_first,
    read_count,
    read_number,
    read_time,
)
from ..files.tables import Table, TableRow
from ..forms import wording
from ..forms.questions import Question
from ..forms.wording import LONGEST_OPTION, numbered

SOURCE = "CMT's export"
REVIEWER_NAME, REVIEWER_EMAIL = "reviewername", "revieweremail"
META_NAME, META_EMAIL = "metareviewername", "metarevieweremail"
MESSAGE = ("message", "comment", "comments", "text", "post", "body", "content", "discussion")

# The wording holds brackets and line breaks of its own, so only the two ends can be relied on.
_QUESTION = re.compile(r"q[ _]?(\d{1,4})(?![^\W_])[ _:.]*(.*)", re.IGNORECASE)
_VALUE = re.compile(r"[-–][ _]?value[ _]?$", re.IGNORECASE)
_UNNAMED_SHEET = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|blad|planilha) ?\d*|reviews\w*")


class CmtExportKind(Enum):
    REVIEWS = auto()
    PAPERS = auto()
    META_REVIEWS = auto()
    AUTHOR_FEEDBACK = auto()
    DISCUSSION = auto()


@dataclass
class QuestionColumn:
    """Where one question's answers are. "Options with Value" has a second column for the number."""

    wording: str
    answer: int | None = None
    value: int | None = None


def kind_of(table: Table) -> CmtExportKind | None:
    """Return which of CMT's exports a table is. None if it is none, or of no use, such as bids."""
    name = plain_words(table.source.path.stem)
    if not table.has("paperid") or re.search(r"\bnotes?\b|camera ready", name):
        return None
    questions = [plain_words(wording.headline(c.wording)) for c in question_columns(table).values()]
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
        return CmtExportKind.AUTHOR_FEEDBACK if questions or feedback_columns(table) else None
    return None


def _is_plain_table(table: Table) -> bool:
    """Tell whether each row is a review, though "Status" or "Abstract" suggests CMT's papers."""
    names = (plain_words(name) for name in table.header if column_key(name) != "decision")
    is_rated = any(map(wording.OVERALL.search, names))
    has_review = table.has("reviewer", "reviewerid", "referee", REVIEWER_NAME, "review", *MESSAGE)
    return table.has("rating", "reviewid") or (is_rated and has_review)


def submission(paper: str, line: TableRow, track: str) -> Submission:
    """Make an undated submission, so that it never replaces the one from the Papers export."""
    return Submission(
        id=paper,
        number=read_count(paper),
        title=" ".join(line.get("papertitle", "title").split()),
        track=line.get("trackname", "track") or track,
    )


def layout(track: str, questions: Mapping[str, QuestionColumn]) -> FormLayout:
    wordings = tuple((key, column.wording) for key, column in questions.items())
    choices = frozenset(key for key, column in questions.items() if column.value is not None)
    return FormLayout(track, wordings, choices)


def question_columns(table: Table) -> dict[str, QuestionColumn]:
    columns: dict[str, QuestionColumn] = {}
    for index, header in enumerate(table.header):
        if match := _QUESTION.fullmatch(" ".join(header.split())):
            text = match[2][1:].removesuffix(")") if match[2].startswith("(") else match[2]
            text, is_value = _VALUE.subn("", text)
            column = columns.setdefault(f"Q{int(match[1])}", QuestionColumn(text.strip()))
            if is_value or column.answer is not None:
                column.value = index
            else:
                column.answer = index
    return columns


def feedback_columns(table: Table) -> dict[str, QuestionColumn]:
    """Return the columns with the authors' feedback: numbered questions, or plainly named ones."""
    named = re.compile(r"(?:authors? )?(?:feedback|rebuttal|response)(?: text)?")
    return question_columns(table) or {
        header: QuestionColumn(header, index)
        for index, header in enumerate(table.header)
        if named.fullmatch(plain_words(header))
    }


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


def read_answers(
    line: TableRow, columns: Mapping[str, QuestionColumn], known: dict[str, str]
) -> dict[str, str]:
    """Return a row's answers by question. `known` lets equal answers share one string."""
    answers = {}
    for key, column in columns.items():
        answer, value = (_cell(line, index) for index in (column.answer, column.value))
        if (number := read_number(value)) is not None:
            value = f"{number:g}"
            inner = numbered(answer)
            label = inner.label if inner else answer
            answer = f"{value}: {label[: LONGEST_OPTION // 2]}" if label else value
        if answer := answer or value:
            answers[key] = known.setdefault(answer, answer)
    return answers


def _cell(line: TableRow, index: int | None) -> str:
    return "" if index is None or is_blank(line.cells[index]) else line.cells[index]


def track_of(table: Table) -> str:
    """Return the track's name. CMT cuts a sheet's to 31 characters, but has it whole in a title."""
    is_unnamed = not table.sheet or _UNNAMED_SHEET.fullmatch(table.sheet.casefold())
    is_cut = plain_words(table.title).startswith(plain_words(table.sheet)[:25])
    return table.title if is_unnamed or is_cut else table.sheet


def read_times(
    batch: ImportBatch, table: Table, cells: Iterable[tuple[str, str]]
) -> dict[str, datetime]:
    """Return the time in each cell, and add a notice of those that can't be read."""
    places = {cell: place for place, cell in cells if cell}
    day_first = day_order(places)
    times, faults = {}, []
    for cell, place in places.items():
        try:
            own_order = puts_day_first(cell)
            times[cell] = read_time(cell, day_first if own_order is None else own_order)
        except ValueError as error:
            faults.append(f"{place}: a date is not used because {error}")
    if faults:
        more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
        batch.notices.append(f"{table.source.name}, {faults[0]}{more}. Write dates as 2030-03-25.")
    return times
