"""Fetches who reviews, chairs, wrote or has a conflict with each submission."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...core.db.key_value import KeyValueTable
from ...core.identifiers import Pseudonyms
from ...core.records import Audience, Person
from .client import PAGE_SIZE, Client, OpenReviewError
from .names import VenueNames, is_person, label_of
from .notes.fields import AssignedReviewer
from .notes.note import Json, strings


@dataclass(frozen=True, slots=True)
class GroupMember:
    """Someone in a paper's group, with their anonymous name there if they have one."""

    identity: str
    """A profile id or an address. Empty if the account may not know who it is."""
    signature: str


@dataclass(frozen=True, slots=True)
class PaperGroups:
    """One paper's groups, by the last part of their ids, such as "Reviewers"."""

    paper: str
    groups: Mapping[str, Json]
    names: VenueNames

    def people_in(self, *roles: str) -> set[str]:
        """Return everyone in these roles, also through nested groups such as secondary chairs'.

        An anonymous group outlives its assignment, so only those that are still listed count.
        """
        reached: set[str] = set()
        waiting = [member for role in roles for member in self._members(role)]
        while waiting:
            if (member := waiting.pop()) not in reached:
                reached.add(member)
                waiting += self._members(self._name(member))
        return {member for member in reached if self._name(member) not in self.groups}

    def listed_in(self, *roles: str) -> Iterator[GroupMember]:
        """Yield the roles' direct members, whether listed by anonymous group or by name."""
        for role in roles:
            anonymous = self.anonymous_in(role)
            signatures = {identity: label_of(name) for name, identity in anonymous.items()}
            for member in self._members(role):
                name = self._name(member)
                if is_person(member):
                    yield GroupMember(member, signatures.get(member, ""))
                elif name in anonymous:
                    yield GroupMember(anonymous[name], label_of(name))
                elif name not in self.groups and name.startswith(self.names.anonymous_prefix(role)):
                    yield GroupMember("", label_of(name))

    def anonymous_in(self, role: str) -> dict[str, str]:
        """Map each of the role's anonymous groups to its person, still assigned or not."""
        own = (
            name
            for name in sorted(self.groups)
            if name.startswith(self.names.anonymous_prefix(role))
        )
        return {name: members[0] for name in own if (members := self._members(name))}

    def who_may_identify(self, role: str) -> Audience:
        """Return the widest audience of chairs who may know the names of the role's members.

        An audience includes all chairs above it, so it counts only if they are all listed.
        """
        listed = strings(self.groups.get(role, {}).get("deanonymizers"))

        def is_listed(chairs: str) -> bool:
            return any(f"{home}/{chairs}" in listed for home in (self.paper, self.names.id))

        *juniors, seniors = self.names.chair_roles
        present = [one for one in self.names.chair_roles if one in self.groups]
        if is_listed(juniors[0]) and all(map(is_listed, present)):
            return Audience.AREA_CHAIRS
        return Audience.SENIOR_AREA_CHAIRS if is_listed(seniors) else Audience.PROGRAM_CHAIRS

    def _members(self, name: str) -> tuple[str, ...]:
        return tuple(self.groups.get(name, {}).get("members") or ())

    def _name(self, group: str) -> str:
        return group.removeprefix(f"{self.paper}/")


def readable_names(identities: Iterable[str]) -> dict[str, str]:
    """Map profile ids to the names that they spell. Namesakes keep their numbers."""
    parts = {
        identity: (" ".join(match[1].split("_")), match[2])
        for identity in identities
        if (match := re.fullmatch(r"~(.*\D)(\d+)", identity))
    }
    counts = Counter(name for name, _ in parts.values())
    return {
        identity: name if counts[name] == 1 else f"{name} {number}"
        for identity, (name, number) in parts.items()
    }


People = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Conflicts:
    """The pseudonyms of the chairs who have a conflict with one paper."""

    people: People
    by_role: dict[str, People] = field(default_factory=dict)
    """By the role's conflict invitation. The first release did not record it."""


CONFLICTS = KeyValueTable("conflicts", Conflicts)
"""By forum id."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConflictPollState:
    """How far one reading of the conflicts has come. A role is named by its conflict invitation."""

    started: datetime
    found: dict[str, dict[str, People]] = field(default_factory=dict)
    """By role, and then by forum id."""
    deleted: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a role that has no conflicts left, the forums whose edges are in the trash."""
    finished_roles: tuple[str, ...] = ()
    may_have_gaps: bool = False

    def interrupted(self) -> "ConflictPollState":
        """Record an interruption. Edges are paged by offset, so resuming can skip a paper."""
        is_amid_a_role = self.found.keys() != set(self.finished_roles)
        return replace(self, may_have_gaps=self.may_have_gaps or is_amid_a_role)


