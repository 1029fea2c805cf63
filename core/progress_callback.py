"""The callback by which long work reports its progress, without knowing about terminals."""

from collections.abc import Callable

Advance = Callable[[int], None]
"""Reports that so many more items are done."""

Progress = Callable[[str, int | None], Advance]
"""Starts a stage, given its description and its number of items (None if unknown)."""


def silent(description: str, total: int | None) -> Advance:
    return lambda done: None
