"""What the models make of submissions without knowing the rest of their venue. It is all cached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core.briefs import Brief
from ..core.codec import digest, encode
from ..core.readings import TextReading
from ..core.rebuttals import Coverage, Critique, ResponseReading
from ..core.records import Review
from ..core.remarks import Remark
from ..core.revision import code_revision
from ..core.store.cache import ReadingCache
from ..core.venue import Dossier, Thread
from ..model.audit.wording.checks import find_remarks
from ..model.brief.selection import write_brief
from ..model.models import Models
from ..model.rebuttal.answers.outline import outline
from ..model.text.parts import FormText


@dataclass(slots=True)
class Readings:
    """By review id or submission id. What has no text is left out."""

    current: dict[str, TextReading] = field(default_factory=dict)
    earlier: dict[str, TextReading] = field(default_factory=dict)
    """Of the state that a forecast may read."""
    paper_scores: dict[str, float] = field(default_factory=dict)

    def add(self, other: "Readings") -> None:
        self.current |= other.current
        self.earlier |= other.earlier
        self.paper_scores |= other.paper_scores

    def for_baseline(self) -> "Readings":
        """Without the highlights. A baseline needs none, and they would take much of its memory."""
        both = (*self.current.values(), *self.earlier.values())
        # Most reviews are unedited, and have one reading for both states.
        bare = {reading: reading.without_highlights() for reading in dict.fromkeys(both)}
        return Readings(
            {key: bare[reading] for key, reading in self.current.items()},
            {key: bare[reading] for key, reading in self.earlier.items()},
            self.paper_scores,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Perusal:
    """Of one submission. It points into the texts and holds none of them. Parts go by review id."""

    critiques: dict[str, Critique]
    coverage: dict[str, Coverage]
    remarks: dict[str, tuple[Remark, ...]]
    brief: Brief


def read_reviews(
    dossiers: Sequence[Dossier],
    models: Models,
    cache: ReadingCache,
    paper_scores: Mapping[str, float] | None = None,
) -> Readings:
    """Like the functions below, it takes dossiers that `as_read` has cut to size."""

    def read(reviews: Mapping[str, Review | None]) -> dict[str, TextReading]:
        texts = {key: FormText.of(r) for key, r in reviews.items() if r and r.sections}
        if not texts:
            return {}
        return cache.read(texts, TextReading, models.text.version, models.text.read)

    threads = [thread for dossier in dossiers for thread in dossier.threads]
    current = read({thread.id: thread.review for thread in threads})
    earlier = {t.id: current[t.id] for t in threads if t.id in current and _is_unedited(t)}
    earlier |= read({t.id: t.forecast_basis for t in threads if t.id not in earlier})
    if paper_scores is not None:
        return Readings(current, earlier, dict(paper_scores))
    panels = {
        dossier.id: panel
        for dossier in dossiers
        if (panel := [current[thread.id] for thread in dossier.threads if thread.id in current])
    }
    scores = models.text.paper_scores(list(panels.values())).tolist() if panels else []
    return Readings(current, earlier, dict(zip(panels, scores, strict=True)))


def _is_unedited(thread: Thread) -> bool:
    basis = thread.forecast_basis
    return basis is not None and basis.sections == thread.review.sections


def read_responses(
    dossiers: Sequence[Dossier], models: Models, cache: ReadingCache
) -> dict[str, ResponseReading]:
    threads, model = (t for dossier in dossiers for t in dossier.threads), models.rebuttal
    texts = {comment.id: comment.text for thread in threads for comment in thread.responses}
    return cache.read(texts, ResponseReading, model.version, model.read_responses)


def peruse(
    dossiers: Sequence[Dossier],
    responses: Mapping[str, ResponseReading],
    models: Models,
    cache: ReadingCache,
) -> dict[str, Perusal]:
    """By submission id."""
    by_id = {dossier.id: dossier for dossier in dossiers}
    return cache.latest(
        stamps_of(dossiers),
        Perusal,
        models.rebuttal.version,
        lambda ids: _peruse([by_id[id] for id in ids], responses, models, cache),
    )


def stamps_of(dossiers: Sequence[Dossier]) -> dict[str, str]:
    """By submission id. A stamp changes with anything in its dossier, and with the code."""
    return {dossier.id: code_revision() + digest(encode(dossier)) for dossier in dossiers}


def _peruse(
    dossiers: Sequence[Dossier],
    responses: Mapping[str, ResponseReading],
    models: Models,
    cache: ReadingCache,
) -> list[Perusal]:
    model, threads = models.rebuttal, [t for dossier in dossiers for t in dossier.threads]
    texts = {thread.id: thread.review.text for thread in threads if thread.review.sections}
    critiques = cache.read(texts, Critique, model.version, model.read_reviews)
    outlines = {thread.id: outline(thread) for thread in threads}
    coverage = model.cover(threads, critiques, responses, outlines)
    return [
        Perusal(
            critiques={t.id: critiques[t.id] for t in dossier.threads if t.id in critiques},
            coverage={t.id: coverage[t.id] for t in dossier.threads if t.id in coverage},
            remarks={thread.id: find_remarks(dossier, thread) for thread in dossier.threads},
            brief=write_brief(dossier, outlines, critiques, coverage, model.scorers.lexicon),
        )
        for dossier in dossiers
    ]
