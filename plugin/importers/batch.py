"""Collects what the readers find in one set of files."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...core.config import FormConfig, VenueConfig
from ...core.errors import InputError, Problem
from ...core.identifiers import Pseudonyms
from ...core.records import (
    UNDATED,
    AnyRecord,
    Assignment,
    Audience,
    Comment,
    Decision,
    MetaReview,
    Person,
    Platform,
    Review,
    Role,
    Submission,
)
from .decisions import NOT_DECIDED, meaning_of, recommends_acceptance
from .people import PaperCommittee


@dataclass(frozen=True, slots=True)
class FormLayout:
    """What a source knows of a form before any answer is read. Equal layouts are one form."""

    name: str = ""
    wordings: tuple[tuple[str, str], ...] = ()
    """Each question's key and wording. A key that is not here is its own wording."""
    choices: frozenset[str] = frozenset()
    """The keys of the questions whose answers are picked from a list."""
    defaults: tuple[tuple[str, str | tuple[str, ...] | tuple[float, ...]], ...] = ()
    """Settings of `FormConfig` that hold unless the chair gives others."""
    is_main: bool = True
    """False for a further review stage, such as one for position papers."""
    words: tuple[tuple[str, float], ...] = ()
    """The value of each rating that the source gives as a letter, unless the chair gives others."""

    def settings(self, given: FormConfig) -> FormConfig:
        defaults = {"words": dict(self.words), **dict(self.defaults)}
        return FormConfig.model_validate(defaults | given.model_dump(exclude_unset=True))


@dataclass(frozen=True, slots=True)
class RawReview:
    """A review whose answers are not yet interpreted. That needs all the reviews on its form."""

    review: Review
    answers: dict[str, str]
    """By key, in the form's order, without blanks. An option with a value is "5: its label"."""
    layout: FormLayout
    source: str
    place: str
    choices: frozenset[str] = frozenset()
    """Further keys of picked answers, where the source tells that review by review."""
    hidden: frozenset[str] = frozenset()
    """The keys whose answers the authors, or some of the chairs, may not read."""
    audiences: Mapping[str, Audience] = field(default_factory=dict)
    """For the keys whose answers some of the chairs may not read, those who may."""


@dataclass(frozen=True, slots=True)
class EarlierRating:
    """A review's rating from before the rebuttal, as a table gives it."""

    review_id: str
    answer: str
    source: str
    place: str


