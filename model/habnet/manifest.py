"""The manifest of a text model, which describes its networks and how it was trained."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.config import StrictModel

Variant = Literal["full", "v1", "v2", "v3"]
"""The paper's ablations drop the inter-review (v1), sentence (v2) or intra-review (v3) encoder."""
Loss = Literal["classes", "regression"]

# The same in every architecture.
RATING_CLASSES = 10
WINDOW = 128
"""A longer group attends within windows of this size and is pooled whole, so time stays linear."""
USUAL_PART = 90
"""In words. Lengths are measured from this, since inputs near zero are learnt from more quickly."""


class Transformer(StrictModel):
    """A transformer whose weights are saved with the network's, so nothing is downloaded."""

    config: dict[str, Any]
    """As in its config.json, with the layers that were kept."""
    opening: tuple[int, ...]
    closing: tuple[int, ...]
    """The tokens before and after a sentence."""


class Architecture(StrictModel):
    inputs: int
    """The size of the vocabulary, or the width of the encoder's vectors."""
    width: int
    loss: Loss
    variant: Variant = "full"
    encoder: str | None = None
    """The name or folder of the transformer that reads the sentences, if one does."""
    reads_parts: bool = False
    """Whether it is told which part of the review a sentence is in, and how long each part is."""
    tuned: Transformer | None = None
    """If set, the encoder was trained with the network, and gives it a vector for each word."""

    @property
    def frozen_encoder(self) -> str | None:
        """The transformer whose sentence vectors are read in place of words, if there is one."""
        return None if self.tuned else self.encoder

    @property
    def review_width(self) -> int:
        """The width of a review's vector. Each lower level that the variant keeps doubles it."""
        drops_one = self.variant == "v3" or (self.variant == "v2" and not self.frozen_encoder)
        return self.width * (2 if drops_one else 4)


class Blend(StrictModel):
    """A weighted sum, fitted on the dev split."""

    weights: tuple[float, ...]
    bias: float


def blended(blend: Blend, columns: Sequence[ArrayLike]) -> NDArray[np.float64]:
    """Apply a blend to the columns, one for each of its weights."""
    # Not a matrix product, which may round an entry differently by its place.
    terms = zip(blend.weights, np.array(columns, dtype=np.float64), strict=True)
    return np.asarray(sum(weight * column for weight, column in terms) + blend.bias)


class Manifest(StrictModel):
    format: Literal[1] = 1
    networks: tuple[Architecture, ...]
    ngrams: int
    """How many n-grams the linear member knows. 0 if there is none."""
    review_blend: Blend
    """Of each network's score, then the n-grams' if there are any."""
    paper_blend: Blend
    """Of each network's decision, then the mean of the reviews' scores."""
    training: dict[str, Any]
    """The recipe, the data and the dev figures. For people; loading doesn't read it."""

    @property
    def venues(self) -> set[str]:
        """The names of the venues that trained this model, or a model that it started from."""
        names, training = set(), self.training
        while training:
            names.update(training.get("reviews", ()))
            training = training.get("start") or {}
        return names

    @property
    def encoder(self) -> str | None:
        """The transformer that the model needs besides its files. Its networks never use two."""
        return next(filter(None, (network.frozen_encoder for network in self.networks)), None)
