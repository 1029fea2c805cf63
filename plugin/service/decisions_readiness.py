"""Finds the submissions that need a chair's own look before a draft decision is made on them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from ...analytics.decisions.agenda import AgendaTopic, unsettled_flags
from ...analytics.decisions.pools import Pool, WorksheetList
from ...core.report import QueueEntry, Reason
from .chair_view import ChairView
from .teamwork import open_asks


def not_ready(
    connection: Connection, chair_view: ChairView, pools: Sequence[Pool]
) -> dict[str, str]:
    """Return, by submission id, why a draft decision for a whole list must leave the submission
    out.
    """
    entries = [entry for pool in pools for entry in pool.entries]
    asked = {one.submission.id for one in open_asks(connection, chair_view)}
    agenda = (row for pool in pools for row in pool.rows(WorksheetList.DISCUSS))
    in_doubt = {row.entry.submission_id for row in agenda if row.topic is AgendaTopic.FINDING}
    meta_reviewed_tracks = {entry.track for entry in entries if entry.workflow.has_meta_review}

    def obstacle(entry: QueueEntry) -> str:
        reasons, workflow = {flag.reason for flag in unsettled_flags(entry)}, entry.workflow
        if entry.submission_id in asked:
            return "an open question"
        if Reason.ETHICS_FLAG in reasons:
            return "an open ethics flag"
        if Reason.POLICY_VIOLATION in reasons or entry.submission_id in in_doubt:
            return "a finding to settle first"
        # An area chair who wrote a meta-review has found the reviews to be enough.
        if workflow.has_meta_review:
            return ""
        if workflow.deadlines.meta_reviews or entry.track in meta_reviewed_tracks:
            return "no meta-review"
        return "too few reviews" if Reason.TOO_FEW_REVIEWS in reasons or not entry.reviews else ""

    return {entry.submission_id: why for entry in entries if (why := obstacle(entry))}
