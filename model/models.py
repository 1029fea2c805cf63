"""The models of one process. Each loads on first use, so an input without text loads none."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.settings import Device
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

    def load(self) -> None:
        """Load both models now instead of on first use."""
        _ = self.text, self.rebuttal
