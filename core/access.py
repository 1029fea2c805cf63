"""The one access rule. Pages, exports, digests and forum notes all go through it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from .codec import digest
from .pseudonyms import Pseudonyms
from .records import Submission


class ChairRole(StrEnum):
    PROGRAM_CHAIR = "program_chair"
    AREA_CHAIR = "area_chair"


@dataclass(frozen=True, slots=True, kw_only=True)
class Chair:
    """One line of a venue's roster. Submissions go by id or by number."""

    email: str
    role: ChairRole
    name: str = ""
    aliases: tuple[str, ...] = ()
    """OpenReview profile ids and other addresses, by which the platform knows this person."""
    submissions: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    """Both add to what the platform's own data says."""

    @property
    def id(self) -> str:
        return chair_id(self.email)

    @property
    def identities(self) -> tuple[str, ...]:
        return (self.email, *self.aliases)

    @property
    def profile_id(self) -> str | None:
        return next((alias for alias in self.aliases if alias.startswith("~")), None)


def chair_id(email: str) -> str:
    """The same in every venue, and fit for a link or a log."""
    return digest(email.strip().casefold())


@dataclass(frozen=True, slots=True, kw_only=True)
class Viewer:
    """A chair in the terms of the records, which know people only by pseudonym."""

    role: ChairRole
    pseudonyms: frozenset[str]
    submissions: frozenset[str]
    conflicts: frozenset[str]

    @classmethod
    def of(cls, chair: Chair, pseudonyms: Pseudonyms) -> "Viewer":
        return cls(
            role=chair.role,
            pseudonyms=frozenset(map(pseudonyms, chair.identities)),
            submissions=frozenset(chair.submissions),
            conflicts=frozenset(chair.conflicts),
        )

    @property
    def is_program_chair(self) -> bool:
        return self.role is ChairRole.PROGRAM_CHAIR

    def has_conflict(self, submission: Submission) -> bool:
        return not (
            self.pseudonyms.isdisjoint(submission.authors)
            and self.pseudonyms.isdisjoint(submission.conflicts)
            and self.conflicts.isdisjoint(_names(submission))
        )

    def may_see(self, submission: Submission) -> bool:
        """Program chairs see the venue, area chairs their own, and nobody a conflict."""
        return not self.has_conflict(submission) and (
            self.is_program_chair
            or not self.pseudonyms.isdisjoint(submission.area_chairs)
            or not self.submissions.isdisjoint(_names(submission))
        )

    def visible(self, submissions: Iterable[Submission]) -> set[str]:
        """The ids that this chair may see. Filter first; count, rank and summarise afterwards."""
        return {submission.id for submission in submissions if self.may_see(submission)}


def _names(submission: Submission) -> tuple[str, ...]:
    return (
        (submission.id,) if submission.number is None else (submission.id, str(submission.number))
    )
