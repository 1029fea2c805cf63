"""Adds the roster's word on area chairs to the platform's: their names, and their submissions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...core.access import Chair, ChairRole, Viewer
from ...core.cycle import Duty, Owed
from ...core.pseudonyms import Pseudonyms
from ...core.records import Person, Submission
from ...core.reports import QueueEntry
from ...core.submission_names import names_of


class Staffing:
    def __init__(self, roster: Iterable[Chair], pseudonyms: Pseudonyms) -> None:
        self._known: dict[str, Person] = {}
        self._listing: dict[str, list[tuple[Viewer, Person]]] = defaultdict(list)
        for chair in roster:
            viewer = Viewer.of(chair, pseudonyms)
            person = Person(id=pseudonyms(chair.email), name=chair.name, email=chair.email)
            self._known |= dict.fromkeys(viewer.pseudonyms, person)
            if chair.role is not ChairRole.PROGRAM_CHAIR:
                for name in (*viewer.submissions, *viewer.area_chairs):
                    self._listing[name].append((viewer, person))

    def applied_to(self, entry: QueueEntry, submission: Submission) -> QueueEntry:
        old = entry.paperwork
        area_chairs = {one.id: one for one in map(self._named, old.area_chairs)}
        seniors = {one.id: one for one in map(self._named, old.senior_area_chairs)}
        for name in sorted((*names_of(submission), *submission.area_chairs)):
            for viewer, person in self._listing.get(name, ()):
                if viewer.may_see(submission) and person.id not in area_chairs | seniors:
                    own = area_chairs if viewer.role is ChairRole.AREA_CHAIR else seniors
                    own[person.id] = replace(person, name=person.name or person.email)
        chairs = tuple(area_chairs.values()), tuple(seniors.values())
        if chairs == (old.area_chairs, old.senior_area_chairs):
            return entry
        duties = tuple(self._with_writer(duty, chairs[0]) for duty in old.duties)
        new = replace(old, area_chairs=chairs[0], senior_area_chairs=chairs[1], duties=duties)
        return replace(entry, paperwork=new)

    def _named(self, person: Person) -> Person:
        """One person may go by a profile id on one submission and by an address on another."""
        if (listed := self._known.get(person.id)) is None:
            return person
        name = listed.name or listed.email
        return replace(person, id=listed.id, name=name, email=listed.email)

    def _with_writer(self, duty: Duty, area_chairs: tuple[Person, ...]) -> Duty:
        if duty.owes is not Owed.META_REVIEW:
            return duty
        writers = (chair for chair in area_chairs if not chair.is_secondary)
        person = self._named(duty.person) if duty.person.id else next(writers, duty.person)
        return replace(duty, person=person)
