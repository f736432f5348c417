"""Training a policy, and making a run's controllers ready with the policies that they were given or need."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Columns
from sim.control import Controller, Learner
from sim.control.training import MOST_BYTES, MOST_UAVS, TrainedLearner, TrainingOptions
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec, Named, find
from sim.plugins.choice import choose, parts_of, split_tier
from sim.progress import Progress, silent
from sim.results.folder import claim, disk_faults
from sim.results.policy import (
    CARD,
    CHECKPOINT,
    Curve,
    Policy,
    read_checkpoint,
    read_policy,
    write_checkpoint,
    write_policy,
)
from sim.results.tables import write_part
from sim.scenario import Overrides, Scenario, Source, load
from sim.simulation import Simulation
from sim.training.cache import cached, recipe
from sim.training.experience import HELD_OUT_EPISODE, trace_keys
from sim.training.loop import fit
from sim.training.policies import build, by_tier, difference, policy_of


class Prepared(NamedTuple):
    controllers: dict[str, Controller]
    hashes: dict[str, str]
    """Of each tier's policy, as `swarm_policy` and `cell_policy`."""
    curve: Columns | None
    training_s: float


def train(
    scenario: Source,
    controller: Named,
    *,
    overrides: Overrides = (),
    seed: int | None = None,
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: Progress = silent,
) -> Path:
    """Train a learner, and store its policy in the folder `out`, for `run` to take as `policy`.

    With `resume`, a training that was cut short in `out` goes on from its last checkpoint.
    """
    scenario, folder = load(scenario, overrides, seed), Path(out).expanduser()
    choices = choose(scenario, controller)
    choice = _pupil(choices, controller)
    if choice.tier == "cell" and "swarm" in choices:
        choices["swarm"] = choose(scenario, "urm")["swarm"]  # the cells hardly notice the split
    check_trainable(scenario, choices)
    _check_warmup(scenario, choice.name)
    wanted = recipe(scenario, choices, None)
    if not resume and os.path.exists(folder / CHECKPOINT):  # noqa: PTH110, as `claim` explains a bad path
        raise InputError(f"{folder} holds an unfinished training. Go on with --resume, or name a new folder.")
    resume = resume and any((folder / name).exists() for name in (CARD, CHECKPOINT))
    with disk_faults(folder), claim(folder, reuse=resume):
        if (folder / CARD).exists():
            _check_same_training(folder, read_policy(folder).card.recipe, wanted)
        else:
            policy = _train_in(folder, choice, scenario, choices, wanted, progress)
            if curve := _columns(policy.card.curve):
                write_part(folder / "learning", curve)
            write_policy(folder, policy)
        for path in folder.glob(f"*{CHECKPOINT}*"):  # and any draft of it that a kill left
            path.unlink()
    return folder


def prepare(
    scenario: Scenario,
    choices: Mapping[str, ControllerSpec],
    policies: Sequence[Path],
    progress: Progress = silent,
) -> Prepared:
    """Build each tier's controller. A swarm learner that is given no policy gets one through the cache."""
    used, training_s = by_tier(policies, choices), 0.0
    controllers = {tier: build(choice, scenario, used.get(tier)) for tier, choice in choices.items()}
    if "swarm" in used and used["swarm"].card.recipe.get("tasks") != recipe(scenario, choices, None)["tasks"]:
        message = f"{used['swarm'].folder} was trained on other tasks.size_mbit, and is good only for sizes like those."
        warnings.warn(message, stacklevel=1)
    if isinstance(learner := controllers.get("swarm"), TrainedLearner) and "swarm" not in used:
        check_trainable(scenario, choices)
        wanted = recipe(scenario, choices, used["cell"].sha256 if "cell" in used else None)

        def trained() -> Policy:
            nonlocal training_s
            started_s, cells = perf_counter(), partial(_cells, scenario, choices, used.get("cell"))
            scores = fit(learner, choices, cells, progress)
            training_s = perf_counter() - started_s
            return policy_of(learner, choices["swarm"], wanted, scores)

        # A user's own code may depend on anything, so no key could tell when its policy is stale.
        known = all(choice.built_in for choice in choices.values())
        used["swarm"] = cached(wanted, trained, progress) if known else trained()
        learner.load(used["swarm"].weights)
        controllers |= _cells(scenario, choices, used.get("cell"))  # an object is shared with training
    hashes = {f"{tier}_policy": policy.sha256 for tier, policy in used.items()}
    curve = _columns(used["swarm"].card.curve) if "swarm" in used else None
    return Prepared(controllers, hashes, curve, training_s)


