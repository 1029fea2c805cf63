"""Reads who reviews and chairs each paper in CMT, and their meta-reviews and discussion."""

import re
from collections import defaultdict
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from ....core.records import SECTION_BREAK, Comment, MetaReview, Role
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from .. import people
from ..files.cells import read_count
from ..files.tables import Table, TableRow
from ..forms import wording
from ..forms.detection import likeliest_rating
from ..forms.reviews import collect_questions
from ..forms.wording import numbered, short_label
from ..papers import ImportedPapers, People
from ..people import CommitteeMember
from . import columns
from .columns import META_EMAIL, META_NAME, REVIEWER_NAME

# The columns of names and of addresses in the Papers export.
_REVIEWERS = "reviewers", "revieweremails"
_CHAIRS: dict[People, tuple[str, str]] = {
    "area_chairs": ("metareviewers", "metarevieweremails"),
    "senior_area_chairs": ("seniormetareviewers", "seniormetarevieweremails"),
}
_POSTED = ("date", "posted", "postedon", "created", "time")


class _Panel(NamedTuple):
    """A paper's reviewers, as the Papers export names and counts them."""

    reviewers: list[CommitteeMember]
    assigned: int
    completed: int


class CmtCommittee:
    """Collects each paper's people and posts.

    Who owes a review, and whose names must go from a post, is known only once all files are read.
    """

    def __init__(self, papers: ImportedPapers) -> None:
        self.batch, self._papers = papers.batch, papers
        self.writers: dict[str, list[CommitteeMember]] = defaultdict(list)
        """By paper, the writer of each current review."""
        self._panels: dict[str, _Panel] = {}
        self._meta_reviews: list[tuple[MetaReview, CommitteeMember]] = []
        self._posts: list[tuple[Comment, CommitteeMember]] = []

    def add_paper(self, paper: str, line: TableRow) -> None:
        """Read the reviewers and the chairs in a row of the Papers export."""
        assigned, completed = read_count(line.get("assigned")), read_count(line.get("completed"))
        # A chair may have hidden any of these columns before exporting.
        if assigned is not None or any(column in line.columns for column in _REVIEWERS):
            counts = (min(count or 0, REVIEWS_OF_A_SUBMISSION) for count in (assigned, completed))
            self._panels[paper] = _Panel(_members(line, *_REVIEWERS), *counts)
        for kind, (names, addresses) in _CHAIRS.items():
            self._papers[paper].add(kind, complete=addresses in line.columns)
            for chair in filter(self._can_be_chair, _members(line, names, addresses)):
                self._papers.add_chair(paper, kind, chair)
        for names, _ in (_REVIEWERS, *_CHAIRS.values()):
            for name in people.entries(line.get(names)):
                self.batch.committees[paper].add(CommitteeMember(name))

    def add_meta_reviews(self, table: Table) -> None:
        questions = columns.question_columns(table)
        rows = list(table.lines(("paperid",), self.batch.problems))
        answers = [questions.read(line) for _, line in rows]
        asked = collect_questions(questions.layout(), answers)
        rating = likeliest_rating(asked)
        written = [q for q in asked if q.is_prose and q is not rating]
        prose = columns.open_questions(self.batch, "Meta-reviews", written, wording.META_REVIEW)
        times = columns.read_times(self.batch, rows, "created")
        for (paper, line), given in zip(rows, answers, strict=True):
            name, address = line.get(META_NAME), line.get(META_EMAIL)
            writer = CommitteeMember(name, address, Role.CHAIR, "the meta-reviewer")
            self.batch.committees[paper].add(writer)
            verdict = given.get(rating.key, "") if rating else ""
            option = numbered(verdict)
            meta_review = self.batch.meta_review(
                id=f"{paper}-meta-{self.batch.label_on(paper, writer.identity)}",
                paper=paper,
                recommendation=short_label(option.label if option else verdict) or verdict,
                text=SECTION_BREAK.join(given[key] for key in prose if key in given),
                created=times.get(line.get("created")),
            )
            self._meta_reviews.append((meta_review, writer))

    def add_discussion(self, table: Table) -> None:
        lines = table.lines(("paperid",), self.batch.problems)
        rows = [(paper, line) for paper, line in lines if line.get(*columns.MESSAGE)]
        times = columns.read_times(self.batch, rows, *_POSTED)
        for paper, line in rows:
            poster, text = _poster(line), _without_markup(line.get(*columns.MESSAGE))
            self.batch.committees[paper].add(CommitteeMember(poster.name, poster.address))
            posted = times.get(line.get(*_POSTED))
            fingerprint = sha256(f"{posted} {text}".encode()).hexdigest()[:12]
            post = Comment(
                id=f"{paper}-post-{fingerprint}",
                submission_id=paper,
                at=posted or self.batch.at,
                created=posted,
                role=poster.role,
                text=text,
            )
            self._posts.append((post, poster))

    def finish(self) -> None:
        """Add the assignments to the batch, and the meta-reviews and posts without any names."""
        self._add_assignments()
        # Where the Papers export lists no area chairs, whoever wrote a meta-review is one.
        unchaired = {
            paper.id
            for paper in self._papers.values()
            if "area_chairs" not in paper.complete and not paper.people.get("area_chairs")
        }
        for meta_review, writer in self._meta_reviews:
            paper = meta_review.submission_id
            if paper in unchaired and self._can_be_chair(writer):
                self._papers.add_chair(paper, "area_chairs", writer)
            text = self.batch.committees[paper].without_names(meta_review.text)
            self.batch.records.append(replace(meta_review, text=text))
        for post, poster in self._posts:
            committee = self.batch.committees[post.submission_id]
            writer, text = committee.with_role(poster), committee.without_names(post.text)
            signature = writer.alias if writer.role is Role.REVIEWER else ""
            post = replace(post, role=writer.role, signature=signature, text=text)
            self.batch.records.append(post)

    def _add_assignments(self) -> None:
        batch = self.batch
        # An import of Papers alone joins reviews that are stored.
        has_all_reviews = bool(self.writers) or not batch.is_import
        papers_behind = 0
        for paper, panel in self._panels.items():
            writers = self.writers[paper]
            unseen = max(panel.completed - len(writers), 0) if has_all_reviews else 0
            papers_behind += bool(unseen)
            owing = [m for m in panel.reviewers if not any(map(m.is_same_person, writers))]
            # If a completed review is not in the input, any of them may have written it.
            named = writers if unseen else writers + owing
            ids = dict.fromkeys(batch.identify(m.name, m.address) for m in named if m.identity)
            seats = (len(panel.reviewers) or panel.assigned) - unseen
            batch.fully_assigned.add(paper)
            batch.records += (batch.assignment(paper, id) for id in ids)
            batch.records += (batch.seat(paper, seat + 1) for seat in range(len(ids), seats))
        if papers_behind:
            batch.notices.append(
                f"Papers for which CMT counts more completed reviews than the input holds: "
                f"{papers_behind:,}. Who owes a review of those is unknown. Export Reviews again."
            )

    def _can_be_chair(self, member: CommitteeMember) -> bool:
        """Tell whether a chair can be identified. A stored venue needs their address for that."""
        return bool(member.address or (member.name and not self.batch.is_import))


