"""The models of one process. Each loads on first use, so an input without text loads none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.concerns import ConcernTable
from ..core.settings import Device
from ..core.venue import Paper
from .rebuttal.rebuttal_model import RebuttalModel, load_rebuttal_model

if TYPE_CHECKING:
    from .habnet.predictor import TextPredictor


@dataclass
class Models:
    name: str = "fast"
    """`fast`, or a folder written by `chairside train`."""
    device: Device = "auto"

    @cached_property
    def text(self) -> "TextPredictor":
        from .habnet.predictor import load_predictor

        return load_predictor(self.name, self.device)

    @cached_property
    def rebuttal(self) -> RebuttalModel:
        return load_rebuttal_model(self.name)

    def find_concerns(self, papers: Sequence[Paper]) -> list[ConcernTable]:
        """Make each paper's table of concerns, always with the shipped model."""
        if not any(thread.review.sections for paper in papers for thread in paper.threads):
            return [ConcernTable() for _ in papers]
        from .concerns.table import find_concerns

        return find_concerns(papers)

    def load(self) -> None:
        """Load both models now instead of on first use."""
        _ = self.text, self.rebuttal
