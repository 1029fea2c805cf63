"""Trains a text model from a recipe: its starting points, its networks and their blend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from torch import Tensor, nn

from ...core.codec import digest
from ...core.errors import ChairsideError, InputError
from ...core.progress_callback import Progress, silent
from ..habnet.batches import MOST_PIECES, Groups, Pieces, context_inputs, piece_inputs
from ..habnet.manifest import Architecture, Blend, Manifest, Transformer, blended
from ..habnet.network import ContextToSentences, HabNet
from ..habnet.tokens import LONGEST_SENTENCE, Ids, NGrams, SentenceIds, Vocabulary, ngram_keys
from ..habnet.torch_model import TextModel
from ..habnet.transformer import SentenceEncoder, identity_of, load_pretrained
from ..metrics import spearman
from .corpus import PastVenue, examples_of
from .habnet_loop import (
    Inputs,
    NetworkPredictions,
    Trainer,
    TrainingCase,
    TrainingData,
    predict,
    sample,
)
from .habnet_recipes import NetworkRecipe, Recipe

_GLOVE_CURE = "Give a text file with a word and its numbers on each line, as GloVe has them."


def pretrained_vectors(source: str, vocabulary: Vocabulary) -> Tensor:
    """Load a vector for each word of the vocabulary. A word that the source lacks gets zeros."""
    read = _from_file if Path(source).is_file() else _from_transformer
    known = read(source, vocabulary.words)
    if len(known) < 2:
        raise InputError(source, "it holds none of the reviews' words", _GLOVE_CURE)
    rows = nn.functional.normalize(torch.stack(list(known.values())), dim=1)
    table = torch.zeros(len(vocabulary), rows.shape[1])
    table[[vocabulary.ids[word] for word in known]] = rows - rows.mean(dim=0)
    return table


def _from_transformer(name: str, words: list[str]) -> dict[str, Tensor]:
    tokenizer, network = load_pretrained(name)
    table = network.get_input_embeddings().weight.detach()
    # The space makes byte-level tokenizers choose the form that a word has inside a sentence.
    pieces = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {word: table[ids].mean(dim=0) for word, ids in zip(words, pieces, strict=True) if ids}


def _from_file(path: str, words: list[str]) -> dict[str, Tensor]:
    wanted, known = set(words), dict[str, Tensor]()
    width = 0
    with Path(path).open(encoding="utf-8", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            word, _, rest = line.partition(" ")
            if word not in wanted or word in known:
                continue
            try:
                vector = torch.tensor([float(value) for value in rest.split()])
            except ValueError:
                continue  # The largest GloVe files have entries of several words, such as ". . .".
            width = width or len(vector)
            if len(vector) != width or not vector.isfinite().all():
                raise InputError(path, f"not {width} numbers", _GLOVE_CURE, f"line {number}")
            known[word] = vector
    return known


class TunedEmbedding(nn.Module):
    """A learned projection of frozen vectors, plus a correction for each word.

    What the projection learns from common words carries over to rare ones. Once trained, the two
    fold into one narrow table.
    """

    pretrained: Tensor

    def __init__(self, pretrained: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("pretrained", pretrained / pretrained.std(), persistent=False)
        self.projection = nn.Linear(pretrained.shape[1], width, bias=False)
        self.correction = nn.Embedding(len(pretrained), width)
        nn.init.zeros_(self.correction.weight)

    def forward(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.projection(self.pretrained[ids]) + self.correction(ids)
        return vectors

    @torch.no_grad()
    def folded(self) -> nn.Embedding:
        table = self(torch.arange(len(self.pretrained), device=self.pretrained.device))
        return nn.Embedding(len(table), table.shape[1], _weight=table)


# The extra eight are for the tokens around a sentence, and the positions that RoBERTa reserves.
_POSITIONS_NEEDED = LONGEST_SENTENCE * MOST_PIECES + 8
_CURE = "Choose an encoder like BERT, RoBERTa or MiniLM."


def _load_for_tuning(name: str, layers: int | None) -> tuple[Transformer, Pieces, Any]:
    """Load a transformer's shape, tokenizer and network to tune, or say why it is unsuitable."""
    tokenizer, network = load_pretrained(name, layers=layers)
    config = network.config
    if config.is_encoder_decoder:
        raise InputError(name, "it is an encoder with a decoder", _CURE)
    if 0 < getattr(config, "max_position_embeddings", 0) < _POSITIONS_NEEDED:
        raise InputError(name, f"it reads fewer than {_POSITIONS_NEEDED} tokens at once", _CURE)
    if not tokenizer.is_fast:
        raise InputError(name, "its tokenizer can't be stored as a tokenizer.json", _CURE)
    pieces = Pieces(tokenizer.backend_tokenizer.to_str())
    opening, closing = pieces.frame()
    shape = Transformer(config=config.to_diff_dict(), opening=opening, closing=closing)
    return shape, pieces, network


