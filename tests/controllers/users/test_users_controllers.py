from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sim import api
from sim.control import UsersController
from sim.errors import RunError
from sim.experiments.study.file import find_study, plan_study
from sim.progress import silent
from tests.engine.users import CROWD, line, play

RULES = ["lc", "co", "random", "greedy", "optimal"]


def gap(run):
    return (run.slots.cost_s * run.slots.tasks).sum() / (run.slots.cost_bound_s * run.slots.tasks).sum() - 1


@pytest.mark.parametrize(
    ("keys", "most"),
    [({}, 0.002), ({"users.tasks.divisible": False}, 0.01), ({"users.tasks.deadline_s": 0.45}, 0.01)],
    ids=["divisible", "whole", "deadlines that bind"],
)
def test_optimal_is_near_the_bound_on_hotspots(keys, most):
    run = play("hotspots", "users=optimal", keys | {"slots": 15}, bounds=True)
    assert 0 <= gap(run) <= most
    assert "users.tasks.deadline_s" not in keys or np.isclose(run.tasks.latency_s, 0.45).any()


@pytest.mark.filterwarnings("error")
@settings(max_examples=10, phases=[Phase.generate])
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from([0.0, 1.0, 30.0]))
def test_no_rule_beats_the_bound_or_optimal_in_any_slot(seed, divisible, drop_late, price):
    tasks = {"users.tasks.divisible": divisible, "users.tasks.drop_late": drop_late}
    keys = tasks | {"seed": seed, "queueing": "none", "slots": 4, "users.cost.user_s_per_j": price}
    keys |= {"users.motion": None, "users.tasks.deadline_s": {"uniform": [0.1, 0.8]}}
    best = play(CROWD, "optimal", keys, bounds=True).slots.query("tasks > 0")
    assert best.cost_s.to_numpy() == pytest.approx(best.cost_bound_s, rel=1e-3)
    for name in RULES[:-1]:
        assert (play(CROWD, name, keys).slots.cost_s[best.index] >= best.cost_bound_s * (1 - 1e-9)).all()


def test_greedy_costs_a_third_of_the_better_baseline_with_queues():
    tasks = {
        name: play("hotspots_queued", f"users={name}", {"slots": 300}).tasks
        for name in ("greedy", "lc", "co")
    }
    assert 3 * tasks["greedy"].cost_s.mean() <= min(tasks["lc"].cost_s.mean(), tasks["co"].cost_s.mean())
    assert tasks["greedy"].late.mean() <= 0.01


@pytest.mark.parametrize(
    ("name", "keys"), [("greedy", {"slots": 200}), ("optimal", {"queueing": "none", "slot_s": 1, "slots": 8})]
)
def test_relaying_to_the_station_pays(name, keys):
    linked, apart = (play("relay_station", name, keys | more).tasks for more in ({}, {"links.range_m": 0}))
    assert (linked.server == 3).mean() > 0.5 and not (apart.server == 3).any()
    assert linked.cost_s.mean() < 0.7 * apart.cost_s.mean()


def test_the_baselines_cost_what_a_hand_calculation_says():
    world = line(positions_m=[[0, 0, 0]] * 2) | {"queueing": "none"}
    assert play(world, "lc").tasks.cost_s.tolist() == pytest.approx([1 + 1] * 2)
    assert play(world, "co").tasks.cost_s.tolist() == pytest.approx([2 * 0.6 + 0.05] * 2)


EXTREMES = {
    "one user": {"users.count": 1},
    "nobody in range": {"users.range_m": 1},
    "every UAV down": {"events": [{"at_s": 0, "kind": "uav_fails", "uav": uav} for uav in range(3)]},
    "a hopeless deadline": {"users.tasks.deadline_s": 1e-3},
    "a hopeless deadline that drops": {"users.tasks.deadline_s": 1e-3, "users.tasks.drop_late": True},
    "free energy": {"users.cost": {"user_s_per_j": 0, "uav_s_per_j": 0}},
    "dear energy": {"users.cost": {"user_s_per_j": 1000, "uav_s_per_j": 1000}},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("queueing", ["none", "fifo"])
@pytest.mark.parametrize("case", EXTREMES)
def test_every_rule_is_finite_and_right_at_the_extremes(case, queueing):
    keys = {"slots": 2, "queueing": queueing, "users.count": 5, "controllers.flight": "hover"} | EXTREMES[
        case
    ]
    runs = {name: play("hotspots", f"users={name}", keys, bounds=True) for name in RULES}
    for run in runs.values():
        tasks = run.tasks
        assert np.isfinite(tasks[["latency_s", "user_j", "uav_j", "cost_s"]].to_numpy()).all()
        assert queueing == "fifo" or gap(run) >= -1e-9
        assert "hopeless" not in case or tasks.late.all()
        assert case not in ("nobody in range", "every UAV down") or (tasks.server == -1).all()
    assert queueing == "fifo" or gap(runs["optimal"]) < 1e-6
    assert runs["greedy"].tasks.cost_s.sum() <= runs["lc"].tasks.cost_s.sum() * (1 + 1e-9)


def test_a_run_without_tasks_has_no_figures_and_says_so(tmp_path):
    with pytest.warns(UserWarning, match="The users have no task in the first 3 slots"):
        result = api.run(
            "hotspots", overrides={"slots": 3, "users.tasks.arrivals": {"probability": 0}}, out=tmp_path
        )
    assert (result.metrics["tasks"], result.metrics["cost_s"], result.metrics["cost_gap"]) == (0, None, None)


class Nearest(UsersController):
    def start(self):
        self.costs_s = []

    def decide(self, seen):
        return seen.gain.argmax(axis=1) + (seen.slot == 3) * 9

    def review(self, outcome):
        self.costs_s += outcome.cost_s.tolist()


def test_a_users_own_controller_is_told_its_outcomes_and_named_in_errors(tmp_path):
    nearest, keys = Nearest(), {"slots": 3, "warmup_fraction": 0.34}
    metrics = api.run("one_uav", nearest, overrides=keys, out=tmp_path / "good").metrics
    assert (metrics["tasks"], metrics["cost_s"]) == (20, pytest.approx(np.mean(nearest.costs_s[10:])))
    assert metrics["cost_gap"] == pytest.approx(0, abs=1e-6)  # with one UAV, the best values are the optimum
    with pytest.raises(RunError, match="Nearest, slot 3: task 30 of user 0 has server = 9"):
        api.run("one_uav", Nearest, out=tmp_path / "bad")


def test_the_shipped_study_draws_each_varied_key():
    study, plans = plan_study(find_study(Path("users")), True, silent)
    assert not any(plan.warnings for plan in plans.values())
    for experiment in study.experiments:
        key = experiment.vary[0].partition("=")[0].replace(".", "-")
        assert [figure.file for figure in experiment.figures] == [f"over-{key}-{experiment.scenario}"]
