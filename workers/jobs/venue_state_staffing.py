"""Adds the roster's word on area chairs to the platform's, so that reports can name them.

Access never goes by this. `ChairView` reads the roster itself, on every request.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...core.assembly_submissions import area_chairs_of, with_chair_roles
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.permissions_submission_names import names_of
from ...core.records import Person, Submission
from ...core.venue import Venue


class RosterChairs:
    def __init__(self, roster: Iterable[Chair], pseudonyms: Pseudonyms) -> None:
        self._by_pseudonym: dict[str, Chair] = {}
        self._listing: dict[str, list[tuple[str, Viewer]]] = defaultdict(list)
        """By the name of a submission, or the pseudonym of an overseen area chair."""
        for chair in sorted(roster, key=lambda chair: chair.email):
            viewer = Viewer.of(chair, pseudonyms)
            self._by_pseudonym |= dict.fromkeys(viewer.pseudonyms, chair)
            if chair.role is not ChairRole.PROGRAM_CHAIR:
                for name in (*viewer.submissions, *viewer.area_chairs):
                    self._listing[name].append(
                        (pseudonyms(chair.profile_id or chair.email), viewer)
                    )

    def applied_to(self, venue: Venue) -> Venue:
        staffed = (replace(d, submission=self.staffed(d.submission)) for d in venue.papers)
        return replace(venue, papers=tuple(staffed))

    def staffed(self, submission: Submission) -> Submission:
        area_chairs = list(area_chairs_of(submission))
        seniors = list(submission.senior_area_chairs)
        for name in sorted((*names_of(submission), *submission.area_chairs)):
            for id, viewer in self._listing.get(name, ()):
                is_area_chair = not viewer.pseudonyms.isdisjoint(area_chairs)
                if is_area_chair or not viewer.can_view_submission(submission):
                    continue
                as_senior = viewer.pseudonyms.intersection(seniors)
                if viewer.role is ChairRole.AREA_CHAIR:
                    area_chairs.append(min(as_senior, default=id))
                elif not as_senior:
                    seniors.append(id)
        staffed = with_chair_roles(submission, area_chairs, seniors)
        described = {person.id: person for person in submission.chairs}
        for id in staffed.area_chairs:
            person = described.get(id, Person(id=id))
            if not person.name and (chair := self._by_pseudonym.get(id)):
                described[id] = replace(person, name=chair.name, email=chair.email)
        return replace(staffed, chairs=tuple(described.values()))
