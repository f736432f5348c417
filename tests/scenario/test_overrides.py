from pathlib import Path

import numpy as np
import pytest

from sim.errors import InputError
from sim.scenario import dump, load, override_pairs


def test_strings_pairs_and_dictionaries_give_the_same_pairs():
    pairs = [("slots", 5), ("uavs.cpu_ghz", [1, 2]), ("links", None), ("uavs.motion", {"track": "a.csv"})]
    strings = ["Slots = 5", "uavs.cpu_ghz=[1, 2]", "links=", "uavs.motion={track='a.csv'}"]
    dictionary = {
        "Slots": np.int64(5),
        "uavs.cpu_ghz": (1, np.float32(2)),
        "links": None,
        "uavs.motion": {"Track": Path("a.csv")},
    }
    assert override_pairs(strings) == override_pairs(dictionary) == override_pairs(pairs) == pairs


def test_a_dictionary_overrides_keys_and_is_left_as_it_was():
    overrides = {"uavs": {"count": 2}, "uavs.cpu_ghz": np.array([2, 4]), "tasks": None}
    assert load("six_uav", overrides).uavs.cpu_bits_per_s.tolist() == [5e6, 1e7]
    assert overrides["uavs"] == {"count": 2}


def test_arrays_serve_as_traces_and_are_stored_as_files(tmp_path):
    sizes, gains = np.arange(24).reshape(3, 8), np.full((3, 80), 1e-6)
    scenario = load("two_tier", {"slots": 2, "tasks.size_mbit": sizes, "channel.gain": gains})
    (tmp_path / "traces").mkdir()
    for name, content in dump(scenario, {}).items():
        (tmp_path / name).write_bytes(content)
    for again in (scenario, load(scenario, seed=2), load(tmp_path / "scenario.toml")):
        assert (again.tasks.trace_bits == 1e6 * sizes[:2]).all()
        assert (again.devices.channel.gain_trace == gains[:2]).all()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"tasks.size_mbit": np.ones((6, 4))}, "a column for each of 6 UAVs, but has 6 rows of 4"),
        ({"tasks.size_mbit": np.ones(6)}, "a column for each of 6 UAVs, but has 6 rows of 1"),
        ({"tasks.size_mbit": np.ones((3, 6))}, "a row for each of 4 slots"),
        ({"tasks.size_mbit": np.full((4, 6), np.nan)}, r"trace\[0\]\[0\] is nan"),
        ({"uavs.battery_j": None}, "does not have that key"),
        ({3: 4}, "KEY=VALUE"),
    ],
)
def test_a_wrong_override_gets_its_cause(overrides, message):
    with pytest.raises(InputError, match=message):
        load("six_uav", {"slots": 4} | overrides)
