"""Adds the roster's word on area chairs to the platform's, so that reports can name them.

Access never goes by this. `Desk` reads the roster itself, on every request.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...core.permissions import Chair, ChairRole, Viewer
from ...core.pseudonyms import Pseudonyms
from ...core.records import Person, Submission
from ...core.submission_names import names_of
from ...core.venue import Venue


class Staffing:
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
        staffed = (replace(d, submission=self.staffed(d.submission)) for d in venue.dossiers)
        return replace(venue, dossiers=tuple(staffed))

    def staffed(self, submission: Submission) -> Submission:
        everyone, seniors = list(submission.area_chairs), list(submission.senior_area_chairs)
        for name in sorted((*names_of(submission), *submission.area_chairs)):
            for id, viewer in self._listing.get(name, ()):
                if viewer.can_view_submission(submission) and viewer.pseudonyms.isdisjoint(
                    everyone
                ):
                    everyone.append(id)
                    seniors += [id] if viewer.role is ChairRole.SENIOR_AREA_CHAIR else []
        described = {person.id: person for person in submission.chairs}
        for id in everyone:
            person = described.get(id, Person(id=id))
            if not person.name and (chair := self._by_pseudonym.get(id)):
                described[id] = replace(person, name=chair.name, email=chair.email)
        return replace(
            submission,
            area_chairs=tuple(everyone),
            senior_area_chairs=tuple(seniors),
            chairs=tuple(described.values()),
        )
