import csv
import io

from support.committee import Committee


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
