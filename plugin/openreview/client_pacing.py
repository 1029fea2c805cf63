"""Keeps all of an installation's processes within OpenReview's rate limits.

OpenReview counts requests for each route, and every answer says how many are left. So the processes
need not count together. They share only the pauses, through the store.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from requests import PreparedRequest, Response
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.db.database import Store
from ...core.db.key_value import INSTALLATION, KeyValueTable
from ...core.errors import LockoutError, TryLaterError

# The account's owner may be at work on the web site, and other workers have requests under way.
_SHARE_LEFT_UNUSED = 0.2
_LONGEST_SLEEP = timedelta(seconds=2)
_USUAL_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=2)


@dataclass(frozen=True, slots=True, kw_only=True)
class Pause:
    route: str
    until: datetime
    is_lockout: bool
    """OpenReview has refused a request. Otherwise Chairside stopped short of the limit."""

    def __str__(self) -> str:
        until = f"until {self.until:%Y-%m-%d %H:%M:%S} UTC"
        if self.is_lockout:
            return f"OpenReview's rate limit has locked the account out of {self.route} {until}."
        return f"To stay within OpenReview's rate limit, {self.route} rests {until}."

    def as_error(self) -> TryLaterError:
        return (LockoutError if self.is_lockout else TryLaterError)(str(self), self.until)


_PAUSES = KeyValueTable("openreview_pause", Pause)


def current_pauses(connection: Connection) -> list[Pause]:
    now, stored = datetime.now(UTC), _PAUSES.all(connection, INSTALLATION).values()
    return sorted((pause for pause in stored if pause.until > now), key=lambda pause: pause.route)


def lockout_end(connection: Connection) -> datetime | None:
    """None unless OpenReview is refusing the account on some route."""
    ends = (pause.until for pause in current_pauses(connection) if pause.is_lockout)
    return max(ends, default=None)


def route_of(request: PreparedRequest) -> str:
    return f"{request.method} {request.path_url.partition('?')[0]}"


class Pacer:
    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account = store, account

    def wait_for_turn(self, request: PreparedRequest) -> None:
        """Sleeps through a pause that is nearly over. For a longer one the work is put off."""
        with self._store.reading() as connection:
            pause = _PAUSES.get(connection, INSTALLATION, self._key(request))
        if pause is None:
            return
        left = pause.until - datetime.now(UTC)
        if left > _LONGEST_SLEEP:
            raise pause.as_error()
        time.sleep(max(left.total_seconds(), 0))

    def heed(self, response: Response) -> None:
        """Starts a pause if the answer calls for one. Raises `LockoutError` if it is a refusal."""
        is_lockout = response.status_code == 429
        if not is_lockout and not _is_near_limit(response):
            return
        until, key = _end_of_limit(response), self._key(response.request)
        pause = Pause(route=route_of(response.request), until=until, is_lockout=is_lockout)
        with self._store.writing() as connection:
            # A slow answer from before a lockout must not cut it short.
            known = _PAUSES.get(connection, INSTALLATION, key)
            if is_lockout or not (known and known.is_lockout and known.until > datetime.now(UTC)):
                _PAUSES.put(connection, INSTALLATION, pause, key)
        if is_lockout:
            raise pause.as_error()

    def _key(self, request: PreparedRequest) -> str:
        address = (request.url or "").partition("?")[0]
        return digest(f"{self._account} {request.method} {address}")


def _is_near_limit(response: Response) -> bool:
    try:
        limit, left = (int(response.headers[f"x-ratelimit-{n}"]) for n in ("limit", "remaining"))
    except (KeyError, ValueError):
        return False
    return left <= limit * _SHARE_LEFT_UNUSED


def _end_of_limit(response: Response) -> datetime:
    """An answer can give it in three ways. Each of these outranks the ones before it."""
    now, wait = datetime.now(UTC), _USUAL_PAUSE
    with suppress(KeyError, ValueError, OverflowError):
        reset = float(response.headers["x-ratelimit-reset"])
        # The header has no standard. It is a Unix time, or the seconds that are left.
        wait = timedelta(seconds=reset - now.timestamp() if reset > now.timestamp() / 2 else reset)
    if not response.ok:
        with suppress(KeyError, TypeError, ValueError):
            wait = datetime.fromisoformat(response.json()["details"]["resetTime"]) - now
    with suppress(KeyError, ValueError, OverflowError):
        wait = timedelta(seconds=float(response.headers["Retry-After"]))
    return now + min(max(wait, timedelta(seconds=1)), _LONGEST_PAUSE)
