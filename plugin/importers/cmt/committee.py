"""Reads who reviews and chairs each paper in CMT, and their meta-reviews and discussion."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import get_args

from ....core.assembly import area_chairs_of, silences, with_chair_roles
from ....core.records import (
    SECTION_BREAK,
    Assignment,
    Comment,
    MetaReview,
    Review,
    Role,
    Submission,
    Topic,
)
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from .. import confidential
from ..batch import ImportBatch, RawReview
from ..confidential import CommitteeMember
from ..files.cells import read_count
from ..files.tables import Table, TableRow
from ..forms import wording
from ..forms.detection import likeliest_rating
from ..forms.reviews import collect_questions
from ..forms.wording import numbered, short_label
from . import columns
from .columns import META_EMAIL, META_NAME, REVIEWER_NAME

_REVIEWERS = "reviewers", "revieweremails"
_META_REVIEWERS = "metareviewers", "metarevieweremails"
_SENIORS = "seniormetareviewers", "seniormetarevieweremails"


@dataclass(frozen=True, slots=True)
class _PaperPeople:
    """Who reviews a paper. None stands for a column that the chair hid before exporting."""

    reviewers: list[CommitteeMember] | None
    assigned: int | None
    completed: int | None


class CmtAssignments:
    """Collects each paper's reviewers and chairs. Who owes a review is known once all are read."""

    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self._panels: dict[str, _PaperPeople] = {}
        self._meta_reviewers: dict[str, set[str]] = defaultdict(set)

    def add_paper(self, submission: Submission, line: TableRow) -> Submission:
        """Return the submission with its authors and chairs."""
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
        """Add the chairs' names. If none are listed, whoever wrote the meta-review is the chair."""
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
        """Return the member's pseudonym, matching them to a review by address or by name."""
        for writer in writers:
            known = self.batch.directory[writer]
            if member.is_called(known.name, known.email):
                return writer
        return self._pseudonym(member)

    def _chairs(self, line: TableRow, names: str, addresses: str) -> tuple[str, ...]:
        members = filter(self._is_identified, _members(line, names, addresses))
        return tuple(dict.fromkeys(map(self._pseudonym, members)))

    def _is_identified(self, chair: CommitteeMember) -> bool:
        """Tell whether a chair can be identified. A stored venue needs their address for that."""
        return bool(chair.address or (chair.name and not self.batch.is_import))

    def _pseudonym(self, member: CommitteeMember) -> str:
        return self.batch.identify(member.name, member.address)


def _members(line: TableRow, names_column: str, addresses_column: str) -> list[CommitteeMember]:
    """Pair a cell of names with a cell of addresses, which lists the people in the same order."""
    names = confidential.entries(line.get(names_column))
    addresses = confidential.addresses(line.get(addresses_column))
    if len(names) != len(addresses):
        names, addresses = (
            ([""] * len(addresses), addresses) if addresses else (names, [""] * len(names))
        )
    pairs = list(zip(names, addresses, strict=True))[:REVIEWS_OF_A_SUBMISSION]
    return [CommitteeMember(Role.PUBLIC, "", name, address) for name, address in pairs]


def _count(cell: str) -> int | None:
    count = read_count(cell)
    return count and min(count, REVIEWS_OF_A_SUBMISSION)


def _silences(line: TableRow) -> tuple[Topic, ...]:
    """Return the topics that the row says nothing of. An empty cell of chairs means none."""
    is_stated: dict[Topic, bool] = {
        "authors": bool(line.get("authoremails")),
        "area_chairs": "metarevieweremails" in line.columns,
        "senior_area_chairs": "seniormetarevieweremails" in line.columns,
        "conflicts": False,
    }
    return tuple(topic for topic, stated in is_stated.items() if not stated)


_META_REVIEWER = "the meta-reviewer"


