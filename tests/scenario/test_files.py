import pickle
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import kstest

from sim.errors import InputError
from sim.scenario import load, shipped
from sim.scenario.spec import Spec
from sim.scenario.validation import tables_in
from sim.simulation import Simulation
from tests.worlds import first_swarm


def test_units_and_per_node_values():
    uavs = load("eight_uav", ["uavs.count=5"]).uavs
    assert_allclose(uavs.cpu_bits_per_s, [2e9 / 400, 2.4e9 / 500, 2.8e9 / 600, 3.2e9 / 800, 3.6e9 / 400])
    assert uavs.cpu_j_per_bit[0] == pytest.approx(1e-27 * 400 * 4e18)
    assert uavs.position_m[:, :2].tolist() == [[0, 0], [100, 0], [200, 0], [0, 100], [100, 100]]


def test_devices_are_dealt_to_the_uavs_at_their_slant_range():
    scenario = load("two_tier", ["devices.distance_m=4"])
    offset_m = scenario.devices.position_m - np.tile(scenario.uavs.position_m, (10, 1))
    assert_allclose(np.linalg.norm(offset_m, axis=1), 4)
    assert not scenario.devices.position_m[:, 2].any()


def test_random_positions_are_even_over_the_area_and_follow_the_seed():
    keys = {"area_m": [[-50, 50], [200, 900]], "uavs.positions": "random", "devices.positions": "random"}
    scenario = load("two_tier", keys | {"uavs.altitude_m": 30, "uavs.count": 500, "devices.count": 500})
    for nodes, altitude_m in ((scenario.uavs, 30), (scenario.devices, 0)):
        x, y, z = nodes.position_m.T
        assert kstest(x, "uniform", (-50, 100)).pvalue > 0.01 < kstest(y, "uniform", (200, 700)).pvalue
        assert (z == altitude_m).all()
    ground_m = scenario.uavs.position_m[:8, :2]
    assert (load("two_tier", keys).uavs.position_m[:, :2] == ground_m).all()
    assert (load("two_tier", keys, seed=2).uavs.position_m[:, :2] != ground_m).all()
    assert (scenario.devices.position_m[:8, :2] != ground_m).all()


def test_the_default_limit_is_met_by_computing_the_largest_default_task_locally():
    scenario = load({"uavs": {"count": 6}, "links": {}})
    assert (scenario.tasks.arrivals.high_bits / scenario.uavs.cpu_bits_per_s <= scenario.tasks.limit_s).all()


def test_settings_have_the_files_names_and_units_and_cannot_be_changed():
    scenario = load("two_tier", {"uavs.count": 2})
    settings = scenario.settings
    assert (settings.uavs.cpu_ghz.tolist(), settings.links.bandwidth_mhz.tolist()) == ([2.0, 2.4], [3, 3])
    assert settings.uavs.positions_m.tolist() == [[0, 0, 2.5], [0, 100, 2.5]]
    assert (settings.tasks.latency_limit_s, settings.tasks.size_mbit.uniform) == (0.4, (0.2, 0.8))
    assert pickle.loads(pickle.dumps(scenario)).settings.channel.fading == "rayleigh"
    with pytest.raises(ValueError, match="read-only"):
        settings.uavs.cpu_ghz[0] = 9
    with pytest.raises(ValueError, match="frozen"):
        settings.tasks.latency_limit_s = 9


def test_validation_follows_the_last_override_and_a_bare_word_is_a_string():
    scenario = load("six_uav", ["uavs.cpu_ghz=[1, 2]", "uavs.count=2", "Queueing=Shared"])
    assert (scenario.uavs.count, scenario.queueing) == (2, "shared")


