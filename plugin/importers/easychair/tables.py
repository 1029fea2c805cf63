"""Who has which part in each paper. EasyChair's tables name members by number."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

from ....core.errors import InputError, Problem
from ....core.records import Role
from ....core.venue_bounds import REVIEWS_OF_A_SUBMISSION
from ..confidential import CommitteeMember
from ..files.cells import plain_words, read_id
from ..files.tables import TableRow
from ..format_reader import ImportedPapers, People, report_unclear_conflict

_CHAIRING_ROLES: dict[str, People] = {
    "senior pc member": "area_chairs",
    "associate chair": "senior_area_chairs",
}


@dataclass(frozen=True, slots=True)
class EasyChairMember:
    name: str = field(repr=False)
    address: str = field(default="", repr=False)
    role: str = ""

    @property
    def identity(self) -> str:
        return self.address or self.name


class ProgramCommittee:
    """Holds rows back until every table is read, since any may come before committee.csv."""

    def __init__(self, papers: ImportedPapers) -> None:
        self._papers = papers
        self._members: dict[str, EasyChairMember] = {}
        self._addresses: dict[str, set[str]] = defaultdict(set)
        """By person number, since someone may be an author under another address."""
        self._authors: list[tuple[str, TableRow]] = []
        self._assignments: list[tuple[str, TableRow]] = []
        self._conflicts: list[tuple[str, TableRow, str]] = []
        self._reviewers: dict[str, dict[EasyChairMember, set[EasyChairMember]]] = defaultdict(dict)
        """For each paper and member, who wrote the member's reviews."""
        self._meta_reviewers: dict[str, set[EasyChairMember]] = defaultdict(set)

    def add_member(self, number: str, line: TableRow) -> None:
        self._members[number] = EasyChairMember(
            _name(line), line.get("email"), plain_words(line.get("role"))
        )
        self._addresses[read_id(line.get("person"))].add(line.get("email"))

    def add_author(self, paper: str, line: TableRow) -> None:
        self._authors.append((paper, line))

    def add_assignment(self, paper: str, line: TableRow) -> None:
        self._assignments.append((paper, line))

    def add_conflict(self, paper: str, line: TableRow, source: str) -> None:
        self._conflicts.append((paper, line, source))

    def member(self, line: TableRow) -> EasyChairMember:
        number = read_id(line.get("member"))
        name = line.get("membername") or (number and f"member {number}")
        return self._members.get(number, EasyChairMember(name))

    def reviewer(self, paper: str, line: TableRow) -> EasyChairMember:
        """Notes who wrote a review: the member, or a subreviewer in their place."""
        member = self.member(line)
        stand_in = EasyChairMember(_name(line, "reviewer"), line.get("revieweremail"))
        writer = stand_in if stand_in.identity else member
        self._reviewers[paper].setdefault(member, set()).add(writer)
        return writer

    def meta_reviewer(self, paper: str, line: TableRow) -> EasyChairMember:
        self._meta_reviewers[paper].add(self.member(line))
        return self.member(line)

    def names_to_remove(self, paper: str) -> list[CommitteeMember]:
        reviewers = self._reviewers[paper]
        people = {*reviewers, *set[EasyChairMember]().union(*reviewers.values())}
        people |= self._meta_reviewers[paper]
        ordered = sorted(people, key=lambda person: person.identity)[: 2 * REVIEWS_OF_A_SUBMISSION]
        return [
            CommitteeMember(Role.PUBLIC, "[name]", person.name, person.address)
            for person in ordered
        ]

    def finish(self) -> None:
        self._note_names()
        for paper, line in self._authors:
            number = read_id(line.get("person"))
            others = self._addresses.get(number, set()) if number else set()
            identity = line.get("email") or _name(line)
            self._papers[paper].add("authors", identity, *others, complete=bool(self._members))
        for paper, line, source in self._conflicts:
            self._require_addresses(source)
            if self._members and not self.member(line).address:
                problem = Problem(source, line.place, "committee.csv has no address for its member")
                report_unclear_conflict(self._papers.batch, problem)
            self._papers[paper].add("conflicts", self.member(line).identity)
        for paper, members in self._meta_reviewers.items():
            self._papers[paper].add("area_chairs", *(member.identity for member in members))
        for paper, line in self._assignments:
            self._assign(paper, self.member(line))

    def _note_names(self) -> None:
        batch, assigned = self._papers.batch, (self.member(line) for _, line in self._assignments)
        for person in chain(assigned, *self._meta_reviewers.values()):
            if person.identity:
                id = batch.identify(person.name, person.address)
                # Any member may write a meta-review, and one without a chair's role is a reviewer.
                is_chair = person.role in _CHAIRING_ROLES or person.role.endswith("chair")
                if not is_chair and not batch.config.show_names:
                    del batch.directory[id]

    def _require_addresses(self, source: str) -> None:
        """A stored venue must keep chairs from their conflicts, and knows chairs by address."""
        if not self._members and self._papers.batch.is_import:
            cause = "its conflicts name members by number, and nothing gives their addresses"
            raise InputError(source, cause, "Give committee.csv from the same export with it.")

    def _assign(self, key: str, member: EasyChairMember) -> None:
        paper, written = self._papers[key], self._reviewers[key]
        if self._members:
            paper.complete |= {"area_chairs", "senior_area_chairs"}
            self._papers.batch.fully_assigned.add(key)
        paper.reviewers |= {writer.identity for writers in written.values() for writer in writers}
        if member in written:
            return
        if member.role in _CHAIRING_ROLES:
            paper.add(_CHAIRING_ROLES[member.role], member.identity)
        elif member not in self._meta_reviewers[key]:
            paper.reviewers.add(member.identity)


def _name(line: TableRow, prefix: str = "") -> str:
    return f"{line.get(f'{prefix}firstname')} {line.get(f'{prefix}lastname')}".strip()
