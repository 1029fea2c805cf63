"""Reads CMT's exports. They refer to each other, so some records wait until all are read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import InputError, Problem
from ...core.records import SECTION_BREAK, UNDATED, Comment, Review, Role, Submission
from ..batch import Batch, Draft
from ..files.cells import read_id
from ..files.sources import Source
from ..files.tables import Line, Table
from ..forms import wording
from ..forms.questions import is_tick
from . import columns, feedback, people
from .columns import REVIEWER_EMAIL, REVIEWER_NAME, Kind
from .committee import Committee
from .people import Member


class Exports:
    """Give it each table and PDF, and then call `finish`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.is_used = False
        self._mentioned: dict[str, Submission] = {}
        self._statuses: dict[str, tuple[str, str]] = {}
        self._committee = Committee(batch)
        self._feedback: dict[str, list[str]] = defaultdict(list)

    def add_table(self, table: Table, earlier: bool) -> bool:
        """Whether the table is one of CMT's. Of an earlier state, only the reviews are read."""
        kind = columns.kind_of(table)
        readers = {
            Kind.PAPERS: self._add_papers,
            Kind.META_REVIEWS: self._committee.add_meta_reviews,
            Kind.AUTHOR_FEEDBACK: self._add_feedback,
            Kind.DISCUSSION: self._committee.add_discussion,
        }
        if kind is Kind.REVIEWS:
            self._add_reviews(table, earlier)
        elif kind and not earlier:
            readers[kind](table)
        self.is_used |= kind is not None
        return kind is not None

    def add_pdf(self, source: Source) -> bool:
        """Whether the PDF is a rebuttal."""
        paper = feedback.rebuttal_paper(source)
        if paper is None:
            return False
        try:
            self._feedback[paper].append(feedback.pdf_text(source))
        except ValueError as error:
            self.batch.problems.append(
                Problem(source.name, f"paper {paper}", f"the rebuttal {error}")
            )
        return True

    def finish(self) -> None:
        records = self.batch.records
        records += (s for paper, s in self._mentioned.items() if paper not in self._statuses)
        for paper, texts in self._feedback.items():
            records += self._responses(paper, texts)
        records += self._committee.records()

    def _add_reviews(self, table: Table, earlier: bool) -> None:
        batch, track = self.batch, columns.track_of(table)
        questions = columns.question_columns(table)
        layout = columns.layout(track, questions)
        labels: dict[str, str] = {}
        counts: Counter[str] = Counter()
        drafts, dates = [], []
        for paper, line in columns.rows(self.batch, table):
            counts[paper] += 1
            review, member = self._reviewer(paper, line, counts[paper])
            answers = columns.read_answers(line, questions, labels)
            drafts.append(
                Draft(
                    review=replace(review, before_rebuttal=earlier),
                    answers={k: people.without_signature(a, member) for k, a in answers.items()},
                    layout=layout,
                    source=table.source.name,
                    place=line.place,
                )
            )
            dates.append((line.get("created"), line.get("lastmodified")))
            self._committee.join(paper, member)
            if not earlier and paper not in self._mentioned:
                # Undated, so that it never replaces the fuller record from a Papers export.
                self._mentioned[paper] = _submission(paper, line, track)
        cells = ((d.place, cell) for d, pair in zip(drafts, dates, strict=True) for cell in pair)
        times = columns.read_times(batch, table, cells)
        for draft, (created, edited) in zip(drafts, dates, strict=True):
            review = replace(draft.review, created=times.get(created), edited=times.get(edited))
            batch.drafts.append(replace(draft, review=review))
        if not table.has("reviewernumber"):
            batch.notices.append(
                f"{table.source.name} has no Reviewer Number, so a rebuttal's parts for "
                '"Reviewer 2" may not reach the right review.'
            )

    def _reviewer(self, paper: str, line: Line, position: int) -> tuple[Review, Member]:
        name, address = line.get(REVIEWER_NAME), line.get(REVIEWER_EMAIL)
        pseudonym = self.batch.pseudonyms(address or name) if address or name else None
        number = read_id(line.get("reviewernumber")).removeprefix("#")
        if not number.isdecimal():
            # A position would shift between exports, and pair one reviewer's states with another's.
            number = (
                self.batch.pseudonyms(f"{paper} {pseudonym}")[:6] if pseudonym else f"{position}"
            )
        review = Review(
            id=f"{paper}-{number}",
            submission_id=paper,
            at=self.batch.at,
            seen=self.batch.as_of,
            signature=f"Reviewer {number}",
            reviewer_id=pseudonym,
        )
        return review, Member(Role.REVIEWER, review.signature, name, address)

    def _add_papers(self, table: Table) -> None:
        table.refuse_doubles("paperid", "status")
        for paper, line in columns.rows(self.batch, table):
            status = line.get("status")
            first, source = self._statuses.setdefault(paper, (status, table.source.name))
            if first != status:
                cause = f"paper {paper} has another status in {source}"
                cure = "Which is current? Give only that export."
                raise InputError(table.source.name, cause, cure, line.place)
            chairs = f"{line.get('metarevieweremails')};{line.get('seniormetarevieweremails')}"
            authors = f"{line.get('authoremails')};{line.get('primarycontactauthoremail')}"
            areas = f"{line.get('primarysubjectarea')};{line.get('secondarysubjectareas')}"
            submission = replace(
                _submission(paper, line, columns.track_of(table)),
                at=self.batch.at,
                abstract=line.get("abstract"),
                subject_areas=tuple(filter(None, map(str.strip, areas.split(";")))),
                authors=self._pseudonyms(authors),
                area_chairs=self._pseudonyms(chairs),
            )
            self.batch.add_submission(submission, status)
            for column in ("reviewers", "metareviewers", "seniormetareviewers"):
                for name in people.entries(line.get(column)):
                    self._committee.join(paper, Member(Role.PUBLIC, "[name]", name))

    def _pseudonyms(self, cell: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.batch.pseudonyms, people.addresses(cell))))

    def _add_feedback(self, table: Table) -> None:
        questions = columns.feedback_columns(table)
        secret = [
            key for key, column in questions.items() if wording.is_confidential(column.wording)
        ]
        if secret:
            self.batch.notices.append(f"Author feedback: {', '.join(secret)} is for chairs alone.")
        for paper, line in columns.rows(self.batch, table):
            for key, answer in columns.read_answers(line, questions, {}).items():
                if key in secret or questions[key].value is not None or is_tick(answer):
                    continue
                heading = wording.headline(questions[key].wording)
                is_addressed = feedback.reviewers_addressed(heading)
                self._feedback[paper].append(f"{heading}:\n{answer}" if is_addressed else answer)

    def _responses(self, paper: str, texts: list[str]) -> Iterator[Comment]:
        parts: dict[int | None, list[str]] = defaultdict(list)
        for text in dict.fromkeys(texts):
            for number, part in feedback.split_by_reviewer(text).items():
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


def _submission(paper: str, line: Line, track: str) -> Submission:
    return Submission(
        id=paper,
        at=UNDATED,
        number=int(paper) if paper.isdecimal() and len(paper) < 10 else None,
        title=" ".join(line.get("papertitle", "title").split()),
        track=line.get("trackname", "track") or track,
    )
