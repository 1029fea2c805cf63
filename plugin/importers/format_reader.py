"""The base class of the readers, and a helper that gathers a submission from several files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, get_args

from ...core.assembly import with_chair_roles
from ...core.errors import InputError, Problem
from ...core.records import Platform, Submission
from .batch import NO_DECISION, ImportBatch, Outcome, outcome_of
from .files.cells import read_count
from .files.sources import Source
from .files.tables import Table, TableRow

Items = Iterable[tuple[str, Any]]
"""The top-level items of a JSON file, each with its place."""


class FormatReader:
    """Fills a batch from the files of one format. Override the methods for those that it has.

    Each `add_` method says whether the file is of this format, and takes nothing from one that
    isn't. `earlier` marks the state before the rebuttal, of which only the reviews count.
    """

    marks: ClassVar[frozenset[str]] = frozenset()
    """Column keys that tell a header from the rows above it, where it has no usual id column."""
    platform: ClassVar[Platform | None] = None
    """The platform that makes these files, if they tell."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch

    def add_table(self, table: Table, earlier: bool) -> bool:
        return False

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        """Read a JSON file. `items` can be read only once, so recognise it by its `first` item."""
        return False

    def add_document(self, source: Source, earlier: bool) -> bool:
        """Read a file that is neither a known table nor JSON, such as a PDF."""
        return False

    def flush(self) -> None:
        """Add any waiting reviews to the batch. Called after the current and the earlier files."""

    def finish(self) -> None:
        """Add everything else to the batch, once every file is read."""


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
    people: dict[People, set[str]] = field(default_factory=dict)
    complete: set[People] = field(default_factory=set)
    """The kinds of people of whom some file names all, so that anyone else can be forgotten."""
    reviewers: set[str] = field(default_factory=set)
    """Everyone who is asked for a review. It stays empty unless a file lists the assignments."""
    review_types: dict[str, ReviewType] = field(default_factory=dict)
    """For those of `reviewers` whose file gives one."""

    def describe(self, title: str, abstract: str = "") -> None:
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

    def decide(self, key: str, status: str, source: str, place: str) -> None:
        """Note one file's decision. Two whose meanings disagree are an error.

        A decision outranks a file from before it was made, and a word of unknown meaning.
        """
        paper = self[key]
        if not status or (status == NO_DECISION and paper.status):
            return
        old, new = self._outcome(paper.status), self._outcome(status)
        if paper.status in ("", NO_DECISION) or (old is Outcome.UNKNOWN and new is not old):
            paper.status, paper.status_source = status, source
        elif new not in (old, Outcome.UNKNOWN):
            cause = f"paper {key} has another decision in {paper.status_source}"
            raise InputError(source, cause, "Which is current? Give only that export.", place)

    def _outcome(self, status: str) -> Outcome:
        return outcome_of(status, self.batch.config.decisions)

    def hand_over(self) -> None:
        """Add every paper to the batch, with its decision and its assignments."""
        for paper in self.values():
            self.batch.add_submission(self._submission(paper), paper.status)
            types = {self.batch.pseudonyms(who): kind for who, kind in paper.review_types.items()}
            for id in self._pseudonyms(paper.reviewers):
                assignment = self.batch.assignment(paper.id, id)
                self.batch.records.append(replace(assignment, review_type=types.get(id, "primary")))

    def _submission(self, paper: ImportedPaper) -> Submission:
        people = {
            kind: self._pseudonyms(paper.people.get(kind, set())) for kind in get_args(People)
        }
        area_chairs, seniors = people["area_chairs"], people["senior_area_chairs"]
        submission = Submission(
            id=paper.id,
            at=self.batch.at,
            deleted=paper.is_deleted,
            number=read_count(paper.id),
            title=paper.title,
            abstract=paper.abstract,
            track=paper.track,
            subject_areas=paper.subject_areas,
            url=paper.url,
            is_meta_review_optional=paper.is_meta_review_optional,
            authors=people["authors"],
            chairs=self.batch.chairs(sorted({*area_chairs, *seniors})),
            conflicts=people["conflicts"],
            silent_on=tuple(kind for kind in get_args(People) if kind not in paper.complete),
        )
        return with_chair_roles(submission, area_chairs, seniors)

    def _pseudonyms(self, identities: set[str]) -> tuple[str, ...]:
        return tuple(sorted(set(map(self.batch.pseudonyms, identities))))


def conflict_lines(
    batch: ImportBatch, table: Table, keys: Sequence[str]
) -> Iterator[tuple[str, TableRow]]:
    """Yield each row of a list of authors or conflicts, with the number of its paper."""
    problems: list[Problem] = []
    for paper, line in table.lines(keys, problems):
        if paper.isdecimal():
            yield paper, line
        else:
            problems.append(Problem(table.source.name, line.place, "skipped: it names no paper"))
    for problem in problems:
        report_unclear_conflict(batch, problem)


def report_unclear_conflict(batch: ImportBatch, problem: Problem) -> None:
    """Note the problem. In an import it is an error, since the service would show the paper."""
    if batch.is_import:
        cause = f"a conflict can't be understood ({problem.cause})"
        cure = "Download all the files again, and give them as they are."
        raise InputError(problem.source, cause, cure, problem.place)
    batch.problems.append(problem)
