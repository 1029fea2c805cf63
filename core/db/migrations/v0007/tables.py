"""The tables that this migration creates. To add one, paste its definition from the schema.

They are copies, so that a later change to the schema leaves this migration as it was released.
"""

from datetime import datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.schema import SchemaItem

from ...schema import TypedText, UtcDateTime

metadata = MetaData()


def create_tables(connection: Connection) -> None:
    metadata.create_all(connection)


def _table(name: str, *parts: SchemaItem) -> Table:
    owner = ForeignKey("venues.venue", ondelete="CASCADE")
    return Table(name, metadata, Column("venue", Text, owner, primary_key=True), *parts)


def _part_of(table: str, column: str) -> ForeignKeyConstraint:
    targets = [f"{table}.venue", f"{table}.{column}"]
    return ForeignKeyConstraint(["venue", column], targets, ondelete="CASCADE")


def _one_of(name: str, *values: str) -> Enum:
    return Enum(*values, name=name, native_enum=False, create_constraint=True, length=32)


def _by_and_at() -> tuple[Column[str], Column[datetime]]:
    return Column("by", TypedText, nullable=False), Column("at", UtcDateTime, nullable=False)


_AUDIENCE = _one_of("audience", "program_chairs", "senior_area_chairs", "area_chairs")

# This one exists already. It is named here for the foreign keys.
Table("venues", metadata, Column("venue", Text, primary_key=True))

_table(
    "chairs",
    Column("chair_id", Text, primary_key=True),
    Column("email", TypedText, nullable=False),
    Column("name", TypedText, nullable=False),
    Column(
        "role", _one_of("role", "program_chair", "senior_area_chair", "area_chair"), nullable=False
    ),
    Index("chairs_by_id", "chair_id"),
)
_table(
    "chair_entries",
    Column("chair_id", Text, primary_key=True),
    Column(
        "list",
        _one_of("list", "aliases", "submissions", "conflicts", "area_chairs"),
        primary_key=True,
    ),
    Column("position", Integer, primary_key=True),
    Column("entry", TypedText, nullable=False),
    _part_of("chairs", "chair_id"),
)
_table(
    "private_notes",
    Column("submission_id", Text, primary_key=True),
    Column("audience", _AUDIENCE, primary_key=True),
    Column("text", TypedText, nullable=False),
    *_by_and_at(),
)
_table(
    "meta_review_drafts",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, primary_key=True),
    Column("text", TypedText, nullable=False),
    Column("shared_with", _AUDIENCE),
    *_by_and_at(),
)

_table(
    "concern_marks",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, primary_key=True),
    Column("point_key", Text, primary_key=True),
    Column("review_id", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("sentences", JSON, nullable=False),
    Column("verdict", _one_of("verdict", "resolved", "open", "decisive")),
    Column("answer", JSON, nullable=False),
)

