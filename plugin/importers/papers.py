"""Gathers what several files say of each submission, and finds one by what a chair calls it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from ...core.assembly import with_chair_roles
from ...core.errors import InputError, Problem
from ...core.identifiers import meanings_of, names_of
from ...core.records import UNDATED, Submission
from .batch import ImportBatch
from .decisions import NO_DECISION, DecisionMeaning, meaning_of
from .files.cells import read_count
from .files.tables import Row, Table
from .people import CommitteeMember

People = Literal["authors", "area_chairs", "senior_area_chairs", "conflicts"]
ReviewType = Literal["primary", "secondary", "external"]


@dataclass
class ImportedPaper:
    """A submission as several files describe it. People are addresses or names until stored."""

    id: str
    title: str = ""
    abstract: str = ""
    track: str = ""
    subject_areas: tuple[str, ...] = ()
    url: str = ""
    is_deleted: bool = False
    status: str = ""
    status_source: str = ""
    is_meta_review_optional: bool = False
    is_dated: bool = True
    """False if it is only mentioned in passing, and must not replace what is stored of it."""
    people: dict[People, set[str]] = field(default_factory=dict)
    complete: set[People] = field(default_factory=set)
    """The kinds of people of whom some file names all, so that anyone else can be forgotten."""
    reviewers: dict[str, ReviewType] = field(default_factory=dict)
    """Everyone who is asked for a review. It stays empty unless a file lists the assignments."""

    def describe(self, title: str, abstract: str = "") -> None:
        """Set the title and the abstract, unless an earlier file gave them."""
        self.title = self.title or " ".join(title.split())
        self.abstract = self.abstract or abstract

    def add(self, kind: People, *identities: str, complete: bool = False) -> None:
        self.people.setdefault(kind, set()).update(filter(None, identities))
        if complete:
            self.complete.add(kind)


class ImportedPapers(dict[str, ImportedPaper]):
    """The papers by id. Asking for one that isn't there yet adds it."""

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__()
        self.batch = batch

    def __missing__(self, key: str) -> ImportedPaper:
        return self.setdefault(key, ImportedPaper(key))

    def add_chair(self, key: str, kind: People, chair: CommitteeMember) -> None:
        """Give a paper an area chair or a senior one. Unlike other people, they are named."""
        self.batch.identify(chair.name, chair.address)
        self[key].add(kind, chair.identity)

    def decide(self, key: str, status: str, source: str, place: str) -> None:
        """Note one file's decision. Two whose meanings disagree are an error.

        A decision overrides a file from before it was made, and a word of unknown meaning.
        """
        paper, meanings = self[key], self.batch.config.decisions
        if not status or (status == NO_DECISION and paper.status):
            return
        old, new = meaning_of(paper.status, meanings), meaning_of(status, meanings)
        if paper.status in ("", NO_DECISION) or (old is DecisionMeaning.UNKNOWN and new is not old):
            paper.status, paper.status_source = status, source
        elif new not in (old, DecisionMeaning.UNKNOWN):
            cause = f"paper {key} has another decision in {paper.status_source}"
            raise InputError(source, cause, "Which is current? Give only that export.", place)

    def add_to_batch(self) -> None:
        """Add every paper to the batch, with its decision and its assignments."""
        batch = self.batch
        for paper in self.values():
            batch.add_submission(self._submission(paper), paper.status)
            reviewers = {batch.pseudonyms(who): kind for who, kind in paper.reviewers.items()}
            for id, kind in sorted(reviewers.items()):
                batch.records.append(replace(batch.assignment(paper.id, id), review_type=kind))

    def _submission(self, paper: ImportedPaper) -> Submission:
        def ids(kind: People) -> tuple[str, ...]:
            return tuple(sorted(set(map(self.batch.pseudonyms, paper.people.get(kind, ())))))

        area_chairs, seniors = ids("area_chairs"), ids("senior_area_chairs")
        chairs = map(self.batch.directory.get, dict.fromkeys(area_chairs + seniors))
        submission = Submission(
            id=paper.id,
            at=self.batch.at if paper.is_dated else UNDATED,
            deleted=paper.is_deleted,
            number=read_count(paper.id),
            title=paper.title,
            abstract=paper.abstract,
            track=paper.track,
            subject_areas=paper.subject_areas,
            url=paper.url,
            is_meta_review_optional=paper.is_meta_review_optional,
            authors=ids("authors"),
            chairs=tuple(filter(None, chairs)),
            conflicts=ids("conflicts"),
            silent_on=tuple(kind for kind in get_args(People) if kind not in paper.complete),
        )
        return with_chair_roles(submission, area_chairs, seniors)


class SubmissionIndex:
    """Finds submissions by what a chair may type for one: its id, its number or a link."""

    def __init__(self, submissions: Iterable[Submission]) -> None:
        self._ids: dict[str, set[str]] = defaultdict(set)
        for submission in submissions:
            for name in names_of(submission):
                self._ids[name].add(submission.id)

    def find(self, entry: str) -> set[str]:
        """Return the ids that the entry may mean. Two tracks can each have a number 12."""
        # An id such as 2030-17 is looked up first, since it also reads as a range of numbers.
        ids = self._ids.get(entry.casefold()) or {
            id for name in meanings_of(entry) for id in self._ids.get(name, ())
        }
        return {entry} if entry in ids else ids


def conflict_lines(batch: ImportBatch, table: Table, keys: Sequence[str]) -> Iterator[Row]:
    """Yield each row of a list of authors or conflicts, with the number of its paper."""
    problems: list[Problem] = []
    for paper, line in table.lines(keys, problems):
        if paper.isdecimal():
            yield paper, line
        else:
            problems.append(line.problem("skipped: it names no paper"))
    for problem in problems:
        report_unclear_conflict(batch, problem)


def report_unclear_conflict(batch: ImportBatch, problem: Problem) -> None:
    """Note the problem. In an import it is an error, since the service would show the paper."""
    if batch.is_import:
        cause = f"a conflict can't be understood ({problem.cause})"
        cure = "Download all the files again, and give them as they are."
        raise InputError(problem.source, cause, cure, problem.place)
    batch.problems.append(problem)
