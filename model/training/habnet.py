"""From past venues and a recipe to a text model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import nn

from ...core.codec import digest
from ...core.errors import ChairsideError
from ...core.progress_callback import Progress, silent
from ..habnet.batches import Groups
from ..habnet.batches_inputs import context_inputs, piece_inputs, word_input
from ..habnet.batches_pieces import Pieces
from ..habnet.manifest import Architecture, Manifest, Transformer, blended
from ..habnet.network import ContextToSentences, HabNet
from ..habnet.torch_model_text_model import TextModel
from ..habnet.transformer import SentenceEncoder, identity_of
from ..metrics import spearman
from .corpus import PastVenue, examples_of
from .habnet_embeddings import TunedEmbedding, pretrained_vectors
from .habnet_linear import fit_ngrams, fit_paper_blend, fit_review_blend
from .habnet_loop import NetworkPredictions, Trainer, predict
from .habnet_loop_cases import Inputs, TrainingCase, TrainingData, sample
from .habnet_recipes import NetworkRecipe, Recipe
from .habnet_tuning import load_for_tuning

_SHAPE = {"width", "loss", "variant", "encoder"}
_TrainAndDev = tuple[list[TrainingCase], list[TrainingCase]]


@dataclass(frozen=True, slots=True)
class _Job:
    material: TrainingData
    start: TextModel | None
    device: torch.device
    workspace: Path
    progress: Progress

    def cases(self, recipe: NetworkRecipe, inputs: Inputs) -> _TrainAndDev:
        papers = sample(self.material.train, recipe.papers_per_venue)
        train = self.material.cases(papers, inputs, self.progress)
        return train, self.material.cases(self.material.dev, inputs, self.progress)


class _Trained(NamedTuple):
    network: HabNet
    on_dev: NetworkPredictions
    pieces: Pieces | None = None


def train_text_model(
    venues: Sequence[PastVenue],
    recipe: Recipe,
    device: torch.device,
    workspace: Path,
    progress: Progress = silent,
    start: TextModel | None = None,
) -> TextModel:
    """Reads no test split. Checkpoints in `workspace` let the same call go on where it stopped.

    With `start`, the networks go on from its own, and its vocabulary is kept.
    """
    progress("Splitting sentences", None)
    material = TrainingData.of(venues, start.vocabulary if start else None)
    train, dev, vocabulary = material.train, material.dev, material.vocabulary
    job = _Job(material, start, device, workspace, progress)
    trained = [_train_network(job, network) for network in recipe.networks]
    networks, predictions, pieces = zip(*trained, strict=True)

    scores = [prediction.scores for prediction in predictions]
    ngrams = None
    if recipe.ngrams:
        progress("Fitting n-grams", None)
        examples = examples_of(train)
        words, dev_words = (
            [word_input(example.prose, vocabulary).words() for example in part]
            for part in (examples, examples_of(dev))
        )
        ngrams = fit_ngrams(words, [example.target for example in examples])
        scores.append(ngrams.scores(dev_words))

    targets = [example.target for example in examples_of(dev)]
    review_blend = fit_review_blend(scores, targets)
    together = blended(review_blend, scores)
    means = Groups([len(paper.reviews) for paper in dev]).mean(torch.from_numpy(together)[:, None])
    columns = [*(prediction.odds for prediction in predictions), means[:, 0].numpy()]
    manifest = Manifest(
        networks=tuple(network.architecture for network in networks),
        ngrams=len(ngrams.keys) if ngrams else 0,
        review_blend=review_blend,
        paper_blend=fit_paper_blend(columns, [paper.accepted for paper in dev]),
        training={
            "recipe": recipe.model_dump(),
            "reviews": Counter(paper.venue for paper in train for _ in paper.reviews),
            "start": start and start.manifest.training,
            "dev_spearman_of_members": [round(spearman(targets, s), 4) for s in scores],
            "dev_spearman": round(spearman(targets, together), 4),
        },
    )
    return TextModel(manifest, vocabulary, networks, ngrams, next(filter(None, pieces), None))


def _train_network(job: _Job, recipe: NetworkRecipe) -> _Trained:
    if recipe.tunes_encoder:
        return _over_pieces(job, recipe)
    return (_over_sentences if recipe.encoder else _over_words)(job, recipe)


def _over_words(job: _Job, recipe: NetworkRecipe) -> _Trained:
    if job.start:
        network = _continued(recipe, job.start)
        return _Trained(network, _fit(job, recipe, network, job.cases(recipe, job.material.words)))
    pretrained = pretrained_vectors(recipe.vectors, job.material.vocabulary)
    network = _untrained(recipe, len(pretrained))
    network.sentences.embedding = embedding = TunedEmbedding(pretrained, recipe.width)
    cases = job.cases(recipe, job.material.words)
    on_dev = _fit(job, recipe, network, cases, digest(pretrained.numpy().tobytes()))
    network.sentences.embedding = embedding.folded()
    return _Trained(network, on_dev)


def _over_sentences(job: _Job, recipe: NetworkRecipe) -> _Trained:
    encoder = SentenceEncoder(cast(str, recipe.encoder), job.device, cache=job.workspace)
    network = _continued(recipe, job.start) if job.start else _untrained(recipe, encoder.width)
    train, dev = job.cases(recipe, partial(context_inputs, encoder=encoder))
    if not job.start:
        vectors = torch.cat([review.rows for case in dev for review in case.reviews])
        cast(ContextToSentences, network.sentences).standardise(vectors)
    return _Trained(network, _fit(job, recipe, network, (train, dev), encoder.identity))


def _over_pieces(job: _Job, recipe: NetworkRecipe) -> _Trained:
    if job.start:
        network, pieces = _continued(recipe, job.start), cast(Pieces, job.start.pieces)
    else:
        shape, pieces, source = load_for_tuning(cast(str, recipe.encoder), recipe.layers)
        network = _untrained(recipe, source.config.hidden_size, shape)
        cast(nn.Module, network.pretrained()).load_state_dict(source.state_dict())
    cases = job.cases(recipe, partial(piece_inputs, pieces=pieces))
    return _Trained(network, _fit(job, recipe, network, cases), pieces)


def _fit(
    job: _Job, recipe: NetworkRecipe, network: HabNet, cases: _TrainAndDev, vectors: str = ""
) -> NetworkPredictions:
    """`vectors` identifies what the network reads with, besides its own weights."""
    settings = f"{recipe.model_dump_json()} {identity_of(network)} {vectors}"
    checkpoint = job.workspace / job.material.checkpoint_name(settings)
    train, dev = cases
    Trainer(network, recipe, job.device).run(train, dev, checkpoint, job.progress)
    return predict(network, dev, job.device)


def _untrained(recipe: NetworkRecipe, inputs: int, tuned: Transformer | None = None) -> HabNet:
    torch.manual_seed(recipe.seed)
    shape = recipe.model_dump(include={*_SHAPE, "reads_parts"})
    return HabNet(Architecture(inputs=inputs, tuned=tuned, **shape), recipe.dropout)


def _continued(recipe: NetworkRecipe, start: TextModel) -> HabNet:
    for earlier in start.networks:
        shape = earlier.architecture
        is_alike = shape.model_dump(include=_SHAPE) == recipe.model_dump(include=_SHAPE)
        if is_alike and bool(shape.tuned) == recipe.tunes_encoder:
            network = _untrained(recipe, shape.inputs, shape.tuned)
            # One that was trained without parts lacks their weights.
            network.load_state_dict(earlier.state_dict(), strict=False)
            return network
    raise ChairsideError(
        "The model to start from lacks a network of this recipe. Give the --recipe, --variant and "
        "--encoder that it was trained with."
    )
