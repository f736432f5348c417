"""The options of `drcom`, apart from it so that reading them does not import torch."""

from typing import Annotated, Literal

from pydantic import Field

from sim.control import Options


class DrcomOptions(Options):
    """Options of `drcom`. The batch, memory, learning rate and interval are the cell paper's."""

    candidates: Literal["first", "thresholds", "flips"] = "flips"
    """The modes compared: the outputs cut at 0.5; also cut at each output; also each flip of the best."""
    hidden_layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field((120, 80), max_length=8)
    """The widths of the network's hidden layers."""
    batch_size: int = Field(128, ge=1, le=10**5)
    """Samples in a training step."""
    memory_size: int = Field(1024, ge=1, le=10**6)
    """Samples that the replay memory holds. For the shared scorer, a sample is one device's decision."""
    learning_rate: float = Field(0.001, gt=0, le=1)
    """Adam's step size."""
    training_interval: int = Field(5, ge=1)
    """Decisions between training steps. A slot has at most one step, however many cells decide in it."""
    freeze_after_warmup: bool = False
    """Whether learning ends with the warm-up, so that the judged slots are a test set."""
