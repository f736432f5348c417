import numpy as np
import pytest

from sim import api
from sim.errors import InputError
from tests.worlds import pair


def metrics(folder, scenario, controller, *overrides):
    return api.run(scenario, controller, overrides=overrides, out=folder / controller).metrics


def test_urm_halves_and_lc_keeps(tmp_path):
    world = pair(queueing="none", bounds=False)
    assert metrics(tmp_path, world, "lc")["latency_s"] == pytest.approx(4)
    assert metrics(tmp_path, world, "urm")["latency_s"] == pytest.approx((2 + 3) / 2)


def test_pso_finds_an_optimum_worked_by_hand(tmp_path):
    # The second CPU takes 4 times the energy a bit, so e₁L₁² + e₂L₂² is least at loads of 6.4 and 1.6 Mbit.
    overrides = "uavs.capacitance=[1e-27, 4e-27]", "links.gain_db=0", "links.noise_dbm_per_hz=-174"
    found = metrics(tmp_path, pair(queueing="none", bounds=False), "pso", *overrides)
    assert found["energy_weighted_j"] == pytest.approx((6.4**2 + 4 * 1.6**2) / 8, rel=1e-6)


def test_pso_keeps_to_a_limit_that_binds(tmp_path):
    found = metrics(tmp_path, "six_uav", "pso", "slots=8")
    assert found["violations"] == 0 and 0 <= found["energy_gap"] < 0.05


def test_pso_refuses_a_search_that_would_not_fit_in_memory(tmp_path):
    with pytest.raises(InputError, match="particles"):
        metrics(tmp_path, "six_uav", "pso", "uavs.count=500", "uavs.grid={}")


def test_lyapunov_saves_a_fifth_with_queues(tmp_path):
    urm, lyapunov = (metrics(tmp_path, "eight_uav_queued", name) for name in ("urm", "lyapunov"))
    assert lyapunov["energy_weighted_j"] < 0.8 * urm["energy_weighted_j"]
    assert lyapunov["violation_rate"] <= 0.01


def test_lyapunov_steers_late_slots_down_where_its_forecast_is_rough(tmp_path):
    def late(name, *options):
        shared = "queueing=shared", "tasks.latency_limit_s=3.2"
        return metrics(tmp_path / name, "eight_uav_queued", "lyapunov", *shared, *options)["violation_rate"]

    assert late("steered") <= 0.01 < late("free", "controllers.lyapunov.late_share=1")


@pytest.mark.parametrize("name", ["two_tier", "patrol"])
def test_lyapunov_beats_urm_where_lc_is_mostly_late(tmp_path, name):
    urm, lc, lyapunov = (
        metrics(tmp_path, name, f"greedy+{one}", "bounds=false") for one in ("urm", "lc", "lyapunov")
    )
    assert lyapunov["energy_weighted_j"] < urm["energy_weighted_j"]
    assert lyapunov["violations"] <= urm["violations"]
    assert lc["violation_rate"] > 0.5 and lyapunov["violation_rate"] < 0.02
    assert lyapunov["upload_share"] >= 0.5


@pytest.mark.parametrize("name", ["urm", "lc", "pso", "optimal", "lyapunov"])
def test_controllers_go_on_when_neighbours_change(tmp_path, name):
    outages = "{mean_up_s=30, mean_down_s=20}"
    overrides = [
        "slots=25",
        f"random_events={{uavs={outages}, links={outages}}}",
        "controllers.pso.iterations=3",
    ]
    result = api.run("six_uav", name, overrides=overrides, out=tmp_path)
    assert result.table("edges").slot.nunique() > 10
    assert np.isfinite(result.table("slots").energy_total_j).sum() == 25
