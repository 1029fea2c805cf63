"""The tables of what chairs enter: notes, marks, draft decisions and reminders."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Text

from .base import AUDIENCE, TypedText, UtcDateTime, by_and_at, one_of, part_of, venue_table

# Chairs' notes on a submission, one for each group of chairs who may read it.
private_notes = venue_table(
    "private_notes",
    Column("submission_id", Text, primary_key=True),
    Column("audience", AUDIENCE, primary_key=True),
    Column("text", TypedText, nullable=False),
    *by_and_at(),
)

# A chair's own draft of a submission's meta-review. `shared_with` is null until they share it.
meta_review_drafts = venue_table(
    "meta_review_drafts",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, primary_key=True),
    Column("text", TypedText, nullable=False),
    Column("shared_with", AUDIENCE),
    *by_and_at(),
)

# A chair's verdict on a point in the table of concerns, and the answer that they chose for it.
concern_marks = venue_table(
    "concern_marks",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, primary_key=True),
    Column("point_key", Text, primary_key=True),
    Column("review_id", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("sentences", JSON, nullable=False),
    Column("verdict", one_of("verdict", "resolved", "open", "decisive")),
    Column("answer", JSON, nullable=False),
)

# Which chair has taken charge of a submission. `chair_id` is empty once it was given up.
owners = venue_table(
    "owners",
    Column("submission_id", Text, primary_key=True),
    Column("chair_id", Text, nullable=False),
    *by_and_at(),
)

# A chair's question about a submission, to its senior area chair or to the program chairs.
questions = venue_table(
    "questions",
    Column("question_id", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("chair_id", Text, nullable=False),
    Column("to", AUDIENCE, nullable=False),
    Column("question", TypedText, nullable=False),
    *by_and_at(),
    Index("questions_by_submission", "venue", "submission_id"),
)

# The answers to a question, of which the first closes it. An empty one only closes it.
answers = venue_table(
    "answers",
    Column("question_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("chair_id", Text, nullable=False),
    Column("answer", TypedText, nullable=False),
    *by_and_at(),
    part_of("questions", "question_id"),
)

# The flags that chairs have marked as handled. A mark holds until the flag's evidence changes.
handled_flags = venue_table(
    "handled_flags",
    Column("submission_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("evidence", Text, primary_key=True),
    Column("audience", AUDIENCE, nullable=False),
    Column("seen_as", JSON(none_as_null=True)),
    *by_and_at(),
)

# Every step that chairs have taken in a case: an ethics flag or a reported breach.
case_steps = venue_table(
    "case_steps",
    Column("submission_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("at", UtcDateTime, primary_key=True),
    Column("by", TypedText, nullable=False),
    Column("audience", AUDIENCE, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("status", one_of("status", "open", "referred", "cleared", "upheld"), nullable=False),
    Column("referred_to", TypedText, nullable=False),
)

# The faults that reviewers were asked to mend. `RevisionRequest` explains the columns.
revision_requests = venue_table(
    "revision_requests",
    Column("submission_id", Text, primary_key=True),
    Column("review_id", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("review_digest", Text, nullable=False),
    Column("chair_id", Text, nullable=False),
    Column("audience", AUDIENCE, nullable=False),
    Column("mentions_others", Boolean, nullable=False),
    *by_and_at(),
)

# Whom chairs have asked to review a submission in an emergency.
emergency_invitations = venue_table(
    "emergency_invitations",
    Column("submission_id", Text, primary_key=True),
    Column("person", TypedText, primary_key=True),
    Column("audience", AUDIENCE, primary_key=True),
    *by_and_at(),
)

# Program chairs' decisions before their upload. `DraftDecision` explains the columns.
draft_decisions = venue_table(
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
    *by_and_at(),
)

# How the platform's decision form spells a label, where a program chair has said so.
label_spellings = venue_table(
    "label_spellings",
    Column("label", TypedText, primary_key=True),
    Column("spelling", TypedText, nullable=False),
)

# How many submissions can be accepted in a tier, such as "Oral".
tier_places = venue_table(
    "tier_places",
    Column("tier", TypedText, primary_key=True),
    Column("places", Integer, nullable=False),
)

# The groups that a program chair has uploaded for the analysis. `entry` is a submission's id or
# number, as their file gave it.
submission_groups = venue_table(
    "submission_groups",
    Column("grouping", TypedText, primary_key=True),
    Column("entry", TypedText, primary_key=True),
    Column("value", TypedText, nullable=False),
)

# A reminder that a chair is writing. It has no subject and message until they send the form.
reminder_drafts = venue_table(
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
reminder_draft_tasks = venue_table(
    "reminder_draft_tasks",
    Column("draft_id", Text, primary_key=True),
    Column("task_key", Text, primary_key=True),
    part_of("reminder_drafts", "draft_id"),
)

# Every reminder about a pending task, and what became of it.
reminders = venue_table(
    "reminders",
    Column("task_key", Text, primary_key=True),
    Column("at", UtcDateTime, primary_key=True),
    Column("by", TypedText, nullable=False),
    Column(
        "delivery",
        one_of("delivery", "waiting", "sent", "unsure", "refused", "exported"),
        nullable=False,
    ),
    Column("cause", TypedText, nullable=False),
    Column("draft", Text, nullable=False),
)

# The texts of the reminders that wait for a worker to send them.
reminder_outbox = venue_table(
    "reminder_outbox",
    Column("task_key", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("subject", TypedText, nullable=False),
    Column("message", TypedText, nullable=False),
    Column("due", UtcDateTime),
    Column("audience", AUDIENCE, nullable=False),
    Column("review_id", Text),
)

# The phrases that the organisers hid in the PDFs. An empty id stands for every submission.
planted_phrases = venue_table(
    "planted_phrases",
    Column("submission_id", Text, primary_key=True),
    Column("phrase", TypedText, primary_key=True),
)
