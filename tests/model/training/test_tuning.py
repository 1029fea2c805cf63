import csv
import shutil
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file, save_file
from support.openreview import VENUE
from support.service import cli
from support.text_models import review_text, write_encoder, write_past_venue

from chairside.core.config import VenueConfig
from chairside.core.errors import InputError
from chairside.model.habnet import network as network_module
from chairside.model.habnet.batches import TensorBatch, piece_inputs
from chairside.model.habnet.predictor import load_predictor
from chairside.model.habnet.tokens import TokenizedReview
from chairside.model.habnet.torch_model import TorchNetworks
from chairside.model.habnet.transformer import load_pretrained
from chairside.model.models import Models
from chairside.model.training import habnet_loop
from chairside.model.training.habnet import train_text_model
from chairside.model.training.habnet_recipes import RECIPES
from chairside.workers.jobs.reporting import Reporter
from chairside.workers.loading import load_past_venues

CPU = torch.device("cpu")
SENTENCES = ["the proofs is poor .", "novel .", "this paper is about methods and not models ."]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_past_venue(tmp_path_factory.mktemp("venue") / "past.csv")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, encoder, table):
    """A model whose encoder is gone, so all that it needs must be in its own folder."""
    folder = tmp_path_factory.mktemp("tuned")
    source = shutil.copytree(encoder, folder / "encoder")
    options = (
        "--recipe",
        "tuned",
        "--encoder",
        source,
        "--layers",
        2,
        "--learning-rate",
        0.005,
        "--epochs",
        3,
    )
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("CHAIRSIDE_HOME", str(folder / "home"))
        cli("train", "text", table, "--out", folder / "model", *options)
    shutil.rmtree(source)
    return folder / "model"


@pytest.fixture
def train(encoder, table):
    venues = [load_past_venues([table], VenueConfig())[0][0]]

    def network(workspace, progress=lambda *_: lambda done: None, **changes):
        recipe = RECIPES["tuned"].changed(str(encoder), epochs=1, papers_per_venue=24, **changes)
        return train_text_model(venues, recipe, CPU, workspace, progress).networks[0]

    return network


def weights(network):
    return torch.nn.utils.parameters_to_vector(network.parameters())


def batch_of(model, text):
    return TensorBatch.of(piece_inputs([TokenizedReview.parse(text)], model.pieces), CPU)


def test_the_network_learns_and_marks_whole_words(tuned):
    reader = load_predictor(tuned)
    assert reader.model.manifest.training["dev_spearman_of_members"][0] > 0.5
    text = review_text(8, 0) + " Half a character \ud83d is in the methods."
    kind, harsh = reader.read([text, review_text(0, 8)])
    assert kind.score > harsh.score
    assert reader.paper_scores([[kind] * 3])[0] > reader.paper_scores([[harsh] * 3])[0]
    marked = {text[start:end] for start, end in kind.word_spans}
    assert marked
    assert marked <= set(text.replace(".", "").split())


def test_each_word_is_the_mean_of_its_pieces_in_its_own_sentence(tuned, encoder, monkeypatch):
    monkeypatch.setitem(network_module._TOKEN_BUDGET, "cpu", 26)  # Two batches, one with padding.
    model = load_predictor(tuned, exact=True).model
    words, tokenizer = model.networks[0].contextual, load_pretrained(str(encoder))[0]
    expected = []
    for sentence in SENTENCES:
        tokens = tokenizer(sentence, return_tensors="pt")
        states = words.narrow(words.norm(words.transformer(tokens.input_ids).last_hidden_state[0]))
        for word in range(len(sentence.split())):
            expected.append(states[slice(*tokens.word_to_tokens(word))].mean(dim=0))
    batch = batch_of(model, "\n".join(SENTENCES))
    torch.testing.assert_close(words(batch.rows, batch.sentences), torch.stack(expected))


@pytest.mark.parametrize("is_mixed", [False, True])
def test_checkpointing_keeps_less_and_gives_the_same_gradients(tuned, is_mixed):
    model = load_predictor(tuned).model
    network, batch = model.networks[0].train(), batch_of(model, review_text(4, 4))

    def gradients_and_kept():
        kept = []
        torch.manual_seed(0)
        network.zero_grad()
        with (
            torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x) or x, lambda x: x),
            torch.autocast("cpu", enabled=is_mixed),  # As a GPU trains.
        ):
            loss = network.rate(network.encode(batch)).square().sum()
        loss.backward()
        found = [w.grad for w in network.pretrained().parameters() if w.grad is not None]
        return found, sum(x.numel() for x in kept)

    gradients, kept = gradients_and_kept()
    with patch.object(network_module, "checkpoint", lambda read, *inputs, **_: read(*inputs)):
        plain_gradients, plain_kept = gradients_and_kept()
    assert gradients
    torch.testing.assert_close(gradients, plain_gradients)
    assert kept < plain_kept


