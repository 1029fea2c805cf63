"""What every source becomes: flat, immutable records that know nothing of their platform.

A record is one state of one thing. An edit is another record with the same id and a later `at`,
so records can arrive twice or in any order. `assembly.py` puts them together. Times are aware.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal

from .errors import Problem
from .scales import Scale

# Sorts before every real time, and stands for a time that the source does not give.
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class Status(StrEnum):
    ACTIVE = "active"
    WITHDRAWN = "withdrawn"
    DESK_REJECTED = "desk_rejected"


class Role(StrEnum):
    AUTHOR = "author"
    REVIEWER = "reviewer"
    CHAIR = "chair"
    PUBLIC = "public"


class Audience(StrEnum):
    """The chairs whom the platform lets read something. Each includes those listed before it."""

    PROGRAM_CHAIRS = "program_chairs"
    SENIOR_AREA_CHAIRS = "senior_area_chairs"
    AREA_CHAIRS = "area_chairs"

    def includes(self, other: "Audience") -> bool:
        return _NARROW_TO_WIDE.index(other) <= _NARROW_TO_WIDE.index(self)

    @classmethod
    def narrowest(cls, audiences: Iterable["Audience"]) -> "Audience":
        return min(audiences, key=_NARROW_TO_WIDE.index, default=cls.AREA_CHAIRS)


_NARROW_TO_WIDE = tuple(Audience)


Topic = Literal["authors", "area_chairs", "senior_area_chairs", "conflicts", "status"]
"""What a source may be silent about. Each is a field of `Submission`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Person:
    """Someone with a task on one submission."""

    id: str
    """Their pseudonym. Empty where the source doesn't tell who it is."""
    signature: str = ""
    """Their anonymous name on this submission, such as "Reviewer k3Zp" or "Area Chair 9bQx"."""
    name: str = ""
    email: str = ""
    """Chairs are named. A reviewer has a name or an address only where the venue shows names."""
    is_secondary: bool = False
    """A second area chair, who sees the submission and owes no meta-review."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Deadlines:
    """When each stage of the cycle ends. None is unknown."""

    reviews: datetime | None = None
    rebuttal: datetime | None = None
    discussion: datetime | None = None
    meta_reviews: datetime | None = None
    decisions: datetime | None = None

    def over(self, other: "Deadlines") -> "Deadlines":
        """Return these deadlines, with the gaps filled from `other`."""
        stages = (stage.name for stage in fields(self))
        return Deadlines(**{s: getattr(self, s) or getattr(other, s) for s in stages})


NO_DEADLINES = Deadlines()


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    id: str
    at: datetime = UNDATED
    """When this state began: the platform's edit time, or else the import's `--as-of`."""
    seen: datetime | None = None
    """The earliest time at which this state was observed, if it comes from a watched history."""
    created: datetime | None = None
    deleted: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission(Record):
    title: str = ""
    number: int | None = None
    abstract: str = ""
    track: str = ""
    subject_areas: tuple[str, ...] = ()
    status: Status = Status.ACTIVE
    status_comment: str = ""
    """The comment of the `Withdrawal` that set the status. It is filled in at assembly."""
    url: str = ""
    ethics_flag: bool = False
    """The platform has flagged it for an ethics review."""
    # People are keyed pseudonyms, here and everywhere else.
    authors: tuple[str, ...] = ()
    area_chairs: tuple[str, ...] = ()
    """Senior ones too."""
    senior_area_chairs: tuple[str, ...] = ()
    in_both_roles: tuple[str, ...] = ()
    """The senior area chairs who are also area chairs of this submission."""
    conflicts: tuple[str, ...] = ()
    silent_on: tuple[Topic, ...] = ()
    """What the source leaves out, wholly or in part. What earlier states said of it still holds."""
    chairs: tuple[Person, ...] = ()
    """What the source tells of those in `area_chairs`. Being listed here gives no access."""
    is_meta_review_optional: bool = False
    """The platform expects a meta-review only where it has assigned someone to write one."""
    deadlines: Deadlines = NO_DEADLINES
    """Those in force for this submission, so with any extension."""

    @property
    def submission_id(self) -> str:
        return self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Record):
    """Anything posted under a submission."""

    submission_id: str
    audience: Audience = Audience.AREA_CHAIRS
    excludes_seniors: bool = False
    """The platform lets the area chairs read it, but not their senior area chairs."""


@dataclass(frozen=True, slots=True)
class Section:
    """The answer to one question of a form."""

    name: str
    text: str


SECTION_BREAK = "\n\n"
AREA_CHAIR = "Area Chair"


@dataclass(frozen=True, slots=True, kw_only=True)
class Review(Reply):
    signature: str = ""
    """The anonymous name within this submission, such as "Reviewer k3Zp". Never a real name."""
    reviewer_id: str | None = None
    rating: float | None = None
    rating_set_aside: float | None = None
    """A rating that is off the scale, such as a mistyped 77. `rating` is then None."""
    confidence: float | None = None
    confidence_words: str = ""
    """An answer that had no number. Chairs see this, since `confidence` is then only our rank."""
    aspects: dict[str, float] = field(default_factory=dict)
    aspect_words: dict[str, str] = field(default_factory=dict)
    """Likewise for aspects. One whose words have no known order is missing from `aspects`."""
    sections: tuple[Section, ...] = ()
    """Prose that the authors may read. Option labels and confidential answers are never here."""
    last_word: str = ""
    """What the form asks for after the rebuttal, such as a final justification. Not in `text`."""
    final_vote: str = ""
    """A verdict after the rebuttal, such as "Accept", that is not on the rating's scale."""
    votes_to_accept: bool | None = None
    """Which way `final_vote` goes. None without one, or for one in between."""
    other_answers: tuple[Section, ...] = ()
    """All else that the authors may read. It is shown, and no model uses it."""
    ethics: tuple[str, ...] = ()
    """The options ticked under the form's ethics question, unless they say that all is well."""
    edited: datetime | None = None
    """The last edit as the platform dates it. CMT's is too unreliable to serve as `at`."""
    before_rebuttal: bool = False
    """The source declares this to be the earlier state: a snapshot, or a `rating_before`."""
    rating_audience: Audience = Audience.AREA_CHAIRS
    confidence_audience: Audience = Audience.AREA_CHAIRS
    """Each of the two may have fewer readers than the review."""

    @property
    def text(self) -> str:
        return SECTION_BREAK.join(section.text for section in self.sections)


