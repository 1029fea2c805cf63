"""Trains one network on both of its heads, with a checkpoint every few minutes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ...core.predictions_readings import ReviewPart
from ...core.progress_callback import Advance, Progress
from ..devices import Batcher, has_bfloat16
from ..habnet.batches import Groups
from ..habnet.batches_inputs import ReviewInput, TensorBatch
from ..habnet.manifest import RATING_CLASSES
from ..habnet.network_heads import TwoHeads
from ..habnet.tokens_vocabulary import UNKNOWN
from ..metrics import spearman
from .habnet_loop_cases import TrainingCase
from .habnet_recipes import NetworkRecipe

_WARM_UP = 0.05
_PATIENCE = 2
_SECONDS_BETWEEN_CHECKPOINTS = 180
_ROW_BUDGET = 32768
_PREDICTION_BUDGET = 6144
# About how many standard deviations of ratings a whole scale spans.
_SPAN = 6


@dataclass(frozen=True, slots=True)
class NetworkPredictions:
    scores: NDArray[np.float32]
    """For each review."""
    odds: NDArray[np.float32]
    """For each paper."""


@torch.no_grad()
def predict(
    network: TwoHeads, cases: Sequence[TrainingCase], device: torch.device
) -> NetworkPredictions:
    def work(part: Sequence[TrainingCase]) -> tuple[Tensor, Tensor]:
        batch = TensorBatch.of([review for case in part for review in case.reviews], device)
        vectors = network.encode(batch)
        papers = Groups([len(case.reviews) for case in part], device)
        return network.scores(vectors).cpu(), network.decide(vectors, papers).cpu()

    network.eval()
    results = Batcher(_PREDICTION_BUDGET).map(work, cases, [case.size for case in cases])
    return NetworkPredictions(*(torch.cat(column).numpy() for column in zip(*results, strict=True)))


def _by_learning_rate(network: TwoHeads, recipe: NetworkRecipe) -> list[dict[str, Any]]:
    """A pretrained transformer takes far smaller steps than the layers that start from nothing."""
    pretrained = network.pretrained() or nn.Module()
    if not recipe.encoder_learning_rate:
        pretrained.requires_grad_(False)
    slow = dict.fromkeys(pretrained.parameters())
    groups = (
        (
            [weights for weights in network.parameters() if weights not in slow],
            recipe.learning_rate,
        ),
        ([weights for weights in slow if weights.requires_grad], recipe.encoder_learning_rate),
    )
    return [{"params": weights, "peak": rate} for weights, rate in groups if weights]


class Trainer:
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
        """Goes on from `checkpoint`, and leaves the network at its best epoch on `dev`."""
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
                self._best = {
                    k: v.to("cpu", copy=True) for k, v in self.network.state_dict().items()
                }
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
        while budget != self._batcher.budget:  # Running out of memory leaves half a gradient.
            budget = self._batcher.budget
            self.optimizer.zero_grad()
            list(self._batcher.map(backward, cases, [case.size for case in cases]))
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()

    def _loss(self, cases: Sequence[TrainingCase]) -> Tensor:
        reviews = [self._thinned(review) for case in cases for review in case.reviews]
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
        scores = _SPAN * self.network.scores(reviews)
        error = functional.mse_loss(scores, _SPAN * units)
        is_above = (papers.owners[:, None] == papers.owners) & (units[:, None] > units)
        leads = (scores[:, None] - scores)[is_above]
        ranking = functional.softplus(-2 * leads).sum() / max(len(leads), 1)
        return self.recipe.error_weight * error + self.recipe.ranking_weight * ranking

    def _thinned(self, review: ReviewInput) -> ReviewInput:
        """Without some sentences and words, so that no single one is relied on."""
        draws = torch.rand(len(review.lengths))
        kept = (draws >= self.recipe.sentence_dropout) | (draws == draws.max())
        rows = review.rows[kept.repeat_interleave(review.lengths)]
        if rows.is_floating_point():
            rows = functional.dropout(rows.float(), self.recipe.word_dropout)
        elif rows.ndim == 1:  # A tuned transformer has its own dropout.
            rows = rows.masked_fill(torch.rand(len(rows)) < self.recipe.word_dropout, UNKNOWN)
        return ReviewInput(rows, review.lengths[kept], self._blurred(review.parts[kept.numpy()]))

    def _blurred(self, parts: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Now and then as on a form with fewer fields, since many venues have such forms."""
        draw = float(torch.rand(())) if self.recipe.reads_parts else 1
        if draw < self.recipe.part_dropout:
            return np.full_like(parts, ReviewPart.OTHER)
        if draw < 2 * self.recipe.part_dropout:
            parts[(parts == ReviewPart.STRENGTHS) | (parts == ReviewPart.WEAKNESSES)] = (
                ReviewPart.OTHER
            )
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
