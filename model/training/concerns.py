"""Trains the model of concerns, each part on the output of those before it.

It needs the training papers of ICLR 2017-20, 2024 and 2026 and of NeurIPS 2024, since the
model-labelled files `concern_*.csv` name sentences of theirs.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.predictions import ReviewPart
from ...core.venue import Paper
from ..concerns.forum import ForumText
from ..concerns.weights import ConcernModel, Scorer
from ..text.sentences import FormText
from .concern_examples import (
    LabelledExchange,
    as_plain_prose,
    cuts_by_forms,
    cuts_by_people,
    has_reasons,
    pair_examples,
    read_exchanges,
    read_faults,
    read_model_labels,
    reason_examples,
    stance_examples,
    statement_examples,
    topic_examples,
)
from .concern_fitting import (
    aligned_by_authors,
    aligned_by_people,
    fault_examples,
    fit_alignment,
    fit_scorer,
    related_passages,
    role_examples,
    start_lexicon,
    tune_vectors,
)
from .corpus import PastVenue, stable_random

_UNTRAINED = Scorer(*np.zeros((3, 1, 1), np.float32))
_LABEL_FILES = "statements", "pairs", "stances"


def train_concern_model(venues: Sequence[PastVenue], labels: Path) -> ConcernModel:
    """Train on the venues' training papers, and on the folder of labels that people gave."""
    papers = [paper for past in venues for paper in past.part("train").papers if paper.threads]
    papers.sort(key=lambda paper: stable_random(f"concerns {paper.id}"))
    # A later part must see the earlier ones' mistakes, so it never learns from the same papers.
    labelled = {id for name in _LABEL_FILES for id in read_model_labels(name)}
    forms = [paper for paper in papers if _has_form(paper)]
    discussed = [paper for paper in forms if any(t.direct_responses for t in paper.threads)]
    discussed.sort(key=lambda paper: paper.id not in labelled)
    later, earlier = discussed[: len(discussed) // 4], discussed[len(discussed) // 4 :]
    taken = labelled | {paper.id for paper in discussed}
    undiscussed = [paper for paper in forms if paper.id not in taken and not has_reasons(paper)]
    exchanges = read_exchanges(labels, "train") + read_exchanges(labels, "dev")
    exchanges += map(as_plain_prose, exchanges[::2])

    model = _train_words(papers[:3000], earlier, undiscussed, labels)
    model = _train_points(model, papers, later[:260], exchanges)
    model = _train_ranking(model, papers, undiscussed[:2000])
    return _train_answers(model, papers, later, exchanges)


def _train_words(
    sample: Sequence[Paper], discussed: Sequence[Paper], others: Sequence[Paper], labels: Path
) -> ConcernModel:
    """Train the word vectors, and the scorer of what role a sentence plays."""
    lexicon = start_lexicon(sample)
    passages = []
    roles = [fault_examples(*sentence, lexicon) for sentence in read_faults(labels)] * 2
    for paper in (*discussed, *others):
        forum = ForumText(paper, lexicon)
        passages.append(related_passages(forum))
        if len(passages) <= len(discussed) + 1200:
            roles.append(role_examples(forum))
    return ConcernModel(
        tune_vectors(lexicon, passages),
        fit_scorer(roles, steps=1500, units=4, buckets=2**17, wording_decay=5e-7),
        *[_UNTRAINED] * 8,
    )


def _train_points(
    model: ConcernModel,
    papers: Sequence[Paper],
    forms: Sequence[Paper],
    exchanges: Sequence[LabelledExchange],
) -> ConcernModel:
    """Train the scorers that cut a review into points and choose each point's headline."""
    cuts = [cuts_by_people(exchange, model) for exchange in exchanges]
    for number, paper in enumerate(forms):
        cuts += cuts_by_forms(paper, model, as_prose=number % 3 == 0)
    statements = [
        examples
        for forum, rows in _labelled("statements", papers, model)
        for examples in statement_examples(forum, rows, model)
    ]
    return replace(
        model,
        cuts=fit_scorer(cuts, steps=700, decay=1e-3, wording_decay=1e-4),
        statements=fit_scorer(statements, steps=300, decay=0.01, wording_decay=1e-4, dropout=0.3),
    )


def _train_ranking(
    model: ConcernModel, papers: Sequence[Paper], forms: Sequence[Paper]
) -> ConcernModel:
    """Train the scorers that weigh points and group those of different reviewers."""
    # The meta-reviews of the papers that were rated lowest give the most reasons against.
    explained = sorted(filter(has_reasons, papers), key=_standing)[:2600]
    reasons = [examples for paper in explained for examples in reason_examples(paper, model)]
    topics = [topic_examples(ForumText.read(paper, model)) for paper in forms]
    model = replace(
        model,
        reasons=fit_scorer(reasons, steps=1000, wording_decay=3e-5),
        topics=fit_scorer(topics, steps=600, units=48, dropout=0.2),
    )
    pairs = [
        examples
        for forum, rows in _labelled("pairs", papers, model)
        for examples in pair_examples(forum, rows, model)
    ]
    return replace(model, same=fit_scorer(pairs, steps=150, units=8, decay=0.03, dropout=0.1))


def _train_answers(
    model: ConcernModel,
    papers: Sequence[Paper],
    discussed: Sequence[Paper],
    exchanges: Sequence[LabelledExchange],
) -> ConcernModel:
    """Train the scorers that find each point's answer and the reviewer's reaction to it."""
    alignments = [one for exchange in exchanges for one in aligned_by_people(exchange, model)] * 2
    alignments += [one for paper in discussed for one in aligned_by_authors(paper, model)]
    fits, moves = fit_alignment(alignments, epochs=10)
    examples = [
        examples
        for forum, rows in _labelled("stances", papers, model)
        for examples in stance_examples(forum, rows)
    ]
    stances = fit_scorer(examples, steps=200, units=16, decay=0.01, wording_decay=2e-4, dropout=0.2)
    return replace(model, fits=fits, moves=moves, stances=stances)


def _labelled(
    name: str, papers: Sequence[Paper], model: ConcernModel
) -> Iterator[tuple[ForumText, Sequence[Mapping[str, str]]]]:
    rows = read_model_labels(name)
    return ((ForumText.read(paper, model), rows[paper.id]) for paper in papers if paper.id in rows)


def _has_form(paper: Paper) -> bool:
    fields = FormText.of(paper.threads[0].review).fields
    return any(part is ReviewPart.WEAKNESSES for _, part in fields)


def _standing(paper: Paper) -> tuple[bool, float]:
    return bool(paper.accepted), paper.scale.to_unit(paper.mean_rating or 0)
