"""What HotCRP's downloads hold, before the parts that several of them repeat are put together."""

from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256

from .....core.records import Comment, Role
from ...batch import NO_DECISION, Batch
from ...files.cells import column_key
from ..papers import Papers
from .fields import Field

_UNDECIDED = ("submitted", "unspecified", "undecided", "nodecision", "unknown")
_UNSUBMITTED = ("draft", "inprogress", "notready", "nosubmission", "nopaper")


@dataclass(kw_only=True)
class Sighting:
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
    is_earlier: bool
    source: str
    place: str


class Contents:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.papers = Papers(batch)
        self.sightings: list[Sighting] = []
        self.responses: dict[str, Comment] = {}
        self.form: dict[str, Field] = {}
        """By keyword. Only the download for reviewqualitycollector.org has it."""
        self.names: dict[str, None] = {}
        """The full names of fields, as a set that keeps the form's order."""
        self.authors_view: set[str] | None = None
        """The fields in the download that shows what the authors see."""
        self.has_assignments: set[str] = set()
        """The papers whose reviewers are listed, whether or not they have written anything."""
        self.sources: list[str] = []

    def decide(self, paper: str, status: str, source: str, place: str) -> None:
        key = column_key(status)
        if key in _UNSUBMITTED:
            self.papers[paper].is_deleted = True
            self.batch.left_out["submissions that were never completed"] += 1
        else:
            self.papers.decide(paper, NO_DECISION if key in _UNDECIDED else status, source, place)

    def assign(self, paper: str, address: str, is_meta: bool, name: str = "") -> None:
        if address:
            self.batch.identify(name, address)
        if is_meta:
            self.papers[paper].add("area_chairs", address)
        elif address:
            self.papers[paper].reviewers.add(address)
            self.has_assignments.add(paper)

    def respond(self, paper: str, response_round: str, text: str) -> None:
        """A paper has one response in each round, which answers all its reviews."""
        name = column_key(response_round)
        # The one unnamed round is "1" in some downloads and true in others.
        suffix = "" if name in ("", "1", "true") else f"-{sha256(name.encode()).hexdigest()[:6]}"
        key = f"{paper}-response{suffix}"
        if text:
            self.responses[key] = Comment(
                id=key, submission_id=paper, at=self.batch.at, role=Role.AUTHOR, text=text
            )
