"""Keeps the names and addresses of a paper's committee out of the text that is stored."""

import re
from dataclasses import dataclass, field

from ...core.records import Role

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[a-zA-Z]{2,}")
_NOT_NAMES = frozenset({"reviewer", "meta", "chair", "area", "senior", "the", "prof", "van", "von"})


@dataclass(frozen=True, slots=True)
class CommitteeMember:
    """One person's part in one paper. It lives only as long as the files are being read."""

    role: Role
    alias: str
    """What stands in for the name: "Reviewer 2" or "the meta-reviewer"."""
    name: str = field(default="", repr=False)
    address: str = field(default="", repr=False)

    @property
    def name_in_any_order(self) -> tuple[str, ...]:
        return tuple(sorted(_parts(self.name)))

    def is_called(self, name: str, address: str) -> bool:
        if address and self.address:
            return address.casefold() == self.address.casefold()
        return bool(name) and tuple(sorted(_parts(name))) == self.name_in_any_order


def entries(cell: str) -> list[str]:
    """The people in "Ann Lee (Univ A; Lab B)*; Bo Wu", or the addresses in a list like it."""
    text = cell.replace("*", "")
    for _ in range(3):  # An affiliation can hold brackets of its own.
        text = re.sub(r"\([^()]*\)", "", text)
    return [entry for part in text.split(";") if (entry := " ".join(part.split()))]


def addresses(cell: str) -> list[str]:
    return _ADDRESS.findall(cell.replace("*", " "))


def without_full_names(text: str, members: list[CommitteeMember]) -> str:
    """For a review, where a name may be a citation: an alias would tell who a reviewer is."""
    lowered = text.lower()
    for member in members:
        if member.address and member.address.lower() in lowered:
            text = re.sub(re.escape(member.address), "[address]", text, flags=re.IGNORECASE)
        name = member.name
        if " " in name and name.lower() in lowered and not _is_placeholder(name):
            # Only with a capital, since a name such as Long Run may be plain words too.
            text = re.sub(rf"(?<!\w)(?=[^a-z])(?i:{re.escape(name)})(?!\w)", "[name]", text)
    return text


def _is_placeholder(name: str) -> bool:
    """Such as "Reviewer 2", from a chair who made the export anonymous."""
    return all(part in _NOT_NAMES or part.isdigit() for part in _parts(name))


def without_names(text: str, members: list[CommitteeMember]) -> str:
    """For a discussion, where people greet each other by any part of their names."""
    text = _ADDRESS.sub("[address]", text)
    members = [member for member in members if not _is_placeholder(member.name)]
    aliases: dict[str, str] = {}
    for member in members:
        parts = _parts(member.name)
        for order in (parts, parts[::-1], parts[-1:] + parts[:-1]) if len(parts) > 1 else ():
            aliases[_whole(order)] = member.alias
    for member in members:
        for part in _parts(member.name):
            if part not in _NOT_NAMES and len(part) > 1 and not part.isdigit():
                # Only with a capital, so that Will Young leaves "will" and "young" alone.
                pattern = f"(?=[^a-z])(?i:{re.escape(part)})"
                is_shared = aliases.get(pattern, member.alias) != member.alias
                aliases[pattern] = "[name]" if is_shared else member.alias
    if not aliases:
        return text
    names = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in aliases)})\b")
    replacements = list(aliases.values())
    return names.sub(lambda match: replacements[(match.lastindex or 1) - 1], text)


def _whole(parts: list[str]) -> str:
    return "(?i:" + r"[.,]?\s+".join(map(re.escape, parts)) + ")"


def _parts(name: str) -> list[str]:
    return re.findall(r"[\w'’-]+", " ".join(entries(name)).lower())
