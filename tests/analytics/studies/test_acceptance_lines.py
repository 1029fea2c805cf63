"""The studies use the acceptance lines that the queue uses, and label what they draw truly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.simulated_scores import simulate, with_threads
from support.validity import cycle_of

from chairside.analytics.studies import outcomes, score_changes
from chairside.analytics.studies.frames import ranges
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.config import VenueConfig


def decided(venue, places):
    """Each track accepts as many of its best as it has places."""
    best = sorted(venue.papers, key=lambda paper: -paper.mean_rating)
    accepted = {
        paper.id
        for track, count in places.items()
        for paper in [d for d in best if d.submission.track == track][:count]
    }
    papers = (
        replace(d, decision=replace(d.decision, accepted=d.id in accepted)) for d in venue.papers
    )
    return replace(venue, papers=tuple(papers))


def test_tracks_with_their_own_places_are_measured_against_their_own_lines():
    places = {"Track 0": 80, "Track 1": 12}
    venue = decided(simulate(papers=200, tracks=2).venue, places)
    venue = replace(venue, config=VenueConfig(places=places))
    lines = {track: FlagThresholds.of(venue).in_track(track).decided_line for track in places}

    result = outcomes.study_decisions(cycle_of(venue))

    assert result.listings[0].rows == []
    assert result.figures["follow_scores"].hits > 185
    shown = {track: line.value for track, line, _ in result.tables[1].rows}
    assert shown == {track: line.mean for track, line in lines.items()}
    rose_past = [
        lines[d.submission.track].is_reached_by(d.mean_rating)
        > lines[d.submission.track].is_reached_by(np.mean([t.rating_before for t in d.threads]))
        for d in venue.papers
    ]
    assert outcomes.study_crossings(cycle_of(venue)).figures["up"] == sum(rose_past)


def test_borderline_is_where_the_decisions_turn():
    venue = decided(simulate(papers=200).venue, {"Track 0": 160})
    line = FlagThresholds.of(venue).decided_line
    earlier = [np.mean([t.rating_before for t in d.threads]) for d in venue.papers]
    expected = [paper for paper, mean in enumerate(earlier) if line.is_borderline(mean)]
    assert score_changes._borderline_papers(cycle_of(venue)) == expected != []


@pytest.mark.slow
@pytest.mark.parametrize("identities", [True, False])
def test_nothing_would_have_crossed_where_every_change_follows_the_peers(identities):
    venue = simulate(papers=800, leniency=1, identities=identities).venue
    peers = {
        thread.id: np.mean([t.rating_before for t in paper.threads if t is not thread])
        for paper in venue.papers
        for thread in paper.threads
    }
    rng = np.random.default_rng(0)

    def following(thread):
        rises = peers[thread.id] > thread.rating_before and rng.random() < 0.6
        return replace(thread, review=replace(thread.review, rating=thread.rating_before + rises))

    figures = outcomes.study_crossings(cycle_of(with_threads(venue, following))).figures

    assert figures["up"] > 40
    assert figures["up_without_peers"].low == 0
    assert figures["up_without_peers"].value <= figures["up"] / 10


def test_an_outer_range_is_open_where_values_lie_beyond_it():
    bands = ranges(pd.Series([-2.4, -0.9, 0.1, 0.95]), -1, 1, 10)
    assert list(bands) == ["Under −0.8", "Under −0.8", "0 to 0.2", "0.8 to 1"]
    assert ranges(pd.Series([0.1, 3.0]), -1, 1, 10)[1] == "At least 0.8"


def test_the_outer_means_of_the_decisions_say_what_they_hold():
    rows = outcomes.study_decisions(cycle_of(simulate(papers=600).venue)).tables[0].rows
    assert rows[0][0].startswith("At most ") and rows[-1][0].startswith("At least ")
    assert sum(row[1] + row[2] for row in rows) == 600
