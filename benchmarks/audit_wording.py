"""Rates, recall and speed of the checks that read a review's own words, and a sample to read.

    python benchmarks/audit_wording.py FOLDER... [--labels FILE] [--show N] [--split test]

Each folder holds notes.jsonl.gz, and may hold a file called before.*. With --show the output
quotes reviews, so it is as confidential as they are.
"""

import csv
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import click

import chairside
from chairside.core.report import Reason
from chairside.core.venue import is_by_reviewer_of
from chairside.model.audit.matcher import load_checks
from chairside.model.audit.wording import check_wording
from chairside.model.text.sentences import split_sentences

CHECKS = [check.reason for check in load_checks()]
# Planted promises are chosen by this loose search, and not by the rules that are being measured.
ANNOUNCES_A_MOVE = re.compile(
    r"\b(I|my)\b.{0,60}\b(rais|increas|lower|decreas|upgrad|downgrad|bump)\w* "
    r".{0,25}(score|rating)",
    re.IGNORECASE,
)
HOLDS_BACK = re.compile(
    r"\b(if|unless|once|not|cannot|unable|consider\w*|may|might|open to)\b|n['’]t", re.IGNORECASE
)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--labels", type=Path, help="A table with review_id, fault and present.")
@click.option("--show", default=0, help="How many reviews to draw for each check.")
@click.option("--split", help="Take only the papers to which split.csv gives this split.")
def main(folders, labels, show, split):
    raised = defaultdict(dict)
    seen = set()
    promises = {}
    print(f"| Venue | Reviews | {' | '.join(CHECKS)} | CPU s per 20,000 |")
    print("|---" * (len(CHECKS) + 3) + "|")
    for folder in folders:
        before = next(folder.glob("before.*"), None)
        venue = chairside.load(folder / "notes.jsonl.gz", before=before)
        cases = [(paper, t) for paper in papers_in(venue, folder, split) for t in paper.threads]
        start = time.process_time()
        found = [check_wording(*case) for case in cases]
        seconds = (time.process_time() - start) * 20_000 / len(cases)
        counts = Counter(
            kind for audit_findings in found for kind in {r.kind for r in audit_findings}
        )
        cells = (f"{counts[kind]} ({counts[kind] / len(cases):.2%})" for kind in CHECKS)
        print(f"| {folder.name} | {len(cases):,} | {' | '.join(cells)} | {seconds:.1f} |")
        for (_, thread), audit_findings in zip(cases, found, strict=True):
            seen.add(thread.id)
            for finding in audit_findings:
                raised[finding.kind].setdefault(thread.id, (folder.name, thread, finding))
        if before:
            promises[folder.name] = plant_promises(cases)
    print_promises(promises)
    if labels:
        print_recall(labels, raised, seen)
    if show:
        print_sample(raised, show)


def papers_in(venue, folder, split):
    if split is None:
        return venue.papers
    with (folder / "split.csv").open(encoding="utf-8") as file:
        ids = {row["submission_id"] for row in csv.DictReader(file) if row["split"] == split}
    return [paper for paper in venue.papers if paper.id in ids]


def plant_promises(cases):
    """Takes reviews that moved as announced, and checks each as it is and with its rating reset."""
    counts = Counter()
    for paper, thread in cases:
        if thread.change and announces_a_move(thread):
            reset = replace(thread, review=replace(thread.review, rating=thread.rating_before))
            counts["kept"] += 1
            counts["found"] += is_broken(paper, reset)
            counts["false"] += is_broken(paper, thread)
            counts["false_unknown"] += is_broken(paper, replace(thread, earlier=None))
    return counts


def announces_a_move(thread):
    own = [c.text for c in thread.discussion if is_by_reviewer_of(c, thread.review)]
    texts = [thread.review.text, *own]
    return any(
        ANNOUNCES_A_MOVE.search(sentence) and not HOLDS_BACK.search(sentence)
        for sentence in (text[a:b] for text in texts for a, b in split_sentences(text))
    )


def is_broken(paper, thread):
    return any(r.kind == Reason.PROMISE_NOT_KEPT for r in check_wording(paper, thread))


def print_promises(promises):
    print("\n| Venue | Kept promises | Found once reset | Raised as kept | Without `--before` |")
    print("|---" * 5 + "|")
    for name, counts in promises.items():
        shares = (
            f"{counts[key]:,} ({counts[key] / max(counts['kept'], 1):.1%})"
            for key in ("found", "false", "false_unknown")
        )
        print(f"| {name} | {counts['kept']:,} | {' | '.join(shares)} |")


def print_recall(labels, raised, seen):
    outcomes = defaultdict(list)
    with labels.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["fault"] in CHECKS and row["review_id"] in seen:
                group = row["fault"], "faults" if row["present"] == "1" else "look-alikes"
                outcomes[group].append(row["review_id"] in raised[row["fault"]])
    print("\n| Check | Labelled as | Raised |\n|---|---|---|")
    for (fault, label), hits in sorted(outcomes.items()):
        print(f"| {fault} | {label} | {sum(hits)} of {len(hits)} |")


def print_sample(raised, size):
    for kind in CHECKS:
        cases = list(raised[kind].values())
        print(f"\n## {kind}: {min(size, len(cases))} of {len(cases)}\n")
        for name, thread, finding in random.Random(0).sample(cases, min(size, len(cases))):
            text = finding.quote(thread)
            facts = f"{name} {thread.id}, {thread.rating_before} to {thread.review.rating}"
            print(f"- {facts} {finding.breach or ''}: {' '.join(text.split())}")


if __name__ == "__main__":
    main()
