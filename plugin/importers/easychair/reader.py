"""Reads EasyChair's tables. They refer to each other, so records wait until all are read."""

from collections import defaultdict
from collections.abc import Iterator

from ....core.errors import InputError
from ....core.records import SECTION_BREAK, MetaReview
from .. import confidential, confidential_headed_text
from ..batch import NO_DECISION, ImportBatch
from ..batch_decisions import recommends_acceptance
from ..files.cells import plain_words
from ..files.tables import Table, TableRow
from ..format_reader import ImportedPapers, conflict_lines
from ..format_reader_format_reader import FormatReader
from ..forms.wording import is_for_authors
from .reader_review_rows import ReviewRow, read_raw_reviews, written_at
from .tables import ProgramCommittee
from .tables_recognition import MARKS, SUBMISSION, EasyChairTable, recognise

_ID_COLUMNS = {EasyChairTable.COMMITTEE: ("#",), EasyChairTable.SUBMISSIONS: (*SUBMISSION, "#")}
_YES = ("yes", "true", "1", "✔")
_GET_REVIEWS = (
    "In EasyChair, choose Administration > Conference data download > CSV, and give the whole "
    "zip, with review.csv in it."
)


class EasyChair(FormatReader):
    marks = MARKS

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
        """The column "PC-only part" is never read."""
        texts = confidential_headed_text.split_texts(
            [line.get("text") for _, line in self._meta_reviews]
        )
        for (paper, line), fields in zip(self._meta_reviews, texts, strict=True):
            writer = self._committee.meta_reviewer(paper, line)
            text = SECTION_BREAK.join(t for n, t in fields.items() if is_for_authors(n))
            yield MetaReview(
                id=f"{paper}-meta-{self.batch.pseudonyms(f'{paper} {writer.name}')[:6]}",
                submission_id=paper,
                at=self.batch.at,
                created=written_at(line),
                recommendation=line.get("recommendation"),
                accepts=recommends_acceptance(line.get("recommendation"), self.batch.config),
                text=confidential.without_names(text, self._committee.names_to_remove(paper)),
            )
