"""What HotCRP's downloads hold, before the parts that several of them repeat are put together."""

from dataclasses import dataclass, field
from datetime import datetime

from ..batch import NO_DECISION, ImportBatch
from ..batch_decisions import Outcome, outcome_of
from ..files.cells import column_key
from ..format_reader import ImportedPapers, ReviewType
from .contents_comments import HotCrpComment
from .contents_fields import Field

_UNDECIDED = ("submitted", "unspecified", "undecided", "nodecision", "unknown")
_UNSUBMITTED = ("draft", "inprogress", "notready", "nosubmission", "nopaper")


@dataclass(kw_only=True)
class ShownReview:
    """A review as one download shows it."""

    paper: str
    ordinal: str
    """The letter that tells it from the paper's other reviews."""
    name: str = field(default="", repr=False)
    address: str = field(default="", repr=False)
    answers: dict[str, str]
    """By the field's name, or by its keyword where the download has only that."""
    edited: datetime | None = None
    is_meta: bool = False
    review_type: ReviewType | None = None
    """Only JSON has it."""
    is_earlier: bool
    source: str
    place: str


class DownloadContents:
    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self.papers = ImportedPapers(batch)
        self.shown_reviews: list[ShownReview] = []
        self.comments: list[HotCrpComment] = []
        self.form: dict[str, Field] = {}
        """By keyword. Only the download for reviewqualitycollector.org has it."""
        self.names: dict[str, None] = {}
        """The full names of fields, as a set that keeps the form's order."""
        self.authors_view: set[str] | None = None
        """The fields in the download that shows what the authors see."""
        self.has_assignments: set[str] = set()
        """The papers whose reviewers are listed, whether or not they have written anything."""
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
        """Notes a decision or a status, which `decide` weighs once all files are read."""
        if status:
            self._statuses.setdefault((paper, status), (source, place))

    def explain_decision(self, name: str, status: str) -> None:
        """Learns from JSON what one of the site's decisions means, where its name would mislead."""
        meaning, by_name = outcome_of(status, {}), outcome_of(name, self.batch.config.decisions)
        is_chairs_choice = by_name is not outcome_of(name, {})
        if meaning not in (by_name, Outcome.UNKNOWN) and not is_chairs_choice:
            explained = f"{name} ({status})"
            is_clear = outcome_of(explained, {}) is meaning
            self._explained[column_key(name)] = explained if is_clear else status

    def decide(self) -> None:
        """Gives each paper the one decision that the downloads agree on."""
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

    def assign_meta_reviewer(self, paper: str, address: str, name: str) -> None:
        if address:
            self.batch.identify(name, address)
            self.papers[paper].add("area_chairs", address)

    def assign(self, paper: str, address: str, name: str, review_type: ReviewType) -> None:
        if address:
            self.batch.identify(name, address)
            self.papers[paper].reviewers.add(address)
            self.papers[paper].review_types[address] = review_type
            self.has_assignments.add(paper)
