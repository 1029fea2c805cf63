"""Checks and measures all that runs on a GPU, in under ten minutes and with no network.

    PYTHONPATH=tests python benchmarks/gpu.py

It trains three small models, compares predictions with the CPU's, measures speed, runs out of
memory on purpose, and starts a real worker. Without CUDA the same steps run on the CPU, which tries
the script and says nothing about a GPU. It exits with 1 if a check fails.
"""

import json
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import structlog
import torch
from support.service import OPERATOR_SECRET, Processes

from chairside.cli import models as model_commands
from chairside.core.config import VenueConfig
from chairside.core.db.cache import PredictionCache
from chairside.core.db.database import batches
from chairside.core.errors import ChairsideError
from chairside.core.predictions import TextPrediction
from chairside.model.devices import Batcher, choose_device, describe_device, quickest_dtype
from chairside.model.habnet.batches import TensorBatch
from chairside.model.habnet.predictor import TextPredictor, load_predictor
from chairside.model.habnet.torch_model import TorchNetworks, load_text_model
from chairside.model.habnet.transformer import load_pretrained
from chairside.model.text.sentences import FormText
from chairside.model.training.habnet import train_text_model
from chairside.model.training.habnet_recipes import MINILM, RECIPES
from chairside.workers.demo.simulation import VENUE, write_simulated_venue
from chairside.workers.loading import load_past_venues, load_venue

# In standard deviations of ratings. cuDNN multiplies in TF32, and sentence vectors are kept in
# float16, so even float32 is not exact. One point on a scale of ten is about 0.65.
FLOAT32_TOLERANCE, MIXED_TOLERANCE = 0.01, 0.05
REVIEWS_COMPARED = 48
REVIEWS_AT_ONCE = {"cpu": 64, "cuda": 1024}
SECONDS_OF_READING = 5
SUBMISSIONS_TO_TRAIN_ON, SUBMISSIONS_TO_SERVE = 100, 30


class CheckFailedError(Exception):
    pass


@dataclass(frozen=True)
class Bench:
    device: torch.device
    folder: Path
    encoder: str
    past_venue: Path
    texts: Sequence[FormText]

    def train(self, recipe: str) -> str:
        venues = [past for past, _ in load_past_venues([self.past_venue], VenueConfig())]
        source = {} if recipe == "tuned" else {"vectors": self.encoder}
        source |= {} if recipe == "fast" else {"encoder": self.encoder}
        chosen = RECIPES[recipe].changed(epochs=1, **source)
        started = time.perf_counter()
        model = train_text_model(venues, chosen, self.device, self.folder / "training")
        seconds = time.perf_counter() - started
        if not all(weights.isfinite().all() for weights in model.networks[0].parameters()):
            raise CheckFailedError("some weights are no longer numbers")
        (self.folder / recipe).mkdir()
        model.save(self.folder / recipe)
        learnt = model.manifest.training["dev_spearman_of_members"][0]
        return f"one epoch in {seconds:.0f} s, dev Spearman {learnt:.2f} on simulated reviews"

    def compare(self, model: str | Path) -> str:
        texts = self.texts[:REVIEWS_COMPARED]
        on_cpu = load_predictor(model, "cpu", exact=True)
        expected = on_cpu.read(texts)
        exact, quickest = (load_predictor(model, self.device.type, exact=e) for e in (True, False))
        in_float32 = within(FLOAT32_TOLERANCE, expected, exact.read(texts))
        as_served = within(MIXED_TOLERANCE, expected, quickest.read(texts))
        # Both get the same predictions, or a near tie could change the order of a paper's reviews.
        papers = [expected[start : start + 3] for start in range(0, len(expected), 3)]
        odds = np.stack([reader.paper_scores(papers) for reader in (on_cpu, quickest)])
        if not np.allclose(*odds, rtol=0, atol=FLOAT32_TOLERANCE, equal_nan=True):
            raise CheckFailedError(f"log-odds differ by {np.nanmax(np.ptp(odds, axis=0)):.1e}")
        return f"within {in_float32:.1e} of the CPU's in float32, and {as_served:.1e} as served"

    def speed(self, model: str | Path) -> str:
        reader, size = load_predictor(model, self.device.type), REVIEWS_AT_ONCE[self.device.type]
        batches = [self.texts[start : start + size] for start in range(0, len(self.texts), size)]
        reader.read(batches[0])  # Compiling, and CUDA's first calls, are left out.
        count, started, cpu_started = 0, time.perf_counter(), time.process_time()
        for batch in cycle(batches):
            count += len(reader.read(batch))  # Predictions are arrays, so the GPU has finished.
            if (seconds := time.perf_counter() - started) >= SECONDS_OF_READING:
                break
        cpu_seconds = time.process_time() - cpu_started
        return f"{count / seconds:,.0f} reviews a second; {count / cpu_seconds:,.0f} a CPU second"

    def recover(self, model: str | Path) -> str:
        texts = self.texts[: REVIEWS_AT_ONCE[self.device.type]]
        reader = load_predictor(model, self.device.type)
        expected = reader.read(texts)
        with short_of_memory(reader, texts, self.device) as count_failures:
            found, failures = reader.read(texts), count_failures()
        if not failures:
            raise CheckFailedError("memory never ran out, so nothing was shown")
        how = "ran out" if self.device.type == "cuda" else "simulated: ran out"
        gap = within(MIXED_TOLERANCE, expected, found)
        return f"{how} {failures} time(s), and read all {len(texts)} reviews within {gap:.1e}"

    def serve(self, model: str | Path) -> str:
        notes = [n for n in simulated_notes(SUBMISSIONS_TO_SERVE) if "decision" not in n["content"]]
        with installation():
            os.environ.update(CHAIRSIDE_MODEL=str(model), CHAIRSIDE_DEVICE=self.device.type)
            with Processes() as processes:
                for queue in ("gpu", "default"):
                    processes.start("worker", "--queue", queue)
                processes.start("scheduler")
                processes.start("web")
                for batch in batches(notes, 200):
                    processes.send({"notes": batch}).raise_for_status()
                processes.settle()
                device = processes.events("models loaded")[0]["device"]
                reports = len(processes.reports(VENUE))
                texts = {t.id: FormText.of(t.review) for t in processes.venue(VENUE).threads()}
                on_cpu = load_predictor(model, "cpu", exact=True)
                cache = PredictionCache(processes.store, VENUE)
                stored = cache.read(texts, TextPrediction, on_cpu.version, _never_read)
        if not device.startswith(self.device.type) or reports != SUBMISSIONS_TO_SERVE:
            raise CheckFailedError(f"it made {reports} reports on {device}")
        some = list(texts)[:REVIEWS_COMPARED]
        expected = on_cpu.read([texts[key] for key in some])
        gap = within(MIXED_TOLERANCE, expected, [stored[key] for key in some])
        return f"{reports} reports from webhooks on {device}, with readings within {gap:.1e}"


