"""Changes a venue's roster, for the operator's command and for a program chair on its page.

A program chair's own conflicts limit what they can change. They can't loosen their own line, are
shown no entry that names a hidden submission, and can't give anybody access to one, since that
anybody could be themselves under another address. Whoever could be therefore inherits their
conflicts, also those that the platform names later.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from sqlalchemy import Connection

from ...core.db import submission_index
from ...core.db.accounts import load_roster, save_roster
from ...core.db.jobs import JobKind, mark
from ...core.db.venues import load_setup, load_submissions
from ...core.errors import ChairsideError, InputError
from ...core.identifiers import Pseudonyms, meanings_of, names_of, numbers_in
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.records import Person, Submission
from ..openreview.names import CONNECTED
from ..openreview.posting import POSTING
from .chair_view import ChairView
from .roster import read_roster, with_overseen, without_overseen
from .venue_state import RosterChairs, misses_a_conflict

_MOST_NAMESAKES = 300
_SAMPLE_SIZE = 20


def read_new_roster(connection: Connection, venue: str, path: Path) -> list[Chair]:
    """Read the file's chairs, checked against the venue's submissions and its present roster."""
    known = known_names(load_submissions(connection, venue).values())
    return read_roster(path, known, load_roster(connection, venue))


def set_roster(
    connection: Connection, venue: str, chairs: Sequence[Chair], pseudonyms: Pseudonyms
) -> list[str]:
    """Replace the roster, and return its entries that name no submission of the venue."""
    load_setup(connection, venue)
    submissions = load_submissions(connection, venue)
    if CONNECTED.get(connection, venue) or is_from_openreview(submissions.values()):
        require_profile_ids(chairs)
    old = RosterChairs(load_roster(connection, venue).values(), pseudonyms)
    new = RosterChairs(chairs, pseudonyms)
    restaffed = [one.id for one in submissions.values() if old.staffed(one) != new.staffed(one)]
    mark(connection, venue, JobKind.REPORT, restaffed, in_background=True)
    save_roster(connection, venue, chairs)
    if misses_a_conflict(connection, venue, pseudonyms):
        mark(connection, venue, JobKind.FIT)
    if POSTING.get(connection, venue):
        mark(connection, venue, JobKind.POST, submissions)
    known = known_names(submissions.values())
    entries = {entry for chair in chairs for entry in (*chair.submissions, *chair.conflicts)}
    entries -= {person for chair in chairs for person in chair.inherited_conflicts}
    return sorted(entry for entry in entries if known.isdisjoint(meanings_of(entry)))


def known_names(submissions: Iterable[Submission]) -> set[str]:
    return {name for submission in submissions for name in names_of(submission)}


def is_from_openreview(submissions: Iterable[Submission]) -> bool:
    """Tell whether the submissions are from OpenReview, the only source that gives links."""
    return any(submission.url for submission in submissions)


def require_profile_ids(chairs: Iterable[Chair]) -> None:
    """Refuse chairs without an OpenReview profile id, since their conflicts would be missed."""
    if missing := sorted(chair.email for chair in chairs if chair.profile_id is None):
        raise ChairsideError(
            f"The roster gives no OpenReview profile id for {', '.join(missing[:5])}, who could "
            "therefore see their own submissions. Add it under aliases, as in ~Ada_Example1."
        )


def sees_everything_in(connection: Connection, venue: str, viewer: Viewer) -> bool:
    found = submission_index.search(connection, venue, viewer)
    related = load_submissions(connection, venue, filter(found.get, found))
    return viewer.can_view_everything(related.values())


@dataclass(frozen=True, slots=True)
class Member:
    """A line of the roster, with the submissions that follow from it and the platform's data."""

    chair: Chair
    submissions: list[Submission]
    conflicts: list[Submission]


