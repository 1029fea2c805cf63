"""Measures the sentence models on labelled sentences that they were not trained on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from ...core.predictions import PointKind, Weakness
from ...core.predictions_arrays import Floats
from ..metrics import spearman
from ..metrics_figures import MetricTable, Row
from ..rebuttal.answers.exchange import Mask
from ..rebuttal.scorers import classify, weakness_types
from ..rebuttal.scorers_scorers import QUALITIES, Scorers
from ..training.rebuttal_scorers import TRAINING_COLUMNS, Labels, has_tag, weakness_labels

TEST_COLUMNS = TRAINING_COLUMNS | {
    "politeness_reviews": ("text", "score", "source"),
    "specificity_opinions": ("text", "score", "source"),
}
_EXTREMES = 10
_SHORTEST_LISTED = 10
# PolitePEER's 1 and 2 are impolite.
_RUDE = 2
_RUDEST_SHARES = (0.01, 0.05)


def evaluate_scorers(labels: Labels, scorers: Scorers) -> MetricTable:
    """Each scorer beside length alone, counted in words or in characters, whichever does better."""
    rows: dict[str, Row] = {}
    for name, quality, table in _test_sets(labels):
        index = QUALITIES.index(quality)
        is_paired = "better" in table
        sides = [table[side].tolist() for side in (("better", "worse") if is_paired else ("text",))]
        values = [np.column_stack([scorers.score(s)[:, index], _lengths(s)]) for s in sides]
        if is_paired:
            results = ((np.sign(values[0] - values[1]).mean(axis=0) + 1) / 2).tolist()
        else:
            results = [spearman(column, table["score"]) for column in values[0].T]
        rows[name] = {
            "rows": len(table),
            "measure": "accuracy" if is_paired else "Spearman",
            "scorer": results[0],
            "length": max(results[1:], key=abs),
        }
    return MetricTable("Sentence scorers on their test sets", rows)


def evaluate_critique(labels: Labels, scorers: Scorers) -> MetricTable:
    """Kinds over all sentences, and types over those that the annotators found critical."""
    table = labels["review_aspects"]
    sentences, tags = table["text"].tolist(), table["tags"]
    logits = scorers.aspect_logits(sentences)
    kinds = classify(sentences, logits)
    is_critical = has_tag(tags, "-NEG")
    # A question is shown as a concern, whatever its tone.
    is_statement = np.array([kind is not PointKind.QUESTION for kind in kinds])
    rows = {
        kind.value: _retrieval(
            has_tag(tags, tag)[is_statement], np.array([k is kind for k in kinds])[is_statement]
        )
        for kind, tag in ((PointKind.WEAKNESS, "-NEG"), (PointKind.STRENGTH, "-POS"))
    }
    types = weakness_types(logits[is_critical])
    for kind, truth in zip(Weakness, weakness_labels(tags)[is_critical].T, strict=True):
        rows[f"type: {kind}"] = _retrieval(truth, np.array([found is kind for found in types]))
    return MetricTable("Review sentences on the test split", rows)


def evaluate_rudeness(labels: Labels, scorers: Scorers) -> MetricTable:
    """Would a flag on the least polite sentences be right? One blog of insults is left out."""
    table = labels["politeness_reviews"].query("source != 'ShitMyReviewerSay'")
    politeness = scorers.score(table["text"].tolist())[:, QUALITIES.index("politeness")]
    is_rude = (table["score"] <= _RUDE).to_numpy()
    rows = {
        f"least polite {share:.0%}": _retrieval(
            is_rude, politeness <= np.quantile(politeness, share)
        )
        for share in _RUDEST_SHARES
    }
    return MetricTable("Rude sentences in real reviews", rows)


def extreme_sentences(sentences: Sequence[str], scores: Floats) -> dict[str, Row]:
    """The top and bottom ten. As in the paper, sentences of under ten words are passed over."""
    scored = zip(sentences, scores.tolist(), strict=True)
    score_of = {text: score for text, score in scored if len(text.split()) >= _SHORTEST_LISTED}
    ranked = sorted(score_of, key=score_of.__getitem__)
    return {
        f"{end} {place}": {"score": score_of[text], "sentence": " ".join(text.split())}
        for end, order in (("top", ranked[::-1]), ("bottom", ranked))
        for place, text in enumerate(order[:_EXTREMES], 1)
    }


def _test_sets(labels: Labels) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for quality in QUALITIES:
        for name in (name for name in TEST_COLUMNS if name.startswith(quality)):
            if name in TRAINING_COLUMNS:
                yield name, quality, labels[name]
            else:
                for source, part in labels[name].groupby("source"):
                    yield f"{name} ({source})", quality, part


def _lengths(texts: Sequence[str]) -> Floats:
    return np.array([(len(text.split()), len(text)) for text in texts], float).reshape(-1, 2)


def _retrieval(truth: Mask, found: Mask) -> Row:
    precision, recall, _, _ = precision_recall_fscore_support(
        truth, found, average="binary", zero_division=0
    )
    return {
        "named": int(found.sum()),
        "precision": precision,
        "recall": recall,
        "base rate": float(truth.mean()),
    }
