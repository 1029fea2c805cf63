"""Reads labelled sentences, and trains the rebuttal model's sentence scorers on them."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from ...core.errors import InputError
from ...core.predictions import Floats, Weakness
from ..rebuttal.exchange import Mask
from ..rebuttal.scorers import Scorers, encode
from ..text.lexicon import Lexicon, fit_lexicon

Labels = Mapping[str, pd.DataFrame]
"""Tables by the names below, cut to one split."""

TRAINING_COLUMNS = {
    "specificity_news": ("text", "score"),
    "specificity_tweets": ("text", "score"),
    "politeness_requests": ("text", "score"),
    "convincingness_arguments": ("text", "score"),
    "convincingness_pairs": ("better", "worse"),
    "review_aspects": ("text", "tags"),
}

# The tags of Peer Review Analyze, gathered into the weakness types of Gao et al.
_TAGS = {
    Weakness.EVALUATION: "EXP|RES|CMP|ANA|SUB",
    Weakness.WRITING: "CLA|PNF|TNF",
    Weakness.NOVELTY: "NOV",
    Weakness.DATA: "DAT",
    Weakness.MOTIVATION: "PDI|IMP",
    Weakness.TECHNICAL: "MET|EMP",
}
# Penalties and weights were chosen on the dev splits.
_PENALTY = 5.0
_CONVINCINGNESS_PENALTY = 60.0
_PAIR_WEIGHT = 0.3
_ASPECT_C = 2.0
_UNCRITICAL_WEIGHT = 0.4


def has_tag(tags: "pd.Series[str]", pattern: str) -> Mask:
    return tags.str.contains(pattern).to_numpy()


def weakness_labels(tags: "pd.Series[str]") -> Mask:
    """Tell for each sentence and type of weakness whether the sentence criticises that."""
    return np.column_stack([has_tag(tags, f"(?:{_TAGS[kind]})-NEG") for kind in Weakness])


def fit_scorers(labels: Labels, prose: Sequence[str]) -> Scorers:
    """Train the scorers. `prose` is unlabelled sentences of the field, for the word vectors."""
    labelled = [text for table in labels.values() for text in table.get("text", ())]
    lexicon = fit_lexicon([*prose, *labelled])
    qualities = [
        _fit_quality([labels["specificity_news"], labels["specificity_tweets"]], lexicon),
        _fit_quality([labels["politeness_requests"]], lexicon),
        _fit_convincingness(labels, lexicon),
    ]
    aspects = _fit_aspects(labels["review_aspects"], lexicon)
    return Scorers(lexicon, _as_shipped(qualities), _as_shipped(aspects))


def _as_shipped(columns: Sequence[Floats]) -> Floats:
    """Round the weights as saving them does, so a model is the same before and after that."""
    return np.column_stack(columns).astype(np.float16).astype(np.float32)


def _design(texts: "pd.Series[str]", lexicon: Lexicon) -> sparse.csr_array:
    return encode(texts.tolist(), lexicon).design()


def _standard(table: pd.DataFrame) -> Floats:
    """Standardise the table's scores, because the sources rate on different scales."""
    scores = table["score"].to_numpy(float)
    standard: Floats = (scores - scores.mean()) / (scores.std() or 1)
    return standard


def _standardised_weights(model: Ridge, design: sparse.csr_array) -> Floats:
    """Return the weights and the intercept that give `design` a mean of 0 and a variance of 1."""
    outputs = design @ model.coef_
    weights: Floats = np.append(model.coef_, -outputs.mean()) / (outputs.std() or 1)
    return weights


def _fit_quality(tables: Sequence[pd.DataFrame], lexicon: Lexicon) -> Floats:
    design = _design(pd.concat([table["text"] for table in tables]), lexicon)
    targets = np.concatenate([_standard(table) for table in tables])
    return _standardised_weights(Ridge(_PENALTY).fit(design, targets), design)


def _fit_convincingness(labels: Labels, lexicon: Lexicon) -> Floats:
    """Fit one model both to the rated arguments and to the ranked pairs."""
    rated, pairs = labels["convincingness_arguments"], labels["convincingness_pairs"]
    design = _design(rated["text"], lexicon)
    gaps = _design(pairs["better"], lexicon) - _design(pairs["worse"], lexicon)
    model = Ridge(_CONVINCINGNESS_PENALTY).fit(
        sparse.vstack([design, gaps, -gaps]),
        np.concatenate([_standard(rated), np.repeat([1, -1], len(pairs))]),
        sample_weight=np.repeat([1, _PAIR_WEIGHT], [len(rated), 2 * len(pairs)]),
    )
    return _standardised_weights(model, design)


def _fit_aspects(table: pd.DataFrame, lexicon: Lexicon) -> list[Floats]:
    design, tags = _design(table["text"], lexicon), table["tags"]
    critical = has_tag(tags, "-NEG")

    def fit(targets: Mask, weights: Floats | None = None) -> Floats:
        model = LogisticRegression(C=_ASPECT_C, solver="newton-cg").fit(design, targets, weights)
        return np.append(model.coef_, model.intercept_)

    # Praise and neutral remarks show what a topic's words are too, which helps the rare types.
    weights = np.where(critical, 1, _UNCRITICAL_WEIGHT)
    topics = [fit(has_tag(tags, _TAGS[kind]), weights) for kind in Weakness]
    return [fit(critical), fit(has_tag(tags, "-POS")), *topics]


_CURE = "docs/models.md lists the files of the labels folder, and their columns."


def read_labels(folder: Path, columns: Mapping[str, Sequence[str]], split: str) -> Labels:
    """Read one split of each of the named tables."""
    return {
        name: _read_table(folder / f"{name}.csv.gz", wanted, split)
        for name, wanted in columns.items()
    }


def _read_table(path: Path, columns: Sequence[str], split: str) -> pd.DataFrame:
    types = {column: float if column == "score" else str for column in (*columns, "split")}
    try:
        table = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(path, f"can't be read: {cause}", _CURE) from error
    table = table[table["split"] == split]
    if table.empty:
        raise InputError(path, f"no row has the split {split}", _CURE)
    return table
