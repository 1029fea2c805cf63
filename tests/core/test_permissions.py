import pytest
from support.factories import submission

from chairside.core.identifiers import Pseudonyms
from chairside.core.permissions import Chair, ChairRole, Viewer

PSEUDONYMS = Pseudonyms(b"key")
ADA = (PSEUDONYMS("~Ada_Example1"),)
VENUE = [
    submission("other", number=1),
    submission("assigned", number=2, area_chairs=ADA),
    submission("written", number=3, area_chairs=ADA, authors=ADA),
    submission("declared", number=4, conflicts=(PSEUDONYMS("ADA@example.org"),)),
]


def visible(role, **roster):
    chair = Chair(email="ada@example.org", role=role, aliases=("~Ada_Example1",), **roster)
    return Viewer.of(chair, PSEUDONYMS).visible(VENUE)


def test_a_program_chair_sees_all_but_conflicts():
    assert visible(ChairRole.PROGRAM_CHAIR) == {"other", "assigned"}


def test_an_area_chair_sees_assignments_from_the_platform_and_the_roster():
    assert visible(ChairRole.AREA_CHAIR) == {"assigned"}
    assert visible(ChairRole.AREA_CHAIR, submissions=("1",)) == {"assigned", "other"}


@pytest.mark.parametrize("role", ChairRole)
@pytest.mark.parametrize("name", ["2", "assigned"])
def test_a_conflict_beats_an_assignment(role, name):
    assert visible(role, submissions=("1", "2", "3", "4"), conflicts=(name,)) == {"other"}
