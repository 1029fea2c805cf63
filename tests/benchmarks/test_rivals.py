import json

import pytest
import rivals
import torch
from click.testing import CliRunner
from rival_models.common import BothWays
from rival_models.contest import OVER_WORDS
from support.text_models import (
    BLAME,
    PRAISE,
    WORDS,
    review_text,
    write_encoder,
    write_glove,
    write_past_venue,
)
from torch import nn

from chairside.core.config import VenueConfig
from chairside.model.habnet.batches import Groups, TensorBatch, word_input
from chairside.model.habnet.tokens import TokenizedReview, Vocabulary
from chairside.workers.loading import load_past_venues

CPU = torch.device("cpu")
VOCABULARY = Vocabulary(WORDS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rivals")
    write_past_venue(folder / "past.csv")
    write_glove(folder / "glove.txt")
    write_encoder(folder / "encoder")
    return folder


def inputs(*texts):
    return [word_input(TokenizedReview.parse(text), VOCABULARY) for text in texts]


def untrained(name):
    torch.manual_seed(0)
    return OVER_WORDS[name](nn.Embedding(len(VOCABULARY), 16), 16)


@pytest.mark.parametrize("name", OVER_WORDS)
def test_each_network_learns_praise_from_blame(name):
    network = untrained(name)
    batch = TensorBatch.of(
        inputs(*(f"The proof is {word}." for word in (*PRAISE[:2], *BLAME[:2]))), CPU
    )
    optimizer = torch.optim.Adam(network.parameters(), 0.003, fused=True)
    for _ in range(20):
        optimizer.zero_grad()
        ratings = network.rate(network.encode(batch))
        nn.functional.cross_entropy(ratings, torch.tensor([9, 9, 0, 0])).backward()
        optimizer.step()
    scores = network.eval().scores(network.encode(batch))
    assert scores[:2].min() > scores[2:].max()
    heads = "papers", "decision"
    unused = [
        n for n, w in network.named_parameters() if w.grad is None and not n.startswith(heads)
    ]
    assert unused == []


@pytest.mark.parametrize("name", OVER_WORDS)
def test_a_review_reads_the_same_alone_as_among_longer_and_shorter_ones(name):
    network, reviews = untrained(name).eval(), inputs(review_text(1, 1), "Novel", review_text(9, 9))
    alone = torch.cat([network.encode(TensorBatch.of([review], CPU)) for review in reviews])
    together = network.encode(TensorBatch.of(reviews, CPU))
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)
    assert network.decide(together, Groups([1, 2])).isfinite().tolist() == [True, True]


def test_both_ways_is_a_bidirectional_layer():
    ours, theirs = BothWays(nn.GRU, 4, 3), nn.GRU(4, 3, bidirectional=True)
    backwards = {f"{name}_reverse": w for name, w in ours.leftwards.state_dict().items()}
    theirs.load_state_dict(ours.rightwards.state_dict() | backwards)
    sequences = [torch.randn(length, 4) for length in (3, 1, 6)]
    torch.testing.assert_close(list(ours(sequences)), [theirs(x)[0] for x in sequences])


def tables(folder, tmp_path, *options):
    arguments = [folder / "past.csv", "--vectors", folder / "glove.txt", "--epochs", 1, *options]
    arguments += [
        "--system",
        "HabNet",
        "--system",
        "BERT",
        "--encoder",
        folder / "encoder",
        "--json",
        tmp_path / "out.json",
    ]
    result = CliRunner().invoke(rivals.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return {t["title"]: t["rows"] for t in json.loads((tmp_path / "out.json").read_text())}


def test_the_run_that_is_best_on_dev_is_measured_against_habnet(folder, tmp_path):
    rates = "--learning-rate", 1e-9, "--learning-rate", 0.005
    tried, ratings, _, gaps = tables(folder, tmp_path, *rates, "--split", "dev").values()
    spearman = {name: row["Spearman"]["estimate"] for name, row in ratings.items()}
    for name, value in spearman.items():
        assert value > 0.5
        runs = tried[name]["Learning rate 1e-09"], tried[name]["Learning rate 0.005"]
        assert value == pytest.approx(max(map(float, runs)), abs=0.001)
    gap = gaps["BERT"]["Spearman"]["estimate"]
    assert gap == pytest.approx(spearman["BERT"] - spearman["HabNet"])


def test_peerreads_unrated_papers_count_as_accepted(folder, tmp_path):
    (reviews := tmp_path / "2017" / "reviews").mkdir(parents=True)
    for number in range(10):
        paper = {
            "id": str(number),
            "title": "A",
            "reviews": [{"comments": review_text(8, 0, number)}],
        }
        (reviews / f"{number}.json").write_text(json.dumps(paper))
    (reviews.parent / "split.csv").write_text(
        "submission_id,split\n" + "".join(f"{number},test\n" for number in range(10))
    )
    ((past, _),) = load_past_venues([folder / "past.csv"], VenueConfig())
    found = tables(folder, tmp_path, "--accepted", reviews.parent, "--learning-rate", 0.005)
    _, decisions, _ = found
    assert decisions.startswith(f"Decisions: {len(past.part('test').papers) + 10} papers")
    assert found[decisions]["HabNet"]["AUC"]["estimate"] > 0.8
