"""Hides what an earlier release stored without knowing who may read it.

Each venue is also marked, so that its settings are applied to its records when the store is next
opened. That step needs today's rules, while a migration works on the stored JSON alone.
"""

import json
import re
from typing import Any

from sqlalchemy import Connection, column, delete, insert, select, table, update

_AUDIENCES = {
    "program_chair": "program_chairs",
    "senior_area_chair": "senior_area_chairs",
    "area_chair": "area_chairs",
}
_NO_REVIEWER = re.compile(r"Chair|Editor|Author|Ethics|Senior")
_USUAL_ROLE = re.compile(r"Reviewer|Area Chair|Program Chair|Action Editor")

_venues = table("venues", *map(column, ("venue", "config")))
_shelves = table("shelves", *map(column, ("venue", "shelf", "key", "payload")))
_events = table("note_events", *map(column, ("venue", "note_id")))
_versions = table(
    "versions",
    *map(column, ("venue", "kind", "record_id", "at", "digest", "submission_id", "deleted")),
)
_contents = table("contents", *map(column, ("venue", "digest", "payload")))


def hide_from_unknown_readers(connection: Connection) -> None:
    for venue, config in connection.execute(select(_venues)).all():
        stored = update(_venues).filter_by(venue=venue)
        connection.execute(stored.values(config=_encoded(_as_given(json.loads(bytes(config))))))
        _give_marks_an_audience(connection, venue)
        mark = {"has_changed_records": _hide_notes_of_unknown_readers(connection, venue)}
        row = {"venue": venue, "shelf": "upgraded", "key": "", "payload": _encoded(mark)}
        connection.execute(insert(_shelves).values(row))


def _as_given(config: dict[str, Any]) -> dict[str, Any]:
    """Drop a form's blank settings. Stored for a track, they overruled those for all tracks."""

    def given(form: dict[str, Any]) -> dict[str, Any]:
        blanks: dict[str, object] = {"confidential": [], "words": {}}
        return {key: value for key, value in form.items() if value != blanks.get(key)}

    tracks = {name: given(form) for name, form in config.get("tracks", {}).items()}
    return config | {"form": given(config.get("form", {})), "tracks": tracks}


def _give_marks_an_audience(connection: Connection, venue: str) -> None:
    """Make each flag that a chair handled count as handled only for that role and those below."""
    chairs = _shelf(connection, venue, "chair").values()
    ranks = list(_AUDIENCES)
    for key, mark in _shelf(connection, venue, "handled").items():
        roles = [one["role"] for one in chairs if mark["by"] in (one["name"], one["email"])]
        role = max(roles, key=ranks.index, default="area_chair")
        row = {"venue": venue, "shelf": "handled", "key": key}
        if role == "area_chair" and key.startswith(("meta_review_", "decision_")):
            connection.execute(delete(_shelves).filter_by(**row))
        else:
            payload = _encoded(mark | {"audience": _AUDIENCES[role]})
            connection.execute(update(_shelves).filter_by(**row).values(payload=payload))


def _hide_notes_of_unknown_readers(connection: Connection, venue: str) -> bool:
    """Mend the OpenReview notes that were imported from files, and say whether any needed it.

    Notes that came from OpenReview itself are left alone: they are read again from their events.
    """
    papers = _imported(connection, venue, "submission")
    forums = {paper["id"] for paper in papers.values() if "openreview.net" in paper["url"]}
    if not forums:
        return False

    def stored(*kinds: str) -> dict[str, Any]:
        records = (pair for kind in kinds for pair in _imported(connection, venue, kind).items())
        return {digest: one for digest, one in records if one["submission_id"] in forums}

    # Release 0.1 stored no audience, took every decision as released, and took chairs' reports
    # on a review for reviews.
    reviews = stored("review", "review_before_rebuttal")
    reports = {
        digest
        for digest, review in reviews.items()
        if "audience" not in review and _NO_REVIEWER.search(review["signature"])
    }
    for digest in reports:
        for rows in (_versions, _contents):
            connection.execute(delete(rows).filter_by(venue=venue, digest=digest))
    # Release 0.2 took a decision note that reviewers could read as released to area chairs too.
    # A decision that another note only implies has that note's readers, which were read rightly.
    unknown = {
        digest: one
        for digest, one in stored("decision").items()
        if "audience" not in one or not one["id"].endswith("-decision")
    }
    # Later releases misread the readers of a venue that has its own names for the roles.
    signers = [reviews[digest] for digest in reviews.keys() - reports]
    signatures = {note.get("signature") for note in (*signers, *stored("meta_review").values())}
    if any(signature and not _USUAL_ROLE.search(signature) for signature in signatures):
        unknown = stored("decision", "meta_review", "ethics_flag", "complaint", "grade", "absence")
        for digest, paper in papers.items():
            if paper.get("ethics_flag"):
                _hide_ethics_flag(connection, venue, digest, paper)
    for digest, note in unknown.items():
        _replace_content(connection, venue, digest, note | {"audience": "program_chairs"})
    return bool(reports or unknown) or any(paper.get("ethics_flag") for paper in papers.values())


def _hide_ethics_flag(connection: Connection, venue: str, digest: str, paper: Any) -> None:
    """Move a submission's ethics flag into a record of its own, for the program chairs."""
    _replace_content(connection, venue, digest, paper | {"ethics_flag": False})
    id, own_digest = f"{paper['id']}-ethics", f"{digest}-ethics"
    flag = {"id": id, "submission_id": paper["id"], "audience": "program_chairs", "is_raised": True}
    connection.execute(
        insert(_contents).values(venue=venue, digest=own_digest, payload=_encoded(flag))
    )
    own = {"kind": "ethics_flag", "record_id": id, "digest": own_digest}
    for row in connection.execute(select(_versions).filter_by(venue=venue, digest=digest)).all():
        connection.execute(insert(_versions).values(row._asdict() | own))


def _replace_content(connection: Connection, venue: str, digest: str, content: object) -> None:
    stored = update(_contents).filter_by(venue=venue, digest=digest)
    connection.execute(stored.values(payload=_encoded(content)))


def _imported(connection: Connection, venue: str, kind: str) -> dict[str, Any]:
    """Return, by digest, the contents of this kind that no event accounts for."""
    ids = select(_versions.c.record_id).filter_by(venue=venue, kind=kind)
    imported = ids.except_(select(_events.c.note_id).filter_by(venue=venue))
    digests = select(_versions.c.digest).filter_by(venue=venue, kind=kind)
    digests = digests.where(_versions.c.record_id.in_(imported))
    query = select(_contents.c.digest, _contents.c.payload).filter_by(venue=venue)
    rows = connection.execute(query.where(_contents.c.digest.in_(digests)))
    return {digest: json.loads(bytes(payload)) for digest, payload in rows}


def _shelf(connection: Connection, venue: str, name: str) -> dict[str, Any]:
    query = select(_shelves.c.key, _shelves.c.payload).filter_by(venue=venue, shelf=name)
    return {key: json.loads(bytes(payload)) for key, payload in connection.execute(query)}


def _encoded(value: object) -> bytes:
    return json.dumps(value).encode()
