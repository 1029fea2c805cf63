"""A submission as it stands, from all its states. A source that is silent removes nobody."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any, get_args

from .records import Submission, Topic

_DETAILS = ("title", "number", "abstract", "track", "subject_areas", "url")


def merge_states(states: Sequence[Submission]) -> Submission:
    """The latest state, with whatever it leaves out taken from the earlier ones."""
    return states[0] if len(states) == 1 else reduce(_laid_over, sorted(states, key=_order))


def area_chairs_of(submission: Submission) -> tuple[str, ...]:
    """The ids of its area chairs, without those who are only its senior area chairs."""
    only_senior = set(submission.senior_area_chairs).difference(submission.in_both_roles)
    return tuple(id for id in submission.area_chairs if id not in only_senior)


def with_chair_roles(
    submission: Submission, area_chairs: Iterable[str], seniors: Iterable[str]
) -> Submission:
    """The submission with these area chairs and seniors. One person may be in both lists."""
    area_chairs, seniors = tuple(area_chairs), tuple(dict.fromkeys(seniors))
    return replace(
        submission,
        area_chairs=tuple(dict.fromkeys(area_chairs + seniors)),
        senior_area_chairs=seniors,
        in_both_roles=tuple(id for id in seniors if id in area_chairs),
    )


def _order(state: Submission) -> tuple[datetime, str]:
    # Equal times fall back on content, so that the order of arrival makes no difference.
    return state.at, repr(replace(state, seen=None))


def _laid_over(earlier: Submission, later: Submission) -> Submission:
    kept: dict[str, Any] = {
        name: getattr(earlier, name) for name in _DETAILS if getattr(later, name) in ("", (), None)
    }
    silent_on = silences(later)
    if earlier.at == later.at:
        # Neither is the later one, so neither may lift a conflict that the other names.
        silent_on |= {"authors", "conflicts"}
    for topic in silent_on & {"authors", "conflicts"}:
        kept[topic] = tuple(dict.fromkeys(getattr(earlier, topic) + getattr(later, topic)))
    area_chairs, seniors = area_chairs_of(later), later.senior_area_chairs
    if "area_chairs" in silent_on:
        area_chairs = area_chairs_of(earlier) + area_chairs
    if "senior_area_chairs" in silent_on:
        seniors = earlier.senior_area_chairs + seniors
    described = {person.id: person for person in (*earlier.chairs, *later.chairs)}
    still_chairs = {*area_chairs, *seniors}
    kept["chairs"] = tuple(person for id, person in described.items() if id in still_chairs)
    kept["deadlines"] = later.deadlines.over(earlier.deadlines)
    if earlier.is_meta_review_optional:
        kept["is_meta_review_optional"] = True
    if "status" in silent_on:
        kept["status"] = earlier.status
    return with_chair_roles(replace(later, **kept), area_chairs, seniors)


def silences(state: Submission) -> set[Topic]:
    stated = set(state.silent_on)
    if state.authors or "authors" in stated:
        return stated
    # Every submission has authors. A state without any comes from a source that names no people.
    people: set[Topic] = set(get_args(Topic)) - {"status"}
    return stated | {topic for topic in people if not getattr(state, topic)}
