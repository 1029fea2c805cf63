"""Prepares the train and dev splits for one network, and trains it with regular checkpoints."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ...core.predictions import ReviewPart
from ...core.progress_callback import Advance, Progress
from ..devices import Batcher, has_bfloat16
from ..habnet.batches import Groups, ReviewInput, TensorBatch, word_input
from ..habnet.manifest import RATING_CLASSES
from ..habnet.network import TwoHeads
from ..habnet.tokens import UNKNOWN, TokenizedReview, Vocabulary
from ..metrics import spearman
from .corpus import (
    PastVenue,
    TrainingPaper,
    check_enough,
    examples_of,
    in_batches,
    papers_of,
    stable_random,
)
from .habnet_recipes import NetworkRecipe

Inputs = Callable[[Sequence[TokenizedReview]], list[ReviewInput]]

_FEWEST_PAPERS_FOR_A_WORD = 4
_DEV_PAPERS_PER_VENUE = 400


class TrainingCase(NamedTuple):
    """One paper, ready for one network."""

    reviews: Sequence[ReviewInput]
    targets: Sequence[float]
    units: Sequence[float]
    """The targets from 0 to 1, as the finest scale in training has them."""
    accepted: bool | None

    @property
    def size(self) -> int:
        return sum(len(review.rows) for review in self.reviews)


@dataclass(frozen=True, slots=True)
class TrainingData:
    """The train and dev splits, with their vocabulary. It holds nothing of a test split."""

    train: Sequence[TrainingPaper]
    dev: Sequence[TrainingPaper]
    vocabulary: Vocabulary
    to_unit: Callable[[float], float]

    @classmethod
    def of(cls, venues: Sequence[PastVenue], vocabulary: Vocabulary | None = None) -> Self:
        train = papers_of(venues, "train")
        dev = sample(papers_of(venues, "dev"), _DEV_PAPERS_PER_VENUE)
        check_enough(train, dev)
        reviews = ([example.prose for example in paper.reviews] for paper in train)
        vocabulary = vocabulary or Vocabulary.collect(reviews, _FEWEST_PAPERS_FOR_A_WORD)
        return cls(train, dev, vocabulary, _finest_scale(train))

    def words(self, reviews: Sequence[TokenizedReview]) -> list[ReviewInput]:
        """Return the inputs of a network over static word vectors."""
        return [word_input(prose, self.vocabulary) for prose in reviews]

    def cases(
        self, papers: Sequence[TrainingPaper], inputs: Inputs, progress: Progress
    ) -> list[TrainingCase]:
        """Turn the papers' reviews into a network's `inputs`."""
        texts = [example.prose for example in examples_of(papers)]
        reviews = iter(in_batches(inputs, texts, "Preparing reviews", progress))
        return [
            TrainingCase(
                reviews=[next(reviews) for _ in paper.reviews],
                targets=[example.target for example in paper.reviews],
                units=[self.to_unit(example.target) for example in paper.reviews],
                accepted=paper.accepted,
            )
            for paper in papers
        ]

    def checkpoint_name(self, settings: str) -> str:
        """Name a checkpoint by a hash of the settings and data, so it never resumes on others."""
        state = hashlib.sha256(settings.encode())
        for paper in (*self.train, *self.dev):
            reviews = [(e.prose.form, e.prose.spans, e.rating, e.target) for e in paper.reviews]
            state.update(ascii((paper.id, paper.accepted, reviews)).encode())
        return f"{state.hexdigest()[:32]}.pt"


def sample(papers: Sequence[TrainingPaper], per_venue: int | None) -> list[TrainingPaper]:
    """Choose up to `per_venue` papers of each venue, the same ones every time."""
    by_venue = defaultdict(list)
    for paper in sorted(papers, key=lambda paper: stable_random(f"sample {paper.id}")):
        by_venue[paper.venue].append(paper)
    return [paper for venue in sorted(by_venue) for paper in by_venue[venue][:per_venue]]


def _finest_scale(papers: Sequence[TrainingPaper]) -> Callable[[float], float]:
    """Return the map from a target to 0-1 on the scale that has the most ratings in use."""
    by_scale = defaultdict(set)
    for paper in papers:
        places = {(e.target, paper.scale.to_unit(e.rating)) for e in paper.reviews}
        by_scale[paper.scale.values].update(places)
    finest = max(by_scale.values(), key=len)
    targets, units = zip(*sorted(finest), strict=True)
    slope, intercept = linear_regression(targets, units)
    return lambda target: intercept + slope * target


_WARM_UP = 0.05
_PATIENCE = 2
_SECONDS_BETWEEN_CHECKPOINTS = 180
_ROW_BUDGET = 32768
_PREDICTION_BUDGET = 6144
# About how many standard deviations of ratings a whole scale spans.
_SPAN = 6


@dataclass(frozen=True, slots=True)
class NetworkPredictions:
    """A network's score for each review, and its log-odds of acceptance for each paper."""

    scores: NDArray[np.float32]
    odds: NDArray[np.float32]


