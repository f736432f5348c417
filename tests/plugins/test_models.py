import numpy as np
import pytest
from numpy.testing import assert_allclose

import analysis
from sim import api
from sim.envs import SwarmEnv
from sim.errors import InputError, RunError, UserCodeError
from sim.physics.arrivals import ArrivalModel
from sim.physics.channel import ChannelModel
from sim.physics.flight import flight_power_w
from sim.physics.mobility import MobilityModel
from sim.scenario import load
from tests.api.test_run import same_tables
from tests.worlds import pair

FILE = """
import numpy as np
from sim.physics.arrivals import ArrivalModel

class Threes(ArrivalModel):
    def task_bits(self, slots, count, rng):
        return np.full((len(slots), count), 3e6)
"""


class Growing(ArrivalModel):
    """It keeps a state."""

    def __init__(self, step_bits=1e6):
        self.step_bits, self.bits = step_bits, 0.0

    def task_bits(self, slots, count, rng):
        self.bits += self.step_bits
        return np.full((len(slots), count), self.bits)


class Gives(ChannelModel):
    def __init__(self, gains):
        self.gains = gains

    def gain(self, geometry, slot, rng):
        return self.gains(geometry, slot)


class Eastward(MobilityModel):
    def position_m(self, start_m, time_s, rng):
        return start_m + np.array([5.0 * time_s, 0, 0])


def test_each_world_starts_from_the_model_as_it_was_given(tmp_path):
    model = Growing()
    for name in "ab":
        result = api.run(pair(slots=3), "lc", models={"tasks.arrivals": model}, out=tmp_path / name)
        assert list(result.table("slots").task_bits) == [2e6, 4e6, 6e6]


def test_a_links_channel_is_asked_every_slot_and_may_block_it(tmp_path):
    # The pair's links need 0.5 W at a gain of 0.1, and each sends 2 Mbit in 1 s.
    model = Gives(lambda geometry, slot: np.full(geometry.distance_m.shape, [0.1, 0.05, 0.0][slot % 3]))
    result = api.run(pair(slots=3), "urm", models={"links.channel": model}, out=tmp_path)
    assert_allclose(result.table("uavs").link_j, [0.5, 0.5, 1, 1, 0, 0])


def test_a_cells_channel_sees_where_devices_are(tmp_path):
    model = Gives(lambda geometry, slot: 1e-6 * geometry.elevation_deg / geometry.distance_m)
    world = {"slots": 1, "devices": {"positions_m": [[0, 0, 0], [2.5, 0, 0]]}}
    result = api.run(world, "lc", models={"devices.channel": model}, out=tmp_path)
    assert_allclose(result.table("devices").gain, [90e-6 / 2.5, 45e-6 / (2.5 * 2**0.5)])


def test_uavs_pay_for_the_flight_that_a_model_gives(tmp_path):
    result = api.run(pair(slots=3), "lc", models={"uavs.motion": Eastward}, out=tmp_path)
    assert list(result.table("positions").query("node == 0").x_m) == [0, 50, 100]
    assert_allclose(
        result.table("uavs").flight_j, 10 * flight_power_w(np.array(5.0), load(pair()).uavs.rotor)
    )


def test_devices_move_by_a_model(tmp_path):
    world = {"slots": 2, "devices": {"positions_m": [[1, 0, 0]]}}
    result = api.run(world, "lc", models={"devices.motion": Eastward()}, out=tmp_path)
    assert list(result.table("positions").query("kind == 'device'").x_m) == [1, 6]


def test_an_environment_takes_a_model():
    env = SwarmEnv(
        pair(queueing="none"), models={"tasks.arrivals": Growing(2e6)}, reward=lambda one: one.task_bits
    )
    env.reset()
    assert env.step(np.zeros(4))[1] == 4e6


def test_runs_with_different_models_are_never_averaged(tmp_path):
    for seed, step_bits in enumerate([1e6, 2e6, 1e6]):
        api.run(
            pair(), "lc", seed=seed, models={"tasks.arrivals": Growing(step_bits)}, out=tmp_path / str(seed)
        )
    assert sorted(analysis.summary(analysis.load(tmp_path)).seeds) == [1, 2]


