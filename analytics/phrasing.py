"""Formats numbers, times and lists for a chair to read, and escapes users' text for Markdown."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from ..core.acceptance import AcceptanceLine
from ..core.concerns import ConcernCounts
from ..core.venue import Paper, Thread

_NUMERALS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def number(value: float, digits: int = 2) -> str:
    """Format a number without trailing zeros: 6, 5.5, 5.67."""
    return f"{round(value, digits) + 0.0:g}"


def percent(probability: float) -> str:
    """Format a chance. It is never 0% or 100%, which no estimate here can promise."""
    if probability < 0.01:
        return "<1%"
    return ">99%" if probability > 0.99 else f"{probability:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def opening_count(count: int, noun: str) -> str:
    """Spell out a small count, so that it can start a sentence after one that ends in a figure."""
    if not 0 < count <= len(_NUMERALS):
        return counted(count, noun)
    return counted(count, noun).replace(str(count), _NUMERALS[count - 1], 1)


def moment(time: datetime) -> str:
    """Format a time in UTC, since the readers of one page live in many zones."""
    utc = time.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"


def duration(span: timedelta) -> str:
    """Format a span in whole days or hours, ignoring its sign."""
    hours = int(abs(span) / timedelta(hours=1))
    if hours >= 48:
        return counted(hours // 24, "day")
    return counted(hours, "hour") if hours else "under an hour"


def ago(time: datetime, now: datetime | None) -> str:
    return f"{duration(now - time)} ago" if now and time <= now else moment(time)


def listed(items: Iterable[str]) -> str:
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def reviewer_name(thread: Thread, paper: Paper) -> str:
    if thread.review.signature:
        return thread.review.signature
    return f"Reviewer {[other.id for other in paper.threads].index(thread.id) + 1}"


def line_origin(line: AcceptanceLine, accept_rate: float) -> str:
    """Say where an acceptance line comes from."""
    if line.is_given:
        return "It is assumed: a chair has set it."
    if line.places is not None:
        return f"It is assumed: the lowest mean rating that fills {counted(line.places, 'place')}."
    if line.decided_share is None:
        top = f"{number(100 * accept_rate, 1)}%"
        return f"It is assumed: the lowest mean rating among the top {top} of submissions."
    top = f"{line.decided_share:.0%}"
    return (
        f"It follows the decisions: {top} were accepted, so it is the lowest mean rating "
        f"among the top {top}."
    )


# Besides Markdown's own marks: TeX's dollar, the braces of mail templates, and what makes a link.
_MARKUP = re.compile(
    r"[\\`*_{}\[\]<>|~$&#!@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]", re.IGNORECASE
)


def escape_markdown(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))


def describe_concerns(counts: ConcernCounts) -> str:
    """Say how many of a submission's main concerns are still open, without quoting any."""
    if not counts.total:
        return ""
    total = counted(counts.total, "main concern")
    if counts.open is None:
        return f"The reviewers raise {total}."
    still_open = f"{counts.open or 'none'} {'is' if counts.open < 2 else 'are'} still open"
    if counts.disputed:
        still_open += f" (a reviewer objects to {counts.disputed})"
    answered, sentences = (
        counts.total - counts.open - counts.settled,
        [f"Of {total}, {still_open}."],
    )
    if counts.settled:
        sentences.append(f"Reviewers accepted the answer to {counts.settled}.")
    if answered:
        more = " more" if counts.settled else ""
        sentences.append(f"The authors answered {answered}{more}, with no clear reaction.")
    return " ".join(sentences)
