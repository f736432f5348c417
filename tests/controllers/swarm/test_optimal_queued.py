"""`optimal` where pieces wait, and the forecast that it shares with `lyapunov`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.controllers.swarm.optimal import Optimal
from sim.optimum.carry import Leftover
from sim.optimum.forecast import DISCIPLINES, Queues, forecast_delay
from sim.scenario import load
from tests.optimum.queued import whole_run_j
from tests.worlds import first_swarm, pair, simulate

UNEQUAL = "uavs.capacitance=[1e-27, 4e-27]", "links.gain_db=0", "links.noise_dbm_per_hz=-174"
"""For `pair`: the second CPU takes 4 J for a Mbit, the first 1 J, and sending next to nothing."""


def run(folder, scenario, *overrides, controller="swarm=optimal"):
    return api.run(scenario, controller, overrides=overrides, out=folder)


@pytest.mark.parametrize(
    ("scenario", "overrides", "most"),
    [
        ("eight_uav_queued", [], 0.006),
        ("eight_uav_queued", ["slot_s=4", "tasks.latency_limit_s=2.2"], 0.015),
        ("eight_uav_queued", ["slot_s=10"], 0.015),
        ("six_uav", ["queueing=fifo", "slot_s=5", "tasks.latency_limit_s=2.9"], 0.015),
        ("two_tier", [], 0.02),
    ],
)
def test_comes_close_to_the_bound_and_is_hardly_ever_late(tmp_path, scenario, overrides, most):
    metrics = run(tmp_path, scenario, "seed=41", *overrides).metrics
    assert 0 <= metrics["energy_gap"] <= most
    assert metrics["violations"] - metrics["unavoidable_violations"] <= 0.005 * metrics["slots_judged"]


@pytest.mark.parametrize(
    ("objective", "slot_s", "cheap_mbit"), [("weighted", 10, 6.4), ("weighted", 5, 5), ("total", 5, 5)]
)
def test_gives_the_cheap_cpu_what_it_can_do_and_no_more(tmp_path, objective, slot_s, cheap_mbit):
    # Of 8 Mbit a slot, L₁² + 4·L₂² is least at 6.4, and L₁ + 4·L₂ at 8. The cheap CPU does 1 Mbit a second.
    world = pair(slots=300, slot_s=slot_s)
    result = run(tmp_path, world, *UNEQUAL, f"controllers.optimal.objective={objective}")
    uavs = result.table("uavs").query("uav == 0 and slot >= 200")
    assert uavs.load_bits.mean() / 1e6 == pytest.approx(cheap_mbit, rel=0.02)
    assert result.metrics["violations"] == 0


def test_each_objective_is_best_at_its_own_energy(tmp_path):
    weighted, total = (
        run(tmp_path / name, "eight_uav_queued", "slots=200", f"controllers.optimal.objective={name}").metrics
        for name in ("weighted", "total")
    )
    assert weighted["violations"] == total["violations"] == 0
    assert weighted["energy_weighted_j"] < 0.9 * total["energy_weighted_j"]
    assert total["energy_total_j"] < 0.9 * weighted["energy_total_j"]


def test_the_total_objective_comes_close_to_cvxpy_which_sees_the_whole_run(tmp_path):
    result = run(tmp_path, "eight_uav_queued", "slots=200", "controllers.optimal.objective=total")
    swarm, tasks = (
        first_swarm(load("eight_uav_queued")),
        result.table("uavs").task_bits.to_numpy().reshape(200, 8),
    )
    done_bits = swarm.cpu_bits_per_s * result.table("pieces").finished_s.max()
    least_j = whole_run_j(swarm, tasks, 2.4, done_bits, Leftover(np.zeros(8), 0.0), "total") / 200
    assert result.metrics["violations"] == 0
    assert 1 <= result.metrics["energy_total_j"] / least_j < 1.005


def test_the_papers_split_is_labelled_and_overloads_a_cpu(tmp_path):
    blind = run(tmp_path / "blind", "eight_uav_queued", "slots=100", "controllers.optimal.ignore_queues=true")
    assert blind.summary["label"] == "optimal (ignores queues)"
    assert blind.metrics["violation_rate"] > 0.9 and blind.metrics["energy_gap"] is None
    assert run(tmp_path / "aware", "eight_uav_queued", "slots=5").summary["label"] == "optimal"


def test_learns_how_far_its_forecast_is_off_where_cpus_are_shared(tmp_path):
    result = run(tmp_path, "eight_uav_queued", "slots=400", "queueing=shared", "tasks.latency_limit_s=3.4")
    assert result.metrics["violation_rate"] <= 0.01
    assert any("loose where CPUs are shared" in note for note in result.summary["notes"])


def test_says_when_the_bound_leaves_out_energy_that_matters(tmp_path):
    usual, costly = (
        run(tmp_path / str(mhz), "eight_uav_queued", "slots=20", f"links.bandwidth_mhz={mhz}")
        for mhz in (3, 0.5)
    )
    assert not usual.summary["notes"] and "leaves out sending" in costly.summary["notes"][0]


def test_the_gap_leaves_out_the_warm_up_and_needs_bounds(tmp_path):
    # Equal shares cost (4² + 4 × 4²)/8 = 10 J, and the best (6.4² + 4 × 1.6²)/8 = 6.4 J.
    world = pair(slots=10, warmup_fraction=0.3)
    bounded, free = (
        run(tmp_path / on, world, *UNEQUAL, f"bounds={on}", controller="urm") for on in ("true", "false")
    )
    assert bounded.metrics["energy_gap"] == pytest.approx(10 / 6.4 - 1, rel=1e-3)
    assert free.metrics["energy_gap"] is None


@pytest.mark.parametrize("queueing", ["none", "fifo"])
def test_a_subclass_hears_every_outcome(tmp_path, queueing):
    class Listening(Optimal):
        def review(self, outcome):
            heard.append(outcome.slot)

    heard = []
    run(tmp_path, pair(slots=3, queueing=queueing), controller=[Listening()])
    assert heard == [0, 1, 2]


@given(st.integers(0, 2**32 - 1), st.sampled_from(["none", "fifo"]))
def test_the_forecast_is_the_latency_that_the_engine_measures(seed, queueing):
    rng, forecasts_s = np.random.default_rng(seed), []

    def split(seen):
        shares = seen.in_range * rng.uniform(0.1, 1, seen.in_range.shape)
        shares /= shares.sum(axis=1, keepdims=True)
        routes = seen.in_range.nonzero()
        wait_s = (queueing != "none") * seen.backlog_bits / seen.cpu_bits_per_s
        links = seen.link_s_per_bit[routes], np.zeros(len(routes[0]))
        queues = Queues(
            DISCIPLINES.index(queueing), routes[1], *links, 1 / seen.cpu_bits_per_s, wait_s, np.inf
        )
        flows = (shares * seen.task_bits[:, None])[routes]
        forecasts_s.append(forecast_delay(queues, flows) / flows.sum())
        return shares

    played = simulate("eight_uav_queued", ["slots=4", "slot_s=3", f"queueing={queueing}"], split)
    assert queueing == "none" or played.shown[-1].backlog_bits.any()
    np.testing.assert_allclose(forecasts_s, played.slots.latency_s, rtol=1e-9)
