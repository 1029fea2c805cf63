"""HabNet (Deng et al., COLING 2020) in PyTorch: from words to sentences to reviews to a paper."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import elu
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils.checkpoint import checkpoint

from ...core.predictions import ReviewPart
from ..devices import has_bfloat16
from ..kernels import SCORE_BOUND, torch_attention
from .batches import NO_PIECE, Groups, TensorBatch
from .manifest import RATING_CLASSES, WINDOW, Architecture, Loss, Transformer


def attend(h: Tensor, key: Tensor, query: Tensor, mask: Tensor, looks_back: bool) -> Tensor:
    """Compute directional attention as the paper's equations have it, over padded groups.

    r_i = sum_j softmax_j(s_ij) h_j over j < i if it `looks_back`, and else over j > i. It is 0
    where there is no such j. h and r are (groups, length, width), and `mask` is (groups, length). A
    GPU runs this form, and tests compare the CPU's kernels with it.
    """
    i = torch.arange(h.shape[1], device=h.device)[:, None]
    j = i.T
    in_reach = (j < i if looks_back else j > i) & (i // WINDOW == j // WINDOW)
    allowed = (in_reach & mask[:, None, :])[..., None]
    s = SCORE_BOUND * torch.tanh((key[:, None, :] + query[:, :, None]) / SCORE_BOUND)
    weights = s.masked_fill(~allowed, torch.finfo(s.dtype).min).softmax(dim=2) * allowed
    return (weights * h[:, None, :]).sum(dim=2)


class Encoding(NamedTuple):
    vectors: Tensor
    """(groups, width): the sum of `weights * states` over each group's rows."""
    states: Tensor
    weights: Tensor


class DirectionalAttention(nn.Module):
    def __init__(self, width: int, looks_back: bool) -> None:
        super().__init__()
        self.looks_back = looks_back
        self.hidden = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.gate_own = nn.Linear(width, width)
        self.gate_context = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None) -> Tensor:
        h = elu(self.hidden(x), inplace=True)
        parts = [part.float() for part in (h, self.key(h), self.query(h), self.gate_own(h))]
        if index is not None:
            parts = [part.index_select(0, index) for part in parts]
        h, key, query, gate = parts
        if h.is_cpu:
            r = torch_attention.attend(h, key, query, groups.bounds, self.looks_back)
        else:
            padded = groups.pad(h), groups.pad(key), groups.pad(query)
            r = attend(*padded, groups.mask, self.looks_back)[groups.mask]
        return torch.lerp(r, h, self.gate_context(r).float().add_(gate).sigmoid_())


class Source2Token(nn.Module):
    """The paper's Eq. 1: a softmax over a group's rows, for each feature."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.score = nn.Linear(width, width, bias=False)  # A softmax would cancel a bias.

    def forward(self, x: Tensor, groups: Groups) -> Encoding:
        weights = groups.softmax(self.score(elu(self.hidden(x), inplace=True)).float())
        return Encoding(groups.sum(weights * x), x, weights)


class Encoder(nn.Module):
    """The block of each of HabNet's levels: Bi-SAN, then source2token pooling.

    Both come from DiSAN (Shen et al., 2018). It takes unpadded (rows, width) with their `Groups`,
    and gives each group one vector of twice that width.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = 2 * width
        self.backwards = DirectionalAttention(width, looks_back=True)
        self.forwards = DirectionalAttention(width, looks_back=False)
        self.pool = Source2Token(self.width)

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None = None) -> Encoding:
        """Attend over the rows, or over `x[index]`, whose distinct rows are projected only once."""
        windows = groups.cut(WINDOW)
        both = [self.backwards(x, windows, index), self.forwards(x, windows, index)]
        encoding: Encoding = self.pool(torch.cat(both, dim=-1), groups)
        return encoding


class Average(nn.Module):
    """Takes each group's mean. It replaces an `Encoder` in the paper's ablations."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, x: Tensor, groups: Groups, index: Tensor | None = None) -> Encoding:
        x = x.float() if index is None else x.float().index_select(0, index)
        weights = groups.spread(1 / groups.lengths[:, None]).expand_as(x)
        return Encoding(groups.mean(x), x, weights)


# Padding counts. On a CPU, small batches stay in the cache and are the quickest.
_TOKEN_BUDGET = {"cpu": 768, "cuda": 16384}


class ContextualWords(nn.Module):
    """Gives each word a transformer's vector, in bfloat16 where possible unless `exact` is set."""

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
        """Turn (words, most pieces) into (words, width). A word is the mean of its pieces."""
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
        """Run the transformer with gradient checkpointing, if it is being trained.

        The backward pass runs each batch again, so only one batch's activations are held at a time.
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


class TwoHeads(nn.Module):
    """A network with a rating head and a decision head, which is all that training needs."""

    def add_heads(
        self, width: int, papers: nn.Module, paper_width: int, loss: Loss, dropout: float
    ) -> None:
        """Add the rating and decision heads. `papers` pools review vectors of this `width`."""
        self.papers, self.loss = papers, loss
        self.rating = nn.Linear(width, RATING_CLASSES if loss == "classes" else 1)
        self.decision = nn.Linear(paper_width, 1)
        self.dropout = nn.Dropout(dropout)

    def encode(self, batch: TensorBatch) -> Tensor:
        """Return a vector for each review."""
        raise NotImplementedError

    def pretrained(self) -> nn.Module | None:
        """Return the pretrained part, if there is one. Training changes it only gently."""
        return None

    def rate(self, reviews: Tensor) -> Tensor:
        """Return the rating head's output: (reviews, classes) logits, or (reviews, 1) values."""
        ratings: Tensor = self.rating(self.dropout(reviews))
        return ratings.float()

    def scores(self, reviews: Tensor) -> Tensor:
        """Return how favourable each review is: the regression's value, or the expected class."""
        ratings: Tensor = self.rating(reviews).float()
        if self.loss == "regression":
            return ratings[:, 0]
        levels = torch.linspace(0, 1, RATING_CLASSES, device=ratings.device)
        return (ratings.softmax(dim=1) * levels).sum(dim=1)

    def decide(self, reviews: Tensor, papers: Groups) -> Tensor:
        """Return the log-odds of acceptance, given the encoded reviews of each paper.

        A GRU depends on order, so it reads each paper's reviews from the harshest to the kindest.
        """
        scores = self.scores(reviews.detach()).detach()
        order = np.lexsort((scores.cpu().numpy(), papers.owners.cpu().numpy()))
        encoding = self.papers(self.dropout(reviews[torch.from_numpy(order)]), papers)
        odds: Tensor = self.decision(encoding.vectors).float()
        return odds[:, 0]


