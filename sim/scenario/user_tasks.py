"""The users' tasks: their keys, and the drawing of each slot's new ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag

from sim.arrays import Bools, Floats, Ints
from sim.errors import InputError
from sim.physics.arrivals import ArrivalModel
from sim.scenario import limits
from sim.scenario.file_keys import PathOr, TaskFile
from sim.scenario.nodes import Nodes
from sim.scenario.task_list import TaskList, task_list
from sim.scenario.values import MEGA, PHYSICAL, AnyCase, Keys, PerNode, Uniform, Within


class ArrivalKeys(Keys):
    probability: Annotated[PerNode, Within(0, 1)] | None = None
    """That a user has a new task at a slot's start."""
    poisson_per_s: Annotated[PerNode, Within(0, 1e9)] | None = None
    """The mean rate of each user's tasks, which then arrive at any time."""


def _each_slot(word: str) -> str:
    if word != "each_slot":
        raise ValueError(
            f'is {word!r:.60}, but should be "each_slot", {{ probability = P }} or {{ poisson_per_s = RATE }}'
        )
    return word


Arrivals = Annotated[
    Annotated[Annotated[Literal["each_slot"], BeforeValidator(_each_slot), AnyCase], Tag("<word>")]
    | Annotated[ArrivalKeys, Tag("<probability>")],
    Discriminator(lambda value: "<word>" if isinstance(value, str) else "<probability>"),
]


class UserTaskKeys(Keys):
    arrivals: Arrivals = "each_slot"
    """`"each_slot"`, `{ probability = p }` or `{ poisson_per_s = rate }`."""
    size_mbit: Annotated[PerNode, Within(0, 1e6)] = Field(default_factory=lambda: Uniform(uniform=[0.5, 1.5]))
    """Here and in the next two keys, `uniform` is drawn anew for each task. Default: uniform in [0.5, 1.5]."""
    cycles_per_bit: Annotated[PerNode, PHYSICAL] = 500.0
    """The task's work, on any CPU."""
    deadline_s: Annotated[PerNode, Within(1e-9, 1e9)] = 1.0
    """Counted from the task's arrival."""
    list: PathOr[TaskFile] | None = None
    """A file with a row per task, in place of `arrivals`, `size_mbit`, and the other keys that it has columns for."""
    divisible: bool = True
    """Whether a task may be cut in two. `false` makes offloading binary."""
    drop_late: bool = False
    """Whether a task is dropped at its deadline."""


class NewTasks(NamedTuple):
    """The tasks that are decided at one slot's start, in the order of their arrival."""

    user: Ints
    created_s: Floats
    bits: Floats
    cycles: Floats
    deadline_s: Floats

    def where(self, kept: Bools) -> "NewTasks":
        return NewTasks._make(values[kept] for values in self)


class PerTask(NamedTuple):
    """A value that is the user's own, plus a uniform part that is drawn for each task."""

    least: Floats
    width: float

    def draw(self, user: Ints, rng: np.random.Generator) -> Floats:
        return self.least[user] + self.width * rng.random(user.shape) if self.width else self.least[user]

    def mean(self) -> float:
        return float(self.least.mean() + self.width / 2)


