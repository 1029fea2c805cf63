"""Sentence vectors from a frozen transformers encoder, given by its name or its folder."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from ...core.codec import digest
from ...core.errors import InputError
from ..devices import inference_batcher, quickest_dtype

_MOST_TOKENS = 192
# On a CPU, small batches stay in the cache and are the quickest.
_CPU_TOKENS, _GPU_TOKENS = 512, 65536
_PADDING_STEP = 4


def load_pretrained(
    name: str, dtype: torch.dtype = torch.float32, layers: int | None = None
) -> tuple[Any, Any]:
    """Load a tokenizer and the lower `layers` of its network, by default half of them.

    Upper layers keep a sentence's topic and lose its tone, so the middle predicts ratings better. A
    model that is given by name is downloaded once.
    """
    import transformers  # It takes seconds, and `fast` never needs it.

    logging: Any = transformers.logging
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # It would list the layers that are left out.
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if layers and layers > config.num_hidden_layers:
            cause = f"it has only {config.num_hidden_layers} layers"
            raise InputError(name, cause, "Give fewer with --layers.")
        config.num_hidden_layers = layers or (config.num_hidden_layers + 1) // 2
        network = transformers.AutoModel.from_pretrained(name, config=config, dtype=dtype)
        return transformers.AutoTokenizer.from_pretrained(name), network.eval()
    except (OSError, ValueError) as error:
        cause = f"the encoder can't be loaded ({str(error).splitlines()[0]})"
        cure = "Check its name or folder, and that Hugging Face can be reached the first time."
        raise InputError(name, cause, cure) from error


def identity_of(network: nn.Module, dtype: torch.dtype = torch.float32) -> str:
    """Return a digest of the network's weights, since a folder's name says nothing of them."""
    # The pooler is unused, and random if the checkpoint has none.
    used = [weights for part, weights in network.named_parameters() if "pooler" not in part]
    sums = [f"{weights.double().sum().item():.6g}" for weights in used]
    return digest(f"{dtype} {sums}")


class SentenceEncoder:
    """Turns sentences into vectors, in 16 bits where that is quicker, unless it is `exact`."""

    def __init__(
        self, name: str, device: torch.device, exact: bool = False, layers: int | None = None
    ) -> None:
        dtype = torch.float32 if exact else quickest_dtype(device)
        self._tokenizer, network = load_pretrained(name, dtype, layers)
        self.identity = identity_of(network, dtype)
        self.width: int = network.config.hidden_size
        self._network, self._device = network.to(device), device
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        self._batcher = inference_batcher(device, 1 if device.type == "cpu" else _GPU_TOKENS)

    def encode(self, sentences: Sequence[str]) -> Tensor:
        """Return the vectors as (sentences, width), in float16 on the CPU."""
        vectors = self._encode(sorted(set(sentences)))
        return torch.stack([vectors[sentence] for sentence in sentences])

    def _encode(self, sentences: Sequence[str]) -> dict[str, Tensor]:
        # The tokenizer refuses the half characters that JSON can carry.
        whole = [sentence.encode(errors="replace").decode() for sentence in sentences]
        ids = self._tokenizer(whole, truncation=True, max_length=self._most_tokens)["input_ids"]
        # Sentences of like length share a batch, so next to nothing is spent on padding.
        order = sorted(range(len(ids)), key=lambda index: -len(ids[index]))
        ids = [ids[index] for index in order]
        if self._device.type == "cpu":
            batches = self._fixed_batches(ids)
            pooled = self._batcher.map(
                lambda one: self._filled(one[0]), batches, [1] * len(batches)
            )
        else:
            sizes = list(map(len, ids))
            pooled = self._batcher.map(lambda part: self._pooled(part, len(part[0])), ids, sizes)
        vectors = torch.cat(list(pooled))
        return {sentences[i]: row for i, row in zip(order, vectors, strict=True)}

    def _shape(self, sentence: list[int]) -> tuple[int, int]:
        """Return the rows and the length of the batch that this sentence runs in on a CPU.

        Rounding depends on that shape, so it must not depend on the other sentences.
        """
        padded = min((len(sentence) // _PADDING_STEP + 1) * _PADDING_STEP, self._most_tokens)
        return _CPU_TOKENS // padded, padded

    def _fixed_batches(self, ids: Sequence[list[int]]) -> list[list[list[int]]]:
        batches = []
        for (rows, _), group in groupby(ids, self._shape):
            alike = list(group)
            batches += [alike[start : start + rows] for start in range(0, len(alike), rows)]
        return batches

    def _filled(self, ids: list[list[int]]) -> Tensor:
        """Run one batch, filled up to its fixed shape with copies of its first sentence."""
        rows, padded = self._shape(ids[0])
        return self._pooled(ids + ids[:1] * (rows - len(ids)), padded)[: len(ids)]

    @torch.no_grad()
    def _pooled(self, ids: Sequence[list[int]], longest: int) -> Tensor:
        padding = [self._tokenizer.pad_token_id or 0]
        tokens = torch.tensor([row + padding * (longest - len(row)) for row in ids])
        mask = torch.arange(longest) < torch.tensor([len(row) for row in ids])[:, None]
        tokens, mask = tokens.to(self._device), mask.to(self._device)
        states: Tensor = self._network(tokens, attention_mask=mask).last_hidden_state.float()
        return ((states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)).half().cpu()
