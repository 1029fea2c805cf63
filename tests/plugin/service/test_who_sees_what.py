import re

import pytest
from support import exports
from support.conference import ROSTER, content
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli, submit

from chairside.core.db.accounts import load_chair
from chairside.core.permissions import chair_id
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.venue_state import FitInputs

ROUTES = ("", "submission?id=paper2", "submission?id=paper3", "submissions.csv", "digest")
PAPER = f"{VENUE}/Submission3"


def visible(service, person, venue=VENUE):
    chair = service.read(load_chair, venue, chair_id(f"{person}@example.org"))
    return service.read(ChairView(venue, chair, service.context.pseudonyms).visible)


def everything(browser):
    """Without the lines that hold a form's token, which differs each time."""
    pages = "".join(browser.get(f"{PAGES}/{route}").text for route in ROUTES)
    # A network's last digits depend on what shares its batch.
    pages = re.sub(r"(\.\d{4})\d+", r"\1", pages)
    return [line for line in pages.splitlines() if "csrf_token" not in line]


def post(openreview, kind, signer, readers, **fields):
    note = {"id": "hidden", "forum": "paper3", "replyto": "paper3", "signatures": [signer]}
    note |= {"readers": readers, "content": content(**fields)}
    return openreview.edit(f"{PAPER}/-/{kind}", note)


def test_a_later_export_without_people_forgets_nobody(service, tmp_path):
    def load(*columns):
        rows = {
            "Paper ID": (1, 2),
            "Abstract": ("One.", "Two."),
            "Author Emails": ("x@example.org; cora@example.org", "y@example.org"),
            "Primary Contact Author Email": ("x@example.org", "y@example.org"),
            "MetaReviewer Emails": ("", "arun@example.org"),
        } | dict(column for column in columns if isinstance(column, tuple))
        names = ["Paper ID", "Abstract", *(c if isinstance(c, str) else c[0] for c in columns)]
        table = [names, *zip(*(rows[name] for name in names), strict=True)]
        cli("import", exports.write_cmt(tmp_path / "Papers.xls", table), "--venue", "Cmt")
        service.load_roster("email,role\ncora@example.org,pc\narun@example.org,ac\n", "Cmt")
        return visible(service, "cora", "Cmt"), visible(service, "arun", "Cmt")

    assert load("Author Emails", "MetaReviewer Emails") == ({"2"}, {"2"})
    assert load() == ({"2"}, {"2"})
    assert load("Primary Contact Author Email") == ({"2"}, {"2"})
    assert load(("MetaReviewer Emails", ("", ""))) == ({"2"}, set())


def test_a_submission_sent_again_without_its_authors_or_number_keeps_them(service, conference):
    notes = conference.server.notes
    service.send(list(notes.values()))
    service.load_roster(ROSTER)
    for id in ("paper1", "paper2"):
        bare = {key: value for key, value in notes[id].items() if key != "number"}
        service.send(bare | {"tmdate": 1_800_000_000_000, "content": content(title="Renamed")})
    service.settle()
    assert visible(service, "cora") == {"paper3", "paper4", "paper5", "paper6"}


def test_pulled_notes_keep_their_conflicts_on_the_way_through_the_webhook(
    service, conference, openreview
):
    people = {"area_chairs": ["~Arun_Example1"], "conflicts": ["~Pat_Example1"]}
    service.send(openreview.notes["paper4"] | people)
    service.load_roster(ROSTER)
    service.settle()
    assert (visible(service, "arun"), visible(service, "pat")) == ({"paper4"}, set())


def test_a_later_pull_takes_an_assignment_back(service, conference, openreview, tmp_path):
    def arun_sees():
        cli("pull", VENUE, "--out", tmp_path)
        cli("import", tmp_path, "--venue", VENUE)
        service.load_roster(ROSTER)
        return visible(service, "arun")

    assert arun_sees() == {"paper2", "paper3"}
    openreview.groups[f"{PAPER}/Area_Chairs"]["members"] = []
    assert arun_sees() == {"paper2"}


def test_a_copy_of_the_cookie_dies_with_the_session(live):
    browser, other_device = live.browser("pat@example.org"), live.browser("pat@example.org")
    copy = live.browser()
    copy.set_cookie("chairside", browser.get_cookie("chairside").value)
    assert copy.get(f"{PAGES}/").status_code == 200
    submit(browser, "/sign-out")
    assert copy.get(f"{PAGES}/").status_code == 302
    assert other_device.get(f"{PAGES}/").status_code == 200


