import csv
import io
from dataclasses import replace
from datetime import timedelta, timezone

import pytest
from support.cycles import absence, assignment, chaired, meta_review, overview, panel
from support.factories import comment, day, decision, review, submission
from support.reports import ordinary_papers

from chairside.analytics.pages.exports import chase_table
from chairside.analytics.pages.progress import ReminderWording, merge_file
from chairside.analytics.progress.overview import Overview
from chairside.analytics.progress.tasks import ChaseList, Grouping, grouped
from chairside.core.records import UNDATED, Audience, Deadlines, Excuse, Withdrawal

DUE = {"deadlines": {"reviews": day(10)}, "min_reviews": 3}


def owed(view):
    return {
        (d.entry.submission_id, d.task.owes, d.task.person.id): d.days_late
        for d in view.pending_tasks
    }


def test_extensions_and_announced_delays_are_allowed_for():
    view = overview(
        submission(),
        *panel("p1", [5], owing=["late", "slow"]),
        assignment("excused", due=day(20)),
        absence("slow", Excuse.DELAY),
        submission("p2", deadlines=Deadlines(reviews=day(12))),
        *panel("p2", [], owing=["late"]),
        now=12.5,
        **DUE,
    )
    assert owed(view) == {
        ("p1", "review", "late"): 2.5,
        ("p1", "review", "slow"): 0,
        ("p1", "review", "excused"): 0,
        ("p2", "review", "late"): 0.5,
    }
    assert [view.count_on(ChaseList(name)) for name in ("late-reviews", "coming-reviews")] == [2, 2]


def test_a_minute_late_is_late_and_no_date_is_unknown():
    records = submission(), *panel("p1", [5], owing=["x"])
    assert list(owed(overview(*records, now=10.001, **DUE)).values()) == [0.1]
    assert list(owed(overview(*records, now=30)).values()) == [None]
    timeless = Overview(overview(*records, **DUE).ranked, UNDATED)
    assert list(owed(timeless).values()) == [None]


@pytest.mark.parametrize("end", [decision(False), Withdrawal(id="w", submission_id="p1")])
def test_nothing_is_owed_once_the_submission_is_settled(end):
    view = overview(chaired(), *panel("p1", [5], owing=["x"]), end, now=30, **DUE)
    assert (view.pending_tasks, view.shortages) == ([], [])


def test_where_reviews_have_no_writer_nobody_is_blamed():
    assigned = [assignment(who) for who in "abc"]
    (pending_task,) = overview(
        submission(), review(1), review(2), *assigned, now=11, **DUE
    ).pending_tasks
    assert (pending_task.who, pending_task.can_be_reminded, pending_task.days_late) == (
        "",
        False,
        1,
    )


def test_a_stand_ins_review_does_not_settle_anothers_pending_task():
    view = overview(submission(), review(1, reviewer_id="stand-in"), assignment("a"), now=11, **DUE)
    assert list(owed(view)) == [("p1", "review", "a")]


@pytest.mark.parametrize(
    ("now", "excuses", "needed"),
    [(11, [], []), (14, [], [2]), (5, [Excuse.EMERGENCY], [1]), (14, [Excuse.DELAY], [1])],
)
def test_an_emergency_reviewer_is_needed_once_too_few_can_be_counted_on(now, excuses, needed):
    absences = [absence("a", excuse) for excuse in excuses]
    view = overview(submission(), *panel("p1", [5], owing="ab"), *absences, now=now, **DUE)
    assert [shortage.needed for shortage in view.shortages] == needed


def test_nobody_with_an_emergency_is_chased():
    records = submission(), *panel("p1", [5], owing="a"), absence("a", Excuse.EMERGENCY)
    view = overview(*records, now=20, **DUE)
    assert not any(view.chase_lists.values())
    assert [(row["owes"], row["announced"]) for row in chase_table(view).rows] == [
        ("review", "emergency")
    ]


def test_the_table_gives_a_deadline_in_utc_as_the_service_stores_it():
    due = day(10).astimezone(timezone(timedelta(hours=-12)))
    view = overview(submission(), *panel("p1", [5]), assignment("late", due=due), now=20)
    assert [row["due"] for row in chase_table(view).rows] == [day(10).isoformat()]


