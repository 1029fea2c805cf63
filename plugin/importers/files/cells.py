"""Parses numbers, ids, dates and blanks, however a person or a spreadsheet wrote them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache

from dateutil import parser

from ....core.config import end_of_day

_BLANKS = frozenset(
    {"", "-", "--", "–", "—", "?", ".", "n/a", "n/a.", "n.a.", "#n/a", "na", "nan", "null", "none"}
    | {"not answered", "unanswered", "no answer", "no entry", "not entered"}
    | {"(not answered)", "[not answered]", "<not answered>", "(no answer)"}
)
_LONGEST_BLANK = max(map(len, _BLANKS))
ID_COLUMNS = frozenset({"paperid", "submissionid", "reviewid"})
_LONGEST_MARK = 40
NUMBER = r"[-+−–]?\d{1,9}(?:[.,]\d{1,20})?"
_UNSIGNED = r"\d{1,15}(?:[.,]\d{1,20})?"
_FORMATTED_NUMBER = re.compile(
    rf"(?P<plain>[-+−–]?(?:{_UNSIGNED}|\.\d{{1,20}})(?:[eE][-+]?\d\d?)?)"
    rf"|\((?P<a>{_UNSIGNED})\)|(?P<b>{_UNSIGNED})-"
)
_WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0+|,00?)?|(\d{1,3}(?:,\d{3})+)(?:\.0+)?")
_SERIAL_DATE = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_SECONDS_IN_A_DAY = 86_400
_DAY_OR_MONTH_FIRST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2,4}\b")
_NO_DATE = datetime.min.replace(tzinfo=UTC)
_YEARS = range(1990, 2200)


def is_blank(cell: str) -> bool:
    """Tell whether a cell is empty, or holds one of the usual ways to write "no answer"."""
    text = cell.strip()
    return len(text) <= _LONGEST_BLANK and text.casefold() in _BLANKS


@lru_cache(maxsize=4096)
def plain_words(text: str) -> str:
    """Return the words in lower case, so that "Paper ID", "paper_id" and "PaperId" are equal."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def column_key(header: str) -> str:
    """Return a header without its case, spaces and punctuation: "Paper ID" becomes "paperid"."""
    return plain_words(header).replace(" ", "")


def is_header(cells: list[str], marks: Collection[str] = ID_COLUMNS, narrowest: int = 2) -> bool:
    """Tell whether a row has at least `narrowest` names, one of which has its key in `marks`."""
    keys = (column_key(cell) for cell in cells if len(cell) < _LONGEST_MARK)
    return any(key in marks for key in keys) and sum(map(bool, cells)) >= narrowest


def to_number(text: str) -> float:
    """Convert a match of `NUMBER`. A comma is a decimal one, since no scale reaches a thousand."""
    return float(text.replace(",", ".").replace("−", "-").replace("–", "-"))


def read_number(cell: str) -> float | None:
    """Read a cell that holds just a number, as any spreadsheet writes it: 2,5, 2.5E+00, (2), 2-."""
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    match = _FORMATTED_NUMBER.fullmatch(text.strip().removeprefix("'"))
    if not match:
        return None
    return to_number(match["plain"]) if match["plain"] else -to_number(match["a"] or match["b"])


def read_id(cell: str) -> str:
    """Undo what a spreadsheet does to an id that looks like a number: 843.0, 1,843, '843."""
    text = cell.strip()
    if text.isascii() and text.isalnum():
        return text
    if marked := re.fullmatch(r"'(\d+)|=\"(.*)\"", text):
        return marked[1] or marked[2]
    if whole := _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", text)):
        return whole[1] or whole[2].replace(",", "")
    number = read_number(text) if re.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+", text) else None
    return str(round(number)) if number is not None and number < 1e6 else text


def read_count(cell: str) -> int | None:
    """Read a whole number of at most nine digits, such as a paper's number. Else return None."""
    text = read_id(cell)
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _puts_day_first(cell: str) -> bool | None:
    """Tell whether a date such as 25/3/2030 has the day first. Return None if it can't tell."""
    match = _DAY_OR_MONTH_FIRST.match(cell.strip())
    if not match:
        return None
    if int(match[1]) > 12 or match[2] == ".":
        return True
    # CMT's own spelling, with AM or PM and an offset, always has the month first.
    return False if int(match[3]) > 12 or re.search(r"[AP]M [-+]\d\d:\d\d$", cell) else None


def day_order(cells: Iterable[str]) -> bool | None:
    """Tell whether a column puts the day first. None where its dates don't tell, or disagree."""
    proofs = set(map(_puts_day_first, cells)) - {None}
    return proofs.pop() if len(proofs) == 1 else None


def read_time(cell: str, day_first: bool | None = None) -> datetime:
    """Read a date and time, in UTC unless it has an offset. Raises ValueError with the cause.

    `day_first` settles a date such as 01/02/2030, which doesn't show its own order.
    """
    text = " ".join(cell.split())
    if _SERIAL_DATE.fullmatch(text):
        return _SERIAL_ZERO + timedelta(seconds=round(to_number(text) * _SECONDS_IN_A_DAY))
    if (own_order := _puts_day_first(text)) is not None:
        day_first = own_order
    numeric = _DAY_OR_MONTH_FIRST.match(text)
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError("it could have the day or the month first")
    try:
        # Missing parts come from the default. Without one they would come from the clock.
        time = parser.parse(text, dayfirst=bool(numeric and day_first), default=_NO_DATE)
        if time.year not in _YEARS:
            raise ValueError(time.year)
        return time.astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError("it is not a date") from error


# Due dates as people type them. A misread one would make someone late who isn't.

_ANYWHERE_ON_EARTH = re.compile(r"\(?\b(?:aoe|anywhere on earth)\b\)?", re.IGNORECASE)
# dateutil would read "UTC-12" as POSIX does, which is twelve hours ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"\(?(?:UTC|GMT) ?([-+−]\d\d?(?::?\d\d)?)\)?")
_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\dT\d", re.IGNORECASE)
_ZONE = re.compile(r"(?:z|utc|gmt|:\d\d(?:\.\d+)? ?(?:[ap]m )?[-+][\d:]+)$", re.IGNORECASE)
_NAMED_ZONE = re.compile(r"\b(?!(?:UTC|GMT|SAT|OCT|SEPT)\b)[A-Z]{1,4}T\b")
_LONGEST_DATE = 60


def read_deadline(cell: str, day_first: bool | None = None) -> datetime:
    """Read a due date. Raises ValueError with the cause.

    A date without a time lasts until that day has ended everywhere on Earth.
    """
    if len(cell) > _LONGEST_DATE:
        raise ValueError("it is not a date")
    text = _ZONE_BEFORE_OFFSET.sub(r" \1", _ANYWHERE_ON_EARTH.sub(" -12:00", cell))
    text = " ".join(text.replace("−", "-").removeprefix("'").split())
    if not _CLOCK.search(dateless := text.removesuffix(" -12:00")):
        text = dateless
    if _NAMED_ZONE.search(text):
        raise ValueError("the names of time zones are ambiguous")
    moment = read_time(text, day_first)
    if read_number(text) is None and not _names_a_day(text):
        raise ValueError("it names no day")
    # A spreadsheet saves a date as its midnight.
    is_date = moment.time() == time.min and not _ZONE.search(text)
    return end_of_day(moment.date()) if is_date else moment


def _names_a_day(text: str) -> bool:
    """Tell whether the text has a day. In "March 2030" the parser would silently supply one."""
    defaults = (datetime(2000, month, month, tzinfo=UTC) for month in (1, 2))
    return len({parser.parse(text, default=default).date() for default in defaults}) == 1
