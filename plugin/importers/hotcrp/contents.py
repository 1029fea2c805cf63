"""Holds what HotCRP's downloads say, until all are read and it can become records."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ....core.records import Comment
from ..decisions import NO_DECISION, DecisionMeaning, meaning_of
from ..files.cells import column_key
from ..papers import ImportedPapers, ReviewType
from ..people import CommitteeMember
from .form import FormHints

HotCrpReviewType = ReviewType | Literal["meta"]

_UNDECIDED = ("submitted", "unspecified", "undecided", "nodecision", "unknown")
_UNSUBMITTED = ("draft", "inprogress", "notready", "nosubmission", "nopaper")


@dataclass(kw_only=True)
class ShownReview:
    """A review as one download shows it."""

    paper: str
    ordinal: str
    """The letter that tells it from the paper's other reviews."""
    writer: CommitteeMember
    answers: dict[str, str] = field(default_factory=dict)
    """By the field's name, or by its keyword where the download has only that."""
    edited: datetime | None = None
    review_type: HotCrpReviewType | None = None
    """Only JSON has it."""
    is_earlier: bool
    source: str
    place: str


class DownloadContents:
    """What all of a conference's downloads hold, gathered before any of it becomes a record."""

    def __init__(self, papers: ImportedPapers) -> None:
        self.batch, self.papers = papers.batch, papers
        self.shown_reviews: list[ShownReview] = []
        self.comments: dict[str, tuple[Comment, str]] = {}
        """The responses and comments by id, each with its writer's address."""
        self.form = FormHints()
        self.shows_progress = False
        """Some download would hold the submitted reviews, if there were any."""
        self.refused: set[str] = set()
        """The papers that HotCRP says it hides from whoever downloaded a file."""
        self.lists_people: dict[str, bool] = {}
        """For each paper in JSON, whether its authors or its conflicts are given."""
        self.sources: list[str] = []
        self._statuses: dict[tuple[str, str], tuple[str, str]] = {}
        self._explained: dict[str, str] = {}

    @property
    def hidden(self) -> set[str]:
        """The papers hidden from a downloader. One download shows that only by lacking people."""
        bare = {paper for paper, has_people in self.lists_people.items() if not has_people}
        is_telling = any(self.lists_people.values())
        return self.refused | {p for p in bare if is_telling and not self.papers[p].people}

    def note_status(self, paper: str, status: str, source: str, place: str) -> None:
        """Note a decision or a status, which `decide` weighs once all files are read."""
        if status:
            self._statuses.setdefault((paper, status), (source, place))

    def explain_decision(self, name: str, status: str) -> None:
        """Learn from JSON what one of the site's decisions means, where its name would mislead."""
        meaning, by_name = meaning_of(status, {}), meaning_of(name, self.batch.config.decisions)
        is_chairs_choice = by_name is not meaning_of(name, {})
        if meaning not in (by_name, DecisionMeaning.UNKNOWN) and not is_chairs_choice:
            explained = f"{name} ({status})"
            is_clear = meaning_of(explained, {}) is meaning
            self._explained[column_key(name)] = explained if is_clear else status

    def decide(self) -> None:
        """Give each paper the one decision that the downloads agree on."""
        hidden = self.hidden
        withdrawn = {paper for paper, status in self._statuses if column_key(status) == "withdrawn"}
        for (paper, status), (source, place) in self._statuses.items():
            key = column_key(status)
            # A withdrawn paper keeps its decision in HotCRP, and the Scores download shows that.
            if paper in withdrawn and key != "withdrawn":
                continue
            if key in _UNSUBMITTED:
                self.papers[paper].is_deleted = True
                self.batch.left_out["submissions that were never completed"] += 1
            elif key not in _UNDECIDED:
                self.papers.decide(paper, self._explained.get(key, status), source, place)
            elif paper not in hidden:
                self.papers.decide(paper, NO_DECISION, source, place)

    def assign(self, paper: str, person: CommitteeMember, kind: HotCrpReviewType) -> None:
        """Ask someone for a review of this kind. A meta-reviewer becomes the area chair."""
        if not person.address:
            return
        if kind == "meta":
            self.papers.add_chair(paper, "area_chairs", person)
        else:
            self.batch.identify(person.name, person.address)
            self.papers[paper].reviewers[person.address] = kind
