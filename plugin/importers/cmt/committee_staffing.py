"""Who reviews and chairs each paper, from the Papers export's lists of people and its counts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from ....core.assembly_submissions import area_chairs_of, silences, with_chair_roles
from ....core.records import Assignment, Review, Role, Submission, Topic
from ....core.venue_bounds import REVIEWS_OF_A_SUBMISSION
from .. import confidential
from ..batch import ImportBatch
from ..confidential import CommitteeMember
from ..files.cells import read_id
from ..files.tables import TableRow

_REVIEWERS = "reviewers", "revieweremails"
_META_REVIEWERS = "metareviewers", "metarevieweremails"
_SENIORS = "seniormetareviewers", "seniormetarevieweremails"


@dataclass(frozen=True, slots=True)
class _PaperPeople:
    """None is a column that the chair hid before exporting."""

    reviewers: list[CommitteeMember] | None
    assigned: int | None
    completed: int | None


class CmtAssignments:
    """Holds the people back until the reviews are read, which tell who still owes one."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self._panels: dict[str, _PaperPeople] = {}
        self._meta_reviewers: dict[str, set[str]] = defaultdict(set)

    def add_paper(self, submission: Submission, line: TableRow) -> Submission:
        """Returns the submission with its authors and chairs."""
        is_listed = any(column in line.columns for column in _REVIEWERS)
        self._panels[submission.id] = _PaperPeople(
            _members(line, *_REVIEWERS) if is_listed else None,
            _count(line.get("assigned")),
            _count(line.get("completed")),
        )
        cell = f"{line.get('authoremails')};{line.get('primarycontactauthoremail')}"
        authors = map(self.batch.pseudonyms, confidential.addresses(cell))
        seniors, area_chairs = self._chairs(line, *_SENIORS), self._chairs(line, *_META_REVIEWERS)
        return replace(
            with_chair_roles(submission, area_chairs, seniors),
            authors=tuple(dict.fromkeys(authors)),
            silent_on=_silences(line),
        )

    def add_meta_reviewer(self, paper: str, member: CommitteeMember) -> None:
        if self._is_identified(member):
            self._meta_reviewers[paper].add(self._pseudonym(member))

    def with_chairs(self, submission: Submission) -> Submission:
        """Where no list names a paper's meta-reviewers, whoever wrote its meta-review is one."""
        writers = self._meta_reviewers.get(submission.id, set())
        is_listed = bool(area_chairs_of(submission))
        if writers and not is_listed and "area_chairs" in (silent_on := silences(submission)):
            submission = replace(
                with_chair_roles(submission, sorted(writers), submission.senior_area_chairs),
                silent_on=tuple(topic for topic in get_args(Topic) if topic in silent_on),
            )
        return replace(submission, chairs=self.batch.chairs(submission.area_chairs))

    def assignments(self, reviews: Sequence[Review]) -> Iterator[Assignment]:
        written: dict[str, list[Review]] = defaultdict(list)
        for review in reviews:
            written[review.submission_id].append(review)
        # An import of Papers alone joins reviews that are stored.
        has_all_reviews = bool(reviews) or not self.batch.is_import
        behind = 0
        for paper, panel in self._panels.items():
            if panel.reviewers is None and panel.assigned is None:
                continue
            self.batch.fully_assigned.add(paper)
            unseen = max((panel.completed or 0) - len(written[paper]), 0) * has_all_reviews
            behind += bool(unseen)
            yield from self._assignments(paper, panel, written[paper], unseen)
        if behind:
            self.batch.notices.append(
                f"Papers for which CMT counts more completed reviews than the input holds: "
                f"{behind:,}. Who owes a review of those is unknown. Export Reviews again."
            )

    def _assignments(
        self, paper: str, panel: _PaperPeople, written: Sequence[Review], unseen: int
    ) -> Iterator[Assignment]:
        writers = [review.reviewer_id for review in written if review.reviewer_id]
        listed = panel.reviewers or []
        named = writers if unseen else [*writers, *(self._reviewer(m, writers) for m in listed)]
        named = list(dict.fromkeys(named))
        yield from (self.batch.assignment(paper, reviewer) for reviewer in named)
        seats = len(listed) or panel.assigned or 0
        for seat in range(len(named), seats - unseen):
            yield replace(self.batch.assignment(paper, ""), id=f"{paper}-seat-{seat + 1}")

    def _reviewer(self, member: CommitteeMember, writers: Sequence[str]) -> str:
        """One export may have a reviewer's address where the other has only the name."""
        for writer in writers:
            known = self.batch.directory[writer]
            if member.is_called(known.name, known.email):
                return writer
        return self._pseudonym(member)

    def _chairs(self, line: TableRow, names: str, addresses: str) -> tuple[str, ...]:
        members = filter(self._is_identified, _members(line, names, addresses))
        return tuple(dict.fromkeys(map(self._pseudonym, members)))

    def _is_identified(self, chair: CommitteeMember) -> bool:
        """A stored venue knows its chairs by address, so a bare name would be a second person."""
        return bool(chair.address or (chair.name and not self.batch.is_import))

    def _pseudonym(self, member: CommitteeMember) -> str:
        return self.batch.identify(member.name, member.address)


def _members(line: TableRow, names_column: str, addresses_column: str) -> list[CommitteeMember]:
    """The two cells list the same people in the same order."""
    names = confidential.entries(line.get(names_column))
    addresses = confidential.addresses(line.get(addresses_column))
    if len(names) != len(addresses):
        names, addresses = (
            ([""] * len(addresses), addresses) if addresses else (names, [""] * len(names))
        )
    pairs = list(zip(names, addresses, strict=True))[:REVIEWS_OF_A_SUBMISSION]
    return [CommitteeMember(Role.PUBLIC, "", name, address) for name, address in pairs]


def _count(cell: str) -> int | None:
    number = read_id(cell)
    is_count = number.isdecimal() and len(number) < 10
    return min(int(number), REVIEWS_OF_A_SUBMISSION) if is_count else None


def _silences(line: TableRow) -> tuple[Topic, ...]:
    """A chair can hide columns before exporting. An empty cell of chairs says there are none."""
    is_stated: dict[Topic, bool] = {
        "authors": bool(line.get("authoremails")),
        "area_chairs": "metarevieweremails" in line.columns,
        "senior_area_chairs": "seniormetarevieweremails" in line.columns,
        "conflicts": False,
    }
    return tuple(topic for topic, stated in is_stated.items() if not stated)
