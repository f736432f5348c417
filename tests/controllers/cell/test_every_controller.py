import numpy as np
import pytest

from sim.optimum.modes import best_modes
from tests.controllers.cell.driving import CLASSES, attached, run
from tests.optimum.cells import cell_of, faded_gain, mean_gain, rate_bps

FADED = faded_gain(np.random.default_rng(0), 1000)
EDGES = {
    "one device": cell_of([1e-5]),
    "a gain of 0": cell_of([1e-5, 0, 3e-6]),
    "a weight of 0": cell_of([1e-5, 2e-5, 3e-6], [1, 0, 1]),
    "all gains 0": cell_of(np.zeros(4)),
    "all weights 0": cell_of(FADED[:4], [0]),
    "gains of 1e-12": cell_of(np.full(4, 1e-12)),
    "gains of 1e-2": cell_of(np.full(4, 1e-2)),
    "gains from 1e-12 to 1e-2": cell_of(np.logspace(-12, -2, 11)),
    "1,000 devices": cell_of(FADED),
    "100 devices at one distance": cell_of(np.full(100, mean_gain(3.0))),
}
LEAST_RATIO = {"optimal": 1, "partial": 1, "greedy": 0.99, "cd": 0.99}

pytestmark = pytest.mark.parametrize("name", CLASSES)


@pytest.mark.parametrize("edge", EDGES)
def test_decides_soundly_at_the_edges(name, edge):
    cell = EDGES[edge]
    controller, best_bps = attached(name, len(cell.gain)), best_modes(cell).bound_bps
    for _ in range(6 if name == "drcom" else 1):  # past its first training step
        offloaded = controller.decide(cell)
    assert offloaded.shape == cell.gain.shape and ((offloaded >= 0) & (offloaded <= 1)).all()
    rate = rate_bps(cell, offloaded)
    assert LEAST_RATIO.get(name, 0) * best_bps * (1 - 1e-9) <= rate < np.inf
    if name != "partial":
        assert set(offloaded) <= {0, 1} and rate <= best_bps * (1 + 1e-9)


def test_weights_scaled_by_a_million_give_the_same_decisions(name):
    rng = np.random.default_rng(1)
    plain, scaled, weight = attached(name, 12), attached(name, 12), rng.uniform(0.5, 2, 12)
    for slot in range(30):
        gain = faded_gain(rng, 12)
        expected = plain.decide(cell_of(gain, weight, slot=slot))
        np.testing.assert_allclose(scaled.decide(cell_of(gain, 1e6 * weight, slot=slot)), expected, atol=1e-9)


def test_goes_on_while_members_come_and_go(name, tmp_path):
    outages = "random_events.devices={mean_up_s=3.0, mean_down_s=3.0}"
    result = run(tmp_path, name, "slots=40", "devices.count=4", outages)
    devices, slots = result.table("devices"), result.table("slots")
    assert (devices.uav == 0).groupby(devices.slot).sum().nunique() >= 4
    assert not devices.bits[devices.uav < 0].any()
    assert len(slots) == 40 and np.isfinite(slots.rate_bps).all() and slots.rate_bps.sum() > 0
