"""The tables that workers fill: predictions, reports, and the state of their own work."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from .base import (
    AUDIENCE,
    TypedText,
    UtcDateTime,
    metadata,
    venue_table,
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

# Each distinct copy of a submission's report. What a queue's order and counts rest on differs from
# chair to chair, so they are worked out from `entry`, and only what SQL asks for has a column.
reports = Table(
    "reports",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("copy", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("decision", TypedText, nullable=False),
    Column("accepted", Boolean),
    Column("recommendation", TypedText, nullable=False),
    # The whole report and its rows of reviews.csv, in `report_parts`.
    Column("paper_digest", Text, nullable=False),
    Column("findings_digest", Text, nullable=False),
    Column("rest_digest", Text, nullable=False),
    Column("rows_digest", Text, nullable=False),
    # Its `QueueEntry`, and its `PanelWork` for the scorecards, in MessagePack.
    Column("entry", LargeBinary, nullable=False),
    Column("panel_work", LargeBinary, nullable=False),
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

# The other submissions that a report's findings point to, which some chairs may not see.
report_mentions = Table(
    "report_mentions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("mentioned_id", Text, primary_key=True),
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

# How each chair's submissions stood in their last digest, with which the next one is compared.
last_digests = venue_table(
    "last_digests",
    Column("chair_id", Text, primary_key=True),
    Column("digests", Integer, nullable=False),
    Column("standings", JSON, nullable=False),
    Column("steps", JSON, nullable=False),
)

# Each chair's recent digests: how the submissions with news had stood before.
sent_digests = venue_table(
    "sent_digests",
    Column("chair_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("earlier", JSON, nullable=False),
)

# The note that Chairside has posted in each OpenReview forum, with a digest of what it says.
posted_notes = venue_table(
    "posted_notes",
    Column("submission_id", Text, primary_key=True),
    Column("note_id", Text, nullable=False),
    Column("gist", Text, nullable=False),
    Column("audience", AUDIENCE, nullable=False),
)
