from support.factories import day, submission

from chairside.core.assembly import area_chairs_of, merge_states, with_chair_roles
from chairside.core.records import Status

FIRST = submission(number=7, authors=("ada", "bo"), area_chairs=("cy",), conflicts=("di",))


def people(*states):
    standing = merge_states(states)
    return standing.authors, standing.area_chairs, standing.conflicts


def test_a_state_that_names_nobody_removes_nobody():
    bare = submission(at=day(1), title="")
    assert people(bare, FIRST) == people(FIRST)
    assert (merge_states([FIRST, bare]).number, merge_states([FIRST, bare]).title) == (
        7,
        "Paper p1",
    )


def test_what_a_state_lists_in_full_replaces_what_was_known():
    later = submission(at=day(1), authors=("ada",), silent_on=("conflicts",))
    assert people(FIRST, later) == (("ada",), (), ("di",))


def test_a_part_of_the_authors_only_adds():
    later = submission(at=day(1), authors=("eve",), area_chairs=("cy",), silent_on=("authors",))
    assert people(FIRST, later)[0] == ("ada", "bo", "eve")


def test_silence_does_not_undo_a_withdrawal():
    states = [submission(status=Status.WITHDRAWN), submission(at=day(1), silent_on=("status",))]
    assert merge_states(states).status is Status.WITHDRAWN


def test_each_role_is_replaced_apart_from_the_other():
    first = with_chair_roles(FIRST, ["cy"], ["sam"])
    later = submission(at=day(1), authors=("ada",), silent_on=("area_chairs",))
    standing = merge_states([first, with_chair_roles(later, [], ["cy"])])
    assert (
        standing.area_chairs == area_chairs_of(standing) == standing.senior_area_chairs == ("cy",)
    )
