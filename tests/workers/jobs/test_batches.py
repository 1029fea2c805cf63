"""Jobs read a venue a few submissions at a time, and find what they would with all of its texts."""

import json
from dataclasses import replace

import pytest
from support.openreview import VENUE
from support.service import cli

from chairside.analytics.pages.analysis import as_json
from chairside.analytics.studies.suite import analyze
from chairside.core.assembly import join
from chairside.core.codec import encode
from chairside.core.db import venues
from chairside.core.db.cache import PredictionCache
from chairside.core.db.jobs import JobKind, mark
from chairside.core.records import VenueFacts
from chairside.plugin.ingest.direction_check import check_direction, check_stored_direction
from chairside.plugin.service.stored_analyses import ANALYSIS
from chairside.plugin.service.venue_state import FIT_INPUTS
from chairside.workers.demo.simulation import write_simulated_venue
from chairside.workers.jobs.figures import STORED_FIT
from chairside.workers.pipeline import fit_venue_stats, read_papers


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(venues, "_SUBMISSIONS_AT_ONCE", 7)
    return write_simulated_venue(tmp_path, 60)


@pytest.fixture
def imported(service, files):
    cli("import", files[0], "--before", files[1], "--venue", VENUE)
    return service


def test_batches_join_to_the_whole_venue_even_where_its_scales_are_inferred(imported):
    with imported.store.writing() as connection:
        venues.save_venue(connection, VENUE, VenueFacts(name=VENUE))
    assert join(venues.load_in_batches(imported.store, VENUE)) == imported.venue()
    for ids in ([], ["sim00003", "sim00004", "unknown"]):
        part = imported.read(venues.load_stored_venue, VENUE, ids)
        assert join(venues.load_in_batches(imported.store, VENUE, ids)) == part


def test_the_fit_and_the_analysis_are_those_of_the_whole_texts(imported):
    imported.work(JobKind.REPORT, JobKind.FIT)
    with imported.store.writing() as connection:
        mark(connection, VENUE, JobKind.ANALYZE)
    imported.settle()

    venue = imported.venue()
    first_pass = read_papers(venue, imported.models, PredictionCache(imported.store, VENUE))
    expected = fit_venue_stats(
        replace(venue, now=imported.read(FIT_INPUTS.get, VENUE).at), first_pass
    )
    assert encode(imported.read(STORED_FIT.get, VENUE).venue_stats) == encode(expected)

    analysis = analyze(venue, imported.reports().values())
    assert as_json(imported.read(ANALYSIS.get, VENUE)) == as_json(analysis)
    assert next(s for s in analysis.studies if s.key == "response_phrases").result.figures["phrase"]


def test_no_text_is_kept_but_its_length_is(imported):
    venue = imported.venue()
    bare = venue.without_texts()
    written = (note.text for t in venue.threads() for note in (t.review, *t.responses))
    kept = encode(bare).decode()
    assert not any(json.dumps(text[:40])[1:-1] in kept for text in written)
    lengths = [[(t.review_words, t.response_words) for t in one.threads()] for one in (venue, bare)]
    assert lengths[0] == lengths[1]


def test_the_texts_alone_still_show_that_a_scale_runs_the_other_way(imported):
    def with_bare_reversed_ratings(venue):
        scale = replace(venue.scale, labels=(), worded=False, higher_is_better=False)
        papers = tuple(replace(paper, scale=scale, decision=None) for paper in venue.papers)
        return replace(venue, scale=scale, papers=papers, aspect_directions={})

    whole = with_bare_reversed_ratings(imported.venue())
    checked = check_stored_direction(imported.store, VENUE, whole.without_texts())
    assert checked.scale.turned
    assert checked == check_direction(whole)[0].without_texts()
    assert not check_direction(whole.without_texts())[0].scale.turned
