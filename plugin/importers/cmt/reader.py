"""Reads CMT's exports. They refer to each other, so some records wait until all are read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ....core.errors import InputError, Problem
from ....core.records import SECTION_BREAK, Comment, Role, Submission
from .. import confidential
from ..batch import ImportBatch, RawReview
from ..confidential import CommitteeMember
from ..files import sources_limits
from ..files.sources import Source
from ..files.tables import Table
from ..forms import wording
from ..forms.questions import is_tick
from ..forms.reviews import collect_questions
from . import columns, reader_feedback
from .columns import CmtExportKind
from .committee import CommitteePosts
from .committee_staffing import CmtAssignments
from .reader_reviews import read_reviews


class CmtExports:
    """Give it each table and PDF, and then call `finish`."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self.is_used = False
        self._texts: dict[str, str] = {}
        self._raw_reviews: list[RawReview] = []
        self._mentioned: dict[str, Submission] = {}
        self._statuses: dict[str, tuple[str, str]] = {}
        self._listed: list[Submission] = []
        self._staffing = CmtAssignments(batch)
        self._committee = CommitteePosts(batch, self._staffing)
        self._feedback: dict[str, list[str]] = defaultdict(list)

    def add_table(self, table: Table, earlier: bool) -> bool:
        """Whether the table is one of CMT's. Of an earlier state, only the reviews are read."""
        kind = columns.kind_of(table)
        readers = {
            CmtExportKind.PAPERS: self._add_papers,
            CmtExportKind.META_REVIEWS: self._committee.add_meta_reviews,
            CmtExportKind.AUTHOR_FEEDBACK: self._add_feedback,
            CmtExportKind.DISCUSSION: self._committee.add_discussion,
        }
        if kind is CmtExportKind.REVIEWS:
            self._add_reviews(table, earlier)
        elif kind and not earlier:
            readers[kind](table)
        self.is_used |= kind is not None
        return kind is not None

    def add_pdf(self, source: Source) -> bool:
        """Whether the PDF is a rebuttal."""
        paper = reader_feedback.rebuttal_paper(source)
        if paper is None or len(paper) > sources_limits.ID_CHARACTERS:
            return False
        try:
            self._feedback[paper].append(reader_feedback.pdf_text(source))
        except ValueError as error:
            # The authors chose the file's name, and may have put their own in it.
            folder = str(source.path.parent)
            self.batch.problems.append(Problem(folder, f"paper {paper}", f"the rebuttal {error}"))
        return True

    def finish(self) -> None:
        for raw_review in self._raw_reviews:
            self._committee.remove_names(raw_review)
        records = self.batch.records
        self._add_submissions()
        reviews = [
            raw_review.review
            for raw_review in self._raw_reviews
            if not raw_review.review.before_rebuttal
        ]
        records += self._staffing.assignments(reviews)
        known = self._mentioned.keys() | self._statuses.keys()
        if known and (strays := self._feedback.keys() - known):
            self.batch.notices.append(
                f"Rebuttals for papers that are not in the input: {len(strays):,}, "
                f"such as paper {min(strays)}."
            )
        for paper, texts in self._feedback.items():
            records += self._responses(paper, texts)
        records += self._committee.records()

    def _add_submissions(self) -> None:
        with_chairs = self._staffing.with_chairs
        for submission in self._listed:
            self.batch.add_submission(with_chairs(submission), self._statuses[submission.id][0])
        unlisted = (s for paper, s in self._mentioned.items() if paper not in self._statuses)
        self.batch.records += map(with_chairs, unlisted)

    def _add_reviews(self, table: Table, earlier: bool) -> None:
        raw_reviews, submissions = read_reviews(self.batch, table, self._committee, self._texts)
        if earlier:
            raw_reviews = [
                replace(d, review=replace(d.review, before_rebuttal=True)) for d in raw_reviews
            ]
        else:
            self._mentioned |= {submission.id: submission for submission in submissions}
        self._raw_reviews += raw_reviews
        self.batch.raw_reviews += raw_reviews

    def _add_papers(self, table: Table) -> None:
        table.refuse_doubles("paperid", "status")
        for paper, line in table.lines(("paperid",), self.batch.problems):
            status = line.get("status")
            first, source = self._statuses.setdefault(paper, (status, table.source.name))
            if first != status:
                cause = f"paper {paper} has another status in {source}"
                cure = "Which is current? Give only that export."
                raise InputError(table.source.name, cause, cure, line.place)
            areas = f"{line.get('primarysubjectarea')};{line.get('secondarysubjectareas')}"
            submission = replace(
                columns.submission(paper, line, columns.track_of(table)),
                at=self.batch.at,
                abstract=line.get("abstract"),
                subject_areas=tuple(filter(None, map(str.strip, areas.split(";")))),
            )
            self._listed.append(self._staffing.add_paper(submission, line))
            for column in ("reviewers", "metareviewers", "seniormetareviewers"):
                for name in confidential.entries(line.get(column)):
                    self._committee.join(paper, CommitteeMember(Role.PUBLIC, "[name]", name))

    def _add_feedback(self, table: Table) -> None:
        questions = columns.feedback_columns(table)
        rows = [
            (paper, columns.read_answers(line, questions, {}))
            for paper, line in table.lines(("paperid",), self.batch.problems)
        ]
        asked = collect_questions(columns.layout("", questions), (answers for _, answers in rows))
        written = [q for q in asked if not q.is_choice and not all(map(is_tick, q.answers))]
        used = columns.open_questions(self.batch, "Author feedback", written, wording.REBUTTAL)
        for paper, answers in rows:
            for key, answer in answers.items():
                if key not in used or is_tick(answer):
                    continue
                heading = wording.headline(questions[key].wording)
                is_addressed = reader_feedback.reviewers_addressed(heading)
                self._feedback[paper].append(f"{heading}:\n{answer}" if is_addressed else answer)

    def _responses(self, paper: str, texts: list[str]) -> Iterator[Comment]:
        parts: dict[int | None, list[str]] = defaultdict(list)
        for text in dict.fromkeys(texts):
            for number, part in reader_feedback.split_by_reviewer(text).items():
                parts[number].append(part)
        for number, pieces in parts.items():
            yield Comment(
                id=f"{paper}-feedback" if number is None else f"{paper}-{number}-feedback",
                submission_id=paper,
                at=self.batch.at,
                role=Role.AUTHOR,
                parent_id=None if number is None else f"{paper}-{number}",
                text=SECTION_BREAK.join(pieces),
            )
