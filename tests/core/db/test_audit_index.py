from chairside.core.db import cache
from chairside.core.db.cache import StoredIndex
from chairside.core.db.venues import save_venue

LARGE = 2**62


def test_holders_are_found_page_by_page_and_only_in_their_venue(any_store, monkeypatch):
    monkeypatch.setattr(cache, "_ROWS_AT_ONCE", 4)
    with any_store.writing() as connection:
        for venue in ("V", "W"):
            save_venue(connection, venue)
        StoredIndex(connection, "W").replace("stranger", {1, 2, LARGE})
        (index := StoredIndex(connection, "V")).lock()
        for number in range(9):
            index.replace(f"p{number}", {2, 3} if number > 1 else {1, 2, 3, LARGE})
        assert index.holders({1, 2, 3, 4, LARGE}, at_most=3) == {
            1: ["p0", "p1"],
            2: ["p0", "p1", "p2"],
            3: ["p0", "p1", "p2"],
            LARGE: ["p0", "p1"],
        }
        assert index.replace("p0", {1, 5}) == {1, 2, 3, LARGE}
        index.replace("p1", set())
        assert index.keys(["p0", "p1"]) == {"p0": {1, 5}}
