"""What chairs do about missing reviews: ask an emergency reviewer, and see who is an author too."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, select

from ...analytics.progress.overview import Overview
from ...analytics.progress.tasks import Grouping, PendingTask, grouped, most_pressing_first
from ...core.db import submission_index
from ...core.db.rows import from_row, save_row
from ...core.db.schema import emergency_invitations
from ...core.db.venues import load_submissions
from ...core.identifiers import Pseudonyms
from ...core.permissions import Rights
from ...core.records import Audience, Excuse
from ...core.report import QueueEntry
from ...core.workflow import Owed, Phase
from .chair_view import ChairView


@dataclass(frozen=True, slots=True, kw_only=True)
class EmergencyInvitation:
    """A chair's record that they have asked someone, on the platform, to review a submission."""

    submission_id: str
    person: str
    """Empty for chairs below the one who asked, since the platform may hide reviewers from them."""
    audience: Audience
    by: str
    at: datetime


def invitations_on(
    connection: Connection, chair_view: ChairView, ids: Collection[str]
) -> dict[str, list[EmergencyInvitation]]:
    """Return who was asked to review these submissions, by id and oldest first."""
    audiences, invitations = chair_view.audiences(connection, ids), defaultdict(list)
    query = select(emergency_invitations).filter_by(venue=chair_view.venue).order_by("at")
    query = query.where(emergency_invitations.c.submission_id.in_(audiences))
    for row in connection.execute(query):
        one = from_row(EmergencyInvitation, row)
        is_named = Rights(audience=audiences[one.submission_id]).can_view_note(one.audience)
        invitations[one.submission_id].append(one if is_named else replace(one, person=""))
    return dict(invitations)


def record_invitation(connection: Connection, chair_view: ChairView, id: str, person: str) -> None:
    invitation = EmergencyInvitation(
        submission_id=id,
        person=person,
        audience=chair_view.audiences(connection, [id])[id],
        by=chair_view.chair.display_name,
        at=datetime.now(UTC),
    )
    save_row(connection, emergency_invitations, invitation, venue=chair_view.venue)


def remove_invitation(connection: Connection, chair_view: ChairView, id: str, person: str) -> None:
    readable = list(filter(chair_view.rights_on(connection, id).can_view_note, Audience))
    key = {"venue": chair_view.venue, "submission_id": id, "person": person}
    removal = delete(emergency_invitations).filter_by(**key)
    connection.execute(removal.where(emergency_invitations.c.audience.in_(readable)))


@dataclass(frozen=True, slots=True)
class LateAuthor:
    """A reviewer who is late or absent, and who has submitted to this venue."""

    owed: list[PendingTask]
    submissions: list[QueueEntry]


def late_authors(
    connection: Connection, venue: str, overview: Overview, pseudonyms: Pseudonyms
) -> list[LateAuthor]:
    """Find the late reviewers who wrote a submission in `overview`. Who owes most comes first."""
    entries = {entry.submission_id: entry for entry in overview.active}
    late = (one for one in overview.pending_tasks if _is_late_or_absent(one, overview.phase))
    people = grouped(most_pressing_first(late), Grouping.PERSON)
    # A platform can list someone by profile as a reviewer, and by address as an author.
    identities = [
        {person.id, person.email and pseudonyms(person.email)} - {""}
        for person in (owed[0].task.person for owed in people)
    ]
    related = submission_index.in_conflict_with(connection, venue, set().union(*identities))
    written = defaultdict(set)
    for id, submission in load_submissions(connection, venue, related & entries.keys()).items():
        for author in submission.authors:
            written[author].add(id)
    found = [
        LateAuthor(owed, [entries[id] for id in sorted(ids)])
        for owed, own in zip(people, identities, strict=True)
        if (ids := {id for identity in own for id in written[identity]})
    ]
    return sorted(found, key=lambda author: -len(author.owed))


def _is_late_or_absent(pending: PendingTask, phase: Phase) -> bool:
    is_missing = pending.overdue is None and phase is not Phase.REVIEWING
    is_absent = pending.task.excuse is Excuse.EMERGENCY
    return pending.task.owes is Owed.REVIEW and (pending.is_late or is_missing or is_absent)
