"""Who may see and do what. Pages, downloads, digests and forum notes all ask this module.

`Viewer.rights_on` works out one chair's rights on one submission, and every question about that
submission is a method of the result. Questions about the whole venue are methods of `Viewer`.
Other modules ask these questions, and never work out an answer from a chair's role.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from .assembly import area_chairs_of
from .codec import digest
from .identifiers import Pseudonyms, meanings_of, names_of
from .records import AnyRecord, Assignment, Audience, Reply, Review, Submission
from .report import FlagKind, Reason

# These flags judge the area chair's own work, so they are there for whoever oversees it.
FLAGS_ON_THE_AREA_CHAIR = frozenset(
    {
        Reason.META_REVIEW_MISSING,
        Reason.META_REVIEW_AT_ODDS,
        Reason.META_REVIEW_CONTRADICTS,
        Reason.META_REVIEW_COPIED,
        Reason.META_REVIEW_THIN,
        Reason.DECISION_AT_ODDS,
        Reason.DECISION_DEPARTS,
    }
)
# In a larger venue, only program chairs see enough submissions to count the rest.
_LARGEST_SMALL_VENUE = 1_000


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
    """Both add to what the platform's own data says. See also `inherited_conflicts`."""
    area_chairs: tuple[str, ...] = ()
    """For a senior area chair, the identities of those whom they oversee."""

    @property
    def id(self) -> str:
        return chair_id(self.email)

    @property
    def display_name(self) -> str:
        return self.name or self.email

    @property
    def identities(self) -> tuple[str, ...]:
        return (self.email, *self.aliases)

    @property
    def inherited_conflicts(self) -> tuple[str, ...]:
        """The entries of `conflicts` that name a person, all of whose conflicts this chair has."""
        return tuple(entry for entry in self.conflicts if "@" in entry or entry.startswith("~"))

    @property
    def profile_id(self) -> str | None:
        return next((alias for alias in self.aliases if alias.startswith("~")), None)


def chair_id(email: str) -> str:
    """Return a chair's id. It is the same in every venue, and safe in a link or a log."""
    return digest(email.strip().casefold())


@dataclass(frozen=True, slots=True, kw_only=True)
class Rights:
    """What one chair may see and do on one submission. By default that is nothing."""

    has_conflict: bool = False
    audience: Audience | None = None
    """The chair's place on this submission, which decides the notes that they may read."""
    is_area_chair: bool = False
    """The chair is in charge of the submission, whatever else they are."""

    def can_view_submission(self) -> bool:
        return self.audience is not None

    def can_view_note(self, readers: Audience) -> bool:
        """Tell whether the chair may read something that is meant for these readers."""
        return self.audience is not None and readers.includes(self.audience)

    def can_view_reviewer_identity(self, assignment: Assignment) -> bool:
        return self.can_view_note(assignment.known_to)

    def can_view_question(self, addressed_to: Audience) -> bool:
        """Tell whether the chair may read and close a question that another chair has asked."""
        return self.audience in (addressed_to, Audience.PROGRAM_CHAIRS)

    def can_be_asked(self, addressed_to: Audience) -> bool:
        """Tell whether a question to this group of chairs reaches this one."""
        return self.audience is addressed_to

    def can_dismiss_flag(self, reason: Reason) -> bool:
        """Tell whether the chair may mark a flag as handled, which hides it from all chairs."""
        if reason.kind is FlagKind.CASE or reason is Reason.REVISED:
            return False
        if reason not in FLAGS_ON_THE_AREA_CHAIR or self.audience is Audience.PROGRAM_CHAIRS:
            return self.can_view_submission()
        return self.audience is Audience.SENIOR_AREA_CHAIRS and not self.is_area_chair

    def can_refer_case(self) -> bool:
        return self.can_view_submission()

    def can_close_case(self) -> bool:
        """Tell whether the chair may clear, uphold or reopen a case."""
        return self.audience is Audience.PROGRAM_CHAIRS

    def can_write_to_reviewers(self) -> bool:
        """Tell whether the chair may ask for a revision or for an emergency review."""
        return self.can_view_submission()

    def can_draft_decision(self) -> bool:
        return self.audience is Audience.PROGRAM_CHAIRS

    def can_view_planted_phrases(self) -> bool:
        """Tell whether the chair may learn that a review uses a phrase hidden in the PDF."""
        return self.audience is Audience.PROGRAM_CHAIRS

    def disclosure(self, readers: Audience) -> Disclosure:
        """Tell what a finding elsewhere may reveal of a note here that has these readers."""
        if self.can_view_note(readers):
            return Disclosure.ALL
        is_withheld = self.has_conflict or readers is not Audience.AREA_CHAIRS
        return Disclosure.NOTHING if is_withheld else Disclosure.EXISTENCE