class CommitteePosts:
    """Collects meta-reviews and discussion, and removes names once all of them are known."""

    def __init__(self, batch: ImportBatch, assignments: CmtAssignments) -> None:
        self.batch, self._assignments = batch, assignments
        # The inner dictionaries are sets that keep their order.
        self._members: dict[str, dict[CommitteeMember, None]] = defaultdict(dict)
        self._meta_reviews: list[MetaReview] = []
        self._posts: list[tuple[Comment, CommitteeMember]] = []

    def records(self) -> Iterator[MetaReview | Comment]:
        yield from (replace(review, text=self._scrubbed(review)) for review in self._meta_reviews)
        yield from (self._signed(post, poster) for post, poster in self._posts)

    def remove_names(self, raw: RawReview) -> None:
        members = list(self._members[raw.review.submission_id])
        for key in raw.answers.keys() - raw.layout.choices:
            raw.answers[key] = confidential.without_full_names(raw.answers[key], members)

    def join(self, paper: str, member: CommitteeMember) -> None:
        """Add someone to a paper's committee. With `Role.PUBLIC`, it is only a name to remove."""
        self._members[paper][member] = None

    def add_meta_reviews(self, table: Table) -> None:
        questions = columns.question_columns(table)
        rows = list(table.lines(("paperid",), self.batch.problems))
        answers = [columns.read_answers(line, questions, {}) for _, line in rows]
        asked = collect_questions(columns.layout("", questions), answers)
        rating = likeliest_rating(asked)
        written = [q for q in asked if q.is_prose and q is not rating]
        prose = columns.open_questions(self.batch, "Meta-reviews", written, wording.META_REVIEW)
        dates = ((line.place, line.get("created")) for _, line in rows)
        times = columns.read_times(self.batch, table, dates)
        for (paper, line), given in zip(rows, answers, strict=True):
            member = CommitteeMember(
                Role.CHAIR, _META_REVIEWER, line.get(META_NAME), line.get(META_EMAIL)
            )
            self.join(paper, member)
            self._assignments.add_meta_reviewer(paper, member)
            writer = self.batch.label_on(paper, member.address or member.name)
            verdict = given.get(rating.key, "") if rating else ""
            option = numbered(verdict)
            recommendation = short_label(option.label if option else verdict) or verdict
            text = SECTION_BREAK.join(given[key] for key in prose if key in given)
            id, created = f"{paper}-meta-{writer}", times.get(line.get("created"))
            meta_review = self.batch.meta_review(id, paper, recommendation, text, created)
            self._meta_reviews.append(meta_review)

    def add_discussion(self, table: Table) -> None:
        rows = [
            (paper, line)
            for paper, line in table.lines(("paperid",), self.batch.problems)
            if line.get(*columns.MESSAGE)
        ]
        dates = [line.get("date", "posted", "postedon", "created", "time") for _, line in rows]
        places = (line.place for _, line in rows)
        times = columns.read_times(self.batch, table, zip(places, dates, strict=True))
        for (paper, line), date in zip(rows, dates, strict=True):
            poster, text = _poster(line), _without_markup(line.get(*columns.MESSAGE))
            self.join(paper, replace(poster, role=Role.PUBLIC, alias="[name]"))
            fingerprint = sha256(f"{times.get(date)} {text}".encode()).hexdigest()[:12]
            post = Comment(
                id=f"{paper}-post-{fingerprint}",
                submission_id=paper,
                at=times.get(date, self.batch.at),
                created=times.get(date),
                role=poster.role,
                text=text,
            )
            self._posts.append((post, poster))

    def _signed(self, post: Comment, poster: CommitteeMember) -> Comment:
        """Return the post with its writer's role and alias, and with nobody's name."""
        known = [m for m in self._members[post.submission_id] if m.role is not Role.PUBLIC]
        writer = next((m for m in known if m.is_called(poster.name, poster.address)), poster)
        signature = writer.alias if writer.role is Role.REVIEWER else ""
        text = self._scrubbed(post)
        return replace(post, role=writer.role, signature=signature, text=text)

    def _scrubbed(self, record: MetaReview | Comment) -> str:
        members = self._members[record.submission_id]
        known = [member for member in members if member.role is not Role.PUBLIC]
        names = {member.name_in_any_order for member in known}
        others = [m for m in members if not m.name or m.name_in_any_order not in names]
        return confidential.without_names(record.text, known + others)


def _poster(line: TableRow) -> CommitteeMember:
    name = line.get(
        "name", REVIEWER_NAME, "username", "postedby", "poster", "author", "user", "from"
    )
    name = name or f"{line.get('firstname')} {line.get('lastname')}".strip()
    others = " ".join(line.get(key) for key in line.columns if key not in columns.MESSAGE)
    address = next(iter(confidential.addresses(others)), "")
    title = line.get("role").casefold()
    number = re.search(r"\d+", f"{line.get('reviewernumber')} {title}")
    role = Role.CHAIR if re.search("meta|chair", title) else Role.REVIEWER
    role = Role.AUTHOR if "author" in title else role
    return CommitteeMember(role, f"Reviewer {number[0]}" if number else "", name, address)


def _without_markup(text: str) -> str:
    """Turn the HTML of CMT's discussion editor into text. Plain text stays, with any "a<b"."""
    if not re.search(r"</(?:p|div|span|b|i|li|a|strong|em)>|<br ?/?>", text):
        return text
    from bs4 import BeautifulSoup  # It is slow to load, and few posts need it.

    broken = re.sub(r"</(?:p|div|li)>|<br ?/?>", r"\n\g<0>", text)
    return BeautifulSoup(broken, "html.parser").get_text().strip()
