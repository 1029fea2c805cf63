from dataclasses import replace

import pytest
from sqlalchemy.exc import IntegrityError

from chairside.core.db.accounts import load_roster, save_roster, venues_of
from chairside.core.db.venues import purge_venue, save_venue
from chairside.core.permissions import Chair, ChairRole

SAM = Chair(
    email="sam@example.org",
    role=ChairRole.SENIOR_AREA_CHAIR,
    aliases=("~Sam2", "~Sam1"),
    submissions=("9", "10", "9"),
    conflicts=("two words",),
    area_chairs=("arun@example.org",),
)


def test_a_new_roster_replaces_one_venues_chairs_and_their_lists(any_store):
    plain = replace(SAM, aliases=(), conflicts=())
    with any_store.writing() as connection:
        for venue in "VW":
            save_venue(connection, venue)
            save_roster(connection, venue, [SAM])
        save_roster(connection, "W", [plain])
        assert venues_of(connection, SAM.id) == {"V": SAM, "W": plain}
        purge_venue(connection, "V")
        assert load_roster(connection, "V") == {}


def test_nothing_can_be_saved_for_a_venue_that_is_gone(any_store):
    with pytest.raises(IntegrityError), any_store.writing() as connection:
        save_roster(connection, "purged", [SAM])
