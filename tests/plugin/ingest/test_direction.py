"""Which end of a scale is best, by the texts, the other scores and the decisions."""

import json

import pytest
from support.exports import VENUE, note, paper_note, write_notes, write_table
from support.service import cli

import chairside
from chairside.plugin.service.urls import venue_slug

PRAISE = [
    "This is an excellent paper on {}. The method is novel and elegant, and the experiments are "
    "thorough and convincing. It is very well written. I strongly recommend acceptance.",
    "I enjoyed this study of {}. The results are impressive and the analysis is insightful. "
    "It is a significant contribution that will interest many, and should be accepted.",
]
BLAME = [
    "This paper on {} is poorly written and lacks novelty. The experiments are weak, key baselines "
    "are missing, and the claims are not supported. I recommend rejection.",
    "The study of {} is flawed. The proof is wrong, the evaluation is insufficient and the text is "
    "hard to follow. It is not ready for publication, and should be rejected.",
]
TOPICS = "herons kites ledgers hedges tides moss bridges lanterns orchards maps".split()  # noqa: SIM905
GRADES = {True: "4: excellent", False: "1: poor"}


def rows(best=1, text=True, accepts=None, aspect=None, rating="rating"):
    """Even papers are good. `accepts` says whether those are the accepted ones."""
    for paper, topic in enumerate(TOPICS):
        is_good = paper % 2 == 0
        for n in range(2):
            row = {"submission_id": paper + 1, rating: 1 + n if is_good == (best == 1) else 5 - n}
            if text:
                row["text"] = (PRAISE if is_good else BLAME)[n].format(topic)
            if aspect:
                row["soundness"] = aspect[is_good]
            if accepts is not None:
                row["decision"] = "Accept" if is_good == accepts else "Reject"
            yield row


def table(tmp_path, **choices):
    given = list(rows(**choices))
    return write_table(tmp_path / "r.csv", [list(given[0]), *(row.values() for row in given)])


def notes(**choices):
    made = [paper_note(paper + 1) for paper in range(len(TOPICS))]
    for n, row in enumerate(rows(**choices)):
        paper, content = row["submission_id"], {"review": row["text"], "rating": row["rating"]}
        made.append(note(f"r{n}", "Official_Review", content, paper, by=f"Reviewer_{n}x"))
        if "decision" in row and n % 2:
            decided = {"decision": row["decision"]}
            made.append(note(f"d{n}", "Decision", decided, paper, by="Program_Chairs", on=9))
    return made


@pytest.mark.slow
@pytest.mark.parametrize("best", [1, 5])
@pytest.mark.parametrize(
    "evidence",
    [
        {},
        {"text": False, "accepts": True},
        {"text": False, "aspect": GRADES},
        {"accepts": True, "aspect": {True: 1, False: 4}},
        {"aspect": {True: 4, False: 1}},
        {"rating": "Overall score (1 is best)"},
        {"rating": "Overall score (5 is best)"},
    ],
    ids=str,
)
def test_clear_evidence_sets_the_direction(tmp_path, best, evidence):
    venue = chairside.load(table(tmp_path, best=best, **evidence))
    assert {paper.scale.higher_is_better for paper in venue.papers} == {best == 5}


@pytest.mark.parametrize(
    "evidence",
    [
        {"accepts": False},
        {"best": 5, "accepts": False},
        {"aspect": {good: GRADES[not good] for good in GRADES}},
        {"text": False, "aspect": {True: 4, False: 1}},
    ],
    ids=str,
)
def test_unclear_evidence_is_a_question_that_the_config_answers(tmp_path, evidence):
    path, config = table(tmp_path, **evidence), tmp_path / "venue.toml"
    with pytest.raises(chairside.InputError, match=r"is unclear.*higher_is_better.*\[form\]"):
        chairside.load(path)
    for answer in (True, False):
        config.write_text(f"[form]\nhigher_is_better = {json.dumps(answer)}")
        assert chairside.load(path, config=config).scale.higher_is_better == answer


def test_the_report_says_so_and_the_file_from_inspect_keeps_it(tmp_path):
    path, config = table(tmp_path), tmp_path / "venue.toml"
    assert "turned round to 1 to 5 (1 is best)" in cli("inspect", path, "--out", config)
    cli("report", path, "--config", config, "--out", tmp_path / "out")
    assert "texts show that lower ratings are better" in (tmp_path / "out/index.html").read_text()


@pytest.mark.parametrize(("best", "change"), [(1, "decrease"), (5, "increase")])
def test_the_analysis_counts_changes_by_the_turned_scale(tmp_path, best, change):
    given = [row | {"rating_before": row["rating"]} for row in rows(best=best)]
    for row in given:
        row["rating"] += row["rating"] == 2
    path = write_table(tmp_path / "r.csv", [list(given[0]), *(row.values() for row in given)])
    cli("analyze", path, "--out", tmp_path / "out")
    changes = json.loads((tmp_path / "out/analysis.json").read_text())["score_changes"]
    assert (changes[change], changes["keep"]) == (5, 15)


@pytest.mark.parametrize("way", ["import", "live"])
def test_the_service_agrees_with_a_single_run(tmp_path, service, way):
    path = write_notes(tmp_path / "notes.jsonl", notes())
    cli("import", path, "--venue", VENUE) if way == "import" else service.send(notes())
    service.settle()
    once = chairside.predict(chairside.load(path)).reports
    sides = {id: report.side for id, report in service.reports(VENUE).items()}
    assert sides == {id: report.side for id, report in once.items()}
    assert sides["paper2"] == "below" != sides["paper1"]


def test_the_service_waits_for_the_answer(tmp_path, service):
    path = write_notes(tmp_path / "notes.jsonl", notes(accepts=False))
    assert "is unclear" in cli("import", path, "--venue", VENUE, status=2)
    service.send(notes(accepts=False))
    service.load_roster("email,role\npat@example.org,program_chair\n", VENUE)
    service.work()
    assert "is unclear" in service.status().venues[VENUE].failures[0].reason
    assert (
        "Which is it?"
        in service.browser("pat@example.org").get(f"/venues/{venue_slug(VENUE)}/").text
    )
    service.configure("[form]\nhigher_is_better = false", VENUE)
    service.work()
    service.let_time_pass()
    service.settle()
    assert service.reports(VENUE)["paper2"].side == "below"


@pytest.mark.parametrize("stage", [None, "Position_Paper_Review"])
def test_two_forms_of_a_live_venue_are_two_scales(service, stage):
    made = [paper_note(paper) for paper in range(1, 21)]
    for n in range(40):
        field, top = ("summary", 10) if n < 24 else ("summary" if stage else "position", 5)
        content = {field: f"Text {n % 2}.\nIt is about herons.", "rating": n % top + 1}
        review = note(f"r{n}", "Official_Review", content, n // 2 + 1, by=f"Reviewer_{n}x")
        parent = stage if top == 5 and stage else "Official_Review"
        made.append(review | {"parentInvitations": f"{VENUE}/-/{parent}"})
    service.send(made)
    service.settle()
    reports = service.reports(VENUE)
    assert [str(reports[id].paper.scale) for id in ("paper1", "paper20")] == ["1 to 10", "1 to 5"]
