"""The tables of who may sign in, and of their sessions."""

from sqlalchemy import Column, Index, Integer, Table, Text

from .base import TypedText, UtcDateTime, metadata, one_of, part_of, venue_table

# The roster. A chair's id is a digest of their address. What a chair has entered outlives their
# place on the roster, so only `chair_entries` has a foreign key to this table.
chairs = venue_table(
    "chairs",
    Column("chair_id", Text, primary_key=True),
    Column("email", TypedText, nullable=False),
    Column("name", TypedText, nullable=False),
    Column(
        "role", one_of("role", "program_chair", "senior_area_chair", "area_chair"), nullable=False
    ),
    Index("chairs_by_id", "chair_id"),
)

# The entries of the four lists that the roster gives for each chair, as they were typed.
chair_entries = venue_table(
    "chair_entries",
    Column("chair_id", Text, primary_key=True),
    Column(
        "list",
        one_of("list", "aliases", "submissions", "conflicts", "area_chairs"),
        primary_key=True,
    ),
    Column("position", Integer, primary_key=True),
    Column("entry", TypedText, nullable=False),
    part_of("chairs", "chair_id"),
)

# The chairs who want no digests.
digest_opt_outs = venue_table("digest_opt_outs", Column("chair_id", Text, primary_key=True))

# Those who may add venues. That gives them no access to a venue whose roster lacks them.
installation_owners = Table(
    "installation_owners",
    metadata,
    Column("chair_id", Text, primary_key=True),
    Column("email", TypedText, nullable=False),
    Column("name", TypedText, nullable=False),
)

# Recent requests for a sign-in link, which are counted so that nobody can flood a mailbox.
sign_in_requests = Table(
    "sign_in_requests",
    metadata,
    Column("chair_id", Text, primary_key=True),
    Column("expires", UtcDateTime, primary_key=True),
)

# The sign-in links that have been used, until they expire. Each starts the session with its id.
used_links = Table(
    "used_links",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("browser", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("expires", UtcDateTime, nullable=False),
)

# A session lives in its cookie. Those that were signed out of are here, until no copy can be valid.
ended_sessions = Table(
    "ended_sessions",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("expires", UtcDateTime, nullable=False),
)