@dataclass(kw_only=True)
class ImportBatch:
    """Everything that the readers collect from one set of files."""

    config: VenueConfig
    pseudonyms: Pseudonyms
    as_of: datetime | None = None
    has_assignments: bool = False
    """A table of assignments will join the records, so there need be no review yet."""
    takes_chair_notes: bool = False
    platform: Platform | None = None
    names: Counter[str] = field(default_factory=Counter)
    """What the sources call the venue."""
    records: list[AnyRecord] = field(default_factory=list)
    raw_reviews: list[RawReview] = field(default_factory=list)
    earlier_ratings: list[EarlierRating] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many things of each kind were passed over on purpose."""
    unusable: list[InputError] = field(default_factory=list)
    """Files that are recognised but have no reviews to give. Without any others, that is fatal."""
    splits: dict[str, str] = field(default_factory=dict)
    fully_assigned: set[str] = field(default_factory=set)
    is_partial: bool | None = None
    """This, `splits` and `fully_assigned` are explained on `Export`."""
    listed_kinds: set[type] = field(default_factory=set)
    """The kinds of record for which the files have a column, so that an empty cell means none."""
    hidden_submissions: set[str] = field(default_factory=set)
    """Those that the platform kept from whoever made the export. An import must not remove them."""
    hidden_questions: set[str] = field(default_factory=set)
    """The names of the text questions that the platform says it hides from the authors."""
    directory: dict[str, Person] = field(default_factory=dict, repr=False)
    """Names and addresses by pseudonym. A reviewer's are stored only with `show_names`."""
    committees: defaultdict[str, PaperCommittee] = field(
        default_factory=lambda: defaultdict(PaperCommittee)
    )
    """By submission, the people whose names are removed from its texts."""

    @property
    def is_import(self) -> bool:
        """The records will join stored ones, which may have what these lack."""
        return self.as_of is not None

    @property
    def at(self) -> datetime:
        """The time of a state whose source gives none that can be trusted."""
        return self.as_of or UNDATED

    @property
    def current_reviews(self) -> list[RawReview]:
        """The raw reviews, without their states from before the rebuttal."""
        return [raw for raw in self.raw_reviews if not raw.review.before_rebuttal]

    def identify(self, name: str, email: str = "", identity: str = "") -> str:
        """Remember someone's name and address, and return their pseudonym.

        The pseudonym is made from `identity`, or else from the address, or else from the name.
        """
        id = self.pseudonyms(identity or email or name)
        known = self.directory.get(id, Person(id=id))
        name, email = known.name or " ".join(name.split()), known.email or email
        self.directory[id] = Person(id=id, name=name, email=email)
        return id

    def label_on(self, paper: str, person: str) -> str:
        """Return a short label for someone, which is stable but differs from paper to paper."""
        return self.pseudonyms(f"{paper} {person}")[:6]

    def review(self, paper: str, label: str, earlier: bool, writer: str | None = None) -> Review:
        """Make an empty review, which its form fills in later. `writer` is a pseudonym."""
        return Review(
            id=f"{paper}-{label}",
            submission_id=paper,
            at=self.at,
            seen=self.as_of,
            signature=f"Reviewer {label}",
            reviewer_id=writer,
            before_rebuttal=earlier,
        )

    def response(self, id: str, paper: str, text: str, review_id: str | None) -> Comment:
        """Make the authors' response to one review, or with None to all of them."""
        return Comment(
            id=id, submission_id=paper, at=self.at, role=Role.AUTHOR, parent_id=review_id, text=text
        )

    def meta_review(
        self, id: str, paper: str, recommendation: str, text: str, created: datetime | None = None
    ) -> MetaReview:
        return MetaReview(
            id=id,
            submission_id=paper,
            at=self.at,
            created=created,
            recommendation=recommendation,
            accepts=recommends_acceptance(recommendation, self.config),
            text=text,
        )

    def assignment(self, submission_id: str, reviewer_id: str) -> Assignment:
        """Make an assignment, with the reviewer's name and address if the venue shows them."""
        known = self.directory.get(reviewer_id) if self.config.show_names else None
        return Assignment(
            id=f"{submission_id}-{reviewer_id}",
            submission_id=submission_id,
            at=self.at,
            reviewer_id=reviewer_id,
            name=known.name if known else "",
            email=known.email if known else "",
        )

    def seat(self, submission_id: str, number: int) -> Assignment:
        """Make an assignment for a reviewer whom the source counts but doesn't name."""
        return replace(self.assignment(submission_id, ""), id=f"{submission_id}-seat-{number}")

    def remove_names_from_reviews(self) -> None:
        """Take each committee's names and addresses out of its paper's reviews."""
        for raw in self.raw_reviews:
            if committee := self.committees.get(raw.review.submission_id):
                for key in raw.answers.keys() - raw.layout.choices:
                    raw.answers[key] = committee.without_full_names(raw.answers[key])

    def name_writers(self) -> None:
        """Add an assignment for each review's writer, since that is where names are stored."""
        if not self.config.show_names:
            return
        listed = {record.id for record in self.records if isinstance(record, Assignment)}
        for review in (raw.review for raw in self.current_reviews):
            if review.reviewer_id and review.reviewer_id in self.directory:
                assignment = self.assignment(review.submission_id, review.reviewer_id)
                if assignment.id not in listed:
                    listed.add(assignment.id)
                    self.records.append(replace(assignment, is_implied=True))

    def add_submission(self, submission: Submission, status: str) -> None:
        """Add a submission from a spreadsheet, where one cell gives its decision or its fate."""
        if not status:
            self.records.append(replace(submission, silent_on=(*submission.silent_on, "status")))
            return
        meaning = meaning_of(status, self.config.decisions)
        # Whoever has only their own part of a venue has exported it, and has seen its decisions.
        is_released = self.config.decisions_released or self.config.partial
        decision = Decision(
            id=f"{submission.id}-decision",
            submission_id=submission.id,
            at=self.at,
            audience=Audience.AREA_CHAIRS if is_released else Audience.PROGRAM_CHAIRS,
            label=status,
            accepted=meaning.accepted,
            deleted=status.casefold() in NOT_DECIDED,
        )
        self.records += [replace(submission, status=meaning.status), decision]
