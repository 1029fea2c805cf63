"""Who reviews, chairs, wrote or has a conflict with each submission, read in bulk."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from ...core.db.key_value import KeyValueTable
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.records import Person
from .client import Client
from .names import VenueNames
from .notes.fields_staffing import AssignedReviewer
from .notes.note import Json
from .people_conflicts import Conflicts, ConflictWalk, renew_conflicts, walk_conflicts
from .people_groups import PaperGroups, readable_names


@dataclass(frozen=True, slots=True, kw_only=True)
class Panel:
    authors: tuple[str, ...] = ()
    area_chairs: tuple[str, ...] = ()
    """Senior ones included."""
    senior_area_chairs: tuple[str, ...] = ()
    in_both_roles: tuple[str, ...] = ()
    """The seniors who are also its area chairs."""
    reviewers: dict[str, str] = field(default_factory=dict)
    """By the last part of the anonymous signature, such as "Reviewer_k3Zp"."""
    shows_chairs: bool = False
    """The account can read a group of its chairs, which OpenReview hides from its authors."""
    chair_roles: tuple[str, ...] = ()
    """Which of those groups it has."""
    chairs: tuple[Person, ...] = ()
    seats: tuple[AssignedReviewer, ...] | None = None
    """The reviewers who are still assigned. None if their group is not shown."""


PANELS = KeyValueTable("panel", Panel)
"""By submission number, which is all that OpenReview's groups know."""


def read_panels(
    client: Client, names: VenueNames, pseudonyms: Pseudonyms, show_names: bool = False
) -> dict[str, Panel]:
    query = {"prefix": names.paper(".*"), "stream": True, "domain": names.id}
    pattern = re.compile(rf"{re.escape(names.paper(''))}(\d+)/([^/]+)")
    by_number: dict[str, dict[str, Json]] = defaultdict(dict)
    for group in client.get("/groups", query | {"select": "id,members,deanonymizers"})["groups"]:
        if match := pattern.fullmatch(group["id"]):
            by_number[match[1]][match[2]] = group
    papers = {n: PaperGroups(names.paper(n), groups, names) for n, groups in by_number.items()}

    def everyone_in(*roles: str) -> set[str]:
        return {person for paper in papers.values() for person in paper.people_in(*roles)}

    committee = _VenueCommittee(
        pseudonyms=pseudonyms,
        chair_names=readable_names(everyone_in(*names.chair_roles)),
        reviewer_names=readable_names(everyone_in(*names.reviewer_roles)) if show_names else None,
        ethics_chairs=_ethics_chairs(client, names, everyone_in(names.senior_area_chairs)),
    )
    return {number: committee.panel_of(paper) for number, paper in papers.items()}


def renew_panels(
    stored: Mapping[str, Panel], shown: Mapping[str, Panel]
) -> tuple[dict[str, Panel], set[str]]:
    """The panels after a reading, and the numbers of the papers whose authors it did not show.

    OpenReview leaves hidden groups out of its answer, and silence must never widen access. So
    authors are kept, while chairs whom nothing confirms lose the paper.
    """
    renewed, unconfirmed = dict(shown), set()
    for number, old in stored.items():
        new = shown.get(number, Panel())
        if old.authors and not new.authors:
            unconfirmed.add(number)
        authors, reviewers = new.authors or old.authors, old.reviewers | new.reviewers
        renewed[number] = replace(new, authors=authors, reviewers=reviewers)
    return renewed, unconfirmed


def read_conflicts(
    client: Client, names: VenueNames, pseudonyms: Pseudonyms
) -> dict[str, Conflicts]:
    """All at once. The poller uses `walk_conflicts`, which can be resumed."""
    start = ConflictWalk(started=datetime.now(UTC))
    *_, finished = walk_conflicts(client, names, pseudonyms, start)
    return renew_conflicts({}, finished, in_full_view=())[0]


def _ethics_chairs(client: Client, names: VenueNames, seniors: set[str]) -> set[str]:
    """An ethics flag puts them into a paper's group of senior area chairs, which they are not."""

    def members(group: str) -> set[str]:
        return set((client.find("groups", group) or {}).get("members") or ())

    found = seniors & members(names.ethics_chairs) if seniors and names.ethics_chairs else set()
    return found and found - members(f"{names.id}/{names.senior_area_chairs}")


@dataclass(frozen=True, slots=True, kw_only=True)
class _VenueCommittee:
    """What a panel needs to know of the whole venue."""

    pseudonyms: Pseudonyms
    chair_names: Mapping[str, str]
    reviewer_names: Mapping[str, str] | None
    """None unless the venue shows them."""
    ethics_chairs: set[str]

    def panel_of(self, paper: PaperGroups) -> Panel:
        names = paper.names
        seniors = paper.people_in(names.senior_area_chairs) - self.ethics_chairs
        juniors = paper.people_in(*names.chair_roles[:-1])
        chairs = juniors | seniors
        roles = tuple(role for role in names.chair_roles if role in paper.groups)
        has_reviewers = any(role in paper.groups for role in names.reviewer_roles)
        return Panel(
            authors=self._masked(paper.people_in(names.authors)),
            area_chairs=self._masked(chairs),
            senior_area_chairs=self._masked(seniors),
            in_both_roles=self._masked(juniors & seniors),
            reviewers={
                name: self.pseudonyms(identity)
                for role in names.reviewer_roles
                for name, identity in paper.anonymous_in(role).items()
            },
            shows_chairs=bool(roles),
            chair_roles=roles,
            chairs=tuple(self._described(chairs, paper)),
            seats=tuple(self._seats(paper)) if has_reviewers else None,
        )

    def _masked(self, people: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(map(self.pseudonyms, people))))

    def _described(self, chairs: set[str], paper: PaperGroups) -> Iterator[Person]:
        names = paper.names
        first = {one.identity: one.signature for one in paper.listed_in(*names.chair_roles[:-1])}
        second = {
            one.identity: one.signature for one in paper.listed_in(names.secondary_area_chairs)
        }
        for identity in sorted(chairs):
            yield Person(
                id=self.pseudonyms(identity),
                signature=(second | first).get(identity, ""),
                name=self.chair_names.get(identity, ""),
                email=_address(identity),
                is_secondary=identity in second and identity not in first,
            )

    def _seats(self, paper: PaperGroups) -> Iterator[AssignedReviewer]:
        for role in paper.names.reviewer_roles:
            known_to = paper.who_may_identify(role)
            for member in paper.listed_in(role):
                identity = member.identity
                seat = AssignedReviewer(
                    reviewer_id=identity and self.pseudonyms(identity),
                    signature=member.signature,
                    known_to=known_to,
                )
                if self.reviewer_names is not None:
                    name = self.reviewer_names.get(identity, "")
                    seat = replace(seat, name=name, email=_address(identity))
                yield seat


def _address(identity: str) -> str:
    """Someone without a profile is listed by address. OpenReview masks everyone else's."""
    return identity if "@" in identity else ""
