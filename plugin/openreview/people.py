"""Who reviews, chairs, wrote or has a conflict with each submission, read in bulk."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from ...core.pseudonyms import Pseudonyms
from ...core.store.shelves import Shelf
from .client import Client
from .conflicts import CONFLICTS as CONFLICTS
from .conflicts import Conflicts as Conflicts
from .conflicts import ConflictWalk, renew_conflicts, walk_conflicts
from .names import VenueNames


@dataclass(frozen=True, slots=True, kw_only=True)
class Panel:
    authors: tuple[str, ...] = ()
    area_chairs: tuple[str, ...] = ()
    """Senior ones included."""
    senior_area_chairs: tuple[str, ...] = ()
    reviewers: dict[str, str] = field(default_factory=dict)
    """By the last part of the anonymous signature, such as "Reviewer_k3Zp"."""
    shows_chairs: bool = False
    """The account can read a group of its chairs, which OpenReview hides from its authors."""


PANELS = Shelf("panel", Panel)
"""By submission number, which is all that OpenReview's groups know."""


def read_panels(client: Client, names: VenueNames, pseudonyms: Pseudonyms) -> dict[str, Panel]:
    prefix = f"{names.id}/{names.submission}"
    query = {"prefix": f"{prefix}.*", "stream": True, "select": "id,members", "domain": names.id}
    pattern = re.compile(rf"{re.escape(prefix)}(\d+)/([^/]+)")
    by_number: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for group in client.get("/groups", query)["groups"]:
        if match := pattern.fullmatch(group["id"]):
            by_number[match[1]][group["id"]] = group.get("members") or []
    return {
        number: _panel(f"{prefix}{number}/", groups, names, pseudonyms)
        for number, groups in by_number.items()
    }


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


def _panel(
    paper: str, groups: Mapping[str, list[str]], names: VenueNames, pseudonyms: Pseudonyms
) -> Panel:
    def people(*roles: str) -> tuple[str, ...]:
        found = {person for role in roles for person in _people_in(paper + role, groups)}
        return tuple(sorted(set(map(pseudonyms, found))))

    return Panel(
        authors=people(names.authors),
        area_chairs=people(*names.chair_roles),
        senior_area_chairs=people(names.senior_area_chairs),
        reviewers={
            id.removeprefix(paper): pseudonyms(members[0])
            for id, members in groups.items()
            if id.startswith(paper + names.reviewer_prefix) and members
        },
        shows_chairs=any(paper + role in groups for role in names.chair_roles),
    )


def _people_in(group: str, groups: Mapping[str, list[str]]) -> set[str]:
    """A member is a person or another group, such as an anonymous one or the secondary chairs'.

    An anonymous group outlives its assignment, so only those that are still listed count.
    """
    reached: set[str] = set()
    waiting = list(groups.get(group, ()))
    while waiting:
        if (member := waiting.pop()) not in reached:
            reached.add(member)
            waiting += groups.get(member, ())
    return reached - groups.keys()
