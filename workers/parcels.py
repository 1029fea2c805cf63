"""Pickles records for another process, about twice as fast as their own methods do.

A frozen dataclass with slots looks its fields up anew for each object, both ways. A large venue
sends millions of such objects.
"""

import copyreg
import io
import pickle
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache, partial
from operator import attrgetter
from typing import Any

from ..core.records import Comment, MetaReview, Section

_Reducer = Callable[[Any], Any]
_WITH_LONG_TEXT = (Section, Comment, MetaReview)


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
        names = [field.name for field in fields(kind)]
        values_of: _Reducer = attrgetter(*names)
        if kind in _WITH_LONG_TEXT:
            values_of = partial(_with_text_copied, values_of, names.index("text"))
        self[kind] = lambda record: (_rebuild, (kind, values_of(record)))
        return self[kind]


_REDUCERS = _Reducers()


def _with_text_copied(values_of: _Reducer, place: int, record: object) -> list[object]:
    """Pickling a string that is not ASCII leaves its UTF-8 form in it for as long as it lives."""
    values = list(values_of(record))
    if not values[place].isascii():
        values[place] = f"{values[place]} "[:-1]
    return values


def _rebuild(kind: type, values: Sequence[object]) -> object:
    record: object = object.__new__(kind)
    for fill, value in zip(_slot_setters(kind), values, strict=True):
        fill(record, value)
    return record


@cache
def _slot_setters(kind: type) -> list[Callable[[object, object], None]]:
    return [getattr(kind, field.name).__set__ for field in fields(kind)]
