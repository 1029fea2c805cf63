"""Due dates as people type them. A misread one would make someone late who isn't."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time

from dateutil import parser

from ....core.config import end_of_day
from .cells import puts_day_first, read_number, read_time

_ANYWHERE_ON_EARTH = re.compile(r"\(?\b(?:aoe|anywhere on earth)\b\)?", re.IGNORECASE)
# dateutil would read "UTC-12" as POSIX does, which is twelve hours ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"\(?(?:UTC|GMT) ?([-+−]\d\d?(?::?\d\d)?)\)?")
_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\dT\d", re.IGNORECASE)
_ZONE = re.compile(r"(?:z|utc|gmt|:\d\d(?:\.\d+)? ?(?:[ap]m )?[-+][\d:]+)$", re.IGNORECASE)
_NAMED_ZONE = re.compile(r"\b(?!(?:UTC|GMT|SAT|OCT|SEPT)\b)[A-Z]{1,4}T\b")
_LONGEST = 60


def day_order(cells: Iterable[str]) -> bool | None:
    """Whether a column puts the day first. None where its dates don't tell, or disagree."""
    proofs = set(map(puts_day_first, cells)) - {None}
    return proofs.pop() if len(proofs) == 1 else None


def read_deadline(cell: str, day_first: bool | None = None) -> datetime:
    """A date alone lasts until its day has ended everywhere. Raises ValueError with the cause."""
    if len(cell) > _LONGEST:
        raise ValueError("it is not a date")
    text = _ZONE_BEFORE_OFFSET.sub(r" \1", _ANYWHERE_ON_EARTH.sub(" -12:00", cell))
    text = " ".join(text.replace("−", "-").removeprefix("'").split())
    if not _CLOCK.search(dateless := text.removesuffix(" -12:00")):
        text = dateless
    if _NAMED_ZONE.search(text):
        raise ValueError("the names of time zones are ambiguous")
    proof = puts_day_first(text)
    moment = read_time(text, day_first if proof is None else proof)
    if read_number(text) is None and not _names_a_day(text):
        raise ValueError("it names no day")
    # A spreadsheet saves a date as its midnight.
    is_date = moment.time() == time.min and not _ZONE.search(text)
    return end_of_day(moment.date()) if is_date else moment


def _names_a_day(text: str) -> bool:
    """The parser fills in what is missing, as in "March 2030", from its default."""
    defaults = (datetime(2000, month, month, tzinfo=UTC) for month in (1, 2))
    return len({parser.parse(text, default=default).date() for default in defaults}) == 1
