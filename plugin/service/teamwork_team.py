"""The chairs who work on one submission."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.permissions import Chair, Rights, Viewer
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.records import Audience, Submission
from .chair_view import ROSTER, ChairView
from .teamwork_editing import name_of


@dataclass(frozen=True, slots=True)
class Team:
    """Those on the roster who may see a submission, from the view of one of them."""

    chair_view: ChairView
    submission: Submission
    members: dict[Chair, Rights]

    @classmethod
    def of(
        cls,
        connection: Connection,
        chair_view: ChairView,
        submission: Submission,
        pseudonyms: Pseudonyms,
    ) -> "Team":
        roster = sorted(ROSTER.all(connection, chair_view.venue).values(), key=name_of)
        everyone = {chair: Viewer.of(chair, pseudonyms).rights_on(submission) for chair in roster}
        members = {chair: own for chair, own in everyone.items() if own.can_view_submission()}
        return cls(chair_view, submission, members)

    def member(self, chair_id: str) -> Chair | None:
        return next((chair for chair in self.members if chair.id == chair_id), None)

    def possible_owners(self) -> list[Chair]:
        if self.chair_view.viewer.can_view_program_chairs():
            return list(self.members)
        program_chairs = self.others_among(Audience.PROGRAM_CHAIRS)
        return [chair for chair in self.members if chair not in program_chairs]

    def others_among(self, group: Audience) -> list[Chair]:
        return [
            chair
            for chair, rights in self.members.items()
            if chair.id != self.chair_view.chair.id and rights.can_be_asked(group)
        ]

    def groups_to_ask(self) -> list[Audience]:
        """Those in which a question would reach somebody."""
        groups = (Audience.SENIOR_AREA_CHAIRS, Audience.PROGRAM_CHAIRS)
        return [group for group in groups if self.others_among(group)]
