"""What shapes a policy, and the cache that keeps each trained policy under a digest of that."""

import json
import os
import shutil
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from pydantic import BaseModel

from sim.control.swarm_view import slots_are_independent
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec
from sim.progress import Progress
from sim.results.policy import Policy, read_policy, write_policy
from sim.scenario import Scenario
from sim.training.episodes import episode_slots
from sim.training.experience import trace_keys

CODE = (
    "sim/controllers/**/*.py",
    "sim/training/*.py",
    *(f"sim/{package}/*.py" for package in ("control", "engine", "optimum", "physics")),
)
"""The sources that training runs. How a file becomes a scenario does not count: the scenario itself does."""


def recipe(
    scenario: Scenario, choices: Mapping[str, ControllerSpec], cell_policy: str | None
) -> dict[str, Any]:
    """All that shapes a policy, as JSON values. Large parts of the world are given by their digests."""
    tasks, devices, warmup = scenario.tasks, scenario.devices, scenario.warmup_slots
    if tasks.trace_bits is not None:  # the judged slots shape nothing
        tasks = replace(tasks, low_bits=0.0, high_bits=0.0, trace_bits=tasks.trace_bits[:warmup])
    if devices and (gains := devices.channel.gain_trace) is not None:
        devices = replace(devices, channel=replace(devices.channel, gain_trace=gains[:warmup]))
    world = {"uavs": scenario.uavs, "links": scenario.links, "tasks": tasks, "devices": devices}
    found: dict[str, Any] = {
        "code": _code_digest(),
        **{library: version(library) for library in ("numpy", "torch")},
        "seed": scenario.seed,
        "queueing": scenario.queueing,
        **{table: _digest(part) for table, part in world.items()},
        "events": _digest([scenario.events, scenario.random_events]),
        "cell policy": cell_policy,
    }
    if not slots_are_independent(scenario):
        found |= {"slot_s": scenario.slot_s, "slots in an episode": episode_slots(scenario)}
    if trace_keys(scenario) or any(
        getattr(one.options, "freeze_after_warmup", False) for one in choices.values()
    ):
        found["warm-up slots"] = warmup
    for tier, choice in choices.items():
        found |= {f"controllers.{tier}": choice.name, f"{tier} controller's file": dict(choice.hashes)}
        options = choice.options.model_dump(mode="json")
        found |= {f"controllers.{choice.name}.{key}": value for key, value in options.items()}
    return found


def cache_folder() -> Path:
    return Path(os.environ.get("UAV_MEC_SIM_CACHE") or user_cache_path("uav-mec-sim")) / "policies"


def cached(wanted: dict[str, Any], train: Callable[[], Policy], progress: Progress) -> Policy:
    """The policy of this recipe. Of processes that want it at once, one trains it while the others wait."""
    entry = cache_folder() / _digest(wanted)
    if policy := _stored(entry, wanted):
        return policy
    with ExitStack() as held:
        try:
            entry.parent.mkdir(parents=True, exist_ok=True)
            held.callback(_acquire(entry.with_suffix(".lock"), progress).release)
        except OSError as error:
            _warn(error)
            return train()
        if policy := _stored(entry, wanted):
            return policy
        policy = train()
        try:
            shutil.rmtree(entry, ignore_errors=True)
            write_policy(entry, policy)
        except OSError as error:
            _warn(error)
        return policy


def _stored(entry: Path, wanted: dict[str, Any]) -> Policy | None:
    try:
        policy = read_policy(entry)
    except InputError:
        return None
    return policy if policy.card.recipe == wanted else None


def _acquire(path: Path, progress: Progress) -> FileLock:
    lock = FileLock(path)
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.5)
        if not lock.is_locked:
            progress("Waiting for another process that trains this policy", 0, 1)
    return lock


def _warn(error: OSError) -> None:
    warnings.warn(
        f"the policy is not cached, since {cache_folder()} cannot be written: {error.strerror}. "
        "Set UAV_MEC_SIM_CACHE to a folder that can.",
        stacklevel=1,
    )


@cache
def _code_digest() -> str:
    root = Path(__file__).parents[2]
    return _digest([path.read_bytes() for pattern in CODE for path in sorted(root.glob(pattern))])


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, default=_plain, sort_keys=True).encode()).hexdigest()[:32]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, bytes):
        return sha256(value).hexdigest()
    array = np.asarray(value)
    return [array.shape, array.tobytes()]
