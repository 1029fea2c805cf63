"""Runs the studies, and corrects their tests for how many there are."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from statsmodels.stats.multitest import multipletests

from ...core.progress_callback import Progress, silent
from ...core.report import Report
from ...core.venue import Venue
from . import bias, outcomes, overview, peer_influence, responses, reviewers, reviews, score_changes
from .estimation import count
from .frames import CycleFrames, measure_texts, rating_label
from .results import (
    Analysis,
    CaseCount,
    Cell,
    Estimate,
    Groups,
    MissingDataError,
    Study,
    StudyResult,
)


@dataclass(frozen=True, slots=True)
class _Plan:
    """A study to run, with its key in `analysis.json` and its title on the page."""

    key: str
    title: str
    run: Callable[[CycleFrames], StudyResult]
    per_scale: bool = False
    """Whether it runs once for each scale, because it compares different submissions' ratings."""


_PLANS = (
    _Plan("funnel", "From submission to acceptance", overview.study_funnel),
    _Plan("tracks", "Bias in outcomes: tracks and subject areas", bias.study_tracks),
    _Plan("groups", "Bias in outcomes: groups of submissions", bias.study_groups),
    _Plan("area_chairs", "Bias in outcomes: area chairs", bias.study_area_chairs),
    _Plan("decisions", "Decisions and ratings", outcomes.study_decisions, True),
    _Plan("tiers", "Orals, spotlights and posters", outcomes.study_tiers, True),
    _Plan("score_changes", "Rises, falls and kept ratings", score_changes.study_moves),
    _Plan("conformity", "Movement towards the other reviewers", peer_influence.study_conformity),
    _Plan("influence", "Was it the co-reviewers, or the rebuttal?", peer_influence.study_influence),
    _Plan("crossings", "Crossing the acceptance line", outcomes.study_crossings, True),
    _Plan("biases", "Whom reviewers follow", peer_influence.study_biases),
    _Plan("before_after", "Ratings before and after", score_changes.study_change_matrix, True),
    _Plan(
        "other_changes", "Changes in aspect scores and confidence", score_changes.study_other_scores
    ),
    _Plan("drivers", "What goes with a change", score_changes.study_drivers, True),
    _Plan("responses", "Author responses by outcome", responses.study_responses),
    _Plan("response_phrases", "Phrases of successful responses", responses.study_response_phrases),
    _Plan("agreement", "Agreement, and the luck of the draw", reviewers.study_agreement, True),
    _Plan("calibration", "Harsh and kind reviewers", reviewers.study_leniency, True),
    _Plan(
        "correlations", "Ratings, aspect scores and confidence", reviews.study_correlations, True
    ),
    _Plan("punctuality", "Reviews on time", overview.study_punctuality),
    _Plan("timing", "Early and late reviews", reviewers.study_timing, True),
    _Plan("criticism", "Strengths, weaknesses and questions", reviews.study_criticism),
    _Plan("mismatch", "Ratings at odds with their text", reviews.study_mismatch, True),
    _Plan("audit", "What the audit found", overview.study_audit),
    _Plan("abstract_phrases", "Phrases of accepted abstracts", responses.study_abstract_phrases),
    _Plan("pool", "The reviewer pool", reviewers.study_pool),
)


def analyze(
    venue: Venue,
    reports: Iterable[Report] = (),
    *,
    pool: Sequence[Mapping[str, str]] = (),
    groups: Groups | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Run every study. Without `reports`, those that need the text models say so."""
    texts = measure_texts(reports)
    parts = [CycleFrames(part, texts, pool, groups or {}) for part in venue.by_scale()]
    whole = parts[0] if len(parts) == 1 else CycleFrames(venue, texts, pool, groups or {})
    advance = progress("Running the studies", len(_PLANS))
    studies: list[Study] = []
    for plan in _PLANS:
        studies += _by_scale(plan, parts) if plan.per_scale and parts[1:] else [_run(plan, whole)]
        advance(1)
    corrected = _holm(studies)
    moves = whole.reviews["change"]
    return Analysis(
        venue=venue.name,
        submissions=CaseCount.of(paper.id for paper in venue.papers),
        reviews=count(whole.reviews),
        tests=len(corrected),
        notes=list(_notes(whole.venue, len(parts))),
        studies=[_with_tests(study, corrected) for study in studies],
        # Without a snapshot, only reviews that nobody edited are known, and none of those moved.
        lacks_earlier_scores=bool(moves.isna().any() and not moves.abs().gt(0).any()),
    )


def _run(plan: _Plan, cycle: CycleFrames) -> Study:
    try:
        return Study(plan.key, plan.title, plan.run(cycle))
    except MissingDataError as lack:
        return Study(plan.key, plan.title, lacks=str(lack))


def _by_scale(plan: _Plan, parts: list[CycleFrames]) -> Iterator[Study]:
    for number, part in enumerate(parts, start=1):
        suffix = f"_scale{number}" if number > 1 else ""
        yield replace(_run(plan, part), suffix=suffix, scope=f"tracks rated {part.venue.scale}")


def _holm(studies: list[Study]) -> dict[Cell, Cell]:
    """Map each test to a copy with Holm's p-value. A test that is shown twice counts once."""
    results = (s.result for s in studies if s.result and not s.result.is_corrected)
    cells = (cell for result in results for cell in result.cells())
    tests = list(dict.fromkeys(c for c in cells if isinstance(c, Estimate) and c.p is not None))
    if not tests:
        return {}
    corrected = multipletests([test.p for test in tests], method="holm")[1]
    return {test: replace(test, p=float(p)) for test, p in zip(tests, corrected, strict=True)}


def _with_tests(study: Study, corrected: dict[Cell, Cell]) -> Study:
    if study.result is None:
        return study
    return replace(study, result=study.result.with_cells(lambda cell: corrected.get(cell, cell)))


def _notes(venue: Venue, scales: int) -> Iterator[str]:
    """Yield what a reader must know of the scales and the phase to understand the figures."""
    source = ", inferred from the ratings given" if venue.scale.provisional else ""
    if venue.scale.worded:
        words = ", ".join(rating_label(value, venue.scale) for value in venue.scale.values)
        yield f"Ratings were given in words, and count as these points: {words}."
    else:
        yield f"The rating scale is {venue.scale}{source}."
    if not all(paper.scale.higher_is_better for paper in venue.papers):
        yield (
            "Of a rating, “higher” and “raised” always mean more favourable, whichever way its "
            "scale runs. Aspect scores are taken as they were given."
        )
    if scales > 1:
        yield (
            "Some tracks have another scale. Studies that compare ratings are run for each scale; "
            "the others stretch all ratings to the span of the main one."
        )
    if all(map(venue.is_rebuttal_open_for, venue.papers)) and venue.rebuttal_open:
        yield "The rebuttal seems to be still open, so ratings may yet change."
