"""The recipes that `chairside train text` offers. Their settings were chosen on dev splits."""

from typing import Any

from ...core.config import StrictModel
from ..habnet.manifest import Loss, Variant

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class NetworkRecipe(StrictModel):
    """The shape of one network, and how it is trained."""

    loss: Loss = "classes"
    variant: Variant = "full"
    width: int = 48
    vectors: str = MINILM
    """Where static word vectors come from: a GloVe-format file, or a transformer's input table."""
    encoder: str | None = None
    """A transformer whose sentence vectors are read instead of words."""
    tunes_encoder: bool = False
    """Whether it is part of the network instead, and gives the sentence encoder word vectors."""
    layers: int | None = None
    """How many of a tuned encoder's layers are kept. By default the lower half."""
    encoder_learning_rate: float = 1e-4
    """0 leaves a tuned encoder as it was, as the paper does."""
    seed: int = 0
    epochs: int = 3
    papers_per_venue: int | None = None
    learning_rate: float = 2e-3
    """At 5e-3 a small corpus trains as well, but one of 30,000 reviews diverges."""
    papers_per_step: int = 8
    dropout: float = 0.2
    word_dropout: float = 0.1
    sentence_dropout: float = 0.15
    decision_weight: float = 0.3
    weight_decay: float = 0.05
    error_weight: float = 0
    """The weight of the expected class's squared error, since cross-entropy ignores distance."""
    ranking_weight: float = 0
    """The weight of a loss for putting two reviews of one paper in the wrong order."""
    reads_parts: bool = False
    part_dropout: float = 0.1
    """The share of reviews shown as plain text. As many again get one field for pros and cons."""


class Recipe(StrictModel):
    """A text model: its networks, and whether a ridge regression on n-grams joins them."""

    networks: tuple[NetworkRecipe, ...]
    ngrams: bool

    @property
    def tunes_encoder(self) -> bool:
        return any(network.tunes_encoder for network in self.networks)

    def changed(self, encoder: str | None = None, **changes: Any) -> "Recipe":
        """Return the recipe with `changes` made to every network.

        In the recipe `tuned`, `encoder` is the transformer to tune. In the others a network over
        its sentence vectors is added, or in `plain` replaces the one over words.
        """
        networks = self.networks
        if encoder and self.tunes_encoder:
            changes["encoder"] = encoder
        elif encoder:
            words = [network for network in networks if self.ngrams and not network.encoder]
            context = _CONTEXT.model_copy(update={"encoder": encoder})
            networks = (*words, context)
        networks = tuple(network.model_copy(update=changes) for network in networks)
        return Recipe(networks=networks, ngrams=self.ngrams)


_PLAIN = NetworkRecipe()
_WORDS = NetworkRecipe(reads_parts=True, error_weight=1, ranking_weight=0.5)
_CONTEXT = NetworkRecipe(encoder=MINILM, loss="regression", epochs=4)
_TUNED = _WORDS.model_copy(
    update={"encoder": MINILM, "tunes_encoder": True, "word_dropout": 0, "epochs": 2}
)

RECIPES = {
    "plain": Recipe(networks=(_PLAIN,), ngrams=False),
    "fast": Recipe(networks=(_WORDS,), ngrams=True),
    "best": Recipe(networks=(_WORDS, _CONTEXT), ngrams=True),
    "tuned": Recipe(networks=(_TUNED,), ngrams=True),
}
