"""Turns EasyChair's tables into records, once all of them have been read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from ....core.errors import InputError
from ....core.records import SECTION_BREAK, MetaReview, Platform, Review
from .. import confidential
from ..batch import NO_DECISION, FormLayout, ImportBatch, RawReview
from ..files.cells import (
    column_key,
    is_blank,
    plain_words,
    puts_day_first,
    read_count,
    read_id,
    read_time,
)
from ..files.tables import Table, TableRow
from ..format_reader import FormatReader, ImportedPapers, conflict_lines
from ..forms import wording
from ..forms.reviews import collect_questions
from ..forms.wording import is_for_authors
from .tables import MARKS, SUBMISSION, EasyChairTable, ProgramCommittee, recognise

_ID_COLUMNS = {EasyChairTable.COMMITTEE: ("#",), EasyChairTable.SUBMISSIONS: (*SUBMISSION, "#")}
_YES = ("yes", "true", "1", "✔")
_GET_REVIEWS = (
    "In EasyChair, choose Administration > Conference data download > CSV, and give the whole "
    "zip, with review.csv in it."
)
_SCORE = re.compile(r"(.+?):\s*+([-+−]?\d.*|[^:]*)")


@dataclass(frozen=True, slots=True)
class ReviewRow:
    paper: str
    line: TableRow
    source: str
    is_earlier: bool

    @property
    def version(self) -> int:
        return read_count(self.line.get("version")) or 0


class EasyChair(FormatReader):
    """Reads EasyChair's tables. They refer to each other, so records wait until all are read."""

    marks = MARKS
    platform = Platform.EASYCHAIR

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._papers = ImportedPapers(batch)
        self._committee = ProgramCommittee(self._papers)
        self._reviews: list[ReviewRow] = []
        self._meta_reviews: list[tuple[str, TableRow]] = []
        self._sources: dict[EasyChairTable, str] = {}

    def add_table(self, table: Table, earlier: bool) -> bool:
        recognised = recognise(table)
        if recognised is None:
            return False
        kind, table = recognised
        if earlier and kind is not EasyChairTable.REVIEWS:
            return True
        source = self._sources[kind] = table.source.name
        table.refuse_doubles(*SUBMISSION, "text", "scores", "decision")
        keys = _ID_COLUMNS.get(kind, SUBMISSION)
        if kind in (EasyChairTable.AUTHORS, EasyChairTable.CONFLICTS, EasyChairTable.BIDS):
            lines = conflict_lines(self.batch, table, keys)
        else:
            lines = table.lines(keys, self.batch.problems)
        for key, line in lines:
            if kind is EasyChairTable.REVIEWS:
                self._reviews.append(ReviewRow(key, line, source, earlier))
            else:
                self._add_row(kind, key, line, source)
        return True

    def _add_row(self, kind: EasyChairTable, key: str, line: TableRow, source: str) -> None:
        if kind is EasyChairTable.SUBMISSIONS:
            self._add_submission(key, line, source)
        elif kind is EasyChairTable.META_REVIEWS:
            self._meta_reviews.append((key, line))
        elif kind is EasyChairTable.COMMITTEE:
            self._committee.add_member(key, line)
        elif kind is EasyChairTable.AUTHORS:
            self._committee.add_author(key, line)
        elif kind is EasyChairTable.ASSIGNMENTS:
            self._committee.add_assignment(key, line)
        elif kind is EasyChairTable.CONFLICTS or plain_words(line.get("bid")) == "conflict":
            self._committee.add_conflict(key, line, source)

    def _add_submission(self, key: str, line: TableRow, source: str) -> None:
        paper = self._papers[key]
        paper.describe(line.get("title"), line.get("abstract"))
        paper.track = line.get("trackname")
        paper.is_deleted = line.get("deleted").casefold() in _YES
        if paper.is_deleted:
            self.batch.left_out["deleted submissions, with their reviews"] += 1
        elif "decision" in line.columns:
            self._papers.decide(key, line.get("decision") or NO_DECISION, source, line.place)

    def flush(self) -> None:
        tracks: dict[str, list[ReviewRow]] = defaultdict(list)
        for row in self._reviews:
            paper = self._papers.get(row.paper) if row.is_earlier else self._papers[row.paper]
            if not paper or not paper.is_deleted:
                tracks[paper.track if paper else ""].append(row)
        self._reviews = []
        for track, rows in tracks.items():
            self.batch.raw_reviews += read_raw_reviews(self.batch, rows, track, self._committee)

    def finish(self) -> None:
        has_assignments = self.batch.has_assignments or EasyChairTable.ASSIGNMENTS in self._sources
        is_enough = self.batch.raw_reviews or self.batch.is_import or has_assignments
        if self._sources and not is_enough:
            source = self._sources.get(EasyChairTable.SUBMISSIONS) or min(self._sources.values())
            cause = "it is part of an export from EasyChair, but one without reviews"
            self.batch.unusable.append(InputError(source, cause, _GET_REVIEWS))
        self.batch.records += self._meta_review_records()
        self._committee.finish()
        self._papers.hand_over()

    def _meta_review_records(self) -> Iterator[MetaReview]:
        """Yield the meta-reviews. The column "PC-only part" is never read."""
        texts = confidential.split_texts([line.get("text") for _, line in self._meta_reviews])
        for (paper, line), fields in zip(self._meta_reviews, texts, strict=True):
            writer = self._committee.meta_reviewer(paper, line)
            text = SECTION_BREAK.join(t for n, t in fields.items() if is_for_authors(n))
            text = confidential.without_names(text, self._committee.names_to_remove(paper))
            id = f"{paper}-meta-{self.batch.label_on(paper, writer.name)}"
            recommendation = line.get("recommendation")
            yield self.batch.meta_review(id, paper, recommendation, text, written_at(line))


