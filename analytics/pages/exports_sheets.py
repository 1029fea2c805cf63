"""`chase.csv` and `area_chairs.csv`."""

from collections.abc import Iterator

from ...core.workflow import Owed
from ..progress.overview_overview import Overview
from ..progress.tasks_debts import most_pressing_first
from .exports import ExportTable, Row

CHASE_COLUMNS = (
    *("submission_id", "role", "person", "owes", "due", "days_late"),
    *("email", "announced", "number", "title", "area_chair"),
)
AREA_CHAIR_COLUMNS = (
    *("area_chair", "submissions", "reviews_missing", "meta_reviews_missing", "look_first"),
    *("open_flags", "last_activity", "senior_area_chair", "email"),
)


def chase_table(overview: Overview) -> ExportTable:
    return ExportTable("chase", CHASE_COLUMNS, list(_chase_rows(overview)))


def area_chairs_table(overview: Overview) -> ExportTable:
    return ExportTable("area_chairs", AREA_CHAIR_COLUMNS, list(_area_chair_rows(overview)))


def cycle_tables(overview: Overview) -> list[ExportTable]:
    return [chase_table(overview), area_chairs_table(overview)]


def _chase_rows(overview: Overview) -> Iterator[Row]:
    for pending_task in most_pressing_first(overview.pending_tasks):
        entry, task = pending_task.entry, pending_task.task
        yield {
            "submission_id": entry.submission_id,
            "role": "area_chair" if task.owes is Owed.META_REVIEW else "reviewer",
            "person": pending_task.who,
            "owes": task.owes.value,
            "due": task.due and task.due.isoformat(timespec="seconds"),
            "days_late": pending_task.days_late,
            "email": task.person.email,
            "announced": task.excuse and task.excuse.value,
            "number": entry.number,
            "title": entry.title,
            "area_chair": entry.area_chair,
        }


def _area_chair_rows(overview: Overview) -> Iterator[Row]:
    for workload in overview.workloads:
        yield {
            "area_chair": workload.chair.name,
            "submissions": len(workload.entries),
            "reviews_missing": workload.reviews_missing,
            "meta_reviews_missing": workload.meta_reviews_missing,
            "look_first": workload.look_first,
            "open_flags": workload.open_flags,
            "last_activity": workload.last_active
            and workload.last_active.isoformat(timespec="seconds"),
            "senior_area_chair": "; ".join(workload.senior_area_chairs),
            "email": workload.chair.email,
        }