def check_trainable(scenario: Scenario, choices: Mapping[str, ControllerSpec]) -> None:
    """Refuse a world that the swarm's learner, if there is one, cannot be trained on."""
    choice = choices.get("swarm")
    if not choice or not isinstance(choice.options, TrainingOptions):
        return
    if scenario.uavs.count > MOST_UAVS:
        raise InputError(
            f"{scenario.name}: {choice.name} learns for up to {MOST_UAVS} UAVs, but uavs.count is "
            f"{scenario.uavs.count}. Use fewer, or another controller, such as optimal or lyapunov."
        )
    for key, size in choice.options.memory_bytes(scenario.uavs.count).items():
        if size > MOST_BYTES:
            raise InputError(
                f"{scenario.name}: controllers.{choice.name}.{key} would take about {size / 2**30:.0f} GiB "
                f"with {scenario.uavs.count} UAVs, and {MOST_BYTES // 2**30} GiB is the most. Lower it."
            )
    _check_warmup(scenario, choice.name)


def _check_warmup(scenario: Scenario, name: str) -> None:
    if (keys := trace_keys(scenario)) and scenario.warmup_slots < 2:
        raise InputError(
            f"{scenario.name}: {keys[0]} is a trace, so {name} trains on the warm-up slots alone. "
            f"It needs at least 2, and there are {scenario.warmup_slots}. Set warmup_fraction, such as 0.5."
        )


def _pupil(choices: Mapping[str, ControllerSpec], named: Named) -> ControllerSpec:
    """The learner that was named. Of a pair it is the swarm's, since the cells' learns in any run."""
    names = [entry.name for part in parts_of(named) for entry in find(split_tier(part)[1])]
    for choice in filter(None, map(choices.get, ("swarm", "cell"))):
        if choice.name in names and issubclass(choice.load(), Learner):
            return choice
    raise InputError(f"{names[-1]} does not learn, so it has no policy. Train maddpg, ddpg, ppo or drcom.")


def _train_in(
    folder: Path,
    choice: ControllerSpec,
    scenario: Scenario,
    choices: Mapping[str, ControllerSpec],
    wanted: dict[str, Any],
    progress: Progress,
) -> Policy:
    learner = choice.build(scenario)
    assert isinstance(learner, Learner)
    if not isinstance(learner, TrainedLearner):  # it learns as it decides
        slots = scenario.warmup_slots if trace_keys(scenario) else scenario.slots
        others = {tier: other.build(scenario) for tier, other in choices.items() if other is not choice}
        simulation = Simulation(
            replace(scenario, slots=slots), others | {choice.tier: learner}, HELD_OUT_EPISODE + 1
        )
        for _ in simulation.run():
            progress(f"Training {choice.name}", simulation.world.slot, slots)
        return policy_of(learner, choice, wanted, {})
    resumed = None
    if (folder / CHECKPOINT).exists():
        begun, curve, state = read_checkpoint(folder)
        _check_same_training(folder, begun, wanted)
        resumed = curve, state
    cells, save = partial(_cells, scenario, choices, None), partial(write_checkpoint, folder, wanted)
    return policy_of(learner, choice, wanted, fit(learner, choices, cells, progress, resumed, save))


def _check_same_training(folder: Path, begun: dict[str, Any], wanted: dict[str, Any]) -> None:
    if differs := difference(begun, wanted):
        raise InputError(
            f"{folder} holds another training: {differs}. Resume it as it began, or name a new folder."
        )


def _cells(
    scenario: Scenario, choices: Mapping[str, ControllerSpec], policy: Policy | None
) -> dict[str, Controller]:
    return {"cell": build(choices["cell"], scenario, policy)} if "cell" in choices else {}


def _columns(curve: Curve) -> Columns | None:
    columns = {key: np.array([np.nan if cell is None else cell for cell in curve[key]]) for key in curve}
    return columns or None
