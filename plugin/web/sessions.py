"""Who is signed in. The cookie holds the session, and the store those that were ended early."""

import secrets
from datetime import UTC, datetime, timedelta

from flask import session
from sqlalchemy import Connection

from ...core.store.shelves import INSTALLATION
from ...core.store.timers import next_turn, take_turn

IDLE_LIFE = timedelta(hours=24)


def begin_session(connection: Connection, chair_id: str) -> None:
    end_session(connection)
    session.permanent = True
    session.update(chair=chair_id, id=secrets.token_hex(16))


def end_session(connection: Connection) -> None:
    """A copy of the cookie dies too. It is remembered for longer than any copy can last."""
    if "id" in session:
        take_turn(connection, INSTALLATION, _name(), datetime.now(UTC) + 2 * IDLE_LIFE)
    session.clear()


def signed_in_chair(connection: Connection) -> str | None:
    if "id" not in session or next_turn(connection, INSTALLATION, _name()):
        return None
    return session.get("chair")


def _name() -> str:
    return f"ended session {session['id']}"
