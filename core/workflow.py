"""The phases of a review cycle, and the tasks that people have on each submission.

Nothing here depends on the clock, so it can be stored. Lateness is judged when a page is made.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from .records import NO_DEADLINES, Audience, Deadlines, Excuse, Person


class Phase(StrEnum):
    REVIEWING = "reviewing"
    REBUTTAL = "rebuttal"
    DISCUSSION = "discussion"
    META_REVIEWS = "meta_reviews"
    DECIDED = "decided"

    @property
    def label(self) -> str:
        return self.replace("_", "-").capitalize()

    def has_reached(self, other: "Phase") -> bool:
        order = list(Phase)
        return order.index(self) >= order.index(other)


class Owed(StrEnum):
    """What a task asks for. The values appear in `chase.csv`."""

    REVIEW = "review"
    REPLY = "reply"
    META_REVIEW = "meta_review"

    @property
    def label(self) -> str:
        return self.replace("_", "-")


class Side(StrEnum):
    """Where a submission lies against the acceptance line. The values are in `submissions.csv`."""

    ABOVE = "above"
    TIED = "tied"
    BELOW = "below"


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One thing that one person was to do on one submission."""

    owes: Owed
    person: Person
    due: datetime | None = None
    """The deadline, after any extension or announced delay."""
    is_done: bool = False
    done_at: datetime | None = None
    """None where it isn't done, or the source gives no date."""
    excuse: Excuse | None = None
    review_id: str | None = None
    """The review that was handed in, or the one under which a reply is awaited."""
    known_to: Audience = Audience.AREA_CHAIRS
    """The chairs who may know who the person is."""

    def as_known_to(self, audience: Audience) -> "Task":
        """Return the task without the person's identity, if these chairs may not know it.

        Even the pseudonym goes, since it would tell that two reviews have one writer.
        """
        if self.known_to.includes(audience):
            return self
        return replace(self, person=Person(id="", signature=self.person.signature))


@dataclass(frozen=True, slots=True, kw_only=True)
class Workflow:
    """A submission's people and their tasks."""

    phase: Phase = Phase.REVIEWING
    """The phase of the whole venue."""
    deadlines: Deadlines = NO_DEADLINES
    area_chairs: tuple[Person, ...] = ()
    """Secondary ones included, and listed last."""
    senior_area_chairs: tuple[Person, ...] = ()
    area_chair_active: datetime | None = None
    """When an area chair last posted here."""
    tasks: tuple[Task, ...] = ()
    """Those that are not done are owed only until the submission is decided or withdrawn."""
    reviews_wanted: int = 0
    has_assignments: bool = False
    """The source says who was asked to review it."""
    answered: int = 0
    """How many of its reviews have a response."""
    reacted: int = 0
    """How many of those reviewers have reacted to it."""
    has_meta_review: bool | None = None
    """None where it is too early for one, or the input could not show it."""
    is_meta_review_optional: bool = False
    """The platform expects a meta-review only where it has assigned someone to write one."""

    @property
    def needs_area_chair(self) -> bool:
        return not self.area_chairs and not self.is_meta_review_optional

    def as_known_to(self, audience: Audience) -> "Workflow":
        return replace(self, tasks=tuple(task.as_known_to(audience) for task in self.tasks))