@torch.no_grad()
def predict(
    network: TwoHeads, cases: Sequence[TrainingCase], device: torch.device
) -> NetworkPredictions:
    """Run the network on the cases, in batches that fit in memory."""

    def work(part: Sequence[TrainingCase]) -> tuple[Tensor, Tensor]:
        batch = TensorBatch.of([review for case in part for review in case.reviews], device)
        vectors = network.encode(batch)
        papers = Groups([len(case.reviews) for case in part], device)
        return network.scores(vectors).cpu(), network.decide(vectors, papers).cpu()

    network.eval()
    results = Batcher(_PREDICTION_BUDGET).map(work, cases, [case.size for case in cases])
    return NetworkPredictions(*(torch.cat(column).numpy() for column in zip(*results, strict=True)))


def _by_learning_rate(network: TwoHeads, recipe: NetworkRecipe) -> list[dict[str, Any]]:
    """Group the parameters for the optimizer. A pretrained transformer takes far smaller steps."""
    pretrained = network.pretrained() or nn.Module()
    if not recipe.encoder_learning_rate:
        pretrained.requires_grad_(False)
    slow = dict.fromkeys(pretrained.parameters())
    own = [weights for weights in network.parameters() if weights not in slow]
    tuned = [weights for weights in slow if weights.requires_grad]
    groups = (own, recipe.learning_rate), (tuned, recipe.encoder_learning_rate)
    return [{"params": weights, "peak": rate} for weights, rate in groups if weights]


