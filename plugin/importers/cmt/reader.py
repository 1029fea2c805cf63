"""Turns CMT's exports into records: papers, reviews and the authors' feedback."""

import io
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ....core.errors import InputError, Problem
from ....core.records import SECTION_BREAK, Comment, Platform, Review, Role, Submission
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from .. import confidential
from ..batch import ImportBatch, RawReview
from ..confidential import CommitteeMember
from ..files import sources
from ..files.cells import plain_words, read_id
from ..files.sources import Format, Source, clean
from ..files.tables import Table, TableRow
from ..format_reader import FormatReader
from ..forms import wording
from ..forms.questions import is_tick
from ..forms.reviews import collect_questions
from . import columns
from .columns import CmtExportKind
from .committee import CmtAssignments, CommitteePosts

_MARKUP = r"[ \t#*=_>\-–—•\[(<@]{0,40}(?:\\(?:textbf|section|subsection|paragraph)\*?\{)?"
_LEAD_IN = (
    r"(?:(?:\w+ )?(?:responses?|reply|replies|answers?|rebuttal|comments?) )?"
    r"(?:to|for|from|of|dear|re:?|regarding) (?:the )?@?"
)
_REVIEWER = r"(?:anon ?)?(?:reviewers?|referees?|review|rev\.?|r)[ _]?(?:#|no\.?)? ?"
_NUMBERS = rf"\d{{1,2}}(?: ?(?:,|&|/|\+|,? and) ?(?:{_REVIEWER}|#)?\d{{1,2}}){{0,9}}(?!\d)"
# After the numbers, a heading has its line's end, a separator, or a point's number as in "R1.2".
_END = r"(?=[ *_=#-]{0,40}$|[*_ ]{0,4}[:\])}>]|\*\*| ?[-–—(]|\.(?:\s|$)|[., ] ?[QWCA]\d|\.\d)"
_HEADING = re.compile(
    rf"(?:^|(?<=[.!?] )(?={_REVIEWER}\d{{1,2}}:)){_MARKUP}(?:\d[.)] )?(?P<lead>{_LEAD_IN})?"
    rf"(?P<word>{_REVIEWER})(?P<numbers>{_NUMBERS})(?:{_END}|(?(lead)(?=[,'’])|(?!)))",
    re.IGNORECASE | re.MULTILINE,
)
_THANKS = re.compile(
    rf"^(?P<lead>(?:we )?(?:\w+ ){{0,3}}thanks?(?: you,?| to)? (?:the )?)"
    rf"(?P<word>{_REVIEWER})(?P<numbers>{_NUMBERS})",
    re.IGNORECASE | re.MULTILINE,
)
_TO_ALL = re.compile(
    rf"^{_MARKUP}(?:(?:{_LEAD_IN})?(?:all(?: the)? reviewers|meta-?reviewers?|area chairs?)|to all"
    r"|(?:general|common|shared|final|closing)(?: (?:response|comment|concern|remark|point)s?)?)"
    r"[ *_=#-]{0,40}(?:[:,\])}]|$)",
    re.IGNORECASE | re.MULTILINE,
)
# "General comments" this soon after a reviewer's heading is a subheading for that reviewer.
_SUBHEADING_REACH = 60


