"""Stores who owns the installation. An owner may add venues, and sees none without a role in it."""

from sqlalchemy import Connection, delete, select

from ..permissions import Chair, ChairRole
from .rows import from_row, lock, save_rows, to_row
from .schema import installation_owners, venues


def load_owner(connection: Connection, chair_id: str) -> Chair | None:
    """Return the owner as the program chair that they become in a venue that they add."""
    row = connection.execute(select(installation_owners).filter_by(chair_id=chair_id)).first()
    return from_row(Chair, row, role=ChairRole.PROGRAM_CHAIR) if row else None


def save_owner(connection: Connection, owner: Chair) -> None:
    row = to_row(installation_owners, owner, chair_id=owner.id)
    save_rows(connection, installation_owners, [row])


def remove_owner(connection: Connection, chair_id: str) -> None:
    connection.execute(delete(installation_owners).filter_by(chair_id=chair_id))


def is_unclaimed(connection: Connection) -> bool:
    """Tell whether there is no owner and no venue. Other claims wait for this transaction."""
    lock(connection, installation_owners, "")
    tables = (installation_owners, venues)
    return not any(connection.execute(select(table).limit(1)).first() for table in tables)


def owner_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(installation_owners.c.chair_id)))