_FEWEST_REVIEWS = 4
_MOST_NGRAMS = 300_000
_SHRINKAGE, _LEAST_IMPORTANCE = 10, 0.05
_RIDGE_PENALTY = 2.5
# With fewer decisions than this, the odds follow the reviews' mean score as they do at ICLR.
_FEWEST_OF_EACH_DECISION = 10
_USUAL_SLOPE, _USUAL_ODDS = 3, -0.9


def fit_ngrams(reviews: Sequence[SentenceIds], targets: Sequence[float]) -> NGrams:
    """Fit a ridge regression of the targets on the commonest n-grams."""
    counted = [np.unique(ngram_keys(words), return_counts=True) for words in reviews]
    keys, frequencies = np.unique(np.concatenate([k for k, _ in counted]), return_counts=True)
    commonest = np.sort(np.argsort(-frequencies, kind="stable")[:_MOST_NGRAMS])
    kept = commonest[frequencies[commonest] >= _FEWEST_REVIEWS]
    keys, frequencies = keys[kept], frequencies[kept]
    ones = np.ones(len(keys), dtype=np.float32)
    present = _matrix(NGrams(keys, ones, ones), counted) > 0
    # An n-gram's importance takes the place of IDF. It says how far the ratings of the reviews
    # that use it lie from the mean, and is shrunk towards zero if they are few.
    lean = np.abs(present.T @ (np.array(targets) - np.mean(targets))) / (frequencies + _SHRINKAGE)
    importance = (lean + _LEAST_IMPORTANCE).astype(np.float32)
    matrix = _matrix(NGrams(keys, importance, ones), counted)
    weights = Ridge(_RIDGE_PENALTY, tol=1e-3).fit(matrix, targets).coef_
    return NGrams(keys, importance, weights.astype(np.float32))


def _matrix(ngrams: NGrams, counted: Sequence[tuple[Ids, Ids]]) -> sparse.csr_array:
    columns, values = [], []
    for review in counted:
        places, amounts = ngrams.features(*review)
        columns.append(places[amounts > 0].astype(np.int32))
        values.append(amounts[amounts > 0].astype(np.float32))
    bounds = np.cumsum([0, *map(len, columns)])
    shape = len(counted), len(ngrams.keys)
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), bounds), shape)


def fit_review_blend(scores: Sequence[ArrayLike], targets: Sequence[float]) -> Blend:
    """Fit the weights, none negative, with which the members' scores are added."""
    fit = LinearRegression(positive=True).fit(np.column_stack(scores), targets)
    return Blend(weights=tuple(fit.coef_), bias=fit.intercept_)


def fit_paper_blend(columns: Sequence[ArrayLike], accepted: Sequence[bool | None]) -> Blend:
    """Fit the decisions to the columns, the last of which is the mean score of the reviews."""
    decided = [index for index, outcome in enumerate(accepted) if outcome is not None]
    outcomes = [accepted[index] for index in decided]
    if min(outcomes.count(True), outcomes.count(False)) < _FEWEST_OF_EACH_DECISION:
        return Blend(weights=(0,) * (len(columns) - 1) + (_USUAL_SLOPE,), bias=_USUAL_ODDS)
    fit = LogisticRegression().fit(np.column_stack(columns)[decided], outcomes)
    return Blend(weights=tuple(fit.coef_[0]), bias=fit.intercept_[0])


_SHAPE = {"width", "loss", "variant", "encoder"}


