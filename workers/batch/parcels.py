"""Pickles records for another process, about twice as fast as their own methods do.

A frozen dataclass with slots looks its fields up anew for each object, both ways. A large venue
sends millions of such objects.
"""

import copyreg
import io
import pickle
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Any

_Reducer = Callable[[Any], Any]


def pack(value: object) -> bytes:
    """`pickle.loads` unpacks it."""
    parcel = io.BytesIO()
    pickler = pickle.Pickler(parcel, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = _REDUCERS
    pickler.dump(value)
    return parcel.getvalue()


class _Reducers(dict[type, _Reducer]):
    def __missing__(self, kind: type) -> _Reducer:
        # For one name, attrgetter would give the value itself and not a tuple.
        if not (is_dataclass(kind) and "__slots__" in vars(kind) and len(fields(kind)) > 1):
            # The KeyError for most types tells pickle to go its usual way.
            return copyreg.dispatch_table[kind]
        values_of = attrgetter(*(field.name for field in fields(kind)))
        self[kind] = lambda record: (_rebuild, (kind, values_of(record)))
        return self[kind]


_REDUCERS = _Reducers()


def _rebuild(kind: type, values: tuple[object, ...]) -> object:
    record: object = object.__new__(kind)
    for fill, value in zip(_slot_setters(kind), values, strict=True):
        fill(record, value)
    return record


@cache
def _slot_setters(kind: type) -> list[Callable[[object, object], None]]:
    return [getattr(kind, field.name).__set__ for field in fields(kind)]