@contextmanager
def installation() -> Iterator[None]:
    """Switches to an empty installation, whatever this machine's own settings are."""
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("CHAIRSIDE_")]:
            del os.environ[name]
        os.environ.update(CHAIRSIDE_HOME=home, CHAIRSIDE_WEBHOOK_SECRET=OPERATOR_SECRET)
        yield


def simulated_notes(submissions: int) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        path, _ = write_simulated_venue(Path(folder), submissions)
        return [json.loads(line) for line in path.read_text().splitlines()]


def _never_read(texts: Sequence[FormText]) -> list[TextPrediction]:
    raise CheckFailedError(f"the worker left {len(texts)} reviews unread")


def within(
    tolerance: float, expected: Sequence[TextPrediction], found: Sequence[TextPrediction]
) -> float:
    """The largest difference in a score or a sentence's push, or as a share of a review's vector.

    The vectors count too, since a network may have next to no weight in a score.
    """
    first, second = (
        np.concatenate(
            [[prediction.score, *prediction.sentence_push] for prediction in predictions]
        )
        for predictions in (expected, found)
    )
    right, given = (
        np.float32([r.vector for r in predictions]) for predictions in (expected, found)
    )
    shares = np.linalg.norm(given - right, axis=1) / np.linalg.norm(right, axis=1).clip(min=1e-6)
    gap = float(np.concatenate([np.abs(first - second), shares]).max())
    if not gap <= tolerance:  # NaN fails too.
        raise CheckFailedError(f"readings differ by {gap:.1e}, where {tolerance} is allowed")
    return gap


def short_of_memory(
    reader: TextPredictor, texts: Sequence[FormText], device: torch.device
) -> AbstractContextManager[Callable[[], int]]:
    """Leaves room for one review but not for a batch. It gives a way to count the failures."""
    return (_capped_memory if device.type == "cuda" else _simulated_shortage)(reader, texts)