def test_the_encoder_is_trained_unless_its_rate_is_zero(tmp_path, train, encoder):
    before = weights(load_pretrained(str(encoder))[1])
    assert 0 < (weights(train(tmp_path).pretrained()) - before).abs().max() < 1e-3
    assert torch.equal(weights(train(tmp_path, encoder_learning_rate=0).pretrained()), before)


def test_a_run_resumed_within_an_epoch_equals_an_unbroken_one(tmp_path, train, monkeypatch):
    monkeypatch.setattr(habnet_loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    advances = []

    def interrupt_once(stage, total):
        def advance(papers):
            advances.append(papers)
            if advances == [0, 8, 8]:
                raise KeyboardInterrupt

        return advance if stage.startswith("Epoch") else lambda papers: None

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", interrupt_once)
    resumed = train(tmp_path / "broken", interrupt_once)
    assert advances == [0, 8, 8, 16, 8]
    assert torch.equal(weights(resumed), weights(train(tmp_path / "unbroken")))


def test_a_step_that_runs_out_of_memory_is_made_in_parts(tmp_path, train):
    sizes, batch = [], TensorBatch.of

    def with_room_for_two_papers(reviews, device):
        if len(reviews) > 6:
            raise torch.OutOfMemoryError
        sizes.append(len(reviews))
        return batch(reviews, device)

    with patch.object(TensorBatch, "of", with_room_for_two_papers):
        assert weights(train(tmp_path)).isfinite().all()
    assert sum(sizes) > 24 * 3


def test_training_goes_on_from_a_tuned_model(tmp_path, tuned, table):
    source = load_predictor(tuned).model.networks[0].architecture.encoder
    options = "--start", tuned, "--encoder", source, "--epochs", 1, "--papers-per-venue", 4
    cli("train", "text", table, "--out", tmp_path / "next", "--recipe", "tuned", *options)
    before, after = (load_predictor(f).model.networks[0] for f in (tuned, tmp_path / "next"))
    assert 0 < (weights(after) - weights(before)).abs().max() < 0.01
    assert "lacks a network" in cli(
        "train", "text", table, "--out", tmp_path / "x", *options, status=2
    )


def test_a_report_uses_it_and_caches_its_predictions(tmp_path, tuned):
    venue = write_past_venue(tmp_path / "new.csv", papers=6, seed=1)
    cli("report", venue, "--model", tuned, "--out", tmp_path / "first")
    with patch.object(TorchNetworks, "run", side_effect=AssertionError("read again")):
        cli("report", venue, "--model", tuned, "--out", tmp_path / "again")
    first, again = ((tmp_path / name / "reviews.csv").read_text() for name in ("first", "again"))
    assert first == again
    assert len({row["text_rating"] for row in csv.DictReader(first.splitlines())}) > 10


def test_the_service_uses_it(tuned, service, conference):
    service.context.reporter = Reporter(
        service.store, Models(str(tuned)), service.context.pseudonyms
    )
    cli("venue", "connect", VENUE)
    service.settle()
    assert len(service.reports()) == service.status().submissions > 0


def test_bad_options_and_encoders_are_refused(tmp_path, encoder, table):
    def refusal(*options):
        return " ".join(
            cli("train", "text", table, "--out", tmp_path / "m", *options, status=2).split()
        )

    short = write_encoder(tmp_path / "short", max_position_embeddings=64)
    assert "need --recipe tuned" in refusal("--encoder-learning-rate", 0)
    assert "only 2 layers" in refusal("--recipe", "tuned", "--encoder", encoder, "--layers", 3)
    assert "tokens at once" in refusal("--recipe", "tuned", "--encoder", short)


def test_a_damaged_tokenizer_is_named_as_damage(tmp_path, tuned):
    path = shutil.copytree(tuned, tmp_path / "model") / "text.safetensors"
    tensors = load_file(path)
    save_file(tensors | {"tokenizer": tensors["tokenizer"][:50].clone()}, path)
    with pytest.raises(InputError, match="damaged"):
        load_predictor(path.parent)
