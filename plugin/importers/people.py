"""Reads lists of people, and removes the committee's names from the texts that are stored."""

import re
from dataclasses import dataclass, field

from ...core.records import Role
from ...core.venue import REVIEWS_OF_A_SUBMISSION

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[a-zA-Z]{2,}")
_NOT_NAMES = frozenset({"reviewer", "meta", "chair", "area", "senior", "the", "prof", "van", "von"})
_LABELS = frozenset({"reviewer", "referee", "evaluator", "assessor", "anonymous"})
# Each of a paper's texts is searched for each member.
_MOST_MEMBERS = 4 * REVIEWS_OF_A_SUBMISSION


def entries(cell: str) -> list[str]:
    """Split a list such as "Ann Lee (Univ A; Lab B)*; Bo Wu" into names or addresses."""
    text = cell.replace("*", "")
    for _ in range(3):  # An affiliation can hold brackets of its own.
        text = re.sub(r"\([^()]*\)", "", text)
    return [entry for part in text.split(";") if (entry := " ".join(part.split()))]


def addresses(cell: str) -> list[str]:
    return _ADDRESS.findall(cell.replace("*", " "))


def first_address(cell: str) -> str:
    return next(iter(addresses(cell)), "")


@dataclass(frozen=True, slots=True)
class CommitteeMember:
    """Someone with a part in reviewing a paper. It is never stored."""

    name: str = field(repr=False)
    address: str = field(default="", repr=False)
    role: Role = Role.PUBLIC
    """`PUBLIC` where the role is unknown, and only the name matters."""
    alias: str = "[name]"
    """What stands in for the name in a discussion, such as "Reviewer 2"."""

    @property
    def identity(self) -> str:
        """What their pseudonym is made from."""
        return self.address or self.name

    @property
    def name_parts(self) -> list[str]:
        return re.findall(r"[\w'’-]+", " ".join(entries(self.name)).lower())

    @property
    def has_real_name(self) -> bool:
        """False for a name such as "Reviewer A", from an export that was made anonymous."""
        parts = self.name_parts
        is_numbered = len(parts) == 2 and parts[1].isdigit()
        is_label = is_numbered or not _LABELS.isdisjoint(parts[:1])
        return not is_label and not all(part in _NOT_NAMES or part.isdigit() for part in parts)

    def has_name_of(self, other: "CommitteeMember") -> bool:
        return bool(self.name) and sorted(self.name_parts) == sorted(other.name_parts)

    def is_same_person(self, other: "CommitteeMember") -> bool:
        if self.address and other.address:
            return self.address.casefold() == other.address.casefold()
        return self.has_name_of(other)


@dataclass
class PaperCommittee:
    """Everyone with a part in reviewing one paper."""

    members: list[CommitteeMember] = field(default_factory=list)

    @property
    def _known(self) -> list[CommitteeMember]:
        return [member for member in self.members if member.role is not Role.PUBLIC]

    def add(self, member: CommitteeMember) -> None:
        if member not in self.members and len(self.members) < _MOST_MEMBERS:
            self.members.append(member)

    def with_role(self, person: CommitteeMember) -> CommitteeMember:
        """Return the member with a known role who is this person, or else the person."""
        return next(filter(person.is_same_person, self._known), person)

    def without_full_names(self, text: str) -> str:
        """Replace the members' full names and addresses in a review with "[name]" and "[address]".

        A name in a review may be a citation, so an alias such as "Reviewer 2" would unmask them.
        """
        lowered = text.lower()
        for member in self.members:
            name, address = member.name, member.address
            if address and address.lower() in lowered:
                text = re.sub(re.escape(address), "[address]", text, flags=re.IGNORECASE)
            if " " in name and name.lower() in lowered and member.has_real_name:
                text = re.sub(rf"(?<!\w){_capitalised(name)}(?!\w)", "[name]", text)
        return text

    def without_names(self, text: str) -> str:
        """Replace every part of the members' names in a discussion with their aliases."""
        text, aliases = _ADDRESS.sub("[address]", text), self._aliases()
        if not aliases:
            return text
        names = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in aliases)})\b")
        replacements = list(aliases.values())
        return names.sub(lambda match: replacements[(match.lastindex or 1) - 1], text)

    def _aliases(self) -> dict[str, str]:
        """Return the alias for each pattern: those of whole names first, then of their parts."""
        known = self._known
        others = [member for member in self.members if not any(map(member.has_name_of, known))]
        members = [member for member in known + others if member.has_real_name]
        aliases: dict[str, str] = {}
        for member in members:
            parts = list(map(re.escape, member.name_parts))
            for order in (parts, parts[::-1], parts[-1:] + parts[:-1]) if len(parts) > 1 else ():
                aliases["(?i:" + r"[.,]?\s+".join(order) + ")"] = member.alias
        for member in members:
            for part in member.name_parts:
                if part not in _NOT_NAMES and len(part) > 1 and not part.isdigit():
                    pattern = _capitalised(part)
                    is_shared = aliases.get(pattern, member.alias) != member.alias
                    aliases[pattern] = "[name]" if is_shared else member.alias
        return aliases


def _capitalised(name: str) -> str:
    """Return a pattern that needs a first capital, so that Will Young leaves "will" alone."""
    return f"(?=[^a-z])(?i:{re.escape(name)})"
