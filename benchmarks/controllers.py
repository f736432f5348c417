"""The CPU time of a slot under every built-in controller, on a shipped scenario and on a larger world.

A slot includes the world, its exact bound and the recording, but no start-up, compiling or training.
"""

import argparse
import warnings
from tempfile import TemporaryDirectory
from typing import Any

from sim import api
from sim.control.training import TrainingOptions
from sim.controllers import BUILTINS, Builtin
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec

ENOUGH_S = 0.3
WORLDS = {
    "swarm": ("eight_uav", {"uavs.count": 64, "uavs.cpu_ghz": {"uniform": [2.0, 4.8]}}),
    "cell": ("wpt_thirty", {"devices.count": 300}),
    "users": ("hotspots", {"users.count": 300}),
    "flight": ("hotspots", {"users.count": 300}),
}
"""By tier, its scenario and what makes that larger."""


def slot_ms(builtin: Builtin, scenario: str, overrides: dict[str, Any]) -> str:
    """From the first run that is long enough. One before it pays for the imports."""
    if issubclass(ControllerSpec(builtin.tier, builtin.name, builtin).options_type(), TrainingOptions):
        brief = {"updates": 1, "held_out_slots": 2, "initial_slots": 8}  # decisions take as long untrained
        overrides = overrides | {f"controllers.{builtin.name}.{key}": brief[key] for key in brief}

    def cpu_s(slots: int) -> float:
        with TemporaryDirectory() as folder:
            named, keys = f"{builtin.tier}={builtin.name}", overrides | {"slots": slots}
            return api.run(scenario, named, overrides=keys, out=folder).summary["timing"]["cpu_s"]

    try:
        cpu_s(slots := 3)
    except InputError:  # a world that is too large for it
        return "refused"
    while (taken_s := cpu_s(slots)) < ENOUGH_S:
        slots = round(slots * 1.5 * ENOUGH_S / taken_s)
    return f"{float(f'{1000 * taken_s / slots:.2g}'):g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="time only those whose TIER=NAME holds this")
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    print("| Controller | As shipped: ms | Larger: ms |\n|---|---|---|")
    for builtin in (one for one in BUILTINS if only in f"{one.tier}={one.name}"):
        scenario, larger = WORLDS[builtin.tier]
        usual, large = slot_ms(builtin, scenario, {}), slot_ms(builtin, scenario, larger)
        print(f"| `{builtin.tier}={builtin.name}` | {usual} | {large} |", flush=True)


if __name__ == "__main__":
    main()