def test_a_windows_file_reads_like_a_clean_one(tmp_path):
    text = shipped()["patrol"].read_text(encoding="utf-8").replace("[uavs]", "[UAVs]")
    (tmp_path / "my.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load(tmp_path / "my.toml").spec == load("patrol").spec


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("tasks.size_mb=3", "tasks.size_mb is not a known key. Did you mean size_mbit"),
        ("slot_s=0", "slot_s is 0, but"),
        ("slot_s=-1", "slot_s is -1, but"),
        ("slot_s=nan", "slot_s is nan, but"),
        ("links.range_m=inf", "links.range_m is inf, but"),
        ("slots=2.5", "slots is 2.5, but should be a whole number"),
        ("slots=10000001", "slots is 10000001, but should be at most"),
        ("uavs.count=1000000000", "uavs.count is 1000000000, but should be at most 2000"),
        ("devices.count=100001", "devices.count is 100001, but"),
        ("tasks.size_mbit={uniform=[25, 10]}", "tasks.size_mbit.uniform is reversed"),
        ("uavs.cpu_ghz=[1, 2]", "uavs.cpu_ghz has 2 values, but uavs.count is 8"),
        ("uavs.cpu_ghz=2e9", r"uavs.cpu_ghz gives 2e\+09"),
        ("devices.distance_m=1", "below the UAV's altitude"),
        ("events=[{at_s=1, kind='uav_fails', uav=8}]", "names UAV 8"),
        ("queueing=lifo", "queueing is 'lifo', but"),
        ("uavs.positions=random", "Add area_m"),
        ("uavs.altitude_m=50", 'is for uavs.positions = "random"'),
        ("area_m=[[9, 0], [0, 9]]", r"area_m\[0\] is reversed"),
        ("devices.motion.start_s=5", "no effect without devices.motion.track"),
        ("slots", "KEY=VALUE"),
    ],
)
def test_a_wrong_value_is_refused_by_its_key(override, message):
    with pytest.raises(InputError, match=message):
        load("two_tier", [override])


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.toml").open("wb") as file:
        file.truncate(11 * 2**20)
    with pytest.raises(InputError, match="limit of 10 MiB"):
        load(tmp_path / "huge.toml")


def test_two_uavs_on_one_spot_count_as_a_metre_apart():
    def link_j_per_bit(x_m):
        scenario = load({"uavs": {"positions_m": [[0, 0, 9], [x_m, 0, 9]]}, "links": {}})
        return first_swarm(scenario).link_j_per_bit[0, 1]

    assert link_j_per_bit(0) == link_j_per_bit(1) == pytest.approx(link_j_per_bit(2) / 4)


def keys_of(table, prefix=""):
    for name, field in table.model_fields.items():
        yield prefix + name
        for inner in tables_in(field.annotation):
            yield from keys_of(inner, f"{prefix}{name}.")


NUMBERS = st.sampled_from(
    ["0", "1", "-1", "3", "0.5", "1e-320", "1e-6", "1e8", "1e308", "nan", "-inf", "9" * 30]
)
ATOMS = NUMBERS | st.sampled_from(["true", "'x'", "1979-05-27", "'fifo'", "''", '"\\u0000"'])
VALUES = NUMBERS | st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.dictionaries(
            st.sampled_from(["cycle", "start", "step", "uniform", "trace", "at_s"]), inner, max_size=2
        ).map(lambda table: "{" + ",".join(f"{key}={value}" for key, value in table.items()) + "}")
    ),
    max_leaves=5,
)
OVERRIDES = st.builds(
    "{}={}".format, st.sampled_from(sorted(set(keys_of(Spec)))), VALUES | st.text(max_size=5)
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=500)
@given(
    st.sampled_from(["six_uav", "patrol"]), st.lists(OVERRIDES | st.text(max_size=9), min_size=1, max_size=2)
)
def test_any_override_gives_a_world_or_a_clear_error(name, overrides):
    try:
        shown = Simulation(load(name, overrides)).observations
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert shown and all(np.isfinite(seen.link_j_per_bit).all() for seen in shown.get("swarm", ()))


@settings(max_examples=150)
@given(st.data())
def test_any_damage_to_a_file_gives_a_scenario_or_a_clear_error(tmp_path_factory, data):
    content, path = shipped()["patrol"].read_bytes(), tmp_path_factory.getbasetemp() / "damaged.toml"
    at, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 30))
    path.write_bytes(content[:at] + data.draw(st.binary(max_size=4)) + content[at + cut :])
    try:
        scenario = load(path)
    except InputError as error:
        assert str(error).startswith("damaged.toml: ")
    else:
        assert scenario.slots == tomllib.loads(path.read_text(encoding="utf-8-sig")).get("slots", 1000)
