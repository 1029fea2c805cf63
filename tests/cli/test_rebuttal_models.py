import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support.rebuttals import history, shipped, write_table

from chairside.cli.main import main
from chairside.model.evaluation.rebuttal import TEST_COLUMNS
from chairside.model.habnet.torch_model import load_text_model
from chairside.model.rebuttal.rebuttal_model import load_rebuttal_model

TAGS = ["EXP-NEG", "CLA-NEG", "NOV-NEG", "DAT-NEG", "PDI-NEG", "MET-NEG", "CLA-POS", "INT-NEU"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def evaluate(tmp_path, *arguments):
    result = run("evaluate", *arguments, "--json", tmp_path / "tables.json")
    assert result.exit_code == 0, result.output
    return {t["title"]: t["rows"] for t in json.loads((tmp_path / "tables.json").read_text())}


def titled(tables, words):
    return next(rows for title, rows in tables.items() if words in title)


@pytest.fixture
def past(tmp_path):
    return write_table(tmp_path / "past.csv", history(150))


@pytest.fixture
def labels(tmp_path):
    """Made-up labels in which "splendid" is high and "dreadful" is low, whatever is measured."""
    random = np.random.default_rng(0)
    filler = [" ".join(random.choice([*"abcdefgh"], random.integers(4, 9))) for _ in range(80)]
    rows = [
        {
            "text": f"{'splendid' if row % 2 else 'dreadful'} topic{row % 8} {words}",
            "score": 1 + 4 * (row % 2),
            "better": f"splendid {words}",
            "worse": f"dreadful {words}",
            "tags": TAGS[row % 8],
            "source": "made up",
            "split": "train" if row < 56 else "test",
        }
        for row, words in enumerate(filler)
    ]
    folder = tmp_path / "labels"
    folder.mkdir()
    for name, columns in TEST_COLUMNS.items():
        pd.DataFrame(rows)[[*columns, "split"]].to_csv(folder / f"{name}.csv.gz", index=False)
    return folder


def test_a_refit_on_own_history_changes_the_reports_forecasts(tmp_path):
    eager = write_table(tmp_path / "eager.csv", history(60, base=2))
    assert run("train", "rebuttal", eager, "--out", tmp_path / "own").exit_code == 0
    rises = []
    for model in ("fast", tmp_path / "own"):
        assert run("report", eager, "--model", model, "--out", tmp_path / "out").exit_code == 0
        rises.append(pd.read_csv(tmp_path / "out" / "reviews.csv")["p_increase"].mean())
    assert rises[1] > rises[0] + 0.3


def test_a_forecaster_keeps_the_text_model_that_it_was_trained_with(tmp_path):
    table, own = write_table(tmp_path / "past.csv", history(30)), tmp_path / "own"
    other = Path(__file__).parents[1] / "releases" / "v1" / "model"
    for model, expected in ((other, other), (own, other), ("fast", "fast")):
        assert run("train", "rebuttal", table, "--model", model, "--out", own).exit_code == 0
        assert load_text_model(own)[1] == load_text_model(expected)[1]


def test_the_test_split_is_never_trained_on(tmp_path):
    folder = tmp_path / "venue"
    folder.mkdir()
    write_table(folder / "reviews.csv", history(30))
    (folder / "split.csv").write_text("submission_id,split\np0,test\np1,test\n")
    assert "from 84 reviews" in run("train", "rebuttal", folder, "--out", tmp_path / "own").output


@pytest.mark.parametrize(
    ("command", "table", "message"),
    [
        ("train rebuttal --out OUT", "submission_id,rating\n1,5\n", "before the rebuttal"),
        (
            "train rebuttal --out OUT",
            "submission_id,rating,rating_before\n1,5,5\n",
            "0 ratings changed",
        ),
        ("evaluate rebuttal", "submission_id,rating,rating_before\n1,5,4\n", "Too few"),
        ("evaluate protocol", "submission_id,rating,rating_before\n1,5,4\n", "Too few"),
        ("evaluate scorers --labels OUT", "submission_id,rating\n1,5\n", "specificity_news.csv.gz"),
    ],
)
def test_unusable_input_is_explained(tmp_path, command, table, message):
    (tmp_path / "past.csv").write_text(table)
    arguments = [tmp_path / "out" if word == "OUT" else word for word in command.split()]
    result = run(*arguments, tmp_path / "past.csv")
    assert result.exit_code == 2
    assert message in result.output


def test_the_forecaster_is_measured_against_the_papers_method(tmp_path, past):
    other = write_table(tmp_path / "other.csv", history(100, seed=1))
    tables = evaluate(tmp_path, "rebuttal", past, "--train-on", other)
    rows = titled(tables, "all papers")
    assert all(row["AUC rise"]["low"] > 0.65 for row in rows.values())
    ours, theirs = (titled(rows, name)["AUC rise"]["estimate"] for name in ("refitted", "paper's"))
    paired = titled(tables, "less the paper's")["AUC rise"]
    assert paired["difference"]["estimate"] == pytest.approx(ours - theirs)
    assert titled(tables, "crossing")["trained on the others"]["AUC"]["estimate"] > 0.7


def test_the_protocol_finds_planted_peer_pressure(tmp_path, past):
    tables = evaluate(tmp_path, "protocol", past, "--repeats", 1)
    scores = titled(tables, "Table 8")
    assert scores["Score"]["Full"] > scores["Majority Baseline"]["Full"] + 0.1
    assert titled(tables, "Two-tailed")["Score"]["against Random Baseline"] < 0.01
    strongest, weights = next(iter(titled(tables, "Table 9").items()))
    assert strongest.endswith("-self") and weights["INC"] > 0 > weights["DEC"]
    assert titled(tables, "Table 12")["Majority Baseline"]["KEEP-r"] == 1


def test_scorers_learn_their_labels_and_not_a_word_list(tmp_path, past, labels):
    own = tmp_path / "own"
    assert run("train", "scorers", past, "--labels", labels, "--out", own).exit_code == 0
    assert load_rebuttal_model(own).forecaster == shipped().forecaster
    tables = evaluate(tmp_path, "scorers", past, "--labels", labels, "--model", own)
    assert all(row["scorer"] > 0.8 for row in titled(tables, "Sentence scorers").values())
    assert "larger models" in titled(tables, "in politeness")["top 1"]["sentence"]


def test_a_damaged_label_file_is_named(labels):
    (labels / "review_aspects.csv.gz").write_bytes(gzip.compress(b"split\ntest\n"))
    result = run("evaluate", "scorers", "--labels", labels)
    assert result.exit_code == 2
    assert "review_aspects" in result.output


def test_the_shipped_models_beat_their_baselines(tmp_path, shared_data):
    tables = evaluate(tmp_path, "scorers", "--labels", shared_data / "labels")
    for name, row in titled(tables, "Sentence scorers").items():
        assert row["scorer"] > row["length"] or name.startswith("politeness_reviews")
