"""The evidence for a short or unsure review becomes its facts, in place of its English sentence.

Chairs' marks and digests name a flag by its evidence, so they move along with it.
"""

import hashlib
import json
from collections import defaultdict
from typing import Any

from alembic import op
from sqlalchemy import Connection, column, select, table, update

revision = "0004"
down_revision = "0003"

_REASON = "thin_review"
_SHORT_REVIEW_WORDS = 80

_shelves = table("shelves", *map(column, ("venue", "shelf", "key", "payload")))


def upgrade() -> None:
    connection = op.get_bind()
    by_venue = _renamed_evidence(connection)
    is_marked = _shelves.c.shelf.in_(("handled", "told"))
    has_flags = _shelves.c.shelf.like("report%") | _shelves.c.shelf.like("entry%")
    places = select(_shelves.c.venue, _shelves.c.shelf, _shelves.c.key)
    places = places.where(is_marked | has_flags, _shelves.c.venue.in_(list(by_venue)))
    for place in connection.execute(places).mappings().all():
        renamed = by_venue[place["venue"]]
        payload = connection.execute(select(_shelves.c.payload).filter_by(**place)).scalar_one()
        value = json.loads(bytes(payload))
        holders = [(h, key) for h, key in _evidence_in(place["shelf"], value) if h[key] in renamed]
        for holder, key in holders:
            holder[key] = renamed[holder[key]]
        if holders:
            stored = update(_shelves).filter_by(**place)
            connection.execute(stored.values(payload=json.dumps(value).encode()))


def _renamed_evidence(connection: Connection) -> dict[str, dict[str, str]]:
    """Map each venue's old evidence to its new form."""
    renamed: dict[str, dict[str, str]] = defaultdict(dict)
    reports = select(_shelves.c.venue, _shelves.c.payload).filter_by(shelf="report")
    for venue, payload in connection.execute(reports, execution_options={"yield_per": 100}):
        report = json.loads(bytes(payload))
        reviews = {t["review"]["id"]: t["review"] for t in report["dossier"]["threads"]}
        for flag in report["flags"]:
            if flag["reason"] == _REASON:
                ids = tuple(flag["review_ids"])
                facts = repr(([_facts(reviews[id]) for id in ids], ids)).encode()
                evidence = hashlib.blake2b(facts, digest_size=16).hexdigest()
                renamed[venue][flag["evidence"]] = evidence
    return renamed


def _facts(review: dict[str, Any]) -> tuple[int, float | None]:
    words = sum(len(section["text"].split()) for section in review["sections"])
    confidence = review["confidence"]
    return min(words, _SHORT_REVIEW_WORDS), None if confidence is None else float(confidence)


def _evidence_in(shelf: str, value: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Yield each dictionary that holds a flag's evidence, with the key that it stands under."""
    if shelf == "handled":
        return [(value, "evidence")]
    if shelf == "told":
        flags = (standing["flags"] for standing in value["standings"].values())
        return [(own, _REASON) for own in flags if _REASON in own]
    return [(flag, "evidence") for flag in value["flags"]]
