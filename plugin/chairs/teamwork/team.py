"""The chairs who work on one submission."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ....core.permissions import Chair, ChairRole, Viewer
from ....core.pseudonyms import Pseudonyms
from ....core.records import Audience, Submission
from ..desk import ROSTER, Desk
from ..editing import name_of


def is_among(group: Audience, viewer: Viewer, submission: Submission) -> bool:
    """Whether this is one of the submission's program chairs, or one of its senior area chairs."""
    if not viewer.may_see(submission):
        return False
    if group is Audience.PROGRAM_CHAIRS:
        return viewer.is_program_chair
    if not viewer.pseudonyms.isdisjoint(submission.senior_area_chairs):
        return True
    is_its_area_chair = not viewer.pseudonyms.isdisjoint(submission.area_chairs)
    return viewer.role is ChairRole.SENIOR_AREA_CHAIR and not is_its_area_chair


@dataclass(frozen=True, slots=True)
class Team:
    """Those on the roster who may see a submission, from the desk of one of them."""

    desk: Desk
    submission: Submission
    members: dict[Chair, Viewer]

    @classmethod
    def of(
        cls, connection: Connection, desk: Desk, submission: Submission, pseudonyms: Pseudonyms
    ) -> "Team":
        roster = sorted(ROSTER.all(connection, desk.venue).values(), key=name_of)
        viewers = {chair: Viewer.of(chair, pseudonyms) for chair in roster}
        return cls(desk, submission, {c: v for c, v in viewers.items() if v.may_see(submission)})

    def member(self, chair_id: str) -> Chair | None:
        return next((chair for chair in self.members if chair.id == chair_id), None)

    def possible_owners(self) -> list[Chair]:
        """Only program chairs get each other's names. A name that is missing may be an author's."""
        sees_all = self.desk.viewer.is_program_chair
        return [c for c, viewer in self.members.items() if sees_all or not viewer.is_program_chair]

    def others_among(self, group: Audience) -> list[Chair]:
        return [
            chair
            for chair, viewer in self.members.items()
            if chair.id != self.desk.chair.id and is_among(group, viewer, self.submission)
        ]

    def groups_to_ask(self) -> list[Audience]:
        """Those in which a question would reach somebody."""
        groups = (Audience.SENIOR_AREA_CHAIRS, Audience.PROGRAM_CHAIRS)
        return [group for group in groups if self.others_among(group)]
