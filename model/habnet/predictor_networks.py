"""Runs a model's networks without PyTorch, for the architectures that allow it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

from .manifest import Manifest
from .tokens_attribution import NetworkOutput
from .tokens_ngrams import SentenceIds
from .weights import Rows, Weights
from .weights_files import ModelFiles
from .weights_papers import decide

if TYPE_CHECKING:
    from .numpy_reviews import ReviewNetwork
    from .tokens import TokenizedReview

# Guards the scratch space, and the number of BLAS threads, which holds for the whole process.
_RUNNING = Lock()


def can_run(manifest: Manifest) -> bool:
    return all(not shape.encoder and shape.variant == "full" for shape in manifest.networks)


class NumpyNetworks:
    place = "cpu"

    def __init__(self, files: ModelFiles) -> None:
        self._weights = [
            Weights.of(shape, files.tensors_of(number))
            for number, shape in enumerate(files.manifest.networks)
        ]
        self._libraries = ThreadpoolController()

    def views(
        self, reviews: Sequence["TokenizedReview"], words: Sequence[SentenceIds]
    ) -> list[list[NetworkOutput]]:
        with self._one_thread():
            return [network.views(words) for network in self._networks]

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
        """More threads gain nothing on matrices this small, and may round differently."""
        with _RUNNING, self._libraries.limit(limits=1, user_api="blas"):
            yield
