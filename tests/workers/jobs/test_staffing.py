import csv
import io

from support.committee import Committee
from support.factories import submission

from chairside.core.assembly import area_chairs_of, with_chair_roles
from chairside.core.identifiers import Pseudonyms
from chairside.core.permissions import Chair, ChairRole
from chairside.plugin.service.venue_state import RosterChairs


def test_the_rosters_area_chairs_are_named_in_reports_as_soon_as_it_is_loaded(mailbox):
    with Committee() as service:
        service.add(service.paper(7, area_chairs=()), service.paper(8, area_chairs=()))
        service.settle()
        service.load_roster(
            "email,role,name,submissions,conflicts,area_chairs\n"
            "pat@example.org,pc,,,,\n"
            "dee@example.org,ac,Dee Example,7 8,8,\n"
            "eve@example.org,sac,Eve Example,,,dee@example.org\n"
        )
        service.settle()
        rows = csv.DictReader(io.StringIO(service.get("pat", "area_chairs.csv").text))
        dee = next(row for row in rows if row["area_chair"] == "Dee Example")
        assert (dee["submissions"], dee["senior_area_chair"]) == ("1", "Eve Example")
        assert "1 submission without an area chair" in service.get("pat", "area-chairs").text


def test_a_senior_whom_the_roster_makes_the_area_chair_has_both_roles():
    known = Pseudonyms(b"key")
    chair = Chair(email="sam@example.org", role=ChairRole.AREA_CHAIR, submissions=("7",))
    sam = known(chair.email)
    paper = with_chair_roles(submission(number=7), [], [sam])
    staffed = RosterChairs([chair], known).staffed(paper)
    assert area_chairs_of(staffed) == staffed.senior_area_chairs == (sam,)
