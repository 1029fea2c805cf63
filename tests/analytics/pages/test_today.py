import pytest
from support.cycles import chaired, meta_review, overview, panel
from support.factories import comment, day, decision, submission

from chairside.analytics.pages.exports import area_chairs_table
from chairside.analytics.pages.today import today_for
from chairside.analytics.progress.overview import Overview
from chairside.core.permissions import ChairRole
from chairside.core.records import Person, Role, Withdrawal
from chairside.core.workflow import Phase

DEADLINES = {
    "reviews": day(10),
    "rebuttal": day(15),
    "discussion": day(19),
    "meta_reviews": day(25),
}
IDS = [f"p{number}" for number in range(12)]
REVIEWED = [
    record
    for place, id in enumerate(IDS)
    for record in (
        chaired(id, by="ada" if place < 8 else "bob"),
        *panel(id, [2 + place % 7] * (2 if place == 0 else 3), owing="x" if place < 2 else ""),
    )
]
RESPONDED = [comment(f"{id}c", f"{id}-1", id, on=12) for id in IDS[:6]]
DISCUSSED = [comment(f"{id}f", f"{id}c", id, on=13, by=1) for id in IDS[:3]]
WRITTEN = [meta_review(id) for id in IDS[2:8]]
DECIDED = [decision(False, id) for id in IDS[:9]]


def today(view, role=ChairRole.PROGRAM_CHAIR):
    return today_for(view, role)


@pytest.mark.parametrize(
    ("records", "phase", "progress"),
    [
        ([], Phase.REVIEWING, "35 of 37 reviews are in."),
        (RESPONDED[:1], Phase.REVIEWING, "35 of 37 reviews are in."),
        (RESPONDED, Phase.REBUTTAL, "6 of 12 submissions have a response."),
        (RESPONDED + DISCUSSED, Phase.DISCUSSION, "3 of 6 reviewers have reacted to the authors."),
        (WRITTEN, Phase.META_REVIEWS, "6 of 12 meta-reviews are in."),
        (WRITTEN + DECIDED[:1], Phase.META_REVIEWS, "6 of 11 meta-reviews are in."),
        (DECIDED, Phase.DECIDED, "9 of 12 submissions are decided."),
    ],
)
def test_the_notes_tell_the_phase(records, phase, progress):
    found = today(overview(*REVIEWED, *records))
    assert (found.phase, str(found.progress)) == (phase, progress)


@pytest.mark.parametrize(
    ("now", "phase", "deadline"),
    [
        (14, Phase.REBUTTAL, "Responses are due in 24 hours, on 16 Jan 2030, 00:00 UTC."),
        (16, Phase.DISCUSSION, "Replies are due in 3 days, on 20 Jan 2030, 00:00 UTC."),
        (28, Phase.META_REVIEWS, "Meta-reviews were due 3 days ago, on 26 Jan 2030, 00:00 UTC."),
    ],
)
def test_the_calendar_tells_it_too(now, phase, deadline):
    view = overview(*REVIEWED, *RESPONDED, *DISCUSSED, now=now, deadlines=DEADLINES)
    assert (today(view).phase, today(view).deadline) == (phase, deadline)


def test_the_phase_moves_on_while_the_reports_stand_still():
    view = overview(*REVIEWED, *RESPONDED, now=14, deadlines=DEADLINES)
    assert Overview(view.ranked, day(16)).phase is Phase.DISCUSSION


def test_reviews_lead_before_the_rebuttal_and_meta_reviews_after_it():
    early = overview(*REVIEWED, now=14, deadlines=DEADLINES)
    assert list(map(str, today(early).steps[:2])) == [
        "Find an emergency reviewer for 1 submission",
        "Chase 2 late reviews",
    ]
    assert early.ranked[0].submission_id == "p0"
    late = overview(*REVIEWED, *WRITTEN, now=26, deadlines=DEADLINES)
    assert list(map(str, today(late).steps[:2])) == [
        "Chase 6 late meta-reviews",
        "Check on 1 area chair with late work and no post for a week",
    ]
    own = today(late.of_area_chair("bob"), ChairRole.AREA_CHAIR).steps
    assert (str(own[0]), own[0].link) == (
        "Write 4 late meta-reviews",
        {"name": "chase", "list": "meta-reviews", "by": "person"},
    )
    assert "quiet" not in [step.name for step in own]


def test_what_the_input_lacks_is_named_once():
    assert "a table of assignments" in today(overview(submission())).lacking
    assert "the deadlines" in today(overview(*REVIEWED)).lacking
    assert today(overview(*panel("p1", [5, 6, 7]), deadlines=DEADLINES)).lacking == ""
    assert today(overview(*REVIEWED), ChairRole.AREA_CHAIR).lacking == ""


def test_a_workload_counts_what_its_chair_is_in_charge_of():
    chairs = Person(id="bob", name="Bob"), Person(id="ada", name="Ada", is_secondary=True)
    shared = submission("shared", area_chairs=("ada", "bob"), chairs=chairs)
    gone = Withdrawal(id="w", submission_id="p11")
    view = overview(*REVIEWED, *WRITTEN, shared, gone, now=26, deadlines=DEADLINES)
    columns = "area_chair", "submissions", "reviews_missing", "meta_reviews_missing"
    rows = [tuple(row[column] for column in columns) for row in area_chairs_table(view).rows]
    assert rows == [("Bob", 4, 3, 4), ("Ada", 8, 2, 2)]


def test_nobody_is_quiet_where_the_input_shows_nobodys_posts():
    def quiet(*records):
        view = overview(*REVIEWED, *records, now=26, deadlines=DEADLINES)
        return [workload.chair.name for workload in view.workloads if workload.is_quiet]

    confidential = {"role": Role.CHAIR, "signature": "Area Chair 1", "text": "", "deleted": True}
    assert quiet() == []
    assert quiet(comment("c", None, "p11", on=24, **confidential)) == ["Ada"]


def test_it_says_how_to_get_names_and_that_the_input_has_no_meta_review():
    assert "reviewers' names" in today(overview(*REVIEWED, now=12, deadlines=DEADLINES)).lacking
    for written, is_said in (([], True), (WRITTEN, False)):
        found = today(overview(*REVIEWED, *written, now=28, deadlines=DEADLINES))
        assert ("holds no meta-review" in found.lacking) is is_said


def test_a_secondary_area_chair_is_not_told_to_write_the_meta_review():
    chairs = Person(id="bob", name="Bob"), Person(id="ada", name="Ada", is_secondary=True)
    shared = submission(area_chairs=("ada", "bob"), chairs=chairs)
    view = overview(shared, *panel("p1", [5, 5, 5]), now=28, deadlines=DEADLINES)
    for reader, steps in (("bob", ["Write 1 late meta-review"]), ("ada", [])):
        found = today_for(view, ChairRole.AREA_CHAIR, {reader})
        assert [str(step) for step in found.steps if step.name == "meta_reviews"] == steps


def test_one_early_meta_review_does_not_mean_that_none_is_missing():
    view = overview(*REVIEWED, meta_review("p3", on=11), now=12, deadlines=DEADLINES)
    assert [workload.meta_reviews_missing for workload in view.workloads] == [None, None]
