"""Repeated simulations that check the studies' promises. The tests run few, the benchmark many."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import expit

from chairside.analytics.studies import (
    bias,
    peer_influence,
    responses,
    reviewers,
    reviews,
    score_changes,
)
from chairside.analytics.studies.frames import CycleFrames, measure_texts
from chairside.analytics.studies.results import Estimate
from chairside.core.assembly import with_chair_roles
from chairside.core.records import Decision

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
}


def cycle_of(venue, reports=(), groups=None):
    return CycleFrames(venue, measure_texts(reports), groups=groups or {})


def with_simulated_decisions(venue, seed, penalty=0.0, chairs_spread=0.0, load=15):
    """The venue's ratings with new decisions, its groups, and the true gaps.

    A third of the papers, drawn at random, are judged as if rated `penalty` standard deviations
    lower. Another group merely has lower ratings. Each area chair has a leniency of their own.
    """
    rng = np.random.default_rng(seed)
    papers = [paper for paper in venue.papers if paper.ratings and paper.is_active]
    means = np.array([paper.mean_rating for paper in papers])
    merit = (means - np.quantile(means, 0.7)) / means.std()
    is_penalised = rng.random(len(papers)) < 1 / 3
    is_weak = rng.random(len(papers)) < expit(-1.5 - 1.5 * merit)
    chairs = rng.permutation(len(papers)) // load
    leniency = rng.normal(0, chairs_spread, chairs.max() + 1)[chairs]
    fair = expit(5 * (merit + leniency))
    chance = expit(5 * (merit + leniency - penalty * is_penalised))
    decided = tuple(
        replace(
            paper,
            submission=with_chair_roles(paper.submission, [f"chair{chair}"], []),
            decision=Decision(
                id=paper.id, submission_id=paper.id, label="", accepted=bool(accepted)
            ),
        )
        for paper, chair, accepted in zip(
            papers, chairs, rng.random(len(papers)) < chance, strict=True
        )
    )
    groups = {
        name: {
            paper.id: "yes" if is_in else "no" for paper, is_in in zip(papers, members, strict=True)
        }
        for name, members in (("penalised", is_penalised), ("weak", is_weak))
    }
    by_chair = expit(5 * (merit + np.unique(leniency)[:, None])).mean(axis=1)
    truth = {
        "penalised": (chance - fair)[is_penalised].mean(),
        "weak": 0.0,
        "chairs": by_chair.std(),
    }
    return replace(venue, papers=decided), groups, truth


def acceptance_gaps(venue, groups):
    """The gap of each column's group "yes"."""
    tables = bias.study_groups(cycle_of(venue, groups=groups)).tables
    return {t.by: row[-1] for t in tables if t.by for row in t.rows if row[0] == "yes"}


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
    # The own rating does matter in any venue, as nobody rises from the top of the scale.
    return [
        (name, cell)
        for cell, name in names.items()
        if isinstance(cell, Estimate) and cell.p is not None and "Own rating, For" not in name
    ]
