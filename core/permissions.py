"""The one access rule. Pages, exports, digests and forum notes all go through it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from .codec import digest
from .pseudonyms import Pseudonyms
from .records import AnyRecord, Audience, Reply, Review, Submission
from .submission_names import meanings_of, names_of


class ChairRole(StrEnum):
    PROGRAM_CHAIR = "program_chair"
    SENIOR_AREA_CHAIR = "senior_area_chair"
    AREA_CHAIR = "area_chair"


class Disclosure(IntEnum):
    """What a chair may learn of a submission when a finding about another one points to it."""

    NOTHING = 0
    EXISTENCE = 1
    ALL = 2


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
    area_chairs: tuple[str, ...] = ()
    """For a senior area chair, the identities of those whom they oversee."""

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
    area_chairs: frozenset[str] = frozenset()

    @classmethod
    def of(cls, chair: Chair, pseudonyms: Pseudonyms) -> "Viewer":
        return cls(
            role=chair.role,
            pseudonyms=frozenset(map(pseudonyms, chair.identities)),
            submissions=_meanings(chair.submissions),
            conflicts=_meanings(chair.conflicts),
            area_chairs=frozenset(map(pseudonyms, chair.area_chairs)),
        )

    @property
    def is_program_chair(self) -> bool:
        return self.role is ChairRole.PROGRAM_CHAIR

    def has_conflict(self, submission: Submission) -> bool:
        return not (
            self.pseudonyms.isdisjoint(submission.authors)
            and self.pseudonyms.isdisjoint(submission.conflicts)
            and (not self.conflicts or self.conflicts.isdisjoint(names_of(submission)))
        )

    def may_see(self, submission: Submission) -> bool:
        """Program chairs see the venue, area chairs their own, and nobody a conflict."""
        return not self.has_conflict(submission) and (
            self.is_program_chair
            or not self.pseudonyms.isdisjoint(submission.area_chairs)
            or not self.pseudonyms.isdisjoint(submission.senior_area_chairs)
            or self._is_listed_for(submission)
        )

    def _is_listed_for(self, submission: Submission) -> bool:
        """The roster gives this chair the submission, or the area chair who is in charge of it."""
        if overseen := self.area_chairs.intersection(submission.area_chairs):
            secondary = (chair.id for chair in submission.chairs if chair.is_secondary)
            if overseen.difference(submission.senior_area_chairs, secondary):
                return True
        return bool(self.submissions) and not self.submissions.isdisjoint(names_of(submission))

    def visible(self, submissions: Iterable[Submission]) -> set[str]:
        """The ids that this chair may see. Filter first; count, rank and summarise afterwards."""
        return {submission.id for submission in submissions if self.may_see(submission)}

    def audience_for(self, submission: Submission) -> Audience:
        """Which of a visible submission's notes this chair may read."""
        if self.is_program_chair:
            return Audience.PROGRAM_CHAIRS
        # Where the platform names the senior area chairs, the roster can't add to them.
        if submission.senior_area_chairs:
            is_senior = not self.pseudonyms.isdisjoint(submission.senior_area_chairs)
        else:
            is_senior = self.role is ChairRole.SENIOR_AREA_CHAIR and self._is_listed_for(submission)
        return Audience.SENIOR_AREA_CHAIRS if is_senior else Audience.AREA_CHAIRS

    def disclosure_of(self, submission: Submission, audience: Audience) -> Disclosure:
        """For the submission, or for one of its notes, which has this `audience`."""
        if self.has_conflict(submission) or not audience.includes(self.audience_for(submission)):
            return Disclosure.NOTHING
        return Disclosure.ALL if self.may_see(submission) else Disclosure.EXISTENCE


def readable_by(audience: Audience, records: Sequence[AnyRecord]) -> list[AnyRecord]:
    """Without any state of a note, or of a score, that the platform now hides from these chairs."""
    replies = [record for record in records if isinstance(record, Reply)]
    # A snapshot is the earlier state, whatever its date. Of two states of one moment, the one
    # with fewer readers is taken as the later.
    replies.sort(key=lambda r: (not _is_snapshot(r), r.at, _hidden_parts(r, audience)))
    latest: dict[tuple[type, str], Reply] = {(type(reply), reply.id): reply for reply in replies}
    readable: list[AnyRecord] = []
    for record in records:
        now = latest.get((type(record), record.id))
        if now is not None and not now.audience.includes(audience):
            continue
        if isinstance(record, Review) and isinstance(now, Review):
            readable.append(_without_hidden_scores(record, now, audience))
        else:
            readable.append(record)
    return readable


def _hidden_parts(reply: Reply, audience: Audience) -> list[bool]:
    scores = (reply.rating_audience, reply.confidence_audience) if isinstance(reply, Review) else ()
    return [not part.includes(audience) for part in (reply.audience, *scores)]


def _without_hidden_scores(state: Review, now: Review, audience: Audience) -> Review:
    if not now.rating_audience.includes(audience):
        state = replace(state, rating=None, rating_set_aside=None)
    if not now.confidence_audience.includes(audience):
        state = replace(state, confidence=None, confidence_words="")
    return state


def _is_snapshot(reply: Reply) -> bool:
    return isinstance(reply, Review) and reply.before_rebuttal


def _meanings(entries: Iterable[str]) -> frozenset[str]:
    return frozenset(meaning for entry in entries for meaning in meanings_of(entry))
