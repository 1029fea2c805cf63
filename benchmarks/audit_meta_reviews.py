"""The checks on meta-reviews on whole venues: what they raise, and the planted copies they find.

    python benchmarks/audit_meta_reviews.py FOLDER... [--show N]

Each folder holds notes.jsonl.gz. No model is run.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import click
import numpy as np

from chairside.analytics.triage.meta_flags import meta_flags
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.audit import Similarity
from chairside.core.records import MetaReview
from chairside.core.report import Report
from chairside.model.audit.meta_copies import find_meta_copies, meta_keys
from chairside.model.audit.similarity import index_of
from chairside.model.audit.terms import term_extractor_of
from chairside.workers.loading import load_venue
from chairside.workers.pipeline import audit_lexicon, audit_meta_review

PLANTED = 100


def copies(papers, among):
    index = index_of(among, {one.id: np.fromiter(meta_keys(one), np.int64) for one in among})
    found = find_meta_copies(papers, index, term_extractor_of(audit_lexicon()))
    return {id: Similarity(duplicates=duplicates) for id, duplicates in found.items()}


def reports_of(papers, thresholds):
    similarity = copies(papers, papers)
    for paper in papers:
        report = Report(
            venue_name="",
            paper=paper,
            accept_rate=0,
            line=thresholds.decided_line,
            meta_findings=audit_meta_review(paper, thresholds, similarity),
        )
        yield replace(report, flags=tuple(meta_flags(report, thresholds)))


def found_of_planted(papers, texts):
    """Each of the first papers gets one of the texts as its meta-review."""
    planted = [
        replace(one, meta_reviews=(MetaReview(id=f"{one.id} copy", submission_id=one.id, text=t),))
        for one, t in zip(papers, texts, strict=False)
    ]
    return len(copies(planted, [*planted, *papers[len(planted) :]]))


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--show", default=0, help="Print so many findings of each kind, at random.")
def main(folders, show):
    for folder in folders:
        venue, _ = load_venue([folder / "notes.jsonl.gz"])
        thresholds = FlagThresholds.of(venue)
        papers = [d for d in venue.papers if d.is_active and d.threads and d.summing_up]
        Random(0).shuffle(papers)
        reports = list(reports_of(papers, thresholds))
        counts = Counter(flag.reason.value for report in reports for flag in report.flags)
        odd = [report for report in reports if thresholds.is_at_odds(report.paper)]
        reasons = [(r.paper, span) for r in odd if (span := r.meta_findings.reason)]
        of_reviews = [d.threads[0].review.text for d in papers[:PLANTED]]
        of_others = [d.summing_up.text for d in papers[-PLANTED:]]
        print(
            f"{folder.name}: {len(papers):,} texts, {dict(counts)}; a reason in {len(reasons)} "
            f"of {len(odd)} decisions at odds; of {PLANTED} planted copies, "
            f"{found_of_planted(papers, of_reviews)} of a review and "
            f"{found_of_planted(papers, of_others)} of another meta-review"
        )
        for reason in counts:
            raised = [r for r in reports if any(flag.reason == reason for flag in r.flags)]
            for paper in (report.paper for report in raised[:show]):
                print(f"  {reason} {paper.id} {paper.ratings} {paper.summing_up.text!r}")
        for paper, span in reasons[:show]:
            print(f"  reason {paper.accepted} {paper.summing_up.text[slice(*span)]!r}")


if __name__ == "__main__":
    main()
