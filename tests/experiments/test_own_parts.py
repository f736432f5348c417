"""What a comparison takes to its workers besides names: models, stored policies, and controllers with their tiers."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import analysis
from sim import api
from sim.control import Learner, SwarmController
from sim.errors import InputError
from sim.physics.arrivals import ArrivalModel
from tests.experiments.cases import write_case

CELL = {"slots": 30, "devices.count": 5, "warmup_fraction": 0, "bounds": False}


def test_the_command_takes_a_model_and_a_controller_from_one_file(tmp_path):
    write_case(tmp_path)
    command = "compare two_tier --set slots=3 --set bounds=false --jobs 1 --no-report --out out"
    command += (
        " --controllers cell=lc+swarm=lc,swarm=mine.py:Mine+cell=lc --model tasks.arrivals=mine.py:Steady"
    )
    ran = subprocess.run([sys.executable, "-m", "sim", *command.split()], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    runs = analysis.load(tmp_path / "out")
    assert [run.summary.label for run in runs] == ["lc+lc", "lc+Mine"]
    assert len({group.world for group in runs.groups}) == 1
    for run in runs:
        assert {*pd.read_parquet(run.folder / "uavs")["task_bits"]} == {2e6}
    times = pd.read_csv(tmp_path / "out" / "runs.csv").filter(like="_decision_")
    assert {*times} == {f"{tier}_decision_{of}_s" for tier in ("cell", "swarm") for of in ("median", "p99")}
    assert ((times > 0) & (times < 1)).all(axis=None)


def test_each_run_gets_a_notebooks_model_afresh_and_resuming_knows_it(tmp_path):
    class Growing(ArrivalModel):
        def __init__(self, bits):
            self.bits = bits

        def task_bits(self, slots, count, rng):
            self.bits += 1e6
            return np.full((len(slots), count), self.bits)

    def compare(bits, **how):
        how |= {"overrides": {"slots": 1, "bounds": False}, "seeds": [4, 9], "jobs": 1, "report": False}
        return api.compare("six_uav", "lc", models={"tasks.arrivals": Growing(bits)}, out=tmp_path, **how)

    assert list(compare(2e6).runs["seed"]) == [4, 9]
    assert [pd.read_parquet(run / "slots")["task_bits"][0] for run in tmp_path.glob("runs/*")] == [18e6] * 2
    assert not compare(2e6, resume=True).failures
    with pytest.raises(InputError, match="or a model, has changed"):
        compare(5e6, resume=True)


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    return api.train(
        "wpt_thirty", "drcom", overrides=CELL | {"slots": 400, "warmup_fraction": 0.9}, out=folder
    )


def test_stored_policies_are_compared_under_their_names(policy, tmp_path):
    """A training of several tiers leaves each policy in a folder of its own."""
    nested = shutil.copytree(policy, tmp_path / "nested" / "cell").parent
    overrides = CELL | {"controllers.drcom.candidates": "first"}
    found = api.compare(
        "wpt_thirty", "drcom", policies={"flat": policy, "nested": nested}, overrides=overrides,
        jobs=1, out=tmp_path / "out", report=False,
    )  # fmt: skip
    alone = api.run("wpt_thirty", "drcom", overrides=overrides, policy=policy, out=tmp_path / "alone")
    rate = found.runs.set_index("controller")["rate_bps"]
    assert rate["drcom"] < rate["flat"] == rate["nested"] == pytest.approx(alone.metrics["rate_bps"])
    assert [run.summary.label for run in analysis.load(found)] == ["drcom", "flat", "nested"]


def test_a_policy_from_another_world_needs_transfer(tmp_path):
    class Tally(SwarmController, Learner):
        slots = 0.0

        def decide(self, seen):
            self.slots += 1
            return np.eye(len(seen.task_bits))

        def notes(self):
            return {"slots_met": self.slots}

        def fits(self):
            return {}

        def weights(self):
            return {"slots": np.array([self.slots])}

        def load(self, weights):
            self.slots = weights["slots"][0]

    def compare(out, **how):
        how |= {"overrides": short | {"uavs.cpu_ghz": 9}, "jobs": 1, "out": tmp_path / out, "report": False}
        return api.compare("six_uav", policies={Tally: trained}, **how)

    short = {"slots": 3, "bounds": False}
    trained = api.train("six_uav", Tally, overrides=short, out=tmp_path / "policy")
    with pytest.raises(InputError, match=r"another world.*--transfer"):
        compare("refused")
    [run] = analysis.load(compare("taken", transfer=True))
    assert run.summary.label.startswith("Tally (transfer")
    assert list(pd.read_parquet(run.folder / "slots")["slots_met"]) == [4, 5, 6]


@pytest.mark.parametrize(
    ("arguments", "card", "message"),
    [
        ({"controllers": "lc", "name": "lc"}, {}, "needs a name that no other"),
        ({"name": " "}, {}, "needs a name"),
        ({}, {"controller": "Mine"}, "neither built in nor installed"),
        ({}, {"controller": "os:getcwd"}, "neither built in nor installed"),
        ({"overrides": {"devices.count": 6}}, {}, "devices.count is 5 there and 6 here"),
        ({"scenario": "six_uav"}, {}, "tier cell, which this scenario does not have"),
        ({"policies": {}, "controllers": "lc", "transfer": True}, {}, "--transfer is for stored policies"),
        ({"models": ["tasks.arrivals=absent.py:Mine"]}, {}, "no model file absent.py"),
    ],
)
def test_a_policy_that_cannot_run_is_refused_before_any_run(policy, tmp_path, arguments, card, message):
    copy, arguments = shutil.copytree(policy, tmp_path / "copy"), {"scenario": "wpt_thirty"} | arguments
    (copy / "policy.json").write_text(json.dumps(json.loads((copy / "policy.json").read_text()) | card))
    policies = {arguments.pop("name", "stored"): copy}
    with pytest.raises(InputError, match=message):
        api.compare(**{"policies": policies} | arguments, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
