import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.simulated_scores import simulate

from chairside.cli.main import main


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "scores.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["submission_id", "reviewer_id", "rating", "rating_before"])
        writer.writerows(
            [t.review.submission_id, t.review.reviewer_id, t.review.rating, t.rating_before]
            for t in simulate(papers=300, influence=0.25, leniency=0.9).venue.threads()
        )
    return path


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


def read(folder):
    return json.loads((folder / "analysis.json").read_text())


def test_a_table_of_scores_gives_the_causal_effect_without_torch(table, tmp_path):
    script = (
        "import sys; from chairside.cli.main import main; "
        "main(sys.argv[1:], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", script, "analyze", table, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    effect = read(tmp_path / "out")["conformity"]["causal_effect"]
    assert effect["low"] < 0.25 < effect["high"]
    assert "There is peer influence" in done.stdout


def test_showing_an_analysis_needs_no_statistics_library():
    script = (
        "import sys; import chairside.analytics.studies.disclosure; "
        "import chairside.analytics.pages.analysis; "
        "assert not {'pandas', 'statsmodels', 'torch'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_public_run_leaves_nothing_of_an_earlier_confidential_one(table, tmp_path):
    out = tmp_path / "out"
    analyze(table, "--out", out)
    assert (out / "tables" / "calibrated_means.csv").exists()
    (out / "notes.txt").write_text("Mine")

    result = analyze(table, "--out", out, "--public")

    assert result.exit_code == 0
    assert "has replaced a confidential one" in result.stderr
    assert "also holds 1 other file, such as notes.txt" in result.stderr
    assert not any(b"paper1" in path.read_bytes() for path in out.rglob("*.*"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("reviews.csv", "submission_id,review_id\n"),
        ("submissions/7.html", ""),
        ("tables/departures.csv", "submission_id,title\n"),
        ("internal/analysis.json", '{"audience": "chairs"}'),
    ],
)
def test_a_public_run_refuses_a_folder_with_confidential_results(table, tmp_path, name, content):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    path.write_text(content)
    result = analyze(table, "--out", tmp_path / "out", "--public")
    assert result.exit_code == 2
    assert f"confidential results, such as {name}" in result.output
    assert not (tmp_path / "out" / "analysis.html").exists()


def test_an_analysis_of_the_last_release_is_set_beside_this_one(table, tmp_path):
    released = Path(__file__).parents[1] / "releases" / "v1"
    assert analyze(table, "--out", tmp_path / "out", "--compare", released).exit_code == 0

    old, new = read(released), read(tmp_path / "out")
    rows = {row["Figure"]: row for row in new["studies"]["comparison"]["tables"]["comparison"]}
    assert list(rows["Submissions"].values())[1::3] == [old["submissions"], 300]
    effect = rows["Convergence, in points for each point"]
    assert effect["Simulated 2029"] == old["conformity"]["peer_effect"]["estimate"]
    assert effect["This cycle"] == new["conformity"]["peer_effect"]["estimate"]
    assert rows["Accepted, of those reviewed"]["This cycle"] == "not studied"


def test_the_reviewer_pool_is_read_without_its_names(table, tmp_path):
    pool = tmp_path / "pool.csv"
    pool.write_text("Name;Gender;Organization\n" + "Ada;f;Example Lab\n" * 12 + "Bo;m\n")

    analyze(table, "--out", tmp_path / "out", "--reviewers", pool)

    study = read(tmp_path / "out")["studies"]["pool"]
    assert study["sample"] == {"reviewers": 13}
    assert list(study["tables"]) == ["pool_institution"]
    assert study["figures"]["institution"] == "Example Lab"


@pytest.mark.parametrize(
    "content", [None, "", "name,gender\nAda,f\n", "country\n", 'country\n"Peru', "[{}]"]
)
def test_a_bad_pool_is_named_with_its_cure_and_nothing_is_written(table, tmp_path, content):
    pool = tmp_path / "pool.csv"
    if content is not None:
        pool.write_text(content)
    result = analyze(table, "--out", tmp_path / "out", "--reviewers", pool)
    assert result.exit_code == 2
    assert "pool.csv" in result.output
    assert not (tmp_path / "out").exists()


def test_iclr_2018_gives_its_known_figures(shared_data, tmp_path):
    folder = shared_data / "venues" / "iclr2018"
    notes, before = folder / "notes.jsonl.gz", folder / "before.csv"

    analyze(notes, "--before", before, "--out", tmp_path, "--no-models")

    found = read(tmp_path)
    assert found["score_changes"] == {"increase": 284, "decrease": 43, "keep": 2234, "unknown": 187}
    toward, away, _, peer_effect, causal_effect = found["conformity"].values()
    assert (toward, away, round(peer_effect["estimate"], 3), causal_effect) == (
        241,
        56,
        0.103,
        None,
    )


def test_groups_from_a_file_are_in_the_json(table, tmp_path):
    rows = "".join(f"paper{n},{'yes' if n % 3 else 'no'}\n" for n in range(301))
    (groups := tmp_path / "groups.csv").write_text(f"submission_id,industry\n{rows}")
    result = analyze(table, "--out", tmp_path / "out", "--groups", groups)
    found = read(tmp_path / "out")["groups"]["industry"]["no"]
    assert (found["submissions"], found["acceptance_gap"]) == (100, None)
    assert found["rise_gap"]["low"] < 0 < found["rise_gap"]["high"]
    assert "paper300" in result.stderr
