"""A vector for each word in its sentence, from a transformer that is part of the network."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ..devices import has_bfloat16
from .batches import Groups
from .batches_pieces import NO_PIECE
from .manifest import Transformer

# Padding counts. On a CPU, small batches stay in the cache and are the quickest.
_TOKEN_BUDGET = {"cpu": 768, "cuda": 16384}


class ContextualWords(nn.Module):
    """Runs the transformer in bfloat16 where the hardware has it, unless it is set to `exact`."""

    def __init__(self, shape: Transformer, width: int) -> None:
        import transformers  # It takes seconds, and `fast` never needs it.

        super().__init__()
        auto: Any = transformers.AutoModel
        config = transformers.AutoConfig.for_model(**shape.config)
        self.transformer = auto.from_config(config, dtype=torch.float32)
        # Left as it is, the table keeps the pieces that training never sees in step with the rest.
        self.transformer.get_input_embeddings().requires_grad_(False)
        self.norm = nn.LayerNorm(config.hidden_size)
        self.narrow = nn.Linear(config.hidden_size, width)
        self.exact = False
        self._opening, self._closing = shape.opening, shape.closing
        self._padding: int = getattr(config, "pad_token_id", None) or 0

    def forward(self, pieces: Tensor, sentences: Groups) -> Tensor:
        """From (words, most pieces) to (words, width). A word is the mean of its pieces."""
        is_piece = pieces != NO_PIECE
        words = Groups(is_piece.sum(dim=1), pieces.device)
        lengths = torch.zeros_like(sentences.lengths).index_add_(0, sentences.owners, words.lengths)
        ids, starts = pieces[is_piece].long(), lengths.cumsum(0) - lengths
        # Sentences of like length share a batch, so little is spent on padding.
        ordered, order = lengths.sort(descending=True, stable=True)
        places, vectors = [], []
        for run, longest in self._batches(ordered.tolist(), _TOKEN_BUDGET[pieces.device.type]):
            steps = torch.arange(longest, device=pieces.device)
            is_real = steps < ordered[run, None]
            padded = (starts[order[run], None] + steps) * is_real
            places.append(padded[is_real])
            vectors.append(self._checkpointed(ids[padded], is_real)[is_real])
        return words.mean(torch.cat(vectors).index_select(0, torch.cat(places).argsort()))

    def _batches(self, descending: Sequence[int], budget: int) -> Iterator[tuple[slice, int]]:
        start, frame = 0, len(self._opening) + len(self._closing)
        while start < len(descending):
            count = max(budget // (descending[start] + frame), 1)
            yield slice(start, start + count), descending[start]
            start += count

    def _checkpointed(self, ids: Tensor, is_real: Tensor) -> Tensor:
        """Gradient checkpointing: the backward pass reads each batch of sentences again.

        So the transformer's activations are held for one batch at a time, however large the step.
        """
        if not (self.training and any(w.requires_grad for w in self.transformer.parameters())):
            return self._read(ids, is_real)
        vectors: Tensor = checkpoint(self._read, ids, is_real, use_reentrant=False)
        return vectors

    def _read(self, ids: Tensor, is_real: Tensor) -> Tensor:
        before, after = len(self._opening), len(self._closing)
        tokens = ids.masked_fill(~is_real, self._padding)
        tokens = functional.pad(tokens, (before, after), value=self._padding)
        steps = torch.arange(tokens.shape[1], device=ids.device)
        ends = before + is_real.sum(dim=1, keepdim=True)
        for place, token in enumerate(self._opening):
            tokens[:, place] = token
        for offset, token in enumerate(self._closing):
            tokens.masked_fill_(steps == ends + offset, token)
        is_mixed = not self.exact and has_bfloat16(ids.device)
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=is_mixed):
            states = self.transformer(tokens, attention_mask=steps < ends + after).last_hidden_state
        vectors: Tensor = self.narrow(self.norm(states[:, before : before + ids.shape[1]].float()))
        return vectors.float()
