"""No metric rewards putting work off, a dead fleet, or a limit that cannot be met."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.control import SwarmController
from sim.results.metrics import Histogram
from tests.worlds import pair

pytestmark = pytest.mark.filterwarnings("ignore:The (swarm is overloaded|latency limit)")


def test_work_counts_when_it_ends_and_the_drain_only_costs(tmp_path):
    # Each CPU gets 4 Mbit a second and ends one task every 4 s: two of them within the run's 9 s.
    metrics = api.run(pair(slots=9, slot_s=1.0), "lc", out=tmp_path).metrics
    assert metrics["completed_bps"] == pytest.approx(2 * 2 * 4e6 / 9)
    assert metrics["joules_per_bit"] == pytest.approx(2 * 9 * 4 / 16e6)


def test_no_more_is_completed_than_the_cpus_can_compute(tmp_path):
    result = api.run("eight_uav_queued", "urm", overrides={"slot_s": 1, "slots": 100}, out=tmp_path)
    assert 30e6 < result.metrics["completed_bps"] <= 48.8e6


def test_a_dead_fleet_is_late_and_saves_no_energy(tmp_path):
    events = [{"at_s": 15.0, "kind": "uav_fails", "uav": uav} for uav in (0, 1)]
    result = api.run(pair(slots=5, events=events), "lc", out=tmp_path)
    expected = {"violations": 3, "slots_judged": 5, "dead_slots": 3, "uav_down_s": 35, "energy_total_j": 8}
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert result.lines["UAVs down"] == "35 s of 50 s, as a mean over the UAVs; no UAV was up in 3 slots"


def test_slots_without_a_live_uav_are_judged_although_nothing_is_uploaded(tmp_path):
    result = api.run("patrol", "urm", overrides={"uavs.battery_j": 4000, "slots": 100}, out=tmp_path)
    dead = (result.table("slots").query("slot >= 20").live_uavs == 0).sum()
    assert dead > 60 and result.metrics["slots_judged"] == 80 and result.metrics["violations"] >= dead
    assert result.metrics["rate_ratio"] <= 1 - dead / 80


def test_the_percentile_of_bits_is_that_of_the_pieces_table(tmp_path):
    result = api.run("eight_uav_queued", "urm", overrides={"slots": 200}, out=tmp_path)
    pieces = result.table("pieces")
    exact_s = np.quantile(
        pieces.finished_s - pieces.created_s, 0.99, weights=pieces.bits, method="inverted_cdf"
    )
    assert result.metrics["piece_latency_p99_s"] == pytest.approx(exact_s, rel=0.005)
    assert result.metrics["latency_p99_s"] < 0.7 * exact_s


@given(st.lists(st.floats(1e-9, 1e9), min_size=1), st.sampled_from([0.5, 0.99]))
def test_a_histograms_quantile_is_within_half_a_percent(values, share):
    histogram = Histogram()
    histogram.add(np.array(values))
    exact = np.quantile(values, share, method="inverted_cdf")
    assert histogram.quantile(share) == pytest.approx(exact, rel=0.005)


def test_the_defaults_make_a_limit_that_is_met(tmp_path):
    world = {"slots": 100, "uavs": {"count": 6}, "links": {}}
    assert api.check(world).limit.verdict == "met by URM"
    assert api.run(world, out=tmp_path).metrics["violations"] == 0


@pytest.mark.parametrize("queueing", ["none", "fifo", "shared"])
@pytest.mark.parametrize("limit_s", [1.0, 2.8])
def test_run_and_check_give_one_verdict(tmp_path, queueing, limit_s):
    world = {
        "slots": 50,
        "queueing": queueing,
        "uavs": {"count": 6},
        "links": {},
        "tasks": {"latency_limit_s": limit_s},
    }
    found, result = api.check(world), api.run(world, out=tmp_path)
    assert result.metrics["unavoidable_violations"] == round(50 * found.limit.unmeetable_share)
    assert set(found.warnings) <= set(result.summary["notes"])
    assert found.limit.unmeetable_share > 0 or limit_s > 1


def test_overload_by_uploads_is_told(tmp_path):
    with pytest.warns(UserWarning, match="overloaded: tasks and uploads bring"):
        api.run("two_tier", "urm", overrides={"uavs.cpu_ghz": 0.8, "slots": 20}, out=tmp_path)


def test_a_gap_is_at_most_and_a_loose_bound_is_pointed_out(tmp_path):
    tight = api.run("eight_uav", "optimal", overrides={"slots": 20}, out=tmp_path / "tight")
    narrow = {"slots": 20, "links.bandwidth_mhz": 0.5}
    loose = api.run("eight_uav", "optimal", overrides=narrow, out=tmp_path / "loose")
    assert loose.lines["Gap to optimum"].startswith("at most")
    assert not tight.summary["notes"] and "leaves out sending" in " ".join(loose.summary["notes"])


def test_decision_times_leave_out_the_first_slot(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("sim.simulation.perf_counter", lambda: clock[0])

    class SlowToStart(SwarmController):
        def decide(self, seen):
            clock[0] += 0.002 if seen.slot else 8.0
            return np.eye(2)

    timing = api.run(pair(slots=10), SlowToStart, out=tmp_path).summary["timing"]
    assert (
        timing["swarm_decision_median_s"] == timing["swarm_decision_p99_s"] == pytest.approx(0.002, rel=0.005)
    )
