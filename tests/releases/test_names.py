"""A program written against an earlier release still finds all that it imports."""

from importlib import import_module
from pathlib import Path

import pytest

NAMES = Path(__file__).with_name("v1") / "names.txt"
RELEASED = [line.split() for line in NAMES.read_text().splitlines()]
# Libraries have taken over from these helpers.
REPLACED = {"chairside.plugin.files.text.text_stream"}


def test_every_released_module_offers_its_names():
    missing = [
        f"{path}.{name}"
        for path, *names in RELEASED
        for name in names
        if not hasattr(import_module(path), name)
    ]
    assert set(missing) == REPLACED


def test_a_moved_module_is_the_same_module():
    from chairside.core.store import schema, tables

    assert tables is schema


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError):
        from chairside.analytics.triage import nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("chairside.workers.service.nothing")
