"""One bad item harms only itself, and a venue reads the same by webhook as by file."""

import gzip
import json
from itertools import groupby

import pytest
from support.conference import ROSTER, content
from support.exports import note, paper_note, write_notes
from support.openreview import VENUE
from support.service import PAGES, cli

import chairside
from chairside.analytics.pages.exports import review_rows
from chairside.plugin.importers.files import sources


@pytest.fixture
def pushed(service, conference, openreview):
    """A venue that comes by webhook alone, and so has no form that declares its scale."""
    service.send(openreview.edits)
    service.load_roster(ROSTER)
    service.settle()
    return service


def summary(reports):
    return {
        id: (report.paper.scale, [(flag.reason, flag.text) for flag in report.flags])
        for id, report in reports.items()
    }


@pytest.mark.parametrize("venue", ["pushed", "live"])
@pytest.mark.parametrize("slip", [77, 11, -5])
def test_a_rating_off_the_scale_is_set_aside_until_it_is_corrected(
    request, venue, conference, slip
):
    service = request.getfixturevalue(venue)
    before = summary(service.reports())
    service.send(conference.revise(4, 3, rating=slip))
    service.settle()
    assert summary(service.reports()) | {"paper4": None} == before | {"paper4": None}
    assert service.reports()["paper4"].paper.ratings == [8, 8]
    assert cli("status").count(f"note review43: the rating {slip} is off the scale 1 to 10") == 1
    page = service.browser("pat@example.org").get(f"{PAGES}/submission?id=paper4").text
    assert f"Reviewer r3 gave {slip}, which is off the scale" in page
    service.send(conference.revise(4, 3, rating=7))
    service.settle()
    cli("venue", "refit", VENUE)
    service.settle()
    assert summary(service.reports()) == before
    assert "off the scale" not in cli("status")


def test_a_mistyped_confidence_does_not_make_the_others_look_low(pushed, conference):
    before = summary(pushed.reports())
    pushed.send(conference.revise(4, 3, confidence=44))
    cli("venue", "refit", VENUE)
    pushed.settle()
    assert summary(pushed.reports()) == before


def test_an_import_of_one_mistyped_review_leaves_the_scale_alone(service, tmp_path):
    table = tmp_path / "reviews.csv"
    for ratings in ([2, 5, 8, 9], [77]):
        rows = (f"p1,r{number},{rating}\n" for number, rating in enumerate(ratings))
        table.write_text("submission_id,review_id,rating\n" + "".join(rows))
        cli("import", table, "--venue", VENUE)
    venue = service.venue()
    assert (str(venue.scale), venue.papers[0].ratings) == ("1 to 10", [5, 8, 9])


@pytest.mark.parametrize(
    "change",
    [
        {"reviewer_id": "a\ud800b"},
        {"id": "x" * 4000},
        {"replyto": "x" * 4000},
        {"domain": "x" * 4000},
        {"content": content(review="." * (sources.TEXT_CHARACTERS + 1))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_the_store_or_the_models_could_not_take_is_refused(
    service, conference, openreview, change
):
    review = openreview.notes["review11"] | change
    edit = {"invitation": review["invitations"][0], "domain": review["domain"], "note": review}
    assert [service.send(item).status_code for item in (review, edit)] == [400, 400]
    assert service.status().venues == {}


def test_a_deleted_edit_no_longer_counts(pushed, conference, openreview):
    conference.respond(1, 1)
    edit = conference.revise(1, 1, rating=8)
    pushed.send([*openreview.edits, openreview.notes["review11"]])

    def after(**change):
        pushed.send(edit | change)
        pushed.settle()
        thread = pushed.reports()["paper1"].paper.threads[0]
        return thread.review.rating, thread.edited_after_response

    later = edit["tmdate"] + 60_000
    assert after() == (8, True)
    assert after(ddate=later, tmdate=later) == (2, False)
    assert after(tmdate=later + 60_000) == (8, True)


def assert_same_by_webhook_and_by_file(service, notes, tmp_path, config=""):
    name = notes[0]["invitation" if "invitation" in notes[0] else "invitations"]
    name = (name if isinstance(name, str) else name[0]).partition("/-/")[0]
    service.configure(config, name)
    for start in range(0, len(notes), 40):
        batch = [one | {"domain": name} for one in notes[start : start + 40]]
        assert service.send(batch).status_code == 202
        service.work("read", "survey")
    service.work()
    path, choices = (
        write_notes(tmp_path / "notes.jsonl", notes),
        service.settings.path("venue.toml"),
    )
    by_file = chairside.predict(chairside.load(path, config=choices)).reports
    by_webhook = service.reports(name)
    assert summary(by_webhook) == summary(by_file)
    for id, report in by_file.items():
        assert [t.review.sections for t in by_webhook[id].paper.threads] == [
            t.review.sections for t in report.paper.threads
        ]
        rows = [pytest.approx(row, abs=1e-3) for row in review_rows(report)]
        assert list(review_rows(by_webhook[id])) == rows
    return by_webhook


def test_short_answers_are_prose_by_webhook_too(service, tmp_path):
    notes = [paper_note(paper) for paper in range(1, 13)]
    for count in range(36):
        answers = {
            "claims_and_evidence": f"Claim {count} is backed by the experiments.",
            "relation_to_prior_work": f"It builds on {count} earlier papers.",
            "overall_recommendation": count * 7 % 5 + 1,
        }
        notes.append(
            note(f"r{count}", "Official_Review", answers, count // 3 + 1, f"Reviewer_{count}")
        )
    reports = assert_same_by_webhook_and_by_file(service, notes, tmp_path)
    threads = [thread for report in reports.values() for thread in report.paper.threads]
    assert sum(len(thread.review.sections) for thread in threads) == 72


def test_a_track_has_its_own_form_in_a_live_venue_too(service, tmp_path):
    notes = [paper_note(paper, track="Short" if paper > 3 else "Main") for paper in range(1, 6)]
    for count in range(15):
        answers = {"review": f"Text {count}.", "rating": count % 3 + (1 if count > 8 else 6)}
        notes.append(
            note(f"r{count}", "Official_Review", answers, count // 3 + 1, f"Reviewer_{count}")
        )
    config = "[tracks.Short]\nscale = [1, 2, 3]\nhigher_is_better = false"
    reports = assert_same_by_webhook_and_by_file(service, notes, tmp_path, config)
    assert [str(reports[id].paper.scale) for id in ("paper1", "paper5")] == [
        "1 to 10",
        "1 to 3 (1 is best)",
    ]


@pytest.mark.parametrize("name", ["iclr2017", "lld2019", "iclr2020", "iclr2024", "iclr2026-part"])
def test_real_venues_give_the_same_reports_either_way(service, shared_data, tmp_path, name):
    with gzip.open(shared_data / "venues" / name / "notes.jsonl.gz") as lines:
        forums = groupby(map(json.loads, lines), lambda one: one["forum"])
        notes = [one for _, (_, thread) in zip(range(30), forums, strict=False) for one in thread]
    assert assert_same_by_webhook_and_by_file(service, notes, tmp_path)
