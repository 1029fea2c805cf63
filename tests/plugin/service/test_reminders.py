import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support.committee import chair

from chairside.analytics.progress.tasks import ChaseList
from chairside.core.db.venues import save_venue
from chairside.core.identifiers import Pseudonyms
from chairside.plugin.service import reminders
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.reminders import ReminderStatus

TASKS = [SimpleNamespace(key=key, can_be_reminded=True) for key in ("a", "b")]


@pytest.fixture
def store(any_store):
    with any_store.writing() as connection:
        save_venue(connection, "V")
    return any_store


def remind(store, person, before_saving=lambda: None):
    """Returns the keys of the tasks about which this chair's reminders go out."""
    with store.reading() as connection:
        draft = reminders.choose(connection, "V", ChaseList.LATE_REVIEWS, TASKS)
    before_saving()
    with store.writing() as connection:
        view = ChairView("V", chair(person), Pseudonyms(b"key"))
        return [task.key for task in reminders.export(connection, view, draft, TASKS)]


def test_of_chairs_who_remind_at_once_only_one_gets_through(store):
    people = ("pat", "cora", "sam", "arun")
    start = threading.Barrier(len(people))
    with ThreadPoolExecutor(len(people)) as pool:
        sent = pool.map(lambda person: remind(store, person, start.wait), people)
    assert sorted(sent) == [[], [], [], ["a", "b"]]


def test_calling_off_a_reminder_leaves_the_earlier_ones(store):
    remind(store, "pat")
    with store.writing() as connection:
        reminders.note_delivery(connection, "V", "a", ReminderStatus.REFUSED)
    assert remind(store, "cora") == ["a"]
    with store.writing() as connection:
        reminders.call_off(connection, "V", "a")
        left = reminders.last_reminders(connection, "V", "ab")
    assert {key: (one.by, one.delivery) for key, one in left.items()} == {
        "a": ("Pat Example", ReminderStatus.REFUSED),
        "b": ("Pat Example", ReminderStatus.EXPORTED),
    }