def test_a_silent_reviewer_is_chased_only_near_the_line():
    def silent(*ratings):
        responses = [comment(f"c{n}", f"p1-{n}") for n in (1, 2, 3)]
        records = submission(), *panel("p1", ratings), *responses, comment("f", "c1", on=6, by=1)
        return [
            pending_task.who
            for pending_task in overview(*records, *ordinary_papers()).pending_tasks
        ]

    assert silent(6, 6, 6) == ["Reviewer 2", "Reviewer 3"]
    assert silent(2, 2, 2) == []


def test_no_reply_is_owed_where_the_input_shows_no_replies():
    records = submission(), *panel("p1", [6, 6, 6]), comment("c", "p1-1")
    assert overview(*records, *ordinary_papers()).pending_tasks == []


def test_meta_reviews_are_owed_only_once_it_is_their_time():
    records = [one for n in range(20) for one in (chaired(f"p{n}"), *panel(f"p{n}", [5]))]
    deadlines = {"meta_reviews": day(30)}
    assert overview(*records, now=25).pending_tasks == []
    assert overview(*records, meta_review(), now=25, deadlines=deadlines).pending_tasks == []
    late = owed(overview(*records, meta_review(), now=32, deadlines=deadlines))
    assert (len(late), late["p0", "meta_review", "ada"]) == (19, 2)


def test_a_chair_who_may_not_know_a_reviewer_cannot_link_their_submissions():
    named = {"name": "Rae Viewer", "email": "rae@example.org", "signature": "Reviewer x"}
    records = [
        one for id in ("p1", "p2") for one in (submission(id), assignment("rae", id, **named))
    ]
    view = overview(*records, show_names=True)
    lesser = [
        replace(e, workflow=e.workflow.as_known_to(Audience.AREA_CHAIRS)) for e in view.ranked
    ]
    pending_tasks = Overview(lesser, day(1)).pending_tasks
    assert [len(group) for group in grouped(view.pending_tasks, Grouping.PERSON)] == [2]
    assert [len(group) for group in grouped(pending_tasks, Grouping.PERSON)] == [1, 1]
    assert "rae" not in repr(pending_tasks).lower()
    assert [pending_task.key for pending_task in pending_tasks] == [
        pending_task.key for pending_task in view.pending_tasks
    ]
    assert "Rae" not in repr(overview(*records).pending_tasks)


def test_a_mail_merge_has_a_row_for_each_person_and_text_stays_text():
    named = {"name": "=Zoë", "email": "zoe@example.org"}
    view = overview(
        submission(title="On [name] and {0}\\1", number=1),
        submission("p2", number=2),
        *(assignment("zoe", id, **named) for id in ("p1", "p2")),
        show_names=True,
    )
    file = merge_file(
        ReminderWording("Hello\r\nBcc: [Name]", "[name]:\n[submissions]"), view.pending_tasks
    )
    assert list(csv.DictReader(io.StringIO(file.removeprefix("\ufeff")))) == [
        {
            "person": "'=Zoë",
            "email": "zoe@example.org",
            "submissions": "#1 #2",
            "subject": "Hello Bcc: =Zoë",
            "message": "'=Zoë:\n#1 On [name] and {0}\\1\n#2 Paper p2",
        }
    ]


def first_days():
    """Each of three submissions has three reviewers and one review."""
    for id in ("p1", "p2", "p3"):
        yield submission(id)
        yield from panel(id, [5], owing="xy")


def short_of_reviews(view):
    return [e.submission_id for e in view.ranked for f in e.flags if f.reason == "too_few_reviews"]


def test_the_first_reviews_do_not_set_how_many_are_wanted():
    view = overview(*first_days(), now=20, deadlines=DUE["deadlines"])
    assert [shortage.needed for shortage in view.shortages] == [2, 2, 2]
    assert short_of_reviews(view) == ["p1", "p2", "p3"]


def test_a_review_is_not_missing_before_it_is_due():
    view = overview(*first_days(), absence("x", Excuse.EMERGENCY, "p2"), now=8, **DUE)
    assert short_of_reviews(view) == ["p2"]


def test_many_late_meta_reviews_outrank_one_of_a_quiet_area_chair():
    busy = [chaired(f"p{number}", by="busy") for number in range(9)]
    view = overview(
        *(*busy, meta_review("p0", on=29), chaired("q", by="quiet")),
        *(record for paper in (*(one.id for one in busy), "q") for record in panel(paper, [5])),
        now=30,
        deadlines={"meta_reviews": day(25)},
    )
    found = [(one.chair.id, one.late, one.is_quiet) for one in view.workloads]
    assert found == [("busy", 8, False), ("quiet", 1, True)]