@dataclass(frozen=True, slots=True, kw_only=True)
class Viewer:
    """A chair in the terms of the records, which know people only by pseudonym."""

    role: ChairRole
    pseudonyms: frozenset[str]
    submissions: frozenset[str] = frozenset()
    conflicts: frozenset[str] = frozenset()
    area_chairs: frozenset[str] = frozenset()
    inherits_conflicts_of: frozenset[str] = frozenset()
    works_alone: bool = False
    """They own the installation, and have added just their own part of this venue."""

    @classmethod
    def of(cls, chair: Chair, pseudonyms: Pseudonyms) -> "Viewer":
        return cls(
            role=chair.role,
            pseudonyms=frozenset(map(pseudonyms, chair.identities)),
            submissions=_meanings(chair.submissions),
            conflicts=_meanings(chair.conflicts),
            area_chairs=frozenset(map(pseudonyms, chair.area_chairs)),
            inherits_conflicts_of=frozenset(map(pseudonyms, chair.inherited_conflicts)),
        )

    @property
    def conflict_pseudonyms(self) -> frozenset[str]:
        """The people whose own submissions and conflicts are hidden from this chair."""
        return self.pseudonyms | self.inherits_conflicts_of

    def rights_on(self, submission: Submission) -> Rights:
        """Work out what this chair may see and do on a submission.

        Program chairs see the venue, other chairs their own submissions, and nobody a conflict.
        """
        if self._has_conflict(submission):
            return _CONFLICTED
        if self.role is ChairRole.PROGRAM_CHAIR:
            return _PROGRAM_CHAIR
        is_named_senior = not self.pseudonyms.isdisjoint(submission.senior_area_chairs)
        is_named = is_named_senior or not self.pseudonyms.isdisjoint(submission.area_chairs)
        is_listed = self._is_listed_for(submission)
        if not (is_named or is_listed):
            return _OUTSIDER
        # Where the platform names the senior area chairs, the roster can't add to them.
        is_listed_senior = is_listed and self.role is ChairRole.SENIOR_AREA_CHAIR
        is_senior = is_named_senior if submission.senior_area_chairs else is_listed_senior
        if not is_senior:
            return Rights(audience=Audience.AREA_CHAIRS, is_area_chair=True)
        is_both = not self.pseudonyms.isdisjoint(area_chairs_of(submission))
        return Rights(audience=Audience.SENIOR_AREA_CHAIRS, is_area_chair=is_both)

    def can_view_submission(self, submission: Submission) -> bool:
        return self.rights_on(submission).can_view_submission()

    def can_view_venue(self) -> bool:
        """Allow every chair on the roster. The pages then hold only what is theirs to see."""
        return True

    def can_view_whole_venue(self) -> bool:
        """Tell whether the chair sees every submission with which they have no conflict."""
        return self.role is ChairRole.PROGRAM_CHAIR

    def can_view_analysis(self) -> bool:
        return self.can_view_whole_venue()

    def can_view_scorecards(self) -> bool:
        return self.can_view_whole_venue()

    def can_view_authorship(self) -> bool:
        """Tell whether the chair may learn which submissions a reviewer wrote."""
        return self.can_view_whole_venue()

    def can_view_planted_phrases(self) -> bool:
        """Tell whether the chair may read and replace the phrases that were hidden in the PDFs."""
        return self.can_view_whole_venue()

    def can_view_program_chairs(self) -> bool:
        """Tell whether they may list a submission's program chairs.

        One who is missing from that list may be among its authors.
        """
        return self.can_view_whole_venue()

    def can_draft_decisions(self) -> bool:
        return self.can_view_whole_venue()

    def can_manage_venue(self) -> bool:
        """Tell whether the chair may change the settings, add exports and purge the venue."""
        return self.can_view_whole_venue() or self.works_alone

    def can_manage_committee(self) -> bool:
        return self.can_view_whole_venue()

    def can_view_everything(self, related: Iterable[Submission]) -> bool:
        """Tell whether nothing in the venue is hidden from the chair, or is going to be.

        A backup or a colleague's sign-in link would show them whatever is.
        """
        has_conflict = bool(self.conflicts) or any(map(self._has_conflict, related))
        return self.can_manage_venue() and not has_conflict

    def visible(self, submissions: Iterable[Submission]) -> set[str]:
        """Return the ids that this chair may see. Filter first, and count or rank afterwards."""
        return {one.id for one in submissions if self.can_view_submission(one)}

    @property
    def search_terms(self) -> frozenset[str]:
        """The names and the chairs by which a submission can be related to this chair.

        A submission is related if `terms_of` it has one of these, or if one of
        `conflict_pseudonyms` is among its authors or conflicts. Whatever `rights_on` goes by
        belongs here.
        """
        return self.conflict_pseudonyms | self.area_chairs | self.submissions | self.conflicts

    def rights_on_unrelated(self) -> Rights:
        """Return the rights on any submission that is not related to this chair.

        They are the same for all, so a page need not load a whole venue's submissions.
        """
        return _PROGRAM_CHAIR if self.role is ChairRole.PROGRAM_CHAIR else _OUTSIDER

    def left_out_of_figures(
        self, venue_size: int, load_related: Callable[[], Collection[Submission]]
    ) -> frozenset[str]:
        """Return the ids that must not count in the venue-wide figures shown to this chair.

        Whoever sees most of a venue can count it, and could then read a hidden submission's
        ratings or decision off the acceptance line. A chair who sees only a small part can't.
        `load_related` returns at least the submissions that are related to this chair.
        """
        if not self.can_view_whole_venue() and venue_size > _LARGEST_SMALL_VENUE:
            return frozenset()
        related = load_related()
        if not self.can_view_whole_venue() and 2 * len(self.visible(related)) < venue_size:
            return frozenset()
        return frozenset(one.id for one in related if self._has_conflict(one))

    def _has_conflict(self, submission: Submission) -> bool:
        people = self.conflict_pseudonyms
        return not (
            people.isdisjoint(submission.authors)
            and people.isdisjoint(submission.conflicts)
            and (not self.conflicts or self.conflicts.isdisjoint(names_of(submission)))
        )

    def _is_listed_for(self, submission: Submission) -> bool:
        """Tell whether the roster gives this chair the submission, or its area chair."""
        if overseen := self.area_chairs.intersection(submission.area_chairs):
            secondary = (chair.id for chair in submission.chairs if chair.is_secondary)
            if overseen.difference(submission.senior_area_chairs, secondary):
                return True
        return bool(self.submissions) and not self.submissions.isdisjoint(names_of(submission))