@dataclass(frozen=True, slots=True, kw_only=True)
class Comment(Reply):
    role: Role
    parent_id: str | None = None
    """The review or comment that this answers. None for a comment on the submission itself."""
    signature: str = ""
    """For a reviewer, the same as on their review. An area chair's begins with `AREA_CHAIR`."""
    title: str = ""
    text: str = ""
    is_withheld: bool = False
    """It is meant for chairs alone. It then has no text, and is `deleted` for all that read any."""

    @property
    def posted(self) -> datetime:
        return self.created or self.at


@dataclass(frozen=True, slots=True, kw_only=True)
class MetaReview(Reply):
    recommendation: str = ""
    text: str = ""
    accepts: bool | None = None
    """Which way the recommendation goes. None for one in between, or one that is not understood."""
    signature: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision(Reply):
    label: str
    accepted: bool | None
    """None for a label that settles nothing, such as "Revision"."""
    comment: str = ""
    """What the authors are told with it. Some venues keep the meta-review here."""

    # With these two, a decision can stand in for a meta-review.
    @property
    def text(self) -> str:
        return self.comment

    @property
    def accepts(self) -> bool | None:
        return self.accepted


@dataclass(frozen=True, slots=True, kw_only=True)
class Withdrawal(Reply):
    """A note that takes a submission out of review. Deleting it puts the submission back."""

    status: Status = Status.WITHDRAWN
    comment: str = ""
    """The authors' statement, or the reason that they were given for a desk rejection."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Assignment(Reply):
    """A reviewer who is asked to review a submission. Area chairs are listed on the submission."""

    reviewer_id: str
    """Empty where the source only counts the reviewers."""
    due: datetime | None = None
    """This reviewer's own deadline. Without one, the submission's holds."""
    signature: str = ""
    name: str = ""
    email: str = ""
    """These three are as on `Person`."""
    known_to: Audience = Audience.PROGRAM_CHAIRS
    """The chairs whom the platform lets know who this reviewer is."""
    is_implied: bool = False
    """It is known only from their review, and so says nothing of who else was asked."""
    review_type: Literal["primary", "secondary", "external"] = "primary"
    """A secondary reviewer may delegate the review to an external one, as in HotCRP."""


class Excuse(StrEnum):
    DELAY = "delay"
    EMERGENCY = "emergency"


@dataclass(frozen=True, slots=True, kw_only=True)
class Absence(Reply):
    """That a reviewer or an area chair has said they will be late, or can't go on. Never why."""

    excuse: Excuse
    role: Role
    signature: str = ""
    reviewer_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Grade(Reply):
    """What an area chair thinks of a review."""

    review_id: str
    quality: Literal[-1, 0, 1]
    """It falls below, meets or exceeds what is expected."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Complaint(Reply):
    """That the authors or a chair have reported a review. Their prose is never kept."""

    review_id: str
    role: Role
    codes: tuple[str, ...] = ()
    """The names of the boxes that were ticked."""


@dataclass(frozen=True, slots=True, kw_only=True)
class EthicsFlag(Reply):
    """An ethics flag that has readers of its own, or the clearing of a flag.

    For those who may read it, `assembly.py` moves it to the submission or to the review.
    """

    is_raised: bool
    review_id: str | None = None
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Signal(Reply):
    """What an outside tool says of a review. It is shown as given, and no model reads it."""

    review_id: str
    name: str
    value: str


AnyRecord = (
    Submission
    | Review
    | Comment
    | MetaReview
    | Decision
    | Withdrawal
    | Assignment
    | Absence
    | Grade
    | Complaint
    | EthicsFlag
    | Signal
)


class Platform(StrEnum):
    """The system on which a venue runs."""

    OPENREVIEW = "openreview"
    CMT = "cmt"
    HOTCRP = "hotcrp"
    EASYCHAIR = "easychair"


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueFacts:
    """What a source says about the venue as a whole. A missing scale is inferred later."""

    name: str = ""
    scale: Scale | None = None
    track_scales: dict[str, Scale] = field(default_factory=dict)
    confidence_scale: Scale | None = None
    aspect_directions: dict[str, int] = field(default_factory=dict)
    """For each aspect score whose labels or wording tell: 1 if higher is better, else -1."""
    takes_chair_notes: bool = False
    """The source is CMT, which has no API, so results go back as a file to upload."""
    platform: Platform | None = None
    """Whose exports were imported. It decides the file in which the decisions go back."""


@dataclass(slots=True, kw_only=True)
class Export:
    """Everything read from a chair's files."""

    facts: VenueFacts = field(default_factory=VenueFacts)
    records: list[AnyRecord] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What the reader chose or assumed, in sentences for the chair."""
    problems: list[Problem] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)
    """Where the files are a research corpus: train, dev or test, by submission id."""
    fully_assigned: set[str] = field(default_factory=set)
    """The submissions whose assignments are all here, so that any other has been taken back."""
    is_partial: bool | None = None
    """The files say that they hold only one area chair's submissions. None if they don't say."""
