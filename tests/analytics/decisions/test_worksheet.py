import random
from dataclasses import replace

import pytest
from support.cycles import meta_review
from support.factories import TEN_POINTS, decision, review, submission
from support.pages import page_of, visit_of
from support.reports import flagged_report

from chairside.analytics.decisions.agenda import AgendaTopic
from chairside.analytics.decisions.pools import WorksheetList, pools_of
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.acceptance import read_quota, shared_out
from chairside.core.assembly import assemble
from chairside.core.config import VenueConfig, load_config
from chairside.core.errors import InputError
from chairside.core.permissions import ChairRole
from chairside.core.records import Person, Status, VenueFacts
from chairside.core.report import Flag, PanelBias, Reason
from chairside.core.scales import Scale
from chairside.core.workflow import Side

ONE_IS_BEST = Scale((1.0, 2.0, 3.0, 4.0, 5.0), higher_is_better=False)


def paper(id, *ratings, **fields):
    reviews = (review(n, rating, id, text="") for n, rating in enumerate(ratings, 1))
    return [submission(id, **fields), *reviews]


def entries_of(records, config):
    """Those in the track "Short" are on a reversed scale."""
    facts = VenueFacts(scale=TEN_POINTS, track_scales={"Short": ONE_IS_BEST})
    entries = []
    for part in assemble(records, facts, config).by_scale():
        thresholds = FlagThresholds.of(part)
        for one in part.papers:
            report = flagged_report(part, one, thresholds.in_track(one.submission.track))
            entries.append(report.entry())
    return entries


def ids(rows):
    return [row.entry.submission_id for row in rows]


def field(*records):
    """Ten are well above a line of 6 and ten well below, so that only the others are near it."""
    others = [r for n in range(10) for r in paper(f"up{n}", 9, 9, 9) + paper(f"down{n}", 2, 2, 2)]
    return [*others, *(record for group in records for record in group)]


@pytest.mark.parametrize("decided_share", [0, 0.8])
@pytest.mark.parametrize("places", [None, 1, 17, 500, {"main": 7, "Short": 3}, {"Demo": 2}])
def test_the_worksheet_agrees_with_the_side_of_each_report(places, decided_share):
    chance, records = random.Random(1), []
    for n in range(90):
        track = chance.choice(["Main", "Main", "Demo", "Short", ""])
        ratings = [
            chance.randint(1, 5 if track == "Short" else 10)
            for _ in range(chance.choice([0, *[2] * 9]))
        ]
        status = Status.WITHDRAWN if n % 10 == 0 else Status.ACTIVE
        records += paper(f"p{n}", *ratings, track=track, status=status)
        if chance.random() < decided_share:
            records.append(decision(chance.random() < 0.4, f"p{n}"))
    config = VenueConfig(places=places)
    entries = entries_of(records, config)
    for is_whole in (True, False):
        pools = pools_of(entries, config, is_whole=is_whole)
        lists = set(WorksheetList) - {"tied", "undisputed", "all"}
        listed = [row for pool in pools for one in lists for row in pool.rows(one)]
        assert sorted(ids(listed)) == sorted(f"p{n}" for n in range(90) if n % 10)
        assert all((row.rated and row.rated.side) is row.entry.side for row in listed)
    pools = pools_of(entries, config, is_whole=True)
    if isinstance(places, int):
        assert sum(pool.places for pool in pools) == places
    for pool in pools:
        if pool.places and pool.line.is_assumed:
            above, tied = pool.sides[Side.ABOVE], pool.sides[Side.TIED]
            assert above < min(pool.places, len(pool.entries) - pool.sides[None]) <= above + tied