@contextmanager
def _capped_memory(reader: TextPredictor, texts: Sequence[FormText]) -> Iterator[Callable[[], int]]:
    """The cap is PyTorch's own, for this process, so other users of the GPU notice nothing."""

    def peaks(part: Sequence[FormText]) -> tuple[int, int]:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        reader.read(part)
        return torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()

    # The cap counts what is reserved. A batch fails for sure if it can't hold what it allocates.
    _, for_one = peaks([max(texts, key=lambda form: len(form.text))])
    for_all, _ = peaks(texts)
    if for_all <= for_one:
        raise CheckFailedError("these reviews need no more memory together than alone")
    _, total = torch.cuda.mem_get_info()
    torch.cuda.empty_cache()
    before = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction((for_one + for_all) / 2 / total)
    try:
        yield lambda: torch.cuda.memory_stats()["num_ooms"] - before
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@contextmanager
def _simulated_shortage(
    reader: TextPredictor, texts: Sequence[FormText]
) -> Iterator[Callable[[], int]]:
    """A CPU never raises this error, so a GPU's batching is put in, and large batches refused."""
    refused, batch_of = [], TensorBatch.of

    def small_batch(reviews, device):
        if len(reviews) > len(texts) // 4:
            refused.append(len(reviews))
            raise torch.OutOfMemoryError
        return batch_of(reviews, device)

    networks = reader.networks
    if not isinstance(networks, TorchNetworks):  # On a CPU, `fast` reads without PyTorch.
        networks = TextPredictor(reader.model, reader.version).networks
    with (
        patch.object(reader, "networks", networks),
        patch.object(networks, "_batcher", Batcher(10**6)),
        patch.object(TensorBatch, "of", small_batch),
    ):
        yield lambda: len(refused)


def stand_in_encoder(folder: Path) -> str:
    """MiniLM's shape with random weights, over the words of `fast`. It costs the same to run."""
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *load_text_model("fast")[0].vocabulary.words]
    folder.mkdir()
    BertWordPieceTokenizer({word: n for n, word in enumerate(words)}).save(
        str(folder / "words.json")
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "words.json"), pad_token="[PAD]"
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_attention_heads": 12}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=6, **sizes)).save_pretrained(
        folder
    )
    return str(folder)


def minilm_or_stand_in(minilm: str, folder: Path) -> str:
    try:
        load_pretrained(minilm)
    except ChairsideError:
        print(f"{minilm} is not on this machine. Random weights of its shape stand in for it.")
        return stand_in_encoder(folder / "encoder")
    return minilm


def passes(name: str, check: Callable[[], str]) -> bool:
    """A failure doesn't end the run, since time on a GPU may be hard to get again."""
    try:
        print(f"ok      {name}: {check()}", flush=True)
    except Exception as error:
        print(f"FAILED  {name}: {error}", flush=True)
        if not isinstance(error, CheckFailedError):
            traceback.print_exc()
        return False
    return True


@click.command(help=__doc__)
@click.option(
    "--venue",
    type=click.Path(exists=True, path_type=Path),
    help="Read these reviews, and not simulated ones.",
)
@click.option(
    "--tuned",
    type=click.Path(exists=True, path_type=Path),
    help="Check this model, and not the one trained here.",
)
@click.option("--minilm", default=MINILM, metavar="NAME|DIR", help="Where MiniLM is, if anywhere.")
@model_commands.device_option
def main(venue: Path | None, tuned: Path | None, minilm: str, device: str | None) -> None:
    started = time.perf_counter()
    os.environ["HF_HUB_OFFLINE"] = "1"  # Read when transformers is imported, here and in workers.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    try:
        on = choose_device(device or "auto")
    except ChairsideError as error:
        raise click.UsageError(str(error)) from error
    print(f"{describe_device(on)}, {quickest_dtype(on)}, PyTorch {torch.__version__}")
    if on.type != "cuda":
        print("This run uses no GPU, and says nothing about CUDA.")
    # Reading an export makes a key in the home folder, so even that needs an empty installation.
    with installation(), tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        past_venue, _ = write_simulated_venue(folder, SUBMISSIONS_TO_TRAIN_ON)
        reviews = [thread.review for thread in load_venue([venue or past_venue])[0].threads()]
        texts = list(dict.fromkeys(FormText.of(review) for review in reviews if review.text))
        words = np.mean([len(form.text.split()) for form in texts])
        print(f"{len(texts):,} {'real' if venue else 'simulated'} reviews of {words:.0f} words")
        bench = Bench(on, folder, minilm_or_stand_in(minilm, folder), past_venue, texts)
        models = {
            "fast": "fast",
            "best": folder / "best",
            "tuned": tuned.resolve() if tuned else folder / "tuned",
        }
        checks = {f"Training {name}": partial(bench.train, name) for name in models}
        for step, check in (
            ("Readings", bench.compare),
            ("Speed", bench.speed),
            ("Out of memory", bench.recover),
        ):
            checks |= {f"{step}, {name}": partial(check, path) for name, path in models.items()}
        checks["Worker, tuned"] = partial(bench.serve, models["tuned"])
        outcomes = [passes(name, check) for name, check in checks.items()]
    print(f"{sum(outcomes)} of {len(outcomes)} passed in {time.perf_counter() - started:.0f} s")
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
