import csv
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from support.similarity import (
    CHOIRS,
    GLACIERS,
    LiveVenue,
    about,
    audit,
    bystanders,
    lexicon,
    paper,
    prose,
)

import chairside
from chairside.core.audit import Similarity
from chairside.core.codec import decode, encode
from chairside.model.audit.similarity import keys_of


def faulty_papers():
    copied = " ".join(prose("copied"))
    return [
        about(GLACIERS, "ice", CHOIRS.reviews[0], *GLACIERS.reviews[1:]),
        about(CHOIRS, "song", *CHOIRS.reviews[1:]),
        paper("p1", copied, copied),
        paper("p2", copied),
    ]


def live_venue(papers):
    live = LiveVenue()
    for each in papers:
        live.put(each)
    return live


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_arrival_and_deletion_gives_what_one_run_gives(seed):
    pasted = [paper(f"m{n}", " ".join(prose("pasted", 5) + prose(n, 3))) for n in range(6)]
    papers = [*faulty_papers(), *pasted, *bystanders(34)]
    random = Random(seed)
    random.shuffle(papers)
    live = live_venue(replace(d, threads=d.threads[::-1]) for d in papers)
    assert live.found == audit(papers)
    assert live.found.keys() == {"ice-1", "p1-1", "p1-2", "p2-1"}
    random.shuffle(papers)
    while papers:
        live.delete(papers.pop().id)
        assert live.found == audit(papers)


def test_a_sentence_that_becomes_boilerplate_clears_all_who_hold_it():
    text = " ".join(prose("form"))
    live = live_venue([*(paper(f"p{n}", text) for n in range(25)), *bystanders(15)])
    assert len(live.found) == 25
    live.put(paper("one more", text))
    assert not live.found
    live.delete("p3")
    assert len(live.found) == 25


def test_many_changes_at_once_may_pass_a_limit_by_any_distance():
    text = " ".join(prose("form"))
    live = live_venue([*(paper(f"p{n}", text) for n in range(3)), *bystanders(40)])
    assert len(live.found) == 3
    more = [paper(f"q{n}", text) for n in range(45)]
    live.put(*more)
    assert not live.found
    live.delete(*(each.id for each in more))
    assert len(live.found) == 3


def test_a_new_review_touches_only_its_duplicate_and_clears_it_on_leaving():
    live = live_venue(bystanders(45))
    assert live.put(paper("new", " ".join(prose("b7")))) == {"new", "b7"}
    assert live.fetched == {"new", "b7"}
    assert live.found.keys() == {"new-1", "b7-1"}
    live.put(paper("new"))
    assert not live.found


def test_a_match_follows_the_other_paper():
    ice, song, *_ = faulty_papers()
    live = live_venue([*bystanders(45), ice])
    assert live.found["ice-1"].wrong_paper.match is None
    live.put(song)
    live.put(replace(song, submission=replace(song.submission, number=9)))
    assert live.found["ice-1"].wrong_paper.match.number == 9
    live.delete("song")
    assert live.found["ice-1"].wrong_paper.match is None


def test_keys_are_the_same_in_another_process():
    script = (
        "from support.similarity import *\n"
        "found = about(GLACIERS, 'ice', CHOIRS.reviews[0], *GLACIERS.reviews[1:])\n"
        "print(*keys_of(found, lexicon()))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        check=True,
    )
    assert set(map(int, result.stdout.split())) == set(keys_of(faulty_papers()[0], lexicon()))


@pytest.mark.parametrize(
    "text",
    ["", ".", "\0\x01 \ud800", "word " * 100_000, "A" * 500_000, "。" * 99, None],
    ids=["empty", "a stop", "control", "one word", "no space", "stops", "many sentences"],
)
def test_any_text_gives_a_few_keys_that_a_database_can_hold(text):
    text = " ".join(prose(1, 5000)) if text is None else text
    forum = paper("p1", text, title=text, abstract=text)
    keys = keys_of(forum, lexicon())
    assert len(keys) <= 110
    assert all(-(2**63) <= key < 2**63 for key in keys)
    assert not audit([forum, *bystanders(3)])


def test_an_empty_venue_has_no_findings():
    assert audit([]) == {}


def test_findings_can_be_stored():
    found = audit([*faulty_papers(), *bystanders(5)])
    assert found["ice-1"].wrong_paper.match
    assert found["p1-1"].duplicates
    for one in found.values():
        assert decode(Similarity, encode(one)) == one


def test_labelled_faults_of_a_real_venue_are_found(shared_data):
    with (shared_data / "labels" / "review_faults.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    venue = chairside.load(shared_data / "venues" / "iclr2026-part" / "notes.jsonl.gz")
    labelled = {row["submission_id"] for row in rows}
    found = audit([paper for paper in venue.papers if paper.id in labelled])

    # A review that its writer posted twice counts once, and is no copy.
    twice = {id for t in venue.threads() if t.copy_ids for id in (t.id, *t.copy_ids)}
    rows = [row for row in rows if row["review_id"] not in twice]

    def share_raised(fault, present, field):
        ids = [r["review_id"] for r in rows if (r["fault"], r["present"]) == (fault, present)]
        return sum(bool(getattr(found.get(id), field, None)) for id in ids) / len(ids)

    # Three of the six labelled pairs share little but references and stock praise.
    assert share_raised("copied", "1", "duplicates") >= 1 / 2
    assert share_raised("wrong_paper", "1", "wrong_paper") >= 0.75
    assert share_raised("wrong_paper", "0", "wrong_paper") <= 0.25
