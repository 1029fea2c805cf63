"""Reports with hand-set findings, for testing what comes after the models."""

from dataclasses import replace

from chairside.analytics.progress.tasks import workflow_of
from chairside.analytics.triage.flags import raise_flags
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.report import Report, ReviewFindings
from support.factories import decision, review, submission, venue


def ordinary_papers(count=40, decided=False):
    """Means from 3 to 7.67. The acceptance line is 6.33."""
    records = []
    for index in range(count):
        paper, total = f"other{index}", 9 + index * 15 // count
        records.append(submission(paper))
        records += [review(n + 1, (total + n) // 3, paper=paper) for n in range(3)]
        if decided:
            records.append(decision(total >= 19, paper=paper))
    return records


def report_on(*records, findings=None, among=None, config=None, **fields):
    """The flagged report of the submission "p1", in a venue of ordinary others."""
    whole = venue(*records, *(ordinary_papers() if among is None else among), **config or {})
    thresholds = FlagThresholds.of(whole)
    paper = next(paper for paper in whole.papers if paper.id == "p1")
    return flagged_report(whole, paper, thresholds, findings, **fields)


def flagged_report(whole, paper, thresholds, findings=None, **fields):
    report = Report(
        venue_name=whole.name,
        paper=paper,
        findings={thread.id: ReviewFindings() for thread in paper.threads} | (findings or {}),
        line=thresholds.decided_line,
        accept_rate=whole.config.accept_rate,
        rebuttal_open=whole.rebuttal_open,
        rebuttal_over=not whole.rebuttal_open and thresholds.has_outcomes,
        **fields,
    )
    report = replace(report, workflow=workflow_of(report, thresholds, whole.config))
    return replace(report, flags=raise_flags(report, thresholds))


def rated(*ratings, **fields):
    return [review(number, rating, **fields) for number, rating in enumerate(ratings, start=1)]
