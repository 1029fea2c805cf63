"""What the models make of submissions without knowing the rest of their venue. It is all cached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core.audit_remarks import AuditFinding
from ..core.briefs import Brief
from ..core.codec import digest, encode
from ..core.codec_revision import code_revision
from ..core.db.cache import PredictionCache
from ..core.predictions import Coverage, Critique, ResponseScores
from ..core.predictions_readings import TextPrediction
from ..core.records import Review
from ..core.venue import Paper, Thread
from ..model.audit.wording_checks import check_wording
from ..model.brief.selection import write_brief
from ..model.models import Models
from ..model.rebuttal.answers.outline import outline
from ..model.text.sentences_parts import FormText


@dataclass(slots=True)
class TextPredictions:
    """By review id or submission id. What has no text is left out."""

    current: dict[str, TextPrediction] = field(default_factory=dict)
    earlier: dict[str, TextPrediction] = field(default_factory=dict)
    """Of the state that a forecast may read."""
    paper_scores: dict[str, float] = field(default_factory=dict)

    def add(self, other: "TextPredictions") -> None:
        self.current |= other.current
        self.earlier |= other.earlier
        self.paper_scores |= other.paper_scores

    def for_venue_stats(self) -> "TextPredictions":
        """Without the highlights.

        The venue stats need none, and they would take much of its memory.
        """
        both = (*self.current.values(), *self.earlier.values())
        # Most reviews are unedited, and have one prediction for both states.
        bare = {prediction: prediction.without_highlights() for prediction in dict.fromkeys(both)}
        return TextPredictions(
            {key: bare[prediction] for key, prediction in self.current.items()},
            {key: bare[prediction] for key, prediction in self.earlier.items()},
            self.paper_scores,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperFeatures:
    """Of one submission. It points into the texts and holds none of them. Parts go by review id."""

    critiques: dict[str, Critique]
    coverage: dict[str, Coverage]
    audit_findings: dict[str, tuple[AuditFinding, ...]]
    brief: Brief


def read_reviews(
    papers: Sequence[Paper],
    models: Models,
    cache: PredictionCache,
    paper_scores: Mapping[str, float] | None = None,
) -> TextPredictions:
    """Like the functions below, it takes papers that `as_read` has cut to size."""

    def read(reviews: Mapping[str, Review | None]) -> dict[str, TextPrediction]:
        texts = {key: FormText.of(r) for key, r in reviews.items() if r and r.sections}
        if not texts:
            return {}
        return cache.read(texts, TextPrediction, models.text.version, models.text.read)

    threads = [thread for paper in papers for thread in paper.threads]
    current = read({thread.id: thread.review for thread in threads})
    earlier = {t.id: current[t.id] for t in threads if t.id in current and _is_unedited(t)}
    earlier |= read({t.id: t.forecast_basis for t in threads if t.id not in earlier})
    if paper_scores is not None:
        return TextPredictions(current, earlier, dict(paper_scores))
    panels = {
        paper.id: panel
        for paper in papers
        if (panel := [current[thread.id] for thread in paper.threads if thread.id in current])
    }
    scores = models.text.paper_scores(list(panels.values())).tolist() if panels else []
    return TextPredictions(current, earlier, dict(zip(panels, scores, strict=True)))


def _is_unedited(thread: Thread) -> bool:
    basis = thread.forecast_basis
    return basis is not None and basis.sections == thread.review.sections


def read_responses(
    papers: Sequence[Paper], models: Models, cache: PredictionCache
) -> dict[str, ResponseScores]:
    threads, model = (t for paper in papers for t in paper.threads), models.rebuttal
    texts = {comment.id: comment.text for thread in threads for comment in thread.responses}
    return cache.read(texts, ResponseScores, model.version, model.read_responses)


def extract_features(
    papers: Sequence[Paper],
    responses: Mapping[str, ResponseScores],
    models: Models,
    cache: PredictionCache,
) -> dict[str, PaperFeatures]:
    """By submission id."""
    by_id = {paper.id: paper for paper in papers}
    return cache.latest(
        cache_keys_of(papers),
        PaperFeatures,
        models.rebuttal.version,
        lambda ids: _extract_features([by_id[id] for id in ids], responses, models, cache),
    )


def cache_keys_of(papers: Sequence[Paper]) -> dict[str, str]:
    """By submission id. A cache key changes with anything in its paper, and with the code."""
    return {paper.id: code_revision() + digest(encode(paper)) for paper in papers}


def _extract_features(
    papers: Sequence[Paper],
    responses: Mapping[str, ResponseScores],
    models: Models,
    cache: PredictionCache,
) -> list[PaperFeatures]:
    model, threads = models.rebuttal, [t for paper in papers for t in paper.threads]
    texts = {thread.id: thread.review.text for thread in threads if thread.review.sections}
    critiques = cache.read(texts, Critique, model.version, model.read_reviews)
    outlines = {thread.id: outline(thread) for thread in threads}
    coverage = model.cover(threads, critiques, responses, outlines)
    return [
        PaperFeatures(
            critiques={t.id: critiques[t.id] for t in paper.threads if t.id in critiques},
            coverage={t.id: coverage[t.id] for t in paper.threads if t.id in coverage},
            audit_findings={thread.id: check_wording(paper, thread) for thread in paper.threads},
            brief=write_brief(paper, outlines, critiques, coverage, model.scorers.lexicon),
        )
        for paper in papers
    ]
