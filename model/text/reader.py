"""Reads reviews with a trained model: a score, and the sentences and words behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.readings import TextReading, Unreadable
from ...core.settings import Device
from ..devices import choose_device, inference_batcher, within_budget
from .attribution import sentence_pushes, top_words
from .excerpts import first_part
from .network.groups import Groups
from .network.habnet import HabNet
from .network.inputs import Batch, ReviewInput, context_inputs, piece_inputs, word_input
from .parts import FormText
from .prose import Prose
from .text_model import TextModel, blended, load_text_model
from .transformer import SentenceEncoder

# Part of a reader's version: raise it when the same weights come to give other readings.
_REVISION = 4
_CHARACTERS_AT_ONCE = 1_000_000
_ROW_BUDGET = {"cpu": 4096, "cuda": 32768}
_PAPERS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class _View:
    """What one network makes of one review."""

    score: float
    vector: NDArray[np.float32]
    pushes: NDArray[np.float32]
    sentence_attention: NDArray[np.float32]
    row_attention: NDArray[np.float32]


class ReviewReader:
    def __init__(
        self, model: TextModel, version: str, device: torch.device, encoder: SentenceEncoder | None
    ) -> None:
        self.model, self.version = model, version
        self._device, self._encoder = device, encoder
        self._batcher = inference_batcher(device, _ROW_BUDGET[device.type])
        self._widths = [network.reviews.width for network in model.networks]
        for network in model.networks:
            network.to(device)

    def read(self, texts: Sequence[str | FormText]) -> list[TextReading]:
        """A plain string is read as a review with one field."""
        forms = list(map(_excerpt, texts))
        # Batches change the last bits of a result, so they must not follow the caller's order.
        distinct = sorted(set(forms))
        readings: dict[FormText, TextReading] = {}
        for run in within_budget([len(form.text) for form in distinct], _CHARACTERS_AT_ONCE):
            parsed = [Prose.parse(form.text, form.fields) for form in distinct[run]]
            readings |= {prose.form: self._blank() for prose in parsed if not prose.spans}
            if parsed := [prose for prose in parsed if prose.spans]:
                readings |= zip((p.form for p in parsed), self._read(parsed), strict=True)
        return [readings[form] for form in forms]

    def paper_scores(self, papers: Sequence[Sequence[TextReading]]) -> NDArray[np.float64]:
        """The log-odds of acceptance from text alone. NaN for a paper with no readable review."""
        ignored = Unreadable.EMPTY, Unreadable.NOT_ENGLISH
        panels = [
            sorted((r for r in readings if r.unreadable not in ignored), key=_content)
            for readings in papers
        ]
        known = [index for index, panel in enumerate(panels) if panel]
        known.sort(key=lambda index: list(map(_content, panels[index])))
        scores = np.full(len(papers), np.nan)
        for start in range(0, len(known), _PAPERS_AT_ONCE):
            chosen = known[start : start + _PAPERS_AT_ONCE]
            scores[chosen] = self._decide([panels[index] for index in chosen])
        return scores

    def _read(self, reviews: Sequence[Prose]) -> list[TextReading]:
        words = [word_input(prose, self.model.vocabulary) for prose in reviews]
        context = context_inputs(reviews, self._encoder) if self._encoder else []
        if self.model.pieces:
            context = piece_inputs(reviews, self.model.pieces)
        views = [
            self._views(network, context if network.architecture.encoder else words)
            for network in self.model.networks
        ]
        return [self._reading(*review) for review in zip(reviews, words, *views, strict=True)]

    def _views(self, network: HabNet, inputs: Sequence[ReviewInput]) -> list[_View]:
        sizes = [len(review.rows) for review in inputs]
        batches = self._batcher.map(lambda part: self._view_batch(network, part), inputs, sizes)
        return [view for batch in batches for view in batch]

    @torch.inference_mode()
    def _view_batch(self, network: HabNet, inputs: Sequence[ReviewInput]) -> list[_View]:
        batch = Batch.of(inputs, self._device)
        sentences, reviews, _ = network(batch)
        in_sentences = [len(review.lengths) for review in inputs]
        columns = (
            network.scores(reviews.vectors).tolist(),
            reviews.vectors.cpu().numpy(),
            _split(sentence_pushes(network, reviews, batch.reviews), in_sentences),
            _split(reviews.weights.mean(dim=1), in_sentences),
            _split(sentences.weights.mean(dim=1), [len(review.rows) for review in inputs]),
        )
        return [_View(*row) for row in zip(*columns, strict=True)]

    def _reading(self, prose: Prose, words: ReviewInput, *views: _View) -> TextReading:
        blend, lengths = self.model.manifest.review_blend, words.lengths.numpy()
        scores, pushes = [view.score for view in views], [view.pushes for view in views]
        if self.model.ngrams:
            by_word = self.model.ngrams.word_pushes(words.words())
            scores.append(float(by_word.sum()))
            pushes.append(np.add.reduceat(by_word, lengths.cumsum() - lengths))
        attention = np.mean([view.sentence_attention for view in views], axis=0)
        reads_words = not self.model.networks[0].architecture.frozen_encoder
        return TextReading(
            score=float(blended(blend, scores)),
            vector=np.concatenate([view.vector for view in views]).astype(np.float16),
            sentence_spans=np.array(prose.spans, dtype=np.int32),
            sentence_attention=attention,
            sentence_push=np.dot(blend.weights, pushes).astype(np.float32),
            word_spans=top_words(prose, views[0].row_attention, attention)
            if reads_words
            else _no_spans(),
            unreadable=prose.unreadable(),
            sentence_parts=words.parts,
        )

    def _blank(self) -> TextReading:
        return TextReading(
            score=0,
            vector=np.zeros(sum(self._widths), dtype=np.float16),
            sentence_spans=_no_spans(),
            sentence_attention=np.zeros(0, dtype=np.float32),
            sentence_push=np.zeros(0, dtype=np.float32),
            word_spans=_no_spans(),
            unreadable=Unreadable.EMPTY,
        )

    @torch.inference_mode()
    def _decide(self, panels: Sequence[Sequence[TextReading]]) -> NDArray[np.float64]:
        papers = Groups([len(panel) for panel in panels], self._device)
        vectors = np.stack([reading.vector for panel in panels for reading in panel])
        parts = torch.split(torch.from_numpy(vectors).to(self._device).float(), self._widths, 1)
        odds = [
            network.decide(part, papers).cpu().numpy()
            for network, part in zip(self.model.networks, parts, strict=True)
        ]
        means = [np.mean([reading.score for reading in panel]) for panel in panels]
        return blended(self.model.manifest.paper_blend, [*odds, means])


def load_reader(
    name_or_path: str | Path = "fast",
    device: Device = "auto",
    *,
    exact: bool = False,
    vector_cache: Path | None = None,
) -> ReviewReader:
    """`exact` and `vector_cache` concern a model's transformer, if it has one."""
    model, files = load_text_model(name_or_path)
    chosen = choose_device(device)
    name = model.manifest.encoder
    encoder = SentenceEncoder(name, chosen, exact, vector_cache) if name else None
    for network in model.networks:
        if network.contextual:
            network.contextual.exact = exact
    return ReviewReader(model, f"{files}.{_REVISION}", chosen, encoder)


def _excerpt(text: str | FormText) -> FormText:
    form = FormText(text) if isinstance(text, str) else text
    return FormText(first_part(form.text), form.fields)


def _content(reading: TextReading) -> tuple[float, bytes]:
    return reading.score, reading.vector.tobytes()


def _split(values: Tensor, sizes: Sequence[int]) -> list[NDArray[np.float32]]:
    array = values.cpu().numpy()
    return [array[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _no_spans() -> NDArray[np.int32]:
    return np.zeros((0, 2), dtype=np.int32)
