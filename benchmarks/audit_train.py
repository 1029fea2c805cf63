"""Fit the classifiers of the checks on wording, and write them to model/weights/audit/.

    python benchmarks/audit_train.py --check NAME
    python benchmarks/audit_train.py --labels LABELS FOLDER...

The rules' invented examples always count as labels, and a new check needs no others. LABELS has a
row for each judged sentence: review_id, comment_id, start (of the sentence), check and label (1 for
a finding). Each folder holds notes.jsonl.gz. It prints how each classifier does on a venue that was
left out of both its training and the choice of its cut-off.
"""

import csv
import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import chairside
from chairside.core.records import UNDATED, Review, Section, Submission
from chairside.core.report import Reason
from chairside.core.scales import Scale
from chairside.core.venue import Paper, Thread
from chairside.model.audit.classifier import WEIGHTS_FILE, Classifier, features_of
from chairside.model.audit.matcher import Passage, load_checks, load_matcher
from chairside.model.audit.wording import passages_of

WEIGHT_OF_AN_EXAMPLE = 1.5
INVERSE_PENALTY = 3
# A word that fewer papers have could be someone's name.
FEWEST_PAPERS_OF_A_FEATURE = 3
# It is above the 85% that we aim at, since the rules were written with these venues in view.
PRECISION_AT_THE_CUT_OFF = 0.9
FEWEST_FINDINGS_FOR_A_CUT_OFF = 20
CUT_OFFS = np.arange(0, 4, 0.1)


@dataclass
class Case:
    """A sentence that a rule matches, with its label. An invented one has no venue."""

    features: dict[str, float]
    is_finding: bool
    venue: str | None = None
    paper: Paper | None = None
    thread: Thread | None = None


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=Path)
@click.option("--labels", type=Path)
@click.option("--check", type=click.Choice([check.reason.value for check in load_checks()]))
def main(folders, labels, check):
    if not (check or labels):
        raise click.UsageError("Give --labels, or name one check to fit to its examples alone.")
    if not labels and check in json.loads(WEIGHTS_FILE.read_bytes()):
        raise click.UsageError(f"{check} has a classifier already. Give --labels to replace it.")
    venues = {one.name: chairside.load(one / "notes.jsonl.gz").papers for one in folders}
    train(labelled_cases(labels, venues) if labels else (), check)


def train(labelled, only=None):
    cases = defaultdict(list)
    for reason, case in (*labelled, *invented_cases()):
        cases[reason].append(case)
    models = json.loads(WEIGHTS_FILE.read_bytes())
    for reason in [Reason(only)] if only else sorted(cases):
        models[reason] = asdict(fit(reason, cases[reason]))
        cross_validate(reason, cases[reason])
    WEIGHTS_FILE.write_text(json.dumps(models, separators=(",", ":"), sort_keys=True) + "\n")


def labelled_cases(path, papers_by_venue):
    """Yield the check and the case of each matched sentence that has a label."""
    labels = defaultdict(dict)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            place = row["comment_id"] or None, int(row["start"]), row["check"]
            labels[row["review_id"]][place] = row["label"] == "1"
    reviews = (
        (venue, paper, thread)
        for venue, papers in papers_by_venue.items()
        for paper in papers
        for thread in paper.threads
        if thread.id in labels
    )
    for venue, paper, thread in reviews:
        for passage in passages_of(thread):
            for one in load_matcher().find(passage):
                place = passage.comment_id, passage.spans[one.index][0], one.check.reason
                if (label := labels[thread.id].get(place)) is not None:
                    features = features_of(one, paper, thread)
                    yield one.check.reason, Case(features, label, venue, paper, thread)


def invented_cases():
    """Yield the rules' examples, each set in a shorter review and in a longer one."""
    paper = Paper(submission=Submission(id="", at=UNDATED, title=""), scale=Scale((1.0, 2.0, 3.0)))
    rules = ((check, rule) for check in load_checks() for rule in check.rules)
    for check, rule in (pair for pair in rules if not pair[1].is_certain):
        for text in (*rule.matches, *rule.harmless):
            # A refusal is one in a review of any length, while an excuse is harmless in a full one.
            is_refusal = check.reason is Reason.DECLINED and text in rule.matches
            for padding in (0 if is_refusal else 800, 2500):
                sections = (Section("Review", text + " " * padding),)
                review = Review(id="", at=UNDATED, submission_id="", sections=sections)
                for one in load_matcher().find(Passage(text)):
                    if rule in one.rules:
                        features = features_of(one, paper, Thread(review=review))
                        yield check.reason, Case(features, text in rule.matches)


def fit(reason, cases):
    """Return one check's model, with its cut-off taken off the intercept."""
    used = {(name, case.paper.id) for case in cases if case.paper for name in case.features}
    uses = Counter(name for name, _ in used)
    known = {name for name, count in uses.items() if count >= FEWEST_PAPERS_OF_A_FEATURE}
    known |= {name for case in cases if case.paper is None for name in case.features}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform(
        {name: value for name, value in case.features.items() if name in known} for case in cases
    )
    labels = np.array([case.is_finding for case in cases])
    weights = np.array([1 if case.venue else WEIGHT_OF_AN_EXAMPLE for case in cases])

    def fitted(chosen):
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
        return model.fit(rows[chosen], labels[chosen], sample_weight=weights[chosen])

    scores = np.zeros(len(cases))
    for venue in {case.venue for case in cases} - {None}:
        is_own = np.array([case.venue == venue for case in cases])
        scores[is_own] = fitted(~is_own).decision_function(rows[is_own])
    cut_off = choose_cut_off(reason, cases, scores)
    model = fitted(slice(None))
    named = zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    intercept = round(model.intercept_[0] - cut_off, 2)
    return Classifier(intercept, {name: weight for name, weight in named if weight})


def choose_cut_off(reason, cases, scores):
    """Return the lowest score above which enough of the reviews that would be raised are right.

    Each score comes from a model that has not seen the sentence's venue.
    """
    best = best_of_each_review(reason, cases, scores)
    if sum(is_finding for _, is_finding in best) < FEWEST_FINDINGS_FOR_A_CUT_OFF:
        return 0
    for cut_off in CUT_OFFS:
        raised = [is_finding for score, is_finding in best if score > cut_off]
        if sum(raised) >= PRECISION_AT_THE_CUT_OFF * len(raised):
            break
    return cut_off


def best_of_each_review(reason, cases, scores):
    """Return the score and the label of each real review's highest-scoring sentence."""
    by_review = defaultdict(list)
    for case, score in zip(cases, scores, strict=True):
        # A promise is never raised where the rating has moved.
        if case.thread and not (reason is Reason.PROMISE_NOT_KEPT and case.thread.change):
            by_review[case.thread.id].append((score, case.is_finding))
    return list(map(max, by_review.values()))


def cross_validate(reason, cases):
    """Print how many reviews are rightly raised when each venue is left out in turn."""
    venues = {case.venue for case in cases} - {None}
    models = {one: fit(reason, [case for case in cases if case.venue != one]) for one in venues}
    real = [case for case in cases if case.venue]
    scores = [models[case.venue].score(case.features) for case in real]
    raised = [label for score, label in best_of_each_review(reason, real, scores) if score > 0]
    if real:
        print(f"{reason}: {sum(raised)} of {len(raised)} raised reviews are right")


if __name__ == "__main__":
    main()
