"""A whole run, from a scenario and its controllers to a result folder."""

import gc
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sim.diagnosis import diagnose
from sim.plugins.catalogue import ControllerSpec, Named
from sim.plugins.choice import choose
from sim.plugins.models import model_hashes
from sim.progress import Progress, silent
from sim.results.folder import claim, disk_faults, new_folder, write_whole
from sim.results.recorder import Recorder
from sim.results.result import Result
from sim.results.tables import write_part
from sim.scenario import Scenario, dump
from sim.simulation import Simulation
from sim.training.preparation import Prepared, check_trainable, prepare

Folder = str | os.PathLike[str]


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """For speed. Pieces die by reference counting, but their number would set off the garbage collector, which
    walks the whole world: a quarter of a run's time with 8 UAVs, and half with 1,000."""
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, 200_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


@_fewer_collections()
def record_run(
    scenario: Scenario,
    controllers: Named | Iterable[Named] = (),
    *,
    policy: Folder | Iterable[Folder] | None = None,
    transfer: bool = False,
    label: str | None = None,
    out: Folder | None = None,
    progress: Progress = silent,
) -> Result:
    """`label` takes the place of the controllers' names in the result."""
    specs = choose(scenario, controllers)
    policies = [Path(one) for one in ([policy] if isinstance(policy, str | os.PathLike) else policy or ())]
    if not policies:
        check_trainable(scenario, specs)
    troubles = diagnose(scenario, specs).warnings
    for trouble in troubles:
        warnings.warn(trouble, stacklevel=4)

    names = "+".join(spec.name for spec in specs.values())
    folder = new_folder(Path("runs"), f"{scenario.name}-{names}") if out is None else Path(out)
    folder = folder.expanduser().absolute()  # a user's controller may change the current folder
    try:
        with disk_faults(folder, "What it holds is readable."), claim(folder):
            ready = prepare(scenario, specs, policies, progress, transfer)
            heading = {
                "controllers": {tier: spec.name for tier, spec in specs.items()},
                "label": (label or names) + _caveats(ready),
                "hashes": ready.hashes | _hashes(specs) | model_hashes(scenario),
                "models": {key: type(own).__name__ for key, own in scenario.models.items()},
                "notes": troubles,
                "timing": {"training_s": ready.training_s},
            }
            simulation = Simulation(scenario, ready.controllers, bounds=scenario.bounds)
            tiers = simulation.tiers.values()
            columns, meters = [tier.columns for tier in tiers], [tier.meter(scenario) for tier in tiers]
            with Recorder(folder, scenario, columns, meters, heading) as recorder:
                for name, content in dump(scenario, _controllers_table(ready.specs)).items():
                    write_whole(folder / name, content)
                if ready.curve:
                    write_part(folder / "learning", ready.curve)
                for closed in simulation.run():
                    recorder.add(closed)
                    progress("Simulating", simulation.world.slot, scenario.slots)
                if np.isfinite(left_j := simulation.world.fleet.charge_j()).all():
                    recorder.summary["battery_left_j"] = left_j.tolist()
    finally:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
    return recorder.result()


def _caveats(ready: Prepared) -> str:
    caveats = [caveat for controller in ready.controllers.values() if (caveat := controller.caveat())]
    if ready.transferred:
        caveats.append("transferred")
    return f" ({', '.join(caveats)})" if caveats else ""


def _hashes(specs: Mapping[str, ControllerSpec]) -> dict[str, str]:
    return {f"{tier}_{part}": digest for tier, spec in specs.items() for part, digest in spec.hashes.items()}


def _controllers_table(specs: Mapping[str, ControllerSpec]) -> dict[str, Any]:
    """The `[controllers]` table of this run, with every option spelled out."""
    table: dict[str, Any] = {tier: spec.stored_name for tier, spec in specs.items()}
    for spec in specs.values():
        if options := spec.options.model_dump(mode="json", exclude_none=True):
            table.setdefault(spec.name.lower(), {}).update(options)
    return table