class _TrainedNetwork(NamedTuple):
    """A trained network, with its predictions on the dev split and its tokenizer, if any."""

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
    """Train a text model on the venues' train splits, and blend its members on the dev splits.

    Checkpoints in `workspace` let the same call go on where it stopped. With `start`, training goes
    on from that model's networks and keeps its vocabulary.
    """
    progress("Splitting sentences", None)
    data = TrainingData.of(venues, start.vocabulary if start else None)
    train, dev, vocabulary = data.train, data.dev, data.vocabulary
    trained = [
        _NetworkTraining(network, data, start, device, workspace, progress).run()
        for network in recipe.networks
    ]
    networks, predictions, pieces = zip(*trained, strict=True)

    scores = [prediction.scores for prediction in predictions]
    ngrams = None
    if recipe.ngrams:
        progress("Fitting n-grams", None)
        examples = examples_of(train)
        words = [vocabulary.encode(example.prose) for example in examples]
        ngrams = fit_ngrams(words, [example.target for example in examples])
        dev_words = (vocabulary.encode(example.prose) for example in examples_of(dev))
        scores.append(np.array([ngrams.word_pushes(review).sum() for review in dev_words]))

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


@dataclass(frozen=True, slots=True)
class _NetworkTraining:
    """The training of one network of a recipe, from scratch or from the model `start`."""

    recipe: NetworkRecipe
    data: TrainingData
    start: TextModel | None
    device: torch.device
    workspace: Path
    progress: Progress

    def run(self) -> _TrainedNetwork:
        if self.recipe.tunes_encoder:
            return self._with_transformer()
        return self._over_sentence_vectors() if self.recipe.encoder else self._over_word_vectors()

    def _over_word_vectors(self) -> _TrainedNetwork:
        if self.start:
            return self._fit(_continued(self.recipe, self.start), *self._cases(self.data.words))
        pretrained = pretrained_vectors(self.recipe.vectors, self.data.vocabulary)
        network = _untrained(self.recipe, len(pretrained))
        network.sentences.embedding = embedding = TunedEmbedding(pretrained, self.recipe.width)
        train, dev = self._cases(self.data.words)
        trained = self._fit(network, train, dev, digest(pretrained.numpy().tobytes()))
        network.sentences.embedding = embedding.folded()
        return trained

    def _over_sentence_vectors(self) -> _TrainedNetwork:
        recipe, start = self.recipe, self.start
        encoder = SentenceEncoder(cast(str, recipe.encoder), self.device)
        network = _continued(recipe, start) if start else _untrained(recipe, encoder.width)
        train, dev = self._cases(partial(context_inputs, encoder=encoder))
        if not start:
            vectors = torch.cat([review.rows for case in dev for review in case.reviews])
            cast(ContextToSentences, network.sentences).standardise(vectors)
        return self._fit(network, train, dev, encoder.identity)

    def _with_transformer(self) -> _TrainedNetwork:
        recipe, start = self.recipe, self.start
        if start:
            network, pieces = _continued(recipe, start), cast(Pieces, start.pieces)
        else:
            shape, pieces, source = _load_for_tuning(cast(str, recipe.encoder), recipe.layers)
            network = _untrained(recipe, source.config.hidden_size, shape)
            cast(nn.Module, network.pretrained()).load_state_dict(source.state_dict())
        train, dev = self._cases(partial(piece_inputs, pieces=pieces))
        return self._fit(network, train, dev)._replace(pieces=pieces)

    def _cases(self, inputs: Inputs) -> tuple[list[TrainingCase], list[TrainingCase]]:
        papers = sample(self.data.train, self.recipe.papers_per_venue)
        train = self.data.cases(papers, inputs, self.progress)
        return train, self.data.cases(self.data.dev, inputs, self.progress)

    def _fit(
        self, network: HabNet, train: list[TrainingCase], dev: list[TrainingCase], vectors: str = ""
    ) -> _TrainedNetwork:
        """Train the network and predict the dev split. `vectors` names its pretrained inputs."""
        settings = f"{self.recipe.model_dump_json()} {identity_of(network)} {vectors}"
        checkpoint = self.workspace / self.data.checkpoint_name(settings)
        Trainer(network, self.recipe, self.device).run(train, dev, checkpoint, self.progress)
        return _TrainedNetwork(network, predict(network, dev, self.device))


def _untrained(recipe: NetworkRecipe, inputs: int, tuned: Transformer | None = None) -> HabNet:
    torch.manual_seed(recipe.seed)
    shape = recipe.model_dump(include={*_SHAPE, "reads_parts"})
    return HabNet(Architecture(inputs=inputs, tuned=tuned, **shape), recipe.dropout)


def _continued(recipe: NetworkRecipe, start: TextModel) -> HabNet:
    """Copy the network of `start` that matches the recipe."""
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
