"""Predicts each review's score, and finds the sentences and words behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import mul
from pathlib import Path
from statistics import fmean
from threading import Lock
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from ...core.predictions import TextPrediction, Unreadable
from ...core.settings import Device
from ..devices import choose_device, uses_gpu, within_budget
from ..text.sentences import FormText, first_part
from .manifest import Manifest, blended
from .tokens import NetworkOutput, SentenceIds, TokenizedReview, top_words
from .weights import ModelFiles, Rows, Weights, decide, explaining_damage

if TYPE_CHECKING:
    import torch

    from .numpy_reviews import ReviewNetwork
    from .torch_model import TextModel
    from .transformer import SentenceEncoder


# Guards the scratch space, and the number of BLAS threads, which holds for the whole process.
_RUNNING = Lock()


def _runs_without_torch(manifest: Manifest) -> bool:
    return all(not shape.encoder and shape.variant == "full" for shape in manifest.networks)


class NumpyNetworks:
    """Runs a model's networks on the CPU, without PyTorch."""

    place = "cpu"

    def __init__(self, files: ModelFiles) -> None:
        self._weights = [
            Weights.of(shape, files.tensors_of(number))
            for number, shape in enumerate(files.manifest.networks)
        ]
        self._libraries = ThreadpoolController()

    def run(
        self, reviews: Sequence[TokenizedReview], words: Sequence[SentenceIds]
    ) -> list[list[NetworkOutput]]:
        with self._one_thread():
            return [network.run(words) for network in self._networks]

    def decisions(self, panels: Sequence[Rows]) -> list[Rows]:
        by_size = defaultdict(list)
        for number, panel in enumerate(panels):
            by_size[len(panel)].append(number)
        odds = np.empty((len(self._weights), len(panels)), dtype=np.float32)
        with self._one_thread():
            for chosen in by_size.values():
                vectors, start = np.stack([panels[number] for number in chosen]), 0
                for row, weights in zip(odds, self._weights, strict=True):
                    end = start + len(weights.rating.matrix)
                    row[chosen] = decide(weights, vectors[..., start:end])
                    start = end
        return list(odds)

    @cached_property
    def _networks(self) -> list["ReviewNetwork"]:
        from .numpy_reviews import ReviewNetwork  # It starts Numba.

        return list(map(ReviewNetwork, self._weights))

    @contextmanager
    def _one_thread(self) -> Iterator[None]:
        """Use one BLAS thread. More gain nothing on such small matrices, and round differently."""
        with _RUNNING, self._libraries.limit(limits=1, user_api="blas"):
            yield


# Part of a predictor's version: raise it when the same weights come to give other predictions.
_REVISION = 6
_CHARACTERS_AT_ONCE = 1_000_000
_PAPERS_AT_ONCE = 256


