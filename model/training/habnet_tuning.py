"""A pretrained transformer, as the start of a network that trains it further."""

from typing import Any, NamedTuple

from ...core.errors import InputError
from ..habnet.batches_pieces import MOST_PIECES, Pieces
from ..habnet.manifest import Transformer
from ..habnet.tokens import LONGEST_SENTENCE
from ..habnet.transformer import load_pretrained

# With room for what frames a sentence, and for the positions that RoBERTa keeps to itself.
_POSITIONS_NEEDED = LONGEST_SENTENCE * MOST_PIECES + 8
_CURE = "Choose an encoder like BERT, RoBERTa or MiniLM."


class Pretrained(NamedTuple):
    shape: Transformer
    pieces: Pieces
    network: Any


def load_for_tuning(name: str, layers: int | None) -> Pretrained:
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
    return Pretrained(shape, pieces, network)
