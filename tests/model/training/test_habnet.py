import json
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner
from support.text_models import review_text, write_encoder, write_glove, write_past_venue

from chairside.cli.main import main
from chairside.core.codec import encode
from chairside.core.config import VenueConfig
from chairside.core.errors import InputError
from chairside.model.habnet.predictor import load_predictor
from chairside.model.habnet.transformer import SentenceEncoder
from chairside.model.training.habnet import train_text_model
from chairside.model.training.habnet_recipes import RECIPES
from chairside.workers.loading import load_past_venues

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def table(tmp_path):
    return write_past_venue(tmp_path / "past.csv")


@pytest.fixture
def glove(tmp_path):
    return write_glove(tmp_path / "glove.txt")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def evaluate(tmp_path, *arguments):
    run("evaluate", *arguments, "--json", tmp_path / "result.json")
    return [table["rows"] for table in json.loads((tmp_path / "result.json").read_text())]


def test_a_chairs_own_model_learns_and_is_measured(tmp_path, table, glove):
    out = tmp_path / "model"
    run("train", "text", table, "--out", out, "--vectors", glove)

    options = table, "--model", out
    ratings, decisions, words, errors, removals = evaluate(
        tmp_path, "text", *options, "--baselines", "--insights"
    )
    spearman = ratings[str(out)]["Spearman"]
    assert 0.8 < spearman["low"] < spearman["estimate"] < spearman["high"]
    assert ratings["Majority"]["Spearman"]["estimate"] is None
    assert decisions[str(out)]["AUC"]["estimate"] > 0.85
    calibration = decisions[str(out)]["Calibration error"]
    assert 0 < calibration["estimate"] < 0.5
    assert calibration["low"] is calibration["high"] is None
    assert {"Naive Bayes", "Logistic regression", "SVM", "TF-IDF ridge"} < ratings.keys()
    assert "Scores alone" in decisions
    assert list(words) == ["Accepted", "Rejected"]
    assert len(errors) == 4
    changes = {name: row["Mean change"]["estimate"] for name, row in removals.items()}
    assert changes["Most favourable"] < changes["Random"] < changes["Least favourable"]

    other = write_past_venue(tmp_path / "other.csv", seed=1)
    (rows,) = evaluate(
        tmp_path, "venue", other, *options[1:], "--split", "all", "--ridge-on", table
    )
    assert rows["Reviews"][str(out)] == 270
    assert rows["Planted ratings: AUC"][str(out)]["estimate"] > 0.95


@pytest.mark.parametrize(("recipe", "networks"), [("plain", 1), ("best", 2)])
def test_a_transformer_in_a_folder_gives_both_kinds_of_vector(
    tmp_path, table, encoder, recipe, networks
):
    sources = "--encoder", encoder, "--vectors", encoder
    run("train", "text", table, "--out", tmp_path / "model", "--recipe", recipe, *sources)
    reader = load_predictor(tmp_path / "model")
    assert len(reader.model.networks) == networks
    kind, harsh = reader.read([review_text(8, 0), review_text(0, 8)])
    assert kind.score > harsh.score
    assert reader.paper_scores([[kind] * 3])[0] > reader.paper_scores([[harsh] * 3])[0]
    among_others, _ = reader.read([review_text(8, 0), "A sentence that is far longer " * 9])
    assert encode(among_others) == encode(kind)


def test_training_can_start_from_a_model_with_the_same_networks(tmp_path, table):
    out, options = tmp_path / "model", ("--start", "fast", "--epochs", 1, "--papers-per-venue", 4)
    run("train", "text", table, "--out", out, *options)
    fast, tuned = (load_predictor(name).model for name in ("fast", out))
    assert tuned.vocabulary.words == fast.vocabulary.words
    before, after = (model.networks[0].rating.weight for model in (fast, tuned))
    assert 0 < (after - before).abs().max() < 0.01
    message = run("train", "text", table, "--out", out, "--variant", "v2", *options, status=2)
    assert "lacks a network" in message


def test_sentence_vectors_ignore_padding_precision_and_order(encoder):
    sentences = ["The proof is poor and the method is flawed.", "Novel.", "half \ud83d", "Novel."]
    exact = SentenceEncoder(str(encoder), CPU, exact=True)
    alone = torch.cat([exact.encode([sentence]) for sentence in sentences])
    quick = SentenceEncoder(str(encoder), CPU)
    first = quick.encode(sentences)
    torch.testing.assert_close(first, alone, atol=0.05, rtol=0)
    assert torch.equal(quick.encode(sentences[::-1]).flip(0), first)


def weights_after(venues, glove, workspace, progress=lambda *_: lambda done: None, seed=0):
    recipe = RECIPES["plain"].changed(vectors=str(glove), epochs=2, width=8, seed=seed)
    model = train_text_model(venues, recipe, CPU, workspace, progress)
    return torch.nn.utils.parameters_to_vector(model.networks[0].parameters())


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, table, glove):
    venues, stages = [load_past_venues([table], VenueConfig())[0][0]], []

    def interrupt_once(stage, total):
        stages.append(stage[:7])
        if stages[-1] == "Epoch 2" and stages.count("Epoch 2") == 1:
            raise KeyboardInterrupt
        return lambda done: None

    with pytest.raises(KeyboardInterrupt):
        weights_after(venues, glove, tmp_path / "broken", interrupt_once)
    resumed = weights_after(venues, glove, tmp_path / "broken", interrupt_once)
    assert stages.count("Epoch 1") == 1
    assert torch.equal(resumed, weights_after(venues, glove, tmp_path / "unbroken"))
    assert not torch.equal(resumed, weights_after(venues, glove, tmp_path / "unbroken", seed=1))


def test_training_reads_nothing_of_the_test_split(tmp_path, table, glove):
    ((past, _),) = load_past_venues([table], VenueConfig())
    rest = tuple(d for d in past.venue.papers if past.split_of(d.id) != "test")
    assert len(rest) < len(past.venue.papers)
    without = replace(past, venue=replace(past.venue, papers=rest))
    assert torch.equal(
        weights_after([past], glove, tmp_path / "a"),
        weights_after([without], glove, tmp_path / "b"),
    )


def test_a_split_file_is_obeyed_and_checked(tmp_path):
    write_past_venue(tmp_path / "reviews.csv", papers=3)
    (tmp_path / "split.csv").write_text("submission_id,split\np0,test\np1,dev\np2,dev\n")
    ((past, _),) = load_past_venues([tmp_path], VenueConfig())
    assert [paper.id for paper in past.part("dev").papers] == ["p1", "p2"]
    (tmp_path / "split.csv").write_text("submission_id,split\np0,test\np1,validation\n")
    with pytest.raises(InputError, match=r"split\.csv, line 3"):
        load_past_venues([tmp_path], VenueConfig())


def test_bad_input_exits_with_2_and_writes_no_model(tmp_path, table, glove):
    out = tmp_path / "model"
    tiny = write_past_venue(tmp_path / "tiny.csv", papers=5)
    assert "Too few rated reviews" in run("train", "text", tiny, "--out", out, status=2)
    glove.write_text("the 1 2\nmethod 1 2 3\n")
    assert "line 2" in run("train", "text", table, "--out", out, "--vectors", glove, status=2)
    message = run("train", "text", table, "--out", out, "--vectors", tmp_path, status=2)
    assert "can't be loaded" in message
    assert not list(out.iterdir())