class Committee:
    """A venue's roster as one program chair may see and change it."""

    def __init__(self, connection: Connection, editor: ChairView, pseudonyms: Pseudonyms) -> None:
        self._connection, self._venue, self._pseudonyms = connection, editor.venue, pseudonyms
        self._editor = editor.chair
        self._terms = submission_index.all_terms(connection, self._venue)
        hidden = self._terms.keys() - editor.visible(connection)
        self._hidden = list(load_submissions(connection, self._venue, hidden).values())
        # A conflict on the roster may name a submission that is still to come.
        self._hidden_names = known_names(self._hidden) | editor.viewer.conflicts
        stored = without_overseen(list(load_roster(connection, self._venue).values()))
        self._stored = {chair.id: self._with_split_ranges(chair) for chair in stored}
        self._expanded = {one.id: one for one in with_overseen(list(self._stored.values()))}
        self.may_edit_self = editor.viewer.can_view_everything(self._hidden)
        self._own_identities = () if self.may_edit_self else self._editor.identities
        self._hidden_names |= set(map(str.casefold, self._own_identities))

    @property
    def chairs(self) -> dict[str, Chair]:
        """The roster by id, without the entries that name a hidden submission."""
        return {
            id: replace(
                chair,
                submissions=tuple(e for e in chair.submissions if not self._names_hidden(e)),
                conflicts=tuple(e for e in chair.conflicts if not self._names_hidden(e)),
            )
            for id, chair in self._stored.items()
        }

    def known_names(self) -> set[str]:
        return known_names(load_submissions(self._connection, self._venue).values())

    def needs_profile_ids(self) -> bool:
        some = load_submissions(self._connection, self._venue, list(self._terms)[:_SAMPLE_SIZE])
        return is_from_openreview(some.values())

    def members(self, chairs: Sequence[Chair]) -> list[Member]:
        """Work out each chair's submissions and conflicts, among those that the editor sees."""
        viewers = [Viewer.of(self._expanded[chair.id], self._pseudonyms) for chair in chairs]
        wanted = {term for viewer in viewers for term in viewer.search_terms}
        by_term = defaultdict(set)
        for id, (names, conflicts) in self._visible_terms().items():
            for term in wanted.intersection((*names, *conflicts)):
                by_term[term].add(id)
        loaded = load_submissions(self._connection, self._venue, set().union(*by_term.values()))
        members = []
        for chair, viewer in zip(chairs, viewers, strict=True):
            ids = {id for term in viewer.search_terms for id in by_term.get(term, ())}
            related = sorted((loaded[id] for id in ids), key=lambda one: (one.number or 0, one.id))
            own = [one for one in related if viewer.can_view_submission(one)]
            conflicted = [one for one in related if viewer.rights_on(one).has_conflict]
            members.append(Member(chair, own, conflicted))
        return members

    def missing_from_platform(self) -> list[Chair]:
        """Return the platform's chairs whom the roster lacks. Some may have no address yet."""
        seen = {self._pseudonyms(i) for chair in self._stored.values() for i in chair.identities}
        examples = []  # One submission for each chair is enough, and a venue has far fewer chairs.
        covered = set(seen)
        for id, (names, _) in self._visible_terms().items():
            if new := {n for n in names if n != id.casefold() and not n.isdecimal()} - covered:
                covered |= new
                examples.append(id)
        found = {}
        for submission in load_submissions(self._connection, self._venue, examples).values():
            for person in submission.chairs:
                if person.id not in seen and (chair := self._as_chair(person, submission)):
                    found[person.id] = chair
        return sorted(found.values(), key=lambda chair: (chair.name, chair.email))

    def read_table(self, path: Path) -> list[Chair]:
        """Read a table of chairs. Those who are listed already keep what it has no column for."""
        known, chairs = self.known_names(), self.chairs
        listed = {chair.id for chair in read_roster(path, known)}
        earlier = {id: chairs[id] for id in listed & chairs.keys()}
        return without_overseen(read_roster(path, known, earlier, is_update=True))

    def change(self, chairs: Sequence[Chair], replaced: str = "") -> None:
        """Add or update these chairs, in place of the one with the id `replaced` if it is given.

        The venue must be locked.
        """
        if replaced == self._editor.id:
            cause = "you can't remove it or change its address"
            raise InputError("Your own line", cause, "Ask another program chair.")
        roster = {id: chair for id, chair in self._stored.items() if id != replaced}
        for chair in map(self._with_split_ranges, chairs):
            is_own = chair.id == self._editor.id
            old = self._stored.get(replaced or chair.id)
            roster[chair.id] = self._own_line(chair) if is_own else self._colleague(chair, old)
        expanded = list(map(self._without_gains, with_overseen(list(roster.values()))))
        set_roster(self._connection, self._venue, expanded, self._pseudonyms)

    def _own_line(self, new: Chair) -> Chair:
        """Return the editor's own new line, or refuse a change that could lift a conflict."""
        shown, stored = self.chairs[new.id], self._stored[new.id]
        old_entries, entries = {*shown.aliases, *shown.conflicts}, {*new.aliases, *new.conflicts}
        if self.may_edit_self and new.role is shown.role and entries >= old_entries:
            return new
        unchanged = {*stored.aliases, *stored.conflicts} >= entries >= old_entries
        if new.role is shown.role and unchanged:
            return replace(stored, name=new.name)
        cause = "you can't change your own role, aliases or conflicts in this way"
        raise InputError("Your own line", cause, "Ask another program chair.")

    def _colleague(self, new: Chair, old: Chair | None) -> Chair:
        """Return a colleague's new line, with the entries that the editor can't see or lift."""
        own = set(map(self._pseudonyms, self._editor.identities))
        if not own.isdisjoint(map(self._pseudonyms, new.identities)):
            cure = "Each person has one line."
            raise InputError(new.email, "the address or an alias is your own", cure)
        old = old or Chair(email=new.email, role=ChairRole.AREA_CHAIR)
        submissions = (*new.submissions, *filter(self._names_hidden, old.submissions))
        conflicts = [*new.conflicts, *filter(self._names_hidden, old.conflicts)]
        if self._may_gain_access(old, new):
            conflicts += self._conflicts_to_inherit(new.id)
        return replace(
            new,
            submissions=tuple(dict.fromkeys(submissions)),
            conflicts=tuple(dict.fromkeys(conflicts)),
        )

    def _conflicts_to_inherit(self, chair_id: str) -> list[str]:
        """Return the entries that hide from a chair what is, or will be, hidden from the editor."""
        had, present = self._had_access(chair_id), known_names(self._hidden)
        editor = self._stored[self._editor.id]
        people = (*self._own_identities, *editor.inherited_conflicts)
        to_come = [
            entry
            for entry in editor.conflicts
            if entry not in people and present.isdisjoint(meanings_of(entry))
        ]
        hidden = [submission.id for submission in self._hidden if submission.id not in had]
        # Someone who has seen a hidden submission is not the editor, and must go on seeing it.
        return [*hidden, *to_come, *(() if had else people)]

    def _without_gains(self, chair: Chair) -> Chair:
        """Keep a senior from gaining a hidden submission through one of their area chairs."""
        if not (chair.area_chairs and self._hidden):
            return chair
        has = Viewer.of(chair, self._pseudonyms).visible(self._hidden)
        gains = sorted(has - self._had_access(chair.id))
        return replace(chair, conflicts=(*chair.conflicts, *gains))

    def _had_access(self, chair_id: str) -> set[str]:
        """Return the ids of the hidden submissions that a chair could see before the change."""
        chair = self._expanded.get(chair_id)
        return Viewer.of(chair, self._pseudonyms).visible(self._hidden) if chair else set()

    def _with_split_ranges(self, chair: Chair) -> Chair:
        """Split a range such as 5-9 around a hidden 7, so that the rest can be shown and edited."""

        def split(entries: Iterable[str]) -> Iterator[str]:
            for entry in entries:
                if len(numbers := numbers_in(entry)) < 2 or not self._names_hidden(entry):
                    yield entry
                    continue
                for is_hidden, group in groupby(map(str, numbers), self._names_hidden):
                    run = list(group)
                    yield from run if is_hidden or len(run) == 1 else [f"{run[0]}-{run[-1]}"]

        submissions, conflicts = tuple(split(chair.submissions)), tuple(split(chair.conflicts))
        return replace(chair, submissions=submissions, conflicts=conflicts)

    def _may_gain_access(self, old: Chair, new: Chair) -> bool:
        """Tell whether a change could open a submission that is hidden, or will be.

        An address alone opens only what the platform has assigned to it.
        """
        return (
            (new.role is ChairRole.PROGRAM_CHAIR and old.role is not new.role)
            or set(new.aliases) != set(old.aliases)
            or not set(new.area_chairs) <= set(old.area_chairs)
            or not set(new.submissions) <= set(old.submissions)
            or any(map(self._names_hidden, new.submissions))
        )

    def _names_hidden(self, entry: str) -> bool:
        return bool(self._hidden_names) and not self._hidden_names.isdisjoint(meanings_of(entry))

    def _visible_terms(self) -> dict[str, tuple[list[str], list[str]]]:
        hidden = {submission.id for submission in self._hidden}
        return {id: terms for id, terms in self._terms.items() if id not in hidden}

    def _as_chair(self, person: Person, submission: Submission) -> Chair | None:
        """Make a line for the roster, unless nothing would link it to this person."""
        is_senior = person.id in submission.senior_area_chairs
        role = ChairRole.SENIOR_AREA_CHAIR if is_senior else ChairRole.AREA_CHAIR
        chair = Chair(email=person.email, role=role, name=person.name)
        if self._pseudonyms(person.email) == person.id:
            return chair
        # Only its pseudonym is stored of a profile id, but the name spells all except the number.
        stem = "~" + person.name.rstrip("0123456789 ").replace(" ", "_")
        spellings = (f"{stem}{number}" for number in range(1, _MOST_NAMESAKES))
        profile_id = next((one for one in spellings if self._pseudonyms(one) == person.id), None)
        return replace(chair, aliases=(profile_id,)) if profile_id else None