class Networks(Protocol):
    """Runs a model's networks. Each method returns a list with an item for each network."""

    place: str
    """Where they run, in words."""

    def run(
        self, reviews: Sequence[TokenizedReview], words: Sequence[SentenceIds]
    ) -> list[list[NetworkOutput]]: ...

    def decisions(self, panels: Sequence[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
        """Return the log-odds of acceptance, given the vectors of each paper's reviews."""


class TextPredictor:
    """Predicts from reviews' texts. Make one with `load_predictor`.

    On a CPU, a result depends neither on the other texts in the call nor on the number of threads.
    """

    def __init__(
        self,
        model: "TextModel | ModelFiles",
        version: str,
        device: "torch.device | None" = None,
        encoder: "SentenceEncoder | None" = None,
    ) -> None:
        """Set the networks up: a `TextModel` in PyTorch, or `ModelFiles` in NumPy."""
        self._model, self.manifest, self.version = model, model.manifest, version
        self.networks: Networks
        if isinstance(model, ModelFiles):
            self.networks = NumpyNetworks(model)
        else:
            from .torch_model import TorchNetworks

            device = device or choose_device("cpu")
            self.networks = TorchNetworks(model.networks, device, encoder, model.pieces)

    @cached_property
    def model(self) -> "TextModel":
        """The model as PyTorch modules."""
        from .torch_model import TextModel

        return TextModel.of(self._model) if isinstance(self._model, ModelFiles) else self._model

    def read(self, texts: Sequence[str | FormText]) -> list[TextPrediction]:
        """Predict from each review. A plain string is read as a review with one field."""
        forms = list(map(_excerpt, texts))
        # A GPU's batches change the last bits of a result, so they follow no caller's order.
        distinct = sorted(set(forms))
        predictions: dict[FormText, TextPrediction] = {}
        for run in within_budget([len(form.text) for form in distinct], _CHARACTERS_AT_ONCE):
            parsed = [TokenizedReview.parse(form.text, form.fields) for form in distinct[run]]
            predictions |= {prose.form: self._blank() for prose in parsed if not prose.spans}
            if parsed := [prose for prose in parsed if prose.spans]:
                predictions |= zip((p.form for p in parsed), self._read(parsed), strict=True)
        return [predictions[form] for form in forms]

    def paper_scores(self, papers: Sequence[Sequence[TextPrediction]]) -> NDArray[np.float64]:
        """Return each paper's log-odds of acceptance from text, or NaN if none is readable."""
        ignored = Unreadable.EMPTY, Unreadable.NOT_ENGLISH
        panels = [
            sorted((r for r in predictions if r.unreadable not in ignored), key=_content)
            for predictions in papers
        ]
        known = [index for index, panel in enumerate(panels) if panel]
        known.sort(key=lambda index: list(map(_content, panels[index])))
        scores = np.full(len(papers), np.nan)
        for start in range(0, len(known), _PAPERS_AT_ONCE):
            chosen = known[start : start + _PAPERS_AT_ONCE]
            scores[chosen] = self._decide([panels[index] for index in chosen])
        return scores

    def _read(self, reviews: Sequence[TokenizedReview]) -> list[TextPrediction]:
        words = list(map(self._model.vocabulary.encode, reviews))
        outputs = self.networks.run(reviews, words)
        ngrams = self._model.ngrams
        # One step for all reviews before the next, which keeps its tables in the processor's cache.
        by_word = [ngrams.word_pushes(review) if ngrams else None for review in words]
        rows = zip(reviews, words, by_word, *outputs, strict=True)
        return [self._prediction(*review) for review in rows]

    def _prediction(
        self,
        prose: TokenizedReview,
        words: SentenceIds,
        by_word: NDArray[np.float64] | None,
        *outputs: NetworkOutput,
    ) -> TextPrediction:
        blend, lengths = self.manifest.review_blend, words.lengths
        scores, pushes = [output.score for output in outputs], [output.pushes for output in outputs]
        if by_word is not None:
            scores.append(float(by_word.sum()))
            pushes.append(np.add.reduceat(by_word, lengths.cumsum() - lengths))
        attention = np.add.reduce([output.sentence_attention for output in outputs]) / len(outputs)
        reads_words = not self.manifest.networks[0].frozen_encoder
        return TextPrediction(
            score=sum(map(mul, blend.weights, scores)) + blend.bias,
            vector=np.concatenate([output.vector for output in outputs]).astype(np.float16),
            sentence_spans=np.array(prose.spans, dtype=np.int32),
            sentence_attention=attention,
            sentence_push=(blended(blend, pushes) - blend.bias).astype(np.float32),
            word_spans=top_words(prose, outputs[0].row_attention, attention)
            if reads_words
            else _no_spans(),
            unreadable=prose.unreadable(),
            sentence_parts=words.parts,
        )

    def _blank(self) -> TextPrediction:
        return TextPrediction(
            score=0,
            vector=np.zeros(sum(n.review_width for n in self.manifest.networks), dtype=np.float16),
            sentence_spans=_no_spans(),
            sentence_attention=np.zeros(0, dtype=np.float32),
            sentence_push=np.zeros(0, dtype=np.float32),
            word_spans=_no_spans(),
            unreadable=Unreadable.EMPTY,
        )

    def _decide(self, panels: Sequence[Sequence[TextPrediction]]) -> NDArray[np.float64]:
        vectors = [
            np.array([prediction.vector for prediction in panel], np.float32) for panel in panels
        ]
        odds = self.networks.decisions(vectors)
        means = [fmean(prediction.score for prediction in panel) for panel in panels]
        return blended(self.manifest.paper_blend, [*odds, means])


def load_predictor(
    name_or_path: str | Path = "fast", device: Device = "auto", exact: bool = False
) -> TextPredictor:
    """Load a text model. With `exact`, a transformer in it runs in full precision."""
    on_gpu = uses_gpu(device)
    with explaining_damage(name_or_path):
        files = ModelFiles.read(name_or_path)
        version = f"{files.digest}.{_REVISION}"
        if _runs_without_torch(files.manifest) and not on_gpu:
            return TextPredictor(files, version)
        # These import PyTorch, which takes seconds.
        from .torch_model import TextModel
        from .transformer import SentenceEncoder

        model = TextModel.of(files)
    chosen = choose_device(device)
    name = model.manifest.encoder
    encoder = SentenceEncoder(name, chosen, exact) if name else None
    for network in model.networks:
        if network.contextual:
            network.contextual.exact = exact
    return TextPredictor(model, version, chosen, encoder)


def _excerpt(text: str | FormText) -> FormText:
    form = FormText(text) if isinstance(text, str) else text
    return FormText(first_part(form.text), form.fields)


def _content(prediction: TextPrediction) -> tuple[float, bytes]:
    return prediction.score, prediction.vector.tobytes()


def _no_spans() -> NDArray[np.int32]:
    return np.zeros((0, 2), dtype=np.int32)
