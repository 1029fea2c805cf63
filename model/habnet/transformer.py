"""Sentence vectors from a frozen transformers encoder, given by its name or its folder."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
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
    """The tokenizer, and the network's lower `layers`, or half. A name is downloaded once.

    Upper layers keep a sentence's topic and lose its tone: the middle predicts ratings better.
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
    """A folder's name says nothing about the weights in it, so they identify a network."""
    # The pooler is unused, and random if the checkpoint has none.
    used = [weights for part, weights in network.named_parameters() if "pooler" not in part]
    sums = [f"{weights.double().sum().item():.6g}" for weights in used]
    return digest(f"{dtype} {sums}")


class SentenceEncoder:
    """Runs in 16 bits where the hardware is quicker so, unless it is told to be `exact`.

    Training and evaluation read the same sentences many times, and keep their vectors in a `cache`
    folder under each sentence's hash.
    """

    def __init__(
        self,
        name: str,
        device: torch.device,
        exact: bool = False,
        cache: Path | None = None,
        layers: int | None = None,
    ) -> None:
        dtype = torch.float32 if exact else quickest_dtype(device)
        self._tokenizer, network = load_pretrained(name, dtype, layers)
        self.identity = identity_of(network, dtype)
        self.width: int = network.config.hidden_size
        self._network, self._device = network.to(device), device
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        self._batcher = inference_batcher(device, 1 if device.type == "cpu" else _GPU_TOKENS)
        self._cache = cache / f"vectors-{self.identity}.db" if cache else None

    def encode(self, sentences: Sequence[str]) -> Tensor:
        """(sentences, width), in float16 on the CPU."""
        distinct = sorted(set(sentences))
        vectors = self._through(self._cache, distinct) if self._cache else self._encode(distinct)
        data = bytearray().join(vectors[sentence] for sentence in sentences)
        return torch.frombuffer(data, dtype=torch.float16).view(len(sentences), self.width)

    def _through(self, path: Path, sentences: Sequence[str]) -> dict[str, bytes]:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=600)) as cache, cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            query = "SELECT vector FROM vectors WHERE key = ?"
            rows = ((s, cache.execute(query, (digest(s),)).fetchone()) for s in sentences)
            known = {sentence: row[0] for sentence, row in rows if row}
            new = self._encode([sentence for sentence in sentences if sentence not in known])
            keyed = [(digest(sentence), vector) for sentence, vector in new.items()]
            cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", keyed)
        return known | new

    def _encode(self, sentences: Sequence[str]) -> dict[str, bytes]:
        if not sentences:
            return {}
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
        return {sentences[i]: row.tobytes() for i, row in zip(order, vectors.numpy(), strict=True)}

    def _shape(self, sentence: list[int]) -> tuple[int, int]:
        """That of its batch on a CPU. Rounding follows it, so no other sentence has a say."""
        padded = min((len(sentence) // _PADDING_STEP + 1) * _PADDING_STEP, self._most_tokens)
        return _CPU_TOKENS // padded, padded

    def _fixed_batches(self, ids: Sequence[list[int]]) -> list[list[list[int]]]:
        batches = []
        for (rows, _), group in groupby(ids, self._shape):
            alike = list(group)
            batches += [alike[start : start + rows] for start in range(0, len(alike), rows)]
        return batches

    def _filled(self, ids: list[list[int]]) -> Tensor:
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
