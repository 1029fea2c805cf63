"""The main job, end to end with the shipped models."""

import csv
import json
from statistics import correlation

import pytest
from click.testing import CliRunner

import chairside
from chairside.analytics.pages.exports import REVIEW_COLUMNS, SUBMISSION_COLUMNS
from chairside.analytics.triage.audit_flags import AUDIT_REASONS
from chairside.cli.main import main
from chairside.core.report import Reason
from chairside.model.audit.matcher import load_checks
from chairside.workers.demo.simulation import write_simulated_venue


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return write_simulated_venue(tmp_path_factory.mktemp("input"), 40)


def test_the_demo_writes_a_page_and_a_row_for_everything_and_has_every_example(tmp_path):
    output = run("demo", "--submissions", 60, "--out", tmp_path).output
    reviews, submissions = rows(tmp_path / "reviews.csv"), rows(tmp_path / "submissions.csv")
    assert f"60 submissions, {len(reviews)} reviews" in output
    assert (tuple(reviews[0]), tuple(submissions[0])) == (REVIEW_COLUMNS, SUBMISSION_COLUMNS)
    assert [int(row["priority"]) for row in submissions] == list(range(1, 61))
    assert len(list((tmp_path / "submissions").iterdir())) == 60
    assert 0 < sum(bool(row["reasons"]) for row in submissions) < 45

    reasons = {reason for row in submissions for reason in row["reasons"].split(";")}
    of_meta_reviews = {reason for reason in Reason if reason.startswith("meta_review")}
    # The demo need not show every check that is only a file of rules, but it shows these.
    of_rules = {check.reason for check in load_checks() if check.flag}
    optional = of_rules - {Reason.CHATBOT_RESIDUE, Reason.RUDE, Reason.IDENTITY_LEAK}
    assert {*AUDIT_REASONS, *of_meta_reviews} - optional - reasons == set()
    points = [row for row in rows(tmp_path / "concerns.csv") if row["submission_id"] == "sim00001"]
    assert {"accepted", "still_objects", "no_answer"} <= {point["fate"] for point in points}
    assert len({point["group"] for point in points}) < len(points)

    def column(name):
        return [float(row[name]) for row in reviews]

    assert correlation(column("text_rating"), column("rating_before")) > 0.5
    for row in reviews:
        assert float(row["text_rating_low"]) <= float(row["text_rating_high"])
        total = sum(float(row[name]) for name in ("p_increase", "p_keep", "p_decrease"))
        assert total == pytest.approx(1, abs=1e-6)


def test_figures_depend_on_the_arguments_alone(simulated, tmp_path, monkeypatch):
    notes, before = simulated
    for name in ("cold", "cached"):
        run("report", notes, "--before", before, "--out", tmp_path / name)
    reordered = tmp_path / "reordered.jsonl"
    reordered.write_text("".join(reversed(notes.read_text().splitlines(keepends=True))))
    monkeypatch.setenv("CHAIRSIDE_HOME", str(tmp_path / "elsewhere"))
    run("report", reordered, "--before", before, "--out", tmp_path / "other")
    for table in ("reviews.csv", "submissions.csv"):
        cold, cached, other = (
            rows(tmp_path / name / table) for name in ("cold", "cached", "other")
        )
        assert cold == cached == other


def test_no_forecast_peeks_at_what_came_after_the_response(simulated, tmp_path):
    notes, before = simulated
    altered = []
    for note in map(json.loads, notes.read_text().splitlines()):
        content = note["content"]
        if "rating" in content:
            content["rating"]["value"] = 11 - content["rating"]["value"]
            content["confidence"]["value"] = 6 - content["confidence"]["value"]
            content["summary"]["value"] += " Update: I have raised my score."
            note["tmdate"] += 10**10
        is_follow_up = "comment" in content and "Reviewer" in note["signatures"][0]
        if "decision" not in content and not is_follow_up:
            altered.append(json.dumps(note))
    (tmp_path / "altered.jsonl").write_text("\n".join(altered))

    def forecasts(path):
        reviews = chairside.predict(chairside.load(path, before=before)).reviews
        return reviews[["p_increase", "p_keep", "p_decrease"]].to_numpy()

    assert forecasts(tmp_path / "altered.jsonl") == pytest.approx(forecasts(notes), abs=1e-5)


def test_the_accept_rate_and_the_switch_for_acceptance(simulated, tmp_path):
    def mean_chance(rate):
        venue = chairside.load(simulated[0], accept_rate=rate)
        return chairside.predict(venue).submissions["p_accept"].mean()

    assert mean_chance(0.2) < 0.3 < 0.5 < mean_chance(0.6)
    (tmp_path / "venue.toml").write_text("show_acceptance = false")
    run("report", simulated[0], "--config", tmp_path / "venue.toml", "--out", tmp_path / "out")
    for row in rows(tmp_path / "out" / "submissions.csv"):
        assert row["p_accept"] == row["p_accept_text"] == ""
    assert "Chance of acceptance" not in (tmp_path / "out/submissions/sim00001.html").read_text()


def test_a_table_of_scores_alone_is_enough(tmp_path):
    (tmp_path / "scores.csv").write_text("submission_id,rating\n1,3\n1,8\n2,6\n")
    run("report", tmp_path / "scores.csv", "--out", tmp_path / "out")
    reviews = rows(tmp_path / "out" / "reviews.csv")
    assert [(row["rating"], row["text_rating"]) for row in reviews] == [
        ("3", ""),
        ("8", ""),
        ("6", ""),
    ]
    assert (
        chairside.predict(chairside.load(tmp_path / "scores.csv")).reviews.mismatch.dtype == float
    )


@pytest.mark.parametrize("content", [None, "", '{"id": "a", "forum"', "Dear chair,\nhello."])
def test_bad_input_exits_with_2_and_leaves_the_results(tmp_path, content):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "index.html").write_text("earlier")
    if content is not None:
        (tmp_path / "export.json").write_text(content)
    result = run("report", tmp_path / "export.json", "--out", tmp_path / "out", status=2)
    assert "export.json" in result.stderr
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["earlier"]


def test_an_unknown_model_is_explained(simulated, tmp_path):
    result = run("report", simulated[0], "--model", "fastest", "--out", tmp_path, status=2)
    assert "fastest" in result.stderr