def _members(line: TableRow, names_column: str, addresses_column: str) -> list[CommitteeMember]:
    """Pair a cell of names with a cell of addresses, which lists the people in the same order."""
    names = people.entries(line.get(names_column))
    addresses = people.addresses(line.get(addresses_column))
    if not addresses:
        addresses = [""] * len(names)
    elif len(names) != len(addresses):
        names = [""] * len(addresses)
    return list(map(CommitteeMember, names, addresses))[:REVIEWS_OF_A_SUBMISSION]


def _poster(line: TableRow) -> CommitteeMember:
    """Return who wrote a post, from whichever columns the Discussion export has."""
    name = line.get(
        "name", REVIEWER_NAME, "username", "postedby", "poster", "author", "user", "from"
    )
    name = name or f"{line.get('firstname')} {line.get('lastname')}".strip()
    others = " ".join(line.get(key) for key in line.columns if key not in columns.MESSAGE)
    title = line.get("role").casefold()
    number = re.search(r"\d+", f"{line.get('reviewernumber')} {title}")
    role = Role.CHAIR if re.search("meta|chair", title) else Role.REVIEWER
    role = Role.AUTHOR if "author" in title else role
    alias = f"Reviewer {number[0]}" if number else ""
    return CommitteeMember(name, people.first_address(others), role, alias)


def _without_markup(text: str) -> str:
    """Turn the HTML of CMT's discussion editor into text. Plain text stays, with any "a<b"."""
    if not re.search(r"</(?:p|div|span|b|i|li|a|strong|em)>|<br ?/?>", text):
        return text
    from bs4 import BeautifulSoup  # It is slow to load, and few posts need it.

    broken = re.sub(r"</(?:p|div|li)>|<br ?/?>", r"\n\g<0>", text)
    return BeautifulSoup(broken, "html.parser").get_text().strip()
