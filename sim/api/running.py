"""`run`: simulate one scenario, and record it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from sim.api.diagnosis import overload
from sim.api.play import play
from sim.api.training import check_trainable, prepare
from sim.control import Controller
from sim.engine import World
from sim.plugins.catalogue import Named
from sim.plugins.choice import Choice, choose
from sim.progress import Progress, silent
from sim.results.folder import claim, disk_faults, new_folder, write_whole
from sim.results.recorder import Recorder
from sim.results.result import Result
from sim.results.tables import write_part
from sim.scenario import Scenario, Source, dump, load

Folder = str | os.PathLike[str]


def run(
    scenario: Source,
    controllers: Named | Iterable[Named] = (),
    *,
    overrides: Iterable[str] = (),
    seed: int | None = None,
    policy: Folder | Iterable[Folder] | None = None,
    out: Folder | None = None,
    progress: Progress = silent,
) -> Result:
    """Simulate a scenario into the folder `out`, or into a new one under `runs/`.

    `controllers` are names, classes or objects, and take the place of the scenario's own. `overrides` are
    `KEY=VALUE`. A learner without a `policy` is trained first, or comes from the cache.
    """
    scenario = load(scenario, overrides, seed)
    choices = choose(scenario, controllers)
    policies = [policy] if isinstance(policy, str | os.PathLike) else list(policy or ())
    if not policies:
        check_trainable(scenario, choices)
    world = World(scenario)
    if message := overload(world):
        warnings.warn(message, stacklevel=2)

    label = "+".join(choice.name for choice in choices.values())
    folder = new_folder(Path("runs"), f"{scenario.name}-{label}") if out is None else Path(out)
    folder = folder.expanduser().absolute()  # a user's controller may change the current folder
    try:
        with disk_faults(folder, "What it holds is readable."), claim(folder):
            controllers_by_tier, hashes, curve, training_s = prepare(
                scenario, choices, list(map(Path, policies)), progress
            )
            heading = _heading(scenario, label, choices, controllers_by_tier, hashes)
            with Recorder(folder, scenario, heading | {"timing": {"training_s": training_s}}) as recorder:
                for name, content in dump(scenario, _settings(choices)).items():
                    write_whole(folder / name, content)
                if curve:
                    write_part(folder / "learning", curve)
                for closed in play(world, choices, controllers_by_tier, scenario.bounds):
                    recorder.add(closed)
                    progress("Simulating", world.slot, scenario.slots)
                if np.isfinite(world.battery_j()).all():
                    recorder.summary["battery_left_j"] = world.battery_j().tolist()
    finally:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
    return Result(folder, recorder.summary)


def _heading(
    scenario: Scenario,
    label: str,
    choices: Mapping[str, Choice],
    controllers: Mapping[str, Controller],
    policy_hashes: Mapping[str, str],
) -> dict[str, Any]:
    hashes = dict(policy_hashes)
    if scenario.queueing != "none" and getattr(controllers.get("swarm"), "ignores_queues", False):
        label += " (ignores queues)"
    for tier, choice in choices.items():
        if choice.file_hash:
            hashes[f"{tier}_file"] = choice.file_hash
        for name, text in (("imports", choice.entry.imports), ("arguments", controllers[tier].made_with)):
            if text:
                hashes[f"{tier}_{name}"] = sha256(text.encode()).hexdigest()
    return {
        "controllers": {tier: choice.name for tier, choice in choices.items()},
        "label": label,
        "hashes": hashes,
    }


def _settings(choices: Mapping[str, Choice]) -> dict[str, Any]:
    """The `[controllers]` table of this run, with every option spelled out."""
    table: dict[str, Any] = {tier: choice.stored_name for tier, choice in choices.items()}
    for choice in choices.values():
        if options := choice.options.model_dump(mode="json", exclude_none=True):
            table.setdefault(choice.name.lower(), {}).update(options)
    return table
