"""Outside tools' signals as columns of the queue."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ...core.report import QueueEntry

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d\d)?")


@dataclass(frozen=True, slots=True)
class SignalColumn:
    name: str
    labels: tuple[str, ...]
    """Its values, to choose among. Empty if they are all numbers, which get a lower limit."""


def is_number(value: str) -> bool:
    return _NUMBER.fullmatch(value) is not None


def signal_columns(entries: Iterable[QueueEntry]) -> list[SignalColumn]:
    values: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for name, own in entry.signals.items():
            values[name].update(own)
    return [
        SignalColumn(name, () if all(map(is_number, found)) else tuple(sorted(found)))
        for name, found in sorted(values.items())
    ]
