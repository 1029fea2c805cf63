"""Turns CMT's exports into records: papers, reviews and the authors' feedback."""

from collections import Counter, defaultdict
from dataclasses import replace

from ....core.errors import Problem
from ....core.records import Platform, Review, Role
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from .. import confidential, people
from ..batch import ImportBatch, RawReview
from ..files import sources
from ..files.cells import read_id
from ..files.sources import Format, Source
from ..files.tables import Table, TableRow
from ..format_reader import FormatReader
from ..forms import wording
from ..forms.questions import is_tick
from ..forms.reviews import collect_questions
from ..papers import ImportedPaper
from ..people import CommitteeMember
from . import columns, rebuttals
from .columns import REVIEWER_EMAIL, REVIEWER_NAME, CmtExportKind
from .committee import CmtCommittee


class Cmt(FormatReader):
    """Reads CMT's exports. They refer to each other, so some records wait until all are read."""

    platform = Platform.CMT

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._committee = CmtCommittee(self.papers)
        self._feedback: dict[str, list[str]] = defaultdict(list)

    def add_table(self, table: Table, earlier: bool) -> bool:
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
        self.batch.takes_chair_notes |= kind is not None
        return kind is not None

    def add_document(self, source: Source, earlier: bool) -> bool:
        """Read a PDF, if its path shows that it is a rebuttal."""
        paper = rebuttals.paper_of(source) if source.format is Format.PDF and not earlier else None
        if paper is None or len(paper) > sources.ID_CHARACTERS:
            return False
        try:
            self._feedback[paper].append(rebuttals.pdf_text(source))
        except ValueError as error:
            # The authors chose the file's name, and may have put their own in it.
            folder = str(source.path.parent)
            self.batch.problems.append(Problem(folder, f"paper {paper}", f"the rebuttal {error}"))
        return True

    def finish(self) -> None:
        self._committee.finish()
        if self.papers and (strays := self._feedback.keys() - self.papers.keys()):
            self.batch.notices.append(
                f"Rebuttals for papers that are not in the input: {len(strays):,}, "
                f"such as paper {min(strays)}."
            )
        for paper, texts in self._feedback.items():
            for number, text in rebuttals.split_by_reviewer(*texts).items():
                review = None if number is None else f"{paper}-{number}"
                response = self.batch.response(f"{review or paper}-feedback", paper, text, review)
                self.batch.records.append(response)
        super().finish()

    def _add_papers(self, table: Table) -> None:
        table.refuse_doubles("paperid", "status")
        for key, line in table.lines(("paperid",), self.batch.problems):
            paper, status = self.papers[key], line.get("status")
            if paper.status_source and paper.status != status:
                cause = f"paper {key} has another status in {paper.status_source}"
                raise line.error(cause, "Which is current? Give only that export.")
            paper.status, paper.status_source, paper.is_dated = status, line.source, True
            _describe(paper, table, line)
            paper.abstract = line.get("abstract") or paper.abstract
            areas = f"{line.get('primarysubjectarea')};{line.get('secondarysubjectareas')}"
            paper.subject_areas = tuple(filter(None, map(str.strip, areas.split(";"))))
            cell = f"{line.get('authoremails')};{line.get('primarycontactauthoremail')}"
            paper.add("authors", *people.addresses(cell), complete=bool(line.get("authoremails")))
            self._committee.add_paper(key, line)

    def _add_reviews(self, table: Table, earlier: bool) -> None:
        batch, questions = self.batch, columns.question_columns(table)
        layout = questions.layout(columns.track_of(table))
        rows = list(table.lines(("paperid",), batch.problems))
        times = columns.read_times(batch, rows, "created", "lastmodified")
        counts: Counter[str] = Counter()
        raw_reviews = []
        for paper, line in rows:
            if paper not in self.papers and not earlier:
                self.papers[paper].is_dated = False
                _describe(self.papers[paper], table, line)
            counts[paper] += 1
            review = self._review(paper, line, counts[paper], earlier)
            if counts[paper] > REVIEWS_OF_A_SUBMISSION:
                cause = f"its paper is past the limit of {REVIEWS_OF_A_SUBMISSION} reviews"
                batch.problems.append(line.problem(f"skipped because {cause}"))
                continue
            created, edited = times.get(line.get("created")), times.get(line.get("lastmodified"))
            review, answers = replace(review, created=created, edited=edited), questions.read(line)
            raw_reviews.append(RawReview(review, answers, layout, line.source, line.place))
        if not table.has("reviewernumber"):
            batch.notices.append(
                f"{table.source.name} has no Reviewer Number, so a rebuttal's parts for "
                '"Reviewer 2" may not reach the right review.'
            )
        confidential.add_reviews(batch, raw_reviews, "CMT's export")

    def _review(self, paper: str, line: TableRow, position: int, earlier: bool) -> Review:
        """Make a row's review, and add its writer to the paper's committee."""
        name, address = line.get(REVIEWER_NAME), line.get(REVIEWER_EMAIL)
        writer = self.batch.identify(name, address) if address or name else None
        label = read_id(line.get("reviewernumber")).removeprefix("#")
        if not label.isdecimal():
            # A position would shift between exports, and pair one reviewer's states with another's.
            label = self.batch.label_on(paper, writer) if writer else str(position)
        review = self.batch.review(paper, label, earlier, writer)
        member = CommitteeMember(name, address, Role.REVIEWER, review.signature)
        self.batch.committees[paper].add(member)
        if not earlier:
            self._committee.writers[paper].append(member)
        return review

    def _add_feedback(self, table: Table) -> None:
        questions = columns.feedback_columns(table)
        rows = [
            (paper, questions.read(line))
            for paper, line in table.lines(("paperid",), self.batch.problems)
        ]
        asked = collect_questions(questions.layout(), (answers for _, answers in rows))
        written = [q for q in asked if not q.is_choice and not all(map(is_tick, q.answers))]
        used = columns.open_questions(self.batch, "Author feedback", written, wording.REBUTTAL)
        for paper, answers in rows:
            for key, answer in answers.items():
                if key in used and not is_tick(answer):
                    heading = wording.headline(questions.wordings[key])
                    is_addressed = rebuttals.addresses_a_reviewer(heading)
                    self._feedback[paper].append(
                        f"{heading}:\n{answer}" if is_addressed else answer
                    )


def _describe(paper: ImportedPaper, table: Table, line: TableRow) -> None:
    paper.title = " ".join(line.get("papertitle", "title").split()) or paper.title
    paper.track = line.get("trackname", "track") or columns.track_of(table)
