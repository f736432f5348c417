"""The verbs, for scripts and notebooks. This is the one place where scenarios, controllers and results meet."""

from sim.api.checking import check
from sim.api.running import run
from sim.api.training import train
from sim.experiments.compare import Comparison, compare
from sim.experiments.reproduce import Reproduction, reproduce
from sim.results.result import Result

__all__ = ["Comparison", "Reproduction", "Result", "check", "compare", "reproduce", "run", "train"]
