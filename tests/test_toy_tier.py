"""A tier that the simulator has never heard of needs its own parts and a place in the list, and nothing else."""

from typing import NamedTuple

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import analysis
from sim import api
from sim.control import Controller
from sim.control.decisions import numbers
from sim.control.view import View
from sim.engine import Processes
from sim.envs import TierEnv, TierParallelEnv
from sim.errors import RunError
from sim.results.metrics import Meter, Metric
from sim.tiers import TIERS, Tier
from tests.worlds import pair


class Shine(NamedTuple):
    slot: int
    lamp_j: float


class LampProcesses(Processes):
    """A lamp of 2 W, which is lit for the share of each slot that is decided."""

    def observe(self):
        return [self.world.slot]

    def act(self, decisions):
        self.lit_s = 0.0
        self.world.clock.process(self.shine(decisions[0] * self.scenario.slot_s))

    def shine(self, time_s):
        started_s = self.world.clock.now
        yield self.world.clock.timeout(time_s)
        self.lit_s = self.world.clock.now - started_s

    def end_slot(self):
        return 2 * self.lit_s


class LampMeter(Meter):
    declared = {"lamp_j": Metric("Lamp energy", "Joules of light", "J/slot", better="lower", group="Lamp")}  # noqa: RUF012

    def add(self, tables, records):
        lamp_j = self.measured(tables["slots"])["lamp_j"]
        self.count(lamp_j=lamp_j, slots=np.ones(len(lamp_j)))

    def values(self):
        return {"lamp_j": self.ratio("lamp_j", "slots")}


class LampView(View):
    agents, action_shape = ("lamp",), (1, 1)

    def features(self, seen):
        return {"slot": np.array([seen])}

    def decision(self, action, seen):
        return (action[0, 0] + 1) / 2

    def reward(self, outcome):
        return -outcome.lamp_j


class LampController(Controller):
    tier = "lamp"


class Brightening(LampController):
    def decide(self, seen):
        return seen / 10


LAMP = Tier(
    name="lamp",
    needs="seed = 77",
    is_in=lambda scenario: scenario.seed == 77,
    controller=LampController,
    default_controller="none",
    check=lambda decision, seen: float(numbers(decision, (), "the share")),
    processes=LampProcesses,
    columns=lambda records, scenario: {"slots": {"lamp_j": np.array([one.tiers["lamp"] for one in records])}},
    outcomes=lambda records, scenario: [Shine(one.slot, one.tiers["lamp"]) for one in records],
    meter=LampMeter,
    view=LampView,
)


@pytest.fixture(autouse=True)
def listed():
    TIERS.append(LAMP)
    yield
    TIERS.remove(LAMP)


@pytest.mark.parametrize("world", [{"slots": 5, "seed": 77}, pair(slots=5, seed=77)], ids=["alone", "beside"])
def test_it_runs_and_is_recorded_and_summarised(world, tmp_path):
    result = api.run(world, Brightening, out=tmp_path)
    assert list(result.table("slots").lamp_j) == pytest.approx([0, 2, 4, 6, 8])
    assert result.lines["Lamp energy"] == "4 J/slot" and "lamp_decision_median_s" in result.summary["timing"]
    assert list(analysis.summary(analysis.load(result)).lamp_j) == pytest.approx([4])


def test_its_decisions_are_checked(tmp_path):
    class Wrong(LampController):
        def decide(self, seen):
            return [1, 2]

    with pytest.raises(RunError, match=r"Wrong, slot 0: the share has the shape \(2,\)"):
        api.run(pair(seed=77), Wrong, out=tmp_path)


def test_it_is_an_environment_alone_and_with_another_tier():
    world = pair(slots=5, seed=77)
    check_env(TierEnv(world, tiers="lamp", others=Brightening), skip_render_check=True)
    both = TierParallelEnv(world, tiers=["swarm", "lamp"], others=Brightening)
    both.reset()
    actions = {"swarm_uav_0": [1, -1], "swarm_uav_1": [-1, 1], "lamp_lamp": [0]}
    assert both.step(actions)[1]["lamp_lamp"] == pytest.approx(1000 / 4 - 10)