_table(
    "owners",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, nullable=False),
    *_by_and_at(),
)
_table(
    "questions",
    Column("question_id", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("chair_id", Text, nullable=False),
    Column("to", _AUDIENCE, nullable=False),
    Column("question", TypedText, nullable=False),
    *_by_and_at(),
    Index("questions_by_submission", "venue", "submission_id"),
)
_table(
    "answers",
    Column("question_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("chair_id", Text, nullable=False),
    Column("answer", TypedText, nullable=False),
    *_by_and_at(),
    _part_of("questions", "question_id"),
)
_table(
    "handled_flags",
    Column("submission_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("evidence", Text, primary_key=True),
    Column("audience", _AUDIENCE, nullable=False),
    Column("seen_as", JSON(none_as_null=True)),
    *_by_and_at(),
)
_table(
    "draft_decisions",
    Column("submission_id", Text, primary_key=True),
    Column("label", TypedText, nullable=False),
    Column("accepts", Boolean),
    Column("comment", TypedText, nullable=False),
    Column("comment_for", TypedText, nullable=False),
    Column("is_waiting", Boolean, nullable=False),
    Column("in_bulk", Boolean, nullable=False),
    Column("bulk_id", Text, nullable=False),
    Column("decision_seen", TypedText),
    Column("decision_seen_since", UtcDateTime, nullable=False),
    *_by_and_at(),
)
_table(
    "label_spellings",
    Column("label", TypedText, primary_key=True),
    Column("spelling", TypedText, nullable=False),
)
_table(
    "tier_places",
    Column("tier", TypedText, primary_key=True),
    Column("places", Integer, nullable=False),
)
_table(
    "submission_groups",
    Column("grouping", TypedText, primary_key=True),
    Column("entry", TypedText, primary_key=True),
    Column("value", TypedText, nullable=False),
)
_table(
    "reminder_drafts",
    Column("draft_id", Text, primary_key=True),
    Column("chair_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("left_over", Integer, nullable=False),
    Column("subject", TypedText),
    Column("message", TypedText),
    Column("at", UtcDateTime, nullable=False),
)
_table(
    "reminder_draft_tasks",
    Column("draft_id", Text, primary_key=True),
    Column("task_key", Text, primary_key=True),
    _part_of("reminder_drafts", "draft_id"),
)
_table(
    "reminders",
    Column("task_key", Text, primary_key=True),
    Column("at", UtcDateTime, primary_key=True),
    Column("by", TypedText, nullable=False),
    Column(
        "delivery",
        _one_of("delivery", "waiting", "sent", "unsure", "refused", "exported"),
        nullable=False,
    ),
    Column("cause", TypedText, nullable=False),
    Column("draft", Text, nullable=False),
)
_table(
    "reminder_outbox",
    Column("task_key", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("subject", TypedText, nullable=False),
    Column("message", TypedText, nullable=False),
    Column("due", UtcDateTime),
    Column("audience", _AUDIENCE, nullable=False),
    Column("review_id", Text),
)
_table(
    "last_digests",
    Column("chair_id", Text, primary_key=True),
    Column("digests", Integer, nullable=False),
    Column("standings", JSON, nullable=False),
    Column("steps", JSON, nullable=False),
)
_table(
    "sent_digests",
    Column("chair_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("earlier", JSON, nullable=False),
)
_table(
    "planted_phrases",
    Column("submission_id", Text, primary_key=True),
    Column("phrase", Text, primary_key=True),
)
_table("digest_opt_outs", Column("chair_id", Text, primary_key=True))
_table(
    "posted_notes",
    Column("submission_id", Text, primary_key=True),
    Column("note_id", Text, nullable=False),
    Column("gist", Text, nullable=False),
    Column("audience", _AUDIENCE, nullable=False),
)
Table(
    "sign_in_requests",
    metadata,
    Column("chair_id", Text, primary_key=True),
    Column("expires", UtcDateTime, primary_key=True),
)
Table(
    "used_links",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("browser", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("expires", UtcDateTime, nullable=False),
)
Table(
    "ended_sessions",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("expires", UtcDateTime, nullable=False),
)
Table(
    "submissions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("names", Text, nullable=False),
    Column("conflicts", Text, nullable=False),
)
Table(
    "reports",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("copy", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("decision", TypedText, nullable=False),
    Column("accepted", Boolean),
    Column("recommendation", TypedText, nullable=False),
    Column("paper_digest", Text, nullable=False),
    Column("findings_digest", Text, nullable=False),
    Column("rest_digest", Text, nullable=False),
    Column("rows_digest", Text, nullable=False),
    Column("entry", LargeBinary, nullable=False),
    Column("panel_work", LargeBinary, nullable=False),
)
Table(
    "report_parts",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)
Table(
    "report_views",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("view", Text, primary_key=True),
    Column("copy", Integer, nullable=False),
    sqlite_with_rowid=False,
)
Table(
    "report_mentions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("mentioned_id", Text, primary_key=True),
)
Table(
    "installation_owners",
    metadata,
    Column("chair_id", Text, primary_key=True),
    Column("email", TypedText, nullable=False),
    Column("name", TypedText, nullable=False),
)
Table(
    "search_texts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("venue", Text, nullable=False),
    Column("submission_id", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("audiences", Text, nullable=False),
    Index("search_texts_by_submission", "venue", "submission_id"),
    sqlite_autoincrement=True,
)
_table(
    "case_steps",
    Column("submission_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("at", UtcDateTime, primary_key=True),
    Column("by", TypedText, nullable=False),
    Column("audience", _AUDIENCE, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("status", _one_of("status", "open", "referred", "cleared", "upheld"), nullable=False),
    Column("referred_to", TypedText, nullable=False),
)
_table(
    "revision_requests",
    Column("submission_id", Text, primary_key=True),
    Column("review_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("review_digest", Text, nullable=False),
    Column("chair_id", Text, nullable=False),
    Column("audience", _AUDIENCE, nullable=False),
    Column("mentions_others", Boolean, nullable=False),
    *_by_and_at(),
)
_table(
    "emergency_invitations",
    Column("submission_id", Text, primary_key=True),
    Column("person", TypedText, primary_key=True),
    Column("audience", _AUDIENCE, primary_key=True),
    *_by_and_at(),
)
