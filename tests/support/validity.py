"""Repeated simulations that check the studies' promises. The tests run few, the benchmark many."""

from collections import defaultdict

from chairside.analytics.studies import (
    outcomes,
    peer_influence,
    responses,
    reviewers,
    reviews,
    score_changes,
)
from chairside.analytics.studies.frames import CycleFrames, measure_texts
from chairside.analytics.studies.results import Estimate

from .simulated_scores import simulate
from .simulated_texts import reports_of, with_texts

_TESTING_STUDIES = {
    "conformity and biases": peer_influence.study_biases,
    "drivers": score_changes.study_drivers,
    "influence": peer_influence.study_influence,
    "mismatch": reviews.study_mismatch,
    "phrases of abstracts": responses.study_abstract_phrases,
    "phrases of responses": responses.study_response_phrases,
    "responses": responses.study_responses,
    "timing": reviewers.study_timing,
    "tracks": outcomes.study_tracks,
}


def cycle_of(venue, reports=()):
    return CycleFrames(venue, measure_texts(reports))


def effects(runs, **world):
    """The plain and the instrumented estimate of each run."""
    for seed in range(runs):
        cycle = cycle_of(simulate(seed, **world).venue)
        yield (
            peer_influence.peer_effect(cycle.with_peers()),
            peer_influence.causal_effect(cycle)[0],
        )


def null_p_values(runs, **world):
    """By study and test, the uncorrected p-values of venues in which no effect is planted."""
    found = defaultdict(list)
    for seed in range(runs):
        venue = with_texts(simulate(seed, tracks=4, **world).venue, seed)
        cycle = cycle_of(venue, reports_of(venue, seed))
        for study, run in _TESTING_STUDIES.items():
            for name, test in _tests(run(cycle)):
                found[study, name].append(test.p)
    return found


def _tests(result):
    in_tables = {
        cell: f"{table.name}: {row[0] if 'phrases' not in table.name else 'leader'}, {column}"
        for table in result.tables
        for row in table.rows
        for column, cell in zip(table.columns, row, strict=True)
    }
    names = {cell: name for name, cell in result.figures.items()} | in_tables
    # The own score does matter in any venue, as nobody rises from the top of the scale.
    return [
        (name, cell)
        for cell, name in names.items()
        if isinstance(cell, Estimate) and cell.p is not None and "Own score, For" not in name
    ]
