import json
from pathlib import Path

import numpy as np
import pytest

from sim import api

CASES = json.loads((Path(__file__).parents[2] / "data" / "swarm_cases.json").read_text())


def run(folder, scenario, *overrides, controller="optimal"):
    return api.run(scenario, [controller], overrides=overrides, out=folder)


@pytest.mark.parametrize("scenario", CASES)
def test_reaches_the_energies_of_an_independent_model(scenario, tmp_path):
    case, trace = CASES[scenario], tmp_path / "tasks.npy"
    np.save(trace, case["task_mbit"])
    result = run(tmp_path / "run", scenario, "slots=12", f"tasks.size_mbit={{trace='{trace}'}}")
    slots, expected_j = result.table("slots"), np.array(case["least_weighted_compute_energy_j"], float)
    feasible = ~np.isnan(expected_j)
    np.testing.assert_array_equal(slots.violated, ~feasible)
    np.testing.assert_allclose(slots.energy_bound_j, expected_j, rtol=1e-5)
    np.testing.assert_allclose(slots.energy_weighted_j[feasible], expected_j[feasible], rtol=1e-5)


def test_each_objective_is_best_at_its_own_energy(tmp_path):
    weighted, total = (
        run(tmp_path / name, "eight_uav", "slots=50", f"controllers.optimal.objective={name}").metrics
        for name in ("weighted", "total")
    )
    assert weighted["violations"] == total["violations"] == 0
    assert weighted["energy_weighted_j"] < 0.98 * total["energy_weighted_j"]
    assert total["energy_total_j"] < 0.98 * weighted["energy_total_j"]


def test_is_late_only_where_no_split_is_on_time(tmp_path):
    metrics = run(tmp_path, "eight_uav", "slots=200", "tasks.latency_limit_s=0.65").metrics
    assert 0 < metrics["violations"] == metrics["unavoidable_violations"] < 200


def test_gives_a_failed_uav_no_work(tmp_path):
    failure = "events=[{at_s=19.9, kind='uav_fails', uav=0}]"
    result = run(tmp_path, "eight_uav", "slots=10", "tasks.latency_limit_s=1.2", failure)
    pieces = result.table("pieces")
    sent = pieces[pieces.source != 0]
    assert sent[sent.target == 0].slot.max() == 1 and (sent.outcome == "done").all()
    assert (result.table("slots").latency_s <= 1.2).all()
