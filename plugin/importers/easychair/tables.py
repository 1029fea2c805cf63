"""Tells EasyChair's tables apart, and reads those about the program committee."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain

from ....core.errors import InputError, Problem
from ....core.records import Role
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from ..confidential import CommitteeMember
from ..files.cells import column_key, plain_words, read_id
from ..files.spreadsheets import SheetRow
from ..files.tables import Table, TableRow
from ..format_reader import ImportedPapers, People, report_unclear_conflict

SUBMISSION = ("submission", "submissionid", "paperid")
"""EasyChair's "submission #", and what a chair may have renamed it to."""
MARKS = frozenset({"submission", "person", "member", "formfields", "reviewssent", "keywords"})


class EasyChairTable(Enum):
    """Each value is the file's name."""

    SUBMISSIONS = "submission"
    META_REVIEWS = "metareview"
    REVIEWS = "review"
    ASSIGNMENTS = "assignment"
    CONFLICTS = "conflict"
    BIDS = "bidding"
    COMMITTEE = "committee"
    AUTHORS = "author"


_PERSON = ["first name", "last name", "email", "country", "affiliation", "Web page"]
_MEMBER_AND_PAPER = ["member #", "member name", "submission #"]
_SUBMISSION_DETAILS = [
    *("title", "authors", "submitted", "last updated", "form fields", "keywords", "decision"),
    *("notified", "reviews sent", "abstract", "deleted?"),
]
_REVIEW_START = ["#", "submission #", "member #", "member name", "number"]
_REVIEW_END = [
    *("reviewer first name", "reviewer last name", "reviewer email", "reviewer person #"),
    *("date", "time", "attachment?"),
]
_HEADERS = {
    EasyChairTable.META_REVIEWS: [
        *("submission #", "member #", "member name", "recommendation", "text", "PC-only part"),
        *("date", "time"),
    ],
    EasyChairTable.ASSIGNMENTS: _MEMBER_AND_PAPER,
    EasyChairTable.CONFLICTS: _MEMBER_AND_PAPER,
    EasyChairTable.BIDS: [*_MEMBER_AND_PAPER, "bid"],
    EasyChairTable.COMMITTEE: ["#", "person #", *_PERSON, "role"],
    EasyChairTable.AUTHORS: ["submission #", *_PERSON, "person #", "corresponding?"],
}
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")
_SCORE = re.compile(r"[^\n]+: *[-+−]?\d")


def recognise(table: Table) -> tuple[EasyChairTable, Table] | None:
    """Return which of EasyChair's tables this is, and the table with any missing header added."""
    if not table.header:
        rows = [row for row in table.above if _is_number(row.cells[0])]
        header = _missing_header(table, rows) if rows else None
        if header is None:
            return None
        below = [row for row in table.above if row.number >= rows[0].number]
        header += [""] * (max(len(row.cells) for row in rows) - len(header))
        table = replace(table, header=header, rows=chain(below, table.rows), above=())
    if "#" in table.header:
        # As a key it would be empty, like that of a column without a name.
        table.columns["#"] = table.header.index("#")
    kind = _kind(table)
    return (kind, table) if kind else None


def _kind(table: Table) -> EasyChairTable | None:
    if not table.has(*SUBMISSION):
        if table.has("#") and table.has("person") and table.has("role"):
            return EasyChairTable.COMMITTEE
        is_papers = table.has("#") and table.has("title") and table.has("authors", "decision")
        return EasyChairTable.SUBMISSIONS if is_papers else None
    if table.has("title") and table.has("formfields", "reviewssent"):
        return EasyChairTable.SUBMISSIONS
    if table.has("person") and table.has("email"):
        return EasyChairTable.AUTHORS
    if not table.has("member", "membername"):
        return None
    if table.has("scores", "totalscore", "reviewerperson"):
        return EasyChairTable.REVIEWS
    if table.has("pconlypart") or (table.has("recommendation") and table.has("text")):
        return EasyChairTable.META_REVIEWS
    if table.has("bid"):
        return EasyChairTable.BIDS
    # Assignments, conflicts and watch lists have the same columns.
    named = _named_kind(table)
    return named if named in (EasyChairTable.ASSIGNMENTS, EasyChairTable.CONFLICTS) else None


def _named_kind(table: Table) -> EasyChairTable | None:
    for name in (table.sheet, table.source.path.name.partition(".")[0]):
        for kind in EasyChairTable:
            if re.search(rf"{kind.value}s?(?:ofinterests?)?\d*$", column_key(name)):
                return kind
    return None


def _missing_header(table: Table, rows: Sequence[SheetRow]) -> list[str] | None:
    """Infer a header: from the cells for reviews and submissions, else from the file's name."""
    if header := _review_header(rows):
        return header
    for start in (["#"], ["#", "track #", "track name"]):
        header = [*start, *_SUBMISSION_DETAILS]
        is_wide = len(rows[0].cells) > header.index("decision")
        if is_wide and all(map(_DATE.match, _column(rows, header.index("submitted")))):
            return header
    kind = _named_kind(table)
    header = list(_HEADERS.get(kind, ())) if kind else []
    numbers = (_column(rows, index) for index, name in enumerate(header) if name.endswith("#"))
    return header if header and all(map(_is_number, chain(*numbers))) else None


def _review_header(rows: Sequence[SheetRow]) -> list[str] | None:
    """Infer the header of review.csv, which may or may not have `version` and `total score`."""
    if not all(_is_number(cell) for index in (1, 2, 4) for cell in _column(rows, index)):
        return None
    header = list(_REVIEW_START)
    if all(map(_is_number, _column(rows, len(header)))):
        header.append("version")
    header += ["text", "scores"]
    if not any(map(_SCORE.match, _column(rows, len(header) - 1))):
        return None
    date_without_total = len(header) + _REVIEW_END.index("date")
    if not any(map(_DATE.match, _column(rows, date_without_total))):
        header.append("total score")
    return header + _REVIEW_END


def _column(rows: Sequence[SheetRow], index: int) -> list[str]:
    return [row.cells[index] if index < len(row.cells) else "" for row in rows]


def _is_number(cell: str) -> bool:
    return read_id(cell).isdecimal()


# Who has which part in each paper. EasyChair's tables name members by number.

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
    """Works out who has which role on each paper. Rows wait, as committee.csv may come last."""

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
        """Record and return who wrote a review: the member, or a subreviewer in their place."""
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
        """Refuse to import conflicts without committee.csv, which has the members' addresses."""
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
