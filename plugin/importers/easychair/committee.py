"""Works out who has which role on each paper. EasyChair's tables name members by number."""

from collections import defaultdict

from ....core.errors import InputError
from ..files.cells import plain_words, read_id
from ..files.tables import TableRow
from ..papers import ImportedPapers, People, report_unclear_conflict
from ..people import CommitteeMember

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