class Trainer:
    """Trains one network, and stops early once its Spearman on the dev split stops rising."""

    def __init__(self, network: TwoHeads, recipe: NetworkRecipe, device: torch.device) -> None:
        self.network, self.recipe, self.device = network.to(device), recipe, device
        self.optimizer = torch.optim.AdamW(
            _by_learning_rate(network, recipe), weight_decay=recipe.weight_decay, fused=True
        )
        self.dev_history: list[float] = []
        self._papers_done = 0
        """In the epoch that is under way."""
        self._best: dict[str, Any] = {}
        self._batcher = Batcher(_ROW_BUDGET)

    def run(
        self,
        train: Sequence[TrainingCase],
        dev: Sequence[TrainingCase],
        checkpoint: Path,
        progress: Progress,
    ) -> None:
        """Train the network, resuming from `checkpoint`, and leave it at its best epoch."""
        if checkpoint.exists():
            self._restore(checkpoint)
        targets = [target for case in dev for target in case.targets]
        while not self._is_finished():
            epoch = len(self.dev_history)
            stage = f"Epoch {epoch + 1} of {self.recipe.epochs}"
            if epoch:
                stage += f" (dev Spearman {self.dev_history[-1]:.3f})"
            self._epoch(train, epoch, checkpoint, progress(stage, len(train)))
            scores = predict(self.network, dev, self.device).scores
            self.dev_history.append(float(np.nan_to_num(spearman(targets, scores))))
            if self.dev_history[-1] == max(self.dev_history):
                state = self.network.state_dict()
                self._best = {name: value.to("cpu", copy=True) for name, value in state.items()}
            self._save(checkpoint)
        self.network.load_state_dict(self._best)
        self.network.eval()

    def _is_finished(self) -> bool:
        epochs = len(self.dev_history)
        since_best = epochs - 1 - int(np.argmax(self.dev_history)) if epochs else 0
        return epochs >= self.recipe.epochs or since_best >= _PATIENCE

    def _epoch(
        self, train: Sequence[TrainingCase], epoch: int, checkpoint: Path, advance: Advance
    ) -> None:
        # Seeding each epoch afresh makes a resumed run equal to an unbroken one.
        random = np.random.default_rng([self.recipe.seed, epoch])
        seed = int(random.integers(2**32))
        if not self._papers_done:
            torch.manual_seed(seed)
        self.network.train()
        order = random.permutation(len(train))
        advance(self._papers_done)
        saved_at = time.monotonic()
        for start in range(self._papers_done, len(train), self.recipe.papers_per_step):
            cases = [train[i] for i in order[start : start + self.recipe.papers_per_step]]
            done = (epoch + (start + len(cases) / 2) / len(train)) / self.recipe.epochs
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak"] * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            self._step(cases)
            self._papers_done = start + len(cases)
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
                self._save(checkpoint)
                saved_at = time.monotonic()
            advance(len(cases))
        self._papers_done = 0

    def _step(self, cases: Sequence[TrainingCase]) -> None:
        def backward(part: Sequence[TrainingCase]) -> None:
            # On a CPU these matrices are too small for bfloat16 to repay its conversions.
            is_mixed = self.device.type == "cuda" and has_bfloat16(self.device)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=is_mixed):
                loss = self._loss(part) * len(part) / len(cases)
            torch.autograd.backward(loss)

        budget = None
        # Running out of memory shrinks the budget and leaves a partial gradient, so start again.
        while budget != self._batcher.budget:
            budget = self._batcher.budget
            self.optimizer.zero_grad()
            list(self._batcher.map(backward, cases, [case.size for case in cases]))
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()

    def _loss(self, cases: Sequence[TrainingCase]) -> Tensor:
        reviews = [self._with_dropout(review) for case in cases for review in case.reviews]
        vectors = self.network.encode(TensorBatch.of(reviews, self.device))
        ratings = self.network.rate(vectors)
        papers = Groups([len(case.reviews) for case in cases], self.device)
        if self.recipe.loss == "classes":
            units = torch.tensor([unit for case in cases for unit in case.units])
            # A rating that falls between two classes is shared between them.
            places = units.clamp(0, 1)[:, None] * (RATING_CLASSES - 1)
            classes = (1 - (places - torch.arange(RATING_CLASSES)).abs()).clamp(min=0)
            loss = functional.cross_entropy(ratings, classes.to(self.device))
            loss = loss + self._order_loss(vectors, units.to(self.device), papers)
        else:
            targets = torch.tensor([target for case in cases for target in case.targets])
            loss = functional.mse_loss(ratings[:, 0], targets.to(self.device))
        odds = self.network.decide(vectors, papers)
        accepted = odds.new_tensor([bool(case.accepted) for case in cases])
        is_decided = odds.new_tensor([case.accepted is not None for case in cases])
        decision = functional.binary_cross_entropy_with_logits(odds, accepted, weight=is_decided)
        return loss + self.recipe.decision_weight * decision

    def _order_loss(self, reviews: Tensor, units: Tensor, papers: Groups) -> Tensor:
        """Penalise the distance from the true rating, and co-reviews in the wrong order."""
        scores = _SPAN * self.network.scores(reviews)
        error = functional.mse_loss(scores, _SPAN * units)
        is_above = (papers.owners[:, None] == papers.owners) & (units[:, None] > units)
        leads = (scores[:, None] - scores)[is_above]
        ranking = functional.softplus(-2 * leads).sum() / max(len(leads), 1)
        return self.recipe.error_weight * error + self.recipe.ranking_weight * ranking

    def _with_dropout(self, review: ReviewInput) -> ReviewInput:
        """Drop some sentences and words, so that the network relies on no single one."""
        draws = torch.rand(len(review.lengths))
        kept = (draws >= self.recipe.sentence_dropout) | (draws == draws.max())
        rows = review.rows[kept.repeat_interleave(review.lengths)]
        if rows.is_floating_point():
            rows = functional.dropout(rows.float(), self.recipe.word_dropout)
        elif rows.ndim == 1:  # A tuned transformer has its own dropout.
            rows = rows.masked_fill(torch.rand(len(rows)) < self.recipe.word_dropout, UNKNOWN)
        parts = self._with_part_dropout(review.parts[kept.numpy()])
        return ReviewInput(rows, review.lengths[kept], parts)

    def _with_part_dropout(self, parts: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Now and then, merge the review's parts, because many venues' forms have few fields."""
        draw = float(torch.rand(())) if self.recipe.reads_parts else 1
        if draw < self.recipe.part_dropout:
            return np.full_like(parts, ReviewPart.OTHER)
        if draw < 2 * self.recipe.part_dropout:
            parts[np.isin(parts, [ReviewPart.STRENGTHS, ReviewPart.WEAKNESSES])] = ReviewPart.OTHER
        return parts

    def _save(self, path: Path) -> None:
        state: dict[str, Any] = {"best": self._best, "dev_history": self.dev_history}
        if not self._is_finished():
            state |= {
                "last": self.network.state_dict(),
                "optimizer": self.optimizer.state_dict(),
                "papers_done": self._papers_done,
                "random": torch.get_rng_state(),
            }
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        torch.save(state, draft)
        draft.replace(path)

    def _restore(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        self._best, self.dev_history = state["best"], state["dev_history"]
        if not self._is_finished():
            self.network.load_state_dict(state["last"])
            self.optimizer.load_state_dict(state["optimizer"])
            self._papers_done = state["papers_done"]
            torch.set_rng_state(state["random"])
