"""What the groups of one paper say about its people."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ...core.records import Audience
from .names import VenueNames
from .names_roles import is_person, label_of
from .notes.note import Json, strings


@dataclass(frozen=True, slots=True)
class GroupMember:
    identity: str
    """A profile id or an address. Empty if the account may not know who it is."""
    signature: str


@dataclass(frozen=True, slots=True)
class PaperGroups:
    """Groups go by the last part of their ids here, such as "Reviewers"."""

    paper: str
    groups: Mapping[str, Json]
    names: VenueNames

    def people_in(self, *roles: str) -> set[str]:
        """A member is a person or another group, such as the secondary area chairs'.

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
        """Those whom the roles list themselves, by anonymous group or by name."""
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
        """Who is behind each of the role's anonymous groups, listed or not."""
        own = (
            name
            for name in sorted(self.groups)
            if name.startswith(self.names.anonymous_prefix(role))
        )
        return {name: members[0] for name in own if (members := self._members(name))}

    def who_may_identify(self, role: str) -> Audience:
        """An audience includes all chairs above it, so it counts only if they are all listed."""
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
    """By profile id, which spells the name. Namesakes keep the number that tells them apart."""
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
