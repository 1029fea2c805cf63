"""What a paper's committee writes besides reviews: meta-reviews and discussion posts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from ....core.records import SECTION_BREAK, Comment, MetaReview, Role
from .. import confidential
from ..batch import ImportBatch, RawReview
from ..batch_decisions import recommends_acceptance
from ..confidential import CommitteeMember
from ..files.tables import Table, TableRow
from ..forms import wording
from ..forms.detection import likeliest_rating
from ..forms.reviews import collect_questions
from ..forms.wording_options import numbered, short_label
from . import columns
from .columns import META_EMAIL, META_NAME, REVIEWER_NAME
from .committee_staffing import CmtAssignments

_META_REVIEWER = "the meta-reviewer"


class CommitteePosts:
    """Holds the texts back until every export has told who sits on each paper's committee."""

    def __init__(self, batch: ImportBatch, staffing: CmtAssignments) -> None:
        self.batch, self._staffing = batch, staffing
        # The inner dictionaries are sets that keep their order.
        self._members: dict[str, dict[CommitteeMember, None]] = defaultdict(dict)
        self._meta_reviews: list[MetaReview] = []
        self._posts: list[tuple[Comment, CommitteeMember]] = []

    def records(self) -> Iterator[MetaReview | Comment]:
        yield from (replace(review, text=self._scrubbed(review)) for review in self._meta_reviews)
        yield from (self._signed(post, poster) for post, poster in self._posts)

    def remove_names(self, raw_review: RawReview) -> None:
        members = list(self._members[raw_review.review.submission_id])
        for key in raw_review.answers.keys() - raw_review.layout.choices:
            raw_review.answers[key] = confidential.without_full_names(
                raw_review.answers[key], members
            )

    def join(self, paper: str, member: CommitteeMember) -> None:
        """A member with the public's role is only a name to remove."""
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
            self._staffing.add_meta_reviewer(paper, member)
            writer = self.batch.pseudonyms(f"{paper} {member.address or member.name}")[:6]
            verdict = given.get(rating.key, "") if rating else ""
            option = numbered(verdict)
            recommendation = short_label(option.label if option else verdict) or verdict
            self._meta_reviews.append(
                MetaReview(
                    id=f"{paper}-meta-{writer}",
                    submission_id=paper,
                    at=self.batch.at,
                    created=times.get(line.get("created")),
                    recommendation=recommendation,
                    accepts=recommends_acceptance(recommendation, self.batch.config),
                    text=SECTION_BREAK.join(given[key] for key in prose if key in given),
                )
            )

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
        """The post with its writer's role and alias, and with nobody's name."""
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
    address = next(iter(confidential.addresses(" ".join(_address_cells(line)))), "")
    title = line.get("role").casefold()
    number = re.search(r"\d+", f"{line.get('reviewernumber')} {title}")
    role = Role.REVIEWER
    if "author" in title or re.search("meta|chair", title):
        role = Role.AUTHOR if "author" in title else Role.CHAIR
    return CommitteeMember(role, f"Reviewer {number[0]}" if number else "", name, address)


def _address_cells(line: TableRow) -> Iterator[str]:
    return (line.get(key) for key in line.columns if key not in columns.MESSAGE)


def _without_markup(text: str) -> str:
    """CMT's discussion editor saves HTML. A post in plain text stays as it is, with any "a<b"."""
    if not re.search(r"</(?:p|div|span|b|i|li|a|strong|em)>|<br ?/?>", text):
        return text
    from bs4 import BeautifulSoup  # It is slow to load, and few posts need it.

    broken = re.sub(r"</(?:p|div|li)>|<br ?/?>", r"\n\g<0>", text)
    return BeautifulSoup(broken, "html.parser").get_text().strip()