def test_a_stored_scenario_asks_for_its_model_again(tmp_path):
    (tmp_path / "own.py").write_text(FILE)
    models = [f"tasks.arrivals={tmp_path / 'own.py'}:Threes"]
    first = api.run(pair(), models=models, out=tmp_path / "first")
    with pytest.raises(InputError, match=r"was your own Threes\. Give that class again"):
        api.run(first.folder / "scenario.toml", out=tmp_path / "again")
    same_tables(first, api.run(first.folder / "scenario.toml", models=models, out=tmp_path / "again"))


def test_a_scenario_may_name_an_installed_model_but_no_code(tmp_path, monkeypatch):
    (tmp_path / "own-1.dist-info").mkdir()
    (tmp_path / "own_threes.py").write_text(FILE)
    (tmp_path / "own-1.dist-info" / "METADATA").write_text("Name: own\nVersion: 1\n")
    (tmp_path / "own-1.dist-info" / "entry_points.txt").write_text(
        "[uav_mec_sim.models]\nthrees = own_threes:Threes"
    )
    monkeypatch.syspath_prepend(tmp_path)
    result = api.run(pair(), overrides=["models.tasks.arrivals=threes"], out=tmp_path / "run")
    assert list(result.table("slots").task_bits) == [6e6]
    with pytest.raises(InputError, match="may only be a name"):
        api.check(pair(), overrides=["models.tasks.arrivals=own_threes:Threes"])


@pytest.mark.parametrize(
    ("models", "error", "message"),
    [
        ({"tasks.arrival": Growing}, InputError, "Did you mean tasks.arrivals"),
        ({"devices.motion": Eastward}, InputError, "no model devices.motion to replace here"),
        ({"arrivals": Growing}, InputError, "names no model"),
        (["own.py:Growing"], InputError, "needs its key"),
        ({"links.channel": Growing}, InputError, "not a subclass of sim.physics.channel.ChannelModel"),
        ({"links.channel": ChannelModel}, InputError, "must define gain"),
        ({"links.channel": "rainy"}, InputError, "no installed model rainy"),
        (
            {"links.channel": Gives(lambda *_: [-60, -60])},
            RunError,
            "slot 0: it gave -60, but must give power ratios",
        ),
        ({"links.channel": Gives(lambda *_: [np.nan] * 2)}, RunError, "it gave nan"),
        ({"links.channel": Gives(lambda *_: 0.5)}, RunError, r"the shape \(\), but must give \(2,\)"),
        ({"links.channel": Gives(lambda *_: None)}, RunError, "it gave None"),
        (
            {"links.channel": Gives(lambda *_: 1 / 0)},
            UserCodeError,
            "Gives, the model of links.channel, slot 0",
        ),
    ],
)
def test_a_wrong_model_is_named(models, error, message):
    with pytest.raises(error, match=message):
        api.check(pair(), models=models)


class Remembering(ChannelModel):
    """Its shadowing keeps the shape of the first geometry that it is shown."""

    shadowing = None

    def gain(self, geometry, slot, rng):
        if self.shadowing is None:
            self.shadowing = rng.uniform(0.5, 1, geometry.distance_m.shape)
        return 1e-4 / geometry.distance_m**2 * self.shadowing


@pytest.mark.parametrize(("name", "key"), [("one_uav", "users.channel"), ("wpt_field", "devices.channel")])
def test_the_planner_tries_positions_on_copies_of_a_channel(tmp_path, name, key):
    model = Remembering()
    result = api.run(name, "flight=planner", overrides={"slots": 3}, models={key: model}, out=tmp_path)
    assert result.summary["status"] == "complete" and model.shadowing is None


def test_uavs_that_a_controller_flies_take_no_model_of_motion():
    with pytest.raises(InputError, match="exclude each other"):
        api.check("one_uav", models={"uavs.motion": Eastward})
