"""Stores and models of earlier releases, and what the script that froze them shares with tests."""

import csv
import gzip
import io
import json

import psycopg

KEY = "the key of the frozen stores"
CMT_VENUE = "Cmt2030"
NUMBERED_VENUE = "Numbered2030"
"""Like the other CMT venue, but its confidential question is named by its number."""


def ratings_in(table):
    """Each review's earlier and present rating, from the text of a reviews.csv."""
    rows = csv.DictReader(io.StringIO(table.lstrip("\ufeff")))
    return {row["review_id"]: [row["rating_before"], row["rating"]] for row in rows}


def install(release, request, home, monkeypatch):
    """Puts a release's store in the database that `request.param` names. Returns what it holds."""
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", KEY)
    if request.param == "sqlite":
        store = gzip.decompress((release / "sqlite.db.gz").read_bytes())
        (home / "chairside.db").write_bytes(store)
    else:
        url = request.getfixturevalue("postgresql").new_database()
        with psycopg.connect(url) as connection:
            connection.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
        monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", url)
    return json.loads((release / "expected.json").read_text())[request.param]