@pytest.mark.parametrize(
    ("kind", "signer", "fields"),
    [
        ("Decision", CHAIRS, {"decision": "Reject (Unreleased)"}),
        ("Decision", CHAIRS, {"decision": "Desk Reject (Unreleased)"}),
        ("Meta_Review", CHAIRS, {"metareview": "Unreleased words.", "recommendation": "Reject"}),
        ("Rebuttal", f"{PAPER}/Authors", {"rebuttal": "Unreleased words of the authors."}),
        ("Official_Review", f"{PAPER}/Reviewer_r9", {"review": "Unreleased words.", "rating": 1}),
    ],
)
def test_an_area_chair_sees_nothing_of_a_note_until_it_is_released(
    live, openreview, kind, signer, fields, monkeypatch
):
    # The venue's fit is exempt from the rule, and in so small a venue any note would renew it.
    monkeypatch.setattr(FitInputs, "is_outgrown", lambda *arguments: False)
    arun, pat = live.browser("arun@example.org"), live.browser("pat@example.org")
    before = everything(arun)
    live.send(post(openreview, kind, signer, [CHAIRS, signer], **fields))
    live.settle()
    assert everything(arun) == before
    assert "Unreleased" in "".join(everything(pat))
    release = {"id": "hidden", "readers": [CHAIRS, f"{PAPER}/Area_Chairs"]}
    live.send(openreview.edit(f"{VENUE}/-/Edit", release))
    live.settle()
    assert "Unreleased" in "".join(everything(arun))
    live.send(openreview.edit(f"{VENUE}/-/Edit", release | {"readers": [CHAIRS]}))
    live.settle()
    assert "Unreleased" not in "".join(everything(arun))


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("rating", (1, 9)),
        ("confidence", (1, 5)),
        ("review", ("One view of the paper.", "Quite another view of it.")),
    ],
)
def test_an_area_chair_sees_nothing_of_a_field_until_it_is_released(
    live, openreview, field, values, monkeypatch
):
    def edit(**parts):
        note = {"id": "review31", "content": {field: parts}}
        live.send(openreview.edit(f"{VENUE}/-/Edit", note))
        live.settle()
        return everything(arun)

    monkeypatch.setattr(FitInputs, "is_outgrown", lambda *arguments: False)
    arun = live.browser("arun@example.org")
    edit(readers=[CHAIRS, f"{PAPER}/Authors"])
    first, second = (edit(value=value) for value in values)
    assert first == second
    review = live.reports()["paper3"].paper.threads[0].review
    # Program chairs keep the scores. Prose with readers of its own is shown to nobody.
    if field == "review":
        assert review.text == ""
    else:
        assert getattr(review, field) == values[1]
    assert edit(readers=["everyone"]) != second


def test_a_senior_area_chair_sees_what_is_released_to_them_alone(service, conference, openreview):
    openreview.add_group(f"{PAPER}/Senior_Area_Chairs", "~Sana_Example1")
    readers = [CHAIRS, f"{PAPER}/Senior_Area_Chairs"]
    post(openreview, "Decision", CHAIRS, readers, decision="Accept (Oral)")
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER + "sana@example.org,senior_area_chair,Sana,~Sana_Example1,\n")
    service.settle()
    queues = [service.browser(f"{p}@example.org").get(f"{PAGES}/").text for p in ("sana", "arun")]
    assert ["Accept (Oral)" in queue for queue in queues] == [True, False]


@pytest.mark.parametrize("names_forum", [True, False])
@pytest.mark.parametrize(
    ("stage", "fields"),
    [
        ("Official_Review1/-/Great_or_Irresponsible_Reviewer_Report", {"rating": 1}),
        ("Meta_Review1/-/Great_or_Irresponsible_AC_Report", {"rating": 0}),
        ("Official_Review1/-/Rating", {"rating": 2}),
        ("Official_Review1/-/Flag_Insufficient_Review", {"flag": True}),
        ("-/Action_Editor_Checklist", {"appropriateness": "Yes"}),
    ],
)
def test_the_prose_of_a_report_is_never_stored(live, openreview, home, stage, fields, names_forum):
    signatures = [f"{PAPER}/Area_Chair_a1"]
    note = {"id": "report", "readers": [CHAIRS], "signatures": signatures}
    note["content"] = content(justification="Secret words. " * 20, **fields)
    place = {"forum": "paper3", "replyto": "review31" if stage[0] != "-" else "paper3"}
    edit = openreview.edit(f"{PAPER}/{stage}", note | place, signatures=signatures)
    assert live.send(edit if names_forum else edit | {"note": note}).status_code == 202
    live.settle()
    assert len(live.reports()["paper3"].paper.threads) == 3
    assert not any(b"Secret" in path.read_bytes() for path in home.glob("chairside.db*"))


@pytest.mark.parametrize("names_forum", [True, False])
def test_an_answer_to_a_recruitment_is_ignored(live, openreview, home, names_forum):
    note = {"id": "answer", "number": 2, "readers": [VENUE]}
    note["content"] = content(title="Recruit response", key="Secret", comment="Secret excuse")
    note |= {"forum": "answer"} if names_forum else {}
    edit = openreview.edit(f"{VENUE}/Reviewers/-/Recruitment", note) | {"note": note}
    live.send([edit, edit | {"invitation": f"{VENUE}/-/Edit", "note": note | {"content": {}}}])
    live.settle()
    assert live.status().submissions == 6
    assert not any(b"Secret" in path.read_bytes() for path in home.glob("chairside.db*"))


def test_the_line_follows_the_decisions_that_each_chair_may_see(live, openreview, monkeypatch):
    monkeypatch.setattr("chairside.analytics.triage.thresholds._DECISIONS_TO_DRAW_A_LINE", 3)
    arun, pat = live.browser("arun@example.org"), live.browser("pat@example.org")

    def lines():
        live.settle()
        pages = (chair.get(f"{PAGES}/submission?id=paper3").text for chair in (pat, arun))
        return [("It follows the decisions" in page, "Forecast" in page) for page in pages]

    for number in (1, 2, 4, 5):
        note = {"id": f"verdict{number}", "forum": f"paper{number}", "replyto": f"paper{number}"}
        note |= {"readers": [CHAIRS], "signatures": [CHAIRS], "content": content(decision="Accept")}
        live.send(openreview.edit(f"{VENUE}/Submission{number}/-/Decision", note))
    assert lines() == [(True, False), (False, True)]
    for number in (1, 2, 4, 5):
        release = {"id": f"verdict{number}", "readers": ["everyone"]}
        live.send(openreview.edit(f"{VENUE}/-/Edit", release))
    assert lines() == [(True, False), (True, False)]
