"""The two heads on encoded reviews: a rating for each, and a decision for their paper."""

import numpy as np
import torch
from torch import Tensor, nn

from .batches import Groups
from .batches_inputs import TensorBatch
from .manifest import RATING_CLASSES, Loss


class TwoHeads(nn.Module):
    """What training needs of a network. HabNet is one; the benchmarks have its rivals."""

    def add_heads(
        self, width: int, papers: nn.Module, paper_width: int, loss: Loss, dropout: float
    ) -> None:
        """`papers` pools the vectors of a paper's reviews, which are `width` wide."""
        self.papers, self.loss = papers, loss
        self.rating = nn.Linear(width, RATING_CLASSES if loss == "classes" else 1)
        self.decision = nn.Linear(paper_width, 1)
        self.dropout = nn.Dropout(dropout)

    def encode(self, batch: TensorBatch) -> Tensor:
        """A vector for each review."""
        raise NotImplementedError

    def pretrained(self) -> nn.Module | None:
        """The part that training must change only gently, if there is one."""
        return None

    def rate(self, reviews: Tensor) -> Tensor:
        """(reviews, classes) logits, or (reviews, 1) values."""
        ratings: Tensor = self.rating(self.dropout(reviews))
        return ratings.float()

    def scores(self, reviews: Tensor) -> Tensor:
        """How favourable each encoded review is: the regression's value, or the expected class."""
        ratings: Tensor = self.rating(reviews).float()
        if self.loss == "regression":
            return ratings[:, 0]
        levels = torch.linspace(0, 1, RATING_CLASSES, device=ratings.device)
        return (ratings.softmax(dim=1) * levels).sum(dim=1)

    def decide(self, reviews: Tensor, papers: Groups) -> Tensor:
        """The log-odds of acceptance, from the encoded reviews of each paper.

        A GRU depends on order, so it reads each paper's reviews from the harshest to the kindest.
        """
        scores = self.scores(reviews.detach()).detach()
        order = np.lexsort((scores.cpu().numpy(), papers.owners.cpu().numpy()))
        encoding = self.papers(self.dropout(reviews[torch.from_numpy(order)]), papers)
        odds: Tensor = self.decision(encoding.vectors).float()
        return odds[:, 0]
