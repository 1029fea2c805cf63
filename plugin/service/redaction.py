"""Removes from a stored report what its readers may not know of other submissions and of people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...analytics.progress.scorecards import with_findings_renewed
from ...analytics.triage.audit_flags import with_audit_flags_renewed
from ...analytics.triage.meta_flags import with_copy_flag_renewed
from ...core.audit import Similarity, WrongPaper
from ...core.permissions import Disclosure, Rights, Viewer
from ...core.records import Audience, Submission
from ...core.report import Report


def redacted(
    report: Report, readers: Sequence[Viewer], submissions: Mapping[str, Submission]
) -> Report:
    """Cut a report's findings about other submissions down to what all the readers may know.

    `submissions` are those that the report mentions, as they stand now.
    """
    if not report.mentions:
        return report

    def disclosure(submission_id: str, audience: Audience) -> Disclosure:
        # Without the submission itself, nobody can tell who has a conflict with it.
        if (submission := submissions.get(submission_id)) is None:
            return Disclosure.NOTHING
        allowed = (reader.rights_on(submission).disclosure(audience) for reader in readers)
        return min(allowed, default=Disclosure.NOTHING)

    findings = {
        id: replace(found, similarity=_redacted_similarity(found.similarity, disclosure))
        for id, found in report.findings.items()
    }
    similarity = _redacted_similarity(report.meta_findings.similarity, disclosure)
    meta_findings = replace(report.meta_findings, similarity=similarity)
    cut_down = replace(report, findings=findings, meta_findings=meta_findings)
    return with_findings_renewed(with_copy_flag_renewed(with_audit_flags_renewed(cut_down)))


def without_unknown_people(report: Report, audience: Audience) -> Report:
    """Remove the identity of each reviewer whom the platform hides from these chairs."""
    if audience is Audience.PROGRAM_CHAIRS:
        return report
    rights = Rights(audience=audience)
    assignments = tuple(
        assignment
        if rights.can_view_reviewer_identity(assignment)
        else replace(assignment, reviewer_id="", name="", email="")
        for assignment in report.paper.assignments
    )
    paper = replace(report.paper, assignments=assignments)
    findings = {
        id: replace(found, similarity=_without_writers(found.similarity))
        for id, found in report.findings.items()
    }
    workflow = report.workflow.as_known_to(audience)
    return replace(report, paper=paper, findings=findings, workflow=workflow)


def _without_writers(similarity: Similarity) -> Similarity:
    duplicates = (replace(one, has_same_writer=None) for one in similarity.duplicates)
    return replace(similarity, duplicates=tuple(duplicates))


def _redacted_similarity(
    similarity: Similarity, disclosure: Callable[[str, Audience], Disclosure]
) -> Similarity:
    allowed = {one: disclosure(one.submission_id, one.audience) for one in similarity.duplicates}
    wrong_paper = similarity.wrong_paper
    if wrong_paper and wrong_paper.match:
        of_match = disclosure(wrong_paper.match.submission_id, Audience.AREA_CHAIRS)
        wrong_paper = _redacted_wrong_paper(wrong_paper, of_match)
    return Similarity(
        duplicates=tuple(one for one in allowed if allowed[one] is Disclosure.ALL),
        has_hidden_duplicate=Disclosure.EXISTENCE in allowed.values(),
        wrong_paper=wrong_paper,
        same_lists=tuple(
            other
            for other in similarity.same_lists
            if disclosure(other.submission_id, other.audience) is Disclosure.ALL
        ),
    )


def _redacted_wrong_paper(wrong: WrongPaper, allowed: Disclosure) -> WrongPaper | None:
    if allowed is Disclosure.ALL:
        return wrong
    if allowed is Disclosure.NOTHING and wrong.rests_on_match:
        return None
    return replace(wrong, match=None, has_hidden_match=allowed is Disclosure.EXISTENCE)
