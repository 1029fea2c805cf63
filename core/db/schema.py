"""The store's tables: first what sources and workers write, then what chairs enter.

A change here needs the same change in the latest migration, or a new one if that is released.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.schema import SchemaItem


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time. It is kept as UTC, since SQLite has no time zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class TypedText(TypeDecorator[str]):
    """Text that a person gave. PostgreSQL can't store the character NUL, so that is dropped."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "")


metadata = MetaData()


def _table(name: str, *parts: SchemaItem) -> Table:
    """Define a table whose rows belong to a venue, and are deleted with it."""
    owner = ForeignKey("venues.venue", ondelete="CASCADE")
    return Table(name, metadata, Column("venue", Text, owner, primary_key=True), *parts)


def _part_of(table: str, column: str) -> ForeignKeyConstraint:
    """Tie each row to a row of another table, with which it is deleted."""
    targets = [f"{table}.venue", f"{table}.{column}"]
    return ForeignKeyConstraint(["venue", column], targets, ondelete="CASCADE")


def _one_of(name: str, *values: str) -> Enum:
    return Enum(*values, name=name, native_enum=False, create_constraint=True, length=32)


def _by_and_at() -> tuple[Column[str], Column[datetime]]:
    """Return the columns for the name of the chair who entered something, and the time."""
    return Column("by", TypedText, nullable=False), Column("at", UtcDateTime, nullable=False)


_AUDIENCE = _one_of("audience", "program_chairs", "senior_area_chairs", "area_chairs")

# Each venue, with what its source says about it and the settings that its chairs gave.
venues = Table(
    "venues",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("facts", LargeBinary, nullable=False),
    Column("config", LargeBinary, nullable=False),
)

# The content of each record, as JSON. Daily exports repeat most records, so each is kept once.
contents = Table(
    "contents",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)