_OUTSIDER = Rights()
_CONFLICTED = Rights(has_conflict=True)
_PROGRAM_CHAIR = Rights(audience=Audience.PROGRAM_CHAIRS)


def readable_by(audience: Audience, records: Sequence[AnyRecord]) -> list[AnyRecord]:
    """Drop every state of a note, or of a score, that the platform now hides from these chairs."""
    replies = [record for record in records if isinstance(record, Reply)]
    # A snapshot is the earlier state, whatever its date. Of two states of one moment, the one
    # with fewer readers is taken as the later.
    replies.sort(key=lambda r: (not _is_snapshot(r), r.at, _hidden_parts(r, audience)))
    latest: dict[tuple[type, str], Reply] = {(type(reply), reply.id): reply for reply in replies}
    rights = Rights(audience=audience)
    # Where the platform has no seniors, no note names them, and the roster alone admits them.
    with_seniors = {r.id for r in records if isinstance(r, Submission) and r.senior_area_chairs}
    readable: list[AnyRecord] = []
    for record in records:
        now = latest.get((type(record), record.id))
        if now is not None and not _can_view(rights, now, now.submission_id in with_seniors):
            continue
        if isinstance(record, Review) and isinstance(now, Review):
            readable.append(_without_hidden_scores(record, now, audience))
        else:
            readable.append(record)
    return readable


def _can_view(rights: Rights, reply: Reply, has_seniors: bool) -> bool:
    if reply.excludes_seniors and has_seniors and rights.audience is Audience.SENIOR_AREA_CHAIRS:
        return False
    return rights.can_view_note(reply.audience)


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
