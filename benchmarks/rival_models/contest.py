"""Trains HabNet and each rival under the same conditions, and chooses among their runs on dev."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from chairside.core.codec import digest
from chairside.core.progress_callback import Progress, silent
from chairside.model.evaluation.habnet import Splits, SystemPredictions, in_papers, on_scale
from chairside.model.habnet.batches import context_inputs
from chairside.model.habnet.manifest import Architecture, blended
from chairside.model.habnet.network import HabNet, TwoHeads
from chairside.model.habnet.transformer import SentenceEncoder, identity_of
from chairside.model.training.corpus import TrainingPaper, examples_of
from chairside.model.training.habnet import (
    TunedEmbedding,
    fit_paper_blend,
    fit_review_blend,
    pretrained_vectors,
)
from chairside.model.training.habnet_loop import Trainer, TrainingCase, TrainingData, predict
from chairside.model.training.habnet_recipes import NetworkRecipe

from .bert import HierarchicalBert
from .common import DROPOUT, Flat
from .dpcnn import DPCNN
from .han import ExtendedHAN
from .rnn import BiGRU
from .sa_sent_em import SelfAttentive
from .text_cnn import TextCNN
from .text_rcnn import TextRCNN
from .transformer import Transformer
from .vdcnn import VDCNN


def _habnet(embedding: nn.Module, features: int) -> HabNet:
    network = HabNet(Architecture(inputs=1, width=features, loss="classes"), DROPOUT)
    network.sentences.embedding = embedding
    return network


def _flat(reader: type[nn.Module]) -> Callable[[nn.Module, int], Flat]:
    return lambda embedding, features: Flat(embedding, reader(features))


OVER_WORDS: dict[str, Callable[[nn.Module, int], TwoHeads]] = {
    "HabNet": _habnet,
    "RNN": _flat(BiGRU),
    "TextCNN": _flat(TextCNN),
    "TextRCNN": _flat(TextRCNN),
    "VDCNN": _flat(VDCNN),
    "DPCNN": _flat(DPCNN),
    "Transformer": _flat(Transformer),
    "SA-Sent-EM": _flat(SelfAttentive),
    "HAN-extended": ExtendedHAN,
}
BERT = "BERT"
NAMES = (*OVER_WORDS, BERT)


@dataclass(frozen=True)
class Run:
    name: str
    learning_rate: float
    network: TwoHeads
    dev_spearman: Sequence[float]
    """After each epoch."""
    cpu_seconds: float


@dataclass
class Contest:
    material: TrainingData
    papers: Sequence[TrainingPaper]
    """Those to train on."""
    recipe: NetworkRecipe
    encoder_name: str
    layers: int | None
    device: torch.device
    workspace: Path
    progress: Progress = silent

    def run(self, name: str, learning_rate: float) -> Run:
        """A run that was made before is taken from its checkpoint."""
        recipe = self.recipe.model_copy(update={"learning_rate": learning_rate})
        train, dev = (self._cases_of(name, part) for part in (self.papers, self.material.dev))
        network, vectors = self._untrained(name, train)
        settings = name, recipe.model_dump_json(), len(train), identity_of(network), vectors
        checkpoint = self.workspace / self.material.checkpoint_name(repr(settings))
        trainer, clock = Trainer(network, recipe, self.device), checkpoint.with_suffix(".seconds")
        self.workspace.mkdir(parents=True, exist_ok=True)
        started = time.process_time() - (float(clock.read_text()) if clock.exists() else 0)
        # oneDNN prepares a kernel for each new length of review, which only repays for an LSTM.
        torch.backends.mkldnn.enabled = any(isinstance(m, nn.LSTM) for m in network.modules())
        try:
            trainer.run(train, dev, checkpoint, self.progress)
        finally:
            torch.backends.mkldnn.enabled = True
            clock.write_text(str(seconds := time.process_time() - started))
        return Run(name, learning_rate, network, trainer.dev_history, seconds)

    def system(self, run: Run, splits: Splits) -> SystemPredictions:
        """Outputs become ratings and decisions by fits to dev, as those of `--recipe plain` do."""
        parts = splits.dev, splits.measured
        outputs = [predict(run.network, self._cases_of(run.name, p), self.device) for p in parts]
        targets = [example.target for example in examples_of(splits.dev)]
        review_blend = fit_review_blend([outputs[0].scores], targets)
        scores = [blended(review_blend, [output.scores]).tolist() for output in outputs]
        on_dev, measured = (
            [output.odds, list(map(np.mean, in_papers(values, papers)))]
            for output, values, papers in zip(outputs, scores, parts, strict=True)
        )
        paper_blend = fit_paper_blend(on_dev, [paper.accepted for paper in splits.dev])
        return SystemPredictions(on_scale(splits, *scores), expit(blended(paper_blend, measured)))

    def _untrained(self, name: str, train: Sequence[TrainingCase]) -> tuple[TwoHeads, str]:
        """The network, and what identifies the vectors that it reads."""
        # Loading draws random numbers, so it has to come before the seed.
        source = self._encoder if name == BERT else self._vectors
        torch.manual_seed(self.recipe.seed)
        if isinstance(source, SentenceEncoder):
            sample = torch.cat([review.rows for case in train[:500] for review in case.reviews])
            return HierarchicalBert(sample), source.identity
        network = OVER_WORDS[name](TunedEmbedding(source, self.recipe.width), self.recipe.width)
        return network, digest(source.numpy().tobytes())

    def _cases_of(self, name: str, papers: Sequence[TrainingPaper]) -> list[TrainingCase]:
        inputs = (
            partial(context_inputs, encoder=self._encoder) if name == BERT else self.material.words
        )
        return self.material.cases(papers, inputs, self.progress)

    @cached_property
    def _vectors(self) -> Tensor:
        return pretrained_vectors(self.recipe.vectors, self.material.vocabulary)

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.encoder_name, self.device, layers=self.layers)