def walk_conflicts(
    client: Client, names: VenueNames, pseudonyms: Pseudonyms, walk: ConflictPollState
) -> Iterator[ConflictPollState]:
    """Fetch the conflicts, going on from `walk`. Yield the progress after each request."""
    for role in names.conflict_invitations:
        while role not in walk.finished_roles:
            known = walk.found.get(role, {})
            rows = _edges_by_paper(client, names, role, offset=len(known))
            if rows == [] and not known:
                trash = _edges_by_paper(client, names, role, offset=0, trash=True) or []
                deleted = tuple(row["id"]["head"] for row in trash if _is_deleted(row))
                walk = replace(walk, deleted=walk.deleted | {role: deleted})
            page = {
                row["id"]["head"]: tuple(sorted({pseudonyms(e["tail"]) for e in row["values"]}))
                for row in rows or ()
            }
            walk = replace(walk, found=walk.found | {role: known | page})
            if len(page) < PAGE_SIZE or page.keys() <= known.keys():
                walk = replace(walk, finished_roles=(*walk.finished_roles, role))
            yield walk


def _is_deleted(row: Json) -> bool:
    return all(edge.get("ddate") for edge in row["values"])


def _edges_by_paper(
    client: Client, names: VenueNames, role: str, offset: int, trash: bool = False
) -> list[Json] | None:
    """Fetch one page of a role's conflicts. None if the role has no conflict invitation."""
    query: dict[str, object] = {"invitation": role, "domain": names.id, "groupBy": "head"}
    query |= {"select": "tail,ddate", "trash": True} if trash else {"select": "tail"}
    try:
        answer = client.get("/edges", query | {"limit": PAGE_SIZE, "offset": offset})
    except OpenReviewError as error:
        # Many venues compute no conflicts for a role.
        if error.status == 404:
            return None
        if error.status == 403:
            cure = "Make it a program chair: no submission is read until the conflicts are known."
            raise OpenReviewError(f"The account may not read {role}. {cure}", 403) from error
        raise
    return list(answer["groupedEdges"])


def renew_conflicts(
    stored: Mapping[str, Conflicts], walk: ConflictPollState, in_full_view: Collection[str]
) -> tuple[dict[str, Conflicts], set[str]]:
    """Merge the fetched conflicts into the stored ones. Also return the forums left unconfirmed.

    A hidden edge looks just like a deleted one. So a role's silence about a paper lifts a conflict
    only if the role has listed other papers, and the paper is known to be `in_full_view`, or if its
    edges are in the trash.
    """
    answering = {role for role, forums in walk.found.items() if forums}
    in_view = () if walk.may_have_gaps else in_full_view
    renewed, unconfirmed = {}, set()
    for forum in set(stored).union(*walk.found.values()):
        old = stored.get(forum, Conflicts(()))
        listed = {role: forums[forum] for role, forums in walk.found.items() if forum in forums}
        lifted = answering if forum in in_view else set()
        lifted = lifted | {role for role, forums in walk.deleted.items() if forum in forums}
        by_role = {role: old.by_role[role] for role in old.by_role.keys() - lifted} | listed
        of_unknown_role = set(old.people).difference(*old.by_role.values())
        if people := of_unknown_role.union(*by_role.values()):
            renewed[forum] = Conflicts(tuple(sorted(people)), by_role)
        if people.difference(*listed.values()):
            unconfirmed.add(forum)
    return renewed, unconfirmed


@dataclass(frozen=True, slots=True, kw_only=True)
class Panel:
    """The people of one paper, as pseudonyms, read from its groups."""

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
    """Fetch the people of every paper whose groups the account can see, by paper number."""
    query = {"prefix": names.paper(".*"), "stream": True, "domain": names.id}
    by_number: dict[str, dict[str, Json]] = defaultdict(dict)
    for group in client.get("/groups", query | {"select": "id,members,deanonymizers"})["groups"]:
        if parts := names.split_group(group["id"]):
            number, name = parts
            by_number[number][name] = group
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
    """Merge new panels into the stored ones. Also return the papers whose authors were hidden.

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


def _ethics_chairs(client: Client, names: VenueNames, seniors: set[str]) -> set[str]:
    """Find the ethics chairs whom a flag has put among a paper's senior area chairs."""

    def members(group: str) -> set[str]:
        return set((client.find("groups", group) or {}).get("members") or ())

    found = seniors & members(names.ethics_chairs) if seniors and names.ethics_chairs else set()
    return found and found - members(f"{names.id}/{names.senior_area_chairs}")


@dataclass(frozen=True, slots=True, kw_only=True)
class _VenueCommittee:
    """Builds each paper's panel, with the names and roles that hold for the whole venue."""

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
        """Yield each of the paper's chairs with their name and signature."""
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
        """Yield the paper's reviewers, with their names only if the venue shows them."""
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
    """Return the identity if it is a mail address, as it is for someone without a profile."""
    return identity if "@" in identity else ""