@dataclass(frozen=True, eq=False)
class UserTasks:
    """Users have a task in each slot, unless one of `probability`, `poisson_per_s`, `listed` and `model` is set."""

    probability: Floats | None
    poisson_per_s: Floats | None
    listed: TaskList | None
    model: ArrivalModel | None
    """The user's own, which gives the sizes too."""
    bits: PerTask
    cycles_per_bit: PerTask
    deadline_s: PerTask
    divisible: bool
    drop_late: bool

    @property
    def at_slot_starts(self) -> bool:
        """Whether `draw_bits` gives all tasks: at most one for each user and slot."""
        return self.poisson_per_s is None and not (self.listed or self.model)

    def slot_by_slot(self, slot_s: float, slots: int, rng: np.random.Generator) -> Iterator[NewTasks]:
        """The tasks of slot 0, 1, 2 and so on. A task of no bits is none."""
        everyone, model = np.arange(len(self.bits.least)), self.model and self.model.for_world()
        for slot in count():
            if self.listed:
                yield self._from_list(self.listed, slot, slot_s, slots, rng)
                continue
            if self.poisson_per_s is None:
                user, created_s = everyone, np.full(len(everyone), slot * slot_s)
            else:
                user = everyone.repeat(rng.poisson(self.poisson_per_s * (slot_s if slot else 0.0)))
                created_s = (slot - rng.random(len(user))) * slot_s
                order = created_s.argsort()
                user, created_s = user[order], created_s[order]
            bits = (
                model.task_bits(np.array([slot % slots]), len(user), rng)[0]
                if model
                else self.draw_bits(user, rng)
            )
            tasks = self.of_sizes(user, created_s, bits, rng)
            yield tasks if bits.all() else tasks.where(bits > 0)

    def _from_list(
        self, listed: TaskList, slot: int, slot_s: float, slots: int, rng: np.random.Generator
    ) -> NewTasks:
        """Past the scenario's last slot, the list starts over, as a trace does."""
        rows = slice(*listed.slot.searchsorted([slot % slots, slot % slots + 1]))
        created_s = np.minimum(listed.time_s[rows] + slot // slots * slots * slot_s, slot * slot_s)
        tasks = self.of_sizes(listed.user[rows], created_s, listed.bits[rows], rng)
        return tasks._replace(
            cycles=tasks.cycles if listed.cycles is None else listed.cycles[rows],
            deadline_s=tasks.deadline_s if listed.deadline_s is None else listed.deadline_s[rows],
        )

    def draw_bits(self, user: Ints, rng: np.random.Generator) -> Floats:
        """The size of a task of each of these users; 0 where chance gives none."""
        bits = self.bits.draw(user, rng)
        return bits if self.probability is None else bits * (rng.random(user.shape) < self.probability[user])

    def of_sizes(self, user: Ints, created_s: Floats, bits: Floats, rng: np.random.Generator) -> NewTasks:
        """Tasks of these sizes, with their cycles and deadlines drawn."""
        cycles = bits * self.cycles_per_bit.draw(user, rng)
        return NewTasks(user, created_s, bits, cycles, self.deadline_s.draw(user, rng))


def build_user_tasks(keys: UserTaskKeys, users: Nodes, servers: int) -> UserTasks:
    def per_task(name: str, unit: float = 1.0) -> PerTask:
        values, given = users.values(keys, f"users.tasks.{name}", unit), getattr(keys, name)
        if not isinstance(given, Uniform):
            return PerTask(values, 0.0)
        del users.arrays[f"users.tasks.{name}"]  # it has no value per user
        low, high = given.uniform
        return PerTask(np.full(users.count, low * unit), (high - low) * unit)

    model, rates = users.model("users.arrivals", ArrivalModel, None), {}
    most = min(limits.TASKS_PER_SLOT, limits.USER_PAIRS // servers)
    listed = None if keys.list is None else task_list(keys.list, users, most)
    if isinstance(keys.arrivals, ArrivalKeys):
        given = [name for name, value in keys.arrivals if value is not None]
        if not given:
            raise InputError("users.tasks.arrivals is an empty table. Give it probability or poisson_per_s.")
        if not model and not listed:
            rates = {name: users.values(keys.arrivals, f"users.tasks.arrivals.{name}") for name in given}
    per_slot = rates["poisson_per_s"].sum() * users.slot_s if "poisson_per_s" in rates else 0
    if per_slot > most:
        raise InputError(
            f"users.tasks.arrivals.poisson_per_s gives {per_slot:,.0f} tasks in a slot, but the limit here is "
            f"{most:,}. Lower the rate, or shorten slot_s."
        )
    tasks = UserTasks(
        probability=rates.get("probability"),
        poisson_per_s=rates.get("poisson_per_s"),
        listed=None,
        model=model,
        bits=per_task("size_mbit", MEGA),
        cycles_per_bit=per_task("cycles_per_bit"),
        deadline_s=per_task("deadline_s"),
        divisible=keys.divisible,
        drop_late=keys.drop_late,
    )
    return _with_list(tasks, listed, users.count) if listed and not model else tasks


def _with_list(tasks: UserTasks, listed: TaskList, users: int) -> UserTasks:
    """The list's means replace the keys that it has columns for, because learners take their scales from those."""
    per_bit = None if listed.cycles is None else listed.cycles / listed.bits
    given = {"bits": listed.bits, "cycles_per_bit": per_bit, "deadline_s": listed.deadline_s}
    means: dict[str, Any] = {
        name: PerTask(np.full(users, values.mean()), 0.0)
        for name, values in given.items()
        if values is not None
    }
    return replace(tasks, listed=listed, **means)
