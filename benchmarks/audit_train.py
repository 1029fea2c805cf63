"""Fit the audit's classifiers, and write them to model/weights/audit/.

    python benchmarks/audit_train.py LABELS FOLDER...

LABELS has a row for each judged candidate: review_id, comment_id, start (of its sentence), check
and label (1 for a finding). Each folder holds notes.jsonl.gz. The rules' invented examples count as
labels too. The figures printed are cross-validated by paper; they guide the work, and are not those
to publish.
"""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

import chairside
from chairside.core.records import UNDATED, Review, Section, Submission
from chairside.core.scales import Scale
from chairside.core.venue import Paper, Thread
from chairside.model.audit.classifier import WEIGHTS_FILE, features_of
from chairside.model.audit.matcher import Passage, load_matcher
from chairside.model.audit.wording import passages_of

WEIGHT_OF_AN_EXAMPLE = 3
INVERSE_PENALTY = 10
# A word that fewer papers have could be someone's name.
FEWEST_PAPERS_OF_A_FEATURE = 3
# The log odds above which a candidate is a finding: where 90% to 95% of the labelled are right.
CUT_OFFS = defaultdict(
    lambda: 0.3, alarm=2.0, declined=0.7, identity_leak=0.7, promise_not_kept=2.0, rude=1.0
)


@click.command(help=__doc__)
@click.argument("labels", type=Path)
@click.argument("folders", nargs=-1, required=True, type=Path)
def main(labels, folders):
    venues = (chairside.load(folder / "notes.jsonl.gz") for folder in folders)
    train(labels, (paper for venue in venues for paper in venue.papers))


def train(labels, papers):
    cases = defaultdict(list)
    for check, *case in (*labelled_cases(labels, papers), *invented_cases()):
        cases[check].append(case)
    models = {check: fit(check, own) for check, own in sorted(cases.items())}
    WEIGHTS_FILE.write_text(json.dumps(models, separators=(",", ":"), sort_keys=True) + "\n")


def labelled_cases(path, papers):
    """Yield the check, features, label and paper of each candidate that has a label."""
    labels = defaultdict(dict)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            place = row["comment_id"] or None, int(row["start"]), row["check"]
            labels[row["review_id"]][place] = int(row["label"])
    for paper in papers:
        for thread in (thread for thread in paper.threads if thread.id in labels):
            for passage in passages_of(thread):
                for one in load_matcher().find(passage):
                    place = passage.comment_id, passage.spans[one.index][0], one.check
                    if (label := labels[thread.id].get(place)) is not None:
                        yield one.check, features_of(one, paper, thread), label, paper.id


def invented_cases():
    """Each example is set in an ordinary review, and has no paper."""
    submission = Submission(id="", at=UNDATED, title="")
    paper = Paper(submission=submission, scale=Scale((1.0, 2.0, 3.0)))
    for rule in (rule for rule in load_matcher().rules if not rule.is_certain):
        for text in (*rule.matches, *rule.harmless):
            # A finding is one in a review of any length, while an excuse is harmless in a full one.
            for padding in (0 if text in rule.matches and rule.check == "declined" else 800, 2500):
                sections = Section("Review", text + " " * padding)
                review = Review(id="", at=UNDATED, submission_id="", sections=(sections,))
                for one in load_matcher().find(Passage(text)):
                    if rule in one.rules:
                        features = features_of(one, paper, Thread(review=review))
                        yield rule.check, features, int(text in rule.matches), None


def fit(check, cases):
    features, labels, papers = zip(*cases, strict=True)
    is_real = np.array([paper is not None for paper in papers])
    uses = Counter(name for name, _ in {(n, p) for f, _, p in cases for n in f})
    known = {name for name, count in uses.items() if count >= FEWEST_PAPERS_OF_A_FEATURE}
    known |= {name for own, _, paper in cases if paper is None for name in own}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform({n: v for n, v in f.items() if n in known} for f in features)
    labels, weights = np.array(labels), np.where(is_real, 1, WEIGHT_OF_AN_EXAMPLE / 2)
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    groups = [paper or str(place // 2) for place, paper in enumerate(papers)]
    scores = cross_val_predict(
        model,
        rows,
        labels,
        groups=groups,
        cv=GroupKFold(5),
        method="decision_function",
        params={"sample_weight": weights},
    )
    raised, true = scores[is_real] > CUT_OFFS[check], labels[is_real] == 1
    right = (raised & true).sum()
    print(f"{check}: {right} right of {raised.sum()} raised, and of {true.sum()} to be found")
    model.fit(rows, labels, sample_weight=weights)
    named = zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {
        "intercept": round(model.intercept_[0] - CUT_OFFS[check], 2),
        "weights": {name: weight for name, weight in named if weight},
    }


if __name__ == "__main__":
    main()