def read_raw_reviews(
    batch: ImportBatch, rows: Sequence[ReviewRow], track: str, committee: ProgramCommittee
) -> Iterator[RawReview]:
    """Yield the reviews of one track, which has a form of its own."""
    labelled = list(_latest_versions(rows))
    scores = [_scores(row.line) for _, row in labelled]
    score_names = dict.fromkeys(name for sheet in scores for name in sheet)
    texts = _texts([row for _, row in labelled], set(map(column_key, score_names)))
    text_names = dict.fromkeys(name for sheet in texts for name in sheet)
    layout = FormLayout(
        track,
        wordings=tuple((name, name) for name in (*text_names, *score_names)),
        choices=frozenset(score_names),
    )
    sheets = [text | score for text, score in zip(texts, scores, strict=True)]
    hidden = confidential.withhold(
        batch, rows[0].source, confidential.doubtful(collect_questions(layout, sheets))
    )
    # No setting brings back what the form itself calls confidential.
    hidden |= {name for name in text_names if wording.CONFIDENTIAL.search(plain_words(name))}
    writers = [committee.reviewer(row.paper, row.line) for _, row in labelled]
    for (label, row), sheet, writer in zip(labelled, sheets, writers, strict=True):
        names = committee.names_to_remove(row.paper)
        review = Review(
            id=f"{row.paper}-{label}",
            submission_id=row.paper,
            at=batch.at,
            seen=batch.as_of,
            # A row is dated by its own version, which for a revised review is not the first.
            created=written_at(row.line) if row.version <= 1 else None,
            edited=written_at(row.line),
            signature=f"Reviewer {label}",
            reviewer_id=batch.identify(writer.name, writer.address) if writer.identity else None,
            before_rebuttal=row.is_earlier,
        )
        answers = {name: confidential.without_full_names(a, names) for name, a in sheet.items()}
        yield RawReview(review, answers, layout, row.source, row.line.place, hidden=hidden)


def written_at(line: TableRow) -> datetime | None:
    """Return a row's time, or None if it has none or a spreadsheet has made it ambiguous."""
    day, clock = line.get("date"), line.get("time")
    # A workbook gives the day with its midnight, and may give the time as a fraction of a day.
    cell = f"{day.partition('T')[0]} {clock}" if ":" in clock and not day.isdecimal() else day
    try:
        return read_time(cell, puts_day_first(day)) if day else None
    except ValueError:
        return None


def _latest_versions(rows: Sequence[ReviewRow]) -> Iterator[tuple[str, ReviewRow]]:
    """Yield each review's latest version with its number, which unlike `#` survives a revision."""
    reviews: dict[tuple[str, str, bool], list[ReviewRow]] = defaultdict(list)
    members: dict[tuple[str, str], str] = {}
    for row in rows:
        member = read_id(row.line.get("member"))
        label = read_id(row.line.get("number")) or read_id(row.line.get("#", "reviewid")) or member
        if members.setdefault((row.paper, label), member) != member:
            label = f"{label}.{member}"
        reviews[row.paper, label, row.is_earlier].append(row)
    for (_, label, _), versions in reviews.items():
        latest = max(row.version for row in versions)
        yield from ((label, row) for row in versions if row.version == latest)


def _scores(line: TableRow) -> dict[str, str]:
    """Return a row's scores by name. The total stands in if there is no overall score."""
    matches = filter(
        None, (_SCORE.fullmatch(part.strip()) for part in line.get("scores").split("\n"))
    )
    scores = {match[1].strip(): match[2] for match in matches}
    if not any(wording.OVERALL.search(plain_words(name)) for name in scores):
        scores["Total score"] = line.get("totalscore", "rating")
    return {name: answer for name, answer in scores.items() if not is_blank(answer)}


def _texts(rows: Sequence[ReviewRow], scores: set[str]) -> list[dict[str, str]]:
    """Return each row's text fields by name, renaming those that share a name with a score."""
    return [
        {
            f"Reasons for the {name.lower()}" if column_key(name) in scores else name: text
            for name, text in fields.items()
        }
        for fields in confidential.split_texts([row.line.get("text") for row in rows])
    ]
