"""From past venues and a recipe to a text model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression
from typing import cast

import torch

from ....core.codec import digest
from ....core.errors import ChairsideError
from ....core.progress import Progress, silent
from ...metrics import spearman
from ...text.manifest import Architecture, Manifest
from ...text.network.groups import Groups
from ...text.network.habnet import ContextToSentences, HabNet, context_inputs, word_input
from ...text.text_model import TextModel, blended
from ...text.transformer import SentenceEncoder
from ...text.vocabulary import Vocabulary
from ..corpus import Paper, PastVenue, chance, check_enough, examples_of, papers_of
from .embeddings import TunedEmbedding, pretrained_vectors
from .linear import fit_ngrams, fit_paper_blend, fit_review_blend
from .loop import Case, Predictions, Trainer, predict
from .recipes import NetworkRecipe, Recipe

_FEWEST_PAPERS_FOR_A_WORD = 4
_DEV_PAPERS_PER_VENUE = 400
_PAPERS_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class _Job:
    train: Sequence[Paper]
    dev: Sequence[Paper]
    vocabulary: Vocabulary
    start: TextModel | None
    to_unit: Callable[[float], float]
    device: torch.device
    workspace: Path
    progress: Progress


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
    train = papers_of(venues, "train")
    dev = _sample(papers_of(venues, "dev"), _DEV_PAPERS_PER_VENUE)
    check_enough(train, dev)
    reviews = ([example.prose for example in paper.reviews] for paper in train)
    vocabulary = (
        start.vocabulary if start else Vocabulary.collect(reviews, _FEWEST_PAPERS_FOR_A_WORD)
    )
    job = _Job(train, dev, vocabulary, start, _finest_scale(train), device, workspace, progress)
    networks, predictions = zip(*(_train_network(job, r) for r in recipe.networks), strict=True)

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
    return TextModel(manifest, vocabulary, networks, ngrams)


def _finest_scale(papers: Sequence[Paper]) -> Callable[[float], float]:
    """From a target to its place on the scale with the most ratings in use, from 0 to 1."""
    by_scale = defaultdict(set)
    for paper in papers:
        places = {(e.target, paper.scale.to_unit(e.rating)) for e in paper.reviews}
        by_scale[paper.scale.values].update(places)
    finest = max(by_scale.values(), key=len)
    targets, units = zip(*sorted(finest), strict=True)
    slope, intercept = linear_regression(targets, units)
    return lambda target: intercept + slope * target


def _sample(papers: Sequence[Paper], per_venue: int | None) -> list[Paper]:
    by_venue = defaultdict(list)
    for paper in sorted(papers, key=lambda paper: chance(f"sample {paper.id}")):
        by_venue[paper.venue].append(paper)
    return [paper for venue in sorted(by_venue) for paper in by_venue[venue][:per_venue]]


def _train_network(job: _Job, recipe: NetworkRecipe) -> tuple[HabNet, Predictions]:
    """The network, and what it predicts for the dev split."""
    papers = _sample(job.train, recipe.papers_per_venue)
    if job.start:
        encoder = recipe.encoder and SentenceEncoder(
            recipe.encoder, job.device, cache=job.workspace
        )
        network = _continued(recipe, job.start)
        train, dev = _cases(job, papers, encoder or None), _cases(job, job.dev, encoder or None)
        weights = torch.nn.utils.parameters_to_vector(network.parameters()).detach()
        checkpoint = _checkpoint(job, recipe, digest(weights.numpy().tobytes()))
        Trainer(network, recipe, job.device).run(train, dev, checkpoint, job.progress)
    elif recipe.encoder:
        encoder = SentenceEncoder(recipe.encoder, job.device, cache=job.workspace)
        train, dev = _cases(job, papers, encoder), _cases(job, job.dev, encoder)
        network = _untrained(recipe, encoder.width)
        vectors = torch.cat([review.rows for case in dev for review in case.reviews])
        cast(ContextToSentences, network.sentences).standardise(vectors)
        checkpoint = _checkpoint(job, recipe, encoder.identity)
        Trainer(network, recipe, job.device).run(train, dev, checkpoint, job.progress)
    else:
        pretrained = pretrained_vectors(recipe.vectors, job.vocabulary)
        train, dev = _cases(job, papers), _cases(job, job.dev)
        network = _untrained(recipe, len(job.vocabulary))
        network.sentences.embedding = embedding = TunedEmbedding(pretrained, recipe.width)
        checkpoint = _checkpoint(job, recipe, digest(pretrained.numpy().tobytes()))
        Trainer(network, recipe, job.device).run(train, dev, checkpoint, job.progress)
        network.sentences.embedding = embedding.folded()
    return network, predict(network, dev, job.device)


def _untrained(recipe: NetworkRecipe, inputs: int) -> HabNet:
    torch.manual_seed(recipe.seed)
    shape = recipe.model_dump(include={"width", "loss", "variant", "encoder", "reads_parts"})
    return HabNet(Architecture(inputs=inputs, **shape), recipe.dropout)


def _continued(recipe: NetworkRecipe, start: TextModel) -> HabNet:
    shape = {"width", "loss", "variant", "encoder"}
    for earlier in start.networks:
        if earlier.architecture.model_dump(include=shape) == recipe.model_dump(include=shape):
            network = _untrained(recipe, earlier.architecture.inputs)
            # One that was trained without parts lacks their weights.
            network.load_state_dict(earlier.state_dict(), strict=False)
            return network
    raise ChairsideError(
        "The model to start from lacks a network of this recipe. Give the --recipe, --variant and "
        "--encoder that it was trained with."
    )


def _cases(
    job: _Job, papers: Sequence[Paper], encoder: SentenceEncoder | None = None
) -> list[Case]:
    advance = job.progress("Encoding sentences" if encoder else "Looking up words", len(papers))
    cases = []
    for start in range(0, len(papers), _PAPERS_AT_ONCE):
        chunk = papers[start : start + _PAPERS_AT_ONCE]
        texts = [example.prose for example in examples_of(chunk)]
        inputs = iter(
            context_inputs(texts, encoder)
            if encoder
            else [word_input(prose, job.vocabulary) for prose in texts]
        )
        cases += [
            Case(
                reviews=[next(inputs) for _ in paper.reviews],
                targets=[example.target for example in paper.reviews],
                units=[job.to_unit(example.target) for example in paper.reviews],
                accepted=paper.accepted,
            )
            for paper in chunk
        ]
        advance(len(chunk))
    return cases


def _checkpoint(job: _Job, recipe: NetworkRecipe, vectors: str) -> Path:
    """Named after all that the network depends on, so it is never resumed on other data."""
    state = hashlib.sha256(f"{recipe.model_dump_json()} {vectors}".encode())
    for paper in (*job.train, *job.dev):
        reviews = [(e.prose.form, e.prose.spans, e.rating, e.target) for e in paper.reviews]
        state.update(ascii((paper.id, paper.accepted, reviews)).encode())
    return job.workspace / f"{state.hexdigest()[:32]}.pt"