class Cmt(FormatReader):
    """Reads CMT's exports. They refer to each other, so some records wait until all are read."""

    platform = Platform.CMT

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._texts: dict[str, str] = {}
        self._raw_reviews: list[RawReview] = []
        self._mentioned: dict[str, Submission] = {}
        self._statuses: dict[str, tuple[str, str]] = {}
        self._listed: list[Submission] = []
        self._assignments = CmtAssignments(batch)
        self._committee = CommitteePosts(batch, self._assignments)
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
        paper = rebuttal_paper(source) if source.format is Format.PDF and not earlier else None
        if paper is None or len(paper) > sources.ID_CHARACTERS:
            return False
        try:
            self._feedback[paper].append(pdf_text(source))
        except ValueError as error:
            # The authors chose the file's name, and may have put their own in it.
            folder = str(source.path.parent)
            self.batch.problems.append(Problem(folder, f"paper {paper}", f"the rebuttal {error}"))
        return True

    def finish(self) -> None:
        for raw in self._raw_reviews:
            self._committee.remove_names(raw)
        records = self.batch.records
        self._add_submissions()
        reviews = [raw.review for raw in self._raw_reviews if not raw.review.before_rebuttal]
        records += self._assignments.assignments(reviews)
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
        with_chairs = self._assignments.with_chairs
        for submission in self._listed:
            self.batch.add_submission(with_chairs(submission), self._statuses[submission.id][0])
        unlisted = (s for paper, s in self._mentioned.items() if paper not in self._statuses)
        self.batch.records += map(with_chairs, unlisted)

    def _add_reviews(self, table: Table, earlier: bool) -> None:
        raw_reviews, submissions = read_reviews(self.batch, table, self._committee, self._texts)
        if earlier:
            raw_reviews = [
                replace(r, review=replace(r.review, before_rebuttal=True)) for r in raw_reviews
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
            self._listed.append(self._assignments.add_paper(submission, line))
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
                is_addressed = reviewers_addressed(heading)
                self._feedback[paper].append(f"{heading}:\n{answer}" if is_addressed else answer)

    def _responses(self, paper: str, texts: list[str]) -> Iterator[Comment]:
        parts: dict[int | None, list[str]] = defaultdict(list)
        for text in dict.fromkeys(texts):
            for number, part in split_by_reviewer(text).items():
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


def read_reviews(
    batch: ImportBatch, table: Table, committee: CommitteePosts, texts: dict[str, str]
) -> tuple[list[RawReview], list[Submission]]:
    """Return the reviews, and the little that they tell of their submissions."""
    track, questions = columns.track_of(table), columns.question_columns(table)
    layout = columns.layout(track, questions)
    counts: Counter[str] = Counter()
    raw_reviews, dates, submissions = [], [], []
    for paper, line in table.lines(("paperid",), batch.problems):
        counts[paper] += 1
        if counts[paper] == 1:
            submissions.append(columns.submission(paper, line, track))
        review, member = _review(batch, paper, line, counts[paper])
        committee.join(paper, member)
        # Each review is searched for each member's name, so the limit has to hold here already.
        if counts[paper] > REVIEWS_OF_A_SUBMISSION:
            cause = (
                f"skipped because its paper is past the limit of {REVIEWS_OF_A_SUBMISSION} reviews"
            )
            batch.problems.append(Problem(table.source.name, line.place, cause))
            continue
        answers = columns.read_answers(line, questions, texts)
        raw_reviews.append(RawReview(review, answers, layout, table.source.name, line.place))
        dates.append((line.get("created"), line.get("lastmodified")))
    if not table.has("reviewernumber"):
        batch.notices.append(
            f"{table.source.name} has no Reviewer Number, so a rebuttal's parts for "
            '"Reviewer 2" may not reach the right review.'
        )
    asked = collect_questions(layout, (raw.answers for raw in raw_reviews))
    hidden = confidential.withhold(batch, columns.SOURCE, confidential.doubtful(asked))
    rows = list(zip(raw_reviews, dates, strict=True))
    times = columns.read_times(batch, table, ((raw.place, at) for raw, own in rows for at in own))
    for index, (raw, (created, edited)) in enumerate(rows):
        review = replace(raw.review, created=times.get(created), edited=times.get(edited))
        raw_reviews[index] = replace(raw, review=review, hidden=hidden)
    return raw_reviews, submissions


def _review(
    batch: ImportBatch, paper: str, line: TableRow, position: int
) -> tuple[Review, CommitteeMember]:
    name, address = line.get(columns.REVIEWER_NAME), line.get(columns.REVIEWER_EMAIL)
    pseudonym = batch.identify(name, address) if address or name else None
    number = read_id(line.get("reviewernumber")).removeprefix("#")
    if not number.isdecimal():
        # A position would shift between exports, and pair one reviewer's states with another's.
        number = batch.label_on(paper, pseudonym) if pseudonym else str(position)
    review = Review(
        id=f"{paper}-{number}",
        submission_id=paper,
        at=batch.at,
        seen=batch.as_of,
        signature=f"Reviewer {number}",
        reviewer_id=pseudonym,
    )
    return review, CommitteeMember(Role.REVIEWER, review.signature, name, address)


class Heading(NamedTuple):
    start: int
    end: int
    reviewers: frozenset[int]
    """Empty for a heading that addresses them all."""


def split_by_reviewer(text: str) -> dict[int | None, str]:
    """Split a rebuttal into each reviewer's part, by number. The part for all is under None."""
    headings = [Heading(0, 0, frozenset()), *_headings(text)]
    ends = [heading.start for heading in headings[1:]] + [len(text)]
    parts: dict[int | None, list[str]] = defaultdict(list)
    # Headings with nothing between them share the text that follows.
    addressed: set[int] = set()
    for heading, end in zip(headings, ends, strict=True):
        addressed |= heading.reviewers
        if re.search(r"\w", text[heading.end : end]):
            for reviewer in sorted(addressed) if heading.reviewers else (None,):
                parts[reviewer].append(text[heading.start : end].strip())
            addressed.clear()
    return {reviewer: SECTION_BREAK.join(pieces) for reviewer, pieces in parts.items()}


def reviewers_addressed(heading: str) -> frozenset[int]:
    """Return the reviewers' numbers in a heading such as "Response to Reviewer 2"."""
    match = _HEADING.match(heading)
    return _numbers(match) if match else frozenset()


def _headings(text: str) -> Iterator[Heading]:
    matches = list(_HEADING.finditer(text)) or list(_THANKS.finditer(text))
    # Where a reviewer has a full heading, a stray "R1:" elsewhere is a reference or a label.
    full = {number for match in matches if _is_full(match) for number in _numbers(match)}
    found = [
        Heading(match.start(), match.end(), _numbers(match))
        for match in matches
        if _is_full(match) or len(_numbers(match)) > 1 or not _numbers(match) <= full
    ]
    found += (Heading(match.start(), match.end(), frozenset()) for match in _TO_ALL.finditer(text))
    last = Heading(0, 0, frozenset())
    for heading in sorted(found, key=lambda heading: heading.start):
        is_general = "general" in text[heading.start : heading.end].lower()
        is_subheading = is_general and heading.start - last.end < _SUBHEADING_REACH
        if heading.reviewers != last.reviewers and not is_subheading:
            yield (last := heading)


def _is_full(match: re.Match[str]) -> bool:
    return len(match["word"].strip(" #")) > 1 and "dear" not in (match["lead"] or "").lower()


def _numbers(match: re.Match[str]) -> frozenset[int]:
    return frozenset(map(int, re.findall(r"\d+", match["numbers"])))


def rebuttal_paper(source: Source) -> str | None:
    """Return the paper whose rebuttal a PDF is, going by a path such as 12/Rebuttal/answer.pdf."""
    is_rebuttal = re.compile(r"rebuttal|feedback|response").search
    *folders, name = (plain_words(part) for part in source.path.with_suffix("").parts[-3:])
    if len(folders) == 2 and folders[0].isdecimal():
        # The folder gives the kind of file. A paper's own name may well have "feedback" in it.
        return folders[0] if is_rebuttal(folders[1]) else None
    if not any(map(is_rebuttal, (*folders, name))):
        return None
    if folders and folders[-1].isdecimal():
        return folders[-1]
    numbers = re.findall(r"\d+", name)
    return str(int(numbers[0][:12])) if len(numbers) == 1 else None


def pdf_text(source: Source) -> str:
    """Return a PDF's text. Raises ValueError, whose message completes "the rebuttal ..."."""
    from pypdf import PdfReader

    # Its warnings quote the file, which is confidential.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with source.open() as stream:
        content = stream.read(sources.PDF_BYTES + 1)
    if len(content) > sources.PDF_BYTES:
        raise ValueError(f"is past the limit of {sources.PDF_BYTES // sources.MB} MB")
    try:
        pages = PdfReader(io.BytesIO(content)).pages
        texts = [page.extract_text() for page in pages] if len(pages) <= sources.PDF_PAGES else None
    except Exception as error:  # A damaged file raises whatever the parser happens to trip on.
        raise ValueError("is a damaged PDF, or has a password") from error
    if texts is None or sum(map(len, texts)) > sources.TEXT_CHARACTERS:
        raise ValueError(f"is past the limit of {sources.PDF_PAGES} pages, or has too much text")
    if not (text := clean("\n".join(texts))):
        raise ValueError("has no text, and may be a scan")
    return text