# Every version of each submission, review, reply and decision. It points at its content.
versions = Table(
    "versions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("record_id", Text, primary_key=True),
    Column("at", UtcDateTime, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("seen", UtcDateTime),
    Column("deleted", Boolean, nullable=False),
    Index("versions_by_submission", "venue", "submission_id"),
)

# The models' results, cached by the model's version and a digest of the text.
predictions = Table(
    "predictions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
    # The day on which it was last used, to within a week, as `date.toordinal` counts days.
    Column("used", Integer, nullable=False),
)

# The names and conflicts of each standing submission, kept in step with `versions`.
submissions = Table(
    "submissions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    # Its id, its number and its chairs' pseudonyms, with spaces between them.
    Column("names", Text, nullable=False),
    # Likewise, the pseudonyms of its authors and of those who have a conflict with it.
    Column("conflicts", Text, nullable=False),
)

# Each distinct copy of a submission's report, with what the queue shows, sorts and filters by.
reports = Table(
    "reports",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("copy", Integer, primary_key=True),
    Column("is_preliminary", Boolean, nullable=False),
    Column("number", BigInteger),
    Column("title", TypedText, nullable=False),
    Column("track", TypedText, nullable=False),
    Column("status", Text, nullable=False),
    Column("reviews", Integer, nullable=False),
    Column("mean_rating", Double),
    Column("distance", Double, nullable=False),
    Column("p_accept_text", Double),
    Column("p_accept", Double),
    Column("p_cross", Double),
    Column("decision", TypedText, nullable=False),
    Column("accepted", Boolean),
    Column("recommendation", TypedText, nullable=False),
    Column("side", Text),
    Column("url", TypedText, nullable=False),
    # The nested fields of `QueueEntry`, as JSON. A page reads only those that it needs.
    Column("subject_areas", LargeBinary, nullable=False),
    Column("ratings", LargeBinary, nullable=False),
    Column("open_crossing", LargeBinary, nullable=False),
    Column("flags", LargeBinary, nullable=False),
    Column("signals", LargeBinary, nullable=False),
    Column("concerns", LargeBinary, nullable=False),
    Column("mentions", LargeBinary, nullable=False),
    Column("placing", LargeBinary, nullable=False),
    Column("open_workflow", LargeBinary, nullable=False),  # Without the tasks that are done.
    # The whole report and its rows of reviews.csv, in `report_parts`.
    Column("paper_digest", Text, nullable=False),
    Column("findings_digest", Text, nullable=False),
    Column("rest_digest", Text, nullable=False),
    Column("rows_digest", Text, nullable=False),
    # Few pages need these. They come last, so that SQLite need not read past them.
    Column("ratings_before", LargeBinary, nullable=False),
    Column("wordings", LargeBinary, nullable=False),
    Column("conduct", LargeBinary, nullable=False),
    Column("workflow", LargeBinary, nullable=False),
)

# The compressed parts of reports. Copies of a report share the parts that are equal.
report_parts = Table(
    "report_parts",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)

# Which copy of a report serves each group of readers. Without a row, it is not ready for them.
report_views = Table(
    "report_views",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("view", Text, primary_key=True),
    Column("copy", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# Each review and comment in the reports. Its words are under its id in the venue's full-text
# index, a table that `search_index.py` makes. An id is never used twice.
search_texts = Table(
    "search_texts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("venue", Text, nullable=False),
    Column("submission_id", Text, nullable=False),
    Column("digest", Text, nullable=False),
    # The groups of chairs who may read it, with spaces between them.
    Column("audiences", Text, nullable=False),
    Index("search_texts_by_submission", "venue", "submission_id"),
    sqlite_autoincrement=True,
)

# Work that is still to do; `jobs.py` explains the life of a row.
jobs = Table(
    "jobs",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("in_background", Boolean, nullable=False),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    Column("leased_until", UtcDateTime),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Index("jobs_in_order", "kind", "in_background", "due_at"),
    Index("jobs_by_lease", "lease"),
)

# When each periodic task, such as a poll or a digest, is next due.
timers = Table(
    "timers",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("next_at", UtcDateTime, nullable=False),
)

# The machine's own state that is only fetched whole, such as a poll's position or the fit.
key_values = Table(
    "key_values",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
    # The revision of the code that derived the value. Empty for what can't be derived again.
    Column("revision", Text),
)

# OpenReview's notes and edits, without names or confidential answers. An edit can be partial and
# arrive before what it changes, so records are derived from all the rows of a note together.
note_events = Table(
    "note_events",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("note_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("forum", Text),
    Column("number", BigInteger),
    Column("seen", UtcDateTime, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Index("note_events_by_forum", "venue", "forum"),
)

# The roster. A chair's id is a digest of their address. What a chair has entered outlives their
# place on the roster, so only `chair_entries` has a foreign key to this table.
chairs = _table(
    "chairs",
    Column("chair_id", Text, primary_key=True),
    Column("email", TypedText, nullable=False),
    Column("name", TypedText, nullable=False),
    Column(
        "role", _one_of("role", "program_chair", "senior_area_chair", "area_chair"), nullable=False
    ),
    Index("chairs_by_id", "chair_id"),
)

# The entries of the four lists that the roster gives for each chair, as they were typed.
chair_entries = _table(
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

# Chairs' notes on a submission, one for each group of chairs who may read it.
private_notes = _table(
    "private_notes",
    Column("submission_id", Text, primary_key=True),
    Column("audience", _AUDIENCE, primary_key=True),
    Column("text", TypedText, nullable=False),
    *_by_and_at(),
)

# A chair's own draft of a submission's meta-review. `shared_with` is null until they share it.
meta_review_drafts = _table(
    "meta_review_drafts",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, primary_key=True),
    Column("text", TypedText, nullable=False),
    Column("shared_with", _AUDIENCE),
    *_by_and_at(),
)

# A chair's verdict on a point in the table of concerns, and the answer that they chose for it.
concern_marks = _table(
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

# Which chair has taken charge of a submission. `chair_id` is empty once it was given up.
owners = _table(
    "owners",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, nullable=False),
    *_by_and_at(),
)

# A chair's question about a submission, to its senior area chair or to the program chairs.
questions = _table(
    "questions",
    Column("question_id", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("chair_id", Text, nullable=False),
    Column("to", _AUDIENCE, nullable=False),
    Column("question", TypedText, nullable=False),
    *_by_and_at(),
    Index("questions_by_submission", "venue", "submission_id"),
)

# The answers to a question, of which the first closes it. An empty one only closes it.
answers = _table(
    "answers",
    Column("question_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("chair_id", Text, nullable=False),
    Column("answer", TypedText, nullable=False),
    *_by_and_at(),
    _part_of("questions", "question_id"),
)

# The flags that chairs have marked as handled. A mark holds until the flag's evidence changes.
handled_flags = _table(
    "handled_flags",
    Column("submission_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("evidence", Text, primary_key=True),
    Column("audience", _AUDIENCE, nullable=False),
    Column("seen_as", JSON(none_as_null=True)),
    *_by_and_at(),
)

# Every step that chairs have taken in a case: an ethics flag or a reported breach.
case_steps = _table(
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

# The faults that reviewers were asked to mend. `RevisionRequest` explains the columns.
revision_requests = _table(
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

# Whom chairs have asked to review a submission in an emergency.
emergency_invitations = _table(
    "emergency_invitations",
    Column("submission_id", Text, primary_key=True),
    Column("person", TypedText, primary_key=True),
    Column("audience", _AUDIENCE, primary_key=True),
    *_by_and_at(),
)

# Program chairs' decisions before their upload. `DraftDecision` explains the columns.
draft_decisions = _table(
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

# How the platform's decision form spells a label, where a program chair has said so.
label_spellings = _table(
    "label_spellings",
    Column("label", TypedText, primary_key=True),
    Column("spelling", TypedText, nullable=False),
)

# How many submissions can be accepted in a tier, such as "Oral".
tier_places = _table(
    "tier_places",
    Column("tier", TypedText, primary_key=True),
    Column("places", Integer, nullable=False),
)

# The groups that a program chair has uploaded for the analysis. `entry` is a submission's id or
# number, as their file gave it.
submission_groups = _table(
    "submission_groups",
    Column("grouping", TypedText, primary_key=True),
    Column("entry", TypedText, primary_key=True),
    Column("value", TypedText, nullable=False),
)

# A reminder that a chair is writing. It has no subject and message until they send the form.
reminder_drafts = _table(
    "reminder_drafts",
    Column("draft_id", Text, primary_key=True),
    Column("chair_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("left_over", Integer, nullable=False),
    Column("subject", TypedText),
    Column("message", TypedText),
    Column("at", UtcDateTime, nullable=False),
)

# The pending tasks that were selected for a draft. A task's key is a digest of who owes what.
reminder_draft_tasks = _table(
    "reminder_draft_tasks",
    Column("draft_id", Text, primary_key=True),
    Column("task_key", Text, primary_key=True),
    _part_of("reminder_drafts", "draft_id"),
)

# Every reminder about a pending task, and what became of it.
reminders = _table(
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

# The texts of the reminders that wait for a worker to send them.
reminder_outbox = _table(
    "reminder_outbox",
    Column("task_key", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("subject", TypedText, nullable=False),
    Column("message", TypedText, nullable=False),
    Column("due", UtcDateTime),
    Column("audience", _AUDIENCE, nullable=False),
    Column("review_id", Text),
)

# How each chair's submissions stood in their last digest, with which the next one is compared.
last_digests = _table(
    "last_digests",
    Column("chair_id", Text, primary_key=True),
    Column("digests", Integer, nullable=False),
    Column("standings", JSON, nullable=False),
    Column("steps", JSON, nullable=False),
)

# Each chair's recent digests: how the submissions with news had stood before.
sent_digests = _table(
    "sent_digests",
    Column("chair_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("earlier", JSON, nullable=False),
)

# The phrases that the organisers hid in the PDFs. An empty id stands for every submission.
planted_phrases = _table(
    "planted_phrases",
    Column("submission_id", Text, primary_key=True),
    Column("phrase", TypedText, primary_key=True),
)

# The chairs who want no digests.
digest_opt_outs = _table("digest_opt_outs", Column("chair_id", Text, primary_key=True))

# The note that Chairside has posted in each OpenReview forum, with a digest of what it says.
posted_notes = _table(
    "posted_notes",
    Column("submission_id", Text, primary_key=True),
    Column("note_id", Text, nullable=False),
    Column("gist", Text, nullable=False),
    Column("audience", _AUDIENCE, nullable=False),
)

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
