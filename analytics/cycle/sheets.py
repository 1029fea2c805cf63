"""`chase.csv` and `area_chairs.csv`."""

from collections.abc import Iterator

from ...core.cycle import Owed
from ..reports.spreadsheets import Row, Table
from .debts import most_pressing_first
from .overview import Overview

CHASE_COLUMNS = (
    *("submission_id", "role", "person", "owes", "due", "days_late"),
    *("email", "announced", "number", "title", "area_chair"),
)
AREA_CHAIR_COLUMNS = (
    *("area_chair", "submissions", "reviews_missing", "meta_reviews_missing", "look_first"),
    *("open_flags", "last_activity", "senior_area_chair", "email"),
)


def chase_table(overview: Overview) -> Table:
    return Table("chase", CHASE_COLUMNS, list(_chase_rows(overview)))


def area_chairs_table(overview: Overview) -> Table:
    return Table("area_chairs", AREA_CHAIR_COLUMNS, list(_area_chair_rows(overview)))


def cycle_tables(overview: Overview) -> list[Table]:
    return [chase_table(overview), area_chairs_table(overview)]


def _chase_rows(overview: Overview) -> Iterator[Row]:
    for debt in most_pressing_first(overview.debts):
        entry, duty = debt.entry, debt.duty
        yield {
            "submission_id": entry.submission_id,
            "role": "area_chair" if duty.owes is Owed.META_REVIEW else "reviewer",
            "person": debt.who,
            "owes": duty.owes.value,
            "due": duty.due and duty.due.isoformat(timespec="seconds"),
            "days_late": debt.days_late,
            "email": duty.person.email,
            "announced": duty.excuse and duty.excuse.value,
            "number": entry.number,
            "title": entry.title,
            "area_chair": entry.area_chair,
        }


def _area_chair_rows(overview: Overview) -> Iterator[Row]:
    for stack in overview.stacks:
        yield {
            "area_chair": stack.chair.name,
            "submissions": len(stack.entries),
            "reviews_missing": stack.reviews_missing,
            "meta_reviews_missing": stack.meta_reviews_missing,
            "look_first": stack.look_first,
            "open_flags": stack.open_flags,
            "last_activity": stack.last_active and stack.last_active.isoformat(timespec="seconds"),
            "senior_area_chair": "; ".join(stack.senior_area_chairs),
            "email": stack.chair.email,
        }
