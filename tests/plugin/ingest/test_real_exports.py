"""The public venues and CMT samples, against the counts that come with them."""

import csv
from collections import Counter

import pytest
from support.exports import read, threads

# Submissions, reviews, accepted, the scale, and the ratings that went up, down and nowhere.
VENUES = {
    "iclr2017": (490, 1489, 198, "1 to 10", (0, 0, 0)),
    "iclr2017-workshop": (158, 248, 77, "1 to 10", (0, 0, 0)),
    "iclr2018": (911, 2748, 336, "1 to 10", (284, 43, 2234)),
    "iclr2018-workshop": (343, 706, 195, "1 to 10", (0, 0, 0)),
    "iclr2019": (1419, 4332, 502, "1 to 10", (686, 61, 3394)),
    "lld2019": (66, 131, 49, "1 to 5", (0, 0, 0)),
    "iclr2020": (2213, 6721, 687, "1, 3, 6, 8", (837, 80, 5723)),
    "iclr2024": (7262, 27994, 2239, "1, 3, 5, 6, 8, 10", (3997, 218, 23380)),
}


def counts(venue):
    changes = [thread.change for thread in venue.threads()]
    signs = Counter((change > 0) - (change < 0) for change in changes if change is not None)
    accepted = sum(paper.accepted is True for paper in venue.papers)
    moves = signs[1], signs[-1], signs[0]
    return len(venue.papers), len(changes), accepted, str(venue.scale), moves


@pytest.mark.parametrize("name", VENUES)
def test_a_venue_has_its_published_counts(shared_data, name):
    folder = shared_data / "venues" / name
    venue, export = read(folder / "notes.jsonl.gz", before=next(folder.glob("before.*"), None))
    assert counts(venue) == VENUES[name]
    assert export.problems == []
    headings = {section.name for thread in venue.threads() for section in thread.review.sections}
    assert headings <= {"Title", "Review", "Summary", "Strengths", "Weaknesses", "Questions"}


def test_a_venues_folder_is_read_with_its_earlier_ratings(shared_data):
    venue, export = read(shared_data / "venues" / "iclr2018")
    assert counts(venue) == VENUES["iclr2018"]
    assert "Not used: split.csv." in export.notices


def test_cmt_sample_has_its_published_counts_and_no_secrets(shared_data):
    venue, export = read(shared_data / "cmt" / "iclr2020-200")
    assert counts(venue) == (200, 605, 62, "1, 3, 6, 8", (65, 6, 527))
    assert sum(any(t.responses for t in paper.threads) for paper in venue.papers) == 176
    everything = repr(export)
    for secret in ("PRIVATE-REMARK", "Reviewer 1x1", "r1x1@example.org"):
        assert secret not in everything


def test_cmt_and_openreview_give_the_same_reviews(shared_data):
    through_cmt = threads(read(shared_data / "cmt" / "iclr2020-200")[0])
    direct = threads(read(shared_data / "venues" / "iclr2020" / "notes.jsonl.gz")[0])
    with (shared_data / "cmt" / "iclr2020-200.ids.csv").open() as file:
        pairs = [(f"{r['paper']}-{r['number']}", r["review_id"]) for r in csv.DictReader(file)]
    assert len(pairs) == 605
    for ours, theirs in pairs:
        assert through_cmt[ours].review.text.split() == direct[theirs].review.text.split()
        assert through_cmt[ours].review.rating == direct[theirs].review.rating


def test_the_layout_of_a_real_cmt_export(shared_data):
    venue, export = read(shared_data / "cmt" / "layout")
    said = "\n".join(export.notices)
    assert 'the rating comes from the question "Q10' in said
    assert 'Confidence: "Q11' in said
    assert [(t.rating_before, t.review.rating) for t in venue.threads() if t.change] == [(3, 5)]
    assert "answer to Q14" not in repr(export)