class Output(NamedTuple):
    sentences: Encoding
    reviews: Encoding


class WordsToSentences(nn.Module):
    """The sentence encoder, over static word vectors."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.embedding: nn.Module = nn.Embedding(architecture.inputs, architecture.width)
        self.encoder = (Average if architecture.variant == "v2" else Encoder)(architecture.width)
        self.width = self.encoder.width

    def forward(self, ids: Tensor, sentences: Groups) -> Encoding:
        distinct, index = torch.unique(ids, return_inverse=True)
        encoding: Encoding = self.encoder(self.embedding(distinct), sentences, index)
        return encoding


class PiecesToSentences(nn.Module):
    """The sentence encoder, over a transformer's word vectors: the paper's HabNet (BERT)."""

    def __init__(self, architecture: Architecture, shape: Transformer) -> None:
        super().__init__()
        self.words = ContextualWords(shape, architecture.width)
        self.encoder = (Average if architecture.variant == "v2" else Encoder)(architecture.width)
        self.width = self.encoder.width

    def forward(self, pieces: Tensor, sentences: Groups) -> Encoding:
        encoding: Encoding = self.encoder(self.words(pieces, sentences), sentences)
        return encoding


class ContextToSentences(nn.Module):
    """Takes a frozen transformer's sentence vectors in place of the sentence encoder's."""

    mean: Tensor
    spread: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = 2 * architecture.width
        self.register_buffer("mean", torch.zeros(architecture.inputs))
        self.register_buffer("spread", torch.ones(architecture.inputs))
        self.narrow = nn.Linear(architecture.inputs, self.width)

    def standardise(self, sample: Tensor) -> None:
        self.mean, self.spread = sample.float().mean(dim=0), sample.float().std(dim=0) + 1e-3

    def forward(self, vectors: Tensor, sentences: Groups) -> Encoding:
        narrow = self.narrow((vectors.float() - self.mean) / self.spread).float()
        return Encoding(narrow, narrow, torch.ones_like(narrow))


class ReviewsToPapers(nn.Module):
    """The inter-review encoder."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.encoder = Encoder(width)
        self.width = self.encoder.width

    def forward(self, reviews: Tensor, papers: Groups) -> Encoding:
        packed = pack_padded_sequence(
            papers.pad(reviews), papers.lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        states, _ = pad_packed_sequence(self.gru(packed)[0], batch_first=True)
        encoding: Encoding = self.encoder(states[papers.mask], papers)
        return encoding


class HabNet(TwoHeads):
    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        variant = architecture.variant
        self.sentences: WordsToSentences | PiecesToSentences | ContextToSentences
        if architecture.tuned:
            self.sentences = PiecesToSentences(architecture, architecture.tuned)
        elif architecture.encoder:
            self.sentences = ContextToSentences(architecture)
        else:
            self.sentences = WordsToSentences(architecture)
        self.reviews = (Average if variant == "v3" else Encoder)(self.sentences.width)
        papers = (Average if variant == "v1" else ReviewsToPapers)(self.reviews.width)
        self.add_heads(self.reviews.width, papers, papers.width, architecture.loss, dropout)
        if architecture.reads_parts:
            # From zero, so that a network that has never seen parts can go on learning with them.
            self.layout = nn.Parameter(torch.zeros(2 * len(ReviewPart), self.sentences.width))

    def forward(self, batch: TensorBatch) -> Output:
        sentences = self.sentences(batch.rows, batch.sentences)
        placed = self.placed(self.dropout(sentences.vectors), batch)
        return Output(sentences, self.reviews(placed, batch.reviews))

    def encode(self, batch: TensorBatch) -> Tensor:
        return self.forward(batch).reviews.vectors

    def pretrained(self) -> nn.Module | None:
        return self.contextual.transformer if self.contextual else None

    @property
    def contextual(self) -> ContextualWords | None:
        """The part that holds a tuned transformer, if there is one."""
        return self.sentences.words if isinstance(self.sentences, PiecesToSentences) else None

    def placed(self, sentences: Tensor, batch: TensorBatch) -> Tensor:
        """Add to each sentence's vector which part of the review it is in."""
        if not self.architecture.reads_parts:
            return sentences
        return sentences + batch.layout() @ self.layout
