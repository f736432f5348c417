"""What the tests of files share: the cases, other people's samples, and where a scenario's nodes are."""

from pathlib import Path

import numpy as np
import pytest

from sim.scenario import dump, load

CASES = Path(__file__).with_name("cases")
REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
needs_samples = pytest.mark.skipif(
    not REFERENCE.is_dir(), reason="the samples are not in ../shared/reference"
)

MILLIDEGREE_M = 6378137 * np.pi / 180_000
"""Along the equator of WGS 84."""
SWARM = {"slots": 20, "slot_s": 1.0, "uavs": {"count": 2}, "links": {}, "tasks": {"size_mbit": 1}}


def at(nodes, time_s):
    return nodes.motion.position_m(nodes.position_m, time_s, None)


def stored_and_loaded(scenario, folder):
    """The scenario as a result folder would give it back."""
    (folder / "stored" / "traces").mkdir(parents=True)
    for name, content in dump(scenario, {}).items():
        (folder / "stored" / name).write_bytes(content)
    return load(folder / "stored" / "scenario.toml")
