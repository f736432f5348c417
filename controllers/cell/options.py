"""The options of `drcom`, apart from it so that reading them does not import torch."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from sim.control import Options


class DrcomOptions(Options):
    """Options of `drcom`. The batch, memory, learning rate and interval are the cell paper's."""

    candidates: Literal["first", "thresholds", "flips"] = "flips"
    """The modes compared: the outputs cut at 0.5; also cut at each output; also each flip of the best."""
    hidden_layers: tuple[PositiveInt, ...] = (120, 80)
    """The widths of the network's hidden layers."""
    batch_size: PositiveInt = 128
    """Samples in a training step."""
    memory_size: PositiveInt = 1024
    """Samples that the replay memory holds. For the shared scorer, a sample is one device's decision."""
    learning_rate: PositiveFloat = 0.001
    """Adam's step size."""
    training_interval: PositiveInt = 5
    """Decisions between training steps. A slot has at most one step, however many cells decide in it."""
    freeze_after_warmup: bool = False
    """Whether learning ends with the warm-up, so that the judged slots are a test set."""
