"""Meta-reviews and decisions as records."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ....core.records import UNDATED, Audience, Decision, MetaReview, Withdrawal
from ...importers.batch import ImportBatch
from ...importers.batch_decisions import Outcome, outcome_of
from ..names_roles import label_of
from .conversion_common import ReplyFields
from .fields_verdicts import accepts, decision_meanings, reasoning, recommendation_fields
from .note import MalformedNoteError, Note

# Until 2019 the paper's number came after the dash, and a meta-review could be the decision.
_EARLY_META_REVIEW = re.compile(r"/-/Paper\d+/Meta_Review$")


def add_meta_review(batch: ImportBatch, note: Note, reply: ReplyFields) -> None:
    keys = recommendation_fields(note)
    recommendation, reply = note.text(*keys), _as_guarded(note, reply, keys)
    batch.records.append(
        MetaReview(
            **reply,
            recommendation=recommendation,
            text=reasoning(note, keys),
            accepts=accepts(note, recommendation, batch.config),
            signature="" if note.is_signed_by_name else label_of(note.signature),
        )
    )
    if recommendation and _EARLY_META_REVIEW.search(note.invitation):
        add_implied_decision(batch, note, recommendation, reply["audience"])


def add_decision(batch: ImportBatch, note: Note, reply: ReplyFields) -> None:
    keys = "decision", "recommendation", *(key for key in note.values if "decision" in key.lower())
    label, reply = note.text(*keys), _as_guarded(note, reply, keys)
    if not label and not note.deleted:
        raise MalformedNoteError("it is a decision without a `decision` field")
    outcome = outcome_of(label, decision_meanings(note, batch.config))
    comment = reasoning(note, tuple(key for key in keys if note.text(key) == label))
    batch.records.append(Decision(**reply, label=label, accepted=outcome.accepted, comment=comment))
    if outcome in (Outcome.WITHDRAWN, Outcome.DESK_REJECT):
        status = Withdrawal(**reply, status=outcome.status)
        batch.records.append(replace(status, id=f"{note.id}-status"))


def add_implied_decision(batch: ImportBatch, note: Note, label: str, audience: Audience) -> None:
    """It is undated, so that any decision note overrules it."""
    batch.records.append(
        Decision(
            id=f"{note.id}-decision",
            submission_id=note.forum,
            at=UNDATED,
            deleted=note.deleted,
            audience=audience,
            label=label,
            accepted=outcome_of(label, batch.config.decisions).accepted,
        )
    )


def _as_guarded(note: Note, reply: ReplyFields, keys: Iterable[str]) -> ReplyFields:
    """The field that holds a verdict may have fewer readers than its note."""
    verdicts = [note.audience_of(key) for key in keys if note.text(key)]
    return {**reply, "audience": Audience.narrowest([reply["audience"], *verdicts[:1]])}
