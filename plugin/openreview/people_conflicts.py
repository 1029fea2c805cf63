"""The conflicts that OpenReview has computed for a venue's chairs, read in bulk."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...core.db.key_value import KeyValueTable
from ...core.permissions_pseudonyms import Pseudonyms
from .client import PAGE_SIZE, Client, OpenReviewError
from .names import VenueNames
from .notes.note import Json

People = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Conflicts:
    people: People
    by_role: dict[str, People] = field(default_factory=dict)
    """By the role's conflict invitation. The first release did not record it."""


CONFLICTS = KeyValueTable("conflicts", Conflicts)
"""By forum id."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConflictWalk:
    """How far one reading of the conflicts has come. A role is named by its conflict invitation."""

    started: datetime
    found: dict[str, dict[str, People]] = field(default_factory=dict)
    """By role, and then by forum id."""
    deleted: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a role that has no conflicts left, the forums whose edges are in the trash."""
    finished_roles: tuple[str, ...] = ()
    may_have_gaps: bool = False

    def interrupted(self) -> "ConflictWalk":
        """Edges are paged by offset, so a page that is read much later can skip a paper."""
        is_amid_a_role = self.found.keys() != set(self.finished_roles)
        return replace(self, may_have_gaps=self.may_have_gaps or is_amid_a_role)


def walk_conflicts(
    client: Client, names: VenueNames, pseudonyms: Pseudonyms, walk: ConflictWalk
) -> Iterator[ConflictWalk]:
    """Goes on from `walk`, and yields the place reached after each request."""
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
    stored: Mapping[str, Conflicts], walk: ConflictWalk, in_full_view: Collection[str]
) -> tuple[dict[str, Conflicts], set[str]]:
    """The conflicts after a finished walk, and the forums with any that the walk did not confirm.

    A hidden edge looks just like a deleted one. So a role's silence about a paper lifts a conflict
    only if the role has listed other papers, and the paper is known to be `in_full_view`, or
    if its edges are in the trash.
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
