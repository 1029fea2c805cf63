"""The paper's case study and error analysis, and whether the highlights can be believed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.predictions_readings import TextPrediction
from ..habnet.predictor import TextPredictor
from ..metrics_figures import MetricTable, Row, by_paper
from ..text.sentences_parts import FormText
from ..training.corpus import TrainingPaper
from .habnet import Column, forms_of, in_papers, ratings_of

_WORDS_SHOWN = 15
_WORD_SMOOTHING = 20
_FAR = 0.2
_REMOVED = 3
_FEWEST_SENTENCES = 8
_MOST_REVIEWS = 600


def attended_words(
    name: str, papers: Sequence[TrainingPaper], predictions: Sequence[TextPrediction]
) -> MetricTable:
    counts: dict[bool | None, Counter[str]] = {True: Counter(), False: Counter(), None: Counter()}
    for paper, panel in zip(papers, in_papers(predictions, papers), strict=True):
        for example, prediction in zip(paper.reviews, panel, strict=True):
            text = example.prose.text
            counts[paper.accepted].update({text[a:b].lower() for a, b in prediction.word_spans})
    rows: dict[str, Row] = {}
    for label, own, other in (
        ("Accepted", counts[True], counts[False]),
        ("Rejected", counts[False], counts[True]),
    ):
        balance = own.total() / max(other.total(), 1)
        lift = {
            word: (count + _WORD_SMOOTHING) / (other[word] * balance + _WORD_SMOOTHING)
            for word, count in own.items()
        }
        rows[label] = {"Words": ", ".join(sorted(lift, key=lambda w: (-lift[w], w))[:_WORDS_SHOWN])}
    return MetricTable(f"{name}: the words attended to most, compared with the other outcome", rows)


def errors(
    name: str, papers: Sequence[TrainingPaper], expected: Column, acceptance: Column
) -> MetricTable:
    scale = papers[0].scale
    gaps = (expected - ratings_of(papers)) * scale.direction / scale.span
    outcomes = Counter(
        (paper.accepted, bool(probability > 0.5))
        for paper, probability in zip(papers, acceptance, strict=True)
    )
    counts = {
        "Accepted papers read as rejected": outcomes[True, False],
        "Rejected papers read as accepted": outcomes[False, True],
        f"Reviews read over {_FAR:.0%} of the scale too harshly": int((gaps < -_FAR).sum()),
        f"Reviews read over {_FAR:.0%} of the scale too kindly": int((gaps > _FAR).sum()),
    }
    return MetricTable(f"{name}: errors by direction", {k: {"Count": n} for k, n in counts.items()})


def faithfulness(
    name: str,
    reader: TextPredictor,
    papers: Sequence[TrainingPaper],
    predictions: Sequence[TextPrediction],
) -> MetricTable:
    """Removes sentences and reads again. Changes are in standard deviations of the ratings."""
    random = np.random.default_rng(0)
    owners = [(paper.venue, paper.id) for paper in papers for _ in paper.reviews]
    long = [i for i, r in enumerate(predictions) if len(r.sentence_spans) >= _FEWEST_SENTENCES]
    chosen, texts = random.permutation(long)[:_MOST_REVIEWS].tolist(), forms_of(papers)
    rankings = {
        "Most favourable": [-predictions[i].sentence_push for i in chosen],
        "Least favourable": [predictions[i].sentence_push for i in chosen],
        "Most attended": [-predictions[i].sentence_attention for i in chosen],
        "Random": [random.random(len(predictions[i].sentence_spans)) for i in chosen],
    }
    groups = [owners[i] for i in chosen]
    rows: dict[str, Row] = {}
    for label, ranks in rankings.items():
        shortened = [
            _without(texts[i], predictions[i], np.argsort(rank)[:_REMOVED].tolist())
            for i, rank in zip(chosen, ranks, strict=True)
        ]
        changes = np.subtract(
            [r.score for r in reader.read(shortened)], [predictions[i].score for i in chosen]
        )
        rows[label] = {
            "Mean change": by_paper(groups, np.mean, changes),
            "Mean size of change": by_paper(groups, np.mean, np.abs(changes)),
            "Share that fell": by_paper(groups, np.mean, changes < 0),
        }
    return MetricTable(
        f"{name}: the score with {_REMOVED} sentences removed ({len(chosen)} reviews)", rows
    )


def _without(form: FormText, prediction: TextPrediction, removed: Sequence[int]) -> FormText:
    """Line breaks take the sentences' place, so that each field begins where it did."""
    text = form.text
    for start, end in prediction.sentence_spans[list(removed)].tolist():
        text = text[:start] + "\n" * (end - start) + text[end:]
    return FormText(text, form.fields)
