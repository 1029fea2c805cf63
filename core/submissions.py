"""A submission as it stands, from all its states. A source that is silent removes nobody."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any, get_args

from .records import Submission, Topic

_DETAILS = ("title", "number", "abstract", "track", "subject_areas", "url")


def as_it_stands(states: Sequence[Submission]) -> Submission:
    """The latest state, with whatever it leaves out taken from the earlier ones."""
    return states[0] if len(states) == 1 else reduce(_laid_over, sorted(states, key=_order))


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
    for topic in silent_on - {"status"}:
        kept[topic] = tuple(dict.fromkeys(getattr(earlier, topic) + getattr(later, topic)))
    described = {person.id: person for person in (*earlier.chairs, *later.chairs)}
    seniors = kept.get("senior_area_chairs", later.senior_area_chairs)
    still_chairs = {*kept.get("area_chairs", later.area_chairs), *seniors}
    kept["chairs"] = tuple(person for id, person in described.items() if id in still_chairs)
    kept["deadlines"] = later.deadlines.over(earlier.deadlines)
    if "status" in silent_on:
        kept["status"] = earlier.status
    return replace(later, **kept)


def silences(state: Submission) -> set[Topic]:
    stated = set(state.silent_on)
    if state.authors or "authors" in stated:
        return stated
    # Every submission has authors. A state without any comes from a source that names no people.
    people: set[Topic] = set(get_args(Topic)) - {"status"}
    return stated | {topic for topic in people if not getattr(state, topic)}
