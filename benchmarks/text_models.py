"""Reviews a second of the text models and their rivals, side by side on the same reviews.

    python benchmarks/text_models.py ../shared/data/venues/iclr2020

Rates are by the CPU time of one thread. Unless given --no-transformers, it needs `pip install
sentence-transformers`, and downloads MiniLM once.
"""

import random
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from support import padded_habnet
from threadpoolctl import threadpool_limits

from chairside.model.devices import within_budget
from chairside.model.habnet.batches import ReviewInput, TensorBatch, word_input
from chairside.model.habnet.network import HabNet
from chairside.model.habnet.predictor import TextPredictor, load_predictor
from chairside.model.habnet.tokens import TokenizedReview
from chairside.model.text.sentences import recent_documents, split_sentences
from chairside.model.training.habnet_recipes import MINILM
from chairside.workers.loading import load_venue

CPU = torch.device("cpu")
# Each form gets the batches that suit it: the plain one is quickest a review at a time.
TUNED_BUDGET, PLAIN_BUDGET = 4096, 1
REPEATS = 3
START_UP = """
import time
from chairside.model.habnet.predictor import load_predictor
reader = load_predictor("fast", "cpu")
loaded = time.process_time()
reader.read(["A fine paper."])
print(f"A new process has loaded fast after {loaded:.2f} s,", end=" ")
print(f"and has read its first review after {time.process_time():.2f} s")
"""


def seconds(work: Callable[[], object]) -> float:
    """The best of three runs, which leaves out compiling and other first-call costs."""
    times = []
    for _ in range(REPEATS):
        recent_documents.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def batches(inputs: Sequence[ReviewInput], budget: int) -> list[TensorBatch]:
    sizes = [len(review.rows) for review in inputs]
    return [TensorBatch.of(inputs[run], CPU) for run in within_budget(sizes, budget)]


@torch.inference_mode()
def compare_forms(network: HabNet, inputs: Sequence[ReviewInput]) -> None:
    tuned_batches, plain_batches = batches(inputs, TUNED_BUDGET), batches(inputs, PLAIN_BUDGET)

    def tuned() -> torch.Tensor:
        return torch.cat([network(batch).reviews.vectors for batch in tuned_batches])

    def padded() -> torch.Tensor:
        return torch.cat([padded_habnet.encode_reviews(network, batch) for batch in plain_batches])

    tuned_rate, plain_rate = len(inputs) / seconds(tuned), len(inputs) / seconds(padded)
    gap = (tuned() - padded()).abs().max()
    show("HabNet, plain padded form", plain_rate)
    show(
        "HabNet, as it is trained",
        tuned_rate,
        f"{tuned_rate / plain_rate:.1f}x plain, within {gap:.0e}",
    )


def compare_with_ridge(fast: TextPredictor, texts: Sequence[str], ratings: Sequence[float]) -> None:
    tfidf = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    ridge = Ridge().fit(tfidf.fit_transform(texts), ratings)
    limit = len(texts) / seconds(lambda: ridge.predict(tfidf.transform(texts)))
    show("TF-IDF ridge, text to a score", limit)
    through_torch = TextPredictor(fast.model, fast.version, CPU)
    for name, reader in ("fast", fast), ("fast through PyTorch", through_torch):
        rate = len(texts) / seconds(lambda reader=reader: reader.read(texts))
        show(f"{name}, text to highlights", rate, f"{rate / limit:.2f}x TF-IDF ridge")


def compare_with_transformers(fast: TextPredictor, texts: Sequence[str]) -> None:
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    # MiniLM cuts its input at 256 tokens, so it reads a whole review only sentence by sentence.
    few = texts[: max(len(texts) // 10, 1)]
    sentences = [text[start:end] for text in few for start, end in split_sentences(text)]
    minilm = SentenceTransformer(MINILM, device="cpu")
    rival = len(few) / seconds(lambda: minilm.encode(sentences))
    show("sentence-transformers, MiniLM", rival)

    rate = len(texts) / seconds(lambda: fast.read(texts))
    show("fast, text to highlights", rate, f"{rate / rival:.1f}x MiniLM")


def show_growth(fast: TextPredictor, texts: Sequence[str]) -> None:
    prose = " ".join(texts).split(" ")
    letters = [word for word in prose if word.isalpha()]
    for name, words, sizes in (
        ("review", prose, (10_000, 100_000)),
        ("sentence", letters, (1_000, 10_000)),
    ):
        for size in sizes:
            text = " ".join((words * (size // len(words) + 1))[:size])
            elapsed = seconds(lambda text=text: fast.read([text]))
            memory = peak_megabytes(lambda text=text: fast.read([text]))
            print(f"One {name} of {size:>7,} words: {elapsed:6.3f} s, {memory:5.0f} MB at most")


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def show(name: str, rate: float, remark: str = "") -> None:
    print(f"{name:<44}{rate:8.1f} reviews/s  {remark}", flush=True)


@click.command(help=__doc__)
@click.argument("venue", type=click.Path(exists=True, path_type=Path))
@click.option("--reviews", default=400, show_default=True, help="Transformers read a tenth.")
@click.option("--transformers/--no-transformers", default=True, help="Also time MiniLM.")
def main(venue: Path, reviews: int, transformers: bool) -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
    rated = [t.review for t in load_venue([venue])[0].threads() if t.review.rating is not None]
    rated = [review for review in rated if TokenizedReview.parse(review.text).spans]
    sample = random.Random(0).sample(rated, min(reviews, len(rated)))
    texts = [review.text for review in sample]
    words = sum(len(text.split()) for text in texts) / len(texts)
    print(f"{len(texts)} reviews of {words:.0f} words on average")

    fast = load_predictor("fast", "cpu")
    inputs = [word_input(TokenizedReview.parse(text), fast.model.vocabulary) for text in texts]
    compare_forms(fast.model.networks[0], inputs)
    compare_with_ridge(fast, texts, [review.rating for review in sample])
    if transformers:
        compare_with_transformers(fast, texts)
    show_growth(fast, texts)
    subprocess.run([sys.executable, "-c", START_UP], check=True)


if __name__ == "__main__":
    main()
