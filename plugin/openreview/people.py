"""Who reviews, chairs, wrote or has a conflict with each submission, read in bulk."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...core.pseudonyms import Pseudonyms
from ...core.store.shelves import Shelf
from .client import PAGE_SIZE, Client, OpenReviewError
from .names import VenueNames


@dataclass(frozen=True, slots=True, kw_only=True)
class Panel:
    authors: tuple[str, ...] = ()
    area_chairs: tuple[str, ...] = ()
    """Senior ones included."""
    senior_area_chairs: tuple[str, ...] = ()
    reviewers: dict[str, str] = field(default_factory=dict)
    """By the last part of the anonymous signature, such as "Reviewer_k3Zp"."""


@dataclass(frozen=True, slots=True)
class Conflicts:
    people: tuple[str, ...]


PANELS = Shelf("panel", Panel)
"""By submission number, which is all that OpenReview's groups know."""
CONFLICTS = Shelf("conflicts", Conflicts)
"""By forum id."""


def read_panels(client: Client, names: VenueNames, pseudonyms: Pseudonyms) -> dict[str, Panel]:
    prefix = f"{names.id}/{names.submission}"
    query = {"prefix": f"{prefix}.*", "stream": True, "select": "id,members", "domain": names.id}
    pattern = re.compile(rf"{re.escape(prefix)}(\d+)/([^/]+)")
    by_number: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for group in client.get("/groups", query)["groups"]:
        if match := pattern.fullmatch(group["id"]):
            by_number[match[1]][match[2]] = group.get("members") or []
    return {number: _panel(groups, names, pseudonyms) for number, groups in by_number.items()}


def _panel(groups: Mapping[str, list[str]], names: VenueNames, pseudonyms: Pseudonyms) -> Panel:
    def people(role: str) -> set[str]:
        # A member is a person, or an anonymous group. Such a group outlives its assignment, so
        # only those that the role still lists count.
        members = groups.get(role, [])
        resolved = (groups.get(member.rpartition("/")[2], [member]) for member in members)
        return {pseudonyms(person) for persons in resolved for person in persons}

    return Panel(
        authors=tuple(sorted(people(names.authors))),
        area_chairs=tuple(sorted({chair for role in names.chair_roles for chair in people(role)})),
        senior_area_chairs=tuple(sorted(people(names.senior_area_chairs))),
        reviewers={
            name: pseudonyms(members[0])
            for name, members in groups.items()
            if name.startswith(names.reviewer_prefix) and members
        },
    )


def read_conflicts(
    client: Client, names: VenueNames, pseudonyms: Pseudonyms
) -> dict[str, Conflicts]:
    found: dict[str, set[str]] = defaultdict(set)
    for invitation in names.conflict_invitations:
        for forum, people in _edges(client, names, invitation).items():
            found[forum].update(map(pseudonyms, people))
    return {forum: Conflicts(tuple(sorted(people))) for forum, people in found.items()}


def _edges(client: Client, names: VenueNames, invitation: str) -> dict[str, list[str]]:
    query = {"invitation": invitation, "domain": names.id, "groupBy": "head", "select": "tail"}
    found: dict[str, list[str]] = {}
    while True:
        try:
            paging = {"limit": PAGE_SIZE, "offset": len(found)}
            page = client.get("/edges", query | paging)["groupedEdges"]
        except OpenReviewError as error:
            # Many venues compute no conflicts for a role.
            if error.status == 404:
                return found
            raise
        heads = {row["id"]["head"]: [edge["tail"] for edge in row["values"]] for row in page}
        is_last = len(page) < PAGE_SIZE or heads.keys() <= found.keys()
        found |= heads
        if is_last:
            return found
