"""Cuts what a report says of people and of other submissions to what its readers may know."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...analytics.cycle.scorecards.conduct import with_findings_renewed
from ...analytics.triage.audit_flags import with_audit_flags_renewed
from ...analytics.triage.meta_flags import with_copy_flag_renewed
from ...core.likeness import Likeness, WrongPaper
from ...core.permissions import Disclosure, Rights, Viewer
from ...core.records import Audience, Submission
from ...core.reports import Report


def redacted(
    report: Report, readers: Sequence[Viewer], submissions: Mapping[str, Submission]
) -> Report:
    """It suits the least entitled reader. `submissions` are those it mentions, as they stand."""
    if not report.mentions:
        return report
    rule = _Rule(readers, submissions)
    findings = {
        id: replace(found, likeness=rule.apply(found.likeness))
        for id, found in report.findings.items()
    }
    meta_findings = replace(
        report.meta_findings, likeness=rule.apply(report.meta_findings.likeness)
    )
    cut_down = replace(report, findings=findings, meta_findings=meta_findings)
    return with_findings_renewed(with_copy_flag_renewed(with_audit_flags_renewed(cut_down)))


def without_unknown_people(report: Report, audience: Audience) -> Report:
    """The platform may keep reviewers' names even from their area chair."""
    if audience is Audience.PROGRAM_CHAIRS:
        return report
    rights = Rights(audience=audience)
    assignments = tuple(
        one
        if rights.can_view_reviewer_identity(one)
        else replace(one, reviewer_id="", name="", email="")
        for one in report.dossier.assignments
    )
    dossier = replace(report.dossier, assignments=assignments)
    return replace(report, dossier=dossier, paperwork=report.paperwork.as_known_to(audience))


class _Rule:
    def __init__(self, readers: Sequence[Viewer], submissions: Mapping[str, Submission]) -> None:
        self._readers, self._submissions = readers, submissions

    def apply(self, likeness: Likeness) -> Likeness:
        twins = {
            twin: self._disclosure(twin.submission_id, twin.audience) for twin in likeness.twins
        }
        return Likeness(
            twins=tuple(twin for twin, allowed in twins.items() if allowed is Disclosure.ALL),
            has_hidden_twin=Disclosure.EXISTENCE in twins.values(),
            wrong_paper=self._wrong_paper(likeness.wrong_paper),
        )

    def _wrong_paper(self, wrong: WrongPaper | None) -> WrongPaper | None:
        if wrong is None or wrong.match is None:
            return wrong
        allowed = self._disclosure(wrong.match.submission_id, Audience.AREA_CHAIRS)
        if allowed is Disclosure.ALL:
            return wrong
        if allowed is Disclosure.NOTHING and wrong.rests_on_match:
            return None
        return replace(wrong, match=None, has_hidden_match=allowed is Disclosure.EXISTENCE)

    def _disclosure(self, submission_id: str, audience: Audience) -> Disclosure:
        # Without the submission itself, nobody can tell who has a conflict with it.
        if (submission := self._submissions.get(submission_id)) is None:
            return Disclosure.NOTHING
        allowed = (reader.rights_on(submission).disclosure(audience) for reader in self._readers)
        return min(allowed, default=Disclosure.NOTHING)
