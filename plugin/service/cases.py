"""Cases: ethics flags and reported breaches, with the steps that chairs have taken in each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, select

from ...core.db.rows import from_row
from ...core.db.schema import case_steps
from ...core.permissions import Rights
from ...core.records import Audience
from ...core.report import Flag, FlagStatus, Reason

_REPORT_IS_GONE = "What was reported is no longer in the reviews."


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseStep:
    """A chair has referred, cleared, upheld or reopened a case."""

    reason: Reason
    status: FlagStatus
    referred_to: str = ""
    by: str
    at: datetime
    audience: Audience
    """The place that this chair had on the submission."""
    evidence: str
    """That of the flag, as this chair saw it."""


def load_steps(
    connection: Connection, venue: str, submission_id: str | None = None
) -> dict[str, list[CaseStep]]:
    """Return the steps on one submission or on all, by its id and oldest first."""
    query = select(case_steps).filter_by(venue=venue).order_by(case_steps.c.at)
    if submission_id is not None:
        query = query.filter_by(submission_id=submission_id)
    steps = defaultdict(list)
    for row in connection.execute(query):
        steps[row.submission_id].append(from_row(CaseStep, row))
    return dict(steps)


def visible_steps(
    steps: Sequence[CaseStep], flags: Iterable[Flag], audience: Audience
) -> list[CaseStep]:
    """Return the steps that these chairs may know of.

    A step by a chair above them can rest on a restricted ethics flag, so they see it only if they
    know the same evidence.
    """
    rights = Rights(audience=audience)
    known = {flag.evidence for flag in flags}
    known |= {step.evidence for step in steps if rights.can_view_note(step.audience)}
    return [step for step in steps if step.evidence in known]


def with_case_status(
    flags: Sequence[Flag], steps: Sequence[CaseStep], audience: Audience
) -> tuple[Flag, ...]:
    """Give each case's flag its status.

    A cleared case opens again on new evidence. A case stays when its report is taken back.
    """
    by_reason = {flag.reason: flag for flag in flags}
    latest = {step.reason: step for step in visible_steps(steps, flags, audience)}
    for reason, step in latest.items():
        gone = Flag(reason=reason, weight=0, text=_REPORT_IS_GONE, evidence=step.evidence)
        flag = by_reason.get(reason, gone)
        if step.status is not FlagStatus.CLEARED or step.evidence == flag.evidence:
            by_reason[reason] = replace(flag, status=step.status)
    return tuple(by_reason.values())
