"""Tells EasyChair's tables apart, and works out from them who has which role on each paper."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from itertools import chain

from ....core.errors import InputError
from ..files.cells import column_key, plain_words, read_id
from ..files.spreadsheets import SheetRow
from ..files.tables import Table, TableRow
from ..papers import ImportedPapers, People, report_unclear_conflict
from ..people import CommitteeMember

SUBMISSION = ("submission", "submissionid", "paperid")
"""EasyChair's "submission #", and what a chair may have renamed it to."""
MARKS = frozenset({"submission", "person", "member", "formfields", "reviewssent", "keywords"})


class EasyChairTable(Enum):
    """The tables of an EasyChair export. Each value is the file's name."""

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


_CHAIRING_ROLES: dict[str, People] = {
    "senior pc member": "area_chairs",
    "associate chair": "senior_area_chairs",
}


class ProgramCommittee:
    """Gives the papers their people. Add members, reviewers and meta-reviewers before the rest."""

    def __init__(self, papers: ImportedPapers) -> None:
        self._papers, self._batch = papers, papers.batch
        self._members: dict[str, CommitteeMember] = {}
        self._roles: dict[CommitteeMember, str] = defaultdict(str)
        self._addresses: dict[str, set[str]] = defaultdict(set)
        """By person number, since someone may be an author under another address."""
        self._reviewed: set[tuple[str, CommitteeMember]] = set()
        """Each paper and member with a review, which a subreviewer may have written."""
        self._writers: dict[str, set[str]] = defaultdict(set)
        self._meta_reviewed: set[tuple[str, CommitteeMember]] = set()

    def add_member(self, number: str, line: TableRow) -> None:
        member = self._members[number] = _person(line)
        self._roles[member] = plain_words(line.get("role"))
        if person := read_id(line.get("person")):
            self._addresses[person].add(member.address)

    def add_reviewer(self, paper: str, line: TableRow) -> str | None:
        """Return the pseudonym of a review's writer: the member, or else their subreviewer."""
        member, subreviewer = self._member(line), _person(line, "reviewer")
        writer = subreviewer if subreviewer.identity else member
        self._reviewed.add((paper, member))
        self._writers[paper].add(writer.identity)
        self._batch.committees[paper].add(member)
        self._batch.committees[paper].add(writer)
        return self._batch.identify(writer.name, writer.address) if writer.identity else None

    def add_meta_reviewer(self, paper: str, line: TableRow) -> CommitteeMember:
        """Make a meta-review's writer an area chair of the paper, and return them."""
        member = self._member(line)
        self._meta_reviewed.add((paper, member))
        self._batch.committees[paper].add(member)
        self._papers[paper].add("area_chairs", member.identity)
        self._note_name(member)
        return member

    def add_author(self, paper: str, line: TableRow) -> None:
        others = self._addresses.get(read_id(line.get("person")), ())
        is_complete = bool(self._members)
        self._papers[paper].add("authors", _person(line).identity, *others, complete=is_complete)

    def add_conflict(self, paper: str, line: TableRow) -> None:
        """Note a conflict. An import needs the member's address, by which it is enforced."""
        member = self._member(line)
        if not self._members and self._batch.is_import:
            cause = "its conflicts name members by number, and nothing gives their addresses"
            raise InputError(line.source, cause, "Give committee.csv from the same export with it.")
        if self._members and not member.address:
            problem = line.problem("committee.csv has no address for its member")
            report_unclear_conflict(self._batch, problem)
        self._papers[paper].add("conflicts", member.identity)

    def add_assignment(self, key: str, line: TableRow) -> None:
        """Make a member who has written no review a chair of the paper, or else a reviewer."""
        paper, member = self._papers[key], self._member(line)
        self._note_name(member)
        if self._members:
            paper.complete |= {"area_chairs", "senior_area_chairs"}
            self._batch.fully_assigned.add(key)
        paper.reviewers |= dict.fromkeys(self._writers[key], "primary")
        if (key, member) in self._reviewed:
            return
        if self._roles[member] in _CHAIRING_ROLES:
            paper.add(_CHAIRING_ROLES[self._roles[member]], member.identity)
        elif (key, member) not in self._meta_reviewed:
            paper.reviewers[member.identity] = "primary"

    def _member(self, line: TableRow) -> CommitteeMember:
        number = read_id(line.get("member"))
        name = line.get("membername") or (number and f"member {number}")
        return self._members.get(number, CommitteeMember(name))

    def _note_name(self, member: CommitteeMember) -> None:
        """Let a member be named in the records only if they are a chair, or names are shown."""
        id, role = self._batch.identify(member.name, member.address), self._roles[member]
        # Any member may write a meta-review, and one without a chair's role is a reviewer.
        is_chair = role in _CHAIRING_ROLES or role.endswith("chair")
        if not member.identity or not (is_chair or self._batch.config.show_names):
            del self._batch.directory[id]


def _person(line: TableRow, prefix: str = "") -> CommitteeMember:
    name = f"{line.get(f'{prefix}firstname')} {line.get(f'{prefix}lastname')}".strip()
    return CommitteeMember(name, line.get(f"{prefix}email"))