def test_submissions_still_under_review_keep_their_part_of_the_places():
    rated = [r for n in range(1, 11) for r in paper(f"p{n}", n)]
    config = VenueConfig(places=6)
    for waiting, line in ((2, 5), (10, 8)):
        records = rated + [submission(f"new{n}") for n in range(waiting)]
        (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
        assert (pool.line.mean, len(pool.rows(WorksheetList.UNRATED))) == (line, waiting)


def test_the_order_of_business():
    def advised(id, accepts, *ratings):
        return [*paper(id, *ratings), meta_review(id, accepts=accepts)]

    records = field(
        paper("lukewarm", 6, 6, 6),
        paper("champion", 5, 5, 8),
        paper("strong champion", 3, 5, 10),
        advised("advised against", False, 6, 6, 6),
        advised("recommended", True, 6, 6, 6),
        advised("disputed", False, 8, 8, 8),
        advised("agreed", True, 8, 8, 8),
        paper("ethics", 9, 9, 9, ethics_flag=True),
        paper("hopeless ethics", 1, 1, 1, ethics_flag=True),
    )
    config = VenueConfig(places=15)
    (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
    rows = pool.rows(WorksheetList.DISCUSS)
    assert ids(rows) == [
        *("ethics", "disputed", "recommended", "strong champion"),
        *("champion", "lukewarm", "advised against"),
    ]
    assert rows[1].why == "It is above the line, and the meta-review recommends rejection."
    assert rows[3].why == "It has a champion, at 10, and an opponent, at 3."
    assert (pool.sides[Side.TIED], pool.places_for_the_tied) == (5, 2)
    assert ids(pool.rows(WorksheetList.ABOVE))[-1] == "agreed"


def test_equal_ratings_are_ordered_by_the_most_confident_reviewer():
    def panel(id, *confidences):
        pairs = zip((5, 7), confidences, strict=True)
        return [submission(id), *(review(r, r, id, text="", confidence=c) for r, c in pairs)]

    config = VenueConfig(places=11)
    records = field(panel("a", 5, 2), panel("b", 3, 3), panel("c", 3, 4))
    (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
    assert ids(pool.rows(WorksheetList.TIED)) == ["c", "b", "a"]
    assert pool.rows(WorksheetList.TIED)[0].why.endswith("The most confident reviewer gave 7.")


def test_a_doubt_counts_only_where_it_could_change_the_side():
    records = field(
        paper("tied", 6, 6, 6),
        *(paper(id, 6, 6, 7) for id in ("kind panel", "plain", "backed")),
        [meta_review("backed", accepts=True), meta_review("kind panel", accepts=True)],
        paper("short", 5, 6, 6),
        paper("one bad rating", 1, 7, 7),
    )
    config = VenueConfig(places=14)
    entries = {entry.submission_id: entry for entry in entries_of(records, config)}
    flag = Flag(reason=Reason.WRONG_PAPER, weight=1, text="", evidence="")
    for id in ("one bad rating", "down0", "up0"):
        entries[id] = replace(entries[id], flags=(flag,))
    placing = replace(entries["kind panel"].placing, panel=PanelBias(0.8, 0.3, 5.5, "kind"))
    entries["kind panel"] = replace(entries["kind panel"], placing=placing)
    (pool,) = pools_of(list(entries.values()), config, is_whole=True)
    assert [(row.entry.submission_id, row.topic) for row in pool.rows(WorksheetList.DISCUSS)] == [
        ("one bad rating", AgendaTopic.FINDING),
        ("tied", AgendaTopic.TIED_LUKEWARM),
        ("kind panel", AgendaTopic.NEAR_IN_DOUBT),
        ("plain", AgendaTopic.NEAR),
        ("short", AgendaTopic.NEAR),
    ]


def test_only_what_one_reviewer_could_not_tip_is_clearly_on_its_side():
    tied = [paper(f"tied{n}", 5, 6, 6, 6) for n in range(6)]
    records = field(*tied, paper("close", 5, 6, 6), paper("over", 6, 6, 6), paper("far", 4, 5, 5))
    config = VenueConfig(places=14)
    (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
    assert pool.line.mean == pool.line.borderline_low == 5.75
    assert ids(pool.rows(WorksheetList.JUST_BELOW)) == ["close"]
    assert ids(pool.rows(WorksheetList.JUST_ABOVE)) == ["over"]
    assert ids(pool.rows(WorksheetList.BELOW))[0] == "far"


def test_a_calibrated_mean_that_may_be_noise_breaks_no_tie():
    config = VenueConfig(places=11)
    entries = entries_of(field(paper("a", 6, 6, 6), paper("b", 5, 6, 7)), config)
    unsure = PanelBias(0.1, 0.2, 5.9, None)
    entries = [
        replace(e, placing=replace(e.placing, panel=unsure)) if e.submission_id == "b" else e
        for e in entries
    ]
    (pool,) = pools_of(entries, config, is_whole=True)
    assert ids(pool.rows(WorksheetList.TIED)) == ["b", "a"]


def test_final_votes_against_the_ratings_are_to_be_discussed():
    def voted(id, *votes):
        reviews = (review(n, 2, id, text="", votes_to_accept=v) for n, v in enumerate(votes))
        return [submission(id), *reviews]

    records = field(paper("tied", 6), voted("up", True, True, False), voted("down", False, False))
    config = VenueConfig(places=11)
    (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
    first, second = pool.rows(WorksheetList.DISCUSS)
    assert (ids([first, second]), first.topic) == (["up", "tied"], AgendaTopic.VOTES)
    assert "2 to accept and 1 to reject" in first.why


def test_on_a_reversed_scale_the_champion_gave_the_lowest_rating():
    pairs = {"best": (1, 1), "split": (1, 5), "even": (3, 3), "worst": (5, 5)}
    records = [r for id, ratings in pairs.items() for r in paper(id, *ratings, track="Short")]
    config = VenueConfig(places={"Short": 2})
    (pool,) = pools_of(entries_of(records, config), config, is_whole=True)
    assert (ids(pool.rows(WorksheetList.ABOVE)), ids(pool.rows(WorksheetList.TIED))) == (
        ["best"],
        ["split", "even"],
    )
    assert pool.rows(WorksheetList.TIED)[0].why == "It has a champion, at 1, and an opponent, at 5."


def test_places_as_people_give_them():
    assert read_quota([" 1,200 "]) == 1200
    assert read_quota(["Main = 100", "a=b=2"]) == {"Main": 100, "a=b": 2}
    assert shared_out(10, {"a": 1, "b": 1, "c": 1}) == {"a": 4, "b": 3, "c": 3}


@pytest.mark.parametrize(
    "options", [["0"], ["12,5"], ["30%"], ["Main="], ["9" * 5000], ["5", "Main=3"], ["a=1", "A=2"]]
)
def test_places_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError, match="--places 120"):
        read_quota(options)


@pytest.mark.parametrize("value", ["0", "0.3", "true", '"many"', "{Main = -1}"])
def test_a_venues_file_says_what_is_wrong_with_its_places(value, tmp_path):
    (path := tmp_path / "venue.toml").write_text(f"places = {value}")
    with pytest.raises(InputError, match="whole number from 1"):
        load_config(path)


def test_only_program_chairs_are_shown_an_area_chair_who_decides_differently():
    records = []
    for n in range(60):
        chair = Person(id=f"c{n % 4}", name=f"Chair {n % 4}")
        records += paper(f"p{n}", 5, 6, area_chairs=(chair.id,), chairs=(chair,))
        records.append(meta_review(f"p{n}", accepts=n % 4 == 0))
    visit = visit_of(entries_of(records, VenueConfig()))
    assert "<b>Chair 0</b> has 15 of 15 accepted" in page_of("worksheet", visit, list="all")
    visit = visit_of(visit.overview.ranked)
    visit.viewer = replace(visit.viewer, role=ChairRole.SENIOR_AREA_CHAIR)
    assert "decide differently" not in page_of("worksheet", visit, list="all")
