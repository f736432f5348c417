"""A solver's last answer. An `optimal` controller and the run's bound ask the same question in turn."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

Solver = TypeVar("Solver", bound=Callable[..., object])


def remembering(solver: Solver) -> Solver:
    """Repeat the last answer when the first argument is the same object, and the others are equal.

    That object is a `Swarm` or a `Cell`. One whose arrays can be written to is solved anew each time.
    """
    last: tuple[object, object, object] = (None, None, None)

    def ask(world: object, *question: object) -> object:
        nonlocal last
        last_world, last_question, answer = last
        if world is not last_world or question != last_question or _can_change(world):
            answer = solver(world, *question)
            last = world, question, answer
        return answer

    return cast(Solver, ask)


def _can_change(world: object) -> bool:
    return any(isinstance(value, np.ndarray) and value.flags.writeable for value in vars(world).values())
