"""Who gets to read a submission's forum note, and so what it may say."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...core.permissions import Chair, ChairRole, Viewer
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.records import Audience, Submission
from .names import VenueNames
from .people import Panel


@dataclass(frozen=True, slots=True, kw_only=True)
class Readership:
    audience: Audience
    readers: tuple[str, ...]
    nonreaders: tuple[str, ...]
    viewers: tuple[Viewer, ...]
    """The note must suit each of them."""


class ReadershipRules:
    """The roster adds conflicts, and ties together the names under which one person goes."""

    def __init__(
        self,
        names: VenueNames,
        members: Iterable[str],
        roster: Iterable[Chair],
        pseudonyms: Pseudonyms,
    ) -> None:
        """`members` are those of the program chairs' group."""
        self._names = names
        listed = [(chair, Viewer.of(chair, pseudonyms)) for chair in roster]
        self._by_pseudonym = {name: viewer for _, viewer in listed for name in viewer.pseudonyms}
        in_group = [Chair(email=member, role=ChairRole.PROGRAM_CHAIR) for member in members]
        known = {pseudonyms(chair.email) for chair in in_group}
        self._program_chairs = [(chair, Viewer.of(chair, pseudonyms)) for chair in in_group] + [
            (chair, viewer)
            for chair, viewer in listed
            if viewer.can_view_whole_venue() or known & viewer.pseudonyms
        ]

    def readership(self, submission: Submission, panel: Panel, widest: Audience) -> Readership:
        """Whoever reads a note sees its nonreaders, and a conflict hints at who the authors are.

        So a note from which someone must be shut out by name is for program chairs alone.
        """
        authors = self._names.authors_of(submission.number or 0)
        conflicted = [
            one for one in self._program_chairs if one[1].rights_on(submission).has_conflict
        ]
        admitted = [v for _, v in self._program_chairs if not v.rights_on(submission).has_conflict]
        roles, people = _admitted_chairs(self._names, panel, widest)
        own = [self._by_pseudonym.get(person) or _area_chair(person) for person in people]
        barred = [viewer for _, viewer in conflicted]
        barred += (viewer for viewer in own if viewer.rights_on(submission).has_conflict)
        if not roles or any(viewer.pseudonyms.isdisjoint(panel.authors) for viewer in barred):
            by_name = sorted({identity for chair, _ in conflicted for identity in chair.identities})
            return Readership(
                audience=Audience.PROGRAM_CHAIRS,
                readers=(self._names.program_chairs,),
                nonreaders=(authors, *by_name),
                viewers=tuple(admitted),
            )
        paper = self._names.paper(submission.number or 0)
        return Readership(
            audience=widest,
            readers=(self._names.program_chairs, *(f"{paper}/{role}" for role in roles)),
            nonreaders=(authors,),
            # Someone may join the groups at any time, and then reads the note before we know of it.
            viewers=(*admitted, *own, _area_chair()),
        )


def chair_roles(names: VenueNames, audience: Audience) -> tuple[str, ...]:
    """The groups of a paper that read its note, besides the program chairs."""
    return {
        Audience.PROGRAM_CHAIRS: (),
        Audience.SENIOR_AREA_CHAIRS: (names.senior_area_chairs,),
        Audience.AREA_CHAIRS: names.chair_roles[::-1],
    }[audience]


def _admitted_chairs(
    names: VenueNames, panel: Panel, audience: Audience
) -> tuple[list[str], tuple[str, ...]]:
    """Their groups, as far as these exist, and their pseudonyms."""
    roles = [role for role in chair_roles(names, audience) if role in panel.chair_roles]
    return (
        roles,
        panel.area_chairs if audience is Audience.AREA_CHAIRS else panel.senior_area_chairs,
    )


def _area_chair(*pseudonyms: str) -> Viewer:
    return Viewer(
        role=ChairRole.AREA_CHAIR,
        pseudonyms=frozenset(pseudonyms),
        submissions=frozenset(),
        conflicts=frozenset(),
    )
